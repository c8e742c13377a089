//! A report that is cut or damaged gives the same numbers, a warning or an error.

use std::collections::{HashMap, HashSet};
use std::io::Read;

use flate2::read::GzDecoder;
use itertools::Itertools;
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, fixture};

/// Of each kind, for each fixture. `DAMAGE_CASES` sets another number.
const CASES: usize = 12;
const BINARY: [&str; 3] = ["forms/pprof", "forms/cube", "forms/cprofile"];
const SCHEDULER: &str = "slurmstepd: error: *** JOB 7 ON node3 CANCELLED DUE TO TIME LIMIT ***";

struct Damaged {
    what: String,
    text: String,
    /// Whole rows are missing from the end, which only a total can show.
    is_cut_between_rows: bool,
}

/// The text of each fixture but the binary ones. The long script is cut after a sample, to keep the test quick.
fn fixtures() -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(fixture("forms")).sort_by_file_name().into_iter().flatten();
    let read = |path: std::path::PathBuf| {
        let (name, mut text) =
            (path.file_name().unwrap().to_string_lossy().into_owned(), String::new());
        let mut file = std::fs::File::open(&path).unwrap();
        if name.ends_with(".gz") {
            GzDecoder::new(file).read_to_string(&mut text).unwrap();
            text.truncate(text[..6000].rfind("\n\n").unwrap() + 2);
        } else {
            file.read_to_string(&mut text).unwrap();
        }
        (name, text)
    };
    files
        .map(walkdir::DirEntry::into_path)
        .filter(|path| {
            path.is_file() && !BINARY.iter().any(|folder| path.starts_with(fixture(folder)))
        })
        .map(read)
        .collect()
}

fn cuts(text: &str, cases: usize, random: &mut ChaCha8Rng) -> Vec<Damaged> {
    let anywhere = text.char_indices().map(|(at, _)| at).sample(random, cases);
    let at_line_ends = text.match_indices('\n').map(|(at, _)| at + 1).sample(random, cases / 2);
    let cut = |at: usize| {
        let last_line = text[..at].rsplit(['\n', '\r']).next().unwrap();
        let is_between = last_line.trim().is_empty() || last_line.starts_with("vtune: ");
        Damaged {
            what: format!("cut at byte {at}"),
            text: text[..at].to_owned(),
            is_cut_between_rows: is_between,
        }
    };
    anywhere.into_iter().chain(at_line_ends).map(cut).collect()
}

/// Ways in which a line goes wrong. A changed digit or name is left out, since nothing could show it.
fn damages(text: &str, cases: usize, random: &mut ChaCha8Rng) -> Vec<Damaged> {
    let lines = text.split_inclusive('\n').collect_vec();
    let filled = || lines.iter().positions(|line| !line.trim().is_empty());
    let mut all = Vec::new();
    for kind in ["overwritten", "cut into", "with a letter in a number", "interrupted"] {
        // The first and the last line are the ones that other output could pass for.
        let ends = filled().next().into_iter().chain(filled().next_back());
        for number in filled().sample(random, cases).into_iter().chain(ends) {
            let line = lines[number];
            let positions = line.trim_end().char_indices().map(|(at, _)| at);
            let is_digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
            let damaged = match kind {
                "overwritten" => Some("half way there\n".to_owned()),
                "cut into" => {
                    positions.choose(random).map(|at| format!("{}{SCHEDULER}\n", &line[..at]))
                }
                "interrupted" => {
                    Some(format!("step {} is done\n{line}", random.random_range(0..99)))
                }
                _ => positions
                    .filter(|&at| is_digit(at) && is_digit(at + 1))
                    .choose(random)
                    .map(|at| format!("{}z{}", &line[..=at], &line[at + 1..])),
            };
            all.extend(damaged.map(|new_line| Damaged {
                what: format!("line {} {kind}: {new_line:?}", number + 1),
                text: [lines[..number].concat(), new_line, lines[number + 1..].concat()].concat(),
                // In a job log, this is a report without its last row, and then the job's own output.
                is_cut_between_rows: kind == "overwritten"
                    && text.contains("vtune: ")
                    && number + 2 >= lines.len(),
            }));
        }
    }
    all
}

/// By instance: its shares, and all its other numbers.
fn numbers(sandbox: &Sandbox) -> HashMap<String, [Vec<String>; 2]> {
    let sql = "SELECT instance, 0, sum(share) FROM hotspots WHERE share > 0 GROUP BY run_id, module, function
               UNION ALL SELECT instance, 1, value FROM metrics UNION ALL SELECT instance, 1, value FROM run_metrics
               UNION ALL SELECT instance, 1, value FROM breakdowns UNION ALL SELECT instance, 1, 0 FROM runs";
    let mut numbers: HashMap<String, [Vec<String>; 2]> = HashMap::new();
    for row in sandbox.sql(sql).split(' ').sorted() {
        let (instance, which, value) = row.split('|').collect_tuple().unwrap();
        numbers.entry(instance.to_owned()).or_default()[usize::from(which == "1")]
            .push(value.to_owned());
    }
    numbers
}

#[test]
fn no_cut_or_damaged_line_changes_a_number_in_silence() {
    let cases = std::env::var("DAMAGE_CASES").map_or(CASES, |cases| cases.parse().unwrap());
    let (mut random, mut silent) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
    for (name, text) in fixtures() {
        let sandbox = Sandbox::new();
        let mut all = cuts(&text, cases, &mut random);
        all.extend(damages(&text, cases, &mut random));
        sandbox.write("whole", &text);
        all.iter()
            .enumerate()
            .for_each(|(case, damaged)| sandbox.write(&format!("d{case}"), &damaged.text));
        let outcome = sandbox.run(&format!(
            "ingest whole {}",
            (0..all.len()).map(|case| format!("d{case}")).join(" ")
        ));
        assert!(matches!(outcome.status, Some(0 | 1)), "{name}: {}", outcome.stderr);

        let paths = sandbox.sql(
            "SELECT path FROM warnings UNION SELECT path FROM problems UNION SELECT instance FROM runs
             WHERE status = 'timeout' AND 'timeout' != (SELECT status FROM runs WHERE instance = 'whole')
             UNION SELECT path FROM reports WHERE kind = 'killed-job'",
        );
        let reported: HashSet<&str> =
            paths.split(' ').filter_map(|path| path.rsplit('/').next()).collect();
        assert!(!reported.contains("whole"), "{name}: {}", outcome.stderr);
        let numbers = numbers(&sandbox);
        let has_total =
            ["report", "top-down", "gprof", "summary", "graph", ".out", ".cali", "profile."]
                .iter()
                .any(|word| name.contains(word));
        for (case, damaged) in all.iter().enumerate() {
            let instance = format!("d{case}");
            if reported.contains(&*instance) || numbers[&instance] == numbers["whole"] {
                continue;
            }
            let has_true_shares =
                numbers[&instance][0].iter().all(|share| numbers["whole"][0].contains(share));
            if !damaged.is_cut_between_rows || (has_total && !has_true_shares) {
                silent.push(format!("{name}: {}", damaged.what));
            }
        }
    }
    assert!(silent.is_empty(), "{} silent faults:\n{}", silent.len(), silent.join("\n"));
}

#[test]
fn a_cube_or_cprofile_file_that_is_cut_is_refused_or_gives_the_same_numbers() {
    for name in ["cube/plain.cubex", "cube/big-endian-compressed.cubex", "cprofile/kiln.pstats"] {
        let (sandbox, whole) = (
            Sandbox::with_fixture(&format!("forms/{name}")),
            std::fs::read(fixture(&format!("forms/{name}"))).unwrap(),
        );
        let cuts = (0..whole.len()).step_by(61).chain((0..whole.len()).step_by(512)).unique();
        let names = cuts.map(|at| (at, format!("d{at}"))).collect_vec();
        names.iter().for_each(|(at, name)| sandbox.write(name, &whole[..*at]));
        sandbox.fails(&format!("ingest {}", names.iter().map(|(_, name)| name).join(" ")));
        let numbers = numbers(&sandbox);
        assert!(numbers.values().all(|loaded| *loaded == numbers["x"]), "{name}");
    }
}

#[test]
fn a_pprof_file_that_is_cut_anywhere_is_refused_or_gives_the_same_numbers() {
    let zipped = std::fs::read(fixture("forms/pprof/cpu.pb.gz")).unwrap();
    let mut plain = Vec::new();
    GzDecoder::new(&zipped[..]).read_to_end(&mut plain).unwrap();
    for whole in [zipped, plain] {
        let sandbox = Sandbox::new();
        (0..=whole.len()).for_each(|at| sandbox.write(&format!("d{at}"), &whole[..at]));
        sandbox
            .fails(&format!("ingest {}", (0..=whole.len()).map(|at| format!("d{at}")).join(" ")));
        let numbers = numbers(&sandbox);
        assert!(numbers.values().all(|loaded| *loaded == numbers[&format!("d{}", whole.len())]));
    }
}
