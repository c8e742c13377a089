//! Events as other processors and flags spell them. All inputs here are synthetic.

use crate::sandbox::{Sandbox, assert_close};

/// `perf script` output with a sample for each period, event and function.
fn script(samples: &[(u32, &str, &str)]) -> Sandbox {
    let sample = |(period, event, function): &(u32, &str, &str)| {
        format!("app 7 1.5: {period} {event}:\n\t10 {function} (/opt/app)\n\n")
    };
    Sandbox::with_report(samples.iter().map(sample).collect::<String>())
}

/// `perf stat -x,` output with a record for each count and event.
fn stat(counts: &[(u32, &str)]) -> Sandbox {
    let record = |(count, event): &(u32, &str)| format!("{count},,{event},900,100.00,,\n");
    Sandbox::with_report(counts.iter().map(record).collect::<String>())
}

fn stat_text(body: &str) -> String {
    format!("\n Performance counter stats for 'app':\n\n{body}\n       2.0 seconds time elapsed\n")
}

fn run_metrics(text: &str) -> String {
    let sandbox = Sandbox::with_report(text);
    assert_eq!(sandbox.sql("SELECT message FROM warnings"), "", "{text}");
    sandbox.sql("SELECT metric, value FROM run_metrics WHERE metric <> 'Elapsed Time' ORDER BY 1")
}

#[test]
fn samples_of_every_core_type_add_up_to_one_profile() {
    for [big, little] in [
        ["cpu_core/cycles/P", "cpu_atom/cycles/P"],
        ["cpu_core/cpu-cycles/u", "cpu_atom/cycles:u/"],
        ["armv8_cortex_a76/cpu_cycles/", "armv8_cortex_a55/cpu_cycles/"],
        ["apple_firestorm_pmu/cycles,period=99/", "apple_icestorm_pmu/cycles,period=99/"],
        ["cycles:u", "cycles:k"],
    ] {
        let sandbox = script(&[(500, big, "f"), (200, big, "g"), (300, little, "g")]);
        assert_close(sandbox.query("top").number("g", "mean_share"), 0.5);
        assert_eq!(sandbox.sql("SELECT clockticks FROM runs"), "1000", "{big}");
    }
}

#[test]
fn cpi_is_found_on_every_processor() {
    for [cycles, instructions] in [
        ["cpu_cycles", "inst_retired"],
        ["ls_not_halted_cyc:u", "ex_ret_instr:u"],
        ["pm_run_cyc", "pm_run_inst_cmpl"],
        ["cpu/cycles,period=1000/u", "cpu/instructions,period=1000/u"],
    ] {
        let counted = stat(&[(900, cycles), (600, instructions)]);
        let sampled = script(&[(900, cycles, "f"), (600, instructions, "f")]);
        assert_eq!(counted.sql("SELECT cpi FROM runs"), "1.5", "{cycles}");
        assert_eq!(sampled.sql("SELECT cpi FROM hotspots"), "1.5", "{cycles}");
    }
}

#[test]
fn cpi_warns_of_mixed_modes_and_never_takes_cycles_from_outside_the_cores() {
    let cpi = |counts| stat(counts).sql("SELECT cpi FROM runs");
    assert_eq!(cpi(&[(800, "cycles:u"), (5000, "cycles:k"), (400, "instructions:u")]), "2");
    let unlike = stat(&[(800, "cycles"), (400, "instructions:k")]);
    assert!(unlike.sql("SELECT message FROM warnings").contains("do not count the same code"));
    assert_eq!(cpi(&[(9000, "arm_dsu_0/cycles/"), (400, "instructions")]), "NULL");
    assert_eq!(cpi(&[(9000, "cpu/cycles,cmask=1/"), (800, "cycles"), (400, "instructions")]), "2");
}

#[test]
fn the_order_of_the_samples_does_not_choose_the_weight() {
    let mut samples = [(30, "cache-misses", "f"), (10, "cache-misses", "g"), (5, "branches", "g")];
    let shares =
        |samples: &[_]| script(samples).sql("SELECT share FROM hotspots ORDER BY function");
    let first = shares(&samples);
    samples.reverse();
    assert_eq!(shares(&samples), first);
}

#[test]
fn top_down_percentages_are_read_in_every_layout() {
    let headings = " %  tma_backend_bound      %  tma_retiring";
    for text in [
        stat_text(&format!("{headings}\n                 62.5                 20.0\n")),
        "%  tma_backend_bound,%  tma_retiring,\n62.5,20.0,\n".to_owned(),
        "%  tma_backend_bound;%  tma_retiring;\n62,5;20,0;\n".to_owned(),
        "{\"%  tma_backend_bound\" : \"62.5\", \"%  tma_retiring\" : \"20.0\"}\n".to_owned(),
        // One second at 40% and three at 70%.
        format!("#           time {headings}\n     1.000000000    40.0    20.0\n     4.000000000    70.0    20.0\n"),
        " time,%  tma_backend_bound,%  tma_retiring,\n 1.000000000,40.0,20.0,\n 4.000000000,70.0,20.0,\n".to_owned(),
    ] {
        assert_eq!(run_metrics(&text), "tma_backend_bound|62.5 tma_retiring|20", "{text}");
    }
}

#[test]
fn the_older_top_down_table_is_averaged_over_its_cores() {
    let text = stat_text(
        "                       retiring      bad speculation       frontend bound        backend bound\n\
         S0-D0-C0           2      20.0%                10.0%                30.0%                40.0%\n\
         S0-D0-C1           2      40.0%                10.0%                30.0%                20.0%\n",
    );
    assert_eq!(
        run_metrics(&text),
        "backend bound|30 bad speculation|10 frontend bound|30 retiring|30"
    );
}

#[test]
fn counts_add_over_cgroups_but_not_over_an_event_that_is_listed_twice() {
    let by_cgroup = stat_text("   700   cycles   web\n   200   cycles   db\n");
    assert_eq!(run_metrics(&by_cgroup), "cycles|900");
    let in_two_groups = stat_text(
        "  1,000  cycles  (50.00%)\n  500  instructions  (50.00%)\n  1,000  cycles  (50.00%)\n  20  branches  (50.00%)\n",
    );
    assert_eq!(run_metrics(&in_two_groups), "branches|20 cycles|1000 instructions|500");
}

#[test]
fn records_that_a_spreadsheet_quoted_or_spaced_give_the_same_counts() {
    for text in [
        "\"500.00\";\"msec\";\"task-clock\";\"5\";\"100.00\"\n\"7\";\"\";\"page-faults\";\"5\";\"100.00\"\n",
        "500.00, msec, task-clock, 5, 100.00\n7, , page-faults, 5, 100.00\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.csv", text);
        sandbox.ok("ingest a.csv --strict");
        assert_eq!(sandbox.sql("SELECT value FROM run_metrics ORDER BY 1"), "0.5 7");
    }
}

#[test]
fn host_and_guest_add_up_but_a_counted_clock_is_whole_in_either_mode() {
    let sandbox = script(&[(600, "cycles:H", "f"), (400, "cycles:G", "g")]);
    assert_close(sandbox.query("top").number("g", "mean_share"), 0.4);
    let clocks = "500.00,msec,task-clock:u,5,100.00,,\n500.00,msec,task-clock:k,5,100.00,,\n";
    assert_eq!(Sandbox::with_report(clocks).sql("SELECT cpu_time FROM runs"), "0.5");
}

#[test]
fn a_raw_event_adds_over_core_types() {
    let samples = [(600, "cpu_core/event=0x3c/", "f"), (400, "cpu_atom/event=0x3c/", "g")];
    assert_close(script(&samples).query("top").number("g", "mean_share"), 0.4);
}
