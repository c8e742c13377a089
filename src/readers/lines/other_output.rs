//! Other output among a report's lines, such as a job script's or a scheduler's.

use memchr::memmem;
use regex::regex;

use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::wording::{count, excerpt};

/// The skipped lines of one report. They count as inside the report once more of its data follows.
#[derive(Default)]
pub struct SkippedLines {
    /// The number of the first line, and an excerpt of it.
    first: Option<(u64, String)>,
    seen: usize,
    inside: usize,
}

impl SkippedLines {
    pub fn add(&mut self, number: u64, text: &str) {
        self.first.get_or_insert_with(|| (number, excerpt(text.trim())));
        self.seen += 1;
    }

    #[inline]
    pub fn count_as_inside(&mut self) {
        self.inside = self.seen;
    }

    pub fn into_warning(self) -> Option<Warning> {
        let (number, text) = self.first.filter(|_| self.inside > 0)?;
        let lines = count(self.inside, "line");
        Some(Warning::new(
            Some(number),
            format!("passed over {lines} of other output inside the report, first {text}"),
            "something else wrote to the file at the same time, and may have overwritten rows",
            "write the report to a file of its own",
        ))
    }
}

/// Tests a whole block quickly, so that [`scheduler_message`] need not run on each line.
pub fn may_have_scheduler_message(text: &str) -> bool {
    // All three end in `: `, so most reports need only one search.
    let has = |part: &str| memmem::find(text.as_bytes(), part.as_bytes()).is_some();
    has(": ") && ["error: ", "srun: ", "PBS: "].into_iter().any(has)
}

/// Where a message of Slurm or PBS begins.
pub fn scheduler_message(line: &str) -> Option<usize> {
    let message = regex!(
        r"(?-u)(?:\[[\dT:.-]+\] )?(?:(?:slurmstepd[\w.-]*|srun): (?:error:|Job step aborted|forcing)|error: \*\*\* (?:JOB|STEP) )|=>> PBS: job killed"
    );
    message.find(line).map(|found| found.start())
}

/// A warning, if `line` says that the scheduler killed the job.
pub fn job_end(number: u64, line: &str) -> Option<Warning> {
    let message = &line[scheduler_message(line)?..];
    let is_killed = ["*** JOB ", "*** STEP ", "job killed"].iter().any(|end| message.contains(end));
    let what = "the scheduler killed the job, so the run or its report may be incomplete";
    let fix = "run it again, or give the run its status with --runs";
    is_killed.then(|| Warning::new(Some(number), what, excerpt(message), fix))
}

pub fn cut_by_scheduler() -> InputError {
    InputError::new(
        "a message of the scheduler cuts into this row",
        "the job was ended while the report was being written",
        EXPORT_AGAIN,
    )
}
