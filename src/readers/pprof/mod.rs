//! pprof's protocol buffer, which Go, gperftools and many others write.

mod index;
mod messages;

use std::io::Read;

use super::Reader;
use super::call_tree::CallTree;
use super::cells::per_second;
use super::line_table::LineTable;
use super::perf::names::UNKNOWN;
use crate::input::error::{InputError, Warning};
use crate::input::limits::{PPROF_BYTES, STACK_DEPTH};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CPU_TIME, SAMPLES, Unit};
use crate::profile::report::Report;
use crate::profile::values::sum;
use crate::wording::rough_percent;
use index::{Index, decode, missing};
use messages::{Field, Sample, fields};

const TOLERATED_UNRESOLVED: f64 = 0.5;

pub struct Pprof;

impl Reader for Pprof {
    fn name(&self) -> &'static str {
        "pprof"
    }

    fn version(&self) -> u32 {
        1
    }

    /// There is no magic number, so every field so far must be one of a profile, and one of them a message.
    fn claims_binary(&self, start: &[u8]) -> bool {
        use messages::{COMMENT, FUNCTION, LAST, PERIOD_TYPE, SAMPLE, SAMPLE_TYPE, STRING};
        let (mut has_message, mut has_string) = (false, false);
        for field in fields(start) {
            let fits = match field {
                Field::Bytes(STRING, text) => {
                    std::mem::replace(&mut has_string, true) || text.is_empty()
                }
                Field::Bytes(SAMPLE_TYPE | PERIOD_TYPE, own) => {
                    fields(own).all(|own| matches!(own, Field::Number(1..=3, _)))
                }
                Field::Bytes(SAMPLE..=FUNCTION, own) => fields(own)
                    .all(|own| matches!(own, Field::Number(1..=10, _) | Field::Bytes(1..=4, _))),
                Field::Bytes(number, _) => number == COMMENT,
                Field::Number(number, _) => {
                    (STRING + 1..=LAST).contains(&number) && number != PERIOD_TYPE
                }
                Field::Cut => true,
                Field::Invalid => false,
            };
            if !fits {
                return false;
            }
            has_message |= matches!(field, Field::Bytes(SAMPLE_TYPE | PERIOD_TYPE, [0x08, ..]));
            has_message |= matches!(
                field,
                Field::Bytes(SAMPLE..=FUNCTION, [0x08 | 0x0a | 0x10 | 0x12, _, _, ..])
            ) || has_string && start.len() > 1000;
        }
        has_message
    }

    fn read_binary(&self, input: &mut dyn Read, report: &mut Report) -> Result<(), InputError> {
        // The samples come before the names that they refer to, so the bytes are gone through twice.
        let mut bytes = Vec::new();
        input.take(PPROF_BYTES.max + 1).read_to_end(&mut bytes)?;
        PPROF_BYTES.check(bytes.len())?;
        read(&bytes, report)
    }

    /// gperftools' own format starts with the 64-bit words 0, 3 and 0.
    fn command_for_raw(&self, start: &[u8]) -> Option<&'static str> {
        let header = [0_u64, 3, 0].map(u64::to_le_bytes).concat();
        start.starts_with(&header).then_some("go tool pprof -proto PROGRAM PROFILE > FILE")
    }

    fn own_words(&self) -> &'static [&'static str] {
        &["pprof", "prof", "pb", "cpu", "mem", "heap", "allocs", "block", "mutex", "goroutine"]
    }
}

struct Metric<'i> {
    name: String,
    unit: &'i str,
    per_second: Option<f64>,
}

/// Each sample type's metric, and the position of the one that gives shares.
fn metrics<'i>(index: &'i Index<'_>) -> Result<(Vec<Metric<'i>>, usize), InputError> {
    let mut metrics: Vec<Metric<'_>> = Vec::new();
    for own in &index.sample_types {
        let (name, unit) = (index.text(own.name)?, index.text(own.unit)?);
        let per_second = per_second(unit);
        let mut name = match (name, per_second) {
            ("cpu", Some(_)) => CPU_TIME,
            ("samples" | "sample" | "", None) => SAMPLES,
            _ => name,
        }
        .to_owned();
        if name.is_empty() || metrics.iter().any(|own| own.name == name) {
            name = format!("{name} ({unit}, type {})", metrics.len() + 1);
        }
        metrics.push(Metric { name, unit, per_second });
    }
    let last = metrics
        .len()
        .checked_sub(1)
        .ok_or_else(|| InputError::damaged("the profile has no sample types"))?;
    let default = index.text(index.default_sample_type)?;
    let is_default = |own: &messages::ValueType| {
        !default.is_empty() && index.text(own.name).is_ok_and(|name| name == default)
    };
    Ok((metrics, index.sample_types.iter().position(is_default).unwrap_or(last)))
}

fn read(bytes: &[u8], report: &mut Report) -> Result<(), InputError> {
    let index = Index::of(bytes)?;
    let ((metrics, weight), frames) = (metrics(&index)?, index.frames(&mut report.symbols)?);
    let (mut tree, mut lines, mut stack) =
        (CallTree::new(ReportKind::PPROF), LineTable::default(), Vec::new());
    for metric in &metrics {
        tree.builder
            .column(&metric.name, metric.per_second.map_or(Unit::Count, |_| Unit::Seconds))?;
    }
    for field in fields(bytes) {
        let Field::Bytes(messages::SAMPLE, sample) = field else { continue };
        let Sample { locations, values } = decode(sample)?;
        check_values(&values, metrics.len())?;
        stack.clear();
        for id in &locations {
            stack.extend(&frames.get(id).ok_or_else(|| missing("the location", *id))?.symbols);
            STACK_DEPTH.check(stack.len())?;
        }
        if stack.is_empty() {
            stack.push(report.symbols.number_by_name(UNKNOWN)?);
        }
        let row = tree.row(stack.iter().rev().copied())?;
        values
            .iter()
            .enumerate()
            .for_each(|(column, value)| tree.builder.add(row, column, *value as f64));
        if values[weight] > 0 {
            let (file, line) =
                locations.first().map_or(("", 0), |id| (frames[id].file, frames[id].line));
            lines.add(stack[0], file, line, values[weight] as f64)?;
        }
    }
    let mut builder = tree.into_builder();
    let total = |column: usize| sum(&builder.columns[column].values);
    let is_periodic =
        index.period > 0 && index.text(index.period_type.unit)? == metrics[weight].unit;
    let counts = metrics.iter().position(|own| own.name == SAMPLES);
    builder.samples =
        counts.map(total).or(is_periodic.then(|| (total(weight) / index.period as f64).round()));
    builder.sampled = Some(metrics[weight].name.clone());
    metrics
        .iter()
        .enumerate()
        .for_each(|(column, own)| builder.divide(column, own.per_second.unwrap_or(1.0)));
    lines.divide(metrics[weight].per_second.unwrap_or(1.0));
    let table = builder.finish()?;
    let lines = lines.finish(&table)?;
    [table].into_iter().chain(lines).try_for_each(|table| report.add(table))?;
    let unresolved = report.unresolved_share();
    report.warnings.extend((unresolved > TOLERATED_UNRESOLVED).then(|| {
        Warning::new(
            None,
            format!(
                "{} of the profile is in addresses without a function's name",
                rough_percent(unresolved)
            ),
            "it was saved before its symbols were resolved",
            "load what `go tool pprof -proto PROGRAM FILE` writes",
        )
    }));
    Ok(())
}

fn check_values(values: &[i64], types: usize) -> Result<(), InputError> {
    if values.len() != types {
        return Err(InputError::damaged(format!(
            "a sample has {} values for {types} sample types",
            values.len()
        )));
    }
    match values.iter().find(|value| **value < 0) {
        None => Ok(()),
        Some(value) => Err(InputError::new(
            format!("a sample has the value {value}"),
            "this is the difference of two profiles, which has no shares",
            "load the two as configs, and use `hotspotdb query compare`",
        )),
    }
}
