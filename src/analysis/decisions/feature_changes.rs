//! One config against another, for each value of a feature or tag.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::causes;
use super::compare::{self, Request, Setup};
use super::instance_changes;
use super::pairs::{BASE, NEW};
use crate::analysis::notes::{Note, Noted, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::features::{self, Feature};
use crate::analysis::selection::instances::Instance;
use crate::analysis::selection::{Selection, axes};
use crate::analysis::shares::feature_groups::partition;
use crate::analysis::terms::{PairName, ValueRange};
use crate::analysis::total::{Total, Verdict};
use crate::answer::Cell;
use crate::campaign::run::Run;
use crate::stats::false_discovery::benjamini_hochberg;

/// The comparison of the runs with one value, or range of values, of a feature.
pub struct ValueChange {
    pub values: ValueRange,
    pub total: Total,
    /// Adjusted for the number of rows.
    pub verdict: Option<Verdict>,
    /// Otherwise any verdict is by the other clock alone.
    pub is_by_measure: bool,
    /// Whether its interval shows a change that the adjustment for the number of rows takes back.
    pub may_be_chance: bool,
    /// The group of functions with the largest part in a change.
    pub cause: Option<u32>,
}

pub struct ByFeature {
    pub feature: String,
    /// Of all pairs.
    pub total: Total,
    /// In order of value.
    pub changes: Vec<ValueChange>,
    /// The pairs that are in no row.
    pub without_value: Vec<PairName>,
    pub with_different_values: Vec<PairName>,
}

/// The runs of one pair that have one value.
struct Case<'r> {
    value: Cell,
    sides: [Vec<&'r Run>; 2],
}

#[derive(Default)]
struct Cases<'r> {
    all: Vec<Case<'r>>,
    without_value: Vec<PairName>,
    with_different_values: Vec<PairName>,
}

/// A number with more values than `quantiles` is split into that many ranges, unless it is a factor.
pub fn by_feature(
    selection: &Selection,
    request: Request,
    typed: &str,
    quantiles: usize,
) -> Result<Noted<ByFeature>> {
    let mut notes = Notes::default();
    let (setup, whole, whole_by_other) = compare::whole(selection, request, &mut notes)?;
    let runs = setup.sides.runs.concat();
    let feature = of_runs(selection, &runs, typed)?;
    notes.extend(causes::only_in_total(&whole).map(Note::OnlyInTotal));
    let cases = cases(&setup, &runs, &feature);
    if cases.with_different_values.len() > cases.all.len() {
        bail!(Refusal::FeatureDiffersBetweenSides(feature.name));
    } else if cases.all.is_empty() {
        bail!(Refusal::NoFeatureValues(feature.name));
    }
    let values = cases.all.iter().map(|case| case.value.clone()).collect();
    let feature = Feature { values, ..feature };
    let ranges = partition(&feature, if feature.is_factor { usize::MAX } else { quantiles });
    // All pairs tell best what is chance.
    let broken: HashSet<_> = whole.total.broken.iter().collect();
    let clear_zeros = whole.total.zero_changes.iter().filter(|change| change.is_clear);
    let clear_zeros: HashSet<_> = clear_zeros.map(|change| &change.pair).collect();
    let comparisons = ranges.iter().map(|(_, members)| {
        let [base, new] = [BASE, NEW].map(|side| {
            let runs = members.iter().flat_map(|&case| &cases.all[case].sides[side]).copied();
            runs.sorted_by(|a, b| a.key.cmp(&b.key)).collect_vec()
        });
        let mut group = setup.compare_runs([&base, &new]).0;
        let worse = group.pairs.iter().filter(|pair| pair.ends_worse(NEW)).map(|pair| &pair.name);
        group.total.broken = worse.filter(|pair| broken.contains(pair)).cloned().collect();
        for change in &mut group.total.zero_changes {
            change.is_clear = clear_zeros.contains(&change.pair);
        }
        group
    });
    let comparisons = comparisons.collect_vec();
    let adjusted = |p: fn(&Total) -> f64| {
        benjamini_hochberg(&comparisons.iter().map(|group| p(&group.total)).collect_vec())
    };
    let q = adjusted(|total| total.p);
    let other_q = adjusted(|total| total.other_clock.as_ref().map_or(f64::NAN, |other| other.p));
    let by_pair = instance_changes::by_both_clocks(&whole, whole_by_other.as_ref());
    let by_pair: HashMap<_, _> =
        by_pair.iter().map(|change| (&change.pair, change.verdict)).collect();
    let mut changes = Vec::new();
    for (row, ((values, _), comparison)) in ranges.into_iter().zip(&comparisons).enumerate() {
        let total = comparison.total.clone();
        // The repeats of one pair may share their luck, so it must also stand out from the other pairs.
        let only_pair = total.only_finished_pair.as_ref().filter(|_| total.pairs == 1);
        let stands_out =
            only_pair.is_none_or(|pair| by_pair.get(pair).is_some_and(Option::is_some));
        let verdict = total
            .verdict_of_both([q[row], other_q[row]])
            .filter(|verdict| stands_out && whole.total.allows(*verdict));
        let is_by_measure = total.verdict_at(q[row]).is_some();
        let has_cause = verdict.is_some() && is_by_measure && total.has_finished_change();
        let changed = comparison.finished_pairs().filter(|_| has_cause);
        let cause = causes::largest(&selection.source, changed, &comparison.measure)?;
        let cause = cause.map(|cause| cause.group);
        let alone = total.verdict_at(total.p).filter(|verdict| whole.total.allows(*verdict));
        let may_be_chance = verdict.is_none() && alone.is_some() && total.has_finished_change();
        changes.push(ValueChange { values, total, verdict, is_by_measure, may_be_chance, cause });
    }
    let Cases { without_value, with_different_values, .. } = cases;
    let (feature, total) = (feature.name, whole.total);
    Ok(notes.with(ByFeature { feature, total, changes, without_value, with_different_values }))
}

/// The feature or tag, with one value for each of `runs`. Text among numbers is no value.
fn of_runs(selection: &Selection, runs: &[&Run], typed: &str) -> Result<Feature> {
    let single_runs = runs.iter().map(|run| Instance::of(&[run])).collect_vec();
    let mut feature = match features::find(selection, &single_runs, typed) {
        Err(error) => match error.downcast_ref() {
            Some(Refusal::NoFeatures { .. } | Refusal::UnknownFeature { .. }) => {
                let features = selection.source.snapshot.feature_names()?;
                let known =
                    [strings(["function", "instance"]), features, axes::tag_names(selection)?];
                bail!(Refusal::UnknownPer { typed: typed.to_owned(), known: known.concat() })
            }
            _ => return Err(error),
        },
        Ok(feature) => feature,
    };
    if feature.is_factor && feature.numbers().is_some_and(|numbers| numbers.contains(&None)) {
        // Each value of a factor is a row, also a word among numbers.
        let present = feature.values.iter_mut().filter(|value| **value != Cell::Null);
        present.for_each(|value| *value = value.to_string().into());
    } else if feature.numbers().is_some() {
        feature
            .values
            .iter_mut()
            .filter(|value| value.number().is_none())
            .for_each(|value| *value = Cell::Null);
    }
    Ok(feature)
}

/// A run without a value, such as a timeout that printed none, has that of its pair. A pair is split
/// if its repeats have several values that both sides share, such as seeds.
fn cases<'r>(setup: &Setup<'r>, runs: &[&Run], feature: &Feature) -> Cases<'r> {
    let values: HashMap<i64, &Cell> = runs.iter().map(|run| run.id).zip(&feature.values).collect();
    let mut pairs: BTreeMap<_, [Vec<&'r Run>; 2]> = BTreeMap::new();
    for (side, runs) in setup.sides.runs.iter().enumerate() {
        for &run in runs {
            let key = (&run.key.instance, setup.sides.other_factors.shared_by(run));
            pairs.entry(key).or_default()[side].push(run);
        }
    }
    let mut cases = Cases::default();
    for ((instance, others), sides) in pairs {
        let other_factors = (!others.is_empty()).then(|| others.to_owned());
        let name = PairName { instance: instance.clone(), other_factors };
        let [base, new] = sides.each_ref().map(|runs| {
            let present =
                runs.iter().map(|run| values[&run.id]).filter(|value| **value != Cell::Null);
            present.unique().collect_vec()
        });
        let all = base.iter().chain(&new).copied().unique().collect_vec();
        match all[..] {
            [] => cases.without_value.push(name),
            [value] => cases.all.push(Case { value: value.clone(), sides }),
            _ if all.len() > base.len().max(new.len()) => cases.with_different_values.push(name),
            _ => cases.all.extend(all.into_iter().map(|value| {
                let has_value = |run: &&Run| values[&run.id] == value;
                let sides =
                    sides.each_ref().map(|runs| runs.iter().copied().filter(has_value).collect());
                Case { value: value.clone(), sides }
            })),
        }
    }
    cases
}
