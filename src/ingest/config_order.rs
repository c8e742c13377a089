//! The order of the configs that one command loads.

use itertools::Itertools;

use super::Request;
use super::discovery::{Found, TableKind};
use crate::campaign::order::natural;
use crate::sheets;
use crate::store::configs::LoadedConfig;

/// As the run table lists them, unless it is only sorted. Otherwise `v9` comes before `v10`.
pub fn of(request: &Request, found: &Found) -> Vec<LoadedConfig> {
    let has_table = found.tables.iter().any(|(_, kind)| *kind == TableKind::Runs);
    let table = request.runs.as_ref().filter(|own| has_table && own.is_file());
    let rows = table
        .and_then(|path| sheets::read_run_table(path, &request.run_columns).ok())
        .into_iter()
        .flat_map(|own| own.rows);
    let mut listed = rows.filter_map(|row| row.config).unique().collect_vec();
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
