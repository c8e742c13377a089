//! The costs of one or more dumps, added up by function and by source line.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::graph::{Call, Graph};
use super::names::{Names, function_of};
use crate::input::error::InputError;
use crate::input::limits::{CALLGRIND_FUNCTIONS, CELLS, COLUMNS, ROWS};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::SymbolParts;
use crate::readers::line_table::LineTable;
use crate::readers::perf::names::{UNKNOWN, in_full, module_at};
use crate::readers::table_builder::TableBuilder;

type Hasher = foldhash::fast::RandomState;
/// Each one's module and name.
type Functions<'n> = IndexSet<(&'n str, &'n str), Hasher>;

const INSTRUCTIONS: &str = "Ir";
/// Callgrind's `summary:` often exceeds the costs by a few instructions.
const NEGLIGIBLE_SHARE: f64 = 0.001;

#[derive(Default)]
pub struct Costs {
    pub names: Names,
    pub is_callgrinds: bool,
    events: IndexSet<String>,
    /// The event that gives shares.
    pub weight: usize,
    /// A context is a function at one level of recursion, and perhaps under certain callers. These
    /// are the names of each one's object and of itself.
    contexts: IndexSet<(u32, u32), Hasher>,
    /// By event, then by context.
    own: Vec<Vec<f64>>,
    totals: Vec<f64>,
    /// By caller and callee.
    calls: IndexMap<(u32, u32), Call, Hasher>,
    /// The weight by context, the function's file, the line's file and its number.
    lines: IndexMap<(u32, [u32; 2], u64), f64, Hasher>,
}

impl Costs {
    pub fn columns_of<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<Vec<usize>, InputError> {
        let is_first = self.events.is_empty();
        let columns = names.map(|name| self.events.insert_full(name.to_owned()).0).collect_vec();
        if !columns.iter().all_unique() {
            return Err(InputError::damaged("`events:` names one twice"));
        } else if is_first {
            self.weight = self.events.get_index_of(INSTRUCTIONS).unwrap_or(0);
        }
        COLUMNS.check(self.events.len())?;
        CELLS.check(self.events.len() * self.contexts.len())?;
        self.own.resize(self.events.len(), vec![0.0; self.contexts.len()]);
        self.totals.resize(self.events.len(), 0.0);
        Ok(columns)
    }

    pub fn context(&mut self, object: u32, name: u32) -> Result<u32, InputError> {
        let (context, is_new) = self.contexts.insert_full((object, name));
        if is_new {
            CALLGRIND_FUNCTIONS.check(self.contexts.len())?;
            CELLS.check(self.contexts.len() * self.events.len())?;
            self.own.iter_mut().for_each(|column| column.push(0.0));
        }
        Ok(context as u32)
    }

    #[inline]
    pub fn add(&mut self, context: u32, costs: impl Iterator<Item = (usize, u64)>) {
        costs.for_each(|(event, cost)| self.own[event][context as usize] += cost as f64);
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
    ) -> Result<(), InputError> {
        let key = (context, files, line);
        // A line's instructions mostly follow one another, which spares the search.
        match self.lines.last_mut() {
            Some((last, sum)) if *last == key => *sum += weight as f64,
            _ if weight > 0 => *self.lines.entry(key).or_default() += weight as f64,
            _ => {}
        }
        ROWS.check(self.lines.len())
    }

    pub fn add_call(
        &mut self,
        caller: u32,
        callee: u32,
        count: u64,
        weight: u64,
    ) -> Result<(), InputError> {
        let call = self.calls.entry((caller, callee)).or_default();
        (call.count, call.weight) = (call.count + count as f64, call.weight + weight as f64);
        ROWS.check(self.calls.len())
    }

    /// The functions, and for each context its function and whether it is nested.
    fn functions(&self) -> (Functions<'_>, Vec<(usize, bool)>) {
        let mut functions = IndexSet::default();
        let of_context = |&(object, name): &(u32, u32)| {
            let (function, is_nested) = function_of(self.names.text(name));
            let function = if function.is_empty() { UNKNOWN } else { function };
            (functions.insert_full((module_at(self.names.text(object)), function)).0, is_nested)
        };
        let contexts = self.contexts.iter().map(of_context).collect();
        (functions, contexts)
    }

    /// Each function has one symbol, as its inclusive cost needs. Its file is the one with most of its cost.
    fn files(&self, contexts: &[(usize, bool)]) -> HashMap<usize, (u32, f64)> {
        let by_file = self.lines.iter().map(|((context, files, _), weight)| {
            ((contexts[*context as usize].0, files[0]), *weight)
        });
        let by_function = by_file
            .into_grouping_map()
            .sum()
            .into_iter()
            .map(|((function, file), weight)| (function, (file, weight)));
        let heaviest = by_function
            .into_grouping_map()
            .max_by(|_, a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
        heaviest.into_iter().collect()
    }

    pub fn finish(self, report: &mut Report) -> Result<(), InputError> {
        let (functions, contexts) = self.functions();
        let files = self.files(&contexts);
        let symbol = |(number, &(module, function))| {
            let file = self.names.text(files.get(&number).map_or(0, |own| own.0));
            let function = &in_full(function);
            report.symbols.number(SymbolParts { module, function, file, signature: "" })
        };
        let symbols: Vec<u32> = functions.iter().enumerate().map(symbol).try_collect()?;
        let kind = if self.is_callgrinds { ReportKind::CALLGRIND } else { ReportKind::CACHEGRIND };
        let mut builder = TableBuilder::new(kind, true, &[]);
        symbols.iter().try_for_each(|symbol| builder.push_row(Some(*symbol), &[]).map(drop))?;
        for ((event, costs), total) in self.events.iter().zip(&self.own).zip(&self.totals) {
            let column = builder.column(event, Unit::Count)?;
            costs
                .iter()
                .zip(&contexts)
                .for_each(|(cost, (row, _))| builder.add(*row, column, *cost));
            builder.columns[column].total = Some(*total).filter(|own| *own > costs.iter().sum());
        }
        let (own, total) = (&self.own[self.weight], self.totals[self.weight]);
        builder.sampled = Some(self.events[self.weight].clone());
        builder.truncated = own.iter().sum::<f64>() < (1.0 - NEGLIGIBLE_SHARE) * total;
        if !self.calls.is_empty() && !self.events.contains(CALLS) {
            let column = builder.column(CALLS, Unit::Count)?;
            (0..symbols.len()).for_each(|row| builder.add(row, column, 0.0));
            self.calls.iter().for_each(|((_, callee), call)| {
                builder.add(contexts[*callee as usize].0, column, call.count)
            });
        }
        if !self.calls.is_empty() && total > 0.0 {
            let calls = self
                .calls
                .iter()
                .map(|(&(caller, callee), call)| ([caller as usize, callee as usize], call.weight));
            builder.calls =
                Graph { contexts: &contexts, own, calls: calls.collect() }.sums(&symbols, total);
        }
        // Every instruction is counted, so each is as good as a sample.
        builder.samples = Some(total);
        let table = builder.finish()?;
        let mut lines = LineTable::default();
        for (&(context, [_, file], line), weight) in &self.lines {
            lines.add(
                symbols[contexts[context as usize].0],
                self.names.text(file),
                line,
                *weight,
            )?;
        }
        let lines = lines.finish(&table)?;
        [table].into_iter().chain(lines).try_for_each(|table| report.add(table))
    }
}
