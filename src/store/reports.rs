//! Adds, finds and removes reports, and records the files that did not load.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::cells::TagsColumn;
use super::{Store, run_key, select};
use crate::campaign::keys::stem;
use crate::campaign::run::RunPart;
use crate::input::error::InputError;
use crate::profile::report::{EncodedReport, Tags};

/// What is known of a report apart from its content.
#[derive(Debug, Clone)]
pub struct Record {
    pub place: RunPart,
    pub path: String,
    pub fingerprint: Option<String>,
    pub tags: Tags,
    pub hash: String,
    pub kind: String,
    pub shape: i64,
    pub cpu_time: Option<f64>,
    pub loaded_at: String,
}

#[derive(Debug, Clone)]
pub struct Stored {
    pub id: i64,
    run_id: i64,
    pub record: Record,
}

impl Record {
    pub fn new(
        report: &EncodedReport,
        place: RunPart,
        path: String,
        fingerprint: Option<String>,
        tags: Tags,
    ) -> Self {
        let EncodedReport { hash, kind, shape, cpu_time, .. } = report;
        let loaded_at = chrono::Utc::now().format("%FT%TZ").to_string();
        Self {
            place,
            path,
            fingerprint,
            tags,
            hash: hash.clone(),
            kind: kind.clone(),
            shape: *shape,
            cpu_time: *cpu_time,
            loaded_at,
        }
    }
}

/// The reports that meet `condition`, oldest first.
pub(super) fn find(
    connection: &Connection,
    condition: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<Stored>> {
    let sql = format!(
        "SELECT p.id, r.id, instance, config, repeat, part, path, stamp, tags, hash, kind, shape, p.cpu_time, loaded_at
         FROM _report AS p JOIN _run AS r ON r.id = p.run_id WHERE {condition} ORDER BY p.id"
    );
    select(connection, &sql, parameters, |row| {
        let record = Record {
            place: RunPart { run: run_key(row, 2)?, part: row.get(5)? },
            path: row.get(6)?,
            fingerprint: row.get(7)?,
            tags: row.get::<_, TagsColumn>(8)?.0,
            hash: row.get(9)?,
            kind: row.get(10)?,
            shape: row.get(11)?,
            cpu_time: row.get(12)?,
            loaded_at: row.get(13)?,
        };
        Ok(Stored { id: row.get(0)?, run_id: row.get(1)?, record })
    })
}

impl Store {
    /// The report last loaded from each of `paths`, read under one lock.
    pub fn latest_from<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> Result<Vec<Option<Stored>>> {
        let _snapshot =
            (!self.is_writing()).then(|| self.connection.unchecked_transaction()).transpose()?;
        paths.map(|path| Ok(find(&self.connection, "path = ?", [path])?.pop())).collect()
    }

    pub fn reports_in(&self, place: &RunPart) -> Result<Vec<Stored>> {
        let RunPart { run, part } = place;
        let condition = "instance = ? AND config = ? AND repeat = ? AND part = ?";
        find(&self.connection, condition, [&run.instance, &run.config, &run.repeat, part])
    }

    pub fn add_report<'s>(
        &mut self,
        record: &Record,
        symbols: impl Iterator<Item = &'s str>,
        content: &[u8],
    ) -> Result<()> {
        let ids = symbols
            .map(|symbol| self.symbols.intern(&self.connection, symbol))
            .collect::<Result<Vec<u32>>>()?;
        let run_id = self.run_id(&record.place.run)?;
        let Record { place, path, fingerprint, tags, hash, kind, shape, cpu_time, loaded_at } =
            record;
        self.execute(
            "INSERT INTO _report (run_id, part, path, stamp, tags, hash, kind, shape, cpu_time, loaded_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![run_id, place.part, path, fingerprint, TagsColumn(tags.clone()), hash, kind, shape, cpu_time, loaded_at],
        )?;
        let values =
            params![self.connection.last_insert_rowid(), postcard::to_stdvec(&ids)?, content];
        self.execute("INSERT INTO _report_content VALUES (?, ?, ?)", values)?;
        self.mark_changed(run_id, place);
        Ok(())
    }

    /// Records a new path, stamp or tags for a report whose content and place are the same.
    pub fn update_report(
        &mut self,
        stored: &Stored,
        path: &str,
        fingerprint: Option<&str>,
        tags: Tags,
    ) -> Result<()> {
        if tags != stored.record.tags {
            self.mark_changed(stored.run_id, &stored.record.place);
        }
        let sql = "UPDATE _report SET path = ?, stamp = ?, tags = ? WHERE id = ?";
        self.execute(sql, params![path, fingerprint, TagsColumn(tags), stored.id]).map(drop)
    }

    pub fn remove_report(&mut self, stored: &Stored) -> Result<()> {
        self.execute("DELETE FROM _report WHERE id = ?", [stored.id])?;
        self.execute("DELETE FROM _report_content WHERE report_id = ?", [stored.id])?;
        self.mark_changed(stored.run_id, &stored.record.place);
        Ok(())
    }

    fn mark_changed(&mut self, run_id: i64, place: &RunPart) {
        self.changed_runs.insert(run_id);
        self.changed_stems.insert(stem(&place.run.instance).to_owned());
    }

    pub fn problem_paths(&self) -> Result<Vec<String>> {
        select(&self.connection, "SELECT path FROM _problem", [], |row| row.get(0))
    }

    pub fn record_problem(&mut self, path: &str, error: &InputError) -> Result<()> {
        self.begin()?;
        self.execute(
            "REPLACE INTO _problem VALUES (?, ?, ?)",
            params![path, error.line, error.message()],
        )
        .map(drop)
    }

    pub fn clear_problem(&mut self, path: &str) -> Result<()> {
        self.begin()?;
        self.execute("DELETE FROM _problem WHERE path = ?", [path]).map(drop)
    }
}
