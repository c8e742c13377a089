//! Whether groups of share vectors are apart, or are only a spread that has been cut.

use itertools::Itertools;

use super::moments::Moments;

/// An even spread that is cut in two leaves 3.5 standard deviations between the halves.
const LEAST_GAP: f64 = 4.0;
/// Chance adds to that up to this, over the number of members.
pub const CHANCE_GAP: f64 = 30.0;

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
/// deviations. Each vector is projected on the line that the others give, since in many dimensions
/// its own noise would pull the line towards it.
fn separation(groups: [&Members<'_>; 2], centres: [&[f64]; 2]) -> f64 {
    let line = centres[1].iter().zip(centres[0]).map(|(b, a)| b - a).collect_vec();
    let length: f64 = line.iter().map(|own| own * own).sum();
    let [a, b] = [0, 1].map(|side| {
        // Leaving a vector out moves its centre away by `pull` times the offset between them.
        let (pull, outwards) = (1.0 / (groups[side].len() - 1) as f64, [-1.0, 1.0][side]);
        let position = |&(vector, _): &(&[f32], f64)| {
            let (mut along, mut square) = (0.0, 0.0);
            for ((share, centre), step) in vector.iter().zip(centres[side]).zip(&line) {
                let offset = f64::from(*share) - centre;
                (along, square) = (along + outwards * offset * step, square + offset * offset);
            }
            let own_length = (length - 2.0 * pull * along + pull * pull * square).sqrt();
            let from_centre = (1.0 + pull) * (along - pull * square) / own_length.max(1e-12);
            outwards * (own_length / 2.0 + from_centre)
        };
        groups[side].iter().map(position).collect::<Moments>().sample()
    });
    // Short runs have few possible profiles, so they can agree better than sampling allows.
    let sampling = |side: usize| {
        let moment = |power| line.iter().zip(centres[side]).map(move |(x, p)| x.powi(power) * p);
        let of_one = (moment(2).sum::<f64>() - moment(1).sum::<f64>().powi(2)) / length;
        groups[side].iter().map(|(_, samples)| of_one / samples).sum::<f64>()
    };
    let pooled = (a.squares + b.squares) / (a.n + b.n - 2.0);
    let variance = pooled.max((sampling(0) + sampling(1)) / (a.n + b.n)).max(1e-12);
    if length > 0.0 { (b.mean - a.mean) / variance.sqrt() } else { 0.0 }
}

/// Merges the least separated groups until all are apart, and gives each one's final group, named by
/// the first that it took in. A group needs at least two members.
pub fn merge_inseparable(mut groups: Vec<Members<'_>>, chance_gap: f64) -> Vec<usize> {
    let mut homes = (0..groups.len()).collect_vec();
    let mut centres = groups.iter().map(centre).collect_vec();
    let mut known = std::collections::HashMap::new();
    loop {
        let mut clearance = |a: usize, b: usize| {
            *known.entry([a, b]).or_insert_with(|| {
                let needed = LEAST_GAP + chance_gap / (groups[a].len() + groups[b].len()) as f64;
                separation([&groups[a], &groups[b]], [&centres[a], &centres[b]]) / needed
            })
        };
        let left = (0..homes.len()).filter(|&group| homes[group] == group).collect_vec();
        let pairs =
            left.iter().flat_map(|&b| left.iter().filter(move |&&a| a < b).map(move |&a| (a, b)));
        let nearest =
            pairs.map(|(a, b)| (clearance(a, b), a, b)).min_by(|x, y| x.0.total_cmp(&y.0));
        let Some((_, a, b)) = nearest.filter(|own| own.0 <= 1.0) else { return homes };
        let taken = std::mem::take(&mut groups[b]);
        groups[a].extend(taken);
        centres[a] = centre(&groups[a]);
        known.retain(|pair, _| !pair.contains(&a));
        homes.iter_mut().filter(|home| **home == b).for_each(|home| *home = a);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn in_one_dimension_it_is_the_gap_between_the_means_over_the_deviation() {
        let vectors = [0.125f32, 0.25, 0.375, 0.625, 0.75, 0.875].map(|own| [own]);
        let [a, b]: [Members<'_>; 2] = [0, 3]
            .map(|first| vectors[first..first + 3].iter().map(|own| (&own[..], 1e9)).collect());
        // Without a point, the middle between the centres moves away by a quarter of its offset.
        assert_close(separation([&a, &b], [&centre(&a), &centre(&b)]), 0.5 / (1.25 * 0.125));
    }
}
