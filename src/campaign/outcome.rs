//! The classes that a run's status belongs to.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Finished,
    Timeout,
    Memout,
    Failed,
    /// The scheduler has not yet said how the run ends.
    Pending,
    Unknown,
}

/// The known statuses, in lower case and without spaces or punctuation.
const STATUSES: [(Outcome, &[&str]); 5] = [
    (Outcome::Finished, &["ok"]),
    (
        Outcome::Timeout,
        &[
            "timeout",
            "timedout",
            "time",
            "timelimit",
            "timelimitexceeded",
            "timelimitreached",
            "timeexceeded",
            "outoftime",
            "overtime",
            "cputime",
            "cputimeout",
            "walltime",
            "walltimeout",
            "outofrealtime",
            "deadline",
        ],
    ),
    (Outcome::Memout, &["memout", "outofmemory", "oom", "memorylimit", "memorylimitexceeded"]),
    (Outcome::Failed, &["failed", "error", "runtimeerror", "crash", "crashed", "nodefail"]),
    (Outcome::Pending, &["pending", "running", "requeued", "suspended", "completing"]),
];

impl Outcome {
    /// The whole status must match, in any case or spacing.
    pub fn of(status: &str) -> Self {
        let letters = status.chars().filter(|character| character.is_alphanumeric());
        let letters = letters.map(|letter| letter.to_ascii_lowercase());
        let is_status = |known: &&str| known.chars().eq(letters.clone());
        let class = STATUSES.iter().find(|(_, known)| known.iter().any(is_status));
        class.map_or(Self::Unknown, |(outcome, _)| *outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_matches_whole_in_any_case_or_spacing() {
        for status in ["timeout", "Time Limit", "TIMED_OUT", "out-of-time"] {
            assert_eq!(Outcome::of(status), Outcome::Timeout, "{status}");
        }
        assert_eq!(Outcome::of("runtime_error"), Outcome::Failed);
        assert_eq!(Outcome::of("OUT_OF_MEMORY"), Outcome::Memout);
        assert_eq!(Outcome::of("ok"), Outcome::Finished);
        assert_eq!(Outcome::of("not ok"), Outcome::Unknown);
    }
}
