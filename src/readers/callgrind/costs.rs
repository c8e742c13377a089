//! The costs of one or more dumps, added up by function and by source line.

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::graph::{Context, Graph};
use super::names::{Names, function_of};
use crate::input::error::{Result, damaged_if};
use crate::input::limits::{CALLGRIND_FUNCTIONS, CELLS, COLUMNS, ROWS};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::profile::table::Table;
use crate::readers::line_table::LineTable;
use crate::readers::symbol_names::{UNKNOWN, in_full, module_at};
use crate::readers::table_builder::TableBuilder;

type Hasher = foldhash::fast::RandomState;
/// The module and the name of each function.
type Functions<'n> = IndexSet<(&'n str, &'n str), Hasher>;

const INSTRUCTIONS: &str = "Ir";
/// Callgrind's `summary:` often exceeds the costs by a few instructions.
const NEGLIGIBLE_SHARE: f64 = 0.001;

#[derive(Default)]
struct Call {
    count: f64,
    weight: f64,
}

#[derive(Default)]
pub struct Costs {
    pub names: Names,
    pub is_from_callgrind: bool,
    events: IndexSet<String>,
    /// The event that gives shares.
    pub weight: usize,
    /// The object's name and the function's name of each [`Context`].
    contexts: IndexSet<(u32, u32), Hasher>,
    /// By event, then by context.
    self_costs: Vec<Vec<f64>>,
    totals: Vec<f64>,
    /// By the contexts of the caller and the callee.
    calls: IndexMap<(u32, u32), Call, Hasher>,
    /// The weight by context, the function's file, the line's file and its number.
    lines: IndexMap<(u32, [u32; 2], u64), f64, Hasher>,
}

impl Costs {
    pub fn columns_of<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> Result<Vec<usize>> {
        let is_first = self.events.is_empty();
        let columns = names.map(|name| self.events.insert_full(name.to_owned()).0).collect_vec();
        damaged_if(!columns.iter().all_unique(), "`events:` names one twice")?;
        if is_first {
            self.weight = self.events.get_index_of(INSTRUCTIONS).unwrap_or(0);
        }
        COLUMNS.check(self.events.len())?;
        CELLS.check(self.events.len() * self.contexts.len())?;
        self.self_costs.resize(self.events.len(), vec![0.0; self.contexts.len()]);
        self.totals.resize(self.events.len(), 0.0);
        Ok(columns)
    }

    /// The number of a context, which is added if it is new.
    pub fn context(&mut self, object: u32, name: u32) -> Result<u32> {
        let (context, is_new) = self.contexts.insert_full((object, name));
        if is_new {
            CALLGRIND_FUNCTIONS.check(self.contexts.len())?;
            CELLS.check(self.contexts.len() * self.events.len())?;
            self.self_costs.iter_mut().for_each(|column| column.push(0.0));
        }
        Ok(context as u32)
    }

    #[inline]
    pub fn add(&mut self, context: u32, costs: impl Iterator<Item = (usize, u64)>) {
        costs.for_each(|(event, cost)| self.self_costs[event][context as usize] += cost as f64);
    }

    pub fn add_totals(&mut self, totals: impl Iterator<Item = (usize, u64)>) {
        totals.for_each(|(event, total)| self.totals[event] += total as f64);
    }

    #[inline]
    pub fn add_line(
        &mut self,
        context: u32,
        files: [u32; 2],
        line: u64,
        weight: u64,
    ) -> Result<()> {
        let key = (context, files, line);
        // A line's instructions are mostly consecutive, so the lookup can usually be skipped.
        match self.lines.last_mut() {
            Some((last, sum)) if *last == key => *sum += weight as f64,
            _ if weight > 0 => *self.lines.entry(key).or_default() += weight as f64,
            _ => {}
        }
        ROWS.check(self.lines.len())
    }

    pub fn add_call(&mut self, caller: u32, callee: u32, count: u64, weight: u64) -> Result<()> {
        let call = self.calls.entry((caller, callee)).or_default();
        (call.count, call.weight) = (call.count + count as f64, call.weight + weight as f64);
        ROWS.check(self.calls.len())
    }

    fn functions_and_contexts(&self) -> (Functions<'_>, Vec<Context>) {
        let mut functions = IndexSet::default();
        let context = |&(object, name): &(u32, u32)| {
            let (name, is_nested) = function_of(self.names.text(name));
            let name = if name.is_empty() { UNKNOWN } else { name };
            let (function, _) = functions.insert_full((module_at(self.names.text(object)), name));
            Context { function, is_nested }
        };
        let contexts = self.contexts.iter().map(context).collect();
        (functions, contexts)
    }

    /// The symbol of each function. An inclusive cost needs a single symbol, so a function in several
    /// files gets the file with most of its cost.
    fn symbols(
        &self,
        functions: &Functions<'_>,
        contexts: &[Context],
        symbols: &mut Symbols,
    ) -> Result<Vec<u32>> {
        let mut by_file: HashMap<(usize, u32), f64> = HashMap::default();
        for (&(context, [file, _], _), weight) in &self.lines {
            *by_file.entry((contexts[context as usize].function, file)).or_default() += weight;
        }
        let mut heaviest = vec![(0.0, Reverse(0)); functions.len()];
        for ((function, file), weight) in by_file {
            if (weight, Reverse(file)) > heaviest[function] {
                heaviest[function] = (weight, Reverse(file));
            }
        }
        let symbol = |(&(module, function), (_, Reverse(file)))| {
            let (function, file) = (&in_full(function), self.names.text(file));
            symbols.number(SymbolParts { module, function, file, signature: "" })
        };
        functions.iter().zip(heaviest).map(symbol).collect()
    }

    pub fn finish(self, report: &mut Report) -> Result<()> {
        let (functions, contexts) = self.functions_and_contexts();
        let symbols = self.symbols(&functions, &contexts, &mut report.symbols)?;
        let mut lines = LineTable::default();
        let table = self.function_table(&contexts, &symbols)?;
        for (&(context, [_, file], line), weight) in &self.lines {
            let symbol = symbols[contexts[context as usize].function];
            lines.add(symbol, self.names.text(file), line, *weight)?;
        }
        lines.add_with(table, 1.0, report)
    }

    fn function_table(&self, contexts: &[Context], symbols: &[u32]) -> Result<Table> {
        let kind =
            if self.is_from_callgrind { ReportKind::CALLGRIND } else { ReportKind::CACHEGRIND };
        let mut builder = TableBuilder::by_function(kind);
        symbols.iter().try_for_each(|symbol| builder.push_function(*symbol).map(drop))?;
        for ((event, costs), &total) in self.events.iter().zip(&self.self_costs).zip(&self.totals) {
            let column = builder.column(event, Unit::Count)?;
            for (cost, context) in costs.iter().zip(contexts) {
                builder.add(context.function, column, *cost);
            }
            builder.columns[column].total = (total > costs.iter().sum()).then_some(total);
        }
        let (self_costs, total) = (&self.self_costs[self.weight], self.totals[self.weight]);
        builder.sampled = Some(self.events[self.weight].clone());
        builder.truncated = self_costs.iter().sum::<f64>() < (1.0 - NEGLIGIBLE_SHARE) * total;
        if !self.calls.is_empty() && !self.events.contains(CALLS) {
            let column = builder.column(CALLS, Unit::Count)?;
            (0..symbols.len()).for_each(|row| builder.add(row, column, 0.0));
            for (&(_, callee), call) in &self.calls {
                builder.add(contexts[callee as usize].function, column, call.count);
            }
        }
        if !self.calls.is_empty() && total > 0.0 {
            let calls = self.calls.iter();
            let calls = calls.map(|(&(from, to), call)| (from as usize, to as usize, call.weight));
            let graph = Graph { contexts, self_costs, calls: calls.collect() };
            builder.calls = graph.sums(symbols, total);
        }
        // Every instruction is counted, so each instruction counts as a sample.
        builder.samples = Some(total);
        builder.finish()
    }
}
