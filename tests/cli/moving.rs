//! When loading a file again moves its report to another run, and when it does not.

use std::fs;

use crate::sandbox::Sandbox;

const RUNS: &str = "SELECT config, instance, cpu_time FROM runs ORDER BY 1, 2";

/// File systems keep times in ticks of a few milliseconds.
fn next_tick() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[test]
fn a_rewritten_file_with_equal_numbers_is_a_new_report() {
    let sandbox = Sandbox::new();
    for (config, seconds) in [("v1", 2.0), ("v2", 3.0)] {
        sandbox.report("out/a.csv", &[("f", 1.0)]);
        sandbox.report("out/b.csv", &[("f", seconds)]);
        sandbox.ok(&format!("ingest out --config {config}"));
        next_tick();
    }
    assert_eq!(sandbox.sql(RUNS), "v1|a|1 v1|b|2 v2|a|1 v2|b|3");
}

#[test]
fn default_names_do_not_replace_given_ones_and_other_given_ones_do() {
    let sandbox = Sandbox::new();
    sandbox.report("out/fast-a.csv", &[("f", 1.0)]);
    sandbox.ok("ingest out --pattern {config}-{instance}.csv");
    sandbox.ok("ingest out").says("keep");
    assert_eq!(sandbox.sql(RUNS), "fast|a|1");

    next_tick();
    sandbox.report("out/fast-a.csv", &[("f", 2.0)]);
    sandbox.ok("ingest out");
    assert_eq!(sandbox.sql(RUNS), "fast|a|2");

    sandbox.ok("ingest out --config quick");
    sandbox.ok("ingest out");
    assert_eq!(sandbox.sql(RUNS), "quick|a|2");
}

#[cfg(unix)]
#[test]
fn a_renamed_file_moves_and_a_copy_is_another_report() {
    let sandbox = Sandbox::new();
    sandbox.report("out/tpyo.csv", &[("f", 1.0)]);
    sandbox.ok("ingest out");
    fs::rename(sandbox.path("out/tpyo.csv"), sandbox.path("out/typo.csv")).unwrap();
    fs::copy(sandbox.path("out/typo.csv"), sandbox.path("out/copy.csv")).unwrap();
    sandbox.ok("ingest out");
    assert_eq!(sandbox.sql(RUNS), "default|copy|1 default|typo|1");
}

#[test]
fn rebuild_does_not_take_a_rewritten_file_for_the_one_that_was_loaded() {
    let sandbox = Sandbox::new();
    sandbox.report("a.csv", &[("f", 1.0)]);
    sandbox.ok("ingest a.csv --config v1");
    // Earlier formats have no id of the file.
    sandbox.connection().execute("UPDATE _report SET file_id = NULL", []).unwrap();
    next_tick();
    sandbox.report("a.csv", &[("f", 1.0)]);
    sandbox.ok("rebuild");
    sandbox.ok("ingest a.csv --config v2");
    assert_eq!(sandbox.sql(RUNS), "v1|a|1 v2|a|1");
}

#[test]
fn a_repeated_command_names_the_same_run_after_a_rewrite() {
    for instance in ["a", "b"] {
        let sandbox = Sandbox::new();
        sandbox.report("out.csv", &[("f", 1.0)]);
        sandbox.ok("ingest out.csv --instance a --config fast");
        sandbox.ok(&format!("ingest out.csv --instance {instance}"));
        next_tick();
        sandbox.report("out.csv", &[("f", 2.0)]);
        sandbox.ok(&format!("ingest out.csv --instance {instance}"));
        assert_eq!(sandbox.sql(RUNS), format!("fast|{instance}|2"));
    }
}
