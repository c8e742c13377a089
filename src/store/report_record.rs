//! What is stored about a report, apart from its tables.

use anyhow::Result;
use rusqlite::Connection;

use super::encoding::ContentSummary;
use super::sql_values::Json;
use super::statements::{run_key, select};
use crate::campaign::agreement::ReportTotal;
use crate::campaign::run::{GivenNames, RunPart};
use crate::profile::kind::ReportKind;
use crate::profile::report::{ReaderVersions, Tags};

/// Starts a fingerprint that is only a time, in nanoseconds: the file is as it was loaded if it has
/// not changed since. Reports from formats 1 and 2 may have no better one.
pub const UNCHANGED_SINCE: &str = "unchanged since ";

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
