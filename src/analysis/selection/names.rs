//! Finds the metric or the function that a typed name means.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::notes::strings;
use crate::analysis::refusal::Refusal;
use crate::analysis::source::Source;
use crate::analysis::source::groups::Label;
use crate::analysis::terms::NameMismatch;
use crate::profile::folding::{function_name, module_name};
use crate::profile::shortened::{self, GAP};
use crate::profile::typed_names::matching_names;

/// Matches a whole name.
pub fn find_metric(typed: &str, known: &[String]) -> Result<String, NameMismatch> {
    find(typed, known, false)
}

/// The same, or else by a part of the name.
pub fn find_event(typed: &str, known: &[String]) -> Result<String, NameMismatch> {
    find(typed, known, true)
}

fn find(typed: &str, known: &[String], takes_part: bool) -> Result<String, NameMismatch> {
    let lower = typed.to_lowercase();
    let mut matches = strings(matching_names(typed, known));
    if matches.is_empty() && takes_part {
        matches = strings(known.iter().filter(|name| name.to_lowercase().contains(&lower)));
    }
    match matches.len() {
        0 => Err(NameMismatch::Unknown { typed: typed.to_owned(), known: known.to_vec() }),
        1 => Ok(matches.remove(0)),
        _ => Err(NameMismatch::Ambiguous { typed: typed.to_owned(), matches }),
    }
}

/// Finds groups by their names.
pub struct FunctionIndex {
    /// Hottest first.
    labels: Vec<(u32, Label)>,
    /// Positions in `labels`, by name and by qualified name.
    exact: HashMap<String, Vec<usize>>,
}

impl FunctionIndex {
    pub fn read(source: &Source, hottest_first: impl IntoIterator<Item = u32>) -> Result<Self> {
        let labels = hottest_first.into_iter().map(|group| Ok((group, source.label(group)?)));
        labels.collect::<Result<_>>().map(Self::new)
    }

    pub fn new(labels: Vec<(u32, Label)>) -> Self {
        let names = labels.iter().enumerate().flat_map(|(position, (_, label))| {
            let names = [label.name().to_owned(), label.qualified()].into_iter().dedup();
            names.map(move |name| (name, position))
        });
        Self { exact: names.into_group_map(), labels }
    }

    /// The group of exactly that name, else the only one whose name contains it, else the only one
    /// that a table may have shortened to it.
    pub fn find(&self, typed: &str) -> Result<u32> {
        let has_part = || self.labels.iter().any(|(_, label)| label.name().contains(typed));
        let folded = || {
            folded_spellings(typed)
                .iter()
                .find_map(|name| self.exact.get(name))
                .filter(|_| !has_part())
        };
        let mut matches = match self.exact.get(typed).or_else(folded) {
            Some(positions) => positions.iter().map(|&position| &self.labels[position]).collect(),
            None => {
                self.labels.iter().filter(|(_, label)| label.name().contains(typed)).collect_vec()
            }
        };
        // Three dots are easier to type than a gap.
        let short = typed.replace("...", &GAP.to_string());
        if matches.is_empty() && short.contains(GAP) {
            let spellings: [fn(&Label) -> String; 3] = [
                |label| label.name().to_owned(),
                Label::qualified,
                |label| function_name(label.name()),
            ];
            let matching = |spelling: fn(&Label) -> String| {
                let is_meant = |(_, label): &&(u32, Label)| {
                    [typed, &short].iter().any(|short| shortened::matches(short, &spelling(label)))
                };
                self.labels.iter().filter(is_meant).collect_vec()
            };
            matches = spellings
                .into_iter()
                .map(matching)
                .find(|found| !found.is_empty())
                .unwrap_or_default();
        }
        match matches[..] {
            [(group, _)] => Ok(*group),
            [] => {
                let known = strings(self.labels.iter().map(|(_, label)| label.name()));
                bail!(Refusal::UnknownFunction { typed: typed.to_owned(), known })
            }
            _ => {
                let hottest_first = matches.iter().map(|(_, label)| label.qualified()).collect();
                bail!(Refusal::AmbiguousFunction { typed: typed.to_owned(), hottest_first })
            }
        }
    }
}

/// What a variant may be called after folding, as `grow.isra.1 @ libx.so.2` may be `grow @ libx.so`.
fn folded_spellings(typed: &str) -> Vec<String> {
    let Some((function, module)) = typed.rsplit_once(" @ ") else {
        return vec![function_name(typed)];
    };
    let functions = [function.to_owned(), function_name(function)];
    let pairs = functions.into_iter().cartesian_product([module.to_owned(), module_name(module)]);
    pairs.map(|(function, module)| format!("{function} @ {module}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_wins_over_a_part_of_one() {
        let known = strings(["cycles:u", "ref-cycles", "L1-misses", "L2-misses"]);
        assert_eq!(find_metric("CYCLES", &known).unwrap(), "cycles:u");
        assert!(matches!(find_event("misses", &known), Err(NameMismatch::Ambiguous { .. })));
        assert!(find_event("L1", &known).is_ok() && find_metric("L1", &known).is_err());

        let label = |function: &str, module: &str| Label {
            function: Some(function.into()),
            module: Some(module.into()),
        };
        let labels = [label("sort_all", "a"), label("sort", "a"), label("sort", "b")];
        let index = FunctionIndex::new((7..).zip(labels).collect());
        assert_eq!(index.find("_all").unwrap(), 7);
        assert_eq!(index.find("sort @ b").unwrap(), 9);
        assert!(index.find("sort").is_err());
    }
}
