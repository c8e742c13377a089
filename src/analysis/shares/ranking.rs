//! Every group's mean share across the instances, hottest first.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::overlap;
use super::usage::{RunScale, Share, Usage, is_in_seconds};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::Selection;
use crate::analysis::selection::instances::{Instance, Instances, runs_of};
use crate::analysis::source::groups::{By, UNKNOWN_FILE};
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::store::Weights;

/// How many groups [`leaders`] ranks exactly.
pub const LEADERS: usize = 24;
/// A few more are added up, since ties and unequal repeats make the stored sums inexact.
const CANDIDATES: usize = 28;
/// How many of the hottest functions are checked for getting most of their share from short runs.
const CHECKED_FOR_NOISE: usize = 10;

#[derive(Default, Clone, Copy)]
pub struct Ranked {
    pub group: u32,
    pub mean_share: f64,
    pub weight: f64,
    /// Of CPU time or of wall time.
    pub seconds: f64,
    /// The part of the mean share that comes from short instances.
    share_from_short: f64,
}

/// By run id, the weights of only some keys, to use in place of all of the run's weights.
pub(super) type Narrowed = foldhash::HashMap<i64, Weights>;

pub struct Ranking {
    pub groups: Vec<Ranked>,
    pub instances: Instances,
    /// Each instance's weight in the mean, unless all weigh the same. Those left out have 0.
    pub instance_weights: Option<Vec<f64>>,
    /// `None` if the runs are weighed in different units, which do not add.
    pub total_weight: Option<f64>,
    pub has_cpu_time: bool,
    pub has_wall_time: bool,
    /// Each key that has weight and its group, in order of key.
    pub(super) keys: Vec<(usize, u32)>,
    pub(super) narrowed: Narrowed,
    /// How many weights all the runs have together.
    pub(super) weight_count: usize,
}

impl Ranking {
    pub fn total_share(&self, ranked: &Ranked) -> Option<f64> {
        self.total_weight.map(|total| ranked.weight / total)
    }

    pub fn hottest(&self, count: usize) -> Vec<u32> {
        self.groups.iter().take(count).map(|ranked| ranked.group).collect()
    }
}

pub fn rank(source: &Source, instances: Instances) -> Result<Noted<Ranking>> {
    with_notes(source, rank_narrowed(source, instances, None, Narrowed::default())?)
}

/// The ranking with these weights of the instances, which add up to 1.
pub fn rank_weighted(source: &Source, instances: Instances, weights: Vec<f64>) -> Result<Ranking> {
    rank_narrowed(source, instances, Some(weights), Narrowed::default())
}

/// A ranking whose first [`LEADERS`] groups are exactly those of [`rank`]. It adds up only the
/// functions that the stored sums allow among them, and is `None` if those sums do not suffice.
pub fn leaders(selection: &Selection, instances: Instances) -> Result<Option<Noted<Ranking>>> {
    let source = &selection.source;
    // The stored sums are of self weights by function, over all runs.
    if source.by != By::Function
        || source.inclusive
        || !selection.has_every_run
        || source.folds_variants()?
    {
        return Ok(None);
    }
    let Some((symbols, max_other_sum)) = source.snapshot.hottest_symbols(CANDIDATES)? else {
        return Ok(None);
    };
    let divisors = instances.iter().flat_map(Instance::divided).map(|(_, divisor)| divisor);
    let max_other_mean =
        max_other_sum / (divisors.fold(f64::MAX, f64::min) * instances.len() as f64);
    let ranking = rank_narrowed(source, instances, None, source.snapshot.weights_of(&symbols)?)?;
    let last = ranking.groups.get(LEADERS - 1);
    let is_exact = last.is_some_and(|last| last.mean_share > max_other_mean * (1.0 + 1e-9));
    is_exact.then(|| with_notes(source, ranking)).transpose()
}

fn run_weights(source: &Source, narrowed: &Narrowed, run: &Run) -> Result<Weights> {
    narrowed.get(&run.id).cloned().map_or_else(|| weights::by_key(source, run), Ok)
}

fn rank_narrowed(
    source: &Source,
    instances: Instances,
    instance_weights: Option<Vec<f64>>,
    narrowed: Narrowed,
) -> Result<Ranking> {
    let divisor = |position: usize| {
        instance_weights
            .as_ref()
            .map_or(instances.len() as f64, |weights| weights[position].recip())
    };
    let divided =
        instances.iter().enumerate().map(|(position, instance)| (instance, divisor(position)));
    let divided = divided.filter(|(_, divisor)| divisor.is_finite()).collect_vec();
    let (mut by_group, mut keys) = (SparseMap::<Ranked>::default(), Vec::new());
    let classes = sum_by_key(&divided, |run| run_weights(source, &narrowed, run))?;
    let weight_count = classes.iter().map(|sums| sums.weight_count).sum();
    for sums in classes {
        for (key, share, weight) in sums.iter() {
            let group = weights::group_of_key(source, key)?;
            let ranked = by_group.entry(group);
            ranked.group = group;
            ranked.mean_share += share;
            ranked.share_from_short += if sums.is_short { share } else { 0.0 };
            ranked.weight += weight;
            ranked.seconds += if sums.is_timed { weight } else { 0.0 };
            keys.push((key, group));
        }
    }
    keys.sort_unstable();
    keys.dedup();
    let mut groups = by_group.into_entries().map(|(_, ranked)| ranked).collect_vec();
    sort_hottest_first(source, &mut groups, |ranked| (ranked.group, ranked.mean_share))?;
    let has_no_file =
        |ranked: &Ranked| source.name(ranked.group).is_ok_and(|name| name == UNKNOWN_FILE);
    if source.by == By::File && groups.iter().all(has_no_file) {
        bail!(Refusal::NoSourceFileNames);
    }
    let runs = || divided.iter().flat_map(|(instance, _)| instance.iter());
    let has_one_unit = runs().map(|run| &run.weight_metric).all_equal();
    let total_weight = has_one_unit.then(|| runs().map(|run| run.weight).sum());
    let has_cpu_time = runs().any(Run::is_timed);
    let has_wall_time = runs().any(Run::has_wall_time);
    Ok(Ranking {
        groups,
        instances,
        instance_weights,
        total_weight,
        has_cpu_time,
        has_wall_time,
        keys,
        narrowed,
        weight_count,
    })
}

fn with_notes(source: &Source, ranking: Ranking) -> Result<Noted<Ranking>> {
    let (instances, mut notes) = (&ranking.instances, Notes::default());
    if ranking.total_weight.is_none() {
        let metrics = runs_of(instances).map(|run| &run.weight_metric).unique();
        notes.push(Note::MixedWeights(strings(metrics)));
    }
    overlap::note(source, instances, &mut notes)?;
    let short =
        strings(instances.iter().filter(|instance| instance.is_short()).map(Instance::name));
    if !short.is_empty() {
        let checked = ranking.groups.iter().take(CHECKED_FOR_NOISE);
        let dominated = checked.filter(|ranked| {
            short.len() < instances.len() && ranked.share_from_short > 0.5 * ranked.mean_share
        });
        let dominated = dominated.map(|ranked| source.name(ranked.group)).try_collect()?;
        notes.push(Note::ShortInstances { short, instances: instances.len(), dominated });
    }
    Ok(notes.with(ranking))
}

/// Sorts by the value that `key` gives with each group, largest first, and ties by label.
pub fn sort_hottest_first<T>(
    source: &Source,
    rows: &mut [T],
    key: impl Fn(&T) -> (u32, f64),
) -> Result<()> {
    let value = |row: &T| {
        let (_, value) = key(row);
        value
    };
    let label = |row: &T| {
        let (group, _) = key(row);
        source.label(group)
    };
    rows.sort_by(|a, b| value(b).total_cmp(&value(a)));
    for tied in rows.chunk_by_mut(|a, b| value(a) == value(b)).filter(|tied| tied.len() > 1) {
        tied.iter().try_for_each(|row| label(row).map(drop))?;
        tied.sort_by_cached_key(|row| label(row).unwrap_or_default());
    }
    Ok(())
}

/// The sums over one class of runs. Sorting the runs into classes leaves only two additions and one
/// division in the loop over all of a campaign's rows.
#[derive(Default)]
struct KeySums {
    is_short: bool,
    is_timed: bool,
    divisor: f64,
    /// Each key's mean share, and its summed weight times the divisor.
    by_key: Vec<[f64; 2]>,
    weight_count: usize,
}

impl KeySums {
    /// Each key that has weight, with its mean share and its summed weight.
    fn iter(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let with_weight = self.by_key.iter().enumerate().filter(|(_, [_, sum])| *sum > 0.0);
        with_weight.map(|(key, [share, sum])| (key, *share, sum / self.divisor))
    }
}

/// Each instance comes with what its shares are divided by in the mean.
fn sum_by_key(
    instances: &[(&Instance, f64)],
    read: impl Fn(&Run) -> Result<Weights>,
) -> Result<Vec<KeySums>> {
    let mut classes = BTreeMap::new();
    for (instance, instance_divisor) in instances {
        let is_short = instance.is_short();
        for (run, run_divisor) in instance.divided() {
            let (weights, is_timed) = (read(run)?, is_in_seconds(run));
            let divisor = weights.divisor();
            let KeySums { by_key, weight_count, .. } = classes
                .entry((is_short, is_timed, divisor.to_bits()))
                .or_insert(KeySums { is_short, is_timed, divisor, ..KeySums::default() });
            *weight_count += weights.len();
            by_key.resize(by_key.len().max(weights.key_bound()), [0.0; 2]);
            let by_key = by_key.as_mut_slice();
            let total = run.weight * divisor * (run_divisor * instance_divisor);
            weights.each_undivided(
                #[inline(always)]
                move |key, weight| {
                    if let Some([share, sum]) = by_key.get_mut(key) {
                        (*share, *sum) = (*share + weight / total, *sum + weight);
                    }
                },
            );
        }
    }
    Ok(classes.into_values().collect())
}

/// For each of these ranked groups, its shares of the instances where it has samples, in order.
pub fn shares_of(source: &Source, ranking: &Ranking, groups: &[u32]) -> Result<Vec<Vec<Share>>> {
    map_usage(source, ranking, groups, |group, position, usage| {
        Share::new(&ranking.instances, group, position, usage)
    })
}

/// The same with any `value` of a group, an instance's position and the usage there.
pub fn map_usage<T>(
    source: &Source,
    ranking: &Ranking,
    groups: &[u32],
    value: impl Fn(u32, usize, Usage) -> T,
) -> Result<Vec<Vec<T>>> {
    let mut values: Vec<Vec<T>> = groups.iter().map(|_| Vec::new()).collect();
    each_usage(source, ranking, groups, |column, position, usage| {
        values[column].push(value(groups[column], position, usage));
        Ok(())
    })?;
    Ok(values)
}

/// Calls `visit` with a position in `groups`, that of an instance where the group has samples, and the
/// usage there. The instances come in order.
pub fn each_usage(
    source: &Source,
    ranking: &Ranking,
    groups: &[u32],
    mut visit: impl FnMut(usize, usize, Usage) -> Result<()>,
) -> Result<()> {
    let columns: foldhash::HashMap<u32, u32> = groups.iter().copied().zip(0..).collect();
    // The keys of `groups`, each with its group's column: as a list, and by key.
    let wanted = ranking.keys.iter().filter_map(|(key, group)| Some((*key, *columns.get(group)?)));
    let wanted = wanted.collect_vec();
    let mut column_of_key = vec![None; wanted.last().map_or(0, |(key, _)| key + 1)];
    wanted.iter().for_each(|&(key, column)| column_of_key[key] = Some(column));
    let mut usages = SparseMap::<Usage>::default();
    for (position, instance) in ranking.instances.iter().enumerate() {
        usages.clear();
        for (run, divisor) in instance.divided() {
            let scale = RunScale::new(run, divisor);
            let weights = run_weights(source, &ranking.narrowed, run)?;
            // A binary search takes as long as passing over about 16 keys.
            if 16 * wanted.len() < weights.len() {
                for &(key, column) in &wanted {
                    if let Some(weight) = weights.get(key) {
                        usages.entry(column).add(weight, scale);
                    }
                }
                continue;
            }
            weights.each(
                #[inline(always)]
                |key, weight| {
                    if let Some(Some(column)) = column_of_key.get(key) {
                        usages.entry(*column).add(weight, scale);
                    }
                },
            );
        }
        for (column, usage) in usages.iter() {
            visit(column as usize, position, *usage)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{assert_close, runs};

    #[test]
    fn repeats_are_averaged_first_and_an_absent_function_counts_as_zero() {
        let runs = runs(&[("a", "x", "ok", 10.0), ("a", "x", "ok", 10.0), ("b", "x", "ok", 50.0)]);
        let weights = [vec![(0, 8.0), (1, 2.0)], vec![(0, 4.0), (1, 6.0)], vec![(1, 50.0)]];
        let instances = Instance::group(&runs.iter().collect_vec());
        let instances = instances.iter().map(|instance| (instance, 2.0)).collect_vec();
        let sums = sum_by_key(&instances, |run| Ok(Weights::of(weights[run.id as usize].clone())));
        let (_, mean_share, weight) = sums.unwrap()[0].iter().next().unwrap();
        // ((80% + 40%) / 2 repeats + 0%) / 2 instances
        assert_close(mean_share, 0.3);
        assert_close(weight, 12.0);
    }
}
