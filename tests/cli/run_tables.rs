//! Run tables as Slurm, R and pandas write them.

use crate::sandbox::Sandbox;

const STATUSES: &str = "SELECT instance, config, repeat, status FROM runs ORDER BY 1";

#[test]
fn every_way_of_writing_a_run_table_gives_the_same_statuses() {
    for table in [
        "JobID|JobName|State|Elapsed\n7_0|small|COMPLETED|00:01:00\n7_0.batch|batch|COMPLETED|00:01:00\n\
         7_1|large|TIMEOUT|01:00:00\n7_1.batch|batch|CANCELLED|01:00:02\n",
        "JobName|State\nsmall|COMPLETED\nbatch|COMPLETED\nlarge|TIMEOUT\nbatch|CANCELLED\n",
        "JobID           JobName      State \n------------ ---------- ---------- \n\
         7_0               small  COMPLETED \n7_1               large    TIMEOUT \n",
        "\"\",\"status\"\n\"small\",\"ok\"\n\"large\",\"timeout\"\n",
        "\"status\"\n\"small\" \"ok\"\n\"large\" \"timeout\"\n",
        ",instance,config,repeat,status\n0,small,Default,1.0,ok\n1,large,DEFAULT,01,timeout\n",
        r#"{"instance": {"0": "small", "1": "large"}, "status": {"0": "ok", "1": "timeout"}}"#,
        r#"{"columns": ["instance", "status"], "index": [0, 1], "data": [["small", "ok"], ["large", "timeout"]]}"#,
    ] {
        let sandbox = Sandbox::two_instances();
        sandbox.write("table", table);
        sandbox.ok("ingest runs --runs table");
        assert_eq!(sandbox.sql(STATUSES), "large|default|1|timeout small|default|1|ok", "{table}");
    }
}

#[test]
fn a_table_without_a_header_or_with_an_open_quote_is_refused() {
    for (table, message) in [
        ("small,10\nlarge,20\n", "table:1: the table seems to have no header"),
        ("instance,note\nsmall,\"open\nlarge,shut\n", "table:2: "),
    ] {
        let sandbox = Sandbox::two_instances();
        sandbox.write("table", table);
        sandbox.fails("features table").says(message);
    }
}

#[test]
fn a_last_row_of_sums_is_no_run() {
    for (last, runs) in [("Total,3.5", "2"), ("Total,9", "3")] {
        let sandbox = Sandbox::two_instances();
        sandbox.write("table", format!("instance,wall\nsmall,1\nlarge,2.5\n{last}\n"));
        sandbox.ok("ingest runs --runs table");
        assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), runs);
    }
}

#[test]
fn a_repeat_with_a_decimal_comma_matches_its_run() {
    let sandbox = Sandbox::new();
    sandbox.report("a.csv", &[("f", 1.0)]);
    sandbox.write("plan.csv", "instance;config;repeat;status\na;Default;1,0;timeout\n");
    sandbox.ok("ingest a.csv --runs plan.csv");
    assert_eq!(sandbox.sql("SELECT config, repeat, status FROM runs"), "default|1|timeout");
}

#[test]
fn a_repeat_matches_its_run_in_any_spelling_of_the_number() {
    for repeat in ["1e0", "1E+00", "1,00E+00", "10e-1", "+1", "１", "＋０１．０"] {
        let sandbox = Sandbox::new();
        sandbox.report("a.csv", &[("f", 1.0)]);
        sandbox.write("plan.csv", format!("instance;repeat;status\na;{repeat};timeout\n"));
        sandbox.ok("ingest a.csv --runs plan.csv");
        assert_eq!(sandbox.sql(STATUSES), "a|default|1|timeout", "{repeat}");
    }
}

#[test]
fn commit_hashes_that_look_like_equal_numbers_are_different_configs() {
    let sandbox = Sandbox::new();
    sandbox.report("a.csv", &[("f", 1.0)]);
    sandbox.write("plan.csv", "instance,config,status\na,0e54321,timeout\n");
    sandbox.ok("ingest a.csv --config 0e12345");
    sandbox.ok("ingest --runs plan.csv");
    let statuses = "SELECT config, status FROM runs ORDER BY 1";
    assert_eq!(sandbox.sql(statuses), "0e12345|ok 0e54321|timeout");
}

#[test]
fn a_run_listed_without_a_repeat_or_config_stays_when_a_later_table_lists_another() {
    const RUNS: &str = "SELECT config, repeat, status FROM runs WHERE instance = 'a' ORDER BY 1, 2";
    for (later, report, expected) in [
        ("instance,repeat,status\na,2,ok\n", None, "default|1|timeout default|2|ok"),
        ("instance,repeat,status\na,2,ok\n", Some("--repeat 2"), "default|1|timeout default|2|ok"),
        ("instance,config,status\na,new,ok\n", None, "default|1|timeout new|1|ok"),
        // These correct the only run that there is.
        ("instance,repeat,status\na,1,ok\n", None, "default|1|ok"),
        ("instance,config,status\na,new,ok\n", Some("--config new"), "new|1|ok"),
        ("instance,repeat,status\na,seed7,ok\n", Some("--repeat seed7"), "default|seed7|ok"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("first.csv", "instance,status\na,timeout\n");
        sandbox.write("later.csv", later);
        sandbox.report("a.csv", &[("f", 1.0)]);
        sandbox.ok("ingest --runs first.csv");
        let report = report.map(|flag| format!("a.csv {flag}"));
        report.iter().for_each(|report| drop(sandbox.ok(&format!("ingest {report}"))));
        sandbox.ok("ingest --runs later.csv");
        assert_eq!(sandbox.sql(RUNS), expected, "{later} {report:?}");
        sandbox.ok("forget --where \"status = 'ok' OR repeat = '1'\"");
        assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0", "{later} {report:?}");
    }
}

#[test]
fn forgetting_the_run_of_a_contradicted_row_leaves_the_later_run() {
    let sandbox = Sandbox::new();
    sandbox.write("first.csv", "instance,elapsed\na,5\n");
    sandbox.write("later.csv", "instance,repeat,elapsed\na,2,7\n");
    sandbox.ok("ingest --runs first.csv");
    sandbox.ok("ingest --runs later.csv");
    let times = "SELECT repeat, elapsed_time FROM runs ORDER BY 1";
    assert_eq!(sandbox.sql(times), "1|5 2|7");
    sandbox.ok("forget --where \"repeat = '1'\"");
    assert_eq!(sandbox.sql(times), "2|7");
}

#[test]
fn a_table_without_configs_never_replaces_the_times_of_other_configs() {
    for (order, expected) in [
        ("base new hosts", "default|1|1 new|1|10"),
        ("base new base", "default|1|1 new|1|10"),
        ("new base", "default|1|1 new|1|10"),
        ("base tie", "default|1|1 new|1|1"),
        ("base timeout base", "default|1|1 new|1|NULL"),
        ("base second base", "default|1|1 default|2|3"),
        ("base corrected", "default|1|2"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("base", "instance,elapsed\na,1\n");
        sandbox.write("new", "instance,config,elapsed\na,new,10\n");
        sandbox.write("tie", "instance,config,elapsed\na,new,1\n");
        sandbox.write("timeout", "instance,config,status\na,new,timeout\n");
        sandbox.write("hosts", "instance,host\na,x\n");
        sandbox.write("second", "instance,repeat,elapsed\na,2,3\n");
        sandbox.write("corrected", "instance,config,repeat,elapsed\na,default,1,2\n");
        order.split(' ').for_each(|table| drop(sandbox.ok(&format!("ingest --runs {table}"))));
        let times = sandbox.sql("SELECT config, repeat, elapsed_time FROM runs ORDER BY 1, 2");
        assert_eq!(times, expected, "{order}");
    }
}

#[test]
fn statuses_without_configs_may_be_loaded_again_and_times_for_several_runs_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("base", "instance,status\na,timeout\n");
    sandbox.write("new", "instance,config,status\na,new,ok\n");
    for table in ["base", "new", "base"] {
        sandbox.ok(&format!("ingest --runs {table}"));
    }
    assert_eq!(sandbox.sql(&format!("{STATUSES}, 2")), "a|default|1|timeout a|new|1|ok");

    let sandbox = Sandbox::new();
    sandbox.report("old/a.csv", &[("f", 1.0)]);
    sandbox.report("new/a.csv", &[("f", 2.0)]);
    sandbox.write("both", "instance,config,elapsed\na,old,1\na,new,2\n");
    sandbox.write("base", "instance,elapsed\na,1\n");
    sandbox.ok("ingest old new --pattern {config}/{instance}.csv --runs both");
    sandbox.fails("ingest --runs base").says("would replace the results of several runs");
    sandbox.ok("ingest --runs base --db other.db");
    sandbox.ok("merge other.db");
    assert_eq!(sandbox.sql("SELECT elapsed_time FROM runs ORDER BY 1"), "1 2");
}

#[test]
fn a_table_of_times_takes_no_tags_from_the_runs_of_other_configs() {
    let sandbox = Sandbox::new();
    sandbox.write("new", "instance,config,elapsed\na,new,10\n");
    sandbox.write("hosts", "instance,host\na,x\n");
    sandbox.write("base", "instance,elapsed\na,1\n");
    for table in ["new", "hosts", "base"] {
        sandbox.ok(&format!("ingest --runs {table}"));
    }
    let runs = "SELECT config, elapsed_time, value FROM runs JOIN tags USING (run_id) WHERE name = 'host' ORDER BY 1";
    assert_eq!(sandbox.sql(runs), "default|1|x new|10|x");
}
