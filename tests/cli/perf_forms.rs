//! perf's forms. The `report-`, `script-` and folded fixtures render one real recording.

use crate::sandbox::{Sandbox, assert_close, assert_within};

const HOTTEST: &str = "CaDiCaL::External::internalize";

fn load(name: &str) -> Sandbox {
    Sandbox::with_fixture(&format!("forms/perf/{name}"))
}

#[test]
fn every_rendering_of_a_recording_gives_the_same_share() {
    let reports = "n-period percent comma children callgraph-self limit1 sort-symbol header"
        .split(' ')
        .map(|form| format!("report-{form}.txt"));
    for name in reports.chain(["script-stacks.txt.gz".into(), "stacks.folded".into()]) {
        let top = load(&name).query("top");
        // 90 of 352 samples; a percentage has four digits.
        assert_within(top.number(HOTTEST, "mean_share"), 90.0 / 352.0, 2e-4);
        assert_eq!(top.notes.contains("truncated"), name.contains("limit"), "{name}");
        match name.as_str() {
            "stacks.folded" => assert!(top.row(HOTTEST)["cpu_time"].is_null()),
            _ => assert_within(top.number(HOTTEST, "cpu_time"), 90.0 * 0.003_344_481, 2e-4),
        }
    }
}

#[test]
fn children_and_stacks_give_the_same_inclusive_share() {
    for name in ["report-children.txt", "script-stacks.txt.gz", "stacks.folded"] {
        assert_within(
            load(name).query("function --function main --inclusive").number("x", "share"),
            351.0 / 352.0,
            1e-4,
        );
    }
    load("report-children.txt")
        .fails("query callers --function main")
        .says("perf record --call-graph");
}

#[test]
fn the_event_count_of_a_group_is_no_events_total() {
    let with_periods = load("two-events-report-group.txt");
    assert_eq!(with_periods.sql("SELECT cpu_time FROM runs"), "1.20401316");
    assert_eq!(
        with_periods.sql("SELECT total(value) FROM metrics WHERE metric = 'page-faults'"),
        "16939"
    );
    assert_eq!(
        load("group-report.txt").sql("SELECT max(share), max(cpu_time) FROM hotspots"),
        "0.212|NULL"
    );
}

#[test]
fn a_report_by_module_is_a_breakdown() {
    let sandbox = load("report-sort-dso.txt");
    assert_eq!(
        sandbox.sql(
            "SELECT kind, value FROM breakdowns WHERE item = 'libc.so.6' AND metric = 'Samples'"
        ),
        "module|57"
    );
    sandbox.fails("query top").says("no function has samples");
}

#[test]
fn a_script_weighs_by_period_and_keeps_events_apart() {
    let sandbox = Sandbox::with_report(
        "crew 2 41 [003] 5.25: 600 cpu_core/cycles:u/:\n\t1f drain(int)+0x8 (/opt/wet lab/pump (deleted))\n\n\
         crew 2 42 [001] 5.26: 200 cpu_atom/cycles:u/:\n\t1f drain(int)+0x8 (/opt/wet lab/pump (deleted))\n\n\
         crew 2 41 [003] 5.27: 400 instructions:u:\n\t1f drain(int)+0x8 (/opt/wet lab/pump (deleted))\n",
    );
    assert_eq!(
        sandbox.sql("SELECT module, function, clockticks, cpi FROM hotspots"),
        "pump|drain(int)|800|2"
    );
    assert_close(sandbox.query("cpi --per core").number("CPU3", "cpi"), 1.5);
    assert_close(sandbox.query("cpi --per thread").number("crew 2 (TID: 42)", "clockticks"), 200.0);
}

#[test]
fn a_script_charges_inlined_code_to_its_host_and_demangles() {
    let sandbox = Sandbox::with_report(
        "app 7 1.0: cpu-clock:\n\t10 helper (inlined)\n\t10 _ZN4mesh6refineEi+0x4 (/bin/app)\n\t99 main (/bin/app)\n\n\
         app 7 1.1: cpu-clock:\n\t20 _ZN4core3ptr4drop17h0123456789abcdefE (/bin/app)\n",
    );
    // Without periods there are counts of samples, and no seconds.
    assert_eq!(
        sandbox.sql("SELECT function, share, cpu_time FROM hotspots WHERE share > 0"),
        "mesh::refine|0.5|NULL core::ptr::drop|0.5|NULL"
    );
    assert_eq!(
        sandbox.query("top --by signature").column("function"),
        "core::ptr::drop mesh::refine(int)"
    );
}

#[test]
fn folded_frames_may_hold_the_separator_and_take_the_runs_modules() {
    let sandbox = Sandbox::with_report("main;stir<[u8; 16]> 7.5\nmain;pour 2.5\n");
    sandbox.report("x.csv", &[("pour", 1.0)]);
    sandbox.write("y.folded", "main;pour;spill 1\n");
    sandbox.ok("ingest x.csv y.folded");

    let inclusive = sandbox.query("top --inclusive");

    assert_close(inclusive.number("stir<[u8; 16]>", "mean_share"), 0.375);
    // 25% of x and all of y, in one row although y has no module for it.
    assert_close(inclusive.number("app", "mean_share"), 0.625);
}

#[test]
fn every_form_of_stat_gives_whole_run_metrics() {
    for (name, faults) in [
        ("stat.txt", 16849),
        ("stat-r3.txt", 16848),
        ("stat-interval.csv", 16846),
        ("stat.json", 16846),
        ("stat-semicolon.csv", 16846),
    ] {
        let sandbox = load(name);
        assert_eq!(
            sandbox.sql("SELECT value FROM run_metrics WHERE metric = 'page-faults'"),
            faults.to_string()
        );
        assert_eq!(sandbox.sql("SELECT clockticks, cpi FROM runs"), "NULL|NULL", "{name}");
    }
    assert_eq!(load("stat-r3.txt").sql("SELECT cpu_time, elapsed_time FROM runs"), "0.66124|0.695");
}

#[test]
fn a_duration_of_zero_is_no_elapsed_time() {
    let times = |nanoseconds: u64| {
        let text = format!(
            "{nanoseconds},ns,duration_time,1,100.00,,\n250.00,msec,task-clock,250000000,100.00,,\n"
        );
        Sandbox::with_report(text).sql("SELECT elapsed_time, cpu_time FROM runs")
    };
    assert_eq!(times(0), "NULL|0.25");
    assert_eq!(times(500_000_000), "0.5|0.25");
}

#[test]
fn stat_adds_intervals_and_cpus_in_any_locale() {
    let title = " Performance counter stats for 'app':\n\n";
    for text in [
        "1.001,CPU0,1000,,cycles,90,100.00,,\n1.001,CPU1,1000,,cycles,90,100.00,,\n1.001,CPU0,,,,,,0.5,stalls\n\
         2.002,CPU0,1000,,cycles,90,100.00,,\n2.002,CPU0,1500,,instructions,90,100.00,,\n".to_owned(),
        "12,50,msec,task-clock,125,100,00,,\nS0-D0-C0,2,3000,,cycles:u,90,100,00,,\nS0-D0-C0,2,1500,,instructions:u,90,100,00,,\n".to_owned(),
        format!("{title} 12,50 msec task-clock # 0,9 CPUs\n 3.000 cycles # 3,1 GHz\n 1.500 instructions\n\n 0,013 seconds time elapsed\n"),
        format!("{title} 3,000 cycles (50.00%)\n 3,000 cycles\n 1,500 instructions\n   # 0.2 stalled\n\n 0.013 seconds time elapsed\njob done\n"),
        "#           time             counts unit events\n     1.000100000  1,000  cycles\n     2.000200000  2,000  cycles\n     2.000200000  1,500  instructions\n".to_owned(),
        "{\"cpu\" : \"0\", \"counter-value\" : \"3000,000000\", \"unit\" : \"\", \"event\" : \"cycles\", \"pcnt-running\" : 100,00}\n\
         {\"cpu\" : \"0\", \"counter-value\" : \"1500,000000\", \"unit\" : \"\", \"event\" : \"instructions\"}\n".to_owned(),
    ] {
        assert_eq!(Sandbox::with_report(&text).sql("SELECT clockticks, cpi FROM runs"), "3000|2", "{text}");
    }
}

#[test]
fn hybrid_counts_of_one_task_are_scaled_back_before_they_add() {
    let clockticks = |[core, atom]: [u8; 2]| {
        let text =
            format!("1000,,cpu_core/cycles/,9,{core}.00,,\n400,,cpu_atom/cycles/,9,{atom}.00,,\n");
        Sandbox::with_report(text).sql("SELECT clockticks FROM runs")
    };
    assert_eq!(clockticks([75, 25]), "850");
    assert_eq!(clockticks([100, 100]), "1400");

    let by_mode = "1000  cpu_core/cycles/u 9 75.00\n400  cpu_atom/cycles/u 9 25.00\n\
                   100  cpu_core/cycles/k 9 75.00\n<not counted>  cpu_atom/cycles/k 0 0.00\n";
    assert_eq!(Sandbox::with_report(by_mode).sql("SELECT clockticks FROM runs"), "950");
}
