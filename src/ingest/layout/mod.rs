//! The pattern that the names of a campaign's folders suggest.

mod level;

use std::cmp::Reverse;

use itertools::Itertools;

use super::naming::{Naming, stem_instance};
use crate::campaign::keys::without_extension;
use level::{Level, is_among, is_number};

/// A file that is named with one of these, and perhaps a job's number, says nothing of its instance.
const OUTPUT_NAMES: [&str; 12] = [
    "out", "output", "stdout", "stderr", "err", "log", "job", "slurm", "run", "result", "results",
    "time",
];

#[derive(Default)]
pub struct Layout {
    pub pattern: String,
    /// Nothing in it is a guess, beyond that the outermost folder is the instance.
    pub names_itself: bool,
    /// Folders that fit, though they may be leftovers.
    pub odd_names: Vec<String>,
}

/// What one level is in the pattern.
enum Role<'p> {
    Instance,
    /// Its part of the pattern, and the name there.
    Named(String, &'p str),
    /// It tells runs apart, but does not say as what.
    Unnamed,
    Ignored,
}

/// Paths of one depth. The last level is their files.
struct Paths<'p> {
    levels: Vec<Level<'p>>,
    files: Vec<&'p str>,
    /// Of each level: whether it tells apart runs that those above it do not, as a job's id does not.
    is_needed: Vec<bool>,
    /// The outermost level that varies.
    first: usize,
}

fn stem(name: &str) -> &str {
    without_extension(name).unwrap_or(name)
}

/// Whether this name of a folder is that of a factor, a repeat or a part.
pub fn is_surely_named(folder: &str) -> bool {
    Level::new([folder], false).is_surely_named()
}

impl<'p> Paths<'p> {
    fn new(paths: &[&'p str], files_differ: bool) -> Self {
        let split = paths.iter().map(|path| path.split('/').collect_vec()).collect_vec();
        let depth = split[0].len() - 1;
        let files = split.iter().map(|own| own[depth]).unique().collect_vec();
        let mut levels =
            (0..depth).map(|at| Level::new(split.iter().map(|own| own[at]), false)).collect_vec();
        let first =
            levels.iter().position(|own| own.varies() && !own.is_generated()).unwrap_or(depth);
        levels.push(Level::new(files.iter().map(|own| stem(own)), true));
        let distinct = |levels: usize| split.iter().map(|own| &own[..levels]).unique().count();
        let is_needed = (0..depth).map(|at| levels[at].varies() && distinct(at + 1) > distinct(at));
        Self { is_needed: is_needed.chain([files_differ]).collect(), levels, files, first }
    }

    fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    /// The folders that tell runs apart, and could be instances.
    fn open_folders(&self) -> impl Iterator<Item = usize> {
        let is_open = |own: &Level<'_>| !own.is_surely_named() && !own.is_generated();
        (self.first..self.depth())
            .filter(move |&at| self.is_needed[at] && is_open(&self.levels[at]))
    }

    fn outermost(&self) -> Option<usize> {
        self.open_folders().find(|&at| !self.levels[at].is_of_configs())
    }

    fn files_name_instances(&self) -> bool {
        let is_output = |name: &str| {
            is_among(name.trim_end_matches(|own: char| !own.is_alphabetic()), &OUTPUT_NAMES)
        };
        // Below folders that can be instances, a number is a repeat.
        let may_be_numbers = self.outermost().is_none();
        let names_one = |file: &&str| {
            stem_instance(file, false).is_some_and(|own| {
                !is_output(&own) && (!is_number(&own) || may_be_numbers && own == stem(file))
            })
        };
        self.files.iter().all(names_one) && !self.levels[self.depth()].is_surely_named()
    }

    /// The level of the instance. If there is but one, it is the folder above those that vary.
    fn instance(&self) -> usize {
        let (depth, outermost) = (self.depth(), self.outermost());
        let is_named = |at: usize| {
            Some(at) != outermost && self.levels[at].varies() && self.levels[at].token().is_some()
        };
        let is_only_folder = self.open_folders().count() == 1 && !(self.first..depth).any(is_named);
        match outermost {
            _ if self.files_name_instances()
                && (outermost.is_none() || self.is_needed[depth] || is_only_folder) =>
            {
                depth
            }
            // Where several folders do not name themselves, there are usually most instances.
            Some(folder) => {
                let is_plain = |at: &usize| {
                    self.levels[*at].token().is_none() && !self.levels[*at].is_counter()
                };
                let plain = self.open_folders().filter(|at| *at > folder).filter(is_plain);
                [folder]
                    .into_iter()
                    .chain(plain)
                    .min_by_key(|&at| Reverse(self.levels[at].count()))
                    .unwrap_or(folder)
            }
            None => {
                (1..self.first).rfind(|&at| !self.levels[at].is_surely_named()).unwrap_or(depth)
            }
        }
    }

    /// From the first level that the pattern needs.
    fn roles(&self) -> Vec<(&Level<'p>, Role<'p>)> {
        let instance = self.instance();
        let role = |(at, level): (usize, &Level<'p>)| match level.token() {
            _ if at == instance => Role::Instance,
            Some((token, name)) => Role::Named(token, name),
            None if self.is_needed[at] => Role::Unnamed,
            None => Role::Ignored,
        };
        let levels = self.levels.iter().enumerate().skip(self.first.min(instance));
        levels.map(|own| (own.1, role(own))).collect()
    }

    /// The part of the pattern for the files, whose stems get `token`.
    fn file_token(&self, token: &str, names_itself: bool) -> String {
        let has_kind_words =
            self.files.iter().any(|own| stem_instance(own, false).as_deref() != Some(stem(own)));
        match self.files.iter().map(|own| &own[stem(own).len()..]).all_equal_value() {
            _ if token == "*" => "*".into(),
            // Without a name for it, the instance is the file's name less its words for a kind.
            _ if token == "{instance}" && (names_itself || has_kind_words) => "*".into(),
            Ok(extension) => format!("{token}{extension}"),
            Err(_) => format!("{token}.*"),
        }
    }
}

/// Gives each level's part of the pattern, and makes names up for those that have none.
fn tokens(roles: &[(&Level<'_>, Role<'_>)]) -> Vec<String> {
    let named = || {
        roles
            .iter()
            .filter_map(|own| if let Role::Named(_, name) = own.1 { Some(name) } else { None })
    };
    let unnamed = roles.iter().positions(|own| matches!(own.1, Role::Unnamed)).collect_vec();
    let repeat = unnamed
        .iter()
        .copied()
        .rfind(|&at| roles[at].0.is_counter())
        .filter(|_| !named().contains("repeat"));
    // A {config} would take the place of any other factors.
    let is_alone = unnamed.len() - repeat.iter().len() == 1
        && named().all(|own| ["repeat", "part"].contains(&own));
    let token = |(at, (level, role)): (usize, &(&Level<'_>, Role<'_>))| match role {
        Role::Instance => "{instance}".into(),
        Role::Named(token, _) => token.clone(),
        Role::Ignored => level.literal().into(),
        Role::Unnamed if Some(at) == repeat => "{repeat}".into(),
        Role::Unnamed if is_alone => "{config}".into(),
        Role::Unnamed => format!("{{factor{}}}", at + 1),
    };
    roles.iter().enumerate().map(token).collect()
}

/// Of `paths`, which are of one depth. `files_differ` says that reports of one kind share a folder.
pub fn of(paths: &[&str], files_differ: bool) -> Layout {
    let all = Paths::new(paths, files_differ);
    let roles = all.roles();
    let named =
        roles.iter().filter(|own| matches!(own.1, Role::Named(..))).map(|own| own.0).collect_vec();
    let names_itself = all.outermost().is_none_or(|own| own == all.instance())
        && !roles.iter().any(|own| matches!(own.1, Role::Unnamed))
        && !named.is_empty()
        && !named.iter().any(|own| own.may_be_mistaken());
    let mut tokens = tokens(&roles);
    let file = tokens.pop().map(|own| all.file_token(&own, names_itself));
    let pattern = tokens.into_iter().chain(file).join("/");
    if tells_apart(&pattern, paths, files_differ) {
        let odd_names = named.iter().flat_map(|own| own.odd_values()).map(str::to_owned).collect();
        return Layout { pattern, names_itself, odd_names };
    }
    let between = (2..all.levels.len() - all.first).map(|number| format!("{{factor{number}}}/"));
    Layout {
        pattern: format!("{{instance}}/{}{{repeat}}", between.format("")),
        ..Layout::default()
    }
}

fn tells_apart(pattern: &str, paths: &[&str], files_differ: bool) -> bool {
    let naming = Naming { pattern: pattern.parse().ok(), ..Naming::default() };
    let place =
        |path: &&'_ str| if files_differ { path.len() } else { path.rfind('/').unwrap_or(0) };
    let apart = paths.iter().unique_by(|path| &path[..place(path)]);
    let runs: Option<Vec<_>> = apart.map(|path| Some(naming.name(path, 0, false)?.0)).collect();
    naming.pattern.is_some() && runs.is_some_and(|own| own.iter().all_unique())
}
