//! The comparisons of a page. Their statistics are computed here, for as many pairs of sides as are
//! quick. A verdict heeds both clocks, so it is the same whichever the reader chooses.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::answers::flags;
use super::asked::{Asked, Priority};
use super::context::Context;
use super::fixed_clock::{FixedClock, Purpose};
use super::pairing::{Measures, Pairing};
use super::questions::{QuestionId, Questions};
use super::sides::{self, Side};
use crate::analysis::decisions::compare::{self, Setup};
use crate::analysis::notes::Notes;
use crate::sql::columns::Kind;

const FUNCTION_ROWS: usize = 50;
/// In all the comparisons together.
const MAX_RUNS: usize = 100_000;
/// Comparisons with the base are computed first, while the work of all questions is below this limit.
const MAX_WORK_WITH_BASE: usize = 1_200_000_000;
/// The limit for other comparisons, and for their tables by feature.
const MAX_WORK_WITHOUT_BASE: usize = 40_000_000;
/// The first comparison has this many tables by feature in any case.
const FEWEST_FEATURES: usize = 12;

#[derive(Serialize)]
pub struct Comparisons {
    sides: Vec<Side>,
    first: [usize; 2],
    /// Whether --base asked for it, so that the page opens on it.
    is_asked: bool,
    computed: Vec<Comparison>,
    /// The flags of `compare` besides its sides.
    arguments: Vec<String>,
    measures: Measures,
    /// For two sides that have no comparison.
    pairing: Option<Pairing>,
    /// Unless --over asks for it, the script shows it only if the configs can be taken for builds.
    history: Option<QuestionId>,
    is_history_by_tag: bool,
}

#[derive(Serialize)]
struct Comparison {
    sides: [usize; 2],
    pairing: Option<Pairing>,
    functions: QuestionId,
    instances: QuestionId,
    /// The question `--per FEATURE` for each of these fields.
    by_feature: Vec<(usize, QuestionId)>,
}

/// What the questions about two sides share.
struct Pair {
    names: [String; 2],
    /// The positions of each side's runs.
    runs: [Vec<usize>; 2],
    clock: Option<FixedClock>,
}

impl Pair {
    fn asked(&self, context: Context<'_>, per: Option<&str>, priority: Priority) -> Asked {
        let ([base, new], [metric, better]) = (&self.names, context.request.metric_arguments());
        let arguments =
            [("base", Some(&**base)), ("new", Some(&**new)), ("per", per), metric, better];
        let limit = if per.is_none() { FUNCTION_ROWS } else { 0 };
        let mut asked =
            Asked::new("compare", limit, &arguments, priority).on_clock(self.clock.as_ref());
        asked.sides = Some(self.runs.clone());
        asked
    }
}

impl Comparisons {
    /// `whole_clock` is that of `history`. `None` if there is only one config.
    pub fn collect(
        context: Context<'_>,
        questions: &mut Questions<'_>,
        whole_clock: Option<&FixedClock>,
    ) -> Result<Option<Self>> {
        let Context { selection, request, .. } = context;
        let Some((sides, first)) =
            sides::offer(selection, request.base.as_deref(), request.new.as_deref())?
        else {
            return Ok(None);
        };
        let arguments @ [metric, better] = request.metric_arguments();
        let has_history = request.over.is_some() || selection.configs().count() > 2;
        let history = has_history.then(|| {
            let arguments = [("over", request.over.as_deref()), metric, better];
            let asked = Asked::new("history", 0, &arguments, Priority::Verdict);
            questions.add(asked.on_clock(whole_clock))
        });
        let mut measures = Measures::new();
        let mut all = Self {
            computed: Vec::new(),
            arguments: [flags(&arguments), questions.queries.grouping()].concat(),
            pairing: Pairing::of_any_sides(selection, &request.metric, &mut measures).ok(),
            measures,
            is_asked: request.base.is_some(),
            history,
            is_history_by_tag: request.over.is_some(),
            sides,
            first,
        };
        let (mut pairs, mut runs_so_far) = (Vec::new(), 0);
        for (sides, limit) in all.wanted_pairs() {
            if sides != first && (questions.work > limit || runs_so_far > MAX_RUNS) {
                break;
            }
            let runs = sides.map(|side| selection.positions_of(all.sides[side].config_names()));
            runs_so_far += runs[0].len() + runs[1].len();
            let mut pair =
                Pair { names: sides.map(|side| all.sides[side].name.clone()), runs, clock: None };
            let pairing = all.add_pairing(context, &mut pair);
            let [of_total, of_instances] = match limit {
                _ if sides == first => [Priority::Verdict; 2],
                MAX_WORK_WITH_BASE => [Priority::Detail, Priority::Extra],
                _ => [Priority::Extra; 2],
            };
            let functions = questions.add(pair.asked(context, None, of_total));
            let instances = questions.add(pair.asked(context, Some("instance"), of_instances));
            all.computed.push(Comparison {
                sides,
                pairing,
                functions,
                instances,
                by_feature: Vec::new(),
            });
            pairs.push(pair);
        }
        let fields = context.subsets.iter().map(|subset| subset.field).dedup();
        let fields = fields.filter(|&field| context.fields[field].kind != Kind::Run).collect_vec();
        for (comparison, pair) in all.computed.iter_mut().zip(pairs) {
            for &position in &fields {
                let field = &context.fields[position];
                let is_due =
                    comparison.sides == first && comparison.by_feature.len() < FEWEST_FEATURES;
                // A factor in which the sides differ has no value for a pair.
                let [base, new] =
                    pair.runs.each_ref().map(|runs| runs.iter().map(|&run| field.codes[run]));
                let base: HashSet<_> = base.collect();
                let divides = new.filter(|code| base.contains(code)).unique().count() > 1;
                if (is_due || questions.work <= MAX_WORK_WITHOUT_BASE) && divides {
                    let asked = pair.asked(context, Some(&field.name), Priority::Extra);
                    comparison.by_feature.push((position, questions.add(asked)));
                }
            }
        }
        Ok(Some(all))
    }

    /// The pairs of sides, most wanted first, each with the limit on the work up to it.
    fn wanted_pairs(&self) -> impl Iterator<Item = ([usize; 2], usize)> + use<> {
        let (sides, [base, _]) = (0..self.sides.len(), self.first);
        let family = |side: usize| &self.sides[side].family;
        let families = sides.clone().into_group_map_by(|&side| family(side));
        let first_of_family = sides.clone().map(|side| families[family(side)][0]).collect_vec();
        let base_of =
            |side| if family(side) == family(base) { base } else { first_of_family[side] };
        let with_base = sides.clone().map(|side| [base_of(side), side]).collect_vec();
        let with_base =
            std::iter::once(self.first).chain(with_base).map(|pair| (pair, MAX_WORK_WITH_BASE));
        let others = sides
            .clone()
            .cartesian_product(sides)
            .filter(move |&(a, b)| first_of_family[a] == first_of_family[b]);
        let all = with_base.chain(others.map(|pair| (pair.into(), MAX_WORK_WITHOUT_BASE)));
        all.filter(|([base, new], _)| base != new).unique_by(|(pair, _)| *pair)
    }

    /// It adds the values of the pair's runs to `measures`, and gives the pair its clock.
    fn add_pairing(&mut self, context: Context<'_>, pair: &mut Pair) -> Option<Pairing> {
        let (selection, metric) = (context.selection, &context.request.metric);
        let positions = &pair.runs.concat().into_iter().sorted().collect_vec();
        let request = compare::Request { configs: pair.names.clone(), metric: metric.clone() };
        let setup = Setup::new(selection, request, &mut Notes::default()).ok()?;
        let runs = positions.iter().map(|&position| &selection.runs[position]).collect_vec();
        let (measure, named) = (&setup.measure, metric.name.as_deref());
        pair.clock = FixedClock::new(selection, &runs, measure, Purpose::Comparison, named).ok()?;
        Pairing::of(selection, (&setup, positions), metric, &mut self.measures).ok()
    }
}
