//! `rename`, and that it lasts.

use itertools::Itertools;

use crate::sandbox::{Sandbox, assert_close};

const RUNS: &str = "SELECT instance, config, cpu_time FROM runs ORDER BY 1, 2";
const FEATURES: &str = "SELECT instance, value FROM features ORDER BY 1";

fn with_tables() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.report("r/a.csv", &[("f", 1.0)]);
    sandbox.report("r/b.csv", &[("f", 2.0)]);
    sandbox.write("r/features.csv", "instance,size\nsets/a.cnf,10\nb,20\n");
    sandbox.write("runs.csv", "instance,config,status\na.cnf,Default,timeout\nc,default,failed\n");
    sandbox.ok("ingest r --runs runs.csv");
    sandbox
}

#[test]
fn new_names_last_through_changed_files_tables_and_a_rebuild() {
    let sandbox = with_tables();
    sandbox.ok("rename --instance a rye").says("in 1 run");
    sandbox.ok("rename --config default base").says("in 3 runs");
    assert_eq!(sandbox.sql(FEATURES), "b|20 rye|10");

    sandbox.report("r/a.csv", &[("f", 5.0)]);
    sandbox.write("r/features.csv", "instance,size\na,11\nb,20\n");
    sandbox.ok("ingest r --runs runs.csv").says("`a` as `rye`");
    sandbox.ok("rebuild");
    assert_eq!(sandbox.sql(RUNS), "b|base|2 c|base|NULL rye|base|5");
    assert_eq!(sandbox.sql("SELECT status FROM runs WHERE instance = 'rye'"), "timeout");
    assert_eq!(sandbox.sql(FEATURES), "b|20 rye|11");
}

#[test]
fn renaming_back_frees_the_name() {
    let sandbox = with_tables();
    for names in ["a x", "x y", "y a"] {
        sandbox.ok(&format!("rename --instance {names}"));
    }
    sandbox.report("r/x.csv", &[("f", 3.0)]);
    sandbox.ok("ingest r");
    assert_eq!(sandbox.sql(RUNS), "a|default|1 b|default|2 c|default|NULL x|default|3");
    assert_eq!(sandbox.sql(FEATURES), "a|10 b|20");
}

#[test]
fn a_name_that_is_unknown_or_taken_changes_nothing() {
    let sandbox = with_tables();
    sandbox.ok("rename --instance a rye");
    sandbox.fails("rename --instance rey x").says("did you mean `rye`");
    sandbox.fails("rename --instance rye b").says("exists already");
    sandbox.fails("rename --instance b a").says("is not free");
    sandbox.fails("rename --instance a x").says("already renamed to `rye`");
    sandbox.run("rename --instance b").exits(2);
    assert_eq!(sandbox.sql(RUNS), "b|default|2 c|default|NULL rye|default|1");
}

#[test]
fn a_tag_follows_the_factor_in_a_new_name() {
    let sandbox = Sandbox::new();
    sandbox.report("r/odl/a.csv", &[("f", 1.0)]);
    for command in
        ["ingest r --pattern {build}/{instance}.csv", "rename --config build=odl build=old"]
    {
        sandbox.ok(command);
    }
    sandbox.ok("ingest r --pattern {build}/{instance}.csv");
    sandbox.ok("rebuild");
    assert_eq!(
        sandbox.sql("SELECT config, value FROM runs JOIN tags USING (run_id)"),
        "build=old|old"
    );
}

#[test]
fn shards_merge_to_the_same_names_in_any_order() {
    let sandbox = with_tables();
    sandbox.report("other/a.csv", &[("f", 7.0)]);
    sandbox.ok("--db plain.db ingest r");
    sandbox.ok("--db renamed.db ingest r");
    sandbox.ok("--db renamed.db rename --instance a rye");
    sandbox.ok("--db other.db ingest other --config new");
    sandbox.ok("--db other.db rename --config new next");
    for shards in ["plain.db", "renamed.db", "other.db"].iter().permutations(3) {
        std::fs::remove_file(sandbox.path("hotspots.db")).unwrap();
        sandbox.ok(&format!("merge {} plain.db", shards.iter().join(" ")));
        sandbox.ok("ingest r");
        assert_eq!(sandbox.sql(RUNS), "b|default|2 rye|default|1 rye|next|7");
        assert_eq!(sandbox.sql(FEATURES), "b|20 rye|10");
    }

    // A shard from before the rename was undone does not bring it back.
    sandbox.ok("rename --instance rye a");
    sandbox.ok("merge renamed.db").says("0 reports added");
    assert_eq!(sandbox.sql(RUNS), "a|default|1 a|next|7 b|default|2");

    sandbox.ok("--db plain.db rename --instance a oat");
    sandbox.fails("--db plain.db merge renamed.db").says("renamed to both rye and oat");
}

#[test]
fn a_config_is_found_by_its_factors_before_and_after_it_gets_a_plain_name() {
    let sandbox = Sandbox::new();
    let rows = "a,old,1,8\na,old,2,4\na,new,1,4\na,new,2,2\n";
    sandbox.write("runs.csv", format!("instance,build,threads,elapsed\n{rows}"));
    sandbox.ok("ingest --runs runs.csv --factors build,threads");
    sandbox.fails("rename --config old baseline").says("selects several configs");
    sandbox.ok("rename --config threads=1,build=old baseline").says("`build=old,threads=1`");
    let total = sandbox.query("compare --base old --new new");
    assert_eq!(total.column("n"), "2");
    assert_close(total.number("(total)", "ratio"), 0.5);
    let selected = sandbox.query("'SELECT config FROM runs ORDER BY 1' --config old");
    assert_eq!(selected.column("config"), "baseline build=old,threads=2");

    let sandbox = Sandbox::with_times(["build=old a 9", "build=new a 5"]);
    sandbox.ok("rename --config old baseline");
    for base in ["old", "build=old", "baseline"] {
        sandbox.ok(&format!("query compare --base {base} --new new"));
        sandbox.ok(&format!("report --base {base} --new new --output page.html"));
    }
}
