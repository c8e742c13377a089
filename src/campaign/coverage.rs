//! Which runs of one instance the rows of a run table are about. A row without a config or a repeat
//! covers every one.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::run::{DEFAULT_CONFIG, DEFAULT_REPEAT, RunKey};
use super::user_tables::RunTableRow;

/// A config and a repeat.
type Names<'n> = (Option<&'n str>, Option<&'n str>);

fn names_in(row: &RunTableRow) -> Names<'_> {
    (row.config.as_deref(), row.repeat.as_deref())
}

/// The names of every row that would cover such a run.
fn covering<'n>(config: &'n str, repeat: &'n str) -> impl Iterator<Item = Names<'n>> {
    [Some(config), None].into_iter().cartesian_product([Some(repeat), None])
}

/// For each row, the positions of the runs that it covers.
pub fn covered_runs<'r>(
    rows: impl IntoIterator<Item = &'r RunTableRow>,
    runs: impl IntoIterator<Item = &'r RunKey>,
) -> Vec<Vec<usize>> {
    let mut by_names: HashMap<Names<'_>, Vec<usize>> = HashMap::new();
    for (position, run) in runs.into_iter().enumerate() {
        covering(&run.config, &run.repeat)
            .for_each(|names| by_names.entry(names).or_default().push(position));
    }
    rows.into_iter().map(|row| by_names.get(&names_in(row)).cloned().unwrap_or_default()).collect()
}

/// A new run for each row that covers none. The most specific rows come first.
pub fn listed_runs(instance: &str, rows: &[RunTableRow], runs: &[RunKey]) -> Vec<RunKey> {
    let mut covered: HashSet<_> =
        runs.iter().flat_map(|run| covering(&run.config, &run.repeat)).collect();
    let mut listed = Vec::new();
    let vagueness = |(config, repeat): &Names<'_>| (config.is_none(), repeat.is_none());
    for names @ (config, repeat) in rows.iter().map(names_in).sorted_by_key(vagueness) {
        if !covered.contains(&names) {
            let config = config.unwrap_or(DEFAULT_CONFIG);
            let repeat = repeat.unwrap_or(DEFAULT_REPEAT);
            covered.extend(covering(config, repeat));
            let [instance, config, repeat] = [instance, config, repeat].map(str::to_owned);
            listed.push(RunKey { instance, config, repeat });
        }
    }
    listed
}

/// The rows without a config or a repeat that later rows contradict on every run, each with the runs
/// that it covers. Such a row was about another run.
pub fn contradicted_rows(rows: &[RunTableRow], runs: &[RunKey]) -> Vec<(usize, Vec<RunKey>)> {
    let is_vague = |row: &RunTableRow| row.config.is_none() || row.repeat.is_none();
    if rows.len() < 2 || !rows.iter().any(is_vague) {
        return Vec::new();
    }
    let runs = [runs, &listed_runs("", rows, runs)].concat();
    let covered = covered_runs(rows, &runs);
    let pairs =
        covered.iter().zip(0..).flat_map(|(runs, row)| runs.iter().map(move |run| (run, row)));
    let rows_by_run: HashMap<&usize, Vec<usize>> = pairs.into_group_map();
    let is_contradicted = |row: usize, run: &usize| {
        rows_by_run[run].iter().any(|&later| later > row && rows[later].contradicts(&rows[row]))
    };
    (0..rows.len())
        .filter(|&row| {
            is_vague(&rows[row]) && covered[row].iter().all(|run| is_contradicted(row, run))
        })
        .map(|row| (row, covered[row].iter().map(|&run| runs[run].clone()).collect()))
        .collect()
}
