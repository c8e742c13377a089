//! One config against another.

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
    let clock = sandbox.query("compare --base default --new plain --metric task-clock");
    for (column, expected) in [("n", 14.0), ("ratio", 0.92138506), ("low", 0.7787847)] {
        assert_within(clock.number("(total)", column), expected, 1e-6);
    }
}

const COMPARE: &str = "compare --base a --new b";

/// Twelve instances that take about 100 s under `a`, and about `factor` times that under `b`.
pub fn twelve(factor: impl Fn(usize) -> f64) -> Vec<String> {
    let pair = |index: usize| {
        let (time, noise) = (100.0 + index as f64, [0.99, 1.0, 1.01][index % 3]);
        [format!("a i{index} {time}"), format!("b i{index} {:.2}", time * noise * factor(index))]
    };
    (0..12).flat_map(pair).collect()
}

#[test]
fn the_answer_starts_with_the_size_the_function_and_the_lost_instances() {
    let lost = ["a x 50", "b x 200:timeout", "a y 50", "b y 2:failed"].map(str::to_owned);
    let answer = Sandbox::with_times([twelve(|_| 1.12), lost.into()].concat()).query(COMPARE);
    assert_eq!(answer.column("verdict"), "slower slower null");
    assert_eq!(
        answer.notes.lines().take(6).collect::<Vec<_>>(),
        [
            "2 instances now fail or time out, with `b` in place of `a`",
            "  now failing  `x`, `y`",
            "  in total     `b` is slower than `a`",
            "  CPU time     1.12× (1.11 to 1.13) on the 12 instances that both finished",
            "  mostly in    `f`",
            "  finished     `b` 12, `a` 14, of 14; 2 instances no longer finish"
        ]
    );
}

#[test]
fn unfinished_runs_reverse_a_gain_unless_both_sides_have_them() {
    let with = |base: &str| {
        let hard = (0..6).flat_map(|n| [format!("a h{n} {base}"), format!("b h{n} 200:timeout")]);
        Sandbox::with_times(twelve(|_| 0.9).into_iter().chain(hard)).query(COMPARE)
    };
    let (lost, shared) = (with("150").noting("Mixed result"), with("200:timeout"));
    assert_eq!(lost.row("(total)")["verdict"], "mixed");
    assert_eq!(shared.row("(total)")["verdict"], "faster");
    assert_eq!(lost.number("(total)", "ratio"), shared.number("(total)", "ratio"));
}

#[test]
fn the_headline_says_when_unfinished_runs_leave_a_measured_gain_unclear() {
    let lost = ["a x 100", "b x 120:timeout"].map(str::to_owned);
    let gains = twelve(|index| if index == 4 { 0.3 } else { 0.7 });
    let more = ["a y 100", "b y 400:timeout"].map(str::to_owned);
    let answer = Sandbox::with_times([gains, lost.into(), more.into()].concat()).query(COMPARE);
    assert!(answer.number("(total)", "high") < 1.0);
    answer.noting("No clear difference between `b` and `a` when unfinished runs are counted\n");
}

#[test]
fn one_instance_is_judged_by_welchs_test_on_its_repeats() {
    let answer = Sandbox::with_times(["a x 100 104 98 110", "b x 80 95 85"]).query(COMPARE);
    // SciPy's `ttest_ind(equal_var=False)` on the logarithms.
    for (column, expected) in [("ratio", 0.84010032), ("low", 0.70259982), ("high", 1.00451000)] {
        assert_within(answer.number("(total)", column), expected, 1e-6);
    }
}

#[test]
fn a_regression_on_two_instances_is_named_though_the_total_hides_it() {
    let sandbox = Sandbox::with_times(twelve(|index| if index % 6 == 1 { 3.0 } else { 1.0 }));
    let total = sandbox.query(COMPARE).noting("slower on  2 instances: `i");
    assert!(total.row("(total)")["verdict"].is_null());

    let each = sandbox.query(&format!("{COMPARE} --per instance"));
    assert_eq!(each.column("verdict"), "slower slower".to_owned() + &" null".repeat(10));
    assert_within(each.number("i7", "ratio"), 3.0, 1e-6);
    assert_eq!(each.row("i7")["function"], "f");
}

#[test]
fn a_function_with_few_samples_gets_the_ratio_of_its_sums() {
    let sandbox = Sandbox::new();
    for index in 0..20 {
        for (config, samples) in [("a", index % 2), ("b", 1 + 2 * (index % 2))] {
            let times = [("hot", 9.99), ("cold", 0.01 * f64::from(samples))];
            sandbox.report(&format!("runs/{config}/i{index}.csv"), &times);
        }
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    let answer = sandbox.query(COMPARE);
    // 40 samples against 10, so the logarithm's variance is 1/40 + 1/10.
    assert_within(answer.number("cold", "ratio"), 4.0, 1e-6);
    assert_within(answer.number("cold", "low"), 4.0 / (1.959_964 * 0.125f64.sqrt()).exp(), 1e-5);
    assert_eq!(answer.column("verdict"), "null slower null");
}

#[test]
fn a_metric_that_is_better_when_higher_turns_the_verdict() {
    let sandbox = Sandbox::with_times(["a x 9 9 9", "b x 9 9 9"]);
    let rows = [
        "a,x,0,50,5",
        "a,x,1,51,5.1",
        "a,x,2,52,5.2",
        "b,x,0,70,7",
        "b,x,1,71,7.1",
        "b,x,2,72,7.2",
    ];
    sandbox
        .write("more.csv", format!("config,instance,repeat,gflops,score\n{}\n", rows.join("\n")));
    sandbox.ok("ingest --runs more.csv");
    let by = |metric: &str| sandbox.query(&format!("{COMPARE} --metric {metric}"));
    assert_eq!(
        by("gflops").noting("a higher `gflops` counts as faster").column("verdict"),
        "faster"
    );
    assert_eq!(by("score").noting("--better higher").column("verdict"), "null");
    assert_eq!(by("score --better higher").column("verdict"), "faster");
}

#[test]
fn what_is_lacking_is_named() {
    let single = Sandbox::with_times(["a x 10", "b x 20"]);
    let answer = single.query(COMPARE).noting("add repeats or more instances");
    assert_eq!(
        (answer.column("verdict"), answer.column("low")),
        ("null null null".into(), "null null null".into())
    );
    single
        .query(&format!("{COMPARE} --per instance"))
        .noting("Too few runs to judge any single instance");
    single.fails("query compare --base a --new b --metric cycles").says("cycles");

    let apart = Sandbox::with_times(["a x 10", "b y 20"]);
    apart.fails("query compare --base a --new b").says("no run under `b` for x");
}

#[test]
fn a_function_of_one_side_is_gone_or_new_even_from_single_runs() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/a/x.csv", &[("main", 5.01), ("old_sort", 4.0), ("rare", 0.02)]);
    sandbox.report("runs/b/x.csv", &[("main", 5.01), ("new_sort", 1.0)]);
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    let rows = sandbox.query(COMPARE);
    assert_eq!(rows.column("function"), "(total) old_sort new_sort rare main");
    // Two samples can be missed by chance.
    assert_eq!(rows.column("verdict"), "null gone new null null");
    assert_eq!(rows.column("n"), "1 1 1 1 1");
}
