//! Selections, shares and conclusions, in plain Rust. The averaging rules are all here.

pub mod advice;
mod axes;
pub mod balance;
pub mod build_order;
pub mod calls;
mod categories;
pub mod compare;
pub mod correlate;
pub mod counters;
pub mod events;
pub mod feature_groups;
pub mod features;
pub mod file_notes;
pub mod folded;
pub mod gate;
pub mod groups;
pub mod history;
mod kernels;
mod key_sums;
pub mod leaders;
pub mod measure;
mod metrics;
pub mod noise;
pub mod paths;
pub mod pipeline_slots;
mod pooled_configs;
mod pooling;
pub mod ranking;
pub mod run_shares;
mod sampling;
pub mod scaling;
pub mod selection;
pub mod share_lookup;
mod shares;
pub mod similarity;
pub mod solved;
pub mod source_files;
pub mod source_lines;
mod sparse;
pub mod stability;
pub mod stacks;
pub mod sweep;
pub mod threading;

use std::cell::{LazyCell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;

use crate::campaign::run::Run;
use crate::campaign::run_profile::RunProfile;
use crate::profile::metric::Unit;
use crate::store::{Snapshot, Weights};
use groups::{By, Groups};
use ranking::Ranking;
use selection::Instance;
use share_lookup::ShareCache;
use sparse::SparseMap;

/// What a question's flags ask for.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// `None` is every run.
    pub run_ids: Option<HashSet<i64>>,
    pub by: By,
    pub inclusive: bool,
    pub categories: Option<PathBuf>,
}

/// The selected runs of one snapshot, so nothing that it caches can go stale.
pub struct Analysis {
    snapshot: Snapshot,
    pub by: By,
    pub inclusive: bool,
    /// In order of instance, config and repeat.
    pub runs: Vec<Run>,
    has_every_run: bool,
    conclusion: OnceCell<String>,
    notes: RefCell<IndexSet<String>>,
    pooled: RefCell<pooled_configs::PooledConfigs>,
    source_folders: RefCell<HashMap<String, source_files::SourceFiles>>,
    groups: RefCell<Groups>,
    /// By run id, under `--by kernel`. Their keys are groups.
    kernel_weights: HashMap<i64, Weights>,
    shares: RefCell<ShareCache>,
    instances: OnceCell<Vec<Instance>>,
    ranking: OnceCell<Ranking>,
    leaders: OnceCell<Option<Ranking>>,
    groups_by_name: OnceCell<HashMap<String, Vec<u32>>>,
    /// Those per function, and those of whole runs.
    metrics: OnceCell<[BTreeSet<(String, Unit)>; 2]>,
    whole_run_values: OnceCell<BTreeMap<String, measure::Values>>,
    runs_with_lines: OnceCell<HashSet<i64>>,
    sampled_functions: OnceCell<HashMap<u64, Option<u32>>>,
    instances_with_stacks: OnceCell<Vec<Instance>>,
    /// The groups of all frames, hottest first, and those that were asked for by name.
    frames: OnceCell<Vec<u32>>,
    named_frames: RefCell<HashMap<String, u32>>,
    frame_matches: RefCell<SparseMap<u32>>,
}

impl Analysis {
    pub fn new(snapshot: Snapshot, settings: &Settings) -> Result<Self> {
        let mut runs = snapshot.runs()?;
        let stored = runs.len();
        runs.retain(|run| settings.run_ids.as_ref().is_none_or(|ids| ids.contains(&run.id)));
        let mut analysis = Self {
            kernel_weights: HashMap::new(),
            has_every_run: runs.len() == stored,
            runs,
            groups: RefCell::new(Groups::new(settings.by, settings.categories.as_deref())?),
            snapshot,
            by: settings.by,
            inclusive: settings.inclusive,
            conclusion: OnceCell::new(),
            notes: RefCell::default(),
            pooled: RefCell::default(),
            source_folders: RefCell::default(),
            shares: RefCell::default(),
            instances: OnceCell::new(),
            ranking: OnceCell::new(),
            leaders: OnceCell::new(),
            groups_by_name: OnceCell::new(),
            metrics: OnceCell::new(),
            whole_run_values: OnceCell::new(),
            runs_with_lines: OnceCell::new(),
            sampled_functions: OnceCell::new(),
            instances_with_stacks: OnceCell::new(),
            frames: OnceCell::new(),
            named_frames: RefCell::default(),
            frame_matches: RefCell::default(),
        };
        if settings.by == By::Kernel {
            analysis.weigh_by_kernel()?;
        }
        Ok(analysis)
    }

    /// Gives the one sentence that the answer starts with.
    fn conclude(&self, sentence: String) {
        self.conclusion.get_or_init(|| sentence);
    }

    pub fn conclusion(&self) -> Option<&String> {
        self.conclusion.get()
    }

    /// Tells the user something that the answer cannot be read without.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().insert(note.into());
    }

    /// Also counts the warnings and problems of the selected runs.
    pub fn into_notes(self) -> Result<Vec<String>> {
        let selected = LazyCell::new(|| self.runs.iter().map(|run| run.id).collect::<HashSet<_>>());
        for note in file_notes::file_notes(&self.snapshot, |id| selected.contains(&id))? {
            self.note(note);
        }
        drop(selected);
        self.note_lost_runs()?;
        self.note_changed_inputs()?;
        Ok(self.pooled.into_inner().note().into_iter().chain(self.notes.into_inner()).collect())
    }

    fn profile(&self, run: &Run) -> Result<RunProfile> {
        self.snapshot.profile(run.id)
    }
}

/// The value in `cell`, which `compute` gives the first time.
fn cached<T>(cell: &OnceCell<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}

/// NaN where there is nothing to divide by.
pub fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { f64::NAN }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
