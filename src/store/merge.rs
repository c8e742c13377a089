//! Adds another database's reports, features and run tables to this one.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, params};

use super::database::Database;
use super::profiles::decode_symbol_ids;
use super::symbols::SymbolTable;
use super::{Store, reports, run_tables, select};
use crate::answer::Cell;
use crate::campaign::keys::stem;
use crate::profile::report::Tags;
use crate::profile::symbol::Symbol;

#[derive(Default)]
pub struct Merged {
    pub added: usize,
    pub unchanged: usize,
    /// If there are any, the caller must not commit.
    pub conflicts: Vec<String>,
}

impl Store {
    pub fn merge(&mut self, shard: &Database) -> Result<Merged> {
        self.begin()?;
        let source = shard.open_for_reading()?;
        source.execute_batch("BEGIN")?;
        let mut merged = Merged::default();
        self.merge_features(&source, &mut merged.conflicts)?;
        self.merge_run_tables(&source, &mut merged.conflicts)?;
        self.merge_reports(&source, &mut merged)?;
        for (path, line, message) in select(&source, "SELECT * FROM _problem", [], |row| {
            <(String, Cell, String)>::try_from(row)
        })? {
            let sql = "INSERT OR IGNORE INTO _problem SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM _report WHERE path = ?1)";
            self.execute(sql, params![path, line, message])?;
        }
        self.settle()?;
        Ok(merged)
    }

    fn merge_reports(&mut self, source: &Connection, merged: &mut Merged) -> Result<()> {
        let mut symbols = SymbolTable::default();
        for reports::Stored { id, record, .. } in reports::find(source, "true", [])? {
            let here = self.reports_in(&record.place)?;
            match here.iter().find(|stored| stored.record.shape == record.shape) {
                Some(conflicting) if conflicting.record.hash != record.hash => {
                    merged.conflicts.push(format!(
                        "{} has two {} reports with different numbers: {} and {}",
                        record.place, record.kind, conflicting.record.path, record.path
                    ))
                }
                Some(same) => {
                    merged.conflicts.extend(tag_conflicts(
                        &record.place,
                        &same.record.tags,
                        &record.tags,
                    ));
                    let tags = same.record.tags.clone().into_iter().chain(record.tags).collect();
                    self.update_report(
                        same,
                        &same.record.path,
                        same.record.fingerprint.as_deref(),
                        tags,
                    )?;
                    merged.unchanged += 1;
                }
                None => {
                    let sql = "SELECT symbols, content FROM _report_content WHERE report_id = ?";
                    let (ids, content): (Vec<u8>, Vec<u8>) =
                        source.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
                    let spell = |id| Ok(symbols.get(source, id)?.symbol.clone());
                    let spelt = decode_symbol_ids(&ids)?
                        .into_iter()
                        .map(spell)
                        .collect::<Result<Vec<_>>>()?;
                    self.add_report(&record, spelt.iter().map(Symbol::as_str), &content)?;
                    self.clear_problem(&record.path)?;
                    symbols.trim();
                    merged.added += 1;
                }
            }
        }
        Ok(())
    }

    fn merge_features(&mut self, source: &Connection, conflicts: &mut Vec<String>) -> Result<()> {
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
        let theirs = "SELECT key, name, value, load FROM _feature_cell";
        for (key, name, value, load) in
            select(source, theirs, [], |row| <(String, String, Cell, i64)>::try_from(row))?
        {
            let sql = "SELECT 1 FROM _feature_cell WHERE stem = ? AND key = ? AND name = ? AND (value IS NOT NULL OR ? IS NULL)";
            if !self.connection.prepare_cached(sql)?.exists(params![
                stem(&key),
                key,
                name,
                value
            ])? {
                self.set_feature_cell(&key, &name, &value, load)?;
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
