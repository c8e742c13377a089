//! Finds, adds and removes reports.

use std::cmp::Ordering;

use anyhow::Result;

use super::database::one_state;
use super::encoding::ContentSummary;
use super::problems::WarningSource;
use super::report_record::{NewReport, ReportRecord, StoredReport};
use super::writer::Store;
use crate::campaign::keys::stem;
use crate::campaign::run::RunPart;
use crate::profile::report::Report;

impl Store {
    /// Calls `read` with one state of the database, under one lock.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _one_state = one_state(&self.db.connection)?;
        read()
    }

    pub fn has_metric(&self, name: &str) -> Result<bool> {
        self.db.exists("SELECT 1 FROM _metric WHERE name = ?", [name])
    }

    pub fn all_reports(&self) -> Result<Vec<StoredReport>> {
        self.db.reports("true", [])
    }

    pub fn latest_reports(&self, count: usize) -> Result<Vec<StoredReport>> {
        self.db.reports("id IN (SELECT id FROM _report ORDER BY id DESC LIMIT ?)", [count])
    }

    /// The reports that were loaded from `path`, oldest first.
    pub fn all_from(&self, path: &str) -> Result<Vec<StoredReport>> {
        self.db.reports("path = ?", [path])
    }

    /// The reports of the file with this id, under whatever path.
    pub fn all_of_file(&self, file_id: &str) -> Result<Vec<StoredReport>> {
        self.db.reports("file_id = ?", [file_id])
    }

    pub fn reports_in(&self, run_part: &RunPart) -> Result<Vec<StoredReport>> {
        let RunPart { run, part } = run_part;
        let condition = "instance = ? AND config = ? AND repeat = ? AND part = ?";
        self.db.reports(condition, [&run.instance, &run.config, &run.repeat, part])
    }

    /// Whether `new` is the more exact of the two. None unless one is the other with its numbers rounded.
    pub fn exactness(&self, new: &NewReport, old: &StoredReport) -> Result<Option<Ordering>> {
        let ContentSummary { shape, hash, .. } = &new.record.summary;
        if *shape != old.record.summary.shape || *hash == old.record.summary.hash {
            return Ok(None);
        }
        Ok(new.content.report.exactness_against(&self.content(old)?))
    }

    /// The one of `others`, all of one part, that has the same kinds of table and columns as `new`.
    /// Where only some tables are alike, as of a job log and an export, it is the one whose tables
    /// differ by more than rounding.
    pub fn counterpart<'s>(
        &self,
        others: &'s [StoredReport],
        new: &NewReport,
    ) -> Result<Option<&'s StoredReport>> {
        let ContentSummary { shape, kinds, .. } = &new.record.summary;
        // A job's two outputs may have different messages, and both are evidence.
        if new.record.is_of_killed_job() {
            return Ok(others.iter().find(|other| new.equals(other)));
        }
        if let Some(same) = others.iter().find(|other| other.record.summary.shape == *shape) {
            return Ok(Some(same));
        }
        for other in others {
            let is_shared = |(kind, keys)| other.record.summary.kinds.get(kind) == Some(keys);
            if kinds.iter().any(is_shared) && self.content(other)?.contradicts(&new.content.report)
            {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// What is stored of a report, less its warnings.
    pub fn content(&self, stored: &StoredReport) -> Result<Report> {
        self.db.report(self.db.tables(stored.id)?, &stored.record)
    }

    pub fn add_report(&mut self, NewReport { record, mut content }: NewReport) -> Result<()> {
        self.mark_stem(stem(&record.run_part.run.instance))?;
        let run_id = self.run_id(&record.run_part.run)?;
        self.pending.runs.insert(run_id);
        self.db.write_record(None, run_id, &record)?;
        let stored = StoredReport { id: self.db.connection.last_insert_rowid(), run_id, record };
        let warnings = std::mem::take(&mut content.report.warnings);
        if !warnings.is_empty() {
            self.set_warnings(&stored, WarningSource::Reader, warnings)?;
        }
        self.write_tables(stored.id, content)?;
        self.pending.new_runs.entry(run_id).and_modify(|reports| reports.push(stored));
        Ok(())
    }

    /// Stores another record for a report whose tables and run stay the same.
    pub fn update_report(&mut self, stored: &StoredReport, record: &ReportRecord) -> Result<()> {
        self.begin()?;
        self.pending.new_runs.remove(&stored.run_id);
        // A run's warnings name the paths of its reports.
        let old = &stored.record;
        if (&record.tags, &record.path, &record.ok_exit, record.is_stale, &record.input)
            != (&old.tags, &old.path, &old.ok_exit, old.is_stale, &old.input)
            || record.content_tags != old.content_tags
        {
            self.pending.runs.insert(stored.run_id);
        }
        self.db.write_record(Some(stored.id), stored.run_id, record)
    }

    /// Records that a file was read again, and gave the names and numbers of `stored`.
    pub fn confirm_report(&mut self, stored: &StoredReport, new: NewReport) -> Result<()> {
        let NewReport { mut record, content } = new;
        record.loaded_at.clone_from(&stored.record.loaded_at);
        record.tags = stored.record.tags.clone().into_iter().chain(record.tags).collect();
        record.ok_exit = record.ok_exit.or_else(|| stored.record.ok_exit.clone());
        self.update_report(stored, &record)?;
        let confirmed = StoredReport { record, ..*stored };
        self.set_warnings(&confirmed, WarningSource::Reader, content.report.warnings)
    }

    /// Records that the file of `stored` no longer loads. Loading the file undoes that.
    pub fn mark_stale(&mut self, stored: &StoredReport) -> Result<()> {
        self.update_report(stored, &ReportRecord { is_stale: true, ..stored.record.clone() })
    }

    pub fn remove_report(&mut self, stored: &StoredReport) -> Result<()> {
        self.mark_stem(stem(&stored.record.run_part.run.instance))?;
        self.pending.runs.insert(stored.run_id);
        self.pending.new_runs.remove(&stored.run_id);
        self.pending.may_have_empty_runs = true;
        self.db.execute("DELETE FROM _report WHERE id = ?", [stored.id])?;
        self.db.execute("DELETE FROM _report_warning WHERE report_id = ?", [stored.id])?;
        self.delete_tables(stored.id)
    }
}
