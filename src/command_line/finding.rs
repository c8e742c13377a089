//! Finds the secrets in a command, whether it is a list of words or a line for a shell.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::secret_names::{Certainty, certainty, looks_made_up};

/// The place of a secret in a text.
pub struct Found {
    pub range: Range<usize>,
    pub certainty: Certainty,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// All that stands before the host. A password may itself hold `@` or `/`.
static URL_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([A-Za-z][A-Za-z0-9+.-]*)://([^ \t\n:/@"']*)(?::([^ \t\n]*))?@"#));
/// The start of `NAME=VALUE`, `Name: VALUE`, `"name": VALUE` or `--name VALUE`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(-*[A-Za-z_][A-Za-z0-9_.-]*)(=| += *|(?:\\?["'] *: *|: +)(?:(?i-u:bearer|basic|token) +)?|(?:[ \t]|\\\n)+)"#,
    )
});

/// The secrets of each word, in order.
pub fn in_words(words: &[String]) -> Vec<Vec<Found>> {
    let of_word = |(position, word): (usize, &String)| {
        let before = position.checked_sub(1).map_or("", |before| words[before].as_str());
        let rest_from = |start: usize, name: &str| {
            let certainty = certainty(name, &word[start..]).filter(|_| start < word.len())?;
            Some(Found { range: start..word.len(), certainty })
        };
        let after_flag = || rest_from(0, before).filter(|_| is_name(before, "-") && !is_flag(word));
        // What follows `sh -c` is a line, in which a value ends at a space.
        let assignment =
            word.split_once('=').filter(|(name, _)| is_name(name, "") && !takes_line(before));
        let assigned = || assignment.and_then(|(name, _)| rest_from(name.len() + 1, name));
        let mut found = in_line(word);
        found.extend(after_flag().or_else(assigned));
        in_order(found)
    };
    words.iter().enumerate().map(of_word).collect()
}

fn is_name(word: &str, start: &str) -> bool {
    word.starts_with(start)
        && word.chars().all(|character| character.is_alphanumeric() || "_-.".contains(character))
}

/// A secret may start with a hyphen too, but is then longer than a short flag with its value.
fn is_flag(word: &str) -> bool {
    word.starts_with("--") || word.starts_with('-') && !looks_made_up(word)
}

fn takes_line(word: &str) -> bool {
    ["-c", "-ec", "-lc", "-xc"].contains(&word)
}

/// In order of their starts. One may lie within another.
pub fn in_line(line: &str) -> Vec<Found> {
    // Most text has none, and so never needs the expressions compiled.
    if !(line.contains(['=', '@'])
        || line.contains(' ') && line.contains(['-', ':'])
        || line.contains("\":")
        || line.contains("':"))
    {
        return Vec::new();
    }
    in_order(in_urls(line).chain(after_names(line)).collect())
}

fn in_order(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(|secret| (secret.range.start, std::cmp::Reverse(secret.range.end)));
    found
}

fn in_urls(line: &str) -> impl Iterator<Item = Found> {
    URL_LOGIN.captures_iter(line).flat_map(|parts| {
        let is_port_and_path =
            |text: &str| text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        let password = parts.get(3).filter(|password| !password.is_empty());
        let is_login = !password.is_some_and(|password| is_port_and_path(password.as_str()));
        // A web service takes a token in the place of the user's name.
        let token = parts.get(2).filter(|user| {
            parts[1].starts_with("http") && user.len() >= 12 && looks_made_up(user.as_str())
        });
        let secrets = token.into_iter().chain(password).filter(move |_| is_login);
        secrets.map(|secret| Found { range: secret.range(), certainty: Certainty::Clear })
    })
}

fn after_names(line: &str) -> Vec<Found> {
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(parts) = NAME.captures_at(line, position) {
        let (name, separator) = (parts.get(1).expect("a name"), &parts[2]);
        position = name.end() + separator.len();
        let is_space = !separator.contains(['=', ':']);
        if is_space && !name.as_str().starts_with('-') || certainty(name.as_str(), "").is_none() {
            continue;
        }
        let range = range_of_value(line, name.start(), position, separator);
        let value = &line[range.clone()];
        let is_value = !(value.is_empty() || is_space && is_flag(value));
        if let Some(certainty) = certainty(name.as_str(), value).filter(|_| is_value) {
            position = range.end;
            found.push(Found { range, certainty });
        }
    }
    found
}

/// Without its quotes. The line may be for a shell, be JSON, or be one of these within the other.
fn range_of_value(line: &str, name_start: usize, start: usize, separator: &str) -> Range<usize> {
    const QUOTES: [&str; 3] = ["\\\"", "\"", "'"];
    let (before_name, rest) = (&line[..name_start], &line[start..]);
    for quote in QUOTES {
        if let Some(length) = rest.strip_prefix(quote).and_then(|inner| closing(inner, quote)) {
            return start + quote.len()..start + quote.len() + length;
        }
    }
    // In `'NAME=a b'` the value goes on to the closing quote, but in `sh -c 'NAME=a b'` it does not.
    let quoted_with_name = QUOTES.into_iter().find_map(|quote| {
        let word_before = before_name.strip_suffix(quote)?.split_whitespace().next_back();
        let is_whole_word =
            !separator.contains(['"', '\'']) && !word_before.is_some_and(takes_line);
        closing(rest, quote).filter(|_| is_whole_word)
    });
    // A backtick ends a word too, since messages quote with those.
    let word = || {
        let mut ends = rest.match_indices([' ', '\t', '\r', '\n', '`']).map(|(end, _)| end);
        let end = ends.find(|end| !rest[..*end].ends_with('\\')).unwrap_or(rest.len());
        rest[..end].trim_end_matches(['"', '\'', '\\', ';']).len()
    };
    start..start + quoted_with_name.unwrap_or_else(word)
}

/// The position of the `quote` that ends a value in `text`. One within a word is part of the value.
fn closing(text: &str, quote: &str) -> Option<usize> {
    text.match_indices(quote).map(|(position, _)| position).find(|&position| {
        let is_escaped = quote == "\"" && text[..position].ends_with('\\');
        !is_escaped && !text[position + quote.len()..].starts_with(char::is_alphanumeric)
    })
}
