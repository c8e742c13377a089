//! Other output among a report's lines, such as a job script's or a scheduler's.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use crate::input::error::{EXPORT_AGAIN, InputError, Warning};
use crate::wording::{count, excerpt};

/// The foreign lines of one report. They are inside it only once more of its data follows.
#[derive(Default)]
pub struct ForeignLines {
    first: Option<(u64, String)>,
    seen: usize,
    inside: usize,
    /// The line on which a scheduler says that it ended the job, right after the report's data.
    job_end: Option<u64>,
}

impl ForeignLines {
    pub fn add(&mut self, number: u64, text: &str) {
        self.first.get_or_insert_with(|| (number, excerpt(text.trim())));
        self.seen += 1;
    }

    /// Takes all lines so far to be inside the report.
    #[inline]
    pub fn enclose(&mut self) {
        self.inside = self.seen;
    }

    pub fn add_job_end(&mut self, number: u64) {
        self.job_end = Some(number);
    }

    pub fn into_warnings(self) -> impl Iterator<Item = Warning> {
        let inside = self.first.filter(|_| self.inside > 0).map(|(number, text)| {
            Warning::new(
                Some(number),
                format!(
                    "passed over {} of other output inside the report, first {text}",
                    count(self.inside, "line")
                ),
                "something else wrote to the file at the same time, and may have overwritten rows",
                "write the report to a file of its own",
            )
        });
        let job_end = self.job_end.map(|number| {
            Warning::new(
                Some(number),
                "the scheduler ended the job right after the last row, so rows may be missing",
                "the job reached a limit, or was cancelled",
                EXPORT_AGAIN,
            )
        });
        inside.into_iter().chain(job_end)
    }
}

/// A quick test of a block of lines, for [`scheduler_message`].
pub fn may_have_scheduler_message(text: &str) -> bool {
    ["error: ", "srun: ", "PBS: "]
        .iter()
        .any(|own| memmem::find(text.as_bytes(), own.as_bytes()).is_some())
}

/// Where Slurm or PBS begins to say that it ends the job.
pub fn scheduler_message(line: &str) -> Option<usize> {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        let slurm = r"(?:\[[\dT:.-]+\] )?(?:(?:slurmstepd[\w.-]*|srun): (?:error:|Job step aborted|forcing)|error: \*\*\* (?:JOB|STEP) )";
        Regex::new(&format!("(?-u){slurm}|=>> PBS: job killed")).expect("the pattern is valid")
    });
    MESSAGE.find(line).map(|found| found.start())
}

pub fn cut_by_scheduler() -> InputError {
    InputError::new(
        "a message of the scheduler cuts into this row",
        "the job was ended while the report was being written",
        EXPORT_AGAIN,
    )
}
