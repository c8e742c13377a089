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

type Entry<'e> = (&'e str, u8, [f64; 2], &'e [(usize, f64)]);

/// Each entry has a name, a line, the self and the inclusive time, and the callers: each one's
/// position, and the time under it.
fn dump_of(entries: &[Entry<'_>]) -> Vec<u8> {
    let key_of = |position: usize| key("kiln.py", entries[position].1, entries[position].0);
    let mut bytes = vec![b'{'];
    for (position, (_, _, times, callers)) in entries.iter().enumerate() {
        bytes.extend(
            [key_of(position), b")\x05".to_vec(), figures(1, 1, *times), vec![b'{']].concat(),
        );
        for (caller, time) in *callers {
            bytes
                .extend([key_of(*caller), b")\x04".to_vec(), figures(1, 1, [0.0, *time])].concat());
        }
        bytes.push(b'0');
    }
    [bytes, vec![b'0']].concat()
}

#[test]
fn a_namesake_that_runs_only_below_another_counts_once() {
    // `main` calls `init`, which calls `helper`, which calls another `init`.
    let sandbox = Sandbox::with_report(dump_of(&[
        ("main", 1, [6.0, 10.0], &[]),
        ("init", 2, [1.0, 4.0], &[(0, 4.0)]),
        ("helper", 3, [0.0, 3.0], &[(1, 3.0)]),
        ("init", 4, [3.0, 3.0], &[(2, 3.0)]),
    ]));
    let rows = sandbox.query("top --inclusive");
    assert_close(rows.number("init", "mean_share"), 0.4);
    assert!(!rows.notes.contains("too high"), "{}", rows.notes);
    assert_close(
        sandbox.query("whatif --function init --inclusive").number("init", "total_speedup"),
        1.25,
    );
}

#[test]
fn an_inclusive_share_that_is_only_a_bound_gives_no_gain() {
    // Here `main` calls `helper` too, so the second `init` may or may not run below the first.
    let sandbox = Sandbox::with_report(dump_of(&[
        ("main", 1, [3.0, 10.0], &[]),
        ("init", 2, [1.0, 4.0], &[(0, 4.0)]),
        ("helper", 3, [3.0, 6.0], &[(1, 3.0), (0, 3.0)]),
        ("init", 4, [3.0, 3.0], &[(2, 3.0)]),
    ]));
    let rows = sandbox.query("top --inclusive").noting("too high: `init` by 30.0%");
    assert_close(rows.number("init", "mean_share"), 0.7);
    sandbox.fails("query whatif --function init --inclusive").says("may be too high by 30.0%");
    assert_close(sandbox.query("whatif --function init").number("init", "total_speedup"), 1.25);
}

#[test]
fn two_profiles_of_one_run_must_agree_on_its_wall_time() {
    let sandbox = Sandbox::with_report(dump());
    sandbox.write("y", speedscope(json!([profile("a", "seconds", json!([[0]]), &[3.0])])));
    sandbox.ok("ingest y --instance x").says("disagree on its wall time: 3.000 s");
}

#[test]
fn a_damaged_dump_is_refused() {
    let (whole, sandbox) = (dump(), Sandbox::new());
    let reference = whole.iter().rposition(|byte| *byte == b'r').unwrap() + 1;
    for (bytes, message) in [
        (whole[..whole.len() - 1].to_vec(), "ends within a value"),
        (whole.repeat(2), "other data follows"),
        (b"\xfb)\x03z\x00i\0\0\0\0c".to_vec(), "python -m cProfile"),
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
    let by_module = sandbox.query("compare --base old --new new --by module");
    assert_close(by_module.number("kiln.py", "ratio"), 1.5);
    sandbox.run("gate --base old --new new").prints("without --idle, it misses time spent waiting");
}

#[test]
fn files_of_one_name_in_one_checkout_stay_apart() {
    let sandbox = Sandbox::new();
    for (config, instance, counts) in
        [("old", "x", [30, 10]), ("new", "x", [10, 30]), ("third", "x", [0, 40])]
    {
        let files =
            ["utils.py", "pb/utils.py"].into_iter().zip(counts).filter(|(_, count)| *count > 0);
        let lines = files.map(|(file, count)| {
            format!("main (/{config}/a.py:1);load (/{config}/{file}:3) {count}\n")
        });
        sandbox.write(&format!("runs/{config}/{instance}.txt"), lines.collect::<String>());
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.txt");
    for by in ["name", "module"] {
        let rows = sandbox.query(&format!("top --by {by}"));
        // (25% + 75% + 100%) / 3
        assert_close(rows.number("pb/utils.py", "mean_share"), 2.0 / 3.0);
        assert_close(rows.number("utils.py", "mean_share"), 1.0 / 3.0);
    }
}

#[test]
fn waiting_for_a_core_is_taken_off_wall_time() {
    let sandbox = recorded("py-spy", only_fire(10.0), [10.0, 6.0, 4.0]);
    let path = "runs/a/hotspotdb-run.json";
    let mut run: Value = serde_json::from_slice(&sandbox.read(path)).unwrap();
    run["usage"]["queue_delay"] = 4.into();
    sandbox.write(path, run.to_string());
    sandbox.ok("ingest runs");
    for metric in ["wall_time", "elapsed"] {
        let rows = sandbox.query(&format!("table --metric {metric}")).noting("waiting for a core");
        assert_close(rows.number("a", "default"), 6.0);
    }
}

/// A run that `record` made with `profiler`, with these profiles and these seconds of elapsed, CPU and
/// queued time.
fn recorded(profiler: &str, profiles: Value, [elapsed, cpu, queued]: [f64; 3]) -> Sandbox {
    let sandbox = Sandbox::new();
    let run = json!({
        "format": 1, "instance": "a", "config": "default", "repeat": "1", "status": "ok", "exit_code": 0,
        "started": "2020-01-01T00:00:00Z",
        "usage": {"elapsed_time": elapsed, "user_time": cpu, "system_time": 0, "peak_memory": 1, "queued_time": queued},
        "setup": {"command_template": "python kiln.py", "program_hash": "", "profiler": profiler},
        "input": {"path": "", "absolute_path": "", "fingerprint": "", "row": {}},
        "tags": {}, "extracted": {}, "reports": ["py-spy-recording-1.json"], "warnings": [],
    });
    sandbox.write("runs/a/hotspotdb-run.json", run.to_string());
    sandbox.write("runs/a/py-spy-recording-1.json", speedscope(profiles));
    sandbox.ok("ingest runs");
    sandbox
}

fn only_fire(seconds: f64) -> Value {
    json!([profile("a", "seconds", json!([[0, 1]]), &[seconds])])
}

#[test]
fn waiting_that_py_spy_left_out_is_named_and_gains_nothing() {
    // 10 s become 8.
    let sandbox = recorded("py-spy", only_fire(4.0), [10.0, 4.0, 0.0]);
    let note = "which is 60% of the elapsed time; record with --waits";
    sandbox.query("top").noting(note);
    let gain = sandbox.query("whatif --function fire").noting("a speedup of 1.25×\n").noting(note);
    assert_close(gain.number("fire", "elapsed_speedup"), 1.25);
    let lead = crate::advice::lead(&sandbox);
    assert!(lead.contains("a speedup of 1.25×") && lead.matches(note).count() == 1, "{lead}");
    let fixes = sandbox.query("coverage").column("fix");
    assert!(fixes.contains("--waits") && !fixes.contains("sample faster"), "{fixes}");

    // Neither work that py-spy missed nor a run with --waits calls for that flag.
    for (profiler, cpu) in [("py-spy", 9.0), ("py-spy --frequency 50 --waits", 4.0)] {
        let notes = recorded(profiler, only_fire(4.0), [10.0, cpu, 0.0]).query("top").notes;
        assert!(!notes.contains("--waits"), "{notes}");
    }
}

#[test]
fn one_thread_that_waits_for_a_core_keeps_no_cores_busy() {
    let gain =
        recorded("py-spy", only_fire(10.0), [10.0, 4.0, 6.0]).query("whatif --function fire");
    assert_close(gain.number("fire", "elapsed_speedup"), 2.0);
    assert!(!gain.notes.contains("cores") && !gain.notes.contains("--waits"), "{}", gain.notes);
}

#[test]
fn an_idle_thread_is_promised_no_gain() {
    let threads = |cpu| {
        let profiles = [("a", 0), ("b", 1)]
            .map(|(name, frame)| profile(name, "seconds", json!([[frame]]), &[10.0]));
        recorded("py-spy --waits", json!(profiles), [10.0, cpu, 0.0])
            .query("whatif --function fire")
    };
    threads(0.1).noting("would not give these gains").noting("sleeping or waiting");
    let gain = threads(10.0).noting("1.33× in the time summed over threads");
    assert!(gain.row("fire")["elapsed_speedup"].is_null());
}

#[test]
fn py_spy_files_alone_give_no_gain_in_elapsed_time_and_need_no_symbols() {
    let profiles = json!([profile("a", "seconds", json!([[1], []]), &[1.0, 1.0])]);
    let sandbox = Sandbox::with_report(speedscope(profiles));
    sandbox.query("whatif --function fire").noting("1.33× in the sampled time");
    sandbox.query("whatif --function unknown").noting("no Python function");
    assert!(sandbox.query("coverage").column("finding").contains("outside Python functions"));
}

#[test]
fn the_copies_of_two_checkouts_fold_as_callers_and_beside_namesakes() {
    let sandbox = Sandbox::new();
    for build in ["old", "new"] {
        let main = format!("main (/{build}/app.py:1)");
        let stacks = format!(
            "{main};load (/{build}/db/utils.py:1) 20\n{main};load (/{build}/web/utils.py:1) 30\n{main};fire (/{build}/app.py:5) 50\n"
        );
        sandbox.write(&format!("runs/{build}/a.txt"), stacks);
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.txt");
    assert_eq!(sandbox.query("top").column("module"), "app.py web/utils.py db/utils.py");
    let callers = sandbox.query("callers --function fire");
    assert_eq!([callers.column("function"), callers.column("mean_share")], ["main", "0.5"]);
}

#[test]
fn wall_times_with_and_without_idle_threads_get_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", speedscope(json!([profile("a", "seconds", json!([[0]]), &[1.0])])));
    sandbox.ok("ingest a.json --config old --tag profiler=py-spy");
    sandbox.write("new/a.json", sandbox.read("a.json"));
    sandbox.ok("ingest new --config new --tag 'profiler=py-spy --waits'");
    sandbox.run("gate --base old --new new").exits(4).prints("with different flags");
}
