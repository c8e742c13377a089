//! The names at one depth of a campaign's paths, and what they mean.

use itertools::Itertools;

use crate::readers;

const REPEAT_WORDS: [&str; 5] = ["run", "rep", "repeat", "trial", "try"];
const PART_WORDS: [&str; 4] = ["rank", "proc", "pe", "node"];
/// A folder that is named with one of these is never an instance.
const FACTOR_WORDS: [&str; 12] = [
    "threads", "thread", "nthreads", "omp", "ranks", "np", "procs", "tasks", "cores", "cpus",
    "nodes", "gpus",
];
const CONFIG_NAMES: [&str; 10] =
    ["old", "new", "base", "baseline", "before", "after", "debug", "release", "main", "default"];

/// The distinct names of the folders at one depth, or of the files without their extensions.
pub struct Level<'p> {
    values: Vec<&'p str>,
    is_file: bool,
    /// If all values start alike, as `threads-4` and `threads-8` do: the name and the separator.
    name: Option<(&'p str, &'p str)>,
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

/// The name, the separator and the value in `bind=close`, `block-size-64`, `ht_on` or `t4`.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let digit =
        text.find(|letter: char| letter.is_ascii_digit()).filter(|&at| is_number(&text[at..]));
    let before_number = digit.map(|at| (text[..at].trim_end_matches(['-', '_']).len(), at));
    let around = |at: usize| (at, at + 1);
    let (end, start) =
        text.find('=').map(around).or(before_number).or(text.find(['-', '_']).map(around))?;
    let (name, value) = (&text[..end], &text[start..]);
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    (is_word && !value.is_empty()).then_some((name, &text[end..start], value))
}

/// The `4` in `threads-4`.
fn value_in(text: &str) -> Option<&str> {
    split(text).map(|(_, _, value)| value)
}

impl<'p> Level<'p> {
    pub fn new(values: impl IntoIterator<Item = &'p str>, is_file: bool) -> Self {
        let values = values.into_iter().unique().collect_vec();
        let mut names =
            values.iter().map(|text| split(text).map(|(name, separator, _)| (name, separator)));
        Self { name: names.all_equal_value().ok().flatten(), values, is_file }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn varies(&self) -> bool {
        self.count() > 1
    }

    /// Whether a profiler generated the names.
    pub fn is_generated(&self) -> bool {
        self.values.iter().all(|name| readers::part_of_generated_name(name).is_some())
    }

    /// Whether the names are only serial numbers, as `3`, `r003hs` and `hotspots-3.csv` are.
    pub fn is_counter(&self) -> bool {
        self.is_generated()
            || self.values.iter().copied().all(is_number)
            || self.is_file && self.is_numbered()
    }

    pub fn is_of_configs(&self) -> bool {
        2 * self.values.iter().filter(|name| is_among(name, &CONFIG_NAMES)).count() >= self.count()
    }

    /// The values that have no number after the name.
    fn unnumbered(&self) -> impl Iterator<Item = &'p str> {
        self.values.iter().copied().filter(|text| !value_in(text).is_some_and(is_number))
    }

    fn is_numbered(&self) -> bool {
        self.name.is_some() && self.unnumbered().next().is_none()
    }

    /// The values that have no number though others do, such as `run-warmup` beside `run-1`.
    pub fn odd_values(&self) -> Vec<&'p str> {
        let odd = self.unnumbered().collect_vec();
        if odd.len() < self.count() { odd } else { Vec::new() }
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

    /// Ranks count from 0. Without a 0, `rank-8` could be the rank of a matrix, and `node-2` a
    /// machine to compare.
    pub fn is_doubtful_part(&self) -> bool {
        let mut numbers = self.values.iter().filter_map(|text| value_in(text));
        self.meaning() == Some("part") && !numbers.any(|number| number.parse() == Ok(0))
    }

    /// Whether the level is a repeat, a part or a factor at any depth.
    pub fn is_never_instance(&self) -> bool {
        self.name.zip(self.meaning()).is_some_and(|((name, separator), meaning)| {
            separator == "=" && !name.eq_ignore_ascii_case("instance")
                || is_among(meaning, &["repeat", "part"])
                || is_among(name, &FACTOR_WORDS)
        })
    }

    /// If the names say what the level means: its piece of a pattern, and the placeholder's name.
    /// A level with only one value needs a number after the separator, or a well-known name.
    pub fn token(&self) -> Option<(String, &'p str)> {
        let ((name, separator), meaning) = self.name.zip(self.meaning())?;
        let is_clear = self.varies() || self.is_numbered() && !separator.is_empty();
        (self.is_never_instance() || is_clear && !self.is_file)
            .then(|| (format!("{name}{separator}{{{meaning}}}"), meaning))
    }

    /// The level's piece of a pattern, if it gives no name.
    pub fn literal(&self) -> &'p str {
        let is_plain = !self.is_file && !self.varies() && !self.is_generated();
        if is_plain && !self.values[0].contains(['{', '}', '*']) { self.values[0] } else { "*" }
    }
}
