//! Which instances have like profiles, by the L1 distance between their share vectors.

use anyhow::Result;
use itertools::Itertools;

use super::{Arguments, ComputedTable, Rows, at_least, percent};
use crate::analysis::Analysis;
use crate::answer::Row;
use crate::row;
use crate::stats::describe::median;
use crate::stats::medoids::{Candidates, MAX_CANDIDATES, distance};

/// 48 MB of shares. Past that, the coldest functions count as one.
const MAX_CELLS: usize = 12_000_000;
const MAX_CLUSTERS_TRIED: usize = 8;
/// Below this mean silhouette, groups are conventionally taken to be artificial.
const WEAK_SILHOUETTE: f64 = 0.25;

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
    let vectors = analysis.map_instances(|_, profile| {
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

/// The column in which `vector` most exceeds `usual`, of the first `width`.
fn most_above(vector: &[f32], usual: &[f32], width: usize) -> usize {
    (0..width)
        .min_by(|&a, &b| (usual[a] - vector[a]).total_cmp(&(usual[b] - vector[b])))
        .unwrap_or(0)
}

pub const INSTANCE_CLUSTERS: ComputedTable = ComputedTable {
    name: "instance_clusters",
    arguments: &["count"],
    columns: "function, module, share, mean_share, instance, medoid, distance",
    about: "Each instance's medoid, of `count` or of the best number, and the function that marks its cluster.",
    rows: Rows::All(instance_clusters),
};

fn instance_clusters(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let asked = arguments.number(0, 0.0)? as usize;
    let instances = if asked == 0 {
        at_least(analysis, 4, "finding clusters")?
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
    let counts =
        if asked == 0 { 2..=MAX_CLUSTERS_TRIED.min(vectors.len() / 2) } else { asked..=asked };
    let (medoids, silhouette) = counts
        .map(|count| candidates.medoids(count))
        .min_by(|a, b| b.1.total_cmp(&a.1))
        .unwrap_or_default();
    let clustering = candidates.assign(medoids);
    let members = clustering
        .nearest
        .iter()
        .zip(&vectors)
        .map(|((cluster, _), vector)| (*cluster, vector))
        .into_group_map();
    let overall = weighted_sum(vectors.iter().map(|vector| (vector, 1.0 / vectors.len() as f64)));
    if asked == 0 {
        let verdict = if silhouette < WEAK_SILHOUETTE {
            ", so the instances form no clear groups"
        } else {
            ""
        };
        analysis.note(format!(
            "the best split, into {}, has a mean silhouette of {silhouette:.2}{verdict}",
            members.len()
        ));
    } else {
        let stand_in = weighted_sum(clustering.nearest.iter().map(|(cluster, _)| {
            (&vectors[clustering.medoids[*cluster]], 1.0 / vectors.len() as f64)
        }));
        let worst = stand_in
            .iter()
            .zip(&overall)
            .map(|(a, b)| f64::from((a - b).abs()))
            .fold(0.0, f64::max);
        analysis.note(format!("weighted, the medoids give every function's mean share over the {} instances to within {}", vectors.len(), percent(worst)));
    }
    let mark = |members: &Vec<&Vec<f32>>| {
        let centre =
            weighted_sum(members.iter().map(|&vector| (vector, 1.0 / members.len() as f64)));
        let column = most_above(&centre, &overall, groups.len());
        analysis
            .labelled(groups[column], row![f64::from(centre[column]), f64::from(overall[column])])
    };
    let marks: std::collections::HashMap<usize, Row> =
        members.iter().map(|(cluster, members)| (*cluster, mark(members))).collect();
    let rows = instances.iter().zip(&clustering.nearest).map(|(instance, (cluster, distance))| {
        [
            marks[cluster].clone(),
            row![instance.name(), instances[clustering.medoids[*cluster]].name(), *distance],
        ]
        .concat()
    });
    Ok(rows.collect())
}

pub const INSTANCE_DISTANCES: ComputedTable = ComputedTable {
    name: "instance_distances",
    arguments: &[],
    columns: "function, module, share, median_share, instance, distance, noise, samples",
    about: "Each instance's distance from the median profile, the part that sampling would explain, and the function most above its median.",
    rows: Rows::All(instance_distances),
};

fn instance_distances(analysis: &Analysis, _: Arguments<'_>) -> Result<Vec<Row>> {
    let instances = at_least(analysis, 5, "finding outliers")?;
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
        let column = most_above(vector, &usual, groups.len());
        let figures = row![
            f64::from(vector[column]),
            f64::from(usual[column]),
            instance.name(),
            distance(vector, &usual),
            noise,
            samples.round() as usize
        ];
        analysis.labelled(groups[column], figures)
    });
    Ok(rows.collect())
}
