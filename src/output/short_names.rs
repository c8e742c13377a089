//! Shortens the texts of a column so that they fit it and stay apart.
//!
//! Every part that is left out becomes `…`. A short text matches no other text of the column, so
//! `--function` can find the function from it.

use std::collections::HashMap;

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::name_parts::{self, Parts};
use super::text::head_room;
use crate::profile::shortened::{GAP, matches};

/// In a column of over 500 texts, each is compared only with its neighbours in alphabetical order.
const MAX_COMPARISONS: usize = 250_000;
/// How often more of a text is kept to tell it from others, before it is shown whole.
const MAX_ATTEMPTS: usize = 24;
/// How far a word that tells two texts apart is kept on each side of the difference.
const WORD_REACH: usize = 12;

/// The short form of each text that is wider than `width`. A form is wider too only if the text cannot
/// be told from the others in less.
pub fn shorten<'t>(texts: impl Iterator<Item = &'t str>, width: usize) -> HashMap<String, String> {
    let texts = texts.sorted().dedup().collect_vec();
    let reach = (MAX_COMPARISONS / texts.len().max(1)).max(1);
    let short_form = |(position, text): (usize, &&str)| {
        let before = texts[..position].iter().rev().take(reach);
        let others = before.interleave(texts[position + 1..].iter().take(reach));
        (text.to_string(), distinct(text, &others.copied().collect_vec(), width))
    };
    let long = texts.iter().enumerate().filter(|(_, text)| text.width() > width);
    let mut forms: HashMap<_, _> = long.map(short_form).collect();
    let uses = forms.values().cloned().counts();
    for (text, short) in forms.iter_mut().filter(|(_, short)| uses[*short] > 1) {
        short.clone_from(text);
    }
    forms
}

/// The width in which each of `names` keeps the function's own name, without its scopes and arguments.
pub fn least_width(names: &[String]) -> usize {
    /// For `…::` and `<…>`, and for a word that tells two functions of one name apart.
    const MARKS: usize = 3;
    const TELLING_WORD: usize = 7;
    let bare = |name: &String| -> String {
        let characters = name.chars().collect_vec();
        let parts = name_parts::of(&characters, 0);
        characters.iter().zip(parts).filter(|(_, part)| *part == 0).map(|(kept, _)| kept).collect()
    };
    let names = names.iter().unique().map(|name| (name, bare(name))).collect_vec();
    let uses = names.iter().map(|(_, bare)| bare).counts();
    let width = |(name, bare): &(&String, String)| {
        name.width().min(bare.width() + MARKS + if uses[bare] > 1 { TELLING_WORD } else { 0 })
    };
    names.iter().map(width).max().unwrap_or(0)
}

fn common_start(text: &str, other: &str) -> usize {
    text.chars().zip(other.chars()).take_while(|(a, b)| a == b).count()
}

/// `others` start with the neighbours of `text` in alphabetical order.
fn distinct(text: &str, others: &[&str], width: usize) -> String {
    let characters = text.chars().collect_vec();
    let shared = others.iter().take(2).map(|other| common_start(text, other)).max().unwrap_or(0);
    let parts = name_parts::of(&characters, shared);
    let name = Name { text, characters: &characters, parts: &parts };
    let by_words = name.apart_from(others, width, WORD_REACH);
    if by_words.width() <= width {
        return by_words;
    }
    let by_letters = [4, 0].into_iter().map(|reach| name.apart_from(others, width, reach));
    by_letters.chain([by_words]).min_by_key(|short| short.width().max(width)).unwrap_or_default()
}

struct Name<'n> {
    text: &'n str,
    characters: &'n [char],
    parts: &'n [Parts],
}

impl Name<'_> {
    /// Keeps the place where the name differs from another, for as long as its short form matches one.
    fn apart_from(&self, others: &[&str], width: usize, reach: usize) -> String {
        let (length, mut is_needed) = (self.characters.len(), vec![false; self.characters.len()]);
        for _ in 0..MAX_ATTEMPTS {
            let short = self.fitted(&is_needed, width);
            let Some(other) = others.iter().find(|other| matches(&short, other)) else {
                return short;
            };
            let common_end =
                self.text.chars().rev().zip(other.chars().rev()).take_while(|(a, b)| a == b);
            let last = length.saturating_sub(common_end.count() + 1);
            let first = common_start(self.text, other).min(length - 1);
            // If both places are kept already, their surroundings must tell the names apart.
            let around = (1..length)
                .flat_map(|step| [first.checked_sub(step), Some(first + step)])
                .flatten();
            let mut places = [first, last].into_iter().chain(around);
            let Some(place) = places.find(|place| is_needed.get(*place) == Some(&false)) else {
                break;
            };
            let is_in_word = |position: &usize| self.characters[*position].is_alphanumeric();
            is_needed[place] = true;
            if is_in_word(&place) {
                let before = (0..place).rev().take(reach).take_while(is_in_word);
                let word = before.chain((place + 1..length).take(reach).take_while(is_in_word));
                word.for_each(|position| is_needed[position] = true);
            }
        }
        self.text.to_owned()
    }

    /// Leaves out the least telling kinds of part until it fits, and then single characters.
    fn fitted(&self, is_needed: &[bool], width: usize) -> String {
        let without = |dropped: Parts| {
            let kept = self
                .parts
                .iter()
                .zip(is_needed)
                .map(|(part, is_needed)| *is_needed || part & dropped == 0);
            kept.collect_vec()
        };
        let fits = |is_kept: &[bool]| self.written(is_kept).width() <= width;
        let kinds = (0..Parts::BITS).map(|bit| 1 << bit).collect::<Vec<Parts>>();
        let mut growing = kinds.iter().map(|kind| kind | (kind - 1));
        let Some(enough) = growing.find(|dropped| fits(&without(*dropped))) else {
            return self.cut(without(Parts::MAX), is_needed, width);
        };
        // An earlier kind may fit again once a later one is gone.
        let restore = |dropped: Parts, kind: &Parts| {
            if fits(&without(dropped & !kind)) { dropped & !kind } else { dropped }
        };
        self.written(&without(kinds.iter().rev().fold(enough, restore)))
    }

    /// Keeps as many of the first and the last characters as fit.
    fn cut(&self, is_kept: Vec<bool>, is_needed: &[bool], width: usize) -> String {
        let optional = (0..is_kept.len()).filter(|&at| is_kept[at] && !is_needed[at]).collect_vec();
        let remaining = self.written(&is_kept);
        let with = |count: usize| {
            let (head, mut is_kept) = (head_room(&remaining, count), is_needed.to_vec());
            let ends = optional[..head].iter().chain(optional.iter().rev().take(count - head));
            ends.for_each(|position| is_kept[*position] = true);
            self.written(&is_kept)
        };
        let mut forms = (0..=optional.len().min(width)).rev().map(with);
        forms.find(|short| short.width() <= width).unwrap_or_else(|| with(0))
    }

    fn written(&self, is_kept: &[bool]) -> String {
        let mut short = String::new();
        let marked = self.characters.iter().zip(is_kept).collect_vec();
        for run in marked.chunk_by(|(_, a), (_, b)| a == b) {
            match run {
                // A gap would be as wide.
                [(character, false)] if character.width() == Some(1) => short.push(**character),
                [(_, false), ..] => short.push(GAP),
                _ => short.extend(run.iter().map(|(character, _)| **character)),
            }
        }
        short
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(names: &[&str], width: usize) -> Vec<String> {
        let forms = shorten(names.iter().copied(), width);
        names.iter().map(|name| forms.get(*name).cloned().unwrap_or(name.to_string())).collect()
    }

    #[test]
    fn the_least_telling_parts_go_first() {
        let solver = ["Minisat::core::Solver::propagate", "Minisat::core::Solver::analyze<int>"];
        assert_eq!(short(&solver, 24), ["…::Solver::propagate", "…::Solver::analyze<int>"]);
        let sort = ["std::sort<std::pair<int, long>, std::less<void> >"];
        assert_eq!(short(&sort, 40), ["std::sort<std::pair<…>, std::less<…> >"]);
        assert_eq!(short(&sort, 20), ["std::sort<…>"]);
        let shift = ["(anonymous namespace)::Table<int>::operator<<(std::ostream&)"];
        assert_eq!(short(&shift, 30), ["…::Table<…>::operator<<(…)"]);
        let drop = ["<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop"];
        assert_eq!(short(&drop, 40), ["<…::vec::Vec<…> as …::drop::Drop>::drop"]);
        assert_eq!(short(&drop, 26), ["<…::vec::Vec<T, A>…>::drop"]);
        assert_eq!(short(&["kiln::fire::heat::{{closure}}"], 20), ["…::heat::{{closure}}"]);
    }

    #[test]
    fn a_short_name_matches_only_its_own_function_at_every_width() {
        let names = [
            "sat::Heap<sat::Activity<double>, std::allocator<int> >::percolate_up",
            "sat::Heap<sat::Activity<float>, std::allocator<int> >::percolate_up",
            "sat::Heap<sat::Activity<float>, std::allocator<long> >::percolate_up",
            "mip::Heap<sat::Activity<float>, std::allocator<long> >::percolate_up",
            "a_long_name_with_the_difference_1_in_the_middle_of_its_many_words",
            "a_long_name_with_the_difference_2_in_the_middle_of_its_many_words",
            "<kiln::Oven<T> as core::iter::traits::iterator::Iterator>::next",
            "<kiln::Oven<T> as kiln::stream::Stream>::next",
            "(anonymous namespace)::Table<int>::operator<<(std::ostream&) const",
            "求解器::传播::一个很长很长很长的函数名",
        ];
        for width in 16..70 {
            for (name, form) in names.iter().zip(short(&names, width)) {
                assert!(form.width() <= width, "{form} in {width}");
                assert_eq!(
                    names.iter().filter(|other| matches(&form, other)).collect_vec(),
                    [name]
                );
            }
        }
    }
}
