//! Masks the secrets that formats 1 and 2 stored.

use anyhow::Result;

use super::encoding::EncodedReport;
use super::report_record::{ReportRecord, StoredReport};
use super::writer::Store;
use crate::campaign::keys::stem;
use crate::campaign::secrets::{mask_named_by_command, mask_recorded_run, mask_tags};
use crate::command_line::mask_text;
use crate::profile::kind::ReportKind;
use crate::profile::report::Report;
use crate::readers::recorded::layout::{folder_name, with_config_folder};

/// Each table with its column of free text.
const TEXTS: [(&str, &str); 4] = [
    ("_feature_cell", "value"),
    ("_feature", "value"),
    ("_problem", "message"),
    ("_report_warning", "message"),
];
/// Each table with a column that may name a run's folder.
const PATHS: [(&str, &str); 3] =
    [("_problem", "path"), ("_problem", "message"), ("_report_warning", "message")];
/// Each table with its column of configs.
const CONFIGS: [(&str, &str); 4] =
    [("_run", "config"), ("_config", "name"), ("_listing", "config"), ("_problem", "config")];

impl Store {
    /// The caller then derives every run again.
    pub(super) fn mask_stored_secrets(&mut self) -> Result<()> {
        self.all_reports()?.iter().try_for_each(|stored| self.mask_report(stored))?;
        for (load, mut row) in self.db.run_rows("true", [])? {
            let stored_tags = row.tags.clone();
            mask_tags(&mut row.tags);
            if row.tags != stored_tags {
                self.set_run_row(row, load)?;
            }
        }
        for (table, column) in TEXTS {
            let sql =
                format!("SELECT DISTINCT {column} FROM {table} WHERE typeof({column}) = 'text'");
            for text in self.db.column::<String, Vec<_>>(&sql, [])? {
                self.replace_value((table, column), &text, &mask_text(&text))?;
            }
        }
        Ok(())
    }

    fn mask_report(&mut self, stored: &StoredReport) -> Result<()> {
        let stored_config = &stored.record.run_part.run.config;
        let (mut record, mut config) = (stored.record.clone(), stored_config.clone());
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
        if !self.db.exists("SELECT 1 FROM _run WHERE config = ?", [old_name])? {
            return Ok(());
        }
        for (table, column) in PATHS {
            let sql = format!("UPDATE OR REPLACE {table} SET {column} = replace({column}, ?, ?)");
            let folders = [old_name, new_name].map(|name| format!("/{}/", folder_name(name)));
            self.db.execute(&sql, folders)?;
        }
        CONFIGS.into_iter().try_for_each(|column| self.replace_value(column, old_name, new_name))
    }

    fn replace_value(&self, (table, column): (&str, &str), old: &str, new: &str) -> Result<()> {
        let sql = format!("UPDATE {table} SET {column} = ? WHERE {column} = ?");
        if old == new { Ok(()) } else { self.db.execute(&sql, [new, old]) }
    }
}
