//! The pattern that the names of a campaign's folders suggest.

mod level;

use std::cmp::Reverse;

use itertools::Itertools;

use super::naming::{Naming, instance_in_name};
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
    /// Nothing in the pattern is a guess, except that the outermost folder is the instance.
    pub is_certain: bool,
    /// Folders that match the pattern but may not be real runs, such as `run-warmup`.
    pub odd_names: Vec<String>,
}

/// What one level is in the pattern.
enum Role<'p> {
    Instance,
    /// The level's piece of the pattern, and the placeholder's name.
    Named(String, &'p str),
    /// The level separates runs, but its names do not say what they mean.
    Unnamed,
    Ignored,
}

/// Paths of one depth. The last level is their files.
struct Paths<'p> {
    levels: Vec<Level<'p>>,
    files: Vec<&'p str>,
    /// For each level: whether it separates runs that the levels above do not. A job's id does not.
    is_needed: Vec<bool>,
    /// The outermost level that varies.
    first: usize,
}

fn stem(name: &str) -> &str {
    without_extension(name).unwrap_or(name)
}

/// Whether a folder is named like a factor, a repeat or a part.
pub fn is_never_instance(folder: &str) -> bool {
    Level::new([folder], false).is_never_instance()
}

impl<'p> Paths<'p> {
    fn new(paths: &[&'p str], files_differ: bool) -> Self {
        let split = paths.iter().map(|path| path.split('/').collect_vec()).collect_vec();
        let depth = split[0].len() - 1;
        let files = split.iter().map(|path| path[depth]).unique().collect_vec();
        let mut levels =
            (0..depth).map(|at| Level::new(split.iter().map(|path| path[at]), false)).collect_vec();
        let separates = |level: &Level<'_>| level.varies() && !level.is_generated();
        let first = levels.iter().position(separates).unwrap_or(depth);
        levels.push(Level::new(files.iter().copied().map(stem), true));
        let distinct = |levels: usize| split.iter().map(|path| &path[..levels]).unique().count();
        let is_needed = (0..depth).map(|at| levels[at].varies() && distinct(at + 1) > distinct(at));
        Self { is_needed: is_needed.chain([files_differ]).collect(), levels, files, first }
    }

    fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    /// The levels of folders that separate runs, and could be the instance.
    fn possible_instances(&self) -> impl Iterator<Item = usize> {
        let is_possible = |level: &Level<'_>| !level.is_never_instance() && !level.is_generated();
        (self.first..self.depth())
            .filter(move |&at| self.is_needed[at] && is_possible(&self.levels[at]))
    }

    fn outermost(&self) -> Option<usize> {
        self.possible_instances().find(|&at| !self.levels[at].is_of_configs())
    }

    fn files_name_instances(&self) -> bool {
        let is_output = |name: &str| {
            is_among(name.trim_end_matches(|last: char| !last.is_alphabetic()), &OUTPUT_NAMES)
        };
        // Below folders that can be instances, a number is a repeat.
        let may_be_numbers = self.outermost().is_none();
        let names_instance = |file: &&str| {
            instance_in_name(file, false).is_some_and(|name| {
                !is_output(&name) && (!is_number(&name) || may_be_numbers && name == stem(file))
            })
        };
        self.files.iter().all(names_instance) && !self.levels[self.depth()].is_never_instance()
    }

    /// The level of the instance. With only one instance, that is the folder above those that vary.
    fn instance(&self) -> usize {
        let (depth, outermost) = (self.depth(), self.outermost());
        let is_named = |at: usize| {
            Some(at) != outermost && self.levels[at].varies() && self.levels[at].token().is_some()
        };
        let is_only_folder =
            self.possible_instances().count() == 1 && !(self.first..depth).any(is_named);
        let may_be_files = outermost.is_none() || self.is_needed[depth] || is_only_folder;
        if may_be_files && self.files_name_instances() {
            return depth;
        }
        let Some(folder) = outermost else {
            return (1..self.first)
                .rfind(|&at| !self.levels[at].is_never_instance())
                .unwrap_or(depth);
        };
        // Among several levels without a clear meaning, the instance usually has the most values.
        let is_plain = |level: &Level<'_>| level.token().is_none() && !level.is_counter();
        let plain =
            self.possible_instances().filter(|&at| at > folder && is_plain(&self.levels[at]));
        let choices = [folder].into_iter().chain(plain);
        choices.min_by_key(|&at| Reverse(self.levels[at].count())).unwrap_or(folder)
    }

    /// Each level with its role, from the first level that the pattern needs.
    fn roles(&self) -> Vec<(&Level<'p>, Role<'p>)> {
        let instance = self.instance();
        let role = |at: usize, level: &Level<'p>| match level.token() {
            _ if at == instance => Role::Instance,
            Some((token, name)) => Role::Named(token, name),
            None if self.is_needed[at] => Role::Unnamed,
            None => Role::Ignored,
        };
        let levels = self.levels.iter().enumerate().skip(self.first.min(instance));
        levels.map(|(at, level)| (level, role(at, level))).collect()
    }

    /// The piece of the pattern for the files, whose stems have this `role` and get `token`.
    fn file_token(&self, role: &Role<'_>, token: &str, is_certain: bool) -> String {
        let has_kind_words =
            |file: &&str| instance_in_name(file, false).as_deref() != Some(stem(file));
        let is_any_file = match role {
            // Without a placeholder, the instance is the file's name without words like `report`.
            Role::Instance => is_certain || self.files.iter().any(has_kind_words),
            _ => matches!(role, Role::Ignored),
        };
        match self.files.iter().map(|file| &file[stem(file).len()..]).all_equal_value() {
            _ if is_any_file => "*".into(),
            Ok(extension) => format!("{token}{extension}"),
            Err(_) => format!("{token}.*"),
        }
    }
}

/// Each level's piece of the pattern, with invented names for the unnamed levels.
fn tokens(roles: &[(&Level<'_>, Role<'_>)]) -> Vec<String> {
    let names = roles.iter().filter_map(|(_, role)| match role {
        Role::Named(_, name) => Some(*name),
        _ => None,
    });
    let names = names.collect_vec();
    let is_unnamed = |role: &Role<'_>| matches!(role, Role::Unnamed);
    let last_counter =
        roles.iter().rposition(|(level, role)| is_unnamed(role) && level.is_counter());
    let repeat = last_counter.filter(|_| !names.contains(&"repeat"));
    let unnamed = roles.iter().filter(|(_, role)| is_unnamed(role)).count();
    // A {config} would take the place of any other factors.
    let is_alone = unnamed - usize::from(repeat.is_some()) == 1
        && names.iter().all(|name| ["repeat", "part"].contains(name));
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

/// `paths` must have the same depth. `files_differ` says that reports of one kind share a folder.
pub fn of(paths: &[&str], files_differ: bool) -> Layout {
    let all = Paths::new(paths, files_differ);
    let roles = all.roles();
    let named = roles.iter().filter(|(_, role)| matches!(role, Role::Named(..)));
    let named = named.map(|(level, _)| level).collect_vec();
    let is_certain = all.outermost().is_none_or(|outermost| outermost == all.instance())
        && !roles.iter().any(|(_, role)| matches!(role, Role::Unnamed))
        && !named.is_empty()
        && !named.iter().any(|level| level.is_doubtful_part());
    let mut tokens = tokens(&roles);
    let file = tokens.pop().zip(roles.last());
    let file = file.map(|(token, (_, role))| all.file_token(role, &token, is_certain));
    let pattern = tokens.into_iter().chain(file).join("/");
    if separates_runs(&pattern, paths, files_differ) {
        let odd_names =
            named.iter().flat_map(|level| level.odd_values()).map(str::to_owned).collect();
        return Layout { pattern, is_certain, odd_names };
    }
    let between = (2..all.levels.len() - all.first).map(|number| format!("{{factor{number}}}/"));
    let pattern = format!("{{instance}}/{}{{repeat}}", between.format(""));
    Layout { pattern, ..Layout::default() }
}

fn separates_runs(pattern: &str, paths: &[&str], files_differ: bool) -> bool {
    let naming = Naming { pattern: pattern.parse().ok(), ..Naming::default() };
    let end = |path: &str| if files_differ { path.len() } else { path.rfind('/').unwrap_or(0) };
    let one_per_run = paths.iter().unique_by(|path| &path[..end(path)]);
    let run_of = |path: &&str| naming.name(path, 0, false, None).map(|(run, _)| run);
    let runs: Option<Vec<_>> = one_per_run.map(run_of).collect();
    naming.pattern.is_some() && runs.is_some_and(|runs| runs.iter().all_unique())
}
