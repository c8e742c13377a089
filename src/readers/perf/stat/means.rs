//! Averages the metrics that `perf stat` computes, over intervals and places.

use indexmap::IndexMap;

use crate::campaign::pool::Mean;
use crate::input::error::Result;
use crate::input::limits::{NAME_BYTES, ROWS};
use crate::profile::metric::Unit;

/// Intervals are weighted by their length. All places have the same weight.
#[derive(Default)]
pub struct Means {
    /// By place and metric.
    means: IndexMap<(Option<String>, String), (Unit, Mean)>,
    name_bytes: usize,
}

impl Means {
    pub fn add(
        &mut self,
        place: Option<&str>,
        name: &str,
        unit: Unit,
        value: f64,
        seconds: f64,
    ) -> Result<()> {
        let entry = self.means.entry((place.map(str::to_owned), name.to_owned()));
        let new = || {
            self.name_bytes += name.len() + place.map_or(0, str::len);
            (unit, Mean::default())
        };
        let (_, mean) = entry.or_insert_with(new);
        mean.add(value, seconds);
        NAME_BYTES.check(self.name_bytes).and(ROWS.check(self.means.len()))
    }

    pub fn of_run(&self) -> impl Iterator<Item = (String, (Unit, f64))> {
        let mut means: IndexMap<&str, (Unit, Mean)> = IndexMap::new();
        for ((_, name), (unit, mean)) in &self.means {
            let (_, over_places) = means.entry(name).or_insert((*unit, Mean::default()));
            over_places.add(mean.value(), 1.0);
        }
        means.into_iter().map(|(name, (unit, mean))| (name.to_owned(), (unit, mean.value())))
    }

    pub fn of_places(&self) -> impl Iterator<Item = (&str, &str, Unit, f64)> {
        self.means.iter().filter_map(|((place, name), (unit, mean))| {
            Some((place.as_deref()?, &**name, *unit, mean.value()))
        })
    }
}
