//! Turns the error of a command into a message and an exit status.

use std::io;

use super::errors::AlreadyReported;
use super::{console, gate};
use crate::analysis::refusal::Refusal;

pub fn report_failure(error: &anyhow::Error) -> u8 {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        drop(usage.print());
        return usage.exit_code() as u8;
    }
    if let Some(gate::NotPassed(status)) = error.downcast_ref() {
        return *status;
    }
    // A closed pipe, as after `| head`, is not a failure.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return 0;
    }
    if !error.is::<AlreadyReported>() {
        console::error(&format!("{error:#}"));
    }
    if matches!(error.downcast_ref(), Some(Refusal::UnknownPer { .. })) { 2 } else { 1 }
}
