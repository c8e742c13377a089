//! What other tools rely on: the view `ranking`, Parquet answers, and errors that list the choices.

use bytes::Bytes;
use itertools::Itertools;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::comparing::assert_same_rows;
use crate::sandbox::{Sandbox, fixture};

/// Its columns as `name:type`, its rows, and the notes.
fn parquet(sandbox: &Sandbox, query: &str) -> (String, Vec<String>, String) {
    let done = sandbox.command(&format!("query {query} --format parquet")).output().unwrap();
    let notes = String::from_utf8(done.stderr).unwrap();
    assert!(done.status.success(), "{notes}");
    let reader = SerializedFileReader::new(Bytes::from(done.stdout)).unwrap();
    let schema = reader.metadata().file_metadata().schema_descr_ptr();
    let columns = schema
        .columns()
        .iter()
        .map(|column| format!("{}:{}", column.name(), column.physical_type()));
    let rows = reader
        .get_row_iter(None)
        .unwrap()
        .map(|row| row.unwrap().get_column_iter().map(|(_, field)| field).join(" "));
    (columns.collect_vec().join(" "), rows.collect(), notes)
}

#[test]
fn ranking_weighs_instances_alike_and_counts_an_absent_function_as_zero() {
    let sandbox = Sandbox::new();
    sandbox.report("r/x/a/1.csv", &[("f", 8.0), ("g", 2.0), ("idle", 0.0)]);
    sandbox.report("r/x/a/2.csv", &[("f", 4.0), ("g", 6.0)]);
    sandbox.report("r/x/b/1.csv", &[("g", 50.0)]);
    sandbox.report("r/y/a/1.csv", &[("f", 1.0)]);
    sandbox.write("plan.csv", "config,instance,repeat,status\nx,a,3,failed\nx,c,1,timeout\n");
    sandbox.ok("ingest r --pattern {config}/{instance}/{repeat}.csv --runs plan.csv");
    // f has ((80% + 40%) / 2 + 0) / 2, and runs without samples do not count.
    assert_eq!(sandbox.sql("SELECT * FROM ranking"), "x|app|g|0.7 x|app|f|0.3 y|app|f|1");
    let narrowed = sandbox.query("'SELECT * FROM ranking' --where \"repeat = 2\"");
    assert_eq!(narrowed.column("mean_share"), "0.6 0.4");
}

#[test]
fn ranking_equals_top_on_every_kind_of_report() {
    let sandbox = Sandbox::solver();
    sandbox.ok(&format!("ingest '{}' --pattern {{config}}/{{instance}}", fixture("forms")));
    sandbox
        .ok(&format!("ingest '{}' --config mixed --pattern {{instance}}/**/*", fixture("mixed")));
    for config in sandbox.sql("SELECT DISTINCT config FROM runs WHERE weight > 0").split(' ') {
        let of = |table: &str| format!("SELECT function, module, mean_share FROM {table}");
        let expected = sandbox.query(&format!("'{}' --config {config}", of("mean_shares"))).rows;
        let sql = format!("{} WHERE config = '{config}'", of("ranking"));
        assert_same_rows(&sandbox.stored_rows("hotspots.db", &sql), &expected, config);
        assert_same_rows(&sandbox.query(&format!("\"{sql}\"")).rows, &expected, config);
    }
}

#[test]
fn a_parquet_column_has_the_type_of_all_its_cells() {
    let sandbox = Sandbox::two_instances();
    let sql = "\"SELECT '1.10' AS 'a name', 1 AS n, 1 AS n, 2 AS mixed, NULL AS module
               UNION ALL SELECT NULL, NULL, 2.5, '=x', NULL\"";
    let (columns, rows, notes) = parquet(&sandbox, sql);
    assert_eq!(columns, "a name:BYTE_ARRAY n:INT64 n:2:DOUBLE mixed:BYTE_ARRAY module:BYTE_ARRAY");
    assert_eq!(rows, ["\"1.10\" 1 1.0 \"2\" null", "null null 2.5 \"=x\" null"]);
    assert!(notes.contains("`mixed` holds both numbers and text"), "{notes}");
}

#[test]
fn a_late_cell_decides_the_type_of_a_long_answer() {
    let sql = "'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 160000)
                SELECT iif(i = 160000, 0.5, i) AS x, 1, 2, 3, 4, 5, 6, 7, 8, 9 FROM n'";
    let (columns, rows, _) = parquet(&Sandbox::two_instances(), sql);
    assert!(columns.starts_with("x:DOUBLE 1:INT64"), "{columns}");
    assert_eq!((rows.len(), &rows[0][..4], &rows[159_999][..4]), (160_000, "1.0 ", "0.5 "));
}

#[test]
fn an_empty_answer_keeps_its_columns_and_their_types() {
    let sandbox = Sandbox::two_instances();
    let (columns, rows, _) =
        parquet(&sandbox, "'SELECT run_id, function, share FROM hotspots WHERE 0'");
    assert_eq!((&*columns, rows.len()), ("run_id:INT64 function:BYTE_ARRAY share:DOUBLE", 0));
    let (columns, ..) = parquet(&sandbox, "top");
    assert!(columns.ends_with(
        "hot_in:INT64 seen_in:INT64 total_share:DOUBLE cpu_time:DOUBLE wall_time:DOUBLE"
    ));
    sandbox.run("shell --format parquet").exits(2);
}

#[test]
fn an_unknown_question_or_flag_is_answered_with_the_right_ones() {
    let sandbox = Sandbox::two_instances();
    sandbox.run("query tpo").exits(2).says("whatif").says("did you mean `top`");
    sandbox.run("query top --colour=red").exits(2).says("--threshold, --sort").says("--where");
    sandbox.run("query 'SELECT 1' --colour=red").exits(2).says("--attach");
    sandbox.run("ingest --colour=red").exits(2).says("--pattern");
}

#[test]
fn a_text_parameter_is_never_taken_for_a_number() {
    let rows =
        Sandbox::two_instances().query("'SELECT :a AS a, :b AS b' -p a=1.10 --text-param b=1.10");
    assert_eq!(rows.rows, [serde_json::json!({"a": 1.1, "b": "1.10"})]);
}

#[test]
fn a_tag_that_counts_like_a_version_stays_text() {
    let sandbox = Sandbox::with_times(["python=3.9 a 2", "python=3.10 a 3", "python=3.11 a 4"]);
    sandbox.ok("ingest runs --pattern python={python}/{instance}/{repeat}.csv");
    let (columns, rows, _) = parquet(&sandbox, "'SELECT python FROM campaign ORDER BY cpu_time'");
    assert_eq!((&*columns, rows.join(" ")), ("python:BYTE_ARRAY", r#""3.9" "3.10" "3.11""#.into()));
    sandbox.query("top --where 'python >= 3.10'").noting("looks like a version");
    assert_eq!(parquet(&sandbox, "'SELECT python FROM campaign WHERE 0'").0, columns);
}
