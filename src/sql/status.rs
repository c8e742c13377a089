//! What the database holds, and which planned runs it still lacks.

use anyhow::Result;
use itertools::Itertools;

use super::question::Question;
use super::{Options, Session};
use crate::answer::{Answer, Type};
use crate::campaign::run::STATUS_OK;
use crate::campaign::user_tables::RunTableRow;
use crate::row;
use crate::store::PlannedRun;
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
        let planned = PlannedRun::check(&self.connection, plan)?;
        let unfinished =
            planned.iter().enumerate().filter(|(_, run)| run.state != STATUS_OK).collect_vec();
        let rows = unfinished.iter().map(|(row, run)| {
            let RunTableRow { key, config, repeat, .. } = run.run_row.clone();
            row![key, config, repeat, run.state.as_str(), *row]
        });
        let mut answer =
            Answer::plain(&["instance", "config", "repeat", "status", "row"], rows.collect());
        answer.headings[..4].iter_mut().for_each(|own| own.kind = Type::Text);
        answer.headings[4].kind = Type::Integer;
        answer.notes.push(format!(
            "{} of {} finished",
            planned.len() - unfinished.len(),
            count(planned.len(), "planned run")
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
