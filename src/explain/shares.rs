//! The conclusion of `stability`, and the labels of `by-feature`.

use super::terms::excerpt_list;
use crate::analysis::shares::stability::Stability;
use crate::analysis::terms::ValueRange;
use crate::answer::Cell;
use crate::wording::{count, excerpt};

pub fn stability(stability: &Stability) -> String {
    let (first, tied) = (excerpt(&stability.first), &stability.tied_with_first);
    let or_repeats = if stability.are_repeats_noisy { " or repeats" } else { "" };
    match stability.settled_ranks {
        _ if !tied.is_empty() => format!(
            "The first place of {first} is tied within noise with {}; more instances{or_repeats} would settle it.",
            excerpt_list(tied, 3)
        ),
        ranks if ranks == stability.groups.len() => format!(
            "{first} is first, and all {} would hold on other such instances.",
            count(ranks, "rank")
        ),
        0 | 1 => format!("{first} is first, but other instances could change the order after it."),
        ranks => format!(
            "{first} is first, and the first {ranks} ranks would hold on other such instances."
        ),
    }
}

pub fn value_range(ValueRange { low, high }: ValueRange) -> Cell {
    if low == high { low } else { format!("{low} to {high}").into() }
}
