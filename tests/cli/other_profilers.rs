//! gprof, AMD uProf and pprof.

use crate::sandbox::{Sandbox, assert_close, fixture};

fn text(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("forms/{name}"))).unwrap()
}

#[test]
fn gprof_gives_times_calls_and_callers_with_or_without_its_flat_profile() {
    for name in ["gprof/flat-and-graph.txt", "gprof/graph.txt"] {
        let sandbox = Sandbox::with_report(text(name));
        assert_close(
            sandbox.query("top").noting("of the executable alone").number("stoke", "mean_share"),
            1.17 / 1.86,
        );
        // A cycle's time goes to the member that is called from outside.
        assert_close(sandbox.query("top --inclusive").number("fire", "mean_share"), 1.08 / 1.86);
        assert_close(
            sandbox.query("callers --function stoke").number("fire", "mean_share"),
            0.88 / 1.86,
        );
        assert_eq!(
            sandbox.sql("SELECT value FROM metrics WHERE metric = 'Calls' AND function = 'stoke'"),
            "4"
        );
    }
}

#[test]
fn a_cut_gprof_report_keeps_true_shares_and_a_hot_filler_is_explained() {
    let whole = text("gprof/flat-and-graph.txt");
    let cut = Sandbox::with_report(&whole[..whole.find(" 26.39").unwrap()]);
    assert_close(cut.query("top").noting("1 warning").number("stoke", "mean_share"), 0.63);

    let without_end = Sandbox::with_report(&whole[..whole.find("[2]     62.9").unwrap()]);
    assert_eq!(
        without_end.sql("SELECT has_stacks, count(*) FROM runs JOIN warnings USING (run_id)"),
        "0|1"
    );

    let with_filler = Sandbox::with_report(whole.replace("glaze", "frame_dummy"));
    assert!(with_filler.sql("SELECT message FROM warnings").contains("`frame_dummy` has 26%"));
}

#[test]
fn gprofs_other_layouts_give_the_same_names_and_true_shares() {
    let whole = text("gprof/flat-and-graph.txt");
    let flat = &whole[..whole.find("Call graph").unwrap()];
    for name in ["stoke [2]", "stoke <cycle 1> [2]", "stoke (kiln.c:12 @ 11a0)"] {
        let sandbox = Sandbox::with_report(flat.replace("stoke", name));
        assert_close(
            sandbox.query("top").noting("executable").number("stoke", "mean_share"),
            1.17 / 1.86,
        );
    }

    let graph = text("gprof/graph.txt");
    let only_stoke = [
        &graph[..graph.find("     <spontaneous>").unwrap()],
        "\n[2]     62.9    1.17    0.00       4         stoke [2]\n-----\n\n",
    ];
    let sandbox = Sandbox::with_report(only_stoke[0].trim_end().to_owned() + only_stoke[1]);
    assert_close(sandbox.query("top").noting("1 warning").number("stoke", "mean_share"), 0.629);

    sandbox.write("gmon.out", b"gmon\x01\0\0\0");
    sandbox.fails("ingest gmon.out").says("gprof PROGRAM gmon.out");
}

#[test]
fn uprof_is_truncated_with_its_true_total_however_it_is_saved() {
    let plain = text("uprof/report.csv");
    let padded = plain.lines().map(|line| format!("{line},,,\r\n")).collect();
    let in_german = plain
        .replace(", ", "\0")
        .replace(',', ";")
        .replace('\0', ", ")
        .replace(".0000", "")
        .replace(";0.", ";0,");
    for saved in [plain, padded, in_german] {
        let sandbox = Sandbox::with_report(saved);
        let top = sandbox.query("top").noting("truncated");
        assert_eq!(top.column("function"), "stoke(long, int) glaze func@0x4e30");
        assert_eq!(top.column("mean_share"), "0.6 0.2 0.1");
        // The cycles are samples of 250,000, and the instructions are counts.
        assert_eq!(
            sandbox.sql("SELECT clockticks, cpi, elapsed_time FROM runs"),
            "10000000000|0.625|6.25"
        );
        assert_close(sandbox.query("cpi").number("glaze", "cpi"), 2.0);
        assert_eq!(
            sandbox.sql("SELECT item, value FROM breakdowns WHERE kind = 'thread' AND metric = 'RETIRED_INST' ORDER BY 1"),
            "kiln (TID: 70)|12000000000 kiln (TID: 71)|4000000000"
        );
    }
}

#[test]
fn uprofs_shares_are_of_its_sort_event_and_need_its_processes() {
    let plain = text("uprof/report.csv");
    let sandbox =
        Sandbox::with_report(plain.replace("Event - CYCLES_NOT_IN_HALT", "Event - RETIRED_INST"));
    assert_close(
        sandbox.query("top").noting("instructions").number("glaze", "mean_share"),
        1.0 / 16.0,
    );

    sandbox.write("cut", &plain[..plain.find("\"3 HOTTEST PROCESSES").unwrap()]);
    sandbox.fails("ingest cut").says("lacks its table of processes");
}

/// The numbers are those of `go tool pprof -top`.
#[test]
fn pprof_gives_inlined_frames_lines_and_every_sample_type() {
    let sandbox = Sandbox::new();
    for name in ["cpu.pb.gz", "heap.pb.gz"] {
        sandbox.write(
            &format!("runs/a/{name}"),
            std::fs::read(fixture(&format!("forms/pprof/{name}"))).unwrap(),
        );
    }
    sandbox.ok("ingest runs/a/heap.pb.gz");
    sandbox.query("top").noting("the shares are of `inuse_space`");
    sandbox.ok("ingest runs");

    assert_eq!(sandbox.sql("SELECT instance, cpu_time, samples FROM runs"), "a|0.79|79");
    assert_close(sandbox.query("top").number("main.mix", "mean_share"), 67.0 / 79.0);
    assert_eq!(sandbox.query("callers --function main.mix").column("function"), "main.stoke");
    assert_close(sandbox.query("top --inclusive").number("main.glaze", "mean_share"), 48.0 / 79.0);
    assert_eq!(sandbox.query("lines").rows[0]["line"], 14);
    assert_eq!(
        sandbox.sql(
            "SELECT value FROM metrics WHERE metric = 'alloc_objects' AND function = 'main.glaze'"
        ),
        "3"
    );
}

/// Two sample types, CPU time and another, and the functions `f` and `g` with these values.
fn profile(values: [[u8; 2]; 2]) -> Vec<u8> {
    let mut bytes = b"\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x02".to_vec();
    for (id, [cpu, wall]) in (1..).zip(values) {
        bytes.extend([0x12, 6, 0x08, id, 0x10, cpu, 0x10, wall]);
        bytes.extend([0x22, 6, 0x08, id, 0x22, 2, 0x08, id, 0x2a, 4, 0x08, id, 0x10, id + 3]);
    }
    [&bytes[..], b"\x32\x00\x32\x03cpu\x32\x07seconds\x32\x04wall\x32\x01f\x32\x01g"].concat()
}

#[test]
fn pprofs_last_sample_type_gives_the_shares_even_beside_cpu_time() {
    let sandbox = Sandbox::with_report(profile([[9, 10], [1, 30]]));
    assert_eq!(sandbox.query("top").noting("`wall`").column("mean_share"), "0.75 0.25");
    assert_eq!(sandbox.sql("SELECT cpu_time FROM runs"), "10");
}
