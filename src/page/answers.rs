//! Asks a canned question, and gives its answer as the page's script reads it.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Serialize;

use super::hints;
use super::problem::Problem;
use super::request::Argument;
use crate::analysis::notes::Note;
use crate::answer::conclusion::Conclusion;
use crate::answer::{Answer, Cell, Heading, Row, Style, TOTAL_LABEL};
use crate::sql::question::Question;
use crate::sql::{By, Options, Session, catalogue};

/// Of one line of source text.
pub const MAX_TEXT_BYTES: usize = 300;

#[derive(Clone, Copy)]
pub struct PageQueries<'s> {
    pub session: &'s Session,
    pub options: &'s Options,
    /// As `Request::source`.
    pub source: Option<Option<&'s str>>,
}

/// An answer as the page's script reads it, or why there is none.
#[derive(Serialize)]
pub struct PageAnswer {
    /// The position of the subset that it is about, or `None` for all the runs.
    pub subset: Option<usize>,
    /// What follows `hotspotdb query`, but for the selection.
    pub arguments: Vec<String>,
    pub error: Option<Problem>,
    pub lead: Option<Conclusion>,
    pub headings: Vec<(String, Style)>,
    pub rows: Vec<Row>,
    /// The positions of the rows that are of whole runs, and not of a function.
    pub total_rows: Vec<usize>,
    pub is_cut: bool,
    pub notes: Vec<String>,
}

pub fn flags(arguments: &[Argument<'_>]) -> Vec<String> {
    let given =
        arguments.iter().filter_map(|&(name, value)| Some([format!("--{name}"), value?.into()]));
    given.flatten().collect()
}

impl PageQueries<'_> {
    /// `--by` and `--categories`, unless they are the defaults.
    pub fn grouping(&self) -> Vec<String> {
        let Options { by, keeps_variants, categories, .. } = self.options;
        let categories = categories.as_ref().map(|path| path.to_string_lossy());
        let categories = categories.as_deref();
        flags(&[
            ("by", (*by != By::Function || *keeps_variants).then(|| by.name())),
            ("categories", categories),
        ])
    }

    pub fn ask(&self, name: &str, limit: usize, arguments: &[Argument<'_>]) -> Result<Answer> {
        let question = catalogue::find(name).context("no such question")?;
        let mut options = Options { limit, hides_wide_intervals: true, ..self.options.clone() };
        if !question.takes_by || options.by == By::Function {
            options.by =
                question.defaults.get("by").map_or(Ok(By::Function), |name| name.parse())?;
        }
        for parameter in &question.parameters {
            let given = arguments.iter().find(|(name, _)| *name == parameter.name);
            let default = question.defaults.get(&parameter.name).map(String::as_str);
            if let Some(text) = given.and_then(|(_, text)| *text).or(default) {
                let value = parameter.kind.parse(text).map_err(anyhow::Error::msg)?;
                options.parameters.insert(parameter.name.clone(), value);
            }
        }
        let (answer, mut notes) = self.session.answer(question, &options)?;
        Ok(Answer {
            is_cut: notes.extract_if(.., |note| matches!(note, Note::Cut { .. })).count() > 0,
            lead: answer.lead.map(|lead| hints::conclusion(lead, &notes)),
            notes: notes.iter().map(hints::note).collect(),
            ..answer
        })
    }

    /// What follows `hotspotdb query`, but for the selection.
    pub fn words(&self, name: &str, arguments: &[Argument<'_>]) -> Vec<String> {
        let takes_by = catalogue::find(name).is_some_and(|question| question.takes_by);
        let grouping = if takes_by { self.grouping() } else { Vec::new() };
        [vec![name.to_owned()], flags(arguments), grouping].concat()
    }

    pub fn answer(&self, name: &str, limit: usize, arguments: &[Argument<'_>]) -> PageAnswer {
        let answer = self.ask(name, limit, arguments);
        let error = answer.as_ref().err().map(Problem::of);
        let Answer { lead, headings, mut rows, notes, is_cut } = answer.unwrap_or_default();
        let function = headings.iter().position(|heading| heading.name == "function");
        let is_total =
            |row: &Row| function.is_some_and(|column| row[column].to_string() == TOTAL_LABEL);
        let total_rows = rows.iter().positions(is_total).collect();
        for column in headings.iter().positions(|heading| heading.style == Style::Code) {
            for row in &mut rows {
                match (&mut row[column], self.source) {
                    (Cell::Text(text), Some(_)) => {
                        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES))
                    }
                    (cell, _) => *cell = Cell::Null,
                }
            }
        }
        let headings = (0..).zip(headings).map(|column| styled(column, &rows)).collect();
        rows.iter_mut().flatten().for_each(shorten);
        let arguments = self.words(name, arguments);
        PageAnswer {
            subset: None,
            arguments,
            error,
            lead,
            headings,
            rows,
            total_rows,
            is_cut,
            notes,
        }
    }

    pub fn sql(&self, sql: &str, arguments: &[Argument<'_>]) -> Result<Vec<Row>> {
        let parameters =
            arguments.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let options = Options { parameters, ..self.options.clone() };
        Ok(self.session.collect(&Question::parse("SQL", sql)?, &options)?.rows)
    }
}

/// Nine digits are more than a page shows, and take half the room of all.
fn shorten(cell: &mut Cell) {
    if let Cell::Real(value) = cell {
        *value = format!("{value:.8e}").parse().unwrap_or(*value);
    }
}

/// JSON does not tell whole numbers from others, which are rounded, so the style must.
fn styled(
    (column, Heading { name, style, .. }): (usize, Heading),
    rows: &[Row],
) -> (String, Style) {
    let is_whole = !rows.iter().any(|row| matches!(row[column], Cell::Real(_)));
    (name, if is_whole && style == Style::Number { Style::Plain } else { style })
}
