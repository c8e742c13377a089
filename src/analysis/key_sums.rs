//! The pass over every weight of every selected run, on which a ranking rests.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::Analysis;
use super::selection::Instance;
use crate::store::Weights;

/// Waking a thread costs as much as adding a run, so runs are handed over in batches.
const RUNS_PER_BATCH: usize = 32;
const WAITING_BATCHES: usize = 4;

/// Whether a run's instance is short, and whether its weight is CPU time.
type RunClass = (bool, bool);

/// Each key's mean share and summed weight, apart for each class of run. That leaves two additions
/// for the loop that all of a campaign's rows go through.
type KeySums = BTreeMap<RunClass, Vec<[f64; 2]>>;

struct RunWeights {
    class: RunClass,
    weights: Weights,
    /// Turns a weight into its part of the mean share.
    divisor: f64,
}

impl Analysis {
    /// This thread reads the runs while another adds them, in the same order.
    pub(super) fn sum_by_key(&self, instances: &[Instance]) -> Result<KeySums> {
        let runs = instances.iter().flat_map(|instance| {
            let is_short = instance.is_short();
            instance.iter().map(move |run| {
                anyhow::Ok(RunWeights {
                    class: (is_short, run.is_timed()),
                    weights: self.weights_by_key(run)?,
                    divisor: run.weight * (instance.len() * instances.len()) as f64,
                })
            })
        });
        std::thread::scope(|scope| {
            let (sender, batches) = crossbeam_channel::bounded::<Vec<RunWeights>>(WAITING_BATCHES);
            let adder = scope.spawn(move || sum(batches.into_iter().flatten()));
            for batch in &runs.chunks(RUNS_PER_BATCH) {
                // This fails only if the adder has panicked, which `join` tells.
                drop(sender.send(batch.try_collect()?));
            }
            drop(sender);
            Ok(adder.join().expect("adding does not panic"))
        })
    }
}

fn sum(runs: impl Iterator<Item = RunWeights>) -> KeySums {
    let mut sums = KeySums::new();
    for RunWeights { class, weights, divisor } in runs {
        let by_key = sums.entry(class).or_default();
        by_key.resize(by_key.len().max(weights.key_bound()), [0.0; 2]);
        let by_key = by_key.as_mut_slice();
        weights.each(
            #[inline(always)]
            move |key, weight| {
                if let Some([share, sum]) = by_key.get_mut(key) {
                    (*share, *sum) = (*share + weight / divisor, *sum + weight);
                }
            },
        );
    }
    sums
}
