//! The part that each factor has in how a metric's logarithm varies within instances.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::measure::{Clock, Measure};
use crate::analysis::{Analysis, percent};
use crate::campaign::factors;
use crate::campaign::run::{Run, RunKey};
use crate::stats::LEVEL;
use crate::stats::distributions::{LEAST_P, f_tail};
use crate::stats::estimate::Sample;
use crate::stats::least_squares::{Term, fit};
use crate::stats::moments::Moments;

const MAX_FACTORS: usize = 30;
/// Interactions are told apart among this many of the largest factors.
const INTERACTING: usize = 5;
/// A remainder smaller than this part gets no row.
const NEGLIGIBLE: f64 = 1e-6;

/// A factor, an interaction, or what is left.
pub struct Part {
    pub name: String,
    pub squares: f64,
    pub levels: Option<Levels>,
}

/// What a factor does with the others held still.
pub struct Levels {
    pub best: String,
    pub worst: String,
    /// Of the larger mean over the smaller.
    pub ratio: f64,
    pub p: f64,
}

struct Factor<'a> {
    name: &'a str,
    term: Term,
    /// By level.
    values: Vec<&'a str>,
}

/// The mean logarithm of each instance and config.
struct Design<'a> {
    instances: Term,
    factors: Vec<Factor<'a>>,
    means: Vec<f64>,
    weights: Vec<f64>,
    /// The sum of squares between repeats, and its degrees of freedom.
    repeats: [f64; 2],
}

impl<'a> Design<'a> {
    fn new(runs: &[&'a Run], measure: &Measure) -> Result<Self> {
        let cells =
            runs.chunk_by(|a, b| a.key.instance == b.key.instance && a.key.config == b.key.config);
        let logs = |runs: &[&Run]| {
            runs.iter().filter_map(|run| measure.of(run)).map(f64::ln).collect::<Moments>().sample()
        };
        let (keys, samples): (Vec<&RunKey>, Vec<_>) =
            cells.map(|own| (&own[0].key, logs(own))).unzip();
        let configs = keys.iter().map(|key| key.config.as_str()).unique();
        let configs: foldhash::HashMap<&str, _> =
            configs.map(|own| (own, factors::of(own))).collect();
        let names = factors::levels(configs.keys().copied()).into_keys().collect_vec();
        if names.len() > MAX_FACTORS {
            bail!(
                "the configs have more than {MAX_FACTORS} factors\n  fix: choose fewer with --config or --where"
            );
        }
        let instances = Term::of(keys.iter().map(|key| &key.instance));
        let factor = |name: &'a str, value: &dyn Fn(&'a str) -> Option<&'a str>| {
            let values =
                keys.iter().map(|key| value(&key.config).unwrap_or("(none)")).collect_vec();
            Factor { name, term: Term::of(&values), values: values.into_iter().unique().collect() }
        };
        let named = names.into_iter().map(|name| {
            factor(name, &|config| {
                Some(configs[config].iter().find(|own| own.0.eq_ignore_ascii_case(name))?.1)
            })
        });
        let plain = factor("config", &|config| configs[config].is_empty().then_some(config));
        let varies = |own: &Factor<'_>| own.term.crossed(&instances).count > instances.count;
        let factors = named.chain([plain]).filter(varies).collect();
        let sum = |of: fn(&Sample) -> f64| samples.iter().map(of).sum();
        Ok(Self {
            repeats: [sum(|own| own.squares), sum(|own| own.n - 1.0)],
            means: samples.iter().map(|own| own.mean).collect(),
            weights: samples.iter().map(|own| own.n).collect(),
            instances,
            factors,
        })
    }

    /// The instances, and the factors but one.
    fn terms(&self, without: Option<usize>) -> Vec<&Term> {
        let kept = self.factors.iter().enumerate().filter(|own| Some(own.0) != without);
        [&self.instances].into_iter().chain(kept.map(|own| &own.1.term)).collect()
    }

    /// A factor's effect is held against how it differs between instances, or else against the repeats.
    fn p(&self, factor: &Factor<'_>, squares: f64, residuals: &[f64], left: f64) -> f64 {
        let (degrees, by_instance) =
            (factor.term.count as f64 - 1.0, factor.term.crossed(&self.instances));
        let between = by_instance.count as f64 - self.instances.count as f64 - degrees;
        let [noise, noise_degrees] = match between > 0.0 {
            true => {
                let terms = [self.terms(None), vec![&by_instance]].concat();
                [(left - fit(&terms, residuals, &self.weights).squares).max(0.0), between]
            }
            false => self.repeats,
        };
        let noise = (noise / noise_degrees).max(1e-12);
        match f_tail(squares / degrees / noise, [degrees, noise_degrees]) {
            p if p.is_nan() => p,
            p => p.max(LEAST_P),
        }
    }
}

/// The parts, whose squares add up to those of all runs about their instances' means.
pub fn split(analysis: &Analysis, metric: Option<&str>, better: Option<&str>) -> Result<Vec<Part>> {
    let mut runs = analysis.runs.iter().collect_vec();
    let measure =
        Measure::choose(analysis, &runs, metric, Clock::Elapsed)?.directed(analysis, better);
    measure.check_any(analysis, &runs, |own| own > 0.0)?;
    runs.retain(|run| measure.of_finished(run).is_some_and(|own| own > 0.0));
    let design = Design::new(&runs, &measure)?;
    if design.factors.is_empty() {
        bail!(
            "no instance has finished runs under two configs\n  fix: load a sweep with --pattern, as in '{{instance}}/t{{threads}}/*', or widen --config and --where"
        );
    }
    let within = fit(&[&design.instances], &design.means, &design.weights);
    let total = within.squares + design.repeats[0];
    if total < 1e-18 {
        bail!(
            "{} is the same in all runs of each instance\n  fix: choose another --metric",
            measure.words()
        );
    }
    let all = fit(&design.terms(None), &within.residuals, &design.weights);
    let of_factor = |(position, factor): (usize, &Factor<'_>)| {
        let without = fit(&design.terms(Some(position)), &within.residuals, &design.weights);
        let squares = (without.squares - all.squares).max(0.0);
        let costs = all.effects[position + 1].iter().map(|own| measure.direction() * own);
        let ends = costs.zip(&factor.values).minmax_by(|a, b| a.0.total_cmp(&b.0)).into_option();
        let levels = ends.filter(|_| squares > NEGLIGIBLE * total).map(|(best, worst)| Levels {
            best: (*best.1).to_owned(),
            worst: (*worst.1).to_owned(),
            ratio: (worst.0 - best.0).exp(),
            p: design.p(factor, squares, &all.residuals, all.squares),
        });
        Part { name: factor.name.to_owned(), squares, levels }
    };
    let mut parts = design.factors.iter().enumerate().map(of_factor).collect_vec();
    let shared = within.squares - all.squares - parts.iter().map(|own| own.squares).sum::<f64>();
    let (interactions, left) = interactions(&design, &parts, all.residuals, all.squares);
    let plain = |name: &str, squares| Part { name: name.to_owned(), squares, levels: None };
    parts.extend(interactions);
    parts.extend((shared.abs() > NEGLIGIBLE * total).then(|| plain("(shared by factors)", shared)));
    parts.extend((left > NEGLIGIBLE * total).then(|| plain("(other interactions)", left)));
    parts.extend((design.repeats[1] > 0.0).then(|| plain("(repeats)", design.repeats[0])));
    if shared.abs() > 0.02 * total {
        analysis.note("the factors were not run in every combination equally often, so a factor's row has only what no other explains, and `(shared by factors)` the difference");
    }
    analysis.conclude(sentence(&parts, total, &design, &measure));
    Ok(parts)
}

/// Each interaction's squares beyond the ones before it, and the squares that are left.
fn interactions(
    design: &Design<'_>,
    main: &[Part],
    mut residuals: Vec<f64>,
    mut left: f64,
) -> (Vec<Part>, f64) {
    let by_size =
        design.factors.iter().zip(main).sorted_by(|a, b| b.1.squares.total_cmp(&a.1.squares));
    let largest = by_size.take(INTERACTING).map(|(own, _)| (own.name, &own.term)).collect_vec();
    let pairs = (0..largest.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let pairs = pairs.map(|(first, second)| [largest[first], largest[second]]);
    let with_instances = largest.iter().map(|own| [("instance", &design.instances), *own]);
    let crossed = pairs.chain(with_instances).filter_map(|[(a, first), (b, second)]| {
        let term = first.crossed(second);
        (term.count >= first.count + second.count).then(|| (format!("{a} × {b}"), term))
    });
    let (crossed, mut terms, mut parts) = (crossed.collect_vec(), design.terms(None), Vec::new());
    for (name, term) in &crossed {
        terms.push(term);
        let own = fit(&terms, &residuals, &design.weights);
        parts.push(Part {
            name: name.clone(),
            squares: (left - own.squares).max(0.0),
            levels: None,
        });
        (residuals, left) = (own.residuals, own.squares);
    }
    (parts, left)
}

fn sentence(parts: &[Part], total: f64, design: &Design<'_>, measure: &Measure) -> String {
    let (factors, instances) = (design.factors.len(), design.instances.count);
    let largest = parts.iter().max_by(|a, b| a.squares.total_cmp(&b.squares)).unwrap_or(&parts[0]);
    let (name, part) = (&largest.name, percent(largest.squares / total));
    let of = format!("{part} of how {} varies within instances", measure.words());
    match &largest.levels {
        None if name == "(repeats)" => {
            format!("Noise between repeats is {of}, which is more than any factor explains.")
        }
        None if name == "(shared by factors)" => format!(
            "The factors together explain {of}, but were not varied apart; running the missing combinations would settle which matters."
        ),
        None => format!("No factor matters most on its own: `{name}` explains {of}."),
        Some(Levels { best, worst, ratio, p }) => {
            let doubt = match p * factors as f64 {
                ..LEVEL => "",
                _ if instances > 1 => {
                    "; the instances are too few or too unlike to show that of others, which more would settle"
                }
                _ => "; the data cannot tell that from noise, which more repeats would settle",
            };
            format!(
                "`{name}` explains most, {of}: {worst} is {ratio:.2} times as bad as {best}{doubt}."
            )
        }
    }
}
