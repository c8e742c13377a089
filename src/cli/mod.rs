//! The command line: one file per command.

mod completions;
mod console;
mod diagnostics;
mod errors;
mod exclude;
mod exit_status;
mod export;
mod features;
mod flags;
mod forget;
mod gate;
mod ingest;
mod ingest_notes;
mod merge;
mod new_file;
mod parsing;
mod progress;
mod query;
mod question_flags;
mod question_list;
mod rebuild;
#[cfg(target_os = "linux")]
mod record;
mod rename;
mod report;
mod schema;
mod shell;
#[cfg(unix)]
mod signals;
mod status;
mod stored_runs;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::analysis::refusal::Refusal;
use crate::shutdown;
use crate::store::CURRENT_FORMAT;
use crate::store::database::Database;
use exit_status::report_failure;

/// Finds the functions that are hot across a whole set of profiled runs.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Examples:\n  hotspotdb record inputs/* -- ./solver\n  hotspotdb ingest results/\n  hotspotdb query top"
)]
struct Cli {
    /// The database file
    #[arg(
        long,
        global = true,
        env = "HOTSPOTDB",
        default_value = flags::DEFAULT_DATABASE,
        value_name = "FILE",
        help_heading = "Database"
    )]
    db: PathBuf,
    /// How long to wait for a process that holds the database and makes no progress
    #[arg(long, global = true, env = "HOTSPOTDB_LOCK_TIMEOUT", default_value = "60", value_name = "SECONDS", value_parser = flags::seconds, help_heading = "Database")]
    lock_timeout: Duration,
    /// Show all notes of an answer; a table otherwise has the two that matter most
    #[arg(long, global = true, display_order = 900)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[cfg(target_os = "linux")]
    Record(Box<record::Record>),
    Ingest(ingest::Ingest),
    Features(features::Features),
    Query(query::Query),
    Gate(gate::Gate),
    Report(report::Report),
    Status(status::Status),
    Schema(schema::Schema),
    Shell(shell::Shell),
    Rename(rename::Rename),
    Exclude(exclude::Exclude),
    Forget(forget::Forget),
    Rebuild(rebuild::Rebuild),
    Merge(merge::Merge),
    Export(export::Export),
    Completions(completions::Completions),
    Man(completions::Man),
}

impl Command {
    /// Whether it writes to the database, and a signal should undo its transaction and end it.
    /// `record` and `ingest --watch` handle signals themselves, and finish their work.
    fn rolls_back_at_a_signal(&self) -> bool {
        match self {
            Self::Ingest(command) => !command.watch,
            Self::Features(_)
            | Self::Rename(_)
            | Self::Exclude(_)
            | Self::Forget(_)
            | Self::Rebuild(_)
            | Self::Merge(_) => true,
            _ => false,
        }
    }
}

/// The whole command line, with the canned questions as subcommands of `query`.
fn command() -> clap::Command {
    Cli::command().mut_subcommand("query", query::with_questions)
}

pub fn main() -> ExitCode {
    #[cfg(unix)]
    signals::reset();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let exit_code = |error| ExitCode::from(report_failure(&error));
    #[cfg(target_os = "linux")]
    if let Some(outcome) = record::run_role(&arguments, announce_migration) {
        return outcome.unwrap_or_else(exit_code);
    }
    run(arguments).map_or_else(exit_code, |()| ExitCode::SUCCESS)
}

fn run(arguments: Vec<OsString>) -> Result<()> {
    let (matches, user_question) = query::parse_arguments(command, &arguments)?;
    let Cli { db, lock_timeout, verbose, command } = Cli::from_arg_matches(&matches)?;
    console::set_verbose(verbose);
    let database = Database { path: db, lock_timeout, on_migration: announce_migration };
    if command.rolls_back_at_a_signal() {
        shutdown::watch_signals();
    }
    let is_report = matches!(command, Command::Report(_));
    let outcome = match command {
        #[cfg(target_os = "linux")]
        Command::Record(command) => command.run(&database),
        Command::Ingest(command) => command.run(&database),
        Command::Features(command) => command.run(&database),
        Command::Query(command) => command.run(&database, &matches, user_question),
        Command::Gate(command) => command.run(&database),
        Command::Report(command) => command.run(&database),
        Command::Status(command) => command.run(&database),
        Command::Schema(command) => schema::print(command.output.format),
        Command::Shell(command) => command.run(&database),
        Command::Rename(command) => command.run(&database),
        Command::Exclude(command) => command.run(&database),
        Command::Forget(command) => command.run(&database),
        Command::Rebuild(command) => command.run(&database),
        Command::Merge(command) => command.run(&database),
        Command::Export(command) => command.run(&database),
        Command::Completions(command) => command.run(self::command()),
        Command::Man(command) => command.run(self::command()),
    };
    if outcome.as_ref().is_err_and(|error| is_report || error.is::<Refusal>()) {
        exclude::note_excluded_runs(&database);
    }
    outcome.map_err(|error| database.explain(error))
}

fn announce_migration(path: &std::path::Path) {
    console::note(&format!(
        "{} now has format {CURRENT_FORMAT}, which older versions of hotspotdb cannot open",
        path.display()
    ));
}
