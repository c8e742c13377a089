//! The value of a race's metric for one run, from the run's folder.

use std::cell::LazyCell;
use std::path::Path;

use itertools::Itertools;

use super::scores::Value;
use crate::profile::event::Role;
use crate::profile::metric::{
    CPU_TIME, ELAPSED_TIME, PEAK_MEMORY, PEAK_MEMORY_OF_SCRIPT, Unit, normalised,
};
use crate::profile::report::Report;
use crate::profile::table::{MetricSelector, Scope};
use crate::profile::typed_names::matching_names;
use crate::readers::recorded::run_file::RunFile;
use crate::readers::{self, Content};

/// Computes an expression from its text, the names that need no quotes, and the value of each name.
pub type Compute = fn(&str, &[String], &dyn Fn(&str) -> Option<f64>) -> Option<f64>;

pub struct Found {
    pub value: Value,
    pub is_expression: bool,
}

/// The value of `metric`, or else the elapsed time, of the run in `folder`.
pub fn find(
    metric: Option<&str>,
    file: &RunFile,
    folder: &Path,
    compute: Compute,
) -> Option<Found> {
    let (metric, reports) =
        (metric.unwrap_or(ELAPSED_TIME), LazyCell::new(|| Reports::read(folder)));
    let extracted = file
        .extracted
        .iter()
        .filter_map(|(flag, number)| Some((flag.split_once('=')?.0.to_owned(), *number)));
    let (extracted_names, numbers): (Vec<_>, Vec<_>) = extracted.unzip();
    let named = |typed: &str| {
        if let [name] = matching_names(typed, &extracted_names)[..] {
            let number = numbers[extracted_names.iter().position(|known| known == name)?]?;
            return Some(Value { number, is_in_seconds: None });
        }
        let seconds = match &*normalised(typed) {
            "elapsed" | "elapsed time" | "time" => file.usage?.elapsed_time,
            "cpu time" => {
                let usage = file.usage.filter(|_| !file.has_only_elapsed_time)?;
                usage.cpu_time() + usage.cpu_time_outside_ranks.unwrap_or(0.0)
            }
            _ => return reports.value(typed),
        };
        Some(Value { number: seconds, is_in_seconds: Some(true) })
    };
    if let Some(value) = named(metric) {
        return Some(Found { value, is_expression: false });
    }
    let names =
        [&extracted_names[..], &reports.names, &[CPU_TIME.into(), ELAPSED_TIME.into()]].concat();
    let number = compute(metric, &names, &|name| Some(named(name)?.number))?;
    Some(Found { value: Value { number, is_in_seconds: None }, is_expression: true })
}

const SCOPES: [Scope<'_>; 2] = [Scope::WholeRun, Scope::Functions];

struct Reports {
    whole: Option<Report>,
    ranks: Vec<Report>,
    names: Vec<String>,
}

impl Reports {
    fn read(folder: &Path) -> Self {
        let mut ranks = match readers::read(folder, 0, readers::of_folder(folder), &[]).content {
            Ok(Content::Report(report)) => vec![report],
            Ok(Content::Members(members)) => members.into_iter().map(|(_, part)| part).collect(),
            _ => Vec::new(),
        };
        let tables = ranks.iter().flat_map(|report| &report.tables);
        let tables = tables.filter(|table| SCOPES.iter().any(|scope| table.shows(*scope)));
        let names = tables.flat_map(|table| &table.columns).map(|column| column.name.clone());
        let names = names.unique().collect();
        Self { whole: ranks.pop(), ranks, names }
    }

    /// A metric of the whole run, or else an event, which adds over the functions and the ranks.
    fn value(&self, typed: &str) -> Option<Value> {
        let has_script = self.names.iter().any(|name| name == PEAK_MEMORY_OF_SCRIPT);
        let selector = match (&matching_names(typed, &self.names)[..], &*normalised(typed)) {
            ([name], _) if has_script && *name == PEAK_MEMORY => {
                MetricSelector::Metric(PEAK_MEMORY_OF_SCRIPT)
            }
            ([name], _) => MetricSelector::Metric(name),
            (_, "instructions") => MetricSelector::Role(Role::Instructions),
            (_, "cycles" | "clockticks") => MetricSelector::Role(Role::Clockticks),
            _ => return None,
        };
        let of_ranks = || {
            let totals: Option<Vec<_>> =
                self.ranks.iter().map(|rank| total(selector, rank)).collect();
            totals?
                .into_iter()
                .reduce(|sum, next| Value { number: sum.number + next.number, ..sum })
        };
        total(selector, self.whole.as_ref()?).or_else(of_ranks)
    }
}

fn total(selector: MetricSelector<'_>, report: &Report) -> Option<Value> {
    SCOPES.into_iter().find_map(|scope| {
        report.tables.iter().filter(|table| table.shows(scope)).find_map(|table| {
            let series = table.series(selector)?;
            let is_in_seconds = Some(matches!(series.unit, Unit::Seconds | Unit::Elapsed));
            (series.unit.adds() || scope == Scope::WholeRun)
                .then(|| Value { number: series.total(), is_in_seconds })
        })
    })
}
