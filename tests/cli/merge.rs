//! Shards, and removing runs.

use crate::sandbox::{Sandbox, fixture};

#[test]
fn shards_in_any_order_and_twice_answer_as_one_load_does() {
    let whole = Sandbox::solver();
    let sandbox = Sandbox::new();
    let [folder, runs, features] =
        ["solver", "solver/runs.csv", "solver/features.csv"].map(fixture);
    sandbox.ok(&format!("ingest '{folder}/default' --config default --db a.db --runs '{runs}'"));
    sandbox
        .ok(&format!("ingest '{folder}/plain' --config plain --db b.db --features '{features}'"));
    sandbox.ok("merge a.db b.db --db ab.db");
    sandbox.ok("merge b.db a.db b.db --db ba.db").says("32 unchanged");

    for question in [
        "top --limit 0 --where 'wall_s < 3 AND clauses > 500'",
        "top --inclusive",
        "compare --base default --new plain",
    ] {
        for merged in ["ab.db", "ba.db"] {
            assert_eq!(
                sandbox.query(&format!("{question} --db {merged}")).rows,
                whole.query(question).rows,
                "{question}"
            );
        }
    }
}

#[test]
fn a_conflict_is_named_and_changes_nothing() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("one.csv", "instance,size\nsmall,1\n");
    sandbox.write("two.csv", "instance,size\nsmall,2\n");
    sandbox.ok("features one.csv");
    sandbox.report("extra.csv", &[("f", 1.0)]);
    sandbox.report("small.csv", &[("pivot", 1.0)]);
    sandbox.ok("ingest extra.csv --db fine.db");
    sandbox.ok("ingest small.csv --features two.csv --db conflicting.db");
    let before = sandbox.read("hotspots.db");

    sandbox
        .fails("merge fine.db conflicting.db")
        .says("small (config default, repeat 1) has different numbers in hotspots.db and conflicting.db")
        .says("`size` of small is both 1 and 2");

    assert!(sandbox.read("hotspots.db") == before);
}

#[test]
fn forget_removes_runs_whole_and_they_can_be_loaded_again() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("plan.csv", "instance,status,seed\nsmall,failed,7\nlost,failed,8\n");
    sandbox.ok("ingest runs --runs plan.csv");
    sandbox.run("forget").exits(2);
    sandbox.fails("forget --instance smal").says("nothing was removed");

    sandbox.ok("forget --where \"status = 'failed'\"").says("removed 2 runs with 1 report");

    assert_eq!(sandbox.sql("SELECT instance FROM runs UNION ALL SELECT name FROM tags"), "large");
    assert_eq!(sandbox.sql("SELECT count(*) FROM _table"), "1");
    sandbox.ok("ingest runs").says("1 added");
    assert_eq!(sandbox.sql("SELECT DISTINCT status FROM runs"), "ok");
}

#[test]
fn status_lists_the_planned_runs_to_submit_again() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("ended.csv", "instance,status\nlarge,timeout\n");
    sandbox.ok("ingest runs --runs ended.csv");
    sandbox.write("plan.csv", "instance\nin/small.cnf\nin/large.cnf\nin/lost.cnf\n");

    let outcome = sandbox.ok("status --runs plan.csv --format csv").says("--array=1,2");

    assert_eq!(
        outcome.stdout,
        "instance,config,repeat,status,row\nin/large.cnf,,,timeout,1\nin/lost.cnf,,,missing,2\n"
    );
}
