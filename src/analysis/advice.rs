//! Which function to work on first, and what a gain in it would and would not mean.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::categories::Categories;
use super::groups::By;
use super::measure::Measure;
use super::sparse::SparseMap;
use super::{Analysis, threading};
use crate::campaign::run::Run;
use crate::profile::symbol::is_unresolved;
use crate::stats::LEVEL;
use crate::stats::describe::median;
use crate::stats::estimate::Estimate;
use crate::stats::moments::Moments;
use crate::wording::rounded;

/// How many of the next ranks are checked for a tie.
const MAX_RIVALS: usize = 8;
/// A function with less than this part of the first one's share is no rival, however few the runs.
const LEAST_PART_OF_A_RIVAL: f64 = 1.0 / 3.0;
/// Below a row that was passed over, a smaller share is not worth the advice.
const LEAST_SHARE_OF_A_TARGET: f64 = 0.02;
/// Whether a function spins is judged on the instances where it is hottest.
const INSTANCES_READ: usize = 8;
/// CPU time and elapsed time are alike within this factor.
const ALIKE: f64 = 1.25;

const UNNAMED: &str = "is time in code without a name, which symbols would split into functions; build with -g, keep the binaries and profile again";
const WAITING: &str = "is mostly threads waiting, which faster code there would not shorten; look for uneven load, serial code or locks with `hotspotdb query threading`";
const COMMUNICATING: &str = "is ranks exchanging messages or waiting for them; look for uneven load and for messages to save";

/// What a group's time means, if it is not work that could be optimised where it shows.
pub fn caveat(analysis: &Analysis, group: u32) -> Result<Option<&'static str>> {
    static SPINS: LazyLock<Regex> = LazyLock::new(|| {
        let runtimes = r"kmp\w*(wait|barrier|yield|spin|pause)|^kmp_flag|gomp_\w*(barrier|mutex_lock|sem_wait)|receive_or_steal_task|^do_(spin|wait)$|^blas_thread_server$";
        let system = r"^(__)?(GI_)*_*(sched_yield|pthread_spin_(try)?lock)|spin_lock_slowpath|^(intel|poll|default)_idle";
        Regex::new(&format!("(?-u){runtimes}|{system}")).expect("the pattern is valid")
    });
    let (label, rules) = (analysis.label(group)?, Categories::load(None)?);
    let (function, module) = (label.function.as_deref(), label.module.as_deref());
    let category = match analysis.by {
        By::Category => label.name(),
        _ => rules.of(module.unwrap_or_default(), function.unwrap_or_default()),
    };
    // With its callees, a runtime's function also has the work that it starts.
    Ok(match category {
        _ if SPINS.is_match(label.name()) => Some(WAITING),
        "openmp" if !analysis.inclusive => Some(WAITING),
        "mpi" => Some(COMMUNICATING),
        "unresolved" => Some(UNNAMED),
        _ if is_unresolved(label.name())
            && (analysis.by != By::Module || label.name().eq_ignore_ascii_case("[unknown]")) =>
        {
            Some(UNNAMED)
        }
        _ => spins(analysis, group)?.then_some(WAITING),
    })
}

/// Whether the profiler itself counts most of a group's time as spinning.
fn spins(analysis: &Analysis, group: u32) -> Result<bool> {
    let (instances, shares) = (analysis.instances()?, analysis.shares_of_group(group)?);
    let hottest = shares.iter().k_largest_by(INSTANCES_READ, |a, b| a.share.total_cmp(&b.share));
    let mut sums = [SparseMap::default(), SparseMap::default()];
    for share in hottest.filter(|_| !analysis.inclusive) {
        let profile = analysis.profile(&instances[share.instance as usize][0])?;
        if let Some(times) = threading::cpu_and_spin_times(&profile) {
            times
                .iter()
                .zip(&mut sums)
                .try_for_each(|(own, sums)| analysis.add_series(own, sums))?;
        }
    }
    Ok(2.0 * sums[1].value(group) > sums[0].value(group))
}

/// What a gain is a gain in, such as `CPU time`.
pub fn unit(analysis: &Analysis) -> Result<String> {
    let runs = analysis.instances()?.iter().flat_map(|instance| instance.iter());
    Ok(match runs.clone().find(|run| !run.is_weighed_like_time()) {
        None => "CPU time".into(),
        Some(run) if runs.map(|run| &run.weight_metric).all_equal() => {
            format!("`{}`", run.weight_metric)
        }
        Some(_) => "the profiles' own metrics".into(),
    })
}

/// How elapsed time may gain otherwise, if it is known to differ from CPU time.
pub fn elapsed_caveat(analysis: &Analysis) -> Result<Option<String>> {
    let runs = analysis.instances()?.iter().flat_map(|instance| instance.iter()).collect_vec();
    let Some(elapsed) = Measure::elapsed(analysis, &runs)? else { return Ok(None) };
    let loads = runs
        .iter()
        .filter_map(|run| Some(run.cpu_time? / elapsed.of(run).filter(|own| *own > 0.0)?));
    let (unlike, alike): (Vec<f64>, Vec<f64>) =
        loads.partition(|load| load.ln().abs() > ALIKE.ln());
    let runs = if alike.is_empty() {
        "the runs".into()
    } else {
        format!("{} of {} runs", unlike.len(), unlike.len() + alike.len())
    };
    Ok(match median(&mut unlike.clone()) {
        _ if unlike.is_empty() => None,
        load if load > 1.0 => Some(format!(
            "{runs} keep about {} cores busy, so elapsed time gains less unless other threads wait for this work",
            rounded(load)
        )),
        load => Some(format!(
            "{runs} are on a CPU for only {:.0}% of their elapsed time, which therefore gains less",
            100.0 * load
        )),
    })
}

/// The first group's share less the second's, over the runs of one instance.
fn lead_in_repeats(analysis: &Analysis, runs: &[Run], groups: [u32; 2]) -> Result<Estimate> {
    let (mut leads, mut weights) = (Moments::default(), SparseMap::default());
    for run in runs {
        analysis.run_weights(run, &mut weights)?;
        leads.add((weights.value(groups[0]) - weights.value(groups[1])) / run.weight);
    }
    Ok(leads.mean())
}

/// The groups after the one at `rank`, and kept by `keep`, whose mean shares are not shown to be lower.
pub fn rivals(
    analysis: &Analysis,
    rank: usize,
    keep: impl Fn(u32) -> Result<bool>,
) -> Result<Vec<u32>> {
    let (instances, ranking) = (analysis.instances()?, analysis.ranking()?);
    let least = LEAST_PART_OF_A_RIVAL * ranking.groups[rank].mean_share;
    let near = ranking.groups[rank..].iter().take_while(|own| own.mean_share >= least);
    let groups = near.take(1 + MAX_RIVALS).map(|own| own.group).collect_vec();
    let found =
        analysis.map_shares(ranking, &groups, |_, (position, _), usage| (position, usage.share))?;
    let shares = |column: usize| {
        let mut shares = vec![0.0; instances.len()];
        found[column].iter().for_each(|&(position, share)| shares[position] = share);
        shares
    };
    let (first, mut rivals) = (shares(0), Vec::new());
    for (column, &group) in groups.iter().enumerate().skip(1) {
        let both = first.iter().copied().zip(shares(column)).collect_vec();
        let sampling = |(&(a, b), instance): (&(f64, f64), &super::selection::Instance)| {
            (a + b - (a - b).powi(2)).max(0.0) / instance.samples()
        };
        let sampling =
            both.iter().zip(instances).map(sampling).sum::<f64>() / (both.len() as f64).powi(2);
        let lead = match both[..] {
            [_] if instances[0].len() > 1 => {
                lead_in_repeats(analysis, &instances[0], [groups[0], group])?
            }
            [(a, b)] => Estimate::new(a - b, 0.0, 1.0),
            _ => both.iter().map(|(a, b)| a - b).collect::<Moments>().mean(),
        };
        if lead.with_variance_of_at_least(sampling).p() >= LEVEL && keep(group)? {
            rivals.push(group);
        }
    }
    Ok(rivals)
}

/// The hottest function that is worth working on.
pub struct Target {
    /// The groups above it, each with its rank and with what its time means.
    pub passed_over: Vec<(usize, &'static str)>,
    pub rank: Option<usize>,
    /// The names of those that it is tied with.
    pub rivals: Vec<String>,
}

/// Looks at the first `most` ranks.
pub fn first_target(analysis: &Analysis, most: usize) -> Result<Target> {
    let mut passed_over = Vec::new();
    for (rank, own) in analysis.ranking()?.groups.iter().enumerate().take(most) {
        if rank > 0 && own.mean_share < LEAST_SHARE_OF_A_TARGET {
            break;
        }
        let Some(meaning) = caveat(analysis, own.group)? else {
            let rivals = rivals(analysis, rank, |group| Ok(caveat(analysis, group)?.is_none()))?;
            let rivals = rivals.into_iter().map(|group| analysis.name(group)).try_collect()?;
            return Ok(Target { passed_over, rank: Some(rank), rivals });
        };
        passed_over.push((rank, meaning));
    }
    Ok(Target { passed_over, rank: None, rivals: Vec::new() })
}
