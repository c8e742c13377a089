//! Names stay as they were written, and fold only where they mean the same.

use crate::sandbox::{Sandbox, assert_close};

fn two_versions(pattern: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.report("runs/1.1/a.csv", &[("f", 1.0)]);
    sandbox.report("runs/1.10/a.csv", &[("f", 2.0)]);
    sandbox.report("runs/1.9/a.csv", &[("f", 3.0)]);
    sandbox.ok(&format!("ingest runs --pattern {pattern}/{{instance}}.csv"));
    sandbox
}

#[test]
fn a_quoted_value_selects_its_own_spelling_only() {
    for name in ["config", "repeat", "version"] {
        let sandbox = two_versions(&format!("{{{name}}}"));
        let time = |condition: &str| {
            let condition = condition.replace("NAME", name);
            sandbox.query(&format!("top --where \"{condition}\"")).number("f", "cpu_time")
        };
        assert_eq!(time("NAME = '1.10'"), 2.0);
        assert_eq!(time("'1.1' = NAME"), 1.0);
        assert_eq!(time("NAME IN ('1.10', '1.9')"), 5.0);
        assert_eq!(time("NAME <> '1.1'"), 5.0);
        assert_eq!(time("NAME LIKE '%10'"), 2.0);
        assert_eq!(time("NAME > 1.5"), 3.0);

        sandbox.ok(&format!("forget --where \"{name} = '1.10'\"")).says("removed 1 run");
        assert_eq!(sandbox.sql("SELECT cpu_time FROM runs ORDER BY 1"), "1 3");
    }
}

#[test]
fn forget_refuses_a_number_that_two_names_share() {
    let sandbox = two_versions("{config}");
    sandbox.fails("forget --where 'config = 1.10'").says("nothing was removed");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "3");
}

#[test]
fn a_number_without_quotes_is_a_number_beside_other_names_too() {
    let sandbox = two_versions("{config}");
    for (config, time) in [("main", 10.0), ("007", 20.0), ("1e3", 40.0)] {
        sandbox.report(&format!("runs/{config}/a.csv"), &[("f", time)]);
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    let top = |condition: &str| sandbox.query(&format!("top --where \"{condition}\""));
    assert_eq!(top("config = 1.10").noting("same number").number("f", "cpu_time"), 3.0);
    assert_eq!(top("config IN (7, 1000)").number("f", "cpu_time"), 60.0);
    assert_eq!(top("config BETWEEN 1.90 AND 7").number("f", "cpu_time"), 23.0);
    assert_eq!(top("config IN ('main', 1.9)").number("f", "cpu_time"), 13.0);
    assert_eq!(
        top("config IN ('main', 1.10)").noting("as in config = '1.10'").number("f", "cpu_time"),
        13.0
    );
    sandbox.fails("forget --where 'config = 1.10'").says("nothing was removed");
}

#[test]
fn a_parameter_that_is_compared_with_a_name_is_text() {
    let sandbox = two_versions("{config}");
    let time = |condition: &str| {
        sandbox.query(&format!("'SELECT cpu_time FROM runs WHERE {condition}' -p v=1.10"))
    };
    assert_eq!(time("config = :v").column("cpu_time"), "2.0");
    assert_eq!(time("cpu_time < :v").column("cpu_time"), "1.0");
}

#[test]
fn features_keep_their_spelling_too() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("f.csv", "instance,release\nsmall,2.1\nlarge,2.10\n");
    sandbox.ok("features f.csv");
    assert_eq!(sandbox.query("top --where \"release = '2.10'\"").column("function"), "parse");
}

#[test]
fn any_name_can_be_a_functions() {
    for name in ["sum", "Total", "average", "Function", "2048", "max"] {
        let csv = format!("Function,CPU Time,Module\nf,3,app\n{name},1,app\n");
        for text in [csv, format!("{name} 1\nmain;f 3\n")] {
            assert_close(Sandbox::with_report(text).query("top").number(name, "mean_share"), 0.25);
        }
    }
}

#[test]
fn jit_code_adds_across_processes() {
    let sandbox = Sandbox::new();
    for (instance, module) in [("a", "/tmp/perf-411.map"), ("b", "/x/jitted-98-17.so")] {
        let sample = format!("java 7 1.5: 100 cycles:\n\t10 app.Tree.clone ({module})\n\n");
        sandbox.write(&format!("runs/{instance}.txt"), sample);
    }
    sandbox.ok("ingest runs");
    let top = sandbox.query("top --by name");
    assert_eq!([top.column("function"), top.column("mean_share")], ["app.Tree.clone", "1.0"]);
}

#[cfg(target_os = "linux")]
#[test]
fn file_names_that_are_not_utf_8_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    for (name, time) in [(b"caf\xe9.csv", 1.0), (b"caf\xe8.csv", 2.0)] {
        sandbox.report("runs/new", &[("f", time)]);
        let path = sandbox.path("runs").join(std::ffi::OsStr::from_bytes(name));
        std::fs::rename(sandbox.path("runs/new"), path).unwrap();
    }
    sandbox.ok("ingest runs");
    sandbox.ok("rebuild").says("2 reports");
    assert_eq!(sandbox.sql("SELECT instance, cpu_time FROM runs ORDER BY 1"), "caf%E8|2 caf%E9|1");
}

#[test]
fn a_file_name_that_recurs_beside_the_reports_is_no_instance() {
    let sandbox = Sandbox::new();
    for (instance, time) in [("a", 1.0), ("b", 2.0)] {
        sandbox.report(&format!("runs/{instance}/hotspots.csv"), &[("f", time)]);
        sandbox.write(&format!("runs/{instance}/who.csv"), format!("Thread,CPU Time\nt,{time}\n"));
    }
    sandbox.ok("ingest runs");
    assert_eq!(sandbox.sql("SELECT instance, value FROM breakdowns ORDER BY 1"), "a|1 b|2");
}
