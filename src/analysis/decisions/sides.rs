//! Which runs are on each side of a comparison, and what else a pair must share.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::notes::{Note, Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::analysis::selection::Selection;
use crate::analysis::selection::axes::Axis;
use crate::campaign::factors;
use crate::campaign::run::Run;

/// By config, the factors that are not being compared. They are empty if there are none.
#[derive(Default)]
pub struct OtherFactors {
    by_config: HashMap<String, String>,
    /// Whether a pair's instance alone would not tell it from another pair.
    pub vary: bool,
}

impl OtherFactors {
    fn new<'c>(configs: impl Iterator<Item = &'c str>, others: impl Fn(&str) -> String) -> Self {
        let by_config: HashMap<_, _> =
            configs.map(|config| (config.to_owned(), others(config))).collect();
        Self { vary: !by_config.values().all_equal(), by_config }
    }

    pub fn of(&self, config: &str) -> &str {
        self.by_config.get(config).map_or("", String::as_str)
    }

    /// What a run's pair shares besides its instance.
    pub fn shared_by(&self, run: &Run) -> &str {
        if self.vary { self.of(&run.key.config) } else { "" }
    }
}

pub struct Sides<'r> {
    /// The base, then the new side.
    pub runs: [Vec<&'r Run>; 2],
    pub other_factors: OtherFactors,
}

/// The sides that the values of `--base` and `--new` select.
pub fn select<'r>(
    selection: &'r Selection,
    typed: &[String; 2],
    notes: &mut Notes,
) -> Result<Sides<'r>> {
    let known = selection.configs().collect_vec();
    let names = selection.source.snapshot.renames()?.configs;
    let select = |typed: &String| names.select(typed, &known).map_err(Refusal::NoConfig);
    let configs = [select(&typed[0])?, select(&typed[1])?];
    let padded = typed.iter().filter_map(|typed| factors::padded_value(typed, &known));
    notes.extend(padded.map(Note::PaddedValue));
    if let Some(shared) = configs[0].iter().find(|config| configs[1].contains(config)) {
        bail!(Refusal::SameConfigOnBothSides(shared.to_string()));
    }
    let runs = configs.each_ref().map(|side| selection.runs_of(side.iter().copied()));
    if configs.iter().all(|side| side.len() == 1) {
        return Ok(Sides { runs, other_factors: OtherFactors::default() });
    }
    let with_factors = known.iter().map(|config| names.with_factors(config)).collect_vec();
    let [base, new] = typed.each_ref().map(|typed| factors::spelt_out(typed, &with_factors));
    let named = factors::of(&base).into_iter().map(|(name, _)| name);
    let compared = named.filter(|name| factors::value(&new, name).is_some()).collect_vec();
    let others = OtherFactors::new(configs.iter().flatten().copied(), |config| {
        factors::without(names.with_factors(config), &compared)
    });
    for (typed, side) in typed.iter().zip(&configs) {
        let can_pair =
            !compared.is_empty() && side.iter().map(|config| others.of(config)).all_unique();
        if side.len() > 1 && !can_pair {
            bail!(Refusal::UnpairableConfigs { typed: typed.clone(), configs: strings(side) });
        }
    }
    Ok(Sides { runs, other_factors: others })
}

/// What must stay the same along `tag`. For a factor, that is the other factors. For another tag it is
/// the config if the tag varies within configs, and otherwise nothing.
pub fn other_factors(runs: &[&Run], tag: &Axis) -> Result<OtherFactors> {
    let configs = runs.iter().map(|run| run.key.config.as_str()).unique();
    let points =
        runs.iter().map(|run| (&run.key.instance, &run.key.config, tag.text(run))).unique();
    let others = if tag.is_factor {
        OtherFactors::new(configs, |config| factors::without(config, &[&tag.name]))
    } else if points.clone().map(|(instance, config, _)| (instance, config)).all_unique() {
        OtherFactors::default()
    } else {
        OtherFactors::new(configs, str::to_owned)
    };
    let mut seen = HashMap::new();
    for (instance, config, value) in points {
        if let Some(other) = seen.insert((instance, others.of(config), value), config) {
            bail!(Refusal::IndistinctConfigs {
                configs: [other.clone(), config.clone()],
                tag: tag.name.clone(),
                value: value.unwrap_or_default().to_owned(),
            });
        }
    }
    Ok(others)
}
