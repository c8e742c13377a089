//! Imports go one way, as docs/architecture.md says.

use regex::Regex;

/// A module may use only those before it.
const MODULES: [&str; 18] = [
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
        let Some(module) = path.strip_suffix(".rs").and_then(|own| own.split('/').next()) else {
            continue;
        };
        let Some(own) = MODULES.iter().position(|known| *known == module) else {
            assert!(["lib", "main"].contains(&module), "{module} has no place in the order");
            continue;
        };
        let text = std::fs::read_to_string(entry.path()).unwrap();
        for names in used.captures_iter(&text) {
            let mut names = names[1].split(|character: char| !character.is_alphabetic());
            assert!(
                names.all(|name| !MODULES[own + 1..].contains(&name)),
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
