//! Which function to work on first, and what a gain in it would and would not mean.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use itertools::Itertools;
use regex::Regex;

use crate::analysis::counters::threading::find_times;
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::instances::Instance;
use crate::analysis::shares::ranking::{Ranking, shares_of};
use crate::analysis::shares::ties::{MAX_TIED, tied_with};
use crate::analysis::shares::usage::Share;
use crate::analysis::shares::{overlap, waits};
use crate::analysis::source::Source;
use crate::analysis::source::categories::{Categories, MPI};
use crate::analysis::source::groups::By;
use crate::analysis::source::weights::add_series;
use crate::analysis::sparse::SparseMap;
use crate::profile::symbol::is_unresolved;
use crate::profile::table::Scope;

/// Below a row that was passed over, a smaller share is not worth the advice.
const MIN_SHARE_OF_TARGET: f64 = 0.02;
/// Whether a function spins is judged on this many instances, where it is hottest.
const INSTANCES_READ: usize = 8;

/// What a group's time means, if it is not work that could be optimised where it shows.
#[derive(Clone, Copy)]
pub enum Caveat {
    Unnamed,
    /// py-spy's empty stacks.
    OutsidePython,
    Waiting,
    /// Wall time in which one of several threads was not even ready to run.
    Blocked,
    Communicating,
}

/// `shares` are those of the group.
pub fn caveat(
    source: &Source,
    instances: &[Instance],
    group: u32,
    shares: &[Share],
) -> Result<Option<Caveat>> {
    static SPINS: LazyLock<Regex> = LazyLock::new(|| {
        let runtimes = r"kmp\w*(wait|barrier|yield|spin|pause)|^kmp_flag|gomp_\w*(barrier|mutex_lock|sem_wait)|receive_or_steal_task|^do_(spin|wait)$|^blas_thread_server$";
        let system = r"^(__)?(GI_)*_*(sched_yield|pthread_spin_(try)?lock)|spin_lock_slowpath|^(intel|poll|default)_idle";
        Regex::new(&format!("(?-u){runtimes}|{system}")).expect("the pattern is valid")
    });
    let (label, rules) = (source.label(group)?, Categories::load(source.categories.as_deref())?);
    let (name, function, module) =
        (label.name(), label.function.as_deref(), label.module.as_deref());
    let category = match source.by {
        By::Category => name,
        _ => rules.of(module.unwrap_or_default(), function.unwrap_or_default()),
    };
    let has_no_name =
        is_unresolved(name) && (source.by != By::Module || name.eq_ignore_ascii_case("[unknown]"));
    // With its callees, a runtime's function also has the work that it starts.
    Ok(match category {
        _ if SPINS.is_match(name) => Some(Caveat::Waiting),
        "openmp" if !source.inclusive => Some(Caveat::Waiting),
        MPI => Some(Caveat::Communicating),
        _ if category == "unresolved" || has_no_name => {
            match waits::py_spy_runs(source)?.contains(&instances[0][0].id) {
                true => Some(Caveat::OutsidePython),
                false => Some(Caveat::Unnamed),
            }
        }
        _ if is_blocked(source, instances, shares)? => Some(Caveat::Blocked),
        _ if source.inclusive => None,
        _ => mostly_spins(source, instances, group, shares)?.then_some(Caveat::Waiting),
    })
}

/// Whether the runs where a group is hottest have threads, and too little CPU time for it to be work.
fn is_blocked(source: &Source, instances: &[Instance], shares: &[Share]) -> Result<bool> {
    for share in shares.iter().k_largest_by(INSTANCES_READ, |a, b| a.share.total_cmp(&b.share)) {
        let run = &instances[share.instance as usize][0];
        let Some(elapsed) = run.elapsed_time.filter(|_| run.has_wall_time()) else {
            return Ok(false);
        };
        // Threads that take turns at a lock have more wall time than CPU time too, but keep a core busy.
        let time = (share.share * run.weight).min(elapsed);
        let is_idle = waits::runnable_time(source, run)?.is_some_and(|busy| 2.0 * busy < time);
        if share.share > 0.0 && !(is_idle && waits::has_threads(source, run)?) {
            return Ok(false);
        }
    }
    Ok(!shares.is_empty())
}

/// Whether the profiler itself counts most of a group's time as spinning.
fn mostly_spins(
    source: &Source,
    instances: &[Instance],
    group: u32,
    shares: &[Share],
) -> Result<bool> {
    let (mut cpu_times, mut spin_times) = (SparseMap::default(), SparseMap::default());
    for share in shares.iter().k_largest_by(INSTANCES_READ, |a, b| a.share.total_cmp(&b.share)) {
        let profile = source.profile(&instances[share.instance as usize][0])?;
        if let [Some(cpu_time), _, Some(spin_time), ..] = find_times(&profile, Scope::Functions) {
            add_series(source, &cpu_time, &mut cpu_times)?;
            add_series(source, &spin_time, &mut spin_times)?;
        }
    }
    Ok(2.0 * spin_times.value(group) > cpu_times.value(group))
}

/// A gain cannot be computed from an inclusive share that is only an upper bound.
pub fn require_known_share(source: &Source, instances: &[Instance], group: u32) -> Result<()> {
    match overlap::of_groups(source, instances)?.into_iter().find(|(other, _)| *other == group) {
        Some((_, overlap)) => bail!(Refusal::InclusiveBound(source.name(group)?, overlap)),
        None => Ok(()),
    }
}

/// What a gain is a gain in.
pub enum GainUnit {
    CpuTime,
    Metric(String),
}

pub fn gain_unit(instances: &[Instance]) -> GainUnit {
    match &instances[0][0] {
        run if run.is_weighed_like_time() => GainUnit::CpuTime,
        run => GainUnit::Metric(run.weight_metric.clone()),
    }
}

/// The hottest function that is worth working on.
#[derive(Default)]
pub struct Target {
    /// The ranks above it, each with what its time means.
    pub passed_over: Vec<(usize, Caveat)>,
    pub rank: Option<usize>,
    pub tied_with: Vec<String>,
}

/// Looks at the first `ranks` ranks.
pub fn first_target(source: &Source, ranking: &Ranking, ranks: usize) -> Result<Target> {
    let groups = ranking.hottest(ranks + MAX_TIED);
    let shares: foldhash::HashMap<u32, _> =
        groups.iter().copied().zip(shares_of(source, ranking, &groups)?).collect();
    let caveat = |group| caveat(source, &ranking.instances, group, &shares[&group]);
    let mut target = Target::default();
    for (rank, ranked) in ranking.groups.iter().enumerate().take(ranks) {
        if rank > 0 && ranked.mean_share < MIN_SHARE_OF_TARGET {
            break;
        }
        if let Some(caveat) = caveat(ranked.group)? {
            target.passed_over.push((rank, caveat));
            continue;
        }
        for group in tied_with(source, ranking, rank)? {
            if caveat(group)?.is_none() {
                target.tied_with.push(source.name(group)?);
            }
        }
        return Ok(Target { rank: Some(rank), ..target });
    }
    Ok(target)
}
