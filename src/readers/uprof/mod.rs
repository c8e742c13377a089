//! AMD uProf's `report.csv`: a series of titled tables, of which the "hottest" ones are the profile.

mod columns;
mod sections;

use itertools::Itertools;

use super::Reader;
use super::lines::{self, Lines};
use super::perf::names::module_at;
use super::table_builder::TableBuilder;
use super::text::TextFormat;
use crate::input::error::{InputError, Warning};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CPU_TIME, ELAPSED_TIME, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::SymbolParts;
use crate::profile::table::Calls;
use columns::Numbers;
use sections::{Document, Of};

/// Each value is rounded.
const NEGLIGIBLE_SHARE: f64 = 0.001;

pub struct Uprof;

impl Reader for Uprof {
    fn name(&self) -> &'static str {
        "uprof"
    }

    fn version(&self) -> u32 {
        1
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat::new(starts, read)] }
    }

    fn own_words(&self) -> &'static [&'static str] {
        &["uprof", "amduprof"]
    }

    fn part_of_generated_name<'n>(&self, name: &'n str) -> Option<&'n str> {
        name.starts_with("AMDuProf-").then_some("")
    }
}

/// A copy without its start is claimed too, since its tables resemble VTune's.
fn starts(text: &str) -> bool {
    let first = lines::first(text);
    sections::is_banner(first)
        || first.starts_with("PERFORMANCE ANALYSIS REPORT") && text.contains("(Sort Event")
        || sections::title(first).is_some()
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let document = Document::read(lines, &mut report.warnings)?;
    let tables: Vec<Numbers<'_>> =
        document.sections.iter().map(|own| Numbers::of(own, &document)).try_collect()?;
    if tables.is_empty() && !document.has_other_report {
        return Err(InputError::damaged("the report ends before its first table"));
    }
    if let Some(functions) = tables.iter().find(|own| own.section.of == Of::Functions) {
        let whole = whole_of(&tables, &mut report.warnings)?;
        for table in &tables {
            let mut builder = build(table, whole, report)?;
            if table.section.of == Of::Functions {
                let time = builder.columns.get(CPU_TIME).and_then(|own| own.total);
                builder.samples = time
                    .zip(document.intervals.get("CPU_TIME"))
                    .map(|(time, own)| (time / own).round());
                builder.calls = inclusive_sums(functions, &builder, time);
            }
            report.add(builder.finish()?)?;
        }
    } else if !tables.is_empty() {
        return Err(InputError::damaged("the report lacks its table of functions"));
    }
    let mut run = TableBuilder::whole_run(ReportKind::UPROF);
    if let Some(seconds) = document.duration {
        let column = run.column(ELAPSED_TIME, Unit::Elapsed)?;
        run.add(0, column, seconds);
    }
    report.add(run.finish()?)
}

/// The table whose rows add up to the whole run: that of the processes, unless the cutoff has cut it too.
fn whole_of<'n>(
    tables: &'n [Numbers<'n>],
    warnings: &mut Vec<Warning>,
) -> Result<&'n Numbers<'n>, InputError> {
    let processes = tables.iter().find(|own| own.section.of == Of::Processes);
    let processes = processes.ok_or_else(|| {
        InputError::damaged("the report lacks its table of processes, which gives its total")
    })?;
    let sum = |table: &Numbers<'_>| table.sum_of(&processes.weight).unwrap_or(0.0);
    let largest = tables.iter().max_by(|a, b| sum(a).total_cmp(&sum(b))).unwrap_or(processes);
    let exceeds = sum(largest)
        > (1.0 + NEGLIGIBLE_SHARE) * sum(processes) + 1e-4 * largest.section.rows.len() as f64;
    if !processes.section.is_full() {
        return match exceeds || processes.section.rows.is_empty() {
            true => Err(InputError::damaged("another table adds up to more than all processes")),
            false => Ok(processes),
        };
    }
    if tables.iter().all(|own| own.section.is_full()) {
        warnings.push(Warning::new(
            None,
            "the report may not list all processes, and its shares are then too high",
            "--cutoff limits every table",
            "make it again with `AMDuProfCLI report --cutoff 0`",
        ));
    }
    Ok(if exceeds { largest } else { processes })
}

fn build(
    table: &Numbers<'_>,
    whole: &Numbers<'_>,
    report: &mut Report,
) -> Result<TableBuilder, InputError> {
    let section = table.section;
    let keys: &[&'static str] = match section.of {
        Of::Functions => &[],
        Of::Processes => &["process"],
        Of::Modules => &["module"],
        Of::Threads => &["thread"],
    };
    let mut builder = TableBuilder::new(ReportKind::UPROF, keys.is_empty(), keys);
    for (line, cells) in &section.rows {
        let [name, module, thread] =
            [Some(0), table.module, table.thread].map(|at| at.map_or("", |at| &cells[at]));
        let symbol = keys.is_empty().then(|| {
            let address =
                name.rsplit_once('!').map(|own| own.1).filter(|own| own.starts_with("0x"));
            let function = &address.map_or(name.to_owned(), |own| format!("func@{own}"));
            let module = module_at(module.rsplit('\\').next().unwrap_or_default());
            report.symbols.number(SymbolParts { module, function, ..SymbolParts::default() })
        });
        let item = match section.of {
            Of::Modules => module_at(name).to_owned(),
            Of::Threads if !thread.is_empty() => {
                format!("{} (TID: {thread})", name.split(" (PID").next().unwrap_or(name))
            }
            _ => name.to_owned(),
        };
        builder.push_row(symbol.transpose().map_err(|error| error.at(*line))?, &[item])?;
    }
    for metric in &table.metrics {
        let column = builder.column(&metric.name, metric.unit)?;
        builder.columns[column].values.clone_from(&metric.values);
        let (own, total) = (table.sum_of(&metric.name), whole.sum_of(&metric.name));
        builder.columns[column].total = own.zip(total).map(|(own, total)| total.max(own));
    }
    let [own, total] = [table, whole].map(|own| own.sum_of(&table.weight).unwrap_or(0.0));
    builder.truncated = own < (1.0 - NEGLIGIBLE_SHARE) * total;
    builder.sampled = Some(table.weight.clone());
    Ok(builder)
}

fn inclusive_sums(functions: &Numbers<'_>, builder: &TableBuilder, time: Option<f64>) -> Calls {
    let total = time.filter(|own| *own > 0.0 && functions.weight == CPU_TIME);
    let (Some(seconds), Some(total), Some(symbols)) =
        (&functions.inclusive, total, &builder.symbols)
    else {
        return Calls::Unknown;
    };
    let shares = symbols
        .iter()
        .zip(seconds)
        .filter(|own| *own.1 > 0.0)
        .map(|(symbol, own)| (*symbol, (own / total).min(1.0)));
    Calls::Sums { inclusive: shares.collect(), edges: Vec::new() }
}
