//! The rules that sort functions into the program, its runtimes, the kernel and so on.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use regex::{Regex, RegexBuilder};

const BUILT_IN: &str = include_str!("../../queries/categories.csv");

/// A category, and the patterns that a module and a function must both match.
pub struct Categories(Vec<(String, Regex, Regex)>);

impl Categories {
    /// The user's rules, if any, come before the built-in ones.
    pub fn load(own: Option<&Path>) -> Result<Self> {
        let mut rules = Vec::new();
        if let Some(path) = own {
            let text = std::fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            rules = parse(&text).map_err(|error| {
                anyhow!("{}:{error}\n  fix: write rows of category,module,function, where the last two are regular expressions", path.display())
            })?;
        }
        rules.extend(parse(BUILT_IN)?);
        Ok(Self(rules))
    }

    pub fn of(&self, module: &str, function: &str) -> &str {
        let rule = self.0.iter().find(|(_, modules, functions)| {
            modules.is_match(module) && functions.is_match(function)
        });
        rule.map_or("program", |(category, _, _)| category)
    }
}

fn parse(text: &str) -> Result<Vec<(String, Regex, Regex)>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mut rules = Vec::new();
    for record in reader.records() {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        let pattern =
            |text| RegexBuilder::new(text).build().map_err(|error| anyhow!("{line}: {error}"));
        match record.iter().collect::<Vec<_>>()[..] {
            [heading, _, _] if heading.eq_ignore_ascii_case("category") => {}
            [category, module, function] => {
                rules.push((category.to_owned(), pattern(module)?, pattern(function)?))
            }
            ref cells if cells.iter().all(|cell| cell.is_empty()) => {}
            ref cells => return Err(anyhow!("{line}: expected 3 fields, found {}", cells.len())),
        }
    }
    Ok(rules)
}
