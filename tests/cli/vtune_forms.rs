//! VTune's forms. The fixtures all describe one profile: 6, 3 and 1 seconds in three functions.

use std::fs;

use crate::sandbox::{Sandbox, assert_close, fixture};

const SHARES: &str = "SELECT function, share FROM hotspots WHERE share > 0 ORDER BY 2 DESC";
const PROFILE: &str = "solve|0.6 Heap<int, 4>::pop|0.3 malloc|0.1";

fn load(name: &str) -> Sandbox {
    Sandbox::with_fixture(&format!("forms/vtune/{name}"))
}

#[test]
fn every_form_gives_the_same_profile_whatever_its_line_ends() {
    let forms = "hotspots.csv hotspots.txt hw-events.txt gui-export.tsv top-down.csv callstacks.txt gprof-cc.txt thread-function.csv";
    for name in forms.split(' ') {
        let text = fs::read_to_string(fixture(&format!("forms/vtune/{name}"))).unwrap();
        let utf16: Vec<u8> =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [
            text.clone().into_bytes(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            utf16,
        ] {
            assert_eq!(Sandbox::with_report(saved).sql(SHARES), PROFILE, "{name}");
        }
    }
}

#[test]
fn headings_in_lower_case_or_with_underscores_name_the_same_metrics() {
    let header = "Function,CPU Time:Self,Back-End Bound:Memory Bound,LLC Miss Count,\
        Hardware Event Count:L1D_PEND_MISS.FB_FULL:cmask=1,Hardware Event Sample Count:INST_RETIRED.ANY";
    let lower = header.to_lowercase();
    for saved in [header, &lower, &lower.replace([' ', '-'], "_")] {
        assert_eq!(
            Sandbox::with_report(format!("{saved}\nsolve,6,40,5,70,3\n"))
                .sql("SELECT metric, value FROM metrics ORDER BY value"),
            "Hardware Event Sample Count:INST_RETIRED.ANY|3 LLC Miss Count|5 CPU Time|6 \
             Back-End Bound:Memory Bound|40 L1D_PEND_MISS.FB_FULL:cmask=1|70",
            "{saved}"
        );
    }
}

#[test]
fn an_event_keeps_the_small_letters_that_vtune_prints() {
    let report = "Function,Hardware Event Count:UNC_UPI_TxL_FLITS.ALL_DATA,Hardware Event Count:cpu-migrations\nsolve,1,2\n";
    assert_eq!(
        Sandbox::with_report(report).sql("SELECT metric FROM metrics ORDER BY value"),
        "UNC_UPI_TxL_FLITS.ALL_DATA cpu-migrations"
    );
}

#[test]
fn progress_text_is_removed_even_within_a_field() {
    let log = fs::read_to_string(fixture("forms/vtune/captured.log")).unwrap();
    assert_eq!(Sandbox::with_report(&log).sql(SHARES), PROFILE);
    assert_eq!(Sandbox::with_report(log.replace('\r', "")).sql(SHARES), PROFILE);
}

#[test]
fn a_report_as_a_spreadsheet_saves_it_gives_the_same_profile() {
    for saved in [
        "Run 7\n\nMODULE;cpu time;FUNCTION;\napp;6;solve;\n;;;\napp;3,00;Heap<int, 4>::pop;\nlibc;1;malloc;\n;10;Total;",
        "Function (Full)\tEffective Time by Utilization\nsolve\t6\nHeap<int, 4>::pop\t3\nmalloc\t1\n",
        "Function $ CPU Time\nsolve $ 6\nHeap<int, 4>::pop $ 3\nmalloc $ 1\n",
        "war:Column filter is ON.\rFunction, CPU Time\rsolve, 6e3\r\"Heap<int, 4>::pop\", \"3,000.0\"\rmalloc, 1000\r",
    ] {
        assert_eq!(Sandbox::with_report(saved).sql(SHARES), PROFILE, "{saved}");
    }
}

#[test]
fn headings_may_wrap() {
    let text = "Function  CPU     Spin\n          Time    Time\n--------  ------  ----\nsolve     6.000s    1s\n";
    assert_eq!(
        Sandbox::with_report(text).sql("SELECT metric, value FROM metrics ORDER BY 1"),
        "CPU Time|6 Spin Time|1"
    );
}

#[test]
fn units_and_scales_are_taken_off() {
    assert_eq!(
        load("gui-export.tsv")
            .sql("SELECT metric, value FROM metrics WHERE function = 'solve' ORDER BY 1"),
        "Average CPU Frequency|2400000000 CPI Rate|0.5 CPU Time|6 Clockticks|12000000000 Effective Time|5.5 \
         Instructions Retired|24000000000 Retiring|40.7 Spin Time|0.5"
    );
    assert_eq!(
        load("hw-events.txt").sql("SELECT cpu_time, clockticks, cpi FROM hotspots"),
        "NULL|12000000000|0.5 NULL|6000000000|3 NULL|2000000000|NULL"
    );
}

#[test]
fn duplicate_rows_add_but_their_percentages_pool_by_core_type() {
    let sandbox = Sandbox::with_report(
        "Function,Clockticks,Clockticks:Efficient-core (E-core),Efficient-core (E-core):Retiring(%),Average Latency (cycles),Call Count\n\
         f,100,90,10,8,2\nf,300,10,60,4,3\n",
    );
    // Retiring is (90 * 10 + 10 * 60) / 100, and latency (100 * 8 + 300 * 4) / 400.
    assert_eq!(sandbox.sql("SELECT value FROM metrics ORDER BY metric"), "5 5 400 100 15");
}

#[test]
fn percentages_of_time_give_shares_but_no_seconds() {
    let sandbox = Sandbox::with_report("Function,CPU Time,Module\nf,75.0%,app\ng,25.0%,app\n");
    assert_eq!(sandbox.sql("SELECT share, cpu_time FROM hotspots"), "0.75|NULL 0.25|NULL");
}

#[test]
fn every_form_with_stacks_gives_the_same_inclusive_shares() {
    for name in ["top-down.csv", "callstacks.txt", "gprof-cc.txt"] {
        let sandbox = load(name);
        let inclusive = sandbox.query("top --inclusive");
        assert_close(inclusive.number("main", "mean_share"), 1.0);
        // `solve` calls itself, and still counts once.
        assert_close(inclusive.number("solve", "mean_share"), 0.94);
        let callers = sandbox.query("callers --function malloc");
        assert_close(callers.number("main", "mean_share"), 0.06);
        assert_close(callers.number("solve", "mean_share"), 0.04);
    }
    load("gprof-cc.txt").fails("query top --inclusive --by module").says("needs whole stacks");
}

#[test]
fn breakdowns_are_another_view_and_never_add_to_functions() {
    let sandbox = load("thread-function.csv");
    assert_eq!(
        sandbox.sql("SELECT item, value FROM breakdowns WHERE kind = 'thread'"),
        "main (TID: 7)|8 worker (TID: 8)|2"
    );
    assert_eq!(sandbox.sql("SELECT value FROM breakdowns WHERE function = 'solve'"), "5 1");
    for (header, row, expected) in [
        ("Module,CPU Time", "app,2", "module|app|2"),
        ("Package,CPU Time", "package_0,2", "package|package_0|2"),
        ("H/W Context,CPU Time", "cpu_3,2", "core|cpu_3|2"),
        ("Source File,Source Line,CPU Time", "a.c,12,2", "source-line|a.c:12|2"),
        ("OpenMP Region,CPU Time", "f$omp$parallel@a.c:3,2", "region|f$omp$parallel@a.c:3|2"),
        (
            "Computing Task,Work Size:Global,Computing Task:Total Time",
            "gemm,64 x 64,2",
            "gpu-task|gemm|2",
        ),
    ] {
        let sandbox = Sandbox::with_report(format!("{header}\n{row}\n"));
        assert_eq!(sandbox.sql("SELECT kind, item, value FROM breakdowns"), expected);
        assert_eq!(sandbox.sql("SELECT count(*) FROM hotspots"), "0");
    }
}

#[test]
fn every_shape_of_summary_gives_totals_and_tags() {
    for name in ["summary.txt", "summary.csv", "summary-underlined.txt"] {
        let sandbox = load(name);
        assert_eq!(
            sandbox.sql("SELECT elapsed_time, cpu_time, instructions, cpi FROM runs"),
            "4|10|25000000000|0.8",
            "{name}"
        );
        assert_eq!(
            sandbox.sql("SELECT name, value FROM tags ORDER BY 1"),
            "command|./app \"--mode: fast\" cpu|Test Processor host|node7 started|2026-04-03T09:30:00Z",
            "{name}"
        );
    }
    let metric = |name, like| {
        load(name).sql(&format!(
            "SELECT metric, value FROM run_metrics WHERE metric LIKE '{like}' ORDER BY 1"
        ))
    };
    assert_eq!(metric("summary.txt", "Memory%"), "Memory Bound|30.5 Memory Bound:L1 Bound|12");
    assert_eq!(metric("summary.txt", "%Core%"), "Effective Physical Core Utilization|62.5");
    assert_eq!(
        metric("summary.csv", "%Average"),
        "Bandwidth Utilization:DRAM, GB/sec:Average|20.25"
    );
    assert_eq!(metric("summary-underlined.txt", "UNC%"), "UNC_M_CAS_COUNT.RD[UNIT0]|123456");
}

#[test]
fn top_hotspots_stand_in_only_until_there_is_a_full_profile() {
    for name in ["summary.txt", "summary.csv"] {
        let sandbox = load(name);
        let top = sandbox.query("top").noting("lower bound");
        assert_eq!(top.rows.len(), 2);
        assert_close(top.number("solve", "mean_share"), 0.6);

        sandbox.ok(&format!("ingest '{}' --instance x", fixture("forms/vtune/hw-events.txt")));
        assert_eq!(sandbox.sql(SHARES), PROFILE);
        assert_eq!(sandbox.sql("SELECT cpu_time, truncated FROM runs"), "10|0");
    }
}

#[test]
fn a_job_log_may_hold_a_summary_and_then_a_full_report() {
    let [summary, hotspots] = ["summary.txt", "hotspots.txt"]
        .map(|name| fs::read_to_string(fixture(&format!("forms/vtune/{name}"))).unwrap());
    let sandbox = Sandbox::with_report(format!(
        "{}vtune: Collection stopped.\n{summary}{hotspots}done\n",
        "iteration 1\n".repeat(50_000)
    ));
    assert_eq!(sandbox.sql(SHARES), PROFILE);
    assert_eq!(sandbox.sql("SELECT elapsed_time FROM runs"), "4");
}
