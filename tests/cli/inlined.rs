//! `--by inline`, and what inlining means for the cause of a change.

use crate::page::page;
use crate::sampled::Build;
use crate::sandbox::{Sandbox, assert_close, fixture};

const STRIPPED: Build<'_> = Build { path: None, ..Build::DEFAULT };

/// `fire` has 60% of `a`, where it is inlined, and 20% of `b`, where it is a clone.
fn two_instances() -> Sandbox {
    let sandbox = Sandbox::new();
    let of_a =
        [("main;bake:5>fire:2", 6.0), ("main;bake:6>cool:3", 1.0), ("main;bake>cool;rest:9", 3.0)];
    Build::DEFAULT.record(&sandbox, "a", &of_a);
    Build::DEFAULT.record(
        &sandbox,
        "b",
        &[("main;bake;fire.isra.0:2", 4.0), ("main;bake:7", 16.0)],
    );
    sandbox.ok("ingest results");
    sandbox
}

#[test]
fn self_weight_goes_to_the_innermost_function_only_when_asked() {
    let sandbox = two_instances();
    let inlined = sandbox.query("top --by inline");
    assert_eq!(inlined.column("function"), "bake fire rest cool");
    assert_close(inlined.number("fire", "mean_share"), 0.4);
    assert_close(inlined.number("fire", "cpu_time"), 10.0);
    for by in ["function", "name", "template"] {
        assert_close(sandbox.query(&format!("top --by {by}")).number("bake", "mean_share"), 0.75);
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM metrics WHERE function = 'cool'"), "0");
    assert_close(
        sandbox.query("events --event cpu-clock --by inline").number("cool", "total_share"),
        1.0 / 30.0,
    );
}

#[test]
fn inlined_functions_are_frames_like_any_other() {
    let sandbox = two_instances();
    assert_close(sandbox.query("top --by inline --inclusive").number("cool", "mean_share"), 0.2);
    assert_eq!(sandbox.query("callers --function rest").column("function"), "bake");
    assert_eq!(sandbox.query("callers --function rest --by inline").column("function"), "cool");
    assert_eq!(
        sandbox.query("callees --function bake --by inline").column("function"),
        "fire cool"
    );
    assert_eq!(
        sandbox.query("paths --function fire --by inline").column("stack"),
        "main;bake;fire"
    );
    assert_eq!(sandbox.query("lines --function cool --by inline").column("line"), "3");
    sandbox.ok("export folded --by inline").prints("main;bake;cool;rest 150000000\n");
    assert_eq!(page(&sandbox, "--by inline").data["profiles"]["functions"][1][0], "fire");
}

#[test]
fn a_function_that_is_only_inlined_points_to_the_flag() {
    let sandbox = two_instances();
    for question in ["function", "callers", "lines", "whatif"] {
        sandbox.fails(&format!("query {question} --function cool")).says("add --by inline");
    }
    sandbox.fails("query function --function main").says("--inclusive");
}

#[test]
fn hosts_are_no_call_stacks() {
    let sandbox = Sandbox::new();
    Build::DEFAULT.record(&sandbox, "a", &[("bake:5>fire:2", 6.0), ("main:9", 2.0)]);
    sandbox.ok("ingest results");
    assert_close(sandbox.query("top --by inline").number("fire", "mean_share"), 0.75);
    sandbox.fails("query top --by inline --inclusive").says("call stacks");
    sandbox.fails("query callers --function fire --by inline").says("call stacks");
    sandbox.fails("query events --event cpu-clock --by inline --inclusive");
}

#[test]
fn runs_that_cannot_show_inlined_code_are_left_out() {
    let sandbox = two_instances();
    STRIPPED.record(&sandbox, "c", &[("main;bake", 9.0)]);
    sandbox.write("d.folded", "main;bake 5\n");
    sandbox.report("e.csv", &[("fire", 1.0)]);
    sandbox.ok("ingest results d.folded e.csv");

    let top = sandbox.query("top --by inline").noting("2 runs with no inlined frames (c, d)");
    // (60% + 20%) / 3 instances, since VTune's `fire` is in another module.
    assert_close(top.rows[2]["mean_share"].as_f64().unwrap(), 0.8 / 3.0);
    sandbox.fails("query top --by inline --where \"instance = 'c'\"").says("build with -g");
    sandbox
        .fails("query top --by inline --inclusive --where \"instance > 'b'\"")
        .says("both call stacks and");
    let pprof = Sandbox::new();
    pprof.ok(&format!("ingest '{}'", fixture("forms/pprof/cpu.pb.gz")));
    assert_close(pprof.query("top --by inline").number("main.mix", "cpu_time"), 0.67);
}

#[test]
fn ranks_add_up_and_all_must_have_inlined_frames() {
    let sandbox = Sandbox::new();
    let load = |rank: &str| {
        sandbox.ok(&format!("ingest results/default/{rank} --pattern {{part}}/* --instance x"))
    };
    Build::DEFAULT.record(&sandbox, "0", &[("bake:5>fire:2", 6.0)]);
    Build::DEFAULT.record(&sandbox, "1", &[("bake:7", 2.0)]);
    STRIPPED.record(&sandbox, "2", &[("bake", 2.0)]);
    load("0");
    load("1");
    assert_close(sandbox.query("top --by inline").number("fire", "mean_share"), 0.75);
    load("2");
    sandbox.fails("query top --by inline").says("inlined frames");
}

#[test]
fn merge_and_rebuild_keep_inlined_code() {
    let sandbox = two_instances();
    let questions = ["top --by inline --inclusive", "annotate --function bake"];
    let before = questions.map(|question| sandbox.query(question).rows);
    sandbox.ok("merge hotspots.db --db merged.db");
    std::fs::remove_dir_all(sandbox.path("results")).unwrap();
    sandbox.ok("rebuild --db merged.db");
    assert_eq!(
        questions.map(|question| sandbox.query(&format!("{question} --db merged.db")).rows),
        before
    );
}

/// Four instances of each config, with the same stacks but for 1% of noise.
fn two_builds(old: &[(&str, f64)], new: &[(&str, f64)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (config, stacks, noise) in [("old", old, 0.0), ("new", new, 0.005)] {
        for (instance, sign) in [("a", 1.0), ("b", -1.0), ("c", 0.5), ("d", -0.5)] {
            let noisy =
                stacks.iter().map(|(stack, seconds)| (*stack, seconds * (1.0 + sign * noise)));
            Build { config, ..Build::DEFAULT }.record(&sandbox, instance, &Vec::from_iter(noisy));
        }
        sandbox.ok(&format!("ingest results/{config}"));
    }
    sandbox
}

#[test]
fn a_host_is_not_the_cause_of_what_was_merely_inlined() {
    // `fire` is inlined in two hosts, so no single gain is of its size. Only `sift` gets slower.
    let called = [("fire.isra.0:2", 8.0), ("bake:7", 1.0), ("roast:8", 1.0), ("sift:9", 1.0)];
    let inlined = [
        ("bake:5>fire:2", 4.0),
        ("roast:6>fire:2", 4.0),
        ("bake:7", 1.0),
        ("roast:8", 1.0),
        ("sift:9", 4.0),
    ];
    for sandbox in [two_builds(&called, &inlined), two_builds(&inlined, &called)] {
        let compared = sandbox.query("compare --base old --new new").noting("`sift`");
        assert!(
            compared.row("bake")["verdict"].is_null() && compared.row("roast")["verdict"].is_null()
        );
        compared.noting("its time is counted in another function").noting("add --by inline");
        assert_eq!(sandbox.query("history").column("function"), "null sift");
        let by_inline = sandbox.query("compare --base old --new new --by inline").noting("`sift`");
        assert!(by_inline.row("fire")["verdict"].is_null());
    }
    two_builds(&called, &inlined).run("gate --base old --new new").exits(3).prints("`sift`");
}

#[test]
fn a_function_that_got_slower_is_the_cause_wherever_it_is_inlined() {
    let sandbox =
        two_builds(&[("fire:2", 2.0), ("bake:7", 1.0)], &[("bake:5>fire:2", 6.0), ("bake:7", 1.0)]);
    assert_eq!(sandbox.query("history").column("function"), "null fire");

    // Both builds inline it, so its host is the function that changed.
    let both = |seconds| [("bake:5>fire:2", seconds), ("fire:2", 1.0)];
    let sandbox = two_builds(&both(2.0), &both(6.0));
    assert_eq!(sandbox.query("history").column("function"), "null bake");
    assert!(!sandbox.query("compare --base old --new new").notes.contains("--by inline"));
    sandbox.query("compare --base old --new new --by inline").noting("`fire`");
}

#[test]
fn a_side_without_inlined_frames_is_not_compared_by_them() {
    let sandbox = Sandbox::new();
    Build { config: "old", ..STRIPPED }.record(&sandbox, "a", &[("bake", 4.0)]);
    Build { config: "new", ..Build::DEFAULT }.record(&sandbox, "a", &[("bake:5>fire:2", 4.0)]);
    sandbox.ok("ingest results");
    sandbox.fails("query compare --base old --new new --by inline").says("on both sides");

    for config in ["old", "new"] {
        Build { config, ..Build::DEFAULT }.record(&sandbox, "b", &[("bake:5>fire:2", 2.0)]);
    }
    sandbox.ok("ingest results");
    let compared =
        sandbox.query("compare --base old --new new --by inline").noting("for no function: 1 run");
    assert_eq!(compared.column("function"), "(total) fire");
    assert_close(compared.number("fire", "new"), 2.0);
}
