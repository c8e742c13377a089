//! Reads one state of a database, and never changes the file.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use anyhow::Result;
use rusqlite::Connection;

use super::cached::cached;
use super::database::{self, Database};
use super::db::{Db, damaged, run_key};
use super::races::race_exits;
use super::ranking::Weights;
use super::readable::migrated_copy;
use super::renames::renames;
use super::schema::CURRENT_FORMAT;
use super::sql_values::Json;
use super::weight_cache::WeightCache;
use super::writer::Store;
use crate::answer::Cell;
use crate::campaign::column_type::{ColumnType, Written};
use crate::campaign::inlining::Inlining;
use crate::campaign::outcome::Outcome;
use crate::campaign::race::DROPPED;
use crate::campaign::renames::Renames;
use crate::campaign::run::{Run, RunKey};
use crate::campaign::run_profile::{FrameName, RunProfile, RunReport};
use crate::campaign::user_tables::is_elapsed_name;
use crate::profile::kind::ReportKind;
use crate::profile::report::{INPUT_HASH_TAG, ReaderVersions, Tags};
use crate::profile::symbol::SymbolParts;
use crate::profile::table::Table;

/// SQL for whether `run_id` is of a run that is not excluded.
const COUNTS: &str = "run_id NOT IN (SELECT id FROM _run WHERE is_excluded)";

pub struct Snapshot {
    pub(super) db: Db,
    weights: RefCell<WeightCache>,
    /// Every lookup of a name needs them, and finding them takes a pass over all features.
    feature_names: OnceCell<Vec<String>>,
}

/// The renames of a database that may not exist yet.
pub fn stored_renames(database: &Database) -> Result<Renames> {
    Snapshot::if_any(database)?.map_or(Ok(Renames::default()), |snapshot| snapshot.renames())
}

impl Snapshot {
    /// The database, unless there is none yet.
    pub fn if_any(database: &Database) -> Result<Option<Self>> {
        let exists = database.path.metadata().is_ok_and(|file| file.len() > 0);
        exists.then(|| Self::open(database)).transpose()
    }

    /// Writers wait until it is dropped.
    pub fn open(database: &Database) -> Result<Self> {
        let connection = database.open_for_reading()?;
        match database.format(&connection)? {
            CURRENT_FORMAT => Self::on(connection, database),
            _ => Self::of_copy(database),
        }
    }

    /// For long work. Writers wait only while the file is copied to a temporary one, which has no
    /// name and so cannot be left behind.
    pub fn of_copy(database: &Database) -> Result<Self> {
        Self::of_changed_copy(database, |_| Ok(()))
    }

    pub(super) fn of_changed_copy(
        database: &Database,
        change: impl FnOnce(&mut Store) -> Result<()>,
    ) -> Result<Self> {
        let (original, copy) = (database.open_for_reading()?, Connection::open("")?);
        database::configure(&copy)?;
        Self::on(migrated_copy(database, original, copy, change)?, database)
    }

    fn on(connection: Connection, database: &Database) -> Result<Self> {
        // A question reads most pages once, and filling a cache costs more than it saves.
        connection.execute_batch("PRAGMA query_only = ON; PRAGMA cache_size = 64; BEGIN")?;
        // This first read takes the lock.
        database.format(&connection)?;
        Ok(Self {
            db: Db::new(connection),
            weights: RefCell::default(),
            feature_names: OnceCell::new(),
        })
    }

    /// For SQL on the stored views.
    pub fn connection(&self) -> &Connection {
        &self.db.connection
    }

    /// Those that are not excluded, in order of instance, config and repeat.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let sql =
            "SELECT instance, config, repeat, id, status, whole_cpu_time, ifnull(weight_metric, ''),
                          ifnull(weight, 0), samples, truncated, has_stacks, ifnull(outcome, ''),
                          has_unexplained_exit, ranks, lacks_ranks, is_stale, exit_code, elapsed_time,
                          overruled_status IS NOT NULL FROM _run WHERE NOT is_excluded";
        let mut dropped = race_exits(&self.db.connection)?;
        dropped.retain(|_, exit| exit.result == DROPPED && exit.skipped > 0);
        let mut runs: Vec<_> = self.db.select(sql, [], |row| {
            Ok(Run {
                key: run_key(row, 0)?,
                id: row.get(3)?,
                status: row.get(4)?,
                outcome: Outcome::named(row.get_ref(11)?.as_str()?),
                has_unexplained_exit: row.get(12)?,
                has_wrong_answer: row.get(18)?,
                ranks: row.get(13)?,
                lacks_ranks: row.get(14)?,
                is_dropped: dropped.contains_key(row.get_ref(1)?.as_str()?),
                is_stale: row.get(15)?,
                exit_code: row.get(16)?,
                cpu_time: row.get(5)?,
                elapsed_time: row.get(17)?,
                weight_metric: row.get(6)?,
                weight: row.get(7)?,
                samples: row.get(8)?,
                truncated: row.get(9)?,
                has_stacks: row.get(10)?,
                hides_inlined_code: false,
            })
        })?;
        // Runs are mostly loaded in this order, so sorting is quicker than following the index.
        runs.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(runs)
    }

    /// Each symbol of a run that has weight.
    pub fn weights(&self, run_id: i64) -> Result<Weights> {
        if let Some(weights) = self.weights.borrow().get(run_id) {
            return Ok(weights);
        }
        let sql = "SELECT weights FROM _ranking WHERE run_id = ?";
        let mut stored: Vec<_> = self.db.select(sql, [run_id], read_weights)?;
        let weights = stored.pop().unwrap_or_else(|| Weights::of(Vec::new()));
        self.weights.borrow_mut().offer(run_id, &weights);
        Ok(weights)
    }

    /// Each run's weights of these symbols, which are in ascending order.
    pub fn weights_of(&self, symbols: &[u32]) -> Result<foldhash::HashMap<i64, Weights>> {
        let sql = "SELECT weights, run_id FROM _ranking";
        self.db.select(sql, [], |row| Ok((row.get(1)?, read_weights(row)?.only(symbols))))
    }

    pub fn profile(&self, run_id: i64, inlining: Inlining) -> Result<RunProfile> {
        self.db.profile(self.run_reports(run_id, inlining, Db::tables_except)?)
    }

    /// Which tables and columns a run has. It is much quicker than its profile, and has no values.
    pub fn outline(&self, run_id: i64, inlining: Inlining) -> Result<RunProfile> {
        self.run_reports(run_id, inlining, Db::outlines).map(RunProfile::new)
    }

    fn run_reports(
        &self,
        run_id: i64,
        inlining: Inlining,
        read: TableReader,
    ) -> Result<Vec<RunReport>> {
        self.db.select("SELECT id, part, hash FROM _report WHERE run_id = ?", [run_id], |row| {
            let (id, part, hash) = row.try_into()?;
            let mut tables = read(&self.db, id, &inlining.unused_kinds())?;
            inlining.apply(&mut tables);
            Ok(RunReport { part, hash, tables })
        })
    }

    /// Each set of two or more functions that `--by name` would fold together.
    pub fn variants(&self) -> Result<Vec<Vec<u32>>> {
        self.db.variants()
    }

    pub fn function_id(&self, symbol: u32) -> Result<u32> {
        self.db.function_id(symbol)
    }

    /// The name and the module of a function.
    pub fn function(&self, id: u32) -> Result<(String, String)> {
        let sql = "SELECT name, module FROM _function WHERE id = ?";
        Ok(self.db.connection.prepare_cached(sql)?.query_row([id], |row| row.try_into())?)
    }

    /// Whether any report has had a metric of this name.
    pub fn has_metric(&self, name: &str) -> Result<bool> {
        self.db.exists("SELECT 1 FROM _metric WHERE name = ?", [name])
    }

    /// The modules of all functions that are Python files.
    pub fn python_files(&self) -> Result<Vec<String>> {
        self.db.column("SELECT DISTINCT module FROM _function WHERE module GLOB '*.py'", [])
    }

    pub fn metric_name(&self, id: u32) -> Result<String> {
        self.db.metric_name(id.into())
    }

    pub fn frame_name(&self, symbol: u32) -> Result<FrameName> {
        self.db.frame_name(symbol)
    }

    /// Calls `visit` with the id and the parts of each symbol in `ids`.
    pub fn each_symbol(
        &self,
        ids: RangeInclusive<u32>,
        visit: impl FnMut(u32, SymbolParts<'_>),
    ) -> Result<()> {
        self.db.each_symbol(ids, visit)
    }

    /// The ids of the runs that have a breakdown of one of these kinds.
    pub fn runs_with_breakdown(&self, kinds: &[&str]) -> Result<HashSet<i64>> {
        let sql = format!(
            "SELECT DISTINCT run_id FROM _metric_source WHERE kind IN (SELECT value FROM json_each(?)) AND {COUNTS}"
        );
        self.db.column(&sql, [Json(kinds)])
    }

    pub fn renames(&self) -> Result<Renames> {
        renames(&self.db.connection)
    }

    /// The ids of the runs with a report of this kind.
    pub fn runs_with(&self, kind: &ReportKind) -> Result<HashSet<i64>> {
        // `instr` only spares parsing the JSON of most reports.
        let sql = format!(
            "SELECT run_id FROM _report, json_each(kinds) WHERE instr(kinds, ?1) AND key = ?1 AND {COUNTS}"
        );
        self.db.column(&sql, [kind.name()])
    }

    /// Each kind of each report that has wall time, with its run.
    pub fn kinds_with_wall_time(&self) -> Result<Vec<(i64, String)>> {
        let sql = format!(
            "SELECT run_id, key FROM _report, json_each(kinds) WHERE wall_time IS NOT NULL AND {COUNTS}"
        );
        self.db.select(&sql, [], |row| Ok(row.try_into()?))
    }

    /// Each report's run and file, also of excluded runs.
    pub fn report_paths(&self) -> Result<Vec<(RunKey, String)>> {
        let sql =
            "SELECT instance, config, repeat, path FROM _report JOIN _run ON _run.id = run_id";
        self.db.select(sql, [], |row| Ok((run_key(row, 0)?, row.get(3)?)))
    }

    /// The run of each warning that has one.
    pub fn warned_runs(&self) -> Result<Vec<i64>> {
        self.db.column("SELECT run_id FROM warnings WHERE run_id IS NOT NULL", [])
    }

    /// The run of each file that did not load, where that run exists.
    pub fn runs_with_problems(&self) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM _problem CROSS JOIN _run USING (instance, config, repeat)
                   WHERE NOT is_warning AND NOT is_excluded";
        self.db.column(sql, [])
    }

    /// The runs that are not stored, because their files did not load or were no reports.
    pub fn lost_runs(&self) -> Result<Vec<RunKey>> {
        let sql = "SELECT DISTINCT instance, config, repeat
                   FROM _problem LEFT JOIN _run USING (instance, config, repeat)
                   WHERE instance IS NOT NULL AND id IS NULL ORDER BY 1, 2, 3";
        let runs: Vec<_> = self.db.select(sql, [], |row| {
            let run = run_key(row, 0)?;
            Ok((!self.db.is_excluded(&run)?).then_some(run))
        })?;
        Ok(runs.into_iter().flatten().collect())
    }

    pub fn feature_names(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM features ORDER BY name";
        cached(&self.feature_names, || self.db.column(sql, [])).cloned()
    }

    /// The features that have any text, in the order of their tables' loads and then of their columns.
    /// An automatic feature comes last.
    pub fn text_feature_names(&self) -> Result<Vec<String>> {
        let sql =
            "SELECT name FROM (SELECT DISTINCT name FROM features WHERE typeof(value) = 'text')
                   LEFT JOIN _feature_order USING (name) ORDER BY load NULLS LAST, position, name";
        self.db.select(sql, [], |row| Ok(row.get(0)?))
    }

    /// The instance, name and value of one feature, or of all.
    pub fn features(&self, name: Option<&str>) -> Result<Vec<(String, String, Cell)>> {
        let sql = "SELECT instance, name, value FROM features WHERE name = coalesce(?, name)";
        self.db.rows(sql, [name])
    }

    /// One feature as it was written, by instance.
    pub fn feature_texts(&self, name: &str) -> Result<HashMap<String, String>> {
        let sql = "SELECT instance, coalesce(text, value) FROM _feature WHERE name = ? AND value IS NOT NULL";
        self.db.select(sql, [name], |row| Ok((row.get(0)?, row.get::<_, Cell>(1)?.to_string())))
    }

    pub fn tag_names(&self) -> Result<Vec<String>> {
        self.db.column("SELECT DISTINCT name FROM tags ORDER BY name", [])
    }

    /// By run id. It is asked for every answer, so it spares the view.
    pub fn input_hashes(&self) -> Result<HashMap<i64, String>> {
        self.db.rows("SELECT run_id, text FROM _tag WHERE name = ?", [INPUT_HASH_TAG])
    }

    /// One tag as it was written, by run id.
    pub fn tag(&self, name: &str) -> Result<HashMap<i64, String>> {
        self.db.rows("SELECT run_id, text FROM tags WHERE name = ?", [name])
    }

    /// The tags with these names, of every run that has some. Excluded runs are among them.
    pub fn tags_of_stored_runs(&self, names: &[&str]) -> Result<BTreeMap<RunKey, Tags>> {
        let sql = "SELECT instance, config, repeat, j.value, text
                   FROM _run CROSS JOIN json_each(?) AS j
                   CROSS JOIN _tag ON run_id = _run.id AND name = j.value ORDER BY listed";
        let mut by_run = BTreeMap::<RunKey, Tags>::new();
        self.db.select::<_, ()>(sql, [Json(names)], |row| {
            by_run.entry(run_key(row, 0)?).or_default().insert(row.get(3)?, row.get(4)?);
            Ok(())
        })?;
        Ok(by_run)
    }

    /// The name and the values by run id of one whole-run metric, in any letter case.
    pub fn run_metric(&self, typed: &str) -> Result<Option<(String, HashMap<i64, f64>)>> {
        let sql = "SELECT name FROM _metric WHERE name = ?1 COLLATE NOCASE ORDER BY name = ?1";
        let Some(name) = self.db.column::<String, Vec<_>>(sql, [typed])?.pop() else {
            return Ok(None);
        };
        let sql = "SELECT run_id, value FROM run_metrics WHERE metric = ?";
        let values: HashMap<_, _> = self.db.rows(sql, [&name])?;
        Ok((!values.is_empty()).then_some((name, values)))
    }

    /// Whole-run metrics, the counts of `runs` and numeric tags: by name, then by run id.
    pub fn whole_run_values(&self) -> Result<BTreeMap<String, HashMap<i64, f64>>> {
        let sql = "SELECT metric, run_id, value FROM run_metrics
                   UNION ALL SELECT 'clockticks', run_id, clockticks FROM runs WHERE clockticks > 0
                   UNION ALL SELECT 'instructions', run_id, instructions FROM runs WHERE instructions > 0
                   UNION ALL SELECT 'cpi', run_id, cpi FROM runs WHERE cpi > 0";
        let mut values = self.numeric_tags()?;
        self.db.select::<_, ()>(sql, [], |row| {
            values.entry(row.get(0)?).or_default().insert(row.get(1)?, row.get(2)?);
            Ok(())
        })?;
        Ok(values)
    }

    /// The numbers of the tags that are numeric as a whole column. Elapsed time always is.
    fn numeric_tags(&self) -> Result<BTreeMap<String, HashMap<i64, f64>>> {
        let sql = "SELECT name, run_id, text FROM tags
                   WHERE name IN (SELECT name FROM _tag WHERE typeof(value) <> 'text')";
        let mut columns: BTreeMap<String, Vec<(i64, Written)>> = BTreeMap::new();
        self.db.select::<_, ()>(sql, [], |row| {
            columns.entry(row.get(0)?).or_default().push((row.get(1)?, Written::new(row.get(2)?)));
            Ok(())
        })?;
        columns.retain(|name, values| {
            let values = values.iter().map(|(_, value)| value);
            is_elapsed_name(name) && values.clone().any(|value| value.number != Cell::Null)
                || ColumnType::of(values) != ColumnType::Text
        });
        let number = |(run, value): (i64, Written)| Some((run, value.number.number()?));
        let numbers = |values: Vec<_>| values.into_iter().filter_map(number).collect();
        Ok(columns.into_iter().map(|(name, values)| (name, numbers(values))).collect())
    }

    /// Each set of reader versions with its number of reports.
    pub fn reader_versions(&self) -> Result<Vec<(ReaderVersions, usize)>> {
        let sql = "SELECT readers, count(*) FROM _report GROUP BY 1";
        self.db.select(sql, [], |row| Ok((row.get::<_, Json<_>>(0)?.0, row.get(1)?)))
    }
}

/// Reads the tables of the report with this id, except those of some kinds.
type TableReader = fn(&Db, i64, &[ReportKind]) -> Result<Vec<Table>>;

fn read_weights(row: &rusqlite::Row<'_>) -> Result<Weights> {
    let weights = Weights::from_stored(row.get_ref(0)?.as_blob()?);
    weights.ok_or_else(|| damaged("a ranking is cut short"))
}
