//! The flags of a race, and what `record` says of one.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use indicatif::HumanDuration;
use itertools::Itertools;

use crate::analysis::total::Verdict;
use crate::answer::Style::{Number, Plain, Text};
use crate::answer::{Columns, Style};
use crate::cli::console;
use crate::cli::errors::usage_error;
use crate::output::Format;
use crate::profile::metric::is_named_like_a_time;
use crate::readers::extract::Extraction;
use crate::record::plan::Plan;
use crate::record::race::{Disagreement, Position, Race, Tally, ratio};
use crate::record::race_rules::{MAX_CONFIGS, RaceRules};
use crate::record::settings::Settings;
use crate::stats::race::Standing;
use crate::wording::{count, excerpt, list};
use crate::{columns, explain};

#[derive(Args, Clone)]
#[command(next_help_heading = "Racing")]
pub struct Racing {
    /// Take the instances in a random order, and stop running a config once another is shown to be better
    ///
    /// It needs --timeout. The order depends only on the instances' names, and the race only on the
    /// runs in the folder, so you can add configs or choose another metric later. With --jobs,
    /// instances count in the order drawn, so fast runs do not decide. With --slurm, it submits
    /// waves of at least 10 instances.
    ///
    /// A config's last run has the tag `race_standing`, and `race_result` and `race_skipped` if it stopped early.
    #[arg(long, requires = "timeout")]
    race: bool,
    /// What a race is scored by: cpu_time, a whole-run metric, an event, a name of --extract, or an expression over them [default: elapsed time]
    ///
    /// With --better higher, an unfinished run gets a hundredth of the lowest value of its instance.
    ///
    /// A negative value stops the race. So does a 0 beside other values, unless it may be a rounded
    /// time.
    #[arg(long, value_name = "METRIC", requires = "race", value_parser = NonEmptyStringValueParser::new())]
    metric: Option<String>,
    /// Whether a lower or a higher metric is better; needed for an expression, and for one of your own that is no time
    #[arg(long, value_name = "WHICH", requires = "metric", ignore_case = true, value_parser = ["lower", "higher"])]
    better: Option<String>,
    /// Whether the metric is in seconds, and so is set against --timeout [default: where that is not known, the race decides only what holds either way]
    ///
    /// A metric counts as seconds on an instance where it is between 0.5 and 1.1 times the elapsed
    /// time of every finished run.
    #[arg(long, requires = "metric", ignore_case = true, value_parser = ["seconds", "other"])]
    unit: Option<String>,
}

impl Racing {
    /// None without `--race`.
    pub fn rules(&self, configs: usize, settings: &Settings) -> Result<Option<RaceRules>> {
        let is_users_metric = |metric: &String| {
            let is_metric = |extraction: &Extraction| extraction.name.eq_ignore_ascii_case(metric);
            settings.extractions.iter().any(is_metric) && !is_named_like_a_time(metric)
        };
        let Some(time_limit) = settings.limits.seconds.filter(|_| self.race) else {
            return Ok(None);
        };
        let fault = match &self.metric {
            _ if !(2..=MAX_CONFIGS).contains(&configs) => {
                format!("--race needs from 2 to {MAX_CONFIGS} configs, as from --param build=a,b,c")
            }
            None if !settings.profiler.keeps_times() => {
                "callgrind measures no times, so race with --metric instructions".to_owned()
            }
            Some(metric) if self.better.is_none() && is_users_metric(metric) => {
                format!(
                    "add --better lower or --better higher, to say which {} wins",
                    excerpt(metric)
                )
            }
            metric => {
                let says = |flag: &Option<String>, word| {
                    flag.as_ref().map(|text| text.eq_ignore_ascii_case(word))
                };
                return Ok(Some(RaceRules {
                    metric: metric.clone(),
                    is_better_higher: says(&self.better, "higher"),
                    is_in_seconds: says(&self.unit, "seconds"),
                    time_limit,
                }));
            }
        };
        Err(usage_error(fault))
    }
}

fn name(plan: &Plan, config: usize) -> String {
    excerpt(&plan.configs[config].name)
}

/// The configs that are left, best first.
pub fn short_standings(plan: &Plan, position: &Position) -> String {
    let mut live =
        position.standings.iter().filter(|standing| position.is_live[standing.contestant]);
    let Some(first) = live.next().filter(|_| position.counted > 0) else {
        return format!("{} in the race", count(plan.configs.len(), "config"));
    };
    let behind =
        live.map(|other| format!(", {} {:.2}×", name(plan, other.contestant), ratio(plan, other)));
    let (shown, others) = (behind.clone().take(2).join(""), behind.count().saturating_sub(2));
    let others = if others > 0 { format!(" and {others} more") } else { String::new() };
    let (instances, first) = (count(position.counted, "instance"), name(plan, first.contestant));
    format!("after {instances} {first} leads{shown}{others}")
}

pub fn say_standings(plan: &Plan, race: &Race<'_>) {
    console::say(&short_standings(plan, &race.position()));
}

/// A line for each config that `was_live` has and that is dropped now.
pub fn drops(plan: &Plan, was_live: &[bool], position: &Position) -> Vec<String> {
    let is_new = |standing: &&Standing| {
        was_live[standing.contestant] && !position.is_live[standing.contestant]
    };
    let line = |standing: &Standing| {
        let (config, instances) =
            (name(plan, standing.contestant), count(standing.instances, "instance"));
        let leader = name(plan, position.standings[0].contestant);
        format!("{config} is dropped after {instances}, at {:.2}× {leader}", ratio(plan, standing))
    };
    position.standings.iter().filter(is_new).map(line).collect()
}

fn headline(plan: &Plan, position: &Position) -> String {
    let first = name(plan, position.standings[0].contestant);
    let open = position.standings[1..].iter().filter(|standing| !standing.is_worse);
    let open = open.map(|standing| name(plan, standing.contestant)).collect_vec();
    let instances = count(position.counted, "instance");
    match (position.is_over, &open[..]) {
        (false, _) => format!("The race is not over: {first} leads after {instances}."),
        _ if position.tallies.iter().all(|tally| tally.with_value == 0) => {
            "No run finished, so the race has no winner.".to_owned()
        }
        (true, []) => match position.tallies[position.standings[0].contestant] {
            Tally { unfinished: 0, .. } => format!("{first} wins, after {instances}."),
            Tally { unfinished, runs, .. } => {
                format!(
                    "{first} wins by the score, with {unfinished} of its {runs} runs unfinished or wrong."
                )
            }
        },
        (true, _) if position.standings.iter().any(|standing| standing.depends_on_reading) => {
            "No single winner: the result depends on the metric's unit.\n  next  repeat the command with --unit seconds or --unit other".to_owned()
        }
        (true, _) => {
            format!("No single winner: all {instances} do not tell {first} from {}.", list(open, 3))
        }
    }
}

/// `skipped` counts each config's runs that were not made.
pub fn conclude(plan: &Plan, position: &Position, skipped: &[usize], format: Format) -> Result<()> {
    console::say(&headline(plan, position));
    let columns: Columns<(&Plan, &Position, &Standing), Style> = columns! { |(plan, position, standing)|
        config: Text = plan.configs[standing.contestant].name.as_str(),
        n: Plain = standing.instances,
        ratio: Number = ratio(plan, standing),
        verdict: Text = standing.is_worse.then(|| explain::comparison::verdict(Verdict::Slower)),
        unfinished: Plain = position.tallies[standing.contestant].unfinished,
    };
    let mut answer =
        columns.answer(position.standings.iter().map(|standing| (plan, position, standing)));
    let runs: usize = skipped.iter().sum();
    let of_config = position.tallies.iter().zip(skipped).filter(|(tally, _)| tally.runs > 0);
    let seconds: f64 =
        of_config.map(|(tally, runs)| tally.seconds / tally.runs as f64 * *runs as f64).sum();
    let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| time.as_secs() > 0);
    let time =
        time.map(|time| format!(", about {} at their configs' mean times", HumanDuration(time)));
    answer.notes.push(match runs {
        0 => "the race saved no runs".to_owned(),
        _ => format!(
            "the race saved {} of {}{}; the same command without --race makes them",
            runs,
            count(plan.runs.len(), "run"),
            time.unwrap_or_default()
        ),
    });
    let sum = |of_tally: fn(&Tally) -> usize| position.tallies.iter().map(of_tally).sum::<usize>();
    let kinds = [
        (sum(|tally| tally.without_value), "ended well without the metric"),
        (sum(|tally| tally.without_answer), "gave no answer where there is one"),
    ];
    let kinds = kinds.iter().filter(|(runs, _)| *runs > 0);
    let kinds =
        kinds.map(|(runs, text)| format!("{} that {text}", count(*runs, "run"))).join(", and ");
    answer.notes.extend((!kinds.is_empty()).then(|| format!("counted as unfinished: {kinds}")));
    console::print(format, answer)?;
    if let Some(Disagreement { instance, answers }) = &position.disagreement {
        let answers = answers
            .iter()
            .map(|(config, answer)| format!("{} answers {}", name(plan, *config), excerpt(answer)));
        console::warning(&format!(
            "the configs disagree, so a wrong answer may have won: on {}, {}\n  fix: load the feature `expected_answer` and repeat the command, which then counts wrong answers as unfinished",
            excerpt(&plan.instances[*instance].name),
            answers.format(" and ")
        ));
    }
    Ok(())
}
