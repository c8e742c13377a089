//! The HTML report: one file, in which a script explores the campaign that it carries.
//!
//! Tests, intervals and clusters are computed here, for all the runs. The script only selects runs and
//! takes means over them.

mod contest;
mod data;
mod document;
mod matrix;
mod measures;
mod profiles;
mod questions;
mod sides;
mod stacks;
mod summary;
mod sweeps;

use anyhow::{Result, anyhow};

use crate::sql::{Options, Session};
use data::PageData;
use questions::Argument;

/// What the flags of `report` ask for, besides the runs and the grouping.
#[derive(Clone)]
pub struct Request {
    pub base: Option<String>,
    pub new: Option<String>,
    pub metric: Option<String>,
    pub better: Option<String>,
    pub timeout: Option<f64>,
    pub over: Option<String>,
    /// As the page's commands should name it, unless it is the default.
    pub database: Option<String>,
}

impl Request {
    fn measuring(&self) -> [Argument<'_>; 2] {
        [("metric", self.metric.as_deref()), ("better", self.better.as_deref())]
    }
}

pub fn make(session: &Session, options: &Options, request: &Request) -> Result<String> {
    let plotly = std::thread::spawn(document::pack_plotly);
    let data = PageData::collect(session, options, request)?;
    document::render(
        &data,
        plotly.join().map_err(|_| anyhow!("cannot pack the plotting library"))??,
    )
}
