//! The canned questions that a page shows, and the subsets of its runs that each is asked about.
//!
//! Every question is asked about all the runs. The subsets get as much work as its priority allows.
//! Work is estimated, and not timed, so that the same database always gives the same page.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::answers::{PageAnswer, PageQueries, flags};
use super::asked::{Asked, Priority};
use super::fixed_clock::FixedClock;
use super::subsets::Subset;
use super::worker::Worker;
use crate::analysis::selection::Selection;
use crate::campaign::run::Run;
use crate::sql::{Options, Session, catalogue};

/// The work of each run besides its shares, in the unit of [`Asked::work`].
const WORK_PER_RUN: usize = 50;
/// The answers about subsets are kept up to this many cells in all.
const MAX_CELLS: usize = 400_000;
const MAX_THREADS: usize = 4;
/// Each thread reads all the runs. To bound memory, more than two threads are used only if the threads
/// times the runs stay within this.
const MAX_RUNS_OF_THREADS: usize = 12_000;

/// The most work that the questions of each priority may do on subsets.
const BUDGETS: [(Priority, usize); 4] = [
    (Priority::Verdict, 200_000_000),
    (Priority::Test, 30_000_000),
    (Priority::Detail, 28_000_000),
    (Priority::Extra, 8_000_000),
];
/// Details and extras get only what all the other work leaves of this.
const MAX_WORK_WITH_DETAILS: usize = 120_000_000;

/// A position in the page's questions.
pub type QuestionId = usize;

#[derive(Serialize)]
pub struct PageQuestion {
    /// What follows `hotspotdb query` for any selection, with the flags that keep the page's clock.
    arguments: Vec<String>,
    /// The help on each column.
    columns: BTreeMap<String, String>,
    /// The first is about all the runs.
    answers: Vec<PageAnswer>,
}

/// One question about some runs, with the `--metric` that it needs to keep its clock.
struct Job {
    question: QuestionId,
    subset: Option<usize>,
    metric: Option<String>,
}

pub struct Questions<'s> {
    selection: &'s Selection,
    pub queries: PageQueries<'s>,
    /// Each run's number of functions.
    sizes: Vec<usize>,
    requests: IndexMap<Vec<String>, Asked>,
    /// Of asking each question so far about all the runs.
    pub work: usize,
}

impl<'s> Questions<'s> {
    pub fn new(selection: &'s Selection, queries: PageQueries<'s>) -> Result<Self> {
        let size = |run: &Run| Ok(selection.source.snapshot.weights(run.id)?.len());
        let sizes = selection.runs.iter().map(size).collect::<Result<_>>()?;
        Ok(Self { selection, queries, sizes, requests: IndexMap::new(), work: 0 })
    }

    pub fn add(&mut self, request: Asked) -> QuestionId {
        let key = [vec![request.name.to_owned()], flags(&request.arguments(None))].concat();
        if let Some(known) = self.requests.get_index_of(&key) {
            return known;
        }
        self.work += self.work_of(&request, &self.runs_of(&request, None).concat());
        self.requests.insert_full(key, request).0
    }

    fn work_of(&self, request: &Asked, runs: &[usize]) -> usize {
        let shares: usize = runs.iter().map(|&run| self.sizes[run]).sum();
        let [to_start, per_share] = request.work();
        to_start + WORK_PER_RUN * (self.sizes.len() + runs.len()) + shares * per_share
    }

    /// The positions of the runs that its answer rests on, by side.
    fn runs_of(&self, request: &Asked, subset: Option<&Subset>) -> Vec<Vec<usize>> {
        let is_selected =
            |run: &usize| subset.is_none_or(|subset| subset.runs.binary_search(run).is_ok());
        match (&request.sides, subset) {
            (Some(sides), _) => sides
                .iter()
                .map(|side| side.iter().copied().filter(is_selected).collect())
                .collect(),
            (None, Some(subset)) => vec![subset.runs.clone()],
            (None, None) => vec![(0..self.sizes.len()).collect()],
        }
    }

    /// The jobs on subsets, most wanted first.
    fn plan(&self, subsets: &[Subset], has_failed: impl Fn(QuestionId) -> bool) -> Vec<Job> {
        let priority_of = |id: QuestionId| {
            let request = &self.requests[id];
            (!(has_failed(id) && request.fails_on_subsets_too())).then_some(request.priority)
        };
        let config = |run: &usize| &self.selection.runs[*run].key.config;
        let (mut jobs, mut earlier_work) = (Vec::new(), self.work);
        for (priority, mut budget) in BUDGETS {
            if matches!(priority, Priority::Detail | Priority::Extra) {
                budget = budget.min(MAX_WORK_WITH_DETAILS.saturating_sub(earlier_work));
            }
            let questions = (0..self.requests.len())
                .filter(|&id| priority_of(id) == Some(priority))
                .collect_vec();
            let (mut work, mut seen) = (0, HashSet::new());
            for ((position, subset), &question) in
                subsets.iter().enumerate().cartesian_product(&questions)
            {
                let request = &self.requests[question];
                let sides = self.runs_of(request, Some(subset));
                let (runs, whole) =
                    (sides.concat(), request.sides.as_ref().map(|[a, b]| a.len() + b.len()));
                if sides.iter().any(Vec::is_empty)
                    || whole == Some(runs.len())
                    || request.ranks_configs() && runs.iter().map(config).all_equal()
                {
                    continue;
                }
                let cost = self.work_of(request, &runs);
                if !seen.insert((question, runs)) {
                    continue;
                }
                if work + cost > budget {
                    break;
                }
                work += cost;
                let metric = match &request.clock {
                    Some(clock) => clock.metric_for(self.selection, &sides),
                    None => Some(None),
                };
                jobs.extend(metric.map(|metric| Job { question, subset: Some(position), metric }));
            }
            earlier_work += work;
        }
        jobs
    }

    /// Answers them on several threads. The calling thread does `meanwhile`, and then helps them.
    pub fn answer<T>(
        self,
        subsets: &[Subset],
        meanwhile: impl FnOnce() -> Result<T>,
    ) -> Result<(Vec<PageQuestion>, T)> {
        let of_all =
            (0..self.requests.len()).map(|question| Job { question, subset: None, metric: None });
        let mut outcome = Err(anyhow!("the page's data was not collected"));
        let wholes =
            self.run(&of_all.collect_vec(), subsets, Box::new(|| outcome = meanwhile()))?;
        let jobs = self.plan(subsets, |question| wholes[question].error.is_some());
        let answers = self.run(&jobs, subsets, Box::new(|| ()))?;
        let question = |(request, whole): (&Asked, PageAnswer)| {
            let columns =
                catalogue::find(request.name).into_iter().flat_map(|found| &found.columns);
            let metric = request.clock.as_ref().map(FixedClock::flag_value);
            PageQuestion {
                arguments: self.queries.words(request.name, &request.arguments(metric)),
                columns: columns
                    .map(|column| (column.heading.name.clone(), column.about.clone()))
                    .collect(),
                answers: vec![whole],
            }
        };
        let (mut questions, mut cells) =
            (self.requests.values().zip(wholes).map(question).collect_vec(), 0);
        for (job, answer) in jobs.iter().zip(answers) {
            cells += answer.rows.iter().map(Vec::len).sum::<usize>();
            if cells <= MAX_CELLS {
                questions[job.question].answers.push(answer);
            }
        }
        Ok((questions, outcome?))
    }

    /// The answer of each job.
    fn run(
        &self,
        jobs: &[Job],
        subsets: &[Subset],
        meanwhile: Box<dyn FnOnce() + '_>,
    ) -> Result<Vec<PageAnswer>> {
        // A session reads its runs again whenever the selection or the grouping changes.
        let order = (0..jobs.len())
            .sorted_by_key(|&job| (jobs[job].subset, self.requests[jobs[job].question].name));
        let order = order.collect_vec();
        let of_one_subset =
            |a: &usize, b: &usize| jobs[*a].subset.is_some() && jobs[*a].subset == jobs[*b].subset;
        let (batches, next) = (order.chunk_by(of_one_subset).collect_vec(), AtomicUsize::new(0));
        let PageQueries { session, options, source } = self.queries;
        let (database, requests, runs) = (session.database(), &self.requests, &self.selection.runs);
        let work = |session: &Session| {
            let mut answers = Vec::new();
            let take = || batches.get(next.fetch_add(1, Ordering::Relaxed)).copied();
            for &position in std::iter::from_fn(take).flatten() {
                let Job { question, subset, metric } = &jobs[position];
                let run_ids = subset
                    .map(|subset| subsets[subset].runs.iter().map(|&run| runs[run].id).collect());
                let options = &Options { run_ids, ..options.clone() };
                let (request, queries) =
                    (&requests[*question], PageQueries { session, options, source });
                let answer = queries.answer(
                    request.name,
                    request.limit,
                    &request.arguments(metric.as_deref()),
                );
                answers.push((position, PageAnswer { subset: *subset, ..answer }));
            }
            anyhow::Ok(answers)
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = (MAX_RUNS_OF_THREADS / runs.len()).clamp(2, MAX_THREADS).min(cores);
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (1..threads).map(|_| Worker::start(scope, database, work)).try_collect()?;
            meanwhile();
            let mut answers = work(session)?;
            for worker in workers {
                answers.extend(worker.finish()?);
            }
            answers.sort_by_key(|(position, _)| *position);
            Ok(answers.into_iter().map(|(_, answer)| answer).collect())
        })
    }
}
