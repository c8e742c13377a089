//! The summary as text: indented `Name: value` lines or, in old versions, underlined sections.

use super::entries::{PLATFORM, Summary, leading_quantity};
use crate::input::error::InputError;
use crate::input::number::{DecimalMark, split_unit};
use crate::profile::metric::ELAPSED_TIME;
use crate::profile::report::Report;
use crate::readers::lines::{self, Lines};
use crate::readers::text::{TextFormat, another_report_starts};
use crate::readers::vtune::layout::Layout;

pub const FORMAT: TextFormat = TextFormat { is_remnant, ..TextFormat::new(starts, read) };

/// What VTune prints right after the elapsed time, and a program's own `Elapsed Time:` lacks.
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
            let entries = following
                .take(4)
                .filter(|line| SECOND_ENTRIES.iter().any(|entry| line.starts_with(entry)));
            Layout::of_rule(second).is_some() && entries.count() > 0
        }
        _ => {
            second.starts_with(' ')
                && SECOND_ENTRIES
                    .iter()
                    .any(|entry| second.trim().starts_with(entry) || second.trim() == entry.trim())
        }
    }
}

fn is_remnant(line: &str) -> bool {
    let entry = line.strip_prefix("    ").and_then(|entry| entry.split_once(": "));
    entry.is_some_and(|(name, value)| {
        let is_time = name == "CPU Time" && value.ends_with('s');
        (is_time
            || ["Clockticks", "Instructions Retired", "CPI Rate", "Total Thread Count"]
                .contains(&name))
            && leading_quantity(value, DecimalMark::Point).is_some()
    })
}

/// VTune's titles and names start each longer word with a capital, and a job's messages do not.
fn is_other_output(name: &str, value: &str) -> bool {
    let is_lower_case = |word: &str| word.len() > 4 && word.starts_with(char::is_lowercase);
    let has_number = value.starts_with(char::is_numeric) || value.starts_with("N/A");
    !name.starts_with(char::is_uppercase) || !has_number && name.split(' ').any(is_lower_case)
}

fn is_advice(line: &str) -> bool {
    line.trim_start().starts_with(['|', '*'])
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let values = lines::split(lines.ahead()?)
        .filter_map(|line| line.rsplit_once(": ")?.1.split_whitespace().next());
    let mut summary =
        Summary::new(report, DecimalMark::shown_by(values.map(|value| split_unit(value).0)));
    let mut is_underlined = false;
    loop {
        let rule = lines::split(lines.ahead()?).nth(1).and_then(Layout::of_rule);
        let Some(line) = lines.next()? else { break };
        if line.is_blank() || is_advice(line.text) {
            continue;
        }
        let (depth, text) = (lines::indent(line.text), line.text.to_owned());
        if !is_underlined
            && depth == 0
            && summary.is_about_platform()
            && !continues_a_value(lines.ahead()?)
        {
            lines.put_back();
            break;
        }
        let is_own_table = summary.section().starts_with("Top ") && rule.is_some() || depth > 0;
        if summary.has(ELAPSED_TIME)
            && !is_own_table
            && text.trim() != PLATFORM
            && another_report_starts(lines)?
        {
            break;
        }
        let (name, value) = split_entry(text.trim(), summary.is_about_platform());
        let is_foreign = match rule {
            Some(_) => text.starts_with(char::is_lowercase),
            // Only tables follow the titles `Event summary` and the like.
            None if is_underlined
                && (summary.section().ends_with(" summary") || value.is_empty()) =>
            {
                true
            }
            None => depth == 0 && !summary.is_about_platform() && is_other_output(name, value),
        };
        if is_foreign {
            let is_remnant =
                rule.is_some() || is_underlined && lines.follows_data() && !lines.is_job_log();
            if is_remnant { lines.mark_doubtful() } else { lines.mark_foreign() }?;
            continue;
        }
        lines.mark_data()?;
        match rule {
            Some(Layout::Fixed(columns)) if columns.len() == 1 => {
                is_underlined = true;
                lines.next()?;
                lines.mark_data()?;
                summary.entry(0, text.trim(), "")?;
            }
            Some(layout) => {
                lines.next()?;
                lines.mark_data()?;
                read_table(lines, &layout, &text, &mut summary)?;
            }
            None => summary.entry(depth + usize::from(is_underlined), name, value)?,
        }
    }
    summary.finish()
}

/// Whether more of the platform section follows, so that an unindented line was part of a value.
fn continues_a_value(ahead: &str) -> bool {
    let mut unindented_ends = lines::split(ahead)
        .take(20)
        .take_while(|line| !line.starts_with(ELAPSED_TIME) && *line != PLATFORM);
    unindented_ends
        .any(|line| line.starts_with(' ') && line.trim_start().starts_with("Computer Name:"))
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
) -> Result<(), InputError> {
    let Some(headings) = layout.cells(header) else { return Ok(()) };
    let has_number = |cells: &Vec<String>| {
        cells[1..].iter().any(|cell| {
            [DecimalMark::Point, DecimalMark::Comma]
                .iter()
                .any(|mark| leading_quantity(cell, *mark).is_some())
        })
    };
    while let Some(line) = lines.next()? {
        if line.is_blank() {
            break;
        }
        let cells = layout.cells(line.text);
        if headings[0] == "Parameter" {
            cells.map_or(Ok(()), |cells| summary.table_row(&headings, &cells))?;
            lines.mark_data()?;
        } else if let Some(cells) =
            cells.filter(|cells| has_number(cells) || line.text.trim().contains("   "))
        {
            summary.table_row(&headings, &cells)?;
            lines.mark_data()?;
        } else if line.is_whole {
            let text = line.text.to_owned();
            let (name, value) = split_entry(&text, false);
            if !text.starts_with([' ', '*']) && is_other_output(name, value) && !lines.is_job_log()
            {
                lines.mark_doubtful()?;
                continue;
            }
            // The next entry may follow without a blank line.
            lines.put_back();
            break;
        } else {
            return Err(InputError::damaged("the row ends before its last column"));
        }
    }
    Ok(())
}
