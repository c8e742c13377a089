//! Matches a frame that has no module, and no samples in its run, to the function of that name in
//! the other selected runs. Otherwise one function would be two rows.

use std::collections::HashMap;

use anyhow::Result;

use crate::analysis::sparse::SparseMap;
use crate::campaign::run_profile::RunProfile;
use crate::store::Snapshot;

/// By the hash of a function's name: one of its symbols, unless several modules have that name.
type SymbolsByName = HashMap<u64, Option<u32>>;

#[derive(Default)]
pub struct FrameMatcher {
    /// The symbol to use in place of each symbol seen so far.
    replacements: SparseMap<u32>,
    sampled: Option<SymbolsByName>,
}

impl FrameMatcher {
    pub fn add_modules(
        &mut self,
        snapshot: &Snapshot,
        run_ids: &[i64],
        profile: &mut RunProfile,
    ) -> Result<()> {
        for &symbol in profile.tables().flat_map(|table| table.symbols.iter().flatten()) {
            if self.replacements.get(symbol).is_some() {
                continue;
            }
            let name = snapshot.frame_name(symbol)?;
            if !name.has_module && self.sampled.is_none() {
                self.sampled = Some(sampled_functions(snapshot, run_ids)?);
            }
            let sampled = self.sampled.as_ref().filter(|_| !name.has_module);
            let matched = sampled.and_then(|sampled| *sampled.get(&name.hash)?);
            *self.replacements.entry(symbol) = matched.unwrap_or(symbol);
        }
        for table in profile.tables_mut() {
            table.renumber(|symbol| self.replacements.get(symbol).copied().unwrap_or(symbol));
        }
        Ok(())
    }
}

/// The functions that have a module and samples.
fn sampled_functions(snapshot: &Snapshot, run_ids: &[i64]) -> Result<SymbolsByName> {
    let mut symbols = SparseMap::<()>::default();
    for &id in run_ids {
        snapshot.weights(id)?.each(|symbol, _| *symbols.entry(symbol as u32) = ());
    }
    let mut by_name = SymbolsByName::new();
    for (symbol, ()) in symbols.iter() {
        let name = snapshot.frame_name(symbol)?;
        if name.has_module {
            let known = by_name.entry(name.hash).or_insert(Some(symbol));
            if let Some(first) = *known
                && snapshot.function_id(first)? != snapshot.function_id(symbol)?
            {
                *known = None;
            }
        }
    }
    Ok(by_name)
}
