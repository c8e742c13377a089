//! Brings a new or an older file to the current format.

use anyhow::Result;
use include_dir::{Dir, include_dir};
use itertools::Itertools;

use super::database::{APPLICATION_ID, CURRENT_FORMAT};
use super::symbols::SymbolSpeller;
use super::{EncodedReport, Store, format1, reports};

static MIGRATIONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/migrations");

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
        for script in MIGRATIONS.files().sorted_by_key(|file| file.path()).skip(format) {
            self.connection.execute_batch(script.contents_utf8().unwrap_or_default())?;
        }
        if format < 2 {
            self.convert_format_1(last_written)?;
        }
        self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        self.connection.pragma_update(None, "user_version", CURRENT_FORMAT)?;
        self.is_migrating = (1..CURRENT_FORMAT).contains(&format);
        if self.is_migrating { Ok(()) } else { self.commit() }
    }

    fn convert_format_1(&mut self, last_written: Option<i64>) -> Result<()> {
        let mut speller = SymbolSpeller::default();
        for run_id in self.runs_and_stems()?.0 {
            for mut stored in reports::find(&self.connection, "r.id = ?", [run_id])? {
                let (tables, tags) = format1::content(&self.connection, stored.id)?;
                format1::complete_record(&mut stored.record, &tables, tags, last_written);
                let report = speller.report(&self.connection, tables, &stored.record)?;
                let report = EncodedReport::new(report);
                stored.record.summary = report.summary.clone();
                self.update_report(&stored, &stored.record)?;
                self.write_tables(stored.id, report)?;
            }
            self.pending.runs.insert(run_id);
            self.derive_changed_runs()?;
        }
        // Warnings found here are left to `status`: they are not about the command that migrates.
        self.new_warnings.clear();
        Ok(self.connection.execute_batch("DROP TABLE _report_content")?)
    }

    /// Gives back the space of the old layout. If that fails, later loads use it instead.
    pub(super) fn finish_migration(&mut self) {
        drop(self.connection.execute_batch("VACUUM"));
        (self.database.on_migration)(&self.database.path);
    }
}
