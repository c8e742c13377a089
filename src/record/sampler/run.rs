//! Samples one run, and keeps only the figures that its records support.

use std::io;
use std::os::fd::AsFd;

use anyhow::Result;

use super::attributes::{Attributes, Callers, Kind};
use super::counters;
use super::interpreter::Interpreter;
use super::layout::Demand;
use super::options::{Options, Stacks};
use super::refusal::Refusal;
use super::session::{self, Request, Session};
use super::support::Support;
use crate::input::error::Diagnostic;
use crate::record::machine::allowed_cpus;
use crate::record::measurement::Measurement;
use crate::record::stop::Stop;
use crate::record::watcher::{Held, Task};
use crate::record::{job_time, open_files};
use crate::samples::Architecture;

/// What a job has open besides its events.
const OTHER_FILES: u64 = 256;
/// A counter that ran for less of the program's time shared its hardware with other events.
const MIN_RUNNING: f64 = 0.98;
/// The kernel starts and stops the events of a thread at slightly different times.
const TOLERATED_UNWATCHED: f64 = 0.001;
const TOLERATED_NANOSECONDS: f64 = 1e6;
/// With less of the measured CPU time, some processes were not followed, such as setuid ones.
const MIN_FOLLOWED: f64 = 0.8;
const NEGLIGIBLE_SECONDS: f64 = 0.1;
const MORE_ROOM: &str = "record again with fewer --jobs, or a higher `ulimit -l`";

pub struct Sampler {
    options: Options,
    support: Support,
    /// The events that have a buffer.
    kinds: Vec<Kind>,
    runs_at_once: u64,
}

impl Sampler {
    pub fn prepare(options: &Options, runs_at_once: usize) -> Result<Self> {
        let support = Support::find().map_err(|refusal| refusal.to_error())?;
        let refusal = match options.frequency {
            Some(frequency) if frequency > support.max_frequency => {
                Some(Refusal::FrequencyAbove(support.max_frequency))
            }
            _ if !options.waits => None,
            _ if !support.has_switches => Some(Refusal::WaitsNeedANewerKernel),
            _ => (!support.features.samples_kernel).then_some(Refusal::WaitsNeedTheKernel),
        };
        let mut kinds = vec![Kind::Tracking, Kind::Clock];
        kinds.extend(options.waits.then_some(Kind::Waits));
        kinds.extend(support.has_switches.then_some(Kind::Switches));
        let (options, runs_at_once) = (options.clone(), runs_at_once.max(1) as u64);
        let sampler = Self { options, support, kinds, runs_at_once };
        refusal.map_or(Ok(sampler), |refusal| Err(refusal.to_error()))
    }

    pub fn sample(&self, task: Task, stop: &Stop) -> Result<Measurement> {
        let (outcome, followed) = task.run_held(stop, |program| self.follow(program))?;
        let was_cancelled = stop.is_requested() && outcome.usage.elapsed_time == 0.0;
        let mut measurement = Measurement::from(outcome);
        let conclude =
            |(session, interpreter)| self.conclude(session, interpreter, &mut measurement);
        match followed.map(|followed| followed.and_then(conclude)) {
            Some(Err(refusal)) if !was_cancelled => Err(refusal.to_error()),
            _ => Ok(measurement),
        }
    }

    fn callers(&self) -> Callers {
        match (self.options.stacks, Architecture::named(std::env::consts::ARCH)) {
            (Stacks::None, _) => Callers::None,
            (Stacks::Dwarf(bytes), Some(architecture)) => Callers::StackCopy {
                bytes: bytes.map_or(0, |bytes| bytes.next_multiple_of(8)),
                register_mask: architecture.register_mask(),
            },
            _ => Callers::FramePointers,
        }
    }

    fn open(&self, process: i32) -> Result<Session, Refusal> {
        let (support, allowed) = (&self.support, allowed_cpus());
        let is_own = |cpu: &usize| allowed.is_empty() || allowed.binary_search(cpu).is_ok();
        let own_cpus = support.cpus.iter().filter(|cpu| is_own(cpu)).count();
        let events = self.kinds.len() + support.counters.as_ref().map_or(0, |_| 2);
        let files_for_all_cpus = (support.cpus.len() * events) as u64 + OTHER_FILES;
        let has_files = files_for_all_cpus <= open_files::raise_limit() / self.runs_at_once;
        let mut demand = Demand {
            own_cpus: own_cpus as u64,
            other_cpus: if has_files { (support.cpus.len() - own_cpus) as u64 } else { 0 },
            lockable_bytes: support.lockable_bytes / self.runs_at_once,
            page_bytes: procfs::page_size(),
            callers: self.callers(),
            frequency: self.options.frequency,
            max_frequency: support.max_frequency,
            has_counters: support.counters.is_some(),
            has_waits: self.options.waits,
        };
        loop {
            let layout = demand.layout().ok_or(Refusal::TooLittleMemory)?;
            let with_buffers = |cpu: &usize| {
                Some((*cpu, if is_own(cpu) { layout.on_own_cpus } else { layout.on_other_cpus? }))
            };
            let cpus: Vec<_> = support.cpus.iter().filter_map(with_buffers).collect();
            let (callers, frequency) = (layout.callers, layout.frequency);
            let request = Request {
                attributes: Attributes { features: support.features, callers, frequency },
                kinds: &self.kinds,
                counters: support.counters.as_ref(),
                watches_all_cpus: cpus.len() == support.cpus.len(),
                cpus,
            };
            match Session::open(&request, process) {
                // The user's other recordings count against the same limit.
                Err(Refusal::TooLittleMemory) => demand.lockable_bytes /= 2,
                opened => return opened,
            }
        }
    }

    fn follow(&self, mut program: Held) -> Result<(Session, Interpreter), Refusal> {
        let mut session = self.open(program.process)?;
        let mut interpreter =
            Interpreter::new(&session.attributes, self.options.waits, session::now()?)?;
        // At most three batches exist, which limits the memory. If the interpreter is slower than that
        // allows, the kernel drops records and counts them.
        let (sender, batches) = crossbeam_channel::bounded(1);
        let (interpreted, followed) = job_time::with_helper(
            || batches.into_iter().try_for_each(|batch| interpreter.add(&batch)),
            || program.start().and_then(|()| session.follow(program.as_fd(), sender)),
        )?;
        followed.and(interpreted)?;
        Ok((session, interpreter))
    }

    fn conclude(
        &self,
        session: Session,
        mut interpreter: Interpreter,
        measurement: &mut Measurement,
    ) -> Result<(), Refusal> {
        let Measurement { outcome, warnings, .. } = measurement;
        let clock = session.totals(Kind::Clock)?;
        let tolerated = TOLERATED_NANOSECONDS + TOLERATED_UNWATCHED * clock.running as f64;
        if session.unwatched_time()? as f64 > tolerated {
            return Err(Refusal::LeftItsCpus);
        }
        if session.may_have_lost(Kind::Tracking) {
            warnings.push(Diagnostic::new(
                "the run has no profile",
                "the buffer for its mappings and threads was full, so samples could get wrong names",
                MORE_ROOM,
            ));
            return Ok(());
        }
        let (usage, followed) = (&mut outcome.usage, clock.running as f64 / 1e9);
        let has_all_threads = followed + NEGLIGIBLE_SECONDS >= MIN_FOLLOWED * usage.cpu_time();
        if session.may_have_lost(Kind::Switches) {
            warnings.extend(interpreter.waits.take().map(|_| {
                let cause = "its threads switched faster than the records of that were read";
                Diagnostic::new("the run has no `Wait Time` or `Blocked Time`", cause, MORE_ROOM)
            }));
        } else if self.support.has_switches && has_all_threads {
            let exit_seconds = usage.cpu_time() - followed;
            usage.blocked_time =
                Some(interpreter.switches.blocked_seconds(usage.queued_time, exit_seconds));
        }
        if session.was_throttled(Kind::Clock) {
            warnings.push(Diagnostic::new(
                "the functions' times are too small",
                "the kernel paused the sampling, because it passed `kernel.perf_event_max_sample_rate`",
                "record again with a lower --frequency; comparisons count all the time",
            ));
        }
        let (counts, lost) = self.counts(&session, clock.running)?;
        drop(session);
        let mut profile = interpreter.finish();
        profile.lost_samples = profile.lost_samples.max(clock.lost + lost);
        for (position, kind) in Kind::COUNTERS.into_iter().enumerate() {
            counters::settle(&mut profile, kind, counts.map(|counts| counts[position]));
        }
        if self.support.counters.is_some() && counts.is_none() {
            warnings.push(Diagnostic::new(
                "the run has no cycles and instructions",
                "the kernel counted them for only a part of the run: other events held the counters, or it throttled them",
                "end other profilers on this machine, or lower --frequency",
            ));
        }
        measurement.profile = Some(profile);
        Ok(())
    }

    /// The counters' totals if both ran for all of `running`, and their lost samples.
    fn counts(&self, session: &Session, running: u64) -> io::Result<(Option<[u64; 2]>, u64)> {
        let totals = [session.totals(Kind::Cycles)?, session.totals(Kind::Instructions)?];
        let are_whole = totals.iter().all(|sum| sum.running as f64 >= MIN_RUNNING * running as f64)
            && !Kind::COUNTERS.into_iter().any(|kind| session.was_throttled(kind));
        let lost = totals.iter().map(|sum| sum.lost).sum();
        Ok((are_whole.then(|| totals.map(|sum| sum.count)), lost))
    }
}
