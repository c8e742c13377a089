//! Matching the keys of users' tables, such as `sets/a.cnf.xz`, to instances.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

/// `name` without its last extension. An extension starts with a letter, so `grid-0.5` has none.
pub fn without_extension(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    let is_extension = (extension.starts_with(|first: char| first.is_ascii_alphabetic())
        || extension == "7z")
        && extension.chars().all(|character| character.is_ascii_alphanumeric());
    (is_extension && !stem.is_empty()).then_some(stem)
}

/// The key's file name, then that name with one more extension removed each time.
fn shortenings(key: &str) -> impl Iterator<Item = &str> {
    let name = key.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next();
    std::iter::successors(name, |name| without_extension(name))
}

/// A key can only match an instance with the same stem.
pub fn stem(key: &str) -> &str {
    shortenings(key).last().unwrap_or(key)
}

/// The instance names that the key `easy/a.cnf` may mean: itself, `a.cnf`, `easy/a` and `a`.
fn candidate_names(key: &str) -> impl Iterator<Item = &str> {
    let key = key.trim_end_matches(['/', '\\']);
    let name_start = key.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    shortenings(key).flat_map(move |name| {
        let path = &key[..name_start + name.len()];
        let below_folders = path.match_indices(['/', '\\']).map(|(slash, _)| &path[slash + 1..]);
        std::iter::once(path).chain(below_folders)
    })
}

/// Maps each of one table's keys to its instance. If several keys match one instance, only an exact
/// match is kept.
pub fn match_keys<'k>(
    keys: impl IntoIterator<Item = &'k str>,
    instances: &HashSet<String>,
) -> HashMap<&'k str, &'k str> {
    let instance_of = |key: &'k str| {
        std::iter::once(key).chain(candidate_names(key)).find(|name| instances.contains(*name))
    };
    let claims =
        keys.into_iter().unique().filter_map(|key| Some((instance_of(key)?, key))).into_group_map();
    let winner = |(instance, keys): (&'k str, Vec<&'k str>)| match keys.as_slice() {
        [only] => Some((*only, instance)),
        several => several.contains(&instance).then_some((instance, instance)),
    };
    claims.into_iter().filter_map(winner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_matches_exactly_or_unambiguously() {
        let instances = ["a", "b", "c", "grid-0"].map(String::from).into();
        let keys = ["sets/a.cnf.xz", "x/b.cnf", "y/b.cnf", "c", "c.cnf", "grid-0.5"];
        assert_eq!(match_keys(keys, &instances), [("sets/a.cnf.xz", "a"), ("c", "c")].into());

        let instances = ["x/b", "y/b"].map(String::from).into();
        assert_eq!(
            match_keys(["/sets/x/b.cnf", "b"], &instances),
            [("/sets/x/b.cnf", "x/b")].into()
        );
    }
}
