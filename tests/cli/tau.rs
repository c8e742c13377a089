//! TAU's files, one for each thread. The fixture is a thread of 10 s.

use crate::sandbox::{Sandbox, assert_close, fixture};

fn thread() -> String {
    std::fs::read_to_string(fixture("forms/tau/profile.0.0.0")).unwrap()
}

/// A thread that spends these seconds in `weave`, and the rest of 10 s in `waits_in`.
pub fn flat_thread(weave: u32, waits_in: &str) -> String {
    let row = |name: &str, seconds: u32| {
        format!("\"{name}\" 1 0 {seconds}E6 {seconds}E6 0 GROUP=\"TAU_USER\"\n")
    };
    let rows = row("void weave(int) C", weave) + &row(waits_in, 10 - weave);
    format!(
        "2 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n{rows}0 aggregates\n"
    )
}

#[test]
fn only_the_plain_rows_add_and_call_paths_give_the_callers() {
    let sandbox = Sandbox::with_report(thread());
    assert_eq!(
        sandbox.sql("SELECT function, value FROM metrics WHERE metric = 'Wall Time' ORDER BY 1"),
        ".TAU application|1 MPI_Barrier()|1 knot|2 void weave(int) C|6"
    );
    assert_eq!(
        sandbox.sql("SELECT value FROM metrics WHERE metric = 'Calls' AND function = 'knot'"),
        "8"
    );
    assert_close(sandbox.query("top --inclusive").number("void weave(int) C", "mean_share"), 0.8);
    assert_close(
        sandbox.query("callers --function knot").number("void weave(int) C", "mean_share"),
        0.2,
    );
    assert_close(sandbox.query("top --by file").number("loom.c", "mean_share"), 0.6);
    assert_eq!(
        sandbox.sql("SELECT name, value FROM tags ORDER BY 1"),
        "command|./loom a&b cpu|Loom 9 host|node01 mesh|coarse started|2026-03-01T15:00:00Z"
    );
}

#[test]
fn the_files_of_a_folder_are_one_run_whose_metrics_do_not_add() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        for metric in ["TIME", "PAPI_TOT_CYC", "P_VIRTUAL_TIME"] {
            let text = thread().replace("MULTI_TIME", &format!("MULTI_{metric}"));
            sandbox.write(&format!("runs/coarse/MULTI__{metric}/profile.{rank}.0.0"), text);
        }
    }
    sandbox.ok("ingest runs --strict");
    assert_eq!(
        sandbox.sql("SELECT instance, elapsed_time, clockticks, weight_metric FROM runs"),
        "coarse|10|20000000|Wall Time"
    );
    assert_eq!(
        sandbox.sql("SELECT metric, value FROM metrics WHERE function = 'knot' ORDER BY 1"),
        "Calls|16 PAPI_TOT_CYC|4000000 P_VIRTUAL_TIME|4 Wall Time|4"
    );
    let kinds = "SELECT kind, count(DISTINCT item) FROM breakdowns GROUP BY 1";
    assert_eq!(sandbox.sql(kinds), "process|2 process+function|8");

    sandbox.write("runs/coarse/MULTI__TIME/profile.1.0.1", flat_thread(4, "idle"));
    sandbox.ok("ingest runs");
    assert_eq!(sandbox.sql("SELECT item, value FROM breakdowns WHERE kind = 'process' AND metric = 'Wall Time' ORDER BY 1"), "0|10 1|20");
    assert_eq!(sandbox.sql(kinds), "process|2 process+function|9 thread|3");
}

#[test]
fn a_sweep_of_folders_is_named_like_any_other() {
    let sandbox = Sandbox::new();
    for (mesh, ranks) in itertools::iproduct!(["coarse", "fine"], [1, 2]) {
        for rank in 0..ranks {
            let text = flat_thread(mesh.len() as u32 + ranks, "idle");
            sandbox.write(&format!("runs/{mesh}/ranks-{ranks}/profile.{rank}.0.0"), text);
        }
    }
    sandbox.ok("ingest runs --strict");
    assert_eq!(
        sandbox.sql("SELECT instance, config, weight FROM runs ORDER BY 1, 2"),
        "coarse|ranks=1|10 coarse|ranks=2|20 fine|ranks=1|10 fine|ranks=2|20"
    );
}

#[test]
fn a_missing_rank_and_files_left_from_an_earlier_run_get_warnings() {
    let sandbox = Sandbox::new();
    for name in ["0.0.0", "0.0.1", "2.0.0", "3.0.0"] {
        sandbox.write(&format!("gap/profile.{name}"), thread());
    }
    sandbox.ok("ingest gap").says("the run has no part 1");
    sandbox.write("mixed/profile.0.0.0", thread().replace("15:00:00", "15:01:00"));
    sandbox.write("mixed/profile.1.0.0", thread());
    sandbox.ok("ingest mixed").says("ranks started 60 s apart");
}

#[test]
fn a_damaged_file_is_refused() {
    let (text, sandbox) = (thread(), Sandbox::new());
    for (damaged, message) in [
        (text.replacen("10 ", "11 ", 1), "expected 11 rows, found 10"),
        (text.replacen("10 ", "9 ", 1), "more rows than the first line says"),
        (text.replacen("4 8 6000000", "4 6000000", 1), "x:4: "),
        (text.replacen("4 8 6000000", "4 8 -6", 1), "negative"),
        (text.replace("</metadata>", ""), "ends within an element"),
        (text.replace("1 userevents", "2 userevents"), "within its user events"),
    ] {
        sandbox.write("x", damaged);
        sandbox.fails("ingest x").says(message);
    }
}
