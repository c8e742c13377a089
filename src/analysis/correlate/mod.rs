//! Tests of each hot function against each feature.

mod evidence;
mod values;

use std::borrow::Cow;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Analysis;
use super::features::Cases;
use super::measure::{Clock, Measure};
use super::selection::{Instance, check_enough};
use crate::stats::LEVEL;
use crate::stats::association::detectable_rho;
use crate::stats::false_discovery::benjamini_hochberg;
use crate::wording::{count, excerpt, list};
use evidence::{Basis, Control, Evidence, MIN_INSTANCES, Variable};

/// The feature that says which instances are relatives.
const FAMILY: &str = "family";

pub struct Request {
    /// One function to test, in place of the hottest `functions`.
    pub function: Option<String>,
    pub functions: usize,
    /// One feature to test, in place of all.
    pub feature: Option<String>,
    pub metric: String,
    /// A confounder to remove.
    pub within: Option<String>,
}

pub struct Correlation {
    /// `None` is whole runs.
    pub group: Option<u32>,
    pub feature: String,
    pub evidence: Evidence,
    pub q: f64,
}

impl Correlation {
    pub fn finding(&self) -> Option<&'static str> {
        (self.q < LEVEL).then_some(match self.evidence.strict_rho {
            rho if rho > 0.0 => "rises",
            rho if rho < 0.0 => "falls",
            _ => "differs",
        })
    }

    /// Where a finding holds, if families were told apart.
    pub fn basis(&self) -> Option<&'static str> {
        match self.evidence.basis {
            _ if self.finding().is_none() => None,
            Basis::WithinFamilies => Some("within families"),
            Basis::BetweenFamilies => Some("between families"),
            Basis::Instances | Basis::Nothing => None,
        }
    }
}

pub fn test_all(analysis: &Analysis, request: Request) -> Result<Vec<Correlation>> {
    let Request { function, functions, feature, metric, within } = request;
    let (mut runs, mut of_whole_runs) = (analysis.runs.iter().collect_vec(), None);
    let instances: Cow<'_, [Instance]> = if function.is_some()
        || values::is_per_function(analysis, &metric)?
    {
        analysis.instances()?.into()
    } else {
        let measure =
            of_whole_runs.insert(Measure::choose(analysis, &runs, Some(&metric), Clock::Elapsed)?);
        measure.check_any(analysis, &runs, |_| true)?;
        runs.retain(|run| measure.of_finished(run).is_some());
        analysis.note_pooled_configs(runs.iter().copied());
        Instance::of(runs.into_iter()).into()
    };
    let Cases { all: cases, is_split } = analysis.cases(&instances, feature.as_deref())?;
    check_enough(&cases, MIN_INSTANCES, "a correlation")?;
    let within = within.map(|name| analysis.feature(&cases, &name)).transpose()?;
    let mut features = feature.map_or_else(
        || analysis.all_features(&cases),
        |name| Ok(vec![analysis.feature(&cases, &name)?]),
    )?;
    features.retain(|feature| within.as_ref().is_none_or(|within| within.name != feature.name));
    let (groups, values, is_ratio, metric) = match &of_whole_runs {
        Some(measure) => {
            let value = |case: &Instance| {
                Ok(vec![measure.combined(analysis, &[&case.iter().collect_vec()])?])
            };
            (vec![None], cases.iter().map(value).collect::<Result<_>>()?, false, measure.words())
        }
        None => {
            let groups: Vec<u32> = match function {
                Some(function) => vec![analysis.find_function(&function)?],
                None => {
                    analysis.ranking()?.groups.iter().take(functions).map(|own| own.group).collect()
                }
            };
            let (values, is_ratio) = values::measure(analysis, &cases, &groups, &metric)?;
            (groups.into_iter().map(Some).collect(), values, is_ratio, metric)
        }
    };
    if is_split {
        analysis.note("the tag varies within instances, so it is tested within each, and `n` counts an instance once for each value");
    }
    let strata =
        is_split.then(|| Variable::instances(&cases)).or(within.as_ref().map(Variable::of));
    let families = analysis.feature(&cases, FAMILY).ok().and_then(|own| Variable::families(&own));
    let mut rows = Vec::new();
    for feature in &features {
        let control = match (&strata, &families) {
            (Some(strata), _) => Control::Within(strata),
            (_, Some(own)) if !feature.name.eq_ignore_ascii_case(FAMILY) => Control::Families(own),
            _ => Control::None,
        };
        let variable = Variable::of(feature);
        for (column, &group) in groups.iter().enumerate() {
            let y = values.iter().map(|row| row[column]).collect_vec();
            let row =
                |evidence| Correlation { group, feature: feature.name.clone(), evidence, q: 1.0 };
            rows.extend(evidence::weigh(&variable, &y, is_ratio, control).map(row));
        }
    }
    if rows.is_empty() {
        bail!(
            "there is nothing to test: a test needs {MIN_INSTANCES} instances with the feature and with samples enough to know the {metric}, and both must vary{}\n  fix: profile more or longer instances, or load more features with `hotspotdb features FILE`",
            within.map(|within| format!(" within `{}`", within.name)).unwrap_or_default()
        );
    }
    let q_values = benjamini_hochberg(&rows.iter().map(|row| row.evidence.p_strict).collect_vec());
    rows.iter_mut().zip(q_values).for_each(|(row, q)| row.q = q);
    note_family_traits(analysis, &rows);
    analysis.conclude(sentence(analysis, &rows, &metric)?);
    Ok(rows)
}

fn note_family_traits(analysis: &Analysis, rows: &[Correlation]) {
    let by_feature = rows.chunk_by(|a, b| a.feature == b.feature);
    let traits =
        by_feature.filter(|rows| rows.iter().all(|row| row.evidence.basis == Basis::Nothing));
    let traits = list(traits.map(|rows| format!("`{}`", rows[0].feature)), 5);
    if !traits.is_empty() {
        analysis.note(format!(
            "cannot be told from `{FAMILY}` without values that vary within one, or numbers for {MIN_INSTANCES} families: {traits}"
        ));
    }
}

/// The strongest trend that would be a finding if relatives were independent evidence.
fn trend_of_families(rows: &[Correlation]) -> Option<&Correlation> {
    let q =
        benjamini_hochberg(&rows.iter().map(|row| row.evidence.p_without_families).collect_vec());
    let found =
        rows.iter().zip(q).filter(|(row, q)| *q < LEVEL && row.evidence.basis != Basis::Instances);
    found.map(|own| own.0).min_by(|a, b| a.evidence.p.total_cmp(&b.evidence.p))
}

fn sentence(analysis: &Analysis, rows: &[Correlation], metric: &str) -> Result<String> {
    let tests = count(rows.len(), "test");
    let whose = if rows[0].group.is_some() { "a function's" } else { "the runs'" };
    let owner = |row: &Correlation| {
        row.group.map_or(Ok("whole runs".into()), |own| analysis.name(own).map(|own| excerpt(&own)))
    };
    let findings = rows.iter().filter(|row| row.finding().is_some());
    let strength = |row: &&Correlation| (row.evidence.p_strict, row.evidence.p);
    let strongest = findings
        .clone()
        .min_by(|a, b| strength(a).partial_cmp(&strength(b)).unwrap_or(std::cmp::Ordering::Equal));
    let Some(row) = strongest else {
        if let Some(row) = trend_of_families(rows) {
            return Ok(format!(
                "No feature is shown to predict {whose} {metric} in {tests}: that of {} goes with `{}`, but perhaps only because the families differ, which more families or a wider range within them would settle.",
                owner(row)?,
                row.feature
            ));
        }
        let n = rows.iter().map(|row| row.evidence.n).max().unwrap_or(0);
        let missed = match detectable_rho(n, LEVEL / rows.len() as f64) {
            ..0.9 if rows.iter().all(|row| row.evidence.basis == Basis::Nothing) => {
                "a strong trend".into()
            }
            rho @ ..0.9 => format!("a correlation of up to about {rho:.1}"),
            _ => "even a strong trend".into(),
        };
        let fewer = if rows.len() > 1 { ", or fewer tests," } else { "" };
        return Ok(format!(
            "No feature is shown to predict {whose} {metric} in {tests}; {n} instances could miss {missed}, which more of them{fewer} would settle."
        ));
    };
    let finding = format!(
        "{metric} of {} {} with `{}`{}",
        owner(row)?,
        row.finding().unwrap_or_default(),
        row.feature,
        row.basis().map(|basis| format!(" {basis}")).unwrap_or_default()
    );
    Ok(match findings.count() {
        1 => format!("The {finding}, which is the only finding in {tests}."),
        findings => {
            format!("The {finding}, which is the strongest of {findings} findings in {tests}.")
        }
    })
}
