//! Finds the stored report that a new one repeats or contradicts.

use std::cmp::Ordering;

use anyhow::Result;

use super::encoding::ContentSummary;
use super::encoding::EncodedReport;
use super::report_record::StoredReport;
use super::writer::Store;

impl Store {
    /// Whether `report` is the more exact of the two. None unless one is the other with its numbers rounded.
    pub fn exactness(
        &mut self,
        report: &EncodedReport,
        counterpart: &StoredReport,
    ) -> Result<Option<Ordering>> {
        let ContentSummary { shape, hash, .. } = &counterpart.record.summary;
        if *shape != report.summary.shape || *hash == report.summary.hash {
            return Ok(None);
        }
        Ok(report.report.exactness_against(&self.content(counterpart)?))
    }

    /// The one of `others`, all of one part, that has the same kinds of table and columns as
    /// `report`. Where only some tables are alike, as of a job log and an export, it is the one
    /// whose tables differ by more than rounding.
    pub fn counterpart<'s>(
        &mut self,
        others: &[&'s StoredReport],
        report: &EncodedReport,
    ) -> Result<Option<&'s StoredReport>> {
        let summary = &report.summary;
        if let Some(same) = others.iter().find(|other| other.record.summary.shape == summary.shape)
        {
            return Ok(Some(same));
        }
        for other in others {
            let mut kinds = other.record.summary.kind.split(", ");
            if kinds.any(|kind| summary.kind.split(", ").any(|new_kind| new_kind == kind))
                && self.content(other)?.contradicts(&report.report)
            {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }
}
