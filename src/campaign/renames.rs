//! The names that the user gave to instances and configs, in place of the names in files and tables.

use std::collections::BTreeMap;
use std::iter::successors;

use itertools::Itertools;

use super::factors::{self, NoConfig};
use super::run::RunKey;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Instance,
    Config,
}

impl NameKind {
    pub const ALL: [Self; 2] = [Self::Instance, Self::Config];

    /// It is stored, and is also the name of a column.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Instance => "instance",
            Self::Config => "config",
        }
    }
}

/// The renames of one kind. An old name is never a current one, so a name may be looked up twice.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NameMap {
    /// The name that each old name was changed to. There is no cycle.
    next: BTreeMap<String, String>,
}

impl NameMap {
    /// `name`, and each name that it has had since.
    fn history<'n>(&'n self, name: &'n str) -> impl Iterator<Item = &'n str> {
        successors(Some(name), |name| self.next.get(*name).map(String::as_str))
    }

    pub fn current<'n>(&'n self, name: &'n str) -> &'n str {
        self.history(name).last().unwrap_or(name)
    }

    /// The first name of what is now called `name`.
    pub fn original<'n>(&'n self, name: &'n str) -> &'n str {
        let earlier = |name: &&str| self.next.iter().find(|(_, new)| new == name);
        successors(Some(name), |name| Some(earlier(name)?.0.as_str())).last().unwrap_or(name)
    }

    /// The latest name of a config that holds factors, else its own. Its runs keep those factors as tags
    /// under a plain name such as `baseline`.
    pub fn with_factors<'n>(&'n self, config: &'n str) -> &'n str {
        let earlier = |name: &&str| self.next.iter().find(|(_, new)| new == name);
        let mut names = successors(Some(config), |name| Some(earlier(name)?.0.as_str()));
        names.find(|name| !factors::of(name).is_empty()).unwrap_or(config)
    }

    /// As [`factors::select`], which also finds a renamed config by the factors that it had.
    pub fn select<'c>(&self, typed: &str, configs: &[&'c str]) -> Result<Vec<&'c str>, NoConfig> {
        if self.next.is_empty() || configs.contains(&typed) {
            return factors::select(typed, configs);
        }
        let names = configs.iter().map(|config| self.with_factors(config)).collect_vec();
        let Ok(selected) = factors::select(typed, &names) else {
            return factors::select(typed, configs);
        };
        let found = configs.iter().zip(&names).filter(|(_, name)| selected.contains(name));
        Ok(found.map(|(config, _)| *config).collect())
    }

    pub fn old_names(&self) -> impl Iterator<Item = &str> {
        self.next.keys().map(String::as_str)
    }

    pub fn is_old(&self, name: &str) -> bool {
        self.next.contains_key(name)
    }

    pub fn is_new(&self, name: &str) -> bool {
        self.next.values().any(|new| new == name)
    }

    /// Going back to an earlier name undoes the renames since then. Returns false, and changes
    /// nothing, if `old` was already renamed to something else.
    pub fn add(&mut self, old: &str, new: &str) -> bool {
        if self.is_old(old) {
            return self.current(old) == self.current(new);
        }
        if self.current(new) == old {
            for undone in self.history(new).map(str::to_owned).collect_vec() {
                self.next.remove(&undone);
            }
        } else {
            self.next.insert(old.to_owned(), new.to_owned());
        }
        true
    }

    /// Each name that changes when `later` replaces this map, with its new name. A name is freed
    /// before it is taken.
    pub fn changes_to<'n>(&'n self, later: &'n Self) -> Vec<(&'n str, &'n str)> {
        let names = self.old_names().chain(later.old_names());
        let originals_first = names.sorted_by_key(|name| self.is_new(name));
        let changes = originals_first.map(|name| (self.current(name), later.current(name)));
        let changes = changes.filter(|(old, new)| old != new).unique_by(|(old, _)| *old);
        let changes = changes.collect_vec();
        let is_taken = |name: &str| changes.iter().any(|(old, _)| *old == name);
        changes.iter().copied().sorted_by_key(|(_, new)| is_taken(new)).collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Renames {
    pub instances: NameMap,
    pub configs: NameMap,
}

impl Renames {
    pub fn of(&self, kind: NameKind) -> &NameMap {
        match kind {
            NameKind::Instance => &self.instances,
            NameKind::Config => &self.configs,
        }
    }

    pub fn of_mut(&mut self, kind: NameKind) -> &mut NameMap {
        match kind {
            NameKind::Instance => &mut self.instances,
            NameKind::Config => &mut self.configs,
        }
    }

    /// The names under which `run` is stored.
    pub fn current(&self, run: &RunKey) -> RunKey {
        RunKey {
            instance: self.instances.current(&run.instance).to_owned(),
            config: self.configs.current(&run.config).to_owned(),
            repeat: run.repeat.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_back_to_an_earlier_name_frees_the_later_ones() {
        let mut names = NameMap::default();
        assert!(names.add("a", "b") && names.add("b", "c") && names.add("a", "b"));
        assert!(!names.add("a", "x"));
        assert_eq!((names.current("a"), names.original("c")), ("c", "a"));

        let mut undone = names.clone();
        assert!(undone.add("c", "a"));
        assert_eq!(undone, NameMap::default());
        assert_eq!(names.changes_to(&undone), [("c", "a")]);
    }
}
