//! Rebuilds everything that the views show of a run, from its reports alone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use rusqlite::params;

use super::vectors::Vector;
use super::{Store, profiles, ranking};
use crate::campaign::positions::Positions;
use crate::campaign::run_profile::{RunProfile, Weight, total};
use crate::campaign::totals::{Totals, samples, whole_run_value};
use crate::profile::report::Tags;
use crate::profile::table::{MetricSelector, Scope};

impl Store {
    pub(super) fn derive(&mut self, run_id: i64) -> Result<()> {
        self.clear_derived(run_id)?;
        let profiles::Loaded { mut profile, tags } =
            profiles::load(&self.connection, &mut self.symbols, run_id)?;
        self.write_totals(run_id, &profile, profile.weight(Scope::Functions).as_ref())?;
        self.write_tags(run_id, &tags)?;
        // Loading the profile has cached all its symbols. From here on, only their functions matter.
        profile
            .tables_mut()
            .for_each(|table| table.renumber(|symbol| self.symbols.cached_function_id(symbol)));
        for kind in profile.breakdown_kinds() {
            self.write_breakdown(run_id, &profile, &kind)?;
        }
        self.write_hotspots(run_id, &profile)
    }

    fn clear_derived(&self, run_id: i64) -> Result<()> {
        self.clear_hotspots(run_id)?;
        self.execute("DELETE FROM _tag WHERE run_id = ? AND NOT listed", [run_id])?;
        for table in ["_ranking", "_vector", "_item", "_run_metric"] {
            self.execute(&format!("DELETE FROM {table} WHERE run_id = ?"), [run_id])?;
        }
        Ok(())
    }

    fn write_totals(
        &mut self,
        run_id: i64,
        profile: &RunProfile,
        weight: Option<&Weight<'_>>,
    ) -> Result<()> {
        let Totals { cpu_time, elapsed_time, clockticks, instructions, cpi } = Totals::of(profile);
        let (metric, sum) = weight.map(|weight| (weight.metric, total(&weight.parts))).unzip();
        let truncated =
            weight.is_some_and(|weight| weight.parts.iter().any(|series| series.table.truncated));
        let has_stacks = profile.stacks().is_some_and(|stacks| total(&stacks.parts) > 0.0);
        self.execute(
            "UPDATE _run SET cpu_time = ?, elapsed_time = ?, clockticks = ?, instructions = ?, cpi = ?,
                             weight_metric = ?, weight = ?, samples = ?, truncated = ?, has_stacks = ?
             WHERE id = ?",
            params![cpu_time, elapsed_time, clockticks, instructions, cpi, metric, sum, weight.map_or(0.0, samples), truncated, has_stacks, run_id],
        )?;
        if let Some(weight) = weight {
            self.execute(
                "INSERT INTO _ranking VALUES (?, ?)",
                params![run_id, ranking::encode(weight)],
            )?;
        }
        for name in profile.metric_names(Scope::WholeRun) {
            if let Some(value) = whole_run_value(profile, name) {
                let metric_id = self.metric_id(name)?;
                self.execute(
                    "INSERT INTO _run_metric VALUES (?, ?, ?)",
                    params![run_id, metric_id, value],
                )?;
            }
        }
        Ok(())
    }

    fn write_breakdown(&mut self, run_id: i64, profile: &RunProfile, kind: &str) -> Result<()> {
        let scope = Scope::Breakdown(kind);
        let mut positions = Positions::new();
        for name in profile.metric_names(scope) {
            if let Some(parts) = profile.series(scope, MetricSelector::Metric(name)) {
                let values = positions.pool(&parts, |table, row| table.item(kind, row));
                self.write_vector(run_id, kind, &Vector::new(name, &values))?;
            }
        }
        let sql = "INSERT INTO _item
                   VALUES (?1, ?2, ?3, ?4 || coalesce((SELECT ' / ' || name FROM _function WHERE id = ?5), ''), ?5)";
        for (position, (item, function_id)) in positions.keys.iter().enumerate() {
            self.execute(sql, params![run_id, kind, position, item, function_id])?;
        }
        Ok(())
    }

    /// Given tags override those in the content. Where reports differ, as the hosts of parts do,
    /// the tag lists their values.
    fn write_tags(&self, run_id: i64, reports: &[[Tags; 2]]) -> Result<()> {
        for source in 0..2 {
            let mut values: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
            for (name, value) in reports.iter().flat_map(|tags| &tags[source]) {
                values.entry(name).or_default().insert(value);
            }
            for (name, values) in values {
                self.write_tag(run_id, name, &values.iter().join(", "), false)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_tag(
        &self,
        run_id: i64,
        name: &str,
        text: &str,
        listed: bool,
    ) -> Result<()> {
        self.execute(
            "REPLACE INTO _tag VALUES (?1, ?2, ?3, ?4, ?4)",
            params![run_id, name, listed, text],
        )
        .map(drop)
    }
}
