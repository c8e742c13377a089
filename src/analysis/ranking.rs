//! Every group's shares across the instances, hottest first, and finding a group by its name.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::groups::{By, Label, UNKNOWN_FILE};
use super::selection::FEW_SAMPLES;
use super::sparse::SparseMap;
use super::{Analysis, cached};
use crate::stats::describe::quantile;
use crate::store::Weights;
use crate::wording::{count, excerpt, list, suggestion};

/// How many of the hottest functions are checked for getting most of their share from short runs.
const CHECKED_FOR_NOISE: usize = 10;

#[derive(Default)]
pub struct Ranked {
    pub group: u32,
    pub mean_share: f64,
    pub weight: f64,
    pub cpu_time: f64,
    /// The part of the mean share that comes from short instances.
    noisy_share: f64,
}

/// By run id, weights of only some keys, to use in place of the run's own.
pub(super) type Narrowed = foldhash::HashMap<i64, Weights>;

pub struct Ranking {
    pub groups: Vec<Ranked>,
    pub instances: usize,
    /// `None` if the runs are weighed in different units, which do not add.
    pub total_weight: Option<f64>,
    pub has_cpu_time: bool,
    /// Each key that has weight and its group, in order of key.
    pub(super) keys: Vec<(usize, u32)>,
    pub(super) narrowed: Narrowed,
}

/// How one group's share varies over the instances.
pub struct Spread {
    pub median_share: f64,
    pub max_share: f64,
    pub hot_in: usize,
    pub seen_in: usize,
}

/// A share that equals a threshold but for rounding has reached it.
pub fn reaches(share: f64, threshold: f64) -> bool {
    share >= threshold * (1.0 - 1e-12)
}

impl Ranking {
    pub fn total_share(&self, ranked: &Ranked) -> Option<f64> {
        self.total_weight.map(|total| ranked.weight / total)
    }
}

impl Analysis {
    pub fn ranking(&self) -> Result<&Ranking> {
        cached(&self.ranking, || self.noted(self.rank(Narrowed::default())?))
    }

    /// A group is hot on an instance where its share reaches `threshold`.
    pub fn spreads(
        &self,
        ranking: &Ranking,
        ranked: &[Ranked],
        threshold: f64,
    ) -> Result<Vec<Spread>> {
        let (groups, all) =
            (ranked.iter().map(|own| own.group).collect_vec(), self.instances()?.len());
        let spread = |mut shares: Vec<f64>| {
            let hot_in = shares.iter().filter(|share| reaches(**share, threshold)).count();
            let seen_in = shares.len();
            Spread {
                hot_in: if threshold > 0.0 { hot_in } else { all },
                seen_in,
                max_share: shares.iter().copied().fold(0.0, f64::max),
                median_share: quantile(&mut shares, all - seen_in, 0.5),
            }
        };
        let shares = self.map_shares(ranking, &groups, |_, _, usage| usage.share)?;
        Ok(shares.into_iter().map(spread).collect())
    }

    pub(super) fn rank(&self, narrowed: Narrowed) -> Result<Ranking> {
        let instances = self.instances()?;
        let (mut sums, mut keys) = (SparseMap::<Ranked>::default(), Vec::new());
        for of_runs in self.sum_by_key(instances, &narrowed)? {
            for (key, share, weight) in of_runs.iter() {
                let group = self.group_of_key(key)?;
                let ranked = sums.entry(group);
                ranked.mean_share += share;
                ranked.noisy_share += if of_runs.is_short { share } else { 0.0 };
                ranked.weight += weight;
                ranked.cpu_time += if of_runs.is_timed { weight } else { 0.0 };
                keys.push((key, group));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        let mut groups: Vec<Ranked> =
            sums.into_entries().map(|(group, ranked)| Ranked { group, ..ranked }).collect();
        self.sort_hottest_first(&mut groups, |ranked| (ranked.group, ranked.mean_share))?;
        let has_no_file =
            |own: &Ranked| self.label(own.group).is_ok_and(|own| own.name() == UNKNOWN_FILE);
        if self.by == By::File && groups.iter().all(has_no_file) {
            bail!(
                "no selected report names source files\n  fix: build with -g and load `vtune -report hotspots`, which has a `Source File` column"
            );
        }
        let runs = || instances.iter().flat_map(|instance| instance.iter());
        let units: Vec<&str> = runs().map(|run| run.weight_metric.as_str()).unique().collect();
        if units.len() > 1 {
            self.note(format!(
                "the runs are weighed by different metrics ({}), so there is no total share, and CPU time covers only the runs that have it",
                list(&units, 4)
            ));
        }
        let total_weight = (units.len() == 1).then(|| runs().map(|run| run.weight).sum());
        Ok(Ranking {
            groups,
            instances: instances.len(),
            total_weight,
            has_cpu_time: runs().any(|run| run.is_timed()),
            keys,
            narrowed,
        })
    }

    pub(super) fn noted(&self, ranking: Ranking) -> Result<Ranking> {
        self.note_short_instances(&ranking).map(|()| ranking)
    }

    fn note_short_instances(&self, ranking: &Ranking) -> Result<()> {
        let short: Vec<&str> = self
            .instances()?
            .iter()
            .filter(|instance| instance.is_short())
            .map(|instance| instance.name())
            .collect();
        if short.is_empty() {
            return Ok(());
        }
        let mut note = format!(
            "too short to trust, with under {FEW_SAMPLES} samples: {} of {} ({})",
            short.len(),
            count(ranking.instances, "instance"),
            list(&short, 4)
        );
        let leans = |ranked: &&Ranked| ranked.noisy_share > 0.5 * ranked.mean_share;
        let leaning = ranking
            .groups
            .iter()
            .take(CHECKED_FOR_NOISE)
            .filter(leans)
            .map(|ranked| Ok(excerpt(self.label(ranked.group)?.name())))
            .collect::<Result<Vec<_>>>()?;
        if !leaning.is_empty() && short.len() < ranking.instances {
            note += &format!("; most of the share of {} comes from there", list(leaning, 3));
        }
        self.note(note);
        Ok(())
    }

    pub fn find_function(&self, name: &str) -> Result<u32> {
        let groups = self.ranking()?.groups.iter().map(|ranked| ranked.group);
        let by_name = cached(&self.groups_by_name, || {
            let mut by_name: HashMap<String, Vec<u32>> = HashMap::new();
            for group in groups.clone() {
                let label = self.label(group)?;
                for name in [label.name().to_owned(), label.qualified()].into_iter().dedup() {
                    by_name.entry(name).or_default().push(group);
                }
            }
            Ok(by_name)
        })?;
        match by_name.get(name).map(Vec::as_slice) {
            Some([only]) => Ok(*only),
            _ => self.find_among(name, groups),
        }
    }

    /// The group of exactly that name, else the only one whose name contains it.
    pub fn find_among(&self, name: &str, groups: impl Iterator<Item = u32>) -> Result<u32> {
        let labels: Vec<(u32, Label)> =
            groups.map(|group| Ok((group, self.label(group)?))).collect::<Result<_>>()?;
        let mut found = labels
            .iter()
            .filter(|(_, label)| label.name() == name || label.qualified() == name)
            .collect_vec();
        if found.is_empty() {
            found = labels.iter().filter(|(_, label)| label.name().contains(name)).collect();
        }
        match found[..] {
            [(group, _)] => Ok(*group),
            [] => {
                let nearest = suggestion(
                    name,
                    labels.iter().flat_map(|(_, label)| {
                        [label.name(), label.name().rsplit("::").next().unwrap_or_default()]
                    }),
                );
                bail!(
                    "no function with samples has `{name}` in its name{nearest}\n  fix: `hotspotdb query top` lists them; one that only calls others needs --inclusive"
                )
            }
            _ => {
                let candidates = found
                    .iter()
                    .take(20)
                    .map(|(_, label)| format!("\n    {}", label.qualified()))
                    .join("");
                bail!(
                    "`{name}` could be {} functions; the hottest are:{candidates}\n  fix: give one of these, or fold builds together with --by name",
                    found.len()
                )
            }
        }
    }
}
