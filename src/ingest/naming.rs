//! Which run a file belongs to, from its path and the user's flags.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::identity::name_of;
use super::pattern::Pattern;
use crate::campaign::factors;
use crate::campaign::keys::without_extension;
use crate::campaign::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, GivenNames, RunKey, RunPart};
use crate::profile::report::Tags;
use crate::readers;

/// Words that say what a file is, and not which instance it is about. Each reader adds more.
const KIND_WORDS: &[&str] = &["myreport", "report", "reports", "events", "cpi", "profile"];
pub const SEPARATORS: [char; 3] = ['-', '_', '.'];

#[derive(Debug, Clone, Default)]
pub struct Naming {
    pub pattern: Option<Pattern>,
    pub instance: Option<String>,
    pub config: Option<String>,
    pub repeat: Option<String>,
    pub tags: Tags,
}

impl Naming {
    /// Whether instances are named after files and folders.
    pub fn has_default_instances(&self) -> bool {
        self.pattern.is_none() && self.instance.is_none()
    }

    /// Whether a flag would merge runs that the pattern separates, or there is no pattern.
    pub fn overrules_pattern(&self) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| {
            self.repeat.is_some() && pattern.has("repeat")
                || self.config.is_some() && pattern.has_tags()
        })
    }

    pub fn gives_no_names(&self) -> bool {
        self.has_default_instances() && self.config.is_none() && self.repeat.is_none()
    }

    /// Selects the names and tags that come from the user, among those that [`Self::name`] returned.
    pub fn given(&self, (run_part, tags): &(RunPart, Tags)) -> GivenNames {
        let RunPart { run, part } = run_part;
        let names = [
            ("instance", &run.instance, &self.instance),
            ("config", &run.config, &self.config),
            ("repeat", &run.repeat, &self.repeat),
            ("part", part, &None),
        ];
        let mut given = GivenNames::default();
        for (name, value, flag) in names {
            let gives_name =
                |pattern: &Pattern| pattern.has(name) || name == "config" && pattern.has_tags();
            if flag.is_some() {
                given.by_flags.insert(name.to_owned(), value.clone());
            } else if self.pattern.as_ref().is_some_and(gives_name) {
                given.by_pattern.insert(name.to_owned(), value.clone());
            }
        }
        let of_pattern = tags.iter().filter(|(name, _)| !self.tags.contains_key(*name));
        given.by_pattern.extend(of_pattern.map(|(name, value)| (name.clone(), value.clone())));
        given
    }

    /// The run, part and tags of the file at the absolute `path`, unless the pattern rules it out.
    /// `below_root` is the offset in `path` where the ingested folder ends. `stated` is the run that
    /// the report names itself, which supplies the names that the user does not give.
    pub fn name(
        &self,
        path: &str,
        below_root: usize,
        is_folder: bool,
        stated: Option<&RunKey>,
    ) -> Option<(RunPart, Tags)> {
        let mut tags = Tags::new();
        if let Some(pattern) = &self.pattern {
            let names_in = |path| pattern.names_in(path, below_root);
            let names = names_in(unzipped(path)).or_else(|| names_in(path))?;
            tags.extend(names.into_iter().map(|(name, value)| (name.into(), value.into())));
        }
        let [instance, config, repeat, part] =
            ["instance", "config", "repeat", "part"].map(|name| tags.remove(name));
        let stated_config = stated.map(|run| &*run.config).filter(|name| *name != DEFAULT_CONFIG);
        let config_of_tags = || {
            let named = tags.iter().map(|(name, value)| (&**name, &**value));
            let stated_factors = stated_config.map(factors::of).unwrap_or_default();
            let plain = stated_config.filter(|_| stated_factors.is_empty());
            let joined =
                factors::join(stated_factors.into_iter().chain(named).collect::<BTreeMap<_, _>>());
            (!tags.is_empty()).then(|| plain.into_iter().chain([&*joined]).join(","))
        };
        let run = RunKey {
            instance: instance
                .or_else(|| self.instance.clone())
                .or_else(|| stated.map(|run| run.instance.clone()))
                .unwrap_or_else(|| instance_of(path, is_folder)),
            config: config
                .or_else(|| self.config.clone())
                .or_else(config_of_tags)
                .unwrap_or_else(|| stated_config.unwrap_or(DEFAULT_CONFIG).into()),
            repeat: repeat
                .or_else(|| self.repeat.clone())
                .unwrap_or_else(|| stated.map_or(DEFAULT_REPEAT, |run| &run.repeat).into()),
        };
        // Under MPI, a profiler may put the node or the rank in the name of each folder that it makes.
        let folder = path.rsplit('/').nth(usize::from(!is_folder));
        let node = folder.and_then(readers::part_of_generated_name);
        let in_name = || Some(readers::part_of_file_name(name_of(path))?.1);
        let part = part.or_else(in_name).or(node.map(str::to_owned)).unwrap_or_default();
        tags.extend(self.tags.clone());
        Some((RunPart { run, part }, tags))
    }
}

pub fn unzipped(path: &str) -> &str {
    path.strip_suffix(".gz").or_else(|| path.strip_suffix(".GZ")).unwrap_or(path)
}

fn is_instance_name(name: &str) -> bool {
    !name.is_empty() && readers::part_of_generated_name(name).is_none()
}

/// The instance in the name of a file or of a recording's folder, if there is one.
pub fn instance_in_name(name: &str, is_folder: bool) -> Option<String> {
    let name = unzipped(name);
    let stem = without_extension(name).filter(|_| !is_folder || name.ends_with(".data"));
    let stem = readers::part_of_file_name(name).map(|(before, _)| before).or(stem);
    Some(without_kind_words(stem.unwrap_or(name))).filter(|stem| is_instance_name(stem))
}

pub fn instance_of(path: &str, is_folder: bool) -> String {
    let mut components = path.rsplit('/');
    let name = components.next().unwrap_or_default();
    let of_folder =
        || components.find(|folder| is_instance_name(folder)).unwrap_or(unzipped(name)).to_owned();
    instance_in_name(name, is_folder).unwrap_or_else(of_folder)
}

fn without_kind_words(stem: &str) -> String {
    let mut kept = String::new();
    let mut rest = stem;
    while !rest.is_empty() {
        let starts_with = |word: &&str| {
            let Some((start, after)) = rest.split_at_checked(word.len()) else { return false };
            start.eq_ignore_ascii_case(word) && (after.is_empty() || after.starts_with(SEPARATORS))
        };
        let words = KIND_WORDS.iter().copied().chain(readers::kind_words());
        let kind_word = words.filter(starts_with).max_by_key(|word| word.len());
        let end = kind_word.map_or_else(|| rest.find(SEPARATORS).unwrap_or(rest.len()), str::len);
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
            ("/x/a/MULTI__TIME/profile.3.0.1", "a"),
            ("/x/a-profile.3.0.1", "a"),
        ] {
            assert_eq!(instance_of(path, false), instance, "{path}");
        }
    }
}
