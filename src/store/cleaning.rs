//! Masks the secrets that formats 1 and 2 stored.

use anyhow::Result;
use rusqlite::params;

use super::encoding::EncodedReport;
use super::report_record::{ReportRecord, StoredReport};
use super::run_tables;
use super::statements::select;
use super::writer::Store;
use crate::campaign::keys::stem;
use crate::campaign::secrets::{mask_named_by_command, mask_recorded_run, mask_tags};
use crate::command_line::mask_text;
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::readers::recorded::layout::{folder_name, with_config_folder};

/// Each table with its column of free text.
const TEXTS: [(&str, &str); 5] = [
    ("_feature_cell", "value"),
    ("_feature", "value"),
    ("_problem", "message"),
    ("_file_warning", "message"),
    ("_report_warning", "message"),
];

/// Each table with a column that may name a run's folder.
const PATHS: [(&str, &str); 5] = [
    ("_problem", "path"),
    ("_problem", "message"),
    ("_file_warning", "path"),
    ("_file_warning", "message"),
    ("_report_warning", "message"),
];

impl Store {
    /// The caller then derives every run again.
    pub(super) fn mask_stored_secrets(&mut self) -> Result<()> {
        for stored in self.all_reports()? {
            self.mask_report(&stored)?;
        }
        for (load, mut row) in run_tables::find(&self.connection, "true", [])? {
            let stored_tags = row.tags.clone();
            mask_tags(&mut row.tags);
            if row.tags != stored_tags {
                self.set_run_row(row, load)?;
            }
        }
        for (table, column) in TEXTS {
            let sql =
                format!("SELECT DISTINCT {column} FROM {table} WHERE typeof({column}) = 'text'");
            for text in select(&self.connection, &sql, [], |row| row.get::<_, String>(0))? {
                let masked = mask_text(&text);
                if masked != text {
                    let sql = format!("UPDATE {table} SET {column} = ? WHERE {column} = ?");
                    self.execute(&sql, [masked, text])?;
                }
            }
        }
        Ok(())
    }

    fn mask_report(&mut self, stored: &StoredReport) -> Result<()> {
        let (mut record, stored_config) =
            (stored.record.clone(), &stored.record.run_part.run.config);
        let mut config = stored_config.clone();
        if record.is_of_kind(&ReportKind::RECORDED_RUN) {
            mask_recorded_run(&mut config, &mut record.content_tags);
        } else if record.is_of_kind(&ReportKind::HYPERFINE) {
            mask_named_by_command(&mut config, &mut record.content_tags);
        }
        mask_tags(&mut record.content_tags);
        mask_tags(&mut record.tags);
        if config != *stored_config {
            self.rename_config(stored_config, &config)?;
            // `record` names a folder after the config.
            record.path = with_config_folder(&record.path, stored_config, &config);
        } else if (&record.tags, &record.content_tags)
            == (&stored.record.tags, &stored.record.content_tags)
        {
            return Ok(());
        }
        // The hash of the content covers its tags.
        let content = Report { tags: record.content_tags.clone(), ..self.content(stored)? };
        let summary = EncodedReport::new(content).summary;
        self.update_report(stored, &ReportRecord { summary, ..record })?;
        self.mark_stem(stem(&stored.record.run_part.run.instance))
    }

    fn rename_config(&self, old_name: &str, new_name: &str) -> Result<()> {
        if self
            .connection
            .execute("UPDATE _run SET config = ? WHERE config = ?", [new_name, old_name])?
            == 0
        {
            return Ok(());
        }
        for (table, column) in PATHS {
            let sql = format!("UPDATE OR REPLACE {table} SET {column} = replace({column}, ?, ?)");
            self.execute(
                &sql,
                [old_name, new_name].map(|name| format!("/{}/", folder_name(name))),
            )?;
        }
        let others = [
            ("_config", "name"),
            ("_listing", "config"),
            ("_problem", "config"),
            ("_file_warning", "config"),
        ];
        others.into_iter().try_for_each(|(table, column)| {
            let sql = format!("UPDATE {table} SET {column} = ? WHERE {column} = ?");
            self.execute(&sql, params![new_name, old_name])
        })
    }
}
