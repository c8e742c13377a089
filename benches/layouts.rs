//! Measures other ways to keep every metric of the standard workload in SQLite.
//!
//! Only the inserts are timed, which one thread must do whatever reads the files. Names are not
//! stored, and nothing is synced.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use itertools::Itertools;
use rusqlite::{Connection, params, params_from_iter};

#[derive(Parser)]
struct Arguments {
    reports: PathBuf,
    scratch: PathBuf,
}

/// The numeric columns of a hotspots report are the first 12 of these, and of an event report all.
const WIDTH: usize = 20;
type Report = Vec<[f64; WIDTH]>;

struct Layout {
    name: &'static str,
    columns: String,
    insert: fn(&Connection, i64, &Report) -> Result<()>,
    /// Sums the sixth column of every event report.
    one_event: &'static str,
}

fn row_per_value(db: &Connection, id: i64, report: &Report) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT INTO t VALUES (?, ?)")?;
    for (column, (row, values)) in (0..WIDTH).cartesian_product((0..).zip(report)) {
        if values[column] != 0.0 {
            insert.execute(params![(id << 20) + ((column as i64) << 12) + row, values[column]])?;
        }
    }
    Ok(())
}

fn wide_rows(db: &Connection, id: i64, report: &Report) -> Result<()> {
    let mut insert =
        db.prepare_cached(&format!("INSERT INTO t VALUES (?{})", ", ?".repeat(WIDTH)))?;
    for (row, values) in (0..).zip(report) {
        insert.execute(params_from_iter([((id << 20) + row) as f64].iter().chain(values)))?;
    }
    Ok(())
}

fn array_per_column(db: &Connection, id: i64, report: &Report) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT INTO t VALUES (?, ?)")?;
    for column in (0..WIDTH).filter(|&column| report.iter().any(|values| values[column] != 0.0)) {
        let json = format!("[{}]", report.iter().map(|values| values[column]).join(","));
        insert.execute(params![(id << 20) + column as i64, json])?;
    }
    Ok(())
}

fn read(path: &Path) -> Result<Report> {
    let numbers = |record: csv::StringRecord| {
        std::array::from_fn(|column| {
            record.get(column + 1).and_then(|cell| cell.parse().ok()).unwrap_or(0.0)
        })
    };
    Ok(csv::Reader::from_path(path)?.into_records().map_ok(numbers).try_collect()?)
}

fn main() -> Result<()> {
    let Arguments { reports, scratch } = Arguments::parse();
    let folders =
        reports.read_dir()?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
    let files = folders
        .flat_map(|folder| ["hotspots.csv", "hw-events.csv"].map(|name| folder.join(name)))
        .collect_vec();
    let layouts = [
        Layout {
            name: "A row per value, without zeros",
            columns: "value REAL".into(),
            insert: row_per_value,
            one_event: "SELECT total(value) FROM t WHERE id >> 20 & 1 AND id >> 12 & 255 = 5",
        },
        Layout {
            name: "Wide rows of numbered columns",
            columns: (0..WIDTH).map(|column| format!("v{column} REAL")).join(", "),
            insert: wide_rows,
            one_event: "SELECT total(v5) FROM t WHERE id >> 20 & 1",
        },
        Layout {
            name: "A JSON array per column, not scaled",
            columns: "json TEXT".into(),
            insert: array_per_column,
            one_event: "SELECT total(value) FROM t, json_each(t.json) WHERE t.id >> 20 & 1 AND t.id & 255 = 5",
        },
    ];
    println!("\n| Layout | Inserting | Size | One event |\n|---|---:|---:|---:|");
    for (number, layout) in layouts.iter().enumerate() {
        let path = scratch.join(format!("layout-{number}.db"));
        let db = Connection::open(&path)?;
        let table = format!("CREATE TABLE t (id INTEGER PRIMARY KEY, {})", layout.columns);
        db.execute_batch(&format!(
            "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; {table}; BEGIN"
        ))?;
        let mut inserting = Duration::ZERO;
        for (id, file) in (0..).zip(&files) {
            let (report, start) = (read(file)?, Instant::now());
            (layout.insert)(&db, id, &report)?;
            inserting += start.elapsed();
        }
        db.execute_batch("COMMIT")?;
        let start = Instant::now();
        db.query_row(layout.one_event, [], |row| row.get::<_, f64>(0))?;
        let (asking, megabytes) = (start.elapsed(), path.metadata()?.len() / 1_000_000);
        println!("| {} | {inserting:.1?} | {megabytes} MB | {asking:.1?} |", layout.name);
    }
    Ok(())
}
