//! The tables of one statement have the same names for functions and modules.

use crate::question_tables::sql;
use crate::sandbox::Sandbox;

/// `work` takes 6 of 8 seconds under `old`, and 3 of 5 under `new`, where it has this name.
fn two_builds(new_name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (config, name, time) in [("old", "work", 6), ("new", new_name, 3)] {
        let report = format!("Function,CPU Time,Module\n{name},{time},libx.so.3.1\nother,2,app\n");
        sandbox.write(&format!("runs/{config}/a.csv"), report);
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    sandbox
}

#[test]
fn a_comparison_joins_the_functions_of_a_versioned_library() {
    for new_name in ["work", "work.constprop.0"] {
        for table in ["top", "function_shares"] {
            let statement = format!(
                "SELECT module, round(ratio, 9) AS ratio FROM {table} JOIN compare('old', 'new') USING (function, module)
                 WHERE function = 'work'"
            );
            let rows = sql(&two_builds(new_name), &statement).noting("as with --by name");
            assert_eq!([rows.column("module"), rows.column("ratio")], ["libx.so", "0.5"]);
        }
    }
}

#[test]
fn the_tables_of_two_configs_join_a_function_that_the_compiler_renamed() {
    let both = "SELECT a.mean_share || ' ' || b.mean_share AS shares FROM top a JOIN top b USING (function, module)
        WHERE a.[--config] = 'old' AND b.[--where] = 'config = ''new''' AND function = 'work'";
    let sandbox = two_builds("work.constprop.0");
    assert_eq!(sql(&sandbox, both).column("shares"), "0.75 0.6");
    let listed = "SELECT mean_share FROM top WHERE [--config] IN ('old', 'new') AND function = 'work' ORDER BY 1";
    assert_eq!(sql(&sandbox, listed).column("mean_share"), "0.6 0.75");
    // One config alone has the names that `top --config new` prints.
    let alone = "SELECT function, module FROM top WHERE [--config] = 'new' LIMIT 1";
    assert_eq!(sql(&sandbox, alone).column("function"), "work.constprop.0");
}

#[test]
fn a_cold_part_counts_for_its_function_where_builds_are_compared() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/old/a.csv", &[("scan", 4.0), ("main", 4.0)]);
    sandbox.report("runs/new/a.csv", &[("scan", 1.0), ("scan.cold", 3.0), ("main", 4.0)]);
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    for statement in [
        "SELECT f.cpu_time FROM compare('old', 'new') c, function(c.function) f WHERE c.function = 'scan' AND f.[--config] = 'new'",
        "SELECT b.cpu_time FROM top a JOIN top b USING (function) WHERE function = 'scan' AND a.[--config] = 'old' AND b.[--config] = 'new'",
    ] {
        assert_eq!(sql(&sandbox, statement).column("cpu_time"), "4.0", "{statement}");
    }
}

#[test]
fn only_a_use_of_a_views_names_keeps_the_variants_apart() {
    let sandbox = two_builds("work.constprop.0");
    let count = |condition: &str| {
        sql(&sandbox, &format!("SELECT count(*) AS n FROM top WHERE {condition}")).column("n")
    };
    assert_eq!(count("function <> '' AND EXISTS (SELECT 1 FROM hotspots WHERE share > 0.5)"), "2");
    for condition in [
        "function IN (SELECT function FROM hotspots)",
        "EXISTS (SELECT 1 FROM metrics m WHERE m.function = top.function)",
        "function IN (SELECT function FROM (SELECT * FROM ranking))",
        "(SELECT count(*) FROM hotspots NATURAL JOIN ranking) > 0",
    ] {
        assert_eq!(count(condition), "3", "{condition}");
    }
    // An argument may be any variant's stored name. The instance has (0.75 + 0.6) / 2.
    let shares = "SELECT round(f.share, 9) AS share FROM ranking r, function(r.function || ' @ ' || r.module) f WHERE r.function LIKE 'work%'";
    assert_eq!(sql(&sandbox, shares).column("share"), "0.675 0.675");
}

#[test]
fn stacks_have_the_names_of_the_view_that_they_are_joined_with() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/old/a.folded", "main;work 3\n");
    sandbox.write("runs/new/a.folded", "main;work.isra.0 3\n");
    sandbox.ok("ingest runs --pattern {config}/{instance}.folded");
    let joined = "SELECT stack FROM hotspots h JOIN stacks s ON s.run_id = h.run_id AND stack = 'main;' || function ORDER BY 1";
    assert_eq!(sql(&sandbox, joined).column("stack"), "main;work main;work.isra.0");
}

#[test]
fn beside_a_stored_view_the_names_are_the_stored_ones() {
    let (renamed, same) = (two_builds("work.constprop.0"), two_builds("work"));
    let all_time =
        "SELECT total(h.cpu_time) AS time FROM top JOIN hotspots h USING (function, module)";
    // 8 + 5
    assert_eq!(sql(&renamed, all_time).noting("as with --by function").column("time"), "13.0");
    assert!(!sql(&same, all_time).notes.contains("--by"));
    let has_hot_function = "run_id IN (SELECT run_id FROM hotspots
        WHERE function IN (SELECT function FROM top WHERE module LIKE 'libx%'))";
    let runs =
        renamed.query(&format!("'SELECT count(*) AS n FROM runs' --where \"{has_hot_function}\""));
    assert_eq!(runs.column("n"), "2");

    let ratios = "SELECT round(ratio, 9) AS ratio FROM compare('old', 'new') JOIN hotspots USING (function, module) WHERE function = 'work'";
    assert_eq!(sql(&same, ratios).column("ratio"), "0.5 0.5");
    renamed.fails(&format!("query \"{ratios}\"")).says("a join would lose them");
}
