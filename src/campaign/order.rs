//! The order in which people count names.

use itertools::Itertools;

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
