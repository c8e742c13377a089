//! How a reader describes a text format.

use super::lines::ReadReport;

/// One layout of text that a profiler prints. Start from [`TextFormat::new`].
pub struct TextFormat {
    /// Whether a report in this format starts at the start of `text`, which has many lines.
    pub starts: fn(text: &str) -> bool,
    /// Reads one report from its first line on. If the format has no clear end, it marks unknown lines
    /// as other output, and goes on until another report starts.
    pub read: ReadReport,
    /// Other output cannot be mistaken for the start of a report, so it is searched for anywhere in
    /// a job log. Other formats are searched for only near the start of a text or after a report.
    pub is_distinctive: bool,
    /// For a format without a header, where a damaged first row looks like text before the report.
    pub classify_line_before: fn(line: &str) -> LineBefore,
    /// Whether a line outside any report must come from this format, so its report lost its start.
    pub is_fragment: fn(line: &str) -> bool,
}

/// What the last non-blank line before a report is.
#[derive(PartialEq)]
pub enum LineBefore {
    /// It is skipped silently.
    OtherOutput,
    /// It is skipped with a warning.
    PossibleRow,
    /// It is an error.
    DamagedRow,
}

impl TextFormat {
    /// A format that has a distinctive header.
    pub const fn new(starts: fn(&str) -> bool, read: ReadReport) -> Self {
        let classify_line_before = |_: &str| LineBefore::OtherOutput;
        Self { starts, read, is_distinctive: true, classify_line_before, is_fragment: |_| false }
    }
}
