//! The stacks of `py-spy record -f raw`, whose frames are like `fire (kiln.py:24)`.

use regex::regex;

use crate::input::error::{Result, damaged_text};
use crate::profile::symbol::Symbols;
use crate::readers::python_stacks::{self, Frame, Stacks};

/// The thread, if `--threads` named it, and the frames that are functions. `--subprocesses` starts a
/// stack with commands, which may have semicolons in them.
fn split(stack: &str) -> (Option<&str>, impl Iterator<Item = &str>) {
    let commands = regex!(r#"^process [0-9]+:".*"(;|$)"#).find(stack);
    let stack = &stack[commands.map_or(0, |found| found.end())..];
    let thread = regex!(r"^(thread \([0-9A-Fa-fx]+\))(?:: [^;]*)?(?:;|$)").captures(stack);
    let start = thread.as_ref().map_or(0, |found| found[0].len());
    let frames = stack[start..].split(';').filter(|frame| !frame.is_empty());
    (thread.and_then(|found| found.get(1)).map(|name| name.as_str()), frames)
}

/// The function, the file and the line. A native function's name and a path may both have ` (` in them.
fn parts(frame: &str) -> Option<(&str, &str, u64)> {
    let start = frame.strip_suffix(')')?;
    let mut depth = 0;
    let opening = start.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth < 0
    })?;
    let (function, place) = (start[..opening].strip_suffix(' ')?, &start[opening + 1..]);
    let with_line =
        place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    let (file, line) = with_line.unwrap_or((place, 0));
    Some((function, file, line))
}

/// Whether every frame names a file, and some frame is Python's.
pub fn is_stack(stack: &str) -> bool {
    let is_python =
        |file: &str| file.ends_with(".py") || file.starts_with('<') && file.ends_with('>');
    let files = || split(stack).1.map(|frame| parts(frame).map(|(_, file, _)| file));
    stack.ends_with(')')
        && files().all(|file| file.is_some())
        && (files().flatten().any(is_python) || stack.contains("<module> ("))
}

/// Returns whether it is a stack. One word or phrase without a file is other output.
pub fn add(stacks: &mut Stacks, stack: &str, count: f64, symbols: &mut Symbols) -> Result<bool> {
    let ((thread, texts), mut frames) = (split(stack), Vec::new());
    for text in texts {
        let Some((function, file, line)) = parts(text).or((text != stack).then_some((text, "", 0)))
        else {
            return Ok(false);
        };
        if line == 0 && file.contains(".py:") {
            return Err(damaged_text(text, "has no line number after its colon"));
        }
        frames.push(Frame { symbol: python_stacks::symbol(file, function, symbols)?, line });
    }
    stacks.add(&frames, thread, [count; 2], symbols).map(|()| true)
}
