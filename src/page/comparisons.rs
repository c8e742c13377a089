//! The comparisons of a page. Their statistics are computed here, for as many pairs of sides as are
//! quick.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::answers::flags;
use super::asked::{Asked, Priority};
use super::context::Context;
use super::fixed_clock::{FixedClock, Purpose};
use super::measures::Values;
use super::questions::{QuestionId, Questions};
use super::rulings::{Basis, PlacedRulings, Rulings};
use super::sides::{self, Side};
use crate::analysis::decisions::compare::{self, Setup};
use crate::analysis::notes::Notes;
use crate::analysis::selection::measure::Measure;
use crate::analysis::selection::{Selection, clock, rules};
use crate::analysis::terms::{ChangedAnswer, PairName};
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
    /// By name.
    measures: BTreeMap<String, Values>,
    /// For two sides that have no comparison.
    pairing: Option<Pairing>,
    solved: QuestionId,
    /// Unless --over asks for it, the script shows it only if the configs can be taken for builds.
    history: Option<QuestionId>,
    is_history_by_tag: bool,
}

/// What the runs of two sides count as.
#[derive(Serialize)]
struct Pairing {
    /// A key of `measures`.
    measure: String,
    rulings: PlacedRulings,
    /// Each with its instance, its other factors, the answers of both sides, and the expected answer.
    changed_answers: Vec<[Option<String>; 5]>,
}

impl Pairing {
    /// It holds for any two sides, and so says nothing of a run whose ruling depends on others.
    fn of_any_sides(selection: &Selection, measure: &Measure) -> Self {
        let counted = rules::for_measures(&selection.all_runs(), &measure.conditions);
        let mut rulings = Rulings::of(&counted);
        rulings.allow_for_models(measure, &counted.runs);
        rulings.allow_for_zeros(measure, &counted.runs);
        let instances = counted.runs.chunk_by(|a, b| a.key.instance == b.key.instance);
        let unequal = instances.filter(|runs| !runs.iter().map(|run| run.ranks).all_equal());
        unequal.flatten().for_each(|run| rulings.rest_on(run, Basis::Instance));
        let rulings = rulings.out_of_context().placed(&selection.runs);
        Self { measure: measure.name.clone(), rulings, changed_answers: Vec::new() }
    }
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
    /// `whole_clock` is that of `solved` and `history`. `None` if there is only one config.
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
        let (arguments @ [metric, better], unshown) =
            (request.metric_arguments(), &mut Notes::default());
        let usual = clock::for_comparison(
            selection,
            &selection.all_runs(),
            request.metric.name.as_deref(),
            unshown,
        );
        let usual =
            usual.ok().map(|measure| measure.directed(request.metric.better.as_deref(), unshown));
        let timeout = request.timeout.map(|seconds| seconds.to_string());
        let has_history = request.over.is_some() || selection.configs().count() > 2;
        let over = ("over", request.over.as_deref());
        let mut ask = |name, arguments: &[_]| {
            let asked = Asked::new(name, 0, arguments, context.priority(Priority::Verdict));
            questions.add(asked.on_clock(whole_clock))
        };
        let history = has_history.then(|| ask("history", &[over, metric, better]));
        let solved = ask("solved", &[metric, ("timeout", timeout.as_deref())]);
        let mut all = Self {
            computed: Vec::new(),
            arguments: [flags(&arguments), questions.queries.grouping()].concat(),
            measures: usual
                .iter()
                .map(|usual| (usual.name.clone(), Values::of(usual, &selection.runs)))
                .collect(),
            pairing: usual.map(|usual| Pairing::of_any_sides(selection, &usual)),
            is_asked: request.base.is_some(),
            solved,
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
            let [of_total, of_instances] = match (sides == first, context.is_first) {
                (true, true) => [Priority::Verdict; 2],
                (true, false) => [Priority::Test, Priority::Extra],
                _ if limit == MAX_WORK_WITH_BASE => {
                    [context.priority(Priority::Detail), Priority::Extra]
                }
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

    /// That of the comparison that the page opens on.
    pub fn clock_in_words(&self) -> Option<&String> {
        Some(&self.measures[&self.computed.first()?.pairing.as_ref()?.measure].words)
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
        let measure = &setup.measure;
        let known = self.measures.entry(measure.name.clone());
        let Values { values, .. } = known.or_insert_with(|| Values::of(measure, &selection.runs));
        for &position in positions {
            values[position] = values[position].or(measure.of(&selection.runs[position]));
        }
        let runs = positions.iter().map(|&position| &selection.runs[position]).collect_vec();
        let named = metric.name.as_deref();
        pair.clock = FixedClock::new(selection, &runs, measure, Purpose::Comparison, named).ok()?;
        let counted = rules::for_measures(&runs, &measure.conditions)
            .with_equal_ranks(&measure.conditions, |run| setup.sides.other_factors.shared_by(run))
            .with_fair_limits(&measure.conditions, None);
        let (mut rulings, compared) = (Rulings::of(&counted), setup.compare_by(measure));
        rulings.allow_for_models(measure, &counted.runs);
        rulings.allow_for_zeros(measure, &counted.runs);
        rulings.replace_values(measure, &counted.runs, |run| compared.measure.positive(run));
        let row = |ChangedAnswer { pair, answers: [base, new], expected }| {
            let PairName { instance, other_factors } = pair;
            [Some(instance), other_factors, base, new, expected]
        };
        Some(Pairing {
            measure: measure.name.clone(),
            rulings: rulings.placed(&selection.runs),
            changed_answers: compared.total.changed_answers.into_iter().map(row).collect(),
        })
    }
}
