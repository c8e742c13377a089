//! The pass over every weight of every selected run, on which a ranking rests.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Analysis;
use super::selection::Instance;

/// Each key's mean share and summed weight, apart for runs that are short or not and timed or not.
/// That leaves two additions for the loop that all of a campaign's rows go through.
type KeySums = BTreeMap<(bool, bool), Vec<[f64; 2]>>;

impl Analysis {
    pub(super) fn sum_by_key(&self, instances: &[Instance]) -> Result<KeySums> {
        let mut sums = KeySums::new();
        for instance in instances {
            let is_short = instance.is_short();
            for run in instance.iter() {
                let weights = self.weights_by_key(run)?;
                let by_key = sums.entry((is_short, run.is_timed())).or_default();
                by_key.resize(by_key.len().max(weights.key_bound()), [0.0; 2]);
                let by_key = by_key.as_mut_slice();
                let total = run.weight * (instance.len() * instances.len()) as f64;
                weights.each(
                    #[inline(always)]
                    move |key, weight| {
                        if let Some([share, sum]) = by_key.get_mut(key) {
                            (*share, *sum) = (*share + weight / total, *sum + weight);
                        }
                    },
                );
            }
        }
        Ok(sums)
    }
}
