//! `--by`: which symbols count as one row of an answer.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::categories::Categories;
use super::python_files::PythonFiles;
use super::variants::{self, Variants};
use crate::analysis::refusal::Refusal;
use crate::campaign::run::Run;
use crate::profile::folding::{function_name, module_name, template_name};
use crate::profile::symbol::SymbolParts;
use crate::store::{Snapshot, cached};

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
    /// As `Name`, with inlined functions apart from their hosts.
    Inline,
}

impl By {
    /// In the order of the variants.
    pub const NAMED: [(&str, Self); 9] = [
        ("function", Self::Function),
        ("name", Self::Name),
        ("signature", Self::Signature),
        ("template", Self::Template),
        ("module", Self::Module),
        ("file", Self::File),
        ("category", Self::Category),
        ("kernel", Self::Kernel),
        ("inline", Self::Inline),
    ];

    pub fn name(self) -> &'static str {
        let (name, _) = Self::NAMED[self as usize];
        name
    }

    pub fn is_of_functions(self) -> bool {
        !matches!(self, Self::Module | Self::File | Self::Category | Self::Kernel)
    }
}

impl FromStr for By {
    type Err = Refusal;

    fn from_str(typed: &str) -> Result<Self, Refusal> {
        let found = Self::NAMED.into_iter().find(|(name, _)| *name == typed);
        found.map(|(_, by)| by).ok_or_else(|| Refusal::UnknownGrouping(typed.to_owned()))
    }
}

/// What a row is, and whether it includes its callees.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grouping {
    pub by: By,
    /// `--by function` was typed, so no variants of a function are folded.
    pub keeps_variants: bool,
    pub inclusive: bool,
    pub categories: Option<PathBuf>,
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

    /// The name with its module, if that is known.
    pub fn described(&self) -> String {
        match self.module.as_deref() {
            Some("") => self.name().to_owned(),
            _ => self.qualified(),
        }
    }
}

const UNSEEN: u32 = u32::MAX;
const BLOCK_MASK: u32 = 63;
pub const UNKNOWN_FILE: &str = "[Unknown]";

/// Numbers the groups. By function, a group's number is the function's id, and only the labels that
/// are shown are read. Otherwise every symbol is labelled to find its group.
#[derive(Default)]
pub(super) struct Groups {
    by: By,
    categories: Option<Categories>,
    of_symbol: Vec<u32>,
    labels: IndexSet<Label, foldhash::fast::RandomState>,
    function_labels: HashMap<u32, Label>,
    /// The runs that tell which variants to fold, and which files are different.
    run_ids: Vec<i64>,
    has_unread_variants: bool,
    python_files: OnceCell<PythonFiles>,
    /// Whether the stacks are read anyway, or the runs may be of several builds.
    reads_all_callers: bool,
    /// The group of each folded variant, by function id.
    folded: HashMap<u32, u32>,
}

impl Groups {
    pub fn new(grouping: &Grouping, runs: &[Run]) -> Result<Self> {
        let Grouping { by, keeps_variants, inclusive, ref categories } = *grouping;
        let categories = (by == By::Category).then(|| Categories::load(categories.as_deref()));
        Ok(Self {
            by,
            categories: categories.transpose()?,
            run_ids: runs.iter().map(|run| run.id).collect(),
            has_unread_variants: by == By::Function && !keeps_variants,
            reads_all_callers: inclusive || !runs.iter().map(|run| &run.key.config).all_equal(),
            ..Self::default()
        })
    }

    fn python_files(&self, snapshot: &Snapshot) -> Result<&PythonFiles> {
        cached(&self.python_files, || PythonFiles::read(snapshot, &self.run_ids))
    }

    pub fn folded_variants(&mut self, snapshot: &Snapshot) -> Result<&HashMap<u32, u32>> {
        if std::mem::take(&mut self.has_unread_variants) {
            let sets = self.variants(snapshot)?;
            variants::never_together(snapshot, &self.run_ids, sets, self.reads_all_callers)?
                .into_iter()
                .for_each(|set| self.fold(set));
        }
        Ok(&self.folded)
    }

    /// The stored sets of variants, split where they are of different Python files with one name.
    fn variants(&self, snapshot: &Snapshot) -> Result<Vec<Variants>> {
        let mut sets = Vec::new();
        for ids in snapshot.variants()? {
            let mut by_module = IndexMap::<String, Vec<_>>::new();
            for id in ids {
                let (function, module) = snapshot.function(id)?;
                let folded = match module.ends_with(".py") {
                    true => self.python_files(snapshot)?.module_name(&module),
                    false => module_name(&module),
                };
                by_module.entry(folded).or_default().push((id, function, module));
            }
            let several = by_module.into_iter().filter(|(_, members)| members.len() > 1);
            sets.extend(
                several.map(|(folded_module, members)| Variants { folded_module, members }),
            );
        }
        Ok(sets)
    }

    fn fold(&mut self, Variants { folded_module, members }: Variants) {
        let (ids, functions, modules): (Vec<_>, Vec<_>, Vec<_>) = members.into_iter().multiunzip();
        let function = functions.iter().all_equal_value().ok().cloned();
        let function = function.or_else(|| Some(function_name(&functions[0])));
        let module = modules.into_iter().all_equal_value().ok().or(Some(folded_module));
        self.function_labels.insert(ids[0], Label { function, module });
        self.folded.extend(ids.iter().map(|id| (*id, ids[0])));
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
            let function = snapshot.function_id(symbol)?;
            let group = *self.folded_variants(snapshot)?.get(&function).unwrap_or(&function);
            self.set(symbol, group);
            return Ok(group);
        } else if self.by == By::Kernel {
            bail!(Refusal::KernelsHaveNoFunctions);
        }
        let (files, mut labels) = (self.python_files(snapshot)?, Vec::new());
        snapshot.each_symbol(symbol & !BLOCK_MASK..=symbol | BLOCK_MASK, |id, parts| {
            labels.push((id, label_of(parts, self.by, self.categories.as_ref(), files)));
        })?;
        for (id, label) in labels {
            let (group, _) = self.labels.insert_full(label);
            self.set(id, group as u32);
        }
        let group = self.of_symbol.get(symbol as usize).filter(|group| **group != UNSEEN);
        group.copied().context(Refusal::MissingSymbol)
    }

    pub fn of_kernel(&mut self, name: String) -> u32 {
        let (group, _) = self.labels.insert_full(Label { function: Some(name), module: None });
        group as u32
    }

    pub fn label(&mut self, snapshot: &Snapshot, group: u32) -> Result<Label> {
        if self.by != By::Function {
            return Ok(self.labels[group as usize].clone());
        }
        if let Some(label) = self.function_labels.get(&group) {
            return Ok(label.clone());
        }
        let (function, module) = snapshot.function(group)?;
        let label = Label { function: Some(function), module: Some(module) };
        Ok(self.function_labels.entry(group).or_insert(label).clone())
    }

    fn set(&mut self, symbol: u32, group: u32) {
        self.of_symbol.resize(self.of_symbol.len().max(symbol as usize + 1), UNSEEN);
        self.of_symbol[symbol as usize] = group;
    }
}

fn label_of(
    SymbolParts { module, function, signature, file }: SymbolParts<'_>,
    by: By,
    categories: Option<&Categories>,
    files: &PythonFiles,
) -> Label {
    let (function, module) = match by {
        By::Function | By::Kernel => (Some(function.to_owned()), Some(module.to_owned())),
        By::Name | By::Inline => (Some(function_name(function)), Some(files.module_name(module))),
        By::Signature => {
            let signature = if signature.is_empty() { function } else { signature };
            (Some(signature.to_owned()), Some(files.of_all_copies(module)))
        }
        By::Template => {
            (Some(template_name(&function_name(function))), Some(files.module_name(module)))
        }
        By::Module => (None, Some(files.of_all_copies(module))),
        By::File => {
            let file = if file.is_empty() { UNKNOWN_FILE } else { file };
            (Some(files.of_all_copies(file)), Some(files.of_all_copies(module)))
        }
        By::Category => (categories.map(|rules| rules.of(module, function).to_owned()), None),
    };
    Label { function, module }
}
