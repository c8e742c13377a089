//! Keeps a question on the page's clock, where it might choose another for fewer runs.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::notes::Notes;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::{Selection, clock};
use crate::campaign::run::Run;

/// How a question chooses its measure.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Comparison,
    WholeRuns,
}

#[derive(Clone)]
pub struct FixedClock {
    measure: Arc<Measure>,
    purpose: Purpose,
    /// The `--metric` that the question has anyway.
    named: Option<String>,
}

/// As `--metric` takes it.
pub fn flag_value(measure: &Measure) -> &str {
    if measure.is_of_profiles() && !measure.is_wall_time() { "cpu_time" } else { &measure.name }
}

impl FixedClock {
    /// `measure` was chosen for `runs`. `None` if any subset of them gets it too.
    pub fn new(
        selection: &Selection,
        runs: &[&Run],
        measure: &Measure,
        purpose: Purpose,
        named: Option<&str>,
    ) -> Result<Option<Self>> {
        let is_incomplete = runs.iter().any(|run| run.is_finished() && measure.of(run).is_none());
        let is_second_choice = named.is_none()
            && measure.is_elapsed == (purpose == Purpose::Comparison)
            && clock::other_clock(&selection.source, runs, measure, &mut Notes::default())?
                .is_some();
        let fixed = || Self {
            measure: Arc::new(measure.clone()),
            purpose,
            named: named.map(str::to_owned),
        };
        Ok((is_incomplete || is_second_choice).then(fixed))
    }

    pub fn flag_value(&self) -> &str {
        self.named.as_deref().unwrap_or(flag_value(&self.measure))
    }

    /// The `--metric`, if any, that the runs at these positions need. `None` if no flag can keep the
    /// clock, because too few of them have it.
    pub fn metric_for(
        &self,
        selection: &Selection,
        sides: &[Vec<usize>],
    ) -> Option<Option<String>> {
        let runs =
            sides.concat().into_iter().sorted().map(|run| &selection.runs[run]).collect_vec();
        let is_measured = |side: &Vec<usize>| {
            side.iter().any(|&run| self.measure.of(&selection.runs[run]).is_some())
        };
        let choose = match self.purpose {
            Purpose::Comparison => clock::for_comparison,
            Purpose::WholeRuns => clock::for_whole_runs,
        };
        let keeps_clock = |metric: &Option<&str>| {
            let chosen =
                choose(selection, &runs, metric.or(self.named.as_deref()), &mut Notes::default());
            chosen.is_ok_and(|chosen| chosen.name == self.measure.name)
        };
        // Without a flag, a comparison takes the other clock if one side lacks this one.
        let usual = sides.iter().all(is_measured).then_some(None);
        let metric = usual.into_iter().chain([Some(self.flag_value())]).find(keeps_clock)?;
        Some(metric.map(str::to_owned))
    }
}
