//! `--by`: which symbols count as one row of an answer.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};
use indexmap::IndexSet;
use rusqlite::Connection;

use super::Analysis;
use super::categories::Categories;
use crate::answer::{Cell, Row};
use crate::campaign::run_profile::RunProfile;
use crate::profile::folding::{function_name, module_name, template_name};
use crate::profile::symbol::SymbolParts;
use crate::store::symbols;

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
}

impl By {
    pub const NAMES: [&str; 7] =
        ["function", "name", "signature", "template", "module", "file", "category"];
    const ALL: [Self; 7] = [
        Self::Function,
        Self::Name,
        Self::Signature,
        Self::Template,
        Self::Module,
        Self::File,
        Self::Category,
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn is_of_functions(self) -> bool {
        !matches!(self, Self::Module | Self::File | Self::Category)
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

/// A group as answers show it. A file or a category stands in the place of the function.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label {
    pub function: Option<String>,
    pub module: Option<String>,
}

impl Label {
    pub fn name(&self) -> &str {
        self.function.as_deref().or(self.module.as_deref()).unwrap_or_default()
    }

    /// Tells apart functions of one name. `--function` takes this form too.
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

pub struct Groups {
    by: By,
    categories: Option<Categories>,
    of_symbol: Vec<u32>,
    labels: IndexSet<Label, foldhash::fast::RandomState>,
}

impl Groups {
    pub fn new(by: By, own_categories: Option<&Path>) -> Result<Self> {
        let categories =
            (by == By::Category).then(|| Categories::load(own_categories)).transpose()?;
        Ok(Self { by, categories, of_symbol: Vec::new(), labels: IndexSet::default() })
    }

    #[inline]
    pub fn of(&mut self, connection: &Connection, symbol: u32) -> Result<u32> {
        match self.of_symbol.get(symbol as usize) {
            Some(&group) if group != UNSEEN => Ok(group),
            _ => self.look_up(connection, symbol),
        }
    }

    /// Symbols that were loaded together are used together, so they are read in blocks.
    #[cold]
    fn look_up(&mut self, connection: &Connection, symbol: u32) -> Result<u32> {
        symbols::each(connection, symbol & !BLOCK_MASK..=symbol | BLOCK_MASK, |id, parts, _| {
            self.of_symbol.resize(self.of_symbol.len().max(id as usize + 1), UNSEEN);
            self.of_symbol[id as usize] = self.labels.insert_full(self.label(parts)).0 as u32;
        })?;
        self.of_symbol
            .get(symbol as usize)
            .copied()
            .filter(|group| *group != UNSEEN)
            .context(symbols::MISSING)
    }

    fn label(&self, SymbolParts { module, function, signature, file }: SymbolParts<'_>) -> Label {
        let or =
            |text: &str, fallback: &str| if text.is_empty() { fallback } else { text }.to_owned();
        let (function, module) = match self.by {
            By::Function => (Some(function.to_owned()), Some(module.to_owned())),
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
    pub fn group_of(&self, symbol: u32) -> Result<u32> {
        self.groups.borrow_mut().of(&self.connection, symbol)
    }

    pub fn label(&self, group: u32) -> Label {
        self.groups.borrow().labels[group as usize].clone()
    }

    /// The source files that a run's reports give for a group.
    pub fn files_of(&self, profile: &RunProfile, group: u32) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for &symbol in profile.tables().flat_map(|table| table.symbols.iter().flatten()) {
            if self.group_of(symbol)? == group {
                files.push(
                    self.symbols
                        .borrow_mut()
                        .get(&self.connection, symbol)?
                        .symbol
                        .parts()
                        .file
                        .to_owned(),
                );
            }
        }
        Ok(files)
    }

    /// A row that starts with the group's function and module.
    pub fn labelled(&self, group: u32, rest: Row) -> Row {
        let Label { function, module } = self.label(group);
        [Cell::from(function), Cell::from(module)].into_iter().chain(rest).collect()
    }
}
