//! The shares of one instance or of one group, kept so that asking again is cheap.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::Analysis;
use super::selection::Instance;
use super::shares::{InstanceProfile, Usage};

/// The cache holds up to 96 MB of shares. Past that, instances are read again.
const MAX_CACHED_SHARES: usize = 4_000_000;
/// Finding one group takes a pass over all runs. After this many, one more pass finds all groups.
const MAX_SINGLE_GROUPS: usize = 4;

/// One group on one instance where it has samples.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub group: u32,
    /// A position in [`Analysis::instances`].
    pub instance: u32,
    pub share: f64,
    /// The mean of the instance's runs that measured it; NaN if none did.
    pub cpu_time: f64,
}

impl Share {
    pub fn new(group: u32, (position, instance): (usize, &Instance), usage: Usage) -> Self {
        let cpu_time = usage.cpu_time / instance.timed_runs() as f64;
        Self { group, instance: position as u32, share: usage.share, cpu_time }
    }

    pub fn absent(group: u32, instance: (usize, &Instance)) -> Self {
        Self::new(group, instance, Usage::default())
    }
}

#[derive(Default)]
pub struct ShareCache {
    by_instance: HashMap<usize, Arc<[Share]>>,
    held_by_instance: usize,
    by_group: HashMap<u32, Arc<[Share]>>,
    profile: InstanceProfile,
}

impl Analysis {
    /// In no particular order, and not kept.
    pub fn read_shares(&self, position: usize) -> Result<Vec<Share>> {
        let (instance, profile) =
            (&self.instances()?[position], &mut self.shares.borrow_mut().profile);
        self.read_instance(instance, profile)?;
        let share = |(group, usage): (u32, &Usage)| Share::new(group, (position, instance), *usage);
        Ok(profile.usage.iter().map(share).collect())
    }

    /// The share of `group` on one instance, if it has samples there.
    pub fn share_of(&self, group: u32, position: usize) -> Result<Option<Share>> {
        let shares = self.shares_of_instance(position)?;
        Ok(shares.binary_search_by_key(&group, |own| own.group).ok().map(|found| shares[found]))
    }

    /// In order of group.
    pub fn shares_of_instance(&self, position: usize) -> Result<Arc<[Share]>> {
        if let Some(shares) = self.shares.borrow().by_instance.get(&position) {
            return Ok(Arc::clone(shares));
        }
        let shares = self.read_shares(position)?.into_iter().sorted_by_key(|own| own.group);
        let (shares, mut cache): (Arc<[Share]>, _) = (shares.collect(), self.shares.borrow_mut());
        if cache.held_by_instance + shares.len() <= MAX_CACHED_SHARES {
            cache.held_by_instance += shares.len();
            cache.by_instance.insert(position, Arc::clone(&shares));
        }
        Ok(shares)
    }

    /// In order of instance. The group is one of the ranking.
    pub fn shares_of_group(&self, group: u32) -> Result<Arc<[Share]>> {
        let known = self.shares.borrow().by_group.len();
        if !self.shares.borrow().by_group.contains_key(&group) {
            let groups = match known < MAX_SINGLE_GROUPS {
                true => vec![group],
                false => self.ranking()?.groups.iter().map(|ranked| ranked.group).collect(),
            };
            let shares =
                self.map_shares(self.ranking()?, &groups, Share::new)?.into_iter().map(Arc::from);
            self.shares.borrow_mut().by_group.extend(groups.into_iter().zip(shares));
        }
        Ok(self.shares.borrow().by_group.get(&group).cloned().unwrap_or_default())
    }
}
