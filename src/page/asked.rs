//! A canned question that a page shows, with its arguments and its cost.

use super::fixed_clock::FixedClock;
use super::request::Argument;

const WORK_TO_START: usize = 100_000;

/// How much a question's answers about subsets of the runs are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Verdict,
    Test,
    Detail,
    Extra,
}

#[derive(Clone)]
pub struct Asked {
    pub name: &'static str,
    pub limit: usize,
    arguments: Vec<(&'static str, String)>,
    pub priority: Priority,
    /// The positions of the runs of each side of a comparison. Other runs do not change its answer.
    pub sides: Option<[Vec<usize>; 2]>,
    pub clock: Option<FixedClock>,
}

impl Asked {
    pub fn new(
        name: &'static str,
        limit: usize,
        given: &[Argument<'_>],
        priority: Priority,
    ) -> Self {
        let given = given.iter().filter_map(|&(name, value)| Some((name, value?.to_owned())));
        Self { name, limit, arguments: given.collect(), priority, sides: None, clock: None }
    }

    pub fn on_clock(self, clock: Option<&FixedClock>) -> Self {
        Self { clock: clock.cloned(), ..self }
    }

    /// With `metric` in place of its own, if that is given.
    pub fn arguments<'a>(&'a self, metric: Option<&'a str>) -> Vec<Argument<'a>> {
        let given = self.arguments.iter().map(|(name, value)| (*name, Some(value.as_str())));
        let kept = given.filter(|(name, _)| *name != "metric" || metric.is_none());
        kept.chain(metric.map(|metric| ("metric", Some(metric)))).collect()
    }

    /// The work that it does in any case, and for each share of a function in a run. Work is counted
    /// in shares read, about 20 million a second.
    pub fn work(&self) -> [usize; 2] {
        match self.name {
            "solved" | "effects" => [WORK_TO_START, 0],
            "compare" | "speedup" => [WORK_TO_START, 2],
            "cpi" | "threading" => [WORK_TO_START, 6],
            "bottlenecks" | "annotate" => [WORK_TO_START, 11],
            // Few instances need permutation tests.
            "correlate" => [5 * WORK_TO_START, 1],
            _ => [WORK_TO_START, 1],
        }
    }

    /// Whether it says nothing about the runs of one config.
    pub fn ranks_configs(&self) -> bool {
        ["solved", "history"].contains(&self.name)
    }

    /// Whether its usual reason to fail is a lack of data, which fewer runs lack too.
    pub fn fails_on_subsets_too(&self) -> bool {
        ["correlate", "cpi", "bottlenecks", "threading", "effects"].contains(&self.name)
    }
}
