//! Inclusive times and calls, for a profile that has no whole stacks.

use std::collections::BTreeMap;

use crate::input::error::Result;
use crate::input::limits::ROWS;
use crate::profile::table::Calls;

/// Functions of one name share a symbol and may call each other, so a sum may count some time twice.
/// It is therefore an upper bound, and is cut to what is possible.
#[derive(Default)]
pub struct CallSums {
    inclusive: BTreeMap<u32, f64>,
    edges: BTreeMap<(u32, u32), f64>,
}

impl CallSums {
    pub fn add_inclusive(&mut self, symbol: u32, time: f64) {
        *self.inclusive.entry(symbol).or_default() += time;
    }

    /// `time` is inclusive.
    pub fn add_call(&mut self, caller: u32, callee: u32, time: f64) -> Result<()> {
        *self.edges.entry((caller, callee)).or_default() += time;
        ROWS.check(self.edges.len())
    }

    /// `total` is the sum of the self times.
    pub fn finish(self, total: f64) -> Calls {
        let share = |time: f64| (time > 0.0 && total > 0.0).then(|| (time / total).min(1.0));
        let inclusive =
            self.inclusive.iter().filter_map(|(symbol, time)| Some((*symbol, share(*time)?)));
        let edges = self.edges.iter().filter_map(|(&(caller, callee), time)| {
            let most = self.inclusive.get(&caller)?.min(*self.inclusive.get(&callee)?);
            Some((caller, callee, share(time.min(most))?))
        });
        Calls::Sums { inclusive: inclusive.collect(), edges: edges.collect() }
    }
}
