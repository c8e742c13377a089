//! What the runs of two sides count as, by each clock that a verdict heeds.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::measures::Values;
use super::rulings::{Basis, PlacedRulings, Rulings};
use crate::analysis::decisions::compare::Setup;
use crate::analysis::notes::Notes;
use crate::analysis::selection::clock::{self, MetricRequest};
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::{Selection, rules};
use crate::analysis::terms::{ChangedAnswer, PairName};
use crate::campaign::run::Run;

/// The values of all pairings, by the name of their measure.
pub type Measures = BTreeMap<String, Values>;

#[derive(Serialize)]
pub struct Pairing {
    /// Each with a key of [`Measures`]. The first is that of the column `ratio`.
    clocks: Vec<(String, PlacedRulings)>,
    /// Each with its instance, its other factors, the answers of both sides, and the expected answer.
    changed_answers: Vec<[Option<String>; 5]>,
}

/// `measure`, and then elapsed time if `compare` heeds that too.
fn clocks(
    selection: &Selection,
    runs: &[&Run],
    measure: &Measure,
    metric: &MetricRequest,
) -> Result<Vec<Measure>> {
    let other = match metric.name {
        None if !measure.is_elapsed => {
            clock::other_clock(&selection.source, runs, measure, &mut Notes::default())?
        }
        _ => None,
    };
    Ok(std::iter::once(measure.clone()).chain(other).collect())
}

impl Pairing {
    /// It holds for any two sides, and so says nothing of a run whose ruling depends on others.
    pub fn of_any_sides(
        selection: &Selection,
        metric: &MetricRequest,
        measures: &mut Measures,
    ) -> Result<Self> {
        let (runs, unshown) = (selection.all_runs(), &mut Notes::default());
        let usual = clock::for_comparison(selection, &runs, metric.name.as_deref(), unshown)?;
        let usual = usual.directed(metric.better.as_deref(), unshown);
        let counted = rules::for_measures(&runs, &usual.conditions);
        let by_clock = |measure: Measure| {
            let mut rulings = Rulings::of(&counted);
            rulings.allow_for_models(&measure, &counted.runs);
            rulings.allow_for_zeros(&measure, &counted.runs);
            let instances = counted.runs.chunk_by(|a, b| a.key.instance == b.key.instance);
            let unequal = instances.filter(|runs| !runs.iter().map(|run| run.ranks).all_equal());
            unequal.flatten().for_each(|run| rulings.rest_on(run, Basis::Instance));
            measures.insert(measure.name.clone(), Values::of(&measure, &selection.runs));
            (measure.name, rulings.out_of_context().placed(&selection.runs))
        };
        let clocks = clocks(selection, &runs, &usual, metric)?.into_iter().map(by_clock).collect();
        Ok(Self { clocks, changed_answers: Vec::new() })
    }

    /// Of the sides of `setup`, whose runs are at `positions`. It adds their values to `measures`.
    pub fn of(
        selection: &Selection,
        (setup, positions): (&Setup<'_>, &[usize]),
        metric: &MetricRequest,
        measures: &mut Measures,
    ) -> Result<Self> {
        let runs = positions.iter().map(|&position| &selection.runs[position]).collect_vec();
        let conditions = &setup.measure.conditions;
        let counted = rules::for_measures(&runs, conditions)
            .with_equal_ranks(conditions, |run| setup.sides.other_factors.shared_by(run))
            .with_fair_limits(conditions, None);
        let mut pairing = Self { clocks: Vec::new(), changed_answers: Vec::new() };
        for measure in clocks(selection, &runs, &setup.measure, metric)? {
            let known = measures.entry(measure.name.clone());
            let values = &mut known.or_insert_with(|| Values::of(&measure, &selection.runs)).values;
            for &position in positions {
                values[position] = values[position].or(measure.of(&selection.runs[position]));
            }
            let (mut rulings, compared) = (Rulings::of(&counted), setup.compare_by(&measure));
            rulings.allow_for_models(&measure, &counted.runs);
            rulings.allow_for_zeros(&measure, &counted.runs);
            rulings.replace_values(&measure, &counted.runs, |run| compared.measure.positive(run));
            if pairing.clocks.is_empty() {
                pairing.changed_answers =
                    compared.total.changed_answers.into_iter().map(row_of_answer).collect();
            }
            pairing.clocks.push((measure.name, rulings.placed(&selection.runs)));
        }
        Ok(pairing)
    }
}

fn row_of_answer(
    ChangedAnswer { pair, answers: [base, new], expected }: ChangedAnswer,
) -> [Option<String>; 5] {
    let PairName { instance, other_factors } = pair;
    [Some(instance), other_factors, base, new, expected]
}
