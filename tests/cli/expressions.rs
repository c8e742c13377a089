//! `--metric` as an expression.

use crate::sandbox::{Sandbox, assert_close};

const COMPARE: &str = "compare --base old --new new --metric";

/// On six instances `new` takes as long as `old`, for four times the steps. `extra` adds rows.
fn campaign(extra: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut table = "instance,config,status,elapsed,steps,cache-misses,Solve Time\n".to_owned();
    let mut features = "instance,edges\nhard,2\n".to_owned();
    for n in 1..=6 {
        for (config, steps) in [("old", 10 * n), ("new", 40 * n)] {
            table += &format!("i{n},{config},ok,{},{steps},{},{}\n", 100 * n, n * n, 50 * n);
        }
        features += &format!("i{n},{n}\n");
    }
    sandbox.write("runs.csv", table + extra);
    sandbox.write("features.csv", features);
    sandbox.ok("ingest --runs runs.csv --features features.csv");
    sandbox
}

fn cell(sandbox: &Sandbox, metric: &str) -> f64 {
    sandbox.query(&format!("table --metric '{metric}'")).number("i3", "new")
}

#[test]
fn names_need_no_quotes_and_division_is_never_of_integers() {
    let sandbox = campaign("");
    for (metric, expected) in [
        ("elapsed / steps", 2.5),
        ("1 / 2 * steps", 60.0),
        ("CAST(elapsed AS INTEGER) / CAST(steps AS INTEGER)", 2.5),
        ("cache-misses/steps", 0.075),
        ("cache_misses / steps", 0.075),
        ("elapsed-Solve Time", 150.0),
        ("\"Solve Time\" / [steps]", 1.25),
        ("\"Solve Time\"", 150.0),
        ("elapsed / pow(edges, 2) -- a feature", 300.0 / 9.0),
        ("CASE WHEN steps > 100 THEN steps ELSE 1 END", 120.0),
    ] {
        assert_close(cell(&sandbox, metric), expected);
    }
}

#[test]
fn what_is_no_number_of_one_run_is_refused_with_its_cause() {
    let sandbox = campaign("");
    for (metric, message) in [
        ("elapsed / stps", "did you mean `steps`"),
        ("cache-mises", "did you mean `cache-misses`"),
        ("Solve Tme", "did you mean `Solve Time`"),
        ("elapsed /", "not valid SQL"),
        ("elapsed ^ 2", "not valid SQL at `^ 2`"),
        ("steps) FROM runs; --", "not valid SQL at"),
        ("elapsed / 'steps'", "double quotes"),
        ("steps || steps", "is text"),
        ("avg(steps)", "aggregate"),
        ("(SELECT 1) * steps", "subquery"),
        ("cpu_time / elapsed", "no selected run has CPU time"),
        ("42", "no metric is named `42`"),
        ("elapsed / 0", "no finished run has a value"),
        (&"steps + ".repeat(200), "1000 bytes"),
    ] {
        sandbox
            .fails(&format!("query table --metric {}", shlex::try_quote(metric).unwrap()))
            .says(message);
    }
}

#[test]
fn the_direction_follows_time_and_the_gate_needs_it_stated() {
    let sandbox = campaign("");
    let total = |flags: &str| {
        let rows = sandbox.query(&format!("{COMPARE} {flags}"));
        (rows.number("(total)", "ratio"), rows.column("verdict"))
    };
    for (flags, ratio, verdict) in [
        ("'elapsed / steps'", 0.25, "faster"),
        ("'steps / elapsed'", 4.0, "null"),
        ("'steps / elapsed' --better higher", 4.0, "faster"),
        ("'steps / elapsed' --better lower", 4.0, "slower"),
    ] {
        assert_close(total(flags).0, ratio);
        assert_eq!(total(flags).1, verdict, "{flags}");
    }
    for (better, status) in [("", 4), ("--better lower", 0), ("--better higher", 3)] {
        sandbox
            .run(&format!("gate --base old --new new --metric 'elapsed / steps' {better}"))
            .exits(status);
    }
}

#[test]
fn a_quotient_is_pooled_and_a_sum_adds() {
    let sandbox = campaign("i3,more,ok,100,10,1,1\n");
    let base =
        |metric: &str| sandbox.query(&format!("{COMPARE} '{metric}'")).number("(total)", "base");
    // (1 + 4 + ... + 36) / (10 + 20 + ... + 60)
    assert_close(base("cache-misses / steps"), 91.0 / 210.0);
    assert_close(base("elapsed + Solve Time"), 3150.0);
}

#[test]
fn a_run_without_a_value_is_left_out_and_named() {
    let sandbox =
        campaign("a,old,ok,5,5,1,1\na,new,ok,5,0,1,1\nb,old,ok,5,5,1,1\nb,new,ok,5,,1,1\n");
    let total = sandbox.query(&format!("{COMPARE} 'elapsed / steps'")).noting("`elapsed / steps`");
    assert_close(total.number("(total)", "ratio"), 0.25);
    assert_eq!(total.column("n"), "6");
}

#[test]
fn a_timeout_counts_only_where_its_value_can_only_grow() {
    // Its 0.001 s per step would be the best of all.
    let sandbox = campaign("hard,old,ok,10,10,1,1\nhard,new,timeout,1000,1000000,1,1\n");
    let per_step = sandbox.query("table --metric 'elapsed / steps'");
    assert!(per_step.row("hard")["new"].is_null());
    let total = sandbox.query(&format!("{COMPARE} 'elapsed / steps' --better lower"));
    assert_close(total.number("(total)", "ratio"), 0.25);
    sandbox.run("gate --base old --new new --metric 'elapsed / steps' --better lower").exits(3);

    let sandbox = Sandbox::new();
    let repeats = "instance,config,repeat,status,elapsed,steps\nhard,new,1,timeout,1000,1000000\nhard,new,2,ok,20,10\n";
    sandbox.write("runs.csv", repeats);
    sandbox.write("features.csv", "instance,edges\nhard,2\n");
    sandbox.ok("ingest --runs runs.csv --features features.csv");
    let hard =
        |metric: &str| sandbox.query(&format!("table --metric '{metric}'")).number("hard", "new");
    assert_close(hard("elapsed / steps"), 2.0);
    assert_close(hard("edges / elapsed"), 0.1);
    // (1000 + 20) / 2 repeats / 2 edges
    assert_close(hard("elapsed / edges"), 255.0);
}

#[test]
fn a_change_of_unit_keeps_the_interval() {
    let sandbox = Sandbox::with_times([
        "old a 3",
        "new a 3.3",
        "old b 5",
        "new b 5.5",
        "old c 9",
        "new c 9.9",
    ]);
    let low =
        |metric: &str| sandbox.query(&format!("{COMPARE} '{metric}'")).number("(total)", "low");
    assert!(low("cpu_time") < 1.09);
    assert_close(low("1000 * cpu_time"), low("cpu_time"));
}

#[test]
fn every_question_with_the_flag_takes_one() {
    let sandbox = Sandbox::new();
    let mut table = "instance,threads,repeat,elapsed,steps\n".to_owned();
    let mut features = "instance,size\n".to_owned();
    for n in 1..=6 {
        for (threads, repeat) in [(1, 1), (1, 2), (2, 1), (2, 2)] {
            table += &format!(
                "i{n},{threads},{repeat},{},{n}\n",
                100 * n * n * n * (2 * repeat - 1) / threads
            );
        }
        features += &format!("i{n},{n}\n");
    }
    sandbox.write("runs.csv", table);
    sandbox.write("features.csv", features);
    sandbox.ok("ingest --runs runs.csv --factors threads --features features.csv");
    for (question, row, column, expected) in [
        ("scaling --feature size", 0, "exponent", 2.0),
        ("correlate --feature size", 0, "rho", 1.0),
        ("speedup --over threads", 1, "speedup", 2.0),
        ("history --over threads", 1, "ratio", 0.5),
        ("noise", 0, "cv", 0.5f64.sqrt()),
        // 100 * (1 + 4 + ... + 36) / 6
        ("solved", 0, "par2", 9100.0 / 6.0),
        ("compare --base 1 --new 2", 0, "ratio", 0.5),
    ] {
        let rows = sandbox.query(&format!("{question} --metric 'elapsed / steps'")).rows;
        assert_close(rows[row][column].as_f64().unwrap(), expected);
    }
    assert_eq!(sandbox.query("effects --metric 'elapsed / steps'").row("threads")["best"], "2");
    assert_close(
        sandbox
            .query("compare --base 1 --new 2 --metric 'elapsed * threads'")
            .number("(total)", "ratio"),
        1.0,
    );
    sandbox.ok("report --output page.html --metric 'elapsed / steps'");
}

#[test]
fn correlate_computes_one_for_a_function() {
    let sandbox = Sandbox::new();
    let mut features = "instance,size\n".to_owned();
    for n in 1..=6 {
        sandbox.report(&format!("runs/i{n}.csv"), &[("f", f64::from(n)), ("g", 1.0)]);
        features += &format!("i{n},{}\n", n * n);
    }
    sandbox.write("runs/features.csv", features);
    sandbox.ok("ingest runs");
    let rho = |metric: &str| {
        sandbox.query(&format!("correlate --function f --metric '{metric}'")).number("f", "rho")
    };
    assert_close(rho("cpu_time"), 1.0);
    assert_close(rho("cpu_time / size"), -1.0);
}
