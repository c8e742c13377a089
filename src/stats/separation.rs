//! Whether groups of share vectors are separate clusters, or pieces of one continuous population.

use std::collections::HashMap;

use itertools::Itertools;

use super::describe::dot;
use super::estimate::Sample;
use super::moments::Moments;

/// Two groups with m members in all are separate if their distance, in standard deviations, exceeds
/// `MIN_GAP` + `SMALL_SAMPLE_GAP` / m. The halves of a uniform distribution are 3.5 apart.
const MIN_GAP: f64 = 4.0;
pub const SMALL_SAMPLE_GAP: f64 = 30.0;

/// A group's vectors, each with the number of samples behind it.
pub type Members<'v> = Vec<(&'v [f32], f64)>;

fn centre(members: &Members<'_>) -> Vec<f64> {
    let mut sums = vec![0.0; members[0].0.len()];
    for (vector, _) in members {
        sums.iter_mut().zip(*vector).for_each(|(sum, share)| *sum += f64::from(*share));
    }
    sums.into_iter().map(|sum| sum / members.len() as f64).collect()
}

/// The distance between two groups along the line through their centres, in pooled standard
/// deviations (Cohen's d).
fn separation(groups: [&Members<'_>; 2], centres: [&[f64]; 2]) -> f64 {
    let line = centres[1].iter().zip(centres[0]).map(|(b, a)| b - a).collect_vec();
    let a = project(groups[0], centres[0], &line, -1.0);
    let b = project(groups[1], centres[1], &line, 1.0);
    let pooled = (a.squares + b.squares) / (a.n + b.n - 2.0);
    // Short runs have few possible profiles, so they can agree better than sampling allows.
    let [noise_a, noise_b] =
        [0, 1].map(|side| sampling_variance(groups[side], centres[side], &line));
    let variance = pooled.max((noise_a + noise_b) / (a.n + b.n)).max(1e-12);
    if dot(&line, &line) > 0.0 { (b.mean - a.mean) / variance.sqrt() } else { 0.0 }
}

/// The members' positions along `line`, from its midpoint. `side` is −1 if `centre` is the line's
/// start, and 1 if it is its end. Each member is left out of the line on which it is projected,
/// since in many dimensions its noise would turn the line towards it.
fn project(members: &Members<'_>, centre: &[f64], line: &[f64], side: f64) -> Sample {
    let squared_length = dot(line, line);
    // Leaving a vector out moves the centre by −shift × (vector − centre).
    let shift = 1.0 / (members.len() - 1) as f64;
    let position = |&(vector, _): &(&[f32], f64)| {
        let (mut along, mut square) = (0.0, 0.0);
        for ((share, centre), step) in vector.iter().zip(centre).zip(line) {
            let offset = f64::from(*share) - centre;
            (along, square) = (along + side * offset * step, square + offset * offset);
        }
        let length = (squared_length - 2.0 * shift * along + shift * shift * square).sqrt();
        let from_centre = (1.0 + shift) * (along - shift * square) / length.max(1e-12);
        side * (length / 2.0 + from_centre)
    };
    members.iter().map(position).collect::<Moments>().sample()
}

/// The multinomial variance of a position along `line`, summed over the members. With the shares p
/// of `centre` and the unit vector u along the line, a member's is (Σ u²p − (Σ up)²) / samples.
fn sampling_variance(members: &Members<'_>, centre: &[f64], line: &[f64]) -> f64 {
    let moment = |power| line.iter().zip(centre).map(|(u, p)| u.powi(power) * p).sum::<f64>();
    let per_sample = (moment(2) - moment(1).powi(2)) / dot(line, line);
    members.iter().map(|(_, samples)| per_sample / samples).sum()
}

/// Agglomerative clustering: merges the least separated pair of groups until all are separate.
/// Returns each group's cluster, as the index of its first group. A group needs at least two members.
pub fn merge_inseparable(mut groups: Vec<Members<'_>>, small_sample_gap: f64) -> Vec<usize> {
    let mut clusters = (0..groups.len()).collect_vec();
    let mut centres = groups.iter().map(centre).collect_vec();
    let mut cache = HashMap::new();
    loop {
        let mut relative_gap = |a: usize, b: usize| {
            *cache.entry([a, b]).or_insert_with(|| {
                let needed =
                    MIN_GAP + small_sample_gap / (groups[a].len() + groups[b].len()) as f64;
                separation([&groups[a], &groups[b]], [&centres[a], &centres[b]]) / needed
            })
        };
        let remaining = || (0..clusters.len()).filter(|&group| clusters[group] == group);
        let pairs =
            remaining().flat_map(|b| remaining().take_while(move |&a| a < b).map(move |a| (a, b)));
        let gaps = pairs.map(|(a, b)| (relative_gap(a, b), a, b));
        let nearest = gaps.min_by(|(gap, ..), (other, ..)| gap.total_cmp(other));
        let Some((..=1.0, a, b)) = nearest else { return clusters };
        let absorbed = std::mem::take(&mut groups[b]);
        groups[a].extend(absorbed);
        centres[a] = centre(&groups[a]);
        cache.retain(|pair, _| !pair.contains(&a));
        clusters.iter_mut().filter(|cluster| **cluster == b).for_each(|cluster| *cluster = a);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn in_one_dimension_it_is_the_gap_between_the_means_over_the_deviation() {
        let vectors = [0.125f32, 0.25, 0.375, 0.625, 0.75, 0.875].map(|share| [share]);
        let [a, b]: [Members<'_>; 2] = [0, 3]
            .map(|first| vectors[first..first + 3].iter().map(|row| (&row[..], 1e9)).collect());
        // Without a point, the middle between the centres moves away by a quarter of its offset.
        assert_close(separation([&a, &b], [&centre(&a), &centre(&b)]), 0.5 / (1.25 * 0.125));
    }
}
