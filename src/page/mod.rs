//! The HTML report: one file, in which a script explores the campaign that it carries.
//!
//! Tests, intervals and clusters are computed here, for all the runs and for the usual selections. The
//! script only selects runs and takes means over them.

mod answers;
mod asked;
mod comparisons;
mod context;
mod data;
mod document;
mod file_messages;
mod fixed_clock;
mod hints;
mod matrix;
mod measures;
mod outcomes;
mod pairing;
mod problem;
mod profiles;
mod questions;
mod request;
mod rulings;
mod runs;
mod sides;
mod stack_reader;
mod stacks;
mod subsets;
mod summary;
mod sweeps;
mod timings;
mod worker;

use anyhow::Result;

use crate::sql::{Options, Session};
use data::PageData;
pub use request::Request;

pub fn make(session: &Session, options: &Options, request: &Request) -> Result<String> {
    document::render(PageData::collect(session, options, request)?)
}
