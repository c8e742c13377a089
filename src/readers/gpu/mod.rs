//! The kernel summaries of Nsight Systems and rocprof. A kernel is a GPU task, and never a function.

mod layout;

use indexmap::IndexMap;

use super::Reader;
use super::lines::{self, Lines};
use super::table_builder::TableBuilder;
use super::text::{TextFormat, another_report_starts};
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::{NAME_BYTES, ROWS};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, GPU_TASK, GPU_TIME, Unit};
use crate::profile::report::{Report, second_report};
use crate::wording::{excerpt, rough_percent};
use layout::Layout;

/// nsys prints this before each report, and then the script that makes it.
const ANNOUNCEMENT: &str = "Processing [";
const MAX_ANNOUNCING_LINES: usize = 6;
/// nsys rounds each percentage to a tenth.
const ROUNDING_PERCENT: f64 = 0.05;

pub struct Gpu;

impl Reader for Gpu {
    fn name(&self) -> &'static str {
        "gpu"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat::new(starts, read), TextFormat::new(starts_a_lookalike, pass_lookalike)] }
    }

    /// rocprof's summary of a program's own markers has the heading of that of kernels, and any names.
    fn disowns(&self, name: &str) -> bool {
        ["marker_api_stats.csv", "roctx_stats.csv"].iter().any(|own| name.contains(own))
    }

    fn own_words(&self) -> &'static [&'static str] {
        &[
            "nsys",
            "rocprof",
            "cuda_gpu_kern_sum",
            "gpukernsum",
            "kernel",
            "kernels",
            "stats",
            "results",
        ]
    }
}

fn starts(text: &str) -> bool {
    Layout::of(text).is_some_and(|layout| {
        let mut names = lines::split(text)
            .skip(1)
            .map_while(|line| layout.row(line))
            .map(|row| row.name)
            .peekable();
        !layout.is_rocprofs || names.peek().is_none() || !names.all(|name| is_no_kernel(&name))
    })
}

/// rocprof gives its calls, its copies and its domains the same heading as its kernels.
fn is_no_kernel(name: &str) -> bool {
    let is_identifier = name.chars().all(|own| own.is_ascii_alphanumeric() || own == '_');
    let is_call = |prefix: &&str| {
        name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    const DOMAINS: [&str; 6] = [
        "KERNEL_DISPATCH",
        "MEMORY_COPY",
        "MEMORY_ALLOCATION",
        "SCRATCH_MEMORY",
        "_API",
        "_API_EXT",
    ];
    is_identifier
        && (["hip", "__hip", "nccl", "roctx"].iter().any(is_call)
            || name.starts_with("hsa_")
            || name.starts_with("Copy")
                && ["ToHost", "ToDevice"].iter().any(|own| name.ends_with(own))
            || ["_TO_HOST", "_TO_DEVICE"].iter().any(|own| name.ends_with(own))
            || DOMAINS.iter().any(|own| name.starts_with(own) || name.ends_with(own)))
}

/// nsys's summary of OpenMP events has the heading of that of kernels.
fn starts_a_lookalike(text: &str) -> bool {
    let script = text
        .strip_prefix(ANNOUNCEMENT)
        .and_then(|rest| lines::first(rest).rsplit(['/', '\\', '[']).next());
    script.is_some_and(|own| !own.contains("kern")) && heading_after_announcement(text).is_some()
}

/// How many lines come before it.
fn heading_after_announcement(text: &str) -> Option<usize> {
    let rests = text.match_indices('\n').map(|(at, _)| &text[at + 1..]).take(MAX_ANNOUNCING_LINES);
    rests
        .take_while(|rest| !rest.starts_with(ANNOUNCEMENT))
        .position(|rest| Layout::of(rest).is_some())
        .map(|at| at + 1)
}

fn pass_lookalike(lines: &mut Lines<'_>, _: &mut Report) -> Result<(), InputError> {
    (0..=heading_after_announcement(lines.ahead()?).unwrap_or(0))
        .try_for_each(|_| lines.next().map(drop))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let layout =
        Layout::of(lines.ahead()?).ok_or_else(|| InputError::damaged("the heading has changed"))?;
    (0..layout.heading_lines()).try_for_each(|_| lines.next().map(drop))?;
    let (mut kernels, mut percent, mut rows, mut bytes) =
        (IndexMap::<String, [f64; 2]>::new(), 0.0, 0, 0);
    while let Some(line) = lines.next()? {
        let Some(row) = layout.row(line.text) else {
            if line.text.trim_start().starts_with(ANNOUNCEMENT)
                || line.text.trim().is_empty() && percent > 99.0
            {
                lines.put_back();
                break;
            } else if layout.resembles_a_row(line.text) {
                return Err(InputError::damaged(format!(
                    "{} is no row of kernel times",
                    excerpt(line.text.trim())
                )));
            } else if !line.is_blank() {
                if another_report_starts(lines)? {
                    break;
                }
                lines.mark_foreign()?;
            }
            continue;
        };
        (percent, rows, bytes) = (percent + row.percent, rows + 1, bytes + row.name.len());
        ROWS.check(rows).and(NAME_BYTES.check(bytes))?;
        let [time, calls] = kernels.entry(row.name).or_default();
        (*time, *calls) = (*time + row.time, *calls + row.calls);
        lines.mark_data()?;
    }
    let mut builder = TableBuilder::new(ReportKind::GPU_KERNELS, false, &[GPU_TASK]);
    let columns = [builder.column(GPU_TIME, Unit::Seconds)?, builder.column(CALLS, Unit::Count)?];
    for (name, values) in &kernels {
        let row = builder.row_of_item(name)?;
        columns
            .into_iter()
            .zip(values)
            .for_each(|(column, value)| builder.add(row, column, *value));
    }
    let listed: f64 = kernels.values().map(|[time, _]| time).sum();
    if rows == 0 || listed > 0.0 && (percent - 100.0).abs() > ROUNDING_PERCENT * rows as f64 + 0.01
    {
        let what = format!(
            "the kernels' percentages add up to {}",
            if rows == 0 { "0".into() } else { rough_percent(percent / 100.0) }
        );
        report.warnings.push(Warning::new(
            None,
            what,
            "the summary was cut off or edited",
            EXPORT_AGAIN,
        ));
        builder.truncated = percent > 0.0 && percent < 100.0;
        builder.columns[columns[0]].total = builder.truncated.then(|| listed * 100.0 / percent);
    }
    builder.divide(columns[0], layout.per_second);
    builder.sampled = Some(GPU_TIME.to_owned());
    // Captured output may have the summary twice, and its text table shortens long names.
    let total = listed / layout.per_second;
    let earlier = report.tables.iter().position(|own| own.kind == ReportKind::GPU_KERNELS);
    let is_same = |at: usize| {
        report.tables[at].weight().is_some_and(|own| (own.total() - total).abs() <= 1e-3 * total)
    };
    match earlier {
        Some(at) if !is_same(at) => return Err(second_report("GPU kernel")),
        Some(_) if layout.is_text() => return Ok(()),
        Some(at) => drop(report.tables.remove(at)),
        None => {}
    }
    report.add(builder.finish()?)
}
