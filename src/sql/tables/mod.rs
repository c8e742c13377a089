//! The tables that SQL can read from the analysis, such as `function_shares(0.05)`.

pub mod cache;
mod calls;
mod code;
mod counters;
mod decisions;
pub mod index;
mod selection;
mod shares;
mod statistics;
mod sweeps;

use anyhow::{Result, anyhow, bail};

use crate::analysis::Analysis;
use crate::answer::{Cell, Row};
use cache::TableCache;
use index::Keys;

pub struct ComputedTable {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    /// Separated by commas.
    pub columns: &'static str,
    pub about: &'static str,
    pub rows: Rows,
}

/// Some rows of a table; `None` comes after the last page.
type Page = Option<Vec<Row>>;

pub enum Rows {
    All(fn(&Analysis, Arguments<'_>) -> Result<Vec<Row>>),
    /// For a table that is long, or seldom read to its end.
    Paged(fn(&Analysis, Arguments<'_>, usize) -> Result<Page>),
    /// For a table too large to keep as rows. It finds those that may match the keys itself, of
    /// which it can use the first `key_columns`.
    Searched {
        key_columns: usize,
        page: fn(&TableCache, Arguments<'_>, &Keys, usize) -> Result<Page>,
    },
}

pub const COMPUTED_TABLES: &[&ComputedTable] = &[
    &selection::SELECTED_RUNS,
    &selection::SELECTED_INSTANCES,
    &selection::NAMED_FUNCTION,
    &selection::NAMED_INSTANCE,
    &counters::NAMED_EVENT,
    &shares::INSTANCE_SHARES,
    &shares::MEAN_SHARES,
    &shares::FUNCTION_SHARES,
    &shares::FUNCTION_PROFILE,
    &shares::INSTANCE_PROFILE,
    &shares::UNRESOLVED_SHARES,
    &shares::FEATURE_GROUP_SHARES,
    &counters::METRIC_SUMS,
    &counters::RATIO_SUMS,
    &counters::POOLED_CPI,
    &counters::EVENT_COUNTS,
    &counters::PIPELINE_SLOTS,
    &counters::THREAD_TIMES,
    &counters::IMBALANCES,
    &calls::INSTANCE_CALLS,
    &calls::CALL_SHARES,
    &code::STACKS,
    &code::INSTANCE_PATHS,
    &code::INSTANCE_LINES,
    &code::SOURCE_LINES,
    &statistics::CORRELATIONS,
    &statistics::SCALING_FITS,
    &statistics::GAIN_CAVEATS,
    &statistics::INSTANCE_CLUSTERS,
    &statistics::INSTANCE_DISTANCES,
    &statistics::RESAMPLED_SHARES,
    &decisions::COMPARISON,
    &decisions::INSTANCE_COMPARISON,
    &decisions::BUILD_STEPS,
    &decisions::INSTANCE_COSTS,
    &decisions::REPEAT_NOISE,
    &sweeps::SWEEP_RUNS,
    &sweeps::FUNCTION_GROWTH,
    &sweeps::RUN_CELLS,
    &sweeps::VARIANCE_PARTS,
];

/// The values in a table's parentheses. One that was left out is NULL.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub table: &'static ComputedTable,
    pub values: &'a [Cell],
}

impl Arguments<'_> {
    fn given(&self, position: usize) -> Option<&Cell> {
        self.values.get(position).filter(|value| **value != Cell::Null)
    }

    fn text(&self, position: usize) -> Option<String> {
        self.given(position).map(Cell::to_string)
    }

    fn required(&self, position: usize) -> Result<String> {
        let ComputedTable { name, arguments, .. } = self.table;
        self.text(position)
            .ok_or_else(|| anyhow!("{name} needs its argument `{}`", arguments[position]))
    }

    fn number(&self, position: usize, default: f64) -> Result<f64> {
        match self.given(position).map(Cell::number) {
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

/// A row that starts with a group's function and module, which are NULL if there is no group.
fn labelled(analysis: &Analysis, group: impl Into<Option<u32>>, rest: Row) -> Result<Row> {
    let label = group.into().map(|group| analysis.label(group)).transpose()?.unwrap_or_default();
    Ok([label.function.into(), label.module.into()].into_iter().chain(rest).collect())
}

/// The same, where no group stands for whole runs.
fn labelled_or_total(analysis: &Analysis, group: Option<u32>, rest: Row) -> Result<Row> {
    let mut row = labelled(analysis, group, rest)?;
    if group.is_none() {
        row[0] = "(total)".into();
    }
    Ok(row)
}
