//! How far the ranking would move with other instances, or with more repeats.

use anyhow::Result;
use itertools::Itertools;

use super::{Arguments, ComputedTable, Rows, at_least};
use crate::analysis::Analysis;
use crate::analysis::sparse::SparseMap;
use crate::answer::Row;
use crate::row;
use crate::stats::bootstrap::{RESAMPLES, resample};
use crate::stats::describe::standard_deviation;

/// Twice as many are resampled as are reported, so that the last ones reported can fall in rank.
const REPORTED: usize = 100;

pub const RESAMPLED_SHARES: ComputedTable = ComputedTable {
    name: "resampled_shares",
    arguments: &[],
    columns: "function, module, rank, rank_low, rank_high, mean_share, low, high, instance_sd, repeat_sd, n",
    about: "Bootstrap intervals of the mean share and rank of the 100 hottest functions.",
    rows: Rows::All(resampled_shares),
};

fn resampled_shares(analysis: &Analysis, _: Arguments<'_>) -> Result<Vec<Row>> {
    let n = at_least(analysis, 4, "a bootstrap")?.len();
    let ranked = analysis.ranking()?.groups.iter().take(2 * REPORTED).collect_vec();
    let groups = ranked.iter().map(|ranked| ranked.group).collect_vec();
    let shares: Vec<Vec<f32>> = analysis.map_instances(|_, profile| {
        groups.iter().map(|&group| profile.of(group).share as f32).collect()
    })?;
    let repeat_deviations = between_repeats(analysis, &groups)?;
    analysis.note(format!("95% intervals from {RESAMPLES} seeded resamples of the {n} instances"));
    let rows = resample(&shares).into_iter().enumerate().take(REPORTED).map(|(column, spread)| {
        let between_instances =
            standard_deviation(&shares.iter().map(|row| f64::from(row[column])).collect_vec());
        let ([rank_low, rank_high], [low, high]) = (spread.rank, spread.mean);
        let figures = row![
            column + 1,
            rank_low,
            rank_high,
            ranked[column].mean_share,
            low,
            high,
            between_instances,
            repeat_deviations[column],
            n
        ];
        analysis.labelled(groups[column], figures)
    });
    Ok(rows.collect())
}

/// The pooled standard deviation of each group's share between repeats of one instance and config.
fn between_repeats(analysis: &Analysis, groups: &[u32]) -> Result<Vec<f64>> {
    let (mut squares, mut degrees, mut weights) =
        (vec![0.0; groups.len()], 0.0, SparseMap::default());
    let all_repeats = analysis
        .instances()?
        .iter()
        .flat_map(|instance| instance.chunk_by(|a, b| a.key.config == b.key.config));
    for repeats in all_repeats.filter(|repeats| repeats.len() > 1) {
        let mut shares = vec![Vec::new(); groups.len()];
        for run in repeats {
            analysis.run_weights(run, &mut weights)?;
            shares
                .iter_mut()
                .zip(groups)
                .for_each(|(shares, &group)| shares.push(weights.value(group) / run.weight));
        }
        let own_degrees = (repeats.len() - 1) as f64;
        squares
            .iter_mut()
            .zip(&shares)
            .for_each(|(sum, shares)| *sum += standard_deviation(shares).powi(2) * own_degrees);
        degrees += own_degrees;
    }
    if degrees == 0.0 {
        analysis.note("no run was repeated, so the noise between repeats is unknown; load repeats with {repeat} in --pattern");
    }
    Ok(squares.into_iter().map(|sum| (sum / degrees).sqrt()).collect())
}
