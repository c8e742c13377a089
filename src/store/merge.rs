//! Adds another database's reports, features and run tables to this one.

use std::cmp::Ordering;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, params, params_from_iter};

use super::database::Database;
use super::encoding::EncodedReport;
use super::report_record::{ReportRecord, StoredReport};
use super::snapshot::Snapshot;
use super::statements::select;
use super::writer::Store;
use super::{problems, run_tables};
use crate::answer::Cell;
use crate::campaign::keys::stem;
use crate::campaign::user_tables::Value;
use crate::input::error::Warning;
use crate::profile::report::{Report, Tags};

#[derive(Default)]
pub struct Merged {
    pub added: usize,
    pub unchanged: usize,
    /// If there are conflicts, the caller must not commit.
    pub conflicts: Vec<String>,
}

impl Store {
    pub fn merge(&mut self, shard: &Database) -> Result<Merged> {
        self.begin()?;
        let source = Snapshot::open(shard)?;
        let mut merged = Merged::default();
        self.add_configs(&source.configs()?)?;
        self.merge_features(&source, &mut merged.conflicts)?;
        self.merge_run_tables(&source.connection, &mut merged.conflicts)?;
        let mut current_run = None;
        source.each_report(|stored, report| {
            if current_run.replace(stored.run_id) != Some(stored.run_id) {
                self.derive_changed_runs()?;
            }
            self.merge_report(stored, report, &mut merged)
        })?;
        self.merge_problems(&source)?;
        self.derive_pending()?;
        Ok(merged)
    }

    fn merge_report(
        &mut self,
        theirs: StoredReport,
        report: Report,
        merged: &mut Merged,
    ) -> Result<()> {
        let report = EncodedReport::new(report);
        let record = ReportRecord { summary: report.summary.clone(), ..theirs.record };
        let here = self.reports_in(&record.run_part)?;
        let mut counterpart = self.counterpart(&here.iter().collect_vec(), &report)?;
        let exactness =
            counterpart.map(|ours| self.exactness(&report, ours)).transpose()?.flatten();
        if let Some(rounded) = counterpart.take_if(|_| exactness == Some(Ordering::Greater)) {
            self.remove_report(rounded)?;
        }
        match counterpart {
            Some(_) if exactness.is_some() => merged.unchanged += 1,
            Some(ours) if ours.record.summary.hash != record.summary.hash => {
                let is_reread =
                    ours.record.path == record.path && ours.record.readers != record.readers;
                merged.conflicts.push(format!(
                    "{} has two {} reports with different numbers: {} so far, and {} in this database{}",
                    record.run_part,
                    record.summary.kind,
                    ours.record.path,
                    record.path,
                    if is_reread {
                        ", read by different releases; `rebuild` both databases"
                    } else {
                        ""
                    }
                ));
            }
            Some(ours) => {
                merged.conflicts.extend(tag_conflicts(
                    &record.run_part,
                    &ours.record.tags,
                    &record.tags,
                ));
                let tags =
                    ours.record.tags.clone().into_iter().chain(record.tags.clone()).collect();
                let warnings = report.report.warnings;
                if self.is_better_copy(&record, &warnings, ours)? {
                    self.update_report(ours, &ReportRecord { tags, ..record })?;
                    self.set_reader_warnings(ours, warnings)?;
                } else {
                    self.update_report(ours, &ReportRecord { tags, ..ours.record.clone() })?;
                }
                merged.unchanged += 1;
            }
            None => {
                self.clear_problem(&record.path)?;
                self.add_report(record, report)?;
                merged.added += 1;
            }
        }
        Ok(())
    }

    /// Of two copies of a report, the one that a newer reader read is better. Otherwise, if both have
    /// the same path, the copy with fewer warnings is of the mended file. If the paths differ, the
    /// copy with more warnings is kept, so that no warning is lost.
    fn is_better_copy(
        &self,
        record: &ReportRecord,
        warnings: &[Warning],
        ours: &StoredReport,
    ) -> Result<bool> {
        let more =
            warnings.len().cmp(&problems::warnings_of(&self.connection, ours.id, false)?.len());
        let by_warnings = if record.path == ours.record.path { more.reverse() } else { more };
        Ok(record.readers.cmp(&ours.record.readers).then(by_warnings).is_gt())
    }

    /// A problem is dropped if its file has loaded into either database.
    fn merge_problems(&mut self, source: &Snapshot) -> Result<()> {
        const RUN: &str = "instance, config, repeat";
        let copy = |table: &str, columns: &str| {
            let theirs = format!("SELECT {columns}, {RUN} FROM {table}");
            let rows: Vec<Vec<Cell>> = select(&source.connection, &theirs, [], |row| {
                (0..row.as_ref().column_count()).map(|column| row.get(column)).collect()
            })?;
            let values = columns.split(',').map(|_| "?").join(", ");
            let insert = format!(
                "INSERT OR IGNORE INTO {table} ({columns}, {RUN}) SELECT {values}, ?, ?, ?
                 WHERE NOT EXISTS (SELECT 1 FROM _report WHERE path = ?1)"
            );
            rows.into_iter().try_for_each(|row| self.execute(&insert, params_from_iter(row)))
        };
        copy("_problem", "path, line, message")?;
        copy("_file_warning", "path, message")
    }

    fn merge_features(&mut self, source: &Snapshot, conflicts: &mut Vec<String>) -> Result<()> {
        let source = &source.connection;
        // Two keys may name one instance, so both the keys as written and the instances are compared.
        let mut differences = Vec::new();
        for (table, key_column) in [("_feature_cell", "key"), ("_feature", "instance")] {
            let theirs =
                format!("SELECT {key_column}, name, value FROM {table} WHERE value IS NOT NULL");
            let ours = format!(
                "SELECT value FROM {table} WHERE stem = ? AND {key_column} = ? AND name = ? AND value <> ?"
            );
            for (key, name, value) in
                select(source, &theirs, [], |row| <(String, String, Cell)>::try_from(row))?
            {
                let other = select(
                    &self.connection,
                    &ours,
                    params![stem(&key), key, name, value],
                    |row| row.get::<_, Cell>(0),
                )?;
                differences.extend(
                    other.iter().map(|other| {
                        format!("feature `{name}` of {key} is both {other} and {value}")
                    }),
                );
            }
        }
        conflicts.extend(differences.into_iter().unique());
        let theirs = "SELECT key, name, value, load, text FROM _feature_cell";
        for (key, name, value, load, text) in
            select(source, theirs, [], |row| <(String, String, Cell, i64, _)>::try_from(row))?
        {
            let sql = "SELECT 1 FROM _feature_cell WHERE stem = ? AND key = ? AND name = ? AND (value IS NOT NULL OR ? IS NULL)";
            if !self.connection.prepare_cached(sql)?.exists(params![
                stem(&key),
                key,
                name,
                value
            ])? {
                self.set_feature_cells(&key, [(&name, &Value { cell: value, text })], load)?;
            }
        }
        Ok(())
    }

    fn merge_run_tables(&mut self, source: &Connection, conflicts: &mut Vec<String>) -> Result<()> {
        for (load, run_row) in run_tables::find(source, "true", [])? {
            let ours = run_tables::find(
                &self.connection,
                run_tables::SAME_KEY,
                run_tables::primary_key(&run_row),
            )?
            .pop();
            if let Some((_, ours)) = &ours {
                let run = run_tables::primary_key(&run_row)[1..]
                    .iter()
                    .filter(|name| !name.is_empty())
                    .join(", ");
                if let Some((a, b)) =
                    ours.status.as_ref().zip(run_row.status.as_ref()).filter(|(a, b)| a != b)
                {
                    conflicts.push(format!("the status of {run} is both {a} and {b}"));
                }
                conflicts.extend(tag_conflicts(&run, &ours.tags, &run_row.tags));
            }
            self.set_run_row(run_row, ours.map_or(load, |(our_load, _)| our_load.max(load)))?;
        }
        Ok(())
    }
}

fn tag_conflicts(run: &dyn std::fmt::Display, ours: &Tags, theirs: &Tags) -> Vec<String> {
    let conflict = |(name, value): (&String, &String)| {
        let other = theirs.get(name).filter(|other| *other != value)?;
        Some(format!("tag `{name}` of {run} is both {value} and {other}"))
    };
    ours.iter().filter_map(conflict).collect()
}
