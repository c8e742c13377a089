//! Folded stacks: `outermost;...;innermost weight`, as flame-graph tools use them.

mod strays;

use super::perf::names;
use super::{Reader, logs};
use crate::input::error::{InputError, Warning};
use crate::profile::kind::ReportKind;
use crate::profile::metric::{Unit, WEIGHT};
use crate::profile::report::Report;
use crate::profile::symbol::Symbols;
use crate::readers::call_tree::CallTree;
use crate::readers::lines::{self, Lines};
use crate::readers::text::{LineBefore, TextFormat, another_report_starts};
use crate::wording::excerpt;
use strays::Strays;

pub struct Folded;

impl Reader for Folded {
    fn name(&self) -> &'static str {
        "folded"
    }

    fn version(&self) -> u32 {
        3
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        const { &[TextFormat { distinctive: false, judge_line_before, ..TextFormat::new(starts, read) }] }
    }

    fn kind_words(&self) -> &'static [&'static str] {
        &["folded", "collapsed", "stacks"]
    }
}

/// What `export folded` makes its weights add up to.
const EXPORTED_TOTAL: f64 = 1e9;

/// Lines of a name and a number could be anything, so one stack must have two frames. A sentence
/// with a semicolon has a space after it, and a table has short numbers between its semicolons.
fn starts(text: &str) -> bool {
    let filled = lines::split(text).take(1000).filter(|line| !line.trim().is_empty());
    let mut stacks = filled.map_while(split_weight).map(|(stack, _)| frames(stack));
    let is_name = |frame: &&str| {
        let is_address = frame.len() >= 6 && frame.bytes().all(|byte| byte.is_ascii_hexdigit());
        !frame.is_empty()
            && !frame.starts_with(' ')
            && (is_address || frame.replace(',', ".").parse::<f64>().is_err())
    };
    stacks.any(|frames| frames.len() > 1 && frames.iter().all(is_name))
}

fn is_remark(line: &str) -> bool {
    line.starts_with("# ") || line == "#" || line.starts_with("Filtering for events of type")
}

fn judge_line_before(line: &str) -> LineBefore {
    let has_frames =
        frames(line).iter().skip(1).any(|frame| frame.starts_with(|first| first != ' '));
    match () {
        () if is_remark(line) => LineBefore::OtherOutput,
        () if has_frames => LineBefore::DamagedRow,
        () => LineBefore::Doubtful,
    }
}

fn split_weight(line: &str) -> Option<(&str, f64)> {
    let (stack, weight) = line.trim().rsplit_once([' ', '\t'])?;
    Some((
        stack.trim_end(),
        weight.parse().ok().filter(|weight| (0.0..f64::INFINITY).contains(weight))?,
    ))
}

/// Rust's `[u8; 16]` holds the separator, always with a space after it.
fn frames(stack: &str) -> Vec<&str> {
    let mut frames = Vec::new();
    let mut start = 0;
    for end in memchr::memchr_iter(b';', stack.as_bytes()) {
        let frame = &stack[start..end];
        if !(stack[end..].starts_with("; ")
            && frame.matches('[').count() > frame.matches(']').count())
        {
            frames.push(frame);
            start = end + 1;
        }
    }
    frames.push(&stack[start..]);
    frames
}

/// A mark says how the code ran: `_[k]` in the kernel, the others compiled, inlined or interpreted.
fn symbol(frame: &str, symbols: &mut Symbols) -> Result<u32, InputError> {
    let marked = frame.strip_suffix(']').and_then(|rest| rest.rsplit_once("_["));
    let (module, function) = match marked {
        Some((function, "k")) => ("[kernel.kallsyms]", function),
        Some((function, "j" | "i" | "0" | "1")) => ("", function),
        _ => ("", frame),
    };
    names::symbol(symbols, module, if function.is_empty() { names::UNKNOWN } else { function })
}

/// Whether a frame holds one stack's weight and the next one's root, as when a line end is lost.
fn joins_two_stacks(frames: &[&str]) -> bool {
    frames[1..]
        .iter()
        .filter_map(|frame| frame.strip_suffix(frames[0]))
        .any(|start| split_weight(start).is_some())
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let mut tree = CallTree::new(ReportKind::FOLDED);
    let column = tree.builder.column(WEIGHT, Unit::Count)?;
    tree.builder.sampled = Some(WEIGHT.into());
    let (first_line, mut all_have_two_weights) = (lines.number() + 1, true);
    let mut strays = Strays::default();
    while let Some(line) = lines.next()? {
        if line.is_blank() || is_remark(line.text) {
            continue;
        } else if line.text.starts_with(['[', '\t', 'C']) && logs::starts(line.text) {
            // A log's lines end in numbers too.
            lines.put_back();
            break;
        }
        let Some((stack, weight)) = split_weight(line.text) else {
            let what = format!("the stack {} does not end in a weight", excerpt(line.text));
            if another_report_starts(lines)? {
                break;
            }
            return Err(InputError::damaged(what));
        };
        all_have_two_weights &= split_weight(stack).is_some();
        let frames = frames(stack);
        if joins_two_stacks(&frames) {
            return Err(InputError::damaged("two stacks are on one line"));
        }
        let symbols = frames.iter().map(|frame| symbol(frame, &mut report.symbols));
        let symbols: Vec<u32> = symbols.collect::<Result<_, _>>()?;
        strays.add(&line, &frames, &symbols, weight);
        let row = tree.row(symbols.into_iter())?;
        tree.builder.add(row, column, weight);
        lines.mark_data()?;
    }
    if all_have_two_weights {
        return Err(InputError::new(
            "every stack ends in two weights",
            "this is the difference between two profiles, as `difffolded.pl` writes it",
            "load the two profiles as two configs, and use `hotspotdb query compare`",
        )
        .at(first_line));
    }
    report.warnings.extend(strays.into_warning());
    report.warnings.extend(tree.reversal(&report.symbols));
    report.warnings.extend(merged_by_export(&tree.builder.columns[column].values));
    report.add(tree.into_builder().finish()?)
}

/// A second of CPU time has the same total, but in multiples of its sampling period.
fn merged_by_export(weights: &[f64]) -> Option<Warning> {
    let weights = || weights.iter().filter(|weight| **weight > 0.0);
    let is_total =
        (weights().sum::<f64>() - EXPORTED_TOTAL).abs() <= weights().count() as f64 / 2.0;
    (is_total && weights().any(|weight| weight % 1000.0 != 0.0)).then(|| {
        Warning::new(
            None,
            "the weights add up to a billion, as those of `hotspotdb export folded` do",
            "such a file merges other runs, which would count twice",
            "if it is an export, move it out of the folder and `hotspotdb forget` its run",
        )
    })
}
