//! The part that each factor has in how a metric's logarithm varies within instances.

use std::collections::HashSet;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::decisions::pairs::PENALTY;
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::answers;
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::repeats::repeats;
use crate::analysis::selection::{Selection, machines};
use crate::analysis::terms::{MeasureName, Reason};
use crate::campaign::factors;
use crate::campaign::run::{Run, RunKey};
use crate::stats::LEVEL;
use crate::stats::distributions::{LEAST_P, f_tail};
use crate::stats::estimate::Estimate;
use crate::stats::least_squares::{Term, fit};
use crate::stats::moments::Moments;

const MAX_FACTORS: usize = 30;
/// Interactions are told apart among this many of the largest factors.
const INTERACTING: usize = 5;
/// A remainder smaller than this fraction gets no row.
const NEGLIGIBLE: f64 = 1e-6;

/// What a part of the variation is due to.
#[derive(Debug, PartialEq)]
pub enum Origin {
    Factor(String),
    Interaction(String, String),
    SharedByFactors,
    OtherInteractions,
    Repeats,
    /// Without repeats, noise cannot be told from an effect that differs between instances.
    Noise,
}

pub struct Part {
    pub origin: Origin,
    pub squares: f64,
    pub levels: Option<Levels>,
}

/// What a factor does with the others held still.
pub struct Levels {
    /// `None` stands for the configs that lack the factor.
    pub best: Option<String>,
    pub worst: Option<String>,
    /// Of the larger mean over the smaller.
    pub ratio: f64,
    pub p: f64,
    /// After adjusting for the number of factors.
    pub is_significant: bool,
}

pub struct Effects {
    /// Otherwise the best value is only the lowest.
    pub is_directed: bool,
    /// Their squares add up to `total_squares`: those of all runs about their instances' means.
    pub parts: Vec<Part>,
    pub total_squares: f64,
    pub measure: MeasureName,
    pub instances: usize,
}

struct Factor<'r> {
    name: &'r str,
    term: Term,
    /// By level.
    values: Vec<Option<&'r str>>,
}

/// The mean logarithm of each instance and config. An unfinished run is charged as in a comparison.
struct Design<'r> {
    instances: Term,
    factors: Vec<Factor<'r>>,
    means: Vec<f64>,
    weights: Vec<f64>,
    /// The sum of squares between repeats, and its degrees of freedom.
    repeat_squares: f64,
    repeat_degrees: f64,
}

impl<'r> Design<'r> {
    fn new(runs: &[&'r Run], measure: &Measure) -> Result<Self> {
        let (mut keys, mut samples): (Vec<&RunKey>, Vec<_>) = Default::default();
        for instance in runs.chunk_by(|a, b| a.key.instance == b.key.instance) {
            let reached =
                instance.iter().filter(|run| run.is_finished() || !measure.is_better_higher);
            let costs =
                reached.filter_map(|run| measure.positive(run).or(measure.lower_bound(run)));
            let worst =
                costs.map(|value| measure.direction() * value.ln()).fold(f64::MIN, f64::max);
            let log = |run: &&Run| match measure.positive(run).filter(|_| run.is_finished()) {
                Some(value) => value.ln(),
                None => measure.direction() * (worst + PENALTY.ln()),
            };
            for runs in repeats(instance) {
                keys.push(&runs[0].key);
                samples.push(runs.iter().map(log).collect::<Moments>().sample());
            }
        }
        let configs = keys.iter().map(|key| key.config.as_str()).unique();
        let configs: foldhash::HashMap<&str, _> =
            configs.map(|config| (config, factors::of(config))).collect();
        let names = factors::levels(configs.keys().copied()).into_keys().collect_vec();
        if names.len() > MAX_FACTORS {
            bail!(Refusal::TooManyFactors(MAX_FACTORS));
        }
        let instances = Term::of(keys.iter().map(|key| &key.instance));
        let factor = |name: &'r str, value_of: &dyn Fn(&'r str) -> Option<&'r str>| {
            let values = keys.iter().map(|key| value_of(&key.config)).collect_vec();
            Factor { name, term: Term::of(&values), values: values.into_iter().unique().collect() }
        };
        let named = names.into_iter().map(|name| {
            factor(name, &|config| {
                let (_, value) =
                    configs[config].iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
                Some(*value)
            })
        });
        let plain = factor("config", &|config| configs[config].is_empty().then_some(config));
        let varies = |factor: &Factor<'_>| factor.term.crossed(&instances).count > instances.count;
        Ok(Self {
            factors: named.chain([plain]).filter(varies).collect(),
            instances,
            means: samples.iter().map(|sample| sample.mean).collect(),
            weights: samples.iter().map(|sample| sample.n).collect(),
            repeat_squares: samples.iter().map(|sample| sample.squares).sum(),
            repeat_degrees: samples.iter().map(|sample| sample.n - 1.0).sum(),
        })
    }

    /// `runs` are those that it was made of.
    fn runs_with(
        &self,
        factor: &Factor<'_>,
        value: Option<&str>,
        runs: &[&'r Run],
    ) -> Vec<&'r Run> {
        let cells = repeats(runs).zip(&factor.term.levels);
        let with_value = cells.filter(|(_, level)| factor.values[**level as usize] == value);
        with_value.flat_map(|(runs, _)| runs).copied().collect()
    }

    /// The instances, and the factors but one.
    fn terms(&self, without: Option<usize>) -> Vec<&Term> {
        let kept =
            self.factors.iter().enumerate().filter(|(position, _)| Some(*position) != without);
        [&self.instances].into_iter().chain(kept.map(|(_, factor)| &factor.term)).collect()
    }

    /// A factor's effect is tested against how it differs between instances, or else against the
    /// repeats.
    fn p(&self, factor: &Factor<'_>, squares: f64, residuals: &[f64], unexplained: f64) -> f64 {
        let (degrees, by_instance) =
            (factor.term.count as f64 - 1.0, factor.term.crossed(&self.instances));
        let between = by_instance.count as f64 - self.instances.count as f64 - degrees;
        let (noise, noise_degrees) = if between > 0.0 {
            let terms = [self.terms(None), vec![&by_instance]].concat();
            ((unexplained - fit(&terms, residuals, &self.weights).squares).max(0.0), between)
        } else {
            (self.repeat_squares, self.repeat_degrees)
        };
        let p = f_tail(
            squares / degrees / (noise / noise_degrees).max(1e-12),
            [degrees, noise_degrees],
        );
        if p.is_nan() { p } else { p.max(LEAST_P) }
    }

    /// Each interaction's squares beyond the ones before it, and the squares that are left.
    fn interactions(
        &self,
        main: &[Part],
        mut residuals: Vec<f64>,
        mut unexplained: f64,
    ) -> (Vec<Part>, f64) {
        let by_size = self
            .factors
            .iter()
            .zip(main)
            .sorted_by(|(_, a), (_, b)| b.squares.total_cmp(&a.squares));
        let largest =
            by_size.take(INTERACTING).map(|(factor, _)| (factor.name, &factor.term)).collect_vec();
        let pairs =
            (0..largest.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let pairs = pairs.map(|(first, second)| [largest[first], largest[second]]);
        let with_instances = largest
            .iter()
            .filter(|_| self.repeat_degrees > 0.0)
            .map(|factor| [("instance", &self.instances), *factor]);
        let crossed = pairs.chain(with_instances).filter_map(|[(a, first), (b, second)]| {
            let term = first.crossed(second);
            (term.count >= first.count + second.count).then_some((a, b, term))
        });
        let (crossed, mut terms, mut parts) = (crossed.collect_vec(), self.terms(None), Vec::new());
        for (a, b, term) in &crossed {
            terms.push(term);
            let fitted = fit(&terms, &residuals, &self.weights);
            let origin = Origin::Interaction(a.to_string(), b.to_string());
            parts.push(Part {
                origin,
                squares: (unexplained - fitted.squares).max(0.0),
                levels: None,
            });
            (residuals, unexplained) = (fitted.residuals, fitted.squares);
        }
        (parts, unexplained)
    }
}

pub fn split(selection: &Selection, metric: MetricRequest) -> Result<Noted<Effects>> {
    let mut notes = Notes::default();
    let (measure, counted) = clock::of_selection(selection, metric.name.as_deref(), &mut notes)?;
    let measure = measure.directed(metric.better.as_deref(), &mut notes);
    measure.note_guessed_direction(&mut notes);
    let counted = counted.with_fair_limits(&measure.conditions, None).with_logarithms(&measure)?;
    let finished = counted.runs.iter().filter(|run| run.is_finished());
    let finished: HashSet<_> = finished.map(|run| run.key.instance.clone()).collect();
    let counted = counted
        .keep(|run| finished.contains(&run.key.instance), |run| Reason::Status(run.status.clone()));
    let runs = counted.require(&measure, &mut notes)?;
    answers::note_disagreements(&runs, &measure.conditions, &mut notes);
    notes.push_count(runs.iter().filter(|run| !run.is_finished()).count(), Note::Penalised);
    let measure = machines::across_configs(measure, &runs, &mut notes)?;
    let effects = split_runs(&runs, &measure, &mut notes)?;
    Ok(notes.with(effects))
}

fn split_runs(runs: &[&Run], measure: &Measure, notes: &mut Notes) -> Result<Effects> {
    let design = Design::new(runs, measure)?;
    if design.factors.is_empty() {
        bail!(Refusal::NoFactorVaries);
    }
    let within = fit(&[&design.instances], &design.means, &design.weights);
    let total = within.squares + design.repeat_squares;
    if total < 1e-18 {
        bail!(Refusal::NoVariation(measure.display_name()));
    }
    let full = fit(&design.terms(None), &within.residuals, &design.weights);
    let of_factor = |(position, factor): (usize, &Factor<'_>)| {
        let without = fit(&design.terms(Some(position)), &within.residuals, &design.weights);
        let squares = (without.squares - full.squares).max(0.0);
        let costs = full.effects[position + 1].iter().map(|effect| measure.direction() * effect);
        let ends =
            costs.zip(&factor.values).minmax_by(|(a, _), (b, _)| a.total_cmp(b)).into_option();
        let levels =
            ends.filter(|_| squares > NEGLIGIBLE * total).map(|((least, best), (most, worst))| {
                let p = design.p(factor, squares, &full.residuals, full.squares);
                let sides = [best, worst].map(|value| design.runs_with(factor, *value, runs));
                let drift = machines::drift(measure, &sides).map_or(0.0, |(variance, _)| variance);
                let p_of_drift =
                    Estimate::new(most - least, 0.0, 1.0).with_known_variance(drift).p();
                let p = if drift > 0.0 && p < p_of_drift { p_of_drift } else { p };
                let [best, worst] = [best, worst].map(|value| value.map(str::to_owned));
                let is_significant = p * (design.factors.len() as f64) < LEVEL;
                Levels { best, worst, ratio: (most - least).exp(), p, is_significant }
            });
        Part { origin: Origin::Factor(factor.name.to_owned()), squares, levels }
    };
    let mut parts = design.factors.iter().enumerate().map(of_factor).collect_vec();
    let shared = within.squares - full.squares - parts.iter().map(|part| part.squares).sum::<f64>();
    let (interactions, unexplained) = design.interactions(&parts, full.residuals, full.squares);
    parts.extend(interactions);
    let has_noise = design.repeat_degrees == 0.0 && design.instances.count > 1;
    let remainder = if has_noise { Origin::Noise } else { Origin::OtherInteractions };
    for (is_shown, origin, squares) in [
        (shared.abs() > NEGLIGIBLE * total, Origin::SharedByFactors, shared),
        (unexplained > NEGLIGIBLE * total, remainder, unexplained),
        (design.repeat_degrees > 0.0, Origin::Repeats, design.repeat_squares),
    ] {
        parts.extend(is_shown.then_some(Part { origin, squares, levels: None }));
    }
    notes.push_if(shared.abs() > 0.02 * total, Note::UnbalancedFactors);
    Ok(Effects {
        parts,
        is_directed: measure.is_directed(),
        total_squares: total,
        measure: measure.display_name(),
        instances: design.instances.count,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{assert_close, runs};

    #[test]
    fn the_variation_is_split_by_the_squares_of_the_log_ratios() {
        // One factor multiplies the time by 2, and the other by 4.
        let runs = runs(&[
            ("a", "bind=near,n=1", "ok", 1.0),
            ("a", "bind=far,n=1", "ok", 2.0),
            ("a", "bind=near,n=2", "ok", 4.0),
            ("a", "bind=far,n=2", "ok", 8.0),
        ]);
        let runs = runs.iter().collect_vec();
        let effects =
            split_runs(&runs, &Measure::of_profiles(&runs), &mut Notes::default()).unwrap();
        let Part { origin, squares, levels: Some(levels) } = &effects.parts[0] else { panic!() };
        assert_eq!(
            (origin, levels.best.as_deref()),
            (&Origin::Factor("bind".into()), Some("near"))
        );
        assert_close(levels.ratio, 2.0);
        // 1² / (1² + 2²)
        assert_close(squares / effects.total_squares, 0.2);
    }
}
