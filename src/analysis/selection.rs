//! The selected runs and instances, and the caveats that come with averaging them.

use std::ops::Deref;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::groups::By;
use super::{Analysis, cached};
use crate::campaign::run::Run;
use crate::profile::event::{EventName, Role};
use crate::profile::kind::ReportKind;
use crate::wording::{count, list, unknown};

/// With fewer samples, a share of 10% is uncertain by more than 6 points either way.
pub const FEW_SAMPLES: f64 = 100.0;

pub const COLLECT_STACKS: &str = "collect them with `perf record --call-graph dwarf` and `perf script`, or export \
    `vtune -report top-down` (hardware sampling needs `-knob enable-stack-collection=true`)";

/// The runs of one instance that count in its average. There is at least one.
#[derive(Debug, Clone)]
pub struct Instance(Vec<Run>);

impl Deref for Instance {
    type Target = [Run];

    fn deref(&self) -> &[Run] {
        &self.0
    }
}

impl Instance {
    /// Groups runs that are in order of instance.
    pub fn of<'r>(runs: impl Iterator<Item = &'r Run>) -> Vec<Self> {
        runs.chunk_by(|run| &run.key.instance)
            .into_iter()
            .map(|(_, runs)| Self(runs.cloned().collect()))
            .collect()
    }

    pub fn name(&self) -> &str {
        &self.0[0].key.instance
    }

    /// The size of one run whose shares would be as noisy as the mean of these runs.
    pub fn samples(&self) -> f64 {
        (self.len() as f64).powi(2) / self.iter().map(|run| 1.0 / run.samples.max(1.0)).sum::<f64>()
    }

    pub fn timed_runs(&self) -> usize {
        self.iter().filter(|run| run.is_timed()).count()
    }

    pub fn is_short(&self) -> bool {
        self.samples().round() < FEW_SAMPLES
    }
}

pub fn check_enough<'i>(
    instances: &'i [Instance],
    fewest: usize,
    purpose: &str,
) -> Result<&'i [Instance]> {
    if instances.len() < fewest {
        bail!(
            "{purpose} needs at least {fewest} instances, and the selection has only {}\n  fix: profile more and load them with `hotspotdb ingest`, or widen --where",
            count(instances.len(), "instance")
        );
    }
    Ok(instances)
}

impl Analysis {
    /// The instances that averages are taken over.
    pub fn instances(&self) -> Result<&[Instance]> {
        if self.inclusive {
            return self.instances_with_stacks();
        }
        Ok(cached(&self.instances, || self.sampled_instances(|_| true))?)
    }

    /// The instances, if there are enough for a statistic.
    pub(super) fn at_least(&self, fewest: usize, purpose: &str) -> Result<&[Instance]> {
        check_enough(self.instances()?, fewest, purpose)
    }

    /// The position of an instance among [`Self::instances`].
    pub fn find_instance(&self, name: &str) -> Result<usize> {
        let instances = self.instances()?;
        instances.binary_search_by_key(&name, Instance::name).or_else(|_| {
            let names = instances.iter().map(Instance::name).collect_vec();
            bail!(unknown("selected instance with samples", name, &names))
        })
    }

    pub fn instances_with_stacks(&self) -> Result<&[Instance]> {
        Ok(cached(&self.instances_with_stacks, || self.find_instances_with_stacks())?)
    }

    fn find_instances_with_stacks(&self) -> Result<Vec<Instance>> {
        let without = self.runs.iter().filter(|run| run.is_sampled() && !run.has_stacks).count();
        if !self.runs.iter().any(|run| run.has_stacks) {
            bail!("no selected run has call stacks\n  fix: {COLLECT_STACKS}");
        }
        if without > 0 {
            self.note(format!("left out for lack of call stacks: {}", count(without, "run")));
        }
        self.sampled_instances(|run| run.has_stacks)
    }

    /// Says what the shares are of, unless that is the program's time.
    fn note_units(&self, runs: &[&Run]) -> Result<()> {
        let named = |metric: &str| match EventName::parse(metric).role() {
            Some(own) if own.role == Role::Instructions => format!("instructions (`{metric}`)"),
            _ => format!("`{metric}`"),
        };
        let others =
            runs.iter().filter(|run| !run.is_weighed_like_time()).map(|run| &run.weight_metric);
        match others.counts().into_iter().sorted().collect_vec()[..] {
            [] => {}
            [(metric, all)] if all == runs.len() => {
                self.note(format!("the shares are of {}, and not of CPU time", named(metric)))
            }
            ref several => {
                let each = several
                    .iter()
                    .map(|(metric, own)| format!("{} in {}", named(metric), count(*own, "run")));
                let timed = runs.len() - several.iter().map(|own| own.1).sum::<usize>();
                let of_time = (timed > 0).then(|| format!("time in {}", count(timed, "run")));
                self.note(format!(
                    "this pools shares of different things: {}; choose one with --config or --where",
                    list(each.chain(of_time), 5)
                ));
            }
        }
        let of_gprof = self.snapshot.runs_with(&ReportKind::GPROF)?;
        if self.by != By::Kernel && runs.iter().any(|run| of_gprof.contains(&run.id)) {
            self.note("gprof's shares and times are of the executable alone, without its libraries and the kernel");
        }
        Ok(())
    }

    fn sampled_instances(&self, keep: impl Fn(&Run) -> bool) -> Result<Vec<Instance>> {
        let instances = Instance::of(self.runs.iter().filter(|run| run.is_sampled() && keep(run)));
        if instances.is_empty() && self.has_kernels()? {
            bail!("the selected runs have GPU kernels, but no functions\n  fix: add --by kernel");
        } else if instances.is_empty() {
            bail!(
                "no function has samples in the {} selected\n  fix: load a report by function, as from \
                 `vtune -report hotspots` or `perf report --stdio`; `hotspotdb status` shows what is loaded",
                count(self.runs.len(), "run")
            );
        }
        let runs = || instances.iter().flat_map(|instance| instance.iter());
        self.note_pooled_configs(runs());
        self.note_units(&runs().collect_vec())?;
        let empty = self.runs.iter().filter(|run| !run.is_sampled()).count();
        if empty > 0 {
            self.note(format!(
                "left out of the averages for lack of samples: {}",
                count(empty, "run")
            ));
        }
        let truncated = runs().filter(|run| run.truncated).count();
        if truncated > 0 {
            self.note(format!(
                "the profile is truncated in {truncated} of {}, so a function's share across them is a lower bound",
                count(runs().count(), "run")
            ));
        }
        Ok(instances)
    }
}
