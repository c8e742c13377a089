//! Rebuilds everything that the views show of a run, from its reports alone.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use itertools::Itertools;
use rusqlite::params;

use super::{Store, profiles, ranking};
use crate::model::limits::ROWS;
use crate::model::metric::{CPU_TIME, Role};
use crate::model::pool::pool;
use crate::model::profile::{Profile, Weight, total};
use crate::model::report::Tags;
use crate::model::table::{Series, Table, View, Want};
use crate::model::totals::{Totals, samples, whole_run_value};

const POSITION_BITS: u32 = 24;
const HOTSPOTS_PER_INSERT: usize = 50;

/// Numbers the distinct functions or items of a run, in the order that its tables give them.
struct Positions<K> {
    keys: IndexSet<K, foldhash::fast::RandomState>,
    of_rows: foldhash::HashMap<*const Table, Vec<u32>>,
}

impl<K: Hash + Eq> Positions<K> {
    fn new() -> Self {
        Self { keys: IndexSet::default(), of_rows: Default::default() }
    }

    /// The value of `parts` at each position known so far.
    fn pool(
        &mut self,
        parts: &[Series<'_>],
        mut key: impl FnMut(&Table, usize) -> Result<K>,
    ) -> Result<Vec<f64>> {
        for table in parts.iter().map(|series| series.table) {
            if !self.of_rows.contains_key(&std::ptr::from_ref(table)) {
                let position = |row| Ok(self.keys.insert_full(key(table, row)?).0 as u32);
                let positions = (0..table.rows as usize).map(position).collect::<Result<_>>()?;
                self.of_rows.insert(table, positions);
            }
        }
        ROWS.check(self.keys.len()).map_err(|fault| anyhow!("a run has {fault}"))?;
        let of_parts: Vec<&Vec<u32>> =
            parts.iter().map(|series| &self.of_rows[&std::ptr::from_ref(series.table)]).collect();
        Ok(pool(parts, self.keys.len(), |part, row| of_parts[part][row] as usize))
    }
}

impl Store {
    pub(super) fn derive(&mut self, run_id: i64) -> Result<()> {
        self.clear_derived(run_id)?;
        let profiles::Loaded { profile, tags } =
            profiles::load(&self.connection, &mut self.symbols, run_id)?;
        let weight = profile.weight(View::Functions);
        self.write_totals(run_id, &profile, weight.as_ref())?;
        self.write_functions(run_id, &profile, weight.as_ref())?;
        for kind in profile.breakdown_kinds() {
            self.write_breakdown(run_id, &profile, &kind)?;
        }
        self.write_tags(run_id, &tags)
    }

    pub(super) fn clear_derived(&self, run_id: i64) -> Result<()> {
        let ids = [run_id << POSITION_BITS, (run_id + 1) << POSITION_BITS];
        self.execute("DELETE FROM _hotspot WHERE id >= ? AND id < ?", ids)?;
        self.execute("DELETE FROM _tag WHERE run_id = ? AND NOT listed", [run_id])?;
        for table in ["_ranking", "_vector", "_item", "_run_metric"] {
            self.execute(&format!("DELETE FROM {table} WHERE run_id = ?"), [run_id])?;
        }
        Ok(())
    }

    fn write_totals(
        &mut self,
        run_id: i64,
        profile: &Profile,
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
        for name in profile.metric_names(View::WholeRun) {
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

    fn function_of(&mut self, symbol: u32) -> Result<u32> {
        Ok(self.symbols.get(&self.connection, symbol)?.function_id)
    }

    fn write_functions(
        &mut self,
        run_id: i64,
        profile: &Profile,
        weight: Option<&Weight<'_>>,
    ) -> Result<()> {
        let mut positions = Positions::new();
        let mut pool = |store: &mut Self, parts: Option<&[Series<'_>]>| {
            let function = |table: &Table, row: usize| {
                store.function_of(table.symbols.as_ref().map_or(0, |symbols| symbols[row]))
            };
            parts.map(|parts| positions.pool(parts, function)).transpose()
        };
        let time = profile.series(View::Functions, Want::Role(Role::CpuTime));
        let [clockticks, instructions] = profile.clockticks_and_instructions(View::Functions);
        let other_weight =
            weight.filter(|weight| weight.metric != CPU_TIME).map(|weight| weight.parts.as_slice());
        let core = [time.as_deref(), clockticks.as_deref(), instructions.as_deref(), other_weight];
        let core = core.into_iter().map(|parts| pool(self, parts)).collect::<Result<Vec<_>>>()?;
        for name in profile.metric_names(View::Functions) {
            let values =
                pool(self, profile.series(View::Functions, Want::Metric(name)).as_deref())?
                    .unwrap_or_default();
            // The view leaves out zeros, and the cold end of a report has little else.
            let used =
                values.iter().rposition(|value| value.abs() > 0.0).map_or(0, |last| last + 1);
            self.write_vector(run_id, "", name, &values[..used])?;
        }
        self.write_hotspots(run_id, &positions.keys.into_iter().collect::<Vec<_>>(), &core)
    }

    fn write_hotspots(
        &self,
        run_id: i64,
        functions: &[u32],
        columns: &[Option<Vec<f64>>],
    ) -> Result<()> {
        let mut position = 0;
        for rows in [HOTSPOTS_PER_INSERT, 1] {
            let sql = format!(
                "INSERT OR FAIL INTO _hotspot VALUES {}",
                vec!["(?,?,?,?,?,?)"; rows].join(",")
            );
            let mut insert = self.connection.prepare_cached(&sql)?;
            while position + rows <= functions.len() {
                for first in (1..).step_by(2 + columns.len()).take(rows) {
                    insert
                        .raw_bind_parameter(first, (run_id << POSITION_BITS) + position as i64)?;
                    insert.raw_bind_parameter(first + 1, functions[position])?;
                    for (parameter, values) in (first + 2..).zip(columns) {
                        insert.raw_bind_parameter(
                            parameter,
                            values.as_ref().map(|values| values.get(position).unwrap_or(&0.0)),
                        )?;
                    }
                    position += 1;
                }
                insert.raw_execute()?;
            }
        }
        Ok(())
    }

    fn write_breakdown(&mut self, run_id: i64, profile: &Profile, kind: &str) -> Result<()> {
        let view = View::Breakdown(kind);
        let mut positions = Positions::new();
        for name in profile.metric_names(view) {
            let Some(parts) = profile.series(view, Want::Metric(name)) else { continue };
            let values = positions.pool(&parts, |table, row| {
                let (item, symbol) = table.item(kind, row);
                let Some(symbol) = symbol else { return Ok((item, None)) };
                let entry = self.symbols.get(&self.connection, symbol)?;
                Ok((
                    format!("{item} / {}", entry.symbol.spelling().function),
                    Some(entry.function_id),
                ))
            })?;
            self.write_vector(run_id, kind, name, &values)?;
        }
        for (position, (item, function_id)) in positions.keys.iter().enumerate() {
            self.execute(
                "INSERT INTO _item VALUES (?, ?, ?, ?, ?)",
                params![run_id, kind, position, item, function_id],
            )?;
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
