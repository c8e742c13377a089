//! Which metric a name means that the user has typed.

use super::event::EventName;
use super::metric::{SAMPLES, leaf, normalised};

/// The `known` names that `typed` spells as a whole: exactly, else in another case or spacing, else
/// without perf's modifiers or by the last level of the name.
pub fn matching_names<'k>(typed: &str, known: &'k [String]) -> Vec<&'k String> {
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == typed, &|name| normalised(name) == normalised(typed), &|name| {
            EventName::parse(name).event.eq_ignore_ascii_case(typed)
                || (leaf(name).eq_ignore_ascii_case(typed) && !name.starts_with(SAMPLES))
        }];
    let mut by_test =
        tests.iter().map(|test| Vec::from_iter(known.iter().filter(|name| test(name))));
    by_test.find(|matches| !matches.is_empty()).unwrap_or_default()
}
