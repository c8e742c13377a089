//! How far the ranking would move with other instances, or with more repeats.

use anyhow::Result;
use itertools::Itertools;

use super::ranking::Ranking;
use super::ties::tied_with;
use super::usage::map_instances;
use crate::analysis::notes::{Note, Noted, Notes};
use crate::analysis::selection::instances::Instance;
use crate::analysis::source::{Source, weights};
use crate::analysis::sparse::SparseMap;
use crate::stats::bootstrap::resample;
use crate::stats::describe::standard_deviation;

pub const MIN_INSTANCES: usize = 4;
/// Twice as many are resampled as are reported, so that the last ones reported can fall in rank.
const REPORTED: usize = 100;

pub struct Resampled {
    pub group: u32,
    /// From 1.
    pub rank: usize,
    pub mean_share: f64,
    /// The 95% intervals of its rank and of its mean share.
    pub ranks: [usize; 2],
    pub means: [f64; 2],
    pub instance_sd: f64,
    pub repeat_sd: f64,
    pub instances: usize,
}

pub struct Stability {
    /// Hottest first.
    pub groups: Vec<Resampled>,
    pub first: String,
    pub tied_with_first: Vec<String>,
    /// Whether repeats vary about as much as instances do, for the first group.
    pub are_repeats_noisy: bool,
    /// How many ranks from the top are the same in nearly all resamples.
    pub settled_ranks: usize,
}

pub fn resample_ranking(source: &Source, ranking: &Ranking) -> Result<Noted<Stability>> {
    let (instances, hottest) = (&ranking.instances, ranking.hottest(2 * REPORTED));
    let shares: Vec<Vec<f32>> = map_instances(source, instances, |_, profile| {
        hottest.iter().map(|&group| profile.of(group).share as f32).collect()
    })?;
    let (repeat_deviations, mut notes) =
        (between_repeats(source, instances, &hottest)?, Notes::default());
    notes.push_if(repeat_deviations.is_none(), Note::NoRepeats);
    notes.push(Note::Resampled { instances: instances.len() });
    let resampled = resample(&shares).into_iter().enumerate().take(REPORTED);
    let groups = resampled.map(|(column, intervals)| Resampled {
        group: hottest[column],
        rank: column + 1,
        mean_share: ranking.groups[column].mean_share,
        ranks: intervals.rank,
        means: intervals.mean,
        instance_sd: standard_deviation(
            &shares.iter().map(|row| f64::from(row[column])).collect_vec(),
        ),
        repeat_sd: repeat_deviations.as_ref().map_or(f64::NAN, |deviations| deviations[column]),
        instances: instances.len(),
    });
    let groups = groups.collect_vec();
    let tied = tied_with(source, ranking, 0)?;
    Ok(notes.with(Stability {
        first: source.name(groups[0].group)?,
        tied_with_first: tied.into_iter().map(|group| source.name(group)).try_collect()?,
        are_repeats_noisy: groups[0].repeat_sd > 0.7 * groups[0].instance_sd,
        settled_ranks: groups.iter().take_while(|group| group.ranks == [group.rank; 2]).count(),
        groups,
    }))
}

/// The pooled standard deviation of each group's share between the repeats of one instance and
/// config, if there are any.
fn between_repeats(
    source: &Source,
    instances: &[Instance],
    groups: &[u32],
) -> Result<Option<Vec<f64>>> {
    let (mut squares, mut all_degrees) = (vec![0.0; groups.len()], 0.0);
    let mut run_weights = SparseMap::default();
    let by_config =
        instances.iter().flat_map(|runs| runs.chunk_by(|a, b| a.key.config == b.key.config));
    for repeats in by_config.filter(|repeats| repeats.len() > 1) {
        let mut shares = vec![Vec::new(); groups.len()];
        for run in repeats {
            weights::read_run(source, run, &mut run_weights)?;
            for (shares, &group) in shares.iter_mut().zip(groups) {
                shares.push(run_weights.value(group) / run.weight);
            }
        }
        let degrees = (repeats.len() - 1) as f64;
        for (sum, shares) in squares.iter_mut().zip(&shares) {
            *sum += standard_deviation(shares).powi(2) * degrees;
        }
        all_degrees += degrees;
    }
    Ok((all_degrees > 0.0).then(|| squares.iter().map(|sum| (sum / all_degrees).sqrt()).collect()))
}
