//! pprof's protocol buffer, which Go, gperftools and many others write.

mod index;
mod messages;

use std::io::Read;
use std::path::Path;

use super::call_tree::CallTree;
use super::cells::per_second;
use super::line_table::LineTable;
use super::reader::Reader;
use super::symbol_names::UNKNOWN;
use crate::input::error::{InputError, OrDamaged, Result};
use crate::input::limits::{PPROF_BYTES, STACK_DEPTH};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CPU_TIME, SAMPLES, Unit};
use crate::profile::report::Report;
use crate::profile::values::sum;
use crate::wording::rough_percent;
use index::{Index, decode, missing};
use messages::{Field, Sample, fields};

/// The accepted share of the weight in addresses without a function name.
const TOLERATED_UNRESOLVED: f64 = 0.5;

/// gperftools' own format starts with the 64-bit words 0, 3 and 0.
const GPERFTOOLS_MAGIC: &[u8] = [[0; 8], 3_u64.to_le_bytes(), [0; 8]].as_flattened();

pub const READER: Reader = Reader {
    suffix_words: &[
        "pprof",
        "prof",
        "pb",
        "cpu",
        "mem",
        "heap",
        "allocs",
        "block",
        "mutex",
        "goroutine",
    ],
    claims_binary: messages::is_profile,
    read_binary: read,
    raw_file: Some((GPERFTOOLS_MAGIC, "go tool pprof -proto PROGRAM PROFILE > FILE")),
    ..Reader::new("pprof", 2)
};

struct Metric<'i> {
    name: String,
    unit: &'i str,
    per_second: Option<f64>,
}

/// Each sample type's metric, and the position of the one that gives shares.
fn metrics<'i>(index: &'i Index<'_>, bytes: &[u8]) -> Result<(Vec<Metric<'i>>, usize)> {
    let mut metrics: Vec<Metric<'_>> = Vec::new();
    for sample_type in &index.sample_types {
        let (name, unit) = (index.text(sample_type.name)?, index.text(sample_type.unit)?);
        let per_second = per_second(unit);
        let mut name = match (name, per_second) {
            ("cpu", Some(_)) => CPU_TIME,
            ("samples" | "sample" | "", None) => SAMPLES,
            _ => name,
        }
        .to_owned();
        if name.is_empty() || metrics.iter().any(|earlier| earlier.name == name) {
            name = format!("{name} ({unit}, type {})", metrics.len() + 1);
        }
        metrics.push(Metric { name, unit, per_second });
    }
    let last = metrics.len().checked_sub(1).or_damaged("the profile has no sample types")?;
    let default = index.text(index.default_sample_type)?;
    let is_default = |sample_type: &messages::ValueType| {
        !default.is_empty() && index.text(sample_type.name).is_ok_and(|name| name == default)
    };
    let default = index.sample_types.iter().position(is_default);
    Ok((metrics, default.map_or_else(|| last_type_with_values(bytes, last), Ok)?))
}

/// The position of the last sample type that is not 0 in every sample, or else `last`.
fn last_type_with_values(bytes: &[u8], last: usize) -> Result<usize> {
    let mut found = None;
    for field in fields(bytes) {
        let Field::Bytes(messages::SAMPLE, sample) = field else { continue };
        let Sample { values, .. } = decode(sample)?;
        found = found.max(values.iter().take(last + 1).rposition(|value| *value != 0));
        if found == Some(last) {
            break;
        }
    }
    Ok(found.unwrap_or(last))
}

fn read(input: &mut dyn Read, _: Option<&Path>, report: &mut Report) -> Result<()> {
    // The samples come before the names that they use, so the bytes are read twice.
    let mut bytes = Vec::new();
    input.take(PPROF_BYTES.max + 1).read_to_end(&mut bytes)?;
    PPROF_BYTES.check(bytes.len())?;
    let index = Index::of(&bytes)?;
    let ((metrics, weight), frames) =
        (metrics(&index, &bytes)?, index.frames(&mut report.symbols)?);
    let mut tree = CallTree::new(ReportKind::PPROF);
    let (mut lines, mut stack) = (LineTable::default(), Vec::new());
    for metric in &metrics {
        let unit = if metric.per_second.is_some() { Unit::Seconds } else { Unit::Count };
        tree.builder.column(&metric.name, unit)?;
    }
    for field in fields(&bytes) {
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
        tree.builder.add_row(row, values.iter().map(|value| *value as f64));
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
    let counts = metrics.iter().position(|metric| metric.name == SAMPLES);
    builder.samples =
        counts.map(total).or(is_periodic.then(|| (total(weight) / index.period as f64).round()));
    builder.sampled = Some(metrics[weight].name.clone());
    for (column, metric) in metrics.iter().enumerate() {
        builder.divide(column, metric.per_second.unwrap_or(1.0));
    }
    lines.add_with(builder.finish()?, metrics[weight].per_second.unwrap_or(1.0), report)?;
    let unresolved = report.unresolved_share();
    if unresolved > TOLERATED_UNRESOLVED {
        report.warn(
            format!(
                "{} of the profile is in addresses without a function's name",
                rough_percent(unresolved)
            ),
            "it was saved before its symbols were resolved",
            "load what `go tool pprof -proto PROGRAM FILE` writes",
        );
    }
    Ok(())
}

fn check_values(values: &[i64], types: usize) -> Result<()> {
    if values.len() != types {
        let what = format!("a sample has {} values for {types} sample types", values.len());
        return Err(InputError::damaged(what));
    }
    let Some(value) = values.iter().find(|value| **value < 0) else { return Ok(()) };
    Err(InputError::new(
        format!("a sample has the value {value}"),
        "this is the difference of two profiles, which has no shares",
        "load the two as configs, and use `hotspotdb query compare`",
    ))
}
