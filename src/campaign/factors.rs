//! The factors that a config's name holds, as in `bind=close,threads=44`.

use indexmap::IndexMap;
use itertools::Itertools;

use super::order::natural;
use crate::wording::{list, unknown, unknown_among};

/// Each factor's name and value; none if the config has a plain name. A value may hold commas, as
/// that of `flags=-O2,-march=native` does.
pub fn of(config: &str) -> Vec<(&str, &str)> {
    let starts_factor = |text: &str| {
        let name = text.split(',').next().and_then(|own| own.split_once('='));
        name.is_some_and(|(name, _)| !name.trim().is_empty() && !name.trim().starts_with('-'))
    };
    if !starts_factor(config) {
        return Vec::new();
    }
    let ends = config.match_indices(',').map(|(comma, _)| comma);
    let ends = ends.filter(|comma| starts_factor(&config[comma + 1..])).chain([config.len()]);
    let pieces = ends.scan(0, |start, end| Some(&config[std::mem::replace(start, end + 1)..end]));
    pieces.filter_map(|own| own.split_once('=')).map(|own| (own.0.trim(), own.1.trim())).collect()
}

/// The config that these factors form.
pub fn join<'f>(factors: impl IntoIterator<Item = (&'f str, &'f str)>) -> String {
    factors.into_iter().sorted().map(|(name, value)| format!("{name}={value}")).join(",")
}

pub fn value<'c>(config: &'c str, name: &str) -> Option<&'c str> {
    of(config).into_iter().find(|own| own.0.eq_ignore_ascii_case(name)).map(|own| own.1)
}

/// The config that is left without the factors `names`.
pub fn without(config: &str, names: &[&str]) -> String {
    let is_named = |name: &str| names.iter().any(|own| own.eq_ignore_ascii_case(name));
    join(of(config).into_iter().filter(|own| !is_named(own.0)))
}

/// Each factor of `configs` with its values, in order.
pub fn levels<'c>(configs: impl IntoIterator<Item = &'c str>) -> IndexMap<&'c str, Vec<&'c str>> {
    let mut levels: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (name, value) in configs.into_iter().unique().flat_map(of).unique().sorted() {
        let known = levels.keys().find(|own| own.eq_ignore_ascii_case(name)).copied();
        levels.entry(known.unwrap_or(name)).or_default().push(value);
    }
    levels.values_mut().for_each(|own| own.sort_by_cached_key(|value| natural(value)));
    levels
}

/// The one of `configs` that is named `typed`, else all that have its factors. A factor that is
/// named twice may have either value.
pub fn select<'c>(typed: &str, configs: &[&'c str]) -> Result<Vec<&'c str>, String> {
    if let Some(named) = configs.iter().find(|own| **own == typed) {
        return Ok(vec![named]);
    }
    let (wanted, levels) = (of(typed), levels(configs.iter().copied()));
    if wanted.is_empty() || levels.is_empty() {
        return Err(unknown("config", typed, configs));
    }
    for (name, value) in &wanted {
        match levels.iter().find(|own| own.0.eq_ignore_ascii_case(name)) {
            None => {
                let unknown = unknown_among("factor", name, &levels.keys().collect_vec());
                return Err(unknown + "\n  fix: name a factor; other tags go to --where");
            }
            Some((name, values)) if !values.contains(value) => {
                return Err(format!(
                    "no config has {name}={value}; `{name}` is {}",
                    list(values, 20)
                ));
            }
            Some(_) => {}
        }
    }
    let has = |config: &str, name: &str| {
        let mut allowed = wanted.iter().filter(|own| own.0.eq_ignore_ascii_case(name));
        allowed.any(|own| value(config, name) == Some(own.1))
    };
    let selected = configs.iter().filter(|config| wanted.iter().all(|own| has(config, own.0)));
    Some(selected.copied().collect_vec())
        .filter(|selected| !selected.is_empty())
        .ok_or_else(|| format!("no config has all of {typed}; there are {}", list(configs, 10)))
}

/// A note, if `typed` misses configs only because they pad a whole number otherwise.
pub fn note_padding(typed: &str, configs: &[&str]) -> Option<String> {
    of(typed).into_iter().find_map(|(name, wanted)| {
        let number = wanted.parse::<u64>().ok()?;
        let other = configs
            .iter()
            .filter_map(|own| value(own, name))
            .find(|own| *own != wanted && own.parse() == Ok(number))?;
        Some(format!("{name}={wanted} leaves out the runs with {name}={other}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_hold_commas_and_equals_signs() {
        assert_eq!(of("flags=-O2,-march=native,n=4"), [("flags", "-O2,-march=native"), ("n", "4")]);
        assert_eq!(of("grid=2,2,bind=a=b"), [("grid", "2,2"), ("bind", "a=b")]);
        assert_eq!(of("fast,n=4"), []);
    }
}
