//! The stored views, their faster stand-ins, the computed tables and the export all agree.

use crate::comparing::assert_same_rows;
use crate::sandbox::{Sandbox, fixture};

fn everything() -> Sandbox {
    let sandbox = Sandbox::solver();
    for (folder, flags) in [
        ("campaign", "--config graphs"),
        ("mixed", "--config mixed --pattern {instance}/**/*"),
        ("forms", "--pattern {config}/{instance}"),
    ] {
        sandbox.ok(&format!("ingest '{}' {flags}", fixture(folder)));
    }
    sandbox
}

#[test]
fn rows_of_one_function_are_summed_and_reports_are_lined_up() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("ingest '{}' --pattern {{instance}}/**/*", fixture("mixed")));
    let hotspots = |instance: &str| {
        sandbox.sql(&format!("SELECT function, cpu_time, share, instructions FROM hotspots WHERE instance = '{instance}' ORDER BY 1"))
    };
    let memory = |instance: &str| {
        sandbox.sql(&format!("SELECT function, value FROM metrics WHERE instance = '{instance}' AND metric = 'Memory Bound' ORDER BY 1"))
    };
    assert_eq!(
        hotspots("overloads"),
        "idle|0|0|0 push|4|0.666666667|8000004 solve|2|0.333333333|3000001"
    );
    assert_eq!(
        hotspots("two-reports"),
        "main|0|0|0 memcpy|0|0|4000 parse|1|0.1|0 push|3|0.3|3000 solve|6|0.6|9000"
    );
    assert_eq!(hotspots("ranks"), "MPI_Wait|1|0.125|NULL push|2|0.25|NULL solve|5|0.625|NULL");
    // (20% * 4 s + 70% * 1 s) / 5 s
    assert_eq!(memory("ranks"), "MPI_Wait|80 push|50 solve|30");
    assert_eq!(
        sandbox.sql("SELECT metric, value FROM run_metrics WHERE metric LIKE '%Time' ORDER BY 1"),
        "CPU Time|8 Elapsed Time|7"
    );
}

#[test]
fn query_and_export_give_the_rows_of_the_stored_views() {
    let sandbox = everything();
    for view in ["hotspots", "metrics", "breakdowns", "run_metrics"] {
        let sql = format!("SELECT * FROM {view}");
        assert_same_rows(
            &sandbox.query(&format!("'{sql}'")).rows,
            &sandbox.stored_rows("hotspots.db", &sql),
            view,
        );
    }
    sandbox.ok("export parquet out");
    sandbox.assert_export_has_the_views("out", "hotspots.db");
}

#[test]
fn the_computed_tables_agree_with_the_stored_views() {
    const SHARES: &str = "WITH counted AS (SELECT run_id, instance, config FROM runs
                          WHERE weight > 0 AND outcome NOT IN ('failed', 'memout')
                            AND run_id IN (SELECT id FROM _run WHERE is_like_time)),
        cells AS (SELECT instance, config, count(*) AS repeats FROM counted GROUP BY 1, 2),
        sampled AS (SELECT instance, sum(repeats) AS n, count(*) AS configs FROM cells GROUP BY 1),
        shares AS (SELECT function, module, instance, sum(share / repeats / configs) AS share
                   FROM hotspots JOIN counted USING (run_id, instance, config)
                   JOIN cells USING (instance, config) JOIN sampled USING (instance)
                   WHERE share > 0 GROUP BY 1, 2, 3)";
    let sandbox = everything();
    for (computed, stored) in [
        ("SELECT * FROM selected_runs", "SELECT run_id, instance, config, repeat, status FROM runs"),
        ("SELECT instance, runs AS n FROM selected_instances", "SELECT instance, n FROM sampled"),
        ("SELECT function, module, instance, share FROM instance_shares", "SELECT * FROM shares"),
        (
            "SELECT s.function, s.module, instance, share FROM mean_shares AS m
             CROSS JOIN instance_shares AS s ON s.function = m.function AND s.module = m.module",
            "SELECT * FROM shares",
        ),
        (
            "SELECT function, module, mean_share FROM mean_shares",
            "SELECT function, module, sum(share) / (SELECT count(*) FROM sampled) AS mean_share FROM shares GROUP BY 1, 2",
        ),
        (
            "SELECT function, module, max_share, hot_in, seen_in FROM function_shares(0.0123)",
            "SELECT function, module, max(share) AS max_share, sum(share >= 0.0123) AS hot_in, count(*) AS seen_in FROM shares GROUP BY 1, 2",
        ),
        (
            "SELECT instance, share FROM function_profile('push') WHERE share > 0",
            "SELECT instance, share FROM shares WHERE function = 'push'",
        ),
        (
            "SELECT function, module, share FROM instance_shares WHERE instance = 'php-9-8'",
            "SELECT function, module, share FROM shares WHERE instance = 'php-9-8'",
        ),
        (
            "SELECT function, module, numerator AS clockticks, denominator AS instructions FROM ratio_sums('(clockticks)', '(instructions)')",
            "SELECT function, module, sum(clockticks) AS clockticks, sum(instructions) AS instructions FROM hotspots
             WHERE clockticks + instructions > 0 GROUP BY 1, 2",
        ),
        (
            "SELECT function, module, value FROM metric_sums('Clockticks')",
            "SELECT function, module, sum(value) AS value FROM metrics WHERE metric = 'Clockticks' GROUP BY 1, 2",
        ),
        (
            "SELECT function, module, spin_time FROM thread_times WHERE spin_time > 0",
            "SELECT function, module, sum(value) AS spin_time FROM metrics WHERE metric LIKE '%Spin Time' GROUP BY 1, 2",
        ),
    ] {
        let expected = sandbox.stored_rows("hotspots.db", &format!("{SHARES} {stored}"));
        assert!(!expected.is_empty(), "{stored}");
        assert_same_rows(&sandbox.query(&format!("\"{computed}\"")).rows, &expected, computed);
    }
}

#[test]
fn function_profile_agrees_with_the_question_function() {
    let (sandbox, flags) = (everything(), "--config mixed --limit 0");
    let sql =
        "SELECT instance, share, cpu_time, wall_time, runs, samples FROM function_profile('push')";
    let expected = sandbox.query(&format!("function --function push {flags}")).rows;
    assert_same_rows(&sandbox.query(&format!("\"{sql}\" {flags}")).rows, &expected, sql);
}

#[test]
fn looking_rows_up_gives_what_a_scan_gives() {
    let sandbox = everything();
    sandbox.report("007.csv", &[("12", 1.0)]);
    sandbox.ok("ingest 007.csv");
    // A unary plus hides a column from the planner.
    for (condition, by) in [
        ("{}s.function = m.function", "function"),
        ("{}s.function IS m.function AND {}s.module IS m.module", "module"),
        ("{}s.instance = 'long' AND {}s.function = m.function", "function"),
        ("({}s.instance = 'modes' OR {}s.function = m.function)", "name"),
        ("{}s.function = upper(m.function) COLLATE NOCASE", "function"),
        ("{}s.function = CAST(12 AS INTEGER) AND {}s.instance = CAST(7 AS INTEGER)", "function"),
    ] {
        for table in ["instance_shares", "instance_distances"] {
            let [lookup, scan] = ["", "+"].map(|plus| {
                let condition = condition.replace("{}", plus);
                let sql = format!(
                    "SELECT function, (SELECT count(*) FROM {table} AS s WHERE {condition}) AS n FROM mean_shares AS m LIMIT 8"
                );
                sandbox.query(&format!("\"{sql}\" --by {by}")).rows
            });
            assert_eq!(lookup, scan, "{table}: {condition}");
        }
    }
}

#[test]
fn a_correlated_subquery_on_a_computed_table_is_a_lookup() {
    let sandbox = Sandbox::two_instances();
    for table in ["instance_shares", "function_shares", "mean_shares"] {
        let sql = format!(
            "EXPLAIN QUERY PLAN SELECT (SELECT count(*) FROM {table} AS s WHERE s.function = h.function) FROM hotspots AS h"
        );
        // The plan's number has a bit for each column that is given, and `function` is the first.
        assert!(
            sandbox
                .query(&format!("'{sql}'"))
                .column("detail")
                .contains("SCAN s VIRTUAL TABLE INDEX 1:"),
            "{table}"
        );
    }
}

#[test]
fn a_list_of_values_keeps_the_order_of_a_ranking() {
    let sandbox = Sandbox::two_instances();
    sandbox.report("runs/third.csv", &[("zeta", 1.0)]);
    sandbox.ok("ingest runs");
    let sql = "SELECT function FROM function_shares WHERE function IN ('pivot', 'zeta')";
    assert_eq!(sandbox.query(&format!("\"{sql}\"")).column("function"), "zeta pivot");
}

#[test]
fn the_views_look_rows_up_and_scan_nothing_but_the_runs() {
    let sandbox = Sandbox::two_instances();
    let side_by_side = "hotspots AS x JOIN hotspots AS y USING (module, function) WHERE x.instance = 'a' AND y.instance = 'b'";
    let with_metric = "hotspots JOIN metrics USING (run_id, module, function) WHERE metric = 'm' GROUP BY module, function";
    let scan = regex::Regex::new(r"SCAN (\w+)( VIRTUAL)?|AUTOMATIC").unwrap();
    for (rows, scanned, lookup) in [
        ("hotspots WHERE function = 'f'", "r", "run_id=? AND function_id=?"),
        ("hotspots WHERE instance = 'a'", "", "(run_id=?)"),
        ("hotspots GROUP BY module, function", "r", "(run_id=?)"),
        (side_by_side, "", "run_id=? AND function_id=?"),
        (with_metric, "r", "name=? AND module=?"),
        ("metrics WHERE instance = 'a' AND metric = 'm'", "", "instance=?"),
        ("run_metrics WHERE metric = 'm'", "r", "run_id=? AND metric_id=?"),
        ("breakdowns WHERE instance = 'a' AND kind = 'thread'", "", "run_id=? AND kind=?"),
    ] {
        let sql = format!("EXPLAIN QUERY PLAN SELECT * FROM {rows}");
        for plan in [sandbox.sql(&sql), sandbox.query(&format!("\"{sql}\"")).column("detail")] {
            let scans = scan.captures_iter(&plan).filter(|step| step.get(2).is_none());
            let tables: String =
                scans.map(|step| step.get(1).map_or("?", |name| name.as_str())).collect();
            assert!(tables == scanned && plan.contains(lookup), "{rows}: {plan}");
        }
    }
}

#[test]
fn query_decodes_only_the_metric_that_is_asked_for() {
    let sandbox = Sandbox::two_instances();
    // The plan's number has a bit each for the run, the metric and the function.
    for (rest, plan) in [
        ("metric = 'm'", "INDEX 3:"),
        ("metric IN ('m', 'n') GROUP BY function", "INDEX 3:"),
        ("function = 'f'", "INDEX 5:"),
    ] {
        let sql = format!("\"EXPLAIN QUERY PLAN SELECT sum(value) FROM metrics WHERE {rest}\"");
        let steps = sandbox.query(&sql).column("detail");
        assert!(steps.contains(plan), "{rest}: {steps}");
    }
}

#[test]
fn joins_with_metrics_give_the_rows_of_the_stored_views() {
    let sandbox = everything();
    for rows in [
        "SELECT h.function, share, value FROM hotspots AS h JOIN metrics USING (run_id, module, function) WHERE metric = 'Clockticks'",
        "SELECT function, a.value, b.value AS other FROM metrics AS a JOIN metrics AS b USING (run_id, module, function)
         WHERE a.metric = 'CPU Time' AND b.metric IN ('Clockticks', 'CPI Rate') AND a.config = 'mixed'",
        "SELECT function, metric, value FROM metrics WHERE config = 'mixed' AND (function = 'push' OR metric = 'Clockticks')",
        "SELECT function, metric, value FROM metrics WHERE run_id = '1' OR run_id = 3.0",
        "SELECT function, metric, value FROM metrics WHERE run_id = '1'",
    ] {
        let stored = sandbox.stored_rows("hotspots.db", rows);
        assert!(!stored.is_empty(), "{rows}");
        assert_same_rows(&sandbox.query(&format!("\"{rows}\"")).rows, &stored, rows);
    }
}

#[test]
fn computed_tables_compare_names_with_numbers_as_the_views_do() {
    let sandbox = Sandbox::new();
    for instance in ["7", "07"] {
        sandbox.report(&format!("runs/{instance}.csv"), &[("f", 1.0)]);
    }
    sandbox.ok("ingest runs");
    for (rows, count) in [
        ("runs WHERE repeat = 1 AND instance = 7", "1"),
        ("selected_runs WHERE repeat = 1 AND instance = 7", "1"),
        ("selected_runs WHERE run_id = '1'", "1"),
        ("instance_shares WHERE instance = 7", "1"),
        ("instance_shares JOIN runs USING (instance)", "2"),
    ] {
        let answer = sandbox.query(&format!("\"SELECT count(*) AS n FROM {rows}\""));
        assert_eq!(answer.column("n"), count, "{rows}");
    }
}

#[test]
fn the_first_rows_of_top_are_those_of_the_whole_ranking_after_every_kind_of_change() {
    let sandbox = Sandbox::new();
    let report = |name: &str, hot: &[(&str, f64)]| {
        let names: Vec<String> = (1..=60).map(|number| format!("f{number}")).collect();
        let usual = names.iter().zip(1..).map(|(name, time)| (name.as_str(), f64::from(time)));
        sandbox.report(name, &usual.chain(hot.iter().copied()).collect::<Vec<_>>());
    };
    let check = |first: &str| {
        let top = sandbox.query("top --limit 0").rows;
        // Sorting by another column adds up every function.
        let mut whole = sandbox.query("top --limit 0 --sort function").rows;
        whole.sort_by(|a, b| {
            b["mean_share"].as_f64().partial_cmp(&a["mean_share"].as_f64()).unwrap()
        });
        assert_eq!((top[0]["function"].as_str(), &top), (Some(first), &whole));
    };
    let ingest = || sandbox.ok("ingest runs --pattern {instance}/{repeat}.csv");
    report("runs/a/1.csv", &[("early", 900.0)]);
    report("runs/b/1.csv", &[]);
    ingest();
    check("early");

    report("runs/a/1.csv", &[("late", 900.0)]);
    ingest();
    check("late");

    // `lone` has a small sum of shares, but its instance counts as much as the one with 40 runs.
    sandbox.ok("forget --instance a");
    std::fs::remove_dir_all(sandbox.path("runs/a")).unwrap();
    report("runs/c/1.csv", &[("lone", 200.0)]);
    (2..=40).for_each(|repeat| report(&format!("runs/b/{repeat}.csv"), &[]));
    ingest();
    check("lone");

    sandbox.ok("rebuild");
    sandbox.ok("forget --where \"instance <> ''\"");
    assert_eq!(sandbox.sql("SELECT count(*) FROM _share_sum WHERE shares <> 0"), "0");
}
