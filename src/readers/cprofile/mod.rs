//! What Python's cProfile saves, and `pstats` reads: a dictionary from `(file, line, name)` to
//! `(primitive calls, calls, self time, inclusive time, callers)`.

mod marshal;

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;

use super::call_sums::{CallSums, Function};
use super::reader::Reader;
use super::table_builder::TableBuilder;
use super::{python_stacks, regions};
use crate::input::error::{InputError, Result, damaged_if};
use crate::input::limits::{CELLS, NAME_BYTES, WHOLE_FILE_BYTES};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{CALLS, Unit, WALL_TIME};
use crate::profile::report::Report;
use crate::profile::symbol::Symbols;
use marshal::Value::{Dictionary, Number, Text, Tuple};
use marshal::{Document, Value};

pub const READER: Reader = Reader {
    claims_binary: marshal::starts_like_a_profile,
    read_binary: read,
    suffix_words: &["cprofile", "pstats", "prof"],
    ..Reader::new("cprofile", 1)
};

fn malformed() -> InputError {
    InputError::damaged("an entry does not have the values that cProfile writes")
}

fn amount(value: &Value) -> Result<f64> {
    match value {
        Number(number) if (0.0..f64::INFINITY).contains(number) => Ok(*number),
        _ => Err(InputError::damaged("a time or count is negative or no number")),
    }
}

struct Profile<'b> {
    document: Document<'b>,
    /// By the positions of a file's and a function's name, since many entries refer to the same ones.
    symbols: HashMap<[Range<u32>; 2], u32>,
    name_bytes: usize,
}

impl Profile<'_> {
    fn tuple(&self, value: &Value) -> Vec<Value> {
        let Tuple(range) = value else { return Vec::new() };
        self.document.elements(range).iter().take(6).cloned().collect()
    }

    fn entries(&self, value: &Value) -> Result<Vec<(Value, Value)>> {
        let Dictionary(range) = value else { return Err(malformed()) };
        damaged_if(range.len() % 2 == 1, "a key has no value")?;
        Ok(self.document.elements(range).iter().cloned().tuples().collect())
    }

    fn function(&mut self, key: &Value, symbols: &mut Symbols) -> Result<Function> {
        let [Text(file), Number(line), Text(name)] = &self.tuple(key)[..] else {
            return Err(malformed());
        };
        let (positions, place) = ([file.clone(), name.clone()], line.to_bits());
        if let Some(&symbol) = self.symbols.get(&positions) {
            return Ok(Function { symbol, place });
        }
        self.name_bytes += file.len() + name.len();
        NAME_BYTES.check(self.name_bytes)?;
        let symbol =
            python_stacks::symbol(&self.document.text(file), &self.document.text(name), symbols)?;
        self.symbols.insert(positions, symbol);
        Ok(Function { symbol, place })
    }
}

fn read(input: &mut dyn Read, _: Option<&Path>, report: &mut Report) -> Result<()> {
    let mut bytes = Vec::new();
    input.take(WHOLE_FILE_BYTES.max + 1).read_to_end(&mut bytes)?;
    WHOLE_FILE_BYTES.check(bytes.len())?;
    let (document, functions) = Document::parse(&bytes)?;
    let mut profile = Profile { document, symbols: HashMap::default(), name_bytes: 0 };
    let mut table = TableBuilder::by_function(ReportKind::CPROFILE);
    let time = table.column(WALL_TIME, Unit::Seconds)?;
    table.column(CALLS, Unit::Count)?;
    let (mut sums, mut calls_read) = (CallSums::default(), 0);
    for (key, figures) in profile.entries(&functions)? {
        let function = profile.function(&key, &mut report.symbols)?;
        let [_, calls, self_time, inclusive, callers] = &profile.tuple(&figures)[..] else {
            return Err(malformed());
        };
        let row = table.push_function(function.symbol)?;
        table.add_row(row, [amount(self_time)?, amount(calls)?]);
        sums.add_inclusive(function, amount(inclusive)?);
        for (caller, figures) in profile.entries(callers)? {
            calls_read += 1;
            CELLS.check(calls_read)?;
            match &profile.tuple(&figures)[..] {
                [_, _, _, time] => sums.add_call(
                    profile.function(&caller, &mut report.symbols)?,
                    function,
                    amount(time)?,
                )?,
                // The module `profile` only counts the calls.
                _ if matches!(figures, Number(_)) => {}
                _ => return Err(malformed()),
            }
        }
    }
    sums.add_to(&mut table, time, Some(1.0))?;
    regions::add_functions(table, WALL_TIME, report)
}
