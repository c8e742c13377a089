//! The summary as text: indented `Name: value` lines or, in old versions, underlined sections.

use super::entries::{PLATFORM, Summary, leading_quantity};
use crate::input::error::{Result, damaged_if};
use crate::input::number::{DecimalMark, split_unit};
use crate::profile::metric::ELAPSED_TIME;
use crate::profile::report::Report;
use crate::readers::lines::{self, Lines};
use crate::readers::text_format::TextFormat;
use crate::readers::vtune::layout::Layout;

pub const FORMAT: TextFormat = TextFormat { is_fragment, ..TextFormat::new(starts, read) };

/// VTune prints one of these right after `Elapsed Time:`, and a program does not.
const SECOND_ENTRIES: &[&str] = &[
    "CPU Time",
    "Clockticks",
    "Paused Time",
    "Instructions Retired",
    "CPI Rate",
    "SP GFLOPS",
    "GPU Time",
    "IPC",
    "Total Thread Count",
    "Wait Time",
    "Average CPU",
    "CPU Usage",
    "Average Concurrency",
    "Allocation Size",
    "Effective CPU Utilization",
    "Effective Physical Core",
    "Inactive Wait Time",
    "DP GFLOPS",
    "Memory Bound",
    "Microarchitecture Usage",
    "GPU Usage",
    "GPU Utilization",
    "CPU\n",
];

fn starts(text: &str) -> bool {
    let first = lines::first(text).trim();
    if !first.starts_with("Elapsed Time:") && first != PLATFORM && first != "Summary" {
        return false;
    }
    let mut following =
        lines::split(text).skip(1).filter(|line| !line.trim().is_empty() && !is_advice(line));
    let second = following.next().unwrap_or_default();
    match first {
        PLATFORM => Layout::of_rule(second).is_some(),
        "Summary" => {
            let is_known = |line: &str| SECOND_ENTRIES.iter().any(|entry| line.starts_with(entry));
            Layout::of_rule(second).is_some() && following.take(4).any(is_known)
        }
        _ => {
            let is_second =
                |entry: &&str| second.trim().starts_with(entry) || second.trim() == entry.trim();
            second.starts_with(' ') && SECOND_ENTRIES.iter().any(is_second)
        }
    }
}

fn is_fragment(line: &str) -> bool {
    let entry = line.strip_prefix("    ").and_then(|entry| entry.split_once(": "));
    let Some((name, value)) = entry else { return false };
    let is_known = name == "CPU Time" && value.ends_with('s')
        || ["Clockticks", "Instructions Retired", "CPI Rate", "Total Thread Count"].contains(&name);
    is_known && leading_quantity(value, DecimalMark::Point).is_some()
}

/// VTune capitalises each long word of a title or a name. A job's messages do not.
fn is_other_output(name: &str, value: &str) -> bool {
    let is_lower_case = |word: &str| word.len() > 4 && word.starts_with(char::is_lowercase);
    let has_number = value.starts_with(char::is_numeric) || value.starts_with("N/A");
    !name.starts_with(char::is_uppercase) || !has_number && name.split(' ').any(is_lower_case)
}

fn is_advice(line: &str) -> bool {
    line.trim_start().starts_with(['|', '*'])
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    let values = lines::split(lines.peek()?)
        .filter_map(|line| line.rsplit_once(": ")?.1.split_whitespace().next());
    let mut summary =
        Summary::new(report, DecimalMark::shown_by(values.map(|value| split_unit(value).0)));
    let mut is_underlined = false;
    loop {
        let rule = lines::split(lines.peek()?).nth(1).and_then(Layout::of_rule);
        let Some(line) = lines.next()? else { break };
        if line.is_blank() || is_advice(line.text) {
            continue;
        }
        let (depth, text) = (lines::indent(line.text), line.text.to_owned());
        if !is_underlined
            && depth == 0
            && summary.is_about_platform()
            && !continues_a_value(lines.peek()?)
        {
            lines.put_back();
            break;
        }
        let is_inside_summary =
            summary.section().starts_with("Top ") && rule.is_some() || depth > 0;
        if summary.has(ELAPSED_TIME)
            && !is_inside_summary
            && text.trim() != PLATFORM
            && lines.another_report_starts()?
        {
            break;
        }
        let (name, value) = split_entry(text.trim(), summary.is_about_platform());
        let is_job_message =
            depth == 0 && !summary.is_about_platform() && is_other_output(name, value);
        let is_skipped = match rule {
            Some(_) => text.starts_with(char::is_lowercase),
            // Only tables follow the titles `Event summary` and the like.
            None if is_underlined => {
                summary.section().ends_with(" summary") || value.is_empty() || is_job_message
            }
            None => is_job_message,
        };
        if is_skipped {
            let may_be_row =
                rule.is_some() || is_underlined && lines.follows_data() && !lines.is_job_log;
            if may_be_row { lines.mark_possible_row() } else { lines.mark_other_output() }?;
            continue;
        }
        lines.mark_data()?;
        let Some(layout) = rule else {
            summary.add_entry(depth + usize::from(is_underlined), name, value)?;
            continue;
        };
        lines.skip(1)?;
        lines.mark_data()?;
        if matches!(&layout, Layout::Fixed(columns) if columns.len() == 1) {
            is_underlined = true;
            summary.add_entry(0, text.trim(), "")?;
        } else {
            read_table(lines, &layout, &text, &mut summary)?;
        }
    }
    summary.finish()
}

/// Whether more of the platform section follows, so that an unindented line was part of a value.
fn continues_a_value(text: &str) -> bool {
    let mut following = lines::split(text)
        .take(20)
        .take_while(|line| !line.starts_with(ELAPSED_TIME) && *line != PLATFORM);
    following.any(|line| line.starts_with(' ') && line.trim_start().starts_with("Computer Name:"))
}

/// Names of metrics may hold a colon, and so may command lines and times of day.
fn split_entry(text: &str, is_about_platform: bool) -> (&str, &str) {
    let split = if is_about_platform { text.split_once(": ") } else { text.rsplit_once(": ") };
    split.map_or((text.trim_end_matches(':'), ""), |(name, value)| (name.trim(), value.trim()))
}

fn read_table(
    lines: &mut Lines<'_>,
    layout: &Layout,
    header: &str,
    summary: &mut Summary<'_>,
) -> Result<()> {
    let Some(headings) = layout.cells(header) else { return Ok(()) };
    let marks = [DecimalMark::Point, DecimalMark::Comma];
    let is_number =
        |cell: &String| marks.iter().any(|mark| leading_quantity(cell, *mark).is_some());
    while let Some(line) = lines.next()? {
        if line.is_blank() {
            break;
        }
        let cells = layout.cells(line.text);
        let has_gap = line.text.trim().contains("   ");
        let is_row =
            cells.as_ref().is_some_and(|cells| has_gap || cells[1..].iter().any(is_number));
        if is_row || headings[0] == "Parameter" {
            cells.map_or(Ok(()), |cells| summary.add_table_row(&headings, &cells))?;
            lines.mark_data()?;
            continue;
        }
        damaged_if(!line.has_line_end, "the row ends before its last column")?;
        let (name, value) = split_entry(line.text, false);
        if line.text.starts_with([' ', '*']) || !is_other_output(name, value) || lines.is_job_log {
            // The next entry may follow without a blank line.
            lines.put_back();
            break;
        }
        lines.mark_possible_row()?;
    }
    Ok(())
}
