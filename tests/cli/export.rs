//! Parquet and folded stacks.

use parquet::record::{Row, RowAccessor};

use crate::sandbox::Sandbox;

#[test]
fn shards_exported_side_by_side_are_one_typed_data_set() {
    let sandbox = Sandbox::new();
    sandbox.write("features.csv", "instance,size\na,7\n");
    for (name, time) in [("a", 1.5), ("b", 2.5)] {
        sandbox.report(&format!("{name}.csv"), &[("f", time)]);
        sandbox.ok(&format!("ingest {name}.csv --db {name}.db --features features.csv"));
        sandbox.ok(&format!("export parquet out --db {name}.db"));
    }
    sandbox.ok("export parquet out --db a.db");

    let (runs, hotspots) =
        (sandbox.exported_rows("out", "runs"), sandbox.exported_rows("out", "hotspots"));
    assert_eq!((runs.len(), hotspots.len()), (2, 2));
    for hotspot in &hotspots {
        let its_runs: Vec<&Row> = runs
            .iter()
            .filter(|run| run.get_long(0).unwrap() == hotspot.get_long(0).unwrap())
            .collect();
        assert_eq!(
            (its_runs.len(), its_runs[0].get_double(5).unwrap()),
            (1, hotspot.get_double(5).unwrap())
        );
    }
    assert_eq!(
        sandbox.exported_rows("out", "features")[0].to_string(),
        r#"{instance: "a", name: "size", value: "7", number: 7.0}"#
    );
    assert!(sandbox.exported_rows("out", "breakdowns").is_empty());

    sandbox.ok("merge a.db b.db");
    sandbox.fails("export parquet out").says("already holds");
}

#[test]
fn folded_stacks_are_merged_with_instances_weighing_the_same() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/a.folded", "main;f 3\nmain;g<[u8; 2]> 1\n");
    sandbox.write("runs/b.folded", "main;f 5000\nmain 5000\n");
    sandbox.ok("ingest runs");
    assert_eq!(
        sandbox.ok("export folded").stdout,
        "main 250000000\nmain;f 625000000\nmain;g<[u8, 2]> 125000000\n"
    );
}
