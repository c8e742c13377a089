//! What output files may replace, and what a command leaves behind.

use std::fs;

use crate::sandbox::{Outcome, Sandbox};

#[test]
fn no_output_replaces_a_database_or_its_journal() {
    let sandbox = Sandbox::two_instances();
    sandbox.ok("merge hotspots.db --db shard.db");
    fs::copy(sandbox.path("shard.db"), sandbox.path("page.html")).unwrap();
    let before = sandbox.files_below("");
    for name in ["shard.db", "page.html", "shard.db-journal"] {
        sandbox.fails(&format!("report --output {name}")).says("belongs to a database");
    }
    assert!(sandbox.files_below("") == before);
}

#[test]
fn a_man_page_does_not_replace_a_database() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("man/hotspotdb.1", sandbox.read("hotspots.db"));
    let before = sandbox.files_below("man");
    sandbox.fails("man man").says("belongs to a database");
    assert!(sandbox.files_below("man") == before);
}

#[cfg(unix)]
#[test]
fn a_temporary_folder_is_private_and_goes_at_a_signal() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::two_instances();
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let left = || sandbox.path("tmp").read_dir().unwrap().map(Result::unwrap).collect::<Vec<_>>();
    let endless = "query --from runs 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n'";
    for signal in ["INT", "TERM", "USR1"] {
        let child = sandbox.command(endless).env("TMPDIR", sandbox.path("tmp")).spawn().unwrap();
        crate::sandbox::wait_until(|| !left().is_empty());
        let mode = left()[0].metadata().unwrap().permissions().mode();
        crate::sandbox::send(&sandbox, signal, child.id());
        Outcome::of(child, endless);
        assert_eq!((mode & 0o777, left().len()), (0o700, 0), "{signal}");
    }
}
