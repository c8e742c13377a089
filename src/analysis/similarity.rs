//! Which instances have similar profiles, by the L1 distance between their share vectors.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::selection::Instance;
use super::{Analysis, percent};
use crate::stats::describe::median;
use crate::stats::medoids::{Candidates, MAX_CANDIDATES, SMALLEST_GROUP, distance};
use crate::wording::{counted, excerpt, list};

/// The vectors hold up to 48 MB of shares. Past that, the coldest functions count as one.
const MAX_CELLS: usize = 12_000_000;

/// The groups, hottest first, and each instance's shares of them followed by the remainder.
fn share_vectors(analysis: &Analysis) -> Result<(Vec<u32>, Vec<Vec<f32>>)> {
    let ranking = analysis.ranking()?;
    let groups = ranking
        .groups
        .iter()
        .take(MAX_CELLS / ranking.instances)
        .map(|ranked| ranked.group)
        .collect_vec();
    let is_cut = groups.len() < ranking.groups.len();
    if is_cut {
        analysis.note(format!("functions after the hottest {} count as one", groups.len()));
    }
    let vectors = analysis.map_instances(analysis.instances()?, |_, profile| {
        let shares = || groups.iter().map(|&group| profile.of(group).share);
        let remainder = if is_cut {
            profile.usage.iter().map(|(_, usage)| usage.share).sum::<f64>() - shares().sum::<f64>()
        } else {
            0.0
        };
        shares().chain([remainder]).map(|share| share as f32).collect()
    })?;
    Ok((groups, vectors))
}

fn weighted_sum<'v>(vectors: impl Iterator<Item = (&'v Vec<f32>, f64)>) -> Vec<f32> {
    let mut sums: Vec<f64> = Vec::new();
    for (vector, weight) in vectors {
        sums.resize(vector.len(), 0.0);
        sums.iter_mut().zip(vector).for_each(|(sum, share)| *sum += f64::from(*share) * weight);
    }
    sums.into_iter().map(|sum| sum as f32).collect()
}

/// The group whose share most exceeds its usual one.
#[derive(Clone, Copy)]
pub struct Marker {
    pub group: u32,
    pub share: f64,
    pub usual_share: f64,
}

fn marker(groups: &[u32], vector: &[f32], usual: &[f32]) -> Marker {
    let shortfall = |column: usize| usual[column] - vector[column];
    let column =
        (0..groups.len()).min_by(|&a, &b| shortfall(a).total_cmp(&shortfall(b))).unwrap_or(0);
    Marker {
        group: groups[column],
        share: vector[column].into(),
        usual_share: usual[column].into(),
    }
}

pub struct Membership<'a> {
    pub instance: &'a str,
    pub medoid: &'a str,
    pub distance: f64,
    /// Of the whole cluster, against the mean of all instances.
    pub marker: Marker,
}

/// Splits the instances into `count` clusters, or into those that are apart.
pub fn clusters(analysis: &Analysis, count: Option<usize>) -> Result<Vec<Membership<'_>>> {
    let instances = if count.is_none() {
        analysis.at_least(4, "finding clusters")?
    } else {
        analysis.instances()?
    };
    let (groups, vectors) = share_vectors(analysis)?;
    if vectors.len() > MAX_CANDIDATES {
        analysis.note(format!(
            "medoids are chosen among a seeded sample of {MAX_CANDIDATES} instances"
        ));
    }
    let candidates = Candidates::new(&vectors);
    let clustering = match count {
        Some(count) => candidates.assign(candidates.medoids(count)),
        None => candidates.natural(&instances.iter().map(Instance::samples).collect_vec()),
    };
    let members = clustering
        .nearest
        .iter()
        .zip(&vectors)
        .map(|((cluster, _), vector)| (*cluster, vector))
        .into_group_map();
    let overall = weighted_sum(vectors.iter().map(|vector| (vector, 1.0 / vectors.len() as f64)));
    if count.is_some() {
        let stand_in = weighted_sum(clustering.nearest.iter().map(|(cluster, _)| {
            (&vectors[clustering.medoids[*cluster]], 1.0 / vectors.len() as f64)
        }));
        let worst = stand_in
            .iter()
            .zip(&overall)
            .map(|(a, b)| f64::from((a - b).abs()))
            .fold(0.0, f64::max);
        analysis.conclude(format!(
            "Weighted by the instances nearest to them, {} every function's mean share of all {} to within {} points; a chosen --count does not show that groups exist.",
            counted(members.len(), "instance", "gives", "give"),
            vectors.len(),
            percent(worst).trim_end_matches('%')
        ));
    }
    let mark = |members: &Vec<&Vec<f32>>| {
        let centre =
            weighted_sum(members.iter().map(|&vector| (vector, 1.0 / members.len() as f64)));
        marker(&groups, &centre, &overall)
    };
    let markers: std::collections::HashMap<usize, Marker> =
        members.iter().map(|(cluster, members)| (*cluster, mark(members))).collect();
    if count.is_none() {
        let sizes = members.iter().map(|(cluster, own)| (own.len(), *cluster));
        let marked = sizes.sorted_by_key(|&(size, cluster)| (Reverse(size), cluster));
        let described = |(size, cluster): (usize, usize)| {
            let medoid = excerpt(instances[clustering.medoids[cluster]].name());
            let function = excerpt(&analysis.name(markers[&cluster].group)?);
            Ok(format!("{size} like {medoid} (more {function})"))
        };
        let described: Vec<_> = marked.map(described).collect::<Result<_>>()?;
        analysis.conclude(sentence(instances.len(), &described, clustering.possible_groups));
    }
    let rows = instances.iter().zip(&clustering.nearest).map(|(instance, (cluster, distance))| {
        Membership {
            instance: instance.name(),
            medoid: instances[clustering.medoids[*cluster]].name(),
            distance: *distance,
            marker: markers[cluster],
        }
    });
    Ok(rows.collect())
}

fn sentence(n: usize, clusters: &[String], possible: usize) -> String {
    match clusters.len() {
        1 if n < 2 * SMALLEST_GROUP => format!(
            "{n} instances are too few to show groups, which need {SMALLEST_GROUP} members each; more instances would settle it."
        ),
        1 if possible > 1 => format!(
            "The {n} instances may form {possible} groups, but chance can leave such gaps among so few; more instances would settle it, and --count {possible} splits them all the same."
        ),
        1 => format!(
            "The {n} instances show no separate groups, since no split into at least {SMALLEST_GROUP} each leaves a clear gap; `outliers` finds fewer, and --count splits them all the same."
        ),
        groups => {
            format!("The {n} instances form {groups} separate groups: {}.", list(clusters, 4))
        }
    }
}

/// How far one instance is from the median profile.
pub struct Distance<'a> {
    pub instance: &'a Instance,
    pub distance: f64,
    /// The distance that sampling alone would give.
    pub noise: f64,
    pub marker: Marker,
}

pub fn distances(analysis: &Analysis) -> Result<Vec<Distance<'_>>> {
    let instances = analysis.at_least(5, "finding outliers")?;
    let (groups, vectors) = share_vectors(analysis)?;
    let median_of = |column: usize| {
        median(&mut vectors.iter().map(|vector| f64::from(vector[column])).collect_vec()) as f32
    };
    let usual = (0..=groups.len()).map(median_of).collect_vec();
    let rows = instances.iter().zip(&vectors).map(|(instance, vector)| {
        let samples = instance.samples();
        // The mean absolute error of a binomial share, which for a rare function is at most twice the share.
        let error = |(own, usual): (&f32, &f32)| {
            let share = f64::from(own + usual) / 2.0;
            (2.0 * share * (1.0 - share).max(0.0) / (std::f64::consts::PI * samples))
                .sqrt()
                .min(2.0 * share)
        };
        let noise: f64 = vector.iter().zip(&usual).map(error).sum();
        Distance {
            instance,
            distance: distance(vector, &usual),
            noise,
            marker: marker(&groups, vector, &usual),
        }
    });
    Ok(rows.collect())
}
