//! The measure that an expression makes from other measures.
//!
//! Its direction, its noise and whether it adds follow from how its value responds to its operands.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::expression::{Expression, Fault};
use super::measure::{Derivation, Measure};
use super::repeats::repeats;
use crate::analysis::source::RunValues;
use crate::campaign::run::Run;

/// The relative step by which slopes are measured.
const STEP: f64 = 1e-6;
/// A smaller relative change is an error of rounding.
const TOLERANCE: f64 = 1e-3 * STEP;
/// How much more a timeout might have needed to finish.
const GROWTHS: [f64; 5] = [1.001, 1.5, 10.0, 1e3, 1e6];

pub enum Operand {
    Measured(Measure),
    /// A feature or a factor, whose value is set before the run starts.
    Fixed(RunValues),
}

impl Operand {
    fn measure(&self) -> Option<&Measure> {
        match self {
            Self::Measured(measure) => Some(measure),
            Self::Fixed(_) => None,
        }
    }

    /// For an unfinished run, only a lower bound.
    pub fn of(&self, run: &Run) -> Option<f64> {
        match self {
            Self::Measured(measure) => measure.of_finished(run).or(measure.lower_bound(run)),
            Self::Fixed(values) => values.get(&run.id).copied(),
        }
    }
}

/// A run that has a value.
struct Point<'r> {
    run: &'r Run,
    inputs: Vec<Option<f64>>,
    value: f64,
}

struct Formula<'f> {
    expression: &'f dyn Expression,
    operands: &'f [Operand],
}

/// Chooses measured operands, by their position and their measure.
type Choice<'c> = &'c dyn Fn(usize, &Measure) -> bool;

impl Formula<'_> {
    fn measures(&self) -> impl Iterator<Item = (usize, &Measure)> {
        let numbered = self.operands.iter().enumerate();
        numbered.filter_map(|(position, operand)| Some((position, operand.measure()?)))
    }

    /// The relative change of the value when the chosen operands are multiplied by `factor`. It is
    /// NaN if there is none.
    fn change(&self, point: &Point<'_>, is_chosen: Choice<'_>, factor: f64) -> f64 {
        let mut inputs = point.inputs.clone();
        for (position, measure) in self.measures() {
            if is_chosen(position, measure) {
                inputs[position] = inputs[position].map(|input| input * factor);
            }
        }
        let changed = self.expression.value(&inputs).ok().flatten();
        changed.map_or(f64::NAN, |changed| (changed - point.value) / point.value.abs())
    }

    /// Whether the value falls as the chosen operands get worse, if it does the same in every run.
    /// `sign` is -1 for operands that are better when higher.
    fn falls(&self, points: &[Point<'_>], is_chosen: Choice<'_>, sign: f64) -> Option<bool> {
        let changes = points.iter().map(|point| self.change(point, is_chosen, 1.0 + STEP));
        let clear = changes.filter(|change| change.is_finite() && change.abs() > TOLERANCE);
        clear.map(|change| sign * change < 0.0).all_equal_value().ok()
    }

    /// Whether it is better when higher, if that is known. A value that rises with time is a cost, as
    /// `elapsed / steps` is. Otherwise every operand must have a direction, and they must agree:
    /// nothing tells `steps / elapsed` from `errors / elapsed`.
    fn is_output(&self, points: &[Point<'_>]) -> Option<bool> {
        let is_clock = |_, measure: &Measure| measure.is_time() || measure.is_cycles();
        if self.falls(points, &is_clock, 1.0) == Some(false) {
            return Some(false);
        }
        let mut by_operand = self.measures().map(|(position, measure)| {
            let sign = if measure.is_named_like_an_output() { -1.0 } else { 1.0 };
            let falls = self.falls(points, &|other, _| other == position, sign);
            falls.filter(|_| measure.is_directed())
        });
        by_operand.all_equal_value().ok().flatten()
    }

    /// The value with half a step for each time of 0, if that is why the value is 0.
    fn stand_in(&self, point: &Point<'_>) -> Option<f64> {
        let mut inputs = point.inputs.clone();
        for (position, measure) in self.measures() {
            inputs[position] = measure.positive(point.run).or(inputs[position]);
        }
        self.expression.value(&inputs).ok().flatten().filter(|value| *value > 0.0)
    }

    /// For inputs that give no value: the operand whose 0 is the cause.
    fn zero_operand(&self, inputs: &[Option<f64>]) -> Option<String> {
        let is_cause = |position: &usize| {
            let mut inputs = inputs.to_vec();
            inputs[*position] = Some(1.0);
            self.expression.value(&inputs).is_ok_and(|value| value.is_some())
        };
        let cause = inputs.iter().positions(|input| *input == Some(0.0)).find(is_cause)?;
        Some(self.expression.operands()[cause].clone())
    }

    /// Whether twice the times and counts give twice the value, as in `user_time + system_time`.
    fn adds(&self, points: &[Point<'_>]) -> bool {
        let doubles = |point: &Point<'_>| {
            let change = self.change(point, &|_, measure| measure.adds(), 2.0);
            point.value == 0.0 || (change.abs() - 1.0).abs() < STEP
        };
        points.iter().all(doubles)
    }

    /// Whether the value could only have grown if the run had gone on. That holds for
    /// `elapsed / edges` with a feature `edges`, and not for `elapsed / steps`.
    fn is_lower_bound(&self, point: &Point<'_>) -> bool {
        let never_falls = |is_chosen: Choice<'_>| {
            GROWTHS.iter().all(|factor| self.change(point, is_chosen, *factor) > -TOLERANCE)
        };
        self.measures().all(|(position, _)| {
            point.inputs[position].is_some() && never_falls(&|other, _| other == position)
        }) && never_falls(&|_, _| true)
    }

    /// The variance of the value's logarithm from the sampling and rounding of its operands, by the
    /// delta method. Repeats do not average rounding away, so it counts once for each of them.
    fn variance(&self, point: &Point<'_>, repeats: usize) -> f64 {
        let of_operand = |(position, measure): (usize, &Measure)| {
            let input = point.inputs[position].filter(|input| *input != 0.0)?;
            let rounding = if measure.is_time() { measure.rounding_variance(input) } else { 0.0 };
            let variance = measure.sampling_variance(point.run) + rounding * repeats as f64;
            let slope = || self.change(point, &|other, _| other == position, 1.0 + STEP) / STEP;
            (variance > 0.0).then(|| variance * slope().powi(2)).filter(|part| part.is_finite())
        };
        self.measures().filter_map(of_operand).sum()
    }
}

/// `operands` are in the order of the expression's. An unfinished run has a value only if that is a
/// lower bound.
pub fn measure(
    name: &str,
    expression: &dyn Expression,
    operands: &[Operand],
    runs: &[&Run],
) -> Result<Measure, Fault> {
    let (formula, mut points) = (Formula { expression, operands }, Vec::new());
    let mut undefined = HashMap::new();
    for &run in runs {
        let inputs = operands.iter().map(|operand| operand.of(run)).collect_vec();
        match expression.value(&inputs)? {
            Some(value) => points.push(Point { run, inputs, value }),
            None if inputs.contains(&None) => {}
            None => drop(undefined.insert(run.id, formula.zero_operand(&inputs))),
        }
    }
    let (mut points, mut unfinished): (Vec<_>, Vec<_>) =
        points.into_iter().partition(|point| point.run.is_finished());
    let is_output = formula.is_output(&points);
    unfinished.retain(|point| formula.measures().count() > 0 && formula.is_lower_bound(point));
    let has_bounds = !unfinished.is_empty();
    points.extend(unfinished);

    let mut denominators = RunValues::new();
    for Point { run, inputs, .. } in &points {
        denominators.extend(expression.denominator(inputs)?.map(|size| (run.id, size)));
    }
    let repeat_counts: foldhash::HashMap<i64, usize> =
        repeats(runs).flat_map(|runs| runs.iter().map(|run| (run.id, runs.len()))).collect();
    let variance =
        |point: &Point<'_>| (point.run.id, formula.variance(point, repeat_counts[&point.run.id]));
    let weight =
        |Point { run, .. }: &Point<'_>| (run.id, *denominators.get(&run.id).unwrap_or(&1.0));
    let zeros = points.iter().filter(|point| point.value == 0.0);
    let derivation = Derivation {
        operands: formula.measures().map(|(_, measure)| measure.clone()).collect(),
        adds: denominators.is_empty() && formula.adds(&points),
        is_output,
        stand_ins: zeros
            .filter_map(|point| Some((point.run.id, formula.stand_in(point)?)))
            .collect(),
        undefined,
        has_bounds,
        variances: points.iter().map(variance).collect(),
        weights: points.iter().map(weight).collect(),
    };
    let values = points.iter().map(|point| (point.run.id, point.value));
    Ok(Measure::derived(name, values.collect(), derivation))
}
