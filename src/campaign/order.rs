//! The order in which people count names.

use std::collections::HashSet;

use itertools::Itertools;

use crate::input::number::finite;

/// Sorts `v9` before `v10`, and `1.2-rc1` before `1.2`.
pub fn natural(text: &str) -> Vec<(i8, u128, String)> {
    let lower = text.to_lowercase();
    let pieces = lower.chars().chunk_by(char::is_ascii_digit);
    let piece = |(_, characters): (bool, itertools::Group<'_, _, _, _>)| {
        let piece: String = Iterator::collect::<String>(characters);
        let is_early =
            ["rc", "alpha", "beta", "pre", "dev"].contains(&piece.trim_matches(['-', '.', '_']));
        piece
            .parse()
            .map_or((if is_early { -1 } else { 2 }, 0, piece), |number| (1, number, String::new()))
    };
    pieces.into_iter().map(piece).chain([(0, 0, String::new())]).collect()
}

/// Whether values that read as numbers are names: two are one number, as `1.1` and `1.10` are, or they
/// count on like versions, as `3.9` and `3.10` do.
pub fn are_labels<'t>(texts: impl IntoIterator<Item = &'t str>) -> bool {
    let numbers =
        texts.into_iter().unique().filter_map(|own| Some((own, finite(own)?))).collect_vec();
    let parts =
        || numbers.iter().filter_map(|own| own.0.split_once('.')).filter(|own| own.0 != "0");
    let short: HashSet<&str> = parts().filter(|own| own.1.len() == 1).map(|own| own.0).collect();
    let counts_on = |(major, minor): (&str, &str)| {
        matches!(minor.as_bytes(), [b'1'..=b'9', b'0']) && short.contains(major)
    };
    !numbers.iter().map(|own| own.1.to_bits()).all_unique() || parts().any(counts_on)
}
