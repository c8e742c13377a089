//! What is stored about a report, apart from its tables.

use anyhow::Result;
use rusqlite::{Params, params, params_from_iter};
use serde::{Deserialize, Serialize};

use super::db::{Db, run_key};
use super::encoding::{ContentSummary, EncodedReport};
use super::sql_values::Json;
use crate::campaign::agreement::ReportTotal;
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, GivenNames, RunPart};
use crate::campaign::user_tables::OkExit;
use crate::profile::kind::ReportKind;
use crate::profile::report::{ReaderVersions, RunInput, Tags};

#[derive(Debug, Clone)]
pub struct ReportRecord {
    pub run_part: RunPart,
    pub path: String,
    /// `None` if the file was too fresh for its size and times to be trusted.
    pub fingerprint: Option<Fingerprint>,
    /// The same after a rename, and another after a rewrite. Formats 1 and 2 did not record it.
    pub file_id: Option<String>,
    pub name_origins: NameOrigins,
    /// The hash of the file's bytes.
    pub checksum: Option<String>,
    /// From the pattern and `--tag`.
    pub tags: Tags,
    pub content_tags: Tags,
    pub readers: ReaderVersions,
    pub summary: ContentSummary,
    pub loaded_at: String,
    pub ok_exit: Option<OkExit>,
    /// Its file has failed to load since.
    pub is_stale: bool,
    pub input: Option<RunInput>,
}

#[derive(Debug, Clone)]
pub struct StoredReport {
    pub id: i64,
    pub(super) run_id: i64,
    pub record: ReportRecord,
}

/// A report that was read, and is not yet stored.
pub struct NewReport {
    pub record: ReportRecord,
    pub content: EncodedReport,
}

/// Tells whether a file has changed, without reading it. The names here are stored.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fingerprint {
    /// The size, the mtime in nanoseconds since 1970, and the ctime in seconds.
    File(u64, u128, i64),
    /// A hash of the fingerprints of a recording's files.
    Folder(String),
    /// The file is as it was loaded if it has not changed since this time, in nanoseconds. Reports
    /// from formats 1 and 2 may have no better fingerprint.
    UnchangedSince(i128),
}

/// Which of a report's names the user gave. Formats 1 and 2 did not record that.
#[derive(Debug, Clone, PartialEq)]
pub struct NameOrigins(Option<GivenNames>);

impl NameOrigins {
    pub fn new(given: GivenNames) -> Self {
        Self(Some(given))
    }

    /// The names that are known to be the user's.
    pub fn given(&self) -> GivenNames {
        self.0.clone().unwrap_or_default()
    }

    /// Whether storing `new` in place of these would change nothing that is known.
    pub fn agree_with(&self, new: &Self) -> bool {
        self.0.is_none() || self == new
    }

    /// Whether the names that a file adds for each of its runs can be told from the user's.
    pub fn are_separable(&self) -> bool {
        self.0.is_some()
    }
}

impl NewReport {
    /// Whether `stored` has the same names and numbers.
    pub fn equals(&self, stored: &StoredReport) -> bool {
        self.record.summary.hash == stored.record.summary.hash
    }
}

impl ReportRecord {
    /// The names and tags that the unchanged file keeps in a command that names it `new`, with or
    /// without flags. Where the origins are unknown, any name that no default rule explains counts.
    pub fn names_to_keep(
        self,
        new: &RunPart,
        has_flags: bool,
        default_instance: impl FnOnce() -> String,
    ) -> (GivenNames, Tags) {
        match self.name_origins.0 {
            Some(given) => return (given, self.tags),
            None if has_flags => return Default::default(),
            None => {}
        }
        let RunPart { run, part } = self.run_part;
        let names = [
            ("instance", run.instance, &new.run.instance, &*default_instance()),
            ("config", run.config, &new.run.config, DEFAULT_CONFIG),
            ("repeat", run.repeat, &new.run.repeat, DEFAULT_REPEAT),
            ("part", part, &new.part, ""),
        ];
        let given =
            names.into_iter().filter(|(_, old, new, default)| old != *new && old != default);
        let by_flags = given.map(|(name, old, ..)| (name.to_owned(), old)).collect();
        (GivenNames { by_flags, ..GivenNames::default() }, self.tags)
    }

    pub(super) fn is_of_kind(&self, kind: &ReportKind) -> bool {
        self.summary.kinds.contains_key(kind.name())
    }

    /// Whether it is of a recorded run, and was stored by a format that had no inputs.
    pub fn lacks_input(&self) -> bool {
        self.input.is_none() && self.is_of_kind(&ReportKind::RECORDED_RUN)
    }

    pub fn is_of_killed_job(&self) -> bool {
        self.is_of_kind(&ReportKind::KILLED_JOB)
    }

    /// Its totals, and a second one if it has both a profile and another report of the whole run.
    pub fn totals(&self) -> impl Iterator<Item = ReportTotal<'_>> {
        let ContentSummary { cpu_time, wall_time, whole_run_cpu_time, clockticks, .. } =
            self.summary;
        let path = Some(self.path.as_str());
        let of_run = ReportTotal {
            path,
            is_counted: ReportKind::MEASURES.iter().any(|kind| self.is_of_kind(kind)),
            cpu_time: whole_run_cpu_time,
            wall_time,
            clockticks: clockticks.filter(|_| cpu_time.is_none()),
        };
        let of_profile =
            cpu_time.map(|_| ReportTotal { path, cpu_time, clockticks, ..ReportTotal::default() });
        // The reader of a recorded run has compared its profile with its measured time.
        let is_compared = self.is_of_kind(&ReportKind::RECORDED_RUN);
        let has_run_total = of_profile.is_none() || self.summary.kinds.len() > 1 && !is_compared;
        of_profile.into_iter().chain(has_run_total.then_some(of_run))
    }
}

const COLUMNS: &str = "id, run_id, part, path, fingerprint, file_id, checksum, loaded_at, \
                       given_names, tags, content_tags, readers, kind, kinds, \
                       hash, shape, cpu_time, whole_run_cpu_time, clockticks, ok_exit, is_stale, input, \
                       wall_time";

impl Db {
    /// The reports that meet `condition`, oldest first.
    pub fn reports(&self, condition: &str, parameters: impl Params) -> Result<Vec<StoredReport>> {
        let runs = "SELECT id AS run_id, instance, config, repeat, stem FROM _run";
        let sql = format!(
            "SELECT {COLUMNS}, instance, config, repeat FROM _report JOIN ({runs}) USING (run_id) WHERE {condition}"
        );
        let mut reports: Vec<_> = self.select(&sql, parameters, |row| {
            let record = ReportRecord {
                run_part: RunPart { run: run_key(row, 23)?, part: row.get(2)? },
                path: row.get(3)?,
                fingerprint: row.get::<_, Option<_>>(4)?.map(|Json(stored)| stored),
                file_id: row.get(5)?,
                checksum: row.get(6)?,
                loaded_at: row.get(7)?,
                name_origins: NameOrigins(row.get::<_, Option<_>>(8)?.map(|Json(given)| given)),
                tags: row.get::<_, Json<_>>(9)?.0,
                content_tags: row.get::<_, Json<_>>(10)?.0,
                readers: row.get::<_, Json<_>>(11)?.0,
                ok_exit: row.get::<_, Option<_>>(19)?.map(|Json(codes)| codes),
                is_stale: row.get(20)?,
                input: row.get::<_, Option<_>>(21)?.map(|Json(input)| input),
                summary: ContentSummary {
                    kind: row.get(12)?,
                    kinds: row.get::<_, Json<_>>(13)?.0,
                    hash: row.get(14)?,
                    shape: row.get(15)?,
                    cpu_time: row.get(16)?,
                    wall_time: row.get(22)?,
                    whole_run_cpu_time: row.get(17)?,
                    clockticks: row.get(18)?,
                },
            };
            Ok(StoredReport { id: row.get(0)?, run_id: row.get(1)?, record })
        })?;
        reports.sort_by_key(|report| report.id);
        Ok(reports)
    }

    /// Without an `id`, the report is a new one.
    pub fn write_record(&self, id: Option<i64>, run_id: i64, record: &ReportRecord) -> Result<()> {
        let ReportRecord { run_part, path, file_id, checksum, loaded_at, summary, .. } = record;
        let ContentSummary { kind, kinds, hash, shape, cpu_time, whole_run_cpu_time, .. } = summary;
        let fingerprint = record.fingerprint.as_ref().map(Json);
        let given_names = record.name_origins.0.as_ref().map(Json);
        let [tags, content_tags] = [&record.tags, &record.content_tags].map(Json);
        let ok_exit = record.ok_exit.as_ref().map(Json);
        let input = record.input.as_ref().map(Json);
        let values = [
            params![id, run_id, run_part.part, path, fingerprint, file_id, checksum, loaded_at],
            params![given_names, tags, content_tags, Json(&record.readers), kind, Json(kinds)],
            params![hash, shape, cpu_time, whole_run_cpu_time, summary.clockticks],
            params![ok_exit, record.is_stale, input, summary.wall_time],
        ];
        let verb = if id.is_some() { "REPLACE" } else { "INSERT" };
        let sql = format!("{verb} INTO _report ({COLUMNS}) VALUES ({}?)", "?, ".repeat(22));
        self.execute(&sql, params_from_iter(values.concat()))
    }
}
