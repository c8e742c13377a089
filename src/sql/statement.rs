//! Binds a question's parameters, and streams its rows up to the limit.

use std::cell::OnceCell;
use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use rusqlite::Statement;

use super::options::Options;
use super::pivot::pivot;
use super::question::{Layout, Question};
use super::{conclusions, errors, schema};
use crate::analysis::notes::Note;
use crate::analysis::source::groups::By;
use crate::answer::conclusion::Conclusion;
use crate::answer::{Cell, Heading, Row, Style, Type};
use crate::profile::folding::{function_name, module_name};
use crate::stats::estimate::Interval;
use crate::wording::unknown;

/// Takes the conclusion that an answer starts with, if it has one, and then its rows as they come.
pub type Sink<'s> = &'s mut dyn FnMut(
    Option<Conclusion>,
    &[Heading],
    &mut dyn Iterator<Item = Result<Row>>,
) -> Result<()>;

pub fn bind(statement: &mut Statement<'_>, question: &Question, options: &Options) -> Result<()> {
    let name = |position| match statement.parameter_name(position) {
        Some(name) => name[1..].to_owned(),
        None => position.to_string(),
    };
    let names: Vec<String> = (1..=statement.parameter_count()).map(name).collect();
    let is_declared =
        |name: &str| question.parameters.iter().any(|parameter| parameter.name == name);
    if let Some(unused) =
        options.parameters.keys().find(|given| !names.contains(given) && !is_declared(given))
    {
        bail!(unknown("parameter of the SQL", unused, &names));
    }
    for (position, name) in (1..).zip(&names) {
        let value = options.parameters.get(name).or(is_declared(name).then_some(&Cell::Null));
        let Some(value) = value else {
            bail!("the parameter `{name}` has no value\n  fix: add -p {name}=VALUE");
        };
        statement.raw_bind_parameter(position, value)?;
    }
    Ok(())
}

/// The positions of the columns to show, and that of the question's lead.
fn layout(
    names: &[&str],
    question: &Question,
    options: &Options,
) -> Result<(Vec<usize>, Option<usize>)> {
    let position = |name: &String| names.iter().position(|column| column == name);
    let lead = question.lead.as_ref().and_then(position);
    let given = |name: &String| options.parameters.get(name).map(Cell::to_string);
    let is_chosen = |layout: &&Layout| {
        given(&layout.parameter).is_some_and(|value| value == layout.value || layout.value == "*")
    };
    let shown = match question.layouts.iter().find(is_chosen) {
        Some(layout) => {
            let known =
                |name| position(name).ok_or_else(|| anyhow!(unknown("column", name, names)));
            layout.columns.iter().map(known).try_collect()?
        }
        None => (0..names.len()).filter(|column| Some(*column) != lead).collect(),
    };
    Ok((shown, lead))
}

/// `conclude` completes the question's own conclusion, or gives that of the computed tables. It returns
/// the functions or modules of the rows, if the question groups by them.
pub fn run(
    statement: &mut Statement<'_>,
    question: &Question,
    options: &Options,
    notes: &mut Vec<Note>,
    conclude: impl FnOnce(Option<Conclusion>) -> Result<Option<Conclusion>>,
    sink: Sink<'_>,
) -> Result<HashSet<String>> {
    let names = statement.column_names().collect_vec();
    let (columns, lead_column) = layout(&names, question, options)?;
    let declared = statement.columns().collect_vec();
    let heading = |&column: &usize| {
        let name = names[column];
        let described = question.columns.iter().find(|described| described.heading.name == name);
        let kind = match (described, declared[column].decl_type()) {
            (Some(described), _) => {
                let minor_rank =
                    question.minor.iter().position(|names| names.iter().any(|minor| minor == name));
                return Heading { minor_rank, ..described.heading.clone() };
            }
            (_, Some("TEXT")) => Type::Text,
            (_, Some("INTEGER")) => Type::Integer,
            _ => schema::type_of(name),
        };
        Heading { kind, ..Heading::new(name, Style::Plain) }
    };
    let (headings, lead_of_first_row) =
        (columns.iter().map(heading).collect_vec(), OnceCell::new());
    let read = |row: &rusqlite::Row<'_>| {
        if let Some(column) = lead_column.filter(|_| lead_of_first_row.get().is_none()) {
            let text: Option<String> = row.get(column)?;
            lead_of_first_row.get_or_init(|| text);
        }
        // The parts of a whole may add up to a little more, by rounding.
        let cell = |(&column, heading): (&usize, &Heading)| match row.get(column)? {
            Cell::Real(1.0..1.000_000_001) if heading.style == Style::Share => Ok(Cell::Real(1.0)),
            cell => rusqlite::Result::Ok(cell),
        };
        columns.iter().zip(&headings).map(cell).collect::<Result<Row, _>>()
    };
    let rows = statement.raw_query().mapped(read);
    let mut rows = rows.map(|row| row.map_err(errors::explain)).peekable();
    // A question that fails prints nothing, not even its headings.
    rows.next_if(Result::is_err).transpose()?;
    let empty = question.empty.clone().filter(|_| rows.peek().is_none());
    notes.extend(empty.clone().filter(|_| lead_column.is_none()).map(Note::NoRows));
    let next = question.next_if_empty.clone();
    let of_no_rows = empty.map(|headline| Conclusion { headline, next, ..Conclusion::default() });
    let of_first_row = lead_of_first_row.get().cloned().flatten().map(conclusions::decode);
    let lead = lead_column.and(of_no_rows.or(of_first_row));
    // A user's own SQL may filter the rows or join several tables, so that it shows something else.
    let lead = if question.is_plain_sql() { lead } else { conclude(lead)? };
    let (headings, mut rows): (_, Box<dyn Iterator<Item = Result<Row>>>) = match &question.pivot {
        Some(name) => {
            let corner = options.parameters.get(name).map_or(name.clone(), Cell::to_string);
            let (headings, rows) = pivot(&corner, &headings, rows.try_collect()?)?;
            (headings, Box::new(rows.into_iter().map(Ok)))
        }
        None => (headings.clone(), Box::new(rows)),
    };
    let label_columns = ["function", "module"]
        .map(|name| headings.iter().position(|heading| question.takes_by && heading.name == name));
    let mut shown = HashSet::new();
    let limit = if options.limit == 0 { usize::MAX } else { options.limit };
    let position = |name: &String| headings.iter().position(|heading| heading.name == *name);
    let interval = question.interval.as_ref().filter(|_| options.hides_wide_intervals);
    let interval = interval.and_then(|[low, high]| Some([position(low)?, position(high)?]));
    let ranked_by = question.limit_by.as_ref().and_then(position).filter(|_| options.limit > 0);
    if let Some(column) = ranked_by {
        rows = Box::new(largest_first(rows.try_collect()?, column, limit).into_iter().map(Ok));
    }
    let mut wide_intervals = 0;
    let mut limited = rows.by_ref().take(limit).update(|row| {
        if let (Ok(row), Some(ends)) = (&mut *row, interval) {
            wide_intervals += usize::from(hide_wide_interval(row, ends));
        }
        if let (Ok(row), [Some(function), Some(module)]) = (row, label_columns) {
            shown.insert((row[function].to_string(), row[module].to_string()));
        }
    });
    sink(lead, &headings, &mut limited)?;
    notes.extend((wide_intervals > 0).then_some(Note::WideIntervals(wide_intervals)));
    if options.by == By::Function {
        notes.extend(suggest_folding(&shown));
    }
    if rows.next().is_some() {
        notes.push(Note::Cut { limit, are_hottest: ranked_by.is_some() });
    }
    Ok(shown.into_iter().flat_map(<[String; 2]>::from).collect())
}

/// Moves the `count` rows with the largest values in `column` to the start. They keep their order.
fn largest_first(rows: Vec<Row>, column: usize, count: usize) -> Vec<Row> {
    let value = |(_, row): &(usize, Row)| row[column].number().unwrap_or(f64::MIN);
    let mut numbered = rows.into_iter().enumerate().collect_vec();
    numbered.sort_by(|a, b| value(b).total_cmp(&value(a)));
    let kept = count.min(numbered.len());
    numbered[..kept].sort_by_key(|(position, _)| *position);
    numbered.into_iter().map(|(_, row)| row).collect()
}

/// Empties the ends of an interval that says nothing, and says whether it did.
fn hide_wide_interval(row: &mut Row, ends: [usize; 2]) -> bool {
    let [low, high] = ends.map(|column| row[column].number().unwrap_or(f64::NAN));
    let says_nothing = Interval { value: f64::NAN, low, high }.says_nothing();
    ends.into_iter().filter(|_| says_nothing).for_each(|column| row[column] = Cell::Null);
    says_nothing
}

fn suggest_folding(shown: &HashSet<(String, String)>) -> Option<Note> {
    let modules_by_name =
        shown.iter().map(|(function, module)| (function_name(function), module)).into_group_map();
    let merges = |modules: &[&String]| {
        // Python files of one name that are not folded already are different files.
        let others = modules.iter().filter(|module| !module.ends_with(".py"));
        modules.len() > 1 && !others.map(|module| module_name(module)).all_unique()
    };
    let (function, _) = modules_by_name.into_iter().filter(|(_, modules)| merges(modules)).min()?;
    Some(Note::Foldable(function))
}
