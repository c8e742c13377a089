//! Campaigns without functions, and one meaning of `--metric`. The counters are synthetic.

use crate::sandbox::{Sandbox, assert_close};

/// `perf stat` on six sizes, where cycles grow as the square and instructions as the size.
fn counted() -> Sandbox {
    let (sandbox, mut features) = (Sandbox::new(), "instance,size\n".to_owned());
    for size in 1..=6 {
        let counts = [
            ("cycles", 1000 * size * size),
            ("instructions", 1000 * size),
            ("branches", 500 * size),
            ("branch-misses", 50 * size),
        ];
        let lines = counts.map(|(event, count)| format!("{count},,{event},90,100.00,,\n"));
        sandbox.write(&format!("r/i{size}.csv"), lines.concat());
        features += &format!("i{size},{size}\n");
    }
    sandbox.write("r/features.csv", features);
    sandbox.ok("ingest r");
    sandbox
}

#[test]
fn counters_of_whole_runs_answer_what_needs_no_functions() {
    let sandbox = counted();
    let cpi = sandbox.query("cpi").noting("of whole runs");
    assert_eq!(cpi.rows[0]["function"], "(total)");
    assert_close(cpi.number("(total)", "cpi"), 91.0 / 21.0);
    assert_close(cpi.number("i3", "cpi"), 3.0);
    let misses = sandbox.query("events --event branch-misses");
    assert_close(misses.number("(total)", "rate"), 0.1);
    assert_close(misses.number("(total)", "per_kilo_instruction"), 50.0);
    assert_close(sandbox.query("correlate --metric cpi").number("(total)", "rho"), 1.0);
    assert_close(
        sandbox.query("scaling --feature size --metric cycles").number("(total)", "exponent"),
        2.0,
    );
    // A cell pools CPI by instructions; the mean of the six is 3.5.
    assert_close(
        sandbox.query("table --rows repeat --metric cpi").number("1", "default"),
        91.0 / 21.0,
    );
}

#[test]
fn summaries_give_bottlenecks_and_spin_time() {
    let sandbox = Sandbox::new();
    for (instance, clockticks, memory) in [("a", 3000, 60), ("b", 1000, 20)] {
        let rest = 80 - memory;
        sandbox.write(&format!("r/{instance}.txt"), format!(
            "Elapsed Time: 2.000s\n    CPU Time: 4.000s\n        Effective Time: 3.000s\n        Spin Time: 1.000s\n    \
             Clockticks: {clockticks}\n    Retiring: {rest}.0% of Pipeline Slots\n    Front-End Bound: 10.0% of Pipeline Slots\n    \
             Bad Speculation: 5.0% of Pipeline Slots\n    Back-End Bound: {}.0% of Pipeline Slots\n        \
             Memory Bound: {memory}.0% of Pipeline Slots\n        Core Bound: 5.0% of Pipeline Slots\n",
            memory + 5
        ));
    }
    sandbox.ok("ingest r");
    let slots = sandbox.query("bottlenecks").noting("of whole runs");
    assert_eq!(slots.column("bottleneck"), "memory memory retiring");
    assert_close(slots.number("(total)", "memory"), 50.0);
    assert_close(sandbox.query("threading").number("run", "spin_time"), 2.0);
}

#[test]
fn an_event_is_compared_function_by_function() {
    let sandbox = Sandbox::new();
    for (config, misses) in [("old", 800), ("new", 200)] {
        let header = "Function,Hardware Event Count:CPU_CLK_UNHALTED.THREAD,Hardware Event Count:L2_RQSTS.MISS,Module";
        sandbox.write(
            &format!("r/{config}/a.csv"),
            format!("{header}\nf,9000,{misses},app\ng,1000,200,app\n"),
        );
    }
    sandbox.ok("ingest r --pattern {config}/{instance}.csv");
    let rows = sandbox.query("compare --base old --new new --metric l2_rqsts.miss");
    assert_close(rows.number("f", "ratio"), 0.25);
    assert_close(rows.number("f", "change"), -0.6);
    assert_close(sandbox.query("table --metric L2_RQSTS.MISS").number("a", "new"), 400.0);
}

#[test]
fn a_metric_named_time_is_not_taken_for_cpu_time() {
    let sandbox = Sandbox::with_times(["a x 5"]);
    sandbox.write("t.csv", "instance,time\nx,7\n");
    sandbox.ok("ingest --runs t.csv");
    assert_close(sandbox.query("table --metric time").number("x", "a"), 7.0);
    assert_close(sandbox.query("table --metric cpu_time").number("x", "a"), 5.0);
}
