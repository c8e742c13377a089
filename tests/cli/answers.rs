//! Answers: where they come from, and what a wrong or changed one does to each conclusion.

use crate::sandbox::{Outcome, Sandbox, assert_close};

const GATE: &str = "gate --base old --new new";
const COMPARE: &str = "compare --base old --new new";
const OUTCOMES: &str = "SELECT config, instance, status, outcome FROM runs ORDER BY 1, 2";
const ANSWERS: &str =
    "SELECT instance, text FROM tags JOIN runs USING (run_id) WHERE name = 'answer' ORDER BY 1";

/// `old` takes 10 s and `new` 5 s on the instances `a` to `e`, which answer `SAT`, and on `x`. Each
/// side has one run of `x` for each of its cells, which hold `status,answer`.
fn with_x(old: &[&str], new: &[&str]) -> Sandbox {
    let mut table = "config,instance,repeat,elapsed,status,answer\n".to_owned();
    for (config, seconds, of_x) in [("old", 10, old), ("new", 5, new)] {
        for (instance, repeat) in itertools::iproduct!("abcde".chars(), 1..=2) {
            table += &format!("{config},{instance},{repeat},{seconds},ok,SAT\n");
        }
        for (cells, repeat) in of_x.iter().zip(1..) {
            table += &format!("{config},x,{repeat},{seconds},{cells}\n");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", table);
    sandbox.ok("ingest --runs runs.csv");
    sandbox
}

fn expect(sandbox: &Sandbox, rows: &str) -> Outcome {
    sandbox
        .write("expected.csv", format!("instance,expected_answer\n{}\n", rows.replace(' ', "\n")));
    sandbox.ok("features expected.csv")
}

#[test]
fn a_changed_answer_comes_first_and_nothing_is_called_faster() {
    let same = with_x(&["ok,SAT"; 2], &["ok,sat"; 2]);
    same.ok(GATE);
    assert_eq!(same.query(COMPARE).column("verdict"), "faster");

    let sandbox = with_x(&["ok,SAT"; 2], &["ok,SAT", "ok,UNSAT"]);
    let change = "answer changed on `x`: `SAT` became `UNSAT`\n";
    let gate = sandbox.run(GATE).exits(3).stdout;
    assert!(gate.starts_with(&format!("FAIL: the {change}")) && !gate.contains("faster"), "{gate}");
    for question in [COMPARE, &format!("{COMPARE} --per instance"), "history"] {
        let Outcome { stdout, stderr, .. } = sandbox.ok(&format!("query {question}"));
        let answer = stderr + &stdout;
        assert!(answer.starts_with(&format!("The {change}")), "{answer}");
        assert!(!answer.contains("faster"), "{answer}");
    }
    assert_close(sandbox.query(COMPARE).number("(total)", "ratio"), 0.5);
    let json = sandbox.run(&format!("{GATE} --format json")).exits(3).stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["changed_answers"][0]["new"], "UNSAT");
    assert_eq!(json["instances"][0]["instance"], "x");
    let finding = "instances where configs disagree on the answer";
    assert_eq!(sandbox.query("coverage").row(finding)["affected"], "x");
    sandbox.ok("query solved").says("No best config");
    sandbox.ok("query table").says("`x`: `SAT` under `new`, `UNSAT` under `new`");
}

#[test]
fn no_function_of_a_build_with_another_answer_is_faster() {
    let sandbox =
        Sandbox::with_times(["a", "b", "c"].iter().flat_map(|instance| {
            [format!("old {instance} 21 21"), format!("new {instance} 11 11")]
        }));
    assert_eq!(sandbox.query(COMPARE).row("f")["verdict"], "faster");
    sandbox.write("answers.csv", "instance,config,answer\nb,old,1\nb,new,2\n");
    sandbox.ok("ingest --runs answers.csv");
    assert!(!sandbox.query(COMPARE).column("verdict").contains("faster"));
}

#[test]
fn the_gate_judges_only_the_answers_of_runs_that_ended_well() {
    for (old, new, status) in [
        (["ok,SAT"; 2], ["ok,"; 2], 3),
        (["ok,"; 2], ["ok,SAT"; 2], 0),
        (["ok,1e3"; 2], ["ok,1000.0005"; 2], 0),
        (["ok,1e3"; 2], ["ok,1000.002"; 2], 3),
        (["ok,2000003"; 2], ["ok,2000000"; 2], 3),
        (["timeout,7"; 2], ["ok,5"; 2], 0),
        (["ok,5", "failed,7"], ["ok,5", "failed,8"], 0),
        (["ok,5", "ok,"], ["ok,6"; 2], 3),
    ] {
        assert_eq!(with_x(&old, &new).run(GATE).status, Some(status), "{old:?} {new:?}");
    }
}

#[test]
fn an_answer_that_varies_under_the_base_is_reported_and_not_judged() {
    let sandbox = with_x(&["ok,5", "ok,6"], &["ok,7"; 2]);
    sandbox.ok(GATE).says("varies between the repeats of `old`, and so is not judged, on `x`");
    assert_eq!(sandbox.query(COMPARE).column("verdict"), "faster");
    let coverage = sandbox.query("coverage");
    assert_eq!(coverage.row("instances whose answer varies between repeats")["affected"], "x");
}

#[test]
fn one_wrong_repeat_fails_the_gate_and_a_correction_passes() {
    let sandbox = with_x(&["ok,SAT"; 2], &["ok,SAT", "ok,UNSAT"]);
    expect(&sandbox, "x,SAT").says("1 run counts as failed for a wrong answer");
    sandbox.run(GATE).exits(3).prints("the expected `SAT` became `UNSAT`");

    let sandbox = with_x(&["timeout,"; 2], &["ok,UNSAT"; 2]);
    expect(&sandbox, "x,SAT");
    sandbox.run(GATE).exits(3).prints("is wrong on `x`: `UNSAT`, not `SAT`");

    let sandbox = with_x(&["ok,UNSAT"; 2], &["ok,SAT"; 2]);
    expect(&sandbox, "x,SAT");
    sandbox.ok(GATE).prints("now finishes");

    // An expected answer of another kind must not hide a change.
    let sandbox = with_x(&["ok,10"; 2], &["ok,20"; 2]);
    expect(&sandbox, "x,SAT");
    sandbox.run(GATE).exits(3).prints("`10` became `20` where `SAT` is expected");
}

#[test]
fn a_wrong_run_is_failed_whatever_the_order_of_loading() {
    let wrong = "hasty|a|SAT|finished hasty|b|wrong answer|failed hasty|c|timeout|timeout \
                 hasty|d|ok|finished honest|a|ok|finished honest|b|ok|finished \
                 honest|c|ok|finished honest|d|ok|finished";
    for commands in [
        &["ingest --runs runs.csv", "features expected.csv"][..],
        &["features expected.csv", "ingest --runs runs.csv", "rebuild"],
        &["ingest --runs runs.csv --db 1.db", "features expected.csv --db 2.db", "merge 1.db 2.db"],
        &["ingest --runs runs.csv --features expected.csv --db 1.db", "merge 1.db", "merge 1.db"],
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "runs.csv",
            "instance,config,elapsed,status,Answer\r\na,honest,4,ok,SAT\r\nb,honest,4,ok,SAT\r\n\
             c,honest,4,ok,SAT\r\nd,honest,4,ok,SAT\r\na,hasty,1,SAT,sat\r\nb,hasty,1,UNSAT,UNSAT\r\n\
             c,hasty,10,timeout,UNSAT\r\nd,hasty,1,ok,SAT\r\n",
        );
        sandbox.write(
            "expected.csv",
            "file,Expected_Answer\nin/a.cnf,SAT\nin/b.cnf,SAT\nin/c.cnf,SAT\nin/d.cnf,unknown\n",
        );
        commands.iter().for_each(|command| drop(sandbox.ok(command)));
        assert_eq!(sandbox.sql(OUTCOMES), wrong, "{commands:?}");
        let solved = sandbox.query("solved --timeout 10");
        assert_eq!(solved.column("config"), "honest hasty (virtual best)");
        // (1 + 20 + 20 + 1) / 4
        assert_eq!((solved.number("hasty", "solved"), solved.number("hasty", "par2")), (2.0, 10.5));
        sandbox.ok("status").prints("runs with status wrong answer");
        sandbox.ok("status --runs runs.csv").prints("wrong answer");
        sandbox.ok("ingest --status 'wrong answer=finished'");
        assert_eq!(sandbox.sql(OUTCOMES), wrong);

        sandbox.write("expected.csv", "file,expected_answer\nin/b.cnf,\n");
        sandbox.ok("features expected.csv");
        assert_eq!(sandbox.sql(OUTCOMES), wrong.replace("wrong answer|failed", "UNSAT|finished"));
    }
}

#[test]
fn an_exit_code_of_ok_exit_is_the_answer_and_another_kind_is_explained() {
    let sandbox = Sandbox::new();
    let rows = "a,old,1,10\nb,old,1,20\nc,old,1,3\na,new,1,10\nb,new,1,20\nc,new,1,3\n";
    sandbox.write("runs.csv", format!("instance,config,elapsed,exit_code\n{rows}"));
    sandbox.ok("ingest --runs runs.csv");
    assert_eq!(sandbox.sql(ANSWERS), "");
    sandbox.ok("ingest --ok-exit 10,20");
    assert_eq!(sandbox.sql(ANSWERS), "a|10 a|10 b|20 b|20");

    let hint = "`10` where `SAT` is expected. No answer of `new`, `old` is right";
    expect(&sandbox, "a,SAT b,UNSAT").says(hint);
    sandbox.run(GATE).exits(4).prints("no instance has its expected answer").says(hint);
    expect(&sandbox, "a,10 b,20");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs WHERE outcome = 'finished'"), "4");
    sandbox.ok("ingest --ok-exit 10");
    assert_eq!(sandbox.sql(ANSWERS), "a|10 a|10");
}

#[test]
fn ingest_takes_the_last_match_and_keeps_the_expression() {
    let sandbox = Sandbox::new();
    sandbox.write("out/a.txt", "s UNKNOWN\r\ntook 2\r\ns SAT \r\n");
    sandbox.write("out/b.txt", "s https://me:hunter2@example.org/x\n");
    sandbox
        .ok("ingest out --extract 't=took (\\d+)' --answer '^S (.*)'")
        .says("--answer found an answer in no file");
    sandbox.ok("ingest out --answer '^s (.*)'");
    assert!(sandbox.sql(ANSWERS).starts_with("a|SAT b|https://me:"));
    assert!(!sandbox.sql(ANSWERS).contains("hunter2"));

    sandbox.write("out/a.txt", "took 3\ns UNSAT\n");
    sandbox.ok("ingest out");
    sandbox.ok("rebuild");
    sandbox.ok("merge hotspots.db --db merged.db");
    assert!(sandbox.sql(ANSWERS).starts_with("a|UNSAT b|"));
    assert_eq!(sandbox.sql("SELECT metric, value FROM run_metrics"), "t|3");
    let merged =
        sandbox.query("--db merged.db \"SELECT answer FROM campaign WHERE instance = 'a'\"");
    assert_eq!(merged.column("answer"), "UNSAT");
    sandbox.run("ingest out --answer SAT").exits(2).says("needs a group around the answer");
}

#[test]
fn a_job_log_keeps_its_answer_beside_an_export_of_the_same_report() {
    let sandbox = Sandbox::new();
    sandbox.write("a/job.txt", "s SAT\n\nFunction,CPU Time,Module\nf,1.235,app\n");
    sandbox.write("a/hotspots.csv", "Function,CPU Time,Module\nf,1.234567,app\n");
    sandbox.ok("ingest a --instance a --answer '^s (\\w+)'");
    assert_eq!(sandbox.sql(ANSWERS), "a|SAT");
    assert_eq!(sandbox.sql("SELECT cpu_time FROM runs"), "1.234567");
}

#[test]
fn a_speedup_leaves_out_the_runs_with_another_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", "instance,threads,elapsed,answer\na,1,8,42\na,2,4,42\na,4,1,41\n");
    sandbox.ok("ingest --runs runs.csv --factors threads");
    let rows = sandbox.query("speedup --over threads").noting("1 run with another answer");
    assert_eq!(rows.column("speedup"), "1.0 2.0 null");
    assert!(rows.notes.starts_with("The answer changes on 1 series"), "{}", rows.notes);
    rows.noting("`a` at `threads=4` (`42` became `41`)").noting("no series have a speedup there");

    // An answer that is known to be wrong is not named as a failure too.
    sandbox.write("f.csv", "instance,expected_answer\na,42\n");
    sandbox.ok("features f.csv");
    let rows = sandbox.query("speedup --over threads").noting("the expected `42` became `41`");
    assert!(!rows.notes.contains("now failing"), "{}", rows.notes);
}

#[test]
fn an_answer_is_no_factor_no_metric_and_no_family() {
    let sandbox = Sandbox::new();
    sandbox.write("runs.csv", "instance,threads,cost,answer\na,1,8,5\na,1,8,6\nb,1,2,5\nb,1,2,6\n");
    sandbox.fails("ingest --runs runs.csv --factors threads,answer").says("cannot be a factor");
    sandbox.ok("ingest --runs runs.csv --factors threads");
    sandbox.query("noise").noting("the metric is `cost`");

    let sandbox = Sandbox::new();
    let mut features = "instance,expected_answer,size\n".to_owned();
    for size in 1..=8 {
        sandbox.report(&format!("runs/i{size}.csv"), &[("f", f64::from(10 * size))]);
        features += &format!("i{size},{},{size}\n", ["SAT", "UNSAT"][size as usize % 2]);
    }
    sandbox.write("runs/features.csv", features);
    sandbox.ok("ingest runs");
    assert!(!sandbox.query("scaling --feature size").notes.contains("expected_answer"));
    let finding = "instances where a run gave no answer";
    assert_eq!(sandbox.query("coverage").number(finding, "n"), 8.0);
}

#[test]
fn an_answer_stays_text() {
    let sandbox = with_x(&["ok,SAT"; 2], &["ok,\u{1b}[2J`<img src=x>|</script>"; 2]);
    assert!(!sandbox.run(GATE).exits(3).stdout.contains('\u{1b}'));
    assert!(!sandbox.ok(&format!("query {COMPARE}")).says("[2J").stderr.contains('\u{1b}'));
    let markdown = sandbox.run(&format!("{GATE} --format markdown")).exits(3).stdout;
    let outside_code = markdown.lines().next().unwrap().split('`').step_by(2).collect::<String>();
    assert!(!markdown.contains('\u{1b}') && !outside_code.contains("<img"), "{markdown}");
    sandbox.ok("report --output page.html");
    assert!(!String::from_utf8(sandbox.read("page.html")).unwrap().contains("<img src=x>"));
}
