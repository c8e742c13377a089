//! Factors, and the questions that run along and across them.

use crate::sandbox::{Sandbox, assert_close, assert_within};

/// Four threads take a quarter of the time, and far memory twice the time.
fn grid() -> Sandbox {
    let runs = itertools::iproduct!([("a", 80), ("b", 800)], [1, 4], [("dram", 1), ("far", 2)]);
    Sandbox::with_times(runs.map(|((instance, time), threads, (memory, factor))| {
        format!("memory={memory},threads={threads} {instance} {}", time * factor / threads)
    }))
}

#[test]
fn factors_select_configs_and_an_answer_says_what_it_pools() {
    let sandbox = grid();
    let time = |config: &str| sandbox.query(&format!("top --config {config}"));
    let four = time("Threads=4").noting("this pools over `memory` (dram, far)");
    assert_close(four.number("f", "cpu_time"), 660.0 - 4.0);
    let one = time("threads=4,memory=far");
    assert!(!one.notes.contains("pools"), "{}", one.notes);
    assert_close(one.number("f", "cpu_time"), 440.0 - 2.0);
    sandbox.fails("query top --config threads=2").says("`threads` is 1, 4");
    sandbox.fails("query top --config thread=4").says("there are memory, threads");
    sandbox.ok("forget --config memory=far");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "4");
}

#[test]
fn compare_pairs_on_the_other_factors_and_never_pools_unlike_runs() {
    let sandbox = Sandbox::with_times([
        "m=x,t=1 a 100",
        "m=x,t=4 a 50",
        "m=y,t=1 a 800",
        "m=y,t=4 a 100",
        "m=z,t=1 a 5",
    ]);
    let total = sandbox.query("compare --base t=1 --new t=4").noting("no run under `t=4`: a (m=z)");
    assert_eq!(total.number("(total)", "n"), 2.0);
    assert_close(total.number("(total)", "ratio"), 0.25);
    let each = sandbox.query("compare --base t=1 --new t=4 --per instance");
    assert_close(each.number("m=y", "ratio"), 0.125);
    assert_close(sandbox.query("compare --base m=x,t=1 --new t=4").number("(total)", "ratio"), 0.5);
    sandbox.fails("query compare --base m=x --new t=4").says("are both `m=x,t=4`");
    sandbox.fails("query compare --base m=z --new t=4").says("cannot be paired");
    sandbox.run("gate --base t=1 --new t=4").exits(4).prints("a (m=z)");
}

#[test]
fn history_over_one_factor_holds_the_others_still() {
    let history = grid().query("history --over threads");
    assert_eq!(history.column("config"), "threads=1 threads=4");
    assert_close(history.number("threads=4", "ratio"), 0.25);
    grid().fails("query history").says("name the factor of the builds with --over");
}

#[test]
fn speedup_is_against_the_smallest_value_with_welchs_interval() {
    let sandbox = Sandbox::with_times(["t=2 a 900 1100", "t=16 a 240 250 260 9:failed"]);
    // CPU time does not fall with more workers, and `t` may count anything.
    for flags in ["", "--workers", "--metric cpu_time"] {
        let rows = sandbox.query(&format!("speedup --over t {flags}"));
        assert_eq!(rows.column("speedup") + &rows.column("efficiency"), "1.0 4.0null null");
    }
    let rows = sandbox.query("speedup --over t --workers --metric cpu_time");
    let rows = rows.noting("is 4.00×\n  CPU time").rows;
    let figure = |name: &str| rows[1][name].as_f64().unwrap();
    assert_eq!((figure("value"), figure("n"), figure("base")), (16.0, 3.0, 2.0));
    assert_close(figure("efficiency"), 0.5);
    assert_close(figure("serial_fraction"), 1.0 / 7.0);
    // The means' logarithms have the variances 0.02 / 2 and 0.0016 / 3. SciPy gives t for 1.108 degrees.
    assert_within(figure("high"), 4.0 * (10.123934 * (0.01f64 + 0.0016 / 3.0).sqrt()).exp(), 1e-5);
    assert!(rows[0]["low"].is_null() && rows[0]["serial_fraction"].is_null());
}

#[test]
fn a_series_without_a_time_at_its_smallest_value_has_no_speedup() {
    let sandbox =
        Sandbox::with_times(["t=1 a 99:timeout", "t=2 a 60", "t=4 a 30", "t=2 b 8", "t=4 b 4"]);
    let rows =
        sandbox.query("speedup --over t").noting("smallest `t`, which --where can leave out: a");
    assert_eq!(rows.noting("not run with t=1").column("speedup"), "null null null 1.0 2.0");
}

#[test]
fn a_tag_that_is_no_factor_serves_unless_two_configs_share_a_value() {
    let sandbox = Sandbox::with_times(["serial a 80", "wide a 20", "wide-new a 10"]);
    sandbox.write("t.csv", "instance,config,threads\na,serial,1\na,wide,8\na,wide-new,8\n");
    sandbox.ok("ingest --runs t.csv");
    sandbox.fails("query speedup --over threads").says("`wide` and `wide-new` both have threads=8");
    let rows = sandbox.query("speedup --over threads --where \"config <> 'wide'\"");
    assert_eq!(rows.column("speedup"), "1.0 8.0");
    grid().fails("query speedup --over memory").says("it is dram, far").says("numbers: threads");
    grid().fails("query speedup --over ranks").says("there are memory, threads");
    grid().fails("query speedup --over threads --config threads=4").says("needs 2 values");
}

#[test]
fn per_function_puts_first_what_grows() {
    let sandbox = Sandbox::new();
    for instance in ["a", "b"] {
        sandbox.report(&format!("r/{instance}/t1.csv"), &[("work", 90.0), ("lock", 10.0)]);
        sandbox.report(&format!("r/{instance}/t8.csv"), &[("work", 30.0), ("lock", 40.0)]);
    }
    sandbox.ok("ingest r --pattern {instance}/t{threads}.csv");
    let rows = sandbox.query("speedup --over threads --per function");
    assert_eq!(rows.column("function"), "lock work");
    assert_close(rows.number("lock", "growth"), 4.0);
    assert_close(rows.number("lock", "time"), 40.0);
}

#[test]
fn a_table_orders_its_labels_keeps_their_spelling_and_counts_a_timeout_as_a_lower_bound() {
    let sandbox = Sandbox::with_times([
        "t=16,v=1.10 007 4 6 9:timeout",
        "t=2,v=1.1 007 8",
        "t=2,v=1.1 b 2",
        "t=16,v=1.10 b :failed",
    ]);
    let csv = |flags: &str| sandbox.ok(&format!("query table {flags} --format csv"));
    let by_instance = csv("--columns t").says("lower bounds").says("007 under 16");
    assert_eq!(by_instance.stdout, "instance,2,16\n007,8,6.333333333333333\nb,2,\n");
    let by_version = csv("--rows v --columns t").stdout;
    assert_eq!(by_version, "v,2,16\n1.1,5,\n1.10,,6.333333333333333\n");
    sandbox
        .fails("query table --rows size")
        .says("there are instance, config, repeat, status, t, v");
}

#[test]
fn effects_are_not_fooled_by_missing_combinations() {
    let even = grid().query("effects").noting("`threads` matters most\n  explains  80.0%");
    assert_eq!(
        (&even.rows[1]["factor"], &even.rows[1]["best"]),
        (&"memory".into(), &"dram".into())
    );
    assert_close(even.number("memory", "explained"), 0.2);

    // `m=y` only looks slow, since it mostly ran on one thread.
    let uneven = ["m=x,t=1 a 80", "m=y,t=1 a 80 80 80", "m=x,t=4 a 20 20 20", "m=y,t=4 a 20"];
    let rows = Sandbox::with_times(uneven).query("effects").noting("not run in every combination");
    assert_close(rows.number("m", "explained"), 0.0);
    assert_close(rows.number("t", "explained"), 0.75);
    assert_close(rows.number("t", "ratio"), 4.0);
    assert_close(rows.number("(shared by factors)", "explained"), 0.25);
}

#[test]
fn interactions_and_repeats_get_their_parts() {
    // In logarithms to base 2, the cells' means are 3, 5, 5 and 3, and each repeat is 1 away.
    let runs = ["m=x,t=1 a 4 16", "m=y,t=1 a 16 64", "m=x,t=4 a 16 64", "m=y,t=4 a 4 16"];
    let rows = Sandbox::with_times(runs).query("effects");
    assert_close(rows.number("m × t", "explained"), 0.5);
    assert_close(rows.number("(repeats)", "explained"), 0.5);
    Sandbox::with_times(["a x 5 6"]).fails("query effects").says("two configs");
}

#[test]
fn a_tag_is_tested_and_fitted_within_instances() {
    // The large instance ran only on many threads, so over all runs time would rise with them.
    let runs = [("a", 64, [1, 2, 4]), ("b", 6400, [4, 8, 16]), ("c", 640, [2, 4, 8])];
    let sandbox = Sandbox::with_times(runs.iter().flat_map(|(instance, work, threads)| {
        threads.map(|count| format!("t={count} {instance} {}", work / count + 1))
    }));
    assert_close(sandbox.query("scaling --feature t").number("f", "exponent"), -1.0);
    assert_close(sandbox.query("correlate --feature t --metric time").number("f", "rho"), -1.0);
    let groups = sandbox.query("by-feature --feature t --top 1");
    assert_eq!(
        (groups.column("value"), groups.column("n")),
        ("1 2 4 8 16".into(), "1 2 3 2 1".into())
    );
    assert!(!groups.notes.contains("pools"), "{}", groups.notes);
}

#[test]
fn campaign_has_a_typed_column_for_everything_and_guesses_no_name() {
    let sandbox = Sandbox::with_times(["t=4,v=1.1 a 8", "t=16,v=1.10 a 2"]);
    sandbox.write("f.csv", "instance,nodes,t\na,70,x\n");
    sandbox.ok("features f.csv");
    let sql = r#"'SELECT v, "t (tag)" AS t, nodes / 7 AS n FROM campaign JOIN instances USING (instance, nodes) ORDER BY 2'"#;
    let rows = sandbox.query(sql);
    assert_eq!(
        [rows.column("v"), rows.column("t"), rows.column("n")],
        ["1.1 1.10", "4 16", "10 10"]
    );
    sandbox.fails("query 'SELECT t FROM campaign'");
    assert_eq!(sandbox.query("'SELECT * FROM campaign' --config t=4").column("cpu_time"), "8.0");
}

#[test]
fn missing_runs_do_not_pass_for_a_result() {
    let sandbox =
        Sandbox::with_times(["m=x,t=1 a 80", "m=x,t=4 a 20", "m=y,t=1 a :timeout", "m=y,t=4 a 20"]);
    let cells = sandbox.ok("query table --columns m --format csv").says("no counterpart");
    assert_eq!(cells.stdout, "instance,x,y\na,20,20\n");
    assert!(!grid().query("table --rows threads --columns memory").notes.contains("counterpart"));

    let sandbox = Sandbox::with_times([
        "t=1 a 80", "t=4 a 40", "t=1 b 80", "t=4 b 40", "t=40 b 2", "t=04 c 5",
    ]);
    sandbox.query("top --config t=4").noting("leaves out the runs with t=04");
    sandbox.fails("query speedup --over t").says("one number in two spellings");
    sandbox
        .query("speedup --over t --where \"instance <> 'c'\"")
        .noting("to `t=4` is 2.00×")
        .noting("fewer series have a speedup there");
}

#[test]
fn the_sentence_of_speedup_is_of_the_base_that_most_series_have() {
    let lines = ["n=1 a 8", "n=2 a 4", "n=2 b 6", "n=4 b 5", "n=2 c 6", "n=4 c 5"];
    Sandbox::with_times(lines)
        .ok("query speedup --over n")
        .says("from `n=2` to `n=4`")
        .says("is 1.20");
}

#[test]
fn a_new_failure_comes_before_any_speedup() {
    let lines = ["t=1 a 80", "t=2 a 40", "t=1 b 80 80", "t=2 b 1:failed 1:failed"];
    let sandbox = Sandbox::with_times(lines);
    let answer = sandbox.query("speedup --over t").noting("`b` at `t=2`").noting("is 2.00×");
    assert!(
        answer.notes.starts_with("1 series fails or times out as `t` grows"),
        "{}",
        answer.notes
    );
    sandbox.query("speedup --over t --per function").noting("1 instance now fails or times out");

    let always = ["t=1 a 80", "t=2 a 40", "t=1 b 1:failed", "t=2 b 1:failed"];
    assert!(Sandbox::with_times(always).query("speedup --over t").notes.starts_with("The speedup"));
}

#[test]
fn a_sum_over_workers_has_no_speedup_in_its_headline_and_no_best_value() {
    let sandbox = Sandbox::with_times(["threads=1 a 40", "threads=4 a 80", "threads=4 b 9"]);
    let answer = sandbox.query("speedup --over threads").noting("adds up over the workers");
    let answer = answer.noting("CPU time is 2.00× as high at `threads=4` as at `threads=1`");
    assert!(!answer.notes.contains("best"), "{}", answer.notes);
    sandbox
        .query("compare --base threads=1 --new threads=4")
        .noting("`threads=1` was not run on 1");
}

#[test]
fn the_best_value_may_be_the_base() {
    let best = |lines: [&str; 3]| Sandbox::with_times(lines).ok("query speedup --over block");
    best(["block=1 a 8", "block=2 a 4", "block=4 a 5"]).says("2.00× at `block=2`");
    let stderr = best(["block=1 a 4", "block=2 a 5", "block=4 a 8"]).stderr;
    let line = stderr.lines().find(|line| line.trim_start().starts_with("best")).unwrap();
    assert!(line.ends_with(" `block=1`"), "{stderr}");
    assert!(!best(["block=1 a 100", "block=2 a 101", "block=4 a 101"]).stderr.contains("best"));
}

#[test]
fn a_value_that_only_one_factor_has_names_its_configs() {
    let sandbox = Sandbox::with_times([
        "build=old,ranks=1,threads=1 a 10",
        "build=new,ranks=1,threads=1 a 20",
        "build=old,ranks=1,threads=4 a 3",
        "build=new,ranks=1,threads=4 a 6",
    ]);
    let total = sandbox.query("compare --base old --new new");
    assert_eq!(total.rows, sandbox.query("compare --base build=old --new build=new").rows);
    assert_eq!(total.number("(total)", "n"), 2.0);
    assert_close(total.number("(total)", "ratio"), 2.0);
    assert_eq!(
        sandbox.query("'SELECT sum(cpu_time) AS t FROM runs' --config 4").column("t"),
        "9.0"
    );
    sandbox.run("gate --base old --new new").exits(3);
    sandbox.ok("report --output page.html --base old --new new");
    sandbox.fails("query top --config 1").says("ranks=1 or threads=1");

    sandbox.report("plain.csv", &[("f", 7.0)]);
    sandbox.ok("ingest plain.csv --config old");
    assert_eq!(
        sandbox.query("'SELECT sum(cpu_time) AS t FROM runs' --config old").column("t"),
        "7.0"
    );
}
