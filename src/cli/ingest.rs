//! `hotspotdb ingest`

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

use super::console;
use super::errors::usage_error;
use super::flags::{Output, RunColumns, assignment, distinct_names, seconds};
use super::progress::Progress;
use crate::answer::Style::Plain;
use crate::answer::{Columns, Style};
use crate::campaign::ending::{STATUS_FAILED, STATUS_MEMOUT, STATUS_TIMEOUT};
use crate::campaign::outcome::{Outcome, word_of};
use crate::campaign::run::{RunPart, STATUS_OK};
use crate::campaign::secrets::mask_tags;
use crate::columns;
use crate::ingest::naming::Naming;
use crate::ingest::pattern::Pattern;
use crate::ingest::{self, Event, Request};
use crate::output::Format;
use crate::readers::extract::Extraction;
use crate::store::database::Database;
use crate::store::stored_renames;

/// Load reports, recognised by their content; loading them again is safe
#[derive(Args)]
#[command(after_help = "Examples:\n  hotspotdb ingest results/\n  \
    hotspotdb ingest results/ --pattern '{config}/{instance}/run-{repeat}/*' --features sizes.csv\n  \
    hotspotdb ingest --runs times.xlsx --rename Graph=instance --factors Threads,Memory")]
pub struct Ingest {
    /// Reports, raw recordings, or folders to search for them
    ///
    /// In a folder, files that are not reports are skipped and counted. So are hidden names, and
    /// names that end in .tmp, .part, .partial, ~ or .data.old.
    #[arg(required_unless_present_any = ["runs", "status", "ok_exit"], value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How the end of a path names its run: {instance}, {config}, {repeat}, {part}, any other {tag}, * and **
    ///
    /// {name} matches as little as it can, and * matches anything, both within one folder or file
    /// name. ** crosses folders. A final .gz may be left out. Files that do not match are skipped.
    ///
    /// Without a pattern, one is inferred if the default names conflict. The outermost folder that
    /// varies is then the instance. A folder named like run-2, rep, repeat, trial or try is the
    /// repeat, one like rank0 or node0 is the part, and any other is a factor. A job that loads
    /// only its own folder sees no conflict, so it needs a pattern.
    #[arg(long)]
    pattern: Option<Pattern>,
    /// The instance of all these reports [default: the file's name, else its folder's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    instance: Option<String>,
    /// Their config [default: the pattern's tags, else `default`]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    config: Option<String>,
    /// Their repeat [default: 1]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    repeat: Option<String>,
    /// A tag for their runs
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    tag: Vec<(String, String)>,
    /// A table of instance features; a features.csv at the top of a folder needs no flag
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// A table of runs: instance, perhaps config and repeat, a status, and any tags
    ///
    /// It may have any form that `features` reads. A row without a config or a repeat covers all of
    /// them. But if more specific rows have their own times or contradict it, the row covers only
    /// the config `default` and the repeat 1. Rows such as Mean or Total are left out if they hold
    /// that statistic.
    ///
    /// The columns elapsed (or elapsed_time), cpu_time, exit_code, answer, input_hash,
    /// program_hash, timeout, cpu and started mean what they do after `record`. A time may be
    /// written like 1:02.5, 2-01:00:00 or 20ms. An exit code may be Python's -11 or Slurm's
    /// CODE:SIGNAL. A start without a time zone is taken as UTC.
    ///
    /// In the output of sacct, JobName is the instance, State is the status, and Start is
    /// `started`.
    #[arg(long, value_name = "FILE")]
    runs: Option<PathBuf>,
    #[command(flatten)]
    run_columns: RunColumns,
    /// A metric from the last match's group in each text file, as in 'solve=solved in (\S+) s'
    ///
    /// ^ and $ match at each line. The number may have a decimal comma, or be a time such as
    /// 1:02.5. The name `elapsed` stands for elapsed time. A file keeps its extractions through
    /// later loads; give a name again to correct it.
    ///
    /// Over the parts of a run, a metric that is named or printed like a time takes the longest, a
    /// rate takes the mean, and any other takes the sum.
    #[arg(long, value_name = "NAME=REGEX")]
    extract: Vec<Extraction>,
    /// The run's answer, from the last match's group in each text file, as in '^s (\w+)' [default: an exit code of --ok-exit]
    ///
    /// Only the answer of a run that finished is judged. Words of 7 or more hexadecimal digits with
    /// a letter are compared as text, since they may be hashes. To compare every digit of a large
    /// count, include a letter next to it, as in n=2000001.
    #[arg(long, value_name = "REGEX", value_parser = Extraction::of_answer, allow_hyphen_values = true)]
    answer: Option<Extraction>,
    /// What a status means, for all runs: finished, timeout, memout, failed or pending; it needs no PATH
    #[arg(long, value_name = "WORD=CLASS", value_parser = status_word)]
    status: Vec<(String, Outcome)>,
    /// Exit codes in these logs and this run table that mean success besides 0; without either, in the stored runs
    ///
    /// Any other code is then `failed`. A file keeps its codes until it is loaded with others.
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<u8>())]
    ok_exit: Vec<u8>,
    /// Show each file's kind and run, and leave the database alone
    #[arg(long, conflicts_with = "watch")]
    dry_run: bool,
    /// Let a report take the place of another file's
    #[arg(long)]
    replace: bool,
    /// Take every warning for an error, so that a doubtful report does not load
    #[arg(long)]
    strict: bool,
    /// Keep loading files as they stop changing, until interrupted
    #[arg(long)]
    pub(super) watch: bool,
    /// With --watch: the time between looks [default: 5]
    #[arg(long, value_name = "SECONDS", requires = "watch", value_parser = seconds)]
    interval: Option<Duration>,
    #[command(flatten)]
    output: Output,
}

impl Ingest {
    pub fn run(self, database: &Database) -> Result<()> {
        let Self {
            pattern, instance, config, repeat, paths, features, runs, replace, strict, ..
        } = self;
        for (name, flag) in [("instance", &instance), ("config", &config), ("repeat", &repeat)] {
            if flag.is_some() && pattern.as_ref().is_some_and(|pattern| pattern.has(name)) {
                return Err(usage_error(format!(
                    "both --{name} and the pattern's {{{name}}} name the {name}; drop one"
                )));
            }
            if self.tag.iter().any(|(tag, _)| tag.eq_ignore_ascii_case(name)) {
                return Err(usage_error(format!("`{name}` is not a tag; use --{name}")));
            }
        }
        distinct_names(&self.extract)?;
        let mut tags = self.tag.into_iter().collect();
        mask_tags(&mut tags);
        let naming = Naming { pattern, instance, config, repeat, tags };
        let (run_columns, extractions) =
            (self.run_columns.into(), self.extract.into_iter().chain(self.answer).collect());
        let meanings = self.status.iter().map(|(word, class)| (word, class.name())).unique();
        if let Some(word) = meanings.map(|(word, _)| word).duplicates().next() {
            return Err(usage_error(format!("--status gives `{word}` two classes")));
        }
        let ok_exit = self.ok_exit.into_iter().sorted().dedup().collect_vec();
        let (status_words, ok_exit) = (self.status, (!ok_exit.is_empty()).then_some(ok_exit));
        let request = Request {
            paths,
            naming,
            features,
            runs,
            run_columns,
            extractions,
            status_words,
            ok_exit,
            replace,
            strict,
        };
        if request.paths.is_empty() && request.runs.is_none() {
            return amend(database, &request, self.dry_run || self.watch);
        }
        if self.dry_run {
            return dry_run(database, &request, self.output.format);
        }
        if self.watch {
            return watch(database, &request, self.interval.unwrap_or(Duration::from_secs(5)));
        }
        let mut progress = Progress::new(true);
        ingest::ingest(database, &request, &mut |event| progress.observe(event))?;
        progress.check_found_any(&request).and(progress.check_no_failures())
    }
}

fn status_word(text: &str) -> Result<(String, Outcome), String> {
    let (status, class) = text.rsplit_once('=').unwrap_or_default();
    let (word, class) = (word_of(status), word_of(class));
    let outcome = if class == STATUS_OK { Outcome::Finished } else { Outcome::named(&class) };
    let is_reserved = [STATUS_OK, STATUS_TIMEOUT, STATUS_MEMOUT, STATUS_FAILED].contains(&&*word);
    if word.is_empty() || outcome == Outcome::Unknown {
        Err("expected WORD=CLASS, where CLASS is finished, timeout, memout, failed or pending"
            .into())
    } else if is_reserved && outcome != Outcome::of(&word) {
        Err(format!("hotspotdb gives runs the status `{word}` itself, so its class is fixed"))
    } else {
        Ok((word, outcome))
    }
}

/// `has_mode` is for `--dry-run` and `--watch`.
fn amend(database: &Database, request: &Request, has_mode: bool) -> Result<()> {
    let Request { naming, features, extractions, ok_exit, .. } = request;
    let has_names =
        [&naming.instance, &naming.config, &naming.repeat].iter().any(|name| name.is_some());
    let is_about_files = features.is_some()
        || naming.pattern.is_some()
        || !naming.tags.is_empty()
        || !extractions.is_empty();
    if has_mode || is_about_files || (has_names && ok_exit.is_none()) {
        return Err(usage_error(
            "without a PATH or --runs, `ingest` takes only --status, and --ok-exit with --instance, --config or --repeat".to_owned(),
        ));
    }
    ingest::amend(database, request)?;
    console::say("updated the outcomes of the stored runs");
    Ok(())
}

fn watch(database: &Database, request: &Request, interval: Duration) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends the process at once, which is safe too.
        signal_hook::flag::register_conditional_shutdown(signal, 1, Arc::clone(&stop))?;
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    console::say(&format!("watching every {} s; interrupt to stop", interval.as_secs_f64()));
    let mut progress = Progress::new(true);
    ingest::watch::watch(database, request, interval, &stop, &mut |event| progress.observe(event))?;
    progress.check_no_failures()
}

/// A database that is deleted when this is dropped.
pub struct TemporaryDatabase {
    pub database: Database,
    /// Whether every file loaded.
    pub outcome: Result<()>,
    _folder: TempDir,
}

pub fn load_temporary(
    database: &Database,
    request: &Request,
    observe: ingest::Observer<'_>,
) -> Result<TemporaryDatabase> {
    let folder = crate::temporary::folder()?;
    let database = database.at(folder.path().join("temporary.db"));
    let mut progress = Progress::new(false);
    let loaded = ingest::ingest(&database, request, &mut |event| {
        observe(event.clone());
        progress.observe(event);
    });
    loaded.map_err(|error| database.explain(error))?;
    progress.check_found_any(request)?;
    Ok(TemporaryDatabase { database, outcome: progress.check_no_failures(), _folder: folder })
}

/// Loads into a temporary database, which also shows the reports that would conflict.
fn dry_run(database: &Database, request: &Request, format: Format) -> Result<()> {
    let (mut placed, renames) = (Vec::new(), stored_renames(database)?);
    let temporary = load_temporary(database, request, &mut |event| {
        if let Event::Placed { path, kind, run_part, .. } = event {
            let run_part = RunPart { run: renames.current(&run_part.run), ..run_part.clone() };
            placed.push((path.display().to_string(), kind.to_owned(), run_part));
        }
    })?;
    let columns: Columns<(String, String, RunPart), Style> = columns! { |(path, kind, RunPart { run, part })|
        file: Plain = path,
        kind: Plain = kind,
        instance: Plain = run.instance,
        config: Plain = run.config,
        repeat: Plain = run.repeat,
        part: Plain = part,
    };
    console::print(format, columns.answer(placed))?;
    temporary.outcome
}
