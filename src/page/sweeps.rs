//! What a page needs for its speed-up curves.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::asked::{Asked, Priority};
use super::context::Context;
use super::fixed_clock::{FixedClock, Purpose};
use super::measures::Values;
use super::questions::{QuestionId, Questions};
use super::rulings::{Basis, PlacedRulings, Rulings};
use crate::analysis::notes::Notes;
use crate::analysis::patterns::sweep::{self, Points};
use crate::analysis::selection::repeats::repeats;
use crate::analysis::selection::{answers, axes, clock, rules};
use crate::analysis::terms::MeasureName;
use crate::campaign::factors;
use crate::campaign::run::Run;
use crate::sql::columns::Kind;
use crate::sql::fields::Field;

#[derive(Serialize)]
pub struct Sweeps {
    series: Vec<Series>,
    effects: QuestionId,
}

/// The runs along one numeric factor.
#[derive(Serialize)]
struct Series {
    over: String,
    /// `None` where `speedup` fails, and says why.
    curves: Option<Curves>,
    speedup: QuestionId,
    functions: QuestionId,
}

#[derive(Serialize)]
struct Curves {
    /// A run's position, its other factors, its value, and whether its series answers differently
    /// there than at its start.
    points: Vec<(usize, Option<String>, f64, bool)>,
    /// Its values are the `time` of `sweep_runs`.
    measure: Values,
    #[serde(skip)]
    fixed: Option<FixedClock>,
    rulings: PlacedRulings,
    has_ideal: bool,
    adds_over_workers: bool,
}

impl Sweeps {
    /// `clock` is that of all the runs.
    pub fn collect(
        context: Context<'_>,
        questions: &mut Questions<'_>,
        clock: Option<&FixedClock>,
    ) -> Self {
        let Context { selection, request, fields, .. } = context;
        let runs = &selection.runs;
        let counts_workers = |field: &Field| counts_workers(field, runs);
        let swept = fields.iter().filter(|field| {
            field.numbers.as_ref().is_some_and(|numbers| numbers[0] > 0.0)
                && (field.is_factor || counts_workers(field))
                && varies_within_an_instance(
                    runs,
                    field.codes.iter().map(|&code| (code >= 0).then_some(code)),
                )
        });
        let swept = swept.sorted_by_key(|field| !counts_workers(field)).collect_vec();
        // The profiles show the number of ranks, even if no tag does.
        let ranks = runs.iter().map(|run| (run.ranks > 0).then_some(run.ranks));
        let has_untagged_ranks = !swept.iter().any(|field| counts_ranks(field, runs))
            && varies_within_an_instance(runs, ranks);
        let names = swept.iter().map(|field| field.name.as_str());
        let names = names.chain(has_untagged_ranks.then_some(axes::RANKS)).unique();
        let series = names.map(|over| Series::collect(context, questions, over)).collect();
        let effects =
            Asked::new("effects", 0, &request.metric_arguments(), context.priority(Priority::Test));
        Self { series, effects: questions.add(effects.on_clock(clock)) }
    }
}

fn counts_ranks(field: &Field, runs: &[Run]) -> bool {
    let is_ranks = |numbers: &Vec<f64>| {
        let mut known = runs.iter().zip(&field.codes).filter(|(_, code)| **code >= 0);
        known.all(|(run, &code)| numbers[code as usize] == run.ranks as f64)
    };
    field.numbers.as_ref().is_some_and(is_ranks)
}

pub fn counts_workers(field: &Field, runs: &[Run]) -> bool {
    field.kind != Kind::Feature
        && (factors::counts_workers(&field.name) || counts_ranks(field, runs))
}

/// `values` has one for each of `runs`, if that is known.
fn varies_within_an_instance<V: PartialEq + Clone>(
    runs: &[Run],
    values: impl Iterator<Item = Option<V>>,
) -> bool {
    let known =
        runs.iter().zip(values).filter_map(|(run, value)| Some((&run.key.instance, value?)));
    known
        .tuple_windows()
        .any(|((instance, value), (next, other))| instance == next && value != other)
}

impl Series {
    fn collect(context: Context<'_>, questions: &mut Questions<'_>, over: &str) -> Self {
        let ([metric, better], curves) =
            (context.request.metric_arguments(), Curves::collect(context, over).ok());
        let speedup = Asked::new(
            "speedup",
            1,
            &[("over", Some(over)), metric, better],
            context.priority(Priority::Verdict),
        );
        let functions = [("over", Some(over)), ("per", Some("function"))];
        Self {
            over: over.to_owned(),
            speedup: questions
                .add(speedup.on_clock(curves.as_ref().and_then(|curves| curves.fixed.as_ref()))),
            functions: questions.add(Asked::new("speedup", 0, &functions, Priority::Detail)),
            curves,
        }
    }
}

impl Curves {
    fn collect(
        Context { selection, request, is_first, .. }: Context<'_>,
        over: &str,
    ) -> Result<Self> {
        let (metric, unshown) = (&request.metric, &mut Notes::default());
        let Points { points, faults } =
            sweep::points(selection, over, metric.clone(), false)?.value;
        let tag = axes::tag(selection, over)?;
        let counted = rules::for_measures(&selection.all_runs(), selection.source.conditions()?);
        let counted = counted.tagged(&tag);
        let runs = &counted.runs;
        let measure = clock::for_whole_runs(selection, runs, metric.name.as_deref(), unshown)?;
        let measure = measure.directed(metric.better.as_deref(), unshown);
        let times: HashMap<i64, f64> =
            points.iter().filter_map(|point| Some((point.run_id, point.measured?))).collect();

        let mut rulings = Rulings::of(&counted);
        rulings.allow_for_models(&measure, runs);
        rulings.allow_for_zeros(&measure, runs);
        // A timeout's time is fitted to its repeats. Without a fit, they have no time either.
        for runs in repeats(runs).filter(|runs| runs.iter().any(|run| rules::has_timed_out(run))) {
            let fitted = runs.iter().filter(|run| {
                rules::has_timed_out(run) || run.is_finished() && !times.contains_key(&run.id)
            });
            fitted.for_each(|run| rulings.rest_on(run, Basis::Repeats));
        }
        // An answer is judged by the runs at the start of its series.
        if !measure.conditions.answers.is_empty() {
            let others: HashMap<_, _> =
                points.iter().map(|point| (point.run_id, &point.other_factors)).collect();
            let by_series = runs
                .iter()
                .copied()
                .into_group_map_by(|run| (&run.key.instance, others.get(&run.id)));
            for series in by_series.into_values() {
                let given = answers::in_one_spelling(&series, &measure.conditions);
                let ended = series.iter().filter(|run| answers::has_ended_well(run));
                let is_partial = !given.is_empty() && given.len() < ended.count();
                if is_partial || !given.iter().map(|(_, answer)| answer).all_equal() {
                    series.iter().for_each(|run| rulings.rest_on(run, Basis::Series));
                }
            }
        }
        // Fewer runs may not show that the tag varies within configs, and then form other series.
        if !tag.is_factor && points.iter().any(|point| point.other_factors.is_some()) {
            runs.iter().for_each(|run| rulings.rest_on(run, Basis::All));
        }

        let positions: HashMap<i64, usize> =
            selection.runs.iter().map(|run| run.id).zip(0..).collect();
        // Only a metric that the user named gives an ideal line to a sum over threads.
        let is_denied =
            !is_first && (measure.display_name() == MeasureName::CpuTime || measure.is_wall_time());
        let has_ideal = points.iter().all(|point| point.has_ideal);
        Ok(Self {
            has_ideal: has_ideal && !is_denied,
            adds_over_workers: has_ideal && is_denied
                || points.iter().any(|point| point.adds_over_workers),
            points: points
                .into_iter()
                .map(|point| {
                    let has_other_answer = faults.runs_with_other_answers.contains(&point.run_id);
                    (positions[&point.run_id], point.other_factors, point.value, has_other_answer)
                })
                .collect(),
            measure: Values::of(&measure.with_values(times.into_iter().collect()), &selection.runs),
            fixed: FixedClock::new(
                selection,
                runs,
                &measure,
                Purpose::WholeRuns,
                metric.name.as_deref(),
            )?,
            rulings: rulings.placed(&selection.runs),
        })
    }
}
