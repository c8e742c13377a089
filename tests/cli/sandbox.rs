//! A folder in which to run the binary, and what it answered.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

pub struct Outcome {
    command: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Rows {
    pub rows: Vec<Value>,
    pub notes: String,
}

pub fn fixture(path: &str) -> String {
    format!("{}/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn files_below(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_string_lossy().into_owned();
    paths.filter(|path| path.is_file()).map(|path| (name(&path), fs::read(path).unwrap())).collect()
}

#[track_caller]
pub fn assert_close(got: f64, expected: f64) {
    assert_within(got, expected, 1e-9);
}

#[track_caller]
pub fn assert_within(got: f64, expected: f64, tolerance: f64) {
    assert!(
        (got - expected).abs() <= tolerance * expected.abs().max(1e-3),
        "{got} is not {expected}"
    );
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn send(sandbox: &Sandbox, signal: &str, pid: u32) {
    let line = format!("-c 'kill -{signal} {pid}'");
    assert!(sandbox.program("sh".as_ref(), &line).status().unwrap().success());
}

impl Sandbox {
    pub fn new() -> Self {
        // Tests that a script starts in the background ignore SIGINT, and commands would inherit that.
        // SAFETY: no handler is installed.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Self(TempDir::new().unwrap())
    }

    /// `pivot` has 80% of the small instance, and `parse` the rest of both.
    pub fn two_instances() -> Self {
        let sandbox = Self::new();
        sandbox.report("runs/small.csv", &[("pivot", 8.0), ("parse", 2.0)]);
        sandbox.report("runs/large.csv", &[("parse", 50.0)]);
        sandbox.ok("ingest runs");
        sandbox
    }

    /// One report of the instance `x`.
    #[track_caller]
    pub fn with_report(content: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write("x", content);
        sandbox.ok("ingest x");
        sandbox
    }

    #[track_caller]
    pub fn with_fixture(path: &str) -> Self {
        Self::with_report(fs::read(fixture(path)).unwrap())
    }

    pub fn solver() -> Self {
        let sandbox = Self::new();
        let [folder, runs] = ["solver", "solver/runs.csv"].map(fixture);
        sandbox
            .ok(&format!("ingest '{folder}' --pattern {{config}}/{{instance}}/* --runs '{runs}'"));
        sandbox
    }

    /// The bundled campaign, with a second config that has threads, repeats and source lines.
    pub fn for_every_question() -> Self {
        let sandbox = Self::new();
        sandbox.ok(&format!("ingest '{}'", fixture("campaign")));
        let extra = fixture("forms/vtune/thread-function.csv");
        sandbox.ok(&format!("ingest '{extra}' --instance mesh-20k --config other --tag threads=1"));
        sandbox.report("again.csv", &[("match_heavy", 9.0)]);
        sandbox
            .ok("ingest again.csv --instance mesh-20k --config other --repeat 2 --tag threads=2");
        sandbox.write(
            "lines.csv",
            "Function,Source File,Source Line,CPU Time\nmatch_heavy,match.c,2,9\n",
        );
        sandbox.ok("ingest lines.csv --instance mesh-20k --config other --repeat 2");
        sandbox
    }

    /// Runs from lines of `config instance time...`, with one time for each repeat. `f` takes all of
    /// it but 1 s. A time may end in a status, as `9:timeout` does.
    #[track_caller]
    pub fn with_times(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let (sandbox, mut table) = (Self::new(), "config,instance,repeat,status\n".to_owned());
        for line in lines {
            let words: Vec<&str> = line.as_ref().split_whitespace().collect();
            let (config, instance) = (words[0], words[1]);
            for (repeat, word) in words[2..].iter().enumerate() {
                let (time, status) = word.split_once(':').unwrap_or((word, "ok"));
                table += &format!("\"{config}\",{instance},{repeat},{status}\n");
                if let Ok(time) = time.parse::<f64>() {
                    let path = format!("runs/{config}/{instance}/{repeat}.csv");
                    sandbox.report(&path, &[("f", time - 1.0), ("main", 1.0)]);
                }
            }
        }
        sandbox.write("plan.csv", table);
        sandbox.ok("ingest runs --pattern {config}/{instance}/{repeat}.csv --runs plan.csv");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// By their paths below `folder`, with their content.
    pub fn files_below(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files_below(&self.path(folder))
    }

    /// A hotspots report of functions in the module `app`.
    pub fn report(&self, name: &str, times: &[(&str, f64)]) {
        let rows: String =
            times.iter().map(|(function, time)| format!("\"{function}\",{time},app\n")).collect();
        self.write(name, format!("Function,CPU Time,Module\n{rows}"));
    }

    /// `line` is split into words as a shell would, but nothing in it is expanded.
    pub fn command(&self, line: &str) -> Command {
        self.program(Path::new(env!("CARGO_BIN_EXE_hotspotdb")), line)
    }

    pub fn program(&self, program: &Path, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        for variable in ["HOTSPOTDB", "HOTSPOTDB_CATEGORIES", "HOTSPOTDB_LOCK_TIMEOUT", "COLUMNS"] {
            command.env_remove(variable);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(self.start(line), line)
    }

    /// Runs each line where the folder and its database cannot be written. Root may write anything,
    /// so it runs a copy of the binary as nobody.
    #[cfg(unix)]
    pub fn run_read_only<const N: usize>(&self, lines: [&str; N]) -> [Outcome; N] {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        use std::os::unix::process::CommandExt;
        let binary = self.path("hotspotdb");
        // A file that another test's child holds open for writing cannot be run, so `cp` writes it.
        let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_hotspotdb")).arg(&binary).status();
        assert!(copied.unwrap().success());
        let set_mode =
            |name, mode| fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode));
        if self.path("hotspots.db").exists() {
            set_mode("hotspots.db", 0o444).unwrap();
        }
        set_mode("", 0o555).unwrap();
        let outcomes = lines.map(|line| {
            let mut command = self.program(&binary, line);
            if binary.metadata().unwrap().uid() == 0 {
                command.uid(65534);
            }
            Outcome::of(command.spawn().unwrap(), line)
        });
        set_mode("", 0o755).unwrap();
        outcomes
    }

    pub fn run_with_input(&self, line: &str, input: &str) -> Outcome {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Outcome::of(child, line)
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        self.run(line).exits(0)
    }

    #[track_caller]
    pub fn fails(&self, line: &str) -> Outcome {
        self.run(line).exits(1)
    }

    #[track_caller]
    pub fn query(&self, line: &str) -> Rows {
        let Outcome { stdout, stderr, .. } = self.ok(&format!("query {line} --format json"));
        Rows { rows: serde_json::from_str(&stdout).unwrap(), notes: stderr }
    }

    /// The rows of `sql` as `a|b`, joined by spaces, read without any of hotspotdb's functions.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        use rusqlite::types::Value::{Integer, Real, Text};
        let connection = self.connection();
        let mut statement = connection.prepare(sql).unwrap();
        let width = statement.column_count();
        let cell = |value| match value {
            Integer(value) => value.to_string(),
            Real(value) => format!("{value:.8e}").parse::<f64>().unwrap().to_string(),
            Text(text) => text,
            _ => "NULL".to_owned(),
        };
        let row = |row: &rusqlite::Row<'_>| {
            Ok((0..width).map(|column| cell(row.get_unwrap(column))).collect::<Vec<_>>().join("|"))
        };
        statement.query_map([], row).unwrap().map(Result::unwrap).collect::<Vec<_>>().join(" ")
    }

    pub fn connection(&self) -> Connection {
        Connection::open(self.path("hotspots.db")).unwrap()
    }
}

impl Outcome {
    pub fn of(child: Child, command: &str) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { command: command.to_owned(), status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status,
            Some(status),
            "hotspotdb {}\n{}{}",
            self.command,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let Self { command, stdout, .. } = &self;
        assert!(stdout.contains(text), "hotspotdb {command} does not print `{text}`:\n{stdout}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "hotspotdb {} does not say `{text}`:\n{}",
            self.command,
            self.stderr
        );
        self
    }
}

impl Rows {
    /// A column's values, joined by spaces.
    pub fn column(&self, name: &str) -> String {
        let text =
            |row: &Value| row[name].as_str().map_or_else(|| row[name].to_string(), str::to_owned);
        self.rows.iter().map(text).collect::<Vec<_>>().join(" ")
    }

    /// The first row in which some column is `key`.
    #[track_caller]
    pub fn row(&self, key: &str) -> &Value {
        let row = self
            .rows
            .iter()
            .find(|row| row.as_object().unwrap().values().any(|value| value == key));
        row.unwrap_or_else(|| panic!("no row has {key}: {:#?}", self.rows))
    }

    #[track_caller]
    pub fn number(&self, key: &str, column: &str) -> f64 {
        self.row(key)[column]
            .as_f64()
            .unwrap_or_else(|| panic!("{column} is no number in {}", self.row(key)))
    }

    #[track_caller]
    pub fn noting(self, text: &str) -> Self {
        assert!(self.notes.contains(text), "no note says `{text}`:\n{}", self.notes);
        self
    }
}
