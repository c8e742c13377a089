//! Each run's time, or other metric, for the plots that the page's script draws.

use anyhow::Result;
use serde::Serialize;

use super::answers::flags;
use super::fixed_clock::{FixedClock, Purpose, flag_value};
use super::problem::Problem;
use super::request::Request;
use super::rulings::{PlacedRulings, Rulings};
use crate::analysis::decisions::solved;
use crate::analysis::notes::Notes;
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules::Counted;
use crate::analysis::selection::{Selection, clock, machines};
use crate::analysis::terms::MeasureName;
use crate::campaign::run::Run;

#[derive(Serialize)]
pub struct Values {
    /// As --metric takes it.
    name: String,
    pub words: String,
    /// Its name without quotes, unless it is CPU time or elapsed time.
    other_name: Option<String>,
    is_elapsed: bool,
    is_in_seconds: bool,
    is_better_higher: bool,
    is_directed: bool,
    is_of_profiles: bool,
    pub values: Vec<Option<f64>>,
}

impl Values {
    pub fn of(measure: &Measure, runs: &[Run]) -> Self {
        Self {
            name: flag_value(measure).into(),
            words: measure.display_name().to_string(),
            other_name: match measure.display_name() {
                MeasureName::Other(name) => Some(name),
                MeasureName::CpuTime | MeasureName::Elapsed => None,
            },
            is_elapsed: measure.is_elapsed,
            is_in_seconds: measure.is_elapsed || measure.is_time() && !measure.is_users,
            is_better_higher: measure.is_better_higher,
            is_directed: measure.is_directed(),
            is_of_profiles: measure.is_of_profiles(),
            values: runs.iter().map(|run| measure.of(run)).collect(),
        }
    }
}

/// The measure of `table` and `solved` for all runs. A selection never changes it.
#[derive(Serialize)]
pub struct Clock {
    #[serde(flatten)]
    pub values: Values,
    #[serde(skip)]
    pub fixed: Option<FixedClock>,
    /// The flags that give a question this measure.
    arguments: Vec<String>,
    rulings: PlacedRulings,
    /// What each run that timed out had reached.
    lower_bounds: Vec<Option<f64>>,
    /// For a mean of percentages or rates: the first of these that all of its runs have, else 1.
    weights: Option<[Vec<Option<f64>>; 2]>,
    /// Each run's CPU model, if that may change the measure.
    models: Vec<Option<String>>,
    solving: Solving,
}

/// What `solved` adds to the clock.
#[derive(Serialize)]
struct Solving {
    error: Option<Problem>,
    rulings: PlacedRulings,
    /// Each run's time limit, if that applies to the measure.
    limits: Vec<Option<f64>>,
}

impl Clock {
    pub fn collect(selection: &Selection, request: &Request) -> Result<Self> {
        let (Selection { runs, source, .. }, unshown) = (selection, &mut Notes::default());
        let (measure, counted) =
            clock::of_selection(selection, request.metric.name.as_deref(), unshown)?;
        let counts = measure.pooling_counts(source)?;
        let weights = (!measure.adds()).then(|| {
            let count = |run: &Run| counts?.get(&run.id).copied();
            [runs.iter().map(count).collect(), runs.iter().map(|run| run.cpu_time).collect()]
        });
        let depends_on_machine = measure.depends_on_machine(&counted.runs);
        let model = |run| machines::model(&measure, run).filter(|_| depends_on_machine).cloned();
        let directed = measure.clone().directed(request.metric.better.as_deref(), unshown);
        let named = request.metric.name.as_deref();
        let fixed =
            FixedClock::new(selection, &selection.all_runs(), &measure, Purpose::WholeRuns, named)?;
        Ok(Self {
            values: Values::of(&directed, runs),
            arguments: flags(&[("metric", fixed.as_ref().map(FixedClock::flag_value).or(named))]),
            fixed,
            rulings: Rulings::of(&counted).placed(runs),
            lower_bounds: runs.iter().map(|run| measure.lower_bound(run)).collect(),
            weights,
            models: runs.iter().map(model).collect(),
            solving: Solving::collect(selection, &measure, &counted, request),
        })
    }
}

impl Solving {
    fn collect(
        selection: &Selection,
        measure: &Measure,
        counted: &Counted<'_>,
        request: &Request,
    ) -> Self {
        let mut rulings = Rulings::of(counted);
        rulings.allow_for_models(measure, &counted.runs);
        // Where this fails, so does the score below.
        if let Ok(adjusted) =
            machines::across_configs(measure.clone(), &counted.runs, &mut Notes::default())
        {
            rulings.replace_values(measure, &counted.runs, |run| adjusted.of(run));
        }
        // A cactus plot needs no time limit, and no instance that every config has.
        let any_limit = request.timeout.or(Some(f64::from(f32::MAX)));
        let error = solved::score(selection, request.metric.name.as_deref(), any_limit).err();
        let error =
            error.filter(|error| !matches!(error.downcast_ref(), Some(Refusal::NothingToScore(_))));
        let limit = |run: &Run| {
            let stored = measure.conditions.time_limits.get(&run.id).copied();
            request.timeout.or(stored.filter(|_| measure.is_elapsed))
        };
        Self {
            error: error.as_ref().map(Problem::of),
            rulings: rulings.placed(&selection.runs),
            limits: selection.runs.iter().map(limit).collect(),
        }
    }
}
