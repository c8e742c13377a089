//! Databases in which someone has added or changed triggers, views and indexes.

use crate::sandbox::Sandbox;

const ENDLESS: &str =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i < 0";

fn changed_by(sql: &str) -> Sandbox {
    let sandbox = Sandbox::two_instances();
    sandbox.report("new.csv", &[("f", 1.0)]);
    sandbox.connection().execute_batch(sql).unwrap();
    sandbox
}

#[test]
fn a_trigger_never_runs() {
    let sandbox = changed_by(
        "CREATE TABLE seen (id);
         CREATE TRIGGER t AFTER INSERT ON _run BEGIN INSERT INTO seen VALUES (new.id); DELETE FROM _run; END;
         CREATE TRIGGER u AFTER DELETE ON _run BEGIN DELETE FROM _run; END",
    );
    sandbox.ok("ingest new.csv");
    sandbox.ok("forget --instance small");
    assert_eq!(sandbox.sql("SELECT instance FROM runs ORDER BY 1"), "large new");
    assert_eq!(sandbox.sql("SELECT count(*) FROM seen"), "0");
}

#[test]
fn a_changed_view_is_refused_by_every_command_and_the_fix_mends_it() {
    let sandbox = changed_by(&format!("DROP VIEW problems; CREATE VIEW problems AS {ENDLESS}"));
    let before = sandbox.read("hotspots.db");
    for command in [
        "status",
        "query top",
        "ingest new.csv",
        "export parquet out",
        "merge hotspots.db --db all.db",
    ] {
        sandbox.fails(command).says("its view `problems` was changed");
    }
    assert!(sandbox.read("hotspots.db") == before);

    let message = sandbox.fails("status").stderr;
    sandbox.connection().execute_batch(&message[message.find("DROP VIEW").unwrap()..]).unwrap();
    sandbox.ok("status");
}

#[test]
fn an_added_view_or_plain_index_stays_and_runs_only_where_the_user_names_it() {
    let sandbox = changed_by(&format!(
        "CREATE VIEW endless AS {ENDLESS}; CREATE VIEW mine AS SELECT count(*) AS n FROM runs;
         CREATE INDEX by_status ON _run (status)"
    ));
    for command in ["status", "schema", "ingest new.csv", "report -o page.html", "rebuild"] {
        sandbox.ok(command);
    }
    assert_eq!(sandbox.query("'SELECT n FROM mine'").column("n"), "3");
}

#[test]
fn an_object_that_would_change_what_a_command_does_is_refused() {
    for (sql, command, name) in [
        ("CREATE UNIQUE INDEX one ON _run (instance)", "ingest new.csv", "`one`"),
        (&format!("CREATE VIEW json_each AS {ENDLESS}"), "status", "`json_each`"),
        ("CREATE VIEW instance_shares AS SELECT 1", "query specific", "`instance_shares`"),
    ] {
        changed_by(sql).fails(command).says(name);
    }
}
