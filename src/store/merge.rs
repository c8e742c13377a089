//! Adds another database's reports, features and run tables to this one.

use std::cmp::Ordering;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::params_from_iter;

use super::database::Database;
use super::db::Db;
use super::encoding::EncodedReport;
use super::merge_conflicts::{Holder, Origins};
use super::problems::WarningSource;
use super::races::united_content_tags;
use super::report_record::{NewReport, ReportRecord, StoredReport};
use super::run_tables::{SAME_KEY, primary_key};
use super::snapshot::Snapshot;
use super::writer::Store;
use crate::answer::Cell;
use crate::campaign::builds;
use crate::campaign::keys::stem;
use crate::campaign::outcome::word_of;
use crate::campaign::user_tables::OkExit;
use crate::profile::report::Report;

/// What one command has merged so far.
pub struct Merged {
    pub added: usize,
    pub unchanged: usize,
    /// If there are conflicts, the caller must not commit.
    pub conflicts: Vec<String>,
    /// The configs that would hold two builds. If there are any, nothing was merged.
    pub mixed_builds: Vec<String>,
    origins: Origins,
}

impl Merged {
    pub fn new(target: &Database) -> Self {
        let (conflicts, mixed_builds, origins) = (Vec::new(), Vec::new(), Origins::new(target));
        Self { added: 0, unchanged: 0, conflicts, mixed_builds, origins }
    }
}

impl Store {
    pub fn merge(&mut self, shard: &Database, merged: &mut Merged) -> Result<()> {
        self.begin()?;
        merged.origins.start(shard);
        let snapshot = self.merge_renames(shard, &mut merged.conflicts)?;
        if !merged.conflicts.is_empty() {
            return Ok(());
        }
        let source = &snapshot.db;
        let (ours, theirs) = (self.builds()?, source.builds()?);
        let mixed = builds::conflicts(&ours, |_| true, &theirs);
        if !mixed.is_empty() {
            merged.mixed_builds = mixed.iter().map(ToString::to_string).collect();
            return Ok(());
        }
        self.merge_configs(source)?;
        self.merge_exclusions(source)?;
        self.merge_status_words(source, &mut merged.conflicts)?;
        self.merge_features(source, &mut merged.conflicts)?;
        self.merge_run_tables(source, merged)?;
        let mut current_run = None;
        let reports = source.reports("true", [])?.into_iter().sorted_by_key(|stored| stored.run_id);
        for StoredReport { id, run_id, record } in reports {
            if current_run.replace(run_id) != Some(run_id) {
                self.derive_changed_runs()?;
            }
            let warnings = source.warnings(id, WarningSource::Reader)?;
            let report = source.report(source.tables(id)?, &record)?;
            let content = EncodedReport::new(Report { warnings, ..report });
            let record = ReportRecord { summary: content.summary.clone(), ..record };
            self.merge_report(NewReport { record, content }, merged)?;
        }
        self.merge_problems(source)?;
        self.derive_pending()
    }

    /// Applies the renames of each database to the other. Returns the shard under the current names.
    fn merge_renames(&mut self, shard: &Database, conflicts: &mut Vec<String>) -> Result<Snapshot> {
        let snapshot = Snapshot::open(shard)?;
        conflicts.extend(self.add_renames(&snapshot.db.rename_entries()?)?);
        self.derive_pending()?;
        if !conflicts.is_empty() || snapshot.renames()? == self.renames()? {
            return Ok(snapshot);
        }
        let entries = self.db.rename_entries()?;
        Snapshot::of_changed_copy(shard, |copy| {
            copy.add_renames(&entries).map(|of_shard| conflicts.extend(of_shard))
        })
    }

    fn merge_report(&mut self, new: NewReport, merged: &mut Merged) -> Result<()> {
        let theirs = &new.record;
        let here = self.reports_in(&theirs.run_part)?;
        if let Some(ours) = self.counterpart(&here, &new)? {
            let (holder, record) = (Holder::Report(ours.id), &ours.record);
            if new.content.hash_with(&record.content_tags) == record.summary.hash {
                let (run, origins) = (&theirs.run_part, &mut merged.origins);
                merged.conflicts.extend(origins.add_tags(&holder, run, &record.tags, &theirs.tags));
                merged.conflicts.extend(origins.add_tags(
                    &holder,
                    run,
                    &record.content_tags,
                    &theirs.content_tags,
                ));
                merged.conflicts.extend(ok_exit_conflict(run, [&record.ok_exit, &theirs.ok_exit]));
                merged.unchanged += 1;
                return self.keep_better_copy(ours, new);
            }
            match self.exactness(&new, ours)? {
                Some(Ordering::Greater) => self.remove_report(ours)?,
                Some(_) => {
                    merged.unchanged += 1;
                    return Ok(());
                }
                None => {
                    merged.conflicts.push(merged.origins.other_numbers(&holder, record, theirs));
                    return Ok(());
                }
            }
        }
        self.clear_problem(&theirs.path)?;
        self.add_report(new)?;
        merged.origins.add(Holder::Report(self.db.value("SELECT max(id) FROM _report", [])?));
        merged.added += 1;
        Ok(())
    }

    /// Of two copies of a report, the one that a newer reader read is better. Otherwise, if both have
    /// the same path, the copy with fewer warnings is of the mended file. If the paths differ, the
    /// copy with more warnings is kept, so that no warning is lost.
    fn keep_better_copy(&mut self, ours: &StoredReport, new: NewReport) -> Result<()> {
        let content_tags = united_content_tags([&ours.record, &new.record]);
        let hash = new.content.hash_with(&content_tags);
        let (theirs, warnings) = (new.record, new.content.report.warnings);
        let more = warnings.len().cmp(&self.db.warnings(ours.id, WarningSource::Reader)?.len());
        let by_warnings = if theirs.path == ours.record.path { more.reverse() } else { more };
        let tags = ours.record.tags.clone().into_iter().chain(theirs.tags.clone()).collect();
        let ok_exit = ours.record.ok_exit.clone().or_else(|| theirs.ok_exit.clone());
        let is_stale = ours.record.is_stale || theirs.is_stale;
        let input = ours.record.input.clone().or_else(|| theirs.input.clone());
        let is_ours_better = theirs.readers.cmp(&ours.record.readers).then(by_warnings).is_le();
        let loaded_at = ours.record.loaded_at.clone().max(theirs.loaded_at.clone());
        let mut better = if is_ours_better { ours.record.clone() } else { theirs };
        better.summary.hash = hash;
        let united =
            ReportRecord { tags, content_tags, loaded_at, ok_exit, is_stale, input, ..better };
        self.update_report(ours, &united)?;
        if is_ours_better {
            Ok(())
        } else {
            self.set_warnings(ours, WarningSource::Reader, warnings)
        }
    }

    /// A problem is dropped if its file has loaded into either database, and has not failed since.
    fn merge_problems(&self, source: &Db) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO _problem SELECT ?, ?, ?, ?, ?, ?, ?, ?
                      WHERE NOT EXISTS (SELECT 1 FROM _report WHERE path = ?1 AND NOT is_stale)";
        source.select("SELECT * FROM _problem", [], |row| {
            let cells: Vec<Cell> = (0..8).map(|column| row.get(column)).try_collect()?;
            self.db.execute(insert, params_from_iter(cells))
        })
    }

    fn merge_features(&mut self, source: &Db, conflicts: &mut Vec<String>) -> Result<()> {
        // Two keys may name one instance, so both the keys as written and the instances are compared.
        let mut differences = Vec::new();
        let of_instances = "(SELECT * FROM _feature WHERE NOT is_automatic)";
        for (table, key_column) in [("_feature_cell", "key"), (of_instances, "instance")] {
            let theirs =
                format!("SELECT {key_column}, name, value FROM {table} WHERE value IS NOT NULL");
            let ours = format!(
                "SELECT value FROM {table} WHERE stem = ? AND {key_column} = ? AND name = ? AND value <> ?"
            );
            for (key, name, value) in source.rows::<(String, String, Cell), Vec<_>>(&theirs, [])? {
                let others: Vec<Cell> = self.db.column(&ours, (stem(&key), &key, &name, &value))?;
                let word = |other| format!("feature `{name}` of {key} is both {other} and {value}");
                differences.extend(others.into_iter().map(word));
            }
        }
        conflicts.extend(differences.into_iter().unique());
        source.select::<_, ()>("SELECT name, load, position FROM _feature_order", [], |row| {
            self.place_feature(row.get_ref(0)?.as_str()?, row.get(1)?, row.get(2)?)
        })?;
        // A cell is taken if this database has none, or only an empty one.
        let take = "INSERT INTO _feature_cell VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                    ON CONFLICT DO UPDATE SET name = ?3, value = ?4, load = ?5, text = ?6
                    WHERE value IS NULL AND ?4 IS NOT NULL";
        source.select("SELECT key, name, value, load, text FROM _feature_cell", [], |row| {
            let (key, name, value, load, text): (String, Cell, Cell, i64, Cell) = row.try_into()?;
            self.db.execute(take, (stem(&key), &key, name, value, load, text))?;
            if self.db.connection.changes() > 0 { self.mark_stem(stem(&key)) } else { Ok(()) }
        })
    }

    fn merge_run_tables(&mut self, source: &Db, merged: &mut Merged) -> Result<()> {
        let Merged { conflicts, origins, .. } = merged;
        for (mut load, theirs) in source.run_rows("true", [])? {
            let key = primary_key(&theirs);
            let holder = Holder::Row(key.join("\0"));
            if let Some((our_load, ours)) = self.db.run_rows(SAME_KEY, key)?.pop() {
                let run = key[1..].iter().filter(|name| !name.is_empty()).join(", ");
                let statuses = ours
                    .status
                    .zip(theirs.status.clone())
                    .filter(|(a, b)| word_of(a) != word_of(b));
                let word = |(a, b)| format!("the status of {run} is both {a} and {b}");
                conflicts.extend(statuses.map(word));
                conflicts.extend(origins.add_tags(&holder, &run, &ours.tags, &theirs.tags));
                conflicts.extend(ok_exit_conflict(&run, [&ours.ok_exit, &theirs.ok_exit]));
                load = load.max(our_load);
            } else {
                origins.add(holder);
            }
            self.set_run_row(theirs, load)?;
        }
        Ok(())
    }
}

fn ok_exit_conflict(run: &dyn std::fmt::Display, codes: [&Option<OkExit>; 2]) -> Option<String> {
    let [ours, theirs] = codes.map(|codes| codes.as_ref().map(|codes| codes.iter().join(",")));
    let (ours, theirs) = ours.zip(theirs).filter(|(ours, theirs)| ours != theirs)?;
    Some(format!("--ok-exit of {run} is both {ours} and {theirs}"))
}
