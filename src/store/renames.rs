//! Renames instances and configs, in what is stored and in the tables that load later.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;
use rusqlite::Connection;

use super::db::{Db, run_key, select};
use super::writer::Store;
use crate::campaign::factors;
use crate::campaign::keys::{match_keys, stem};
use crate::campaign::renames::{NameKind, NameMap, Renames};
use crate::campaign::spelling::mean_the_same;
use crate::campaign::user_tables::RunTableRow;
use crate::wording::{excerpt, list, unknown};

/// A row of `_rename`: the time, the kind, the old name and the new name.
pub(super) type Entry = (i64, String, String, String);

fn entries(connection: &Connection) -> Result<Vec<Entry>> {
    select(connection, "SELECT * FROM _rename ORDER BY 1, 2, 3, 4", [], |row| row.try_into())
}

/// The renames, and a conflict for each entry that contradicts an earlier one.
fn replay(entries: &[Entry]) -> (Renames, Vec<String>) {
    let (mut renames, mut conflicts) = (Renames::default(), Vec::new());
    for kind in NameKind::ALL {
        let names = renames.of_mut(kind);
        for (_, noun, old, new) in entries.iter().filter(|entry| entry.1 == kind.noun()) {
            if !names.add(old, new) {
                let other = names.current(old);
                conflicts.push(format!(
                    "the {noun} {old} is renamed to both {other} and {new}; `rename` it back in one database"
                ));
            }
        }
    }
    (renames, conflicts)
}

pub fn renames(connection: &Connection) -> Result<Renames> {
    Ok(replay(&entries(connection)?).0)
}

impl Db {
    pub(super) fn rename_entries(&self) -> Result<Vec<Entry>> {
        entries(&self.connection)
    }
}

/// Including the names that only excluded runs have.
fn stored_names(connection: &Connection, kind: NameKind) -> Result<Vec<String>> {
    let sql = format!("SELECT DISTINCT {} FROM _run ORDER BY 1", kind.noun());
    select(connection, &sql, [], |row| row.get(0))
}

/// The current name for each key of one table that names a renamed instance.
pub(super) fn renamed_keys<'k>(
    connection: &Connection,
    keys: impl IntoIterator<Item = &'k str>,
) -> Result<HashMap<String, String>> {
    let names = renames(connection)?.instances;
    if names.old_names().next().is_none() {
        return Ok(HashMap::new());
    }
    let mut instances = HashSet::from_iter(stored_names(connection, NameKind::Instance)?);
    instances.extend(names.old_names().map(str::to_owned));
    let matches = match_keys(keys, &instances).into_iter().filter(|(_, name)| names.is_old(name));
    Ok(matches.map(|(key, name)| (key.to_owned(), names.current(name).to_owned())).collect())
}

/// Whether a run table means `config` by `listed`. It may spell it otherwise, unless another of
/// the stored `configs` is the better match.
fn names_config(listed: &str, config: &str, configs: &[String]) -> bool {
    let is_other_match = |other: &String| other != config && mean_the_same(listed, other);
    listed == config || mean_the_same(listed, config) && !configs.iter().any(is_other_match)
}

/// Gives the rows of one run table the current names.
pub(super) fn rename_rows(connection: &Connection, rows: &mut [RunTableRow]) -> Result<()> {
    let keys = renamed_keys(connection, rows.iter().map(|row| row.key.as_str()))?;
    let names = renames(connection)?.configs;
    let has_renamed_configs = names.old_names().next().is_some();
    let configs =
        if has_renamed_configs { stored_names(connection, NameKind::Config)? } else { Vec::new() };
    for row in rows {
        if let Some(instance) = keys.get(&row.key) {
            row.key.clone_from(instance);
        }
        if let Some(listed) = &mut row.config
            && let Some(old) = names.old_names().find(|old| names_config(listed, old, &configs))
        {
            names.current(old).clone_into(listed);
        }
    }
    Ok(())
}

impl Store {
    pub fn renames(&self) -> Result<Renames> {
        renames(&self.db.connection)
    }

    /// The config that `typed` selects, as in a question. Any other name stays as it is.
    pub fn config_named(&self, typed: &str) -> Result<String> {
        let (stored, names) =
            (stored_names(&self.db.connection, NameKind::Config)?, self.renames()?.configs);
        match names.select(typed, &stored.iter().map(String::as_str).collect_vec()).as_deref() {
            _ if names.is_old(typed) || names.is_new(typed) => Ok(typed.to_owned()),
            Ok([config]) => Ok(config.to_string()),
            Ok(configs) => bail!(
                "{} selects several configs: {}\n  fix: rename each by its whole name",
                excerpt(typed),
                list(configs, 10)
            ),
            Err(_) => Ok(typed.to_owned()),
        }
    }

    /// Returns the number of runs that have the new name.
    pub fn rename(&mut self, kind: NameKind, old: &str, new: &str) -> Result<usize> {
        self.begin()?;
        let stored = stored_names(&self.db.connection, kind)?;
        check_names(kind, old, new, &stored, self.renames()?.of(kind))?;
        let entry = (self.next_time("_rename")?, kind.noun().into(), old.into(), new.into());
        if let Some(conflict) = self.add_renames(&[entry])?.first() {
            bail!("nothing was renamed, since {conflict}");
        }
        self.db.value(&format!("SELECT count(*) FROM _run WHERE {} = ?", kind.noun()), [new])
    }

    /// Adds entries from any time, and changes the stored names to match. After a conflict, the
    /// caller must not commit.
    pub(super) fn add_renames(&mut self, new_entries: &[Entry]) -> Result<Vec<String>> {
        self.begin()?;
        let before = self.renames()?;
        for (time, kind, old, new) in new_entries {
            let sql = "INSERT OR IGNORE INTO _rename VALUES (?, ?, ?, ?)";
            self.db.execute(sql, (time, kind, old, new))?;
        }
        let (after, mut conflicts) = replay(&self.db.rename_entries()?);
        for kind in NameKind::ALL {
            for (old, new) in before.of(kind).changes_to(after.of(kind)) {
                match self.collision(kind, old, new)? {
                    Some(conflict) => conflicts.push(conflict),
                    None => self.change_name(kind, old, new)?,
                }
            }
        }
        Ok(conflicts)
    }

    fn collision(&self, kind: NameKind, old: &str, new: &str) -> Result<Option<String>> {
        let noun = kind.noun();
        let other = if kind == NameKind::Instance { "config" } else { "instance" };
        let sql = format!(
            "SELECT instance, config, repeat FROM _run WHERE {noun} IN (?, ?)
             GROUP BY {other}, repeat HAVING count(*) > 1 LIMIT 1"
        );
        let mut runs: Vec<_> = self.db.select(&sql, [old, new], |row| Ok(run_key(row, 0)?))?;
        Ok(runs.pop().map(|run| {
            format!("the {noun} {old} is renamed to {new}, and both have a run such as {run}")
        }))
    }

    fn change_name(&mut self, kind: NameKind, old: &str, new: &str) -> Result<()> {
        let noun = kind.noun();
        let sql = format!("SELECT id, stem FROM _run WHERE {noun} = ?");
        for (id, stem) in self.db.rows::<(i64, String), Vec<_>>(&sql, [old])? {
            self.mark_stem(&stem)?;
            // Its tags follow the factors in the name of its config.
            if kind == NameKind::Config && [old, new].iter().any(|name| name.contains('=')) {
                self.pending.runs.insert(id);
            }
        }
        match kind {
            NameKind::Instance => self.change_instance_in_tables(old, new)?,
            NameKind::Config => self.change_config_in_tables(old, new)?,
        }
        for table in ["_run", "_problem", "_exclusion"] {
            let sql = format!("UPDATE OR REPLACE {table} SET {noun} = ? WHERE {noun} = ?");
            self.db.execute(&sql, [new, old])?;
        }
        (self.pending.loaded_names, self.pending.has_changed_exclusions) = (None, true);
        Ok(())
    }

    fn change_instance_in_tables(&mut self, old: &str, new: &str) -> Result<()> {
        let (old_stem, new_stem) = (stem(old), stem(new));
        let mut instances: HashSet<String> =
            self.db.column("SELECT instance FROM _run WHERE stem = ?", [old_stem])?;
        instances.insert(old.to_owned());
        for table in ["_feature_cell", "_listing"] {
            let sql = format!("SELECT DISTINCT load, key FROM {table} WHERE stem = ? ORDER BY 1");
            let keys: Vec<(i64, String)> = self.db.rows(&sql, [old_stem])?;
            let update = format!(
                "UPDATE OR REPLACE {table} SET stem = ?, key = ? WHERE stem = ? AND key = ? AND load = ?"
            );
            for of_load in keys.chunk_by(|a, b| a.0 == b.0) {
                let matches = match_keys(of_load.iter().map(|(_, key)| key.as_str()), &instances);
                for (key, _) in matches.into_iter().filter(|(_, instance)| *instance == old) {
                    self.db.execute(&update, (new_stem, new, old_stem, key, of_load[0].0))?;
                }
            }
        }
        self.db.execute("DELETE FROM _feature WHERE stem IN (?, ?)", [old_stem, new_stem])?;
        self.db.execute("UPDATE _run SET stem = ? WHERE instance = ?", [new_stem, old])?;
        self.mark_stem(old_stem)?;
        self.mark_stem(new_stem)
    }

    fn change_config_in_tables(&self, old: &str, new: &str) -> Result<()> {
        let configs = stored_names(&self.db.connection, NameKind::Config)?;
        let listed: Vec<String> = self.db.column("SELECT DISTINCT config FROM _listing", [])?;
        for spelling in listed.iter().filter(|listed| names_config(listed, old, &configs)) {
            let sql = "UPDATE OR REPLACE _listing SET config = ? WHERE config = ?";
            self.db.execute(sql, [new, spelling])?;
        }
        self.db.execute("UPDATE OR REPLACE _config SET name = ? WHERE name = ?", [new, old])
    }

    /// After `build=odl` is renamed to `build=old`, the tag `build` is `old` too.
    pub(super) fn apply_renamed_factors(&self, configs: &NameMap) -> Result<()> {
        let sql = "UPDATE _tag SET value = ?3, text = ?3
                   WHERE run_id IN (SELECT id FROM _run WHERE config = ?1) AND name = ?2 AND text <> ?3";
        for config in configs.old_names().map(|old| configs.current(old)).unique() {
            for (name, value) in factors::of(config) {
                self.db.execute(sql, [config, name, value])?;
            }
        }
        Ok(())
    }
}

fn check_names(
    kind: NameKind,
    old: &str,
    new: &str,
    stored: &[String],
    names: &NameMap,
) -> Result<()> {
    let (noun, is_stored) = (kind.noun(), |name: &str| stored.iter().any(|known| known == name));
    let (shown_old, shown_new) = (excerpt(old), excerpt(new));
    if names.is_old(old) {
        let current = excerpt(names.current(old));
        bail!("the {noun} {shown_old} is already renamed to {current}\n  fix: use that name");
    } else if !is_stored(old) && !names.is_new(old) {
        bail!(unknown(noun, old, stored));
    } else if is_stored(new) || old == new {
        bail!(
            "the {noun} {shown_new} exists already, so nothing was renamed\n  fix: choose another name, or first `forget` its runs"
        );
    } else if names.is_old(new) && names.current(new) != old {
        bail!(
            "{shown_new} is not free, so nothing was renamed\n  cause: files that name this {noun} load as {}, since an earlier `rename`\n  fix: choose another name",
            excerpt(names.current(new))
        );
    }
    Ok(())
}
