//! The pattern that the names of a campaign's folders suggest.

use itertools::Itertools;

use super::naming::{Naming, stem_instance};
use crate::campaign::keys::without_extension;
use crate::readers;

const REPEAT_WORDS: [&str; 5] = ["run", "rep", "repeat", "trial", "try"];
/// A folder that is named with one of these is no instance, wherever it stands.
const FACTOR_WORDS: [&str; 12] = [
    "threads", "thread", "nthreads", "omp", "ranks", "np", "procs", "tasks", "cores", "cpus",
    "nodes", "gpus",
];
const CONFIG_NAMES: [&str; 10] =
    ["old", "new", "base", "baseline", "before", "after", "debug", "release", "main", "default"];
/// A file that is named with one of these says nothing of its instance.
const OUTPUT_NAMES: [&str; 11] =
    ["out", "output", "stdout", "stderr", "err", "log", "job", "run", "result", "results", "time"];

pub struct Layout {
    pub pattern: String,
    /// Nothing in it is a guess, beyond that the outermost folder is the instance.
    pub names_itself: bool,
}

/// One depth of the paths: a folder, or the file's name without its extension.
struct Level<'p> {
    values: Vec<&'p str>,
    is_file: bool,
    /// If all values start alike, as `threads-4` and `threads-8` do: the name, and what follows it.
    name: Option<(&'p str, &'p str)>,
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|own| own.eq_ignore_ascii_case(word))
}

fn is_number(text: &str) -> bool {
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
    fn new(values: impl Iterator<Item = &'p str>, is_file: bool) -> Self {
        let values = values.unique().collect_vec();
        let names =
            values.iter().map(|own| split(own).map(|(name, separator, _)| (name, separator)));
        Self { name: names.into_iter().all_equal_value().ok().flatten(), values, is_file }
    }

    fn varies(&self) -> bool {
        self.values.len() > 1
    }

    fn is_generated(&self) -> bool {
        self.values.iter().all(|own| readers::part_of_generated_name(own).is_some())
    }

    fn is_repeat(&self) -> bool {
        self.name.is_some_and(|(name, _)| is_among(name, &REPEAT_WORDS))
    }

    fn is_numbered(&self) -> bool {
        self.name.is_some()
            && self.values.iter().all(|own| split(own).is_some_and(|own| is_number(own.2)))
    }

    /// Whether it is a repeat or a factor wherever it stands.
    fn is_surely_named(&self) -> bool {
        self.name.is_some_and(|(name, separator)| {
            separator == "=" && !name.eq_ignore_ascii_case("instance")
                || self.is_repeat()
                || is_among(name, &FACTOR_WORDS)
        })
    }

    /// Its part of a pattern, if it names itself. A constant name needs more than a hyphen.
    fn token(&self) -> Option<String> {
        let is_clear = self.is_surely_named()
            || !self.is_file && (self.varies() || self.is_numbered() && !self.name?.1.is_empty());
        let (name, separator) = self.name.filter(|_| is_clear)?;
        Some(format!("{name}{separator}{{{}}}", if self.is_repeat() { "repeat" } else { name }))
    }

    fn literal(&self) -> String {
        let is_plain =
            !self.varies() && !self.values[0].contains(['{', '}', '*']) && !self.is_generated();
        if is_plain { self.values[0].to_owned() } else { "*".into() }
    }
}

/// Of `paths`, which are of one depth. `files_differ` says that reports of one kind share a folder.
pub fn of(paths: &[&str], files_differ: bool) -> Layout {
    let split = paths.iter().map(|path| path.split('/').collect_vec()).collect_vec();
    let depth = split[0].len() - 1;
    let stem = |own: &Vec<&'_ str>| without_extension(own[depth]).unwrap_or(own[depth]).to_owned();
    let stems = split.iter().map(stem).collect_vec();
    let mut levels =
        (0..depth).map(|level| Level::new(split.iter().map(|own| own[level]), false)).collect_vec();
    levels.push(Level::new(stems.iter().map(String::as_str), true));
    let first =
        levels[..depth].iter().position(|own| own.varies() && !own.is_generated()).unwrap_or(depth);
    let file = &levels[depth];
    let names_instance = |own: &Vec<&str>| {
        stem_instance(own[depth], false).is_some_and(|own| !is_among(&own, &OUTPUT_NAMES))
    };
    let is_file_an_instance = split.iter().all(names_instance) && !file.is_surely_named();

    // A job's id or a profiler's own folder tells nothing that the folders above it do not.
    let distinct = |levels: usize| split.iter().map(|own| &own[..levels]).unique().count();
    let is_needed = |level: usize| {
        if level == depth { files_differ } else { distinct(level + 1) > distinct(level) }
    };
    let is_config = |own: &Level<'_>| {
        own.values.iter().filter(|own| is_among(own, &CONFIG_NAMES)).count() * 2 > own.values.len()
    };
    let open = (first..depth).filter(|&own| {
        is_needed(own) && !levels[own].is_surely_named() && !levels[own].is_generated()
    });
    let outermost = open.clone().find(|&own| !is_config(&levels[own]));
    let has_named_folder = (first..depth)
        .any(|own| Some(own) != outermost && levels[own].varies() && levels[own].token().is_some());
    let instance = match outermost {
        Some(_)
            if is_file_an_instance && (files_differ || !has_named_folder && open.count() == 1) =>
        {
            depth
        }
        Some(folder) => folder,
        None if is_file_an_instance => depth,
        None => (1..first).rfind(|&own| !levels[own].is_surely_named()).unwrap_or(depth),
    };
    let mut names_itself = outermost.is_none_or(|own| own == instance);
    let start = first.min(instance);
    let mut tokens = (start..=depth)
        .map(|level| match levels[level].token() {
            _ if level == instance => Some("{instance}".to_owned()),
            Some(token) => Some(token),
            None if is_needed(level) => None,
            None if level == depth => Some("*".into()),
            None => Some(levels[level].literal()),
        })
        .collect_vec();
    let has = |tokens: &[Option<String>], name: &str| {
        tokens.iter().flatten().any(|own| own.contains(name))
    };
    let is_named = |own: &Option<String>| {
        own.as_ref().is_some_and(|own| own.contains('{') && own != "{instance}")
    };
    names_itself &= tokens.iter().all(Option::is_some) && tokens.iter().any(is_named);
    let unnamed = tokens.iter().positions(Option::is_none).collect_vec();
    let is_count = |&at: &usize| {
        levels[start + at].is_generated()
            || levels[start + at].values.iter().all(|own| is_number(own))
    };
    if let Some(at) = unnamed.iter().copied().rfind(is_count).filter(|_| !has(&tokens, "{repeat}"))
    {
        tokens[at] = Some("{repeat}".into());
    }
    // A {config} would take the place of the other factors.
    let factors = tokens
        .iter()
        .filter(|own| own.is_none() || is_named(own) && !has(std::slice::from_ref(own), "{repeat}"))
        .count();
    let mut tokens = tokens
        .into_iter()
        .zip(1..)
        .map(|(own, number)| {
            own.unwrap_or_else(|| {
                if factors == 1 { "{config}".into() } else { format!("{{factor{number}}}") }
            })
        })
        .collect_vec();

    let name = tokens.last_mut().expect("there is a file");
    let extensions = split.iter().zip(&stems).map(|(own, stem)| &own[depth][stem.len()..]);
    let has_kind_words = || {
        split
            .iter()
            .zip(&stems)
            .any(|(own, stem)| stem_instance(own[depth], false).as_ref() != Some(stem))
    };
    match extensions.into_iter().all_equal_value() {
        _ if name == "*" => {}
        // Without a name for it, the instance is the file's name less its words for a kind.
        _ if instance == depth && (names_itself || has_kind_words()) => *name = "*".into(),
        Ok(extension) => *name += extension,
        Err(_) => *name += ".*",
    }
    let pattern = tokens.join("/");
    match tells_apart(&pattern, paths, files_differ) {
        true => Layout { pattern, names_itself },
        false => Layout { pattern: every_level(&levels[first..]), names_itself: false },
    }
}

fn tells_apart(pattern: &str, paths: &[&str], files_differ: bool) -> bool {
    let naming = Naming { pattern: pattern.parse().ok(), ..Naming::default() };
    let own = |path: &&str| {
        if files_differ {
            path.to_string()
        } else {
            path.rsplit_once('/').unwrap_or_default().0.to_owned()
        }
    };
    let runs =
        paths.iter().copied().unique_by(own).map(|path| Some(naming.name(path, 0, false)?.0));
    naming.pattern.is_some()
        && runs.collect::<Option<Vec<_>>>().is_some_and(|own| own.iter().all_unique())
}

/// A name for each level, where nothing better tells the files apart.
fn every_level(levels: &[Level<'_>]) -> String {
    let between = (2..levels.len()).map(|number| format!("{{factor{number}}}/"));
    format!("{{instance}}/{}{{repeat}}", between.format(""))
}
