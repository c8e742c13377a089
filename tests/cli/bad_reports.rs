//! A bad report is named with its line, cause and fix, and loads nothing.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::sandbox::Sandbox;

const HEADER: &str = "Function,CPU Time,Module\nf,1.0,app\n";
const PERF: &str = "# Samples: 4  of event 'cycles'\n# Event count (approx.): 400\n#\n# Overhead  Shared Object  Symbol\n";

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, line: u32, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("runs/bad", content);
    sandbox.report("runs/good.csv", &[("f", 1.0)]);
    sandbox
        .fails("ingest runs")
        .says(&format!("runs/bad:{line}: "))
        .says(message)
        .says("cause: ")
        .says("fix: ");
    assert_eq!(sandbox.sql("SELECT instance FROM runs"), "good");
    assert_eq!(sandbox.sql("SELECT line FROM problems"), line.to_string());
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_time_must_be_a_finite_number_that_is_not_negative() {
    for time in ["fast", "-1.0", "inf", "NaN", "1e999", "n/a", "2 GHz"] {
        assert_refused(format!("{HEADER}g,{time},app\n"), 3, time);
    }
    assert_refused(format!("{HEADER}g,,app\nh,0.5,app\n"), 3, "empty");
    assert_refused("Function;CPU Time\nf;1,234\n", 2, "two ways");
    assert_refused("Elapsed Time: -4s\n    CPU Time: 1s\n", 1, "not a time");
}

#[test]
fn a_cut_off_row_is_an_error_in_every_form() {
    assert_refused(format!("{HEADER}g,2."), 3, "expected 3 fields, found 2");
    assert_refused(format!("{HEADER}\"g<a, "), 3, "quoted field");
    assert_refused(
        "Function  CPU Time\n--------  --------\nf          12.000s\ng          1",
        4,
        "ends before",
    );
    assert_refused(format!("{PERF}    75.00%  app  [.] f\n    25.00%  ap"), 6, "ends before");
    assert_refused("app 7 1.0: 100 cycles:\n\t10 f (/bin/app)\n\t20 ma", 3, "ends within");
    assert_refused("main;f 3\nmain;g", 2, "weight");
    assert_refused("12,,cycles,90,100.00,,\n7,,instr", 2, "not a counter");
    assert_refused(" Performance counter stats for 'app':\n\n 12 cycles\n", 3, "elapsed");
}

#[test]
fn columns_that_cannot_be_understood_are_an_error() {
    assert_refused("Function,Colour,Module\nf,red,app\n", 1, "cannot be understood");
    assert_refused("Function Stack,CPU Time:Total\nTotal,100\n", 1, "`Self`");
    assert_refused("Function,CPU Time,CPU Time\nf,1,2\n", 1, "two columns");
    assert_refused(format!("{HEADER}g<a, b>,1.0,app\n"), 3, "without quotes");
}

#[test]
fn two_executions_in_one_file_are_not_added() {
    assert_refused(format!("{HEADER}Function,CPU Time,Module\nf,2.0,app\n"), 4, "second");
    assert_refused("12,,cycles,90,100.00,,\n14,,cycles,90,100.00,,\n", 2, "second");
}

#[test]
fn damaged_bytes_are_an_error() {
    assert_refused([HEADER.as_bytes(), b"gr\xf6\xdfe,1.0,app\n"].concat(), 3, "UTF-8");
    assert_refused(format!("{HEADER}g\0h,1.0,app\n"), 3, "NUL");
    let zipped = gzip(HEADER.as_bytes());
    assert_refused(&zipped[..zipped.len() - 6], 1, "cannot be read");
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused(
        gzip(format!("{HEADER}{}", "g".repeat(5 << 20)).as_bytes()),
        3,
        "bytes in a line",
    );
    assert_refused(format!("{}g 1\n", "f;".repeat(10_000)), 1, "frames in a stack");
    let columns: String =
        (0..2000).map(|column| format!(",Hardware Event Count:E{column}")).collect();
    assert_refused(format!("Function{columns}\n"), 1, "columns");
}

#[test]
fn a_line_just_past_the_limit_does_not_end_the_report() {
    let name = "g".repeat((4 << 20) + 1);
    let log = format!("vtune: Collection stopped.\n{HEADER}");
    assert_refused(format!("{HEADER}{name},1,app\nh,1,app\n"), 3, "bytes in a line");
    assert_refused(format!("{log}{name}\nh,1,app\n"), 4, "bytes in a line");
    assert_refused(format!("main;f 1\n{name} 1\nmain;h 1\n"), 2, "bytes in a line");
}

#[test]
fn names_that_would_fill_the_memory_are_refused() {
    let filler = gzip(&vec![b'g'; 1 << 20]);
    let mut file = gzip(HEADER.as_bytes());
    for number in 0..2400 {
        file.extend(&filler);
        file.extend(gzip(format!("{number},1,app\n").as_bytes()));
    }
    assert_refused(file, 130, "bytes of names");
}

#[test]
fn a_damaged_first_row_or_a_schedulers_message_in_a_row_is_an_error() {
    assert_refused("main;f 9x0\nmain;g 1\nmain;h 2\n", 1, "main;f");
    assert_refused("1x2,,cycles,90,100.00,,\n7,,instructions,90,100.00,,\n", 1, "cycles");
    let message = "slurmstepd: error: *** JOB 4 ON n1 CANCELLED ***";
    assert_refused(format!("{HEADER}g,2.0,a{message}\n"), 3, "scheduler");
}
