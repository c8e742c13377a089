//! Imports go one way, as docs/architecture.md says.

use regex::Regex;

/// A module may use only those before it.
const MODULES: [&str; 19] = [
    "command_line",
    "temporary",
    "wording",
    "input",
    "answer",
    "stats",
    "profile",
    "campaign",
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
