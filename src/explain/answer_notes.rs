//! The notes under an answer: those of the analysis, and those on the statement itself.

use std::fmt;

use crate::analysis::notes::Note;
use crate::wording::excerpt;

pub enum AnswerNote {
    Analysis(Note),
    /// The text of a question's header, or of the code that reads `--where` and the wide tables.
    Worded(String),
    /// Rows of this function differ only by build.
    Foldable(String),
    /// The answer has more rows than this limit.
    Cut(usize),
    SelectionUnused,
    GroupingUnused,
}

impl fmt::Display for AnswerNote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Analysis(note) => note.fmt(formatter),
            Self::Worded(text) => text.fmt(formatter),
            Self::Foldable(function) => write!(
                formatter,
                "rows such as {} differ only by build, clone or line; --by name merges them",
                excerpt(function)
            ),
            Self::Cut(limit) => {
                write!(formatter, "showing the first {limit} rows; --limit 0 shows all")
            }
            Self::SelectionUnused => write!(
                formatter,
                "--config and --where had no effect: under a header they act through tables such as `selected_runs`, and this SQL reads none"
            ),
            Self::GroupingUnused => write!(
                formatter,
                "--by and --inclusive had no effect: they act through tables such as `instance_shares`, and this SQL reads none"
            ),
        }
    }
}
