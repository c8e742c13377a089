//! Makes one outcome of those of a run's ranks.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;
use nix::libc::SIGTERM;

use super::messages::RankResult;
use crate::input::error::Diagnostic;
use crate::profile::report::{ALLOWED_CPUS_TAG, OTHER_LOAD_TAG, Tags};
use crate::readers::recorded::run_file::{Rank, Usage};
use crate::record::machine::HOST_TAG;
use crate::record::measurement::{Measurement, Ranks};
use crate::record::settings::Settings;
use crate::record::watcher::{Board, End, Entry, Notice, Outcome};
use crate::record::{other_load, results};
use crate::wording::list;

type Results = BTreeMap<u32, RankResult>;

/// A launcher that ends the other ranks because of one does so within this time. Open MPI takes 1 s.
const REACTION_SECONDS: f64 = 3.0;
/// Higher codes say that a launcher or its ranks were killed, as by `timeout` or a scheduler.
const LAST_CODE_OF_LAUNCHER: i32 = 123;
/// A shell that only waits for its launcher, and the launcher itself, use less memory than these.
const BYTES_OF_SHELL: u64 = 8 << 20;
const BYTES_OF_LAUNCHER: u64 = 64 << 20;

pub fn gather(
    board: &Board,
    launcher: Outcome,
    is_script: bool,
    settings: &Settings,
) -> Result<Measurement> {
    let (listing, notices) = (board.listing(), board.notices().unwrap_or_default());
    if let Some(error) = board.error().filter(|_| launcher.end != End::Stopped) {
        bail!(error);
    }
    let started = listing.ranks_with(Entry::Started).collect_vec();
    let stated = started.iter().filter_map(|rank| board.read(*rank, Entry::Started)?).max();
    let expected = started.iter().copied().chain(0..stated.unwrap_or(0)).sorted().dedup();
    let result = |rank: &u32| Some((*rank, board.read(*rank, Entry::Result)?));
    let results: Results = started.iter().filter_map(result).collect();
    let is_ok = |code: i32| results::is_ok(code.into(), settings);
    if started.is_empty() {
        check_without_ranks(&launcher, is_ok)?;
    }
    let describe = |number| match results.get(&number) {
        Some(RankResult { outcome, reports, .. }) => Rank {
            number,
            is_missing: false,
            usage: Some(outcome.usage),
            exit_code: if let End::Exited(code @ 1..) = outcome.end { Some(code) } else { None },
            reports: reports.clone(),
        },
        None => Rank { number, is_missing: true, ..Rank::default() },
    };
    let ranks = expected.map(describe).collect_vec();
    let (mut usage, is_whole) =
        (usage(&results).unwrap_or(launcher.usage), results.len() == ranks.len());
    if let Some(longest) = results.values().map(|result| result.wrapper_time).max() {
        let outside = launcher.usage.elapsed_time - launcher.wait_for_ranks - longest.as_secs_f64();
        // A launcher that hangs has taken that time too.
        if is_script || launcher.end == End::Timeout && notices.is_empty() {
            usage.elapsed_time += outside.max(0.0);
        }
    }
    if is_script && is_whole {
        let of_wrappers: f64 = results.values().map(|result| result.cpu_time_under_launcher).sum();
        let outside = (launcher.usage.cpu_time() - of_wrappers).max(0.0);
        usage.cpu_time_outside_ranks = Some((outside * 1e6).round() / 1e6);
        usage.peak_memory_of_script = Some(memory_of_script(&launcher, &results, usage));
    }
    let is_timeout = notices.contains(&Notice::Timeout) || notices.contains(&Notice::Overdue);
    let is_past_limit = settings.limits.bytes.is_some_and(|limit| usage.peak_memory > limit);
    let end = match launcher.end {
        End::Stopped | End::CannotStart(_) => launcher.end,
        _ if notices.contains(&Notice::Memout) || is_past_limit && !results.is_empty() => {
            End::Memout
        }
        launchers_end => {
            let is_only_launcher = !is_script && is_whole;
            first_failure(&launchers_end, is_timeout, &results, is_ok)
                .or_else(|| early_success(&launchers_end, is_only_launcher, &results, is_ok))
                .unwrap_or_else(|| end_without_failed_rank(launchers_end, &results, is_ok))
        }
    };
    let was_killed_by_kernel = launcher.was_killed_by_kernel
        || results.values().any(|result| result.outcome.was_killed_by_kernel);
    let (leftovers, remote_launcher) = (0, None);
    Ok(Measurement {
        outcome: Outcome {
            end,
            usage,
            leftovers,
            was_killed_by_kernel,
            remote_launcher,
            ..launcher
        },
        profile: None,
        warnings: warnings(&results),
        ranks: Some(Ranks { tags: tags(&results, usage), ranks }),
    })
}

/// A command that fails or hangs has a result. One that succeeds or waits for nodes has measured nothing.
fn check_without_ranks(launcher: &Outcome, is_ok: impl Fn(i32) -> bool) -> Result<()> {
    match launcher.end {
        End::Timeout if launcher.remote_launcher.is_some() => bail!(
            "no rank started within the time limit, so the run is not kept\n  cause: the launcher may have waited for nodes\n  fix: add --slurm, or run the command inside an allocation"
        ),
        End::Exited(code) if is_ok(code) => bail!(
            "the command ended without starting {{profile}}, so nothing was measured\n  cause: it does not run that word, or the nodes do not see this folder and hotspotdb under the same paths\n  fix: put {{profile}} right before the program, as in `-- srun {{profile}} ./solver`"
        ),
        _ => Ok(()),
    }
}

fn was_ended_from_outside(end: &End) -> bool {
    matches!(end, End::Stopped | End::Signalled(SIGTERM))
}

/// Says whether a rank was ended from outside soon after another had ended, with a signal or a code.
fn follows_another(results: &Results) -> impl Fn(&Outcome) -> bool {
    let is_cause = |end: &End| *end != End::Exited(0) && !was_ended_from_outside(end);
    let causes = results.values().filter(|result| is_cause(&result.outcome.end));
    let last = causes.map(|result| result.wrapper_time.as_secs_f64()).reduce(f64::max);
    move |outcome| {
        was_ended_from_outside(&outcome.end)
            && last.is_some_and(|last| outcome.usage.elapsed_time - last < REACTION_SECONDS)
    }
}

/// A script may hide a rank's failure, and a rank may fail only because another has ended.
fn first_failure(
    launcher: &End,
    is_timeout: bool,
    results: &Results,
    is_ok: impl Fn(i32) -> bool,
) -> Option<End> {
    let is_failure = |end: &End| match *end {
        End::Exited(code) => !is_ok(code),
        _ => true,
    };
    let mut ends = results.values().map(|result| &result.outcome.end);
    let has_failed = |end: &&End| is_failure(end) && !was_ended_from_outside(end);
    let undisturbed = results.values().filter(|result| result.was_undisturbed);
    let first = undisturbed.map(|result| &result.outcome.end).find(has_failed);
    let found = (*launcher == End::Memout).then_some(launcher).or(first);
    found.or(is_timeout.then_some(&End::Timeout)).or(ends.find(has_failed)).cloned()
}

fn first_code(results: &Results) -> Option<End> {
    let mut ends = results.values().map(|result| &result.outcome.end);
    ends.find(|end| matches!(end, End::Exited(1..))).cloned()
}

/// One rank may end the whole program with a code of `--ok-exit`, as when it has found the answer.
/// It calls `MPI_Abort`, whose code the launcher passes on, or it exits without `MPI_Finalize`, for
/// which the launcher may report a failure. No rank has failed.
fn early_success(
    launcher: &End,
    is_only_launcher: bool,
    results: &Results,
    is_ok: impl Fn(i32) -> bool,
) -> Option<End> {
    let End::Exited(code) = *launcher else { return None };
    let Some(of_rank) = first_code(results) else {
        return (code != 0 && is_ok(code)).then_some(End::Exited(code));
    };
    let outcomes = results.values().map(|result| &result.outcome);
    let cut = outcomes.filter(|outcome| was_ended_from_outside(&outcome.end)).collect_vec();
    let follows_another = follows_another(results);
    let is_explained =
        cut.iter().all(|outcome| outcome.end == End::Stopped && follows_another(outcome));
    // A script may have failed in another step.
    let is_about_ranks = is_only_launcher || !cut.is_empty();
    (is_explained && is_about_ranks && (code <= LAST_CODE_OF_LAUNCHER || is_ok(code)))
        .then_some(of_rank)
}

/// A run with a rank that was cut short is no success, whatever the launcher says.
fn end_without_failed_rank(launcher: End, results: &Results, is_ok: impl Fn(i32) -> bool) -> End {
    let is_cut = results.values().any(|result| was_ended_from_outside(&result.outcome.end));
    match launcher {
        End::Exited(code) if is_ok(code) && is_cut => End::Signalled(SIGTERM),
        End::Exited(0) => first_code(results).unwrap_or(launcher),
        _ => launcher,
    }
}

/// The longest elapsed time, and the sums of the rest. A rank that was ended because of another has
/// also run while the profile of that one was written, so its elapsed time does not count.
fn usage(results: &Results) -> Option<Usage> {
    let outcomes = || results.values().map(|result| &result.outcome);
    let follows_another = follows_another(results);
    let timed = outcomes().filter(|outcome| !follows_another(outcome));
    let timed = timed.map(|outcome| outcome.usage).collect_vec();
    let elapsed_time = timed.iter().map(|usage| usage.elapsed_time).reduce(f64::max)?;
    let undelayed = timed.iter().try_fold(0.0, |longest: f64, usage| {
        Some(longest.max(usage.elapsed_time - usage.queue_delay?))
    });
    let usages = || outcomes().map(|outcome| outcome.usage);
    Some(Usage {
        elapsed_time,
        user_time: usages().map(|usage| usage.user_time).sum(),
        system_time: usages().map(|usage| usage.system_time).sum(),
        peak_memory: usages().map(|usage| usage.peak_memory).sum(),
        queued_time: usages().map(|usage| usage.queued_time).sum(),
        queue_delay: undelayed.map(|time| ((elapsed_time - time) * 1e6).round() / 1e6),
        // The times at which the ranks were blocked are not known, and so neither is their overlap.
        blocked_time: usages().exactly_one().ok().and_then(|usage| usage.blocked_time),
        cpu_time_outside_ranks: None,
        peak_memory_of_script: None,
    })
}

/// The peak of a script's own steps and its ranks. The checks at intervals can miss a short step, so
/// the kernel's count of the largest process is used too, if that was neither a rank nor the launcher.
fn memory_of_script(script: &Outcome, results: &Results, of_ranks: Usage) -> u64 {
    let wrappers = results.values().map(|result| result.largest_process);
    let largest_other = wrappers.fold(BYTES_OF_LAUNCHER, u64::max);
    // A wrapper may grow a little after it has measured itself.
    let is_step = |bytes: &u64| *bytes > largest_other + largest_other / 10;
    let largest_step = Some(script.largest_process).filter(is_step).unwrap_or(0);
    let [alone, beside_ranks] = [script.usage.peak_memory, script.memory_beside_ranks]
        .map(|bytes| if bytes > BYTES_OF_SHELL { bytes } else { 0 });
    (of_ranks.peak_memory + beside_ranks).max(alone).max(largest_step)
}

/// Those of the ranks' machines, in place of the launcher's.
fn tags(results: &Results, usage: Usage) -> Tags {
    let pairs = results.values().flat_map(|result| &result.machine).sorted().dedup();
    let by_name = pairs.into_group_map().into_iter();
    let mut tags: Tags =
        by_name.map(|(name, values)| (name.clone(), values.iter().join(", "))).collect();
    let cores = results.values().map(|result| (result.machine.get(HOST_TAG), &result.cores));
    let nodes = cores.into_group_map().into_values().collect_vec();
    if !nodes.is_empty() {
        let cpus =
            nodes.iter().map(|ranks| ranks.iter().flat_map(|rank| &rank.cpus).unique().count());
        tags.insert(ALLOWED_CPUS_TAG.to_owned(), cpus.sum::<usize>().to_string());
        let load = other_load::of_nodes(&nodes, usage);
        tags.extend(load.map(|load| (OTHER_LOAD_TAG.to_owned(), load.to_string())));
    }
    tags
}

/// Each warning once, with the ranks that have it.
fn warnings(results: &Results) -> Vec<Diagnostic> {
    let mut ranks_by_text = IndexMap::<&String, Vec<u32>>::new();
    for (rank, result) in results {
        result.warnings.iter().for_each(|text| ranks_by_text.entry(text).or_default().push(*rank));
    }
    let worded = |(text, ranks)| Diagnostic::worded(format!("rank {}: {text}", list(ranks, 5)));
    ranks_by_text.into_iter().map(worded).collect()
}
