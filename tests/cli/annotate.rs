//! A function's source with its shares, and where that text comes from.

use std::fs;

use itertools::Itertools;

use crate::page::page;
use crate::sampled::{Build, checksum};
use crate::sandbox::{Outcome, Rows, Sandbox};

const TEXT: &str = "void fire() {\n  burn();\n}\nvoid bake() {\n  fire();\n  cool();\n}\n";
const KEPT: Build<'_> = Build { text: Some(TEXT), ..Build::DEFAULT };

/// The rows as `a|b`, joined by spaces, with numbers to three decimals and NULL as nothing.
fn cells(rows: &Rows, columns: &str) -> String {
    let cell = |value: &serde_json::Value| match value.as_f64() {
        Some(number) => ((number * 1e3).round() / 1e3).to_string(),
        None => value.as_str().unwrap_or_default().trim().to_owned(),
    };
    rows.rows.iter().map(|row| columns.split(' ').map(|name| cell(&row[name])).join("|")).join(" ")
}

fn one_run(build: Build<'_>, stacks: &[(&str, f64)]) -> Sandbox {
    let sandbox = Sandbox::new();
    build.record(&sandbox, "a", stacks);
    sandbox.ok("ingest results");
    sandbox
}

#[test]
fn a_line_includes_what_is_inlined_there_and_is_averaged_as_top_is() {
    let sandbox = Sandbox::new();
    KEPT.record(&sandbox, "a", &[("bake:5>fire:2", 6.0), ("bake:5", 2.0), ("bake;cool:9", 2.0)]);
    KEPT.record_repeat(&sandbox, "a", 2, &[("bake:5>fire:2", 4.0), ("bake:6", 4.0), ("bake", 2.0)]);
    KEPT.record(&sandbox, "b", &[("roast:8>fire:2", 10.0), ("fire.part.0:1", 40.0)]);
    sandbox.ok("ingest results");

    // Line 5 has ((80% + 40%) / 2 repeats + 0%) / 2 instances. The last row has no line.
    let bake = sandbox.query("annotate --function bake --context 1");
    assert_eq!(
        cells(&bake, "line mean_share seen_in source inlines"),
        "4|||void bake() {| 5|0.3|1|fire();|fire 6|0.1|1|cool();| 7|||}| |0.05|1||"
    );
    assert_eq!(bake.rows[1]["source"], "  fire();");
    let hottest = sandbox.query("annotate --function bake --limit 2").noting("the hottest 2 rows");
    assert_eq!(hottest.column("line"), "5 6");
    let fire = sandbox.query("annotate --function fire --context 0");
    assert_eq!(cells(&fire, "line mean_share seen_in"), "1|0.4|1 2|0.35|2");
    sandbox.fails("query annotate --function absent").says("no function");
}

#[test]
fn a_function_that_is_inlined_in_itself_counts_once_at_a_line() {
    let sandbox =
        one_run(KEPT, &[("walk:2>walk:2>walk:2", 5.0), ("walk:2>walk:3", 3.0), ("main:9", 2.0)]);
    let rows = sandbox.query("annotate --function walk --context 0");
    assert_eq!(cells(&rows, "line mean_share"), "2|0.8 3|0.3");
}

#[test]
fn a_table_reaches_the_hot_loop_and_shows_source_as_text() {
    let text = "x;\n".repeat(40) + "\tfor (i = 0; i < n; i++) \u{1b}[2J" + &" work();".repeat(40);
    let places = (1..=41).map(|line| format!("bake:{line}")).collect_vec();
    let stacks = places.iter().map(|place| (place.as_str(), 1.0)).collect_vec();
    let sandbox = one_run(Build { text: Some(&text), ..KEPT }, &stacks);
    sandbox
        .ok("query annotate --function bake")
        .prints("    for (i = 0; i < n; i++) \\u{1b}[2J work();");
}

#[test]
fn text_is_shown_only_if_it_matches_its_checksum() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("work/k.c").display().to_string();
    Build { path: Some(&path), ..KEPT }.record(&sandbox, "a", &[("bake:5>fire:2", 1.0)]);
    sandbox.ok("ingest results");
    let texts = |flags: &str| {
        let questions = ["lines", "annotate --function fire --context 0"];
        questions.map(|question| cells(&sandbox.query(&format!("{question} {flags}")), "source"))
    };
    assert_eq!(texts(""), ["burn();"; 2]);
    assert!(page(&sandbox, "").data["profiles"]["texts"][0].is_null());
    assert_eq!(page(&sandbox, "--source").data["profiles"]["texts"][0], "burn();");

    fs::rename(sandbox.path("results"), sandbox.path("moved")).unwrap();
    assert_eq!(texts("--source moved"), ["burn();"; 2]);
    sandbox.write("work/k.c", TEXT);
    assert_eq!(texts(""), ["burn();"; 2]);

    for changed in ["work/k.c".to_owned(), format!("results/.sources/{}", checksum(TEXT))] {
        sandbox.write(&changed, TEXT.replace("burn", "edit"));
    }
    assert_eq!(texts("--source work"), [""; 2]);
    assert!(page(&sandbox, "--source work").data["profiles"]["texts"][0].is_null());
    sandbox.query("lines").noting("`k.c` (changed or moved");
    sandbox.write("work/old/k.c", TEXT);
    assert_eq!(texts("--source work"), ["burn();"; 2]);
}

#[test]
fn without_a_checksum_only_the_given_folder_has_text() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("work/k.c").display().to_string();
    sandbox.write("work/k.c", TEXT);
    Build { path: Some(&path), ..Build::DEFAULT }.record(&sandbox, "a", &[("fire:2", 1.0)]);
    sandbox.ok("ingest results");
    let bare = sandbox.query("annotate --function fire").noting("needs --source");
    assert_eq!(cells(&bare, "line source"), "2|");
    assert_eq!(
        cells(&sandbox.query("annotate --function fire --source work --context 0"), "source"),
        "burn();"
    );
}

#[test]
fn a_file_that_was_edited_during_a_campaign_is_still_one_version() {
    let sandbox = one_run(KEPT, &[("fire:2", 1.0)]);
    Build::DEFAULT.record(&sandbox, "b", &[("fire:2", 1.0)]);
    sandbox.ok("ingest results");
    let rows = sandbox.query("annotate --function fire --context 0");
    assert_eq!(cells(&rows, "mean_share seen_in source"), "1|2|burn();");
}

#[test]
fn two_builds_are_aligned_by_their_text_and_never_pooled() {
    let sandbox = Sandbox::new();
    let edited = format!("// new\n{}", TEXT.replace("cool", "chill"));
    let new = Build { config: "new", path: Some("/other/k.c"), text: Some(&edited) };
    KEPT.record(&sandbox, "a", &[("bake:5", 6.0), ("bake:6", 4.0)]);
    KEPT.record(&sandbox, "only", &[("bake:5", 1.0)]);
    new.record(&sandbox, "a", &[("bake:6", 9.0), ("bake:7", 1.0)]);
    sandbox.ok("ingest results");

    let (question, columns) = (
        "annotate --function bake --base default --new new --context 0",
        "base_line base_share line mean_share source",
    );
    let rows = sandbox.query(question).noting("no counterpart on the other side (only)");
    assert_eq!(cells(&rows, columns), "5|0.6|6|0.9|fire(); 6|0.4|||cool(); ||7|0.1|chill();");
    sandbox.fails("query annotate --function bake").says("different versions of `k.c`");
    sandbox.fails("query annotate --function bake --base default").says("--new");

    fs::remove_file(sandbox.path(&format!("results/.sources/{}", checksum(TEXT)))).unwrap();
    let rows = sandbox.query(question).noting("listed apart");
    assert_eq!(cells(&rows, columns), "5|0.6||| 6|0.4||| ||6|0.9|fire(); ||7|0.1|chill();");
}

#[test]
fn one_version_is_aligned_without_its_text_and_two_have_their_own_lines() {
    let sandbox = one_run(KEPT, &[("bake:5", 1.0)]);
    Build { config: "copy", path: Some("/other/k.c"), ..KEPT }.record(
        &sandbox,
        "a",
        &[("bake:6", 1.0)],
    );
    Build { config: "edited", text: Some("\n\n\n\nother();\n"), ..KEPT }.record(
        &sandbox,
        "a",
        &[("bake:5", 1.0)],
    );
    sandbox.ok("ingest results");
    let lines = sandbox.query("lines --where \"config <> 'copy'\"");
    assert_eq!(
        cells(&lines, "line mean_share source").split(' ').sorted().join(" "),
        "5|0.5|fire(); 5|0.5|other();"
    );

    fs::remove_dir_all(sandbox.path("results")).unwrap();
    let rows = sandbox.query("annotate --function bake --base default --new copy");
    assert_eq!(cells(&rows, "base_line base_share line mean_share"), "5|1|5|0 6|0|6|1");
}

#[test]
fn reports_by_source_line_give_each_line_its_own_time() {
    let header = "Function,Source File,Source Line,CPU Time";
    let sandbox =
        Sandbox::with_report(format!("{header}\nbake,k.c,6,1\nbake,k.c,5,6\nfire,k.c,2,3\n"));
    let rows = sandbox.query("annotate --function bake").noting("only its own instructions");
    assert_eq!(cells(&rows, "line mean_share"), "5|0.6 6|0.1");

    sandbox.write("z", format!("{header}\nbake,k.c,5,1\n"));
    sandbox.ok("ingest z --config another");
    sandbox.fails("query annotate --function bake").says("may have different versions");

    KEPT.record(&sandbox, "a", &[("bake:5>fire:2", 1.0)]);
    sandbox.ok("ingest results");
    let rows =
        sandbox.query("annotate --function bake --context 0").noting("with no inlined frames");
    assert_eq!(cells(&rows, "line mean_share"), "5|1");
}

#[test]
fn source_gets_the_width_of_a_narrow_terminal() {
    let line = "  for (clause = *head_of_the_watch_list; clause; clause = next)";
    let text = format!("void fire() {{\n  burn();\n}}\nvoid bake() {{\n{line}\n}}\n");
    let sandbox =
        one_run(Build { text: Some(&text), ..Build::DEFAULT }, &[("main;bake:5>fire:2", 6.0)]);
    let command = "query annotate --function bake";
    let child = sandbox.command(command).env("COLUMNS", "84").spawn().unwrap();
    let table = Outcome::of(child, command).prints(line).prints("↳ inlines: fire").stdout;
    assert_eq!(table.matches(".c").count(), 1, "{table}");
}
