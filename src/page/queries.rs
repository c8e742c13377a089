//! Asks the canned questions that an HTML report shows.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::data::{PageData, Trend};
use crate::analysis::{advice, folded};
use crate::answer::{Answer, Cell, Row};
use crate::campaign::run::{DEFAULT_CONFIG, RunKey};
use crate::sql::question::Question;
use crate::sql::{By, Options, Session, catalogue};
use crate::store::Snapshot;

const RANKED_ROWS: usize = 25;
const DETAIL_ROWS: usize = 10;
const MAX_TRENDS: usize = 4;
const MAX_COMPARISONS: usize = 3;

struct PageQueries<'s> {
    session: &'s Session,
    options: &'s Options,
}

impl PageData {
    pub fn collect(session: &Session, options: &Options) -> Result<Self> {
        let _lock = session.lock()?;
        let queries = PageQueries { session, options };
        let top = queries.ask("top", RANKED_ROWS, &[])?;
        let analysis = session.analysis(options, Snapshot::open)?;
        let target = advice::first_target(&analysis, RANKED_ROWS)?;
        let ranking = analysis.ranking()?;
        let first = target.rank.map(|rank| ranking.groups[rank].group);
        let whatif = first.map(|group| {
            queries.ask("whatif", 1, &[("function", &analysis.label(group)?.qualified())])
        });
        let costliest = ranking.groups.iter().min_by(|a, b| b.weight.total_cmp(&a.weight));
        let costliest = match costliest.and_then(|own| Some((own.group, ranking.total_share(own)?)))
        {
            Some((group, share))
                if first != Some(group) && advice::caveat(&analysis, group)?.is_none() =>
            {
                Some((analysis.name(group)?, share))
            }
            _ => None,
        };
        drop(analysis);
        let instances = queries.instances()?;
        let mut omitted = Vec::new();
        let mut section = |title, outcome: Result<Answer>| {
            outcome.map_err(|error| omitted.push((title, format!("{error:#}")))).ok()
        };
        let correlations = section("Features", queries.ask("correlate", 0, &[("functions", "10")]));
        let cpi = section("CPI", queries.ask("cpi", DETAIL_ROWS, &[]));
        let bottlenecks = section("Bottlenecks", queries.ask("bottlenecks", DETAIL_ROWS, &[]));
        let runs = session.selected_runs(options, &mut Vec::new())?;
        let configs = configs_by_coverage(&runs);
        let compare = |new: &String| {
            Some((
                configs[0].clone(),
                new.clone(),
                section("Comparison", queries.compare(&configs[0], new))?,
            ))
        };
        let comparisons =
            configs.iter().skip(1).filter_map(compare).take(MAX_COMPARISONS).collect();
        let trends = correlations
            .as_ref()
            .map(|tests| queries.trends(tests, &top, &instances))
            .transpose()?
            .unwrap_or_default();
        if correlations.is_some() && trends.is_empty() {
            omitted
                .extend(correlations.and_then(|tests| tests.lead).map(|lead| ("Features", lead)));
        }
        let stacks =
            session.analysis(options, Snapshot::open).and_then(|analysis| folded::merge(&analysis));
        let stacks =
            stacks.map_err(|error| omitted.push(("Flame graph", format!("{error:#}")))).ok();
        let flags = [("--config", &options.config), ("--where", &options.condition)];
        Ok(PageData {
            selection: flags
                .iter()
                .filter_map(|(flag, value)| Some(format!("{flag} {}", value.as_ref()?)))
                .collect(),
            row_noun: if options.by.is_of_functions() { "function" } else { options.by.name() },
            runs: runs.len(),
            whatif: whatif.transpose()?,
            target,
            costliest,
            coverage: queries.ask("coverage", 0, &[])?,
            shares: queries.shares(&top, &instances)?,
            omitted: omitted.into_iter().unique().collect(),
            top,
            instances,
            trends,
            cpi,
            bottlenecks,
            stacks,
            comparisons,
        })
    }
}

/// The default config first, then those with the most instances, which make the most pairs.
fn configs_by_coverage(runs: &[RunKey]) -> Vec<String> {
    let instances = runs
        .iter()
        .map(|run| (&run.config, &run.instance))
        .unique()
        .counts_by(|(config, _)| config);
    let order = |&(config, instances): &(&String, usize)| {
        (config != DEFAULT_CONFIG, Reverse(instances), config.clone())
    };
    instances.into_iter().sorted_by_key(order).map(|(config, _)| config.clone()).collect()
}

fn label(answer: &Answer, row: &Row) -> [Cell; 2] {
    ["function", "module"].map(|column| answer.cell(row, column).clone())
}

impl PageQueries<'_> {
    fn ask(&self, name: &str, limit: usize, arguments: &[(&str, &str)]) -> Result<Answer> {
        let question = catalogue::find(name).context("no such question")?;
        let mut options = Options { limit, ..self.options.clone() };
        if !question.takes_by {
            options.by = By::Function;
        }
        for parameter in &question.parameters {
            let given =
                arguments.iter().find(|(name, _)| *name == parameter.name).map(|(_, text)| *text);
            if let Some(text) = given.or(question.defaults.get(&parameter.name).map(String::as_str))
            {
                options.parameters.insert(
                    parameter.name.clone(),
                    parameter.kind.parse(text).map_err(anyhow::Error::msg)?,
                );
            }
        }
        let mut answer = self.session.collect(question, &options)?;
        if answer.rows.is_empty() && name != "coverage" {
            bail!(question.empty.clone().unwrap_or_default());
        }
        answer.notes.retain(|note| !note.contains("--limit"));
        Ok(answer)
    }

    /// Configs are often builds, so their functions are matched by name.
    fn compare(&self, base: &str, new: &str) -> Result<Answer> {
        let by = if self.options.by == By::Function { By::Name } else { self.options.by };
        PageQueries { options: &Options { by, ..self.options.clone() }, ..*self }.ask(
            "compare",
            DETAIL_ROWS,
            &[("base", base), ("new", new)],
        )
    }

    fn sql(&self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.session.collect(&Question::parse("SQL", sql)?, self.options)?.rows)
    }

    fn instances(&self) -> Result<Vec<(String, String)>> {
        let clustered = "SELECT instance, medoid FROM instance_clusters ORDER BY count(*) OVER (PARTITION BY medoid) DESC, medoid, instance";
        // Too few instances for clusters are still worth a map.
        let rows = self
            .sql(clustered)
            .or_else(|_| self.sql("SELECT instance, '' FROM selected_instances"))?;
        Ok(rows.iter().map(|row| (row[0].to_string(), row[1].to_string())).collect())
    }

    fn shares(&self, top: &Answer, instances: &[(String, String)]) -> Result<Vec<Vec<f64>>> {
        let sql = format!(
            "SELECT s.function, s.module, instance, share FROM (SELECT * FROM mean_shares LIMIT {RANKED_ROWS}) AS f
             CROSS JOIN instance_shares AS s ON s.function IS f.function AND s.module IS f.module
             "
        );
        let columns: HashMap<&str, usize> = instances
            .iter()
            .enumerate()
            .map(|(column, (name, _))| (name.as_str(), column))
            .collect();
        let labels = top.rows.iter().map(|row| label(top, row)).collect_vec();
        let mut shares = vec![vec![0.0; instances.len()]; labels.len()];
        for row in self.sql(&sql)? {
            if let Some((rank, column)) = labels
                .iter()
                .position(|label| *label == row[..2])
                .zip(columns.get(&*row[2].to_string()))
            {
                shares[rank][*column] = row[3].number().unwrap_or_default();
            }
        }
        Ok(shares)
    }

    /// The strongest correlations, with no feature or function twice.
    fn trends(
        &self,
        tests: &Answer,
        top: &Answer,
        instances: &[(String, String)],
    ) -> Result<Vec<Trend>> {
        let (mut trends, mut rows_used) = (Vec::<Trend>::new(), HashSet::new());
        for test in tests.rows.iter().filter(|test| *tests.cell(test, "finding") != Cell::Null) {
            let feature = tests.cell(test, "feature").to_string();
            let Some(row) = top.rows.iter().position(|row| label(top, row) == label(tests, test))
            else {
                continue;
            };
            if trends.len() == MAX_TRENDS
                || trends.iter().any(|trend| trend.feature == feature)
                || !rows_used.insert(row)
            {
                continue;
            }
            let question =
                Question::parse("SQL", "SELECT instance, value FROM features WHERE name = :name")?;
            let parameters = [("name".to_owned(), feature.as_str().into())].into();
            let rows = self
                .session
                .collect(&question, &Options { parameters, ..Options::default() })?
                .rows;
            let mut known: HashMap<String, Cell> =
                rows.into_iter().map(|row| (row[0].to_string(), row[1].clone())).collect();
            let values = instances
                .iter()
                .map(|(name, _)| known.remove(name).unwrap_or(Cell::Null))
                .collect();
            let [n, rho, q, finding, basis] = ["n", "rho", "q", "finding", "basis"]
                .map(|column| tests.cell(test, column).clone());
            let finding = format!("{finding} {basis}").trim_end().to_owned();
            trends.push(Trend { row, feature, values, n, rho, q, finding });
        }
        Ok(trends)
    }
}
