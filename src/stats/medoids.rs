//! Groups vectors around the few that stand best for the others, by L1 distance.

use kmedoids::arrayadapter::LowerTriangle;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::SEED;

/// Medoids are sought among a sample of this size, since the distances grow as its square.
pub const MAX_CANDIDATES: usize = 1000;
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

pub struct Candidates<'v> {
    vectors: &'v [Vec<f32>],
    indices: Vec<usize>,
    distances: LowerTriangle<f64>,
}

pub struct Clustering {
    pub medoids: Vec<usize>,
    /// Each vector's position in `medoids`, and its distance from that medoid.
    pub nearest: Vec<(usize, f64)>,
}

impl<'v> Candidates<'v> {
    pub fn new(vectors: &'v [Vec<f32>]) -> Self {
        let size = vectors.len().min(MAX_CANDIDATES);
        let mut indices =
            rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(SEED), vectors.len(), size)
                .into_vec();
        indices.sort_unstable();
        let pairs = (0..size).flat_map(|row| (0..row).map(move |column| (row, column)));
        let data = pairs
            .map(|(row, column)| distance(&vectors[indices[row]], &vectors[indices[column]]))
            .collect();
        Self { vectors, indices, distances: LowerTriangle { n: size, data } }
    }

    /// Up to `count` medoids, and their mean silhouette: near 1 for tight groups far apart, and
    /// near 0 for no groups.
    pub fn medoids(&self, count: usize) -> (Vec<usize>, f64) {
        let (_, _, mut medoids): (f64, _, _) =
            kmedoids::pam_build(&self.distances, count.min(self.indices.len()));
        let (_, groups, _, _): (f64, _, _, _) =
            kmedoids::fasterpam(&self.distances, &mut medoids, MAX_PASSES);
        let silhouette = if medoids.len() > 1 {
            kmedoids::silhouette::<_, _, f64>(&self.distances, &groups, false).0
        } else {
            0.0
        };
        (medoids.into_iter().map(|medoid| self.indices[medoid]).collect(), silhouette)
    }

    pub fn assign(&self, medoids: Vec<usize>) -> Clustering {
        let nearest = |vector: &Vec<f32>| {
            let distances =
                medoids.iter().map(|&medoid| distance(vector, &self.vectors[medoid])).enumerate();
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        Clustering { nearest: self.vectors.iter().map(nearest).collect(), medoids }
    }
}
