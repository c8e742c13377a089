//! Writes a run's function rows and the vectors of their metrics.

use anyhow::{Result, anyhow};

use super::Store;
use super::vectors::Vector;
use crate::campaign::positions::Positions;
use crate::campaign::run_profile::RunProfile;
use crate::input::limits::ROWS;
use crate::profile::metric::{CPU_TIME, Role};
use crate::profile::table::{MetricSelector, Scope, Series, Table};

const POSITION_BITS: u32 = 24;
const ROWS_PER_INSERT: usize = 50;

struct Prepared {
    function_ids: Vec<u32>,
    /// The columns of `_hotspot` after the function.
    columns: [Option<Vec<f64>>; 4],
    vectors: Vec<Vector>,
}

fn prepare(profile: &RunProfile) -> Prepared {
    let mut positions = Positions::new();
    let function_id = |table: &Table, row: usize| table.symbols.as_ref().map_or(0, |ids| ids[row]);
    let mut pool =
        |parts: Option<Vec<Series<'_>>>| parts.map(|parts| positions.pool(&parts, function_id));
    let time = profile.series(Scope::Functions, MetricSelector::Role(Role::CpuTime));
    let [clockticks, instructions] = profile.clockticks_and_instructions(Scope::Functions);
    let other_weight = profile.weight(Scope::Functions).filter(|weight| weight.metric != CPU_TIME);
    let columns =
        [time, clockticks, instructions, other_weight.map(|weight| weight.parts)].map(&mut pool);
    let vector = |name| {
        let values = pool(profile.series(Scope::Functions, MetricSelector::Metric(name)))?;
        // The view leaves out zeros, and the cold end of a report has little else.
        let last = values.iter().rposition(|value| value.abs() > 0.0)?;
        Some(Vector::new(name, &values[..=last]))
    };
    let vectors = profile.metric_names(Scope::Functions).into_iter().filter_map(vector).collect();
    Prepared { function_ids: positions.keys.into_iter().collect(), columns, vectors }
}

impl Store {
    pub(super) fn clear_hotspots(&self, run_id: i64) -> Result<()> {
        let ids = [run_id << POSITION_BITS, (run_id + 1) << POSITION_BITS];
        self.execute("DELETE FROM _hotspot WHERE id >= ? AND id < ?", ids).map(drop)
    }

    /// The profile's symbols are function ids.
    pub(super) fn write_hotspots(&mut self, run_id: i64, profile: &RunProfile) -> Result<()> {
        let Prepared { function_ids, columns, vectors } = &prepare(profile);
        ROWS.check(function_ids.len()).map_err(|error| anyhow!("a run has {error}"))?;
        vectors.iter().try_for_each(|vector| self.write_vector(run_id, "", vector))?;
        let mut position = 0;
        for rows in [ROWS_PER_INSERT, 1] {
            let sql = format!(
                "INSERT OR FAIL INTO _hotspot VALUES {}",
                vec!["(?,?,?,?,?,?)"; rows].join(",")
            );
            let mut insert = self.connection.prepare_cached(&sql)?;
            while position + rows <= function_ids.len() {
                for first in (1..).step_by(2 + columns.len()).take(rows) {
                    insert
                        .raw_bind_parameter(first, (run_id << POSITION_BITS) + position as i64)?;
                    insert.raw_bind_parameter(first + 1, function_ids[position])?;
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
}
