//! Phrases that messages share.

use std::fmt::Display;

use itertools::Itertools;

use crate::command_line::mask_text;

/// Such as `1 run` or `3 runs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `1 run fails` or `3 runs fail`.
pub fn counted(number: usize, noun: &str, singular: &str, plural: &str) -> String {
    format!("{} {}", count(number, noun), if number == 1 { singular } else { plural })
}

/// To three significant digits, but with every digit before the point.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-4..1e9).contains(&size) => format!("{value:.2e}"),
        // What rounds up to the next power of ten has one decimal less.
        size => format!("{value:.*}", (2.0 - (size / 0.9995).log10().floor()).max(0.0) as usize),
    }
}

/// The size of `fraction` without its sign, such as `12%`, `5%` or `0.43%`.
pub fn rough_percent(fraction: f64) -> String {
    let percent = 100.0 * fraction.abs();
    match percent {
        1e6.. => "over a million percent".into(),
        9.95.. => format!("{percent:.0}%"),
        _ => {
            let decimals = (1.0 - percent.log10().floor()).min(6.0) as usize;
            let digits = format!("{percent:.decimals$}");
            format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

/// The first `limit` items, and how many more there are.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(limit).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The start of `text`, quoted. Its secrets are masked first, since a cut secret is not recognised.
pub fn excerpt(text: &str) -> String {
    let text = mask_text(&text[..text.floor_char_boundary(4096)]);
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// `; did you mean ...?` with the choice nearest to `typed`, or nothing if none is near.
pub fn suggestion<T: AsRef<str>>(typed: &str, choices: impl IntoIterator<Item = T>) -> String {
    let typed = typed.to_lowercase();
    let similarity = |choice: &T| {
        strsim::normalized_damerau_levenshtein(&typed, &choice.as_ref().to_lowercase())
    };
    let scored = choices.into_iter().map(|choice| (similarity(&choice), choice));
    match scored.min_by(|(a, _), (b, _)| b.total_cmp(a)) {
        Some((similarity, choice)) if similarity >= 0.5 => {
            format!("; did you mean `{}`?", choice.as_ref())
        }
        _ => String::new(),
    }
}

/// The same with up to three choices that are near `typed` or contain it.
pub fn suggestions<T: AsRef<str>>(typed: &str, choices: impl IntoIterator<Item = T>) -> String {
    const NEAR: f64 = 0.5;
    let typed = typed.to_lowercase();
    let scored = choices.into_iter().map(|choice| {
        let lower = choice.as_ref().to_lowercase();
        let is_part = typed.len() > 2 && lower.contains(&typed);
        let similarity = strsim::normalized_damerau_levenshtein(&typed, &lower);
        (if is_part { similarity.max(NEAR) } else { similarity }, format!("`{}`", choice.as_ref()))
    });
    let near = scored.filter(|(similarity, _)| *similarity >= NEAR);
    let nearest = near.sorted_by(|(a, _), (b, _)| b.total_cmp(a)).map(|(_, choice)| choice);
    match nearest.unique().take(3).join(" or ") {
        none if none.is_empty() => none,
        choices => format!("; did you mean {choices}?"),
    }
}

/// Says that there is no such `noun`, with the choices and the nearest choice.
pub fn unknown_among<T: AsRef<str>>(noun: &str, typed: &str, choices: &[T]) -> String {
    format!("no {noun} is named `{typed}`{}{}", there_are(choices, 40), suggestion(typed, choices))
}

/// Says that there is no such `noun`, with the nearest choice or else the choices.
pub fn unknown<T: AsRef<str>>(noun: &str, typed: &str, choices: &[T]) -> String {
    let nearest = suggestion(typed, choices);
    let help = if nearest.is_empty() { there_are(choices, 20) } else { nearest };
    format!("no {noun} is named `{typed}`{help}")
}

fn there_are<T: AsRef<str>>(choices: &[T], limit: usize) -> String {
    match choices {
        [] => "; there are none".into(),
        _ => format!("; there are {}", list(choices.iter().map(AsRef::as_ref), limit)),
    }
}
