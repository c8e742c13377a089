//! What a page needs for its speed-up curves.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::Request;
use super::questions::{PageAnswer, PageQueries, flags};
use crate::analysis::Analysis;
use crate::answer::Cell;
use crate::sql::columns::Kind;
use crate::sql::fields::Field;

#[derive(Serialize)]
pub struct Sweeps {
    series: Vec<Series>,
    effects: PageAnswer,
    /// The flags of `table` besides its axes.
    arguments: Vec<String>,
}

/// The runs along one numeric factor.
#[derive(Serialize)]
struct Series {
    over: String,
    /// A run's position, its other factors and its value.
    points: Vec<(usize, Cell, Cell)>,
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
            arguments: flags(&request.measuring()[..1]),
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
        let sql = "SELECT run_id, config, value FROM sweep_runs(:over, :metric, :better)";
        // Where this fails, so does `speedup`, which says why.
        let rows = queries.sql(sql, &asked).unwrap_or_default();
        let positions: HashMap<Cell, usize> =
            analysis.runs.iter().map(|run| Cell::Integer(run.id)).zip(0..).collect();
        let point =
            |row: &Vec<Cell>| Some((*positions.get(&row[0])?, row[1].clone(), row[2].clone()));
        Self {
            over: over.to_owned(),
            points: rows.iter().filter_map(point).collect(),
            speedup: queries.answer("speedup", 1, &asked),
            functions: queries.answer("speedup", 0, &[asked[0], ("per", Some("function"))]),
        }
    }
}
