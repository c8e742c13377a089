//! Finds the variants of a function that come from different builds or nodes, such as
//! `grow.isra.1` and `grow.isra.2`. As separate rows, each would have only a part of its share.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use crate::campaign::inlining::Inlining;
use crate::profile::table::Calls;
use crate::store::Snapshot;

/// Functions with one folded name, in one folded module.
pub struct Variants {
    pub folded_module: String,
    /// The id, the name and the module of each.
    pub members: Vec<(u32, String, String)>,
}

/// What the runs have shown of one set of variants.
#[derive(Default, Clone)]
struct Sightings {
    /// The last run, and the variant there.
    last: Option<(i64, u32)>,
    has_several: bool,
    shares_a_run: bool,
}

/// The sets of which the runs have several variants, and no run has two. Samples decide that. A caller
/// may have none, so the stacks decide where fewer than two variants have samples. Reading them is slow,
/// and is done only for variants in different modules, unless `reads_all_callers`.
pub fn never_together(
    snapshot: &Snapshot,
    run_ids: &[i64],
    sets: Vec<Variants>,
    reads_all_callers: bool,
) -> Result<Vec<Variants>> {
    let by_samples = sight(snapshot, run_ids, &sets, |run_id| {
        let mut symbols = Vec::new();
        snapshot.weights(run_id)?.each(|symbol, _| symbols.push(symbol as u32));
        Ok(symbols)
    })?;
    let (mut folded, mut undecided) = (Vec::new(), Vec::new());
    for (set, seen) in sets.into_iter().zip(by_samples).filter(|(_, seen)| !seen.shares_a_run) {
        if seen.has_several {
            folded.push(set);
        } else if reads_all_callers || !set.members.iter().map(|(.., module)| module).all_equal() {
            undecided.push(set);
        }
    }
    let by_stacks = sight(snapshot, run_ids, &undecided, |run_id| {
        let outline = snapshot.outline(run_id, Inlining::Reported)?;
        let with_calls = outline.tables().filter(|table| table.calls != Calls::Unknown);
        Ok(with_calls.flat_map(|table| table.symbols.iter().flatten().copied()).collect())
    })?;
    let apart = undecided.into_iter().zip(by_stacks);
    folded.extend(
        apart.filter(|(_, seen)| seen.has_several && !seen.shares_a_run).map(|(set, _)| set),
    );
    Ok(folded)
}

fn sight(
    snapshot: &Snapshot,
    run_ids: &[i64],
    sets: &[Variants],
    symbols_of: impl Fn(i64) -> Result<Vec<u32>>,
) -> Result<Vec<Sightings>> {
    let members = sets.iter().zip(0..).flat_map(|(set, position)| {
        set.members.iter().map(move |(function, ..)| (*function, position))
    });
    let set_of_function: HashMap<u32, usize> = members.collect();
    let mut sightings = vec![Sightings::default(); sets.len()];
    for &run_id in run_ids.iter().filter(|_| !sets.is_empty()) {
        for symbol in symbols_of(run_id)? {
            let function = snapshot.function_id(symbol)?;
            let Some(&set) = set_of_function.get(&function) else { continue };
            let Sightings { last, has_several, shares_a_run } = &mut sightings[set];
            if let Some((last_run, last_function)) = last.replace((run_id, function)) {
                *has_several |= last_function != function;
                *shares_a_run |= last_function != function && last_run == run_id;
            }
        }
    }
    Ok(sightings)
}
