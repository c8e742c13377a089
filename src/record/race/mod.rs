//! Decides which runs of a plan a race still needs. That follows from the runs in the folder alone,
//! taken in the order drawn, so a race goes on after any interruption and in any process.

mod metric;
mod scores;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::plan::{Plan, Run};
use super::race_rules::RaceRules;
use crate::campaign::answers::{are_same, is_known};
use crate::campaign::race::{
    DROPPED, Placing, RESULT_TAG, SKIPPED_TAG, STANDING_TAG, Scoring, WON,
};
use crate::campaign::run::STATUS_OK;
use crate::profile::report::Tags;
use crate::stats::race::{Contest, Standing};
use crate::wording::excerpt;
pub use metric::Compute;
use scores::{READINGS, Score};

/// A program may give up without printing the metric. If this many runs of a config end well and none
/// has it, the metric is at fault.
const MAX_RUNS_WITHOUT_VALUE: usize = 3;
/// A wave has at least this many instances, and half as many as have counted so far.
const SMALLEST_WAVE: usize = 10;

pub struct Race<'p> {
    plan: &'p Plan,
    rules: &'p RaceRules,
    compute: Compute,
    /// The runs of each instance, in the order drawn.
    rounds: Vec<&'p [Run]>,
    state: Mutex<State>,
}

struct State {
    contest: Contest,
    /// The first runs of the next round, without those of dropped configs.
    ended: Vec<Ended>,
    tallies: Vec<Tally>,
    has_answers: bool,
    disagreement: Option<Disagreement>,
}

struct Ended {
    score: Score,
    answer: Option<String>,
}

/// Of a config's runs that have counted.
#[derive(Clone, Default)]
pub struct Tally {
    pub runs: usize,
    pub seconds: f64,
    pub with_value: usize,
    /// They ended well and lack the metric, so they count as unfinished.
    pub without_value: usize,
    /// The same for the lack of an answer that is known to exist.
    pub without_answer: usize,
    pub unfinished: usize,
}

/// The first instance on which finished runs of two configs gave different answers. A run with another
/// answer than the expected one is not finished.
#[derive(Clone)]
pub struct Disagreement {
    pub instance: usize,
    /// Two configs, each with its answer.
    pub answers: [(usize, String); 2],
}

/// A race at one moment.
pub struct Position {
    pub standings: Vec<Standing>,
    pub is_live: Vec<bool>,
    pub counted: usize,
    pub is_over: bool,
    pub tallies: Vec<Tally>,
    pub disagreement: Option<Disagreement>,
}

/// In the metric's own direction, as `compare` gives it.
pub fn ratio(plan: &Plan, standing: &Standing) -> f64 {
    let is_better_higher = plan.race.as_ref().is_some_and(RaceRules::prefers_higher);
    if is_better_higher { standing.ratio.recip() } else { standing.ratio }
}

impl<'p> Race<'p> {
    /// None if the plan is no race.
    pub fn of(plan: &'p Plan, compute: Compute) -> Option<Self> {
        let rules = plan.race.as_ref()?;
        let rounds = plan.runs.chunk_by(|a, b| a.instance == b.instance).collect_vec();
        let contest = Contest::new(plan.configs.len(), rounds.len(), READINGS);
        let tallies = vec![Tally::default(); plan.configs.len()];
        let state = Mutex::new(State {
            contest,
            ended: Vec::new(),
            tallies,
            has_answers: false,
            disagreement: None,
        });
        Some(Self { plan, rules, compute, rounds, state })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts the instances whose runs have all ended, up to the first that lacks one.
    pub fn advance(&self) -> Result<()> {
        let state = &mut *self.state();
        while !state.contest.is_over() {
            let round = self.rounds[state.contest.counted()];
            let live = round.iter().filter(|run| state.contest.is_live(run.config));
            for run in live.skip(state.ended.len()).collect_vec() {
                let Some(ended) = self.read(run, &mut state.tallies[run.config])? else {
                    return Ok(());
                };
                state.ended.push(ended);
            }
            self.count(round[0].instance, state)?;
        }
        state
            .tallies
            .iter()
            .enumerate()
            .try_for_each(|(config, tally)| self.check_metric(config, tally, 1))
    }

    /// None if the run has no result yet. After an error, `tally` is as before.
    fn read(&self, run: &Run, tally: &mut Tally) -> Result<Option<Ended>> {
        let Some(file) = self.plan.result(run) else { return Ok(None) };
        let is_finished = self.plan.status(&file) == STATUS_OK;
        let (metric, folder) =
            (self.rules.metric.as_deref(), self.plan.settings.folder.of_run(&file.key()));
        let found =
            is_finished.then(|| metric::find(metric, &file, &folder, self.compute)).flatten();
        if found.as_ref().is_some_and(|found| found.is_expression)
            && self.rules.is_better_higher.is_none()
        {
            bail!(
                "the race does not know which {} wins\n  fix: repeat the command with --better lower or --better higher; nothing is run again",
                excerpt(metric.unwrap_or_default())
            );
        }
        let (value, elapsed_time) =
            (found.map(|found| found.value), file.usage.map(|usage| usage.elapsed_time));
        if let Some(negative) = value.map(|value| value.number).filter(|number| *number < 0.0) {
            bail!(
                "{} is {negative} in {}\n  cause: a race is scored by a geometric mean, which takes no negative values\n  fix: repeat the command with another --metric; nothing is run again",
                excerpt(metric.unwrap_or_default()),
                file.key()
            );
        }
        let with_run = Tally {
            runs: tally.runs + 1,
            seconds: tally.seconds + elapsed_time.unwrap_or(0.0),
            with_value: tally.with_value + usize::from(value.is_some()),
            without_value: tally.without_value + usize::from(is_finished && value.is_none()),
            ..tally.clone()
        };
        self.check_metric(run.config, &with_run, MAX_RUNS_WITHOUT_VALUE)?;
        *tally = with_run;
        let value = value.filter(|_| elapsed_time.is_none_or(|time| time <= self.rules.time_limit));
        let score = Score { config: run.config, value, elapsed_time };
        Ok(Some(Ended { score, answer: file.answer().filter(|_| is_finished) }))
    }

    fn check_metric(&self, config: usize, tally: &Tally, max_without_value: usize) -> Result<()> {
        if tally.with_value == 0 && tally.without_value >= max_without_value {
            bail!(
                "no finished run of {} has {}, so the race cannot be scored\n  fix: repeat the command with another --metric or --extract; nothing is run again",
                excerpt(&self.plan.configs[config].name),
                self.rules.metric.as_deref().map_or("an elapsed time".to_owned(), excerpt)
            );
        }
        Ok(())
    }

    fn count(&self, instance: usize, state: &mut State) -> Result<()> {
        if scores::has_exact_zero(
            &state.ended.iter().map(|run| run.score).collect_vec(),
            self.rules,
        ) {
            let metric = self.rules.metric.as_deref().unwrap_or_default();
            bail!(
                "{} is 0 in some runs of {}\n  cause: a race is scored by a geometric mean, in which 0 has no ratio to other values\n  fix: repeat the command with a constant added, as in --metric '{metric} + 1'; nothing is run again",
                excerpt(metric),
                excerpt(&self.plan.instances[instance].name)
            );
        }
        let mut ended = std::mem::take(&mut state.ended);
        let is_answered = ended.iter().any(|run| run.answer.is_some());
        state.has_answers |= is_answered;
        // A program that gives up may exit as if it had finished.
        let expected = self.plan.expected_answers.get(&self.plan.instances[instance].name);
        let needs_answer =
            is_answered || state.has_answers && expected.is_some_and(|text| is_known(text));
        for Ended { score, answer } in &mut ended {
            let tally = &mut state.tallies[score.config];
            tally.without_answer +=
                usize::from(score.value.take_if(|_| needs_answer && answer.is_none()).is_some());
            tally.unfinished += usize::from(score.value.is_none());
        }
        let runs = ended.iter().map(|run| run.score).collect_vec();
        state.contest.add(&scores::costs(&runs, self.plan.configs.len(), self.rules));
        let mut answers = ended.into_iter().filter_map(|run| Some((run.score.config, run.answer?)));
        if state.disagreement.is_none()
            && let Some(first) = answers.next()
            && let Some(other) =
                answers.find(|other| other.0 != first.0 && !are_same(&other.1, &first.1))
        {
            state.disagreement = Some(Disagreement { instance, answers: [first, other] });
        }
        Ok(())
    }

    /// Whether the run is still to be made. One that was to replace an earlier result always is, since
    /// questions would go on reading that.
    pub fn needs(&self, run: &Run) -> bool {
        run.is_remade || self.may_count(run)
    }

    fn may_count(&self, run: &Run) -> bool {
        let contest = &self.state().contest;
        !contest.is_over() && contest.is_live(run.config)
    }

    /// The runs to make before the race is looked at again.
    pub fn next_wave(&self) -> Result<Vec<&'p Run>> {
        self.advance()?;
        let Position { counted, is_over, .. } = self.position();
        let end = if is_over { usize::MAX } else { counted + SMALLEST_WAVE.max(counted / 2) };
        let rounds = self.rounds.iter().take(end).skip(if is_over { 0 } else { counted });
        let runs = rounds.flat_map(|round| *round);
        Ok(runs.filter(|run| self.needs(run) && self.plan.result(run).is_none()).collect())
    }

    pub fn position(&self) -> Position {
        let State { contest, tallies, disagreement, .. } = &*self.state();
        Position {
            standings: contest.standings(),
            is_live: (0..tallies.len()).map(|config| contest.is_live(config)).collect(),
            counted: contest.counted(),
            is_over: contest.is_over(),
            tallies: tallies.clone(),
            disagreement: disagreement.clone(),
        }
    }

    /// By config.
    fn placings(&self, position: &Position) -> HashMap<usize, Placing> {
        let Position { standings, is_live, tallies, is_over, .. } = position;
        let rows = standings
            .iter()
            .map(|row| (&self.plan.configs[row.contestant].name, row.instances, row.ratio));
        let rows = format!("{:?} {:?}", self.rules.metric, rows.collect_vec());
        let scoring = Scoring {
            id: format!("{:016x}", xxh3_64(rows.as_bytes())),
            configs: standings.len(),
            metric: self.rules.metric.clone(),
            is_better_higher: self.rules.prefers_higher(),
            is_over: *is_over,
        };
        let placing = |(place, standing): (usize, &Standing)| Placing {
            place,
            instances: standing.instances,
            ratio: Some(ratio(self.plan, standing)),
            is_worse: standing.is_worse,
            is_dropped: !is_live[standing.contestant],
            unfinished: tallies[standing.contestant].unfinished,
            scoring: scoring.clone(),
        };
        (1..).zip(standings).map(|row| (row.1.contestant, placing(row))).collect()
    }

    /// Tags the last run that counted of each config, so that the database knows the standings, and why
    /// any later runs are absent. Returns the runs whose files have changed.
    pub fn mark_last_runs(&self) -> Result<Vec<&'p Run>> {
        let (position, mut changed) = (self.position(), Vec::new());
        let repeats = self.rounds[0].len() / self.plan.configs.len();
        let placings = self.placings(&position);
        for (number, run) in (1..)
            .zip(&self.rounds)
            .flat_map(|(number, round)| round.iter().map(move |run| (number, run)))
        {
            let (mut marks, skipped) = (Tags::new(), (self.rounds.len() - number) * repeats);
            let placing = &placings[&run.config];
            let is_last = number == placing.instances && run.repeat as usize == repeats;
            if is_last {
                marks.insert(STANDING_TAG.to_owned(), serde_json::to_string(placing)?);
            }
            if is_last && skipped > 0 && !self.may_count(run) {
                let result = if position.is_live[run.config] { WON } else { DROPPED };
                marks.insert(RESULT_TAG.to_owned(), result.to_owned());
                marks.insert(SKIPPED_TAG.to_owned(), skipped.to_string());
            }
            if (run.has_race_result || !marks.is_empty()) && self.plan.set_race_marks(run, marks)? {
                changed.push(run);
            }
        }
        Ok(changed)
    }
}
