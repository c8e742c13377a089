//! A database and a results folder of the second release, which wrote the fixtures.

use crate::format_1::{assert_same_views, with_database};
use crate::sandbox::Sandbox;
use crate::secrets::SECRET;

fn campaigns() -> Sandbox {
    with_database("format-2/campaigns")
}

#[test]
fn no_secret_leaves_the_file_and_the_first_write_removes_it() {
    let sandbox = campaigns();
    sandbox.assert_passes_on_no_secret();
    let shown = sandbox.ok("query 'SELECT * FROM campaign' --limit 0 --format csv").stdout;
    assert!(shown.contains("--password=***") && !shown.contains(SECRET));
    assert_eq!(sandbox.files_with_secret(""), ["hotspots.db", "old.db"]);

    sandbox.ok("forget --instance long");
    assert_eq!(sandbox.files_with_secret(""), ["old.db"]);
}

#[test]
fn migrating_and_merging_keep_every_other_value() {
    let sandbox = campaigns();
    sandbox.ok("rebuild").says("now has format 3");
    sandbox.ok("merge old.db --db merged.db");
    for database in ["hotspots.db", "merged.db"] {
        assert_same_views(&sandbox, database);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_recording_goes_on_and_only_its_own_files_are_replaced() {
    use crate::sandbox::{files_below, fixture};
    let sandbox = campaigns();
    for (name, content) in files_below(fixture("format-2/recorded").as_ref()) {
        sandbox.write(&format!("results/{name}"), content);
    }
    crate::record::executable(
        &sandbox,
        "solver",
        &std::fs::read_to_string(fixture("format-2/solver")).unwrap(),
    );
    for (name, content) in
        [("a", "1\n"), ("b", "2\n"), ("b.good", ""), ("results/secret/b/1/notes.txt", "mine")]
    {
        sandbox.write(name, content);
    }
    let record = |password: &str| {
        format!(
            "record a b --config secret --retry --profiler none -- ./solver {{input}} --password={password}"
        )
    };

    sandbox.fails(&record("other7pw")).says("another command");
    // Without `a.good`, a new run of `a` would fail.
    sandbox.ok(&record(SECRET)).says("2 ok");

    assert_eq!(sandbox.read("results/secret/b/1/notes.txt"), b"mine");
    assert_eq!(sandbox.files_with_secret("results/secret/b"), [""; 0]);
    assert_eq!(
        sandbox.sql("SELECT instance, status FROM runs WHERE config = 'secret'"),
        "a|ok b|ok"
    );
    sandbox.assert_keeps_no_secret();
}
