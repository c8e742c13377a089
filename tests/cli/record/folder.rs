//! Loading the folder that `record` leaves.

use super::{BY_RUN, record, text, with_scripts};

const ALL: &str =
    "SELECT instance, config, repeat, status, exit_code, elapsed_time, cpu_time, peak_memory,
    (SELECT group_concat(name || value) FROM tags WHERE run_id = runs.run_id),
    (SELECT group_concat(metric || value) FROM run_metrics WHERE run_id = runs.run_id)";

#[test]
fn ingest_gives_the_same_runs_whatever_their_names() {
    let sandbox = with_scripts(&[
        (".a.sh", "echo n 5"),
        ("1.tmp/r000hs.sh", "exit 4"),
        ("2/r000hs.sh", ""),
        ("report~", ""),
    ]);
    sandbox.fails(&record(
        r".a.sh 1.tmp/r000hs.sh 2/r000hs.sh report~ --param v=1.10,../x.part, --extract 'n=n (\d)'",
    ));
    let recorded = sandbox.sql(&format!("{ALL} {BY_RUN}"));
    std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
    std::fs::rename(sandbox.path("results"), sandbox.path("moved")).unwrap();

    let loaded = sandbox.ok("ingest moved").says("12 added");
    assert!(!loaded.stderr.contains("note"), "{}", loaded.stderr);
    assert_eq!(sandbox.sql(&format!("{ALL} {BY_RUN}")), recorded);
    sandbox.ok("rebuild");
    assert_eq!(sandbox.sql(&format!("{ALL} {BY_RUN}")), recorded);
}

#[test]
fn the_programs_output_is_searched_for_numbers_but_is_no_report() {
    let sandbox = with_scripts(&[(
        "a.sh",
        r"printf 'Function,CPU Time,Module\nf,3.0,app\n'; echo f,4 >&2; echo g 5 >&2",
    )]);
    sandbox.ok(&record("a.sh"));
    sandbox.ok(r"ingest results --extract 'f=f,(\d)' --extract 'g=g (\d)'");
    sandbox
        .ok("ingest results/default/a/1/stdout.txt results/default/a/1/stderr.txt")
        .says("1 unchanged");

    assert_eq!(sandbox.sql("SELECT count(*) FROM hotspots"), "0");
    assert_eq!(
        sandbox.sql("SELECT value FROM run_metrics WHERE metric IN ('f', 'g') ORDER BY metric"),
        "3 5"
    );
}

#[test]
fn a_report_put_beside_a_run_joins_it_and_flags_still_name_runs() {
    let sandbox = with_scripts(&[("a.sh", "")]);
    sandbox.ok(&record("a.sh --param n=4 --output laptop --db other.db"));
    sandbox.report("laptop/n=4/a/1/mine.csv", &[("f", 0.001)]);
    sandbox.ok("ingest laptop --pattern {machine}/n=4/**");

    assert_eq!(
        sandbox.sql("SELECT instance, config, function FROM hotspots"),
        "a|machine=laptop,n=4|f"
    );
    assert_eq!(sandbox.sql("SELECT count(*), count(elapsed_time) FROM runs"), "1|1");
}

#[test]
fn a_damaged_run_is_an_error_to_ingest_and_is_made_again_by_record() {
    let sandbox = with_scripts(&[("a.sh", "printf a >> log")]);
    sandbox.ok(&record("a.sh"));
    let path = "results/default/a/1/hotspotdb-run.json";
    let whole = text(&sandbox, path);
    for (damaged, cause) in [
        (whole[..whole.len() / 2].to_owned(), "is not as `hotspotdb record` wrote it"),
        (whole.replace("\"reports\": []", "\"reports\": [\"../perf.txt\"]"), "lists ../perf.txt"),
        (whole.replace("\"reports\": []", "\"reports\": [\"perf.txt\"]"), "perf.txt is not as"),
        (whole.replace("\"format\": 1", "\"format\": 2"), "upgrade hotspotdb"),
        (String::new(), "EOF"),
    ] {
        sandbox.write(path, damaged);
        sandbox.fails("ingest results --db new.db").says(cause);
    }
    sandbox.ok(&record("a.sh")).says("made again");
    assert_eq!(text(&sandbox, "log"), "aa");
}
