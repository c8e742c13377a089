//! The exit statuses and summaries of `gate`.

use std::process::Stdio;

use serde_json::Value;

use crate::compare::twelve;
use crate::sandbox::{Outcome, Sandbox, assert_within};

const GATE: &str = "gate --base a --new b";

/// Twelve unchanged instances, and `more`.
fn beside_unchanged(more: &[&str]) -> Sandbox {
    Sandbox::with_times(twelve(|_| 1.0).iter().map(String::as_str).chain(more.iter().copied()))
}

#[test]
fn the_total_passes_within_the_limit_fails_past_it_and_is_open_on_it() {
    let sandbox = Sandbox::with_times(twelve(|_| 1.1));
    let with_limit = |limit: &str| sandbox.run(&format!("{GATE} --max-slowdown {limit}"));
    sandbox
        .run(GATE)
        .exits(3)
        .prints("FAIL: `b` is slower than `a` by more than the limit of 5%")
        .prints("mostly in  `f`");
    with_limit("0.15").exits(0).prints("PASS").prints("1.10×");
    with_limit("15%").exits(0);
    with_limit("0.102").exits(4).prints("UNDECIDED").prints("would settle");
    with_limit("5").exits(0).says("write 5%");
    with_limit("-1").exits(2);
}

#[test]
fn one_instance_past_the_limit_fails_even_beside_gains() {
    let with_ratio =
        |ratio| Sandbox::with_times(twelve(|index| if index == 4 { ratio } else { 0.8 }));
    // A single run can be disturbed by that much.
    with_ratio(2.0).run(GATE).exits(4).prints("probably past the limit of 5%").prints("`i4` 2.00×");
    let sandbox = with_ratio(3.0);
    sandbox
        .run(GATE)
        .exits(3)
        .prints("1 instance is slower by more than the limit of 5%")
        .prints("`i4` 3.00×");
    sandbox.ok(&format!("{GATE} --where \"instance <> 'i4'\""));
}

#[test]
fn a_large_gain_on_one_instance_does_not_keep_the_gate_open() {
    Sandbox::with_times(twelve(|index| if index == 4 { 0.05 } else { 1.0 })).ok(GATE);
}

#[test]
fn an_instance_that_no_longer_finishes_fails() {
    for new in ["b x 300:timeout", "b x 2:failed", "b x :oom"] {
        beside_unchanged(&["a x 100", new])
            .run(GATE)
            .exits(3)
            .prints("now fails or times out\n  now failing  `x`");
    }
    beside_unchanged(&["a x 100", "b x 100 100 :failed"])
        .run(GATE)
        .exits(4)
        .prints("fails or times out more often")
        .prints("whether that is chance");
    beside_unchanged(&["a x 300:timeout", "b x 300:timeout"]).ok(GATE);
    beside_unchanged(&["a x 300:timeout", "b x 100"]).ok(GATE).prints("now finishes");
}

#[test]
fn missing_runs_and_noise_leave_it_open_and_say_what_would_settle_it() {
    for more in [&["a x 100"][..], &["b x 100"], &["a x 100", "b x :running"]] {
        beside_unchanged(more)
            .run(GATE)
            .exits(4)
            .prints("runs missing  `x`")
            .prints("run them under both");
    }
    beside_unchanged(&["a x 100", "b x :ok"])
        .run(GATE)
        .exits(4)
        .prints("a run has no CPU time: `x`");
    Sandbox::with_times(["a x 10", "b x 30"])
        .run(GATE)
        .exits(4)
        .prints("repeats or more instances");
    Sandbox::with_times(["a x 10", "b y 10"]).run(GATE).exits(4);
    Sandbox::with_times(twelve(|index| [0.8, 1.25][index % 2]))
        .run(GATE)
        .exits(4)
        .prints("instances");
    Sandbox::with_times(["a x 10"]).fails(GATE).says("`b`");
}

#[test]
fn lost_parallelism_fails_by_elapsed_time() {
    let sandbox = Sandbox::with_times(twelve(|_| 1.0));
    let rows = (0..12).map(|n| format!("a,i{n},0,25.{n:02}\nb,i{n},0,99.{n:02}\n"));
    sandbox.write(
        "wall.csv",
        format!("config,instance,repeat,elapsed_time\n{}", rows.collect::<String>()),
    );
    sandbox.ok("ingest --runs wall.csv");
    sandbox.run(GATE).exits(3).prints("5%\n  elapsed time");
    sandbox.ok(&format!("{GATE} --metric cpu_time"));

    let rows = (0..12).map(|n| format!("b,i{n},0,{}\n", [25.0, 15.0, 40.0, 45.0][n % 4]));
    sandbox.write(
        "wall.csv",
        format!("config,instance,repeat,elapsed_time\n{}", rows.collect::<String>()),
    );
    sandbox.ok("ingest --runs wall.csv");
    sandbox.run(GATE).exits(4).prints("elapsed time");
}

#[test]
fn markdown_and_json_hold_the_whole_summary_and_names_stay_text() {
    let sandbox = beside_unchanged(&["a <b>|*x* 100", "b <b>|*x* 300"]);
    let markdown = sandbox.run(&format!("{GATE} --format markdown")).exits(3);
    assert!(markdown.stdout.starts_with("**FAIL**: "), "{}", markdown.stdout);
    markdown.prints(r"| &lt;b>\|\*x\* | past the limit | 3.00 |");

    let json = sandbox.run(&format!("{GATE} --format json")).exits(3);
    let json: Value = serde_json::from_str(&json.stdout).unwrap();
    assert_eq!((&json["outcome"], &json["n"]), (&"fail".into(), &13.into()));
    assert_eq!(json["instances"][0]["function"], "f");
    assert_within(json["instances"][0]["ratio"].as_f64().unwrap(), 3.0, 1e-6);
}

#[test]
fn a_closed_pipe_does_not_turn_a_failure_into_a_pass() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = Sandbox::with_times(twelve(|_| 2.0));
    Outcome::of(sandbox.command(GATE).stdout(Stdio::from(writer)).spawn().unwrap(), GATE).exits(3);
}

#[test]
fn an_erratic_slowdown_of_one_instance_among_many_keeps_it_open() {
    let steady =
        (0..60).flat_map(|n| ["a", "b"].map(|config| format!("{config} i{n} 100 100.5 101")));
    let erratic = ["a x 100 100.5 101", "b x 200 300 400"].map(str::to_owned);
    let outcome = Sandbox::with_times(steady.chain(erratic)).run(GATE);
    outcome.exits(4).prints("probably past the limit of 5%").prints("`x` 2.87×");
}

#[test]
fn whole_seconds_cannot_show_a_small_limit_and_a_name_gives_no_direction() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "config,instance,elapsed,qps\na,x,1,900\na,y,2,800\nb,x,1,450\nb,y,2,401\n",
    );
    sandbox.ok("ingest --runs t.csv");
    sandbox.run(GATE).exits(4);
    sandbox.run(&format!("{GATE} --metric qps")).exits(4).prints("--better higher");
    sandbox.run(&format!("{GATE} --metric qps --better higher")).exits(3);
    sandbox.ok(&format!("{GATE} --metric qps --better lower"));
}

#[test]
fn whole_numbers_of_a_users_metric_are_exact_unless_only_its_name_says_what_it_is() {
    let sandbox = Sandbox::new();
    let rows = ["a", "b"].into_iter().flat_map(|config| {
        (1..=6).flat_map(move |n| [1, 2].map(|repeat| format!("{config},i{n},{repeat},{n}\n")))
    });
    sandbox
        .write("runs.csv", "config,instance,repeat,time\n".to_owned() + &rows.collect::<String>());
    sandbox.ok("ingest --runs runs.csv");
    sandbox.run("gate --base a --new b --metric time").exits(4);
    sandbox.run("gate --base a --new b --metric time --better lower").exits(0);
}

#[test]
fn an_unchanged_count_passes_though_it_is_zero_on_some_instances() {
    let sandbox = Sandbox::new();
    for (config, n) in ["a", "b"].into_iter().flat_map(|config| (0..8).map(move |n| (config, n))) {
        sandbox.write(&format!("runs/{config}/i{n}.txt"), format!("conflicts {}\n", n / 4 * 700));
    }
    sandbox
        .ok("ingest runs --pattern {config}/{instance}.txt --extract 'conflicts=conflicts (.+)'");
    sandbox.run("gate --base a --new b --metric conflicts --better lower").exits(0);
}
