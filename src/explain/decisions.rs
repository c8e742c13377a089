//! The conclusions of `history`, `solved` and `noise`.

use itertools::Itertools;

use super::answers;
use super::comparison::{ADD_RUNS, explained, hindered, of_total};
use super::figures::{self, claim};
use super::terms::{excerpt_list, pair_noun, quoted_list};
use crate::analysis::decisions::history::History;
use crate::analysis::decisions::noise::Noise;
use crate::analysis::decisions::races::Race;
use crate::analysis::decisions::solved::{Scores, Standing};
use crate::analysis::total::{Total, Verdict};
use crate::answer::conclusion::{Conclusion, Figure};
use crate::wording::{count, excerpt, rough_percent, rounded};

/// Such as "`v3` against `v1`: 1.20× (1.10 to 1.31) in CPU time".
fn between_builds(label: &str, total: &Total) -> Figure {
    let Total { configs: [base, new], measure, .. } = total;
    let text = match total.finished_pairs {
        _ if total.has_zero_change() => {
            let changed = count(total.zero_changes.len(), pair_noun(total.has_other_factors));
            format!("{measure} changes from or to 0 on {changed}")
        }
        0 => "no instance has a value under both".into(),
        _ => {
            let clocks = std::iter::once(total).chain(total.other_clock.as_deref());
            let by_clock =
                |total: &Total| format!("{} in {}", figures::ratio(&total.finished), total.measure);
            clocks.map(by_clock).join(", ")
        }
    };
    Figure::new(label, format!("`{new}` against `{base}`: {text}"))
}

pub fn history(history: &History) -> Conclusion {
    let steps = history.builds.iter().filter_map(|build| build.step.as_ref()).collect_vec();
    let failing = steps.iter().filter(|step| !step.total.broken.is_empty()).collect_vec();
    let mended = || steps.iter().filter_map(|step| step.slower_where_mended.as_ref());
    let conclusion = match (&history.with_changed_answers[..], &failing[..]) {
        ([first, later @ ..], _) => from_step(history, (first, None), later),
        ([], [first, later @ ..]) => {
            from_step(history, (&first.total, first.verdict), later.iter().map(|step| &step.total))
        }
        ([], []) if let Some(Total { configs: [_, new], .. }) = mended().next() => {
            let largest = history.largest_step.iter();
            Conclusion::new(format!("`{new}` mends crashes, but is slower there than before them"))
                .figures(largest.map(|step| between_builds("largest step", &step.total)))
        }
        ([], []) => changes_of_time(history),
    };
    let conclusion = conclusion.figures(mended().take(figures::NAMED).map(|total| {
        let (Total { configs: [base, new], .. }, ratio) = (total, figures::ratio_on_pairs(total));
        Figure::new("mended", format!("`{new}` is slower than before `{base}` crashed: {ratio}"))
    }));
    explained(conclusion, &steps[0].total, steps.iter().filter_map(|step| step.verdict))
}

/// The `first` step that changes an answer, or that fails, comes before any change of time.
fn from_step<'t>(
    History { largest_step, .. }: &History,
    (first, verdict): (&Total, Option<Verdict>),
    later: impl IntoIterator<Item = &'t Total>,
) -> Conclusion {
    let later = later.into_iter().map(|step| &step.configs[1]).collect_vec();
    let builds = excerpt_list(&later, 5);
    let again = (!later.is_empty()).then(|| Figure::new("again at", builds));
    let largest = largest_step.as_ref().filter(|step| step.total.configs != first.configs);
    of_total(first, verdict, None)
        .figures(again)
        .figures(largest.map(|step| between_builds("largest step", &step.total)))
}

fn changes_of_time(history: &History) -> Conclusion {
    let History { builds, overall, largest_step, main_cause, .. } = history;
    let steps = builds.iter().filter_map(|build| build.step.as_ref()).collect_vec();
    if let [only] = steps[..] {
        return of_total(&only.total, only.verdict, main_cause.as_deref());
    }
    let (all, in_all) =
        (steps.len(), overall.as_ref().map(|total| between_builds("in all", total)));
    if let Some(largest) = largest_step {
        let changes = match steps.iter().filter(|step| step.verdict.is_some()).count() {
            1 => format!("this is the only clear change in {all} steps"),
            changes => format!("this is the largest of {changes} clear changes in {all} steps"),
        };
        let conclusion = of_total(&largest.total, largest.verdict, main_cause.as_deref());
        return conclusion.figure("steps", changes).figures(in_all);
    }
    let left_out = steps.iter().map(|step| figures::left_out(&step.total)).max_by_key(Vec::len);
    let unclear = Conclusion::new(format!("No clear change in any of the {all} steps"))
        .figures(left_out.unwrap_or_default());
    match overall {
        Some(total)
            if let Some(verdict @ (Verdict::Faster | Verdict::Slower)) = total.verdict() =>
        {
            Conclusion::new(format!("Small steps add up: {}", claim(verdict, total)))
                .figures(figures::ratios(total))
                .figure("steps", format!("none of the {all} is a clear change by itself"))
        }
        Some(total) if total.verdict().is_some() => unclear.figures(in_all),
        Some(_) => unclear.figures(in_all).next(format!("{ADD_RUNS} to see smaller changes")),
        None => unclear.next("add repeats, or more instances that finish under every config"),
    }
}

pub fn scores(scores: &Scores) -> Conclusion {
    let Scores { measure, best, second, tied, disagreements, dropped, .. } = scores;
    let has_race = !dropped.is_empty() && !scores.left_in_race.is_empty();
    let (leader, standings) = (&best.config, || [best].into_iter().chain(second));
    let solved = |Standing { config, solved, .. }: &Standing| {
        format!("`{config}` {}", (solved * 100.0).round() / 100.0)
    };
    let par2 = |Standing { config, par2, .. }: &Standing| format!("`{config}` {}", rounded(*par2));
    let start = match &disagreements[..] {
        _ if second.is_none() => Conclusion::new(format!("`{leader}` is the only config")),
        [first, ..] => Conclusion::new(format!(
            "No best config: the configs disagree on the answer of {}",
            count(disagreements.len(), "instance")
        ))
        .figure("answers", format!("{}: {}", excerpt(&first.instance), answers::by_config(first)))
        .next("load the feature `expected_answer`, and make every run give an answer"),
        [] if !scores.unscored_failures.is_empty() => Conclusion::new(format!(
            "No best config: `{leader}` does not solve {} without a score",
            count(scores.unscored_failures.len(), "instance")
        ))
        .figure("unsolved", excerpt_list(&scores.unscored_failures, 3))
        .next("choose a --metric that every solved run has"),
        [] if best.instances == 1 => {
            Conclusion::new("One instance is too few to name a best config")
                .next("`compare` judges one instance by its repeats")
        }
        [] if has_race && (dropped.contains(leader) || !tied.is_empty()) => {
            let instances = count(best.instances, "instance");
            Conclusion::new(format!(
                "The {instances} that all configs ran do not show the best one"
            ))
            .next("go by the race's own standings, or ask `compare` about two of them")
        }
        [] if tied.is_empty() && !scores.races.is_empty() => {
            Conclusion::new(format!("`{leader}` has the lowest PAR2 score in {measure}"))
        }
        [] if tied.is_empty() => Conclusion::new(match scores.is_directed {
            true => format!("`{leader}` is the best config"),
            false => format!("`{leader}` has the lowest score in {measure}"),
        }),
        [] => {
            let unclear = Conclusion::new(match scores.is_directed {
                _ if !scores.races.is_empty() => {
                    format!("No config clearly has the lowest PAR2 score in {measure}")
                }
                true => "No config is clearly the best".into(),
                false => format!("No config clearly has the lowest score in {measure}"),
            })
            .figure("tied", format!("`{leader}` with {}", quoted_list(tied, 10)));
            let more = scores.instances_to_settle.map(|instances| format!("about {instances}"));
            match &scores.hindrance {
                Some(cause) => hindered(unclear, cause),
                None => unclear.next(format!(
                    "{} instances would settle it",
                    more.as_deref().unwrap_or("many more")
                )),
            }
        }
    };
    let race = has_race.then(|| {
        let (left, dropped) = (quoted_list(&scores.left_in_race, 3), quoted_list(dropped, 3));
        Figure::new("the race", format!("kept {left}, and dropped {dropped}"))
    });
    let basis = (best.instances < scores.all_instances).then(|| {
        let (scored, all) = (best.instances, scores.all_instances);
        Figure::new("rests on", format!("the {scored} of {all} instances that all configs have"))
    });
    let penalty =
        scores.limit.map(|limit| format!("; an unsolved run costs 2 × {}", rounded(limit)));
    let meaning = format!("mean {measure}{}", penalty.unwrap_or_default());
    start
        .figures(race)
        .figures(scores.races.iter().map(ranking_of_race))
        .figures(basis)
        .figure("solved", format!("{}, of {}", standings().map(solved).join(", "), best.instances))
        .figure("PAR2 score", format!("{} ({meaning})", standings().map(par2).join(", ")))
        .figure("virtual best", "takes the lowest score of any config on each instance")
}

fn ranking_of_race(Race { scoring, standings }: &Race) -> Figure {
    let metric = scoring.metric.as_deref().map_or("elapsed time".into(), excerpt);
    let end = if scoring.is_better_higher { "highest" } else { "lowest" };
    let text = format!("`{}` came first, by the {end} geometric mean of {metric}", standings[0].0);
    Figure::new("in the race", text)
}

pub fn noise(Noise { repeats, measure, median_cv, noisiest }: &Noise) -> Conclusion {
    let (instance, most, usual) =
        (excerpt(&noisiest.instance), rough_percent(noisiest.cv), rough_percent(*median_cv));
    match repeats.len() {
        _ if noisiest.cv == 0.0 => Conclusion::new(format!("All repeats have the same {measure}")),
        1 => Conclusion::new(format!("The repeats of {instance} vary by {most} in {measure}")),
        _ => Conclusion::new(format!("Repeats typically vary by {usual} in {measure}"))
            .figure("noisiest", format!("{most}, on {instance} under `{}`", noisiest.config)),
    }
}
