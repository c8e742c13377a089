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

#[test]
fn a_setting_with_a_doubtful_name_stays_a_factor() {
    let sandbox = with_scripts(&[("a", "echo $*")]);
    let factors = "--param max_token=1024 --param token=word";
    sandbox.ok(&format!(
        "record a {factors} --profiler none -- sh {{input}} --token={{token}} {{max_token}}"
    ));
    assert_eq!(sandbox.sql("SELECT config FROM runs"), "max_token=1024,token=word");
}

#[test]
fn a_secret_inside_a_shell_line_or_a_short_one_is_masked_and_the_command_resumes() {
    let sandbox = with_scripts(&[("a", "")]);
    let script = format!(r#"export "DB_PASSWORD={SECRET}"; printf a >> log; echo 123 "$@""#);
    let line = format!("record a --profiler none -- sh -c '{script}' {{input}} --password 123");
    sandbox.ok(&line).says("1 ok");
    sandbox.ok(&line);
    assert_eq!(text(&sandbox, "log"), "a");
    assert_eq!(text(&sandbox, "results/default/a/1/stdout.txt"), "123 --password ***\n");

    let refusal = sandbox.fails(&format!("record a --profiler none -- DB_PASSWORD={SECRET} sh"));
    assert!(!refusal.says("cannot start").stderr.contains(SECRET));
}

#[test]
fn a_folder_that_an_earlier_release_named_after_a_secret_is_renamed() {
    let sandbox = with_scripts(&[("a", "printf a >> log")]);
    let record =
        |url: &str| format!("record a --param db={url} --profiler none -- sh {{input}} {{db}}");
    sandbox.ok(&format!("--db other.db {}", record("URL")));
    let url = format!("pg://me:{SECRET}@host/db");
    let unmasked = text(&sandbox, "results/db=URL/a/1/hotspotdb-run.json").replace("URL", &url);
    std::fs::remove_dir_all(sandbox.path("results")).unwrap();
    let folder = format!("results/db={}", url.replace('/', "%2F"));
    sandbox.write(&format!("{folder}/a/1/hotspotdb-run.json"), unmasked);

    sandbox.ok("ingest results");
    sandbox.assert_keeps_no_secret();
    sandbox.ok(&record(&url)).says("1 ok");
    assert_eq!(text(&sandbox, "log"), "a");
    assert!(!sandbox.path(&folder).exists());
}
