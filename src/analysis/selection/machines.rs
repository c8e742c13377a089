//! Allows for runs that were made on unlike processors, in separate batches or on a busy machine.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::measure::Measure;
use crate::analysis::notes::{Note, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::total::Hindrance;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::profile::report::CPU_TAG;
use crate::stats::describe::mean;
use crate::stats::estimate::Estimate;
use crate::stats::least_squares::{Term, fit};

/// Sides that took turns have a lead near 0, and separate batches have 1. Past this, most runs are of
/// separate batches.
const MOST_LEAD: f64 = 0.5;
/// The standard deviation of the log ratio of two batches on a quiet machine is at least this.
const LEAST_DRIFT: f64 = 0.01;
/// The same, if one side ran on a fully loaded machine and the other on a quiet one. Shared cores and
/// caches slow a program by up to about half.
const DRIFT_OF_FULL_LOAD: f64 = 0.2;

/// The CPU model of a run, unless its config names one, which is then what is being compared.
pub fn model<'m>(measure: &'m Measure, run: &Run) -> Option<&'m String> {
    let model = measure.conditions.cpu_models.get(&run.id)?;
    factors::value(&run.key.config, CPU_TAG).is_none().then_some(model)
}

/// What the CPU models do to a comparison of settings within units, such as configs within instances.
pub enum Models {
    Alike,
    /// `inflation` multiplies the variance of a comparison, since the models' effects are estimates.
    Adjusted {
        measure: Box<Measure>,
        names: Vec<String>,
        inflation: f64,
    },
    /// Their effects cannot be told from those of the settings.
    Confounded(Vec<String>),
}

impl Models {
    /// Fits log(value) = unit + setting + model, and brings all values to the commonest model.
    pub fn of<'r, Unit: Hash + Eq, Setting: Hash + Eq>(
        measure: &Measure,
        runs: &[&'r Run],
        place: impl Fn(&'r Run) -> (Unit, Setting),
    ) -> Self {
        let stored = runs.iter().filter_map(|run| measure.conditions.cpu_models.get(&run.id));
        if stored.clone().all_equal() || !measure.depends_on_machine(runs) {
            return Self::Alike;
        }
        let known = runs.iter().filter(|run| run.is_finished());
        let known = known.filter_map(|run| {
            Some((place(run), model(measure, run)?, measure.positive(run)?.ln()))
        });
        let (places, names, logs): (Vec<_>, Vec<_>, Vec<_>) = known.multiunzip();
        let units = Term::of(places.iter().map(|(unit, _)| unit));
        let (settings, models) =
            (Term::of(places.iter().map(|(_, setting)| setting)), Term::of(&names));
        if [&settings, &models].iter().any(|term| term.crossed(&units).count == units.count) {
            return Self::Alike;
        }
        // A made-up effect of the settings alone shows how far a fit can tell it from the models.
        let probe = settings.levels.iter().map(|level| f64::from(*level).sqrt()).collect_vec();
        let (all, weights) = ([&units, &settings, &models], vec![1.0; logs.len()]);
        let mistaken = fit(&all, &probe, &weights).effects.remove(2);
        let mistaken = models.levels.iter().map(|model| mistaken[*model as usize]).collect_vec();
        let distinct = strings(names.iter().unique());
        if fit(&[&units], &mistaken, &weights).squares > 1e-9 * logs.len() as f64 {
            return Self::Confounded(distinct);
        }
        let unexplained = |terms: &[&Term]| fit(terms, &probe, &weights).squares;
        let effects: HashMap<_, _> =
            distinct.iter().zip(fit(&all, &logs, &weights).effects.remove(2)).collect();
        let counts = names.iter().copied().counts();
        let usual =
            distinct.iter().max_by_key(|name| counts[name]).map_or(0.0, |name| effects[name]);
        let values = runs.iter().filter_map(|run| {
            let effect = model(measure, run).and_then(|name| effects.get(name)).unwrap_or(&usual);
            Some((run.id, measure.of(run)? * (usual - effect).exp()))
        });
        Self::Adjusted {
            measure: Box::new(measure.with_values(values.collect())),
            inflation: unexplained(&[&units]) / unexplained(&[&units, &models]),
            names: distinct,
        }
    }
}

/// The measure for setting configs against each other within instances, or a refusal.
pub fn across_configs(measure: Measure, runs: &[&Run], notes: &mut Notes) -> Result<Measure> {
    match Models::of(&measure, runs, |run| (&run.key.instance, &run.key.config)) {
        Models::Alike => Ok(measure),
        Models::Confounded(names) => bail!(Refusal::UnlikeProcessors(names)),
        Models::Adjusted { measure, names, .. } => {
            notes.push(Note::AdjustedForProcessors(names));
            Ok(*measure)
        }
    }
}

/// How much less certain a comparison of two sides is than its scatter shows.
#[derive(Default)]
pub struct Allowance {
    extra_variance: f64,
    lost_degrees: f64,
    /// The variance of a change in the machine's speed, which more runs do not average away.
    drift: f64,
    pub hindrance: Option<Hindrance>,
    /// The CPU models, if the values were brought to one of them.
    pub adjusted_models: Vec<String>,
}

impl Allowance {
    /// It gives the adjusted measure too. `sides` are the measured runs of the base and the new config.
    pub fn new(measure: &Measure, models: Models, sides: &[Vec<&Run>; 2]) -> (Self, Measure) {
        let (mut allowance, mut measure) = (Self::default(), measure.clone());
        match models {
            Models::Alike => {}
            Models::Adjusted { measure: adjusted, names, inflation } => {
                (allowance.extra_variance, allowance.lost_degrees) =
                    (inflation - 1.0, names.len() as f64 - 1.0);
                (allowance.adjusted_models, measure) = (names, *adjusted);
            }
            Models::Confounded(names) => {
                let hindrance = Some(Hindrance::Processors(names));
                return (Self { lost_degrees: f64::INFINITY, hindrance, ..allowance }, measure);
            }
        }
        if let Some((variance, cause)) = drift(&measure, sides) {
            (allowance.drift, allowance.hindrance) = (variance, Some(cause));
        }
        (allowance, measure)
    }

    pub fn apply(&self, estimate: Estimate) -> Estimate {
        estimate
            .widened(1.0 + self.extra_variance, self.lost_degrees)
            .with_known_variance(self.drift)
    }

    /// The hindrance, if it is most of the reason why `estimate` is as wide as it is.
    pub fn hindrance_of(&self, estimate: &Estimate) -> Option<Hindrance> {
        let is_main =
            self.lost_degrees.is_infinite() || 3.0 * self.drift.sqrt() > estimate.margin();
        self.hindrance.clone().filter(|_| is_main)
    }
}

/// The variance that the machine's state may add to the log ratio of two sides, and its main cause.
pub fn drift(measure: &Measure, sides: &[Vec<&Run>; 2]) -> Option<(f64, Hindrance)> {
    let [of_batches, of_load] = [batch_drift, load_drift].map(|drift| drift(measure, sides));
    let cause = if of_load > of_batches { Hindrance::BusyMachine } else { Hindrance::Batches };
    let variance = of_batches + of_load;
    (variance > 0.0 && measure.depends_on_machine(&sides.concat())).then_some((variance, cause))
}

/// Whether the sides' runs are mixed in time, so that a drifting machine favours neither. `None` if their
/// starts are not known. Only the instances that both sides have count.
pub fn took_turns(measure: &Measure, sides: [&[&Run]; 2]) -> Option<bool> {
    let starts = |[side, other]: [&[&Run]; 2]| {
        let shared: HashSet<_> = other.iter().map(|run| &run.key.instance).collect();
        let runs = side.iter().filter(|run| shared.contains(&run.key.instance));
        runs.filter_map(|run| measure.conditions.starts.get(&run.id)).sorted().collect_vec()
    };
    let [base, new] = [sides, [sides[1], sides[0]]].map(starts);
    // Over all pairs of a base run and a new run: how much more often the new one is the later.
    let lead = |start: &&i64| {
        let (earlier, not_later) = (
            base.partition_point(|other| other < start),
            base.partition_point(|other| other <= start),
        );
        earlier as f64 - (base.len() - not_later) as f64
    };
    let pairs = (base.len() * new.len()) as f64;
    (pairs > 0.0).then(|| new.iter().map(lead).sum::<f64>().abs() <= MOST_LEAD * pairs)
}

pub fn load_drift(measure: &Measure, sides: &[Vec<&Run>; 2]) -> f64 {
    let [base, new] = sides.each_ref().map(|runs| {
        let loads = runs.iter().filter_map(|run| measure.conditions.other_loads.get(&run.id));
        // A side whose load is unknown counts as quiet.
        mean(&loads.copied().collect_vec()).max(0.0)
    });
    (DRIFT_OF_FULL_LOAD * (new - base)).powi(2)
}

/// If one side ran before the other, the machine may have changed in between by as much as it did
/// from one round of repeats to the next.
fn batch_drift(measure: &Measure, sides: &[Vec<&Run>; 2]) -> f64 {
    if took_turns(measure, [&sides[0], &sides[1]]) != Some(false) {
        return 0.0;
    }
    let (runs, logs): (Vec<&Run>, Vec<_>) =
        sides.iter().flatten().filter_map(|run| Some((*run, measure.positive(run)?.ln()))).unzip();
    let cells = Term::of(runs.iter().map(|run| (&run.key.instance, &run.key.config)));
    let rounds = Term::of(runs.iter().map(|run| (&run.key.config, &run.key.repeat)));
    let configs = runs.iter().map(|run| &run.key.config).unique().count();
    let squares = |terms: &[&Term]| fit(terms, &logs, &vec![1.0; logs.len()]).squares;
    let (within, residual) = (squares(&[&cells]), squares(&[&cells, &rounds]));
    let degrees = (rounds.count - configs) as f64;
    let residual_degrees = (runs.len() - cells.count) as f64 - degrees;
    // The variance component of the rounds: (MS(rounds) − MS(residual)) / runs per round.
    let excess = (within - residual) / degrees - residual / residual_degrees;
    let between_rounds = excess * rounds.count as f64 / runs.len() as f64;
    let is_known = degrees > 0.0 && residual_degrees > 0.0;
    LEAST_DRIFT.powi(2).max(if is_known { 2.0 * between_rounds } else { 0.0 })
}
