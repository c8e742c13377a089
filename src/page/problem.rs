//! Why a part of a page is empty, in the parts that the script shows separately.

use serde::Serialize;

use super::hints;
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
        match error.downcast_ref() {
            Some(refusal) => {
                let Diagnostic { what, cause, fix, .. } = diagnose(refusal);
                Self { what, cause, fix: hints::fix(refusal).or(fix) }
            }
            None => Self { what: format!("{error:#}"), cause: None, fix: None },
        }
    }
}
