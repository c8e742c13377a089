//! Brings a new or an older file to the current format.

use anyhow::Result;

use super::encoding::EncodedReport;
use super::report_record::UNCHANGED_SINCE;
use super::schema::{APPLICATION_ID, CURRENT_FORMAT, drop_format_1_content, run_scripts};
use super::symbols::SymbolSpeller;
use super::writer::Store;
use super::{format1, report_record};

impl Store {
    /// A new file is committed at once. An older one's transaction stays open.
    pub(super) fn migrate(&mut self) -> Result<()> {
        if self.database.format(&self.connection)? == CURRENT_FORMAT {
            return Ok(());
        }
        self.begin()?;
        // Processes race to migrate, so the format is read again under the lock.
        let format = self.database.format(&self.connection)?;
        let last_written = self.database.last_written();
        // What is deleted is overwritten, so that no secret stays in a free page.
        self.connection.pragma_update(None, "secure_delete", format > 0)?;
        run_scripts(&self.connection, format, CURRENT_FORMAT)?;
        if format < 2 {
            self.convert_format_1()?;
        }
        if (1..3).contains(&format) {
            self.date_fresh_files(last_written)?;
            self.mask_stored_secrets()?;
            self.pending.runs.extend(self.runs_and_stems()?.0);
            self.derive_pending()?;
            // Warnings found here are left to `status`: they are not about the command that migrates.
            self.new_warnings.clear();
        }
        self.connection.pragma_update(None, "secure_delete", false)?;
        self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        self.connection.pragma_update(None, "user_version", CURRENT_FORMAT)?;
        self.is_migrating = (1..CURRENT_FORMAT).contains(&format);
        if self.is_migrating { Ok(()) } else { self.commit() }
    }

    fn convert_format_1(&mut self) -> Result<()> {
        let mut speller = SymbolSpeller::default();
        for run_id in self.runs_and_stems()?.0 {
            for mut stored in report_record::find(&self.connection, "r.id = ?", [run_id])? {
                let (tables, tags) = format1::content(&self.connection, stored.id)?;
                format1::complete_record(&mut stored.record, &tables, tags);
                let report = speller.report(&self.connection, tables, &stored.record)?;
                let report = EncodedReport::new(report);
                stored.record.summary = report.summary.clone();
                self.update_report(&stored, &stored.record)?;
                self.write_tables(stored.id, report)?;
            }
            self.pending.tables.clear();
        }
        drop_format_1_content(&self.connection)
    }

    /// A file that was fresh when it was loaded has no fingerprint. It is as it was loaded if it has
    /// not changed since the end of that second, nor since `last_written`, the database's own time.
    fn date_fresh_files(&self, last_written: Option<i64>) -> Result<()> {
        self.execute(
            "UPDATE _report SET fingerprint = ? || min((unixepoch(loaded_at) + 1) * 1000000000, ?)
             WHERE fingerprint IS NULL",
            (UNCHANGED_SINCE, last_written.unwrap_or(i64::MAX)),
        )
    }

    /// Gives back the space of the old layout, with whatever was deleted before. If that fails, later
    /// loads use the space instead.
    pub(super) fn finish_migration(&mut self) {
        drop(self.connection.execute_batch("VACUUM"));
        (self.database.on_migration)(&self.database.path);
    }
}
