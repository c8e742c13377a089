//! The inclusive shares that are only upper bounds, because functions of one name may call each other.

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::notes::{Note, Notes};
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::Source;
use crate::analysis::sparse::SparseMap;
use crate::profile::metric::INCLUSIVE_OVERLAP;
use crate::profile::table::MetricSelector;

const NEGLIGIBLE_SHARE: f64 = 0.01;

/// Each such group, with the most by which its mean share may be too high. The largest comes first.
pub fn of_groups(source: &Source, instances: &[Instance]) -> Result<Vec<(u32, f64)>> {
    if !source.inclusive || !source.snapshot.has_metric(INCLUSIVE_OVERLAP)? {
        return Ok(Vec::new());
    }
    let mut overlaps = SparseMap::<f64>::default();
    for (run, part) in instances.iter().flat_map(Instance::weighted) {
        let profile = source.profile(run)?;
        let stacks = profile.stacks().map(|stacks| stacks.parts).unwrap_or_default();
        let tables = stacks.iter().map(|series| series.table);
        for series in
            tables.filter_map(|table| table.series(MetricSelector::Metric(INCLUSIVE_OVERLAP)))
        {
            for (symbol, seconds) in series.symbol_values() {
                *overlaps.entry(source.group_of(symbol)?) +=
                    seconds / run.weight * part / instances.len() as f64;
            }
        }
    }
    let large = overlaps.into_entries().filter(|(_, share)| *share >= NEGLIGIBLE_SHARE);
    Ok(large.sorted_by(|(_, a), (_, b)| b.total_cmp(a)).collect())
}

pub fn note(source: &Source, instances: &[Instance], notes: &mut Notes) -> Result<()> {
    let named = |(group, share)| anyhow::Ok((source.name(group)?, share));
    let overlaps = of_groups(source, instances)?.into_iter().map(named).try_collect()?;
    notes.push_list(overlaps, Note::InclusiveBounds);
    Ok(())
}
