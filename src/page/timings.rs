//! All that a page shows of the runs' times, once for each clock that the reader can choose.

use anyhow::Result;
use serde::Serialize;

use super::comparisons::Comparisons;
use super::context::Context;
use super::fixed_clock::flag_value;
use super::measures::Clock;
use super::problem::Problem;
use super::questions::Questions;
use super::request::Request;
use super::sweeps::Sweeps;
use crate::analysis::notes::Notes;
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::terms::MeasureName;

#[derive(Serialize)]
pub struct Timing {
    /// The clock in words, unless the runs have none.
    name: Option<String>,
    clock: Option<Clock>,
    /// Why there is no clock.
    clock_error: Option<Problem>,
    comparisons: Option<Comparisons>,
    sweeps: Sweeps,
}

impl Timing {
    fn collect(context: Context<'_>, questions: &mut Questions<'_>) -> Result<Self> {
        let clock = Clock::collect(context.selection, context.request);
        let fixed = clock.as_ref().ok().and_then(|clock| clock.fixed.as_ref());
        let comparisons = Comparisons::collect(context, questions, fixed)?;
        let sweeps = Sweeps::collect(context, questions, fixed);
        let of_comparisons = comparisons.as_ref().and_then(Comparisons::clock_in_words);
        let name = clock.as_ref().ok().map(|clock| match (of_comparisons, &clock.values.words) {
            (Some(compared), words) if compared != words => {
                format!("{compared} in comparisons, else {words}")
            }
            (_, words) => words.clone(),
        });
        let clock_error = clock.as_ref().err().map(Problem::of);
        Ok(Self { name, clock: clock.ok(), clock_error, comparisons, sweeps })
    }
}

/// The first has the clocks that the questions choose. If the runs have both clocks, each follows alone.
pub fn collect(context: Context<'_>, questions: &mut Questions<'_>) -> Result<Vec<Timing>> {
    let mut timings = vec![Timing::collect(context, questions)?];
    let (Context { selection, request, .. }, unshown) = (context, &mut Notes::default());
    let runs = selection.all_runs();
    let elapsed = clock::elapsed(&selection.source, &runs, unshown)?;
    let of_profiles = clock::for_comparison(selection, &runs, None, unshown).ok();
    let (None, Some(elapsed), Some(of_profiles)) = (&request.metric.name, elapsed, of_profiles)
    else {
        return Ok(timings);
    };
    for measure in [&elapsed, &of_profiles] {
        let is_offered = |words: &MeasureName| {
            timings.iter().any(|timing| timing.name == Some(words.to_string()))
        };
        if !is_offered(&measure.display_name()) {
            let name = Some(flag_value(measure).into());
            let metric = MetricRequest { name, ..request.metric.clone() };
            let request = &Request { metric, ..request.clone() };
            timings
                .push(Timing::collect(Context { request, is_first: false, ..context }, questions)?);
        }
    }
    Ok(timings)
}
