//! The features and tags of the selected instances, as numbers or as categories.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Selection;
use super::axes::{self, Axis};
use super::instances::{Instance, Instances};
use super::rules::Counted;
use crate::analysis::notes::{Note, Notes};
use crate::analysis::refusal::Refusal;
use crate::answer::Cell;
use crate::campaign::column_type::is_mostly_numbers;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::stats::describe::mean;

pub struct Feature {
    pub name: String,
    pub is_factor: bool,
    /// One per case; NULL where the case has none.
    pub values: Vec<Cell>,
}

impl Feature {
    pub fn blank(name: &str, cases: usize) -> Self {
        Self { name: name.to_owned(), is_factor: false, values: vec![Cell::Null; cases] }
    }

    pub fn present(&self) -> impl Iterator<Item = &Cell> {
        self.values.iter().filter(|value| **value != Cell::Null)
    }

    /// Its values if they are mostly numbers. Any text among them counts as missing.
    pub fn numbers(&self) -> Option<Vec<Option<f64>>> {
        let numbers: Vec<Option<f64>> = self.values.iter().map(Cell::number).collect();
        let present = self.present().count();
        (present == 0 || is_mostly_numbers(numbers.iter().flatten().count(), present))
            .then_some(numbers)
    }

    /// Refuses if the feature is `usable` on no case, and notes the cases where it is not.
    pub fn require_values(&self, usable: usize, notes: &mut Notes) -> Result<()> {
        let (feature, instances) = (self.name.clone(), self.values.len() - usable);
        if usable == 0 {
            bail!(Refusal::NoFeatureValues(feature));
        }
        notes.push_if(instances > 0, Note::InstancesWithoutFeature { feature, instances });
        Ok(())
    }
}

/// What a feature has one value for. A case is an instance, or if a tag varies within an instance,
/// its runs with one value of the tag.
pub struct Cases {
    pub all: Instances,
    pub is_split: bool,
}

/// A feature hides a tag of the same name.
fn tag_as_feature(selection: &Selection, typed: &str) -> Result<Option<Axis>> {
    let features = selection.source.snapshot.feature_names()?;
    match features.iter().any(|name| name.eq_ignore_ascii_case(typed)) {
        true => Ok(None),
        false => axes::find_tag(selection, typed),
    }
}

pub fn cases(
    selection: &Selection,
    instances: &Instances,
    feature: &str,
    notes: &mut Notes,
) -> Result<Cases> {
    let Some(tag) = tag_as_feature(selection, feature)? else {
        return Ok(Cases { all: instances.clone(), is_split: false });
    };
    tag.keep_apart(&instances.iter().flat_map(|instance| instance.iter()).collect_vec(), notes);
    let split = |instance: &Instance| {
        let by_value = instance.iter().into_group_map_by(|run| tag.text(run));
        let in_order = by_value.into_iter().sorted_by_key(|(value, _)| *value);
        in_order.map(|(_, runs)| Instance::of(&runs)).collect_vec()
    };
    let all: Instances = instances.iter().flat_map(split).collect();
    Ok(Cases { is_split: all.len() > instances.len(), all })
}

/// The instances for a test or a fit across them, which must all pool the same configs. A `feature`
/// that is a tag is what the configs may differ in.
pub fn like_instances(
    selection: &Selection,
    counted: Counted<'_>,
    feature: Option<&str>,
    notes: &mut Notes,
) -> Result<Instances> {
    let tag = feature.map(|typed| tag_as_feature(selection, typed)).transpose()?.flatten();
    let setting = |config: &str| match &tag {
        None => config.to_owned(),
        Some(tag) if tag.is_factor => factors::without(config, &[&tag.name]),
        Some(_) => String::new(),
    };
    let settings: HashMap<_, _> =
        selection.configs().map(|config| (config, setting(config))).collect();
    let instances = |runs: &[&Run]| runs.iter().map(|run| &run.key.instance).dedup().count();
    let (before, configs) = (
        instances(&counted.runs),
        counted.runs.iter().map(|run| run.key.config.clone()).unique().collect(),
    );
    let runs = counted.on_same_configs(|run| &settings[&*run.key.config]).noted(notes);
    if 2 * instances(&runs) < before {
        bail!(Refusal::UnlikeConfigs(configs));
    }
    Ok(Instance::group(&runs))
}

/// A measured value differs between repeats, so a case has their mean. That of an unfinished run
/// may be incomplete, and counts only where no run finished.
fn of_metric(metric: &Axis, cases: &[Instance]) -> Feature {
    let value = |case: &Instance| {
        let measured = case.iter().filter_map(|run| Some((run.is_finished(), metric.number(run)?)));
        let best = measured.max_set_by_key(|(is_finished, _)| *is_finished);
        match &best.into_iter().map(|(_, value)| value).collect_vec()[..] {
            [] => Cell::Null,
            values if values.iter().all_equal() => Cell::narrowest(values[0]),
            values => Cell::narrowest(mean(values)),
        }
    };
    Feature {
        name: metric.name.clone(),
        is_factor: false,
        values: cases.iter().map(value).collect(),
    }
}

/// The feature, tag or whole-run metric of that name.
pub fn find(selection: &Selection, cases: &[Instance], typed: &str) -> Result<Feature> {
    if let Some(tag) = tag_as_feature(selection, typed)? {
        if !cases.iter().all(|case| case.iter().map(|run| tag.text(run)).all_equal()) {
            bail!(Refusal::TagVariesWithinInstances(tag.name));
        }
        let values = cases.iter().map(|case| &case[0]).map(tag.cells()).collect();
        return Ok(Feature { name: tag.name, is_factor: tag.is_factor, values });
    } else if let Some(metric) = axes::find_metric(selection, typed)? {
        return Ok(of_metric(&metric, cases));
    }
    let names = required_names(selection)?;
    let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(typed)) else {
        let known = [names, axes::tag_names(selection)?].concat();
        bail!(Refusal::UnknownFeature { typed: typed.to_owned(), known });
    };
    let feature = read(selection, cases, Some(name))?.pop();
    Ok(feature.unwrap_or_else(|| Feature::blank(name, cases.len())))
}

pub fn all(selection: &Selection, cases: &[Instance]) -> Result<Vec<Feature>> {
    required_names(selection)?;
    read(selection, cases, None)
}

fn required_names(selection: &Selection) -> Result<Vec<String>> {
    let names = selection.source.snapshot.feature_names()?;
    if names.is_empty() {
        bail!(Refusal::NoFeatures { tags: axes::tag_names(selection)? });
    }
    Ok(names)
}

fn read(selection: &Selection, cases: &[Instance], only: Option<&str>) -> Result<Vec<Feature>> {
    let positions = (0..cases.len()).into_group_map_by(|&position| cases[position].name());
    let mut features = BTreeMap::new();
    for (instance, name, value) in selection.source.snapshot.features(only)? {
        for &position in positions.get(instance.as_str()).into_iter().flatten() {
            let blank = || Feature::blank(&name, cases.len());
            features.entry(name.to_lowercase()).or_insert_with(blank).values[position] =
                value.clone();
        }
    }
    Ok(features.into_values().collect())
}
