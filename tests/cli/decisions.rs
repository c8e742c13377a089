//! Comparing configs, and what a speedup would buy.

use crate::sandbox::{Sandbox, assert_close, assert_within};

#[test]
fn compare_pairs_finished_instances_and_lists_the_rest() {
    let sandbox = Sandbox::new();
    for (instance, before, after) in
        [("a", 3.0, 1.0), ("b", 7.0, 1.0), ("c", 1.0, 1.0), ("slow", 1.0, 99.0)]
    {
        sandbox.report(&format!("runs/old/{instance}.csv"), &[("f.isra.1", before), ("main", 1.0)]);
        sandbox.report(&format!("runs/new/{instance}.csv"), &[("f.isra.2", after), ("main", 1.0)]);
    }
    sandbox.report("runs/old/alone.csv", &[("main", 1.0)]);
    sandbox.write("plan.csv", "config,instance,status\nnew,slow,timeout\n");
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv --runs plan.csv");

    let rows = sandbox
        .query("compare --base old --new new")
        .noting("timeout under `new`: slow")
        .noting("no run under `new`: alone");

    assert_eq!(rows.column("function"), "(total) f main");
    // The ratios are 1/2, 1/4 and 1: their logarithms to base 2 have mean -1 and deviation 1.
    assert_close(rows.number("(total)", "ratio"), 0.5);
    assert_within(
        rows.number("(total)", "high"),
        2f64.powf(-1.0 + 4.302_652_73 / 3f64.sqrt()),
        1e-6,
    );
    assert_close(rows.number("f", "change"), -0.5);
    sandbox.fails("query compare --base old --new nwe").says("nwe");
}

#[test]
fn compare_by_another_metric_agrees_with_scipy() {
    let sandbox = Sandbox::solver();
    sandbox.query("compare --base default --new plain").noting("by --metric 'task-clock'");
    let clock = sandbox.query("compare --base default --new plain --metric task-clock");
    for (column, expected) in [("n", 14.0), ("ratio", 0.92138506), ("low", 0.7787847)] {
        assert_within(clock.number("(total)", column), expected, 1e-6);
    }
}

#[test]
fn whatif_applies_amdahls_law_to_each_instance_and_to_the_total() {
    let gain = Sandbox::two_instances().query("whatif --function pivot --speedup 4");
    // 60 s become 54. The small instance gains 10 / 4 and the large nothing.
    assert_close(gain.number("pivot", "total_speedup"), 60.0 / 54.0);
    assert_close(gain.number("pivot", "geomean_speedup"), 2.5f64.sqrt());
    assert_close(gain.number("pivot", "total_limit"), 60.0 / 52.0);
}
