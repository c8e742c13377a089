//! Passwords in other tools' reports and in users' tables. `record/secrets.rs` has those of `record`.

use std::fs;

use serde_json::json;

use crate::page::page;
use crate::sandbox::{Sandbox, fixture};

pub const SECRET: &str = "hunter2x9";

fn has_secret(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, SECRET.as_bytes()).is_some()
}

impl Sandbox {
    /// The files at or below `path` whose name or content has the secret.
    pub fn files_with_secret(&self, path: &str) -> Vec<String> {
        let files = self.files_below(path).into_iter();
        let telling = files.filter(|(name, bytes)| name.contains(SECRET) || has_secret(bytes));
        telling.map(|(name, _)| name).collect()
    }

    /// Checks an export, a merge and a page of `hotspots.db`.
    #[track_caller]
    pub fn assert_passes_on_no_secret(&self) {
        self.ok("export parquet exported");
        for view in self.path("exported").read_dir().unwrap() {
            let view = view.unwrap().file_name().into_string().unwrap();
            let rows = format!("{:?}", self.exported_rows("exported", &view));
            assert!(!rows.contains(SECRET), "{view}: {rows}");
        }
        self.ok("merge hotspots.db --db merged.db");
        assert!(!has_secret(&self.read("merged.db")));
        let page = page(self, "");
        assert!(!page.html.contains(SECRET) && !page.data.to_string().contains(SECRET));
    }

    #[track_caller]
    pub fn assert_keeps_no_secret(&self) {
        assert!(!has_secret(&self.read("hotspots.db")));
        self.assert_passes_on_no_secret();
    }
}

#[test]
fn a_command_in_a_profilers_report_is_masked() {
    for (path, argument) in [
        ("forms/vtune/summary.txt", "\"--mode: fast\""),
        ("forms/vtune/summary.csv", "\"--mode: fast\""),
        ("forms/perf/report-header.txt", "-n -t 6"),
    ] {
        let report = fs::read_to_string(fixture(path)).unwrap();
        assert!(report.contains(argument));
        let sandbox = Sandbox::with_report(report.replace(argument, &format!("--token {SECRET}")));
        assert_eq!(
            sandbox.sql("SELECT count(*) FROM tags WHERE value GLOB '*--token *[*][*][*]*'"),
            "1"
        );
        sandbox.assert_keeps_no_secret();
    }
}

#[test]
fn hyperfines_commands_stay_apart_without_their_secrets() {
    let benchmark = |password: &str, time: f64| json!({"command": format!("./app pg://me:{password}@db/a"), "times": [time]});
    let results = json!({"results": [benchmark(SECRET, 1.0), benchmark("other7pw", 2.0)]});
    let sandbox = Sandbox::with_report(results.to_string());

    let masked =
        "SELECT count(DISTINCT config) FROM runs WHERE config GLOB './app *pg://me:[*]*@db/a*'";
    assert_eq!(sandbox.sql(masked), "2");
    sandbox.assert_keeps_no_secret();
}

#[test]
fn tables_tags_and_the_lines_that_errors_quote_are_masked() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/a.csv", &[("f", 1.0)]);
    sandbox.write("runs/b.csv", format!("Function,CPU Time,Module\nf,API_TOKEN={SECRET},app\n"));
    sandbox.write("features.csv", format!("instance,source\na,https://me:{SECRET}@host/a\n"));
    sandbox.write("plan.csv", format!("instance,call\na,./app --password={SECRET}\n"));
    let flags = format!("--features features.csv --runs plan.csv --tag env=DB_PASSWORD={SECRET}");

    let errors = sandbox.fails(&format!("ingest runs {flags}")).stderr;

    assert!(!errors.contains(SECRET), "{errors}");
    assert_eq!(
        sandbox.sql("SELECT value FROM tags ORDER BY name"),
        "./app --password=*** DB_PASSWORD=***"
    );
    sandbox.assert_keeps_no_secret();
}
