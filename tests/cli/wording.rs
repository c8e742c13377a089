//! The words of every answer. `TRYCMD=overwrite cargo test wording` rewrites `tests/answers`.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::sandbox::{Sandbox, files_below};

/// Each file's name and text.
fn snapshots() -> Vec<(String, String)> {
    let files = files_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/answers"));
    files.into_iter().map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect()
}

/// The arguments of each command of the snapshots that answered, and the first line of its answer.
fn first_lines() -> Vec<(String, String)> {
    let command =
        Regex::new(r"(?m)^\$ hotspotdb ((?:query|gate) .*)\n(?:\? [34]\n)?([^?\n].*)").unwrap();
    let texts = snapshots().into_iter().map(|(_, text)| text).collect::<String>();
    command.captures_iter(&texts).map(|found| (found[1].to_owned(), found[2].to_owned())).collect()
}

#[test]
fn every_answer_reads_as_its_snapshot_does() {
    for (name, _) in snapshots() {
        let sandbox = Sandbox::new();
        trycmd::TestCases::new()
            .env("HOTSPOTDB", sandbox.path("hotspots.db").display().to_string())
            .env("COLUMNS", "100")
            .case(format!("tests/answers/{name}"))
            .run();
    }
}

#[test]
fn every_question_has_a_snapshot() {
    let answered = first_lines();
    for question in Sandbox::new().query("").column("question").split(' ') {
        let asks_it = |(command, _): &(String, String)| command.split(' ').nth(1) == Some(question);
        assert!(answered.iter().any(asks_it), "add `query {question}` to a file in tests/answers");
    }
}

/// A debug build also checks each headline as it is made, in every other test.
#[test]
fn no_headline_has_over_fifteen_words() {
    let answers = first_lines();
    assert!(answers.len() > 60, "only {} answers were found", answers.len());
    for (command, line) in answers {
        assert!(line.split_whitespace().count() <= 15, "{command}: {line}");
    }
}

#[test]
fn a_table_has_two_notes_and_counts_the_rest() {
    let sandbox = Sandbox::with_times([
        "a i 10",
        "b i 11",
        "a j 20",
        "b j 21",
        "a k 30",
        "b k 34",
        "a w 5",
        "a x 5",
        "b x 9:timeout",
        "a y 5:failed",
        "b y 5",
        "a v 5",
        "b v 5:memout",
        "b z 5",
    ]);
    let notes = |flags: &str| {
        let said = sandbox.ok(&format!("query compare --base a --new b {flags}")).stderr;
        (said.matches("\nnote: ").count(), said.contains("\n(2 more notes: --verbose shows them"))
    };
    assert_eq!(notes(""), (2, true));
    assert_eq!(notes("--limit 1"), (2, true));
    // The fifth says how many instances finished, which the verdict does too.
    for flags in ["--verbose", "--format csv", "--format json", "--format markdown"] {
        assert_eq!(notes(flags), (5, false), "{flags}");
    }
    sandbox.ok("query compare --base a --new b --limit 1").says("--limit 0 shows all)");
    let gate = |flags| sandbox.run(&format!("gate --base a --new b {flags}")).stderr;
    assert_eq!(["", "--verbose"].map(|flags| gate(flags).matches("note: ").count()), [2, 5]);

    let ask = "compare --base a --new b";
    let said =
        sandbox.run_with_input("shell", &format!("{ask} --verbose\n{ask}\n.verbose\n{ask}\n"));
    assert_eq!(said.exits(0).stderr.matches("note: ").count(), 5 + 2 + 5);
}

#[test]
fn a_run_that_did_not_load_is_in_the_verdict() {
    let sandbox = Sandbox::with_times(["a x 10 11", "b x 10 11"]);
    sandbox.write("runs/b/y/0.csv", "Function,CPU Time,Module\nf,oops,app\n");
    sandbox.fails("ingest runs --pattern {config}/{instance}/{repeat}.csv");
    sandbox.ok("query compare --base a --new b").says("\n  not loaded  1 run (`y`)");
}

#[test]
fn an_interval_that_says_nothing_is_only_in_the_exact_formats() {
    let sandbox = Sandbox::with_times(["a x 10", "b x 20", "a y 10", "b y 9"]);
    let table = sandbox.ok("query compare --base a --new b").says("Too few runs to compare");
    let total = table.stdout.lines().find(|line| line.starts_with("(total)")).unwrap();
    assert_eq!(
        total.split_whitespace().take(4).collect::<Vec<_>>(),
        ["(total)", "2", "1.34", "34.2%"]
    );
    assert!(sandbox.query("compare --base a --new b").number("(total)", "high") > 100.0);
    let gate = sandbox.run("gate --base a --new b --format json").exits(4);
    let gate: Value = serde_json::from_str(&gate.stdout).unwrap();
    assert_eq!(gate["headline"], "UNDECIDED: too few runs to tell a change from noise");
    assert_eq!(gate["figures"][0]["text"], "1.34× (too few runs for an interval) on 2 instances");
    assert_eq!(gate["next"], "add repeats or more instances");
}

#[test]
fn a_users_question_may_lead_with_text_or_with_a_conclusion() {
    let sandbox = Sandbox::two_instances();
    let ask = |lead: &str| {
        sandbox
            .write("q.sql", format!("-- summary: s\n-- lead: lead\nSELECT 1 AS n, {lead} AS lead"));
        sandbox.run("query q.sql")
    };
    assert_eq!(ask("'Plain text'").stderr, "Plain text\n");
    assert_eq!(
        ask("conclusion('Fine', 'next', 'rest', 'runs', 2, 'none', NULL)").stderr,
        "Fine\n  runs  2\n  next  rest\n"
    );
    ask("conclusion('Fine', 'runs')").exits(1).says("a label and a text");
}
