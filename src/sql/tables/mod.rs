//! The tables that the engine computes for SQL to read, such as `function_shares(0.05)`.

mod calls;
mod compare;
mod correlate;
mod counters;
mod feature_groups;
mod microarchitecture;
mod scaling;
mod selected;
mod shares;
mod similarity;
mod source_lines;
mod stability;
mod threading;

use anyhow::{Result, bail};

use crate::analysis::Analysis;
use crate::analysis::selection::Instance;
use crate::answer::{Cell, Row};
use crate::wording::count;

pub struct ComputedTable {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    /// Separated by commas.
    pub columns: &'static str,
    pub about: &'static str,
    pub rows: Rows,
}

type Page = Option<Vec<Row>>;

pub enum Rows {
    All(fn(&Analysis, Arguments<'_>) -> Result<Vec<Row>>),
    /// For a table too large to hold, or seldom read to its end. `None` comes after the last page.
    Paged(fn(&Analysis, Arguments<'_>, usize) -> Result<Page>),
}

pub const COMPUTED_TABLES: &[ComputedTable] = &[
    selected::SELECTED_RUNS,
    selected::SELECTED_INSTANCES,
    shares::FUNCTION_SHARES,
    shares::INSTANCE_SHARES,
    shares::FUNCTION_PROFILE,
    shares::INSTANCE_PROFILE,
    selected::UNRESOLVED_SHARES,
    feature_groups::FEATURE_GROUP_SHARES,
    counters::POOLED_CPI,
    counters::EVENT_COUNTS,
    microarchitecture::PIPELINE_SLOTS,
    threading::THREAD_TIMES,
    threading::IMBALANCES,
    calls::CALL_SHARES,
    correlate::CORRELATIONS,
    scaling::SCALING_FITS,
    compare::COMPARISON,
    similarity::INSTANCE_CLUSTERS,
    similarity::INSTANCE_DISTANCES,
    stability::RESAMPLED_SHARES,
];

/// The values in a relation's parentheses. One that was left out is NULL.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub table: &'a ComputedTable,
    pub values: &'a [Cell],
}

impl Arguments<'_> {
    fn text(&self, position: usize) -> Option<String> {
        self.values.get(position).filter(|value| **value != Cell::Null).map(Cell::to_string)
    }

    fn required(&self, position: usize) -> Result<String> {
        self.text(position).ok_or_else(|| {
            anyhow::anyhow!(
                "{} needs its argument `{}`",
                self.table.name,
                self.table.arguments[position]
            )
        })
    }

    fn number(&self, position: usize, default: f64) -> Result<f64> {
        match self.values.get(position).filter(|value| **value != Cell::Null).map(Cell::number) {
            None => Ok(default),
            Some(Some(number)) if number >= 0.0 => Ok(number),
            Some(_) => bail!(
                "the argument `{}` of {} must be a number, and not negative",
                self.table.arguments[position],
                self.table.name
            ),
        }
    }
}

/// The selected instances, if there are enough for a statistic.
fn at_least<'e>(analysis: &'e Analysis, fewest: usize, purpose: &str) -> Result<&'e [Instance]> {
    let instances = analysis.instances()?;
    if instances.len() < fewest {
        bail!(
            "{purpose} needs at least {fewest} instances, and the selection has only {}\n  fix: profile more and load them with `hotspotdb ingest`, or widen --where",
            count(instances.len(), "instance")
        );
    }
    Ok(instances)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
