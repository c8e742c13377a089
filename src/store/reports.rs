//! Adds, finds and removes reports.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::encoding::ContentSummary;
use super::sql_values::Json;
use super::symbols::SymbolSpeller;
use super::{EncodedReport, Store, run_key, select, tables};
use crate::campaign::agreement::ReportTotal;
use crate::campaign::keys::stem;
use crate::campaign::run::{GivenNames, RunPart};
use crate::profile::kind::ReportKind;
use crate::profile::report::{ReaderVersions, Report, Tags};

/// Starts a fingerprint that is only a time, in nanoseconds: the file is as it was loaded if it has
/// not changed since. Reports from formats 1 and 2 may have no better one.
pub const UNCHANGED_SINCE: &str = "unchanged since ";

/// What is known of a report apart from its tables.
#[derive(Debug, Clone)]
pub struct ReportRecord {
    pub run_part: RunPart,
    pub path: String,
    /// The file's size and times; `None` if it was too fresh for them to be trusted.
    pub fingerprint: Option<String>,
    /// The same after a rename, and another after a rewrite. Formats 1 and 2 did not record it.
    pub file_id: Option<String>,
    /// Formats 1 and 2 did not record them.
    pub given_names: Option<GivenNames>,
    /// The hash of the file's bytes.
    pub checksum: Option<String>,
    /// From the pattern and `--tag`.
    pub tags: Tags,
    pub content_tags: Tags,
    pub readers: ReaderVersions,
    pub summary: ContentSummary,
    pub loaded_at: String,
}

#[derive(Debug, Clone)]
pub struct StoredReport {
    pub id: i64,
    pub(super) run_id: i64,
    pub record: ReportRecord,
}

impl StoredReport {
    pub fn with_record(&self, record: ReportRecord) -> Self {
        Self { record, ..*self }
    }
}

impl ReportRecord {
    /// Whether the file has reports of several kinds, as a job log may.
    pub(super) fn has_several_kinds(&self) -> bool {
        self.summary.kind.contains(", ")
    }

    pub(super) fn is_of_kind(&self, kind: &ReportKind) -> bool {
        self.summary.kind.split(", ").any(|name| name == kind.name())
    }

    /// Its totals, and a second one if it has both a profile and another report of the whole run.
    pub fn totals(&self) -> impl Iterator<Item = ReportTotal<'_>> {
        let ContentSummary { ref kind, cpu_time, whole_run_cpu_time, clockticks, .. } =
            self.summary;
        let path = &self.path;
        let of_run = ReportTotal {
            path,
            is_counted: ReportKind::MEASURES.iter().any(|measure| kind.contains(measure.name())),
            cpu_time: whole_run_cpu_time,
            clockticks: clockticks.filter(|_| cpu_time.is_none()),
        };
        let of_profile =
            cpu_time.map(|_| ReportTotal { path, is_counted: false, cpu_time, clockticks });
        // The reader of a recorded run has compared its profile with its measured time.
        let is_compared = self.is_of_kind(&ReportKind::RECORDED_RUN);
        let has_own_total = of_profile.is_none() || self.has_several_kinds() && !is_compared;
        of_profile.into_iter().chain(has_own_total.then_some(of_run))
    }
}

/// The reports that meet `condition`, oldest first.
pub(super) fn find(
    connection: &Connection,
    condition: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<StoredReport>> {
    let sql = format!(
        "SELECT p.id, r.id, instance, config, repeat, part, path, tags, hash, kind, shape, p.cpu_time, \
         loaded_at, fingerprint, checksum, content_tags, readers, whole_run_cpu_time, p.clockticks, \
         file_id, given_names FROM _report AS p JOIN _run AS r ON r.id = p.run_id WHERE {condition}"
    );
    let mut reports = select(connection, &sql, parameters, |row| {
        let record = ReportRecord {
            run_part: RunPart { run: run_key(row, 2)?, part: row.get(5)? },
            path: row.get(6)?,
            tags: row.get::<_, Json<_>>(7)?.0,
            summary: ContentSummary {
                hash: row.get(8)?,
                kind: row.get(9)?,
                shape: row.get(10)?,
                cpu_time: row.get(11)?,
                whole_run_cpu_time: row.get(17)?,
                clockticks: row.get(18)?,
            },
            loaded_at: row.get(12)?,
            fingerprint: row.get(13)?,
            file_id: row.get(19)?,
            given_names: row.get::<_, Option<Json<_>>>(20)?.map(|json| json.0),
            checksum: row.get(14)?,
            content_tags: row.get::<_, Json<_>>(15)?.0,
            readers: row.get::<_, Json<_>>(16)?.0,
        };
        Ok(StoredReport { id: row.get(0)?, run_id: row.get(1)?, record })
    })?;
    reports.sort_by_key(|report| report.id);
    Ok(reports)
}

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
