//! Imports go one way, as docs/architecture.md says.

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use regex::Regex;

use crate::sandbox::files_below;

/// A module may use only those before it.
const MODULES: [&str; 21] = [
    "command_line",
    "shutdown",
    "temporary",
    "wording",
    "input",
    "answer",
    "stats",
    "profile",
    "campaign",
    "samples",
    "readers",
    "sheets",
    "store",
    "ingest",
    "record",
    "analysis",
    "explain",
    "sql",
    "output",
    "page",
    "cli",
];
const OWNERS: [(&str, &[&str]); 2] = [("rusqlite", &["store", "sql"]), ("clap", &["cli"])];

#[test]
fn a_module_uses_only_earlier_ones_and_only_its_own_crates() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let used = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for entry in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
        let path = entry.path().to_str().unwrap().strip_prefix(root).unwrap_or_default();
        let Some(module) = path.strip_suffix(".rs").and_then(|stem| stem.split('/').next()) else {
            continue;
        };
        let Some(position) = MODULES.iter().position(|known| *known == module) else {
            assert!(["lib", "main"].contains(&module), "{module} has no place in the order");
            continue;
        };
        let text = std::fs::read_to_string(entry.path()).unwrap();
        for names in used.captures_iter(&text) {
            let mut names = names[1].split(|character: char| !character.is_alphabetic());
            assert!(
                names.all(|name| !MODULES[position + 1..].contains(&name)),
                "{path} uses a later module"
            );
        }
        for (name, owners) in OWNERS {
            assert!(
                owners.contains(&module) || !text.contains(&format!("{name}::")),
                "{path} uses {name}"
            );
        }
    }
}

#[test]
fn the_analysis_words_nothing() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/analysis");
    let wording = Regex::new(r#"wording::|(bail|anyhow)!\(\s*""#).unwrap();
    for entry in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
        let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
        assert!(
            !wording.is_match(&text),
            "{} should leave its words to `explain`",
            entry.path().display()
        );
    }
}

/// The paths that a `use` names, such as `a::b` and `a::c` for `a::{b, c}`.
fn paths_in(tree: &str) -> Vec<String> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![String::new()], String::new());
    for character in tree.chars().filter(|character| !character.is_whitespace()).chain([',']) {
        let whole = || format!("{}{path}", prefixes.last().unwrap());
        match character {
            '{' => prefixes.push(whole()),
            ',' | '}' => paths.extend((!path.is_empty()).then(whole)),
            _ => {
                path.push(character);
                continue;
            }
        }
        path.clear();
        prefixes.truncate(prefixes.len() - usize::from(character == '}'));
    }
    paths
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = files_below(concat!(env!("CARGO_MANIFEST_DIR"), "/src").as_ref());
    let modules: BTreeMap<Vec<&str>, &str> = sources
        .iter()
        .filter_map(|(path, text)| {
            let module = path.strip_suffix(".rs")?.split('/').filter(|name| *name != "mod");
            Some((module.collect(), str::from_utf8(text).ok()?.split("#[cfg(test)]").next()?))
        })
        .collect();
    let numbers: BTreeMap<_, _> = modules.keys().map(Vec::as_slice).zip(0..).collect();
    let (import, mut edges) = (Regex::new(r"(?m)^(?:pub )?use ([^;]+);").unwrap(), Vec::new());
    for (module, text) in &modules {
        for path in import.captures_iter(text).flat_map(|tree| paths_in(&tree[1])) {
            let mut target = module.clone();
            for name in path.split("::") {
                match name {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    _ => target.push(name),
                }
            }
            let file = (1..=target.len()).rev().find_map(|length| numbers.get(&target[..length]));
            edges.extend(file.map(|file| (numbers[&module[..]], *file)));
        }
    }
    let names: Vec<_> = modules.keys().map(|module| module.join("::")).collect();
    for component in kosaraju_scc(&DiGraph::<(), (), u32>::from_edges(edges)) {
        let circle: Vec<_> = component.iter().map(|file| &names[file.index()]).collect();
        assert_eq!(circle.len(), 1, "these import each other: {circle:?}");
    }
}
