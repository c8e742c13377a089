//! Records the files that did not load, and the warnings about those that did or were skipped.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::report_record::StoredReport;
use super::statements::select;
use super::writer::Store;
use crate::campaign::run::RunKey;
use crate::input::error::{Diagnostic, InputError, Warning};

/// The warnings of one report that came from its reader, or else those from its run.
pub(super) fn warnings_of(
    connection: &Connection,
    report_id: i64,
    derived: bool,
) -> Result<Vec<Warning>> {
    let sql = "SELECT line, message FROM _report_warning WHERE report_id = ? AND derived = ?";
    select(connection, sql, (report_id, derived), |row| {
        Ok(Warning { line: row.get(0)?, diagnostic: Diagnostic::worded(row.get(1)?) })
    })
}

impl Store {
    /// The paths that have a problem, or a warning but no report.
    pub fn paths_with_problems(&self) -> Result<HashSet<String>> {
        self.paths("SELECT path FROM _problem UNION ALL SELECT path FROM _file_warning")
    }

    pub fn paths_with_warnings(&self) -> Result<HashSet<String>> {
        self.paths("SELECT path FROM warnings")
    }

    fn paths(&self, sql: &str) -> Result<HashSet<String>> {
        Ok(select(&self.connection, sql, [], |row| row.get(0))?.into_iter().collect())
    }

    /// `run` is the one that the file is named for, if it is a report.
    pub fn record_problem(
        &mut self,
        path: &str,
        run: Option<&RunKey>,
        error: &InputError,
    ) -> Result<()> {
        self.clear_problem(path)?;
        let instance = run.map(|run| &run.instance);
        let (config, repeat) = run.map(|run| (&run.config, &run.repeat)).unzip();
        let values = params![path, error.line, error.to_string(), instance, config, repeat];
        self.execute("INSERT INTO _problem VALUES (?, ?, ?, ?, ?, ?)", values)
    }

    /// Records a warning about a file that was skipped.
    pub fn record_file_warning(
        &mut self,
        path: &str,
        run: &RunKey,
        warning: Warning,
    ) -> Result<()> {
        let sql = "SELECT 1 FROM _file_warning WHERE path = ?";
        let is_new = !self.connection.prepare_cached(sql)?.exists([path])?;
        self.clear_problem(path)?;
        let values =
            [path, &warning.diagnostic.to_string(), &run.instance, &run.config, &run.repeat];
        self.execute("INSERT INTO _file_warning VALUES (?, ?, ?, ?, ?)", values)?;
        if is_new {
            self.new_warnings.push((path.to_owned(), warning));
        }
        Ok(())
    }

    /// Forgets a path's problem, and any warning that it was skipped.
    pub fn clear_problem(&mut self, path: &str) -> Result<()> {
        self.begin()?;
        self.execute("DELETE FROM _problem WHERE path = ?", [path])?;
        self.execute("DELETE FROM _file_warning WHERE path = ?", [path])
    }

    pub fn set_reader_warnings(&mut self, of: &StoredReport, warnings: Vec<Warning>) -> Result<()> {
        self.set_warnings(of, false, warnings)
    }

    pub(super) fn set_derived_warnings(
        &mut self,
        of: &StoredReport,
        warnings: Vec<Warning>,
    ) -> Result<()> {
        self.set_warnings(of, true, warnings)
    }

    fn set_warnings(&mut self, of: &StoredReport, derived: bool, new: Vec<Warning>) -> Result<()> {
        let old = warnings_of(&self.connection, of.id, derived)?;
        if old == new {
            return Ok(());
        }
        let sql = "DELETE FROM _report_warning WHERE report_id = ? AND derived = ?";
        self.execute(sql, (of.id, derived))?;
        for warning in new {
            let values = params![of.id, derived, warning.line, warning.diagnostic.to_string()];
            self.execute("INSERT INTO _report_warning VALUES (?, ?, ?, ?)", values)?;
            if !old.contains(&warning) {
                self.new_warnings.push((of.record.path.clone(), warning));
            }
        }
        Ok(())
    }

    /// The warnings stored since this was last called, with their paths.
    pub fn take_new_warnings(&mut self) -> Vec<(String, Warning)> {
        std::mem::take(&mut self.new_warnings)
    }
}
