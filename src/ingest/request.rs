//! What the user asks `ingest` to load, and how.

use std::path::PathBuf;
use std::sync::Arc;

use super::naming::Naming;
use crate::readers::extract::Extraction;
use crate::sheets::Columns;

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub naming: Naming,
    pub features: Option<PathBuf>,
    pub runs: Option<PathBuf>,
    pub run_columns: Columns,
    pub extractions: Arc<[Extraction]>,
    pub replace: bool,
    /// Treat every warning as an error.
    pub strict: bool,
}
