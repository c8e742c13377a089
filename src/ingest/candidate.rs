//! A file or a folder that may be a report.

use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::Arc;

use super::fingerprint::FileFingerprint;
use crate::campaign::run::RunPart;
use crate::profile::report::Tags;
use crate::readers::extract::Extraction;
use crate::readers::{self, Reader, Reading};
use crate::store::EncodedReport;
use crate::store::reports::ReportRecord;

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
            extractions,
        }
    }

    pub fn parse(&self) -> Parsed {
        readers::read(&self.path, self.bytes, self.folder_reader, &self.extractions)
            .map(EncodedReport::new)
    }

    /// Whether `record` was read from this file as it is now, by whatever version of a reader.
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
            checksum,
            tags: self.tags.clone(),
            content_tags: report.report.tags.clone(),
            readers: report.report.readers.clone(),
            summary: report.summary.clone(),
            loaded_at: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
        }
    }
}
