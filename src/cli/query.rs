//! `hotspotdb query`

use std::ffi::OsString;
use std::io::{read_to_string, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Args, Command};

use super::errors::usage_error;
use super::flags::{Output, assignment};
use super::parsing::parse;
use super::{console, ingest, question_flags, question_list};
use crate::answer::Cell;
use crate::ingest::Request;
use crate::ingest::naming::Naming;
use crate::ingest::pattern::Pattern;
use crate::input::number::finite;
use crate::output::Format;
use crate::sql::question::Question;
use crate::sql::tokens::Tokens;
use crate::sql::{Options, Session, catalogue};
use crate::store::database::Database;
use crate::wording::unknown_among;

const EXAMPLES: &str = "Examples:\n  hotspotdb query top --from results/\n  \
    hotspotdb query 'SELECT * FROM function(:f) JOIN instances USING (instance)' -p f=main";

/// Ask a canned question, or run your own SQL
#[derive(Args)]
#[command(
    subcommand_value_name = "QUESTION",
    subcommand_help_heading = "Questions",
    disable_help_subcommand = true,
    after_help = EXAMPLES,
    after_long_help = format!("{}\n{EXAMPLES}", include_str!("query_help.txt"))
)]
pub struct Query {
    /// A SELECT statement, a file that holds one, or - for standard input
    #[arg(allow_hyphen_values = true)]
    sql: Option<String>,
    /// A value for :NAME in your SQL
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    param: Vec<(String, String)>,
    /// The same for a value that is text even if it looks like a number
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    text_param: Vec<(String, String)>,
    /// Let your SQL read another SQLite file as NAME.table
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    attach: Vec<(String, String)>,
    /// Answer from this folder of reports, without keeping a database
    #[arg(long, global = true, value_name = "DIR")]
    from: Option<PathBuf>,
    /// With --from: how paths name runs, as in `ingest`
    #[arg(long, global = true)]
    pattern: Option<Pattern>,
    #[command(flatten)]
    output: Output,
}

/// Adds the canned questions, and the flags of plain SQL.
pub fn with_questions(query: Command) -> Command {
    let questions = catalogue::all().iter().map(|(_, question)| question_flags::command(question));
    question_flags::add_for_sql(query).subcommands(questions)
}

/// Parses the whole command line, and reads the user's own SQL if it has any.
pub fn parse_arguments(
    command: fn() -> Command,
    arguments: &[OsString],
) -> Result<(ArgMatches, Option<Question>)> {
    let parsed = parse(command(), arguments);
    if parsed.as_ref().is_ok_and(|matches| sql_argument(matches).is_none()) {
        return Ok((parsed?, None));
    }
    match read_user_sql(command(), arguments)? {
        Some(question) if !question.is_plain_sql() => {
            let command = command()
                .mut_subcommand("query", |query| question_flags::add_parameters(query, &question));
            Ok((parse(command, arguments)?, Some(question)))
        }
        question => Ok((parsed?, question)),
    }
}

fn sql_argument(matches: &ArgMatches) -> Option<&String> {
    matches.subcommand_matches("query")?.get_one("sql")
}

/// The user's own SQL, if the command line has any. It is read before the flags are, since its
/// header may declare some of them.
fn read_user_sql(command: Command, arguments: &[OsString]) -> Result<Option<Question>> {
    let lenient =
        command.ignore_errors(true).mut_subcommand("query", |query| query.disable_help_flag(true));
    let Ok(matches) = lenient.try_get_matches_from(arguments) else { return Ok(None) };
    let Some(argument) = sql_argument(&matches) else { return Ok(None) };
    let (name, text) = match argument.as_str() {
        "-h" | "--help" => return Ok(None),
        "-" => ("standard input", read_to_string(stdin()).context("cannot read standard input")?),
        file if Path::new(file).exists() => {
            (file, std::fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?)
        }
        sql if sql.contains(char::is_whitespace) => ("SQL", sql.to_owned()),
        file if file.ends_with(".sql") => bail!("there is no file {file}"),
        flag if flag.starts_with('-') => {
            let message =
                format!("{flag} is not a flag of `query`; a question's flags follow its name");
            return Err(usage_error(message));
        }
        name => return Err(usage_error(unknown_among("question", name, &catalogue::names()))),
    };
    Question::parse(name, &text).map(Some)
}

impl Query {
    pub fn run(
        self,
        database: &Database,
        matches: &ArgMatches,
        user_sql: Option<Question>,
    ) -> Result<()> {
        let matches = matches.subcommand_matches("query").unwrap_or(matches);
        let canned =
            matches.subcommand().and_then(|(name, flags)| Some((catalogue::find(name)?, flags)));
        let (question, matches) = match (canned, &user_sql) {
            (Some(_), Some(_)) => return Err(usage_error("give a question or SQL, not both")),
            (Some(_), None) if let Some(flag) = question_flags::first_given(matches) => {
                return Err(usage_error(format!("put --{flag} after the question's name")));
            }
            (Some(canned), None) => canned,
            (None, Some(question)) => (question, matches),
            (None, None) => return question_list::print(self.output.format),
        };
        if self.pattern.is_some() && self.from.is_none() {
            return Err(usage_error("--pattern needs --from"));
        }
        if let Some(sql) = question_flags::shown_sql(matches, question) {
            return console::with_output(|out| Ok(out.write_all(sql.as_bytes())?));
        }
        let mut options = question_flags::options(matches, question, self.output.format)?;
        for (assignments, is_text) in [(&self.param, false), (&self.text_param, true)] {
            for (name, text) in assignments {
                let name = name.trim_start_matches(':');
                let value = parameter_value(question, name, text, is_text)?;
                options.parameters.insert(name.into(), value);
            }
        }
        let load = |folder| {
            let naming = Naming { pattern: self.pattern, ..Naming::default() };
            let request = Request { paths: vec![folder], naming, ..Request::default() };
            ingest::load_temporary(database, &request, &mut |_| {})
        };
        let temporary = self.from.map(load).transpose()?;
        let session =
            Session::open(temporary.as_ref().map_or(database, |temporary| &temporary.database))?;
        self.attach.iter().try_for_each(|(name, file)| session.attach(name, Path::new(file)))?;
        answer(&session, question, &options, self.output.format)?;
        temporary.map_or(Ok(()), |temporary| temporary.outcome)
    }
}

pub fn answer(
    session: &Session,
    question: &Question,
    options: &Options,
    format: Format,
) -> Result<()> {
    let mut has_conclusion = false;
    let notes = session.ask(question, options, &mut |lead, headings, rows| {
        has_conclusion = lead.is_some();
        lead.inspect(|conclusion| console::conclusion(conclusion, format));
        console::print_rows(format, headings, rows)
    })?;
    console::notes_of_answer(&notes, format, has_conclusion);
    Ok(())
}

/// Answers a canned question whose name and flags are `words`.
pub fn ask(
    session: &Session,
    question: &Question,
    words: Vec<String>,
    format: Format,
) -> Result<()> {
    let verbose =
        Arg::new("verbose").long("verbose").action(ArgAction::SetTrue).help("Show all notes");
    let matches = question_flags::command(question).arg(verbose).try_get_matches_from(words)?;
    if let Some(sql) = question_flags::shown_sql(&matches, question) {
        return console::with_output(|out| Ok(out.write_all(sql.as_bytes())?));
    }
    let options = question_flags::options(&matches, question, format)?;
    let was_verbose = console::is_verbose();
    console::set_verbose(was_verbose || matches.get_flag("verbose"));
    let outcome = answer(session, question, &options, format);
    console::set_verbose(was_verbose);
    outcome
}

fn parameter_value(question: &Question, name: &str, text: &str, is_text: bool) -> Result<Cell> {
    if let Some(declared) = question.parameters.iter().find(|parameter| parameter.name == name) {
        let value = declared.kind.parse(text);
        return value.map_err(|error| usage_error(format!("-p {name}: {error}")));
    }
    // A leading zero marks a name, such as the instance `007`.
    let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if is_text || is_padded || Tokens::of(&question.text).compares_with_a_name(name) {
        return Ok(text.into());
    }
    let number = text.parse().ok().map(Cell::Integer).or_else(|| finite(text).map(Cell::Real));
    Ok(number.unwrap_or_else(|| text.into()))
}
