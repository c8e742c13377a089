//! The end of a command that has no runs to make, and of Slurm's last job.

use anyhow::Result;

use super::progress::Progress;
use super::summary::Summary;
use crate::output::Format;
use crate::record::loading::Loader;
use crate::record::plan::Plan;
use crate::record::race::Race;
use crate::sql::metric_expression;
use crate::store::database::Database;

pub fn load_and_conclude(
    plan: &Plan,
    mut loader: Loader<'_>,
    database: &Database,
    format: Format,
) -> Result<()> {
    plan.runs.iter().filter(|run| plan.result(run).is_some()).for_each(|run| loader.add(run));
    let race = Race::of(plan, metric_expression::compute);
    let scored = race.as_ref().map(Race::advance).transpose();
    let were_read = Progress::new(plan, race.as_ref(), loader).finish()?;
    scored?;
    let summary = Summary::of(plan, race.as_ref());
    summary.say_failures(plan);
    summary.conclude(plan, database, format).and(were_read)
}
