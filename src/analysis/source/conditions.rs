//! The conditions under which runs were made, as far as their tags tell.

use std::cmp::max_by_key;
use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use crate::campaign::factors::counts_workers;
use crate::input::dates;
use crate::input::number::finite;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{RANK_COUNT, names_elapsed_time};
use crate::profile::report::{
    ALLOWED_CPUS_TAG, ANSWER_TAG, CPU_TAG, INPUT_HASH_TAG, OTHER_LOAD_TAG, PROFILER_TAG,
    STARTED_TAG,
};
use crate::readers::recorded::PY_SPY;
use crate::store::Snapshot;

/// The tag that holds a run's time limit, in seconds.
const TIMEOUT_TAG: &str = "timeout";

/// Each is by run id, except the expected answers.
#[derive(Default, Clone)]
pub struct Conditions {
    pub input_hashes: HashMap<i64, String>,
    pub cpu_models: HashMap<i64, String>,
    /// With their flags, if `record` ran them.
    pub profilers: HashMap<i64, String>,
    /// In microseconds since 1970.
    pub starts: HashMap<i64, i64>,
    pub other_loads: HashMap<i64, f64>,
    pub allowed_cpus: HashMap<i64, f64>,
    pub time_limits: HashMap<i64, f64>,
    /// From a tag, as a run table gives it.
    pub listed_elapsed_times: HashMap<i64, f64>,
    /// The tags that count ranks, threads or the like.
    pub worker_counts: Vec<HashMap<i64, f64>>,
    /// For the runs whose profile is one file, and so cannot have lost a rank.
    pub rank_counts: HashMap<i64, f64>,
    pub answers: HashMap<i64, String>,
    /// By instance.
    pub expected_answers: HashMap<String, String>,
}

/// Those that `record` has named, and those of wall time that the kinds of the reports show.
fn profilers(snapshot: &Snapshot) -> Result<HashMap<i64, String>> {
    let by_kind = [
        (ReportKind::CALIPER, "caliper"),
        (ReportKind::CUBE, "score-p"),
        (ReportKind::TAU, "tau"),
        (ReportKind::CPROFILE, "cprofile"),
        (ReportKind::SPEEDSCOPE, PY_SPY),
    ];
    let shown = snapshot.kinds_with_wall_time()?.into_iter().filter_map(|(run, kind)| {
        let (_, profiler) = by_kind.iter().find(|(known, _)| known.name() == kind)?;
        Some((run, (*profiler).to_owned()))
    });
    Ok(shown.chain(snapshot.tag(PROFILER_TAG)?).collect())
}

impl Conditions {
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        let numbers = |tag: &str| {
            let texts = snapshot.tag(tag)?.into_iter();
            anyhow::Ok(texts.filter_map(|(run, text)| Some((run, finite(&text)?))).collect())
        };
        let started = snapshot.tag(STARTED_TAG)?;
        let readings = started.iter().map(|(run, text)| (*run, dates::read(text))).collect_vec();
        let starts_by = |way: usize| -> HashMap<_, _> {
            readings.iter().filter_map(|(run, times)| Some((*run, times[way]?))).collect()
        };
        // A column `cpu` of seconds or percentages names no model.
        let mut cpu_models = snapshot.tag(CPU_TAG)?;
        cpu_models.retain(|_, text| finite(text.trim_end_matches(['%', 's', ' '])).is_none());
        let names = snapshot.tag_names()?;
        let has_answers = names.iter().any(|name| name.eq_ignore_ascii_case(ANSWER_TAG));
        let elapsed_tag = names.iter().find(|name| names_elapsed_time(name));
        let listed_elapsed_times = elapsed_tag.map_or(Ok(HashMap::new()), |name| numbers(name))?;
        let of_workers = names.into_iter().filter(|name| counts_workers(name));
        Ok(Self {
            answers: if has_answers { snapshot.tag(ANSWER_TAG)? } else { HashMap::new() },
            expected_answers: snapshot.expected_answers()?,
            worker_counts: of_workers.map(|name| numbers(&name)).try_collect()?,
            rank_counts: snapshot.run_metric(RANK_COUNT)?.unwrap_or_default().1,
            input_hashes: snapshot.tag(INPUT_HASH_TAG)?,
            cpu_models,
            listed_elapsed_times,
            profilers: profilers(snapshot)?,
            starts: max_by_key(starts_by(1), starts_by(0), HashMap::len),
            other_loads: numbers(OTHER_LOAD_TAG)?,
            allowed_cpus: numbers(ALLOWED_CPUS_TAG)?,
            time_limits: numbers(TIMEOUT_TAG)?,
        })
    }
}
