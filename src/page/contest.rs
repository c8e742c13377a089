//! The comparisons of a page. Their statistics are computed here, for as many pairs as are quick.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::Request;
use super::measures::Values;
use super::questions::{PageAnswer, PageQueries, flags};
use super::sides::{self, Side};
use crate::analysis::Analysis;
use crate::analysis::compare::{self, Subject};
use crate::analysis::measure::{Clock, Measure};

const FUNCTION_ROWS: usize = 50;
const MAX_INSTANCE_ROWS: usize = 50_000;
/// Work is counted in shares read, about 20 million a second. The base is compared with every other
/// side within the first limit, and any other two sides are within the second.
const MAX_WORK: [usize; 2] = [600_000_000, 25_000_000];
/// The work of asking a question, and of each run that it passes over.
const WORK_TO_START: usize = 100_000;
const WORK_PER_RUN: usize = 100;

#[derive(Serialize)]
pub struct Contest {
    sides: Vec<Side>,
    first: [usize; 2],
    /// Whether --base asked for it, so that the page opens on it.
    is_asked: bool,
    comparisons: Vec<Comparison>,
    /// The flags of `compare` besides its sides.
    arguments: Vec<String>,
    /// By name.
    measures: BTreeMap<String, Values>,
    /// The one for two sides that have no comparison.
    measure: Option<String>,
    solved: PageAnswer,
    history: Option<PageAnswer>,
}

#[derive(Serialize)]
struct Comparison {
    sides: [usize; 2],
    measure: Option<String>,
    functions: PageAnswer,
    instances: PageAnswer,
}

impl Contest {
    /// `sizes` has each run's number of functions. There is no contest of one config.
    pub fn collect(
        analysis: &Analysis,
        queries: PageQueries<'_>,
        request: &Request,
        sizes: &[i64],
    ) -> Result<Option<Self>> {
        let Some((sides, first)) =
            sides::offer(analysis, [request.base.as_deref(), request.new.as_deref()])?
        else {
            return Ok(None);
        };
        let ([metric, better], runs) = (request.measuring(), analysis.runs.iter().collect_vec());
        let usual = Measure::choose(analysis, &runs, metric.1, Clock::Cpu).ok();
        let usual = usual.map(|own| own.directed(analysis, better.1));
        let timeout = request.timeout.map(|own| own.to_string());
        let has_history =
            request.over.is_some() || runs.iter().map(|run| &run.key.config).unique().count() > 2;
        let over = ("over", request.over.as_deref());
        let mut contest = Self {
            comparisons: Vec::new(),
            arguments: [flags(&[metric, better]), queries.grouping()].concat(),
            measures: usual
                .iter()
                .map(|own| (own.name.clone(), Values::of(own, analysis)))
                .collect(),
            measure: usual.map(|own| own.name),
            is_asked: request.base.is_some(),
            solved: queries.answer("solved", 0, &[metric, ("timeout", timeout.as_deref())]),
            history: has_history.then(|| queries.answer("history", 0, &[over, metric, better])),
            sides,
            first,
        };
        let mut of_configs = HashMap::<&str, usize>::new();
        for (run, size) in runs.iter().zip(sizes) {
            *of_configs.entry(&run.key.config).or_default() +=
                WORK_PER_RUN + *size.max(&0) as usize;
        }
        let (mut work, mut rows) = (0, 0);
        for (pair, limit) in contest.pairs() {
            let configs = pair.iter().flat_map(|&own| &contest.sides[own].configs);
            work += WORK_TO_START
                + WORK_PER_RUN * runs.len()
                + configs.map(|own| of_configs[&*own.0]).sum::<usize>();
            if pair != first && (work > limit || rows > MAX_INSTANCE_ROWS) {
                break;
            }
            let comparison = contest.compare(analysis, queries, request, pair);
            rows += comparison.instances.rows.len();
            contest.comparisons.push(comparison);
        }
        Ok(Some(contest))
    }

    /// The pairs of sides, most wanted first, each with the work that may be done up to it.
    fn pairs(&self) -> impl Iterator<Item = ([usize; 2], usize)> + use<> {
        let family = |side: usize| &self.sides[side].family;
        let families = (0..self.sides.len()).into_group_map_by(|&own| family(own));
        let members = (0..self.sides.len()).map(|own| families[family(own)][0]).collect_vec();
        let base_of = |side| {
            if family(side) == family(self.first[0]) { self.first[0] } else { members[side] }
        };
        let against_base = (0..self.sides.len()).map(|own| [base_of(own), own]).collect_vec();
        let wanted = std::iter::once(self.first).chain(against_base).map(|own| (own, MAX_WORK[0]));
        let all = (0..members.len()).cartesian_product(0..members.len());
        let others = all
            .filter(move |&(a, b)| members[a] == members[b])
            .map(|own| (own.into(), MAX_WORK[1]));
        wanted.chain(others).filter(|([base, new], _)| base != new).unique_by(|own| own.0)
    }

    fn compare(
        &mut self,
        analysis: &Analysis,
        queries: PageQueries<'_>,
        request: &Request,
        sides: [usize; 2],
    ) -> Comparison {
        let configs = sides.map(|own| self.sides[own].name.clone());
        let [metric, better] = request.measuring();
        let asked = [("base", Some(&*configs[0])), ("new", Some(&*configs[1])), metric, better];
        let functions = queries.answer("compare", FUNCTION_ROWS, &asked);
        let instances =
            queries.answer("compare", 0, &[&asked[..], &[("per", Some("instance"))]].concat());
        let Request { metric, better, .. } = request.clone();
        let measure = Subject::new(analysis, compare::Request { configs, metric, better })
            .ok()
            .map(|subject| {
                let measure = subject.measure;
                let known = self
                    .measures
                    .entry(measure.name.clone())
                    .or_insert_with(|| Values::of(&measure, analysis));
                for (known, run) in known.values.iter_mut().zip(&analysis.runs) {
                    *known = known.or(measure.of(run));
                }
                measure.name
            });
        Comparison { sides, measure, functions, instances }
    }
}
