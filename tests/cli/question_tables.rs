//! Questions as tables in SQL, the notes on a user's statement, and the list of questions.

use itertools::Itertools;
use serde_json::Value;

use crate::sandbox::{Rows, Sandbox, assert_close};

pub fn sql(sandbox: &Sandbox, statement: &str) -> Rows {
    sandbox.query(&shlex::try_quote(statement).unwrap())
}

#[test]
fn every_table_has_the_rows_and_notes_of_its_question() {
    let sandbox = Sandbox::for_every_question();
    for name in sandbox.query("").column("question").split(' ').filter(|name| *name != "table") {
        let (flags, arguments) = match name {
            "function" | "callers" | "callees" | "paths" | "whatif" | "annotate" => {
                ("--function match_heavy", "'match_heavy'")
            }
            "instance" => ("--instance mesh-20k", "'mesh-20k'"),
            "by-feature" => ("--feature vertices --top 2", "'vertices', NULL, 2"),
            "scaling" => ("--feature vertices", "'vertices'"),
            "top" => ("--threshold 0.2 --sort hot_in", "0.2, 'hot_in'"),
            "events" => ("--event Clockticks", "'Clockticks'"),
            "compare" => ("--base default --new other", "'default', 'other'"),
            "speedup" => {
                ("--over threads --metric time --workers", "'threads', 'time', NULL, NULL, TRUE")
            }
            "specific" => ("--coverage 0.5", "NULL, 0.5"),
            "outliers" => ("--deviations 1", "1"),
            _ => ("", ""),
        };
        let asked = sandbox.query(&format!("{name} {flags}"));
        let read = sql(&sandbox, &format!("SELECT * FROM {}({arguments})", name.replace('-', "_")));
        assert_eq!(read.rows.len(), asked.rows.len(), "{name}");
        for (read, asked) in read.rows.iter().zip(&asked.rows) {
            let mut cells = asked.as_object().unwrap().iter();
            assert!(
                cells.all(|(column, value)| read.get(column) == Some(value)),
                "{name}: {read} {asked}"
            );
        }
        assert!(!asked.notes.contains("may mislead: `"), "{name}: {}", asked.notes);
        for line in asked.notes.lines().filter(|line| !line.contains("match.c")) {
            // A figure of a conclusion has its label and its text in aligned columns.
            let mut pieces = line.trim_start_matches("note: ").split("  ").map(str::trim);
            assert!(pieces.all(|piece| read.notes.contains(piece)), "{name}: {line}");
        }
    }
}

#[test]
fn a_table_joins_and_takes_the_flags_of_its_statement_or_its_own() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("features.csv", "instance,size\nsmall,1\nlarge,9\n");
    sandbox.ok("features features.csv");
    let joined =
        "SELECT size, share FROM function('pivot') JOIN instances USING (instance) ORDER BY size";
    assert_eq!(sql(&sandbox, joined).column("share"), "0.8 0.0");
    let each =
        "SELECT top.function, max(share) AS most FROM top, function(top.function) GROUP BY 1";
    assert_eq!(sql(&sandbox, each).column("most"), "1.0 0.8");

    let narrowed = sandbox.query("'SELECT * FROM top' --where 'size = 1'");
    assert_close(narrowed.number("pivot", "mean_share"), 0.8);
    assert!(!narrowed.notes.contains("no effect"));
    assert_eq!(sandbox.query("'SELECT * FROM top' --by module").column("module"), "app");
    let hot = "instance IN (SELECT instance FROM function('pivot') WHERE share > 0.5)";
    assert_eq!(sandbox.query(&format!("top --where \"{hot}\"")).column("mean_share"), "0.8 0.2");
    let both = "SELECT function, a.mean_share - b.mean_share AS gap FROM top AS a JOIN top AS b USING (function)
                WHERE a.[--where] = 'size = 9' AND b.[--where] = 'size = 1'";
    assert_close(sql(&sandbox, both).number("parse", "gap"), 0.8);
    let shell = sandbox.run_with_input(
        "shell --format csv",
        "SELECT count(*) AS n FROM top WHERE [--by] = 'module';",
    );
    assert_eq!(shell.exits(0).stdout, "n\n1\n");

    sandbox.fails("query 'SELECT * FROM function'").says("function('FUNCTION')");
    sandbox.fails("query 'SELECT * FROM top(5)'").says("`threshold`").says("a fraction");
    sandbox.fails("query \"SELECT * FROM function('pivt')\"").says("did you mean `pivot`");
}

#[test]
fn a_view_that_a_user_added_keeps_its_name() {
    let sandbox = Sandbox::two_instances();
    sandbox.connection().execute_batch("CREATE VIEW top AS SELECT 'mine' AS function").unwrap();
    assert_eq!(sql(&sandbox, "SELECT * FROM top").noting("`temp.top`").column("function"), "mine");
    assert_eq!(sql(&sandbox, "SELECT * FROM temp.top").column("function"), "parse pivot");
    assert_eq!(sandbox.query("top").column("function"), "parse pivot");
    assert_eq!(sql(&sandbox, "SELECT 1 AS top").notes, "");

    let stored = sandbox
        .sql("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name <> 'top'");
    let questions = sandbox.query("").column("question").replace('-', "_");
    assert!(questions.split(' ').all(|name| !stored.split(' ').contains(&name)));
}

#[test]
fn a_statistic_that_misses_absent_rows_gets_a_note() {
    let sandbox = Sandbox::two_instances();
    let outer = "FROM runs AS r LEFT JOIN hotspots AS h ON h.run_id = r.run_id";
    for statement in [
        "SELECT function, avg(share) FROM hotspots GROUP BY function",
        "SELECT AVG(100 * h.\"Share\") FROM main.hotspots h WHERE function = 'pivot'",
        "SELECT function FROM hotspots GROUP BY 1 ORDER BY median(cpu_time)",
        "SELECT function FROM hotspots GROUP BY 1 HAVING min(share) > 0.1",
        "SELECT sum(share) / count(*) FROM hotspots GROUP BY function",
        "SELECT avg(coalesce(share, 0)) FROM hotspots GROUP BY function",
        "SELECT avg(share) OVER (PARTITION BY function) FROM hotspots",
        "SELECT avg(s) FROM (SELECT function AS f, share AS s FROM hotspots) GROUP BY f",
        "WITH a AS (SELECT * FROM hotspots), b (f, s) AS (SELECT function, share FROM a) SELECT stddev(s) FROM b GROUP BY f",
        "SELECT avg(t) FROM (SELECT instance, module, sum(share) AS t FROM hotspots GROUP BY 1, 2) GROUP BY module",
        "SELECT avg((SELECT share FROM hotspots h WHERE h.run_id = r.run_id AND function = 'pivot')) FROM runs r",
        "SELECT avg(value) FROM metrics WHERE metric = 'CPU Time' GROUP BY function",
        "SELECT avg(share) FROM instance_shares GROUP BY function",
        &format!("SELECT avg(share) {outer} AND function = 'pivot'"),
        &format!("SELECT avg(ifnull(share, 0)) {outer} WHERE function = 'pivot'"),
        &format!("SELECT avg(ifnull(share, 0)) {outer} GROUP BY function"),
    ] {
        assert!(sql(&sandbox, statement).notes.contains("`top`"), "{statement}");
    }
    for statement in [
        "SELECT function, sum(share), max(share), count(*), 'avg(share)' FROM hotspots GROUP BY 1 -- avg(share)",
        "SELECT sum(share) / (SELECT count(*) FROM runs) FROM hotspots GROUP BY function",
        "SELECT max(cpi), sum(clockticks) / sum(instructions), min(share, 0.5) FROM hotspots GROUP BY function",
        "SELECT avg(share) FROM hotspots GROUP BY run_id",
        "SELECT instance AS i, avg(share) FROM hotspots GROUP BY i, function",
        "SELECT avg(share) FROM hotspots WHERE instance = 'small'",
        "SELECT avg(share) OVER w FROM hotspots WINDOW w AS (PARTITION BY run_id)",
        "SELECT avg(share) FROM hotspots WHERE share >= 0.05 GROUP BY function",
        "SELECT avg(share) FROM hotspots GROUP BY function HAVING count(*) = (SELECT count(*) FROM runs)",
        "SELECT avg(r.cpu_time) FROM runs r JOIN hotspots USING (run_id) WHERE function = 'pivot'",
        "SELECT avg(t) FROM (SELECT sum(cpu_time) AS t FROM hotspots GROUP BY run_id)",
        "SELECT median(t) FROM (SELECT sum(cpu_time) AS t FROM hotspots GROUP BY function)",
        "SELECT avg(s) FROM (SELECT sum(CASE WHEN function = 'pivot' THEN share ELSE 0 END) AS s FROM hotspots GROUP BY run_id)",
        "SELECT avg(s) FROM (SELECT total(share) FILTER (WHERE function = 'pivot') AS s FROM hotspots GROUP BY run_id)",
        "SELECT avg(share) FROM (SELECT share, rank() OVER (PARTITION BY run_id ORDER BY share DESC) AS n FROM hotspots) WHERE n = 1",
        "SELECT avg(share) FROM function('pivot') WHERE instance IN (SELECT instance FROM hotspots)",
        "WITH hotspots AS (SELECT * FROM function('pivot')) SELECT avg(share) FROM hotspots",
        "SELECT avg(mean_share) FROM ranking GROUP BY function",
        &format!("SELECT avg(coalesce(share, 0)) {outer} AND function = 'pivot'"),
        &format!("SELECT sum(share) / count(*) {outer} AND function = 'pivot'"),
        &format!(
            "SELECT avg(s) FROM (SELECT iif(share IS NULL, 0, share) AS s {outer} AND function = 'pivot')"
        ),
    ] {
        assert_eq!(sql(&sandbox, statement).notes, "", "{statement}");
    }
    // With a second repeat, an instance can lack a function in one of its runs.
    sandbox.ok("ingest runs/large.csv --instance small --repeat 2");
    sql(&sandbox, "SELECT avg(share) FROM hotspots GROUP BY instance, function").noting("`top`");
    let deep = format!("SELECT {}avg(share){} FROM hotspots", "(".repeat(900), ")".repeat(900));
    assert_eq!(sql(&sandbox, &deep).rows.len(), 1);
}

#[test]
fn an_unknown_name_gets_the_nearest_of_the_tables_that_are_read() {
    let sandbox = Sandbox::two_instances();
    sandbox.write("features.csv", "instance,family\nsmall,a\n");
    sandbox.ok("features features.csv");
    for (statement, message) in [
        ("SELECT share FROM top", "`max_share` or `mean_share`"),
        ("SELECT mean_share FROM hotspots", "a column of `ranking`, `top`"),
        ("SELECT famly FROM instances", "did you mean `family`?"),
        ("SELECT family FROM hotspots", "features are columns of `instances`"),
        ("SELECT r.share FROM runs r JOIN hotspots USING (run_id)", "a column of `hotspots`;"),
        ("WITH sums AS (SELECT 1 AS seconds) SELECT secnds FROM sums", "did you mean `seconds`"),
        ("WITH sums AS (SELECT 1) SELECT * FROM summs", "did you mean `sums`"),
        ("SELECT * FROM byfeature(1)", "did you mean `by_feature`"),
        ("SELECT zzz FROM features", "the columns are instance, name, value"),
        ("SELECT callers(1)", "after FROM"),
    ] {
        sandbox.fails(&format!("query '{statement}'")).says(message);
    }
}

#[test]
fn the_first_questions_and_their_tables_are_listed_first() {
    let sandbox = Sandbox::new();
    let list = sandbox.ok("query").stdout;
    let sections = list.split("\n\n").map(|section| {
        section.lines().skip(1).filter_map(|line| line.split_whitespace().next()).collect_vec()
    });
    let sections = sections.collect_vec();
    assert_eq!(sections[0], ["top", "function", "annotate", "by-feature", "compare"]);
    assert_eq!(sections.concat().join(" "), sandbox.query("").column("question"));

    let described: Vec<Value> =
        serde_json::from_str(&sandbox.ok("schema --format json").stdout).unwrap();
    let place = |name: &str| described.iter().position(|row| row["view"] == name).unwrap();
    let order =
        ["top(threshold, sort, balance)", "instances", "hotspots", "selected_runs"].map(place);
    assert!(order[0] == 0 && order.is_sorted());
}

#[test]
fn a_flag_can_be_set_by_its_name() {
    let sandbox = Sandbox::two_instances();
    // `pivot` has 80% of one instance.
    let hot_in = "SELECT hot_in FROM top WHERE function = 'pivot' AND [--threshold] = 0.9";
    assert_eq!(sql(&sandbox, hot_in).column("hot_in"), "0");
    sandbox.fails("query 'SELECT * FROM top WHERE threshold = 0.9'").says("WHERE [--threshold] =");
}

#[test]
fn a_mean_of_cpi_gets_a_note() {
    let sandbox = Sandbox::two_instances();
    for statement in [
        "SELECT avg(cpi) FROM runs",
        "SELECT avg(c) FROM (SELECT function, cpi AS c FROM hotspots) GROUP BY function",
    ] {
        sql(&sandbox, statement).noting("sum(clockticks) / sum(instructions)");
    }
    assert_eq!(sql(&sandbox, "SELECT avg(cpi) FROM (SELECT 2 AS cpi)").notes, "");
}

/// `f` has 80% under `old` and 20% under `new`, and so 50% if they are pooled. `g` has the rest.
fn two_configs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.report("runs/old/a.csv", &[("f", 8.0), ("g", 2.0)]);
    sandbox.report("runs/new/a.csv", &[("f", 2.0), ("g", 8.0)]);
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    sandbox
}

#[test]
fn a_flag_can_be_set_in_a_subquery_a_join_or_each_side_of_an_or() {
    let sandbox = two_configs();
    let [old, new] =
        ["old", "new"].map(|name| format!("(SELECT * FROM top WHERE [--config] = '{name}')"));
    let shares = "SELECT a.mean_share || ' ' || b.mean_share AS shares";
    for tables in [
        format!("{old} a FULL JOIN {new} b USING (function) WHERE function = 'f'"),
        format!("{old} a LEFT JOIN top b ON b.function = a.function AND b.[--config] IS 'new' WHERE a.function = 'f'"),
        "top a JOIN top b USING (function) WHERE function = 'f' AND a.[--config] = 'old' AND b.[--config] = 'new'".into(),
    ] {
        assert_eq!(sql(&sandbox, &format!("{shares} FROM {tables}")).column("shares"), "0.8 0.2", "{tables}");
    }
    let hottest = "SELECT function FROM top
        WHERE [--config] = 'old' AND mean_share > 0.7 OR [--config] = 'new' AND mean_share > 0.6 ORDER BY 1";
    assert_eq!(sql(&sandbox, hottest).column("function"), "f g");
    let of_each = "SELECT mean_share FROM top JOIN runs ON top.[--config] = runs.config
        WHERE function = 'f' ORDER BY runs.config";
    assert_eq!(sql(&sandbox, of_each).column("mean_share"), "0.2 0.8");
    let called = "SELECT b.share FROM function('f') a FULL JOIN function('g') b USING (instance)";
    assert_eq!(sql(&sandbox, called).column("share"), "0.5");
}

#[test]
fn a_condition_that_cannot_set_a_flag_is_refused() {
    let sandbox = two_configs();
    let on = "ON a.function = b.function AND a.[--config] = 'old' AND b.[--config] = 'new'";
    for statement in [
        "SELECT * FROM top WHERE [--config] <> 'old'",
        "SELECT * FROM top WHERE mean_share > 0.7 AND [--config] LIKE 'ol%'",
        "SELECT * FROM top WHERE [--config] = 'old' OR mean_share > 0.7",
        "SELECT * FROM (SELECT [--config] AS c, rank() OVER (ORDER BY mean_share) FROM top) WHERE c = 'old'",
        "SELECT * FROM top a JOIN top b ON a.[--config] = b.[--config]",
        &format!("SELECT * FROM top a LEFT JOIN top b {on}"),
        &format!("SELECT * FROM top a RIGHT JOIN top b {on}"),
        &format!("SELECT * FROM top a FULL JOIN top b {on}"),
    ] {
        let refused = sandbox.fails(&format!("query {}", shlex::try_quote(statement).unwrap()));
        refused.says("uses [--config] of `top`, but does not set it");
    }
}

#[test]
fn two_tables_may_each_have_a_list_of_configs_and_null_is_no_config() {
    let sandbox = two_configs();
    let pairs = "SELECT count(*) AS n FROM top a JOIN top b USING (function)
        WHERE a.[--config] IN ('old', 'new') AND b.[--config] IN ('old', 'new')";
    // 2 functions, each with 2 * 2 pairs of configs
    assert_eq!(sql(&sandbox, pairs).column("n"), "8");
    let previous = "SELECT (SELECT max(mean_share) FROM top WHERE [--config] = earlier) AS share
        FROM (SELECT lag(config) OVER (ORDER BY config) AS earlier FROM runs)";
    assert_eq!(sql(&sandbox, previous).column("share"), "null 0.8");
}

#[test]
fn a_switch_or_a_choice_in_other_words_is_understood_or_refused() {
    let sandbox = Sandbox::with_report("main;solve 3\nmain;parse 1\n");
    let hottest =
        |value: &str| format!("SELECT function FROM top WHERE [--inclusive] = {value} LIMIT 1");
    for (value, function) in
        [("'false'", "solve"), ("'0'", "solve"), ("FALSE", "solve"), ("'Yes'", "main")]
    {
        assert_eq!(sql(&sandbox, &hottest(value)).column("function"), function, "{value}");
    }
    sandbox.fails(&format!("query \"{}\"", hottest("'maybe'"))).says("TRUE or FALSE");
    two_configs()
        .fails("query \"SELECT * FROM comparison('old', 'new', NULL, 'Higher')\"")
        .says("'higher' or 'lower'");
    sandbox
        .fails("query \"SELECT * FROM instance_shares WHERE [--config] = 'a'\"")
        .says("on the command line");
    assert_eq!(sql(&sandbox, "SELECT 'a' REGEXP NULL AS found").column("found"), "null");
}
