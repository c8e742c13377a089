//! Tells the reader of an answer about the files of its runs that have a warning or did not load.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::Analysis;
use crate::campaign::run::{Run, RunKey};
use crate::store::Snapshot;
use crate::wording::{count, list};

impl Analysis {
    /// The runs that would stand beside `runs` if their files had loaded.
    pub fn lost_runs<'r>(
        &self,
        runs: impl Iterator<Item = &'r Run> + Clone,
    ) -> Result<Vec<RunKey>> {
        let mut lost = self.snapshot.lost_runs()?;
        if !lost.is_empty() {
            let configs: HashSet<_> = runs.clone().map(|run| &run.key.config).collect();
            let instances: HashSet<_> = runs.map(|run| &run.key.instance).collect();
            lost.retain(|own| {
                configs.contains(&own.config)
                    && (self.has_every_run || instances.contains(&own.instance))
            });
        }
        Ok(lost)
    }

    pub(super) fn note_changed_inputs(&self) -> Result<()> {
        let hashes = self.snapshot.input_hashes()?;
        let instances = self.runs.chunk_by(|a, b| a.key.instance == b.key.instance);
        let changed =
            instances.filter(|runs| !runs.iter().filter_map(|run| hashes.get(&run.id)).all_equal());
        let changed = changed.map(|runs| &runs[0].key.instance).collect_vec();
        if !changed.is_empty() {
            self.note(format!(
                "the input file changed between the runs of {} ({}), so these do not solve the same problem; record them again with --replace",
                count(changed.len(), "instance"),
                list(&changed, 5)
            ));
        }
        Ok(())
    }

    pub(super) fn note_lost_runs(&self) -> Result<()> {
        let lost = self.lost_runs(self.runs.iter())?;
        if !lost.is_empty() {
            let instances = list(lost.iter().map(|own| &own.instance).dedup(), 5);
            self.note(format!(
                "this lacks {} whose files did not load ({instances}); see `hotspotdb status`",
                count(lost.len(), "run")
            ));
        }
        Ok(())
    }
}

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
