//! Folded stacks: `outermost;...;innermost weight`, as flame-graph tools use them.

mod py_spy;
mod suspects;

use super::call_tree::CallTree;
use super::lines::{self, Line, Lines};
use super::logs;
use super::python_stacks::Stacks;
use super::reader::Reader;
use super::symbol_names::{self, UNKNOWN};
use super::text_format::{LineBefore, TextFormat};
use crate::input::error::{InputError, Result, Warning, damaged_if};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{Unit, WALL_SAMPLES, WEIGHT};
use crate::profile::report::Report;
use crate::profile::symbol::Symbols;
use crate::wording::excerpt;
use suspects::Suspects;

pub const READER: Reader = Reader {
    text_formats: &[FORMAT],
    kind_words: &["folded", "collapsed", "stacks"],
    suffix_words: &["py-spy", "pyspy"],
    ..Reader::new("folded", 5)
};

const FORMAT: TextFormat =
    TextFormat { is_distinctive: false, classify_line_before, ..TextFormat::new(starts, read) };
/// The sum of the weights that `hotspotdb export folded` writes.
const EXPORTED_TOTAL: f64 = 1e9;

/// Lines of a name and a number could be anything, so one stack must have two frames. A sentence
/// with a semicolon has a space after it, and a table has short numbers between its semicolons.
fn starts(text: &str) -> bool {
    let mut stacks = first_stacks(text).map(frames);
    let is_name = |frame: &&str| {
        let is_address = frame.len() >= 6 && frame.bytes().all(|byte| byte.is_ascii_hexdigit());
        !frame.is_empty()
            && !frame.starts_with(' ')
            && (is_address || frame.replace(',', ".").parse::<f64>().is_err())
    };
    stacks.any(|frames| frames.len() > 1 && frames.iter().all(is_name))
        || first_stacks(text).any(py_spy::is_stack)
}

fn first_stacks(text: &str) -> impl Iterator<Item = &str> {
    let non_blank = lines::split(text).take(1000).filter(|line| !line.trim().is_empty());
    non_blank.map_while(stack_and_weight).map(|(stack, _)| stack)
}

fn is_remark(line: &str) -> bool {
    line.starts_with("# ") || line == "#" || line.starts_with("Filtering for events of type")
}

fn classify_line_before(line: &str) -> LineBefore {
    if is_remark(line) {
        return LineBefore::OtherOutput;
    }
    let has_frames =
        frames(line).iter().skip(1).any(|frame| frame.starts_with(|first| first != ' '));
    if has_frames { LineBefore::DamagedRow } else { LineBefore::PossibleRow }
}

/// py-spy writes a sample without frames as a space and its count.
fn stack_and_weight(line: &str) -> Option<(&str, f64)> {
    let count = line.strip_prefix(' ').and_then(|count| count.trim_end().parse::<u64>().ok());
    count.map(|count| ("", count as f64)).or_else(|| split_weight(line))
}

fn split_weight(line: &str) -> Option<(&str, f64)> {
    let (stack, weight) = line.trim().rsplit_once([' ', '\t'])?;
    let weight = weight.parse().ok().filter(|weight| (0.0..f64::INFINITY).contains(weight))?;
    Some((stack.trim_end(), weight))
}

/// Splits a stack at each `;`, except within a Rust array type such as `[u8; 16]`.
fn frames(stack: &str) -> Vec<&str> {
    let mut frames = Vec::new();
    let mut start = 0;
    for end in memchr::memchr_iter(b';', stack.as_bytes()) {
        let frame = &stack[start..end];
        let is_in_brackets = || frame.matches('[').count() > frame.matches(']').count();
        if !(stack[end..].starts_with("; ") && is_in_brackets()) {
            frames.push(frame);
            start = end + 1;
        }
    }
    frames.push(&stack[start..]);
    frames
}

/// The suffix `_[k]` marks kernel code. The others mark compiled, inlined or interpreted code.
fn symbol(frame: &str, symbols: &mut Symbols) -> Result<u32> {
    let marked = frame.strip_suffix(']').and_then(|rest| rest.rsplit_once("_["));
    let (module, function) = match marked {
        Some((function, "k")) => ("[kernel.kallsyms]", function),
        Some((function, "j" | "i" | "0" | "1")) => ("", function),
        _ => ("", frame),
    };
    symbol_names::symbol(symbols, module, if function.is_empty() { UNKNOWN } else { function })
}

/// Whether a frame holds one stack's weight and the next one's root, as when a line end is lost.
fn joins_two_stacks(frames: &[&str]) -> bool {
    let mut before_root = frames[1..].iter().filter_map(|frame| frame.strip_suffix(frames[0]));
    before_root.any(|start| split_weight(start).is_some())
}

/// Calls `add` with each line, its stack and its weight. That returns whether the line is a stack.
fn each_stack(
    lines: &mut Lines<'_>,
    add: &mut dyn FnMut(&Line<'_>, &str, f64) -> Result<bool>,
) -> Result<()> {
    let (first_line, mut all_have_two_weights) = (lines.number() + 1, true);
    while let Some(line) = lines.next()? {
        if line.is_blank() || is_remark(line.text) {
            continue;
        } else if line.text.starts_with(['[', '\t', 'C']) && logs::starts(line.text) {
            // A log's lines end in numbers too.
            lines.put_back();
            break;
        }
        let Some((stack, weight)) = stack_and_weight(line.text) else {
            let what = format!("the stack {} does not end in a weight", excerpt(line.text));
            if lines.another_report_starts()? {
                break;
            }
            return Err(InputError::damaged(what));
        };
        all_have_two_weights &= split_weight(stack).is_some();
        damaged_if(joins_two_stacks(&frames(stack)), "two stacks are on one line")?;
        if add(&line, stack, weight)? { lines.mark_data()? } else { lines.mark_possible_row()? }
    }
    if all_have_two_weights {
        return Err(InputError::new(
            "every stack ends in two weights",
            "this is the difference between two profiles, as `difffolded.pl` writes it",
            "load the two profiles as two configs, and use `hotspotdb query compare`",
        )
        .at(first_line));
    }
    Ok(())
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<()> {
    if first_stacks(lines.peek()?).any(py_spy::is_stack) {
        let mut stacks = Stacks::new(ReportKind::PY_SPY, WALL_SAMPLES, Unit::Count)?;
        each_stack(lines, &mut |_, stack, count| {
            py_spy::add(&mut stacks, stack, count, &mut report.symbols)
        })?;
        return stacks.add_to(report);
    }
    let mut tree = CallTree::new(ReportKind::FOLDED);
    let column = tree.builder.column(WEIGHT, Unit::Count)?;
    tree.builder.sampled = Some(WEIGHT.into());
    let (first_line, mut suspects) = (lines.number() + 1, Suspects::default());
    each_stack(lines, &mut |line, stack, weight| {
        let frames = frames(stack);
        let symbols = frames.iter().map(|frame| symbol(frame, &mut report.symbols));
        let symbols: Vec<u32> = symbols.collect::<Result<_, _>>()?;
        suspects.add(line, &frames, &symbols, weight);
        let row = tree.row(symbols.into_iter())?;
        tree.builder.add(row, column, weight);
        Ok(true)
    })?;
    report.warnings.extend(suspects.into_warning());
    tree.check_order(&report.symbols).map_err(|error| error.at(first_line))?;
    report.warnings.extend(warn_if_exported(&tree.builder.columns[column].values));
    report.add(tree.into_builder().finish()?)
}

/// One second of CPU time has the same total in nanoseconds, but in multiples of 1,000.
fn warn_if_exported(weights: &[f64]) -> Option<Warning> {
    let weights = || weights.iter().filter(|weight| **weight > 0.0);
    let is_total =
        (weights().sum::<f64>() - EXPORTED_TOTAL).abs() <= weights().count() as f64 / 2.0;
    let is_export = is_total && weights().any(|weight| weight % 1000.0 != 0.0);
    let what = "the weights add up to a billion, as those of `hotspotdb export folded` do";
    let cause = "such a file merges other runs, which would count twice";
    let fix = "if it is an export, move it out of the folder and `hotspotdb forget` its run";
    is_export.then(|| Warning::new(None, what, cause, fix))
}
