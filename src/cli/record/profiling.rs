//! The flags of `record` that choose a profiler and set it up.

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum, value_parser};
use itertools::Itertools;

use crate::cli::errors::usage_error;
use crate::record::profilers::{Profiler, callgrind, perf, py_spy, vtune};
use crate::record::sampler::{self, Stacks};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ProfilerName {
    Sampler,
    Perf,
    Vtune,
    Callgrind,
    PySpy,
    None,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Profiler")]
pub struct Profiling {
    /// The sampler is built in; callgrind counts instructions; py-spy samples Python; with `none`, only times and memory are measured [default: sampler, or that of the config's earlier runs]
    ///
    /// py-spy samples every Python process of the run, and counts idle threads only with --waits.
    /// Where kernel.yama.ptrace_scope is 1, an ordinary user gets only a script's first Python
    /// process and its children.
    #[arg(long, ignore_case = true)]
    profiler: Option<ProfilerName>,
    /// How to find callers: dwarf, or dwarf,BYTES for deep stacks; fp needs frame pointers, and lbr perf and an Intel CPU; or none [default: dwarf, or none with VTune]
    ///
    /// dwarf copies 32 kB of the stack with the sampler, and 8 kB with perf. BYTES may be up to
    /// 65528. It works on x86-64 and AArch64. fp needs a build with -fno-omit-frame-pointer. lbr
    /// samples cycles in place of CPU time.
    ///
    /// VTune's analyses memory-access and performance-snapshot have no callers.
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "dwarf")]
    stacks: Option<Stacks>,
    /// Also record where threads are blocked, as `Wait Time`; needs kernel.perf_event_paranoid of 1 or less. With py-spy, count idle threads in `Wall Time`
    ///
    /// A wait counts for the innermost function outside the system's libraries. This copies the
    /// stack at every context switch, which slows a program that switches often.
    #[arg(long)]
    waits: bool,
    /// Events to sample besides CPU time; implies --profiler perf [default: cycles,instructions where they exist]
    ///
    /// An event that perf cannot open stops the recording. With VTune, this runs the analysis
    /// `runsa`. With callgrind, D1mr and Bcm add its simulated caches and branches.
    #[arg(long, value_name = "E,...", value_parser = NonEmptyStringValueParser::new())]
    events: Vec<String>,
    /// Samples per second [default: 499, or less where the stacks would overflow the buffers; 100 with py-spy]
    ///
    /// The buffers of all jobs must fit into kernel.perf_event_mlock_kb and `ulimit -l`. Where they
    /// are small, the default falls as far as 99. perf's default is 199 with dwarf stacks, and else
    /// 999.
    ///
    /// Raise it for scripts of short commands, since a process that ends between two samples gets
    /// none. With perf, lower it for runs of hours, since the recording fills the disk.
    #[arg(long, value_name = "HZ", value_parser = value_parser!(u32).range(1..=100_000))]
    frequency: Option<u32>,
    /// VTune's analysis, such as uarch-exploration [default: hotspots]
    #[arg(long, value_name = "TYPE", conflicts_with = "events", value_parser = NonEmptyStringValueParser::new())]
    analysis: Option<String>,
    /// A setting of VTune's analysis, such as sampling-mode=hw; may be repeated
    ///
    /// `vtune -help collect TYPE` lists the knobs. By default VTune samples inside the program, so
    /// the times and the memory include it. For hardware sampling, the analysis `threading` takes
    /// sampling-and-waits=hw.
    #[arg(long, value_name = "NAME=VALUE", value_parser = knob)]
    knob: Vec<(String, String)>,
    /// Keep the raw recording beside the reports; implies --profiler perf
    #[arg(long)]
    keep_raw: bool,
}

fn knob(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
    let pair = pair.filter(|(name, value)| !name.is_empty() && !value.is_empty());
    let (name, value) = pair.ok_or("expected NAME=VALUE, as in sampling-mode=hw")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Profiling {
    fn uses_branch_records(&self) -> bool {
        self.stacks == Some(Stacks::BranchRecords)
    }

    pub fn profiler(&self) -> Result<Profiler> {
        let needs_perf = !self.events.is_empty() || self.keep_raw || self.uses_branch_records();
        let implied = if needs_perf { ProfilerName::Perf } else { ProfilerName::Sampler };
        self.build(self.profiler.unwrap_or(implied), Stacks::DEFAULT)
    }

    /// The profilers that these flags allow, for a config that already has runs. Earlier releases
    /// ran perf without callers.
    pub fn other_profilers(&self) -> Vec<Profiler> {
        let is_allowed = |name: &ProfilerName| self.profiler.is_none_or(|typed| typed == *name);
        let usual = ProfilerName::value_variants().iter().map(|name| (*name, Stacks::DEFAULT));
        let allowed =
            usual.chain([(ProfilerName::Perf, Stacks::None)]).filter(|(name, _)| is_allowed(name));
        allowed.filter_map(|(name, stacks)| self.build(name, stacks).ok()).collect()
    }

    fn check(&self, name: ProfilerName) -> Result<()> {
        use ProfilerName::{Callgrind, Perf, PySpy, Sampler, Vtune};
        let has_stacks = self.stacks.is_some_and(|stacks| stacks != Stacks::None);
        let flags: [(_, _, &[ProfilerName]); 8] = [
            ("stacks=lbr", self.uses_branch_records(), &[Perf, Vtune, Callgrind]),
            ("stacks", has_stacks, &[Sampler, Perf, Vtune, Callgrind, PySpy]),
            ("events", !self.events.is_empty(), &[Perf, Vtune, Callgrind]),
            ("keep-raw", self.keep_raw, &[Perf, Vtune]),
            ("frequency", self.frequency.is_some(), &[Sampler, Perf, PySpy]),
            ("analysis", self.analysis.is_some(), &[Vtune]),
            ("knob", !self.knob.is_empty(), &[Vtune]),
            ("waits", self.waits, &[Sampler, PySpy]),
        ];
        for (flag, is_given, profilers) in flags {
            if is_given && !profilers.contains(&name) {
                let values = profilers.iter().filter_map(ValueEnum::to_possible_value);
                let names = values.map(|value| value.get_name().to_owned()).join(" or ");
                return Err(usage_error(format!("--{flag} needs --profiler {names}")));
            }
        }
        // Frame pointers skip the function that calls into a C library which has none.
        if self.waits && !matches!(self.stacks, None | Some(Stacks::Dwarf(_))) {
            return Err(usage_error("--waits needs DWARF stacks, so leave out --stacks"));
        }
        Ok(())
    }

    fn build(&self, name: ProfilerName, default_stacks: Stacks) -> Result<Profiler> {
        self.check(name)?;
        let Self { frequency, waits, keep_raw: keeps_raw, .. } = *self;
        let stacks = self.stacks.unwrap_or(default_stacks);
        let events = self.events.iter().flat_map(|list| list.split(',')).map(str::trim).join(",");
        let events = Some(events).filter(|list| !list.is_empty());
        Ok(match name {
            ProfilerName::None => Profiler::None,
            ProfilerName::Sampler => {
                Profiler::Sampler(sampler::Options { stacks, frequency, waits })
            }
            ProfilerName::Perf => {
                let stacks = (stacks != Stacks::None).then(|| stacks.to_string());
                Profiler::Perf(perf::Options { stacks, events, frequency, keeps_raw })
            }
            ProfilerName::Callgrind => {
                Profiler::Callgrind(callgrind::Options::of(events.as_deref()).map_err(usage_error)?)
            }
            ProfilerName::PySpy => Profiler::PySpy(py_spy::Options { frequency, waits }),
            ProfilerName::Vtune => {
                let stacks = self.stacks.is_some_and(|stacks| stacks != Stacks::None);
                let analysis = self.analysis.clone();
                let knobs = self.knob.iter().cloned().collect();
                Profiler::VTune(vtune::Options { analysis, stacks, events, knobs, keeps_raw })
            }
        })
    }
}
