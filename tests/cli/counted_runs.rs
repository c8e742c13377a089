//! Which runs count: outcomes, clocks, families, and like with like.

use itertools::Itertools;

use crate::compare::twelve;
use crate::sandbox::{Sandbox, assert_close, assert_within};

const COMPARE: &str = "compare --base a --new b";
const GATE: &str = "gate --base a --new b";

/// Loads a run table with these columns after `config,instance,repeat`.
pub fn tag_runs(sandbox: &Sandbox, columns: &str, rows: impl IntoIterator<Item = String>) {
    let rows = rows.into_iter().join("\n");
    sandbox.write("tags.csv", format!("config,instance,repeat,{columns}\n{rows}\n"));
    sandbox.ok("ingest --runs tags.csv");
}

#[test]
fn a_crash_has_no_shares_beside_other_runs_and_a_timeout_has() {
    // `f` has 90%, 80% and 50%.
    let sandbox = Sandbox::with_times(["c a 10", "c b 5:timeout", "c c 2:failed"]);
    let top = sandbox.query("top").noting("1 run with status failed (c)");
    assert_close(top.number("f", "mean_share"), 0.85);
    let crashed = sandbox.query("top --where \"instance = 'c'\"").noting("runs that crashed");
    assert_close(crashed.number("f", "mean_share"), 0.5);
}

#[test]
fn repeats_give_a_config_no_weight() {
    let sandbox = Sandbox::with_times(["a x 10 10 10", "b x 2"]);
    assert_close(sandbox.query("top").number("f", "mean_share"), (0.9 + 0.5) / 2.0);
}

#[test]
fn a_status_without_a_class_is_refused_until_it_has_one() {
    let sandbox = Sandbox::with_times(["a x 10:SAT", "b x 20:gave_up"]);
    sandbox.fails("query solved --timeout 30").says("gave_up").says("--status");
    sandbox.ok("ingest --status gave_up=timeout");
    assert_eq!(sandbox.query("solved --timeout 30").column("par2"), "10.0 60.0 10.0");
}

#[test]
fn a_metric_is_named_whole() {
    let sandbox = Sandbox::with_times(twelve(|_| 1.0));
    let row = |(config, n)| format!("{config},i{n},0,{},7", 10 + n);
    tag_runs(&sandbox, "elapsed,steps", ["a", "b"].into_iter().cartesian_product(0..12).map(row));
    sandbox.query(&format!("{COMPARE} --metric elapsed"));
    for metric in ["elaps", "elapsed_steps"] {
        sandbox.fails(&format!("query {COMPARE} --metric '{metric}'")).says(metric);
    }
}

#[test]
fn one_run_without_elapsed_time_does_not_change_the_clock() {
    // CPU time grows with the threads, and elapsed time falls.
    let sandbox = Sandbox::with_times([
        "threads=1 a 80",
        "threads=4 a 100",
        "threads=1 b 80",
        "threads=4 b 100",
    ]);
    let rows = ["threads=1,a,0,80", "threads=4,a,0,25", "threads=1,b,0,80"];
    tag_runs(&sandbox, "elapsed", rows.map(String::from));
    let speedup = sandbox.query("speedup --over threads").noting("1 run with no elapsed time (b)");
    assert_eq!(speedup.column("speedup"), "1.0 3.2 1.0 null");
}

#[test]
fn clocks_that_disagree_give_no_plain_verdict() {
    let sandbox = Sandbox::with_times(
        (0..6).flat_map(|n| [format!("a i{n} 100 101 102"), format!("b i{n} 200 201 20{n}")]),
    );
    // Each instance gains in elapsed time, but only one stands out.
    let row = |((config, n), repeat): ((&str, usize), usize)| {
        let time = if config == "a" { 100 } else { [5, 50, 51, 52, 53, 54][n] };
        format!("{config},i{n},{repeat},{time}.{repeat}1")
    };
    let runs = ["a", "b"].into_iter().cartesian_product(0..6).cartesian_product(0..3);
    tag_runs(&sandbox, "elapsed", runs.map(row));
    assert_eq!(sandbox.query(COMPARE).row("(total)")["verdict"], "mixed");
    let instances = sandbox
        .query(&format!("{COMPARE} --per instance"))
        .noting("clocks disagree on  6 instances");
    assert_eq!(instances.column("verdict"), ["null"; 6].join(" "));
    let by_elapsed = sandbox.query(&format!("{COMPARE} --metric elapsed"));
    assert_eq!(by_elapsed.row("(total)")["verdict"], "faster");
}

#[test]
fn a_time_of_zero_is_half_a_rounding_step() {
    let sandbox = Sandbox::new();
    let rows = ["a,x,0,0.00", "b,x,0,0.02", "a,y,0,1.25", "b,y,0,1.25"];
    tag_runs(&sandbox, "elapsed", rows.map(String::from));
    // The ratios are 0.02 / 0.005 and 1.
    assert_close(sandbox.query(COMPARE).number("(total)", "ratio"), 2.0);
}

#[test]
fn a_pair_that_read_different_inputs_is_not_compared() {
    let sandbox = Sandbox::with_times(twelve(|n| if n == 0 { 0.1 } else { 1.0 }));
    tag_runs(&sandbox, "input_hash", ["a,i0,0,large", "b,i0,0,small"].map(String::from));
    assert_close(sandbox.query(COMPARE).number("(total)", "n"), 11.0);
    sandbox.run(GATE).exits(4).prints("`i0`").prints("input");
}

#[test]
fn a_run_whose_new_report_did_not_load_keeps_the_gate_open() {
    let sandbox = Sandbox::with_times(twelve(|_| 1.0));
    sandbox.ok(GATE);
    sandbox.write("runs/b/i3/0.csv", "Function,CPU Time,Module\nf,oops,app\n");
    sandbox.fails("ingest runs --pattern {config}/{instance}/{repeat}.csv");
    sandbox.run(GATE).exits(4).prints("`i3`");
}

#[test]
fn a_run_that_lost_a_rank_is_no_gain() {
    let sandbox = Sandbox::new();
    for (config, n) in ["a", "b"].into_iter().cartesian_product(0..6) {
        let ranks = if (config, n) == ("b", 0) { 3 } else { 4 };
        for rank in 0..ranks {
            sandbox.report(&format!("r/{config}/i{n}/{rank}.csv"), &[("f", 100.0 + n as f64)]);
        }
    }
    sandbox.ok("ingest r --pattern {config}/{instance}/{part}.csv");
    let total = sandbox.query(COMPARE);
    assert_eq!([total.number("(total)", "n"), total.number("(total)", "ratio")], [5.0, 1.0]);
    sandbox.run(GATE).exits(4).prints("`i0`").prints("ranks");
}

/// Time is size² in `slow`, whose instances are small, and size² / 10,000 in `quick`. `thin` takes a
/// constant 2 samples.
fn two_families(feature: &str) -> Sandbox {
    let (sandbox, mut features) = (Sandbox::new(), format!("instance,{feature},size\n"));
    for (family, scale, step) in [("slow", 1.0, 1), ("quick", 1e-4, 10)] {
        for size in (3..=8).map(|multiple| multiple * step) {
            let times =
                [("f", scale * 100.0 * f64::from(size * size)), ("thin", 0.02), ("g", 0.01)];
            sandbox.report(&format!("runs/{family}{size}.csv"), &times);
            features += &format!("{family}{size},{family},{size}\n");
        }
    }
    sandbox.write("runs/features.csv", features);
    sandbox.ok("ingest runs");
    sandbox
}

#[test]
fn scaling_gives_each_family_its_own_constant() {
    for feature in ["family", "generator"] {
        let sandbox = two_families(feature);
        assert_within(sandbox.query("scaling --feature size").number("f", "exponent"), 2.0, 1e-6);
        let mixed = sandbox.query("scaling --feature size --family none");
        assert!(mixed.number("f", "exponent") < 0.0);
    }
}

#[test]
fn a_timeout_cuts_the_fit_of_a_thin_function_only_in_its_family() {
    let sandbox = two_families("family");
    tag_runs(&sandbox, "status", ["default,slow7,1,timeout".to_owned()]);
    let laws = sandbox.query("scaling --feature size");
    // All of `quick` is larger than the timeout, and stays. So do the sizes 3 to 6 of `slow`.
    assert_close(laws.number("thin", "n"), 10.0);
    assert!(laws.number("thin", "exponent").abs() < 1e-3);
}

#[test]
fn the_solver_campaign_has_no_exponent_that_its_data_cannot_give() {
    let laws = Sandbox::solver().query("scaling --feature clauses --config default");
    assert!(laws.rows.len() > 5);
    for law in &laws.rows {
        let [exponent, high] = ["exponent", "high"].map(|column| law[column].as_f64().unwrap());
        assert!(high - exponent <= 2.0 && exponent.abs() < 8.0, "{law}");
    }
}

#[test]
fn variants_are_one_row_unless_they_share_a_run() {
    let sandbox = Sandbox::new();
    sandbox.report("r/a.csv", &[("grow.isra.1", 6.0), ("cut.part.1", 2.0), ("cut.part.2", 2.0)]);
    sandbox.report("r/b.csv", &[("grow.isra.2", 10.0)]);
    sandbox.ok("ingest r");
    let top = sandbox.query("top");
    assert_eq!(top.column("function"), "grow cut.part.1 cut.part.2");
    assert_close(top.number("grow", "mean_share"), 0.8);
    assert_eq!(sandbox.query("top --by function").rows.len(), 4);
}

#[test]
fn thread_counts_are_no_history_unless_asked_for() {
    let sandbox = Sandbox::with_times(["threads=1 a 80", "threads=2 a 40", "threads=4 a 20"]);
    sandbox.fails("query history").says("speedup --over threads");
    assert_close(sandbox.query("history --over threads").number("threads=4", "ratio"), 0.25);
}

#[test]
fn whatif_heeds_the_users_categories() {
    let sandbox = Sandbox::new();
    sandbox.report("a.csv", &[("exchange", 6.0), ("f", 4.0)]);
    sandbox.ok("ingest a.csv");
    sandbox.write("mine.csv", "category,module,function\nmpi,,^exchange$\n");
    sandbox.query("whatif --function exchange").noting("gives a speedup");
    sandbox
        .query("whatif --function exchange --categories mine.csv")
        .noting("would not give these gains");
}

#[test]
fn no_question_takes_lost_ranks_for_a_gain() {
    let sandbox = Sandbox::new();
    for (config, ranks) in [("ranks=2", 2), ("ranks=4", 4), ("ranks=8", 6)] {
        for (rank, instance) in (0..ranks).cartesian_product(["x", "y"]) {
            sandbox.report(&format!("r/{config}/{instance}/{rank}.csv"), &[("f", 10.0)]);
        }
    }
    sandbox.ok("ingest r --pattern {config}/{instance}/{part}.csv");
    for question in ["table", "solved", "effects", "speedup --over ranks"] {
        sandbox.query(question).noting("2 runs with missing ranks");
    }
    sandbox.run("gate --base ranks=4 --new ranks=8").exits(4).prints("missing ranks under ranks=8");
}

#[test]
fn a_timeout_under_a_shorter_limit_is_no_loss() {
    let sandbox = Sandbox::new();
    let rows = (0..6).map(|n| format!("a,i{n},0,timeout,2,2\nb,i{n},0,ok,6.{n},50"));
    tag_runs(&sandbox, "status,elapsed,timeout", rows);
    assert_eq!(sandbox.query(COMPARE).column("verdict"), "null");
    sandbox.run("gate --base b --new a").exits(4).prints("shorter limit");
    assert!(!sandbox.run("query solved --timeout 50").stderr.contains("is the best config"));
    assert_eq!(sandbox.query("solved --timeout 2").column("par2"), "4.0 4.0 4.0");
}

#[test]
fn a_finished_status_does_not_hide_the_exit_code_of_a_crash() {
    let sandbox = Sandbox::new();
    let rows = (0..6).map(|n| format!("a,i{n},0,done,0,9.{n}\nb,i{n},0,done,139,0.01"));
    tag_runs(&sandbox, "status,exit_code,elapsed", rows);
    sandbox.run(GATE).exits(4).prints("exit code of a crash");
}

#[test]
fn a_tables_cpu_columns_are_times_and_no_models() {
    let sandbox = Sandbox::new();
    let rows =
        (0..6).map(|n| format!("a,i{n},0,9.{n}1,9.{n}1,9{n}%\nb,i{n},0,9.{n}1,18.{n}1,19{n}%"));
    tag_runs(&sandbox, "elapsed,cpu_time,cpu", rows);
    sandbox.run(GATE).exits(3).prints("CPU time");
    sandbox.ok(&format!("{GATE} --metric elapsed"));
}

#[test]
fn instances_that_go_with_the_total_are_judged_by_their_repeats() {
    let sandbox = Sandbox::with_times((0..8).flat_map(|n| {
        let slow = 130 + 25 * n;
        [format!("a i{n} 100 101 102"), format!("b i{n} {slow} {} {}", slow + 1, slow + 2)]
    }));
    let verdicts = sandbox.query(&format!("{COMPARE} --per instance")).column("verdict");
    assert_eq!(verdicts, ["slower"; 8].join(" "));
}

/// Ten instances under builds `v0`, `v1`, ..., whose time is by build and instance.
fn history(builds: usize, time: impl Fn(usize, usize) -> Option<f64>) -> String {
    let lines = (0..builds).cartesian_product(0..10).map(|(build, n)| match time(build, n) {
        Some(time) => format!("v{build} i{n} {:.2}", time * [0.99, 1.0, 1.01][(n + build) % 3]),
        None => format!("v{build} i{n} :failed"),
    });
    Sandbox::with_times(lines).query("history").column("verdict")
}

#[test]
fn mending_a_crash_hides_no_slowdown() {
    let time = |build, n| match (build, n < 5) {
        (1, true) => None,
        (2, true) => Some(200.0),
        _ => Some(100.0),
    };
    assert_eq!(history(3, time), "null slower slower");
}

#[test]
fn a_step_after_a_crash_is_that_of_compare() {
    let lines = (0..12).flat_map(|n| {
        let crashing = if n < 6 { ":failed".to_owned() } else { format!("{}", 50 + n) };
        let time = 2 * (50 + n);
        [format!("v1 i{n} {time}"), format!("v2 i{n} {crashing}"), format!("v3 i{n} {time}")]
    });
    let sandbox = Sandbox::with_times(lines);
    let (steps, pair) = (sandbox.query("history"), sandbox.query("compare --base v2 --new v3"));
    assert_close(steps.number("v3", "step"), 2.0);
    assert!(
        steps.column("verdict").ends_with(" mixed") && pair.column("verdict").starts_with("mixed")
    );
}

#[test]
fn a_timeout_says_nothing_against_a_longer_run_without_a_limit() {
    let sandbox = Sandbox::new();
    let rows = (0..6).map(|n| format!("a,i{n},1,ok,{},\nb,i{n},1,timeout,5,5", 20 + n));
    let header = "config,instance,repeat,status,elapsed,timeout";
    sandbox.write("runs.csv", format!("{header}\n{}\n", rows.format("\n")));
    sandbox.ok("ingest --runs runs.csv");
    sandbox.run(GATE).exits(4).prints("shorter limit");
}

#[test]
fn an_instance_with_only_elapsed_time_is_judged_by_that() {
    let sandbox = Sandbox::new();
    let rows = (0..8).cartesian_product(0..3).map(|(n, repeat)| {
        let time = f64::from(100 + 10 * n + repeat);
        match n < 6 {
            true => format!("a,i{n},{repeat},{time},{time}\nb,i{n},{repeat},{time},{time}"),
            false => format!("a,i{n},{repeat},{time},\nb,i{n},{repeat},{},", 3.0 * time),
        }
    });
    tag_runs(&sandbox, "elapsed,cpu_time", rows);
    sandbox.ok(&format!("query {COMPARE}")).says("`i6` 3.00× in elapsed time");
    let rows = sandbox.query(&format!("{COMPARE} --per instance"));
    assert_eq!(rows.column("verdict").matches("slower").count(), 2);
    assert_close(rows.number("i7", "elapsed_ratio"), 3.0);
}

#[test]
fn large_steps_are_not_taken_for_the_speed_of_a_day() {
    let times = [1000.0, 670.0, 670.0, 470.0, 380.0, 380.0, 250.0, 200.0];
    let verdicts = history(times.len(), |build, _| Some(times[build]));
    assert_eq!(verdicts, "null faster null faster faster null faster faster");
}
