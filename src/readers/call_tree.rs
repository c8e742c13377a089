//! Merges stacks into a tree, so that memory grows with distinct call paths and not with samples.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::table_builder::TableBuilder;
use crate::input::error::{InputError, Warning};
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::symbol::Symbols;
use crate::profile::table::{Calls, ROOT};
use crate::profile::values::sum;

pub struct CallTree {
    /// One row per call path.
    pub builder: TableBuilder,
    parents: Vec<u32>,
    rows: HashTable<u32>,
    hasher: foldhash::fast::RandomState,
}

impl CallTree {
    pub fn new(kind: ReportKind) -> Self {
        Self {
            builder: TableBuilder::new(kind, true, &[]),
            parents: Vec::new(),
            rows: HashTable::new(),
            hasher: Default::default(),
        }
    }

    /// The row of the stack whose symbols are `frames`, outermost first. There is at least one.
    pub fn row(&mut self, frames: impl ExactSizeIterator<Item = u32>) -> Result<usize, InputError> {
        STACK_DEPTH.check(frames.len())?;
        let mut row = ROOT;
        for symbol in frames {
            row = self.child(row, symbol)?;
        }
        Ok(row as usize)
    }

    fn child(&mut self, parent: u32, symbol: u32) -> Result<u32, InputError> {
        let call_of = |parents: &[u32], builder: &TableBuilder, row: u32| {
            (
                parents[row as usize],
                builder.symbols.as_ref().map_or(0, |symbols| symbols[row as usize]),
            )
        };
        let hash = self.hasher.hash_one((parent, symbol));
        if let Some(row) = self
            .rows
            .find(hash, |&row| call_of(&self.parents, &self.builder, row) == (parent, symbol))
        {
            return Ok(*row);
        }
        let row = self.builder.push_row(Some(symbol), &[])? as u32;
        self.parents.push(parent);
        self.rows.insert_unique(hash, row, |&row| {
            self.hasher.hash_one(call_of(&self.parents, &self.builder, row))
        });
        Ok(row)
    }

    /// A warning, if most stacks end where a program or a thread starts.
    pub fn reversal(&self, symbols: &Symbols) -> Option<Warning> {
        const STARTS: [&str; 7] = [
            "_start",
            "__libc_start_main",
            "__libc_start_call_main",
            "start_thread",
            "clone",
            "clone3",
            "__clone3",
        ];
        let (weights, frames) =
            (&self.builder.columns.first()?.1.values, self.builder.symbols.as_ref()?);
        let is_start = |row: &usize| {
            weights[*row] > 0.0
                && self.parents[*row] != ROOT
                && STARTS.contains(&symbols.parts(frames[*row]).function)
        };
        let in_starts: f64 = (0..weights.len()).filter(is_start).map(|row| weights[row]).sum();
        (in_starts > sum(weights) / 2.0).then(|| {
            Warning::new(
                None,
                "most stacks end where the program starts, so they seem to be reversed",
                "`call-graph.order = caller` in ~/.perfconfig makes `perf script` print them so",
                "print them again with PERF_CONFIG=/dev/null",
            )
        })
    }

    /// Samples without callers make no call tree.
    pub fn into_builder(mut self) -> TableBuilder {
        if self.parents.iter().any(|&parent| parent != ROOT) {
            self.builder.calls = Calls::Tree(self.parents);
        }
        self.builder
    }
}
