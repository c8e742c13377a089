//! Each run's time, or other metric, for the plots that the page's script draws.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::Request;
use crate::analysis::Analysis;
use crate::analysis::measure::{Clock, Measure};

#[derive(Serialize)]
pub struct Values {
    /// As --metric takes it.
    name: String,
    words: String,
    is_better_higher: bool,
    is_of_profiles: bool,
    pub values: Vec<Option<f64>>,
    /// For a mean of percentages or rates.
    weights: Option<Vec<f64>>,
}

impl Values {
    pub fn of(measure: &Measure, analysis: &Analysis) -> Self {
        Self {
            name: if measure.is_of_profiles() { "cpu_time".into() } else { measure.name.clone() },
            words: measure.words(),
            is_better_higher: measure.is_better_higher,
            is_of_profiles: measure.is_of_profiles(),
            values: analysis.runs.iter().map(|run| measure.of(run)).collect(),
            weights: None,
        }
    }
}

/// What `speedup`, `table` and `solved` choose among. They take the first that the most of their runs
/// have, which may differ from selection to selection.
pub fn clocks(analysis: &Analysis, request: &Request) -> Result<Vec<Values>> {
    let runs = analysis.runs.iter().collect_vec();
    let choose = |clock| Measure::choose(analysis, &runs, request.metric.as_deref(), clock);
    let measures = match request.metric {
        Some(_) => vec![choose(Clock::Elapsed)?],
        None => {
            Measure::elapsed(analysis, &runs)?.into_iter().chain([choose(Clock::Cpu)?]).collect()
        }
    };
    let weighed = |measure: Measure| {
        let measure = measure.directed(analysis, request.better.as_deref());
        let counted = runs.iter().copied().filter(|run| measure.of_finished(run).is_some());
        let weight = measure.pooling_weight(analysis, &counted.collect_vec())?;
        let weights = (!measure.adds()).then(|| runs.iter().map(|run| weight(run)).collect());
        Ok(Values { weights, ..Values::of(&measure, analysis) })
    };
    measures.into_iter().unique_by(|own| own.name.clone()).map(weighed).collect()
}
