//! What runs can be told apart by: their names, factors, tags and features.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Selection;
use crate::analysis::notes::{Notes, strings};
use crate::analysis::refusal::Refusal;
use crate::answer::Cell;
use crate::campaign::column_type::{ColumnType, Written};
use crate::campaign::factors;
use crate::campaign::order::are_labels;
use crate::campaign::run::{NAMES_OF_RUN, Run};
use crate::input::number::finite;

pub const RANKS: &str = "ranks";

pub struct Axis {
    pub name: String,
    pub is_factor: bool,
    /// As they were written, by run id.
    texts: HashMap<i64, String>,
}

impl Axis {
    fn new(name: &str, runs: &[Run], mut text: impl FnMut(&Run) -> Option<String>) -> Self {
        let texts = runs.iter().filter_map(|run| Some((run.id, text(run)?))).collect();
        Self { name: name.to_owned(), is_factor: false, texts }
    }

    pub fn text(&self, run: &Run) -> Option<&str> {
        self.texts.get(&run.id).map(String::as_str)
    }

    pub fn number(&self, run: &Run) -> Option<f64> {
        self.text(run).and_then(finite)
    }

    /// Records that an answer shows its values apart, and so those of any factor that only renames them.
    pub fn keep_apart(&self, runs: &[&Run], notes: &mut Notes) {
        notes.keep_apart(&self.name);
        let pairs =
            runs.iter().map(|run| (self.text(run), &*run.key.config)).unique().collect_vec();
        let is_renamed_by = |name: &str| {
            let pairs = pairs.iter().map(|&(text, config)| match name {
                "config" => (text, Some(config)),
                _ => (text, factors::value(config, name)),
            });
            let (texts, values): (Vec<_>, Vec<_>) = pairs.unique().unzip();
            texts.len() > 1 && texts.iter().all_unique() && values.iter().all_unique()
        };
        let levels = factors::levels(pairs.iter().map(|(_, config)| *config));
        let names = levels.into_keys().chain(["config"]);
        names.filter(|name| is_renamed_by(name)).for_each(|name| notes.keep_apart(name));
    }

    fn has_labels(&self) -> bool {
        are_labels(self.texts.values().map(String::as_str))
    }

    /// Gives each run's value as a number, where it is one.
    pub fn cells(&self) -> impl Fn(&Run) -> Cell {
        let written = self.texts.values().cloned().map(Written::new).collect_vec();
        let has_numbers = ColumnType::of(written.iter()) == ColumnType::Numbers;
        move |run| match self.number(run).filter(|_| has_numbers) {
            Some(number) => Cell::narrowest(number),
            None => self.text(run).into(),
        }
    }

    /// Refuses unless all its values are positive numbers.
    pub fn require_positive(&self, selection: &Selection) -> Result<()> {
        let is_positive = |text: &str| finite(text).is_some_and(|number| number > 0.0);
        let (tag, values) = (self.name.clone(), strings(self.texts.values().unique().sorted()));
        if !values.iter().all(|text| is_positive(text)) {
            let mut levels = selection.factor_levels();
            levels.retain(|name, values| *name != tag && values.iter().copied().all(is_positive));
            bail!(Refusal::TagNotPositive { tag, values, numeric_factors: strings(levels.keys()) });
        } else if self.has_labels() {
            bail!(Refusal::TagIsLabels { tag, values });
        }
        Ok(())
    }
}

/// The factors, and then the other tags.
pub fn tag_names(selection: &Selection) -> Result<Vec<String>> {
    let factors = selection.factor_levels().into_keys().map(str::to_owned);
    let names = factors.chain(selection.source.snapshot.tag_names()?);
    Ok(names.unique_by(|name| name.to_lowercase()).collect())
}

/// The factor or other tag of that name, if any selected run has it.
pub fn find_tag(selection: &Selection, typed: &str) -> Result<Option<Axis>> {
    let names = tag_names(selection)?;
    let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(typed)) else {
        return Ok(None);
    };
    let factor_of = |config| Some((config, factors::value(config, name)?));
    let by_config: HashMap<&str, &str> = selection.configs().filter_map(factor_of).collect();
    let mut stored = selection.source.snapshot.tag(name)?;
    let tag = Axis::new(name, &selection.runs, |run| match by_config.get(&*run.key.config) {
        Some(value) => Some(value.to_string()),
        None => stored.remove(&run.id),
    });
    Ok((!tag.texts.is_empty()).then_some(Axis { is_factor: !by_config.is_empty(), ..tag }))
}

/// Without a tag of that name, `ranks` is the number of ranks that the profiles show.
pub fn tag(selection: &Selection, typed: &str) -> Result<Axis> {
    let of_ranks = || {
        let ranks =
            Axis::new(RANKS, &selection.runs, |run| (run.ranks > 0).then(|| run.ranks.to_string()));
        Some(ranks).filter(|ranks| typed.eq_ignore_ascii_case(RANKS) && !ranks.texts.is_empty())
    };
    let Some(tag) = find_tag(selection, typed)?.or_else(of_ranks) else {
        let mut known = tag_names(selection)?;
        known.retain(|name| !name.eq_ignore_ascii_case(typed));
        bail!(Refusal::UnknownTag { typed: typed.to_owned(), known });
    };
    Ok(tag)
}

/// The whole-run metric of that name, such as one from `--extract`, unless a feature has the name.
pub fn find_metric(selection: &Selection, typed: &str) -> Result<Option<Axis>> {
    let snapshot = &selection.source.snapshot;
    if snapshot.feature_names()?.iter().any(|name| name.eq_ignore_ascii_case(typed)) {
        return Ok(None);
    }
    Ok(snapshot.run_metric(typed)?.map(|(name, values)| {
        let text = |run: &Run| Some(Cell::narrowest(*values.get(&run.id)?).to_string());
        Axis::new(&name, &selection.runs, text)
    }))
}

/// One of the names that every run has, else a tag, else a feature, else a whole-run metric.
pub fn axis(selection: &Selection, typed: &str) -> Result<Axis> {
    let Selection { runs, source, .. } = selection;
    if let Some(which) = NAMES_OF_RUN.iter().position(|name| name.eq_ignore_ascii_case(typed)) {
        return Ok(Axis::new(NAMES_OF_RUN[which], runs, |Run { key, status, .. }| {
            Some([&key.instance, &key.config, &key.repeat, status][which].clone())
        }));
    }
    if let Some(tag) = find_tag(selection, typed)? {
        return Ok(tag);
    } else if let Some(metric) = find_metric(selection, typed)? {
        return Ok(metric);
    }
    let features = source.snapshot.feature_names()?;
    let Some(name) = features.iter().find(|name| name.eq_ignore_ascii_case(typed)) else {
        let known = [strings(NAMES_OF_RUN), tag_names(selection)?, features].concat();
        bail!(Refusal::UnknownAxis { typed: typed.to_owned(), known });
    };
    let by_instance = source.snapshot.feature_texts(name)?;
    Ok(Axis::new(name, runs, |run| by_instance.get(&run.key.instance).cloned()))
}
