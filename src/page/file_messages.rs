//! The text of the stored warnings and of the files that did not load, which `status` prints.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::answers::{MAX_TEXT_BYTES, PageQueries};
use crate::campaign::run::Run;

const MAX_MESSAGES: usize = 1000;
const SQL: &str = "SELECT message, 0 AS is_warning, NULL AS run_id FROM main.problems
                   UNION ALL SELECT message, 1, run_id FROM main.warnings";

#[derive(Serialize)]
pub struct FileMessages {
    messages: Vec<FileMessage>,
    left_out: usize,
}

#[derive(Serialize)]
struct FileMessage {
    text: String,
    /// Otherwise its file did not load.
    is_warning: bool,
    /// The position of each file's run, if that is known.
    runs: Vec<Option<usize>>,
}

pub fn collect(queries: PageQueries<'_>, runs: &[Run]) -> Result<FileMessages> {
    let positions: HashMap<i64, usize> = runs.iter().map(|run| run.id).zip(0..).collect();
    let mut by_message = IndexMap::<_, Vec<_>>::new();
    for row in queries.sql(SQL, &[])? {
        let position = row[2].number().map(|id| positions.get(&(id as i64)).copied());
        // The page may have only some of the database's runs.
        if position != Some(None) {
            let mut text = row[0].to_string().lines().map(str::trim).join("; ");
            text.truncate(text.floor_char_boundary(2 * MAX_TEXT_BYTES));
            let is_warning = row[1].number() == Some(1.0);
            by_message.entry((text, is_warning)).or_default().push(position.flatten());
        }
    }
    let left_out = by_message.len().saturating_sub(MAX_MESSAGES);
    let kept = by_message.into_iter().take(MAX_MESSAGES);
    let messages = kept.map(|((text, is_warning), runs)| FileMessage { text, is_warning, runs });
    Ok(FileMessages { messages: messages.collect(), left_out })
}
