//! Finds the function to annotate, whether it is inlined or not, and in whichever module.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::analysis::notes::{Note, Notes};
use crate::analysis::selection::names::FunctionIndex;
use crate::analysis::source::Source;
use crate::analysis::source::groups::Label;
use crate::analysis::sparse::SparseMap;
use crate::analysis::stacks::places::{inlining_rows, symbols};
use crate::campaign::run::Run;
use crate::campaign::run_profile::total;
use crate::profile::metric::SOURCE_LINE;
use crate::profile::stacks::with_callees;
use crate::profile::table::Scope;

pub struct Function {
    pub name: String,
    pub symbols: HashSet<u32>,
}

/// Each symbol of the runs, with the sum of its lines' shares.
fn symbol_shares(source: &Source, runs: &[&Run]) -> Result<SparseMap<f64>> {
    let mut shares = SparseMap::<f64>::default();
    for run in runs {
        let profile = source.nested_lines(run)?;
        symbols(&profile).for_each(|symbol| *shares.entry(symbol) += 0.0);
        let weight = profile.weight(Scope::Breakdown(SOURCE_LINE));
        let parts = weight.map(|weight| weight.parts).unwrap_or_default();
        let run_weight = total(&parts).max(f64::MIN_POSITIVE);
        for series in &parts {
            let weights = with_callees(&inlining_rows(series.table), &series.values);
            for (&symbol, weight) in series.table.symbols.iter().flatten().zip(weights) {
                *shares.entry(symbol) += weight / run_weight;
            }
        }
    }
    Ok(shares)
}

/// The module counts only if `typed` names one, since two builds may name theirs differently.
pub fn find(source: &Source, runs: &[&Run], typed: &str, notes: &mut Notes) -> Result<Function> {
    let mut by_label = IndexMap::<Label, (f64, HashSet<u32>)>::new();
    for (symbol, share) in symbol_shares(source, runs)?.into_entries() {
        let Label { function, module } = source.folded_label(source.folded_name_of(symbol)?)?;
        // An OpenMP region is a function of its own, but its lines are in the one that it is named after.
        let region = regex::regex!(r"(\._omp_fn\.\d+|\.omp_outlined[\w.]*)+$");
        let function = function.map(|name| {
            if region.is_match(typed) { name } else { region.replace(&name, "").into_owned() }
        });
        let label = Label { function, module: module.filter(|_| typed.contains(" @ ")) };
        let (sum, symbols) = by_label.entry(label).or_default();
        *sum += share;
        symbols.insert(symbol);
    }
    by_label.sort_by(|_, (a, _), _, (b, _)| b.total_cmp(a));
    let index = FunctionIndex::new((0..).zip(by_label.keys().cloned()).collect_vec());
    let position = index.find(typed)? as usize;
    let (label, (_, symbols)) = by_label.into_iter().nth(position).unwrap_or_default();
    notes.push_if(label.described() != typed, Note::FunctionFound(label.described()));
    Ok(Function { name: label.name().to_owned(), symbols })
}
