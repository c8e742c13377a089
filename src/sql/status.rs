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
use crate::store::{PlanState, plan_states};
use crate::wording::count;

impl Session {
    /// `outdated` counts the reports that an older reader read.
    pub fn status(&self, outdated: usize) -> Result<Answer> {
        let question = Question::parse("status", include_str!("../../queries/status.sql"))?;
        let parameters = [("outdated".to_owned(), outdated.into())].into();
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
        answer.notes.push(format!(
            "{} of {} finished",
            plan.len() - unfinished.len(),
            count(plan.len(), "planned run")
        ));
        if !unfinished.is_empty() {
            answer.notes.push(format!(
                "to run the others again: sbatch --array={}",
                unfinished.iter().map(|(row, _)| row).join(",")
            ));
        }
        Ok(answer)
    }
}
