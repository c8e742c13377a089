//! Real processes that race, are killed, and run out of space.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::Duration;

use crate::sandbox::{Outcome, Sandbox, send, wait_until};

const INSTANCES: usize = 300;
/// Every report has 400 functions of one second each.
const WHOLE_RUNS: &str = "SELECT count(*) FROM runs AS r WHERE (SELECT total(cpu_time) FROM hotspots WHERE run_id = r.run_id) = 400";

fn large_campaign() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows: String = (0..400).map(|number| format!("f{number},1.0,app\n")).collect();
    (0..INSTANCES).for_each(|number| {
        sandbox.write(&format!("runs/i{number}.csv"), format!("Function,CPU Time,Module\n{rows}"))
    });
    sandbox
}

/// Checks that the database is sound and holds only whole reports, and gives their number.
fn whole_runs(sandbox: &Sandbox) -> usize {
    assert_eq!(sandbox.sql("PRAGMA integrity_check"), "ok");
    assert_eq!(sandbox.sql(WHOLE_RUNS), sandbox.sql("SELECT count(*) FROM runs"));
    sandbox.sql(WHOLE_RUNS).parse().unwrap()
}

#[test]
fn many_writers_share_a_database_that_does_not_exist_yet() {
    let sandbox = Sandbox::new();
    (1..=24).for_each(|number| sandbox.report(&format!("i{number}.csv"), &[("f", number.into())]));
    let writers: Vec<Child> =
        (1..=24).map(|number| sandbox.start(&format!("ingest i{number}.csv i1.csv"))).collect();
    writers.into_iter().for_each(|writer| drop(Outcome::of(writer, "ingest").exits(0)));
    assert_eq!(sandbox.sql("SELECT count(*), total(cpu_time) FROM runs"), "24|300");
    assert_eq!(sandbox.sql("PRAGMA journal_mode"), "delete");
}

#[test]
fn after_kill_the_same_command_finishes_without_redoing_what_was_committed() {
    let sandbox = large_campaign();
    sandbox.ok("ingest runs/i0.csv");
    for delay in [0, 3, 40, 450] {
        let mut writer = sandbox.start("ingest runs");
        wait_until(|| {
            sandbox.path("hotspots.db-journal").exists() || writer.try_wait().unwrap().is_some()
        });
        std::thread::sleep(Duration::from_millis(delay));
        writer.kill().unwrap();
        writer.wait().unwrap();
        // The first to open it must cope with the journal that was left.
        sandbox.ok("query top");
        whole_runs(&sandbox);
    }
    let committed = whole_runs(&sandbox);
    sandbox
        .ok("ingest runs")
        .says(&format!("{} added, {committed} unchanged", INSTANCES - committed));
    assert_eq!(whole_runs(&sandbox), INSTANCES);
}

/// The reader keeps each command from committing, so the signal always finds its transaction open.
#[test]
fn a_signal_undoes_the_open_transaction_and_leaves_no_journal() {
    let sandbox = Sandbox::two_instances();
    sandbox.report("new.csv", &[("f", 1.0)]);
    sandbox.write("sizes.csv", "instance,size\nsmall,1\n");
    sandbox.ok("ingest new.csv --db shard.db");
    let (before, journal) = (sandbox.read("hotspots.db"), sandbox.path("hotspots.db-journal"));
    let commands = [
        ("ingest new.csv", libc::SIGINT),
        ("ingest new.csv", libc::SIGHUP),
        ("merge shard.db", libc::SIGTERM),
        ("rebuild", libc::SIGINT),
        ("features sizes.csv", libc::SIGINT),
        ("exclude --instance small", libc::SIGINT),
        ("rename --instance small tiny", libc::SIGINT),
    ];
    for (command, signal) in commands {
        let reader = sandbox.connection();
        reader.execute_batch("BEGIN; SELECT 1 FROM runs").unwrap();
        let mut writer = sandbox.start(command);
        wait_until(|| journal.exists());

        send(&sandbox, &signal.to_string(), writer.id());

        assert_eq!(writer.wait().unwrap().signal(), Some(signal), "{command}");
        assert!(!journal.exists(), "{command}");
        assert!(sandbox.read("hotspots.db") == before, "{command}");
    }
}

#[test]
fn a_load_goes_on_after_a_signal_that_its_parent_ignores() {
    let sandbox = Sandbox::two_instances();
    sandbox.report("new.csv", &[("f", 1.0)]);
    let reader = sandbox.connection();
    reader.execute_batch("BEGIN; SELECT 1 FROM runs").unwrap();
    let binary = env!("CARGO_BIN_EXE_hotspotdb");
    let line = format!("-c 'trap \"\" INT HUP; exec \"$0\" ingest new.csv' '{binary}'");
    let writer = sandbox.program("sh".as_ref(), &line).spawn().unwrap();
    wait_until(|| sandbox.path("hotspots.db-journal").exists());

    send(&sandbox, "INT", writer.id());
    send(&sandbox, "HUP", writer.id());
    drop(reader);

    Outcome::of(writer, &line).exits(0).says("1 added");
}

#[test]
fn a_write_that_fails_for_lack_of_space_loses_nothing() {
    let sandbox = large_campaign();
    sandbox.ok("ingest runs/i0.csv");
    let limited = format!(
        "-c 'trap \"\" XFSZ; ulimit -f 2500; exec \"$0\" ingest runs' '{}'",
        env!("CARGO_BIN_EXE_hotspotdb")
    );

    Outcome::of(sandbox.program("sh".as_ref(), &limited).spawn().unwrap(), &limited)
        .exits(1)
        .says("free space");

    assert!((1..INSTANCES).contains(&whole_runs(&sandbox)));
    sandbox.ok("ingest runs");
    assert_eq!(whole_runs(&sandbox), INSTANCES);
}

#[test]
fn a_file_that_cannot_be_written_whole_leaves_the_earlier_one() {
    let sandbox = Sandbox::two_instances();
    let files = || {
        let all = walkdir::WalkDir::new(sandbox.path("out")).sort_by_file_name().into_iter();
        let files = all.flatten().filter(|entry| entry.file_type().is_file());
        files
            .map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap()))
            .collect::<Vec<_>>()
    };
    let commands = ["export parquet out", "report --output out/page.html"];
    commands.iter().for_each(|command| drop(sandbox.ok(command)));
    let before = files();
    sandbox.report("runs/third.csv", &[("parse", 1.0)]);
    sandbox.ok("ingest runs");

    for command in commands {
        let limited = format!(
            "-c 'trap \"\" XFSZ; ulimit -f 1; exec \"$0\" {command}' '{}'",
            env!("CARGO_BIN_EXE_hotspotdb")
        );
        Outcome::of(sandbox.program("sh".as_ref(), &limited).spawn().unwrap(), &limited).exits(1);
        assert!(files() == before, "{command}");
    }
}

#[test]
fn an_interrupted_query_removes_its_temporary_database() {
    let sandbox = Sandbox::two_instances();
    let endless = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n";
    fs::create_dir(sandbox.path("temporary")).unwrap();
    let entries = || walkdir::WalkDir::new(sandbox.path("temporary")).into_iter().count() - 1;
    for name in ["INT", "TERM"] {
        let mut command = sandbox.command(&format!("query '{endless}' --from runs"));
        let mut query = command.env("TMPDIR", sandbox.path("temporary")).spawn().unwrap();
        wait_until(|| entries() > 1);
        send(&sandbox, name, query.id());
        query.wait().unwrap();
        assert_eq!(entries(), 0);
    }
}

#[test]
fn questions_asked_during_a_load_see_whole_reports() {
    let sandbox = large_campaign();
    sandbox.ok("ingest runs/i0.csv");
    let mut writer = sandbox.start("ingest runs");
    wait_until(|| {
        let top = sandbox.query("top --limit 0");
        assert!(
            top.rows.len() == 400
                && top.rows.iter().all(|row| row["seen_in"] == top.rows[0]["seen_in"])
        );
        writer.try_wait().unwrap().is_some()
    });
    Outcome::of(writer, "ingest").exits(0);
}

#[test]
fn a_lock_that_cannot_be_had_says_what_to_do() {
    let sandbox = Sandbox::two_instances();
    sandbox.report("new.csv", &[("f", 1.0)]);
    let holder = sandbox.connection();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    sandbox.fails("ingest new.csv --lock-timeout 0.1").says("stayed locked").says("`merge`");
    sandbox.fails("query top --lock-timeout 0.1").says("stayed locked");
}

#[test]
fn a_read_only_database_in_a_read_only_folder_answers() {
    let sandbox = Sandbox::two_instances();
    sandbox.report("new.csv", &[("f", 1.0)]);
    let [question, load] =
        sandbox.run_read_only(["query top --where 'repeat = 1'", "ingest new.csv"]);

    assert!(question.exits(0).stdout.contains("pivot"));
    load.exits(1).says("may write");
}

#[test]
fn watch_loads_files_as_they_settle_and_stops_cleanly() {
    for stop in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        let watcher = sandbox.start("ingest runs --watch --interval 0.02");
        let shows = |sql: &str, expected: &str| {
            wait_until(|| {
                sandbox.run(&format!("query '{sql}' --format csv")).stdout.ends_with(expected)
            })
        };

        sandbox.write("runs/a.csv", "Function,CPU Time,Module\nf,1");
        shows("SELECT line FROM problems", "\n2\n");
        for time in [1, 25] {
            sandbox.report("runs/a.csv", &[("f", time.into())]);
            shows("SELECT cpu_time FROM runs", &format!("\n{time}\n"));
        }
        sandbox.write("runs/features.csv", "instance,size\n\na\n");
        shows("SELECT line FROM problems", "\n3\n");
        sandbox.write("runs/features.csv", "instance,size\na,7\n");
        shows("SELECT size FROM instances", "\n7\n");
        send(&sandbox, stop, watcher.id());

        Outcome::of(watcher, "ingest --watch").exits(0).says("1 replaced");
        assert_eq!(sandbox.sql("SELECT count(*) FROM problems"), "0");
    }
}

#[test]
fn an_export_that_waits_for_its_reader_keeps_no_writer_waiting() {
    let sandbox = Sandbox::new();
    // More output than a pipe holds.
    sandbox
        .write("a.folded", (0..20_000).map(|row| format!("main;f{row} 1\n")).collect::<String>());
    sandbox.report("b.csv", &[("f", 1.0)]);
    sandbox.ok("ingest a.folded");
    let mut export = sandbox.start("export folded");
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    sandbox.ok("ingest b.csv --lock-timeout 0.1");

    assert!(export.try_wait().unwrap().is_none());
    Outcome::of(export, "export folded").exits(0);
}

#[test]
fn what_cannot_be_listed_or_looked_at_is_a_problem_until_it_can() {
    let sandbox = Sandbox::new();
    for instance in ["a", "b", "c"] {
        sandbox.report(&format!("runs/{instance}/hotspots.csv"), &[("f", 1.0)]);
    }
    sandbox.write("out/.keep", "");
    let set_mode =
        |path, mode| fs::set_permissions(sandbox.path(path), Permissions::from_mode(mode)).unwrap();
    [("out", 0o777), ("runs/b", 0o000), ("runs/c", 0o444)]
        .into_iter()
        .for_each(|(path, mode)| set_mode(path, mode));
    let commands = [
        "ingest runs --db out/a.db",
        "query 'SELECT count(*) FROM problems' --db out/a.db --format csv",
    ];

    let [load, problems] = sandbox.run_read_only(commands);
    ["runs/b", "runs/c"].into_iter().for_each(|path| set_mode(path, 0o755));
    load.exits(1).says("runs/b").says("runs/c/hotspots.csv").says("1 added");
    assert!(problems.stdout.ends_with("\n2\n"));

    let [load, problems] = sandbox.run_read_only(commands);
    load.exits(0).says("2 added");
    assert!(problems.stdout.ends_with("\n0\n"));
}
