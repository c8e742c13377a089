//! Natural sort order, and numbers that are really labels.

use std::collections::HashSet;

use itertools::Itertools;

use crate::input::number::finite;

/// A run of digits or of other characters, as a part of a sort key. The variants are in sort order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Token {
    PreRelease(String),
    End,
    Number(u128),
    Text(String),
}

/// A key that sorts `v9` before `v10`, and `1.2-rc1` before `1.2`.
pub fn natural(text: &str) -> Vec<Token> {
    const PRE_RELEASES: [&str; 5] = ["rc", "alpha", "beta", "pre", "dev"];
    let token = |text: String| match text.parse() {
        Ok(number) => Token::Number(number),
        _ if PRE_RELEASES.contains(&text.trim_matches(['-', '.', '_'])) => Token::PreRelease(text),
        _ => Token::Text(text),
    };
    let lower = text.to_lowercase();
    let chunks = lower.chars().chunk_by(char::is_ascii_digit);
    chunks.into_iter().map(|(_, chunk)| token(chunk.collect())).chain([Token::End]).collect()
}

/// Whether values that parse as numbers are labels: two spell the same number, as `1.1` and `1.10`
/// do, or they look like successive versions, as `3.9` and `3.10` do.
pub fn are_labels<'t>(texts: impl IntoIterator<Item = &'t str>) -> bool {
    let numbers = texts.into_iter().unique().filter_map(|text| Some((text, finite(text)?)));
    let (texts, numbers): (Vec<&str>, Vec<f64>) = numbers.unzip();
    let versions = texts.iter().filter_map(|text| text.split_once('.'));
    let mut versions = versions.filter(|(major, _)| *major != "0");
    let with_short_minor: HashSet<&str> =
        versions.clone().filter(|(_, minor)| minor.len() == 1).map(|(major, _)| major).collect();
    let is_later_version = |(major, minor): (&str, &str)| {
        matches!(minor.as_bytes(), [b'1'..=b'9', b'0']) && with_short_minor.contains(major)
    };
    !numbers.into_iter().map(f64::to_bits).all_unique() || versions.any(is_later_version)
}
