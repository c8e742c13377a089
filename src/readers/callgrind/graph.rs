//! Inclusive costs from a call graph, without counting a recursion's cost once for each level.

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::profile::table::Calls;

/// A function at one level of recursion, and perhaps under certain callers.
#[derive(Clone, Copy)]
pub struct Context {
    pub function: usize,
    /// The function is already on the stack. Callgrind names such a context `f'2`.
    pub is_nested: bool,
}

/// A stack has at most one context of each function that is not nested, so their costs add up.
pub struct Graph<'g> {
    pub contexts: &'g [Context],
    /// By context.
    pub self_costs: &'g [f64],
    /// The caller's and the callee's context, and the inclusive cost of the call.
    pub calls: Vec<(usize, usize, f64)>,
}

/// A cost, split by whether it is from nested contexts.
#[derive(Clone, Copy, Default)]
struct CostByLevel {
    outer: f64,
    nested: f64,
}

impl CostByLevel {
    fn add(&mut self, is_nested: bool, cost: f64) {
        *if is_nested { &mut self.nested } else { &mut self.outer } += cost;
    }

    /// A dump has only nested contexts of a recursion that began before the dump did.
    fn outermost(self) -> f64 {
        if self.outer > 0.0 { self.outer } else { self.nested }
    }
}

impl Graph<'_> {
    /// A cycle repeats costs if recursion levels are not separated. So a member's inclusive cost is
    /// at most the cycle's self costs plus the calls that leave the cycle.
    fn inclusive_by_context(&self) -> Vec<f64> {
        let edges = self.calls.iter().map(|&(caller, callee, _)| (caller as u32, callee as u32));
        let mut cycle_of: Vec<usize> = (0..self.self_costs.len()).collect();
        for members in kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)) {
            members.iter().for_each(|member| cycle_of[member.index()] = members[0].index());
        }
        let (mut inclusive, mut limits) = (self.self_costs.to_vec(), vec![0.0; cycle_of.len()]);
        self.self_costs.iter().zip(&cycle_of).for_each(|(cost, cycle)| limits[*cycle] += cost);
        for &(caller, callee, cost) in self.calls.iter().filter(|(from, to, _)| from != to) {
            inclusive[caller] += cost;
            if cycle_of[caller] != cycle_of[callee] {
                limits[cycle_of[caller]] += cost;
            }
        }
        inclusive.iter().zip(&cycle_of).map(|(cost, cycle)| cost.min(limits[*cycle])).collect()
    }

    /// `symbols` has the symbol of each function.
    pub fn sums(&self, symbols: &[u32], total: f64) -> Calls {
        let mut by_function = vec![(0.0, CostByLevel::default()); symbols.len()];
        for (number, cost) in self.inclusive_by_context().into_iter().enumerate() {
            let Context { function, is_nested } = self.contexts[number];
            let (self_cost, inclusive) = &mut by_function[function];
            *self_cost += self.self_costs[number];
            inclusive.add(is_nested, cost);
        }
        let bounded =
            |(self_cost, cost): (f64, CostByLevel)| cost.outermost().max(self_cost).min(total);
        let inclusive: Vec<f64> = by_function.into_iter().map(bounded).collect();
        // A call between two nested contexts can be on a stack many times.
        let mut edges: IndexMap<(usize, usize), CostByLevel> = IndexMap::new();
        for &(caller, callee, cost) in &self.calls {
            let (caller, callee) = (self.contexts[caller], self.contexts[callee]);
            let edge = edges.entry((caller.function, callee.function)).or_default();
            edge.add(caller.is_nested && callee.is_nested, cost);
        }
        let edges = edges.into_iter().map(|((caller, callee), cost)| {
            let cost = cost.outermost().min(inclusive[caller]).min(inclusive[callee]);
            (symbols[caller], symbols[callee], cost / total)
        });
        let shares = symbols.iter().zip(&inclusive).map(|(symbol, cost)| (*symbol, cost / total));
        Calls::Sums {
            inclusive: shares.filter(|(_, share)| *share > 0.0).collect(),
            edges: edges.filter(|(_, _, share)| *share > 0.0).collect(),
        }
    }
}
