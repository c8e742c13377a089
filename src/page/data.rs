//! All that a page shows. `script/types.d.ts` describes it for the script.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::answers::{PageQueries, flags};
use super::asked::{Asked, Priority};
use super::comparisons::Comparisons;
use super::context::Context;
use super::file_messages::{self, FileMessages};
use super::profiles::Profiles;
use super::questions::{PageQuestion, QuestionId, Questions};
use super::request::Request;
use super::subsets::{self, Subset};
use super::timings::{self, Timing};
use super::{outcomes, runs, summary};
use crate::analysis::decisions::races::{self, Race};
use crate::analysis::notes::Notes;
use crate::analysis::selection::instances::Content;
use crate::analysis::selection::{Selection, axes, clock, instances};
use crate::analysis::shares::ranking::{Ranking, rank};
use crate::analysis::stacks::source_files::SourceFiles;
use crate::analysis::terms::MeasureName;
use crate::answer::Row;
use crate::campaign::factors;
use crate::campaign::race::STANDING_TAG;
use crate::profile::folding::function_name;
use crate::sql::fields::Field;
use crate::sql::{Options, Session};
use crate::store::Snapshot;

const DETAIL_ROWS: usize = 100;
/// How many of the hottest functions get their annotated source.
const ANNOTATED_FUNCTIONS: usize = 20;
const MAX_TESTS: usize = 2000;
/// Tags and features are kept up to this many values in all, and at least the first few are.
const MAX_FIELD_VALUES: usize = 500_000;
const FEWEST_FIELDS: usize = 30;

#[derive(Serialize)]
pub struct PageData {
    /// What a row is, such as `function` or `module`.
    pub noun: &'static str,
    /// The flags that a command needs to ask about the same runs.
    pub command: Value,
    runs: Value,
    /// What the runs' `cpu_time` is called.
    time_name: String,
    /// Each config, with the names and values of its factors.
    configs: Value,
    /// The instance comes first.
    pub fields: Vec<Field>,
    fields_left_out: Vec<String>,
    /// The positions of the fields that tell how a run ended.
    outcome_fields: Vec<usize>,
    pub profiles: Profiles,
    #[serde(skip)]
    pub advice: Option<Value>,
    /// Whether `top` has notes on all the runs.
    has_notes: bool,
    /// Each instance, and the medoid of its cluster.
    medoids: Vec<Row>,
    subsets: Vec<Subset>,
    questions: Vec<PageQuestion>,
    asked: Details,
    /// By the name that `annotate` takes.
    annotations: Vec<(String, QuestionId)>,
    timings: Vec<Timing>,
    /// `None` if there is only one config.
    comparisons: Option<Comparisons>,
    races: Vec<Race>,
    file_messages: FileMessages,
}

/// The questions that need no clock.
#[derive(Serialize)]
struct Details {
    correlate: QuestionId,
    coverage: QuestionId,
    cpi: QuestionId,
    bottlenecks: QuestionId,
    threading: QuestionId,
}

impl PageData {
    pub fn collect(session: &Session, options: &Options, request: &Request) -> Result<Self> {
        let _lock = session.lock()?;
        let selection = session.select(options, Snapshot::open)?.value;
        let queries =
            PageQueries { session, options, source: request.source.as_ref().map(Option::as_deref) };
        check(&selection, request)?;
        let Selection { runs, source, .. } = &selection;
        let (mut fields, fields_left_out) =
            session.fields(runs, FEWEST_FIELDS.max(MAX_FIELD_VALUES / runs.len()))?;
        fields.retain(|field| field.name != STANDING_TAG);
        let ranking = match instances::with(&selection, Content::Functions) {
            Ok(instances) => Ok(rank(source, instances.value)?.value),
            Err(error) => Err(error),
        };
        let find_files =
            |folder: &Option<String>| SourceFiles::new(&source.snapshot, folder.as_deref());
        let source_files = request.source.as_ref().map(find_files).transpose()?;
        let subsets = subsets::list(&selection, &fields)?;

        let mut questions = Questions::new(&selection, queries)?;
        let context = Context {
            selection: &selection,
            request,
            fields: &fields,
            subsets: &subsets,
            is_first: true,
        };
        let timings = timings::collect(context, &mut questions)?;
        let comparisons = Comparisons::collect(context, &mut questions, timings[0].fixed_clock())?;
        let mut ask = |name, limit, priority| questions.add(Asked::new(name, limit, &[], priority));
        let asked = Details {
            correlate: ask("correlate", MAX_TESTS, Priority::Test),
            coverage: ask("coverage", 0, Priority::Test),
            cpi: ask("cpi", DETAIL_ROWS, Priority::Detail),
            bottlenecks: ask("bottlenecks", DETAIL_ROWS, Priority::Detail),
            threading: ask("threading", DETAIL_ROWS, Priority::Detail),
        };
        let annotations = match &ranking {
            Ok(ranking) => annotations(&selection, ranking, &mut questions)?,
            Err(_) => Vec::new(),
        };
        // The clusters and the profiles take the most memory, so one thread makes them in turn.
        let (questions, (medoids, advice, profiles)) = questions.answer(&subsets, || {
            // Too few instances for clusters are still worth a map.
            let medoids = queries
                .sql("SELECT instance, medoid FROM instance_clusters", &[])
                .unwrap_or_default();
            let advice =
                ranking.as_ref().ok().map(|ranking| summary::collect(source, ranking, queries));
            let profiles = Profiles::collect(&selection, ranking.as_ref(), source_files.as_ref())?;
            Ok((medoids, advice.transpose()?, profiles))
        })?;
        Ok(Self {
            noun: if options.by.is_of_functions() { "function" } else { options.by.name() },
            command: json!({
                "database": flags(&[("db", request.database.as_deref())]),
                "config": options.config,
                "condition": options.condition,
                "grouping": queries.grouping(),
            }),
            runs: runs::columns(&selection)?,
            time_name: MeasureName::CpuTime.to_string(),
            configs: selection
                .configs()
                .map(|config| json!([config, factors::of(config)]))
                .collect(),
            has_notes: advice.as_ref().is_some_and(|advice| advice["notes"] != json!([])),
            advice,
            medoids,
            subsets,
            questions,
            asked,
            annotations,
            timings,
            comparisons,
            file_messages: file_messages::collect(queries, runs)?,
            races: races::stored(&selection)?,
            outcome_fields: outcomes::fields_of_outcomes(&fields, runs),
            fields,
            fields_left_out,
            profiles,
        })
    }
}

/// A view that lacks data says so on the page, but a mistyped flag is an error.
fn check(selection: &Selection, request: &Request) -> Result<()> {
    if selection.runs.is_empty() {
        bail!("the database has no runs\n  fix: load some with `hotspotdb ingest FOLDER`");
    }
    if let metric @ Some(_) = request.metric.name.as_deref() {
        clock::for_comparison(selection, &selection.all_runs(), metric, &mut Notes::default())?;
    }
    request.over.iter().try_for_each(|over| axes::tag(selection, over).map(drop))
}

/// Asks `annotate` about the hottest functions, if any run has source lines.
fn annotations(
    selection: &Selection,
    ranking: &Ranking,
    questions: &mut Questions<'_>,
) -> Result<Vec<(String, QuestionId)>> {
    let (source, folder, mut asked) = (&selection.source, questions.queries.source, Vec::new());
    if source.by.is_of_functions() && !source.runs_with_lines()?.is_empty() {
        for group in ranking.hottest(ANNOTATED_FUNCTIONS) {
            let name = function_name(&source.name(group)?);
            // The lines around a hot one have nothing but their text.
            let context = ("context", folder.is_none().then_some("0"));
            let arguments = [("function", Some(&*name)), context, ("source", folder.flatten())];
            let question = questions.add(Asked::new("annotate", 0, &arguments, Priority::Detail));
            asked.push((name, question));
        }
    }
    Ok(asked)
}
