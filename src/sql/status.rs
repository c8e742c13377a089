//! What the database holds, and which planned runs it still lacks.

use anyhow::Result;
use itertools::Itertools;

use super::options::Options;
use super::question::Question;
use super::session::Session;
use crate::answer::Style::Plain;
use crate::answer::{Answer, Type};
use crate::answer::{Columns, Style};
use crate::campaign::user_tables::RunTableRow;
use crate::columns;
use crate::store::{PlanState, plan_states, race_exits};
use crate::wording::count;

impl Session {
    /// `outdated` counts the reports that an older reader read.
    pub fn status(&self, outdated: usize) -> Result<Answer> {
        let question = Question::parse("status", include_str!("../../queries/status.sql"))?;
        let mut exits = race_exits(&self.connection)?;
        exits.retain(|_, exit| exit.skipped > 0);
        let skipped: usize = exits.values().map(|exit| exit.skipped).sum();
        let configs =
            exits.iter().map(|(config, exit)| format!("{config} ({})", exit.result)).join("; ");
        let parameters =
            [("outdated", outdated.into()), ("skipped", skipped.into()), ("raced", configs.into())];
        let parameters = parameters.map(|(name, value)| (name.to_owned(), value)).into();
        let answer = self.collect(&question, &Options { parameters, ..Options::default() })?;
        // The notes would only point here.
        Ok(Answer { notes: Vec::new(), ..answer })
    }

    /// The rows of a run table that have no finished run with samples. `row` counts from 0, like
    /// the tasks of a job array.
    pub fn unfinished(&self, plan: Vec<RunTableRow>) -> Result<Answer> {
        let states = plan_states(&self.connection, &plan)?;
        let unfinished = states.iter().enumerate().filter_map(|(position, state)| match state {
            PlanState::Finished => None,
            PlanState::Missing => Some((position, "missing")),
            PlanState::Skipped => Some((position, "skipped")),
            PlanState::NoSamples => Some((position, "no samples")),
            PlanState::Unfinished(status) => Some((position, status.as_str())),
        });
        let unfinished = unfinished.collect_vec();
        let columns: Columns<(usize, RunTableRow, &str), Style> = columns! { |(position, planned, status)|
            instance: Plain = planned.key,
            config: Plain = planned.config,
            repeat: Plain = planned.repeat,
            status: Plain = status,
            row: Plain = position,
        };
        let rows =
            unfinished.iter().map(|&(position, status)| (position, plan[position].clone(), status));
        let mut answer = columns.answer(rows);
        answer.headings[..4].iter_mut().for_each(|heading| heading.kind = Type::Text);
        answer.headings[4].kind = Type::Integer;
        let mut counts = format!(
            "{} of {} finished",
            plan.len() - unfinished.len(),
            count(plan.len(), "planned run")
        );
        let rows = unfinished.iter().map(|(row, _)| *row);
        let (skipped, lost): (Vec<_>, Vec<_>) =
            rows.partition(|row| states[*row] == PlanState::Skipped);
        if !skipped.is_empty() {
            counts += &format!(", and a race skipped {}", count(skipped.len(), "run"));
        }
        answer.notes.push(counts);
        if !lost.is_empty() {
            let rows = lost.iter().join(",");
            answer.notes.push(format!("to run the others again: sbatch --array={rows}"));
        }
        Ok(answer)
    }
}
