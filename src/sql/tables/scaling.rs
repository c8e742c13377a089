//! Power laws of each function's time in a feature.

use anyhow::{Result, bail};

use super::{Arguments, ComputedTable, Rows, at_least};
use crate::analysis::Analysis;
use crate::analysis::sparse::SparseMap;
use crate::answer::Row;
use crate::campaign::run::STATUS_OK;
use crate::row;
use crate::stats::estimate::Moments;
use crate::wording::count;

const FEWEST_INSTANCES: usize = 4;

pub const SCALING_FITS: ComputedTable = ComputedTable {
    name: "scaling_fits",
    arguments: &["feature"],
    columns: "function, module, mean_share, n, exponent, low, high, r_squared",
    about: "The log-log slope of each function's time on a feature, over the instances where it appears.",
    rows: Rows::All(scaling_fits),
};

fn scaling_fits(analysis: &Analysis, arguments: Arguments<'_>) -> Result<Vec<Row>> {
    let instances = at_least(analysis, FEWEST_INSTANCES, "a power law")?;
    let feature = analysis.feature(&arguments.required(0)?)?;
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
        let fit = fits.get(ranked.group).filter(|fit| fit.n >= FEWEST_INSTANCES)?;
        let slope = fit.slope()?;
        Some(analysis.labelled(
            ranked.group,
            row![ranked.mean_share, fit.n, slope.value, slope.low, slope.high, fit.r_squared()],
        ))
    });
    let rows: Vec<Row> = rows.collect();
    if rows.is_empty() {
        bail!(
            "no function appears on {FEWEST_INSTANCES} instances that differ in `{}`\n  fix: profile more sizes, and load their features",
            feature.name
        );
    }
    Ok(rows)
}
