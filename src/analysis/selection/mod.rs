//! Which runs count, and the measure by which they are judged.
//!
//! `rules` decides which runs count, `clock` chooses the measure, `machines` allows for unlike
//! machines and `families` for related instances, and `answers` finds the answers that changed. No
//! other module decides those.

pub mod answers;
pub mod axes;
pub mod clock;
mod derived;
pub mod expression;
pub mod families;
pub mod features;
pub mod files;
pub mod inlined_names;
pub mod instances;
pub mod machines;
pub mod measure;
pub mod names;
mod ranks;
pub mod repeats;
pub mod rules;
mod waiting;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::source::Source;
use super::source::groups::Grouping;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::store::Snapshot;

/// The runs that `--config` and `--where` select, and the source of their profiles.
pub struct Selection {
    /// In order of instance, config and repeat.
    pub runs: Vec<Run>,
    pub has_every_run: bool,
    pub source: Source,
    parse_expression: expression::Parse,
    positions_by_config: BTreeMap<String, Vec<usize>>,
}

impl Selection {
    /// Without `run_ids`, it has every run.
    pub fn new(
        snapshot: Snapshot,
        run_ids: Option<&HashSet<i64>>,
        grouping: &Grouping,
        parse_expression: expression::Parse,
    ) -> Result<Self> {
        let mut runs = snapshot.runs()?;
        let stored = runs.len();
        runs.retain(|run| run_ids.is_none_or(|ids| ids.contains(&run.id)));
        let mut positions_by_config = BTreeMap::<String, Vec<usize>>::new();
        for (position, run) in runs.iter().enumerate() {
            match positions_by_config.get_mut(&run.key.config) {
                Some(positions) => positions.push(position),
                None => drop(positions_by_config.insert(run.key.config.clone(), vec![position])),
            }
        }
        let source = Source::new(snapshot, grouping, &mut runs)?;
        let has_every_run = runs.len() == stored;
        Ok(Self { has_every_run, runs, source, parse_expression, positions_by_config })
    }

    pub fn all_runs(&self) -> Vec<&Run> {
        self.runs.iter().collect()
    }

    /// In order of name.
    pub fn configs(&self) -> impl Iterator<Item = &str> {
        self.positions_by_config.keys().map(String::as_str)
    }

    /// The positions in `runs` of the runs of these selected configs, in order.
    pub fn positions_of<'c>(&self, configs: impl IntoIterator<Item = &'c str>) -> Vec<usize> {
        let positions = configs.into_iter().flat_map(|config| &self.positions_by_config[config]);
        positions.copied().sorted().collect()
    }

    pub fn runs_of<'c>(&self, configs: impl IntoIterator<Item = &'c str>) -> Vec<&Run> {
        self.positions_of(configs).into_iter().map(|position| &self.runs[position]).collect()
    }

    /// Each factor of the configs, with its values.
    pub fn factor_levels(&self) -> IndexMap<&str, Vec<&str>> {
        factors::levels(self.configs())
    }
}
