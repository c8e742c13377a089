//! Reading an unchanged file again, as a newer reader does.

use anyhow::Result;

use super::candidate::{Candidate, Parsed};
use super::event::KeepReason;
use crate::readers::Content;
use crate::store::report_record::{ReportRecord, StoredReport};
use crate::store::{EncodedReport, Store};

/// Versions of a profiler differ a little in the addresses that they can name.
const TOLERATED_LOSS_OF_NAMES: f64 = 0.01;

/// Why the stored report is better than this reading of its unchanged recording, if it is.
pub fn reason_to_keep(
    store: &mut Store,
    stored: &StoredReport,
    parsed: &Parsed,
) -> Result<Option<KeepReason>> {
    Ok(match &parsed.content {
        _ if !parsed.is_recording => None,
        Ok(Content::Report(new)) if new.summary.hash != stored.record.summary.hash => {
            let loss = new.report.unresolved_share() - store.content(stored)?.unresolved_share();
            (loss > TOLERATED_LOSS_OF_NAMES).then_some(KeepReason::SymbolsLost)
        }
        Ok(_) => None,
        Err(error) => Some(KeepReason::RecordingUnreadable((*error.diagnostic).clone())),
    })
}

/// Records that `file` was read again and gave the names and numbers that are stored.
pub fn confirm(
    store: &mut Store,
    stored: &StoredReport,
    file: &Candidate,
    report: EncodedReport,
    checksum: Option<String>,
) -> Result<()> {
    let mut record = ReportRecord {
        loaded_at: stored.record.loaded_at.clone(),
        tags: stored.record.tags.clone(),
        ..file.record(&report, checksum)
    };
    record.tags.extend(file.tags.clone());
    store.update_report(stored, &record)?;
    store.set_reader_warnings(&stored.with_record(record), report.report.warnings)
}
