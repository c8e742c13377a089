//! What a page offers as the base and the new side of a comparison.

use std::cmp::Reverse;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::compare::sides;
use crate::analysis::{Analysis, build_order};
use crate::campaign::factors;
use crate::campaign::run::DEFAULT_CONFIG;

/// A config, or all configs with one value of a factor. Two of one family can be compared.
#[derive(Serialize)]
pub struct Side {
    pub name: String,
    pub family: String,
    /// Each with the other factors that a pair must share.
    pub configs: Vec<(String, String)>,
}

/// The sides, and the positions of the two that are shown first, unless there is only one config.
pub fn offer(
    analysis: &Analysis,
    typed: [Option<&str>; 2],
) -> Result<Option<(Vec<Side>, [usize; 2])>> {
    let by_config = analysis.runs.iter().into_group_map_by(|run| run.key.config.as_str());
    let configs =
        build_order::of(analysis, &by_config, None)?.into_iter().map(|own| own.0).collect_vec();
    let mut offered =
        configs.iter().map(|own| side(own, "", &[own], |_| String::new())).collect_vec();
    offered.extend(factor_sides(&configs));
    // The sides with the most instances make the most pairs.
    let instances = |side: &Side| {
        let runs = side.configs.iter().flat_map(|own| &by_config[&*own.0]);
        Reverse(runs.map(|run| &run.key.instance).unique().count())
    };
    let rival = |base: usize| {
        let others = (0..offered.len())
            .filter(|&own| own != base && offered[own].family == offered[base].family);
        others.min_by_key(|&own| instances(&offered[own]))
    };
    let find = |typed: &str| -> Result<Option<usize>> {
        let selected = factors::select(typed, &configs).map_err(|error| anyhow!(error))?;
        let is_it = |side: &Side| side.configs.iter().map(|own| &own.0).eq(&selected);
        Ok(offered
            .iter()
            .position(|own| own.name == typed)
            .or_else(|| offered.iter().position(is_it)))
    };
    let first = match typed {
        [None, _] => {
            let order = |own: &Side| (!is_named_like_a_base(&own.name), instances(own));
            let base =
                offered[..configs.len()].iter().position_min_by_key(order).unwrap_or_default();
            rival(base).map(|new| [base, new])
        }
        [Some(base), None] => match find(base)?.and_then(|own| Some([own, rival(own)?])) {
            None => bail!(
                "nothing is like `{base}` to compare it with\n  fix: name the other side with --new"
            ),
            both => both,
        },
        [Some(base), Some(new)] => {
            let (runs, others) = sides::select(analysis, &[base.into(), new.into()])?;
            match (find(base)?, find(new)?) {
                (Some(base), Some(new)) if offered[base].family == offered[new].family => {
                    Some([base, new])
                }
                _ => {
                    let given = [base, new].into_iter().zip(runs).map(|(name, runs)| {
                        let configs = runs
                            .iter()
                            .map(|run| (run.key.config.clone(), others.of(run).to_owned()));
                        Side {
                            name: name.into(),
                            family: "=".into(),
                            configs: configs.unique().collect(),
                        }
                    });
                    offered.splice(..0, given);
                    Some([0, 1])
                }
            }
        }
    };
    Ok(first.map(|first| (offered, first)))
}

fn side(name: &str, family: &str, configs: &[&str], others: impl Fn(&str) -> String) -> Side {
    let configs = configs.iter().map(|&own| (own.to_owned(), others(own))).collect();
    Side { name: name.into(), family: family.into(), configs }
}

/// A side for each value of each factor that varies beside another.
fn factor_sides(configs: &[&str]) -> Vec<Side> {
    let mut sides = Vec::new();
    for (factor, values) in factors::levels(configs.iter().copied()) {
        let by_value = configs.iter().copied().into_group_map_by(|own| factors::value(own, factor));
        let of_value = |value: &&str| {
            let own = by_value.get(&Some(*value)).map_or(&[][..], Vec::as_slice);
            side(&format!("{factor}={value}"), factor, own, |own| factors::without(own, &[factor]))
        };
        let family = values.iter().map(of_value).collect_vec();
        // --base would take such a name for that one config.
        let is_a_config = family.iter().any(|own| configs.contains(&own.name.as_str()));
        if family.len() > 1 && family.iter().any(|own| own.configs.len() > 1) && !is_a_config {
            sides.extend(family);
        }
    }
    sides
}

fn is_named_like_a_base(config: &str) -> bool {
    let name = config.rsplit('=').next().unwrap_or(config).to_lowercase();
    [DEFAULT_CONFIG, "base", "baseline", "old", "before", "main", "master"].contains(&&*name)
}
