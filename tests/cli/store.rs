//! The database file: whose it is, and how it holds a report.

use crate::sandbox::Sandbox;

#[test]
fn a_missing_database_is_explained_and_not_created() {
    let sandbox = Sandbox::new();
    for command in
        ["query top", "status", "rebuild", "forget --config a", "export folded", "merge other.db"]
    {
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
fn a_reports_numbers_are_stored_once() {
    let sandbox = Sandbox::new();
    let rows: String = (0..300).map(|row| format!("f{row},{row}.5,{row}7,app\n")).collect();
    sandbox.write("a.csv", format!("Function,CPU Time,Clockticks,Module\n{rows}f0,1.0,3,app\n"));
    sandbox.ok("ingest a.csv");
    // Two columns of 301 rows, and the sums of `f0` for `metrics`.
    assert_eq!(sandbox.sql("SELECT sum(length(cells) / width) FROM _block"), "604");

    sandbox.ok("forget --instance a");
    for table in
        ["_block", "_table", "_run_table", "_hotspot", "_run_metric", "_metric_source", "_ranking"]
    {
        assert_eq!(sandbox.sql(&format!("SELECT count(*) FROM {table}")), "0", "{table}");
    }
}

/// Stored hashes tell an unchanged report from a conflicting one, so a release must not change them.
#[test]
fn a_reports_hash_depends_on_its_content_alone() {
    let hash = |text: &str| Sandbox::with_report(text).sql("SELECT hash, shape FROM _report");
    let original = hash("Function,CPU Time,Clockticks,Module\nf,6,70,app\ng,4,30,app\n");
    assert_eq!(original, "bc901fc4b0c3f6d9eb81e56700c1125f|-1060002953004589292");
    assert_eq!(hash("Module;Clockticks;CPU Time;Function\napp;30;4,0;g\napp;70;6,0;f\n"), original);
    for other in ["f,4,70,app\ng,6,30,app", "f,12,70,app\ng,8,30,app", "f,6,70,app\ng,4,30,lib"] {
        assert_ne!(hash(&format!("Function,CPU Time,Clockticks,Module\n{other}\n")), original);
    }
}

#[test]
fn a_damaged_report_is_an_error_and_no_panic() {
    for damage in [
        "UPDATE _block SET cells = x'01'",
        "UPDATE _block SET notation = 9",
        "DELETE FROM _block",
        "UPDATE _table SET outline = '{'",
        "UPDATE _table SET symbols = x'0163'",
        "DELETE FROM _symbol",
    ] {
        let sandbox = Sandbox::two_instances();
        sandbox.connection().execute_batch(damage).unwrap();
        sandbox.fails("query events --event 'CPU Time'").says("damaged");
        sandbox.fails("merge hotspots.db --db other.db").says("damaged");
    }
}
