//! Each group's weight in a run, and its share of an instance.

use anyhow::Result;

use super::Analysis;
use super::groups::By;
use super::ranking::{Narrowed, Ranking};
use super::selection::Instance;
use super::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::profile::symbol::is_unresolved;
use crate::store::Weights;

/// One group on one instance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// The mean over the instance's runs.
    pub share: f64,
    /// Sums over its runs: all of them, and those whose weight is CPU time.
    pub weight: f64,
    pub cpu_time: f64,
    /// How many truncated runs list the group.
    truncated_runs: u32,
    /// The number of the last of those, so that a run with several of its symbols counts once.
    last_truncated_run: u32,
}

impl Usage {
    /// `total` is the run's weight times the instance's number of runs.
    #[inline]
    fn add(&mut self, weight: f64, total: f64, is_timed: bool) {
        self.share += weight / total;
        self.weight += weight;
        self.cpu_time += if is_timed { weight } else { 0.0 };
    }
}

/// The usage of every group on one instance. It is reused from one instance to the next.
#[derive(Default)]
pub struct InstanceProfile {
    pub usage: SparseMap<Usage>,
    runs: u32,
    truncated_runs: u32,
}

impl InstanceProfile {
    /// An absent group has 0.
    pub fn of(&self, group: u32) -> Usage {
        self.usage.get(group).copied().unwrap_or_default()
    }

    /// The mean share and weight over the runs where they are known: a function cut from a
    /// truncated report may have had any weight below the last row's.
    pub fn known(&self, group: u32) -> Option<(f64, f64)> {
        let usage = self.of(group);
        let known = f64::from(self.runs - self.truncated_runs + usage.truncated_runs);
        (known > 0.0).then(|| (usage.share * (f64::from(self.runs) / known), usage.weight / known))
    }
}

impl Analysis {
    /// A run's self weights by symbol, or its inclusive weights by group. Either is called a key.
    pub(super) fn weights_by_key(&self, run: &Run) -> Result<Weights> {
        if let Some(weights) = self.kernel_weights.get(&run.id) {
            return Ok(weights.clone());
        } else if !self.inclusive {
            return self.snapshot.weights(run.id);
        }
        let mut weights = SparseMap::default();
        self.inclusive_weights(run, &mut weights)?;
        Ok(Weights::of(weights.into_entries().collect()))
    }

    pub(super) fn weights_among(&self, run: &Run, narrowed: &Narrowed) -> Result<Weights> {
        narrowed.get(&run.id).map_or_else(|| self.weights_by_key(run), |own| Ok(own.clone()))
    }

    pub(super) fn are_keys_groups(&self) -> bool {
        self.inclusive || self.by == By::Kernel
    }

    pub(super) fn group_of_key(&self, key: usize) -> Result<u32> {
        if self.are_keys_groups() { Ok(key as u32) } else { self.group_of(key as u32) }
    }

    /// Calls `visit` with self or inclusive weights, perhaps several for one group.
    fn each_weight(&self, run: &Run, mut visit: impl FnMut(u32, f64)) -> Result<()> {
        let (weights, mut outcome) = (self.weights_by_key(run)?, Ok(()));
        let (mut groups, are_keys_groups) = (self.groups.borrow_mut(), self.are_keys_groups());
        weights.each(
            #[inline(always)]
            |key, weight| match if are_keys_groups {
                Ok(key as u32)
            } else {
                groups.of(&self.snapshot, key as u32)
            } {
                Ok(group) => visit(group, weight),
                Err(error) => outcome = Err(error),
            },
        );
        outcome
    }

    /// Fills `weights` with each group's weight in one run.
    pub fn run_weights(&self, run: &Run, weights: &mut SparseMap<f64>) -> Result<()> {
        weights.clear();
        self.each_weight(run, |group, weight| *weights.entry(group) += weight)
    }

    pub fn read_instance(&self, instance: &Instance, profile: &mut InstanceProfile) -> Result<()> {
        profile.usage.clear();
        (profile.runs, profile.truncated_runs) = (instance.len() as u32, 0);
        for run in instance.iter() {
            profile.truncated_runs += u32::from(run.truncated);
            let (total, is_timed) = (run.weight * instance.len() as f64, run.is_timed());
            self.each_weight(
                run,
                #[inline(always)]
                |group, weight| {
                    let usage = profile.usage.entry(group);
                    usage.add(weight, total, is_timed);
                    if run.truncated && usage.last_truncated_run != profile.truncated_runs {
                        usage.last_truncated_run = profile.truncated_runs;
                        usage.truncated_runs += 1;
                    }
                },
            )?;
        }
        Ok(())
    }

    /// For each of these groups of `ranking`, what `value` makes of its usage of each instance where
    /// it has any.
    pub(super) fn map_shares<T>(
        &self,
        ranking: &Ranking,
        groups: &[u32],
        value: impl Fn(u32, (usize, &Instance), Usage) -> T,
    ) -> Result<Vec<Vec<T>>> {
        self.map_shares_of(self.instances()?, ranking, groups, value)
    }

    pub(super) fn map_shares_of<T>(
        &self,
        instances: &[Instance],
        ranking: &Ranking,
        groups: &[u32],
        value: impl Fn(u32, (usize, &Instance), Usage) -> T,
    ) -> Result<Vec<Vec<T>>> {
        let positions: foldhash::HashMap<u32, u32> = groups.iter().copied().zip(0..).collect();
        // The keys of `groups`, each with its group's position: as a list, and by key.
        let keys = ranking.keys.iter();
        let wanted: Vec<(usize, u32)> =
            keys.filter_map(|(key, group)| Some((*key, *positions.get(group)?))).collect();
        let mut columns = vec![None; wanted.last().map_or(0, |(key, _)| key + 1)];
        wanted.iter().for_each(|&(key, column)| columns[key] = Some(column));
        let mut values: Vec<Vec<T>> = groups.iter().map(|_| Vec::new()).collect();
        let mut usages = SparseMap::<Usage>::default();
        for (position, instance) in instances.iter().enumerate() {
            usages.clear();
            for run in instance.iter() {
                let (total, is_timed) = (run.weight * instance.len() as f64, run.is_timed());
                let weights = self.weights_among(run, &ranking.narrowed)?;
                // A binary search takes as long as passing over about 16 keys.
                if 16 * wanted.len() < weights.len() {
                    for &(key, column) in &wanted {
                        weights
                            .get(key)
                            .inspect(|weight| usages.entry(column).add(*weight, total, is_timed));
                    }
                    continue;
                }
                weights.each(
                    #[inline(always)]
                    |key, weight| {
                        if let Some(Some(column)) = columns.get(key) {
                            usages.entry(*column).add(weight, total, is_timed);
                        }
                    },
                );
            }
            for (column, usage) in usages.iter() {
                let column = column as usize;
                values[column].push(value(groups[column], (position, instance), *usage));
            }
        }
        Ok(values)
    }

    /// The share of each sampled run that is in addresses without a function name.
    pub fn unresolved_shares(&self) -> Result<Vec<(&Run, f64)>> {
        let (mut weights, mut known) = (SparseMap::default(), SparseMap::<bool>::default());
        let mut shares = Vec::new();
        for run in self.runs.iter().filter(|run| run.is_sampled()) {
            self.run_weights(run, &mut weights)?;
            let mut unresolved = 0.0;
            for (group, weight) in weights.iter() {
                if known.get(group).is_none() {
                    *known.entry(group) = is_unresolved(self.label(group)?.name());
                }
                unresolved += if *known.entry(group) { *weight } else { 0.0 };
            }
            shares.push((run, unresolved / run.weight));
        }
        Ok(shares)
    }

    /// One value for each of `instances`, which are read one at a time so that memory does not grow.
    pub fn map_instances<T>(
        &self,
        instances: &[Instance],
        mut value: impl FnMut(&Instance, &InstanceProfile) -> T,
    ) -> Result<Vec<T>> {
        let mut profile = InstanceProfile::default();
        let of_instance = |instance| {
            self.read_instance(instance, &mut profile)?;
            Ok(value(instance, &profile))
        };
        instances.iter().map(of_instance).collect()
    }
}
