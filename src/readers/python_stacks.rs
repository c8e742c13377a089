//! Adds up sampled stacks whose frames are a function, a file and a line, as py-spy's are.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::call_tree::CallTree;
use super::line_table::LineTable;
use super::symbol_names::UNKNOWN;
use super::table_builder::TableBuilder;
use crate::input::error::Result;
use crate::input::limits::ROWS;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{THREAD, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::{SymbolParts, Symbols};

/// In Python's formats the module is the file as written. cProfile writes `~` for a built-in function.
pub fn symbol(file: &str, function: &str, symbols: &mut Symbols) -> Result<u32> {
    let function = if function.is_empty() { UNKNOWN } else { function };
    let source = if file == "~" { "" } else { file };
    symbols.number(SymbolParts { module: file, function, signature: "", file: source })
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub symbol: u32,
    /// 0 if it is unknown.
    pub line: u64,
}

pub struct Stacks {
    tree: CallTree,
    /// By the symbol and the line of the innermost frame.
    lines: IndexMap<(u32, u64), f64, RandomState>,
    threads: TableBuilder,
    samples: f64,
}

impl Stacks {
    pub fn new(kind: ReportKind, metric: &str, unit: Unit) -> Result<Self> {
        let mut tree = CallTree::new(kind);
        let mut threads = TableBuilder::new(ReportKind::WORKERS, false, &[THREAD]);
        for table in [&mut tree.builder, &mut threads] {
            table.column(metric, unit)?;
            table.sampled = Some(metric.to_owned());
        }
        Ok(Self { tree, lines: IndexMap::default(), threads, samples: 0.0 })
    }

    /// The outermost frame comes first.
    pub fn add(
        &mut self,
        frames: &[Frame],
        thread: Option<&str>,
        [weight, samples]: [f64; 2],
        symbols: &mut Symbols,
    ) -> Result<()> {
        let Some(innermost) = frames.last() else {
            let unknown = Frame { symbol: symbols.number_by_name(UNKNOWN)?, line: 0 };
            return self.add(&[unknown], thread, [weight, samples], symbols);
        };
        let row = self.tree.row(frames.iter().map(|frame| frame.symbol))?;
        self.tree.builder.add(row, 0, weight);
        if let Some(thread) = thread {
            let row = self.threads.row_of_item(thread)?;
            self.threads.add(row, 0, weight);
        }
        self.samples += samples;
        *self.lines.entry((innermost.symbol, innermost.line)).or_default() += weight;
        ROWS.check(self.lines.len())
    }

    pub fn add_to(self, report: &mut Report) -> Result<()> {
        let (symbols, mut lines) = (std::mem::take(&mut report.symbols), LineTable::default());
        for ((symbol, line), weight) in self.lines {
            lines.add(symbol, symbols.parts(symbol).file, line, weight)?;
        }
        let mut functions = self.tree.into_builder();
        functions.samples = Some(self.samples);
        lines.add_with(functions.finish()?, 1.0, report)?;
        report.symbols = symbols;
        if self.threads.rows() > 1 { report.add(self.threads.finish()?) } else { Ok(()) }
    }
}
