//! Groups vectors around the few that stand best for the others, by L1 distance.

use itertools::Itertools;
use kmedoids::arrayadapter::{ArrayAdapter, LowerTriangle};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::SEED;
use super::separation::{CHANCE_GAP, merge_inseparable};

/// Medoids are sought among a sample of this size, since the distances grow as its square.
pub const MAX_CANDIDATES: usize = 1000;
/// Fewer vectors have no spread to compare a gap with.
pub const SMALLEST_GROUP: usize = 3;
const MAX_GROUPS: usize = 8;
const MAX_PASSES: usize = 100;

pub fn distance(a: &[f32], b: &[f32]) -> f64 {
    // Separate sums let the compiler use vector instructions.
    const LANES: usize = 32;
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0f32; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        (0..LANES).for_each(|lane| sums[lane] += (a[lane] - b[lane]).abs());
    }
    sums.into_iter()
        .chain(a_rest.iter().zip(b_rest).map(|(a, b)| (a - b).abs()))
        .map(f64::from)
        .sum()
}

/// The distances from each vector to those before it, row after row.
fn lower_triangle(vectors: &[&[f32]]) -> Vec<f64> {
    // A band of rows stays in the cache while the columns pass by.
    const BAND: usize = 16;
    let band = |first: usize| {
        let rows = &vectors[first..vectors.len().min(first + BAND)];
        let mut distances = vec![Vec::new(); rows.len()];
        for (column, other) in vectors[..first + rows.len()].iter().enumerate() {
            let later = rows.iter().zip(&mut distances).skip((column + 1).saturating_sub(first));
            later.for_each(|(row, own)| own.push(distance(row, other)));
        }
        distances.concat()
    };
    // The last three tenths of the rows are half of the work.
    let starts = (0..vectors.len()).step_by(BAND).collect_vec();
    let (early, late) = starts.split_at(starts.len() * 7 / 10);
    let rows = |starts: &[usize]| starts.iter().copied().flat_map(band).collect_vec();
    std::thread::scope(|scope| {
        let late = scope.spawn(|| rows(late));
        [rows(early), late.join().expect("distances do not panic")].concat()
    })
}

pub struct Candidates<'v> {
    vectors: &'v [Vec<f32>],
    indices: Vec<usize>,
    distances: LowerTriangle<f64>,
}

pub struct Clustering {
    pub medoids: Vec<usize>,
    /// Each vector's position in `medoids`, and its distance from that medoid.
    pub nearest: Vec<(usize, f64)>,
    /// In place of a single group, those that gaps of the size seen would give among many vectors.
    pub possible_groups: usize,
}

impl<'v> Candidates<'v> {
    pub fn new(vectors: &'v [Vec<f32>]) -> Self {
        let size = vectors.len().min(MAX_CANDIDATES);
        let mut indices =
            rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(SEED), vectors.len(), size)
                .into_vec();
        indices.sort_unstable();
        let data = lower_triangle(&indices.iter().map(|&own| &*vectors[own]).collect_vec());
        Self { vectors, indices, distances: LowerTriangle { n: size, data } }
    }

    /// The best medoids near these, as positions among the candidates, and each candidate's group.
    fn refine(&self, mut medoids: Vec<usize>) -> (Vec<usize>, Vec<usize>) {
        let (_, groups, _, _): (f64, _, _, _) =
            kmedoids::fasterpam(&self.distances, &mut medoids, MAX_PASSES);
        (medoids, groups)
    }

    /// The greedy start for `count` medoids. Its first ones are the start for fewer.
    fn start(&self, count: usize) -> Vec<usize> {
        let (_, _, medoids): (f64, _, _) =
            kmedoids::pam_build(&self.distances, count.min(self.indices.len()));
        medoids
    }

    /// Up to `count` medoids.
    pub fn medoids(&self, count: usize) -> Vec<usize> {
        self.refine(self.start(count)).0.into_iter().map(|medoid| self.indices[medoid]).collect()
    }

    /// Of the splits with two groups that are large enough, the one with the best mean silhouette.
    fn best_split(&self) -> Option<(Vec<usize>, Vec<usize>)> {
        let start = self.start(MAX_GROUPS.min(self.indices.len() / 2));
        let splits = (2..=start.len()).map(|count| self.refine(start[..count].to_vec()));
        let large = |groups: &[usize]| {
            groups.iter().counts().values().filter(|size| **size >= SMALLEST_GROUP).count()
        };
        let scored = splits
            .filter(|(_, groups)| large(groups) > 1)
            .map(|own| (kmedoids::silhouette::<_, _, f64>(&self.distances, &own.1, false).0, own));
        scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|own| own.1)
    }

    /// The groups with clear gaps between them, which may be one. Each vector rests on its `samples`.
    pub fn natural(&self, samples: &[f64]) -> Clustering {
        let Some((medoids, groups)) = self.best_split() else {
            return self.assign(self.medoids(1));
        };
        let members = |group: usize| groups.iter().positions(move |own| *own == group);
        let large =
            (0..medoids.len()).filter(|&own| members(own).count() >= SMALLEST_GROUP).collect_vec();
        let vectors = |&group: &usize| {
            members(group)
                .map(|own| self.indices[own])
                .map(|own| (&*self.vectors[own], samples[own]))
                .collect()
        };
        let merge = |chance| merge_inseparable(large.iter().map(vectors).collect(), chance);
        let merged = merge(CHANCE_GAP);
        let possible = if merged.iter().all_equal() { &merge(0.0) } else { &merged };
        let possible_groups = possible.iter().unique().count();
        // A small group joins that of its nearest neighbour in a large one.
        let home = |medoid: &usize| {
            let homes = large
                .iter()
                .zip(&merged)
                .flat_map(|(&group, &home)| members(group).map(move |own| (own, home)));
            let distance = |own: &(usize, usize)| self.distances.get(*medoid, own.0);
            homes.min_by(|a, b| distance(a).total_cmp(&distance(b))).map_or(0, |own| own.1)
        };
        let homes = medoids.iter().map(home).collect_vec();
        let clusters = homes.iter().copied().unique().collect_vec();
        let centre = |&cluster: &usize| {
            let all = groups.iter().positions(|group| homes[*group] == cluster).collect_vec();
            let costs = all.iter().map(|&own| {
                (own, all.iter().map(|&other| self.distances.get(own, other)).sum::<f64>())
            });
            costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |own| self.indices[own.0])
        };
        let centres = clusters.iter().map(centre).collect_vec();
        let pieces = self.assign(medoids.iter().map(|&medoid| self.indices[medoid]).collect());
        let nearest = pieces.nearest.iter().zip(self.vectors).map(|((piece, _), vector)| {
            let cluster = clusters.iter().position(|own| *own == homes[*piece]).unwrap_or(0);
            (cluster, distance(vector, &self.vectors[centres[cluster]]))
        });
        Clustering { nearest: nearest.collect(), medoids: centres, possible_groups }
    }

    pub fn assign(&self, medoids: Vec<usize>) -> Clustering {
        let nearest = |vector: &Vec<f32>| {
            let distances =
                medoids.iter().map(|&medoid| distance(vector, &self.vectors[medoid])).enumerate();
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        let nearest = self.vectors.iter().map(nearest).collect();
        Clustering { nearest, possible_groups: medoids.len(), medoids }
    }
}
