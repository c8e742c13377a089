//! The flags of `record`, and the request that they make.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, value_parser};
use itertools::Itertools;

use super::profiling::Profiling;
use super::race::Racing;
use super::values::{self, Factor};
use crate::cli::console;
use crate::cli::errors::usage_error;
use crate::cli::flags::{TextOutput, assignment, distinct_names, seconds};
use crate::command_line::os_text::pack;
use crate::readers::extract::Extraction;
use crate::record::folder::Folder;
use crate::record::planning::{Inputs, Request};
use crate::record::rows;
use crate::record::settings::Settings;
use crate::record::template::Template;
use crate::record::warning::RecordWarning;
use crate::record::watcher::Limits;

/// Run a program on every input under a profiler, and load each run as it ends
#[derive(Args, Clone)]
#[command(
    after_help = "Examples:\n  hotspotdb record inputs/*.cnf --timeout 60 --ok-exit 10,20 -- ./solver\n  \
    hotspotdb record inputs/* --param build=old,new --repeats 3 -- ./{build}/solver --seed {repeat}\n  \
    hotspotdb record --instances sizes.csv --features families.csv -- ./solver --width {width}\n  \
    hotspotdb record inputs/* --param build=a,b,c,d --timeout 600 --race -- ./{build}/solver\n  \
    hotspotdb record inputs/* --param threads=1,8 --slurm --sbatch=-c8 -- ./solver -t {threads} {input}\n\n\
    The same command again runs only what is missing."
)]
pub struct Record {
    /// The files or folders to run the program on; each is an instance
    ///
    /// An input that has runs keeps its instance's name when it is moved or copied. A byte that is
    /// not UTF-8 is spelt like %E9 in the name.
    ///
    /// Each run has the tag `input_hash`, of all the input's bytes at the start of the run.
    #[arg(required_unless_present = "instances", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A table in place of inputs, with a row for each instance; its columns are features, and replace {NAME} in the command
    ///
    /// A table of one column needs the heading `instance`, `input` or a {NAME} of the command.
    ///
    /// A row is named by its `instance` cell, else by its first cell. If the first column repeats,
    /// the name is made of the row's arguments, as in height=3,width=2. A column `input` is
    /// {input}.
    ///
    /// The program gets each cell as it is written, except that a formatted number such as 1,5
    /// becomes 1.5. An argument that is only an empty cell is left out.
    ///
    /// If a cell that the command uses has changed, the instance keeps its runs until --replace.
    #[arg(long, value_name = "FILE", conflicts_with = "inputs")]
    instances: Option<PathBuf>,
    /// The program and its arguments, where {input}, {instance}, {repeat} and each factor's {NAME} are replaced; without {input}, it comes last; {profile} profiles each rank, as in `srun {profile} ./solver`
    ///
    /// With {profile}, the launcher sees an exit code of --ok-exit only after all ranks have ended,
    /// because Open MPI would otherwise end the other ranks. A rank may still end the run by
    /// MPI_Abort with such a code. Use {profile} in only one launch of a run.
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    /// A factor and its values; several give every combination
    ///
    /// The factors form the config, as in build=old,threads=4. Write \, for a comma within a value.
    /// An argument that is only an empty value is left out, so mode=,--fast runs without and with
    /// that flag.
    #[arg(long, value_name = "NAME=V1,V2", value_parser = values::factor)]
    param: Vec<Factor>,
    /// The runs' config [default: their factors, else `default`]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    config: Option<String>,
    /// A table of instance features, which is kept in the folder; `input_bytes` and `folder` need none
    ///
    /// A feature, tag or metric of your own with one of those names replaces the automatic feature.
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// A tag for all runs of this command, also for those that are there already
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    tag: Vec<(String, String)>,
    /// How often to run each input and config
    #[arg(long, default_value = "1", value_name = "N", value_parser = value_parser!(u32).range(1..))]
    repeats: u32,
    /// Unmeasured runs before the first of each input and config
    ///
    /// In a warm-up, {repeat} is 0. Each Slurm task does its own warm-ups.
    #[arg(long, default_value = "0", value_name = "N")]
    warmup: u32,
    /// Runs at once, each on cores of its own if there are enough [default: 1, or on Slurm up to 200]
    ///
    /// Each job gets an equal number of whole cores, and its program cannot leave them. Jobs still
    /// share caches and memory. A run whose threads often outnumber its cores gets a warning.
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// End a run and all its processes after this long, with the status `timeout`
    ///
    /// The processes get SIGTERM, and SIGKILL a second later.
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// End a run whose processes together hold more, such as 4G, with the status `memout`
    ///
    /// K, M and G are powers of 1,024. This is resident memory, with shared pages counted once. It
    /// is sampled every 20 ms, so a shorter peak can pass.
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    memory_limit: Option<u64>,
    /// Exit codes that mean success besides 0
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<u8>())]
    ok_exit: Vec<u8>,
    /// A metric from the last match's group in the program's output, as in 'solve=solved in (\S+) s'
    ///
    /// It searches standard output, and then standard error. `ingest --help` has the rules.
    #[arg(long, value_name = "NAME=REGEX")]
    extract: Vec<Extraction>,
    /// The run's answer, from the last match's group in the program's output, as in '^s (\w+)' [default: an exit code of --ok-exit]
    #[arg(long, value_name = "REGEX", value_parser = Extraction::of_answer, allow_hyphen_values = true)]
    answer: Option<Extraction>,
    /// The folder of the runs
    ///
    /// A run is written under .unfinished and then renamed into place. The next `record` removes
    /// what a killed command left there, if it ran on this machine since its last boot or in a
    /// Slurm job that has ended. Delete anything else there yourself, when nothing is recording.
    ///
    /// A report that you put into a run's folder joins that run. A folder that holds only someone
    /// else's files is refused.
    #[arg(short, long, default_value = "results", value_name = "DIR")]
    output: PathBuf,
    /// Run again what is not `ok`
    #[arg(long, conflicts_with = "replace")]
    retry: bool,
    /// Run everything again, and drop a config's runs of another command or build
    ///
    /// The earlier runs are dropped once the first new one is whole. Their files stay in .replaced
    /// until the next time. After an interruption, the same command replaces the remaining runs.
    #[arg(long)]
    replace: bool,
    /// Only print the plan
    #[arg(long)]
    pub dry_run: bool,
    /// Submit job arrays and a last job that loads, in place of running here
    ///
    /// A run is missing, and the same command submits it again, if Slurm cancels its task or loses
    /// its node. A run starts anew if Slurm requeues or suspends it, or if its task runs out of
    /// time after other runs. No further wave follows a task that was cancelled or failed.
    ///
    /// With --timeout, a task asks for 1.5 times the timeout, its warm-ups and 5 minutes, and for
    /// up to an hour if it makes several runs. The job that loads asks for one core, 4 GB and at
    /// most an hour.
    ///
    /// Slurm may accept a job that is longer than its QOS allows, and never start it. If squeue
    /// gives the reason QOSMaxWallDurationPerJobLimit, cancel the tasks and add a lower
    /// --sbatch=--time=...
    #[arg(long)]
    pub slurm: bool,
    /// An argument for sbatch, as in --sbatch=--partition=short
    ///
    /// --time limits all runs of a task together. --hold, --begin and --dependency apply only to
    /// the first wave. The tasks get the login node's `ulimit -l` unless you add
    /// --sbatch=--propagate=NONE.
    #[arg(long, value_name = "ARG", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
    #[command(flatten)]
    pub shown: TextOutput,
    #[command(flatten)]
    profiling: Profiling,
    #[command(flatten)]
    racing: Racing,
}

impl Record {
    pub fn request(self, database: PathBuf, warnings: &mut Vec<RecordWarning>) -> Result<Request> {
        let Self { features, config, repeats, retry, warmup, ok_exit, replace, .. } = self;
        let extractions = self.extract.into_iter().chain(self.answer).collect_vec();
        distinct_names(&extractions)?;
        let factors = values::merged(self.param).map_err(usage_error)?;
        let varying = factors.iter().filter(|(_, values)| values.len() > 1).collect_vec();
        if config.is_some() && !varying.is_empty() {
            return Err(usage_error(
                "--config names one config, and --param gives several; make it a factor too, as in --param build=new",
            ));
        }
        let tags = values::tags(self.tag, &factors).map_err(usage_error)?;
        let words = self.command.iter().map(pack).collect();
        let (inputs, template) = match self.instances {
            None => (Inputs::Paths(self.inputs.iter().map(pack).collect()), Template::new(words)),
            Some(path) => {
                let names = factors.iter().map(|(name, _)| name.as_str()).collect_vec();
                let (table, template) = rows::read(&path, words, &names, warnings)?;
                (Inputs::Rows(path, table), template)
            }
        };
        for (name, _) in varying.into_iter().filter(|(name, _)| !template.uses(name)) {
            console::warning(&format!(
                "the command has no {{{name}}}, so each value of that factor runs the same"
            ));
        }
        let (folder, profiler) = (Folder { path: self.output }, self.profiling.profiler()?);
        let other_profilers = self.profiling.other_profilers();
        let seconds = self.timeout.map(|timeout| timeout.as_secs_f64());
        let limits = Limits { seconds, bytes: self.memory_limit };
        let settings = Settings {
            template,
            folder,
            database,
            profiler,
            warmup,
            limits,
            ok_exit,
            extractions,
            tags,
            replace,
        };
        let configs = factors.iter().map(|(_, values)| values.len()).fold(1, usize::saturating_mul);
        let race = self.racing.rules(configs, &settings)?;
        let is_in_slurm_job = self.slurm || std::env::var_os("SLURM_JOB_ID").is_some();
        Ok(Request {
            inputs,
            features,
            factors,
            config,
            repeats,
            retry,
            is_in_slurm_job,
            settings,
            race,
            other_profilers,
        })
    }
}
