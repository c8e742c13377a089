//! A count of 0 is data, and a division by 0 is left out in plain sight.

use crate::sandbox::{Sandbox, assert_close};

const COMPARE: &str = "compare --base old --new new --metric";
const GATE: &str = "gate --base old --new new --metric";

/// Each instance has the `errors` of the repeats of `old`, then those of `new`. `steps` is always 1000.
fn with_errors(instances: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (instance, (old, new)) in ('a'..).zip(instances) {
        for (config, repeats) in [("old", old), ("new", new)] {
            for (repeat, errors) in repeats.split(' ').enumerate() {
                let path = format!("runs/{config}/{instance}/{repeat}.txt");
                sandbox.write(&path, format!("errors {errors}\nsteps 1000\n"));
            }
        }
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}/{repeat}.txt \
                --extract 'errors=errors (.+)' --extract 'steps=steps (.+)'");
    sandbox
}

fn with_rises() -> Sandbox {
    with_errors(&[("5 5", "5 5"), ("0 0", "0 0"), ("0 0", "170 170"), ("0 0", "30 30")])
}

#[test]
fn a_rise_from_zero_is_worse_and_has_no_ratio() {
    let sandbox = with_rises();
    for (metric, rise) in
        [("errors", "`c` from 0 to 170"), ("'errors / steps'", "`c` from 0 to 0.170")]
    {
        let flags = format!("{metric} --better lower");
        let total = sandbox.query(&format!("{COMPARE} {flags}"));
        let total = total.noting("`new` is worse than `old`").noting(rise);
        assert_eq!(
            ["n", "ratio", "change", "verdict"].map(|name| total.column(name)),
            ["4", "null", "null", "slower"]
        );
        let rows = sandbox.query(&format!("{COMPARE} {flags} --per instance"));
        assert_eq!(
            [rows.column("instance"), rows.column("verdict")],
            ["c d a b", "slower slower null null"]
        );
        assert_eq!(["base", "new", "ratio"].map(|name| rows.number("b", name)), [0.0, 0.0, 1.0]);
        sandbox.run(&format!("{GATE} {flags}")).exits(3).prints("rises from 0 on 2").prints(rise);
        sandbox.run(&format!("{GATE} {metric} --better higher")).exits(0);
        sandbox.run(&format!("{GATE} {metric}")).exits(4).prints("--better lower");
        sandbox
            .run(&format!("gate --base new --new old --metric {metric} --better higher"))
            .exits(3);
        let steps = sandbox.query(&format!("history --metric {flags}"));
        assert_eq!([steps.column("ratio"), steps.column("verdict")], ["1.0 null", "null faster"]);
    }
    let total = sandbox.query(&format!("{COMPARE} errors"));
    assert_eq!(["base", "new"].map(|name| total.number("(total)", name)), [5.0, 205.0]);
}

#[test]
fn a_single_run_shows_a_rise_from_zero_also_without_any_ratio() {
    let sandbox = with_errors(&[("0", "1")]);
    sandbox.run(&format!("{GATE} errors --better lower")).exits(3).prints("from 0 to 1\n");
    sandbox.ok(&format!("{GATE} errors --better higher"));
    sandbox.query(&format!("{COMPARE} errors")).noting("`new` has higher `errors` than `old`");
}

#[test]
fn a_zero_that_comes_and_goes_between_repeats_proves_nothing() {
    let sandbox = with_errors(&[("0 2", "1 3"), ("0 0", "1 2"), ("4 4", "4 4")]);
    let rows = sandbox.query(&format!("{COMPARE} errors --better lower --per instance"));
    // The means are 1 and 2.
    assert_close(rows.number("a", "ratio"), 2.0);
    assert_eq!(rows.noting("perhaps by chance").column("verdict"), "null null null");
    sandbox.run(&format!("{GATE} errors --better lower")).exits(4).prints("perhaps by chance");
}

#[test]
fn rises_and_falls_are_mixed_in_total_and_apart_by_group() {
    let sandbox = with_errors(&[("0 0", "9 9"), ("9 9", "0 0")]);
    sandbox.write("features.csv", "instance,kind\na,x\nb,y\n");
    sandbox.ok("features features.csv");
    let verdicts =
        |per| sandbox.query(&format!("{COMPARE} errors --better lower {per}")).column("verdict");
    assert_eq!(["", "--per kind"].map(verdicts), ["mixed", "slower faster"]);
}

#[test]
fn every_verdict_names_a_division_by_zero() {
    let (sandbox, cause) = (with_rises(), "because `errors` is 0: `b`, `c`, `d`");
    for question in ["compare --base old --new new", "history", "solved", "table", "noise"] {
        let said =
            sandbox.ok(&format!("query {question} --metric 'steps / errors'")).says(cause).stderr;
        assert!(!said.contains("both finished") && !said.contains("`old` have the same"), "{said}");
    }
    let gate = sandbox.run(&format!("{GATE} 'steps / errors' --better higher")).exits(4);
    let gate = gate.prints(cause).prints("`max(errors, 1)`").stdout;
    assert!(!gate.contains("--where") && !gate.contains("finished"), "{gate}");
}

#[test]
fn a_sweep_invents_no_ratio_for_a_zero() {
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", "instance,threads,errors\na,1,8\na,2,4\nb,1,6\nb,2,0\n");
    sandbox.ok("ingest --runs runs.csv --factors threads");
    let rows = sandbox.query("speedup --over threads --metric errors --better lower");
    assert_eq!(
        [rows.column("time"), rows.column("speedup")],
        ["8.0 4.0 6.0 0.0", "1.0 2.0 1.0 null"]
    );
    rows.noting("1 series in which `errors` is 0");
    sandbox.fails("query effects --metric errors").says("it is 0 in some runs of `b`");
}

#[test]
fn a_time_of_zero_is_half_a_step_inside_an_expression_too() {
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", "config,instance,elapsed,steps\nold,a,0.00,10\nnew,a,0.02,10\n");
    sandbox.ok("ingest --runs runs.csv");
    assert_close(
        sandbox.query(&format!("{COMPARE} 'elapsed / steps'")).number("(total)", "ratio"),
        4.0,
    );
}
