//! cProfile's dumps, and py-spy's speedscope files and raw stacks.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_close};

const FUNCTIONS: &str =
    "SELECT module, function, share FROM hotspots WHERE share > 0 ORDER BY 1, 2";

/// A tuple of three in Python's `marshal` format.
fn key(file: &str, line: u8, name: &str) -> Vec<u8> {
    let text = |text: &str| [&[b'z', text.len() as u8], text.as_bytes()].concat();
    [b")\x03".to_vec(), text(file), vec![b'i', line, 0, 0, 0], text(name)].concat()
}

/// The figures of an entry or of a caller, after the start of their tuple.
fn figures(primitive_calls: u8, calls: u8, times: [f64; 2]) -> Vec<u8> {
    let times = times.map(|time| [&b"g"[..], &time.to_le_bytes()].concat()).concat();
    [vec![b'i', primitive_calls, 0, 0, 0, b'i', calls, 0, 0, 0], times].concat()
}

/// `main` calls two functions named `weigh`. The second refers back to the key of `main`.
fn dump() -> Vec<u8> {
    let mut main = key("a/kiln.py", 1, "main");
    main[0] |= 0x80;
    let from_main =
        |time| [b"{r\x01\0\0\0)\x04".to_vec(), figures(1, 1, [time; 2]), b"0".to_vec()].concat();
    let entry = |key, figures, callers| [key, b")\x05".to_vec(), figures, callers].concat();
    [
        vec![0xFB],
        entry(main, figures(1, 1, [2.0, 10.0]), b"{0".to_vec()),
        entry(key("a/kiln.py", 5, "weigh"), figures(1, 7, [5.0; 2]), from_main(5.0)),
        entry(key("a/kiln.py", 9, "weigh"), figures(1, 1, [3.0; 2]), from_main(3.0)),
        b"0".to_vec(),
    ]
    .concat()
}

#[test]
fn cprofile_adds_the_namesakes_of_a_file_and_counts_recursive_calls() {
    let sandbox = Sandbox::with_report(dump());
    assert_eq!(sandbox.sql(FUNCTIONS), "a/kiln.py|main|0.2 a/kiln.py|weigh|0.8");
    assert_eq!(
        sandbox.sql("SELECT metric, value FROM metrics WHERE function = 'weigh' ORDER BY 1"),
        "Calls|8 Wall Time|8"
    );
    assert_eq!(sandbox.sql("SELECT cpu_time, elapsed_time FROM runs"), "NULL|NULL");
    assert_close(sandbox.query("top --inclusive").number("main", "mean_share"), 1.0);
    assert_close(sandbox.query("callers --function weigh").number("main", "mean_share"), 0.8);
}

#[test]
fn a_damaged_dump_is_refused() {
    let (whole, sandbox) = (dump(), Sandbox::new());
    let reference = whole.iter().rposition(|byte| *byte == b'r').unwrap() + 1;
    for (bytes, message) in [
        (whole[..whole.len() - 1].to_vec(), "ends within a value"),
        (whole.repeat(2), "other data follows"),
        ([&whole[..reference], &[9], &whole[reference + 1..]].concat(), "not defined"),
        // The dictionary itself, which has not ended.
        ([&whole[..reference], &[0], &whole[reference + 1..]].concat(), "not defined"),
        ([&b"\xfb"[..], &b")\x03".repeat(100_000)].concat(), "nested more deeply"),
        (b"\xfb)\x03(\xff\xff\xff\xff".to_vec(), "ends within a value"),
    ] {
        sandbox.write("x", bytes);
        sandbox.fails("ingest x").says(message);
    }
}

fn speedscope(profiles: Value) -> String {
    let frames = json!([
        {"name": "main", "file": "/a/kiln.py", "line": 1},
        {"name": "fire", "file": "/a/kiln.py", "line": 5},
        {"name": "fire", "file": "/a/kiln.py", "line": 6},
        {"name": "process 7:\"python kiln.py\"", "file": "", "line": 0},
    ]);
    json!({"$schema": "https://www.speedscope.app/file-format-schema.json", "profiles": profiles, "shared": {"frames": frames}}).to_string()
}

fn profile(name: &str, unit: &str, samples: Value, weights: &[f64]) -> Value {
    json!({"type": "sampled", "name": name, "unit": unit, "samples": samples, "weights": weights})
}

#[test]
fn speedscope_adds_its_threads_in_seconds_and_keeps_empty_stacks() {
    let sandbox = Sandbox::with_report(speedscope(json!([
        profile(
            "first",
            "seconds",
            json!([[3, 0, 1], [3, 0, 2], [3, 0, 1], []]),
            &[1.0, 2.0, 3.0, 1.0]
        ),
        profile("second", "milliseconds", json!([[0]]), &[3000.0]),
    ])));
    assert_eq!(sandbox.sql(FUNCTIONS), "|[unknown]|0.1 /a/kiln.py|fire|0.6 /a/kiln.py|main|0.3");
    assert_eq!(sandbox.sql("SELECT weight_metric, weight, samples FROM runs"), "Wall Time|10|5");
    assert_eq!(
        sandbox.sql("SELECT item, value FROM breakdowns WHERE kind = 'thread'"),
        "first|7 second|3"
    );
    assert_eq!(sandbox.query("paths --function fire").column("stack"), "main;fire");
    assert_eq!(sandbox.query("lines --function fire").column("line"), "5 6");
}

#[test]
fn a_damaged_or_evented_speedscope_file_is_refused() {
    let sandbox = Sandbox::new();
    for (profile, message) in [
        (profile("a", "seconds", json!([[4]]), &[1.0]), "the frame 4 is not defined"),
        (profile("a", "seconds", json!([[0], [0]]), &[1.0]), "one weight for each sample"),
        (profile("a", "seconds", json!([[0]]), &[-1.0]), "negative"),
        (profile("a", "seconds", json!([vec![0; 10_001]]), &[1.0]), "10000 frames"),
        (json!({"type": "evented", "unit": "seconds", "events": []}), "`evented`"),
    ] {
        sandbox.write("x", speedscope(json!([profile])));
        sandbox.fails("ingest x").says(message);
    }
}

#[test]
fn raw_stacks_lose_their_lines_threads_and_processes() {
    let sandbox = Sandbox::with_report(
        "process 7:\"sh -c a; b\";thread (7): MainThread;<module> (my (old)/a.py:9);load (<frozen os>:3) 5\n\
         process 7:\"sh -c a; b\";thread (7);<module> (my (old)/a.py:8);load (<frozen os>:4) 3\n\
         thread (8): porter;run (b.py);sqrt (libm.so.6) 1\n 1\n",
    );
    assert_eq!(sandbox.sql(FUNCTIONS), "|[unknown]|0.1 <frozen os>|load|0.8 libm.so.6|sqrt|0.1");
    assert_eq!(
        sandbox.sql("SELECT module FROM hotspots WHERE function = '<module>'"),
        "my (old)/a.py"
    );
    assert_eq!(sandbox.sql("SELECT DISTINCT metric FROM metrics"), "Wall Samples");
    assert_eq!(
        sandbox.sql("SELECT item, value FROM breakdowns WHERE kind = 'thread'"),
        "thread (7)|8 thread (8)|1"
    );
    assert_eq!(sandbox.query("paths --function load").column("stack"), "<module>;load");
    assert_eq!(sandbox.query("lines --function load").column("line"), "3 4");
}

#[test]
fn two_checkouts_of_one_python_file_are_compared_as_one() {
    let sandbox = Sandbox::new();
    for (config, weight) in [("old", 1.0), ("new", 2.0)] {
        let text =
            speedscope(json!([profile("a", "seconds", json!([[0, 1], [0]]), &[weight, 1.0])]));
        sandbox.write(&format!("{config}/a.json"), text.replace("/a/", &format!("/{config}/")));
        sandbox.ok(&format!("ingest {config} --config {config}"));
    }
    assert_close(sandbox.query("compare --base old --new new").number("fire", "ratio"), 2.0);
}
