//! Inclusive times and calls, for a profile that has no whole stacks.

use std::collections::BTreeMap;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::table_builder::TableBuilder;
use crate::input::error::Result;
use crate::input::limits::ROWS;
use crate::profile::metric::{INCLUSIVE_OVERLAP, Unit};
use crate::profile::table::Calls;
use crate::profile::values::sum;

/// Each search may read all calls, so only this many symbols get one: those that may overlap most.
const MAX_SEARCHES: usize = 100;
/// A smaller overlap, as a part of the total, is not reported.
const NEGLIGIBLE: f64 = 1e-3;

/// A function as the profiler tells it from others. Its namesakes share its symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function {
    pub symbol: u32,
    /// Such as the line of its definition.
    pub place: u64,
}

#[derive(Default)]
struct Node {
    inclusive: f64,
    /// The position of each, with this function's inclusive time under it.
    callers: Vec<(usize, f64)>,
    callees: Vec<usize>,
}

impl Node {
    /// That of an outermost call, which started before the profiler.
    fn time_without_caller(&self) -> f64 {
        (self.inclusive - self.callers.iter().map(|(_, time)| time).sum::<f64>()).max(0.0)
    }
}

#[derive(Default)]
pub struct CallSums {
    nodes: IndexMap<Function, Node, RandomState>,
    /// By the symbols of the caller and the callee.
    edges: BTreeMap<(u32, u32), f64>,
}

impl CallSums {
    pub fn add_inclusive(&mut self, function: Function, time: f64) {
        self.nodes.entry(function).or_default().inclusive += time;
    }

    /// `time` is inclusive.
    pub fn add_call(&mut self, caller: Function, callee: Function, time: f64) -> Result<()> {
        let [from, to] = [caller, callee].map(|function| {
            let entry = self.nodes.entry(function);
            let position = entry.index();
            entry.or_default();
            position
        });
        self.nodes[from].callees.push(to);
        self.nodes[to].callers.push((from, time));
        *self.edges.entry((caller.symbol, callee.symbol)).or_default() += time;
        ROWS.check(self.edges.len())
    }

    /// The positions that calls lead to from `starts`, which are among them. No path passes `barrier`.
    fn reached(&self, starts: Vec<usize>, barrier: &HashSet<usize>) -> HashSet<usize> {
        let (mut reached, mut waiting) = (HashSet::default(), starts);
        while let Some(position) = waiting.pop() {
            if !barrier.contains(&position) && reached.insert(position) {
                waiting.extend(&self.nodes[position].callees);
            }
        }
        reached
    }

    /// The least and the most time that `namesakes` can have together, from their times alone.
    fn rough_range(&self, namesakes: &[usize]) -> [f64; 2] {
        let times = namesakes.iter().map(|position| self.nodes[*position].inclusive);
        [times.clone().fold(0.0, f64::max), times.sum()]
    }

    /// The same by their calls. A call from a function that runs only below a namesake is counted
    /// already. A call from one that runs both there and elsewhere may be.
    fn range(&self, namesakes: &[usize]) -> [f64; 2] {
        let is_root = |node: &Node| {
            node.callers.is_empty() || node.time_without_caller() > NEGLIGIBLE * node.inclusive
        };
        let roots = self.nodes.values().positions(is_root).collect_vec();
        let elsewhere = self.reached(roots.clone(), &namesakes.iter().copied().collect());
        let [all, below] =
            [roots, namesakes.to_vec()].map(|starts| self.reached(starts, &HashSet::default()));
        let of_one = |position: &usize| {
            let node @ Node { inclusive, callers, .. } = &self.nodes[*position];
            let time_from = |counts: &dyn Fn(&usize) -> bool| -> f64 {
                callers.iter().filter(|(caller, _)| counts(caller)).map(|(_, time)| time).sum()
            };
            let least = time_from(&|caller| !below.contains(caller));
            let most = time_from(&|caller| elsewhere.contains(caller) || !all.contains(caller));
            // Recursion repeats time in the calls.
            [least, most].map(|time| inclusive.min(node.time_without_caller() + time))
        };
        let [least, most] = namesakes
            .iter()
            .map(of_one)
            .fold([0.0; 2], |sums, times| [sums[0] + times[0], sums[1] + times[1]]);
        let [largest, _] = self.rough_range(namesakes);
        [least.max(largest), most.max(largest)]
    }

    /// Gives `table` its calls. Where the inclusive time of namesakes is only an upper bound, it adds
    /// by how much that may be too high. `weight` is the column of the self times, and `per_second`
    /// their unit, if they are times.
    pub fn add_to(
        self,
        table: &mut TableBuilder,
        weight: usize,
        per_second: Option<f64>,
    ) -> Result<()> {
        let total = sum(&table.columns[weight].values);
        let symbols = self.nodes.keys().map(|function| function.symbol);
        let by_symbol = symbols.zip(0..).into_group_map().into_iter().sorted();
        let gap = |[least, most]: [f64; 2]| most - least;
        let by_gap = by_symbol
            .map(|(symbol, namesakes)| (symbol, self.rough_range(&namesakes), namesakes))
            .sorted_by(|(_, a, _), (_, b, _)| gap(*b).total_cmp(&gap(*a)));
        let mut ranges = BTreeMap::new();
        for (rank, (symbol, rough, namesakes)) in by_gap.enumerate() {
            let is_searched = rank < MAX_SEARCHES && gap(rough) > 0.0 && !self.edges.is_empty();
            let range = if is_searched { self.range(&namesakes) } else { rough };
            ranges.insert(symbol, range.map(|time| time.min(total)));
        }
        let overlapping = ranges.iter().filter(|(_, range)| gap(**range) > NEGLIGIBLE * total);
        for ((symbol, range), per_second) in overlapping.cartesian_product(per_second) {
            let row = table.push_function(*symbol)?;
            table.add_named(row, INCLUSIVE_OVERLAP, Unit::Seconds, gap(*range) / per_second)?;
            table.add(row, weight, 0.0);
        }
        let share = |time: f64| (time > 0.0).then(|| time / total);
        let inclusive =
            ranges.iter().filter_map(|(symbol, [_, most])| Some((*symbol, share(*most)?)));
        let edges = self.edges.iter().filter_map(|(&(caller, callee), time)| {
            let [most_of_caller, most_of_callee] =
                [caller, callee].map(|symbol| ranges[&symbol][1]);
            Some((caller, callee, share(time.min(most_of_caller).min(most_of_callee))?))
        });
        table.calls = Calls::Sums { inclusive: inclusive.collect(), edges: edges.collect() };
        Ok(())
    }
}
