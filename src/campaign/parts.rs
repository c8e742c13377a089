//! Checks that no rank or node of a run is missing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::input::error::Warning;
use crate::wording::{count, list};

/// What a profiler calls the pieces of one process, before their numbers.
const PIECES_OF_PROCESS: [&str; 3] = ["dump", "context", "thread"];

/// The number of ranks or nodes. The parts `3-dump1` and `3-dump2` are of one rank, and `dump1` of none.
pub fn count_ranks<'p>(parts: impl Iterator<Item = &'p str>) -> usize {
    parts.map(rank_of).filter(|rank| !rank.is_empty()).unique().count()
}

pub fn rank_of(part: &str) -> String {
    let is_of_process = |piece: &&str| {
        let mut numbers = PIECES_OF_PROCESS.iter().filter_map(|word| piece.strip_prefix(word));
        numbers.any(|number| number.parse::<u32>().is_ok())
    };
    part.split('-').filter(|piece| !is_of_process(piece)).join("-")
}

/// A warning about the `ranks` of a recorded run that left nothing, if there are any.
pub fn lost(ranks: &[&str]) -> Option<Warning> {
    (!ranks.is_empty()).then(|| {
        Warning::new(
            None,
            format!("the run has nothing of rank {}, so its shares are those of the others", list(ranks, 5)),
            "such a rank was killed with its wrapper, or did not start under {profile}",
            "see the launcher's messages in the run's stderr.txt, and record it again with --replace",
        )
    })
}

/// A warning if a part, or its profile, is missing. `parts` says whether each part has a profile.
pub fn missing(parts: &BTreeMap<&str, bool>) -> Option<Warning> {
    let lacking = parts.iter().filter(|(_, has_profile)| !**has_profile).map(|(part, _)| part);
    let lacking = lacking.collect_vec();
    let ranks = missing_ranks(parts.keys().copied()).into_iter().map(|rank| rank.to_string());
    let what = match ranks.chain(missing_dumps(parts)).collect_vec() {
        gaps if !gaps.is_empty() => format!("the run has no part {}", list(gaps, 5)),
        _ if lacking.is_empty() || lacking.len() == parts.len() => return None,
        _ => format!(
            "{} of the run's {} no profile of functions ({})",
            lacking.len(),
            count(parts.len(), "part") + if lacking.len() == 1 { " has" } else { " have" },
            list(lacking, 5)
        ),
    };
    Some(Warning::new(
        None,
        format!("{what}, so its shares are those of the other parts"),
        "a rank, node or thread failed or was not profiled, or its report is not loaded yet",
        "load the missing reports, or remove the run with `hotspotdb forget`",
    ))
}

/// A warning if parts whose starts lie these `seconds` apart cannot have run together.
pub fn apart_in_time(seconds: f64, elapsed_time: f64) -> Option<Warning> {
    /// The clocks of nodes differ a little, and a start is rounded to the second.
    const TOLERATED_SECONDS: f64 = 5.0;
    (seconds > elapsed_time + TOLERATED_SECONDS).then(|| {
        Warning::new(
            None,
            format!("the run's ranks started {seconds} s apart, which is longer than any of them ran"),
            "an execution with fewer ranks was written over an earlier one, whose other files remain",
            "delete the older files, `hotspotdb forget` the run, and load it again",
        )
    })
}

/// The numbers missing between ranks that count from 0 or 1, such as `rank0` and `rank2`.
/// Empty if most are missing: the parts are then process ids or a chosen sample of ranks.
fn missing_ranks<'p>(parts: impl Iterator<Item = &'p str>) -> Vec<u32> {
    let rank = |part: &str| {
        let lower = rank_of(part).to_lowercase();
        lower.trim_start_matches("rank").trim_start_matches(['-', '_', '.']).parse().ok()
    };
    let Some(ranks) = parts.map(rank).collect::<Option<BTreeSet<u32>>>() else { return Vec::new() };
    match ranks.first().zip(ranks.last()) {
        Some((&first @ 0..=1, &last)) if (last as usize) < 2 * ranks.len() => {
            (first..last).filter(|rank| !ranks.contains(rank)).collect()
        }
        _ => Vec::new(),
    }
}

/// The missing dumps and threads among parts such as `dump2-thread1`. Profilers count both from 1.
fn missing_dumps(parts: &BTreeMap<&str, bool>) -> Vec<String> {
    const MAX_NUMBER: u32 = 10_000;
    let of_word = |word: &'static str| {
        let pieces = parts.keys().flat_map(|part| part.split('-'));
        let numbers: BTreeSet<u32> =
            pieces.filter_map(|piece| piece.strip_prefix(word)?.parse().ok()).collect();
        let last = numbers.last().copied().filter(|last| *last < MAX_NUMBER).unwrap_or(0);
        (1..last).filter(move |n| !numbers.contains(n)).map(move |n| format!("{word}{n}"))
    };
    PIECES_OF_PROCESS.into_iter().flat_map(of_word).collect()
}
