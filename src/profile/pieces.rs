//! Chooses the columns that add up to an event, where a report splits it by mode or core type.

use std::cmp::Reverse;

use itertools::Itertools;

use super::event::{EventName, Role};
use super::kind::ReportKind;
use super::table::{MetricSelector, Table};
use super::values::sum;

/// What a column counts: four bits, for user and kernel mode in host and guest, for each core type.
type Coverage = u64;
const EVERYTHING: Coverage = u64::MAX;
const MAX_CORE_TYPES: usize = 16;

/// Some columns of which no two count the same occurrences.
#[derive(Default)]
struct Pieces {
    columns: Vec<usize>,
    coverage: Coverage,
}

impl Table {
    pub(super) fn columns_of(&self, selector: MetricSelector<'_>) -> Vec<usize> {
        match (selector, self.candidates(selector)) {
            (MetricSelector::Role(_), several) if several.len() > 1 => {
                self.pieces(&several, EVERYTHING).columns
            }
            (_, only) => only,
        }
    }

    /// Both sides of a ratio, counted in the same modes on the same core types, if there are such.
    pub fn matched_columns(&self, sides: [MetricSelector<'_>; 2]) -> Option<[Vec<usize>; 2]> {
        let candidates = sides.map(|side| self.candidates(side));
        let has_plain_name = |column: &usize| !self.columns[*column].name.contains(['/', ':']);
        let mut within = EVERYTHING;
        if candidates.iter().all(|own| own.len() == 1 && own.iter().all(has_plain_name)) {
            return Some(candidates);
        }
        loop {
            let [first, second] = candidates.each_ref().map(|own| self.pieces(own, within));
            within = first.coverage & second.coverage;
            if within == 0 {
                return None;
            } else if first.coverage == second.coverage {
                return Some([first.columns, second.columns]);
            }
        }
    }

    /// The columns of a table that sampled one event, whatever its role, which add up to it.
    pub fn pieces_among(&self, columns: &[usize], name: impl Fn(usize) -> String) -> Vec<usize> {
        let names = columns.iter().map(|&column| name(column)).collect_vec();
        let events = names.iter().map(|name| EventName::parse(name)).collect_vec();
        let places = Places::of(events.iter().copied());
        let coverages = events.iter().map(|event| places.coverage(event));
        self.best_pieces(columns.iter().copied().zip(coverages).collect()).columns
    }

    /// Best first.
    fn candidates(&self, selector: MetricSelector<'_>) -> Vec<usize> {
        match selector {
            MetricSelector::Metric(name) => self.column_named(name).into_iter().collect(),
            MetricSelector::Role(role) => {
                let mut columns = self.columns_playing(role).collect_vec();
                // `cycles` is preferred to `cpu_core/cycles/` and `cpu_atom/cycles/`, whose sum it is.
                columns.sort_by_key(|&column| {
                    let name = &self.columns[column].name;
                    (name.contains('/'), self.columns[column].role, name.len())
                });
                columns
            }
        }
    }

    pub(super) fn columns_playing(&self, role: Role) -> impl Iterator<Item = usize> {
        self.columns.iter().positions(move |column| column.role.is_some_and(|own| own.role == role))
    }

    fn pieces(&self, candidates: &[usize], within: Coverage) -> Pieces {
        let event = |column: usize| match EventName::parse(&self.columns[column].name) {
            // A clock that is counted, and not sampled, runs in both modes whatever its modifiers.
            own if self.kind == ReportKind::PERF_STAT && own.is_clock() => {
                EventName { user: true, kernel: true, ..own }
            }
            own => own,
        };
        let places = Places::of((0..self.columns.len()).map(event));
        let covered = candidates.iter().map(|&own| (own, places.coverage(&event(own))));
        self.best_pieces(covered.filter(|(_, coverage)| coverage & !within == 0).collect())
    }

    /// The choice that covers most. One with under half the count of another was not sampled
    /// throughout, as when perf falls back to user mode after a first sample.
    fn best_pieces(&self, mut candidates: Vec<(usize, Coverage)>) -> Pieces {
        candidates.sort_by_key(|(_, coverage)| Reverse(coverage.count_ones()));
        let starting_with = |first: &(usize, Coverage)| {
            let mut pieces = Pieces::default();
            for (column, coverage) in std::iter::once(first).chain(&candidates) {
                if pieces.coverage & coverage == 0 {
                    pieces.columns.push(*column);
                    pieces.coverage |= coverage;
                }
            }
            pieces
        };
        let mut choices = candidates.iter().take(MAX_CORE_TYPES).map(starting_with).collect_vec();
        choices.sort_by_key(|pieces| Reverse(pieces.coverage.count_ones()));
        if self.symbols.is_some() || !self.keys.is_empty() {
            let count = |pieces: &Pieces| -> f64 {
                pieces.columns.iter().map(|&column| sum(&self.columns[column].values)).sum()
            };
            let counts = choices.iter().map(count).collect_vec();
            let most = counts.iter().copied().fold(0.0, f64::max);
            choices.drain(..counts.iter().position(|own| *own >= most / 2.0).unwrap_or(0));
        }
        choices.into_iter().next().unwrap_or_default()
    }
}

/// Where the events of a table count.
struct Places<'n> {
    core_types: Vec<&'n str>,
    has_guests: bool,
}

impl<'n> Places<'n> {
    fn of(mut events: impl Iterator<Item = EventName<'n>> + Clone) -> Self {
        let core_types = events.clone().filter_map(|event| event.core_type()).unique();
        let core_types = core_types.take(MAX_CORE_TYPES).collect();
        Self { core_types, has_guests: events.any(|event| event.guest && !event.host) }
    }

    fn coverage(&self, event: &EventName<'_>) -> Coverage {
        let modes = Coverage::from(event.user) | Coverage::from(event.kernel) << 1;
        let modes = match (event.host, event.guest) {
            (true, false) if self.has_guests => modes,
            (false, true) => modes << 2,
            _ => modes | modes << 2,
        };
        match self.core_types.iter().position(|known| Some(*known) == event.core_type()) {
            Some(position) => modes << (4 * position),
            None => (0..self.core_types.len().max(1)).map(|position| modes << (4 * position)).sum(),
        }
    }
}
