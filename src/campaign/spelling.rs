//! Matches the configs and repeats of a run table, such as `Default` and `1.0`, to those of the runs.

use itertools::Itertools;

use super::factors;
use super::user_tables::RunTableRow;

/// The configs and the repeats of all runs that have reports.
pub type LoadedNames = [Vec<String>; 2];

fn names(row: &RunTableRow) -> [Option<&String>; 2] {
    [row.config.as_ref(), row.repeat.as_ref()]
}

fn are_alike(a: &str, b: &str) -> bool {
    let number =
        |text: &str| text.parse::<f64>().ok().filter(|_| !text.contains(char::is_alphabetic));
    let (ours, theirs) = (factors::of(a), factors::of(b));
    let is_theirs = |(name, own): &(&str, &str)| {
        factors::value(b, name).is_some_and(|other| are_alike(own, other))
    };
    a.to_lowercase() == b.to_lowercase()
        || number(a).is_some_and(|a| Some(a) == number(b))
        || !ours.is_empty() && ours.len() == theirs.len() && ours.iter().all(is_theirs)
}

/// The `rows` of one instance, spelt as the runs are. A name stays as it is unless exactly one loaded
/// name is like it, and no other row is about that one.
pub fn respell(rows: &[&RunTableRow], loaded: &LoadedNames) -> Vec<RunTableRow> {
    let listed =
        [0, 1].map(|which| rows.iter().filter_map(|row| names(row)[which]).unique().collect_vec());
    let respelt = |which: usize, name: &String| {
        let alike = loaded[which].iter().filter(|own| are_alike(own, name)).exactly_one().ok();
        let is_free = |own: &&String| {
            listed[which].iter().all(|other| *other == name || !are_alike(own, other))
        };
        alike.filter(is_free).unwrap_or(name).clone()
    };
    let spellings = [0, 1].map(|which| {
        listed[which]
            .iter()
            .map(|name| (*name, respelt(which, name)))
            .collect::<std::collections::HashMap<_, _>>()
    });
    let respell = |row: &&RunTableRow| {
        let [config, repeat] =
            [0, 1].map(|which| Some(spellings[which][names(row)[which]?].clone()));
        RunTableRow { config, repeat, ..(*row).clone() }
    };
    rows.iter().map(respell).collect()
}
