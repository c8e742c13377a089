//! The answers of recorded runs.

use super::{record, with_scripts};

const ANSWERS: &str =
    "SELECT instance, text FROM tags JOIN runs USING (run_id) WHERE name = 'answer' ORDER BY 1";

#[test]
fn a_later_answer_applies_to_earlier_runs_and_stays_in_the_folder() {
    let sandbox = with_scripts(&[
        ("a", "echo run >> log; printf 's 1\\r\\ns SAT\\r\\n'; exit 10"),
        ("b", "echo s UNSAT >&2; exit 20"),
        ("c", "exit 10"),
        ("d", "true"),
    ]);
    sandbox.ok(&record("a b c d --ok-exit 10,20"));
    assert_eq!(sandbox.sql(ANSWERS), "a|10 b|20 c|10");
    sandbox
        .ok(&record("a b c d --answer 'x (.*)'"))
        .says("--answer found an answer in no run's output");
    sandbox.ok(&record("a b c d --answer '^s (.*)'"));
    assert_eq!(sandbox.sql(ANSWERS), "a|SAT b|UNSAT c|10");
    assert_eq!(sandbox.read("log"), b"run\n");

    std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
    sandbox.ok("ingest results");
    sandbox.ok("rebuild");
    assert_eq!(sandbox.sql(ANSWERS), "a|SAT b|UNSAT c|10");
    sandbox.ok("ingest results --answer '^s (\\d)'");
    assert_eq!(sandbox.sql(ANSWERS), "a|1 b|20 c|10");
}

#[test]
fn a_wrong_answer_is_a_failed_run() {
    let sandbox = with_scripts(&[("a", "exit 10"), ("b", "exit 20")]);
    sandbox.write("expected.csv", "instance,expected_answer\na,10\nb,10\n");
    sandbox.ok("features expected.csv");
    sandbox
        .fails(&record("a b --ok-exit 10,20"))
        .says("1 run has a wrong answer, as b (config default, repeat 1) with `20` where `10` is expected");
    assert_eq!(sandbox.sql("SELECT outcome FROM runs ORDER BY instance"), "finished failed");
    sandbox.run(&record("a --param answer=1,2")).exits(2);
}

#[test]
fn a_secret_in_the_answer_is_masked() {
    let sandbox = with_scripts(&[("a", "echo \"s $2\"")]);
    sandbox
        .ok("record a --profiler none --answer '^s (.*)' -- sh {input} --password hunter2hunter2");
    assert!(sandbox.sql(ANSWERS).starts_with("a|"));
    for (name, bytes) in sandbox.files_below("") {
        assert!(!String::from_utf8_lossy(&bytes).contains("hunter2"), "{name}");
    }
}

#[test]
fn runs_that_are_added_later_get_the_extractions_of_the_earlier_ones() {
    let sandbox = with_scripts(&[("a", "echo steps 3 says yes"), ("b", "echo steps 4 says no")]);
    sandbox
        .ok(r"record a --profiler none --extract 'steps=steps (\d+)' --answer 'says (\w+)' -- sh");
    sandbox.ok("record b --profiler none -- sh");
    sandbox.ok("record a --replace --profiler none -- sh");
    sandbox.ok("record b --config later --profiler none -- sh");
    let rows = sandbox.query("'SELECT steps, answer FROM campaign ORDER BY instance'");
    assert_eq!([rows.column("steps"), rows.column("answer")], ["3.0 4.0 4.0", "yes no no"]);
}
