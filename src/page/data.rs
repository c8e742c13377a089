//! The answers that an HTML report is made of.

use crate::analysis::advice::Target;
use crate::analysis::folded::MergedStacks;
use crate::answer::{Answer, Cell};

pub struct PageData {
    /// The flags that chose the runs, as typed.
    pub selection: Vec<String>,
    /// What a row is, such as `function` or `module`.
    pub row_noun: &'static str,
    pub runs: usize,
    pub top: Answer,
    /// Which row of `top` to work on.
    pub target: Target,
    /// What `whatif` answers for doubling its speed.
    pub whatif: Option<Answer>,
    /// The name and the total share of what has the most time, if that is other work than the target.
    pub costliest: Option<(String, f64)>,
    pub coverage: Answer,
    /// Each instance and the medoid of its cluster, cluster by cluster.
    pub instances: Vec<(String, String)>,
    /// For each row of `top`, its share of each of `instances`.
    pub shares: Vec<Vec<f64>>,
    pub trends: Vec<Trend>,
    pub cpi: Option<Answer>,
    pub bottlenecks: Option<Answer>,
    pub stacks: Option<MergedStacks>,
    /// The base config, the new one, and their comparison.
    pub comparisons: Vec<(String, String, Answer)>,
    /// The sections that lack data, and why.
    pub omitted: Vec<(&'static str, String)>,
}

/// A feature that predicts a function's share.
pub struct Trend {
    /// The function's row in `top`.
    pub row: usize,
    pub feature: String,
    /// One for each instance.
    pub values: Vec<Cell>,
    pub n: Cell,
    pub rho: Cell,
    pub q: Cell,
    /// Such as `rises within families`.
    pub finding: String,
}
