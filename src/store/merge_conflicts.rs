//! Words the conflicts of a merge, with the database that each side came from.

use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use super::database::Database;
use super::report_record::ReportRecord;
use crate::campaign::race::is_mark;
use crate::profile::report::Tags;
use crate::wording::excerpt;

/// What has tags.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Holder {
    Report(i64),
    /// A row of a run table, by its names.
    Row(String),
}

/// Which database has brought each report, row and tag.
pub struct Origins {
    target: Rc<str>,
    shard: Rc<str>,
    /// The name of a tag is there only if the tag came later than its holder.
    merged: HashMap<(Holder, Option<String>), Rc<str>>,
}

impl Origins {
    pub fn new(target: &Database) -> Self {
        let target: Rc<str> = target.path.display().to_string().into();
        Self { shard: target.clone(), target, merged: HashMap::new() }
    }

    pub fn start(&mut self, shard: &Database) {
        self.shard = shard.path.display().to_string().into();
    }

    pub fn add(&mut self, holder: Holder) {
        self.merged.insert((holder, None), self.shard.clone());
    }

    fn of(&self, holder: &Holder, tag: Option<&String>) -> &str {
        let origin = |tag| self.merged.get(&(holder.clone(), tag));
        origin(tag.cloned()).or_else(|| origin(None)).unwrap_or(&self.target)
    }

    /// Notes the tags that only the shard has, and returns the conflicts among the others.
    pub fn add_tags(
        &mut self,
        holder: &Holder,
        run: &dyn Display,
        ours: &Tags,
        theirs: &Tags,
    ) -> Vec<String> {
        let mut conflicts = Vec::new();
        for (name, value) in theirs.iter().filter(|(name, _)| !is_mark(name)) {
            match ours.get(name) {
                None => drop(
                    self.merged.insert((holder.clone(), Some(name.clone())), self.shard.clone()),
                ),
                Some(other) if other != value => conflicts.push(format!(
                    "tag `{name}` of {run} is {} in {} and {} in {}",
                    excerpt(other),
                    self.of(holder, Some(name)),
                    excerpt(value),
                    self.shard
                )),
                Some(_) => {}
            }
        }
        conflicts
    }

    /// `ours` is the record of `holder`.
    pub fn other_numbers(
        &self,
        holder: &Holder,
        ours: &ReportRecord,
        theirs: &ReportRecord,
    ) -> String {
        let (run, first, second) = (&theirs.run_part, self.of(holder, None), &self.shard);
        let sources = match ours.path == theirs.path {
            false => format!("from {} and {}", ours.path, theirs.path),
            true if ours.readers == theirs.readers => format!("both from {}", ours.path),
            true => {
                format!("since different releases read {}; `rebuild` both databases", ours.path)
            }
        };
        format!("{run} has different numbers in {first} and {second}, {sources}")
    }
}
