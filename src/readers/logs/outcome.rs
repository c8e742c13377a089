//! How a run ended and what it used, as any log states it.

use itertools::Itertools;

use crate::campaign::ending::Ending;
use crate::input::error::{InputError, Result, damaged_text};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{
    BLOCKED_TIME, CPU_TIME, CPU_TIME_OUTSIDE_RANKS, ELAPSED_TIME, PEAK_MEMORY,
    PEAK_MEMORY_OF_SCRIPT, QUEUE_DELAY, QUEUED_TIME, SYSTEM_TIME, USER_TIME, Unit,
};
use crate::profile::report::{
    EXIT_CODE_TAG, Report, STATUS_TAG, Tags, second_report, tags_with_values,
};
use crate::profile::table::Table;
use crate::readers::cells::ungrouped_number;
use crate::readers::lines::Lines;
use crate::readers::table_builder::TableBuilder;

pub const KIB: f64 = 1024.0;

/// In seconds and bytes.
#[derive(Default)]
pub struct Outcome {
    pub status: Option<&'static str>,
    pub exit_code: Option<i64>,
    pub elapsed_time: Option<f64>,
    pub cpu_time: Option<f64>,
    pub user_time: Option<f64>,
    pub system_time: Option<f64>,
    pub queued_time: Option<f64>,
    pub queue_delay: Option<f64>,
    pub blocked_time: Option<f64>,
    pub cpu_time_outside_ranks: Option<f64>,
    pub peak_memory: Option<f64>,
    pub peak_memory_of_script: Option<f64>,
    /// The limits on CPU time and on wall-clock time.
    pub time_limits: Vec<f64>,
}

/// The number in the first word of `text`.
pub fn number(text: &str) -> Result<f64> {
    let value = ungrouped_number(text.split_whitespace().next().unwrap_or_default());
    value.ok_or_else(|| damaged_text(text.trim(), "is not a number"))
}

/// Fails unless every line was found. `lines` has each line's name and whether it was found.
pub fn require(tool: &str, lines: &[(&str, bool)]) -> Result<()> {
    let Some((name, _)) = lines.iter().find(|(_, is_found)| !is_found) else { return Ok(()) };
    Err(InputError::new(
        format!("the log of {tool} lacks its `{name}` line"),
        format!("the run is still going on, or {tool} itself was killed, as at a job's time limit"),
        "load it when the run has ended; or delete it, and give the run its status with --runs",
    ))
}

impl Outcome {
    pub fn add_to(self, kind: ReportKind, report: &mut Report) -> Result<()> {
        self.add_tags(&mut report.tags);
        report.add(self.table(kind)?)
    }

    /// A job may time each of its steps. Then all those outcomes are dropped, and any profile stays.
    pub fn add_from_log(
        self,
        kind: ReportKind,
        lines: &mut Lines<'_>,
        report: &mut Report,
    ) -> Result<()> {
        let table = self.table(kind.clone())?;
        let is_second =
            report.tables.iter().any(|earlier| earlier.kind == kind && *earlier != table);
        if !is_second && !lines.has_several_outcomes {
            return self.add_to(kind, report);
        }
        report.tables.retain(|table| table.kind != kind);
        if report.tables.is_empty() {
            return Err(second_report(kind.name()));
        }
        report.tags.retain(|name, _| ![STATUS_TAG, EXIT_CODE_TAG].contains(&&**name));
        if !std::mem::replace(&mut lines.has_several_outcomes, true) {
            report.warn(
                "passed over the outcomes of several executions",
                "the job has timed several steps or ranks, and nothing says which one is the run",
                "write the run's log to a file of its own, as `time -v -o FILE` does",
            );
        }
        Ok(())
    }

    fn table(&self, kind: ReportKind) -> Result<Table> {
        let mut table = TableBuilder::whole_run(kind);
        let both = self.user_time.zip(self.system_time);
        let user_and_system = both.map(|(user, system)| ((user + system) * 1e6).round() / 1e6);
        let values = [
            (ELAPSED_TIME, Unit::Elapsed, self.elapsed_time),
            (CPU_TIME, Unit::Seconds, self.cpu_time.or(user_and_system)),
            (USER_TIME, Unit::Seconds, self.user_time),
            (SYSTEM_TIME, Unit::Seconds, self.system_time),
            (QUEUED_TIME, Unit::Seconds, self.queued_time),
            (QUEUE_DELAY, Unit::Seconds, self.queue_delay),
            (BLOCKED_TIME, Unit::Seconds, self.blocked_time),
            (CPU_TIME_OUTSIDE_RANKS, Unit::Seconds, self.cpu_time_outside_ranks),
            (PEAK_MEMORY, Unit::Count, self.peak_memory),
            (PEAK_MEMORY_OF_SCRIPT, Unit::Count, self.peak_memory_of_script),
        ];
        for (name, unit, value) in values {
            value.map_or(Ok(()), |value| table.add_named(0, name, unit, value))?;
        }
        table.finish()
    }

    /// Combines the status with any earlier status, because one tool may have run inside another.
    fn add_tags(&self, tags: &mut Tags) {
        let as_tags = |status: Option<&str>, code: Option<i64>| {
            let (status, code) = (status.map(str::to_owned), code.map(|code| code.to_string()));
            tags_with_values([(STATUS_TAG, status), (EXIT_CODE_TAG, code)])
        };
        let of_this_log = as_tags(self.status, self.exit_code);
        let Ending { status, exit_code } = Ending::of([&*tags, &of_this_log].into_iter());
        let combined = as_tags(status, exit_code);
        tags.remove(EXIT_CODE_TAG);
        tags.extend(combined);
        // If the limits differ, the user must choose the one that `solved` uses.
        if let Ok(limit) = self.time_limits.iter().all_equal_value() {
            tags.insert("timeout".to_owned(), limit.to_string());
        }
    }
}
