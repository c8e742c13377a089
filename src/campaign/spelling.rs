//! Matches the configs and repeats of a run table, such as `Default` and `1.0`, to those of the runs.

use std::collections::HashMap;

use itertools::Itertools;

use super::column_type::is_long_hex;
use super::factors;
use super::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunKey};
use super::user_tables::RunTableRow;
use crate::input::number::finite;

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
        number_spelt_by(text).map_or_else(
            || Self::Text(text.to_lowercase()),
            |number| Self::Number(number.to_bits()),
        )
    }
}

/// Whether two names differ at most in letter case, spelling of numbers and order of factors.
pub fn mean_the_same(first: &str, second: &str) -> bool {
    Meaning::of(first) == Meaning::of(second)
}

/// The number in `01`, `+1.0`, `1,0`, `1e0` or `１`. A commit hash such as `0e12345` is none.
fn number_spelt_by(text: &str) -> Option<f64> {
    let narrow = |character: char| match character {
        '！'..='～' => char::from((character as u32 - '！' as u32) as u8 + b'!'),
        '−' => '-',
        _ => character,
    };
    let text = text.chars().map(narrow).collect::<String>().to_lowercase();
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    // A spreadsheet with decimal commas saves `1.0` as `1,0`.
    let digits = digits.strip_suffix(",0").or(digits.strip_suffix(",00")).unwrap_or(digits);
    let is_hash = is_long_hex(&text) && text.contains('e');
    // Adding 0 turns -0 into 0.
    finite(&format!("{digits}e{exponent}")).filter(|_| !is_hash).map(|number| number + 0.0)
}

type NamesByMeaning = HashMap<Meaning, Vec<String>>;

/// The configs and the repeats of all runs that have reports, by their meaning.
pub struct LoadedNames {
    configs: NamesByMeaning,
    repeats: NamesByMeaning,
}

impl LoadedNames {
    pub fn new(configs: Vec<String>, repeats: Vec<String>) -> Self {
        let [configs, repeats] = [configs, repeats]
            .map(|names| names.into_iter().into_group_map_by(|name| Meaning::of(name)));
        Self { configs, repeats }
    }

    /// The `rows` of one instance, spelt as the runs are.
    pub fn respell(&self, mut rows: Vec<RunTableRow>) -> Vec<RunTableRow> {
        respell(rows.iter_mut().filter_map(|row| row.config.as_mut()), &self.configs);
        respell(rows.iter_mut().filter_map(|row| row.repeat.as_mut()), &self.repeats);
        rows
    }

    /// The config and the repeat of a row that is about one run, and would cover the runs `covered`. They
    /// are the defaults where the campaign uses those. A second repeat implies a first.
    pub fn names_of_one_run(
        &self,
        row: &RunTableRow,
        covered: &[RunKey],
    ) -> Option<(String, String)> {
        let name = |default: &str, is_used: bool, of_run: fn(&RunKey) -> &String| match is_used {
            true => Some(default.to_owned()),
            false => covered.iter().map(of_run).all_equal_value().ok().cloned(),
        };
        let has_default = self.configs.contains_key(&Meaning::of(DEFAULT_CONFIG))
            || covered.iter().any(|run| run.config == DEFAULT_CONFIG);
        let has_first = self.repeats.contains_key(&Meaning::of(DEFAULT_REPEAT))
            || covered.iter().any(|run| run.repeat == "2");
        let config = row.config.clone().or(name(DEFAULT_CONFIG, has_default, |run| &run.config));
        let repeat = row.repeat.clone().or(name(DEFAULT_REPEAT, has_first, |run| &run.repeat));
        config.zip(repeat)
    }
}

/// Replaces a listed name with the loaded one, where exactly one name on each side has that meaning.
fn respell<'n>(listed: impl Iterator<Item = &'n mut String>, loaded: &NamesByMeaning) {
    for (meaning, names) in listed.into_group_map_by(|name| Meaning::of(name)) {
        if let Some([only]) = loaded.get(&meaning).map(Vec::as_slice)
            && names.iter().all_equal()
        {
            names.into_iter().for_each(|name| name.clone_from(only));
        }
    }
}
