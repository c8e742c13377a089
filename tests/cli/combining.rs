//! What may be put together in one run, and what may not.

use crate::sandbox::{Sandbox, assert_close};

#[test]
fn an_export_and_a_job_log_of_different_executions_are_not_fused() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/a/hotspots.csv", &[("f", 3.0), ("g", 1.0)]);
    let log = |rows: &str| {
        format!("Elapsed Time: 4s\n    CPU Time: 4s\nFunction,CPU Time,Module\n{rows}")
    };
    sandbox.write("runs/a/report.txt", log("f,1,app\ng,3,app\n"));
    sandbox.fails("ingest runs").says("hotspots.csv").says("report.txt").says("--pattern");

    sandbox.write("runs/a/report.txt", log("g,1,app\nf,3,app\n"));
    sandbox.ok("ingest runs --strict");
    assert_eq!(sandbox.sql("SELECT cpu_time, elapsed_time FROM runs"), "4|4");
}

#[test]
fn a_missing_rank_is_a_warning_until_it_arrives() {
    let sandbox = Sandbox::new();
    let ingest = "ingest runs --pattern {instance}/rank{part}.csv";
    for rank in [0, 1, 3] {
        sandbox.report(&format!("runs/a/rank{rank}.csv"), &[("f", 1.0)]);
    }
    sandbox.ok(ingest).says("no part 2");
    sandbox.query("top").noting("1 warning");

    sandbox.report("runs/a/rank2.csv", &[("g", 1.0)]);
    sandbox.ok(ingest);
    assert_eq!(sandbox.sql("SELECT count(*) FROM warnings"), "0");
    assert_close(sandbox.query("top").number("g", "mean_share"), 0.25);
}

#[test]
fn a_rank_with_only_a_summary_counts_in_the_runs_time() {
    let sandbox = Sandbox::new();
    for rank in [0, 1] {
        sandbox
            .write(&format!("runs/a/{rank}-summary.txt"), "Elapsed Time: 5s\n    CPU Time: 5s\n");
    }
    sandbox.report("runs/a/0-hotspots.csv", &[("f", 5.0)]);
    sandbox.ok("ingest runs --pattern {instance}/{part}-*").says("no profile of functions");
    assert_eq!(sandbox.sql("SELECT cpu_time FROM runs"), "10");
    let share = sandbox.query("top").number("f", "mean_share");
    assert_eq!(sandbox.sql("SELECT share FROM hotspots"), share.to_string());
}

#[test]
fn compare_weighs_a_percentage_by_cpu_time_and_never_adds_it() {
    let sandbox = Sandbox::new();
    for config in ["old", "new"] {
        sandbox.report(&format!("runs/{config}/a.csv"), &[("f", 3.0)]);
        sandbox.report(&format!("runs/{config}/b.csv"), &[("f", 1.0)]);
    }
    sandbox.write("plan.csv", "config,instance,miss %\nold,a,20\nold,b,60\nnew,a,10\nnew,b,30\n");
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv --runs plan.csv");
    let rows = sandbox.query("compare --base old --new new --metric 'miss %'");
    assert_close(rows.number("(total)", "ratio"), 0.5);
    // (3 × 20% + 60%) / 4
    assert_close(rows.number("(total)", "base"), 30.0);
}

#[test]
fn no_output_of_ours_is_taken_for_a_report() {
    let sandbox = Sandbox::solver();
    let names = sandbox.query("").column("question");
    let flags = |name: &str| match name {
        "function" | "callers" | "callees" => "--function propagate",
        "whatif" => "--function propagate --speedup 2",
        "by-feature" | "scaling" => "--feature clauses",
        "compare" => "--base default --new plain",
        _ => "",
    };
    let questions = names.split(' ').map(|name| format!("{name} {}", flags(name)));
    let views =
        ["runs", "hotspots", "metrics"].map(|view| format!("'SELECT * FROM {view} LIMIT 9'"));
    let mut written = 0;
    for (number, query) in questions.chain(views).enumerate() {
        for format in ["csv", "tsv", "table", "markdown"] {
            let outcome = sandbox.run(&format!("query {query} --format {format}"));
            if outcome.status != Some(0) {
                break;
            }
            sandbox.write(&format!("out/{number}.{format}"), outcome.stdout);
            written += 1;
        }
    }
    assert!(written >= 60, "{written}");
    sandbox.ok("report --output out/page.html");
    sandbox.fails("--db other.db ingest out").says("no report");
}
