//! The database file: whose it is, and that it stays readable.

use std::io::Read;

use flate2::read::GzDecoder;

use crate::sandbox::{Sandbox, assert_close, fixture};

#[test]
fn a_missing_database_is_explained_and_not_created() {
    let sandbox = Sandbox::new();
    for command in ["query top", "status", "forget --config a", "export folded", "merge other.db"] {
        sandbox.fails(command).says("hotspotdb ingest");
    }
    assert!(!sandbox.path("hotspots.db").exists());
}

#[test]
fn a_foreign_or_newer_file_is_refused_untouched() {
    let [foreign, text, newer] = [Sandbox::new(), Sandbox::new(), Sandbox::two_instances()];
    foreign.connection().execute_batch("CREATE TABLE mine (a)").unwrap();
    text.write("hotspots.db", "my notes\n".repeat(100));
    newer.connection().execute_batch("PRAGMA user_version = 99").unwrap();
    for (sandbox, message) in [
        (foreign, "not a hotspotdb database"),
        (text, "not a hotspotdb database"),
        (newer, "upgrade"),
    ] {
        let before = sandbox.read("hotspots.db");
        sandbox.report("x.csv", &[("f", 1.0)]);
        sandbox.fails("ingest x.csv").says(message);
        sandbox.fails("query top").says(message);
        assert!(sandbox.read("hotspots.db") == before);
    }
}

#[test]
fn sql_on_one_instance_scans_no_other_run() {
    let sandbox = Sandbox::two_instances();
    for view in ["hotspots", "metrics", "breakdowns"] {
        let plan = sandbox
            .sql(&format!("EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE instance = 'small'"));
        assert!(
            plan.contains("SEARCH r") && !plan.replace("SCAN j VIRTUAL TABLE", "").contains("SCAN"),
            "{plan}"
        );
    }
}

/// The fixture was written by the first release, from `fixtures/forms`, and is never rewritten.
#[test]
fn a_database_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    let mut database = Vec::new();
    GzDecoder::new(std::fs::File::open(fixture("format-1.db.gz")).unwrap())
        .read_to_end(&mut database)
        .unwrap();
    sandbox.write("old.db", database);

    // Merging decodes every stored report, and derives the views from it again.
    sandbox.ok("merge old.db");

    for view in ["runs", "hotspots", "metrics", "run_metrics", "breakdowns", "features", "tags"] {
        let sizes = sandbox.query(&format!("'SELECT count(*) AS n FROM {view} UNION SELECT count(*) FROM old.{view}' --attach old=old.db"));
        assert!(sizes.rows.len() == 1 && sizes.column("n") != "0", "{view}: {}", sizes.column("n"));
    }
    let inclusive = sandbox.query("function --function solve --inclusive --config vtune --by name --where \"instance = 'top-down.csv'\" --db old.db");
    assert_close(inclusive.number("top-down.csv", "share"), 0.94);
    // Reports that are loaded again are recognised.
    let report = fixture("forms/vtune/top-down.csv");
    sandbox.ok(&format!("ingest '{report}' --pattern {{config}}/{{instance}}")).says("1 unchanged");
}
