//! The figures that show one time, once for each clock that the reader can choose.

use anyhow::Result;
use serde::Serialize;

use super::asked::{Asked, Priority};
use super::context::Context;
use super::fixed_clock::{FixedClock, flag_value};
use super::measures::Clock;
use super::problem::Problem;
use super::questions::{QuestionId, Questions};
use super::request::Request;
use super::sweeps::Sweeps;
use crate::analysis::notes::Notes;
use crate::analysis::selection::clock::{self, MetricRequest};

#[derive(Serialize)]
pub struct Timing {
    clock: Option<Clock>,
    /// Why there is no clock.
    clock_error: Option<Problem>,
    /// `None` if there is only one config.
    solved: Option<QuestionId>,
    sweeps: Sweeps,
}

impl Timing {
    fn collect(context: Context<'_>, questions: &mut Questions<'_>) -> Self {
        let Context { selection, request, .. } = context;
        let clock = Clock::collect(selection, request);
        let fixed = clock.as_ref().ok().and_then(|clock| clock.fixed.as_ref());
        let solved = (selection.configs().count() > 1).then(|| {
            let timeout = request.timeout.map(|seconds| seconds.to_string());
            let [metric, _] = request.metric_arguments();
            let arguments = [metric, ("timeout", timeout.as_deref())];
            let asked = Asked::new("solved", 0, &arguments, context.priority(Priority::Verdict));
            questions.add(asked.on_clock(fixed))
        });
        let sweeps = Sweeps::collect(context, questions, fixed);
        let clock_error = clock.as_ref().err().map(Problem::of);
        Self { clock: clock.ok(), clock_error, solved, sweeps }
    }

    pub fn fixed_clock(&self) -> Option<&FixedClock> {
        self.clock.as_ref()?.fixed.as_ref()
    }
}

/// The first has the clock that the questions about whole runs choose. Any other clock follows.
pub fn collect(context: Context<'_>, questions: &mut Questions<'_>) -> Result<Vec<Timing>> {
    let mut timings = vec![Timing::collect(context, questions)];
    let (Context { selection, request, .. }, unshown) = (context, &mut Notes::default());
    let runs = selection.all_runs();
    let elapsed = clock::elapsed(&selection.source, &runs, unshown)?;
    let of_profiles = clock::for_comparison(selection, &runs, None, unshown).ok();
    let (None, Some(elapsed), Some(of_profiles)) = (&request.metric.name, elapsed, of_profiles)
    else {
        return Ok(timings);
    };
    for measure in [&elapsed, &of_profiles] {
        let mut offered = timings.iter().filter_map(|timing| timing.clock.as_ref());
        if !offered.any(|clock| clock.values.words == measure.display_name().to_string()) {
            let name = Some(flag_value(measure).into());
            let metric = MetricRequest { name, ..request.metric.clone() };
            let request = &Request { metric, ..request.clone() };
            timings
                .push(Timing::collect(Context { request, is_first: false, ..context }, questions));
        }
    }
    Ok(timings)
}
