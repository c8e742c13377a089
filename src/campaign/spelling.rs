//! Matches the configs and repeats of a run table, such as `Default` and `1.0`, to those of the runs.

use std::collections::HashMap;

use itertools::Itertools;

use super::factors;
use super::user_tables::RunTableRow;

/// The configs and the repeats of all runs that have reports.
pub type LoadedNames = [Vec<String>; 2];

/// Whether two names differ only in letter case, the spelling of numbers or the order of factors.
fn are_alike(a: &str, b: &str) -> bool {
    let number =
        |text: &str| text.parse::<f64>().ok().filter(|_| !text.contains(char::is_alphabetic));
    let (ours, theirs) = (factors::of(a), factors::of(b));
    let is_shared = |(name, value): &(&str, &str)| {
        factors::value(b, name).is_some_and(|other| are_alike(value, other))
    };
    a.to_lowercase() == b.to_lowercase()
        || number(a).is_some_and(|a| Some(a) == number(b))
        || !ours.is_empty() && ours.len() == theirs.len() && ours.iter().all(is_shared)
}

/// Maps each listed name to its spelling among the `loaded` names. A name stays as it is unless
/// exactly one loaded name is like it, and no other listed name is like that loaded name.
fn spellings<'n>(
    listed: impl Iterator<Item = &'n String>,
    loaded: &'n [String],
) -> HashMap<&'n String, &'n String> {
    let listed = listed.unique().collect_vec();
    let spelling = |name: &'n String| {
        let alike = loaded.iter().filter(|known| are_alike(known, name)).exactly_one().ok();
        let is_free =
            |known: &&String| listed.iter().all(|other| *other == name || !are_alike(known, other));
        (name, alike.filter(is_free).unwrap_or(name))
    };
    listed.iter().copied().map(spelling).collect()
}

/// The `rows` of one instance, with configs and repeats spelt as in the loaded runs.
pub fn respell(rows: &[&RunTableRow], [configs, repeats]: &LoadedNames) -> Vec<RunTableRow> {
    let configs = spellings(rows.iter().filter_map(|row| row.config.as_ref()), configs);
    let repeats = spellings(rows.iter().filter_map(|row| row.repeat.as_ref()), repeats);
    let respell = |&row: &&RunTableRow| RunTableRow {
        config: row.config.as_ref().map(|config| configs[config].clone()),
        repeat: row.repeat.as_ref().map(|repeat| repeats[repeat].clone()),
        ..row.clone()
    };
    rows.iter().map(respell).collect()
}
