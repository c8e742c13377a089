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

/// A row without a config or a repeat usually covers several runs. This finds the rows that must be
/// about a single run, and gives the position of each with the runs that it would otherwise cover.
///
/// Such a row is recognised by the rows that name those runs more exactly:
///
/// - It has a time, and one of them has a time too or was loaded later. A time is of one execution.
/// - Or they contradict it on every run.
/// - Or it agrees with the row of the default run, and contradicts the row of another run.
pub fn rows_of_one_run(rows: &[RunTableRow], runs: &[RunKey]) -> Vec<(usize, Vec<RunKey>)> {
    let named = |row: usize| {
        usize::from(rows[row].config.is_some()) + usize::from(rows[row].repeat.is_some())
    };
    if (0..rows.len()).map(named).all_equal() {
        return Vec::new();
    }
    let runs = [runs, &listed_runs("", rows, runs)].concat();
    let covered = covered_runs(rows, &runs);
    let pairs =
        covered.iter().zip(0..).flat_map(|(runs, row)| runs.iter().map(move |run| (run, row)));
    let rows_by_run: HashMap<&usize, Vec<usize>> = pairs.into_group_map();
    let is_of_one_run = |&row: &usize| {
        let general = &rows[row];
        let specific = |run: &usize| {
            rows_by_run[run].iter().copied().filter(move |other| named(*other) > named(row))
        };
        let all_specific = || covered[row].iter().flat_map(specific);
        let is_contradicted = |run: &usize| {
            specific(run).any(|other| match other > row {
                true => rows[other].contradicts(general),
                false => rows[other].has_other_numbers_than(general),
            })
        };
        let is_repeated = |run: &usize| {
            let RunKey { config, repeat, .. } = &runs[*run];
            (general.config.is_some() || config == DEFAULT_CONFIG)
                && (general.repeat.is_some() || repeat == DEFAULT_REPEAT)
                && specific(run).any(|other| {
                    rows[other].status == general.status && !rows[other].contradicts(general)
                })
        };
        general.has_time() && all_specific().any(|other| other > row || rows[other].has_time())
            || covered[row].iter().all(is_contradicted)
            || covered[row].iter().any(is_repeated)
                && all_specific().any(|other| general.contradicts(&rows[other]))
    };
    let with_runs = |row: usize| (row, covered[row].iter().map(|&run| runs[run].clone()).collect());
    (0..rows.len()).filter(|row| named(*row) < 2).filter(is_of_one_run).map(with_runs).collect()
}
