//! The progress text that VTune mixes into captured output, even within a field.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const PROGRESS: &str = ": Executing actions";

/// Whether `line` is one of VTune's messages to the user.
pub fn is_message(line: &str) -> bool {
    line.starts_with("vtune: ") || line.starts_with("amplxe: ")
}

/// The length of `bytes` up to its last line end. A line end after a progress message does not
/// count, because the interrupted row continues after it.
pub fn whole_lines(bytes: &[u8]) -> usize {
    let ends_progress = |&end: &usize| {
        memchr::memmem::find(&bytes[end.saturating_sub(80)..end], PROGRESS.as_bytes()).is_some()
    };
    let last = memchr::memrchr_iter(b'\n', bytes).take(2).find(|end| !ends_progress(end));
    // A final CR may be half of a CR LF.
    let before_last_byte = &bytes[..bytes.len().saturating_sub(1)];
    last.or_else(|| memchr::memrchr(b'\r', before_last_byte)).map_or(0, |end| end + 1)
}

/// `text` without progress messages. Each is a CR, which some copies lack, and 79 characters.
pub fn remove(text: String) -> String {
    static MESSAGES: LazyLock<Regex> = LazyLock::new(|| {
        let message =
            r"\r?(?:vtune: Executing actions[^\r\n]{0,55}|amplxe: Executing actions[^\r\n]{0,54})";
        let last = r"\r?(?:vtune|amplxe): Executing actions +100 % done *\r*\n";
        Regex::new(&format!(r"{last}(?<rest_of_row>[^\r\n]*\r?\n)?|{message}"))
            .expect("the pattern is valid")
    });
    if memchr::memmem::find(text.as_bytes(), PROGRESS.as_bytes()).is_none() {
        return text;
    }
    // An empty message after the repaired row keeps the later line numbers correct.
    let repaired = MESSAGES.replace_all(&text, |found: &Captures<'_>| {
        let rest = found.name("rest_of_row");
        rest.map(|rest| format!("{}vtune: \n", rest.as_str())).unwrap_or_default()
    });
    repaired.into_owned()
}
