//! Loading without a pattern, and errors of one cause.

use crate::sandbox::{Sandbox, fixture};

const RUNS: &str = "SELECT instance, config, repeat FROM runs ORDER BY 1, 2, 3";

/// A report with its own numbers at each path that `{a,b}` choices in `paths` give, below `r`.
fn with_files(paths: &str) -> Sandbox {
    let (sandbox, mut all) = (Sandbox::new(), vec![String::new()]);
    for (position, piece) in paths.split(['{', '}']).enumerate() {
        let choices: Vec<&str> =
            if position % 2 == 1 { piece.split(',').collect() } else { vec![piece] };
        all = all
            .iter()
            .flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}")))
            .collect();
    }
    for (path, time) in all.iter().zip(1..) {
        sandbox.report(&format!("r/{path}"), &[("f", f64::from(time))]);
    }
    sandbox
}

#[test]
fn folders_that_name_themselves_need_no_flag() {
    for (paths, runs, first) in [
        (
            "{web-a,web-b}/threads-{1,4}/bind={close,far}/run-{1,2}/report.csv",
            16,
            "web-a|bind=close,threads=1|1",
        ),
        ("{a,b}/hotspots/ht-{false,true}/t{2,16}/Trial_{1,2}/out.txt", 16, "a|ht=false,t=16|1"),
        ("{mesh-20,mesh-50}/block-size-{8,64}/r000hs/report.csv", 4, "mesh-20|block-size=64|1"),
        ("only/threads-{1,4}/rep{1,2}/report.csv", 4, "only|threads=1|1"),
        ("threads={1,4}/{a,b}/report.csv", 4, "a|threads=1|1"),
        ("threads-{1,4}/{a,b}-hotspots.csv", 4, "a|threads=1|1"),
        ("{a,b}/np-{1,4}/run-{1,2}.csv", 8, "a|np=1|1"),
    ] {
        let sandbox = with_files(paths);
        sandbox.write("r/notes/about.txt", "what we ran\n");
        sandbox.ok("ingest r").says("the folders name the runs");
        assert_eq!(sandbox.sql(&format!("{RUNS} LIMIT 1")), first, "{paths}");
        assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), runs.to_string(), "{paths}");
        sandbox.ok("ingest r").says(&format!("0 added, {runs} unchanged"));
    }
}

#[test]
fn other_folders_get_one_error_whose_pattern_resolves_every_conflict() {
    for (paths, runs, expected) in [
        ("{old,new}/{a,b,c}.csv", 6, "{config}/{instance}.csv"),
        ("{gcc,clang}/{a,b,c}/report.csv", 6, "{config}/{instance}/*"),
        ("{default,plain}/{a,b}/report.csv", 4, "{config}/{instance}/*"),
        ("{crop,pad}/{1,2,3}.csv", 6, "{instance}/{repeat}.csv"),
        ("{gcc,clang}/a.csv", 2, "{config}/{instance}.csv"),
        ("{old,new}/{web-a,web-b}/report.csv", 4, "{config}/{instance}/*"),
        ("{a,b}/{gcc,clang}/{1,2,3}/report.csv", 12, "{instance}/{config}/{repeat}/*"),
        (
            "{a,b}/{gcc,clang}/threads-{1,4}/report.csv",
            8,
            "{instance}/{factor2}/threads-{threads}/*",
        ),
        ("{a,b}/threads-{1,4}/hotspots-{1,2}.csv", 8, "{instance}/threads-{threads}/{repeat}.csv"),
        ("{a,b}/np-{2,4}/rank-{1,2}/report.csv", 4, "{instance}/np-{np}/rank-{part}/*"),
        ("{a,b}/r00{0,1}hs/report.csv", 4, "{instance}/{repeat}/*"),
    ] {
        let sandbox = with_files(paths);
        let said = sandbox.fails("ingest r").says(&format!("--pattern '{expected}'")).stderr;
        assert_eq!(said.matches("error:").count(), 1, "{said}");
        sandbox.ok(&format!("ingest r --pattern '{expected}'"));
        assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), runs.to_string(), "{paths}");
        assert_eq!(sandbox.sql("SELECT count(*) FROM problems"), "0");
    }
}

#[test]
fn more_folders_move_the_earlier_runs_and_a_stray_report_is_an_error() {
    let sandbox = with_files("a/threads-{1,4}/report.csv");
    sandbox.ok("ingest r");
    sandbox.report("r/b/threads-1/report.csv", &[("f", 7.0)]);
    sandbox.report("r/loose.csv", &[("f", 8.0)]);
    sandbox.fails("ingest r").says("loose.csv: this report is not in a folder like the others");
    assert_eq!(sandbox.sql(RUNS), "a|threads=1|1 a|threads=4|1 b|threads=1|1");
}

#[test]
fn errors_of_one_cause_are_printed_once_and_all_are_kept() {
    let sandbox = Sandbox::new();
    for index in 0..300 {
        sandbox.write(
            &format!("r/i{index}.csv"),
            format!("Function,CPU Time,Module\nf,1,app\ng,x{index},app\n"),
        );
    }
    let said =
        sandbox.fails("ingest r").says("also: r/i1.csv:3").says("300 have this cause").stderr;
    assert!(said.lines().count() < 12, "{said}");
    assert_eq!(sandbox.sql("SELECT count(*) FROM problems"), "300");
}

#[test]
fn the_more_exact_of_a_log_and_an_export_wins_in_any_order() {
    const TIME: &str = "SELECT cpu_time, (SELECT count(*) FROM reports) FROM runs";
    for order in [["log", "csv"], ["csv", "log"]] {
        let sandbox = Sandbox::new();
        sandbox.report("log", &[("f", 7.391), ("g", 0.58)]);
        sandbox.report("csv", &[("f", 7.391033), ("g", 0.579989)]);
        sandbox.report("other", &[("f", 7.392), ("g", 0.58)]);
        for file in order {
            sandbox.ok(&format!("ingest {file} --instance x"));
            sandbox.ok(&format!("ingest {file} --instance x --db {file}.db"));
        }
        sandbox.ok("ingest log csv --instance x").says("0 added, 2 unchanged");
        assert_eq!(sandbox.sql(TIME), "7.971022|1");
        sandbox.fails("ingest other --instance x").says("other numbers");

        sandbox.ok(&format!("merge {}.db {}.db --db both.db", order[0], order[1]));
        assert_eq!(sandbox.stored_rows("both.db", TIME), sandbox.stored_rows("hotspots.db", TIME));
    }
}

#[test]
fn a_table_of_times_is_a_campaign_in_any_form() {
    let csv = "Times\n\nGraph;Threads;Seconds;Day\nring;1;9;2026-03-04\nring;3;4,5;2026-03-04\nring;12;1;2026-03-04\n\
               grid, large;1;1234,5;2026-03-04\ngrid, large;12;123,45;2026-03-04\n";
    for file in ["t.csv".to_owned(), fixture("sheets/times.xlsx"), fixture("sheets/times.ods")] {
        let sandbox = Sandbox::new();
        sandbox.write("t.csv", csv);
        sandbox.ok(&format!("ingest --runs '{file}' --rename graph=instance --factors threads"));
        let rows = sandbox.query("speedup --over threads").noting("the metric is `Seconds`");
        assert_eq!(rows.column("speedup"), "1.0 10.0 1.0 2.0 9.0", "{file}");
        assert_eq!(sandbox.sql("SELECT DISTINCT text FROM tags WHERE name = 'Day'"), "2026-03-04");
        sandbox
            .fails(&format!("ingest --runs '{file}' --rename Graph=instance --factors Cores"))
            .says("Threads, Seconds");
        sandbox.fails(&format!("features '{file}' --key Graph")).says("is listed twice");
    }
}

#[test]
fn equal_rows_are_repeats_unless_a_factor_was_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "instance,t,m,s\na,1,x,9\na,1,x,9\na,1,y,7\na,2,x,5\na,2,y,3\n");
    sandbox.fails("ingest --runs t.csv --factors t").says("the rows differ in `m`");
    sandbox.ok("ingest --runs t.csv --factors t,m").says("taken for repeats");
    assert_eq!(sandbox.sql(&format!("{RUNS} LIMIT 3")), "a|m=x,t=1|1 a|m=x,t=1|2 a|m=x,t=2|1");
}

#[test]
fn a_slip_in_a_table_of_times_is_noted() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "instance,t,s\nring,1,9\nRing,2,ca. 5\nring,4,3\n");
    sandbox.write("gap.csv", "instance,t,m\nring,1,x\nring,,y\n");
    sandbox.ok("ingest --runs gap.csv --factors t,m").says("line 3 has no `t`");
    sandbox
        .ok("ingest --runs t.csv --factors t")
        .says("`ring` and `Ring`")
        .says("line 3 has `ca. 5`");
}

#[test]
fn ranks_add_up_and_doubtful_folders_are_named() {
    for paths in ["{a,b}/np-{2,4}/rank-{0,1}/report.csv", "{a,b}/np-{2,4}/rank{0,1}.csv"] {
        let sandbox = with_files(paths);
        sandbox.ok("ingest r");
        assert_eq!(sandbox.sql("SELECT cpu_time FROM runs ORDER BY 1"), "3 7 11 15", "{paths}");
    }
    with_files("{a,b}/run-{1,2,warmup}/report.csv").ok("ingest r").says("`run-warmup` count too");

    let unique = Sandbox::new();
    for (job, folder) in ["a/threads-1", "a/threads-4", "b/threads-1"].into_iter().enumerate() {
        unique.report(&format!("r/{folder}/slurm-7{job}.out"), &[("f", 1.0)]);
    }
    unique.ok("ingest r").says("--pattern '{instance}/threads-{threads}/*'");
}

#[test]
fn a_cell_merged_down_a_column_stands_in_each_row() {
    for file in ["sheets/merged.xlsx", "sheets/merged.ods"].map(fixture) {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("ingest --runs '{file}' --factors threads"));
        assert_eq!(sandbox.sql(RUNS), "a|threads=1|1 a|threads=4|1 b|threads=1|1 b|threads=4|1");
    }
}

#[test]
fn a_sheet_too_large_to_lay_out_is_refused() {
    let file = fixture("sheets/stray.ods");
    Sandbox::new().fails(&format!("ingest --runs '{file}'")).says("more than 5000000 cells");
}
