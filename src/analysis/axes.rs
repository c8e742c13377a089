//! What runs can be told apart by: their names, factors, tags and features.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use crate::answer::Cell;
use crate::campaign::factors;
use crate::campaign::order::are_labels;
use crate::campaign::run::{NAMES_OF_RUN, Run};
use crate::input::number::finite;
use crate::wording::{count, list, unknown_among};

pub struct Axis {
    pub name: String,
    pub is_factor: bool,
    /// As they were written, by run id.
    texts: HashMap<i64, String>,
}

impl Axis {
    pub fn text(&self, run: &Run) -> Option<&str> {
        self.texts.get(&run.id).map(String::as_str)
    }

    fn has_labels(&self) -> bool {
        are_labels(self.texts.values().map(String::as_str))
    }

    /// Gives each run's value as a number, where it is one.
    pub fn cells(&self) -> impl Fn(&Run) -> Cell {
        let has_labels = self.has_labels();
        move |run| match self.text(run).and_then(finite).filter(|_| !has_labels) {
            Some(value) => Cell::narrowest(value),
            None => self.text(run).into(),
        }
    }

    /// Fails unless all its values are positive numbers.
    pub fn check_positive(&self, analysis: &Analysis) -> Result<()> {
        let is_positive = |text: &str| finite(text).is_some_and(|own| own > 0.0);
        if self.texts.values().all(|own| is_positive(own)) {
            if self.has_labels() {
                bail!(
                    "`{}` has one number in two spellings, or is a version: it is {}\n  fix: spell each value alike in all runs, and load them again",
                    self.name,
                    list(self.texts.values().unique().sorted(), 20)
                );
            }
            return Ok(());
        }
        let mut numeric = analysis.factor_levels();
        numeric.retain(|name, own| *name != self.name && own.iter().all(|own| is_positive(own)));
        let others = match numeric.is_empty() {
            true => "no other factor is one".to_owned(),
            false => format!("these factors are numbers: {}", list(numeric.keys(), 20)),
        };
        bail!(
            "`{}` is not a positive number in every run: it is {}\n  fix: leave the others out with --where, or ask `table`; {others}",
            self.name,
            list(self.texts.values().unique().sorted(), 20)
        )
    }

    /// The runs that have a value. It notes any others.
    pub fn runs<'a>(&self, analysis: &'a Analysis) -> Vec<&'a Run> {
        let runs = analysis.runs.iter().filter(|run| self.text(run).is_some()).collect_vec();
        if let without @ 1.. = analysis.runs.len() - runs.len() {
            analysis.note(format!(
                "left out for lack of `{}`: {}",
                self.name,
                count(without, "run")
            ));
        }
        runs
    }
}

impl Analysis {
    pub(super) fn factor_levels(&self) -> indexmap::IndexMap<&str, Vec<&str>> {
        factors::levels(self.runs.iter().map(|run| run.key.config.as_str()))
    }

    /// The factors, and then the other tags.
    pub(super) fn tag_names(&self) -> Result<Vec<String>> {
        let factors = self.factor_levels().into_keys().map(str::to_owned);
        Ok(factors.chain(self.snapshot.tag_names()?).unique_by(|own| own.to_lowercase()).collect())
    }

    /// The factor or other tag of that name, if any selected run has it.
    pub fn find_tag(&self, typed: &str) -> Result<Option<Axis>> {
        let names = self.tag_names()?;
        let Some(name) = names.into_iter().find(|own| own.eq_ignore_ascii_case(typed)) else {
            return Ok(None);
        };
        let configs = self.runs.iter().map(|run| run.key.config.as_str()).unique();
        let of_configs: HashMap<&str, &str> =
            configs.filter_map(|own| Some((own, factors::value(own, &name)?))).collect();
        let mut stored = self.snapshot.tag(&name)?;
        let text = |run: &Run| {
            let of_config = of_configs.get(&*run.key.config).map(|own| (*own).to_owned());
            Some((run.id, of_config.or_else(|| stored.remove(&run.id))?))
        };
        let texts: HashMap<_, _> = self.runs.iter().filter_map(text).collect();
        Ok((!texts.is_empty()).then_some(Axis { name, is_factor: !of_configs.is_empty(), texts }))
    }

    pub fn tag(&self, typed: &str) -> Result<Axis> {
        let Some(tag) = self.find_tag(typed)? else {
            let mut names = self.tag_names()?;
            names.retain(|own| !own.eq_ignore_ascii_case(typed));
            bail!(
                "{}\n  fix: name one with a {{tag}} in --pattern, with `ingest --tag`, or as a column of --runs",
                unknown_among("factor or tag of the selected runs", typed, &names)
            );
        };
        Ok(tag)
    }

    /// A name of the runs, a tag or a feature, in that order.
    pub fn axis(&self, typed: &str) -> Result<Axis> {
        let of = |name: &str, text: &dyn Fn(&Run) -> Option<String>| {
            let texts = self.runs.iter().filter_map(|run| Some((run.id, text(run)?))).collect();
            Axis { name: name.to_owned(), is_factor: false, texts }
        };
        if let Some(which) = NAMES_OF_RUN.iter().position(|own| own.eq_ignore_ascii_case(typed)) {
            return Ok(of(NAMES_OF_RUN[which], &|run| {
                Some(
                    [&run.key.instance, &run.key.config, &run.key.repeat, &run.status][which]
                        .clone(),
                )
            }));
        }
        if let Some(tag) = self.find_tag(typed)? {
            return Ok(tag);
        }
        let features = self.snapshot.feature_names()?;
        let Some(name) = features.iter().find(|own| own.eq_ignore_ascii_case(typed)) else {
            let names = [NAMES_OF_RUN.map(str::to_owned).into(), self.tag_names()?, features];
            bail!(unknown_among("factor, tag or feature", typed, &names.concat()));
        };
        let values = self.snapshot.feature_texts(name)?;
        Ok(of(name, &|run| values.get(&run.key.instance).cloned()))
    }
}
