//! Why a part of a page is empty, in the parts that the script shows separately.

use serde::Serialize;

use crate::explain::refusals::diagnose;
use crate::input::error::Diagnostic;

#[derive(Serialize)]
pub struct Problem {
    what: String,
    cause: Option<String>,
    fix: Option<String>,
}

impl Problem {
    pub fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref().map(diagnose) {
            Some(Diagnostic { what, cause, fix, .. }) => Self { what, cause, fix },
            None => Self { what: format!("{error:#}"), cause: None, fix: None },
        }
    }
}
