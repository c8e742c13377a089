//! Feature tables as people save them, and `--where`.

use crate::sandbox::Sandbox;

const FEATURES: &str = "SELECT instance, lower(name), value FROM features ORDER BY 1, 2";

fn load(table: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::two_instances();
    sandbox.write("f", table);
    sandbox
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_features() {
    for table in [
        "instance,size,density\nsmall,10,0.25\nlarge,2000,NA\n",
        "\u{feff}Benchmark set;;\r\n\r\nInstance;Size;Density\r\nsmall;10;0,25\r\nlarge;2.000;\r\n;;\r\n",
        "file\tsize\tdensity\nsets/small.cnf.xz\t1e1\t.25\nC:\\sets\\large.cnf\t2 000\tn/a",
        ",density, size ,instance\r0,0.25, 10 ,small\r1,,\"2,000\",large\r",
        "instance  size  density\nsmall       10     0,25\nlarge     2000       NA\n",
        "  instance size density\n1    small   10    0.25\n2    large 2000      NA\n",
        "| instance | size | density |\n|---|---|---|\n| small | 10 | 0.25 |\n| large | 2000 | |\n",
        r#"[{"instance": "small", "size": 10, "density": 0.25}, {"instance": "large", "size": 2000, "density": null}]"#,
        "{\"instance\": \"small\", \"size\": 10, \"density\": 0.25}\n\n{\"size\": 2000, \"instance\": \"large\"}\n",
        r#"{"small": {"size": 10, "density": 0.25}, "large": {"size": 2000}}"#,
    ] {
        let sandbox = load(table);
        sandbox.ok("features f");
        assert_eq!(
            sandbox.sql(FEATURES),
            "large|size|2000 small|density|0.25 small|size|10",
            "{table}"
        );
    }
}

#[test]
fn an_unclear_table_is_refused_with_its_line() {
    for (table, message) in [
        (
            &b"instance;size\n\nsmall;1,234\n"[..],
            "f:3: `size` is `1,234`, which can be read in two ways",
        ),
        (b"instance,size\nsmall,1\nsmall,2\n", "f:3: `small` is listed twice"),
        (b"instance,size\nsmall,1,5\n", "f:2: expected 2 fields"),
        (b"instance,size,Size\n", "f:1: two columns"),
        (b"instance,size\n,4\n", "f:2: the row names no instance"),
        (b"instance,city\nsmall,K\xf6ln\n", "f:2: the table is not UTF-8"),
        (b"{\"instance\": \"small\"}\n{\"instance\"\n", "f:3: the file is not valid JSON"),
        (b"", "no table"),
    ] {
        let sandbox = load(table);
        sandbox.fails("features f").says(message).says("fix: ");
        assert_eq!(sandbox.sql(FEATURES), "");
    }
}

#[test]
fn keys_that_match_nothing_or_compete_are_named() {
    let sandbox = load("size,name\n1,x/small.cnf\n2,y/small.cnf\n3,large\n");
    sandbox.fails("features f --key nmae").says("did you mean `name`");
    sandbox.ok("features f --key name").says("x/small.cnf, y/small.cnf").says("no features: small");
}

#[test]
fn a_later_table_adds_and_updates_and_an_unchanged_one_does_not_undo_it() {
    let sandbox = load("instance,Size,family\nsets/small.cnf,11,mesh\n");
    sandbox.write("runs/features.csv", "instance,size\nsmall,10\nlarge,20\n");
    sandbox.ok("ingest runs");
    sandbox.ok("features f");
    sandbox.ok("ingest runs");
    assert_eq!(sandbox.sql(FEATURES), "large|size|20 small|family|mesh small|size|11");
}

#[test]
fn where_compares_numbers_as_numbers_and_suggests_names() {
    let sandbox = load("instance,size,\"odd \"\"name\"\"\"\nsmall,900,a\nlarge,1000,b\n");
    sandbox.ok("features f");
    for condition in [
        "size > 950",
        "SIZE > '950'",
        "\"odd \"\"name\"\"\" = 'b'",
        "instance REGEXP '^l' AND repeat < 10",
        "cpu_time > 20",
    ] {
        let top = sandbox.query(&format!("top --where {}", shlex::try_quote(condition).unwrap()));
        assert_eq!(top.column("function"), "parse", "{condition}");
    }
    assert_eq!(
        sandbox.query("'SELECT typeof(size) AS t FROM instances'").column("t"),
        "integer integer"
    );
    sandbox.fails("query top --where 'sise > 1'").says("did you mean `size`");
    sandbox.fails("query top --where 'size > 5000'").says("no run meets");
    sandbox.fails("query top --config defualt").says("did you mean `default`");
    sandbox.fails("query by-feature --feature sise").says("did you mean `size`");
}

#[test]
fn a_name_that_is_a_tag_and_a_feature_is_refused_only_where_it_is_used() {
    let sandbox = load("instance,size,sizes\nsmall,1,1\n");
    sandbox.ok("ingest runs --tag size=3 --features f");
    sandbox.fails("query top --where 'size = 3'").says("ambiguous");
    assert_eq!(sandbox.query("top --where 'sizes = 1'").column("function"), "pivot parse");
}

#[test]
fn text_among_numbers_is_pointed_out() {
    let sandbox = load("instance,size\nsmall,10\nlarge,huge\nunrun,20\n");
    sandbox.ok("features f").says("line 3 has `huge`");
    assert_eq!(
        sandbox.query("'SELECT instance FROM runs' --where 'size > 5'").column("instance"),
        "small"
    );
}
