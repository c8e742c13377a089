//! The features of the selected instances, as numbers or as categories.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::Analysis;
use crate::answer::Cell;
use crate::wording::unknown;

pub struct Feature {
    pub name: String,
    /// One per instance; NULL where it has none.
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

impl Analysis {
    pub fn feature_names(&self) -> Result<Vec<String>> {
        let names = self.snapshot.feature_names()?;
        if names.is_empty() {
            bail!(
                "no features are loaded\n  fix: write a CSV file with an `instance` column and load it with `hotspotdb features FILE`"
            );
        }
        Ok(names)
    }

    pub fn feature(&self, typed: &str) -> Result<Feature> {
        let names = self.feature_names()?;
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(typed)) else {
            bail!(unknown("feature", typed, &names))
        };
        Ok(self.read_features(Some(name))?.pop().unwrap_or(Feature {
            name: name.clone(),
            values: vec![Cell::Null; self.instances()?.len()],
        }))
    }

    pub fn all_features(&self) -> Result<Vec<Feature>> {
        self.feature_names()?;
        self.read_features(None)
    }

    fn read_features(&self, name: Option<&str>) -> Result<Vec<Feature>> {
        let instances = self.instances()?;
        let positions: HashMap<&str, usize> = instances
            .iter()
            .enumerate()
            .map(|(position, instance)| (instance.name(), position))
            .collect();
        let mut features = std::collections::BTreeMap::new();
        for (instance, name, value) in self.snapshot.features(name)? {
            if let Some(&position) = positions.get(instance.as_str()) {
                let blank = |name| Feature { name, values: vec![Cell::Null; instances.len()] };
                features.entry(name.to_lowercase()).or_insert_with(|| blank(name)).values
                    [position] = value;
            }
        }
        Ok(features.into_values().collect())
    }
}
