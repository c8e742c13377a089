//! What every such log gives.

use crate::campaign::ending::Ending;
use crate::input::error::{InputError, Warning};
use crate::input::number::DecimalMark;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CPU_TIME, ELAPSED_TIME, PEAK_MEMORY, SYSTEM_TIME, USER_TIME, Unit};
use crate::profile::report::{EXIT_CODE_TAG, Report, STATUS_TAG, Tags, second_report};
use crate::readers::table_builder::TableBuilder;
use crate::wording::excerpt;

pub const KIB: f64 = 1024.0;
const SEVERAL: &str = "passed over the outcomes of several executions";

/// In seconds and bytes.
#[derive(Default)]
pub struct Outcome {
    pub status: Option<&'static str>,
    pub exit_code: Option<i64>,
    pub elapsed_time: Option<f64>,
    pub cpu_time: Option<f64>,
    pub user_time: Option<f64>,
    pub system_time: Option<f64>,
    pub peak_memory: Option<f64>,
    /// Those of CPU time and of the wall clock.
    pub time_limits: Vec<f64>,
}

/// The first word of a log's value.
pub fn number(text: &str) -> Result<f64, InputError> {
    let word = text.split_whitespace().next().unwrap_or_default().replace(',', ".");
    let value = DecimalMark::Point.parse(&word).filter(|own| *own >= 0.0);
    value.ok_or_else(|| InputError::damaged(format!("{} is not a number", excerpt(text.trim()))))
}

/// Fails unless each of these lines was there.
pub fn require(tool: &str, lines: &[(&str, bool)]) -> Result<(), InputError> {
    let Some((name, _)) = lines.iter().find(|(_, is_there)| !is_there) else { return Ok(()) };
    Err(InputError::new(
        format!("the log of {tool} lacks its `{name}` line"),
        format!("the run is still going on, or {tool} itself was killed, as at a job's time limit"),
        "load it when the run has ended; or delete it, and give the run its status with --runs",
    ))
}

impl Outcome {
    pub fn add_to(self, kind: ReportKind, report: &mut Report) -> Result<(), InputError> {
        let mut table = TableBuilder::whole_run(kind.clone());
        let of_both = self
            .user_time
            .zip(self.system_time)
            .map(|(user, system)| ((user + system) * 1e6).round() / 1e6);
        let values = [
            (ELAPSED_TIME, Unit::Elapsed, self.elapsed_time),
            (CPU_TIME, Unit::Seconds, self.cpu_time.or(of_both)),
            (USER_TIME, Unit::Seconds, self.user_time),
            (SYSTEM_TIME, Unit::Seconds, self.system_time),
            (PEAK_MEMORY, Unit::Count, self.peak_memory),
        ];
        for (name, unit, value) in
            values.into_iter().filter_map(|(name, unit, value)| Some((name, unit, value?)))
        {
            let column = table.column(name, unit)?;
            table.add(0, column, value);
        }
        let table = table.finish()?;
        let is_second = report.tables.iter().any(|own| own.kind == kind && *own != table);
        if is_second || report.warnings.contains(&several_logs()) {
            return pass_over_all(&kind, report);
        }
        self.add_tags(&mut report.tags);
        report.add(table)
    }

    /// One tool may have run within another.
    fn add_tags(&self, tags: &mut Tags) {
        let named = |status: Option<&str>, code: Option<i64>| -> Tags {
            let both = [
                (STATUS_TAG, status.map(str::to_owned)),
                (EXIT_CODE_TAG, code.map(|own| own.to_string())),
            ];
            both.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
        };
        let own = named(self.status, self.exit_code);
        let Ending { status, exit_code } = Ending::of([&*tags, &own].into_iter());
        let joined = named(status, exit_code);
        tags.remove(EXIT_CODE_TAG);
        tags.extend(joined);
        // With two different limits, which one `solved` should take is the user's choice.
        if let [first, rest @ ..] = &self.time_limits[..]
            && rest.iter().all(|own| own == first)
        {
            tags.insert("timeout".to_owned(), first.to_string());
        }
    }
}

/// A job may time each of its steps. A profile in the same log is still good.
fn pass_over_all(kind: &ReportKind, report: &mut Report) -> Result<(), InputError> {
    report.tables.retain(|table| table.kind != *kind);
    if report.tables.is_empty() {
        return Err(second_report(kind.name()));
    }
    report.tags.retain(|name, _| ![STATUS_TAG, EXIT_CODE_TAG].contains(&&**name));
    if !report.warnings.contains(&several_logs()) {
        report.warnings.push(several_logs());
    }
    Ok(())
}

fn several_logs() -> Warning {
    Warning::new(
        None,
        SEVERAL,
        "the job has timed several steps or ranks, and nothing says which one is the run",
        "write the run's log to a file of its own, as `time -v -o FILE` does",
    )
}
