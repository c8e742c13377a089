//! Writes a run's function rows and the vectors of their metrics.
//!
//! Preparing them is a third of the writer's work and needs no database, so a large run is prepared
//! on another thread while the one before it is written.

use std::thread::JoinHandle;

use anyhow::{Result, anyhow};

use super::Store;
use super::vectors::Vector;
use crate::model::limits::ROWS;
use crate::model::metric::{CPU_TIME, Role};
use crate::model::positions::Positions;
use crate::model::profile::Profile;
use crate::model::table::{Series, Table, View, Want};

const POSITION_BITS: u32 = 24;
const ROWS_PER_INSERT: usize = 50;
/// Fewer rows are prepared sooner than a thread starts.
const ROWS_WORTH_A_THREAD: u32 = 300;

/// A run whose rows are being prepared.
pub(super) struct Pending(i64, JoinHandle<Prepared>);

struct Prepared {
    function_ids: Vec<u32>,
    /// The columns of `_hotspot` after the function.
    columns: [Option<Vec<f64>>; 4],
    vectors: Vec<Vector>,
}

/// The profile's symbols are function ids.
fn prepare(profile: &Profile) -> Prepared {
    let mut positions = Positions::new();
    let function_id = |table: &Table, row: usize| table.symbols.as_ref().map_or(0, |ids| ids[row]);
    let mut pool =
        |parts: Option<Vec<Series<'_>>>| parts.map(|parts| positions.pool(&parts, function_id));
    let time = profile.series(View::Functions, Want::Role(Role::CpuTime));
    let [clockticks, instructions] = profile.clockticks_and_instructions(View::Functions);
    let other_weight = profile.weight(View::Functions).filter(|weight| weight.metric != CPU_TIME);
    let columns =
        [time, clockticks, instructions, other_weight.map(|weight| weight.parts)].map(&mut pool);
    let vector = |name| {
        let values = pool(profile.series(View::Functions, Want::Metric(name)))?;
        // The view leaves out zeros, and the cold end of a report has little else.
        let last = values.iter().rposition(|value| value.abs() > 0.0)?;
        Some(Vector::new(name, &values[..=last]))
    };
    let vectors = profile.metric_names(View::Functions).into_iter().filter_map(vector).collect();
    Prepared { function_ids: positions.keys.into_iter().collect(), columns, vectors }
}

impl Store {
    /// The rows may not be there until [`Self::finish_hotspots`].
    pub(super) fn write_hotspots(&mut self, run_id: i64, profile: Profile) -> Result<()> {
        if profile.tables().all(|table| table.rows < ROWS_WORTH_A_THREAD) {
            self.finish_hotspots()?;
            return self.insert_hotspots(run_id, &prepare(&profile));
        }
        let next = Pending(run_id, std::thread::spawn(move || prepare(&profile)));
        self.finish_hotspots()?;
        self.pending = Some(next);
        Ok(())
    }

    pub(super) fn finish_hotspots(&mut self) -> Result<()> {
        let Some(Pending(run_id, thread)) = self.pending.take() else { return Ok(()) };
        self.insert_hotspots(
            run_id,
            &thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    }

    pub(super) fn clear_hotspots(&mut self, run_id: i64) -> Result<()> {
        self.pending.take_if(|pending| pending.0 == run_id);
        let ids = [run_id << POSITION_BITS, (run_id + 1) << POSITION_BITS];
        self.execute("DELETE FROM _hotspot WHERE id >= ? AND id < ?", ids).map(drop)
    }

    fn insert_hotspots(
        &mut self,
        run_id: i64,
        Prepared { function_ids, columns, vectors }: &Prepared,
    ) -> Result<()> {
        ROWS.check(function_ids.len()).map_err(|fault| anyhow!("a run has {fault}"))?;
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
