//! Caliper's two formats. Each fixture is one run of two ranks, which take 10 s each.

use crate::sandbox::{Sandbox, assert_close, fixture};

const TIMES: &str = "SELECT function, value FROM metrics WHERE metric = 'Wall Time' ORDER BY 1";

pub fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("forms/caliper/{name}"))).unwrap()
}

#[test]
fn exclusive_and_inclusive_files_give_the_same_self_times() {
    for name in ["ranks.cali", "spot.cali", "ranks.json"] {
        let sandbox = Sandbox::with_report(text_of(name));
        assert_eq!(
            sandbox.sql(TIMES),
            "MPI_Barrier|7 [outside regions]|1 knot|3 main|1 weave<a,b=1>|8"
        );
        assert_eq!(
            sandbox.sql("SELECT config, cpu_time, elapsed_time FROM runs"),
            "default|NULL|10"
        );
        assert_eq!(sandbox.sql("SELECT value FROM tags WHERE name = 'mesh'"), "coarse");
        assert_eq!(sandbox.sql("SELECT value FROM run_metrics WHERE metric = 'Rank Count'"), "2");
        assert_eq!(sandbox.sql("SELECT * FROM warnings"), "");
        assert_close(sandbox.query("top --inclusive").number("main", "mean_share"), 0.95);
        assert_close(
            sandbox.query("callers --function knot").number("weave<a,b=1>", "mean_share"),
            0.15,
        );
    }
}

#[test]
fn ranks_are_breakdowns_and_counters_do_not_decide_the_shares() {
    let sandbox = Sandbox::with_report(text_of("ranks.cali"));
    let of_ranks = "SELECT item, value FROM breakdowns WHERE metric = 'Wall Time' AND";
    assert_eq!(sandbox.sql(&format!("{of_ranks} kind = 'process' ORDER BY 1")), "0|10 1|10");
    assert_eq!(
        sandbox.sql(&format!("{of_ranks} function = 'MPI_Barrier' ORDER BY 1")),
        "0 / MPI_Barrier|1 1 / MPI_Barrier|6"
    );
    assert_eq!(sandbox.sql("SELECT share, cpi FROM hotspots WHERE function = 'knot'"), "0.15|5");
    assert_eq!(sandbox.sql("SELECT count(*) FROM metrics WHERE metric IN ('Calls', 'count')"), "0");
}

#[test]
fn seconds_need_a_unit_or_a_name_in_nanoseconds() {
    let without_unit = text_of("ranks.cali").replace("data=sec,", "data=,");
    let sandbox = Sandbox::with_report(&without_unit);
    assert_eq!(sandbox.sql(TIMES), "");
    assert_eq!(sandbox.sql("SELECT share FROM hotspots WHERE function = 'knot'"), "0.15");
    assert_eq!(sandbox.sql("SELECT elapsed_time FROM runs"), "NULL");

    let sandbox = Sandbox::with_report(without_unit.replace("time.duration", "time.duration.ns"));
    assert_eq!(sandbox.sql("SELECT elapsed_time * 1e9 FROM runs"), "10");
}

#[test]
fn a_region_without_a_record_takes_nothing_from_the_total() {
    let text = text_of("spot.cali")
        .replace("__rec=ctx,ref=31=60,attr=53=55=56,data=8.000000=5.500000=11.000000\n", "");
    let sandbox = Sandbox::with_report(text);
    assert_eq!(sandbox.sql(TIMES), "MPI_Barrier|7 [outside regions]|1 knot|3 main|9");
}

#[test]
fn metadata_names_no_run_and_keeps_no_password() {
    let text = text_of("spot.cali")
        .replace("data=mesh", "data=status")
        .replace("--mesh\\,coarse", "--password\\,hunter2");
    let sandbox = Sandbox::with_report(text);
    assert_eq!(sandbox.sql("SELECT status FROM runs"), "ok");
    assert_eq!(sandbox.sql("SELECT value FROM tags WHERE name = 'metadata.status'"), "coarse");
    assert_eq!(
        sandbox.sql("SELECT value FROM tags WHERE name = 'cmdline'"),
        "./loom --password '***'"
    );
}

#[test]
fn a_damaged_file_is_refused() {
    let (stream, split, sandbox) = (text_of("ranks.cali"), text_of("ranks.json"), Sandbox::new());
    for (text, message) in [
        (stream.replace("ref=33,", "ref=34,"), "x:29: the node 34 is not defined"),
        (stream.replace("attr=27,", "attr=30,"), "the attribute 30 is not defined"),
        (stream.replace("1=2=6.000000", "1=2"), "one value for each attribute"),
        (stream.replace("1=2=6.000000", "1=x=6"), "`x` is not a number"),
        (stream.replace("1=2=6.000000", "1=2=-6"), "negative"),
        (stream.replace("__rec=globals,ref=41\n", ""), "lacks the record `globals`"),
        (stream.replace("sum#time", "avg#time"), "no record has a time that adds up"),
        (stream.repeat(2), "a second Caliper report"),
        (split.replace("6.000000, 3 ]", "6.000000, 4 ]"), "the node 4 is not defined"),
        (split.replace("6.000000, 3 ]", "3 ]"), "different numbers of values"),
        (split.replace("6.000000, 3 ]", "\"six\", 3 ]"), "no number"),
        (split[..100].to_owned(), "the JSON cannot be read"),
    ] {
        sandbox.write("x", text);
        sandbox.fails("ingest x").says(message);
    }
}

#[test]
fn another_programs_table_in_json_is_still_plain_output() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/a.json", r#"{"data": [[1, [2]]], "columns": ["a", "b"], "steps": 7}"#);
    sandbox.ok(r#"ingest runs --extract 'steps="steps": (\d+)'"#);
    assert_eq!(sandbox.sql("SELECT metric, value FROM run_metrics"), "steps|7");
}

#[test]
fn json_loads_as_windows_and_editors_save_it() {
    for name in ["caliper/ranks.json", "speedscope/kiln.json"] {
        let text = std::fs::read_to_string(fixture(&format!("forms/{name}"))).unwrap();
        let saved = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
        let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let long_line = text.replace('\n', "") + &" ".repeat(5 << 20);
        for bytes in [saved.into_bytes(), wide, long_line.into_bytes()] {
            assert_eq!(
                Sandbox::with_report(bytes).sql(TIMES),
                Sandbox::with_report(&text).sql(TIMES)
            );
        }
    }
}
