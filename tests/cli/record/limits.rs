//! How a run ends, and what is measured of it.

use super::{BY_RUN, living, record, text, with_scripts};

/// Holds 40 MB until it is killed, or for `$1` seconds.
const HOLDER: &str = "dd if=/dev/zero bs=40M count=1 2>/dev/null | sleep $1";

#[test]
fn each_end_has_its_status_and_exit_code() {
    let sandbox = with_scripts(&[
        ("a", "exit 20"),
        ("b", "exit 3"),
        ("c", "kill -KILL $$"),
        ("d", "kill 0"),
        ("e", "yes | head -1"),
    ]);
    sandbox
        .fails(&record("a b c d e --ok-exit 20,137"))
        .says("2 ok, 3 failed")
        .says("was ended by SIGKILL");
    sandbox.fails(&record("a b c d e --ok-exit 20,137")).says("2 ok, 3 failed");

    assert_eq!(
        sandbox.sql(&format!("SELECT status, exit_code {BY_RUN}")),
        "ok|20 failed|3 failed|137 failed|143 ok|0"
    );
    // With SIGPIPE ignored, `yes` would complain.
    assert_eq!(text(&sandbox, "results/default/e/1/stderr.txt"), "");
}

#[test]
fn a_timeout_ends_every_process_and_lets_the_program_say_its_last() {
    let script = "trap 'echo best 42; exit 0' TERM
        (setsid sh -c 'trap \"\" TERM; echo $$ >> pids; while :; do :; done' &)
        sleep 600 & echo $! >> pids; wait";
    let sandbox = with_scripts(&[("a.sh", script)]);
    sandbox.ok(&record(r"a.sh --timeout 2 --extract 'best=best (\d+)'")).says("1 timeout");

    assert_eq!((text(&sandbox, "pids").lines().count(), living(&sandbox)), (2, 0));
    // Only the orphan uses the processor.
    assert_eq!(
        sandbox.sql("SELECT status, exit_code, elapsed_time >= 2, cpu_time > 0.1 FROM runs"),
        "timeout|NULL|1|1"
    );
    assert_eq!(sandbox.sql("SELECT value FROM run_metrics WHERE metric = 'best'"), "42");
    assert_eq!(sandbox.sql("SELECT value FROM tags WHERE name = 'timeout'"), "2");
}

#[test]
fn the_memory_limit_is_on_all_processes_together() {
    let three = "for i in 1 2 3; do sh hold 600 & done; wait";
    let sandbox = with_scripts(&[("hold", HOLDER), ("one", "sh hold 1"), ("three", three)]);
    sandbox.ok(&record("one three --memory-limit 100M --timeout 60"));

    assert_eq!(
        sandbox.sql(&format!(
            "SELECT status, CAST(peak_memory / 40 / 1024 / 1024 AS INTEGER) >= 2 {BY_RUN}"
        )),
        "ok|0 memout|1"
    );
    assert_eq!(sandbox.sql("SELECT min(peak_memory) > 40 * 1024 * 1024 FROM runs"), "1");
}

#[test]
fn a_peak_between_two_looks_is_a_memout_too() {
    let sandbox = with_scripts(&[("a", "dd if=/dev/zero of=/dev/null bs=31M count=1")]);
    sandbox.ok(&record("a --memory-limit 30M")).says("1 memout");
}

#[test]
fn what_the_program_leaves_running_is_ended_with_a_warning() {
    let sandbox = with_scripts(&[("a.sh", "sleep 600 & echo $! > pids")]);
    sandbox.ok(&record("a.sh")).says("1 task was still running");
    assert_eq!(living(&sandbox), 0);
}

#[test]
fn threads_that_outnumber_the_cores_get_a_warning() {
    let many = "for i in $(seq 0 $(nproc)); do (while :; do :; done) & done; wait";
    let sandbox = with_scripts(&[("one", "while :; do :; done"), ("many", many)]);
    sandbox.ok(&record("one many --timeout 2")).says("more threads were ready to run");
    assert_eq!(sandbox.sql("SELECT instance FROM warnings JOIN runs USING (run_id)"), "many");
    sandbox.ok(&record("one --timeout 3")).says("ended at a lower limit");
}

#[test]
fn a_run_that_was_suspended_starts_anew() {
    let script = "printf a >> log; test -e again && exit; touch again; kill -STOP $PPID; sleep 0.1; kill -CONT $PPID; sleep 600";
    let sandbox = with_scripts(&[("a", script)]);
    sandbox.ok(&record("a")).says("1 ok");
    assert_eq!(text(&sandbox, "log"), "aa");
}

/// Whether the machine is busy is not in the test's hands, so it accepts any load.
#[test]
fn each_run_has_the_load_of_its_cores_and_its_time_in_the_queue() {
    // With `exec`, no shell can wait for a core while its child sleeps.
    let sandbox = with_scripts(&[("a", "exec sleep 0.6"), ("b", "exec sleep 0.6")]);
    let outcome = sandbox.ok(&record("a b --jobs 2"));
    let loads = sandbox.sql("SELECT value FROM tags WHERE name = 'other_load'");
    let loads: Vec<f64> = loads.split(' ').map(|load| load.parse().unwrap()).collect();
    assert!(loads.len() == 2 && loads.iter().all(|load| (0.0..=1.0).contains(load)));
    assert_eq!(outcome.stderr.contains("verdicts take that into account"), loads != [0.0; 2]);
    if std::fs::read_to_string("/proc/self/schedstat").is_ok_and(|text| text != "0 0 0\n") {
        let queued = "SELECT count(*) FROM run_metrics WHERE metric = 'Queued Time' AND value >= 0";
        assert_eq!(sandbox.sql(queued), "2");
        let delay =
            "SELECT min(elapsed_time - value) >= 0.6 FROM run_metrics JOIN runs USING (run_id)";
        assert_eq!(sandbox.sql(&format!("{delay} WHERE metric = 'Queue Delay'")), "1");
    }
}

#[test]
fn waiting_for_a_core_is_never_taken_off_below_what_the_cores_allow() {
    let sandbox = with_scripts(&[("a", "true")]);
    sandbox.ok(&record("a"));
    let path = "results/default/a/1/hotspotdb-run.json";
    let mut run: serde_json::Value = serde_json::from_slice(&sandbox.read(path)).unwrap();
    // Eight ranks shared two busy cores.
    run["usage"] = serde_json::json!({
        "elapsed_time": 10.0, "user_time": 8.0, "system_time": 0.0, "peak_memory": 1, "queue_delay": 9.0
    });
    (run["tags"]["allowed_cpus"], run["tags"]["other_load"]) = ("2".into(), "0.6".into());
    sandbox.write(path, run.to_string());
    sandbox.ok("ingest results");
    assert_eq!(sandbox.query("table").number("a", "default"), 4.0);
}
