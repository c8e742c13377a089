//! Reads each run's stacks once for its paths and its calls, though a matrix passes over the runs twice.

use std::collections::HashMap;

use anyhow::Result;

use crate::analysis::source::Source;
use crate::analysis::stacks::run_shares::{
    PathShare, Paths, Shares, of_calls, of_paths, with_stacks,
};
use crate::campaign::run::Run;

/// Of 16 bytes each. The runs past this limit are read again.
const MAX_KEPT_CELLS: usize = 6_000_000;

pub struct StackReader<'s> {
    source: &'s Source,
    pub paths: Paths,
    /// Both by run id.
    endings: HashMap<i64, Shares<u32>>,
    calls: HashMap<i64, Shares<(u32, u32)>>,
    kept_cells: usize,
}

fn endings_of(shares: &Shares<u32, PathShare>) -> Shares<u32> {
    let ending =
        |(path, share): &(u32, PathShare)| (share.ending > 0.0).then_some((*path, share.ending));
    shares.as_ref().map(|shares| shares.iter().filter_map(ending).collect())
}

impl<'s> StackReader<'s> {
    pub fn new(source: &'s Source) -> Self {
        let (paths, endings, calls) = Default::default();
        Self { source, paths, endings, calls, kept_cells: 0 }
    }

    /// By position in `paths`, which grows.
    pub fn path_shares(&mut self, run: &Run) -> Result<Shares<u32, PathShare>> {
        let profile = with_stacks(self.source, run)?;
        let shares = of_paths(self.source, profile.as_ref(), &mut self.paths)?;
        if self.kept_cells < MAX_KEPT_CELLS {
            let (endings, calls) = (endings_of(&shares), of_calls(self.source, profile.as_ref())?);
            self.kept_cells +=
                endings.as_ref().map_or(0, Vec::len) + calls.as_ref().map_or(0, Vec::len);
            self.endings.insert(run.id, endings);
            self.calls.insert(run.id, calls);
        }
        Ok(shares)
    }

    /// The share of the run that ends in each path.
    pub fn endings(&mut self, run: &Run) -> Result<Shares<u32>> {
        match self.endings.remove(&run.id) {
            Some(endings) => Ok(endings),
            None => Ok(endings_of(&self.path_shares(run)?)),
        }
    }

    pub fn calls(&self, run: &Run) -> Result<Shares<(u32, u32)>> {
        match self.calls.get(&run.id) {
            Some(calls) => Ok(calls.clone()),
            None => of_calls(self.source, with_stacks(self.source, run)?.as_ref()),
        }
    }
}
