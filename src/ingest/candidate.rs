//! A file or a folder that may be a report.

use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::fingerprint::FileFingerprint;
use super::identity::path_of;
use crate::campaign::run::{GivenNames, RunPart};
use crate::profile::report::Tags;
use crate::readers::extract::Extraction;
use crate::readers::{self, Reader, Reading};
use crate::store::reports::{ReportRecord, StoredReport};
use crate::store::{EncodedReport, Store};

pub type Parsed = Reading<EncodedReport>;

#[derive(Clone)]
pub struct Candidate {
    /// As the user wrote it.
    pub path: PathBuf,
    /// The same from any working directory.
    pub identity: String,
    pub is_named_by_user: bool,
    /// Its folder says which run it is, so its path is no hint.
    pub states_its_run: bool,
    /// For a folder, the reader that claims it.
    pub folder_reader: Option<&'static dyn Reader>,
    pub bytes: u64,
    pub fingerprint: FileFingerprint,
    pub run_part: RunPart,
    pub tags: Tags,
    /// None only where a report of an earlier format is read again.
    pub given_names: Option<GivenNames>,
    pub extractions: Arc<[Extraction]>,
}

impl Candidate {
    pub fn new(
        path: PathBuf,
        identity: String,
        metadata: &Metadata,
        folder_reader: Option<&'static dyn Reader>,
        (run_part, tags): (RunPart, Tags),
    ) -> Self {
        let fingerprint = match folder_reader {
            Some(reader) => FileFingerprint::of_folder(&path, reader),
            None => FileFingerprint::of_file(metadata),
        };
        let (bytes, is_named_by_user, extractions) = (metadata.len(), false, Arc::default());
        Self {
            path,
            identity,
            is_named_by_user,
            states_its_run: false,
            folder_reader,
            bytes,
            fingerprint,
            run_part,
            tags,
            given_names: None,
            extractions,
        }
    }

    /// For reading a stored report again. It keeps its names, and is still of the file that it was
    /// loaded from, even if its path has since been rewritten with equal bytes.
    pub fn as_stored(mut self, record: &ReportRecord) -> Self {
        if !self.is_unchanged_since(record) {
            // No file has the empty id.
            self.fingerprint.file_id = record.file_id.clone().unwrap_or_default();
        }
        let ReportRecord { run_part, tags, given_names, .. } = record.clone();
        Self { run_part, tags, given_names, ..self }
    }

    pub fn parse(&self) -> Parsed {
        readers::read(&self.path, self.bytes, self.folder_reader, &self.extractions)
            .map(EncodedReport::new)
    }

    /// Whether `record` is of this very file, and nothing has written to it since. Equal bytes do not
    /// show that, since a new execution may give them too.
    pub fn is_unchanged_since(&self, record: &ReportRecord) -> bool {
        match &record.file_id {
            Some(file_id) => *file_id == self.fingerprint.file_id,
            None => record.fingerprint.iter().any(|old| self.fingerprint.shows_no_edit_since(old)),
        }
    }

    /// What this unchanged file gave before, under this path or else under one that is gone. The
    /// latest is last.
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

    /// Whether `record` was read from content like this file's, by whatever version of a reader.
    pub fn is_source_of(&self, record: &ReportRecord, parsed: &Parsed) -> bool {
        let has_same_content = matches!(&parsed.content,
            Ok(readers::Content::Report(report)) if report.summary.hash == record.summary.hash);
        has_same_content
            || match (&record.checksum, &parsed.checksum) {
                (Some(stored), Some(own)) => stored == own,
                _ => record.fingerprint.iter().any(|old| self.fingerprint.shows_no_edit_since(old)),
            }
    }

    /// The record of a report that was read from this file just now.
    pub fn record(&self, report: &EncodedReport, checksum: Option<String>) -> ReportRecord {
        ReportRecord {
            run_part: self.run_part.clone(),
            path: self.identity.clone(),
            fingerprint: self.fingerprint.reliable(),
            file_id: Some(self.fingerprint.file_id.clone()),
            given_names: self.given_names.clone(),
            checksum,
            tags: self.tags.clone(),
            content_tags: report.report.tags.clone(),
            readers: report.report.readers.clone(),
            summary: report.summary.clone(),
            loaded_at: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
        }
    }
}
