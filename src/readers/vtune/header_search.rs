//! Recognises the header of a VTune table at the start of a text.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use super::header::Header;
use super::layout::Layout;
use crate::readers::lines;

/// Narrow text reports wrap their headings over at most this many lines.
const MAX_HEADER_LINES: usize = 6;
const MAX_RECENT_HEADERS: usize = 8;

pub fn find_header(text: &str) -> Option<Rc<Header>> {
    thread_local! {
        /// A campaign repeats a few headers, and parsing one costs as much as fifty rows.
        static RECENT: RefCell<Vec<(String, Rc<Header>)>> = RefCell::default();
    }
    if let Some(header) = find_fixed(text) {
        return Some(Rc::new(header));
    }
    let line = lines::first(text);
    RECENT.with_borrow_mut(|recent| {
        if let Some((_, header)) = recent.iter().find(|(known, _)| known == line) {
            return Some(Rc::clone(header));
        }
        let header = Rc::new(find_delimited(line)?);
        recent.truncate(MAX_RECENT_HEADERS - 1);
        recent.insert(0, (line.to_owned(), Rc::clone(&header)));
        Some(header)
    })
}

fn find_fixed(text: &str) -> Option<Header> {
    let mut first_lines = lines::split(text).take(MAX_HEADER_LINES + 1).enumerate();
    let (height, layout) =
        first_lines.find_map(|(height, line)| Some((height, Layout::of_rule(line)?)))?;
    let mut above_rule = lines::split(text).take(height);
    let mut headings = layout.cells(above_rule.next()?)?;
    // A line with text in the first column only is a title.
    if headings.iter().skip(1).all(String::is_empty) {
        return None;
    }
    for line in above_rule {
        // This is other output, and not the continuation of the headings.
        if line.starts_with(char::is_lowercase) {
            return None;
        }
        let pieces = headings.iter_mut().zip(layout.cells(line)?);
        for (heading, piece) in pieces.filter(|(_, piece)| !piece.is_empty()) {
            let is_attached =
                heading.is_empty() || heading.ends_with([':', '_', '.']) || piece.starts_with(':');
            heading.extend([if is_attached { "" } else { " " }, &piece]);
        }
    }
    Header::new(layout, headings, height + 1)
}

/// Tries each possible delimiter, and chooses the one that gives the most known metrics.
fn find_delimited(line: &str) -> Option<Header> {
    // Any string may be the delimiter. It then follows the first heading.
    let is_in_heading = |character: char| character.is_alphanumeric() || "\" ".contains(character);
    let after_heading = line.trim_start_matches(|next| is_in_heading(next) || next == '/');
    let custom = after_heading.split(is_in_heading).next().filter(|custom| !custom.is_empty());
    let delimiters = ["\t", ",", ";", "|"].into_iter().chain(custom);
    let headers = delimiters.filter(|delimiter| line.contains(delimiter)).filter_map(|delimiter| {
        let layout = Layout::Delimited(delimiter.to_owned());
        let headings = layout.cells(line)?;
        Header::new(layout, headings, 1)
    });
    headers.min_by_key(|header| {
        Reverse(header.metrics().filter(|(_, metric)| metric.unit.is_some()).count())
    })
}
