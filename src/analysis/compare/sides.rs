//! Which runs are on each side of a comparison, and what else a pair must share.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use crate::analysis::Analysis;
use crate::analysis::axes::Axis;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::wording::list;

/// By config, the factors that are not being compared. They are empty if there are none.
#[derive(Default)]
pub struct OtherFactors(HashMap<String, String>);

impl OtherFactors {
    pub fn of(&self, run: &Run) -> &str {
        self.0.get(&run.key.config).map_or("", String::as_str)
    }

    fn without<'c>(configs: impl Iterator<Item = &'c str>, names: &[&str]) -> Self {
        Self(configs.map(|own| (own.to_owned(), factors::without(own, names))).collect())
    }

    /// Whether a pair's instance alone would not tell it from another.
    pub fn vary(&self) -> bool {
        !self.0.values().all_equal()
    }
}

/// The runs that `typed` select as the base and the new side.
pub fn select<'a>(
    analysis: &'a Analysis,
    typed: &[String; 2],
) -> Result<([Vec<&'a Run>; 2], OtherFactors)> {
    let known =
        analysis.runs.iter().map(|run| run.key.config.as_str()).unique().sorted().collect_vec();
    let select = |own: &String| factors::select(own, &known).map_err(|error| anyhow!(error));
    let configs = [select(&typed[0])?, select(&typed[1])?];
    typed
        .iter()
        .filter_map(|own| factors::note_padding(own, &known))
        .for_each(|note| analysis.note(note));
    let runs = configs.each_ref().map(|own| {
        let own: foldhash::HashSet<&str> = own.iter().copied().collect();
        analysis.runs.iter().filter(|run| own.contains(&*run.key.config)).collect_vec()
    });
    if let Some(shared) = configs[0].iter().find(|own| configs[1].contains(own)) {
        bail!(
            "--base and --new are both `{shared}`\n  fix: name two configs, or two values of one factor"
        );
    }
    if configs.iter().all(|own| own.len() == 1) {
        return Ok((runs, OtherFactors::default()));
    }
    let named = factors::of(&typed[0]).into_iter().map(|own| own.0);
    let varied = named.filter(|name| factors::value(&typed[1], name).is_some()).collect_vec();
    let others = OtherFactors::without(configs.iter().flatten().copied(), &varied);
    for (typed, own) in typed.iter().zip(&configs) {
        if own.len() > 1
            && (varied.is_empty() || !own.iter().map(|own| &others.0[*own]).all_unique())
        {
            bail!(
                "`{typed}` selects {} configs that cannot be paired: {}\n  fix: name one, or give --base and --new one value each of the same factor",
                own.len(),
                list(own.iter().map(|own| format!("`{own}`")), 5)
            );
        }
    }
    Ok((runs, others))
}

/// What must stay the same along `tag`. If that is no factor, it is the config where the tag varies
/// within one, and nothing where each value has a config of its own.
pub fn other_factors(runs: &[&Run], tag: &Axis) -> Result<OtherFactors> {
    let configs = || runs.iter().map(|run| run.key.config.as_str()).unique();
    let points =
        runs.iter().map(|run| (&run.key.instance, &run.key.config, tag.text(run))).unique();
    let others = match tag.is_factor {
        true => OtherFactors::without(configs(), &[&tag.name]),
        false if points.clone().map(|own| (own.0, own.1)).all_unique() => OtherFactors::default(),
        false => OtherFactors(configs().map(|own| (own.to_owned(), own.to_owned())).collect()),
    };
    let mut seen = HashMap::new();
    for (instance, config, value) in points {
        if let Some(other) = seen.insert((instance, others.0.get(config), value), config) {
            bail!(
                "the configs `{other}` and `{config}` both have {}={}, and no factor tells them apart\n  fix: choose one kind with --where, or form the configs from factors, with --pattern or --factors",
                tag.name,
                value.unwrap_or_default()
            );
        }
    }
    Ok(others)
}
