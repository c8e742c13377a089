//! `{profile}`, with a script in the place of a launcher. `tests/system` has real ones.

use super::{executable, text, with_scripts};
use crate::sandbox::{Sandbox, assert_close, assert_within};

/// It starts as many ranks as the file `count` says, claims as many as `size` says, and exits with 0.
const LAUNCHER: &str = "for rank in $(seq 0 $(($(cat count) - 1))); do \
    PMI_RANK=$rank PMI_SIZE=$(cat size) \"$@\" <input & done; wait";
const PARTS: &str = "SELECT part FROM reports ORDER BY part";

fn with_ranks(count: usize, scripts: &[(&str, &str)]) -> Sandbox {
    let sandbox = with_scripts(scripts);
    sandbox.write("launch.sh", LAUNCHER);
    sandbox.write("input", "fed\n");
    ["count", "size"].iter().for_each(|name| sandbox.write(name, count.to_string()));
    sandbox
}

fn record(inputs_and_flags: &str) -> String {
    format!("record {inputs_and_flags} --profiler none -- sh launch.sh {{profile}} sh")
}

#[test]
fn each_rank_is_a_part_with_the_launchers_streams() {
    let sandbox = with_ranks(2, &[("a", "echo $PMI_RANK $(cat); echo said >&2")]);
    sandbox.ok(&record("a"));
    let output = text(&sandbox, "results/default/a/1/stdout.txt");
    assert!(["0 fed\n1 fed\n", "1 fed\n0 fed\n"].contains(&&*output), "{output}");
    assert_eq!(text(&sandbox, "results/default/a/1/stderr.txt"), "said\nsaid\n");
    assert_eq!(sandbox.sql(PARTS), " 0 1");
    let of_ranks = |pooled: &str, metric: &str| {
        format!(
            "(SELECT {pooled}(value) FROM breakdowns WHERE kind = 'process' AND metric = '{metric}')"
        )
    };
    let (longest, sum) = (of_ranks("max", "Elapsed Time"), of_ranks("sum", "Peak Memory"));
    assert_eq!(
        sandbox.sql(&format!("SELECT elapsed_time >= {longest}, peak_memory = {sum} FROM runs")),
        "1|1"
    );
    assert_eq!(
        sandbox.sql("SELECT value FROM tags WHERE name = 'command'"),
        "sh launch.sh {profile} sh a"
    );
    sandbox.fails("query threading").says("the ranks have no profiles");
    sandbox.ok("ingest results").says("0 added");
    sandbox.ok("rebuild").says("1 run");
    assert_eq!(sandbox.sql(PARTS), " 0 1");
}

#[test]
fn a_ranks_end_counts_though_the_launcher_hides_it() {
    let sandbox = with_ranks(
        2,
        &[
            ("a", "exit $((PMI_RANK * 3))"),
            ("b", "[ $PMI_RANK = 0 ] || kill -SEGV $$"),
            ("c", "exit $((PMI_RANK * 10))"),
            ("d", "[ $PMI_RANK = 0 ] || sleep 100"),
            ("e", "[ $PMI_RANK = 1 ] || exit 4; sleep 100"),
        ],
    );
    sandbox.fails(&record("a b c d e --ok-exit 10 --timeout 4"));
    assert_eq!(
        sandbox.sql("SELECT status, exit_code FROM runs ORDER BY instance"),
        "failed|3 failed|139 ok|10 timeout|NULL failed|4"
    );
}

#[test]
fn a_missing_last_rank_is_known_and_keeps_the_gate_open() {
    let sandbox = with_ranks(3, &[("a", "true")]);
    sandbox.ok(&record("a --config old"));
    sandbox.write("count", "2");
    sandbox.ok(&record("a --config new")).says("nothing of rank 2");
    assert_eq!(
        sandbox.sql("SELECT config FROM runs WHERE cpu_time IS NULL AND peak_memory IS NULL"),
        "new"
    );
    sandbox.run("gate --base old --new new --metric elapsed").exits(4).prints("fewer ranks");
}

#[test]
fn a_run_that_is_made_again_loses_its_earlier_ranks() {
    let sandbox = with_ranks(3, &[("a", "true")]);
    sandbox.ok(&record("a"));
    ["count", "size"].iter().for_each(|name| sandbox.write(name, "1"));
    sandbox.ok(&record("a --replace"));
    assert_eq!(sandbox.sql(PARTS), " 0");
    sandbox.ok("record a --replace --db other.db --profiler none -- sh");
    sandbox.ok("ingest results");
    assert_eq!(sandbox.sql("SELECT count(*) FROM reports"), "1");
    assert!(!sandbox.path("results/default/a/1/hotspotdb-ranks").exists());
}

#[test]
fn a_command_that_measures_no_ranks_or_one_twice_records_nothing() {
    let sandbox = with_ranks(2, &[("a", "true")]);
    let refused = |command: &str| sandbox.fails(&format!("record a --profiler none -- {command}"));
    refused("echo {profile}").says("without starting {profile}");
    refused("sh -c '{profile} true; {profile} true'").says("twice as rank 0");
    refused("sh launch.sh {profile} ./absent").says("cannot start ./absent");
    assert!(!sandbox.path("results/default").exists());
    assert!(sandbox.files_below("results/.unfinished").is_empty());
}

#[test]
fn the_wrapper_may_come_first_and_a_factor_may_have_its_name() {
    let sandbox = with_scripts(&[("a", "echo $1")]);
    sandbox.ok("record a --config first --profiler none -- {profile} sh");
    sandbox.ok("record a --param profile=fast --profiler none -- sh {input} {profile}");
    assert_eq!(text(&sandbox, "results/profile=fast/a/1/stdout.txt"), "fast\n");
    assert_eq!(sandbox.sql("SELECT config FROM reports WHERE part = '0'"), "first");
}

#[test]
fn a_launcher_whose_ranks_are_not_its_children_is_never_measured_in_their_place() {
    let sandbox = with_scripts(&[("a", ""), ("job.sh", "./srun")]);
    executable(&sandbox, "srun", "#!/bin/sh\nsleep 1\n");
    executable(&sandbox, "mpiexec", "#!/bin/sh\n");
    for (flags, command) in [
        ("", "./srun ./solver"),
        ("", "sh -c 'nice ./srun ./solver'"),
        ("--slurm", "./mpiexec ./solver"),
        ("--profiler none --memory-limit 1G", "sh job.sh"),
    ] {
        sandbox.fails(&format!("record a {flags} -- {command}")).says("put {profile} between");
    }
    sandbox.ok("record a --profiler none -- sh job.sh");
    assert_eq!(
        sandbox.sql("SELECT elapsed_time >= 1, cpu_time, peak_memory FROM runs"),
        "1|NULL|NULL"
    );
}

#[test]
fn the_imbalance_between_ranks_leaves_out_all_that_mpi_calls() {
    let sandbox = Sandbox::new();
    sandbox.write("a/0.folded", "main;solve 90\nmain;MPI_Barrier 10\n");
    sandbox.write("a/1.folded", "main;solve 30\nmain;MPI_Barrier 20\nmain;MPI_Barrier;poll 50\n");
    sandbox.ok("ingest a --pattern {part}.folded --instance a");
    assert_close(sandbox.query("threading").number("process", "imbalance"), 1.0 - 60.0 / 90.0);
    assert_eq!(sandbox.query("'SELECT busiest FROM imbalances'").column("busiest"), "0");

    // Rank 0 is blocked while rank 1 waits for it.
    sandbox.write("b/0.folded", "main;solve 30\n");
    sandbox.write("b/1.folded", "main;solve 30\nmain;MPI_Barrier 100\n");
    sandbox.ok("ingest b --pattern {part}.folded --instance b --db other.db");
    assert_close(
        sandbox.query("threading --db other.db").number("process", "imbalance"),
        50.0 / 130.0,
    );
}

#[test]
fn a_run_that_lacks_a_rank_has_no_part_in_shares() {
    let sandbox = Sandbox::new();
    for (instance, ranks) in [("whole", &[0, 1, 2][..]), ("gap", &[1, 3])] {
        for rank in ranks {
            sandbox.report(
                &format!("{instance}/{rank}.csv"),
                &[(if *rank == 0 { "read" } else { "solve" }, 1.0)],
            );
        }
    }
    sandbox.ok("ingest whole gap --pattern {instance}/{part}.csv");
    assert_close(
        sandbox.query("top").noting("missing ranks").number("read", "mean_share"),
        1.0 / 3.0,
    );
    assert_eq!(
        sandbox.sql("SELECT round(3 * mean_share, 6) FROM ranking WHERE function = 'read'"),
        "1"
    );
}

#[test]
fn a_scripts_own_time_counts_towards_elapsed_time_and_its_limit() {
    let sandbox = with_ranks(2, &[("a", "sleep 1"), ("b", "sleep 100"), ("c", "sleep 5")]);
    sandbox.write("job.sh", "sh $2; sh launch.sh $1 sh $2");
    sandbox.ok("record a b c --jobs 3 --timeout 8 --profiler none -- sh job.sh {profile}");
    let sql = "SELECT status = 'timeout', elapsed_time >= 2 FROM runs ORDER BY instance";
    assert_eq!(sandbox.sql(sql), "0|1 1|1 1|1");
}

/// Like Open MPI, it ends rank 1 if rank 0 exits with a code other than 0.
const STRICT_LAUNCHER: &str = "export PMI_SIZE=2; PMI_RANK=1 \"$@\" & other=$!; echo $other > other; \
    PMI_RANK=0 \"$@\" || { code=$?; kill $other; wait; echo $code > seen; exit $code; }; \
    wait $other; echo $? > seen";

#[test]
fn a_code_of_success_lets_the_other_ranks_finish_and_then_reaches_the_script() {
    let sandbox = with_ranks(2, &[("a", "[ $PMI_RANK = 0 ] && exit 10; sleep 2; echo done")]);
    sandbox.write("launch.sh", STRICT_LAUNCHER);
    sandbox.ok(&record("a --ok-exit 10"));
    assert_eq!(sandbox.sql("SELECT status, exit_code, elapsed_time >= 2 FROM runs"), "ok|10|1");
    assert_eq!(text(&sandbox, "results/default/a/1/stdout.txt"), "done\n");
    assert_eq!(text(&sandbox, "seen"), "10\n");
}

#[test]
fn a_run_is_failed_if_a_rank_was_cut_short_from_outside() {
    let script = "[ $PMI_RANK = 0 ] && exit 10; sleep 10; kill $(cat other); sleep 100";
    let sandbox = with_ranks(2, &[("a", script)]);
    sandbox.write("launch.sh", STRICT_LAUNCHER);
    sandbox.fails(&record("a --ok-exit 10"));
    assert_eq!(sandbox.sql("SELECT status, elapsed_time >= 10 FROM runs"), "failed|1");
}

#[test]
fn the_memory_limit_covers_the_other_steps_of_a_script() {
    // `tail` keeps a line in memory until the line ends.
    let hold = "(head -c ${1}M /dev/zero; sleep $2) | tail -n 1 >/dev/null";
    let ranks = |seconds| format!("sh launch.sh $1 sh hold 60 {seconds}");
    let sandbox = with_ranks(
        1,
        &[
            ("hold", hold),
            ("alone", &format!("sh hold 150 100; {}", ranks(0))),
            ("beside", &format!("sh hold 60 100 & {}", ranks(100))),
            ("in-turn", &format!("sh hold 60 1; {}; sh hold 60 1", ranks(1))),
        ],
    );
    let recorded = sandbox.ok(
        "record alone beside in-turn --memory-limit 100M --profiler none -- sh {input} {profile}",
    );
    assert!(!recorded.stderr.contains("the kernel ended"), "{}", recorded.stderr);
    assert_eq!(sandbox.sql("SELECT status FROM runs ORDER BY instance"), "memout memout ok");
}

#[test]
fn work_that_moves_from_the_ranks_into_their_script_is_no_gain() {
    // It ends after 1 s of CPU time.
    let sandbox = with_ranks(1, &[("a", "sh -c 'ulimit -t 1; while :; do :; done'; true")]);
    sandbox.write("old", "sh launch.sh $1 sh $2");
    sandbox.write("new", "sh $2; sh launch.sh $1 true");
    sandbox.ok("record a --param build=old,new --profiler none -- sh {build} {profile}");
    let outside = "SELECT round(cpu_time), round(value) FROM runs JOIN run_metrics USING (run_id)
                   WHERE metric = 'CPU Time Outside Ranks' ORDER BY runs.config";
    assert_eq!(sandbox.sql(outside), "0|1 1|0");
    assert_within(
        sandbox.query("compare --base old --new new").number("(total)", "ratio"),
        1.0,
        0.3,
    );
}

#[test]
fn a_slower_step_of_a_script_is_blamed_on_no_function() {
    let sandbox = with_ranks(1, &[("a", "true"), ("b", "true"), ("c", "true")]);
    sandbox.write("old", "sh launch.sh $1 sh $2");
    sandbox.write("new", "sh launch.sh $1 sh $2");
    sandbox.ok("record a b c --param build=old,new --profiler none -- sh {build} {profile}");
    for (build, instance) in itertools::iproduct!(["old", "new"], ["a", "b", "c"]) {
        let path = format!("results/build={build}/{instance}/1/hotspotdb-run.json");
        let mut run: serde_json::Value = serde_json::from_slice(&sandbox.read(&path)).unwrap();
        let outside = if build == "old" { 1.0 } else { 9.0 };
        run["usage"]["cpu_time_outside_ranks"] = outside.into();
        run["usage"]["elapsed_time"] = outside.into();
        sandbox.write(&path, run.to_string());
    }
    sandbox.ok("ingest results");
    sandbox.query("compare --base old --new new").noting("CPU Time Outside Ranks");
}

#[test]
fn memory_that_a_script_takes_outside_its_ranks_fails_a_gate() {
    let sandbox = with_ranks(1, &[("a", "true")]);
    sandbox.write("old", "sh launch.sh $1 sh $2");
    sandbox.write("new", "dd if=/dev/zero of=/dev/null bs=200M count=1; sh launch.sh $1 sh $2");
    sandbox
        .ok("record a --param build=old,new --repeats 3 --profiler none -- sh {build} {profile}");
    assert_eq!(sandbox.sql("SELECT max(peak_memory) < 100e6 FROM runs"), "1");
    let rows = sandbox.query("compare --base old --new new --metric peak_memory");
    assert_within(rows.number("(total)", "new"), 210e6, 0.1);
    sandbox.run("gate --base old --new new --metric peak_memory").exits(3);

    let race = "--race --metric peak_memory --timeout 60 --format csv --output raced --db raced.db";
    sandbox.write("b", "true");
    let raced = sandbox.ok(&format!(
        "record a b --param build=old,new {race} --profiler none -- sh {{build}} {{profile}}"
    ));
    let last_row = raced.stdout.lines().last().unwrap().split(',').collect::<Vec<_>>();
    assert_eq!(last_row[0], "build=new");
    assert!(last_row[2].parse::<f64>().unwrap() > 2.0, "{last_row:?}");
}

#[test]
fn ranks_that_succeed_with_different_codes_answer_with_both() {
    let sandbox = with_ranks(
        2,
        &[
            ("a", "exit $((10 + PMI_RANK * 10))"),
            ("b", "exit 10"),
            ("c", "exit $((PMI_RANK * 10))"),
        ],
    );
    sandbox.write("expected.csv", "instance,expected_answer\na,10\nb,10\nc,10\n");
    sandbox.run(&record("a b c --ok-exit 10,20 --features expected.csv"));
    let answers = "SELECT value, status FROM runs JOIN tags USING (run_id) WHERE name = 'answer' ORDER BY instance";
    assert_eq!(sandbox.sql(answers), "10 and 20|wrong answer 10|ok 10|ok");
}
