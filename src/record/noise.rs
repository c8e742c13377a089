//! Signs that the machine disturbed the measurements.

use std::time::Instant;

use itertools::Itertools;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use super::machine::allowed_cpus;
use super::warning::RecordWarning;

/// The kernel counts in hundredths of a second, so a shorter time says little.
const MIN_SECONDS: f64 = 2.0;
/// As a fraction of the cores that the runs may use.
const TOLERATED_LOAD: f64 = 0.25;
/// For the spread of the repeats: slowest / fastest - 1.
pub const TOLERATED_SPREAD: f64 = 0.2;
const NEGLIGIBLE_SECONDS: f64 = 0.01;

/// The CPU time that other processes have used since this value was created.
pub struct OtherLoad {
    cpus: Vec<usize>,
    start: Instant,
    seconds_at_start: f64,
}

/// Only differences are meaningful. It includes the time that a virtual machine's host took.
fn seconds_of_others(cpus: &[usize]) -> f64 {
    let listing = std::fs::read_to_string("/proc/stat").unwrap_or_default();
    let busy_ticks = |line: &str| {
        let mut fields = line.split_whitespace();
        cpus.binary_search(&fields.next()?.strip_prefix("cpu")?.parse().ok()?).ok()?;
        let [user, nice, system, _idle, _waiting, interrupts, soft_interrupts, stolen] =
            fields.map(|ticks| ticks.parse().unwrap_or(0.0)).next_array::<8>()?;
        Some(user + nice + system + interrupts + soft_interrupts + stolen)
    };
    let ours = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].into_iter().flat_map(getrusage);
    let our_microseconds: i64 =
        ours.map(|used| (used.user_time() + used.system_time()).num_microseconds()).sum();
    listing.lines().filter_map(busy_ticks).sum::<f64>() / procfs::ticks_per_second() as f64
        - our_microseconds as f64 / 1e6
}

impl OtherLoad {
    pub fn from_now() -> Self {
        let cpus = allowed_cpus();
        Self { start: Instant::now(), seconds_at_start: seconds_of_others(&cpus), cpus }
    }

    pub fn warning(&self) -> Option<RecordWarning> {
        let (seconds, cores) = (self.start.elapsed().as_secs_f64(), self.cpus.len());
        let busy_cores = (seconds_of_others(&self.cpus) - self.seconds_at_start) / seconds;
        (seconds >= MIN_SECONDS && busy_cores > (TOLERATED_LOAD * cores as f64).max(0.5))
            .then_some(RecordWarning::BusyMachine { busy_cores, cores })
    }
}

/// Each of `repeats` is the elapsed times of one instance and config, in order.
pub fn spread_warning(repeats: &[Vec<f64>]) -> Option<RecordWarning> {
    let spread = |times: &[f64]| {
        let (least, most) = times.iter().copied().minmax().into_option()?;
        Some(most / least - 1.0)
            .filter(|spread| *spread > TOLERATED_SPREAD && most - least > NEGLIGIBLE_SECONDS)
    };
    let repeated = repeats.iter().filter(|times| times.len() > 1).collect_vec();
    let wide = repeated.iter().filter_map(|times| Some((spread(times)?, *times))).collect_vec();
    if wide.is_empty() || 4 * wide.len() < repeated.len() {
        return None;
    }
    let is_cold =
        |times: &[f64]| times.len() > 2 && spread(&times[1..]).is_none() && times[0] > times[1];
    let cold_starts = wide.iter().filter(|(_, times)| is_cold(times)).count();
    Some(RecordWarning::RepeatsDiffer {
        widest_spread: wide.iter().map(|(spread, _)| *spread).fold(0.0, f64::max),
        wide_cases: wide.len(),
        cases: repeated.len(),
        starts_cold: 2 * cold_starts > wide.len(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_spread_is_told_from_a_cold_start() {
        use RecordWarning::RepeatsDiffer;
        assert!(spread_warning(&[vec![1.0, 1.1, 1.05], vec![0.001, 0.004], vec![9.0]]).is_none());
        let cold = spread_warning(&[vec![2.0, 1.0, 1.05]]);
        assert!(matches!(cold, Some(RepeatsDiffer { starts_cold: true, .. })));
        assert!(matches!(
            spread_warning(&[vec![1.0, 1.5, 1.0], vec![1.0, 1.0]]),
            Some(RepeatsDiffer { widest_spread: 0.5, wide_cases: 1, cases: 2, starts_cold: false })
        ));
    }
}
