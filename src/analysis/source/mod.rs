//! Read-only access to the profiles of the selected runs, with their symbols put into groups.

pub mod categories;
pub mod conditions;
mod frames;
pub mod groups;
mod inlined;
mod kernels;
mod python_files;
mod variants;
pub mod weights;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use crate::campaign::inlining::Inlining;
use crate::campaign::run::Run;
use crate::campaign::run_profile::RunProfile;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{SOURCE_LINE, Unit};
use crate::profile::series::Series;
use crate::profile::table::Scope;
use crate::store::{Snapshot, Weights, cached};
use conditions::Conditions;
use frames::FrameMatcher;
use groups::{By, Grouping, Groups, Label};

/// One metric's values by run id.
pub type RunValues = HashMap<i64, f64>;

/// It reads one snapshot, so its caches cannot become stale.
pub struct Source {
    pub snapshot: Snapshot,
    pub by: By,
    pub inclusive: bool,
    /// The file of the user's rules for categories.
    pub categories: Option<PathBuf>,
    run_ids: Vec<i64>,
    /// By run id, under `--by kernel`. Their keys are groups.
    kernel_weights: HashMap<i64, Weights>,
    groups: RefCell<Groups>,
    /// The groups of `--by name`, whatever `by` is.
    folded_names: RefCell<Groups>,
    frames: RefCell<FrameMatcher>,
    /// The metrics per function, and those of whole runs.
    metrics: OnceCell<[BTreeSet<(String, Unit)>; 2]>,
    whole_run_values: OnceCell<BTreeMap<String, RunValues>>,
    runs_with_lines: OnceCell<HashSet<i64>>,
    runs_with_nested_lines: OnceCell<HashSet<i64>>,
    conditions: OnceCell<Arc<Conditions>>,
}

impl Source {
    /// Under `--by kernel`, it replaces the totals of `runs` by those of their kernels. Under
    /// `--by inline`, it marks those that cannot show inlined code.
    pub fn new(snapshot: Snapshot, grouping: &Grouping, runs: &mut [Run]) -> Result<Self> {
        let mut groups = Groups::new(grouping, runs)?;
        let kernel_weights = match grouping.by {
            By::Kernel => kernels::weigh(&snapshot, &mut groups, runs)?,
            _ => HashMap::new(),
        };
        if grouping.by == By::Inline {
            inlined::mark_runs(&snapshot, runs)?;
        }
        Ok(Self {
            snapshot,
            by: grouping.by,
            inclusive: grouping.inclusive,
            categories: grouping.categories.clone(),
            run_ids: runs.iter().map(|run| run.id).collect(),
            kernel_weights,
            groups: RefCell::new(groups),
            folded_names: RefCell::new(Groups::new(
                &Grouping { by: By::Name, ..Grouping::default() },
                runs,
            )?),
            frames: RefCell::default(),
            metrics: OnceCell::new(),
            whole_run_values: OnceCell::new(),
            runs_with_lines: OnceCell::new(),
            runs_with_nested_lines: OnceCell::new(),
            conditions: OnceCell::new(),
        })
    }

    pub fn profile(&self, run: &Run) -> Result<RunProfile> {
        let has_frames = self.by == By::Inline && !run.hides_inlined_code;
        self.snapshot
            .profile(run.id, if has_frames { Inlining::Frames } else { Inlining::Reported })
    }

    /// A run's profile in which source lines say where they are inlined, as far as its reports do.
    pub fn nested_lines(&self, run: &Run) -> Result<RunProfile> {
        self.snapshot.profile(run.id, Inlining::NestedLines)
    }

    /// A run's profile, with a module found for the frames that lack one.
    pub fn profile_with_modules(&self, run: &Run) -> Result<RunProfile> {
        let mut profile = self.profile(run)?;
        self.frames.borrow_mut().add_modules(&self.snapshot, &self.run_ids, &mut profile)?;
        Ok(profile)
    }

    /// A run's profile, as far as `--inclusive` can use it.
    pub fn metric_profile(&self, run: &Run) -> Result<RunProfile> {
        match self.inclusive {
            true => Ok(self.profile_with_modules(run)?.only_call_trees()),
            false => self.profile(run),
        }
    }

    pub fn group_of(&self, symbol: u32) -> Result<u32> {
        self.groups.borrow_mut().of(&self.snapshot, symbol)
    }

    /// A number that a function shares with its inlined copies and its clones, in every build.
    pub fn folded_name_of(&self, symbol: u32) -> Result<u32> {
        self.folded_names.borrow_mut().of(&self.snapshot, symbol)
    }

    pub fn folded_label(&self, folded_name: u32) -> Result<Label> {
        self.folded_names.borrow_mut().label(&self.snapshot, folded_name)
    }

    /// The group of each row.
    pub fn row_groups(&self, series: &Series<'_>) -> Result<Vec<u32>> {
        let mut groups = self.groups.borrow_mut();
        let mut rows = series.table.symbols.clone().unwrap_or_default();
        for row in &mut rows {
            *row = groups.of(&self.snapshot, *row)?;
        }
        Ok(rows)
    }

    pub fn label(&self, group: u32) -> Result<Label> {
        self.groups.borrow_mut().label(&self.snapshot, group)
    }

    pub fn name(&self, group: u32) -> Result<String> {
        Ok(self.label(group)?.name().to_owned())
    }

    /// The sorted names of the metrics per function or of whole runs, in the units to `keep`.
    pub fn metric_names(&self, scope: Scope<'_>, keep: fn(Unit) -> bool) -> Result<Vec<String>> {
        let [of_functions, of_runs] = cached(&self.metrics, || self.read_metrics())?;
        let metrics = if scope == Scope::WholeRun { of_runs } else { of_functions };
        let kept = metrics.iter().filter(|(_, unit)| keep(*unit));
        Ok(kept.map(|(name, _)| name.clone()).dedup().collect())
    }

    fn read_metrics(&self) -> Result<[BTreeSet<(String, Unit)>; 2]> {
        let mut by_scope: [BTreeSet<_>; 2] = Default::default();
        for &id in &self.run_ids {
            let outline = self.snapshot.outline(id, Inlining::Reported)?;
            for (scope, metrics) in [Scope::Functions, Scope::WholeRun].iter().zip(&mut by_scope) {
                let tables = outline.tables().filter(|table| table.shows(*scope));
                let columns = tables.flat_map(|table| &table.columns);
                metrics.extend(columns.map(|column| (column.name.clone(), column.unit)));
            }
        }
        Ok(by_scope)
    }

    /// Whole-run metrics and numeric tags, by name.
    pub fn whole_run_values(&self) -> Result<&BTreeMap<String, RunValues>> {
        cached(&self.whole_run_values, || self.snapshot.whole_run_values())
    }

    pub fn conditions(&self) -> Result<&Arc<Conditions>> {
        cached(&self.conditions, || Conditions::read(&self.snapshot).map(Arc::new))
    }

    /// Whether variants of a function count as one group, though no `--by` asks for that.
    pub fn folds_variants(&self) -> Result<bool> {
        Ok(!self.groups.borrow_mut().folded_variants(&self.snapshot)?.is_empty())
    }

    pub fn runs_with_lines(&self) -> Result<&HashSet<i64>> {
        cached(&self.runs_with_lines, || self.snapshot.runs_with_breakdown(&[SOURCE_LINE]))
    }

    pub fn runs_with_nested_lines(&self) -> Result<&HashSet<i64>> {
        cached(&self.runs_with_nested_lines, || self.snapshot.runs_with(&ReportKind::INLINED_LINES))
    }
}
