//! A file or a folder that may be a report.

use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::fingerprint::FileFingerprint;
use super::identity::{folder_of, name_of, path_of};
use crate::campaign::run::{GivenNames, RunKey, RunPart};
use crate::campaign::user_tables::OkExit;
use crate::profile::report::Tags;
use crate::readers::extract::Extraction;
use crate::readers::{self, Content, Reader, Reading};
use crate::store::{EncodedReport, NameOrigins, NewReport, ReportRecord, Store, StoredReport};

pub type Parsed = Reading<NewReport>;

#[derive(Clone)]
pub struct Candidate {
    /// As the user wrote it.
    pub path: PathBuf,
    /// The same from any working directory.
    pub identity: String,
    pub is_named_by_user: bool,
    /// A file in its folder names its run, so the path does not matter.
    pub states_its_run: bool,
    /// For a folder, the reader that claims it.
    pub folder_reader: Option<&'static Reader>,
    pub bytes: u64,
    pub fingerprint: FileFingerprint,
    pub run_part: RunPart,
    /// The names that it would have without `rename`, if they are other ones.
    pub before_rename: Option<RunKey>,
    pub tags: Tags,
    pub name_origins: NameOrigins,
    pub extractions: Arc<[Extraction]>,
    pub ok_exit: Option<OkExit>,
}

impl Candidate {
    pub fn new(
        path: PathBuf,
        identity: String,
        metadata: &Metadata,
        folder_reader: Option<&'static Reader>,
        (run_part, tags): (RunPart, Tags),
    ) -> Self {
        let fingerprint = match folder_reader {
            Some(reader) => FileFingerprint::of_folder(&path, reader),
            None => FileFingerprint::of_file(metadata),
        };
        Self {
            path,
            identity,
            is_named_by_user: false,
            states_its_run: false,
            folder_reader,
            bytes: metadata.len(),
            fingerprint,
            run_part,
            before_rename: None,
            tags,
            name_origins: NameOrigins::new(GivenNames::default()),
            extractions: Arc::default(),
            ok_exit: None,
        }
    }

    pub fn folder(&self) -> &str {
        folder_of(&self.identity)
    }

    pub fn name(&self) -> &str {
        name_of(&self.identity)
    }

    pub fn instance(&self) -> &str {
        &self.run_part.run.instance
    }

    /// The reader that recognises this file. A pipe is not opened, since it can be read only once.
    pub fn file_reader(&self) -> Option<&'static Reader> {
        self.path.is_file().then(|| readers::reader_of(&self.path))?
    }

    /// Prepares to read a stored report again. The report keeps its names. It also keeps the id of
    /// its original file, even if that file has since been rewritten with equal bytes.
    pub fn with_names_of(mut self, record: &ReportRecord) -> Self {
        if !self.is_unchanged_since(record) {
            // No file has the empty id.
            self.fingerprint.file_id = record.file_id.clone().unwrap_or_default();
        }
        let ReportRecord { run_part, tags, name_origins, ok_exit, .. } = record.clone();
        Self { run_part, tags, name_origins, ok_exit: self.ok_exit.take().or(ok_exit), ..self }
    }

    pub fn parse(&self) -> Parsed {
        let reading = readers::read(&self.path, self.bytes, self.folder_reader, &self.extractions);
        let checksum = reading.checksum.clone();
        reading.map(|report| self.new_report(EncodedReport::new(report), checksum.clone()))
    }

    /// Whether `record` came from this same file, and nothing has written to the file since. Equal
    /// bytes do not show that, since a new execution may write the same bytes.
    pub fn is_unchanged_since(&self, record: &ReportRecord) -> bool {
        match &record.file_id {
            Some(file_id) => *file_id == self.fingerprint.file_id,
            None => self.shows_no_edit_since(record),
        }
    }

    fn shows_no_edit_since(&self, record: &ReportRecord) -> bool {
        record.fingerprint.iter().any(|stored| self.fingerprint.shows_no_edit_since(stored))
    }

    /// The stored reports from this unchanged file, oldest first. They were loaded under this path,
    /// or else under a path that no longer exists.
    pub fn earlier_reports(&self, store: &Store) -> Result<Vec<StoredReport>> {
        let mut reports = store.all_from(&self.identity)?;
        reports.retain(|stored| self.is_unchanged_since(&stored.record));
        if reports.is_empty() {
            reports = store.all_of_file(&self.fingerprint.file_id)?;
            reports.retain(|stored| {
                path_of(&stored.record.path).try_exists().is_ok_and(|exists| !exists)
            });
        }
        Ok(reports)
    }

    /// Marks the stored reports that this file would replace if it loaded. A report that came from
    /// its path under other flags is of another execution, and stays valid.
    pub fn mark_reports_stale(&self, store: &mut Store) -> Result<()> {
        store.begin()?;
        let flags = self.name_origins.given().by_flags;
        for stored in store.all_from(&self.identity)? {
            let ReportRecord { run_part, name_origins, .. } = &stored.record;
            if *run_part == self.run_part || name_origins.given().by_flags == flags {
                store.mark_stale(&stored)?;
            }
        }
        Ok(())
    }

    /// Whether `record` was read from the same content as this file has, by any version of a reader.
    pub fn is_source_of(&self, record: &ReportRecord, parsed: &Parsed) -> bool {
        let hash = &record.summary.hash;
        matches!(&parsed.content, Ok(Content::Report(new)) if new.record.summary.hash == *hash)
            || self.has_bytes_of(record, parsed.checksum.as_ref())
    }

    /// Whether `record` was read from the bytes that this file has, which give `checksum`.
    pub fn has_bytes_of(&self, record: &ReportRecord, checksum: Option<&String>) -> bool {
        let checksums = record.checksum.as_ref().zip(checksum);
        checksums.map_or_else(|| self.shows_no_edit_since(record), |(old, new)| old == new)
    }

    /// A report that was read from this file just now.
    pub fn new_report(&self, content: EncodedReport, checksum: Option<String>) -> NewReport {
        let record = ReportRecord {
            run_part: self.run_part.clone(),
            path: self.identity.clone(),
            fingerprint: self.fingerprint.is_reliable.then(|| self.fingerprint.current.clone()),
            file_id: Some(self.fingerprint.file_id.clone()),
            name_origins: self.name_origins.clone(),
            checksum,
            tags: self.tags.clone(),
            content_tags: content.report.tags.clone(),
            readers: content.report.readers.clone(),
            summary: content.summary.clone(),
            loaded_at: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            ok_exit: self.ok_exit.clone(),
            is_stale: false,
            input: content.report.input.clone(),
        };
        NewReport { record, content }
    }
}
