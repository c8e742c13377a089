//! What the profilers that time each call have in common: Caliper, Score-P, TAU and cProfile.

use regex::regex;

use super::table_builder::TableBuilder;
use crate::campaign::run::NAMES_OF_RUN;
use crate::input::error::Result;
use crate::input::limits::COLUMNS;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{ELAPSED_TIME, OUTSIDE_BARRIERS, RANK_COUNT, THREAD, Unit, WALL_TIME};
use crate::profile::report::{Report, Tags};
use crate::profile::values::sum;

/// Timed calls have no sampling noise, however short the run is. So a profile counts as this many samples.
const SAMPLES: f64 = 1e6;
/// Rounding explains negative self times up to this part of the total.
const NEGLIGIBLE: f64 = 1e-3;

/// Adds the table of functions, whose shares are of the column `weight`.
pub fn add_functions(mut table: TableBuilder, weight: &str, report: &mut Report) -> Result<()> {
    let has_weight = table.columns.get(weight).is_some_and(|column| sum(&column.values) > 0.0);
    table.samples = Some(if has_weight { SAMPLES } else { 0.0 });
    table.sampled = Some(weight.to_owned());
    report.add(table.finish()?)
}

/// Adds the time of the longest thread and the number of ranks, as far as they are known.
pub fn add_whole_run(
    kind: ReportKind,
    elapsed: Option<f64>,
    ranks: Option<usize>,
    report: &mut Report,
) -> Result<()> {
    let mut table = TableBuilder::whole_run(kind);
    if let Some(seconds) = elapsed {
        table.add_named(0, ELAPSED_TIME, Unit::Elapsed, seconds)?;
    }
    if let Some(ranks) = ranks {
        table.add_named(0, RANK_COUNT, Unit::Count, ranks as f64)?;
    }
    if table.columns.is_empty() { Ok(()) } else { report.add(table.finish()?) }
}

pub struct Thread {
    pub rank: u32,
    pub number: u64,
    pub weight: f64,
    /// The part of `weight` in which it waited at OpenMP's barriers.
    pub at_barriers: f64,
}

/// Whether this is Score-P's or TAU's name for the waiting at an OpenMP barrier.
pub fn is_barrier(function: &str) -> bool {
    regex!(
        r"^!\$omp (implicit )?barrier|\(barrier enter/exit\)|^OpenMP_(Sync_Region_Barrier|BARRIER)"
    )
    .is_match(function)
}

/// Adds the breakdown by thread, in the metric `weight`.
pub fn add_threads(
    threads: &[Thread],
    weight: &str,
    unit: Unit,
    report: &mut Report,
) -> Result<()> {
    let mut table = TableBuilder::new(ReportKind::WORKERS, false, &[THREAD]);
    for thread in threads {
        let row = table.row_of_item(&format!("rank {} thread {}", thread.rank, thread.number))?;
        table.add_named(row, weight, unit, thread.weight)?;
        if weight == WALL_TIME {
            let working = (thread.weight - thread.at_barriers).max(0.0);
            table.add_named(row, OUTSIDE_BARRIERS, unit, working)?;
        }
    }
    table.sampled = Some(weight.to_owned());
    report.add(table.finish()?)
}

/// Sets the negative self values to 0, with a warning if they are more than rounding errors.
pub fn drop_negative(values: &mut [f64], metric: &str, report: &mut Report) {
    let negative = values.iter_mut().filter(|value| **value < 0.0);
    let dropped: f64 = negative.map(|value| -std::mem::take(value)).sum();
    if dropped > NEGLIGIBLE * sum(values) {
        report.warn(
            format!(
                "some regions have less `{metric}` than the regions within them, and count as 0"
            ),
            "the regions overlap, or a timer or counter went wrong",
            "check that every region ends within the one that it began in",
        );
    }
}

/// Keeps a program's metadata as a tag. A name that every run has gets the prefix `metadata.`.
pub fn add_metadata(tags: &mut Tags, name: &str, value: &str) -> Result<()> {
    let is_taken = NAMES_OF_RUN.iter().any(|taken| taken.eq_ignore_ascii_case(name));
    if !name.is_empty() && !value.is_empty() {
        let prefix = if is_taken { "metadata." } else { "" };
        tags.insert(format!("{prefix}{name}"), value.to_owned());
    }
    COLUMNS.check(tags.len())
}
