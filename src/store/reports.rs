//! Adds, finds and removes reports.

use anyhow::Result;
use rusqlite::params;

use super::encoding::ContentSummary;
use super::encoding::EncodedReport;
use super::report_record::{ReportRecord, StoredReport, find};
use super::sql_values::Json;
use super::symbols::SymbolSpeller;
use super::tables;
use super::writer::Store;
use crate::campaign::keys::stem;
use crate::campaign::run::RunPart;
use crate::profile::report::Report;

impl Store {
    /// Calls `read` with one state of the database, under one lock.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _transaction =
            (!self.is_writing()).then(|| self.connection.unchecked_transaction()).transpose()?;
        read()
    }

    pub fn has_metric(&self, name: &str) -> Result<bool> {
        Ok(self.connection.prepare("SELECT 1 FROM _metric WHERE name = ?")?.exists([name])?)
    }

    pub fn all_reports(&self) -> Result<Vec<StoredReport>> {
        find(&self.connection, "true", [])
    }

    pub fn latest_reports(&self, count: usize) -> Result<Vec<StoredReport>> {
        find(&self.connection, "p.id IN (SELECT id FROM _report ORDER BY id DESC LIMIT ?)", [count])
    }

    /// The report last loaded from `path`.
    pub fn latest_from(&self, path: &str) -> Result<Option<StoredReport>> {
        Ok(find(&self.connection, "path = ?", [path])?.pop())
    }

    pub fn all_from(&self, path: &str) -> Result<Vec<StoredReport>> {
        find(&self.connection, "path = ?", [path])
    }

    /// The reports of the file with this id, under whatever path.
    pub fn all_of_file(&self, file_id: &str) -> Result<Vec<StoredReport>> {
        find(&self.connection, "file_id = ?", [file_id])
    }

    pub fn reports_in(&self, run_part: &RunPart) -> Result<Vec<StoredReport>> {
        let RunPart { run, part } = run_part;
        let condition = "instance = ? AND config = ? AND repeat = ? AND part = ?";
        find(&self.connection, condition, [&run.instance, &run.config, &run.repeat, part])
    }

    /// What is stored of a report, less its warnings.
    pub fn content(&mut self, stored: &StoredReport) -> Result<Report> {
        let tables = tables::read(&self.connection, &mut self.dictionary, stored.id)?;
        SymbolSpeller::default().report(&self.connection, tables, &stored.record)
    }

    pub fn add_report(&mut self, record: ReportRecord, mut report: EncodedReport) -> Result<()> {
        self.mark_stem(stem(&record.run_part.run.instance))?;
        let run_id = self.run_id(&record.run_part.run)?;
        self.pending.runs.insert(run_id);
        self.write_record("INSERT", None, run_id, &record)?;
        let stored = StoredReport { id: self.connection.last_insert_rowid(), run_id, record };
        let warnings = std::mem::take(&mut report.report.warnings);
        if !warnings.is_empty() {
            self.set_reader_warnings(&stored, warnings)?;
        }
        self.write_tables(stored.id, report)?;
        self.pending.new_runs.entry(run_id).and_modify(|reports| reports.push(stored));
        Ok(())
    }

    /// Stores another record for a report whose tables and run stay the same.
    pub fn update_report(&mut self, stored: &StoredReport, record: &ReportRecord) -> Result<()> {
        self.begin()?;
        self.pending.new_runs.remove(&stored.run_id);
        // A run's warnings name the paths of its reports.
        if (&record.tags, &record.path) != (&stored.record.tags, &stored.record.path) {
            self.pending.runs.insert(stored.run_id);
        }
        self.write_record("REPLACE", Some(stored.id), stored.run_id, record)
    }

    fn write_record(
        &self,
        verb: &str,
        id: Option<i64>,
        run_id: i64,
        record: &ReportRecord,
    ) -> Result<()> {
        let ReportRecord { run_part, path, fingerprint, checksum, loaded_at, .. } = record;
        let ContentSummary { kind, hash, shape, cpu_time, whole_run_cpu_time, clockticks } =
            &record.summary;
        let [tags, content_tags] = [&record.tags, &record.content_tags].map(Json);
        let sql = format!(
            "{verb} INTO _report (id, run_id, part, path, fingerprint, checksum, tags, content_tags, \
             readers, kind, hash, shape, cpu_time, whole_run_cpu_time, clockticks, loaded_at, file_id, \
             given_names) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        );
        let readers = Json(&record.readers);
        self.execute(
            &sql,
            params![
                id,
                run_id,
                run_part.part,
                path,
                fingerprint,
                checksum,
                tags,
                content_tags,
                readers,
                kind,
                hash,
                shape,
                cpu_time,
                whole_run_cpu_time,
                clockticks,
                loaded_at,
                record.file_id,
                record.given_names.as_ref().map(Json)
            ],
        )
    }

    pub fn remove_report(&mut self, stored: &StoredReport) -> Result<()> {
        self.mark_stem(stem(&stored.record.run_part.run.instance))?;
        self.pending.runs.insert(stored.run_id);
        self.pending.new_runs.remove(&stored.run_id);
        self.pending.may_have_empty_runs = true;
        self.execute("DELETE FROM _report WHERE id = ?", [stored.id])?;
        self.execute("DELETE FROM _report_warning WHERE report_id = ?", [stored.id])?;
        self.delete_tables(stored.id)
    }
}
