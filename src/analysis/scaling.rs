//! Power laws of each function's time in a feature.

use anyhow::{Result, bail};

use super::Analysis;
use super::sparse::SparseMap;
use crate::campaign::run::STATUS_OK;
use crate::stats::estimate::{Interval, Moments};
use crate::wording::count;

const MIN_INSTANCES: usize = 4;

/// time = constant * feature ^ exponent, for one group.
pub struct PowerLaw {
    pub group: u32,
    pub mean_share: f64,
    pub n: usize,
    pub exponent: Interval,
    pub r_squared: f64,
}

pub fn fit(analysis: &Analysis, feature: &str) -> Result<Vec<PowerLaw>> {
    let instances = analysis.at_least(MIN_INSTANCES, "a power law")?;
    let feature = analysis.feature(feature)?;
    let Some(sizes) = feature.numbers() else {
        bail!(
            "`{}` is not a number\n  fix: for categories, ask `by-feature` or `correlate`",
            feature.name
        );
    };
    let ranking = analysis.ranking()?;
    if ranking.total_weight.is_none() {
        bail!(
            "the runs are weighed by different metrics, which share no scale\n  fix: select runs of one kind with --config or --where"
        );
    }
    let unusable = sizes.iter().filter(|size| !size.is_some_and(|size| size > 0.0)).count();
    if unusable > 0 {
        analysis.note(format!(
            "left out for lack of a positive `{}`: {}",
            feature.name,
            count(unusable, "instance")
        ));
    }
    let unfinished = instances
        .iter()
        .flat_map(|instance| instance.iter())
        .filter(|run| run.status != STATUS_OK)
        .count();
    if unfinished > 0 {
        analysis.note(format!("{} did not finish, which flattens the slopes; leave them out with --where \"status = 'ok'\"", count(unfinished, "run")));
    }
    let (mut fits, mut sizes) = (SparseMap::<Moments>::default(), sizes.into_iter());
    analysis.each_instance(|_, profile| {
        let Some(log_size) = sizes.next().flatten().filter(|size| *size > 0.0).map(f64::ln) else {
            return;
        };
        for (group, _) in profile.usage.iter() {
            profile
                .known(group)
                .inspect(|(_, weight)| fits.entry(group).add_pair(log_size, weight.ln()));
        }
    })?;
    let rows = ranking.groups.iter().filter_map(|ranked| {
        let fit = fits.get(ranked.group).filter(|fit| fit.n >= MIN_INSTANCES)?;
        let (group, mean_share) = (ranked.group, ranked.mean_share);
        Some(PowerLaw {
            group,
            mean_share,
            n: fit.n,
            exponent: fit.slope()?,
            r_squared: fit.r_squared(),
        })
    });
    let rows: Vec<PowerLaw> = rows.collect();
    if rows.is_empty() {
        bail!(
            "no function appears on {MIN_INSTANCES} instances that differ in `{}`\n  fix: profile more sizes, and load their features",
            feature.name
        );
    }
    Ok(rows)
}
