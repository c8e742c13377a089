//! The order of the configs that one command loads.

use itertools::Itertools;

use super::candidate::Candidate;
use crate::campaign::order::natural;
use crate::campaign::user_tables::RunTableRow;
use crate::store::configs::LoadedConfig;

/// The order of the run table comes first, unless it is merely alphabetical. The other configs are
/// in natural order, where `v9` comes before `v10`.
pub fn of(rows: &[RunTableRow], files: &[Candidate]) -> Vec<LoadedConfig> {
    let mut listed =
        rows.iter().filter_map(|row| row.config.as_ref()).unique().cloned().collect_vec();
    let mut named =
        files.iter().map(|file| &file.run_part.run.config).unique().cloned().collect_vec();
    if listed.is_sorted() {
        named.append(&mut listed);
    }
    let named = named.into_iter().unique().sorted_by_cached_key(|name| natural(name));
    let is_placed_by_name = named.len() > 1;
    let listed = listed.into_iter().map(|name| LoadedConfig { name, is_placed_by_name: false });
    listed.chain(named.into_iter().map(|name| LoadedConfig { name, is_placed_by_name })).collect()
}
