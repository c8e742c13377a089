//! Removes runs.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::run_tables::{SAME_KEY, primary_key, stored_runs};
use super::writer::Store;
use crate::campaign::coverage::covered_runs;
use crate::campaign::keys::stem;
use crate::campaign::run::RunKey;

impl Store {
    /// Removes `runs` with their reports, and the run-table rows that would bring them back. Features
    /// stay. Gives the number of reports removed.
    pub fn forget(&mut self, runs: &[RunKey]) -> Result<usize> {
        self.begin()?;
        let (forgotten, mut removed): (HashSet<&RunKey>, _) = (runs.iter().collect(), 0);
        for stem in runs.iter().map(|run| stem(&run.instance)).unique() {
            let of_stem = stored_runs(&self.db.connection, "stem = ?", [stem])?;
            let loaded = of_stem.iter().filter(|run| run.has_reports);
            let loaded: HashSet<RunKey> = loaded.map(|run| run.key.clone()).collect();
            for (rows, runs) in self.listings(stem, of_stem)?.into_values() {
                let with_reports =
                    runs.iter().filter(|run| loaded.contains(run)).cloned().collect_vec();
                let named = self.named_as_runs(rows.clone(), &with_reports)?;
                for (row, covered) in rows.iter().zip(covered_runs(&named, &runs)) {
                    if covered.into_iter().all(|run| forgotten.contains(&runs[run])) {
                        let sql = format!("DELETE FROM _listing WHERE {SAME_KEY}");
                        self.db.execute(&sql, primary_key(row))?;
                    }
                }
            }
            for report in self.db.reports("stem = ?", [stem])? {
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
