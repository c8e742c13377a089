//! What a faster function would and would not gain.

use crate::analysis::decisions::advice::{Caveat, GainUnit};
use crate::analysis::decisions::elapsed_gain::{CpuLoad, ElapsedGain, Obstacle, Speedups};
use crate::wording::rounded;

/// A profile that holds this part of the elapsed time is as good as whole.
const WHOLE: f64 = 0.95;

/// What the time of a function means, which follows its name, and the next step.
pub fn caveat(caveat: Caveat) -> [&'static str; 2] {
    match caveat {
        Caveat::Unnamed => [
            "is time in code without a name, which symbols would split into functions",
            "build with -g, keep the binaries and profile again",
        ],
        Caveat::OutsidePython => [
            "is time in which py-spy saw no Python function, as while an interpreter starts or ends",
            "start fewer processes, or see the native code with `record --profiler sampler`",
        ],
        Caveat::Waiting => [
            "is mostly threads waiting, which faster code there would not shorten",
            "look for uneven load, serial code or locks with `hotspotdb query threading`",
        ],
        Caveat::Blocked => [
            "is mostly a thread sleeping or waiting, which may hold nothing up",
            "see who waits with `hotspotdb query callers`, and shorten or overlap the waits that the result needs",
        ],
        Caveat::Communicating => [
            "is ranks exchanging messages or waiting for them",
            "look for uneven load and for messages to save",
        ],
    }
}

pub fn unit(unit: GainUnit) -> String {
    match unit {
        GainUnit::CpuTime => "CPU time".into(),
        GainUnit::Metric(metric) => format!("`{metric}`"),
    }
}

/// The time that a gain is confined to, if that in elapsed time is unknown.
pub fn only_in(gain: &ElapsedGain) -> Option<&'static str> {
    let ElapsedGain::Unknown(obstacle) = gain else { return None };
    Some(match obstacle {
        Obstacle::Threads => "the time summed over threads",
        Obstacle::SummedRanks => "the time summed over ranks",
        Obstacle::UnknownWaits => "the sampled time",
    })
}

/// How the gain in elapsed time differs from that in the profiles' time.
pub fn in_elapsed_time(gain: &ElapsedGain) -> Option<String> {
    Some(match gain {
        ElapsedGain::Alike => return None,
        ElapsedGain::Differs(load) => cpu_load(load),
        ElapsedGain::Known(known) => speedups(known),
        ElapsedGain::Unknown(Obstacle::Threads) => {
            "unknown: a serial function can gain much more, and a parallel or idle one much less".into()
        }
        ElapsedGain::Unknown(Obstacle::SummedRanks) => {
            "unknown, since the profiles lack its time in each rank; a function that the other ranks wait for can gain much more".into()
        }
        ElapsedGain::Unknown(Obstacle::UnknownWaits) => {
            "unknown, since py-spy's files do not say whether they leave out waiting; `record --profiler py-spy` measures that".into()
        }
    })
}

fn speedups(speedups: &Speedups) -> String {
    let Speedups { ends: [low, high], shares, has_ranks, profiled } = *speedups;
    let [least, most] = shares.map(|share| 100.0 * share);
    match speedups.single() {
        None => format!(
            "{high:.2}× if the other ranks wait for the one where it has {most:.0}%, and {low:.2}× if they wait for the one where it has {least:.0}%"
        ),
        Some(gain) if profiled < WHOLE => format!(
            "{gain:.2}×, since the profiles hold only {:.0}% of it, and the rest stays",
            100.0 * profiled
        ),
        Some(gain) if has_ranks => format!("{gain:.2}×, since all ranks have an equal share of it"),
        Some(gain) => format!("{gain:.2}×"),
    }
}

fn cpu_load(&CpuLoad { differing_runs, runs, median }: &CpuLoad) -> String {
    let runs = if differing_runs == runs {
        "the runs".into()
    } else {
        format!("{differing_runs} of {runs} runs")
    };
    match median > 1.0 {
        true => format!(
            "{runs} keep about {} cores busy, so elapsed time gains less unless other threads wait for this work",
            rounded(median)
        ),
        false => format!(
            "{runs} are on a CPU for only {:.0}% of their elapsed time, which therefore gains less",
            100.0 * median
        ),
    }
}
