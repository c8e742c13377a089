//! How far the ranking would move with other instances, or with more repeats.

use anyhow::Result;
use itertools::Itertools;

use super::sparse::SparseMap;
use super::{Analysis, advice};
use crate::stats::bootstrap::{RESAMPLES, resample};
use crate::stats::describe::standard_deviation;
use crate::wording::{count, excerpt, list};

/// Twice as many are resampled as are reported, so that the last ones reported can fall in rank.
const REPORTED: usize = 100;

pub struct Stability {
    pub group: u32,
    pub mean_share: f64,
    /// The 95% intervals of its rank and of its mean share.
    pub ranks: [usize; 2],
    pub means: [f64; 2],
    pub instance_sd: f64,
    pub repeat_sd: f64,
}

/// Hottest first.
pub fn resample_ranking(analysis: &Analysis) -> Result<Vec<Stability>> {
    let n = analysis.at_least(4, "a bootstrap")?.len();
    let ranked = analysis.ranking()?.groups.iter().take(2 * REPORTED).collect_vec();
    let groups = ranked.iter().map(|ranked| ranked.group).collect_vec();
    let shares: Vec<Vec<f32>> = analysis.map_instances(analysis.instances()?, |_, profile| {
        groups.iter().map(|&group| profile.of(group).share as f32).collect()
    })?;
    let repeat_deviations = between_repeats(analysis, &groups)?;
    analysis.note(format!("95% intervals from {RESAMPLES} seeded resamples of the {n} instances"));
    let rows = resample(&shares).into_iter().enumerate().take(REPORTED).map(|(column, spread)| {
        Stability {
            group: groups[column],
            mean_share: ranked[column].mean_share,
            ranks: spread.rank,
            means: spread.mean,
            instance_sd: standard_deviation(
                &shares.iter().map(|row| f64::from(row[column])).collect_vec(),
            ),
            repeat_sd: repeat_deviations[column],
        }
    });
    let rows = rows.collect_vec();
    analysis.conclude(sentence(analysis, &rows)?);
    Ok(rows)
}

fn sentence(analysis: &Analysis, rows: &[Stability]) -> Result<String> {
    let named = |group| Ok(excerpt(&analysis.name(group)?));
    let (first, rivals) = (named(rows[0].group)?, advice::rivals(analysis, 0, |_| Ok(true))?);
    if !rivals.is_empty() {
        let rivals: Vec<String> = rivals.into_iter().map(named).collect::<Result<_>>()?;
        let is_noisy = rows[0].repeat_sd > 0.7 * rows[0].instance_sd;
        return Ok(format!(
            "The first place of {first} is tied within noise with {}; more instances{} would settle it.",
            list(rivals, 3),
            if is_noisy { " or repeats" } else { "" }
        ));
    }
    let is_settled = |(rank, own): &(usize, &Stability)| own.ranks == [*rank; 2];
    Ok(match (1..).zip(rows).take_while(is_settled).count() {
        settled if settled == rows.len() => format!(
            "{first} is first, and all {} would hold on other such instances.",
            count(settled, "rank")
        ),
        0 | 1 => format!("{first} is first, but other instances could change the order after it."),
        settled => format!(
            "{first} is first, and the first {settled} ranks would hold on other such instances."
        ),
    })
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
