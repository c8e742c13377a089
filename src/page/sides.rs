//! What a page offers as the base and the new side of a comparison.

use std::cmp::Reverse;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::decisions::{build_order, sides};
use crate::analysis::notes::Notes;
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::Selection;
use crate::campaign::factors;
use crate::campaign::run::DEFAULT_CONFIG;

/// A config, or all configs with one value of a factor. Two sides of one family can be compared.
#[derive(Serialize)]
pub struct Side {
    pub name: String,
    pub family: String,
    /// Each with the other factors that a pair must share.
    configs: Vec<(String, String)>,
}

impl Side {
    fn new(name: &str, family: &str, configs: &[&str], others: impl Fn(&str) -> String) -> Self {
        let configs = configs.iter().map(|&config| (config.to_owned(), others(config))).collect();
        Self { name: name.into(), family: family.into(), configs }
    }

    pub fn config_names(&self) -> impl Iterator<Item = &str> {
        self.configs.iter().map(|(config, _)| config.as_str())
    }
}

/// The sides, and the positions of the two that are shown first, unless there is only one config.
pub fn offer(
    selection: &Selection,
    base: Option<&str>,
    new: Option<&str>,
) -> Result<Option<(Vec<Side>, [usize; 2])>> {
    let builds =
        build_order::in_order(selection, str::to_owned, None, false, &mut Notes::default())?;
    let configs = builds.iter().map(|build| build.name.as_str()).collect_vec();
    let mut offered = configs
        .iter()
        .map(|config| Side::new(config, "", &[config], |_| String::new()))
        .collect_vec();
    offered.extend(factor_sides(&configs));
    // The sides with the most instances make the most pairs.
    let most_instances = |side: &Side| {
        let runs = selection.runs_of(side.config_names());
        Reverse(runs.iter().map(|run| &run.key.instance).dedup().count())
    };
    let with_best_partner = |base: usize| {
        let others = (0..offered.len())
            .filter(|&side| side != base && offered[side].family == offered[base].family);
        Some([base, others.min_by_key(|&side| most_instances(&offered[side]))?])
    };
    let find = |typed: &str| -> Result<Option<usize>> {
        let selected = selection
            .source
            .snapshot
            .renames()?
            .configs
            .select(typed, &configs)
            .map_err(Refusal::NoConfig)?;
        let by_configs =
            || offered.iter().position(|side| side.config_names().eq(selected.iter().copied()));
        Ok(offered.iter().position(|side| side.name == typed).or_else(by_configs))
    };
    let first = match (base, new) {
        (None, _) => {
            let order = |side: &Side| (!is_named_like_a_base(&side.name), most_instances(side));
            with_best_partner(
                offered[..configs.len()].iter().position_min_by_key(order).unwrap_or_default(),
            )
        }
        (Some(base), None) => match find(base)?.and_then(with_best_partner) {
            None => bail!(
                "nothing is like `{base}` to compare it with\n  fix: name the other side with --new"
            ),
            pair => pair,
        },
        (Some(base), Some(new)) => {
            let typed = typed_sides(selection, [base, new])?;
            match find(base)?.zip(find(new)?) {
                Some((base, new)) if offered[base].family == offered[new].family => {
                    Some([base, new])
                }
                _ => {
                    offered.splice(..0, typed);
                    Some([0, 1])
                }
            }
        }
    };
    Ok(first.map(|first| (offered, first)))
}

/// The sides that `--base` and `--new` select, as a family of their own.
fn typed_sides(selection: &Selection, typed: [&str; 2]) -> Result<[Side; 2]> {
    let sides = sides::select(selection, &typed.map(str::to_owned), &mut Notes::default())?;
    Ok([0, 1].map(|side| {
        let configs =
            sides.runs[side].iter().map(|run| run.key.config.as_str()).unique().collect_vec();
        Side::new(typed[side], "=", &configs, |config| sides.other_factors.of(config).to_owned())
    }))
}

/// A side for each value of each factor that varies beside another.
fn factor_sides(configs: &[&str]) -> Vec<Side> {
    let mut sides = Vec::new();
    for (factor, values) in factors::levels(configs.iter().copied()) {
        let by_value =
            configs.iter().copied().into_group_map_by(|config| factors::value(config, factor));
        let of_value = |value: &&str| {
            let members = by_value.get(&Some(*value)).map_or(&[][..], Vec::as_slice);
            Side::new(&format!("{factor}={value}"), factor, members, |config| {
                factors::without(config, &[factor])
            })
        };
        let family = values.iter().map(of_value).collect_vec();
        // --base would take such a name for that one config.
        let is_a_config = family.iter().any(|side| configs.contains(&side.name.as_str()));
        if family.len() > 1 && family.iter().any(|side| side.configs.len() > 1) && !is_a_config {
            sides.extend(family);
        }
    }
    sides
}

fn is_named_like_a_base(config: &str) -> bool {
    let name = config.rsplit('=').next().unwrap_or(config).to_lowercase();
    [DEFAULT_CONFIG, "base", "baseline", "old", "before", "main", "master"].contains(&&*name)
}
