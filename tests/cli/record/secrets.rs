//! Passwords in the command that `record` runs.

use super::{text, with_scripts};
use crate::page::page;
use crate::secrets::SECRET;

fn command(flags: &str, password: &str) -> String {
    format!("record a --profiler none {flags} -- env DB_PASSWORD={password} sh")
}

#[test]
fn the_program_gets_the_secret_and_nothing_stored_has_it() {
    let sandbox = with_scripts(&[("a", "echo $DB_PASSWORD > got; echo as $DB_PASSWORD; env >&2")]);
    let planned = sandbox.ok(&command("--dry-run", SECRET));
    let recorded = sandbox.ok(&command("", SECRET));

    assert_eq!(text(&sandbox, "got").trim(), SECRET);
    assert!(![planned.stdout, recorded.stdout, recorded.stderr].concat().contains(SECRET));
    assert_eq!(text(&sandbox, "results/default/a/1/stdout.txt"), "as ***\n");
    assert_eq!(sandbox.files_with_secret("results"), [""; 0]);
    assert_eq!(
        sandbox.sql("SELECT value FROM tags WHERE name = 'command'"),
        "env 'DB_PASSWORD=***' sh a"
    );
    sandbox.assert_keeps_no_secret();
    assert!(!page(&sandbox, "").data.to_string().contains("DB_PASSWORD"));
}

#[test]
fn resuming_notices_that_only_the_secret_has_changed() {
    let sandbox = with_scripts(&[("a", "printf a >> log")]);
    sandbox.ok(&command("", SECRET));
    sandbox.ok(&command("", SECRET));
    let refusal = sandbox.fails(&command("", "other7pw")).says("another command").stderr;

    assert!(!refusal.contains(SECRET) && !refusal.contains("other7pw"), "{refusal}");
    assert_eq!(text(&sandbox, "log"), "a");
}

#[test]
fn secrets_that_are_a_factors_values_give_configs_of_their_own() {
    let sandbox = with_scripts(&[("a", "echo $DB_PASSWORD >> got")]);
    sandbox.ok(&command(&format!("--param login={SECRET},other7pw"), "{login}"));

    assert_eq!(text(&sandbox, "got"), format!("{SECRET}\nother7pw\n"));
    assert_eq!(sandbox.sql("SELECT count(DISTINCT config) FROM runs"), "2");
    assert_eq!(sandbox.files_with_secret("results"), [""; 0]);
    sandbox.assert_keeps_no_secret();
}
