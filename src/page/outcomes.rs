//! The fields that tell how a run ended. A filter on one can hide the runs that a config lost.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::sweeps::counts_workers;
use crate::campaign::run::Run;
use crate::profile::report::{ANSWER_TAG, STATUS_TAG};
use crate::sql::columns::Kind;
use crate::sql::fields::Field;

/// Their positions in `fields`.
pub fn fields_of_outcomes(fields: &[Field], runs: &[Run]) -> Vec<usize> {
    let is_of_outcome = |field: &Field| match field.kind {
        Kind::Run => field.name == STATUS_TAG,
        Kind::Tag if !is_planned(field, runs) && !counts_workers(field, runs) => {
            // A number that the plan does not decide was measured.
            field.numbers.is_some()
                || field.name.eq_ignore_ascii_case(ANSWER_TAG)
                || marks_unfinished_runs(field, runs)
        }
        _ => false,
    };
    fields.iter().positions(is_of_outcome).collect()
}

/// Whether the instance, the config or the repeat decides its value.
fn is_planned(field: &Field, runs: &[Run]) -> bool {
    let names: [fn(&Run) -> &str; 3] =
        [|run| &run.key.instance, |run| &run.key.config, |run| &run.key.repeat];
    names.iter().any(|name| {
        let mut codes = HashMap::new();
        runs.iter()
            .zip(&field.codes)
            .all(|(run, code)| *codes.entry(name(run)).or_insert(code) == code)
    })
}

/// Whether it has a value that only unfinished runs have.
fn marks_unfinished_runs(field: &Field, runs: &[Run]) -> bool {
    let ended = || runs.iter().zip(&field.codes).filter(|(run, _)| !run.is_pending());
    let of_finished: HashSet<_> =
        ended().filter(|(run, _)| run.is_finished()).map(|(_, code)| code).collect();
    ended().any(|(_, code)| !of_finished.contains(code))
}
