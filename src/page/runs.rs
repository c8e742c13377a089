//! What a page knows of each run besides its fields and its shares.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::analysis::counters::threading;
use crate::analysis::notes::Notes;
use crate::analysis::selection::{Selection, answers, clock, rules};
use crate::campaign::run::Run;
use crate::profile::metric::{BLOCKED_TIME, PROCESS, QUEUED_TIME};

/// A list for each fact, in the order of the runs.
pub fn columns(selection: &Selection) -> Result<Value> {
    let Selection { runs, source, .. } = selection;
    let column = |value: &dyn Fn(&Run) -> Value| runs.iter().map(value).collect::<Value>();
    let metrics = source.whole_run_values()?;
    let metric =
        |name: &str| column(&|run| json!(metrics.get(name).and_then(|values| values.get(&run.id))));
    let has_ranks = runs.iter().any(|run| run.ranks > 1);
    let loads = if has_ranks { threading::imbalances(selection)? } else { Vec::new() };
    let loads: HashMap<_, _> =
        loads.iter().filter(|load| load.kind == PROCESS).map(|load| (load.run_id, load)).collect();
    let (all, conditions) = (selection.all_runs(), source.conditions()?);
    let instances = all.chunk_by(|a, b| a.key.instance == b.key.instance);
    let answers: HashMap<_, _> = instances
        .filter(|_| !conditions.answers.is_empty())
        .flat_map(|runs| answers::in_one_spelling(runs, conditions))
        .collect();
    let elapsed = clock::elapsed(source, &all, &mut Notes::default())?;
    let measured = |run: &Run| metrics.get(&elapsed.as_ref()?.name)?.get(&run.id).copied();
    let less_waiting =
        |run: &Run| elapsed.as_ref()?.of(run).filter(|time| Some(*time) < measured(run));
    Ok(json!({
        "answer": column(&|run| json!(answers.get(&run.id))),
        "elapsed_time": column(&|run| measured(run).into()),
        "elapsed_less_waiting": column(&|run| less_waiting(run).into()),
        "weight": column(&|run| run.weight.into()),
        "weight_metric": column(&|run| run.weight_metric.as_str().into()),
        "cpu_time": column(&|run| run.cpu_time.into()),
        "wall_time": column(&|run| run.has_wall_time().then_some(run.weight).into()),
        "samples": column(&|run| run.samples.into()),
        "is_timed": column(&|run| run.is_timed().into()),
        "is_like_time": column(&|run| run.is_weighed_like_time().into()),
        "is_wall_time": column(&|run| run.is_weighed_by_wall_time().into()),
        "is_truncated": column(&|run| run.truncated.into()),
        "hides_inlined_code": column(&|run| run.hides_inlined_code.into()),
        "outcome": column(&|run| run.outcome.name().into()),
        "has_partial_shares": column(&|run| rules::has_partial_shares(run).into()),
        "is_dropped": column(&|run| run.is_dropped.into()),
        "is_stale": column(&|run| run.is_stale.into()),
        "has_crashed": column(&|run| rules::has_crashed(run).into()),
        "share_tier": rules::share_tiers(runs),
        "ranks": column(&|run| run.ranks.into()),
        "lacks_ranks": column(&|run| run.lacks_ranks.into()),
        "rank_load": column(&|run| json!(loads.get(&run.id).map(|load| (load.imbalance, &load.busiest)))),
        "blocked_time": metric(BLOCKED_TIME),
        "queued_time": metric(QUEUED_TIME),
    }))
}
