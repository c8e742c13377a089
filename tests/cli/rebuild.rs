//! Readers' versions, and `rebuild`.

use std::fs;

use crate::sandbox::Sandbox;

const TIMES: &str = "SELECT instance, config, cpu_time FROM runs ORDER BY 1";

/// Makes the report of `instance` look as if an older reader had doubled its numbers.
fn misread(sandbox: &Sandbox, instance: &str) {
    let reports = format!(
        "SELECT p.id FROM _report AS p JOIN _run AS r ON r.id = run_id WHERE instance = '{instance}'"
    );
    let sql = format!(
        "UPDATE _block SET step = 2 * step WHERE id >> 39 IN ({reports});
         UPDATE _run SET cpu_time = 2 * cpu_time WHERE instance = '{instance}';
         UPDATE _report SET hash = 'old', readers = '{{\"vtune\":1}}' WHERE id IN ({reports});"
    );
    sandbox.connection().execute_batch(&sql).unwrap();
}

fn three_misread_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    for instance in ["a", "b", "c"] {
        sandbox.report(&format!("runs/{instance}.csv"), &[("f", 3.0), ("g", 1.0)]);
        // An old file has a fingerprint, so `ingest` has a reason not to read it.
        let file =
            fs::File::options().write(true).open(sandbox.path(&format!("runs/{instance}.csv")));
        file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    sandbox.ok("ingest runs --config fast --tag host=n1");
    assert!(!sandbox.ok("status").stdout.contains("older reader"));
    ["a", "b", "c"].into_iter().for_each(|instance| misread(&sandbox, instance));
    sandbox
}

#[test]
fn rebuild_corrects_the_reports_whose_files_are_unchanged_and_keeps_the_rest() {
    let sandbox = three_misread_runs();
    assert!(sandbox.ok("status --format csv").stdout.contains("older reader,3"));
    fs::remove_file(sandbox.path("runs/b.csv")).unwrap();
    sandbox.report("runs/c.csv", &[("f", 5.0), ("g", 1.0)]);

    let outcome = sandbox.ok("rebuild").says("1 of them corrected; 2 could not be read again");

    outcome.says("gone").says("b.csv").says("has changed").says("c.csv");
    assert_eq!(sandbox.sql(TIMES), "a|fast|4 b|fast|8 c|fast|8");
    assert_eq!(sandbox.sql("SELECT count(*) FROM tags WHERE value = 'n1'"), "3");
    assert!(sandbox.ok("status --format csv").stdout.contains("older reader,2"));
}

#[test]
fn ingest_reads_an_unchanged_file_again_only_for_a_newer_reader() {
    let sandbox = three_misread_runs();
    let current = "UPDATE _report SET readers = '{\"vtune\":9999}' WHERE path LIKE '%c.csv'";
    sandbox.connection().execute_batch(current).unwrap();
    sandbox.ok("ingest runs --config fast").says("2 replaced, 1 unchanged");
    assert_eq!(sandbox.sql(TIMES), "a|fast|4 b|fast|4 c|fast|8");
}

#[test]
fn a_misread_file_still_moves_when_it_is_named_anew() {
    let sandbox = three_misread_runs();
    sandbox.ok("ingest runs --config slow").says("3 moved");
    assert_eq!(sandbox.sql(TIMES), "a|slow|4 b|slow|4 c|slow|4");
}

#[test]
fn rebuild_derives_everything_again_from_what_is_stored() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/a.csv", &[("f", 3.0), ("f", 1.0)]);
    sandbox.write("runs/features.csv", "instance,size\nsets/a.cnf,7\n");
    sandbox.write("plan.csv", "instance,status\na,timeout\nb,failed\n");
    sandbox.ok("ingest runs --runs plan.csv");
    fs::remove_dir_all(sandbox.path("runs")).unwrap();
    let spoil = "DELETE FROM _ranking; DELETE FROM _hotspot; DELETE FROM _feature;
                 UPDATE _run SET cpu_time = 9, status = 'ok'";
    sandbox.connection().execute_batch(spoil).unwrap();

    sandbox.ok("rebuild").says("rebuilt 2 runs");

    assert_eq!(
        sandbox.sql("SELECT status, cpu_time FROM runs ORDER BY instance"),
        "timeout|4 failed|NULL"
    );
    assert_eq!(
        sandbox.sql("SELECT cpu_time, value FROM hotspots JOIN features USING (instance)"),
        "4|7"
    );
    assert_eq!(sandbox.query("top").column("mean_share"), "1.0");
}

#[test]
fn an_error_that_only_the_new_reader_finds_is_a_problem_and_loses_nothing() {
    let sandbox = three_misread_runs();
    sandbox.write("runs/a.csv", "Function,CPU Time,Module\nf,3\n");
    let checksum = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&sandbox.read("runs/a.csv")));
    let sql = "UPDATE _report SET checksum = ? WHERE path LIKE '%a.csv'";
    sandbox.connection().execute(sql, [checksum]).unwrap();

    sandbox.fails("rebuild").says("a.csv:2");

    assert_eq!(sandbox.sql(TIMES), "a|fast|8 b|fast|4 c|fast|4");
    assert_eq!(sandbox.sql("SELECT line FROM problems"), "2");
}
