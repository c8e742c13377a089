//! Tells the reader of an answer about the files of its runs that have a warning or did not load.

use anyhow::Result;
use itertools::Itertools;

use crate::store::Snapshot;
use crate::wording::count;

pub fn file_notes(snapshot: &Snapshot, is_selected: impl Fn(i64) -> bool) -> Result<Vec<String>> {
    let counted = |runs: Vec<i64>, noun: &str| {
        let runs = runs.into_iter().filter(|id| is_selected(*id)).collect_vec();
        let distinct = runs.iter().unique().count();
        (distinct > 0).then(|| (count(runs.len(), noun), count(distinct, "run")))
    };
    let warned = counted(snapshot.warned_runs()?, "warning").map(|(warnings, runs)| {
        format!("this rests on reports with {warnings}, in {runs}; see `hotspotdb status`")
    });
    let failed = counted(snapshot.runs_with_problems()?, "file").map(|(files, runs)| {
        format!("this rests on {runs} of which {files} did not load; see `hotspotdb status`")
    });
    Ok(warned.into_iter().chain(failed).collect())
}
