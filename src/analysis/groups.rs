//! `--by`: which symbols count as one row of an answer.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use indexmap::IndexSet;

use super::Analysis;
use super::categories::Categories;

use crate::profile::folding::{function_name, module_name, template_name};

use crate::profile::symbol::SymbolParts;
use crate::store::Snapshot;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum By {
    #[default]
    Function,
    Name,
    Signature,
    Template,
    Module,
    File,
    Category,
    /// No grouping of symbols: GPU kernels take their place.
    Kernel,
}

impl By {
    pub const NAMES: [&str; 8] =
        ["function", "name", "signature", "template", "module", "file", "category", "kernel"];
    const ALL: [Self; 8] = [
        Self::Function,
        Self::Name,
        Self::Signature,
        Self::Template,
        Self::Module,
        Self::File,
        Self::Category,
        Self::Kernel,
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn is_of_functions(self) -> bool {
        !matches!(self, Self::Module | Self::File | Self::Category | Self::Kernel)
    }
}

impl FromStr for By {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|by| by.name() == name)
            .ok_or_else(|| anyhow::anyhow!("`{name}` is no grouping"))
    }
}

/// A group as answers show it. A file, a category or a kernel stands in the place of the function.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label {
    pub function: Option<String>,
    pub module: Option<String>,
}

impl Label {
    pub fn name(&self) -> &str {
        self.function.as_deref().or(self.module.as_deref()).unwrap_or_default()
    }

    /// The name with its module, for functions that share a name. `--function` takes it too.
    pub fn qualified(&self) -> String {
        match (&self.function, self.module.as_deref()) {
            (Some(function), Some(module)) => {
                format!("{function} @ {}", if module.is_empty() { "?" } else { module })
            }
            _ => self.name().to_owned(),
        }
    }
}

const UNSEEN: u32 = u32::MAX;
const BLOCK_MASK: u32 = 63;
pub const UNKNOWN_FILE: &str = "[Unknown]";

/// By function, a group's number is the function's id, and only the labels that are shown are read.
/// Otherwise every symbol is labelled to find its group.
pub struct Groups {
    by: By,
    categories: Option<Categories>,
    of_symbol: Vec<u32>,
    labels: IndexSet<Label, foldhash::fast::RandomState>,
    function_labels: HashMap<u32, Label>,
}

impl Groups {
    pub fn new(by: By, own_categories: Option<&Path>) -> Result<Self> {
        let categories =
            (by == By::Category).then(|| Categories::load(own_categories)).transpose()?;
        let (of_symbol, labels, function_labels) = Default::default();
        Ok(Self { by, categories, of_symbol, labels, function_labels })
    }

    #[inline(always)]
    pub fn of(&mut self, snapshot: &Snapshot, symbol: u32) -> Result<u32> {
        match self.of_symbol.get(symbol as usize) {
            Some(&group) if group != UNSEEN => Ok(group),
            _ => self.look_up(snapshot, symbol),
        }
    }

    /// Symbols that were loaded together are used together, so they are read in blocks.
    #[cold]
    fn look_up(&mut self, snapshot: &Snapshot, symbol: u32) -> Result<u32> {
        if self.by == By::Function {
            return snapshot.function_id(symbol).inspect(|&id| self.set(symbol, id));
        } else if self.by == By::Kernel {
            bail!(
                "this needs functions, and a kernel has only its time and its calls\n  fix: leave out --by kernel, or ask `top` or `compare`"
            );
        }
        snapshot.each_symbol(symbol & !BLOCK_MASK..=symbol | BLOCK_MASK, |id, parts| {
            let group = self.labels.insert_full(self.label(parts)).0;
            self.set(id, group as u32);
        })?;
        let group = self.of_symbol.get(symbol as usize).filter(|group| **group != UNSEEN);
        group.copied().context("the database is damaged: a report names a symbol that it lacks")
    }

    pub fn of_kernel(&mut self, name: String) -> u32 {
        self.labels.insert_full(Label { function: Some(name), module: None }).0 as u32
    }

    fn set(&mut self, symbol: u32, group: u32) {
        self.of_symbol.resize(self.of_symbol.len().max(symbol as usize + 1), UNSEEN);
        self.of_symbol[symbol as usize] = group;
    }

    fn label(&self, SymbolParts { module, function, signature, file }: SymbolParts<'_>) -> Label {
        let or =
            |text: &str, fallback: &str| if text.is_empty() { fallback } else { text }.to_owned();
        let (function, module) = match self.by {
            By::Function | By::Kernel => (Some(function.to_owned()), Some(module.to_owned())),
            By::Name => (Some(function_name(function)), Some(module_name(module))),
            By::Signature => (Some(or(signature, function)), Some(module.to_owned())),
            By::Template => {
                (Some(template_name(&function_name(function))), Some(module_name(module)))
            }
            By::Module => (None, Some(module.to_owned())),
            By::File => (Some(or(file, UNKNOWN_FILE)), Some(module.to_owned())),
            By::Category => {
                (self.categories.as_ref().map(|rules| rules.of(module, function).to_owned()), None)
            }
        };
        Label { function, module }
    }
}

impl Analysis {
    pub(super) fn group_of(&self, symbol: u32) -> Result<u32> {
        self.groups.borrow_mut().of(&self.snapshot, symbol)
    }

    pub fn label(&self, group: u32) -> Result<Label> {
        let mut groups = self.groups.borrow_mut();
        if self.by != By::Function {
            return Ok(groups.labels[group as usize].clone());
        }
        if let Some(label) = groups.function_labels.get(&group) {
            return Ok(label.clone());
        }
        let (function, module) = self.snapshot.function(group)?;
        let label = groups.label(SymbolParts {
            module: &module,
            function: &function,
            ..Default::default()
        });
        Ok(groups.function_labels.entry(group).or_insert(label).clone())
    }

    pub fn name(&self, group: u32) -> Result<String> {
        Ok(self.label(group)?.name().to_owned())
    }

    /// Sorts by the value that `key` gives with each group, largest first, and ties by label.
    pub(super) fn sort_hottest_first<T>(
        &self,
        entries: &mut [T],
        key: impl Fn(&T) -> (u32, f64),
    ) -> Result<()> {
        entries.sort_by(|a, b| key(b).1.total_cmp(&key(a).1));
        for tied in entries.chunk_by_mut(|a, b| key(a).1 == key(b).1).filter(|own| own.len() > 1) {
            tied.iter().try_for_each(|entry| self.label(key(entry).0).map(drop))?;
            tied.sort_by_cached_key(|entry| self.label(key(entry).0).unwrap_or_default());
        }
        Ok(())
    }
}
