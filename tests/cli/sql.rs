//! Users' own SQL and questions, and the shell.

use crate::sandbox::{Sandbox, assert_close};

#[test]
fn sql_comes_from_an_argument_a_file_or_standard_input_with_bound_parameters() {
    let sandbox = Sandbox::two_instances();
    let sql = "SELECT instance FROM hotspots WHERE function = :f AND share > :least";
    sandbox.write("my query.sql", format!("-- A comment.\n{sql};\n"));
    let flags = "-p f=parse -p least=0.5 --format csv";
    for outcome in [
        sandbox.run(&format!("query '{sql}' {flags}")),
        sandbox.run(&format!("query {flags} 'my query.sql'")),
        sandbox.run_with_input(&format!("query - {flags}"), sql),
    ] {
        assert_eq!(outcome.exits(0).stdout, "instance\nlarge\n");
    }
    assert!(sandbox.query(&format!("'{sql}' -p \"f=' OR 1 --\" -p least=0")).rows.is_empty());
    sandbox.fails(&format!("query '{sql}' -p f=parse")).says("-p least=");
}

#[test]
fn a_query_changes_no_file() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("other.db", sandbox.read("hotspots.db"));
    let before = sandbox.read("hotspots.db");
    for sql in [
        "DELETE FROM _run",
        "DELETE FROM o._run RETURNING id",
        "DROP VIEW runs",
        "CREATE TEMP TABLE t (a)",
        "PRAGMA user_version = 9",
        "PRAGMA journal_mode = WAL",
        "PRAGMA query_only = OFF",
        "VACUUM INTO 'new.db'",
        "ATTACH 'new.db' AS n",
        "SELECT 1; DELETE FROM _run",
    ] {
        sandbox.fails(&format!("query \"{sql}\" --attach o=other.db"));
    }
    assert!(
        sandbox.read("hotspots.db") == before
            && sandbox.read("other.db") == before
            && !sandbox.path("new.db").exists()
    );
    assert_eq!(
        sandbox.query("'SELECT count(*) AS n FROM o.runs' --attach o=other.db").column("n"),
        "2"
    );
    sandbox.fails("query 'SELECT 1' --attach o=new.db");
}

#[test]
fn misspellings_get_the_nearest_name() {
    let sandbox = Sandbox::two_instances();
    sandbox.run("query corelate").exits(2).says("did you mean `correlate`");
    sandbox.fails("query 'SELECT \"cpu_tme\" FROM hotspots'").says("did you mean `cpu_time`");
    sandbox.fails("query 'SELECT * FROM hotspot'").says("did you mean `hotspots`");
    sandbox.fails("query 'SELECT medain(1)'").says("did you mean `median`");
}

#[test]
fn statistical_functions_skip_nulls() {
    let sandbox = Sandbox::two_instances();
    let row = sandbox.query(
        "\"WITH t (x, y) AS (VALUES (1, 1), (2, 3), (4, 2), (8, 4), (NULL, 9))
          SELECT 'all' AS k, median(x) AS median, percentile(x, 25) AS quartile, stddev(y) FILTER (WHERE x) AS deviation,
                 geomean(x) AS geomean, corr(x, y) AS corr, spearman(x, y) AS spearman, log(2, pow(8, 2)) AS log, sqrt(-1) AS root FROM t\"",
    );
    let expected = [
        ("median", 3.0),
        ("quartile", 1.75),
        ("deviation", (5f64 / 3.0).sqrt()),
        ("geomean", 8f64.sqrt()),
        ("corr", 9.5 / (28.75f64 * 5.0).sqrt()),
        ("spearman", 0.8),
        ("log", 6.0),
    ];
    expected.into_iter().for_each(|(column, value)| assert_close(row.number("all", column), value));
    assert_eq!(row.column("root"), "null");
}

#[test]
fn a_users_file_may_have_the_header_of_a_question() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("mine.sql", "-- summary: Mine.\n-- param: least fraction = 0.5 | The least share.\nSELECT function FROM instance_shares(:least) ORDER BY 1;");
    assert_eq!(sandbox.query("mine.sql").column("function"), "parse pivot");
    assert_eq!(
        sandbox.query("mine.sql --least 0.1 --where \"instance = 'large'\"").column("function"),
        "parse"
    );
    assert!(sandbox.ok("query mine.sql --help").stdout.contains("The least share"));
    sandbox.write("bad.sql", "-- summary: Bad.\n-- param: least fration | x\nSELECT 1");
    sandbox.fails("query bad.sql").says("bad.sql:2").says("`fraction`");
}

#[test]
fn from_answers_without_leaving_a_database() {
    let sandbox = Sandbox::new();
    sandbox.report("runs/a-1.csv", &[("f", 1.0)]);
    assert_eq!(
        sandbox
            .query("function --function f --from runs --pattern {instance}-{repeat}.csv")
            .column("instance"),
        "a"
    );
    assert!(!sandbox.path("hotspots.db").exists());
}

#[test]
fn the_shell_runs_statements_over_several_lines_and_questions() {
    let sandbox = Sandbox::two_instances();
    let input = ".format csv\nSELECT ';' AS a,\n  median(cpu_time) AS b FROM runs; SELECT 2 AS c;\nSELECT nothing;\n\
                 function --function pivot --limit 1\nSELECT count(*) AS n FROM instances";
    let outcome = sandbox.run_with_input("shell", input).exits(1).says("syntax error");
    assert_eq!(
        outcome.stdout,
        "a,b\n;,30\nc\n2\ninstance,share,cpu_time,runs,samples,wall_time\nsmall,0.8,8,1,1000,\nn\n2\n"
    );
}

#[test]
fn plain_sql_takes_the_flags_of_a_question() {
    let sandbox = Sandbox::two_instances();
    sandbox.ok("ingest runs/small.csv --config other");
    sandbox.write("features.csv", "instance,size\nsmall,1\nlarge,9\nunrun,5\n");
    sandbox.ok("features features.csv");
    let column = |line: &str| sandbox.query(line).column("x");

    assert_eq!(column("'SELECT sum(cpu_time) AS x FROM hotspots' --config other"), "10.0");
    assert_eq!(column("--where 'size > 2' 'SELECT instance AS x FROM runs'"), "large");
    assert_eq!(
        column(
            "'SELECT size AS x FROM instances' --where \"instance IN (SELECT instance FROM instances WHERE size = 1)\""
        ),
        "1"
    );
    assert_eq!(column("'SELECT count(*) AS x FROM main.runs' --config other"), "2");
    assert_eq!(
        column("'SELECT share AS x FROM instance_shares' --by module --config other"),
        "1.0"
    );
    assert_eq!(column("'SELECT instance AS x FROM runs ORDER BY 1' --limit 1"), "large");
    sandbox.query("'SELECT * FROM hotspots' --by module").noting("had no effect");
    sandbox.run("query --config other top").exits(2).says("after the question's name");
}
