//! The pairs whose value is 0 on one side only, and whether that can be chance.

use itertools::Itertools;

use super::pairs::{LEAST_FROM_SINGLE_RUNS, Pair, Side};
use crate::analysis::selection::measure::Measure;
use crate::analysis::total::ZeroChange;
use crate::stats::LEVEL;
use crate::stats::distributions::binomial_tail;

/// A change is clear if each of its values is well above any that is known to come and go by chance,
/// or if a sign test says that too many instances change the same way.
pub fn changes(pairs: &[Pair<'_>], measure: &Measure) -> Vec<ZeroChange> {
    let changed = pairs.iter().filter(|pair| pair.finished.is_none()).filter_map(|pair| {
        let means = pair.means_with_zero?;
        Some((pair, ZeroChange { pair: pair.name.clone(), means, is_clear: false }))
    });
    let changed = changed.collect_vec();
    if changed.is_empty() {
        return Vec::new();
    }
    let has_zero = |side: &&Side<'_>| side.values(measure).any(|value| value == 0.0);
    let with_zero = pairs.iter().flat_map(|pair| &pair.sides).filter(has_zero);
    let between_repeats =
        with_zero.flat_map(|side| side.values(measure)).fold(measure.noise_near_zero(), f64::max);
    let is_single = |pair: &Pair<'_>| pair.sides.iter().any(|side| side.measured.len() < 2);
    // Each is for the falls, and then for the rises.
    let going = |rises: bool| changed.iter().filter(move |(_, change)| change.rises() == rises);
    let instances = [false, true]
        .map(|rises| going(rises).map(|(pair, _)| &pair.name.instance).dedup().count() as f64);
    let largest_single = [false, true].map(|rises| {
        let single = going(rises).filter(|(pair, _)| is_single(pair));
        single.flat_map(|(_, change)| change.means).fold(0.0, f64::max)
    });
    let judged = changed.iter().map(|(pair, change)| {
        let way = usize::from(change.rises());
        let is_general =
            binomial_tail(instances[way], instances[0] + instances[1], 0.5) < LEVEL / 2.0;
        // Without repeats, only the changes that go the other way show what chance can do.
        let noise =
            between_repeats.max(if is_single(pair) { largest_single[1 - way] } else { 0.0 });
        let stands_out =
            pair.sides[way].values(measure).all(|value| value > LEAST_FROM_SINGLE_RUNS * noise);
        ZeroChange { is_clear: is_general || stands_out, ..change.clone() }
    });
    judged.collect()
}
