//! Removes runs.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::statements::{run_key, select};
use super::writer::Store;
use super::{report_record, run_tables};
use crate::campaign::coverage::covered_runs;
use crate::campaign::keys::stem;
use crate::campaign::run::RunKey;

impl Store {
    /// Removes `runs` with their reports, and the run-table rows that would bring them back. Features
    /// stay. Gives the number of reports removed.
    pub fn forget(&mut self, runs: &[RunKey]) -> Result<usize> {
        self.begin()?;
        let mut removed = 0;
        for (stem, forgotten) in runs.iter().into_group_map_by(|run| stem(&run.instance)) {
            let forgotten: HashSet<&RunKey> = forgotten.into_iter().collect();
            let sql = "SELECT instance, config, repeat FROM _run WHERE stem = ?";
            let all = select(&self.connection, sql, [stem], |row| run_key(row, 0))?;
            let listed = run_tables::find(&self.connection, "stem = ?", [stem])?;
            for (instance, listed) in run_tables::by_instance(
                &listed,
                &all.iter().map(|run| run.instance.clone()).collect(),
            ) {
                let runs = all.iter().filter(|run| run.instance == instance).cloned().collect_vec();
                let respelt = self.respelt(&listed, &runs)?;
                for (run_row, covered) in listed.iter().zip(covered_runs(&respelt, &runs)) {
                    if covered.into_iter().all(|run| forgotten.contains(&runs[run])) {
                        self.execute(
                            &format!("DELETE FROM _listing WHERE {}", run_tables::SAME_KEY),
                            run_tables::primary_key(run_row),
                        )?;
                    }
                }
            }
            for report in report_record::find(&self.connection, "stem = ?", [stem])? {
                if forgotten.contains(&report.record.run_part.run) {
                    self.remove_report(&report)?;
                    removed += 1;
                }
            }
            self.mark_stem(stem)?;
            self.pending.may_have_empty_runs = true;
        }
        self.pending.loaded_names = None;
        self.commit()?;
        Ok(removed)
    }
}
