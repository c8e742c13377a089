//! `--by kernel`: the shares of GPU kernels, in the place of those of functions.

use anyhow::{Result, bail};

use super::Analysis;
use super::sparse::SparseMap;
use crate::campaign::run::Run;
use crate::campaign::run_profile::{RunProfile, total};
use crate::profile::metric::{GPU_TASK, GPU_TIME, leaf};
use crate::profile::series::Series;
use crate::profile::table::{MetricSelector, Scope};
use crate::store::Weights;

/// Kernels are timed and not sampled, so each microsecond counts as a sample.
const SAMPLES_PER_SECOND: f64 = 1e6;

/// VTune calls it `Computing Task:Total Time`.
fn kernel_times(profile: &RunProfile) -> Option<Vec<Series<'_>>> {
    let scope = Scope::Breakdown(GPU_TASK);
    let names = profile.metric_names(scope);
    let is_total = |name: &&&str| leaf(name) == "Total Time" && !name.contains("Transfer");
    let name = names.get(GPU_TIME).or_else(|| names.iter().find(is_total))?;
    profile.series(scope, MetricSelector::Metric(name))
}

impl Analysis {
    pub(super) fn has_kernels(&self) -> Result<bool> {
        let with_kernels = self.snapshot.runs_with_breakdown(&[GPU_TASK])?;
        Ok(self.runs.iter().any(|run| with_kernels.contains(&run.id)))
    }

    /// Gives every run the weights and the totals of its kernels.
    pub(super) fn weigh_by_kernel(&mut self) -> Result<()> {
        let with_kernels = self.snapshot.runs_with_breakdown(&[GPU_TASK])?;
        for run in &mut self.runs {
            let profile = with_kernels
                .contains(&run.id)
                .then(|| self.snapshot.profile(run.id))
                .transpose()?;
            let parts = profile.as_ref().and_then(kernel_times).unwrap_or_default();
            let mut weights = SparseMap::<f64>::default();
            for (name, seconds) in
                parts.iter().flat_map(|own| own.items(GPU_TASK)).filter(|own| own.1 > 0.0)
            {
                *weights.entry(self.groups.get_mut().of_kernel(name)) += seconds;
            }
            self.kernel_weights.insert(run.id, Weights::of(weights.into_entries().collect()));
            *run = Run {
                cpu_time: None,
                weight_metric: GPU_TIME.to_owned(),
                weight: total(&parts),
                samples: total(&parts) * SAMPLES_PER_SECOND,
                truncated: parts.iter().any(|own| own.table.truncated),
                has_stacks: false,
                ..run.clone()
            };
        }
        if !self.runs.is_empty() && !self.runs.iter().any(Run::is_sampled) {
            bail!(
                "no selected run has times of GPU kernels\n  fix: load `nsys stats --report cuda_gpu_kern_sum --format csv`, `rocprof --stats`, or `vtune -report hotspots -group-by computing-task`"
            );
        }
        Ok(())
    }
}
