//! Inclusive costs from a call graph, without counting a recursion's cost once for each level.

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::profile::table::Calls;

#[derive(Default)]
pub struct Call {
    pub count: f64,
    pub weight: f64,
}

/// Callgrind names a function that is on the stack already `f'2`. So the contexts that are not
/// nested are on any stack at most once for each function, and their costs add.
pub struct Graph<'g> {
    /// Each context's function, and whether it is nested.
    pub contexts: &'g [(usize, bool)],
    pub own: &'g [f64],
    /// Caller and callee, and the weight below the call.
    pub calls: Vec<([usize; 2], f64)>,
}

impl Graph<'_> {
    /// By context. Where levels are not told apart, a cycle repeats costs; no member can then have
    /// more than the cycle's own costs and those of the calls that leave it.
    fn inclusive(&self) -> Vec<f64> {
        let graph = DiGraph::<(), ()>::from_edges(
            self.calls.iter().map(|([a, b], _)| (*a as u32, *b as u32)),
        );
        let mut cycle_of: Vec<usize> = (0..self.own.len()).collect();
        for members in kosaraju_scc(&graph) {
            members.iter().for_each(|own| cycle_of[own.index()] = members[0].index());
        }
        let (mut inclusive, mut of_cycle) = (self.own.to_vec(), vec![0.0; self.own.len()]);
        self.own.iter().zip(&cycle_of).for_each(|(own, cycle)| of_cycle[*cycle] += own);
        for &([caller, callee], weight) in self.calls.iter().filter(|([a, b], _)| a != b) {
            inclusive[caller] += weight;
            if cycle_of[caller] != cycle_of[callee] {
                of_cycle[cycle_of[caller]] += weight;
            }
        }
        inclusive.iter().zip(&cycle_of).map(|(own, cycle)| own.min(of_cycle[*cycle])).collect()
    }

    /// `symbols` are by function.
    pub fn sums(&self, symbols: &[u32], total: f64) -> Calls {
        // By function: of its outermost contexts, and of the nested ones, which are all that a dump
        // has of a recursion that began before it.
        let mut by_level = vec![[0.0; 2]; symbols.len()];
        for (&(function, is_nested), weight) in self.contexts.iter().zip(self.inclusive()) {
            by_level[function][usize::from(is_nested)] += weight;
        }
        let mut own = vec![0.0; symbols.len()];
        self.contexts
            .iter()
            .zip(self.own)
            .for_each(|((function, _), weight)| own[*function] += weight);
        let outermost = |[outer, nested]: [f64; 2]| if outer > 0.0 { outer } else { nested };
        let inclusive: Vec<f64> = by_level
            .into_iter()
            .zip(own)
            .map(|(levels, own)| outermost(levels).max(own).min(total))
            .collect();
        // A call between two nested contexts can be on a stack many times.
        let mut edges: IndexMap<[usize; 2], [f64; 2]> = IndexMap::new();
        for (ends, weight) in &self.calls {
            let [caller, callee] = ends.map(|own| self.contexts[own]);
            edges.entry([caller.0, callee.0]).or_default()[usize::from(caller.1 && callee.1)] +=
                weight;
        }
        let edge = |([caller, callee], levels): ([usize; 2], [f64; 2])| {
            let weight = outermost(levels).min(inclusive[caller]).min(inclusive[callee]);
            (symbols[caller], symbols[callee], weight / total)
        };
        let edges = edges.into_iter().map(edge).filter(|own| own.2 > 0.0).collect();
        let inclusive =
            symbols.iter().zip(&inclusive).map(|(symbol, weight)| (*symbol, weight / total));
        Calls::Sums { inclusive: inclusive.filter(|own| own.1 > 0.0).collect(), edges }
    }
}
