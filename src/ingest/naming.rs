//! Which run a file belongs to, from its path and the user's flags.

use itertools::Itertools;

use super::pattern::Pattern;
use crate::campaign::keys::without_extension;
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunKey, RunPart};
use crate::profile::report::Tags;

/// Words that say what a file is, and not what it is about. Longer ones come before their parts.
const KIND_WORDS: &[&str] = &[
    "hw-events",
    "hw_events",
    "hwevents",
    "top-down",
    "top_down",
    "topdown",
    "gprof-cc",
    "gprof_cc",
    "myreport",
    "report",
    "reports",
    "vtune",
    "amplxe",
    "perf",
    "hotspots",
    "hotspot",
    "events",
    "cpi",
    "summary",
    "callstacks",
    "stacks",
    "stat",
    "script",
    "folded",
    "collapsed",
    "profile",
];
const SEPARATORS: [char; 3] = ['-', '_', '.'];

#[derive(Debug, Clone, Default)]
pub struct Naming {
    pub pattern: Option<Pattern>,
    pub instance: Option<String>,
    pub config: Option<String>,
    pub repeat: Option<String>,
    pub tags: Tags,
}

impl Naming {
    /// The place and tags of the file at the absolute `path`, unless the pattern rules it out.
    /// `below_root` is where the ingested folder ends in it.
    pub fn name(&self, path: &str, below_root: usize, is_folder: bool) -> Option<(RunPart, Tags)> {
        let unzipped =
            path.strip_suffix(".gz").or_else(|| path.strip_suffix(".GZ")).unwrap_or(path);
        let found = match &self.pattern {
            Some(pattern) => {
                [unzipped, path].into_iter().find_map(|path| pattern.names_in(path, below_root))?
            }
            None => Vec::new(),
        };
        let mut tags: Tags =
            found.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let [instance, config, repeat, part] =
            ["instance", "config", "repeat", "part"].map(|name| tags.remove(name));
        let of_tags = || {
            (!tags.is_empty())
                .then(|| tags.iter().map(|(name, value)| format!("{name}={value}")).join(","))
        };
        let run = RunKey {
            instance: instance
                .or_else(|| self.instance.clone())
                .unwrap_or_else(|| instance_of(unzipped, is_folder)),
            config: config
                .or_else(|| self.config.clone())
                .or_else(of_tags)
                .unwrap_or_else(|| DEFAULT_CONFIG.into()),
            repeat: repeat.or_else(|| self.repeat.clone()).unwrap_or_else(|| DEFAULT_REPEAT.into()),
        };
        // Under MPI, VTune appends the node or rank to the name of each result.
        let result_folder = path.rsplit('/').nth(usize::from(!is_folder));
        let node = result_folder
            .and_then(|name| name.split_once('.'))
            .filter(|(name, _)| is_result_name(name));
        let part = part.or(node.map(|(_, node)| node.to_owned())).unwrap_or_default();
        tags.extend(self.tags.clone());
        Some((RunPart { run, part }, tags))
    }
}

/// Like `r000hs`: a counter, and no name.
fn is_result_name(name: &str) -> bool {
    let kind = name
        .strip_prefix('r')
        .map(|rest| (rest.len(), rest.trim_start_matches(|digit: char| digit.is_ascii_digit())));
    kind.is_some_and(|(length, kind)| {
        length - kind.len() == 3
            && (2..=5).contains(&kind.len())
            && kind.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

fn instance_of(path: &str, is_folder: bool) -> String {
    let mut components = path.rsplit('/');
    let name = components.next().unwrap_or_default();
    let stem = without_kind_words(without_extension(name).filter(|_| !is_folder).unwrap_or(name));
    let is_name =
        |name: &&str| !name.is_empty() && !is_result_name(name.split('.').next().unwrap_or(name));
    Some(stem.as_str())
        .filter(is_name)
        .or_else(|| components.find(is_name))
        .unwrap_or(name)
        .to_owned()
}

fn without_kind_words(stem: &str) -> String {
    let mut kept = String::new();
    let mut rest = stem;
    while !rest.is_empty() {
        let starts_with = |word: &&&str| {
            let split = rest.split_at_checked(word.len());
            split.is_some_and(|(start, after)| {
                start.eq_ignore_ascii_case(word)
                    && (after.is_empty() || after.starts_with(SEPARATORS))
            })
        };
        let kind_word = KIND_WORDS.iter().find(starts_with);
        let end = kind_word
            .map_or_else(|| rest.find(SEPARATORS).unwrap_or(rest.len()), |word| word.len());
        let (word, after) = rest.split_at((end + 1).min(rest.len()));
        if kind_word.is_none() {
            kept.push_str(word);
        }
        rest = after;
    }
    kept.trim_end_matches(SEPARATORS).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instance_is_the_stem_less_kind_words_or_else_the_folder() {
        for (path, instance) in [
            ("/x/a-hotspots.csv", "a"),
            ("/x/a.HW-Events.csv.gz", "a"),
            ("/x/vtune-report_500.csv", "500"),
            ("/x/grid-0.5", "grid-0.5"),
            ("/x/static_perfect.txt", "static_perfect"),
            ("/x/a/r000hs/MyReport.txt", "a"),
            ("/x/a/r001ue-summary.csv", "a"),
            ("/x/a/perf.data", "a"),
        ] {
            assert_eq!(
                Naming::default().name(path, 3, false).unwrap().0.run.instance,
                instance,
                "{path}"
            );
        }
    }
}
