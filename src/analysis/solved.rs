//! What each instance costs each config, when an unfinished run costs twice the time limit (PAR2).

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::measure::{Clock, Measure};
use crate::campaign::run::Run;
use crate::stats::LEVEL;
use crate::stats::describe::mean;
use crate::stats::moments::Moments;
use crate::wording::{count, counted, list, rounded};

/// The tag that holds a run's time limit.
const TIMEOUT_TAG: &str = "timeout";

/// The means over the repeats of one instance and config.
#[derive(Clone, Copy)]
pub struct Cost<'a> {
    pub instance: &'a str,
    pub solved: f64,
    pub par2: f64,
}

/// By config, on the instances that all configs have.
pub type Costs<'a> = BTreeMap<&'a str, Vec<Cost<'a>>>;

/// The limit that the runs were given, which only unfinished ones need.
fn stored_timeout(analysis: &Analysis, runs: &[&Run]) -> Result<f64> {
    let limits = analysis.whole_run_values()?.get(TIMEOUT_TAG);
    let unfinished = runs.iter().filter(|run| !run.is_finished()).count();
    let known = runs.iter().filter_map(|run| limits?.get(&run.id).copied());
    match known.sorted_by(f64::total_cmp).dedup().collect_vec()[..] {
        [limit] if limit > 0.0 => Ok(limit),
        _ if unfinished == 0 => Ok(f64::NAN),
        ref limits => bail!(
            "{} did not finish, and {}\n  fix: give the limit with --timeout SECONDS",
            count(unfinished, "run"),
            match limits {
                [] | [_] => "their time limit is not known".to_owned(),
                _ => format!("the runs had different time limits ({})", list(limits, 4)),
            }
        ),
    }
}

pub fn costs<'a>(
    analysis: &'a Analysis,
    metric: Option<&str>,
    timeout: Option<f64>,
) -> Result<Costs<'a>> {
    let runs = analysis.runs.iter().filter(|run| !run.is_pending()).collect_vec();
    let measure = Measure::choose(analysis, &runs, metric, Clock::Elapsed)?.not_negative(&runs)?;
    if measure.is_named_like_an_output() {
        bail!(
            "PAR2 scores a cost, and {} is better when higher\n  fix: name a time with --metric, or ask `compare`",
            measure.words()
        );
    }
    let timeout = timeout.map_or_else(|| stored_timeout(analysis, &runs), Ok)?;
    let configs = runs.iter().map(|run| &run.key.config).unique().count();
    let (mut costs, mut unshared, mut unmeasured) = (Costs::new(), Vec::new(), Vec::new());
    for of_instance in runs.chunk_by(|a, b| a.key.instance == b.key.instance) {
        let instance = of_instance[0].key.instance.as_str();
        let cost = |repeats: &[&'a Run]| {
            let par2 =
                |run: &&Run| if run.is_finished() { measure.of(run) } else { Some(2.0 * timeout) };
            let par2 = mean(&repeats.iter().map(par2).collect::<Option<Vec<_>>>()?);
            let solved =
                mean(&repeats.iter().map(|run| f64::from(run.is_finished())).collect_vec());
            Some((repeats[0].key.config.as_str(), Cost { instance, solved, par2 }))
        };
        let by_config =
            of_instance.chunk_by(|a, b| a.key.config == b.key.config).map(cost).collect_vec();
        match by_config.iter().copied().collect::<Option<Vec<_>>>() {
            _ if by_config.len() < configs => unshared.push(instance),
            None => unmeasured.push(instance),
            Some(all) => {
                all.into_iter().for_each(|(config, own)| costs.entry(config).or_default().push(own))
            }
        }
    }
    let lacks_value = format!("a finished run has no {}", measure.words());
    let gaps = [("not run under every config", unshared), (&lacks_value, unmeasured)];
    let gaps = gaps.iter().filter(|own| !own.1.is_empty());
    let gaps =
        gaps.map(|(reason, instances)| format!("{reason}: {}", list(instances, 20))).collect_vec();
    if costs.is_empty() {
        bail!(
            "no instance has a time under every config\n  cause: {}\n  fix: run the same instances, or choose the configs with --where",
            gaps.join("; ")
        );
    }
    gaps.iter().for_each(|gap| analysis.note(format!("left out, {gap}")));
    let over = |limit: f64| {
        let finished = runs.iter().filter(|run| run.is_finished());
        finished.filter(|run| measure.of(run).is_some_and(|own| own > limit)).count()
    };
    if let late @ 1.. = over(timeout) {
        analysis.note(format!(
            "counted as solved for its status `ok`, though over the time limit: {}",
            count(late, "run")
        ));
    }
    analysis.conclude(match over(2.0 * timeout) {
        0 => sentence(&costs, &measure),
        late => format!(
            "These scores reward failing, since {} more than a timeout does; give the true limit with --timeout.",
            counted(late, "finished run", "costs", "cost")
        ),
    });
    Ok(costs)
}

fn sentence(costs: &Costs<'_>, measure: &Measure) -> String {
    let par2 = |own: &[Cost<'_>]| mean(&own.iter().map(|own| own.par2).collect_vec());
    let ranked = costs.iter().sorted_by(|a, b| par2(a.1).total_cmp(&par2(b.1))).collect_vec();
    let (best, own) = ranked[0];
    let solved = (own.iter().map(|own| own.solved).sum::<f64>() * 100.0).round() / 100.0;
    let record = format!(
        "finishes {solved} of {}, with a PAR2 score of {} in {}",
        count(own.len(), "instance"),
        rounded(par2(own)),
        measure.words()
    );
    let lead = |other: &[Cost<'_>]| {
        other.iter().zip(own).map(|(a, b)| a.par2 - b.par2).collect::<Moments>().mean()
    };
    // Any config could have come first, so the level is shared among them.
    let level = LEVEL / (ranked.len() - 1).max(1) as f64;
    let is_behind = |other: &[Cost<'_>]| lead(other).p() < level;
    let tied = ranked[1..].iter().filter(|other| !is_behind(other.1)).collect_vec();
    match (ranked.get(1), tied.first()) {
        (None, _) => format!("`{best}` {record}."),
        (Some((second, other)), _) if own.len() == 1 => format!(
            "`{best}` {record}, against {} for `{second}`; `compare` judges that by the repeats.",
            rounded(par2(other))
        ),
        (Some((second, other)), None) => {
            format!(
                "`{best}` is best: it {record}, against {} for `{second}`.",
                rounded(par2(other))
            )
        }
        (_, Some((_, nearest))) => {
            let estimate = lead(nearest);
            let more = estimate.times_to_detect(estimate.value);
            let more = more.map_or("more".into(), |times| {
                format!("about {}", (times * own.len() as f64).ceil())
            });
            format!(
                "`{best}` {record}, but its lead over {} is within the scatter between instances; it would take {more} instances to settle that.",
                list(tied.iter().map(|(config, _)| format!("`{config}`")), 3)
            )
        }
    }
}
