//! Merges stacks into a tree, so that memory grows with distinct call paths and not with samples.

use foldhash::HashMap;

use super::table_builder::TableBuilder;
use crate::input::error::{Result, Warning};
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::symbol::Symbols;
use crate::profile::table::ROOT;
use crate::profile::values::sum;

#[derive(Default)]
pub struct CallTree {
    /// One row per call path.
    pub builder: TableBuilder,
    parents: Vec<u32>,
    /// Finds a row by its parent and its symbol.
    rows: HashMap<(u32, u32), u32>,
}

impl CallTree {
    pub fn new(kind: ReportKind) -> Self {
        Self { builder: TableBuilder::by_function(kind), ..Self::default() }
    }

    /// The row of a stack. `frames` has at least one symbol, and the outermost comes first.
    pub fn row(&mut self, mut frames: impl ExactSizeIterator<Item = u32>) -> Result<usize> {
        STACK_DEPTH.check(frames.len())?;
        Ok(frames.try_fold(ROOT, |parent, symbol| self.child(parent, symbol))? as usize)
    }

    fn child(&mut self, parent: u32, symbol: u32) -> Result<u32> {
        if let Some(row) = self.rows.get(&(parent, symbol)) {
            return Ok(*row);
        }
        let row = self.builder.push_function(symbol)? as u32;
        self.parents.push(parent);
        self.rows.insert((parent, symbol), row);
        Ok(row)
    }

    /// A warning, if most stacks end in the entry point of a program or a thread.
    pub fn reversal_warning(&self, symbols: &Symbols) -> Option<Warning> {
        const ENTRY_POINTS: [&str; 7] = [
            "_start",
            "__libc_start_main",
            "__libc_start_call_main",
            "start_thread",
            "clone",
            "clone3",
            "__clone3",
        ];
        let weights = &self.builder.columns.values().next()?.values;
        let frames = self.builder.symbols.as_ref()?;
        let ends_in_entry_point = |row: &usize| {
            weights[*row] > 0.0
                && self.parents[*row] != ROOT
                && ENTRY_POINTS.contains(&symbols.parts(frames[*row]).function)
        };
        let reversed_weight: f64 =
            (0..weights.len()).filter(ends_in_entry_point).map(|row| weights[row]).sum();
        let what = "most stacks end where the program starts, so they seem to be reversed";
        let cause =
            "`call-graph.order = caller` in ~/.perfconfig makes `perf script` print them so";
        let fix = "print them again with PERF_CONFIG=/dev/null";
        (reversed_weight > sum(weights) / 2.0).then(|| Warning::new(None, what, cause, fix))
    }

    pub fn into_builder(mut self) -> TableBuilder {
        self.builder.set_parents(self.parents);
        self.builder
    }
}
