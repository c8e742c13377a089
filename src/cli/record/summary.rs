//! What `record` says at its end: how the runs ended, and a first answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::{first_answer, race, warnings};
use crate::campaign::answers::{CheckedAnswer, STATUS_WRONG_ANSWER, are_same};
use crate::campaign::ending::{STATUS_FAILED, STATUS_MEMOUT, STATUS_TIMEOUT};
use crate::campaign::run::STATUS_OK;
use crate::cli::console;
use crate::cli::errors::AlreadyReported;
use crate::output::Format;
use crate::profile::report::{ANSWER_TAG, OTHER_LOAD_TAG};
use crate::readers::extract::Extraction;
use crate::readers::recorded::output::{self, STDERR};
use crate::readers::recorded::run_file::RunFile;
use crate::record::noise;
use crate::record::plan::{Plan, Run};
use crate::record::race::{Position, Race};
use crate::record::results::SIGNAL_TAG;
use crate::record::warning::RecordWarning;
use crate::record::watcher::Limits;
use crate::store::database::Database;
use crate::wording::{count, counted, excerpt, list};

const MISSING: &str = "missing";
const EXCLUDED: &str = "excluded";
const SKIPPED: &str = "skipped";
pub const SHOWN_FAILURES: usize = 5;

/// The number of runs with each status.
#[derive(Default)]
pub struct Counts(BTreeMap<String, usize>);

impl Counts {
    pub fn add(&mut self, status: &str) {
        *self.0.entry(status.to_owned()).or_default() += 1;
    }

    pub fn of(&self, status: &str) -> usize {
        self.0.get(status).copied().unwrap_or(0)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ok_first = self.0.iter().sorted_by_key(|(status, _)| *status != STATUS_OK);
        formatter.write_str(&ok_first.map(|(status, runs)| format!("{runs} {status}")).join(", "))
    }
}

pub fn failure(plan: &Plan, file: &RunFile) -> String {
    let how = match file.tags.get(SIGNAL_TAG) {
        Some(signal) => format!("was ended by {signal}"),
        None => format!("failed with exit code {}", file.exit_code.unwrap_or_default()),
    };
    let folder = plan.settings.folder.of_run(&file.key());
    let errors = output::ending(&folder.join(STDERR));
    // A launcher may end its message with a row of dashes.
    let said = errors.lines().rfind(|line| line.contains(char::is_alphanumeric));
    let said = said.map(|line| format!(", saying {}", excerpt(line)));
    format!("{} {how}{}; see {}", file.key(), said.unwrap_or_default(), folder.display())
}

/// Whether the run ended at a limit that is lower than the one in `limits`.
fn hit_lower_limit(file: &RunFile, limits: Limits) -> bool {
    let (tag, limit) = match &*file.status {
        STATUS_TIMEOUT => ("timeout", limits.seconds),
        STATUS_MEMOUT => ("memory_limit", limits.bytes.map(|bytes| bytes as f64)),
        _ => return false,
    };
    let earlier = file.tags.get(tag).and_then(|text| text.parse::<f64>().ok());
    earlier.is_some_and(|earlier| limit.is_none_or(|limit| earlier < limit))
}

/// Covers all the plan's runs, including those from earlier commands.
#[derive(Default)]
pub struct Summary {
    counts: Counts,
    earlier: usize,
    /// Earlier runs that ended at a lower limit than this command's.
    at_lower_limits: usize,
    failing_codes: BTreeSet<i64>,
    first_failures: Vec<RunFile>,
    first_wrong_answer: Option<CheckedAnswer>,
    /// By instance: the config and the answer of each `ok` run that has one.
    answers: BTreeMap<usize, Vec<(usize, String)>>,
    /// The elapsed times of `ok` runs, by config and instance.
    times: BTreeMap<(usize, usize), Vec<f64>>,
    /// Of the timed runs that this command made on a busy machine.
    other_loads: Vec<f64>,
    /// The extractions that no run has a value for.
    unmatched: Vec<Extraction>,
    race: Option<Position>,
    /// By config, the runs that the race does not need.
    skipped: Vec<usize>,
}

impl Summary {
    pub fn of(plan: &Plan, race: Option<&Race<'_>>) -> Self {
        let mut summary = Self { unmatched: plan.settings.extractions.clone(), ..Self::default() };
        (summary.race, summary.skipped) = (race.map(Race::position), vec![0; plan.configs.len()]);
        for run in &plan.runs {
            let result = plan.result(run);
            summary.earlier += usize::from(result.is_some() && !run.is_due);
            match result {
                Some(_) if run.is_excluded => summary.counts.add(EXCLUDED),
                Some(file) => summary.add(plan, run, file),
                None if race.is_some_and(|race| !race.needs(run)) => {
                    summary.counts.add(SKIPPED);
                    summary.skipped[run.config] += 1;
                }
                None => summary.counts.add(MISSING),
            }
        }
        summary
    }

    fn add(&mut self, plan: &Plan, run: &Run, file: RunFile) {
        let (status, limits) = (plan.status(&file), plan.settings.limits);
        self.counts.add(status);
        self.at_lower_limits += usize::from(!run.is_due && hit_lower_limit(&file, limits));
        let load = file.tags.get(OTHER_LOAD_TAG).and_then(|load| load.parse::<f64>().ok());
        self.other_loads
            .extend(load.filter(|load| *load > 0.0 && run.is_due && file.usage.is_some()));
        self.unmatched.retain(|extraction| match extraction.is_of_answer() {
            true => !file.tags.contains_key(ANSWER_TAG),
            false => !matches!(file.extracted.get(extraction.text()), Some(Some(_))),
        });
        if status == STATUS_WRONG_ANSWER {
            let answers = file.answer().zip(plan.expected_answers.get(&file.instance).cloned());
            let checked = answers.map(|(answer, expected)| CheckedAnswer {
                run: file.key(),
                answer,
                expected,
            });
            self.first_wrong_answer = self.first_wrong_answer.take().or(checked);
        } else if status == STATUS_OK {
            let answer = file.answer().map(|answer| (run.config, answer));
            self.answers.entry(run.instance).or_default().extend(answer);
            let time = file.usage.map(|usage| usage.elapsed_time);
            self.times.entry((run.config, run.instance)).or_default().extend(time);
        } else if !file.tags.contains_key(SIGNAL_TAG) {
            // With these, a shell or `env` says that it could not start a program.
            self.failing_codes.extend(file.exit_code.filter(|code| ![126, 127].contains(code)));
        }
        if file.status == STATUS_FAILED && self.first_failures.len() < SHOWN_FAILURES {
            self.first_failures.push(file);
        }
    }

    pub fn say_counts(&self, plan: &Plan) {
        let earlier = match self.earlier {
            0 => String::new(),
            runs => format!("; {} there already", counted(runs, "run", "was", "were")),
        };
        let (runs, folder) = (count(plan.runs.len(), "run"), plan.settings.folder.path.display());
        console::say(&format!("{runs} in {folder}: {}{earlier}", self.counts));
        if self.at_lower_limits > 0 {
            let runs = count(self.at_lower_limits, "earlier run");
            console::note(&format!(
                "{runs} ended at a lower limit than this command's; --retry makes them again"
            ));
        }
        if self.counts.of(MISSING) > 0 {
            let flag = if plan.settings.replace { ", without --replace," } else { "" };
            console::note(&format!("the same command{flag} runs what is missing"));
        }
    }

    pub fn say_counts_if_any(&self, plan: &Plan) {
        if self.counts.of(MISSING) < plan.runs.len() {
            self.say_counts(plan);
        }
    }

    pub fn say_failures(&self, plan: &Plan) {
        self.first_failures.iter().for_each(|file| console::warning(&failure(plan, file)));
    }

    /// The instances on which two configs gave different answers.
    fn disputed_instances<'p>(&self, plan: &'p Plan) -> Vec<&'p str> {
        let is_disputed = |answers: &[(usize, String)]| {
            let differs = |(config, answer): &(usize, String)| {
                *config != answers[0].0 && !are_same(answer, &answers[0].1)
            };
            answers.iter().any(differs)
        };
        let disputed = self.answers.iter().filter(|(_, answers)| is_disputed(answers));
        disputed.map(|(instance, _)| &*plan.instances[*instance].name).collect()
    }

    /// Prints the counts, the warnings and a first answer. It fails if a run failed or is missing.
    pub fn conclude(self, plan: &Plan, database: &Database, format: Format) -> Result<()> {
        self.say_counts(plan);
        if let Some(highest_load) = self.other_loads.iter().copied().reduce(f64::max) {
            warnings::print(RecordWarning::BusyMachine {
                runs: self.other_loads.len(),
                highest_load,
            });
        }
        let disputed = self.disputed_instances(plan);
        let repeats = self.times.into_values().collect_vec();
        noise::spread_warning(&repeats).into_iter().for_each(warnings::print);
        for extraction in &self.unmatched {
            let found = match extraction.is_of_answer() {
                true => "--answer found an answer".to_owned(),
                false => format!("--extract found `{}`", extraction.name),
            };
            console::warning(&format!(
                "{found} in no run's output\n  fix: repeat the command with another expression; nothing is run again"
            ));
        }
        if let Some(position) = &self.race {
            race::conclude(plan, position, &self.skipped, format)?;
        } else if self.counts.of(STATUS_OK) > 0
            && let Err(error) = first_answer::print(plan, database, format, &disputed)
            && error.downcast_ref::<std::io::Error>().is_none()
        {
            console::note(&format!("{error:#}"));
        }
        let failed = self.counts.of(STATUS_FAILED);
        if failed > 0 {
            let if_success = (!self.failing_codes.is_empty()).then(|| {
                format!("; if exit code {} means success, add it to --ok-exit, and nothing is run again", list(&self.failing_codes, 5))
            });
            let (runs, if_success) = (count(failed, "run"), if_success.unwrap_or_default());
            console::error(&format!(
                "{runs} failed\n  fix: add --retry to run them again{if_success}"
            ));
        }
        let wrong = self.counts.of(STATUS_WRONG_ANSWER);
        if let Some(CheckedAnswer { run, answer, expected }) = &self.first_wrong_answer {
            console::error(&format!(
                "{} a wrong answer, as {run} with {} where {} is expected\n  fix: if that is only written differently, correct the feature `expected_answer` or --answer; nothing is run again",
                counted(wrong, "run", "has", "have"),
                excerpt(answer),
                excerpt(expected)
            ));
        }
        if failed + wrong + self.counts.of(MISSING) == 0 {
            Ok(())
        } else {
            Err(anyhow!(AlreadyReported))
        }
    }
}
