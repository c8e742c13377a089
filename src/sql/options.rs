//! What the flags of a question or of SQL ask for.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use crate::analysis::source::groups::{By, Grouping};
use crate::answer::Cell;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub instance: Option<String>,
    pub config: Option<String>,
    pub condition: Option<String>,
    /// The runs to take, for a caller that has chosen them already. It replaces the three above.
    pub run_ids: Option<HashSet<i64>>,
    pub by: By,
    /// `--by function` was typed.
    pub keeps_variants: bool,
    pub inclusive: bool,
    pub categories: Option<PathBuf>,
    /// 0 is no limit.
    pub limit: usize,
    /// For people, who could take an interval that says nothing for a result.
    pub hides_wide_intervals: bool,
    pub parameters: BTreeMap<String, Cell>,
}

impl Options {
    pub fn grouping(&self) -> Grouping {
        let Self { by, keeps_variants, inclusive, .. } = *self;
        Grouping { by, keeps_variants, inclusive, categories: self.categories.clone() }
    }

    /// As if `--by` had been given.
    pub fn with_by(&self, by: By) -> Self {
        Self { by, keeps_variants: by == By::Function, ..self.clone() }
    }

    /// Whether `--by` was given.
    pub fn has_by(&self) -> bool {
        self.by != By::Function || self.keeps_variants
    }

    pub fn selects_runs(&self) -> bool {
        self.instance.is_some()
            || self.config.is_some()
            || self.condition.is_some()
            || self.run_ids.is_some()
    }
}
