//! Names stay text, and whole, in every format.

use std::io::Read;

use crate::sandbox::{Outcome, Sandbox};

const HOSTILE: [&str; 3] =
    ["=HYPERLINK(1)", "a\u{1b}[31m\u{9b}b", "</script><img src=x onerror=alert(1)>|"];

fn hostile() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.report("x.csv", &[(HOSTILE[0], 3.0), (HOSTILE[1], 2.0), (HOSTILE[2], 1.0)]);
    sandbox.ok("ingest x.csv");
    sandbox
}

#[test]
fn json_is_exact_and_csv_defuses_formulas() {
    let sandbox = hostile();
    assert_eq!(sandbox.query("top").column("function"), HOSTILE.join(" "));
    let sql = "query 'SELECT function, -share AS \"+n\" FROM hotspots LIMIT 1'";
    assert_eq!(
        sandbox.ok(&format!("{sql} --format csv")).stdout,
        "function,'+n\n'=HYPERLINK(1),-0.5\n"
    );
    assert_eq!(
        sandbox.ok(&format!("{sql} --format tsv")).stdout,
        "function\t'+n\n'=HYPERLINK(1)\t-0.5\n"
    );
    assert_eq!(
        sandbox.ok("query 'SELECT 1 AS a, 2 AS a' --format json").stdout,
        "[{\"a\": 1, \"a:2\": 2}]\n"
    );
}

#[test]
fn control_characters_and_markup_never_get_through() {
    let sandbox = hostile();
    let ambiguous = sandbox.fails("query function --function 1").stderr;
    for text in ["table", "markdown", "json"]
        .map(|format| sandbox.ok(&format!("query top --format {format}")).stdout)
        .iter()
        .chain([&ambiguous])
    {
        assert!(text.contains("31m") && !text.contains(['\u{1b}', '\u{9b}']), "{text}");
    }
    assert!(
        sandbox
            .ok("query top --format markdown")
            .stdout
            .contains("| &lt;/script>&lt;img src=x onerror=alert(1)>\\| | app | 16.7% |")
    );
}

#[test]
fn a_table_fits_the_terminal_and_csv_keeps_the_whole_name() {
    let sandbox = Sandbox::new();
    let name = format!("{}::solve<{}>", "deep::".repeat(30), "int, ".repeat(80));
    sandbox.report("x.csv", &[(&name, 1.0)]);
    sandbox.ok("ingest x.csv");
    let narrow = |line: &str| {
        Outcome::of(sandbox.command(line).env("COLUMNS", "80").spawn().unwrap(), line).stdout
    };

    let table = narrow("query top");
    assert!(
        table.contains("solve<…>")
            && table.contains("100.0%")
            && table.lines().all(|line| line.chars().count() <= 80),
        "{table}"
    );
    assert!(narrow("query top --format csv").contains(&name));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::two_instances();
    for format in ["table", "csv", "json"] {
        let line = format!(
            "query 'WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n' --format {format}"
        );
        let mut child = sandbox.start(&line);
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        assert_eq!(Outcome::of(child, &line).exits(0).stderr, "");
    }
}

fn in_terminal(sandbox: &Sandbox, line: &str, width: usize) -> String {
    let child = sandbox.command(line).env("COLUMNS", width.to_string()).spawn().unwrap();
    let table = Outcome::of(child, line).exits(0).stdout;
    assert!(table.lines().all(|line| line.chars().count() <= width), "{table}");
    table
}

#[test]
fn shortened_names_stay_apart_and_name_their_functions() {
    let names = [
        "Minisat::core::Heap<Minisat::VarOrderLt<double>, std::allocator<int> >::percolateUp",
        "Minisat::core::Heap<Minisat::VarOrderLt<float>, std::allocator<int> >::percolateUp",
        "Minisat::core::Solver::propagateBinaryClausesOfLiteral",
        "Glucose::core::Solver::propagateBinaryClausesOfLiteral",
        "<kiln::oven::Shelves<T> as core::iter::traits::iterator::Iterator>::next",
        "<kiln::oven::Burners<T> as core::iter::traits::iterator::Iterator>::next",
    ];
    let sandbox = Sandbox::new();
    let times = [6.0, 5.0, 4.0, 3.0, 2.0, 1.0];
    sandbox.report("x.csv", &names.into_iter().zip(times).collect::<Vec<_>>());
    sandbox.ok("ingest x.csv");
    for width in [80, 100, 130] {
        let table = in_terminal(&sandbox, "query top", width);
        let rows = table.lines().filter(|line| line.contains('%'));
        let shown: Vec<&str> = rows.map(|line| line.split("  ").next().unwrap()).collect();
        assert_eq!(shown.len(), 6, "{table}");
        for (short, time) in shown.into_iter().zip(times) {
            let found = sandbox.query(&format!("function --function '{short}'"));
            assert_eq!(found.number("x", "cpu_time"), time, "{table}");
        }
    }
    assert_eq!(sandbox.query("function --function 'Glu...Literal'").number("x", "cpu_time"), 3.0);
    sandbox.fails("query function --function '…::percolateUp'").says(names[0]).says(names[1]);
    assert!(in_terminal(&sandbox, "query top --format markdown", 500).contains(names[2]));
}

#[test]
fn columns_that_do_not_fit_go_on_below() {
    let sandbox = Sandbox::two_instances();
    let line = "query 'SELECT instance, 1111111111 AS a, 2222222222 AS b, 3333333333 AS c FROM runs ORDER BY 1 LIMIT 1'";
    assert_eq!(
        in_terminal(&sandbox, line, 32),
        "instance           a           b\nlarge     1111111111  2222222222\n\ninstance           c\nlarge     3333333333\n"
    );
}

#[test]
fn minor_columns_give_way_to_the_verdict_and_to_a_functions_own_name() {
    let sandbox = Sandbox::new();
    let names = ["double", "int"]
        .map(|kind| format!("company::solver::WatchList<{kind}>::propagate_binary_clauses"));
    for (config, seconds) in [("old", 1000.0), ("new", 2000.0)] {
        for instance in ["a", "b", "c"] {
            sandbox.report(
                &format!("runs/{config}/{instance}.csv"),
                &[(&names[0], seconds), (&names[1], 500.0)],
            );
        }
    }
    sandbox.ok("ingest runs --pattern {config}/{instance}.csv");
    for (question, column) in [("top", "73.3%"), ("compare --base old --new new", "slower")] {
        let table = in_terminal(&sandbox, &format!("query {question}"), 80);
        assert_eq!(table.matches("::propagate_binary_clauses ").count(), 2, "{table}");
        assert!(table.contains(column) && table.contains("(--format csv also has "), "{table}");
    }
    assert!(!sandbox.ok("query top").stdout.contains("--format csv"));
}
