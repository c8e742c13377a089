//! Combining values of one metric: sums, weighted means and maxima, as the unit demands.

use crate::profile::metric::Unit;
use crate::profile::series::Series;

/// A weighted mean. If all weights are 0, it is the plain mean.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mean {
    weighted_sum: f64,
    weight: f64,
    sum: f64,
    count: u32,
}

impl Mean {
    pub fn add(&mut self, value: f64, weight: f64) {
        if weight > 0.0 {
            self.weighted_sum += value * weight;
            self.weight += weight;
        }
        self.sum += value;
        self.count += 1;
    }

    pub fn has_weight(&self) -> bool {
        self.weight > 0.0
    }

    /// NaN if nothing was added.
    pub fn value(&self) -> f64 {
        if self.count > 1 && self.weight > 0.0 {
            self.weighted_sum / self.weight
        } else {
            self.sum / f64::from(self.count)
        }
    }
}

/// Pools the rows of `parts` into `slots` values. `slot_of(part, row)` gives a row's slot. A
/// slot without rows is 0 for a metric that adds, and NaN otherwise.
pub fn pool(
    parts: &[Series<'_>],
    slots: usize,
    slot_of: impl Fn(usize, usize) -> usize,
) -> Vec<f64> {
    let unit = parts.first().map_or(Unit::Count, |series| series.unit);
    let cells =
        |part: usize| parts[part].values.iter().enumerate().filter(|(_, value)| !value.is_nan());
    let all_cells = (0..parts.len()).flat_map(|part| cells(part).map(move |cell| (part, cell)));
    match unit {
        Unit::Seconds | Unit::Count => {
            let mut sums = vec![0.0; slots];
            all_cells.for_each(|(part, (row, value))| sums[slot_of(part, row)] += value);
            sums
        }
        Unit::Elapsed => {
            let mut longest = vec![f64::NAN; slots];
            for (part, (row, value)) in all_cells {
                let slot = &mut longest[slot_of(part, row)];
                *slot = slot.max(*value);
            }
            longest
        }
        Unit::Percent | Unit::Ratio => {
            let mut means = vec![Mean::default(); slots];
            for (part, series) in parts.iter().enumerate() {
                let weights = series.table.pooling_weights(series.name);
                for (row, value) in cells(part) {
                    let weight = weights.as_ref().map_or(0.0, |weights| weights.values[row]);
                    means[slot_of(part, row)].add(*value, weight);
                }
            }
            means.iter().map(Mean::value).collect()
        }
    }
}
