//! A row such as `"solve [{mesh.c} {9,1}-{20,1}]  " 4 8 350 900 0 GROUP="TAU_USER"`.

use foldhash::HashMap;
use itertools::Itertools;
use regex::regex;
use xxhash_rust::xxh3::xxh3_64;

use crate::input::error::{Result, damaged_text};
use crate::input::number::finite;
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::readers::call_sums::Function;

const GROUP: &str = " GROUP=\"";
const CALLS: &str = " => ";
/// The rows of sampling and of call sites repeat the time of other rows.
const MARKS: [&str; 5] = ["[CONTEXT]", "[SAMPLE]", "[UNWIND]", "[SUMMARY]", "[CALLSITE]"];

pub fn is_row(line: &str) -> bool {
    line.starts_with('"') && line.contains(GROUP)
}

pub struct Row<'l> {
    name: &'l str,
    groups: &'l str,
    pub calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

impl<'l> Row<'l> {
    pub fn of(line: &'l str) -> Result<Self> {
        let row = || {
            let (start, groups) = line.rsplit_once(GROUP)?;
            let groups = groups.trim_end().strip_suffix('"')?;
            let (name, numbers) = start.strip_prefix('"')?.rsplit_once('"')?;
            let [calls, child_calls, exclusive, inclusive, profiled_calls] =
                numbers.split_ascii_whitespace().map(finite).collect_array()?;
            child_calls.and(profiled_calls)?;
            Some(Self { name, groups, calls: calls?, exclusive: exclusive?, inclusive: inclusive? })
        };
        row().ok_or_else(|| damaged_text(line, "is not a name, five numbers and a group"))
    }

    /// The caller, if the row is a call path, and the function. `None` if the row is not read.
    pub fn names(&self) -> Option<(Option<&'l str>, &'l str)> {
        let mut names = self.name.rsplit(CALLS);
        let (function, caller) = (names.next()?, names.next());
        let is_marked = |name: &str| MARKS.iter().any(|mark| name.contains(mark));
        // Such a row is the part of another row that had one value of a parameter.
        let is_of_parameter = self.groups.contains("TAU_PARAM");
        (!is_of_parameter && !is_marked(function) && !caller.is_some_and(is_marked))
            .then_some((caller, function))
    }
}

/// One symbol for each name, with the source file of its first row.
#[derive(Default)]
pub struct Functions(HashMap<String, u32>);

impl Functions {
    pub fn find(&mut self, text: &str, symbols: &mut Symbols) -> Result<Function> {
        let text = text.replace("[THROTTLED]", "");
        let location = regex!(r" *\[\{(.*?)\} *\{[-0-9, {}]*\}\]");
        let (name, found) = (location.replace(&text, ""), location.captures(&text));
        let (file, place) = found.map_or(("", 0), |found| {
            let (whole, [file]) = found.extract();
            (file, xxh3_64(whole.trim().as_bytes()))
        });
        let function = name.trim();
        if let Some(&symbol) = self.0.get(function) {
            return Ok(Function { symbol, place });
        }
        let symbol = symbols.number(SymbolParts { function, file, ..SymbolParts::default() })?;
        self.0.insert(function.to_owned(), symbol);
        Ok(Function { symbol, place })
    }
}
