//! Inclusive weights and the weights of calls, from whichever report of a run has stacks.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::selection::COLLECT_STACKS;
use super::sparse::SparseMap;
use super::{Analysis, cached};
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::series::Series;
use crate::profile::stacks::once_per_stack;
use crate::profile::table::{Calls, ROOT};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callers,
    Callees,
}

impl Analysis {
    /// The group of each row.
    pub fn row_groups(&self, series: &Series<'_>) -> Result<Vec<u32>> {
        let (mut groups, mut of_rows) =
            (self.groups.borrow_mut(), series.table.symbols.clone().unwrap_or_default());
        for row in &mut of_rows {
            *row = groups.of(&self.snapshot, *row)?;
        }
        Ok(of_rows)
    }

    /// A frame that has no module, and no samples of its own in this run, is matched to the
    /// other selected runs' function of that name. Otherwise one function would be two rows.
    pub(super) fn profile_with_modules(&self, run: &Run) -> Result<RunProfile> {
        let mut profile = self.profile(run)?;
        let mut matched = self.frame_matches.borrow_mut();
        for &id in profile.tables().flat_map(|table| table.symbols.iter().flatten()) {
            if matched.get(id).is_none() {
                let name = self.snapshot.frame_name(id)?;
                let namesake = match name.has_module {
                    true => None,
                    false => self.sampled_functions()?.get(&name.hash).copied().flatten(),
                };
                *matched.entry(id) = namesake.unwrap_or(id);
            }
        }
        profile
            .tables_mut()
            .for_each(|table| table.renumber(|id| matched.get(id).copied().unwrap_or(id)));
        Ok(profile)
    }

    /// By the hash of each function name that has a module and samples: a symbol of it, if it is in
    /// one module only.
    fn sampled_functions(&self) -> Result<&HashMap<u64, Option<u32>>> {
        cached(&self.sampled_functions, || {
            let mut sampled = SparseMap::<()>::default();
            for run in &self.runs {
                self.snapshot.weights(run.id)?.each(|symbol, _| *sampled.entry(symbol as u32) = ());
            }
            let mut functions: HashMap<u64, Option<(u32, u32)>> = HashMap::new();
            for (symbol, ()) in sampled.iter() {
                let function_id = self.snapshot.function_id(symbol)?;
                let name = self.snapshot.frame_name(symbol)?;
                if name.has_module {
                    let known = functions.entry(name.hash).or_insert(Some((function_id, symbol)));
                    known.take_if(|(other, _)| *other != function_id);
                }
            }
            Ok(functions.into_iter().map(|(name, only)| (name, only.map(|own| own.1))).collect())
        })
    }

    /// Calls `visit` with each part's stacks, and the factor that turns their weights into shares.
    pub fn each_stack_table(
        &self,
        run: &Run,
        mut visit: impl FnMut(&Series<'_>, f64) -> Result<()>,
    ) -> Result<()> {
        let profile = self.profile_with_modules(run)?;
        let parts = profile.stacks().map(|stacks| stacks.parts).unwrap_or_default();
        let to_share = 1.0 / total(&parts);
        parts.iter().try_for_each(|series| visit(series, to_share))
    }

    /// Stacks may come from another execution than the run's weight, so they are scaled to it.
    pub(super) fn inclusive_weights(&self, run: &Run, weights: &mut SparseMap<f64>) -> Result<()> {
        self.each_stack_table(run, |series, to_share| {
            self.add_inclusive(series, to_share * run.weight, weights)
        })
    }

    pub fn add_inclusive(
        &self,
        series: &Series<'_>,
        scale: f64,
        sums: &mut SparseMap<f64>,
    ) -> Result<()> {
        match &series.table.calls {
            Calls::Tree(parents) => {
                let keys: Vec<Option<u32>> =
                    self.row_groups(series)?.into_iter().map(Some).collect();
                once_per_stack(parents, &series.values, &keys, |group, weight| {
                    *sums.entry(group) += weight * scale
                });
            }
            Calls::Sums { inclusive, .. } => {
                self.add_sums(inclusive.iter().copied(), series.total() * scale, sums)?
            }
            Calls::Unknown => {}
        }
        Ok(())
    }

    /// Inclusive sums overlap in unknown ways, so two of them cannot be folded into one group.
    fn add_sums(
        &self,
        fractions: impl Iterator<Item = (u32, f64)>,
        scale: f64,
        sums: &mut SparseMap<f64>,
    ) -> Result<()> {
        let mut members: SparseMap<Option<u32>> = SparseMap::default();
        for (symbol, fraction) in fractions.filter(|(_, fraction)| *fraction > 0.0) {
            let group = self.group_of(symbol)?;
            if members.entry(group).replace(symbol).is_some_and(|other| other != symbol) {
                bail!(
                    "--by {} needs whole stacks, and a selected run has only sums per function\n  fix: {COLLECT_STACKS}",
                    self.by.name()
                );
            }
            *sums.entry(group) += fraction * scale;
        }
        Ok(())
    }

    /// Adds the share of the run's stacks that pass between `target` and each of its neighbours.
    pub fn add_calls(
        &self,
        run: &Run,
        target: u32,
        direction: Direction,
        scale: f64,
        sums: &mut SparseMap<f64>,
    ) -> Result<()> {
        let ends = |caller: u32, callee: u32| {
            if direction == Direction::Callers { (callee, caller) } else { (caller, callee) }
        };
        self.each_stack_table(run, |series, to_share| match &series.table.calls {
            Calls::Tree(parents) => {
                let groups = self.row_groups(series)?;
                // Calls within a module or a file are not calls to it.
                let neighbour = |(&parent, &group): (&u32, &u32)| {
                    let (near, far) =
                        ends(*groups.get(parent as usize).filter(|_| parent != ROOT)?, group);
                    (near == target && (far != target || self.by.is_of_functions())).then_some(far)
                };
                let keys: Vec<Option<u32>> = parents.iter().zip(&groups).map(neighbour).collect();
                once_per_stack(parents, &series.values, &keys, |group, weight| {
                    *sums.entry(group) += weight * to_share * scale
                });
                Ok(())
            }
            Calls::Sums { edges, .. } if !edges.is_empty() => {
                let mut fractions = Vec::new();
                for &(caller, callee, fraction) in edges {
                    let (near, far) = ends(caller, callee);
                    fractions.extend((self.group_of(near)? == target).then_some((far, fraction)));
                }
                self.add_sums(fractions.into_iter(), series.total() * to_share * scale, sums)
            }
            _ => bail!(
                "{} has inclusive times, but not who called whom\n  fix: {COLLECT_STACKS}",
                run.key
            ),
        })
    }
}
