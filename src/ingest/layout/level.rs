//! The names at one depth of a campaign's paths, and what they say of themselves.

use itertools::Itertools;

use crate::readers;

const REPEAT_WORDS: [&str; 5] = ["run", "rep", "repeat", "trial", "try"];
const PART_WORDS: [&str; 4] = ["rank", "proc", "pe", "node"];
/// A folder that is named with one of these is no instance, wherever it stands.
const FACTOR_WORDS: [&str; 12] = [
    "threads", "thread", "nthreads", "omp", "ranks", "np", "procs", "tasks", "cores", "cpus",
    "nodes", "gpus",
];
const CONFIG_NAMES: [&str; 10] =
    ["old", "new", "base", "baseline", "before", "after", "debug", "release", "main", "default"];

/// Folders, or files' names without their extension.
pub struct Level<'p> {
    values: Vec<&'p str>,
    is_file: bool,
    /// If all values start alike, as `threads-4` and `threads-8` do: the name, and what follows it.
    name: Option<(&'p str, &'p str)>,
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|own| own.eq_ignore_ascii_case(word))
}

pub fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

/// The name, the separator and the value in `bind=close`, `block-size-64`, `ht_on` or `t4`.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let digit = text.find(|own: char| own.is_ascii_digit()).filter(|&at| is_number(&text[at..]));
    let before_number = digit.map(|at| (text[..at].trim_end_matches(['-', '_']).len(), at));
    let around = |at: usize| (at, at + 1);
    let (end, start) =
        text.find('=').map(around).or(before_number).or(text.find(['-', '_']).map(around))?;
    let (name, value) = (&text[..end], &text[start..]);
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|own| own.is_alphanumeric() || "_-".contains(own));
    (is_word && !value.is_empty()).then_some((name, &text[end..start], value))
}

impl<'p> Level<'p> {
    pub fn new(values: impl IntoIterator<Item = &'p str>, is_file: bool) -> Self {
        let values = values.into_iter().unique().collect_vec();
        let names =
            values.iter().map(|own| split(own).map(|(name, separator, _)| (name, separator)));
        Self { name: names.into_iter().all_equal_value().ok().flatten(), values, is_file }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn varies(&self) -> bool {
        self.count() > 1
    }

    /// Whether a profiler made its names up.
    pub fn is_generated(&self) -> bool {
        self.values.iter().all(|own| readers::part_of_generated_name(own).is_some())
    }

    /// Whether its names only count, as `3`, `r003hs` and `hotspots-3.csv` do.
    pub fn is_counter(&self) -> bool {
        self.is_generated()
            || self.values.iter().all(|own| is_number(own))
            || self.is_file && self.is_numbered()
    }

    pub fn is_of_configs(&self) -> bool {
        2 * self.values.iter().filter(|own| is_among(own, &CONFIG_NAMES)).count() >= self.count()
    }

    /// The values that have no number after the name.
    fn unnumbered(&self) -> impl Iterator<Item = &'p str> {
        self.values.iter().copied().filter(|own| !split(own).is_some_and(|own| is_number(own.2)))
    }

    fn is_numbered(&self) -> bool {
        self.name.is_some() && self.unnumbered().next().is_none()
    }

    /// Those that have no number though others do, as `run-warmup` beside `run-1`.
    pub fn odd_values(&self) -> Vec<&'p str> {
        Some(self.unnumbered().collect_vec())
            .filter(|odd| odd.len() < self.values.len())
            .unwrap_or_default()
    }

    /// `repeat`, `part` or a factor's name.
    fn meaning(&self) -> Option<&'p str> {
        let (name, separator) = self.name?;
        Some(match () {
            () if is_among(name, &REPEAT_WORDS) => "repeat",
            () if is_among(name, &PART_WORDS) && separator != "=" && self.is_numbered() => "part",
            () => name,
        })
    }

    /// Ranks count from 0. Otherwise `rank-8` could be a matrix's, and `node-2` a machine to compare.
    pub fn may_be_mistaken(&self) -> bool {
        self.meaning() == Some("part")
            && !self.values.iter().any(|own| split(own).is_some_and(|own| own.2.parse() == Ok(0)))
    }

    /// Whether it is a repeat, a part or a factor wherever it stands.
    pub fn is_surely_named(&self) -> bool {
        self.name.zip(self.meaning()).is_some_and(|((name, separator), meaning)| {
            separator == "=" && !name.eq_ignore_ascii_case("instance")
                || is_among(meaning, &["repeat", "part"])
                || is_among(name, &FACTOR_WORDS)
        })
    }

    /// If it names itself: its part of a pattern, and the name there. A constant needs more than a hyphen.
    pub fn token(&self) -> Option<(String, &'p str)> {
        let ((name, separator), meaning) = self.name.zip(self.meaning())?;
        let is_clear = self.varies() || self.is_numbered() && !separator.is_empty();
        (self.is_surely_named() || is_clear && !self.is_file)
            .then(|| (format!("{name}{separator}{{{meaning}}}"), meaning))
    }

    /// Its part of a pattern if it tells nothing.
    pub fn literal(&self) -> &'p str {
        let is_plain = !self.is_file && !self.varies() && !self.is_generated();
        Some(self.values[0]).filter(|own| is_plain && !own.contains(['{', '}', '*'])).unwrap_or("*")
    }
}
