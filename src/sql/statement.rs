//! Binds a question's parameters, and streams its rows up to the limit.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use rusqlite::Statement;

use super::errors;
use super::question::Question;
use crate::answer::{Cell, Heading, Row, Style};
use crate::profile::folding::{function_name, module_name};
use crate::wording::{excerpt, unknown};

use super::{By, Options};

/// Takes an answer's rows as they come.
pub type Sink<'s> =
    &'s mut dyn FnMut(&[Heading], &mut dyn Iterator<Item = Result<Row>>) -> Result<()>;

pub fn bind(statement: &mut Statement<'_>, question: &Question, options: &Options) -> Result<()> {
    let name = |position| {
        statement
            .parameter_name(position)
            .map_or_else(|| position.to_string(), |name| name[1..].to_owned())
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
        statement.raw_bind_parameter(
            position,
            value.ok_or_else(|| {
                anyhow!("the parameter `{name}` has no value\n  fix: add -p {name}=VALUE")
            })?,
        )?;
    }
    Ok(())
}

pub fn run(
    statement: &mut Statement<'_>,
    question: &Question,
    options: &Options,
    notes: &mut Vec<String>,
    sink: Sink<'_>,
) -> Result<()> {
    let style = |name: &str| {
        question
            .columns
            .iter()
            .find(|column| column.name == name)
            .map_or(Style::Plain, |column| column.style)
    };
    let headings = statement
        .column_names()
        .map(|name| Heading { name: name.to_owned(), style: style(name) })
        .collect_vec();
    let read = |row: &rusqlite::Row<'_>| {
        (0..headings.len()).map(|column| row.get(column)).collect::<Result<Row, _>>()
    };
    let mut rows = statement
        .raw_query()
        .mapped(read)
        .map(|row| row.map_err(|error| errors::explain(error, &[])))
        .peekable();
    // A question that fails prints nothing, not even its headings.
    rows.next_if(Result::is_err).transpose()?;
    if rows.peek().is_none() {
        notes.extend(question.empty.clone());
    }
    let label_columns = ["function", "module"].map(|name| {
        question
            .takes_by
            .then(|| headings.iter().position(|heading| heading.name == name))
            .flatten()
    });
    let mut shown = HashSet::new();
    let limit = if options.limit == 0 { usize::MAX } else { options.limit };
    let mut limited = rows.by_ref().take(limit).inspect(|row| {
        if let (Ok(row), [Some(function), Some(module)]) = (row, label_columns) {
            shown.insert((row[function].to_string(), row[module].to_string()));
        }
    });
    sink(&headings, &mut limited)?;
    if options.by == By::Function {
        notes.extend(suggest_folding(&shown));
    }
    if rows.next().is_some() {
        notes.push(format!("showing the first {limit} rows; --limit 0 shows all"));
    }
    Ok(())
}

fn suggest_folding(shown: &HashSet<(String, String)>) -> Option<String> {
    let namesakes =
        shown.iter().map(|(function, module)| (function_name(function), module)).into_group_map();
    let merges = |modules: &[&String]| {
        modules.len() > 1 && !modules.iter().map(|own| module_name(own)).all_unique()
    };
    let (function, _) = namesakes.into_iter().filter(|(_, modules)| merges(modules)).min()?;
    Some(format!(
        "rows such as {} differ only by build, clone or line; --by name merges them",
        excerpt(&function)
    ))
}
