//! The features and tags that `record` gives, and the renames and exclusions that it keeps.

use super::{record, text, with_scripts};
use crate::sandbox::{Sandbox, assert_close};

const FEATURES: &str = "SELECT instance, name, value FROM features ORDER BY 1, 2";

/// The scripts have 4, 6 and 1 bytes.
fn in_two_folders() -> Sandbox {
    with_scripts(&[("in/php/a", "true"), ("in/php/b", "exit 0"), ("in/miter/x/c", ":")])
}

fn load_anew(sandbox: &Sandbox, path: &str) {
    std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
    sandbox.ok(&format!("ingest {path}"));
}

#[test]
fn folder_is_below_the_common_folder_of_all_inputs_so_far() {
    let sandbox = in_two_folders();
    sandbox.ok(&record("in/php/a in/php/b"));
    assert_eq!(sandbox.sql(FEATURES), "a|input_bytes|4 b|input_bytes|6");

    sandbox.ok(&format!("--db shard.db {}", record("in/miter/x/c --output other")));
    sandbox.ok("merge shard.db");
    let folders = "SELECT instance, value FROM features WHERE name = 'folder' ORDER BY 1";
    assert_eq!(sandbox.sql(folders), "a|php b|php c|miter/x");
    load_anew(&sandbox, "results other");
    assert_eq!(sandbox.sql(folders), "a|php b|php c|miter/x");
}

#[test]
fn a_users_feature_or_tag_replaces_an_automatic_feature_as_a_whole() {
    let sandbox = in_two_folders();
    sandbox.write("mine.csv", "instance,Folder\na,mine\n");
    sandbox.ok(&record("in/php/a in/php/b in/miter/x/c"));
    sandbox.ok("features mine.csv");
    sandbox.ok(&record("in/php/a in/php/b in/miter/x/c --tag input_bytes=7"));
    assert_eq!(sandbox.sql(FEATURES), "a|Folder|mine");
}

#[test]
fn features_and_tags_reach_earlier_runs_and_stay_in_the_folder() {
    let sandbox = with_scripts(&[("a", "echo a >> ran"), ("b", "echo b >> ran")]);
    sandbox.write("first.csv", "instance;size;kind\na.sh;1,5;x\nb;2;y\n");
    sandbox.write("second.csv", "instance,kind\na,z\n");
    sandbox.ok(&record("a b"));
    sandbox.ok(&record("a b --features first.csv --tag commit=1.10 --tag password=hunter22"));
    sandbox.ok(&record("a b --features second.csv")).says("has no row for 1 instance: b");
    assert_eq!(text(&sandbox, "ran"), "a\nb\n");

    let given =
        "SELECT instance, value FROM features WHERE name IN ('size', 'kind') ORDER BY 1, name";
    for path in ["", "results", "results/default"] {
        if !path.is_empty() {
            load_anew(&sandbox, path);
        }
        assert_eq!(sandbox.sql(given), "a|z a|1.5 b|y b|2", "{path}");
        assert_eq!(sandbox.sql("SELECT text FROM tags WHERE name = 'commit'"), "1.10 1.10");
    }
    assert!(!text(&sandbox, "results/default/a/1/hotspotdb-run.json").contains("hunter22"));
    sandbox.run(&record("a --tag host=x")).exits(2);
    sandbox.fails(&record("a --features absent.csv --config other"));
    assert!(!sandbox.path("results/other").exists());
}

#[test]
fn an_extracted_number_is_a_feature_by_its_mean_over_the_repeats() {
    let sandbox = Sandbox::new();
    for size in [10, 20, 40, 80] {
        // The repeats print one less and one more than the size.
        let script = format!("echo size $(({size} + 2 * $1 - 3)) work {}", size * size);
        sandbox.write(&format!("p{size}"), script);
    }
    let flags = "--repeats 2 --extract 'size=size (\\d+)' --extract 'work=work (\\d+)'";
    sandbox.ok(&format!("{} {{input}} {{repeat}}", record(&format!("p10 p20 p40 p80 {flags}"))));
    let fit = sandbox.query("scaling --feature size --metric work");
    assert_close(fit.number("(total)", "exponent"), 2.0);
}

#[test]
fn recording_goes_on_after_a_rename_and_an_exclusion() {
    let sandbox = with_scripts(&[("a", "echo a >> ran"), ("b", "exit 3"), ("c", "true")]);
    sandbox.fails(&record("a b"));
    for command in
        ["rename --instance a rye", "rename --config default base", "exclude --instance b"]
    {
        sandbox.ok(command);
    }
    sandbox.ok(&record("a b c")).says("2 ok, 1 excluded; 2 runs were there already");
    sandbox.ok("ingest results --dry-run --format csv").prints(",rye,base,");
    sandbox.ok("rename --config base default");
    sandbox.ok(&record("a b c --replace"));
    sandbox.ok("rename --config default base");
    assert_eq!(text(&sandbox, "ran"), "a\na\n");
    assert_eq!(sandbox.sql("SELECT instance, config FROM runs ORDER BY 1"), "c|base rye|base");
    assert_eq!(sandbox.sql(FEATURES), "c|input_bytes|4 rye|input_bytes|13");
    sandbox.fails("record c --output other --profiler none -- sh -e").says("another command");
}

#[test]
fn replacing_never_reaches_runs_that_were_put_aside_under_another_name() {
    const STARTS: &str =
        "SELECT value FROM tags JOIN runs USING (run_id) WHERE name = 'started' AND config = 'v1'";
    let sandbox = with_scripts(&[("a", "true")]);
    sandbox.ok(&record("a"));
    sandbox.ok("rename --config default v1");
    let baseline = sandbox.sql(STARTS);
    for folder in ["results", "elsewhere"] {
        let next = |flags: &str| format!("{} -e", record(&format!("a -o {folder} {flags}")));
        let refused = sandbox.fails(&next("")).says("the config `v1` has runs of another command");
        assert!(!refused.stderr.contains("--replace"));
        sandbox.fails(&next("--replace")).says("drop runs of the config `v1`");
    }
    sandbox.fails(&record("a --replace")).says("rename --config v1 default");
    sandbox.ok(&record("a --config v2"));

    sandbox.ok("rename --instance a first");
    sandbox.write("a", "true; true");
    sandbox.fails(&record("a --config v2 --replace")).says("drop runs of the instance `first`");
    assert_eq!(sandbox.sql(STARTS), baseline);
    assert_eq!(sandbox.sql("SELECT instance, config FROM runs ORDER BY 2"), "first|v1 first|v2");
}

#[test]
fn copies_that_differ_only_in_tags_merge_unless_a_tag_has_two_values() {
    let sandbox = with_scripts(&[("a", "true")]);
    for (copy, flags) in [("0.db", ""), ("1.db", "--tag m=a"), ("2.db", "--tag m=b")] {
        sandbox.ok(&record(&format!("a {flags}")));
        sandbox.write(copy, sandbox.read("hotspots.db"));
    }
    for order in ["0.db 1.db", "1.db 0.db"] {
        std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
        sandbox
            .fails(&format!("merge {order} 2.db"))
            .says("tag `m` of a (config default, repeat 1) is `a` in 1.db and `b` in 2.db");
        sandbox.ok(&format!("merge {order}")).says("1 report added, 1 unchanged");
        assert_eq!(sandbox.sql("SELECT value FROM tags WHERE name = 'm'"), "a");
    }
    sandbox.fails("merge 2.db").says("`a` in hotspots.db and `b` in 2.db");
    sandbox.ok(&record("a --replace"));
    sandbox.fails("merge 0.db").says("different numbers in hotspots.db and 0.db, both from");
}
