//! A headline makes no claim that the data do not support, and hides no failure.

use crate::sandbox::Sandbox;

const COMPARE: &str = "compare --base old --new new";

fn with_table(heading: &str, rows: impl IntoIterator<Item = String>, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "runs.csv",
        format!("{heading}\n{}", rows.into_iter().map(|row| row + "\n").collect::<String>()),
    );
    sandbox.ok(&format!("ingest --runs runs.csv {flags}"));
    sandbox
}

fn with_families(sandbox: Sandbox, instances: impl Iterator<Item = String>) -> Sandbox {
    let rows = instances.map(|name| format!("{name},{}\n", &name[..1]));
    sandbox.write("features.csv", "instance,family\n".to_owned() + &rows.collect::<String>());
    sandbox.ok("features features.csv");
    sandbox
}

/// `a1` to `a4`, and `b1` to `b4`.
fn instances() -> impl Iterator<Item = String> {
    itertools::iproduct!(["a", "b"], 1..=4).map(|(family, number)| format!("{family}{number}"))
}

#[test]
fn a_metric_of_unknown_direction_is_lower_or_higher_and_never_better() {
    let rows =
        instances().flat_map(|name| [format!("old,{name},1,10.5"), format!("new,{name},2,5.25")]);
    let sandbox = with_table("config,instance,threads,mprops", rows, "");
    let sandbox = with_families(sandbox, instances());
    for question in [COMPARE, &format!("{COMPARE} --per family"), "history"] {
        let rows = sandbox.query(&format!("{question} --metric mprops"));
        let rows = rows.noting("`new` has lower `mprops` than `old`").noting("--better higher");
        assert!(rows.column("direction").ends_with("lower"), "{question}");
        assert!(rows.column("verdict").split(' ').all(|verdict| verdict == "null"), "{question}");
        let rows = sandbox.query(&format!("{question} --metric mprops --better higher"));
        assert!(rows.noting("`slower` means worse: a lower").column("verdict").ends_with("slower"));
    }
    sandbox.query("solved --metric mprops").noting("`new` has the lowest score in `mprops`");
    sandbox.query("effects --metric mprops").noting("from the lowest, `config=new`");
    let speedup = sandbox.query("speedup --over threads --metric mprops");
    speedup.noting("`mprops` is 2.00× as high at `threads=1` as at `threads=2`");
}

#[test]
fn new_failures_are_the_headline_and_mark_their_group() {
    let rows = instances().flat_map(|name| {
        let status = if name.as_str() > "b1" { "failed" } else { "ok" };
        [format!("old,{name},10.5,ok"), format!("new,{name},10.5,{status}")]
    });
    let sandbox =
        with_families(with_table("config,instance,elapsed,status", rows, ""), instances());
    let per = |row| format!("{COMPARE} --per {row}");
    for question in
        [per("function"), per("instance"), per("family --metric '2 * elapsed'"), "history".into()]
    {
        let said = sandbox.ok(&format!("query {question}")).stderr;
        assert!(
            said.starts_with("3 instances now fail or time out") && !said.contains("add more"),
            "{said}"
        );
    }
    let groups = sandbox.query(&per("family")).noting("`b` (3 of 4)");
    assert_eq!(groups.column("now_failing"), "null 3");
}

#[test]
fn a_group_shows_the_clock_and_the_interval_that_decided() {
    let rows = instances().flat_map(|name| {
        let (cpu, elapsed) =
            if name.starts_with('a') { (2000.001, 2000.001) } else { (1000.001, 3000.001) };
        [format!("old,{name},1000.001,1000.001"), format!("new,{name},{cpu},{elapsed}")]
    });
    let sandbox =
        with_families(with_table("config,instance,cpu_time,elapsed", rows, ""), instances());
    let groups = sandbox.query(&format!("{COMPARE} --per family"));
    groups
        .noting("in CPU time: `a` 2.00× (2.00 to 2.00)\n")
        .noting("in elapsed time only: `b` 3.00× (3.00 to 3.00)\n");
}

#[test]
fn a_tie_with_a_later_config_includes_the_runner_up() {
    let times =
        [("best", [10, 10, 10, 10]), ("second", [11, 11, 11, 11]), ("erratic", [2, 30, 3, 25])];
    let rows = times.iter().flat_map(|(config, times)| {
        times.iter().enumerate().map(move |(instance, time)| format!("{config},i{instance},{time}"))
    });
    with_table("config,instance,elapsed", rows, "")
        .query("solved")
        .noting("`best` with `second`, `erratic`");
}

#[test]
fn a_lead_on_the_shared_instances_must_hold_on_the_others_too() {
    // `x` leads on the 4 instances that `z` has, and `y` on the other 8.
    let rows = (0..12).flat_map(|n| {
        let of_z = (n < 4).then(|| format!("z,i{n},90"));
        [format!("x,i{n},{}", if n < 4 { 5 } else { 30 }), format!("y,i{n},10")]
            .into_iter()
            .chain(of_z)
    });
    let scores = with_table("config,instance,elapsed", rows, "").query("solved");
    scores
        .noting("No config is clearly the best")
        .noting("the 4 of 12 instances that all configs have");
}

#[test]
fn a_note_on_short_runs_names_only_functions_of_the_answer() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/long.csv", &[("solve", 50.0), ("rest", 0.01)]);
    sandbox.report("runs/short.csv", &[("solve", 0.01), ("parse", 0.03)]);
    sandbox.ok("ingest runs");
    let names_it =
        |question: &str| sandbox.query(question).noting("too short").notes.contains("`parse`");
    let questions =
        ["top", "top --limit 1", "function --function solve", "function --function parse"];
    assert_eq!(questions.map(names_it), [true, false, false, true]);
}

#[test]
fn one_note_covers_a_timeout_of_both_configs() {
    let sandbox = Sandbox::with_times(["old x 5", "new x 5", "old y 9:timeout", "new y 9:timeout"]);
    sandbox.query(COMPARE).noting("timeout under both configs: y");
    sandbox.fails(&format!("query {COMPARE} --metric 'cpu_time / steps'")).says("--extract");
}

/// `new` halves `work` on 16 instances, and fails on the 4 where `size` is 0.
fn failing_where_the_size_is_zero() -> Sandbox {
    let (sandbox, mut table) = (Sandbox::new(), "instance,config,status,work,size\n".to_owned());
    for instance in 0..20 {
        let (status, size) = if instance < 4 { ("failed", 0) } else { ("ok", 1) };
        table += &format!("i{instance},old,ok,100,{size}\ni{instance},new,{status},50,{size}\n");
    }
    sandbox.write("runs.csv", table);
    sandbox.ok("ingest --runs runs.csv");
    sandbox
}

#[test]
fn solved_names_no_best_config_that_fails_on_instances_without_a_score() {
    let answer =
        failing_where_the_size_is_zero().ok("query solved --metric work/size --timeout 1000");
    answer.says("No best config: `new` does not solve 4 instances without a score");
}

#[test]
fn history_gives_the_verdict_of_compare_below_new_failures() {
    let sandbox = failing_where_the_size_is_zero();
    for question in ["history", "compare --base old --new new"] {
        let answer = sandbox.ok(&format!("query {question} --metric work --better lower"));
        answer.says("4 instances now fail").says("`new` is better than `old`");
    }
}
