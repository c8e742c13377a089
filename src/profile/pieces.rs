//! Chooses the columns that add up to an event, where a report splits it by mode or core type.

use std::cmp::Reverse;

use itertools::Itertools;

use super::event::EventName;
use super::kind::ReportKind;
use super::table::{MetricSelector, Table};
use super::values::sum;

/// A bit set of where a column counts. Each core type has four bits: user and kernel mode, in the
/// host and in a guest.
type Coverage = u64;
const EVERYTHING: Coverage = u64::MAX;
const MAX_CORE_TYPES: usize = 16;

/// Columns whose coverages do not overlap, and the union of those coverages.
#[derive(Default)]
struct Pieces {
    columns: Vec<usize>,
    coverage: Coverage,
}

impl Table {
    pub(super) fn columns_of(&self, selector: MetricSelector<'_>) -> Vec<usize> {
        let candidates = self.candidates(selector);
        if candidates.len() > 1 { self.pieces(&candidates, EVERYTHING).columns } else { candidates }
    }

    /// The columns of a ratio's numerator and denominator that count in the same modes on the same
    /// core types, if there are any.
    pub fn matched_columns(&self, sides: [MetricSelector<'_>; 2]) -> Option<[Vec<usize>; 2]> {
        let candidates = sides.map(|side| self.candidates(side));
        let has_plain_name = |column: usize| !self.columns[column].name.contains(['/', ':']);
        if candidates.iter().all(|side| side.len() == 1 && has_plain_name(side[0])) {
            return Some(candidates);
        }
        let mut within = EVERYTHING;
        loop {
            let [first, second] = candidates.each_ref().map(|side| self.pieces(side, within));
            within = first.coverage & second.coverage;
            if within == 0 {
                return None;
            } else if first.coverage == second.coverage {
                return Some([first.columns, second.columns]);
            }
        }
    }

    /// Among `columns` that all sampled one event, the ones that add up to the whole event.
    pub fn pieces_among(&self, columns: &[usize], name: impl Fn(usize) -> String) -> Vec<usize> {
        let names = columns.iter().map(|&column| name(column)).collect_vec();
        let events = names.iter().map(|name| EventName::parse(name)).collect_vec();
        self.best_pieces(columns.iter().copied().zip(coverages(&events)).collect()).columns
    }

    /// The columns that match `selector`, best first.
    fn candidates(&self, selector: MetricSelector<'_>) -> Vec<usize> {
        let mut columns = match selector {
            MetricSelector::Metric(name) => Vec::from_iter(self.column_named(name)),
            MetricSelector::Role(role) => self.columns_with_role(role).collect(),
        };
        // `cycles` is preferred to `cpu_core/cycles/` and `cpu_atom/cycles/`, whose sum it is.
        columns.sort_by_key(|&column| {
            let name = &self.columns[column].name;
            (name.contains('/'), self.columns[column].role, name.len())
        });
        columns
    }

    /// The best pieces among the `candidates` that count nothing outside `within`.
    fn pieces(&self, candidates: &[usize], within: Coverage) -> Pieces {
        let events = self.columns.iter().map(|column| match EventName::parse(&column.name) {
            // A clock that is counted, and not sampled, runs in both modes whatever its modifiers.
            name if self.kind == ReportKind::PERF_STAT && name.is_clock() => {
                EventName { user: true, kernel: true, ..name }
            }
            name => name,
        });
        let coverages = coverages(&events.collect_vec());
        let covered = candidates.iter().map(|&column| (column, coverages[column]));
        self.best_pieces(covered.filter(|(_, coverage)| coverage & !within == 0).collect())
    }

    /// The set of pieces with the widest coverage. A set with under half the count of another is
    /// skipped: it was not sampled throughout, as when perf falls back to user mode after a sample.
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
            choices.drain(..counts.iter().position(|count| *count >= most / 2.0).unwrap_or(0));
        }
        choices.into_iter().next().unwrap_or_default()
    }
}

/// The coverage of each of the events of one table.
fn coverages(events: &[EventName<'_>]) -> Vec<Coverage> {
    let core_types = events.iter().filter_map(EventName::core_type).unique();
    let core_types = core_types.take(MAX_CORE_TYPES).collect_vec();
    let has_guests = events.iter().any(|event| event.guest && !event.host);
    let coverage = |event: &EventName<'_>| {
        let modes = Coverage::from(event.user) | Coverage::from(event.kernel) << 1;
        let modes = match (event.host, event.guest) {
            (true, false) if has_guests => modes,
            (false, true) => modes << 2,
            _ => modes | modes << 2,
        };
        match core_types.iter().position(|known| Some(*known) == event.core_type()) {
            Some(position) => modes << (4 * position),
            None => (0..core_types.len().max(1)).map(|position| modes << (4 * position)).sum(),
        }
    };
    events.iter().map(coverage).collect()
}
