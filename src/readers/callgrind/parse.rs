//! The lines of one callgrind or cachegrind file.

use super::costs::Costs;
use super::names::Abbreviations;
use super::{MARKER, header_entry};
use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::input::limits::COLUMNS;
use crate::profile::report::{Place, second_report};
use crate::readers::lines::Lines;
use crate::wording::excerpt;

/// One `part:` of a file. Its lists are in the order of its `events:`.
#[derive(Default)]
struct Dump {
    sums: Vec<u64>,
    summary: Option<Vec<u64>>,
    has_costs: bool,
    is_closed: bool,
}

struct Parser<'p> {
    costs: &'p mut Costs,
    warnings: &'p mut Vec<Warning>,
    /// Of objects, files and functions.
    abbreviations: [Abbreviations; 3],
    /// The column of each event, and the position of the one that gives shares.
    columns: Vec<usize>,
    weight: usize,
    /// Each position of the last cost line, and which of them is the source line.
    positions: Vec<u64>,
    line_position: Option<usize>,
    values: Vec<u64>,
    object: u32,
    /// That of the function, and that of the code inlined into it.
    files: [u32; 2],
    context: Option<u32>,
    callee_object: Option<u32>,
    callee: Option<u32>,
    /// The callee and the number of calls, between `calls=` and its cost line.
    call: Option<(u32, u64)>,
    dump: Dump,
    header: Header,
}

#[derive(Default)]
struct Header {
    is_by_valgrind: bool,
    has_command: bool,
    /// Only callgrind's format has more than `desc`, `cmd` and `events`.
    is_callgrinds: bool,
    is_within_command: bool,
    dumps: Vec<u64>,
    thread: Option<u64>,
    is_unfinished: bool,
}

/// Gives the file's place, if it is one of several dumps of a run.
pub fn read(
    lines: &mut Lines<'_>,
    costs: &mut Costs,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Place>, InputError> {
    let (abbreviations, columns, values, files, dump, header) = Default::default();
    let mut parser = Parser {
        costs,
        warnings,
        abbreviations,
        columns,
        weight: 0,
        positions: vec![0],
        line_position: Some(0),
        values,
        object: 0,
        files,
        context: None,
        callee_object: None,
        callee: None,
        call: None,
        dump,
        header,
    };
    while let Some(line) = lines.next()? {
        let text = line.text;
        match text.as_bytes().first() {
            Some(b'0'..=b'9' | b'+' | b'-' | b'*')
                if !parser.columns.is_empty() && !parser.dump.is_closed =>
            {
                parser.cost_line(text)?
            }
            _ if text.trim_ascii().is_empty() => continue,
            _ if parser.call.is_some() => {
                return Err(InputError::damaged("a `calls=` line is not followed by its cost"));
            }
            _ if parser.other_line(text)? => {}
            _ if parser.dump.is_closed => {
                lines.put_back();
                break;
            }
            _ => {
                return Err(InputError::damaged(format!(
                    "{} is no line of this format",
                    excerpt(text)
                )));
            }
        }
        lines.mark_data()?;
    }
    parser.finish()
}

fn no_number(text: &str) -> InputError {
    InputError::damaged(format!("{} is not a whole number", excerpt(text)))
}

#[inline(always)]
fn number(text: &str) -> Result<u64, InputError> {
    // Up to 19 digits cannot overflow.
    let digit =
        |sum: u64, byte: u8| byte.is_ascii_digit().then(|| 10 * sum + u64::from(byte - b'0'));
    let decimal = (1..20).contains(&text.len()).then(|| text.bytes().try_fold(0, digit)).flatten();
    decimal.map_or_else(|| other_number(text), Ok)
}

fn other_number(text: &str) -> Result<u64, InputError> {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        // Old versions of cachegrind write a dot for 0.
        None if text == "." => Ok(0),
        None => text.parse(),
    };
    parsed.map_err(|_| no_number(text))
}

fn too_large() -> InputError {
    InputError::damaged("the costs are too large to be counts")
}

impl Parser<'_> {
    fn read_values<'t>(&mut self, fields: impl Iterator<Item = &'t str>) -> Result<(), InputError> {
        self.values.clear();
        for field in fields {
            self.values.push(number(field)?);
        }
        match self.values.len() > self.columns.len() {
            true => Err(InputError::damaged("a line has more costs than there are events")),
            false => Ok(()),
        }
    }

    fn cost_line(&mut self, text: &str) -> Result<(), InputError> {
        let mut fields = text.split_ascii_whitespace();
        for position in &mut self.positions {
            let field = fields
                .next()
                .ok_or_else(|| InputError::damaged("a cost line lacks its position"))?;
            *position = match field.as_bytes()[0] {
                b'*' if field.len() == 1 => *position,
                b'+' => position.wrapping_add(number(&field[1..])?),
                b'-' => position.saturating_sub(number(&field[1..])?),
                _ => number(field)?,
            };
        }
        self.read_values(fields)?;
        let context = self
            .context
            .ok_or_else(|| InputError::damaged("a cost line comes before any `fn=`"))?;
        let weight = self.values.get(self.weight).copied().unwrap_or(0);
        self.dump.has_costs = true;
        // The cost after `calls=` is that of the callee and all below it.
        if let Some((callee, count)) = self.call.take() {
            return self.costs.add_call(context, callee, count, weight);
        }
        for (sum, value) in self.dump.sums.iter_mut().zip(&self.values) {
            *sum = sum.checked_add(*value).ok_or_else(too_large)?;
        }
        let line = self.line_position.map_or(0, |at| self.positions[at]);
        self.costs.add(context, self.columns.iter().copied().zip(self.values.iter().copied()));
        self.costs.add_line(context, self.files, line, weight)
    }

    /// Says whether it is a line of the format.
    fn other_line(&mut self, text: &str) -> Result<bool, InputError> {
        let key_end =
            text.bytes().position(|byte| !byte.is_ascii_lowercase()).unwrap_or(text.len());
        if let Some(value) = text[key_end..].strip_prefix('=').filter(|_| !self.columns.is_empty())
        {
            let is_known = self.specification(&text[..key_end], value)?;
            self.dump.is_closed &= !is_known;
            return Ok(is_known);
        }
        if text.trim_end() == MARKER && !self.columns.is_empty() {
            return Err(second_report("callgrind"));
        }
        match header_entry(text) {
            Some((key, value)) => self.entry(key, value).map(|()| true),
            None if text.starts_with('#') => Ok(!self.dump.is_closed),
            // An argument may hold a line end.
            None => Ok(self.header.is_within_command),
        }
    }

    fn specification(&mut self, key: &str, value: &str) -> Result<bool, InputError> {
        let ([objects, files, functions], names) = (&mut self.abbreviations, &mut self.costs.names);
        match key {
            "ob" => self.object = objects.resolve(value, names)?,
            "cob" => self.callee_object = Some(objects.resolve(value, names)?),
            "fl" => self.files = [files.resolve(value, names)?; 2],
            "fi" | "fe" => self.files[1] = files.resolve(value, names)?,
            // These can define a number that later lines use.
            "cfi" | "cfl" | "jfi" => drop(files.resolve(value, names)?),
            "jfn" => drop(functions.resolve(value, names)?),
            "cfn" => self.callee = Some(functions.resolve(value, names)?),
            "fn" => {
                let name = functions.resolve(value, names)?;
                (self.context, self.files[1]) =
                    (Some(self.costs.context(self.object, name)?), self.files[0]);
            }
            "calls" => {
                let name = self
                    .callee
                    .ok_or_else(|| InputError::damaged("`calls=` comes before any `cfn=`"))?;
                let callee =
                    self.costs.context(self.callee_object.take().unwrap_or(self.object), name)?;
                self.call = Some((
                    callee,
                    number(value.split_ascii_whitespace().next().unwrap_or_default())?,
                ));
            }
            "jump" | "jcnd" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn entry(&mut self, key: &str, value: &str) -> Result<(), InputError> {
        self.header.is_within_command = key == "cmd";
        self.header.is_callgrinds |= !["desc", "cmd", "events", "summary"].contains(&key);
        match key {
            "version" | "creator" | "pid" | "cmd"
                if self.dump.is_closed || self.dump.has_costs && key != "cmd" =>
            {
                return Err(second_report(if self.header.is_callgrinds {
                    "callgrind"
                } else {
                    "cachegrind"
                }));
            }
            "creator" => self.header.is_by_valgrind = value.starts_with("callgrind-"),
            "cmd" => self.header.has_command = true,
            "part" => {
                self.end_dump();
                self.header.dumps.push(number(value)?);
            }
            "thread" => self.header.thread = Some(number(value)?),
            "desc" => {
                if let Some(trigger) = value.strip_prefix("Trigger:") {
                    self.header.is_unfinished = trigger.trim() != "Program termination";
                }
            }
            "positions" => {
                self.positions = vec![0; value.split_whitespace().count()];
                self.line_position = value.split_whitespace().position(|own| own == "line");
            }
            "events" => self.events(value)?,
            "summary" | "totals" if self.columns.is_empty() => {
                return Err(InputError::damaged(format!("`{key}:` comes before `events:`")));
            }
            "summary" | "totals" => self.total(key, value)?,
            _ => {}
        }
        Ok(())
    }

    fn events(&mut self, names: &str) -> Result<(), InputError> {
        self.end_dump();
        COLUMNS.check(names.split_whitespace().count())?;
        self.columns = self.costs.columns_of(names.split_whitespace())?;
        let weight = self.columns.iter().position(|own| *own == self.costs.weight);
        self.weight = weight
            .ok_or_else(|| InputError::damaged("`events:` names none, or others than before"))?;
        self.dump.sums = vec![0; self.columns.len()];
        Ok(())
    }

    fn total(&mut self, key: &str, value: &str) -> Result<(), InputError> {
        self.read_values(value.split_whitespace())?;
        self.values.resize(self.columns.len(), 0);
        let pairs = || self.values.iter().zip(&self.dump.sums);
        // Cachegrind ends with `summary:`, and callgrind starts with it.
        let ends = key == "totals"
            || self.dump.has_costs
            || !self.header.is_callgrinds && self.header.has_command;
        let is_wrong = |(stated, sum): &(&u64, &u64)| {
            if key == "totals" { stated != sum } else { 0 < **stated && stated < sum }
        };
        if let Some((stated, sum)) = pairs().find(is_wrong) {
            return Err(InputError::damaged(format!(
                "the costs add up to {sum}, and `{key}:` says {stated}"
            )));
        }
        if key == "summary"
            && ends
            && !self.header.is_callgrinds
            && pairs().any(|(stated, sum)| stated > sum)
        {
            self.warn("the costs add up to less than `summary:`, so lines are missing");
        }
        self.dump.is_closed |= ends;
        if key == "summary" {
            self.dump.summary = Some(self.values.clone());
        }
        Ok(())
    }

    fn warn(&mut self, what: &str) {
        let cause = "the file was cut off or edited, or Valgrind is still writing it";
        self.warnings.push(Warning::new(None, what, cause, EXPORT_AGAIN));
    }

    fn end_dump(&mut self) {
        let dump = std::mem::take(&mut self.dump);
        self.dump.sums = vec![0; self.columns.len()];
        let stated = dump.summary.iter().flatten().copied().chain(std::iter::repeat(0));
        let totals = dump.sums.iter().zip(stated).map(|(sum, stated)| stated.max(*sum));
        self.costs.add_totals(self.columns.iter().copied().zip(totals));
        let is_whole =
            dump.is_closed || dump.summary.as_ref() == Some(&dump.sums) && dump.has_costs;
        let should_close =
            self.header.is_by_valgrind || self.header.has_command && !self.header.is_callgrinds;
        if should_close
            && !is_whole
            && !dump.sums.is_empty()
            && (dump.has_costs || dump.summary.is_some())
        {
            self.warn("the file lacks its last line, with the totals, so costs may be missing");
        }
    }

    fn finish(mut self) -> Result<Option<Place>, InputError> {
        if self.call.is_some() {
            return Err(InputError::damaged("the file ends after a `calls=` line"));
        } else if self.columns.is_empty() || !self.dump.has_costs && !self.dump.is_closed {
            return Err(InputError::damaged("the file ends within its header"));
        }
        self.end_dump();
        self.costs.is_callgrinds |= self.header.is_callgrinds || !self.header.has_command;
        let Header { dumps, thread, is_unfinished, .. } = self.header;
        let unfinished = is_unfinished.then(|| {
            Warning::new(
                None,
                "this dump was made before the program ended, so it is only a part of the run",
                "the file was cut between two dumps, or the later ones are elsewhere",
                "load all of the run's dumps, under the names that callgrind gave them",
            )
        });
        let [number] = dumps[..] else {
            self.warnings.extend(unfinished);
            return Ok(None);
        };
        let dump = (number > 1 || is_unfinished).then(|| format!("dump{number}"));
        let part = [dump, thread.map(|own| format!("thread{own}"))]
            .into_iter()
            .flatten()
            .reduce(|a, b| a + "-" + &b);
        let of_dump = if is_unfinished { format!(".{number}") } else { String::new() };
        let name_ending = of_dump + &thread.map(|own| format!("-{own:02}")).unwrap_or_default();
        Ok(part.map(|part| Place {
            part: Some(part),
            name_ending,
            warning_if_alone: unfinished,
            ..Place::default()
        }))
    }
}
