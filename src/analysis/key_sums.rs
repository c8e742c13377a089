//! The pass over every weight of every selected run, on which a ranking rests.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Analysis;
use super::ranking::Narrowed;
use super::selection::Instance;

/// The sums over runs of one sort. Sorting the runs leaves two additions and one division for the
/// loop that all of a campaign's rows go through.
pub struct KeySums {
    pub is_short: bool,
    pub is_timed: bool,
    divisor: f64,
    /// Each key's mean share, and its summed weight times the divisor.
    by_key: Vec<[f64; 2]>,
}

impl KeySums {
    /// Each key that has weight, with its mean share and its summed weight.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let with_weight = self.by_key.iter().enumerate().filter(|(_, own)| own[1] > 0.0);
        with_weight.map(|(key, [share, sum])| (key, *share, sum / self.divisor))
    }
}

impl Analysis {
    pub(super) fn sum_by_key(
        &self,
        instances: &[Instance],
        narrowed: &Narrowed,
    ) -> Result<Vec<KeySums>> {
        let mut sums = BTreeMap::new();
        for instance in instances {
            let is_short = instance.is_short();
            for run in instance.iter() {
                let (weights, is_timed) = (self.weights_among(run, narrowed)?, run.is_timed());
                let divisor = weights.divisor();
                let KeySums { by_key, .. } = sums
                    .entry((is_short, is_timed, divisor.to_bits()))
                    .or_insert(KeySums { is_short, is_timed, divisor, by_key: Vec::new() });
                by_key.resize(by_key.len().max(weights.key_bound()), [0.0; 2]);
                let by_key = by_key.as_mut_slice();
                let total = run.weight * divisor * (instance.len() * instances.len()) as f64;
                weights.each_undivided(
                    #[inline(always)]
                    move |key, weight| {
                        if let Some([share, sum]) = by_key.get_mut(key) {
                            (*share, *sum) = (*share + weight / total, *sum + weight);
                        }
                    },
                );
            }
        }
        Ok(sums.into_values().collect())
    }
}
