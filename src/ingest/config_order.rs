//! The order of the configs that one command loads.

use itertools::Itertools;

use super::discovery::Found;
use crate::campaign::order::natural;
use crate::campaign::user_tables::RunTableRow;
use crate::store::configs::LoadedConfig;

/// As the run table lists them, unless it is only sorted. Otherwise `v9` comes before `v10`.
pub fn of(rows: &[RunTableRow], found: &Found) -> Vec<LoadedConfig> {
    let mut listed =
        rows.iter().filter_map(|row| row.config.as_ref()).unique().cloned().collect_vec();
    let mut named =
        found.candidates.iter().map(|own| &own.run_part.run.config).unique().cloned().collect_vec();
    if listed.is_sorted() {
        named.append(&mut listed);
    }
    let named = named.into_iter().unique().sorted_by_cached_key(|own| natural(own)).collect_vec();
    let is_placed_by_name = named.len() > 1;
    let listed = listed.into_iter().map(|name| LoadedConfig { name, is_placed_by_name: false });
    listed.chain(named.into_iter().map(|name| LoadedConfig { name, is_placed_by_name })).collect()
}
