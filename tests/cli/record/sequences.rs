//! Seeded sequences of commands and interruptions, in a folder with someone else's files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{send, wait_until, with_scripts};
use crate::properties::seeded;
use crate::sandbox::{Outcome, Sandbox};

const INSTANCES: [&str; 3] = ["a", "b", "c"];
const CONFIGS: [&str; 2] = ["old", "new"];
const FOLDERS: [&str; 12] = [
    "results",
    "results/old",
    "results/old/a",
    "results/old/a/1",
    "results/old/b/1/deep",
    "results/new/b/1",
    "results/new/c/1",
    "results/.unfinished/x/run",
    "results/.replaced/old/a/1",
    "results/.replacing",
    "out",
    "out/runs",
];
const NAMES: [&str; 5] = ["notes.txt", "stdout.txt", "perf.txt", ".hidden", "old.json"];
/// The instance that the file `hang` names never ends, and `c` fails.
const PROGRAM: &str = r#"test ! -e hang-$1 || { touch up; sleep 600; }; test $1 != c"#;

#[derive(Debug, Clone)]
enum Step {
    Scatter { folder: &'static str, name: &'static str },
    Record(Recording),
    Forget { flag: &'static str, name: &'static str },
    Other(&'static str),
}

#[derive(Debug, Clone)]
struct Recording {
    instances: Vec<&'static str>,
    config: &'static str,
    flag: &'static str,
    shell: &'static str,
    /// The signal, and the instance during whose run it comes.
    interruption: Option<(&'static str, &'static str)>,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let recording = (
        proptest::sample::subsequence(&INSTANCES, 1..=3),
        select(&CONFIGS),
        select(&["", "--retry", "--replace"]),
        select(&["sh", "sh", "sh -u"]),
        proptest::option::weighted(0.3, (select(&["TERM", "KILL"]), select(&INSTANCES))),
    );
    let others = [
        "ingest results",
        "ingest results --db shard.db",
        "merge shard.db",
        "export parquet out",
        "report --output shard.db",
        "rebuild",
    ];
    let step = prop_oneof![
        4 => (select(&FOLDERS), select(&NAMES)).prop_map(|(folder, name)| Step::Scatter { folder, name }),
        5 => recording.prop_map(|(instances, config, flag, shell, interruption)| {
            Step::Record(Recording { instances, config, flag, shell, interruption })
        }),
        1 => select(&[("instance", "a"), ("config", "new")]).prop_map(|(flag, name)| Step::Forget { flag, name }),
        3 => select(others.to_vec()).prop_map(Step::Other),
    ];
    vec(step, 10..20)
}

impl Recording {
    fn run(&self, sandbox: &Sandbox) {
        let Self { instances, config, flag, shell, interruption } = self;
        let inputs = instances.join(" ");
        let line =
            format!("record {inputs} --config {config} {flag} --profiler none -- {shell} program");
        let Some((signal, instance)) = interruption else {
            return assert_no_crash(&sandbox.run(&line));
        };
        sandbox.write(&format!("hang-{instance}"), "");
        let mut child = sandbox.start(&line);
        wait_until(|| sandbox.path("up").exists() || child.try_wait().unwrap().is_some());
        if fs::remove_file(sandbox.path("up")).is_ok() {
            send(sandbox, signal, child.id());
        }
        Outcome::of(child, &line);
        fs::remove_file(sandbox.path(&format!("hang-{instance}"))).unwrap();
    }
}

#[track_caller]
fn assert_no_crash(outcome: &Outcome) {
    assert!(matches!(outcome.status, Some(0 | 1)), "{}", outcome.stderr);
}

/// Each as its place, config and instance.
fn runs(sandbox: &Sandbox) -> BTreeSet<(&'static str, &'static str, &'static str)> {
    let stored = sandbox.run("query 'SELECT config, instance FROM runs' --format csv").stdout;
    let mut runs = BTreeSet::new();
    for (config, instance) in itertools::iproduct!(CONFIGS, INSTANCES) {
        if stored.contains(&format!("{config},{instance}\n")) {
            runs.insert(("database", config, instance));
        }
        if sandbox.path(&format!("results/{config}/{instance}/1/hotspotdb-run.json")).exists() {
            runs.insert(("folder", config, instance));
        }
    }
    runs
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn no_foreign_file_changes_and_no_run_goes_that_was_not_named(steps in steps()) {
        let sandbox = with_scripts(&[("a", ""), ("b", ""), ("c", ""), ("program", PROGRAM)]);
        sandbox.ok("record a b --config old --profiler none -- sh program");
        let (mut foreign_files, mut earlier_runs) = (BTreeMap::new(), runs(&sandbox));
        let mut replaced_configs = BTreeSet::new();
        for (number, step) in steps.iter().enumerate() {
            match step {
                Step::Scatter { folder, name } => {
                    let path = format!("{folder}/{name}");
                    if !sandbox.path(&path).exists() {
                        sandbox.write(&path, format!("mine {number}\n"));
                        foreign_files.insert(path, format!("mine {number}\n"));
                    }
                }
                Step::Record(recording) => {
                    recording.run(&sandbox);
                    // A later command may finish a replacement that was interrupted.
                    replaced_configs.extend((recording.flag == "--replace").then_some((recording.config, recording.shell)));
                }
                Step::Forget { flag, name } => assert_no_crash(&sandbox.run(&format!("forget --{flag} {name}"))),
                Step::Other(line) if line.starts_with("report") && !sandbox.path("shard.db").exists() => {}
                Step::Other(line) => assert_no_crash(&sandbox.run(line)),
            }

            for (path, content) in &foreign_files {
                prop_assert_eq!(fs::read_to_string(sandbox.path(path)).ok(), Some(content.clone()), "{}", path);
            }
            prop_assert!(fs::read(sandbox.path("shard.db")).map_or(true, |bytes| !bytes.starts_with(b"<")));
            let runs_now = runs(&sandbox);
            for &(place, config, instance) in earlier_runs.difference(&runs_now) {
                let was_named = match step {
                    Step::Forget { name, .. } => place == "database" && [config, instance].contains(name),
                    Step::Record(recording) => recording.config == config && replaced_configs.contains(&(config, recording.shell)),
                    _ => false,
                };
                prop_assert!(was_named, "step {number} removed {config}/{instance} from the {place}");
            }
            earlier_runs = runs_now;
        }
    }
}
