//! VTune cannot be installed everywhere, so a script stands in for it.

use super::{BY_RUN, executable, text, with_scripts};
use crate::sandbox::{Outcome, Sandbox};

/// Like VTune, it takes its time and hides the exit code.
const STAND_IN: &str = r#"#!/bin/sh
case "$1 $2" in
    -collect*)
        while [ "$1" != -- ]; do [ "$1" = -r ] && mkdir "$2"; printf '%s ' "$1" >> flags; shift; done
        shift; "$@"; sleep 1 ;;
    *summary) printf 'Hierarchy Level,Metric Name,Metric Value\n0,Elapsed Time,400\n' ;;
    *hotspots) printf 'Function,CPU Time,Module\nf,3.0,app\n' ;;
    *) echo "vtune: Error: no such data" >&2; exit 2 ;;
esac
"#;

fn record(sandbox: &Sandbox, vtune: &str, flags: &str) -> Outcome {
    executable(sandbox, "bin/vtune", vtune);
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let line = format!("record {flags} --profiler vtune -- sh");
    Outcome::of(sandbox.command(&line).env("PATH", path).spawn().unwrap(), &line)
}

#[test]
fn the_status_and_the_times_are_the_programs_and_a_timeout_keeps_its_profile() {
    let sandbox = with_scripts(&[("a", "echo hello; exit 10"), ("b", "sleep 600")]);
    record(&sandbox, STAND_IN, "a b --ok-exit 10 --timeout 2").exits(0).prints("100.0%");

    assert_eq!(
        sandbox.sql(&format!("SELECT status, exit_code, elapsed_time < 400, cpu_time {BY_RUN}")),
        "ok|10|1|3 timeout|NULL|1|3"
    );
    assert!(
        text(&sandbox, "flags")
            .starts_with("-collect hotspots -return-app-exitcode -data-limit=0 -r")
    );
    assert_eq!(text(&sandbox, "results/default/a/1/stdout.txt"), "hello\n");
    assert!(!sandbox.path("results/default/a/1/vtune").exists());
}

#[test]
fn a_report_that_fails_leaves_a_warning_and_the_raw_result() {
    let sandbox = with_scripts(&[("a", "")]);
    record(&sandbox, STAND_IN, "a --stacks --analysis uarch-exploration")
        .exits(0)
        .says("no top-down report");

    assert!(
        text(&sandbox, "flags")
            .starts_with("-collect uarch-exploration -knob enable-stack-collection=true")
    );
    assert!(sandbox.path("results/default/a/1/vtune").exists());
}

#[test]
fn vtunes_own_failure_is_no_failed_run() {
    let sandbox = with_scripts(&[("a", "")]);
    let refusing = "#!/bin/sh\necho 'vtune: Error: ptrace is limited' >&2; exit 1\n";
    record(&sandbox, refusing, "a").exits(1).says("ptrace is limited");
    assert!(!sandbox.path("results/default").exists());
}
