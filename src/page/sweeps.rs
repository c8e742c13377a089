//! What a page needs for its speed-up curves and its grid.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;
use serde::Serialize;
use serde_json::{Value, json};

use super::Request;
use super::questions::{PageAnswer, PageQueries, flags};
use crate::analysis::Analysis;
use crate::analysis::measure::{Clock, Measure};
use crate::answer::Cell;
use crate::sql::fields::{Field, Kind};

#[derive(Serialize)]
pub struct Sweeps {
    series: Vec<Series>,
    effects: PageAnswer,
    /// Each run's value and weight in a grid, or why there are none.
    cells: Value,
}

/// The runs along one numeric factor.
#[derive(Serialize)]
struct Series {
    over: String,
    words: Cell,
    direction: Cell,
    /// A run's position, its other factors, its value and its time.
    points: Vec<(usize, Cell, Cell, Cell)>,
    speedup: PageAnswer,
    functions: PageAnswer,
}

impl Sweeps {
    pub fn collect(
        analysis: &Analysis,
        queries: PageQueries<'_>,
        request: &Request,
        fields: &[Field],
    ) -> Self {
        static WORKERS: LazyLock<Regex> = LazyLock::new(|| {
            let words = "thread|core|cpu|rank|proc|processe|task|node|gpu|worker|job";
            Regex::new(&format!("(?i-u)^(np|(\\w+_|n|num)?({words})s)$"))
                .expect("the pattern is valid")
        });
        let counts_workers =
            |field: &Field| field.kind != Kind::Feature && WORKERS.is_match(&field.name);
        let varies_within_an_instance = |field: &Field| {
            let runs = analysis.runs.iter().map(|run| &run.key.instance).zip(&field.codes);
            runs.filter(|own| *own.1 >= 0).tuple_windows().any(|(a, b)| a.0 == b.0 && a.1 != b.1)
        };
        let swept = fields.iter().filter(|own| {
            own.numbers.as_ref().is_some_and(|numbers| numbers[0] > 0.0)
                && (own.is_factor || counts_workers(own))
                && varies_within_an_instance(own)
        });
        let names = swept.sorted_by_key(|own| !counts_workers(own)).map(|own| &own.name).unique();
        Self {
            series: names.map(|over| Series::collect(analysis, queries, request, over)).collect(),
            effects: queries.answer("effects", 0, &request.measuring()),
            cells: cells(analysis, request).unwrap_or_else(|error| format!("{error:#}").into()),
        }
    }
}

impl Series {
    fn collect(
        analysis: &Analysis,
        queries: PageQueries<'_>,
        request: &Request,
        over: &str,
    ) -> Self {
        let [metric, better] = request.measuring();
        let asked = [("over", Some(over)), metric, better];
        let sql = "SELECT run_id, config, value, time, metric, direction FROM sweep_runs(:over, :metric, :better)";
        // Where this fails, so does `speedup`, which says why.
        let rows = queries.sql(sql, &asked).unwrap_or_default();
        let positions: HashMap<Cell, usize> =
            analysis.runs.iter().map(|run| Cell::Integer(run.id)).zip(0..).collect();
        let point = |row: &Vec<Cell>| {
            Some((*positions.get(&row[0])?, row[1].clone(), row[2].clone(), row[3].clone()))
        };
        let [words, direction] =
            [4, 5].map(|column| rows.first().map_or(Cell::Null, |row| row[column].clone()));
        Self {
            over: over.to_owned(),
            words,
            direction,
            points: rows.iter().filter_map(point).collect(),
            speedup: queries.answer("speedup", 1, &asked),
            functions: queries.answer("speedup", 0, &[asked[0], ("per", Some("function"))]),
        }
    }
}

fn cells(analysis: &Analysis, request: &Request) -> Result<Value> {
    let ([metric, _], runs) = (request.measuring(), analysis.runs.iter().collect_vec());
    let measure = Measure::choose(analysis, &runs, metric.1, Clock::Elapsed)?;
    let counted =
        runs.iter().copied().filter(|run| measure.of_finished(run).is_some()).collect_vec();
    let weight = measure.pooling_weight(analysis, &counted)?;
    Ok(json!({
        "arguments": flags(&[metric]),
        "words": format!("the {} of {}", if measure.adds() { "mean" } else { "weighted mean" }, measure.words()),
        "values": runs.iter().map(|run| measure.of_finished(run)).collect_vec(),
        "weights": runs.iter().map(|run| weight(run)).collect_vec(),
    }))
}
