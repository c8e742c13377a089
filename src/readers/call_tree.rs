//! Merges stacks into a tree, so that memory grows with distinct call paths and not with samples.

use foldhash::HashMap;

use super::table_builder::TableBuilder;
use crate::input::error::{InputError, Result};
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

    /// The row of `symbol` below the row `parent`, which may be `ROOT`.
    pub fn child(&mut self, parent: u32, symbol: u32) -> Result<u32> {
        if let Some(row) = self.rows.get(&(parent, symbol)) {
            return Ok(*row);
        }
        let row = self.builder.push_function(symbol)? as u32;
        self.parents.push(parent);
        self.rows.insert((parent, symbol), row);
        Ok(row)
    }

    /// The symbol of each row.
    pub fn frames(&self) -> &[u32] {
        self.builder.symbols.as_deref().unwrap_or_default()
    }

    /// `row` and the rows above it. `ROOT` has none.
    pub fn ancestry(&self, row: u32) -> impl Iterator<Item = u32> {
        let rows = std::iter::successors(Some(row), |row| self.parents.get(*row as usize).copied());
        rows.take_while(|row| *row != ROOT)
    }

    /// Fails if most stacks end in the entry point of a program or a thread, and start elsewhere.
    pub fn check_order(&self, symbols: &Symbols) -> Result<()> {
        const ENTRY_POINTS: [&str; 7] = [
            "_start",
            "__libc_start_main",
            "__libc_start_call_main",
            "start_thread",
            "clone",
            "clone3",
            "__clone3",
        ];
        let (Some(column), Some(frames)) = (self.builder.columns.first(), &self.builder.symbols)
        else {
            return Ok(());
        };
        let weights = &column.1.values;
        let is_entry_point =
            |row: u32| ENTRY_POINTS.contains(&symbols.parts(frames[row as usize]).function);
        // A program that starts many threads has stacks that end in `clone`, and start in `main`.
        let starts_right = |mut row: u32| {
            while self.parents[row as usize] != ROOT {
                row = self.parents[row as usize];
            }
            is_entry_point(row) || symbols.parts(frames[row as usize]).function == "main"
        };
        let is_reversed =
            |row: &u32| weights[*row as usize] > 0.0 && is_entry_point(*row) && !starts_right(*row);
        let reversed = (0..weights.len() as u32).filter(is_reversed);
        if reversed.map(|row| weights[row as usize]).sum::<f64>() <= sum(weights) / 2.0 {
            return Ok(());
        }
        Err(InputError::new(
            "most stacks end where the program starts, so they are reversed",
            "`call-graph.order = caller` in ~/.perfconfig makes `perf script` print them so",
            "print them again with PERF_CONFIG=/dev/null",
        ))
    }

    pub fn into_builder(mut self) -> TableBuilder {
        self.builder.set_parents(self.parents);
        self.builder
    }
}
