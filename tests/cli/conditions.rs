//! The runs that `--where` selects, as `forget` lists and removes them.

use crate::sandbox::Sandbox;

/// `nodes` and `threads` are numeric with gaps, `family` is text and `version` has padded numbers.
fn campaign() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "features.csv",
        "instance,nodes,family\na,500,mesh\nb,2000,7\nc,unknown,road\nd,30,road\n",
    );
    sandbox.write(
        "runs.csv",
        "instance,threads,version,exit_code\na,4,3.9,0\nb,16,3.10,0\nc,64,3.10,10\nd,,3.11,0\n",
    );
    for (instance, seconds) in [("a", 1.0), ("b", 2.0), ("c", 3.0), ("d", 4.0)] {
        sandbox.report(&format!("runs/{instance}.csv"), &[("f", seconds)]);
    }
    sandbox.ok("ingest runs --features features.csv --runs runs.csv");
    sandbox
}

#[track_caller]
fn selected(sandbox: &Sandbox, condition: &str) -> String {
    let flag = shlex::try_quote(condition).unwrap();
    sandbox
        .query(&format!("'SELECT instance FROM runs ORDER BY 1' --where {flag}"))
        .column("instance")
}

#[test]
fn text_is_null_in_every_form_of_numeric_comparison() {
    let sandbox = campaign();
    for (condition, instances) in [
        ("nodes > 1000", "b"),
        ("1000 < nodes", "b"),
        ("NOT nodes <= 1000", "b"),
        ("nodes <> 500", "b d"),
        ("nodes NOT BETWEEN 1 AND 1000", "b"),
        ("nodes NOT IN (30, 500)", "b"),
        ("nodes + 0 < 100", "d"),
        ("max(nodes, 0) > 1000", "b"),
        ("coalesce(nodes, 0) > 1000", "b"),
        ("coalesce(nodes, 1) < 100", "d"),
        ("CAST(nodes AS INTEGER) < 100", "d"),
        ("CASE WHEN nodes > 1000 THEN 1 ELSE 0 END", "b"),
        ("instance IN (SELECT instance FROM features WHERE name = 'nodes' AND value > 1000)", "b"),
        ("\"nodes\" > 1000 /* nodes = 'x' */", "b"),
    ] {
        assert_eq!(selected(&sandbox, condition), instances, "{condition}");
    }
}

#[test]
fn a_quoted_value_affects_only_its_own_comparison() {
    let sandbox = campaign();
    for (condition, instances) in [
        ("coalesce(threads, 1) > 8 AND threads <> '64'", "b"),
        ("nodes = 'unknown' OR nodes > 1000", "b c"),
        ("nodes IN ('unknown', 30)", "c d"),
        ("nodes LIKE '%00' AND nodes < 1000", "a"),
        ("version = '3.10'", "b c"),
        ("family = 'nodes > 1' OR threads < 8", "a"),
        ("family = '7'", "b"),
        ("(instance, nodes) IN (VALUES ('c', 'unknown'), ('b', '2000'))", "b c"),
        ("nodes IN (SELECT value FROM features WHERE instance IN ('c', 'd'))", "c d"),
    ] {
        assert_eq!(selected(&sandbox, condition), instances, "{condition}");
    }
}

#[test]
fn a_dry_run_lists_what_forget_then_removes() {
    let sandbox = campaign();
    let (forget, before) =
        ("forget --where 'nodes > 100 AND cpu_time < 9'", sandbox.read("hotspots.db"));

    let listed =
        sandbox.ok(&format!("{forget} --dry-run --format csv")).says("2 runs would be removed");
    assert_eq!(listed.stdout, "instance,config,repeat\na,default,1\nb,default,1\n");
    assert!(sandbox.read("hotspots.db") == before);

    sandbox.ok(forget);
    assert_eq!(sandbox.sql("SELECT instance FROM runs ORDER BY 1"), "c d");
}

#[test]
fn forget_refuses_a_condition_that_may_select_too_much() {
    let sandbox = campaign();
    for (condition, cause) in [
        ("version < 3.9", "looks like a version"),
        ("family > 3", "is text"),
        ("family IS NOT TRUE", "is text"),
        ("instance NOT IN (SELECT instance FROM campaign WHERE nodes = char(117))", "is NULL in"),
        ("1) OR (1", "parentheses"),
        ("node > 3", "did you mean `nodes`"),
    ] {
        sandbox.fails(&format!("forget --where '{condition}'")).says(cause);
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "4");
}

#[test]
fn a_column_has_the_same_type_in_the_users_own_sql() {
    let sandbox = campaign();
    for table in ["instances", "campaign"] {
        let large = sandbox.query(&format!("'SELECT instance FROM {table} WHERE nodes > 1000'"));
        assert_eq!(large.noting("unknown").column("instance"), "b");
    }
}

#[test]
fn a_whole_run_metric_is_a_column() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.txt", "conflicts 9\n");
    sandbox.write("logs/b.txt", "conflicts 10\n");
    sandbox.ok(r"ingest logs --extract 'conflicts=conflicts (\d+)'");
    assert_eq!(selected(&sandbox, "conflicts > 9"), "b");
}

#[test]
fn all_columns_of_campaign_are_those_that_the_selected_runs_have() {
    let sandbox = campaign();
    let has_threads = |flags: &str| {
        sandbox.query(&format!("'SELECT * FROM campaign' {flags}")).rows[0].get("threads").is_some()
    };
    assert!(has_threads("") && !has_threads("--where \"instance = 'd'\""));
}

#[test]
fn a_division_is_refused_where_its_remainder_matters() {
    let sandbox = campaign();
    // d has 30 / 20, which is 1.5 or 1.
    sandbox.fails("query top --where 'nodes / 20 > 1.2'").says("1.0 * a / b");
    assert_eq!(selected(&sandbox, "1.0 * nodes / 20 > 1.2"), "a b d");
    assert_eq!(selected(&sandbox, "trunc(nodes / 20) > 1.2"), "a b");
    assert_eq!(selected(&sandbox, "nodes / 20 > 2"), "a b");
}
