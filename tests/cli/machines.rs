//! Verdicts allow for other CPU models, separate batches and a busy machine.

use itertools::Itertools;

use crate::compare::twelve;
use crate::counted_runs::tag_runs;
use crate::sandbox::{Sandbox, assert_within};

const COMPARE: &str = "compare --base a --new b";
const GATE: &str = "gate --base a --new b";

/// Twelve instances, whose runs have the tag `name`. Its value is by config and instance.
fn tagged(
    factor: impl Fn(usize) -> f64,
    name: &str,
    value: impl Fn(&str, usize) -> String,
) -> Sandbox {
    let sandbox = Sandbox::with_times(twelve(factor));
    let runs = ["a", "b"].into_iter().cartesian_product(0..12);
    tag_runs(
        &sandbox,
        name,
        runs.map(|(config, n)| format!("{config},i{n},0,{}", value(config, n))),
    );
    sandbox
}

fn verdict(sandbox: &Sandbox) -> String {
    sandbox.query(&format!("{COMPARE} --limit 1")).column("verdict")
}

#[test]
fn configs_on_different_cpu_models_have_no_verdict() {
    let sandbox = tagged(|_| 0.5, "cpu", |config, _| format!("model of {config}"));
    assert_eq!(verdict(&sandbox), "null");
    sandbox.run(GATE).exits(4).prints("CPU model");
}

#[test]
fn the_effect_of_a_cpu_model_is_taken_out_where_it_can_be_estimated() {
    // `b` is 10% slower, but half of its runs had a processor that is twice as fast.
    let factor = |n: usize| if n < 6 { 0.55 } else { 1.1 };
    let model = |config: &str, n| if config == "b" && n < 6 { "new" } else { "old" }.to_owned();
    let sandbox = tagged(factor, "cpu", model);
    assert_within(sandbox.query(COMPARE).number("(total)", "ratio"), 1.1, 1e-3);
    sandbox.run(GATE).exits(3);
}

#[test]
fn a_small_change_between_separate_batches_may_be_drift() {
    let with_hours = |factor: f64, hour: fn(&str, usize) -> usize| {
        tagged(|_| factor, "started", |config, n| format!("2026-03-14 {:02}:00", hour(config, n)))
    };
    let in_turn = |config: &str, n: usize| 2 * n + usize::from(config == "b");
    let in_batches = |config: &str, n: usize| n + 12 * usize::from(config == "b");
    assert_eq!(verdict(&with_hours(1.015, in_turn)), "slower");
    assert_eq!(verdict(&with_hours(1.015, in_batches)), "null");
    assert_eq!(verdict(&with_hours(1.1, in_batches)), "slower");

    let one_added =
        |config: &str, n: usize| if n == 11 { 23 } else { n + 11 * usize::from(config == "b") };
    assert_eq!(verdict(&with_hours(1.015, one_added)), "null");

    const ASSUMED: &str = "the machine's speed did not change";
    with_hours(0.8, in_batches).query(COMPARE).noting(ASSUMED);
    with_hours(0.8, in_batches).ok(GATE).prints(ASSUMED);
    assert!(!with_hours(0.8, in_turn).query(COMPARE).notes.contains(ASSUMED));
}

#[test]
fn a_side_that_ran_on_a_busy_machine_does_not_fail_for_that() {
    let with_load = |factor: f64, load: &str| {
        tagged(|_| factor, "other_load", |config, _| if config == "b" { load } else { "0" }.into())
    };
    with_load(1.2, "0").run(GATE).exits(3);
    with_load(1.2, "0.9").run(GATE).exits(4).prints("busier");
    with_load(3.0, "0.9").run(GATE).exits(3);
}

#[test]
fn scores_and_effects_allow_for_a_busy_machine_too() {
    let with_load = |load: &str| {
        tagged(|_| 1.2, "other_load", |config, _| if config == "b" { load } else { "0" }.into())
    };
    let (quiet, busy) = (with_load("0"), with_load("1"));
    quiet.query("solved").noting("`a` is the best config");
    busy.query("solved").noting("the machine was busier");
    assert!(quiet.query("effects").number("config", "p") < 1e-6);
    // ln(1.2) is 0.91 of the standard deviation of 0.2.
    assert_within(busy.query("effects").number("config", "p"), 0.362, 0.01);
}

#[test]
fn a_speedup_over_a_busy_base_has_a_wide_interval() {
    let sandbox =
        Sandbox::with_times(["threads=1 x 1000 1001 1002", "threads=8 x 100 100.1 100.2"]);
    tag_runs(&sandbox, "other_load", (0..3).map(|repeat| format!("threads=1,x,{repeat},1")));
    let speedup = sandbox.query("speedup --over threads").noting("busier");
    assert!(speedup.rows[1]["low"].as_f64().unwrap() < 8.0);
}

#[test]
fn noise_is_between_repeats_on_one_cpu_model() {
    let sandbox = Sandbox::with_times(["a x 99 101 200"]);
    tag_runs(&sandbox, "cpu", ["a,x,0,new", "a,x,1,new", "a,x,2,old"].map(String::from));
    let noise = sandbox.query("noise").noting("another CPU model");
    assert_within(noise.number("x", "cv"), 2f64.sqrt() / 100.0, 1e-9);
}
