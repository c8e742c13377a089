//! The kernel summaries of Nsight Systems and rocprof. Kernels are GPU tasks, not functions.
//! nsys's `cuda_gpu_sum` is not read, because it mixes kernels with memory operations.

mod layout;

use regex::regex;

use super::lines::{self, Lines};
use super::reader::Reader;
use super::table_builder::TableBuilder;
use super::text_format::TextFormat;
use crate::input::error::{EXPORT_AGAIN, OrDamaged, Result, damaged_text};
use crate::input::limits::{NAME_BYTES, ROWS};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, GPU_TASK, GPU_TIME, Unit};
use crate::profile::report::{Report, second_report};
use crate::wording::rough_percent;
use layout::Layout;

/// Before each report, nsys prints this and the name of the script that makes the report.
const ANNOUNCEMENT: &str = "Processing [";
const MAX_ANNOUNCING_LINES: usize = 6;
/// nsys rounds each percentage to a tenth.
const ROUNDING_PERCENT: f64 = 0.05;

pub const READER: Reader = Reader {
    text_formats: &[
        TextFormat::new(starts, read),
        TextFormat::new(starts_other_summary, skip_heading),
    ],
    suffix_words: &[
        "nsys",
        "rocprof",
        "cuda_gpu_kern_sum",
        "gpukernsum",
        "kernel",
        "kernels",
        "stats",
        "results",
    ],
    // rocprof's summary of a program's markers has the same heading as its summary of kernels.
    excluded_names: &["marker_api_stats.csv", "roctx_stats.csv"],
    ..Reader::new("gpu", 2)
};

fn starts(text: &str) -> bool {
    let Some(layout) = Layout::of(text) else { return false };
    let mut rows = lines::split(text).skip(1).map_while(|line| layout.row(line)).peekable();
    !layout.is_rocprof || rows.peek().is_none() || !rows.all(|row| is_not_a_kernel(&row.name))
}

/// rocprof's summaries of API calls, copies and domains also have the same heading as its kernels.
fn is_not_a_kernel(name: &str) -> bool {
    let is_identifier = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let is_call_or_copy = regex!(
        "^(?:hip|__hip|nccl|roctx)[A-Z]|^hsa_|^Copy.*To(?:Host|Device)$|_TO_(?:HOST|DEVICE)$"
    );
    const DOMAINS: [&str; 6] = [
        "KERNEL_DISPATCH",
        "MEMORY_COPY",
        "MEMORY_ALLOCATION",
        "SCRATCH_MEMORY",
        "_API",
        "_API_EXT",
    ];
    let is_domain = DOMAINS.iter().any(|domain| name.starts_with(domain) || name.ends_with(domain));
    is_identifier && (is_domain || is_call_or_copy.is_match(name))
}

/// Only the announced script tells nsys's summary of OpenMP events from its summary of kernels.
fn starts_other_summary(text: &str) -> bool {
    let Some(rest) = text.strip_prefix(ANNOUNCEMENT) else { return false };
    let script = lines::first(rest).rsplit(['/', '\\', '[']).next().unwrap_or_default();
    !script.contains("kern") && heading_after_announcement(text).is_some()
}

/// The number of lines before the heading.
fn heading_after_announcement(text: &str) -> Option<usize> {
    let rests =
        text.match_indices('\n').map(|(end, _)| &text[end + 1..]).take(MAX_ANNOUNCING_LINES);
    let mut before_next = rests.take_while(|rest| !rest.starts_with(ANNOUNCEMENT));
    Some(1 + before_next.position(|rest| Layout::of(rest).is_some())?)
}

fn skip_heading(lines: &mut Lines<'_>, _: &mut Report) -> Result<()> {
    let lines_before = heading_after_announcement(lines.peek()?).unwrap_or(0);
    lines.skip(lines_before + 1)
}

/// Adds each kernel's time and calls. Returns the number of rows and the sum of their percentages.
fn read_rows(
    lines: &mut Lines<'_>,
    layout: &Layout,
    builder: &mut TableBuilder,
) -> Result<(usize, f64)> {
    let (mut rows, mut percent, mut name_bytes) = (0, 0.0, 0);
    while let Some(line) = lines.next()? {
        let Some(row) = layout.row(line.text) else {
            if line.text.trim_start().starts_with(ANNOUNCEMENT)
                || line.text.trim().is_empty() && percent > 99.0
            {
                lines.put_back();
                break;
            } else if layout.resembles_a_row(line.text) {
                return Err(damaged_text(line.text.trim(), "is no row of kernel times"));
            } else if !line.is_blank() {
                if lines.another_report_starts()? {
                    break;
                }
                lines.mark_other_output()?;
            }
            continue;
        };
        rows += 1;
        percent += row.percent;
        name_bytes += row.name.len();
        ROWS.check(rows).and(NAME_BYTES.check(name_bytes))?;
        let kernel = builder.row_of_item(&row.name)?;
        builder.add_row(kernel, [row.time, row.calls]);
        lines.mark_data()?;
    }
    Ok((rows, percent))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let layout = Layout::of(lines.peek()?).or_damaged("the heading has changed")?;
    lines.skip(if layout.is_text() { 2 } else { 1 })?;
    let mut builder = TableBuilder::new(ReportKind::GPU_KERNELS, false, &[GPU_TASK]);
    let time = builder.column(GPU_TIME, Unit::Seconds)?;
    builder.column(CALLS, Unit::Count)?;
    let (rows, percent) = read_rows(lines, &layout, &mut builder)?;
    let listed: f64 = builder.columns[time].values.iter().sum();
    let tolerance = ROUNDING_PERCENT * rows as f64 + 0.01;
    if rows == 0 || listed > 0.0 && (percent - 100.0).abs() > tolerance {
        let sum = if rows == 0 { "0".into() } else { rough_percent(percent / 100.0) };
        let what = format!("the kernels' percentages add up to {sum}");
        report.warn(what, "the summary was cut off or edited", EXPORT_AGAIN);
        builder.truncated = percent > 0.0 && percent < 100.0;
        builder.columns[time].total = builder.truncated.then(|| listed * 100.0 / percent);
    }
    builder.divide(time, layout.per_second);
    builder.sampled = Some(GPU_TIME.to_owned());
    // Captured output may have the summary twice. Prefer the CSV, as the text shortens long names.
    let total = listed / layout.per_second;
    let earlier = report.tables.iter().position(|table| table.kind == ReportKind::GPU_KERNELS);
    if let Some(earlier) = earlier {
        let weight = report.tables[earlier].weight();
        let is_same = weight.is_some_and(|weight| (weight.total() - total).abs() <= 1e-3 * total);
        if !is_same {
            return Err(second_report("GPU kernel"));
        } else if layout.is_text() {
            return Ok(());
        }
        report.tables.remove(earlier);
    }
    report.add(builder.finish()?)
}
