//! How a run ended, according to its reports.

use super::run::STATUS_OK;
use crate::profile::report::{EXIT_CODE_TAG, STATUS_TAG, Tags};

pub const STATUS_TIMEOUT: &str = "timeout";
pub const STATUS_MEMOUT: &str = "memout";
pub const STATUS_FAILED: &str = "failed";

/// If logs or ranks disagree, the earliest status here wins: one rank at a limit makes others fail.
const BY_PRECEDENCE: [&str; 4] = [STATUS_MEMOUT, STATUS_TIMEOUT, STATUS_FAILED, STATUS_OK];

#[derive(Default)]
pub struct Ending<'t> {
    pub status: Option<&'t str>,
    pub exit_code: Option<i64>,
}

impl<'t> Ending<'t> {
    /// `reports` are the tags in each report's content. The exit code is the largest among those
    /// that give the status.
    pub fn of(reports: impl Iterator<Item = &'t Tags>) -> Self {
        let endings = reports.filter_map(|tags| {
            let status = tags.get(STATUS_TAG)?.as_str();
            let exit_code = tags.get(EXIT_CODE_TAG).and_then(|code| code.parse().ok());
            Some(Self { status: Some(status), exit_code })
        });
        let order = |ending: &Self| {
            let precedence = BY_PRECEDENCE.iter().position(|known| Some(*known) == ending.status);
            (precedence, std::cmp::Reverse(ending.exit_code))
        };
        endings.min_by_key(order).unwrap_or_default()
    }
}
