//! The counts of one interval, and their sums over PMUs.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::profile::event::{EventName, Role};
use crate::profile::metric::Unit;

#[derive(PartialEq, Eq, Hash)]
pub struct Counter {
    pub place: Option<String>,
    pub cgroup: Option<String>,
    pub event: String,
}

pub struct Count {
    pub value: Option<f64>,
    pub unit: Unit,
    pub percent_running: f64,
    /// `--no-merge` printed it for a single PMU.
    pub is_unmerged: bool,
}

impl Counter {
    /// The same counter in each parent cgroup. A parent's count includes this one.
    pub fn in_parent_cgroups(&self) -> impl Iterator<Item = Self> {
        let cgroup = self.cgroup.as_deref().filter(|cgroup| *cgroup != "/").into_iter();
        let parents = cgroup
            .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]).chain(["/"]));
        parents.map(|parent| Self {
            place: self.place.clone(),
            cgroup: Some(parent.to_owned()),
            event: self.event.clone(),
        })
    }
}

/// The name, unit and value of each sum over PMUs, for each place and cgroup.
///
/// A single task runs on one core type at a time, so the running times add up to at most 100%. perf
/// scales each core type's count to the whole run, so such counts are averaged by running time.
pub fn sums_over_pmus(
    counts: &[(&Counter, &Count)],
    is_system_wide: bool,
) -> Vec<(String, Unit, f64)> {
    let distinct = counts.iter().unique_by(|(counter, _)| &counter.event).collect_vec();
    let events = distinct.iter().map(|(counter, _)| EventName::parse(&counter.event)).collect_vec();
    let with_role = events.iter().filter(|event| core_role(event).is_some()).collect_vec();
    let mut sum_of_event = HashMap::new();
    for ((counter, count), event) in distinct.iter().zip(&events) {
        let Some(name) = sum_name(event, count.is_unmerged, &with_role) else { continue };
        let name = format!("{name}{}", event.mode());
        sum_of_event.insert(&counter.event, (name, event.core_type().is_some()));
    }
    let mut groups: IndexMap<_, Vec<(f64, &Count)>> = IndexMap::new();
    for (counter, count) in counts {
        if let Some((sum, value)) = sum_of_event.get(&counter.event).zip(count.value) {
            groups.entry((sum, &counter.place, &counter.cgroup)).or_default().push((value, count));
        }
    }
    let sums = groups.into_iter().map(|(((name, is_by_core_type), ..), pieces)| {
        let running: f64 = pieces.iter().map(|(_, count)| count.percent_running).sum();
        let is_scaled = *is_by_core_type && !is_system_wide && running > 0.0 && running <= 100.5;
        let part = |&(value, count): &(f64, &Count)| {
            if is_scaled { value * count.percent_running / running } else { value }
        };
        let (_, first) = pieces[0];
        (name.clone(), first.unit, pieces.iter().map(part).sum())
    });
    sums.collect()
}

/// The role of an event that is counted on one core type.
fn core_role(event: &EventName<'_>) -> Option<Role> {
    event.core_type().and_then(|_| Some(event.role()?.role))
}

/// The name of the sum that includes `event`, if any. `with_role` has all events with a core role.
fn sum_name<'e>(
    event: &EventName<'e>,
    is_unmerged: bool,
    with_role: &[&EventName<'_>],
) -> Option<&'e str> {
    let Some(role) = core_role(event) else {
        let is_partial = event.is_filtered || EventName::parse(event.event).role().is_some();
        return (!is_partial && (is_unmerged || event.core_type().is_some()))
            .then_some(event.event);
    };
    // Core types may name one event differently. A sum must include every core type.
    let core_types = with_role.iter().map(|other| other.pmu).unique().count();
    let key = (Some(role), event.mode());
    let alike = || with_role.iter().filter(|other| (core_role(other), other.mode()) == key);
    if alike().filter(|other| other.event == event.event).count() == core_types {
        return Some(event.event);
    }
    let is_complete = alike().count() == core_types && alike().map(|other| other.pmu).all_unique();
    is_complete.then(|| role.generic_event())
}
