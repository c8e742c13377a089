//! Compares a table of planned runs with the database, and changes neither.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;

use super::run_tables::{StoredRun, loaded_names, stored_runs};
use crate::campaign::coverage::covered_runs;
use crate::campaign::keys::match_keys;
use crate::campaign::run::STATUS_OK;
use crate::campaign::user_tables::RunTableRow;

/// What became of one row of the table.
#[derive(Clone, PartialEq)]
pub enum PlanState {
    Finished,
    Missing,
    NoSamples,
    /// With a status other than `ok`.
    Unfinished(String),
}

/// The state of each row of `plan`.
pub fn plan_states(connection: &Connection, plan: &[RunTableRow]) -> Result<Vec<PlanState>> {
    let runs = stored_runs(connection, "true", [])?;
    let runs = runs.into_iter().into_group_map_by(|run| run.key.instance.clone());
    let keys = plan.iter().map(|row| row.key.as_str());
    let instances = match_keys(keys.clone(), &runs.keys().cloned().collect());
    let (loaded, mut states) = (loaded_names(connection)?, vec![PlanState::Missing; plan.len()]);
    for (key, positions) in keys.zip(0..plan.len()).into_group_map() {
        let rows = loaded.respell(positions.iter().map(|&at| plan[at].clone()).collect());
        let runs = instances.get(key).map_or(&[][..], |instance| &runs[*instance]);
        let covered = covered_runs(&rows, runs.iter().map(|run| &run.key));
        for (position, row, covered) in itertools::izip!(positions, &rows, covered) {
            states[position] = state(row, &covered.into_iter().map(|run| &runs[run]).collect_vec());
        }
    }
    Ok(states)
}

fn state(row: &RunTableRow, runs: &[&StoredRun]) -> PlanState {
    let stored = runs.iter().map(|run| run.status.as_str()).find(|status| *status != STATUS_OK);
    match row.status.as_deref().or(stored).filter(|status| *status != STATUS_OK) {
        Some(status) => PlanState::Unfinished(status.to_owned()),
        None if runs.is_empty() || runs.iter().any(|run| !run.has_reports) => PlanState::Missing,
        None if runs.iter().any(|run| run.has_no_samples) => PlanState::NoSamples,
        None => PlanState::Finished,
    }
}
