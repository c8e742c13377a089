//! What the rules say of single runs, and for which selections that holds.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::analysis::selection::machines;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::rules::Counted;
use crate::analysis::terms::{Difference, Reason};
use crate::campaign::run::Run;
use crate::explain::terms;

/// The runs that a ruling rests on. It holds for a selection that has all of them.
#[derive(Serialize, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    #[default]
    Run,
    Repeats,
    /// The runs of a sweep that share its instance and its other factors.
    Series,
    Instance,
    All,
    /// It holds for no selection.
    Unknown,
}

#[derive(Serialize, Default, Clone)]
struct Ruling {
    /// Why the run does not count. It follows "a run with".
    left_out: Option<String>,
    /// What it counts as, in place of its value of the measure.
    value: Option<f64>,
    basis: Basis,
}

/// By run id. A run without a ruling counts as it is, in any selection.
#[derive(Default, Clone)]
pub struct Rulings(BTreeMap<i64, Ruling>);

/// [`Rulings`] as the script reads them, each with the position of its run.
#[derive(Serialize)]
pub struct PlacedRulings(Vec<(usize, Ruling)>);

impl Rulings {
    pub fn of(counted: &Counted<'_>) -> Self {
        let ruling = |(run, reason): &(&Run, Reason)| {
            let basis = match reason {
                Reason::Unlike(Difference::OtherInput | Difference::ShorterLimit) => {
                    Basis::Instance
                }
                Reason::Unlike(Difference::FewerRanks) if !run.lacks_ranks => Basis::Instance,
                _ => Basis::Run,
            };
            (run.id, Ruling { left_out: Some(terms::reason(reason)), value: None, basis })
        };
        Self(counted.left_out.iter().map(ruling).collect())
    }

    pub fn rest_on(&mut self, run: &Run, basis: Basis) {
        let ruling = self.0.entry(run.id).or_default();
        ruling.basis = ruling.basis.max(basis);
    }

    /// The effects of CPU models are fitted to all the runs, if an instance ran on several.
    pub fn allow_for_models(&mut self, measure: &Measure, runs: &[&Run]) {
        let has_several = |runs: &[&Run]| {
            !runs.iter().filter_map(|run| machines::model(measure, run)).all_equal()
        };
        let mut instances = runs.chunk_by(|a, b| a.key.instance == b.key.instance);
        if !measure.is_count() && instances.any(has_several) {
            runs.iter().for_each(|run| self.rest_on(run, Basis::All));
        }
    }

    /// The half step that a 0 counts as in a ratio is found from all the runs.
    pub fn allow_for_zeros(&mut self, measure: &Measure, runs: &[&Run]) {
        let zeros = runs.iter().filter(|run| measure.of_finished(run) == Some(0.0));
        zeros.for_each(|run| self.rest_on(run, Basis::All));
    }

    /// Keeps the values that differ from those of `measure`.
    pub fn replace_values(
        &mut self,
        measure: &Measure,
        runs: &[&Run],
        value_of: impl Fn(&Run) -> Option<f64>,
    ) {
        for run in runs {
            if let Some(value) = value_of(run).filter(|value| Some(*value) != measure.of(run)) {
                self.0.entry(run.id).or_default().value = Some(value);
            }
        }
    }

    /// For use among other runs than those that they were made for.
    pub fn out_of_context(mut self) -> Self {
        let dependent = self.0.values_mut().filter(|ruling| ruling.basis != Basis::Run);
        dependent.for_each(|ruling| ruling.basis = Basis::Unknown);
        self
    }

    pub fn placed(mut self, runs: &[Run]) -> PlacedRulings {
        let placed = |(position, run): (usize, &Run)| Some((position, self.0.remove(&run.id)?));
        PlacedRulings(runs.iter().enumerate().filter_map(placed).collect())
    }
}
