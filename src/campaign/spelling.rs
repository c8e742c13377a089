//! Matches the configs and repeats of a run table, such as `Default` and `1.0`, to those of the runs.

use std::collections::HashMap;

use itertools::Itertools;

use super::factors;
use super::user_tables::RunTableRow;

/// A name without its letter case, its spelling of numbers and its order of factors.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Meaning {
    Text(String),
    /// Its bits.
    Number(u64),
    Factors(Vec<(String, Meaning)>),
}

impl Meaning {
    fn of(name: &str) -> Self {
        let factor = |(name, value): (&str, &str)| (name.to_lowercase(), Self::of_value(value));
        let factors = factors::of(name).into_iter().map(factor).sorted().collect_vec();
        if factors.is_empty() { Self::of_value(name) } else { Self::Factors(factors) }
    }

    fn of_value(text: &str) -> Self {
        // A spreadsheet with decimal commas saves `1.0` as `1,0`.
        let digits =
            [",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
        match digits.parse::<f64>() {
            Ok(number) if !text.contains(char::is_alphabetic) => {
                Self::Number((number + 0.0).to_bits())
            }
            _ => Self::Text(text.to_lowercase()),
        }
    }
}

/// The configs and the repeats of all runs that have reports, by their meaning.
pub struct LoadedNames {
    configs: HashMap<Meaning, Vec<String>>,
    repeats: HashMap<Meaning, Vec<String>>,
}

impl LoadedNames {
    pub fn new(configs: Vec<String>, repeats: Vec<String>) -> Self {
        let [configs, repeats] = [configs, repeats]
            .map(|names| names.into_iter().into_group_map_by(|name| Meaning::of(name)));
        Self { configs, repeats }
    }

    /// The `rows` of one instance, spelt as the runs are.
    pub fn respell(&self, rows: &[&RunTableRow]) -> Vec<RunTableRow> {
        let configs = spellings(rows.iter().filter_map(|row| row.config.as_ref()), &self.configs);
        let repeats = spellings(rows.iter().filter_map(|row| row.repeat.as_ref()), &self.repeats);
        let respelt = |row: &&RunTableRow| RunTableRow {
            config: row.config.as_ref().map(|name| (*configs.get(name).unwrap_or(&name)).clone()),
            repeat: row.repeat.as_ref().map(|name| (*repeats.get(name).unwrap_or(&name)).clone()),
            ..(*row).clone()
        };
        rows.iter().map(respelt).collect()
    }
}

/// The loaded name for each listed one, where exactly one name on each side has that meaning.
fn spellings<'n>(
    listed: impl Iterator<Item = &'n String>,
    loaded: &'n HashMap<Meaning, Vec<String>>,
) -> HashMap<&'n String, &'n String> {
    let only_pair = |(meaning, listed): (Meaning, Vec<&'n String>)| match (
        &listed[..],
        &loaded.get(&meaning)?[..],
    ) {
        ([listed], [loaded]) => Some((*listed, loaded)),
        _ => None,
    };
    listed
        .unique()
        .into_group_map_by(|name| Meaning::of(name))
        .into_iter()
        .filter_map(only_pair)
        .collect()
}
