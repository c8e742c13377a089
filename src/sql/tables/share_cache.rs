//! The shares of one instance or of one group, kept so that a statement can look them up again.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::index::{IndexedRows, Keys};
use super::share_file::ShareFile;
use crate::analysis::selection::instances::Instance;
use crate::analysis::shares::ranking::{Ranking, shares_of};
use crate::analysis::shares::usage::{InstanceProfile, Share};
use crate::analysis::source::Source;
use crate::analysis::source::groups::Label;
use crate::row;

/// The cache holds up to 96 MB of shares. Past that, instances are read again.
const MAX_CACHED_SHARES: usize = 4_000_000;
/// Finding one group takes a pass over all runs. After this many, one more pass finds all groups.
const MAX_SINGLE_GROUPS: usize = 4;

#[derive(Default)]
pub struct ShareCache {
    by_instance: HashMap<usize, Arc<[Share]>>,
    held_by_instance: usize,
    by_group: HashMap<u32, Arc<[Share]>>,
    all_groups: Option<ShareFile>,
    profile: InstanceProfile,
    /// The function and module of each rank, and the name of each instance.
    labels: Option<Arc<IndexedRows>>,
    instance_names: Option<Arc<IndexedRows>>,
}

impl ShareCache {
    /// The ranks whose function and module may match `keys`.
    pub fn find_ranks(
        &mut self,
        source: &Source,
        ranking: &Ranking,
        keys: &Keys,
    ) -> Result<Arc<[u32]>> {
        if let Some(labels) = &self.labels {
            return Ok(labels.find(keys));
        }
        let labels = ranking.groups.iter().map(|ranked| source.label(ranked.group));
        let rows =
            labels.map_ok(|Label { function, module }| row![function, module]).try_collect()?;
        Ok(self.labels.insert(IndexedRows::new(rows)).find(keys))
    }

    /// The positions of the instances whose name may match `keys`.
    pub fn find_instances(&mut self, instances: &[Instance], keys: &Keys) -> Arc<[u32]> {
        let names =
            || IndexedRows::new(instances.iter().map(|instance| row![instance.name()]).collect());
        self.instance_names.get_or_insert_with(names).find(keys)
    }

    /// In no particular order, and not kept.
    pub fn read(
        &mut self,
        source: &Source,
        instances: &[Instance],
        position: usize,
    ) -> Result<Vec<Share>> {
        self.profile.read(source, &instances[position])?;
        let usages = self.profile.usage.iter();
        Ok(usages.map(|(group, usage)| Share::new(instances, group, position, *usage)).collect())
    }

    /// In order of group.
    pub fn of_instance(
        &mut self,
        source: &Source,
        instances: &[Instance],
        position: usize,
    ) -> Result<Arc<[Share]>> {
        if let Some(shares) = self.by_instance.get(&position) {
            return Ok(Arc::clone(shares));
        }
        let shares = self.read(source, instances, position)?.into_iter();
        let shares: Arc<[Share]> = shares.sorted_by_key(|share| share.group).collect();
        if self.held_by_instance + shares.len() <= MAX_CACHED_SHARES {
            self.held_by_instance += shares.len();
            self.by_instance.insert(position, Arc::clone(&shares));
        }
        Ok(shares)
    }

    /// In order of instance. The group is one of the ranking.
    pub fn of_group(
        &mut self,
        source: &Source,
        ranking: &Ranking,
        group: u32,
    ) -> Result<Arc<[Share]>> {
        if let Some(shares) = self.by_group.get(&group) {
            return Ok(Arc::clone(shares));
        } else if self.by_group.len() < MAX_SINGLE_GROUPS {
            let shares = shares_of(source, ranking, &[group])?.remove(0).into();
            return Ok(Arc::clone(self.by_group.entry(group).or_insert(shares)));
        }
        let all_groups = match &mut self.all_groups {
            Some(file) => file,
            unmade => unmade.insert(ShareFile::of(source, ranking)?),
        };
        Ok(all_groups.of_group(group)?.into())
    }
}
