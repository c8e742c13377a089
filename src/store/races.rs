//! Where races stopped their configs, and so which absent runs were skipped and not lost.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rusqlite::Connection;

use super::db::select;
use super::renames::renames;
use super::report_record::ReportRecord;
use crate::campaign::race::{RESULT_TAG, SKIPPED_TAG, draw, is_mark};
use crate::profile::report::Tags;

/// The end of one config's part in a race.
pub struct RaceExit {
    pub result: String,
    /// The draw of the last instance that counted.
    last_draw: u64,
    /// The runs that were planned after it, less those that have been made.
    pub skipped: usize,
}

impl RaceExit {
    /// `instance` is the name that `record` gave it.
    pub fn is_before(&self, instance: &str) -> bool {
        self.last_draw < draw(instance)
    }
}

/// By config.
pub fn race_exits(connection: &Connection) -> Result<BTreeMap<String, RaceExit>> {
    let sql = "SELECT config, instance, result.text, CAST(skipped.text AS INTEGER) FROM _run
               CROSS JOIN _tag AS result ON result.run_id = id AND result.name = ?1
               CROSS JOIN _tag AS skipped ON skipped.run_id = id AND skipped.name = ?2";
    let names = renames(connection)?.instances;
    let exits = select(connection, sql, [RESULT_TAG, SKIPPED_TAG], |row| {
        let (config, instance, result, skipped): (String, String, String, i64) = row.try_into()?;
        let skipped = skipped.try_into().unwrap_or(0);
        Ok((config, RaceExit { result, last_draw: draw(names.original(&instance)), skipped }))
    })?;
    // If merged databases have left a config two marks, the race went on to the later one.
    let mut exits =
        BTreeMap::from_iter(exits.into_iter().sorted_by_key(|(_, exit)| exit.last_draw));
    if !exits.is_empty() {
        let sql = "SELECT config, instance FROM _run";
        for (config, instance) in
            select::<(String, String)>(connection, sql, [], |row| row.try_into())?
        {
            if let Some(exit) =
                exits.get_mut(&config).filter(|exit| exit.is_before(names.original(&instance)))
            {
                exit.skipped = exit.skipped.saturating_sub(1);
            }
        }
    }
    Ok(exits)
}

/// The tags in the content of two copies of a report. A race moves and removes its marks as it goes on,
/// so those come only from the copy that was loaded last.
pub(super) fn united_content_tags(copies: [&ReportRecord; 2]) -> Tags {
    let mut copies = copies.map(|copy| (&copy.loaded_at, &copy.content_tags));
    copies.sort();
    let [mut earlier, later] = copies.map(|(_, tags)| tags.clone());
    earlier.retain(|name, _| !is_mark(name));
    earlier.into_iter().chain(later).collect()
}
