//! Shows the runs as they end, and has them loaded.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::summary::{Counts, SHOWN_FAILURES, failure};
use crate::campaign::ending::STATUS_FAILED;
use crate::cli::console;
use crate::cli::progress::Progress as LoadProgress;
use crate::ingest::Event;
use crate::readers::recorded::run_file::RunFile;
use crate::record::loading::Loader;
use crate::record::plan::{Plan, Run};

/// Where there is no terminal for a bar, as in a job's log.
const BETWEEN_LINES: Duration = Duration::from_secs(30);

pub struct Progress<'p> {
    plan: &'p Plan,
    loader: Loader<'p>,
    loading: LoadProgress,
    bar: ProgressBar,
    counts: Counts,
    last_line: Instant,
    has_complained: bool,
    has_load_failed: bool,
}

impl<'p> Progress<'p> {
    pub fn new(plan: &'p Plan, loader: Loader<'p>) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}");
        let bar = ProgressBar::new(plan.due().count() as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let (loading, counts, last_line) =
            (LoadProgress::new(false), Counts::default(), Instant::now());
        Self {
            plan,
            loader,
            loading,
            bar,
            counts,
            last_line,
            has_complained: false,
            has_load_failed: false,
        }
    }

    pub fn add_earlier(&mut self, run: &Run) {
        self.loader.add(run);
    }

    pub fn observe(&mut self, ended: Option<(&Run, &RunFile)>) {
        if let Some((run, file)) = ended {
            self.loader.add(run);
            self.counts.add(&file.status);
            self.bar.inc(1);
            if file.status == STATUS_FAILED && self.counts.of(STATUS_FAILED) <= SHOWN_FAILURES {
                self.bar.suspend(|| console::warning(&failure(self.plan, file)));
            }
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(self.line());
        } else if ended.is_some() && self.last_line.elapsed() >= BETWEEN_LINES {
            self.last_line = Instant::now();
            console::say(&self.line());
        }
        if self.loader.is_due()
            && let Err(error) = self.load()
            && !std::mem::replace(&mut self.has_load_failed, true)
        {
            let text = format!("the runs go on, and loading them is tried again: {error:#}");
            self.bar.suspend(|| console::warning(&text));
        }
    }

    /// The runs to come are taken to last as long as those so far, however uneven these were.
    fn line(&self) -> String {
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
        let left = || HumanDuration(self.bar.elapsed().mul_f64((all - done) as f64 / done as f64));
        match done {
            0 => format!("0/{all} runs"),
            _ => format!("{done}/{all} runs ({}), about {} left", self.counts, left()),
        }
    }

    /// The first complaints are shown at once, since they may hold for every run. Later ones are
    /// summed up at the end.
    pub fn load(&mut self) -> Result<()> {
        let mut has_complaint = false;
        let outcome = self.loader.load(&mut |event| {
            if matches!(event, Event::Warned { .. } | Event::Failed { .. } | Event::Placed { .. }) {
                has_complaint |= !matches!(event, Event::Placed { .. });
                self.loading.observe(event);
            }
        });
        if has_complaint && !std::mem::replace(&mut self.has_complained, true) {
            self.bar.suspend(|| self.loading.finish());
        }
        outcome
    }

    /// Loads the rest. The inner result says whether every run could be read.
    pub fn finish(mut self) -> Result<Result<()>> {
        self.bar.finish_and_clear();
        self.load()?;
        self.plan.forget_ended_replacements()?;
        self.loading.finish();
        Ok(self.loading.failures())
    }
}
