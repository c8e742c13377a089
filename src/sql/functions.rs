//! The statistical and mathematical SQL functions that the bundled SQLite lacks.

use itertools::{Itertools, chain};
use regex::Regex;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result};

use super::conclusions;
use crate::answer::Cell;
use crate::stats::association::{pearson, spearman};
use crate::stats::describe::{geometric_mean, median, quantile, standard_deviation};
use crate::stats::distributions::{binomial_tail, normal_quantile, t_quantile};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: &[(&str, Unary)] = &[
    ("sqrt", f64::sqrt),
    ("exp", f64::exp),
    ("ln", f64::ln),
    ("log", f64::log10),
    ("log10", f64::log10),
    ("log2", f64::log2),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("ceiling", f64::ceil),
    ("trunc", f64::trunc),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("asin", f64::asin),
    ("acos", f64::acos),
    ("atan", f64::atan),
    ("sinh", f64::sinh),
    ("cosh", f64::cosh),
    ("tanh", f64::tanh),
    ("degrees", f64::to_degrees),
    ("radians", f64::to_radians),
    ("normal_quantile", normal_quantile),
];
const BINARY: &[(&str, Binary)] = &[
    ("pow", f64::powf),
    ("power", f64::powf),
    ("atan2", f64::atan2),
    ("t_quantile", t_quantile),
    ("mod", |x, y| x % y),
    ("log", |base, x| x.log(base)),
];

pub fn is_mathematical(name: &str) -> bool {
    UNARY.iter().any(|(known, _)| *known == name) || BINARY.iter().any(|(known, _)| *known == name)
}

/// An aggregate of one or two columns. Rows with a NULL are left out.
#[derive(Clone, Copy)]
struct Statistic {
    name: &'static str,
    arguments: i32,
    of: fn(&mut [f64], &[f64]) -> Result<f64>,
}

const STATISTICS: &[Statistic] = &[
    Statistic { name: "median", arguments: 1, of: |x, _| Ok(median(x)) },
    Statistic { name: "stddev", arguments: 1, of: |x, _| Ok(standard_deviation(x)) },
    Statistic { name: "geomean", arguments: 1, of: |x, _| Ok(geometric_mean(x)) },
    Statistic { name: "corr", arguments: 2, of: |x, y| Ok(pearson(x, y)) },
    Statistic { name: "spearman", arguments: 2, of: |x, y| Ok(spearman(x, y)) },
    Statistic { name: "percentile", arguments: 2, of: percentile },
];

fn percentile(values: &mut [f64], percents: &[f64]) -> Result<f64> {
    match percents.iter().all_equal_value() {
        Ok(percent @ 0.0..=100.0) => Ok(quantile(values, 0, percent / 100.0)),
        _ => Err(Error::UserFunctionError("percentile(x, p) takes one p from 0 to 100".into())),
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    let (unary, binary) =
        (UNARY.iter().map(|(name, _)| *name), BINARY.iter().map(|(name, _)| *name));
    let statistics = STATISTICS.iter().map(|statistic| statistic.name);
    chain!(statistics, unary, binary, ["binomial_tail", conclusions::FUNCTION, "pi", "regexp"])
}

fn number(context: &Context<'_>, position: usize) -> Result<Option<f64>> {
    let value = context.get_raw(position);
    match value {
        ValueRef::Null => Ok(None),
        ValueRef::Integer(value) => Ok(Some(value as f64)),
        ValueRef::Real(value) => Ok(Some(value)),
        ValueRef::Text(_) | ValueRef::Blob(_) => {
            let text = value.as_str().unwrap_or("a blob");
            text.parse().map(Some).map_err(|_| {
                Error::UserFunctionError(format!("expected a number, found `{text}`").into())
            })
        }
    }
}

/// What is undefined is NULL.
fn defined(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

impl Aggregate<[Vec<f64>; 2], Option<f64>> for Statistic {
    fn init(&self, _: &mut Context<'_>) -> Result<[Vec<f64>; 2]> {
        Ok(Default::default())
    }

    fn step(&self, context: &mut Context<'_>, columns: &mut [Vec<f64>; 2]) -> Result<()> {
        let second = if self.arguments == 2 { number(context, 1)? } else { None };
        if let Some(first) = number(context, 0)?.filter(|_| self.arguments == 1 || second.is_some())
        {
            columns[0].push(first);
            columns[1].extend(second);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, columns: Option<[Vec<f64>; 2]>) -> Result<Option<f64>> {
        let Some([mut x, y]) = columns.filter(|[x, _]| !x.is_empty()) else { return Ok(None) };
        Ok(defined((self.of)(&mut x, &y)?))
    }
}

const FLAGS: FunctionFlags = FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

/// Registers a function of `N` numbers, which is NULL if any of them is.
fn of_numbers<const N: usize>(
    connection: &Connection,
    name: &str,
    function: impl Fn([f64; N]) -> f64 + Send + 'static,
) -> Result<()> {
    connection.create_scalar_function(name, N as i32, FLAGS, move |context| {
        let given: Option<Vec<f64>> =
            (0..N).map(|position| number(context, position)).try_collect()?;
        Ok(given.and_then(|given| defined(function(given.try_into().ok()?))))
    })
}

pub fn register(connection: &Connection) -> Result<()> {
    UNARY.iter().try_for_each(|&(name, of)| of_numbers(connection, name, move |[x]| of(x)))?;
    BINARY
        .iter()
        .try_for_each(|&(name, of)| of_numbers(connection, name, move |[x, y]| of(x, y)))?;
    of_numbers(connection, "binomial_tail", |[hits, draws, p]| binomial_tail(hits, draws, p))?;
    conclusions::register(connection)?;
    of_numbers(connection, "pi", |[]| std::f64::consts::PI)?;
    for statistic @ &Statistic { name, arguments, .. } in STATISTICS {
        connection.create_aggregate_function(name, arguments, FLAGS, *statistic)?;
    }
    connection.create_scalar_function("regexp", 2, FLAGS, |context| {
        if context.get_raw(0) == ValueRef::Null {
            return Ok(None);
        }
        let compile = |pattern: ValueRef<'_>| anyhow::Ok(Regex::new(pattern.as_str()?)?);
        let pattern = context.get_or_create_aux(0, compile)?;
        let text: Cell = context.get(1)?;
        Ok((text != Cell::Null).then(|| pattern.is_match(&text.to_string())))
    })
}
