//! The flags and help of a question, made from its header.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use itertools::Itertools;

use super::flags::{Grouping, Selection};
use super::usage_error;
use crate::sql::Options;
use crate::sql::question::{Kind, Parameter, Question};

pub fn command(question: &Question) -> Command {
    let summary = question.summary.clone().unwrap_or_default();
    let example = format!(
        "Example:\n  hotspotdb query {} {}",
        question.name,
        question.example.as_deref().unwrap_or_default()
    );
    let width = question.columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
    let columns = question
        .columns
        .iter()
        .map(|column| format!("  {:width$}  {}\n", column.name, column.about))
        .join("");
    add(Command::new(question.name.clone()), question)
        .about(summary.trim_end_matches('.').to_owned())
        .long_about(format!("{summary}\n\n{}", question.help.join(" ")))
        .after_long_help(format!("Columns:\n{columns}\n{example}"))
        .after_help(example)
}

/// Adds the flags of `question`. Plain SQL has none.
pub fn add(mut command: Command, question: &Question) -> Command {
    if question.summary.is_none() {
        return command;
    }
    command = Selection::augment_args(command.args(question.parameters.iter().map(parameter_flag)));
    if question.takes_by {
        command = Grouping::augment_args(command);
    }
    let switch =
        |name: &'static str| Arg::new(name).long(name.replace('_', "-")).action(ArgAction::SetTrue);
    let inclusive =
        switch("inclusive").help("Count the time in a function's callees too; needs call stacks");
    let limit = Arg::new("limit")
        .long("limit")
        .value_name("N")
        .default_value("20")
        .value_parser(clap::value_parser!(usize));
    command
        .args(question.takes_inclusive.then_some(inclusive))
        .arg(limit.help("The most rows to show; 0 shows all"))
        .arg(
            switch("show_sql")
                .help("Print the SQL, with these flags as its defaults, and run nothing"),
        )
        .mut_args(|flag| match question.defaults.get(flag.get_id().as_str()) {
            Some(default) => flag.default_value(default.clone()).required(false),
            None => flag,
        })
}

fn parameter_flag(parameter: &Parameter) -> Arg {
    let name = &parameter.name;
    let flag = Arg::new(name.clone())
        .long(name.replace('_', "-"))
        .value_name(name.to_uppercase())
        .required(!parameter.is_optional);
    let flag =
        flag.help(parameter.about.trim_end_matches('.').to_owned()).allow_negative_numbers(true);
    match parameter.kind.clone() {
        Kind::Choice(choices) => flag.value_parser(PossibleValuesParser::new(choices)),
        kind => flag.value_parser(move |text: &str| kind.parse(text).map(|_| text.to_owned())),
    }
}

pub fn options(matches: &ArgMatches, question: &Question) -> Result<Options> {
    if question.summary.is_none() {
        return Ok(Options::default());
    }
    let mut options = Selection::from_arg_matches(matches)?.options();
    if question.takes_by {
        options = Grouping::from_arg_matches(matches)?.apply(options);
    }
    options.inclusive = question.takes_inclusive && matches.get_flag("inclusive");
    options.limit = matches.get_one("limit").copied().unwrap_or_default();
    for Parameter { name, kind, .. } in &question.parameters {
        if let Some(text) = matches.get_one::<String>(name) {
            options.parameters.insert(name.clone(), kind.parse(text).map_err(usage_error)?);
        }
    }
    Ok(options)
}

/// The question's text as it would run, if --show-sql asks for it.
pub fn shown_sql(matches: &ArgMatches, question: &Question) -> Option<String> {
    matches.try_get_one::<bool>("show_sql").ok().flatten().filter(|is_asked| **is_asked)?;
    let own = question.parameters.iter().map(|parameter| parameter.name.as_str());
    let names = own.chain(["config", "where", "by", "categories", "inclusive", "limit"]);
    let given = names.filter(|name| {
        matches.try_contains_id(name).is_ok()
            && matches.value_source(name) == Some(ValueSource::CommandLine)
    });
    let values = given.filter_map(|name| {
        Some((name.to_owned(), matches.get_raw(name)?.next()?.to_string_lossy().into_owned()))
    });
    Some(question.with_defaults(&values.collect_vec()))
}
