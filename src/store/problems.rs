//! Records the files that did not load, and the warnings about those that did or were skipped.

use std::collections::HashSet;

use anyhow::Result;

use super::db::Db;
use super::report_record::StoredReport;
use super::writer::Store;
use crate::campaign::run::RunKey;
use crate::input::error::{Diagnostic, InputError, Warning};

/// Where a report's warning comes from. The discriminants are stored.
#[derive(Clone, Copy)]
pub enum WarningSource {
    Reader = 0,
    /// Comparing the reports of a run.
    Run = 1,
}

/// One line for lists. `what` has more only if it is a whole message, as a run's folder stores it.
fn headline(diagnostic: &Diagnostic) -> &str {
    diagnostic.what.lines().next().unwrap_or_default()
}

impl Db {
    pub fn warnings(&self, report_id: i64, source: WarningSource) -> Result<Vec<Warning>> {
        let sql = "SELECT line, message FROM _report_warning WHERE report_id = ? AND derived = ?";
        self.select(sql, [report_id, source as i64], |row| {
            Ok(Warning { line: row.get(0)?, diagnostic: Diagnostic::worded(row.get(1)?) })
        })
    }
}

impl Store {
    /// The paths that have a problem, or a warning but no report.
    pub fn paths_with_problems(&self) -> Result<HashSet<String>> {
        self.db.column("SELECT path FROM _problem", [])
    }

    pub fn paths_with_warnings(&self) -> Result<HashSet<String>> {
        self.db.column("SELECT path FROM warnings", [])
    }

    /// `run` is the one that the file is named for, if it is a report.
    pub fn add_problem(
        &mut self,
        path: &str,
        run: Option<&RunKey>,
        error: &InputError,
    ) -> Result<()> {
        self.clear_problem(path)?;
        let instance = run.map(|run| &run.instance);
        let (config, repeat) = run.map(|run| (&run.config, &run.repeat)).unzip();
        let (headline, message) = (headline(&error.diagnostic), error.to_string());
        let values = (path, error.line, headline, message, instance, config, repeat);
        self.db.execute("INSERT INTO _problem VALUES (?, false, ?, ?, ?, ?, ?, ?)", values)
    }

    /// Records a warning about a file that was skipped.
    pub fn add_file_warning(&mut self, path: &str, run: &RunKey, warning: Warning) -> Result<()> {
        let was_given =
            self.db.exists("SELECT 1 FROM _problem WHERE path = ? AND is_warning", [path])?;
        self.add_problem(path, Some(run), &warning.to_error())?;
        self.new_warnings.extend((!was_given).then(|| (path.to_owned(), warning)));
        self.db.execute("UPDATE _problem SET is_warning = true WHERE path = ?", [path])
    }

    /// Forgets a path's problem, and any warning that it was skipped.
    pub fn clear_problem(&mut self, path: &str) -> Result<()> {
        self.begin()?;
        self.db.execute("DELETE FROM _problem WHERE path = ?", [path])
    }

    pub(super) fn set_warnings(
        &mut self,
        report: &StoredReport,
        source: WarningSource,
        warnings: Vec<Warning>,
    ) -> Result<()> {
        // Only a warning's message is stored. One that is stored already is not shown again.
        let as_stored = |Warning { line, diagnostic }: &Warning| Warning {
            line: *line,
            diagnostic: Diagnostic::worded(diagnostic.to_string()),
        };
        let old = self.db.warnings(report.id, source)?;
        if old == Vec::from_iter(warnings.iter().map(as_stored)) {
            return Ok(());
        }
        let sql = "DELETE FROM _report_warning WHERE report_id = ? AND derived = ?";
        self.db.execute(sql, [report.id, source as i64])?;
        for warning in warnings {
            let Warning { line, diagnostic } = &warning;
            let row =
                (report.id, source as i64, line, diagnostic.to_string(), headline(diagnostic));
            self.db.execute("INSERT INTO _report_warning VALUES (?, ?, ?, ?, ?)", row)?;
            if !old.contains(&as_stored(&warning)) {
                self.new_warnings.push((report.record.path.clone(), warning));
            }
        }
        Ok(())
    }

    /// The warnings stored since this was last called, with their paths.
    pub fn take_new_warnings(&mut self) -> Vec<(String, Warning)> {
        std::mem::take(&mut self.new_warnings)
    }
}
