//! Shows an ingest as it goes, and sums it up.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::complaints::Complaints;
use super::{AlreadyReported, console};
use crate::ingest::{Event, Outcome, Request};
use crate::{readers, wording};

pub struct Progress {
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    /// Whether to say what was done, and not only what went wrong.
    is_verbose: bool,
    /// Since the last summary.
    outcomes: Vec<Outcome>,
    skipped: usize,
    failed: usize,
    warnings: usize,
    /// The errors and the warnings that have yet to be shown.
    complaints: [Complaints; 2],
    inference: String,
    found_any: bool,
    still_failing: HashSet<PathBuf>,
}

/// A load that fails as a whole still says what it had found wrong.
impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Progress {
    pub fn new(is_verbose: bool) -> Self {
        let (bar, outcomes, still_failing) = (ProgressBar::hidden(), Vec::new(), HashSet::new());
        Self {
            bar,
            is_verbose,
            outcomes,
            skipped: 0,
            failed: 0,
            warnings: 0,
            complaints: Default::default(),
            inference: String::new(),
            found_any: false,
            still_failing,
        }
    }

    pub fn observe(&mut self, event: Event<'_>) {
        match event {
            Event::Found(files) => {
                let style =
                    ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
                self.bar = ProgressBar::new(files as u64)
                    .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            }
            Event::Placed { path, outcome, .. } => {
                self.outcomes.push(outcome);
                if !self.still_failing.is_empty() {
                    self.still_failing.remove(path);
                }
                self.found_any = true;
            }
            Event::TableRead(path) => drop(self.still_failing.remove(path)),
            Event::Skipped => self.skipped += 1,
            Event::Failed { path, error } => {
                self.complaints[0].add(path, error);
                self.failed += 1;
                self.still_failing.insert(path.to_owned());
            }
            Event::Warned { path, warning } => {
                self.warnings += 1;
                self.complaints[1].add(path, &warning.to_error());
            }
            Event::Inferred(note) if note != self.inference => {
                note.clone_into(&mut self.inference);
                self.bar.suspend(|| console::note(note));
            }
            Event::Note(note) if self.is_verbose => self.bar.suspend(|| console::note(&note)),
            Event::Note(_) | Event::Inferred(_) => {}
            Event::Done => self.sum_up(),
        }
        self.bar.set_position((self.outcomes.len() + self.skipped + self.failed) as u64);
    }

    /// Removes the bar, and says what went wrong.
    pub fn finish(&mut self) {
        self.bar.finish_and_clear();
        self.complaints[1].take("warnings").iter().for_each(|own| console::warning(own));
        self.complaints[0].take("problems").iter().for_each(|own| console::error(own));
    }

    fn sum_up(&mut self) {
        self.finish();
        let warnings = match self.warnings {
            0 => String::new(),
            some => format!(", {}", wording::count(some, "warning")),
        };
        let count = |outcome| self.outcomes.iter().filter(|own| **own == outcome).count();
        let unusual = [(Outcome::Replaced, "replaced"), (Outcome::Moved, "moved")]
            .into_iter()
            .filter(|(outcome, _)| count(*outcome) > 0);
        let unusual: String =
            unusual.map(|(outcome, word)| format!("{} {word}, ", count(outcome))).collect();
        if self.is_verbose || self.failed > 0 {
            let (added, unchanged) = (count(Outcome::Added), count(Outcome::Unchanged));
            // A quiet load may be a dry run, which adds nothing.
            let verb = if self.is_verbose { "added" } else { "read" };
            console::say(&format!(
                "{added} {verb}, {unusual}{unchanged} unchanged, {} skipped, {} failed{warnings}",
                self.skipped, self.failed
            ));
        }
        (self.outcomes, self.skipped, self.failed, self.warnings) = (Vec::new(), 0, 0, 0);
    }

    pub fn failures(&self) -> Result<()> {
        if self.still_failing.is_empty() { Ok(()) } else { Err(anyhow!(AlreadyReported)) }
    }

    pub fn found_any(&self, request: &Request) -> Result<()> {
        if !self.found_any && !request.paths.is_empty() {
            self.failures()?;
            let fix = match request.naming.pattern {
                Some(_) => {
                    "--pattern must match whole components at the end of a path, extension included; try it with --dry-run".to_owned()
                }
                None => {
                    format!("export them with {}", readers::export_commands())
                }
            };
            bail!("no report was found\n  fix: {fix}");
        }
        Ok(())
    }

    pub fn outcome(&self, request: &Request) -> Result<()> {
        self.found_any(request).and(self.failures())
    }
}
