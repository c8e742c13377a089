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
    assert_eq!(sql(&two_builds("work.constprop.0"), both).column("shares"), "0.75 0.6");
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
