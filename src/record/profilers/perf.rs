//! Records with Linux perf.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Error, Result, anyhow, bail};
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use serde::{Deserialize, Serialize};

use super::collector::{Collector, Reports};
use super::reporter::{Reporter, cause_in, log_tail};
use crate::input::error::Diagnostic;
use crate::profile::event::EventName;
use crate::profile::report::Report;
use crate::readers::perf::{losses, recording, source_lines};
use crate::readers::recorded::{PERF_LINES, PERF_RECORDING, PERF_REPORT, stacks};
use crate::readers::text;
use crate::record::file_names::PROFILER_LOG;
use crate::record::stop::Stop;
use crate::record::watcher::{Attached, End, Outcome, PID, Task};
use crate::record::writing::cannot_write;
use crate::temporary::private_folders;

/// Odd, so that sampling does not run in step with a program's timers.
const FREQUENCY: u32 = 999;
/// Each of these samples copies 8 kB of the stack.
const FREQUENCY_WITH_DWARF: u32 = 199;
const CLOCK: &str = "cpu-clock";
const HARDWARE_EVENTS: &str = "cycles,instructions";
/// The pages of memory that one user may lock for each core, by default.
const BUFFER_PAGES: usize = 128;
const MIN_SECONDS_FOR_LINES: f64 = 30.0;
const OTHER_WAYS: &str = "`--profiler none` measures times and memory alone, `--profiler callgrind` needs no privileges, and `--profiler vtune` uses VTune";

#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    /// The value of perf's `--call-graph`.
    pub stacks: Option<String>,
    pub events: Option<String>,
    pub frequency: Option<u32>,
    pub keeps_raw: bool,
}

impl Options {
    pub fn flags(&self) -> Vec<String> {
        let stacks = self.stacks.as_ref().map(|method| format!("--stacks={method}"));
        let events = self.events.as_ref().map(|events| format!("--events {events}"));
        let frequency = self.frequency.map(|hertz| format!("--frequency {hertz}"));
        [stacks, events, frequency].into_iter().flatten().collect()
    }
}

pub struct Perf {
    program: PathBuf,
    options: Options,
    events: String,
    buffer_pages: Option<usize>,
    may_lock_all: bool,
}

impl Perf {
    /// Tries perf on a trivial program.
    pub fn prepare(options: &Options, runs_at_once: usize, stop: &Stop) -> Result<Self> {
        let Some(program) = recording::program() else {
            bail!(
                "perf is not on the PATH\n  fix: install it: `apt install linux-perf` on Debian, `apt install linux-tools-$(uname -r)` on Ubuntu, `dnf install perf` on Red Hat, or `module load perf`\n  otherwise: {OTHER_WAYS}"
            );
        };
        let may_lock_all = nix::unistd::geteuid().is_root()
            || getrlimit(Resource::RLIMIT_MEMLOCK).is_ok_and(|(limit, _)| limit == RLIM_INFINITY);
        let share = (BUFFER_PAGES / runs_at_once.next_power_of_two()).max(8);
        let buffer_pages = (runs_at_once > 1 && !may_lock_all).then_some(share);
        let (events, options) = (String::new(), options.clone());
        let mut perf = Self { program, options, events, buffer_pages, may_lock_all };
        // Shares are of CPU time on every machine, whichever other events it has.
        let choices = match &perf.options.events {
            Some(events) if events.split(',').any(|event| EventName::parse(event).is_clock()) => {
                vec![events.clone()]
            }
            Some(events) => vec![format!("{CLOCK},{events}")],
            None => vec![format!("{CLOCK},{HARDWARE_EVENTS}"), CLOCK.to_owned()],
        };
        let (work, mut reason) = (private_folders().tempdir()?, String::new());
        for events in choices {
            perf.events = events;
            let nowhere = || PathBuf::from("/dev/null");
            let task = Task::of(Command::new(cat()).arg(nowhere()), Some(nowhere()), nowhere());
            let end = perf.attach(task, work.path()).run(stop)?.end;
            reason = log_tail(work.path());
            // Without counters, perf would put a second clock in the place of `cycles`.
            match end {
                End::ProfilerFailed => {}
                _ if perf.has_second_clock(work.path()) => {
                    reason = "this machine has no hardware counters".to_owned()
                }
                _ => return Ok(perf),
            }
        }
        Err(perf.cannot_record(&reason))
    }

    fn has_second_clock(&self, work: &Path) -> bool {
        let events = crate::readers::tool::output(&mut self.command("evlist", work));
        events.lines().filter(|event| EventName::parse(event.trim()).is_clock()).count() > 1
    }

    fn cannot_record(&self, log: &str) -> Error {
        let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok();
        let level = level.and_then(|text| text.trim().parse::<i32>().ok());
        let mentions = |words: &[&str]| words.iter().any(|word| log.contains(word));
        let mut cause = cause_in(log);
        let fix = if mentions(&["mapping pages", "perf_event_mlock_kb"]) {
            "use fewer --jobs, or raise `ulimit -l`".to_owned()
        } else if mentions(&[
            "perf_event_paranoid",
            "No permission",
            "not permitted",
            "Permission denied",
        ]) {
            if let Some(level) = level {
                cause = format!(
                    "this user may not open performance events; kernel.perf_event_paranoid is {level}"
                );
            }
            "have root run `sysctl kernel.perf_event_paranoid=2`, or 1 to sample the kernel too. In a container, also start it with `--cap-add PERFMON`".to_owned()
        } else if mentions(&["not found for kernel", "linux-tools"]) {
            "install the perf of this kernel: `apt install linux-tools-$(uname -r)`".to_owned()
        } else if let Some(events) = &self.options.events {
            format!(
                "see whether `perf list` has {events} on this machine; a virtual one often has no hardware events"
            )
        } else {
            format!("run it yourself to see why: perf {} true", self.flags().join(" "))
        };
        anyhow!(
            "perf cannot record here\n  cause: {cause}\n  fix: {fix}\n  otherwise: {OTHER_WAYS}"
        )
    }

    fn flags(&self) -> Vec<String> {
        let Options { stacks, frequency, keeps_raw, .. } = &self.options;
        let uses_dwarf = stacks.as_ref().is_some_and(|method| method.starts_with("dwarf"));
        let usual = if uses_dwarf { FREQUENCY_WITH_DWARF } else { FREQUENCY };
        let mut flags =
            ["record", "--no-bpf-event", "-e", &self.events, "-F"].map(String::from).to_vec();
        flags.push(frequency.unwrap_or(usual).to_string());
        flags.extend(stacks.iter().map(|method| format!("--call-graph={method}")));
        // A sample with a large stack would overrun the usual buffer.
        let has_deep_stacks = stacks.as_ref().is_some_and(|method| method.contains(','));
        let larger_buffer = (has_deep_stacks && self.may_lock_all).then_some(8 * BUFFER_PAGES);
        flags.extend(
            self.buffer_pages.or(larger_buffer).map(|pages| format!("--mmap-pages={pages}")),
        );
        // The cache keeps a copy of every build in the home folder, which only a raw recording needs.
        flags.extend((!keeps_raw).then(|| "--no-buildid-cache".to_owned()));
        flags
    }

    fn attach(&self, task: Task, work: &Path) -> Task {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let mut words = vec![text(self.program.clone())];
        words.extend(self.flags());
        words.extend(
            ["-o", &text(work.join(PERF_RECORDING)), "-p", PID, "--", &text(cat())]
                .map(String::from),
        );
        Task { attached: Some(Attached { words, log: work.join(PROFILER_LOG) }), ..task }
    }

    fn command(&self, subcommand: &str, work: &Path) -> Command {
        recording::command(&self.program, subcommand, &work.join(PERF_RECORDING))
    }

    fn add_stacks(&self, reporter: &mut Reporter<'_>) -> Result<()> {
        let mut script = self.command("script", reporter.work);
        script.args(["--no-inline", "-F", recording::FIELDS]);
        let mut samples = Report::default();
        let (read, failure) =
            reporter.run(&script, None, |output| text::read_into(&mut samples, output, 0, &[]))?;
        if let Some(cause) = read.err().map(|error| error.diagnostic.summary()).or(failure) {
            let fix = "record with --keep-raw, and try `perf script` on it";
            reporter.reports.warn("this run has no stacks", &cause, fix);
            return Ok(());
        }
        let path = reporter.work.join(stacks::NAME);
        if stacks::write(&samples, &path).map_err(|error| cannot_write(&path, error))? {
            reporter.reports.names.push(stacks::NAME.to_owned());
        }
        let warnings = samples.warnings.into_iter().map(|warning| warning.diagnostic);
        reporter.reports.warnings.extend(warnings);
        Ok(())
    }

    fn add_lines(&self, reporter: &mut Reporter<'_>, outcome: &Outcome) -> Result<()> {
        let list = self.command("buildid-list", reporter.work);
        let (binaries, _) = reporter.run(&list, None, std::io::read_to_string)?;
        let binaries = binaries.unwrap_or_default();
        let mut ids_and_paths = binaries.lines().filter_map(|line| line.split_once(' '));
        if !ids_and_paths
            .any(|(_, path)| source_lines::has_debug_information(Path::new(path.trim())))
        {
            return Ok(());
        }
        let mut report = self.command("report", reporter.work);
        report.args(source_lines::REPORT_FLAGS);
        let seconds = outcome.usage.elapsed_time.max(MIN_SECONDS_FOR_LINES);
        if let Err(cause) = reporter.save(PERF_LINES, &report, Some(seconds))? {
            let fix = "install binutils for `addr2line`, or use --keep-raw and ask perf later; the functions are not affected";
            reporter.reports.warn("the source lines could not be read", &cause, fix);
        }
        Ok(())
    }
}

/// perf starts `cat` once the events are enabled, and stops recording when `cat` ends.
fn cat() -> PathBuf {
    which::which("cat").unwrap_or_else(|_| "/bin/cat".into())
}

impl Collector for Perf {
    fn measure(&self, task: Task, work: &Path, stop: &Stop) -> Result<Outcome> {
        let outcome = self.attach(task, work).run(stop)?;
        let log = log_tail(work);
        match outcome.end {
            End::ProfilerFailed if stop.is_requested() => Ok(Outcome::without_a_run(End::Stopped)),
            End::ProfilerFailed if log.is_empty() || log.contains("failed to write") => {
                let cause = if log.is_empty() { "perf ended early" } else { &cause_in(&log) };
                Err(cannot_write(&work.join(PERF_RECORDING), std::io::Error::other(cause)))
            }
            End::ProfilerFailed => Err(self.cannot_record(&log)),
            _ => Ok(outcome),
        }
    }

    fn report(&self, work: &Path, outcome: &Outcome, stop: &Stop) -> Result<Option<Reports>> {
        let mut reporter = Reporter::new(work, stop);
        let mut report = self.command("report", work);
        report.args(["--stdio", "--no-children", "--no-inline", "-g", "none", "-n"]);
        report.args(["--show-total-period", "--sort", "pid,dso,sym"]);
        let saved = reporter.save(PERF_REPORT, &report, None)?;
        let log = log_tail(work);
        let mut keeps_raw = self.options.keeps_raw;
        match saved {
            Ok(()) => {
                if let Some(loss) = log.lines().rev().find_map(|line| losses::stated_in(line, None))
                {
                    let fix = Some("record again with a lower --frequency, or fewer --jobs".into());
                    reporter.reports.warnings.push(Diagnostic { fix, ..loss.diagnostic });
                }
                if self.options.stacks.is_some() {
                    self.add_stacks(&mut reporter)?;
                }
                self.add_lines(&mut reporter, outcome)?;
            }
            // The run was shorter than the time between two samples, or it only waited.
            Err(_) if log.contains("has no samples") => {}
            Err(cause) => {
                keeps_raw = true;
                let fix = "try `perf report` on the perf.data that is kept in its folder";
                reporter.reports.warn("perf gave no report of this run", &cause, fix);
            }
        }
        reporter.reports.temporary_files.extend((!keeps_raw).then_some(PERF_RECORDING));
        Ok(reporter.finish())
    }
}
