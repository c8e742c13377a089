//! Folded stacks: `outermost;...;innermost weight`, as flame-graph tools use them.

use super::Reader;
use super::perf::names;
use crate::input::error::InputError;
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::report::Report;
use crate::readers::call_tree::CallTree;
use crate::readers::lines::{self, Lines};
use crate::readers::text::TextFormat;
use crate::wording::excerpt;

pub struct Folded;

impl Reader for Folded {
    fn name(&self) -> &'static str {
        "folded"
    }

    fn version(&self) -> u32 {
        2
    }

    fn text_formats(&self) -> &'static [TextFormat] {
        &[TextFormat { starts, distinctive: false, read }]
    }

    fn kind_words(&self) -> &'static [&'static str] {
        &["folded", "collapsed", "stacks"]
    }
}

/// The file does not say whether weights are samples or periods.
const WEIGHT: &str = "Weight";

/// Lines of a name and a number could be anything, so one stack must have two frames. A sentence
/// with a semicolon has a space after it, and a table has numbers between its semicolons.
fn starts(text: &str) -> bool {
    let mut stacks =
        lines::split(text).take(1000).map_while(split_weight).map(|(stack, _)| frames(stack));
    let is_name = |frame: &&str| {
        !frame.is_empty()
            && !frame.starts_with(' ')
            && frame.replace(',', ".").parse::<f64>().is_err()
    };
    stacks.find(|frames| frames.len() > 1).is_some_and(|frames| frames.iter().all(is_name))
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

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let mut tree = CallTree::new(ReportKind::FOLDED);
    let column = tree.builder.column(WEIGHT, Unit::Count)?;
    tree.builder.sampled = Some(WEIGHT.into());
    while let Some(line) = lines.next()? {
        if line.is_blank() || line.text.starts_with("# ") {
            continue;
        }
        let no_weight = || {
            InputError::damaged(format!(
                "the stack {} does not end in a weight",
                excerpt(line.text)
            ))
        };
        let (stack, weight) = split_weight(line.text).ok_or_else(no_weight)?;
        let symbol = |frame: &str| match frame.strip_suffix("_[k]") {
            Some(function) => names::symbol(&mut report.symbols, "[kernel.kallsyms]", function),
            None => names::symbol(
                &mut report.symbols,
                "",
                if frame.is_empty() { names::UNKNOWN } else { frame },
            ),
        };
        let symbols = frames(stack).into_iter().map(symbol).collect::<Result<Vec<_>, _>>()?;
        let row = tree.row(symbols.into_iter())?;
        tree.builder.add(row, column, weight);
    }
    report.add(tree.into_builder().finish()?)
}
