//! The selected runs and instances, and the caveats that come with averaging them.

use std::collections::HashSet;
use std::ops::Deref;

use anyhow::{Result, bail};
use itertools::Itertools;
use rusqlite::Connection;

use super::Analysis;
use crate::campaign::run::RunKey;
use crate::profile::metric::CPU_TIME;
use crate::store::{run_key, select};
use crate::wording::{count, list};

/// With fewer samples, a share of 10% is uncertain by more than 6 points either way.
pub const FEW_SAMPLES: f64 = 100.0;

pub const COLLECT_STACKS: &str = "collect them with `perf record --call-graph dwarf` and `perf script`, or export \
    `vtune -report top-down` (hardware sampling needs `-knob enable-stack-collection=true`)";

#[derive(Debug, Clone)]
pub struct Run {
    pub id: i64,
    pub key: RunKey,
    pub status: String,
    pub cpu_time: Option<f64>,
    pub weight_metric: String,
    pub weight: f64,
    pub samples: f64,
    pub truncated: bool,
    pub has_stacks: bool,
}

impl Run {
    pub fn is_sampled(&self) -> bool {
        self.weight > 0.0
    }

    pub fn is_timed(&self) -> bool {
        self.weight_metric == CPU_TIME
    }
}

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

    pub fn is_short(&self) -> bool {
        self.samples().round() < FEW_SAMPLES
    }
}

pub(super) fn load_runs(connection: &Connection, ids: Option<&HashSet<i64>>) -> Result<Vec<Run>> {
    let sql = "SELECT instance, config, repeat, id, status, cpu_time, coalesce(weight_metric, ''), coalesce(weight, 0),
                      samples, truncated, has_stacks FROM _run ORDER BY instance, config, repeat";
    let mut runs = select(connection, sql, [], |row| {
        Ok(Run {
            key: run_key(row, 0)?,
            id: row.get(3)?,
            status: row.get(4)?,
            cpu_time: row.get(5)?,
            weight_metric: row.get(6)?,
            weight: row.get(7)?,
            samples: row.get(8)?,
            truncated: row.get(9)?,
            has_stacks: row.get(10)?,
        })
    })?;
    runs.retain(|run| ids.is_none_or(|ids| ids.contains(&run.id)));
    Ok(runs)
}

impl Analysis {
    /// The instances that averages are taken over.
    pub fn instances(&self) -> Result<&[Instance]> {
        if let Some(instances) = self.instances.get() {
            return Ok(instances);
        }
        let instances = if self.inclusive {
            self.instances_with_stacks()?
        } else {
            self.sampled_instances(|_| true)?
        };
        Ok(self.instances.get_or_init(|| instances))
    }

    pub fn instances_with_stacks(&self) -> Result<Vec<Instance>> {
        let without = self.runs.iter().filter(|run| run.is_sampled() && !run.has_stacks).count();
        if !self.runs.iter().any(|run| run.has_stacks) {
            bail!("no selected run has call stacks\n  fix: {COLLECT_STACKS}");
        }
        if without > 0 {
            self.note(format!("left out for lack of call stacks: {}", count(without, "run")));
        }
        self.sampled_instances(|run| run.has_stacks)
    }

    fn sampled_instances(&self, keep: impl Fn(&Run) -> bool) -> Result<Vec<Instance>> {
        let instances = Instance::of(self.runs.iter().filter(|run| run.is_sampled() && keep(run)));
        if instances.is_empty() {
            bail!(
                "no function has samples in the {} selected\n  fix: load a report by function, from \
                 `vtune -report hotspots` or `perf report --stdio`; `hotspotdb status` shows what is loaded",
                count(self.runs.len(), "run")
            );
        }
        let runs = || instances.iter().flat_map(|instance| instance.iter());
        self.note_pooled_configs(runs());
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

    pub fn note_pooled_configs<'r>(&self, runs: impl Iterator<Item = &'r Run>) {
        let configs: Vec<&str> =
            runs.map(|run| run.key.config.as_str()).unique().sorted().collect();
        if configs.len() > 1 {
            self.note(format!(
                "this pools {} configs ({}); choose one with --config",
                configs.len(),
                list(configs.iter().map(|config| format!("`{config}`")), 3)
            ));
        }
    }
}
