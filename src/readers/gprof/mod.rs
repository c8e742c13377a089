//! GNU gprof: its flat profile, and the call graph after it.

mod flat;
mod graph;

use super::Reader;
use super::lines::{self, Lines};
use super::table_builder::TableBuilder;
use super::text::{TextFormat, another_report_starts};
use crate::input::error::{InputError, Warning};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CPU_TIME, Unit};
use crate::profile::report::Report;
use crate::wording::rough_percent;
use graph::Graph;

/// The symbol before a program's own, which gets the time of those that gprof drops.
const FILLER: &str = "frame_dummy";
const NEGLIGIBLE_SHARE: f64 = 0.01;

pub struct Gprof;

impl Reader for Gprof {
    fn name(&self) -> &'static str {
        "gprof"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat::new(starts, read)] }
    }

    fn command_for_raw(&self, start: &[u8]) -> Option<&'static str> {
        start.starts_with(b"gmon\x01").then_some("gprof PROGRAM gmon.out > FILE")
    }

    fn own_words(&self) -> &'static [&'static str] {
        &["gprof", "gmon", "analysis"]
    }
}

fn starts(text: &str) -> bool {
    flat::starts(text) || graph::is_heading(lines::first(text))
}

/// A number as gprof prints it in any locale.
fn number(word: &str) -> Option<f64> {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    word.replace(',', ".").parse().ok().filter(|_| is_plain)
}

/// The first word of `text`, and what follows it.
fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim_start().split_once([' ', '\t']).unwrap_or((text.trim_start(), ""));
    (word, rest.trim())
}

/// The first `N` words as numbers, and what follows them.
fn numbers<const N: usize>(mut text: &str) -> Option<([f64; N], &str)> {
    let mut values = [0.0; N];
    for value in &mut values {
        let (word, rest) = first_word(text);
        (*value, text) = (number(word)?, rest);
    }
    Some((values, text))
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let mut builder = TableBuilder::new(ReportKind::GPROF, true, &[]);
    builder.column(CPU_TIME, Unit::Seconds)?;
    let has_flat = flat::starts(lines.ahead()?);
    if has_flat {
        flat::read(lines, &mut builder, report)?;
    }
    let graph = find_graph(lines, report)?;
    if let Some(graph) = graph.as_ref().filter(|_| !has_flat) {
        graph.add_rows(&mut builder, report)?;
    }
    let mut table = builder.finish()?;
    let weight = table.weight().filter(|own| own.total() > 0.0);
    let Some((total, timed)) =
        weight.map(|own| (own.total(), own.symbol_values().collect::<Vec<_>>()))
    else {
        return report.add(table);
    };
    let of_filler =
        timed.iter().filter(|(symbol, _)| report.symbols.parts(*symbol).function == FILLER);
    let share = of_filler.map(|own| own.1).sum::<f64>() / total;
    report.warnings.extend((share > NEGLIGIBLE_SHARE).then(|| {
        Warning::new(
            None,
            format!("`{FILLER}` has {} of the time, which belongs to other functions", rough_percent(share)),
            "gprof drops the compiler's clones, such as `f.constprop.0.isra.0`, and gives their time to the symbol before",
            "build with -fno-ipa-cp-clone -fno-ipa-sra -fno-partial-inlining, or use another profiler",
        )
    }));
    // gprof leaves its own counting of calls out of the graph.
    let in_graph = timed
        .into_iter()
        .filter(|(symbol, _)| !is_gprofs_own(report.symbols.parts(*symbol).function));
    let in_graph: Vec<_> = in_graph.collect();
    match graph {
        Some(_) if table.truncated && !has_flat => {}
        Some(graph) if graph.covers(&in_graph) => table.calls = graph.into_sums(total),
        Some(_) => report.warnings.push(Warning::new(
            None,
            "the call graph lacks some functions, so it is left out",
            "the report was cut off, or gprof was told to print only some",
            "run `gprof -b PROGRAM gmon.out` again",
        )),
        None => {}
    }
    report.add(table)
}

fn is_gprofs_own(function: &str) -> bool {
    ["mcount", "mcleanup"].iter().any(|own| function.contains(own))
}

/// Passes over gprof's explanations, and reads the graph if one follows them.
fn find_graph(lines: &mut Lines<'_>, report: &mut Report) -> Result<Option<Graph>, InputError> {
    while let Some(line) = lines.next()? {
        if graph::is_heading(line.text) {
            return Graph::read(lines, &mut report.symbols).map(Some);
        } else if graph::is_entry(line.text) {
            return Err(InputError::damaged("the call graph lacks its heading"));
        } else if flat::is_row(line.text) {
            return Err(InputError::damaged(
                "a row of the flat profile stands apart from the others",
            ));
        } else if !line.is_blank() && another_report_starts(lines)? {
            break;
        }
    }
    Ok(None)
}
