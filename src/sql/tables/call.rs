//! One use of a computed table: its arguments, and what it shares with the other tables of its
//! statement.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use super::share_cache::ShareCache;
use crate::analysis::notes::{Noted, Notes};
use crate::analysis::patterns::scaling::Scaling;
use crate::analysis::refusal::Purpose;
use crate::analysis::selection::Selection;
use crate::analysis::selection::clock::MetricRequest;
use crate::analysis::selection::inlined_names::explain_unknown;
use crate::analysis::selection::instances::{self, Content, Instances};
use crate::analysis::selection::names::FunctionIndex;
use crate::analysis::shares::ranking::{self, Ranking};
use crate::analysis::source::Source;
use crate::analysis::source::groups::Label;
use crate::analysis::stacks::calls::frame_index;
use crate::analysis::stacks::source_files::SourceFiles;
use crate::answer::Cell;
use crate::answer::conclusion::Conclusion;

/// What the tables of one statement have computed so far.
#[derive(Default)]
pub struct Shared {
    pub notes: Notes,
    /// The first conclusion, which the answer starts with.
    pub conclusion: Option<Conclusion>,
    /// A finding that comes before the conclusion, even if the question words that itself.
    pub urgent: Option<Conclusion>,
    instances: HashMap<Content, Instances>,
    ranking: Option<Arc<Ranking>>,
    leaders: Option<Arc<Ranking>>,
    functions: Option<Arc<FunctionIndex>>,
    frames: Option<Arc<FunctionIndex>>,
    found_frames: HashMap<String, u32>,
    pub shares: ShareCache,
    /// By the folder that the user gave.
    source_files: HashMap<Option<String>, Arc<SourceFiles>>,
    /// By feature, metric and family.
    pub scalings: HashMap<(String, Option<String>, Option<String>), Scaling>,
}

pub struct Call<'c> {
    pub selection: &'c Selection,
    pub source: &'c Source,
    pub shared: &'c mut Shared,
    pub table: &'static str,
    pub argument_names: &'static [&'static str],
    /// An argument that was left out is NULL.
    pub arguments: &'c [Cell],
}

impl Call<'_> {
    fn argument(&self, name: &str) -> Option<&Cell> {
        let position = self.argument_names.iter().position(|declared| *declared == name);
        Some(&self.arguments[position.expect("the table declares it")])
            .filter(|value| **value != Cell::Null)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.argument(name).map(Cell::to_string)
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| anyhow!("{} needs its argument `{name}`", self.table))
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        match self.argument(name).map(Cell::number) {
            None => Ok(default),
            Some(Some(number)) if number >= 0.0 => Ok(number),
            Some(_) => {
                bail!("the argument `{name}` of {} must be a number, and not negative", self.table)
            }
        }
    }

    pub fn metric_request(&self) -> Result<MetricRequest> {
        let better = self.text("better");
        if better.as_deref().is_some_and(|better| !["higher", "lower"].contains(&better)) {
            bail!("the argument `better` of {} must be 'higher' or 'lower'", self.table);
        }
        Ok(MetricRequest { name: self.text("metric"), better })
    }

    /// Keeps a result's notes for the answer, and gives its value.
    pub fn keep<T>(&mut self, result: Noted<T>) -> T {
        self.shared.notes.take(result)
    }

    /// The same for a result that has a conclusion, which `explain` words.
    pub fn conclude<T>(&mut self, result: Noted<T>, explain: fn(&T) -> Conclusion) -> T {
        self.shared.conclusion.get_or_insert_with(|| explain(&result.value));
        self.keep(result)
    }

    /// Each record with the label of its group. A record without a group gets an empty label.
    pub fn labelled<T, Group: Into<Option<u32>>>(
        &self,
        records: impl IntoIterator<Item = T>,
        group: impl Fn(&T) -> Group,
    ) -> Result<Vec<(Label, T)>> {
        let label = |group: Option<u32>| {
            group.map_or(Ok(Label::default()), |group| self.source.label(group))
        };
        records.into_iter().map(|record| Ok((label(group(&record).into())?, record))).collect()
    }

    /// The value in `slot`, which `compute` gives the first time.
    fn once<T: Clone>(
        &mut self,
        slot: fn(&mut Shared) -> &mut Option<T>,
        compute: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = slot(self.shared) {
            return Ok(value.clone());
        }
        let value = compute(self)?;
        Ok(slot(self.shared).insert(value).clone())
    }

    /// The instances that shares of functions are averaged over.
    pub fn instances(&mut self) -> Result<Instances> {
        self.instances_with(Content::of_shares(self.source))
    }

    pub fn instances_with(&mut self, content: Content) -> Result<Instances> {
        if !self.shared.instances.contains_key(&content) {
            let instances = self.keep(instances::with(self.selection, content)?);
            self.shared.instances.insert(content, instances);
        }
        Ok(self.shared.instances[&content].clone())
    }

    pub fn ranking(&mut self) -> Result<Arc<Ranking>> {
        let rank = |call: &mut Self| {
            let ranking = ranking::rank(call.source, call.instances()?)?;
            Ok(Arc::new(call.keep(ranking)))
        };
        self.once(|shared| &mut shared.ranking, rank)
    }

    /// The ranking, if there are enough instances for a statistic.
    pub fn ranking_of_at_least(&mut self, needed: usize, purpose: Purpose) -> Result<Arc<Ranking>> {
        instances::require_at_least(&self.instances()?, needed, purpose)?;
        self.ranking()
    }

    /// A ranking whose first `LEADERS` groups are exact.
    pub fn leaders(&mut self) -> Result<Arc<Ranking>> {
        let rank = |call: &mut Self| {
            if call.shared.ranking.is_none()
                && let Some(leaders) = ranking::leaders(call.selection, call.instances()?)?
            {
                return Ok(Arc::new(call.keep(leaders)));
            }
            call.ranking()
        };
        self.once(|shared| &mut shared.leaders, rank)
    }

    /// Those that `record` kept, and those below the argument `folder`.
    pub fn source_files(&mut self) -> Result<Arc<SourceFiles>> {
        let folder = self.text("folder");
        if !self.shared.source_files.contains_key(&folder) {
            let files = SourceFiles::new(&self.source.snapshot, folder.as_deref())?;
            self.shared.source_files.insert(folder.clone(), Arc::new(files));
        }
        Ok(Arc::clone(&self.shared.source_files[&folder]))
    }

    /// The ranked group that `typed` means.
    pub fn find_function(&mut self, typed: &str) -> Result<u32> {
        let index = |call: &mut Self| {
            Ok(Arc::new(FunctionIndex::read(call.source, call.ranking()?.hottest(usize::MAX))?))
        };
        let found = self.once(|shared| &mut shared.functions, index)?.find(typed);
        found.map_err(|error| explain_unknown(self.selection, error))
    }

    /// The same among all frames of the stacks.
    pub fn find_frame(&mut self, typed: &str) -> Result<u32> {
        if let Some(group) = self.shared.found_frames.get(typed) {
            return Ok(*group);
        }
        let index = |call: &mut Self| {
            Ok(Arc::new(frame_index(call.source, &call.instances_with(Content::Stacks)?)?))
        };
        let found = self.once(|shared| &mut shared.frames, index)?.find(typed);
        let group = found.map_err(|error| explain_unknown(self.selection, error))?;
        self.shared.found_frames.insert(typed.to_owned(), group);
        Ok(group)
    }
}
