//! The questions and `gate` on profiles of wall time.

use crate::sandbox::{Sandbox, assert_close};
use crate::{caliper, cube, tau};

/// Three instances under two configs. `knot` takes 3 s and 9 s, of 20 s and 26 s.
fn two_builds() -> Sandbox {
    let (sandbox, old) = (Sandbox::new(), caliper::text_of("ranks.cali"));
    let new = old.replace("0=8=2.0", "0=8=5.0").replace("1=8=1.0", "1=8=4.0");
    for instance in ["a", "b", "c"] {
        sandbox.write(&format!("runs/old/{instance}.cali"), &old);
        sandbox.write(&format!("runs/new/{instance}.cali"), &new);
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.cali");
    sandbox
}

#[test]
fn the_tables_of_functions_give_wall_time_and_no_cpu_time() {
    let sandbox = two_builds();
    for (question, row, seconds) in [
        ("top", "knot", 9.0),
        ("common", "knot", 9.0),
        ("function --function knot", "a", 3.0),
        ("instance --instance a", "knot", 3.0),
    ] {
        let rows = sandbox.query(&format!("{question} --config old")).noting("`Wall Time`");
        assert_close(rows.number(row, "wall_time"), seconds);
        assert!(rows.row(row)["cpu_time"].is_null());
    }
}

#[test]
fn compare_and_gate_judge_wall_time_by_its_name() {
    let sandbox = two_builds();
    for metric in ["", "--metric wall_time", "--metric 'Wall Time'"] {
        let rows = sandbox.query(&format!("compare --base old --new new {metric}"));
        assert_close(rows.number("(total)", "ratio"), 1.3);
        assert_close(rows.number("knot", "ratio"), 3.0);
    }
    let gate = sandbox.run("gate --base old --new new").exits(3).prints("Wall Time").prints("knot");
    assert!(!(gate.stdout + &gate.stderr).contains("CPU time"));
    sandbox.ok("gate --base new --new old");
    sandbox
        .fails("query compare --base old --new new --metric cpu_time")
        .says("no selected run has CPU time");
    assert_eq!(sandbox.query("history").row("old")["function"], "knot");
}

#[test]
fn an_idle_thread_is_no_slowdown() {
    let sandbox = Sandbox::new();
    for instance in ["a", "b", "c"] {
        for (config, thread, weave) in [("old", 0, 9), ("new", 0, 9), ("new", 1, 0)] {
            let path = format!("runs/{config}/{instance}/profile.0.0.{thread}");
            sandbox.write(&path, tau::flat_thread(weave, "poll"));
        }
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}/*");
    let rows = sandbox.query("compare --base old --new new").noting("counts idle threads");
    assert_close(rows.number("(total)", "ratio"), 2.0);
    assert!(rows.row("(total)")["verdict"].is_null());
    for question in ["compare --base old --new new --per instance", "history"] {
        assert!(
            sandbox.query(question).column("verdict").split(' ').all(|verdict| verdict == "null")
        );
    }
    sandbox.ok("gate --base old --new new");
    sandbox.run("gate --base old --new new --metric wall_time").exits(3);
}

#[test]
fn the_wall_times_of_two_profilers_are_not_compared() {
    let sandbox = two_builds();
    for instance in ["a", "b", "c"] {
        sandbox.write(&format!("tau/{instance}/profile.0.0.0"), tau::flat_thread(9, "poll"));
    }
    sandbox.ok("ingest tau --config tau");
    sandbox.run("gate --base old --new tau").exits(4).prints("different profilers");
}

#[test]
fn wall_time_never_meets_cpu_time_in_one_number() {
    let sandbox = two_builds();
    sandbox.report("cpu/a.csv", &[("knot", 1.0), ("main", 1.0)]);
    sandbox.ok("ingest cpu --config sampled");
    sandbox.fails("query compare --base old --new sampled");
    let rows = sandbox.query("top").noting("6 runs with shares of another event");
    assert_close(rows.number("knot", "mean_share"), 0.5);
    assert!(rows.row("knot")["wall_time"].is_null());

    // Nor do the stacks of one clock divide the time of the other.
    sandbox.ok("ingest cpu --config old");
    sandbox.fails("query top --inclusive --config old --where \"instance = 'a'\"");
    assert_eq!(
        sandbox.sql("SELECT mean_share FROM ranking WHERE config = 'old' AND function = 'knot'"),
        "0.5"
    );
}

#[test]
fn a_measured_cpu_time_stays_apart_from_the_profiles_wall_time() {
    let sandbox = two_builds();
    sandbox
        .write("log.txt", std::fs::read(crate::sandbox::fixture("forms/logs/time.txt")).unwrap());
    for (config, instance) in itertools::iproduct!(["old", "new"], ["a", "b", "c"]) {
        sandbox.write(&format!("runs/{config}/{instance}.log"), sandbox.read("log.txt"));
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.log");
    assert_close(sandbox.query("compare --base old --new new").number("knot", "ratio"), 3.0);
    let by_cpu = sandbox.query("compare --base old --new new --metric cpu_time");
    assert_eq!(
        (by_cpu.column("function"), by_cpu.number("(total)", "ratio")),
        ("(total)".into(), 1.0)
    );
}

#[test]
fn speedup_finds_the_ranks_in_the_profiles() {
    let sandbox = Sandbox::new();
    for (config, ranks, longest) in [("small", 2, "9.5"), ("large", 5, "4.5")] {
        let text = caliper::text_of("spot.cali").replace("data=2,", &format!("data={ranks},"));
        sandbox.write(
            &format!("runs/{config}.cali"),
            text.replace("data=9.500000", &format!("data={longest}")),
        );
    }
    sandbox.ok("ingest runs --pattern {config}.cali --instance loom");
    for over in ["ranks", "jobsize"] {
        let rows = sandbox.query(&format!("speedup --over {over}"));
        assert_eq!(
            [rows.column("value"), rows.column("speedup"), rows.column("efficiency")],
            ["2 5", "1.0 2.0", "1.0 0.8"]
        );
    }
    assert_close(
        sandbox.query("speedup --over ranks --per function").number("knot", "growth"),
        1.0,
    );
    assert_close(sandbox.query("table").number("loom", "small"), 10.0);
    sandbox.fails("query speedup --over ranks --metric wall_time").says("a sum over ranks");
    sandbox.run("gate --base small --new large").exits(4);
    sandbox.fails("query threading").says("only sums over all ranks");
}

#[test]
fn threading_shows_what_waiting_hides_in_the_totals() {
    // The ranks work for 9 s and 4 s, and spend 6 s and 2 s in `weave`.
    let rows = Sandbox::with_report(caliper::text_of("ranks.cali")).query("threading");
    assert_close(rows.number("process", "imbalance"), 1.0 - 6.5 / 9.0);
    assert_close(rows.number("weave<a,b=1>", "imbalance"), 1.0 - 4.0 / 6.0);
    assert_close(rows.number("weave<a,b=1>", "imbalance_time"), 4.0);

    // Outside the barrier, the threads take 10, 4, 6 and 4 s.
    assert_close(
        Sandbox::with_report(cube::loom()).query("threading").number("thread", "imbalance"),
        0.4,
    );

    let sandbox = Sandbox::new();
    for (rank, seconds) in [8, 2, 2].into_iter().enumerate() {
        sandbox.write(&format!("run/profile.{rank}.0.0"), tau::flat_thread(seconds, "MPI_Wait()"));
    }
    sandbox.ok("ingest run");
    let rows = sandbox.query("threading");
    assert_eq!(rows.column("scope"), "process function function");
    assert_close(rows.number("process", "imbalance"), 0.5);
}

#[test]
fn a_gain_in_a_function_of_one_rank_has_a_range() {
    // The ranks take 10 s each, and spend 6 s and 2 s in `weave`: 1 / (1 - 0.3) and 1 / (1 - 0.1).
    let sandbox = Sandbox::with_report(caliper::text_of("ranks.cali"));
    sandbox.ok("query whatif --function weave").says("a speedup of 1.11× to 1.43×");

    let sandbox = Sandbox::new();
    for (rank, seconds) in [8, 2].into_iter().enumerate() {
        sandbox.write(&format!("run/profile.{rank}.0.0"), tau::flat_thread(seconds, "MPI_Wait()"));
    }
    sandbox.ok("ingest run");
    let rows = sandbox.query("\"SELECT * FROM gain_caveats('MPI_Wait')\"");
    assert_eq!([rows.column("least_rank_share"), rows.column("most_rank_share")], ["0.2", "0.8"]);
}

#[test]
fn an_unknown_function_may_be_in_the_runs_that_are_left_out() {
    let sandbox = two_builds();
    sandbox.report("cpu/a.csv", &[("main", 1.0)]);
    sandbox.ok("ingest cpu --config sampled");
    sandbox
        .fails("query function --function knot")
        .says("leaves out 6 runs with shares of another");
}

/// A TAU file with the self seconds of these functions.
fn tau_thread(rows: &[(&str, f64)]) -> String {
    let lines = rows.iter().map(|(name, seconds)| {
        format!("\"{name}\" 1 0 {seconds}E6 {seconds}E6 0 GROUP=\"TAU_USER\"\n")
    });
    format!(
        "{} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n{}0 aggregates\n",
        rows.len(),
        lines.collect::<String>()
    )
}

#[test]
fn only_ranks_of_one_thread_give_a_gain_in_elapsed_time() {
    let with_threads = |threads| {
        let sandbox = Sandbox::new();
        for (rank, thread) in itertools::iproduct!(0..2, 0..threads) {
            let rows = &[("kernel", 5.0), ("setup", 5.0)][..if thread == 0 { 2 } else { 1 }];
            sandbox.write(&format!("run/profile.{rank}.0.{thread}"), tau_thread(rows));
        }
        sandbox.ok("ingest run");
        sandbox
    };
    let gain = with_threads(1).query("whatif --function setup");
    assert_close(gain.number("setup", "elapsed_speedup"), 10.0 / 7.5);
    // A rank's 45 s become 42.5.
    let sandbox = with_threads(8);
    let gain = sandbox.query("whatif --function setup");
    let gain = gain.noting("1.06× in the time summed over threads").noting("unknown: a serial");
    assert!(gain.row("setup")["elapsed_speedup"].is_null());
    sandbox.fails("query callers --function setup").says("TAU_CALLPATH=1");

    let summed = Sandbox::with_report(caliper::text_of("spot.cali"));
    summed.query("whatif --function knot").noting("in the time summed over ranks");
}

#[test]
fn scaling_names_a_hot_function_that_scatters_and_leads_with_no_negligible_one() {
    let (sandbox, mut features) = (Sandbox::new(), String::from("instance,size\n"));
    for (size, scale) in itertools::iproduct!([2.0, 3.0, 4.0], [10.0, 1000.0]) {
        let rows = [("hot", size * scale), ("cold", size / 1000.0)];
        sandbox.write(&format!("runs/i{size}x{scale}/profile.0.0.0"), tau_thread(&rows));
        features += &format!("i{size}x{scale},{size}\n");
    }
    sandbox.write("features.csv", features);
    sandbox.ok("ingest runs --features features.csv");
    sandbox
        .query("scaling --feature size")
        .noting("No function with 1% of the time has a clear exponent")
        .noting("no exponent for `hot`, whose time varies too much apart from `size`");
}

#[test]
fn a_sweep_of_ranks_says_that_they_are_summed_and_pools_nothing() {
    let sandbox = Sandbox::new();
    for ranks in [1, 2, 4, 8] {
        for rank in 0..ranks {
            let path = format!("runs/np={ranks}/a/profile.{rank}.0.0");
            sandbox.write(&path, tau_thread(&[("solve", 3.0)]));
        }
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}/*");
    sandbox
        .query("scaling --feature np")
        .noting("`solve`, summed over ranks, grows as `np` to the power 1.00");
    let notes = sandbox.query("speedup --over ranks --per function").notes;
    assert!(!notes.contains("pool"), "{notes}");
    sandbox.query("scaling --feature np --metric wall_time").noting("summed over ranks");
    assert!(!sandbox.query("threading --config np=1").notes.contains("vtune"));
}
