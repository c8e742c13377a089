//! Databases of the first release. The fixtures were written by it, and are never rewritten.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use flate2::read::GzDecoder;
use serde_json::{Map, Value};

use crate::comparing::assert_same_rows;
use crate::sandbox::{Outcome, Sandbox, fixture};
use crate::secrets::SECRET;

const VIEWS: [&str; 9] = [
    "runs",
    "hotspots",
    "metrics",
    "run_metrics",
    "breakdowns",
    "features",
    "tags",
    "reports",
    "problems",
];

/// What the first release got wrong: its tests ignored families, its ratios ignored few samples, its
/// scores ignored that distances are skewed, and its exponents ignored unequal noise.
const CORRECTED: [(&str, &[&str]); 4] = [
    ("scaling --family none --feature vertices --config graphs", &["low", "high"]),
    ("outliers --deviations 0.1 --config default", &["score"]),
    ("correlate --config graphs", &["p", "q", "finding"]),
    ("compare --base default --new plain", &["n", "ratio", "low", "high"]),
];

/// The fixture is both `hotspots.db` and `old.db`.
pub fn with_database(name: &str) -> Sandbox {
    let (sandbox, mut bytes) = (Sandbox::new(), Vec::new());
    let file = File::open(fixture(&format!("{name}.db.gz"))).unwrap();
    GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    sandbox.write("hotspots.db", &bytes);
    sandbox.write("old.db", bytes);
    sandbox
}

fn assert_untouched(sandbox: &Sandbox, database: &str, fixture: &str) {
    assert!(
        sandbox.read(database) == with_database(fixture).read("old.db"),
        "{database} has changed"
    );
}

/// Each format has its own hash. Run ids are replaced by names, since a merge numbers them anew.
/// Rows with a secret, or its mask, are not compared.
pub fn assert_same_views(sandbox: &Sandbox, database: &str) {
    for view in VIEWS {
        let sql = match view {
            "tags" => "SELECT instance, config, repeat, name, value, text FROM tags JOIN runs USING (run_id)".to_owned(),
            _ => format!("SELECT * FROM {view}"),
        };
        let [old, new] = ["old.db", database].map(|file| {
            let mut rows = sandbox.stored_rows(file, &sql);
            for row in rows.iter_mut().filter_map(Value::as_object_mut) {
                row.retain(|column, _| !["run_id", "hash"].contains(&column.as_str()));
            }
            rows.retain(|row| ![SECRET, "***"].iter().any(|text| row.to_string().contains(text)));
            rows
        });
        assert!(!old.is_empty() || view == "problems", "the fixture has no {view}");
        assert_same_rows(&new, &old, view);
    }
}

fn assert_same_answers(sandbox: &Sandbox, database: &str) {
    let answers = fs::read(fixture("format-1/answers.json")).unwrap();
    for (question, expected) in serde_json::from_slice::<Map<String, Value>>(&answers).unwrap() {
        // The first release always split the instances, and fitted one line to all families.
        let question = question.replace("clusters", "clusters --count 4");
        let question = question.replace("scaling", "scaling --family none");
        let question = question.replace("--deviations 1", "--deviations 0.1");
        let mut expected = expected.as_array().unwrap().clone();
        let corrected =
            CORRECTED.iter().find(|(name, _)| *name == question).map(|(_, columns)| *columns);
        let limit = if corrected.is_some() { 0 } else { 8 };
        let mut answer = sandbox.query(&format!("{question} --limit {limit} --db {database}"));
        // The first release gave no imbalance between the parts of a run.
        answer.rows.retain(|row| row["scope"] != "process");
        // A correction can also change the order, and so the rows within the limit.
        if let Some(corrected) = corrected {
            let key = |row: &Value| ["function", "feature", "instance"].map(|key| row[key].clone());
            answer.rows.retain(|row| expected.iter().any(|old| key(old) == key(row)));
            for row in expected.iter_mut().filter_map(Value::as_object_mut) {
                row.retain(|column, _| !corrected.contains(&column.as_str()));
            }
        }
        assert_same_rows(&answer.rows, &expected, &question);
    }
}

#[test]
fn commands_that_read_give_the_releases_answers_and_leave_the_file_alone() {
    let sandbox = with_database("format-1/campaigns");
    assert_same_answers(&sandbox, "hotspots.db");
    assert!(sandbox.ok("status").stdout.contains("older reader"));
    assert!(
        sandbox.query("'SELECT path, line, message FROM warnings' --config mixed").rows.is_empty()
    );
    for command in ["export parquet out", "export folded --config graphs", "report -o page.html"] {
        sandbox.ok(command);
    }
    sandbox.assert_export_has_the_views("out", "hotspots.db");
    sandbox.fails("forget --instance nothing");
    assert_untouched(&sandbox, "hotspots.db", "format-1/campaigns");
}

#[test]
fn migrating_and_merging_keep_every_value_without_the_report_files() {
    for name in ["format-1/forms", "format-1/campaigns"] {
        let sandbox = with_database(name);
        sandbox.report("extra.csv", &[("f", 1.0)]);
        sandbox.ok("ingest extra.csv").says("now has format 3");
        sandbox.ok("forget --instance extra");
        sandbox.ok("merge old.db --db merged.db");

        assert_untouched(&sandbox, "old.db", name);
        assert_eq!(
            sandbox.sql("SELECT * FROM pragma_user_version, pragma_integrity_check"),
            "3|ok"
        );
        for database in ["hotspots.db", "merged.db"] {
            assert_same_views(&sandbox, database);
            if name == "format-1/campaigns" {
                assert_same_answers(&sandbox, database);
            }
        }
        sandbox.ok("merge old.db merged.db").says("0 reports added");
    }
}

#[test]
fn a_migrated_report_is_recognised_when_it_is_loaded_again() {
    let report = fixture("forms/vtune/top-down.csv");
    let command = format!("ingest '{report}' --pattern {{config}}/{{instance}}");
    with_database("format-1/forms").ok(&command).says("1 unchanged");
}

#[test]
fn features_migrate_the_file_only_if_the_table_is_valid() {
    for name in ["format-1/campaigns", "format-2/campaigns"] {
        let sandbox = with_database(name);
        sandbox.write("bad.csv", "instance,size\nlong,1\nlong,2\n");
        sandbox.fails("features bad.csv");
        assert_untouched(&sandbox, "hotspots.db", name);

        sandbox.write("sizes.csv", "instance,height\nlong,7\n");
        sandbox.ok("features sizes.csv").says("now has format 3");
        assert_eq!(sandbox.sql("SELECT value FROM features WHERE name = 'height'"), "7");
    }
}

#[test]
fn a_merge_that_fails_does_not_migrate() {
    let sandbox = with_database("format-1/campaigns");
    sandbox.write("features.csv", "instance,family\nmesh-20k,other\n");
    sandbox.ok("features features.csv --db shard.db");
    sandbox.fails("merge shard.db").says("nothing was changed");
    assert_untouched(&sandbox, "hotspots.db", "format-1/campaigns");
}

#[test]
fn a_kill_during_the_migration_leaves_one_format_whole() {
    for delay in [0, 10, 60] {
        let sandbox = with_database("format-1/campaigns");
        let mut writer = sandbox.start("rebuild");
        while !sandbox.path("hotspots.db-journal").exists() && writer.try_wait().unwrap().is_none()
        {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(delay));
        writer.kill().unwrap();
        writer.wait().unwrap();

        sandbox.ok("status");
        if sandbox.sql("PRAGMA user_version") == "1" {
            assert_untouched(&sandbox, "hotspots.db", "format-1/campaigns");
        }
        assert_same_views(&sandbox, "hotspots.db");
    }
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_migration_without_space_leaves_the_file_as_it_was() {
    let sandbox = with_database("format-1/campaigns");
    let blocks = sandbox.read("hotspots.db").len() / 512;
    let binary = env!("CARGO_BIN_EXE_hotspotdb");
    for limit in [blocks / 4, blocks] {
        let line =
            format!("-c 'trap \"\" XFSZ; ulimit -f {limit}; exec \"$0\" rebuild' '{binary}'");
        Outcome::of(sandbox.program("sh".as_ref(), &line).spawn().unwrap(), &line)
            .exits(1)
            .says("free space");
        sandbox.ok("status");
        assert_untouched(&sandbox, "hotspots.db", "format-1/campaigns");
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_file_answers_exports_and_merges() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = with_database("format-1/campaigns");
    sandbox.write("out/.keep", "");
    fs::set_permissions(sandbox.path("out"), fs::Permissions::from_mode(0o777)).unwrap();
    let [top, export, merge, write] = sandbox.run_read_only([
        "query top --config graphs",
        "export parquet out",
        "merge hotspots.db --db out/merged.db",
        "rebuild",
    ]);
    assert!(top.exits(0).stdout.contains("refine_boundary"));
    export.exits(0);
    merge.exits(0);
    write.exits(1).says("may write");
    assert_same_views(&sandbox, "out/merged.db");
}

/// Format 1 has no checksums, and no fingerprint of a file that was fresh when it was loaded.
#[test]
fn rebuild_reads_an_old_reports_file_only_if_it_has_not_changed_since() {
    let sandbox = with_database("format-1/campaigns");
    let point_at = |instance: &str, name: &str| {
        let sql = "UPDATE _report SET path = ?, stamp = NULL, loaded_at = '2100-01-01T00:00:00Z'
                   WHERE run_id = (SELECT id FROM _run WHERE instance = ?)";
        sandbox
            .connection()
            .execute(sql, [sandbox.path(name).to_str().unwrap(), instance])
            .unwrap();
    };
    let tick = || std::thread::sleep(Duration::from_millis(30));
    // This stands for a file that the old reader misread.
    sandbox.report("before.csv", &[("f", 1.0)]);
    tick();
    point_at("long", "before.csv");
    point_at("overloads", "after.csv");
    tick();
    sandbox.report("after.csv", &[("f", 2.0)]);

    sandbox.ok("rebuild").says("1 report read again, 1 of them corrected").says("has changed");

    let sql =
        "SELECT instance, cpu_time FROM runs WHERE instance IN ('long', 'overloads') ORDER BY 1";
    assert_eq!(sandbox.sql(sql), "long|1 overloads|6");
}
