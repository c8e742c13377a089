//! `solved`, `noise` and `top --balance`.

use crate::sandbox::{Sandbox, assert_close};

#[test]
fn solved_charges_twice_the_limit_and_averages_repeats() {
    let sandbox = Sandbox::with_times([
        "a x 2 4",
        "a y 10:timeout",
        "a z 5",
        "a alone 2",
        "b x 6",
        "b y 8 :failed",
        "b z 3",
    ]);
    let scores = sandbox
        .query("solved --timeout 10")
        .noting("not run under every config: alone")
        .noting("No config is clearly the best");
    assert_eq!(scores.column("config"), "b a (virtual best)");
    assert_eq!((scores.column("n"), scores.column("solved")), ("3 3 3".into(), "2.5 2 2.5".into()));
    for (config, costs) in [("a", 3 + 20 + 5), ("b", 6 + 14 + 3), ("(virtual best)", 3 + 14 + 3)] {
        assert_close(scores.number(config, "par2"), f64::from(costs) / 3.0);
    }
    sandbox.fails("query solved").says("2 runs did not finish").says("--timeout");
    sandbox.ok("query solved --where \"instance <> 'y'\"");
}

#[test]
fn solved_takes_the_limit_from_the_runs() {
    let sandbox = Sandbox::with_times(["a x 2", "a y 10:timeout"]);
    sandbox.write("limits.csv", "config,instance,repeat,timeout\na,x,0,10\na,y,0,10\n");
    sandbox.ok("ingest --runs limits.csv");
    assert_close(sandbox.query("solved").number("a", "par2"), 11.0);
}

#[test]
fn noise_is_the_deviation_of_finished_repeats_over_their_mean() {
    let sandbox = Sandbox::with_times(["a x 99 100 101", "a y 80 100 120 5:failed", "a z 7"]);
    let noise = sandbox
        .query("noise")
        .noting("noisiest  20%, on `y`")
        .noting("1 run with no repeat")
        .noting("the smallest change that `compare` would usually detect on 2 instances");
    assert_eq!((noise.column("instance"), noise.column("n")), ("y x".into(), "3 3".into()));
    assert_close(noise.number("y", "cv"), 0.2);
    assert_close(noise.number("x", "cv"), 0.01);
    sandbox.fails("query noise --where 'repeat = 0'").says("two finished repeats");
}

#[test]
fn a_metric_of_zero_is_named_and_never_gives_nan() {
    let sandbox = Sandbox::with_times(["a x 5 5", "b x 5 5"]);
    sandbox.write("zero.csv", "config,instance,repeat,wait\na,x,0,0\na,x,1,0\nb,x,0,0\nb,x,1,0\n");
    sandbox.ok("ingest --runs zero.csv");
    sandbox.fails("query noise --metric wait").says("`wait` is 0 in all repeats");
    for question in ["compare --base a --new b", "history"] {
        sandbox.ok(&format!("query {question} --metric wait")).says("have the same `wait`");
    }
    sandbox.run("gate --base a --new b --metric wait").exits(0);
}

#[test]
fn balance_lets_each_family_weigh_the_same() {
    let sandbox = Sandbox::new();
    for instance in ["a1", "a2", "a3"] {
        sandbox.report(&format!("runs/{instance}.csv"), &[("f", 6.0), ("g", 4.0)]);
    }
    sandbox.report("runs/b1.csv", &[("f", 2.0), ("g", 8.0)]);
    sandbox.report("runs/other.csv", &[("f", 10.0)]);
    sandbox.write("runs/features.csv", "instance,family\na1,a\na2,a\na3,a\nb1,b\n");
    sandbox.ok("ingest runs");

    assert_eq!(sandbox.query("top").column("function"), "f g");
    let top = sandbox.query("top --balance family").noting("lack of `family`: 1 instance");
    assert_eq!(top.column("function"), "g f");
    assert_close(top.number("g", "mean_share"), (0.4 + 0.8) / 2.0);
    assert_close(top.number("g", "total_share"), 20.0 / 40.0);
    sandbox.fails("query top --balance famly").says("family");
}

#[test]
fn solved_names_no_winner_by_a_score_that_misleads() {
    let sandbox = Sandbox::with_times(["a x 500", "b x :timeout"]);
    let scores = sandbox.query("solved --timeout 100").noting("finishes after the time limit");
    assert_eq!(scores.column("par2"), "200.0 200.0 200.0");
    sandbox.write("more.csv", "config,instance,repeat,wall,throughput\na,x,0,-1,7\n");
    sandbox.ok("ingest --runs more.csv");
    sandbox.fails("query solved --timeout 9 --metric wall").says("`wall` is negative for x");
    sandbox.fails("query solved --timeout 9 --metric throughput").says("better when higher");
}

#[test]
fn a_limit_in_seconds_does_not_apply_to_a_weight() {
    let sandbox = Sandbox::with_report("main;solve 3000\nmain;parse 1000\n");
    sandbox.fails("query solved --timeout 6").says("the runs have no time");
    assert_eq!(sandbox.query("solved --metric Weight --timeout 5000").column("solved"), "1 1");
}

#[test]
fn a_limit_above_that_of_the_runs_gets_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", "instance,status,elapsed,timeout\na,ok,5,60\nb,timeout,60,60\n");
    sandbox.ok("ingest --runs runs.csv");
    sandbox.query("solved --timeout 3600").noting("1 unsolved run had a shorter time limit");
    assert!(!sandbox.query("solved --timeout 60").notes.contains("shorter time limit"));
}
