//! Who calls a function, and whom it calls.

use anyhow::Result;
use itertools::Itertools;

use super::selection::Instance;
use super::sparse::SparseMap;
use super::stacks::Direction;
use super::{Analysis, cached};

/// A caller or callee across the instances that have stacks.
pub struct CallShare {
    pub group: u32,
    pub mean_share: f64,
    pub max_share: f64,
    pub seen_in: usize,
}

impl Analysis {
    /// A function may have no time of its own, so it is sought among all frames.
    pub fn find_frame(&self, name: &str) -> Result<u32> {
        if let Some(group) = self.named_frames.borrow().get(name) {
            return Ok(*group);
        }
        let instances = self.instances_with_stacks()?;
        let frames = cached(&self.frames, || {
            let mut shares: SparseMap<f64> = SparseMap::default();
            for run in instances.iter().flat_map(|instance| instance.iter()) {
                self.each_stack_table(run, |series, to_share| {
                    let rows = self.row_groups(series)?.into_iter().zip(series.values.iter());
                    rows.for_each(|(group, own)| *shares.entry(group) += own.max(0.0) * to_share);
                    Ok(())
                })?;
            }
            let hottest_first = shares.iter().sorted_by(|a, b| b.1.total_cmp(a.1));
            Ok(hottest_first.map(|(group, _)| group).collect())
        })?;
        let group = self.find_among(name, frames.iter().copied())?;
        self.named_frames.borrow_mut().insert(name.to_owned(), group);
        Ok(group)
    }

    /// The share of one instance that passes between `target` and each of its neighbours.
    pub fn calls_of(
        &self,
        instance: &Instance,
        target: u32,
        direction: Direction,
    ) -> Result<Vec<(u32, f64)>> {
        let mut shares = SparseMap::default();
        for run in instance.iter() {
            self.add_calls(run, target, direction, 1.0 / instance.len() as f64, &mut shares)?;
        }
        Ok(shares.into_entries().collect())
    }

    pub fn call_shares(&self, target: u32, direction: Direction) -> Result<Vec<CallShare>> {
        let instances = self.instances_with_stacks()?;
        let mut across: SparseMap<(f64, f64, usize)> = SparseMap::default();
        for instance in instances {
            for (group, share) in self.calls_of(instance, target, direction)? {
                let (sum, most, seen_in) = across.entry(group);
                (*sum, *most, *seen_in) = (*sum + share, most.max(share), *seen_in + 1);
            }
        }
        let call = |(group, (sum, max_share, seen_in))| CallShare {
            group,
            mean_share: sum / instances.len() as f64,
            max_share,
            seen_in,
        };
        Ok(across.into_entries().map(call).collect())
    }
}
