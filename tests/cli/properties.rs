//! Seeded property tests.

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::sandbox::{Sandbox, assert_close, fixture};

const NAMES: [&str; 5] = ["main", "ns::sort<int, 4>", "operator new", "größe", "step<[u8; 2]>"];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    }
}

/// The same profile in every form. `main` calls the others, and weights are milliseconds.
fn forms(profile: &[(&str, u32)]) -> Vec<String> {
    let rows = |row: &dyn Fn(&str, u32) -> String| {
        profile.iter().map(|&(name, weight)| row(name, weight) + "\n").join("")
    };
    let seconds = |weight: u32| format!("{:.3}", f64::from(weight) / 1e3);
    let total: u64 = profile.iter().map(|(_, weight)| u64::from(*weight) * 1_000_000).sum();
    let rule = format!("{}  {}", "-".repeat(20), "-".repeat(12));
    vec![
        "Function,CPU Time,Module\n".to_owned() + &rows(&|name, weight| format!("\"{name}\",{},app", seconds(weight))),
        "Module\tCPU Time\tFunction / Call Stack\n".to_owned() + &rows(&|name, weight| format!("app\t{weight}ms\t{name}")),
        format!("{:20}  CPU Time\n{rule}\n", "Function") + &rows(&|name, weight| format!("{name:20}  {:>11}s", seconds(weight))),
        "Function,CPU_CLK_UNHALTED.CORE:Hardware Event Count\n".to_owned() + &rows(&|name, weight| format!("\"{name}\",{weight}000")),
        "Function Stack,CPU Time:Self\nTotal,0\n main,0\n".to_owned() + &rows(&|name, weight| format!("  \"{name}\",{}", seconds(weight))),
        "Function,Function Stack,CPU Time\n".to_owned() + &rows(&|name, weight| format!("\"{name}\",,{0}\n,main,{0}", seconds(weight))),
        "Index,CPU Time:Self,CPU Time:Children,Name\n".to_owned() + &rows(&|name, weight| format!("[1],{},0,\"{name}\"\n", seconds(weight))),
        "Hierarchy Level\tMetric Name\tMetric Value\n0\tTop Hotspots\t\n0\tFunction\tModule\tCPU Time\n".to_owned()
            + &rows(&|name, weight| format!("0\t{name}\tapp\t{}", seconds(weight))),
        format!("# Samples: 9  of event 'cpu-clock'\n# Event count (approx.): {total}\n# Overhead  Period  Symbol\n")
            + &rows(&|name, weight| format!("     1.00%  {weight}000000  [.] {name}")),
        rows(&|name, weight| format!("app 1 1.0: {weight}000000 cpu-clock:\n\t1 {name}+0x1 (/app)\n\t2 main (/app)\n")),
        rows(&|name, weight| format!("main;{name} {weight}")),
        "events: Dr Ir\n".to_owned() + &rows(&|name, weight| format!("fn={name}\n+1 7 {weight}")),
        "\"AMD uProf (Version:5.0)\"\nProfile Duration:,1 seconds\n\n\"ALL FUNCTIONS (Sort Event - CPU_TIME)\"\nFUNCTION,CPU_TIME (seconds)\n".to_owned()
            + &rows(&|name, weight| format!("\"{name}\",{}", seconds(weight)))
            + &format!("\n\"ALL PROCESSES (Sort Event - CPU_TIME)\"\nPROCESS,CPU_TIME (seconds)\napp,{}\n", total as f64 / 1e9),
        "__rec=node,id=12,attr=10,data=268,parent=3\n__rec=node,id=13,attr=8,data=region,parent=12\n__rec=node,id=14,attr=8,data=time,parent=5\n".to_owned()
            + &(20..).zip(profile).map(|(id, (name, weight))| format!("__rec=node,id={id},attr=13,data={}\n__rec=ctx,ref={id},attr=14,data={weight}\n", name.replace(',', "\\,"))).join("")
            + "__rec=globals\n",
        json!({"data": (0..).zip(profile).map(|(node, (_, weight))| [node, *weight]).collect_vec(), "columns": ["path", "time"],
            "column_metadata": [{"is_value": false}, {"is_value": true}], "nodes": profile.iter().map(|(name, _)| json!({"label": name})).collect_vec()}).to_string(),
        format!("{} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n", profile.len())
            + &rows(&|name, weight| format!("\"{name}  \" 1 0 {weight}000 {weight}000 0 GROUP=\"TAU_USER\"")),
        json!({"$schema": "https://www.speedscope.app/file-format-schema.json", "shared": {"frames": profile.iter().map(|(name, _)| json!({"name": name})).collect_vec()},
            "profiles": [{"type": "sampled", "unit": "milliseconds", "samples": (0..profile.len()).map(|frame| [frame]).collect_vec(), "weights": profile.iter().map(|(_, weight)| weight).collect_vec()}]}).to_string(),
    ]
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn one_profile_gives_the_same_shares_in_every_form(rows in vec((0..NAMES.len(), 1..5_000_000u32), 1..12)) {
        let profile = rows.iter().map(|&(name, weight)| (NAMES[name], weight)).collect_vec();
        let (sandbox, forms) = (Sandbox::new(), forms(&profile));
        forms.iter().enumerate().for_each(|(number, text)| sandbox.write(&format!("runs/form{number}"), text));
        sandbox.ok("ingest runs").says(&format!("{} added", forms.len()));

        let total: f64 = profile.iter().map(|(_, weight)| f64::from(*weight)).sum();
        let shares = sandbox.query("'SELECT function, min(share) AS least, max(share) AS most, count(*) AS n FROM hotspots GROUP BY 1'");
        for (name, weight) in profile.into_iter().into_grouping_map().sum() {
            assert_close(shares.number(name, "least"), f64::from(weight) / total);
            assert_close(shares.number(name, "most"), f64::from(weight) / total);
            assert_close(shares.number(name, "n"), forms.len() as f64);
        }
    }

    #[test]
    fn the_order_and_batching_of_loading_change_no_answer(
        weights in vec(vec(1..1000u32, NAMES.len()), 12),
        order in Just((0..14).collect_vec()).prop_shuffle(),
        batch in 1..6usize,
    ) {
        // Three instances with four kinds of report each, which disagree, and two feature tables.
        let sandbox = Sandbox::new();
        let path = |file: usize| format!("runs/i{}/{}.txt", file / 4, ["hotspots", "hw-events", "top-down", "script"][file % 4]);
        for (file, weights) in weights.iter().enumerate() {
            let profile = NAMES.into_iter().zip(weights.iter().copied()).skip(file % 3).collect_vec();
            sandbox.write(&path(file), &forms(&profile)[[0, 3, 4, 9][file % 4]]);
        }
        sandbox.write("12.csv", "instance,size\nsets/i0.cnf,1\nsets/i1.cnf,2\nsets/i2.cnf,3\n");
        sandbox.write("13.csv", "instance,family\ni0,a\ni1,b\ni2,b\n");
        sandbox.ok("ingest runs --features 12.csv --db once.db");
        sandbox.ok("features 13.csv --db once.db");
        for files in order.chunks(batch) {
            let (reports, tables): (Vec<usize>, Vec<usize>) = files.iter().partition(|file| **file < 12);
            tables.iter().for_each(|table| drop(sandbox.ok(&format!("features {table}.csv"))));
            if !reports.is_empty() {
                sandbox.ok(&format!("ingest {}", reports.into_iter().map(path).join(" ")));
            }
        }
        for question in [
            "top", "top --inclusive --where \"size > 1 AND family = 'b'\"", "events --event CORE",
            "'SELECT instance, module, function, metric, value FROM metrics ORDER BY 1, 2, 3, 4'",
        ] {
            prop_assert_eq!(sandbox.query(question).rows, sandbox.query(&format!("{question} --db once.db")).rows);
        }
    }

    #[test]
    fn no_mutation_of_a_fixture_causes_a_panic(mutations in vec((any::<prop::sample::Index>(), 0..40usize, 0..PIECES.len()), 24)) {
        let sandbox = Sandbox::new();
        let files = walkdir::WalkDir::new(fixture("forms")).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
        for (file, path) in files.filter(|path| path.is_file()).enumerate() {
            let mut original = std::fs::read(&path).unwrap();
            if path.starts_with(fixture("forms/pprof")) {
                original = std::io::Read::bytes(std::io::BufReader::new(flate2::read::GzDecoder::new(&original[..]))).map(Result::unwrap).collect();
            }
            // These are refused at once unless they keep their length.
            let is_rigid = ["forms/cube", "forms/cprofile"].iter().any(|folder| path.starts_with(fixture(folder)));
            for (number, edits) in mutations.chunks(2).enumerate() {
                let mut bytes = original[..if is_rigid { original.len() } else { original.len().min(4000) }].to_vec();
                for (position, removed, piece) in edits {
                    let filled = bytes.iter().positions(|byte| !is_rigid || *byte != 0).collect_vec();
                    let (start, removed) = (*position.get(&filled), if is_rigid { PIECES[*piece].len() } else { *removed });
                    bytes.splice(start..bytes.len().min(start + removed), PIECES[*piece].bytes());
                }
                sandbox.write(&format!("runs/m{file}x{number}"), bytes);
            }
        }
        for command in ["ingest runs", "query top --inclusive --where \"instance LIKE 'm2_x1'\"", "query coverage"] {
            let outcome = sandbox.run(command);
            prop_assert!(matches!(outcome.status, Some(0 | 1)) && !outcome.stderr.contains("panicked"), "{}", outcome.stderr);
        }
    }
}

const PIECES: [&str; 16] = [
    "",
    "\n",
    "\r",
    "\"",
    ",",
    ";",
    "\t",
    "  ",
    "é",
    "\0",
    "-",
    "1e308",
    "#",
    "[",
    ": ",
    "\n---  ---\n",
];
