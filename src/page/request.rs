//! What the flags of `report` ask for, besides the runs and the grouping.

use crate::analysis::selection::clock::MetricRequest;

/// A question's parameter, and its value if it has one.
pub type Argument<'a> = (&'static str, Option<&'a str>);

#[derive(Clone)]
pub struct Request {
    pub base: Option<String>,
    pub new: Option<String>,
    pub metric: MetricRequest,
    pub timeout: Option<f64>,
    pub over: Option<String>,
    /// As the page's commands should name it, unless it is the default.
    pub database: Option<String>,
    /// If the page is to carry source text: the folder to look in too, if any.
    pub source: Option<Option<String>>,
}

impl Request {
    pub(super) fn metric_arguments(&self) -> [Argument<'_>; 2] {
        [("metric", self.metric.name.as_deref()), ("better", self.metric.better.as_deref())]
    }
}
