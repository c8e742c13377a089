//! Configs as successive builds.

use crate::sandbox::{Sandbox, assert_within};

/// Six instances under each config, which takes its factor times as long.
fn builds(factors: &[(&str, f64)]) -> Sandbox {
    let runs = factors.iter().enumerate().flat_map(|(build, (config, factor))| {
        let time = move |index: usize| 100.0 * factor * [0.99, 1.0, 1.01][(index + build) % 3];
        (0..6).map(move |index| format!("{config} i{index} {:.2}", time(index)))
    });
    Sandbox::with_times(runs)
}

#[test]
fn a_step_is_blamed_on_its_build_and_function_alone() {
    let history = builds(&[("r1", 1.0), ("r2", 1.0), ("r3", 1.5), ("r4", 1.5), ("r5", 1.2)])
        .query("history")
        .noting("`r3` is slower than `r2`")
        .noting("1.50×")
        .noting("the largest of 2 clear changes in 4 steps");
    assert_eq!(history.column("verdict"), "null null slower null faster");
    assert_eq!(history.column("function"), "null null f null f");
    for (config, ratio) in [("r1", 1.0), ("r4", 1.5), ("r5", 1.2)] {
        assert_within(history.number(config, "ratio"), ratio, 1e-6);
    }
    assert_within(history.number("r5", "step"), 0.8, 1e-6);
}

#[test]
fn a_drift_shows_in_the_sentence_though_no_step_does() {
    let names: Vec<String> = (0..9).map(|build| format!("r{build}")).collect();
    let factors: Vec<_> =
        names.iter().zip(0..).map(|(name, n)| (&**name, 1.01f64.powi(n))).collect();
    let history = builds(&factors)
        .query("history")
        .noting("Small steps add up: `r8` is slower")
        .noting("1.08×");
    assert!(history.rows.iter().all(|row| row["verdict"].is_null()));
}

#[test]
fn builds_are_in_the_order_of_their_first_load() {
    let sandbox = Sandbox::new();
    for (config, instance) in [("f3a", "x"), ("0b7", "x"), ("c21", "x"), ("f3a", "y")] {
        sandbox.report(&format!("{config}/{instance}.csv"), &[("f", 5.0)]);
        sandbox.ok(&format!("ingest {config} --config {config}"));
    }
    assert_eq!(sandbox.query("history").column("config"), "f3a 0b7 c21");
    sandbox.fails("query history --config f3a").says("at least 2 configs");
    sandbox.fails("query history --over date").says("date");
}

#[test]
fn over_orders_numbers_versions_and_dates_however_they_are_spelt() {
    let over = |tag: &str, [a, b, c]: [&str; 3]| {
        let sandbox = Sandbox::with_times(["a x 5", "b x 5", "c x 5"]);
        let rows = format!("a,x,0,\"{a}\"\nb,x,0,\"{b}\"\nc,x,0,\"{c}\"\n");
        sandbox.write("tags.csv", format!("config,instance,repeat,{tag}\n{rows}"));
        sandbox.ok("ingest --runs tags.csv");
        sandbox.run(&format!("query history --over {tag} --format csv"))
    };
    for (tag, values) in [
        ("build", ["100", "9", "10"]),
        ("version", ["1.10", "1.2", "1.9"]),
        ("name", ["v2.0", "v1.10", "v2.0-rc1"]),
        ("date", ["2026-01-02", "2025-12-30", "2025-12-31"]),
        ("date", ["02/01/2026", "30/12/2025", "31/12/2025"]),
        ("date", ["1/2/2026", "12/30/2025", "12/31/2025"]),
        ("date", ["2 Jan 2026", "30 Nov 2025", "1 December 2025"]),
        ("date", ["2026-01-02T01:00:00Z", "2026-01-02T02:00:00+05:00", "2026-01-02T00:00:00Z"]),
    ] {
        let lines = over(tag, values).exits(0).stdout;
        let order: String = lines.lines().skip(1).map(|line| &line[..1]).collect();
        assert_eq!(order, "bca", "{values:?}");
    }
    over("date", ["01/02/2026", "02/01/2026", "03/01/2026"]).exits(1).says("the day or the month");
    over("commit", ["9fceb02", "a1b2c3d", "0e4f5a6"]).exits(1).says("hashes");
}

#[test]
fn one_load_counts_its_configs_as_people_do_or_as_its_table_lists_them() {
    let sandbox = Sandbox::with_times(["v10 x 5", "v2 y 5", "v9 x 5", "v9 y 5"]);
    assert_eq!(sandbox.query("history").column("config"), "v2 v9 v10");

    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "config,instance,elapsed\nf3a,y,5\n0b7,y,5\n0b7,x,5\nc21,x,5\n");
    sandbox.ok("ingest --runs t.csv");
    assert_eq!(sandbox.query("history").column("config"), "f3a 0b7 c21");
}

#[test]
fn the_build_after_a_broken_one_is_judged_against_the_last_that_ran() {
    let runs = ["r1 x 100 101 102", "r2 x :failed :failed :failed", "r3 x 150 151 152"];
    let history = Sandbox::with_times(runs).query("history").noting("`r3` is from `r1`");
    assert_eq!(history.column("verdict"), "null slower slower");
}

/// Six instances under three builds, with each build's elapsed time and CPU time.
fn on_two_clocks(times: [[f64; 2]; 3]) -> Sandbox {
    let (sandbox, mut table) = (Sandbox::new(), "config,instance,elapsed,cpu_time\n".to_owned());
    for (build, [elapsed, cpu_time]) in times.into_iter().enumerate() {
        for index in 0..6 {
            let noise = [0.99, 1.0, 1.01][(index + build) % 3];
            table += &format!("r{build},i{index},{},{}\n", elapsed * noise, cpu_time * noise);
        }
    }
    sandbox.write("times.csv", table);
    sandbox.ok("ingest --runs times.csv");
    sandbox
}

#[test]
fn a_verdict_that_cpu_time_gives_stands_beside_its_step() {
    let history = on_two_clocks([[100.0, 200.0], [100.0, 300.0], [90.0, 300.0]]).query("history");
    assert_eq!(history.column("verdict"), "null slower faster");
    assert_eq!(history.row("r1")["other_clock"], "CPU time");
    for (config, column, ratio) in [
        ("r1", "step", 1.0),
        ("r1", "other_step", 1.5),
        ("r2", "other_step", 1.0),
        ("r2", "ratio", 0.9),
        ("r2", "other_ratio", 1.5),
    ] {
        assert_within(history.number(config, column), ratio, 1e-6);
    }
    // The step in CPU time is the larger.
    history.noting("`r1` is slower than `r0` in CPU time").noting("in elapsed time, 1.50×");
}

#[test]
fn a_comparison_by_instance_gives_its_overall_verdict_with_both_ratios() {
    let sandbox = on_two_clocks([[100.0, 200.0], [50.0, 400.0], [50.0, 400.0]]);
    let compared = sandbox.query("compare --base r0 --new r1 --per instance");
    compared.noting("mixed; CPU time 2.00×").noting("; elapsed time 0.50×");
}
