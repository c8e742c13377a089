//! The features and tags of the selected instances, as numbers or as categories.

use std::borrow::Cow;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::axes::Axis;
use super::selection::Instance;
use crate::answer::Cell;
use crate::wording::{list, unknown_among};

pub struct Feature {
    pub name: String,
    /// One per case; NULL where it has none.
    pub values: Vec<Cell>,
}

impl Feature {
    /// Its values if they are mostly numbers. Any text among them counts as missing.
    pub fn numbers(&self) -> Option<Vec<Option<f64>>> {
        let numbers: Vec<Option<f64>> = self.values.iter().map(Cell::number).collect();
        let present = self.values.iter().filter(|value| **value != Cell::Null).count();
        (2 * numbers.iter().flatten().count() >= present).then_some(numbers)
    }
}

/// What a feature has one value for: the instances, each split by a tag that varies within it.
pub struct Cases<'i> {
    pub all: Cow<'i, [Instance]>,
    pub is_split: bool,
}

impl Analysis {
    /// A feature comes before a tag of its name.
    fn tag_as_feature(&self, typed: &str) -> Result<Option<Axis>> {
        match self.snapshot.feature_names()?.iter().any(|own| own.eq_ignore_ascii_case(typed)) {
            true => Ok(None),
            false => self.find_tag(typed),
        }
    }

    pub fn is_factor(&self, typed: &str) -> Result<bool> {
        Ok(self.tag_as_feature(typed)?.is_some_and(|own| own.is_factor))
    }

    pub fn cases<'i>(&self, instances: &'i [Instance], feature: Option<&str>) -> Result<Cases<'i>> {
        let whole = Cases { all: instances.into(), is_split: false };
        let Some(tag) = feature.map(|own| self.tag_as_feature(own)).transpose()?.flatten() else {
            return Ok(whole);
        };
        self.keep_apart(&tag.name);
        let split = |instance: &Instance| {
            let by_value = instance.iter().into_group_map_by(|run| tag.text(run)).into_iter();
            by_value
                .sorted_by_key(|own| own.0)
                .flat_map(|own| Instance::of(own.1.into_iter()))
                .collect_vec()
        };
        let all = instances.iter().flat_map(split).collect_vec();
        Ok(if all.len() > instances.len() {
            Cases { all: all.into(), is_split: true }
        } else {
            whole
        })
    }

    /// A feature or a tag.
    pub fn feature(&self, cases: &[Instance], typed: &str) -> Result<Feature> {
        if let Some(tag) = self.tag_as_feature(typed)? {
            if !cases.iter().all(|case| case.iter().map(|run| tag.text(run)).all_equal()) {
                bail!(
                    "`{}` varies within instances, so it cannot stand beside another feature\n  fix: choose one of its values, with --config or --where",
                    tag.name
                );
            }
            let cell = tag.cells();
            return Ok(Feature {
                name: tag.name.clone(),
                values: cases.iter().map(|own| cell(&own[0])).collect(),
            });
        }
        let names = self.snapshot.feature_names()?;
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(typed)) else {
            self.check_features(&names)?;
            bail!(unknown_among("feature or tag", typed, &[names, self.tag_names()?].concat()))
        };
        let blank = || Feature { name: name.clone(), values: vec![Cell::Null; cases.len()] };
        Ok(self.read_features(cases, Some(name))?.pop().unwrap_or_else(blank))
    }

    pub fn all_features(&self, cases: &[Instance]) -> Result<Vec<Feature>> {
        self.check_features(&self.snapshot.feature_names()?)?;
        self.read_features(cases, None)
    }

    fn check_features(&self, names: &[String]) -> Result<()> {
        if names.is_empty() {
            let tags = list(self.tag_names()?, 20);
            let or = if tags.is_empty() {
                tags
            } else {
                format!(", or name a tag with --feature: {tags}")
            };
            bail!(
                "no features are loaded\n  fix: write a CSV file with an `instance` column and load it with `hotspotdb features FILE`{or}"
            );
        }
        Ok(())
    }

    fn read_features(&self, cases: &[Instance], name: Option<&str>) -> Result<Vec<Feature>> {
        let positions = (0..cases.len()).into_group_map_by(|&own| cases[own].name());
        let mut features = std::collections::BTreeMap::new();
        for (instance, name, value) in self.snapshot.features(name)? {
            for &position in positions.get(instance.as_str()).into_iter().flatten() {
                let blank =
                    || Feature { name: name.clone(), values: vec![Cell::Null; cases.len()] };
                features.entry(name.to_lowercase()).or_insert_with(blank).values[position] =
                    value.clone();
            }
        }
        Ok(features.into_values().collect())
    }
}
