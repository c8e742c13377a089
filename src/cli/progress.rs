//! Shows the progress of a load, and its summary.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::diagnostics::Diagnostics;
use super::errors::AlreadyReported;
use super::{console, ingest_notes};
use crate::ingest::{Event, Note, Outcome, Request};
use crate::{readers, wording};

pub struct Progress {
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    /// Whether to say what was done, and not only what went wrong.
    is_verbose: bool,
    counts: Counts,
    errors: Diagnostics,
    warnings: Diagnostics,
    /// `--watch` would otherwise repeat it at every load.
    last_note_on_names: Option<Note>,
    found_any: bool,
    still_failing: HashSet<PathBuf>,
}

/// What has happened since the last summary.
#[derive(Default)]
struct Counts {
    outcomes: Vec<Outcome>,
    skipped: usize,
    failed: usize,
    warnings: usize,
}

/// A load that fails as a whole still shows the errors and warnings that it has found.
impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

pub fn bar(length: usize, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(length as u64).with_style(style)
}

impl Progress {
    pub fn new(is_verbose: bool) -> Self {
        Self {
            bar: ProgressBar::hidden(),
            is_verbose,
            counts: Counts::default(),
            errors: Diagnostics::default(),
            warnings: Diagnostics::default(),
            last_note_on_names: None,
            found_any: false,
            still_failing: HashSet::new(),
        }
    }

    pub fn observe(&mut self, event: Event<'_>) {
        match event {
            Event::Found(files) => {
                self.bar = bar(files, "{wide_bar} {pos}/{len} files, {eta} left")
            }
            Event::Placed { path, outcome, .. } => {
                self.counts.outcomes.push(outcome);
                self.still_failing.remove(path);
                self.found_any = true;
            }
            Event::TableRead(path) => drop(self.still_failing.remove(path)),
            Event::Skipped => self.counts.skipped += 1,
            Event::Failed { path, error } => {
                self.errors.add(path, error);
                self.counts.failed += 1;
                self.still_failing.insert(path.to_owned());
            }
            Event::Warned { path, warning } => {
                self.warnings.add(path, &warning.to_error());
                self.counts.warnings += 1;
            }
            Event::Note(note) => self.show(note),
            Event::WillRetry(error) => {
                self.bar.suspend(|| console::note(&format!("{error}\n  will try again")))
            }
            Event::Done => self.print_summary(),
        }
        let Counts { outcomes, skipped, failed, .. } = &self.counts;
        self.bar.set_position((outcomes.len() + skipped + failed) as u64);
    }

    /// Even a quiet load says where the names of its runs came from.
    fn show(&mut self, note: Note) {
        let is_shown = match note {
            Note::NamesRestored { .. } | Note::PatternInferred { .. } => {
                self.last_note_on_names.replace(note.clone()).as_ref() != Some(&note)
            }
            _ => self.is_verbose,
        };
        if is_shown {
            self.bar.suspend(|| console::note(&ingest_notes::text(&note)));
        }
    }

    /// Removes the bar, and says what went wrong.
    pub fn finish(&mut self) {
        self.bar.finish_and_clear();
        self.warnings.take("warnings").iter().for_each(|message| console::warning(message));
        self.errors.take("problems").iter().for_each(|message| console::error(message));
    }

    fn print_summary(&mut self) {
        self.finish();
        let Counts { outcomes, skipped, failed, warnings } = std::mem::take(&mut self.counts);
        let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
        let if_any = |outcome, word| match count(outcome) {
            0 => String::new(),
            files => format!("{files} {word}, "),
        };
        let unusual = if_any(Outcome::Replaced, "replaced") + &if_any(Outcome::Moved, "moved");
        let warnings = match warnings {
            0 => String::new(),
            _ => format!(", {}", wording::count(warnings, "warning")),
        };
        if self.is_verbose || failed > 0 {
            let (added, unchanged) = (count(Outcome::Added), count(Outcome::Unchanged));
            // A quiet load may be a dry run, which adds nothing.
            let verb = if self.is_verbose { "added" } else { "read" };
            console::say(&format!(
                "{added} {verb}, {unusual}{unchanged} unchanged, {skipped} skipped, {failed} failed{warnings}"
            ));
        }
    }

    pub fn check_no_failures(&self) -> Result<()> {
        if self.still_failing.is_empty() { Ok(()) } else { Err(anyhow!(AlreadyReported)) }
    }

    pub fn check_found_any(&self, request: &Request) -> Result<()> {
        if self.found_any || request.paths.is_empty() {
            return Ok(());
        }
        self.check_no_failures()?;
        let fix = match request.naming.pattern {
            Some(_) => {
                "--pattern must match whole components at the end of a path, extension included; try it with --dry-run"
            }
            None => &format!("export them with {}", readers::export_commands()),
        };
        bail!("no report was found\n  fix: {fix}")
    }
}
