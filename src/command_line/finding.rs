//! Finds the secrets in a command, whether it is a list of words or a line for a shell.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::secret_names::{Certainty, certainty};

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
    LazyLock::new(|| regex(r#"([A-Za-z][A-Za-z0-9+.-]*)://([^ \t\n:/@"']*)(?::([^ \t\n]+))?@"#));
/// The start of `NAME=VALUE`, `Name: VALUE`, `"name": VALUE` or `--name VALUE`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(-*[A-Za-z_][A-Za-z0-9_.-]*)(=|(?:\\?["'] *: *|: +)(?:(?i-u:bearer|basic|token) +)?| +)"#,
    )
});
/// One word of a shell. A backtick ends it too, since messages quote with those.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^(?:\\"[^"]*\\"|"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^ \t\r\n"'`\\])+"#));

/// The secrets of each word, in order.
pub fn in_words(words: &[String]) -> Vec<Vec<Found>> {
    let of_word = |(position, word): (usize, &String)| {
        let before = position.checked_sub(1).map_or("", |before| words[before].as_str());
        let rest_from = |start: usize, name: &str| {
            let certainty = certainty(name, &word[start..]).filter(|_| start < word.len())?;
            Some(Found { range: start..word.len(), certainty })
        };
        let after_flag =
            || rest_from(0, before).filter(|_| is_name(before, "-") && !is_name(word, "--"));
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

fn takes_line(word: &str) -> bool {
    ["-c", "-ec", "-lc", "-xc"].contains(&word)
}

/// In order of their starts. One may lie within another.
pub fn in_line(line: &str) -> Vec<Found> {
    // Most text has none, and so never needs the expressions compiled.
    if !(line.contains(['=', '@'])
        || line.contains(' ') && line.contains(['-', ':'])
        || line.contains("\":"))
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
    URL_LOGIN.captures_iter(line).filter_map(|parts| {
        let is_port_and_path =
            |text: &str| text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        let secret = match parts.get(3) {
            Some(password) => {
                Some(password).filter(|password| !is_port_and_path(password.as_str()))
            }
            // A web service takes a token in the place of the user's name.
            None => parts.get(2).filter(|user| parts[1].starts_with("http") && user.len() >= 16),
        };
        Some(Found { range: secret?.range(), certainty: Certainty::Clear })
    })
}

fn after_names(line: &str) -> Vec<Found> {
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(parts) = NAME.captures_at(line, position) {
        let (name, separator) = (parts.get(1).expect("a name"), &parts[2]);
        position = name.end() + separator.len();
        let is_flag_and_value =
            name.as_str().starts_with('-') && !line[position..].starts_with("--");
        if separator.starts_with(' ') && !is_flag_and_value
            || certainty(name.as_str(), "").is_none()
        {
            continue;
        }
        let end = end_of_value(line, name.start(), position, separator);
        let range = without_quotes(line, position..end);
        if let Some(certainty) =
            certainty(name.as_str(), &line[range.clone()]).filter(|_| !range.is_empty())
        {
            found.push(Found { range, certainty });
        }
        position = end;
    }
    found
}

fn end_of_value(line: &str, name_start: usize, start: usize, separator: &str) -> usize {
    let word_end = |from: usize| from + WORD.find(&line[from..]).map_or(0, |word| word.end());
    let before_name = &line[..name_start];
    let is_quoted_with_name = before_name.strip_suffix(['"', '\'']).is_some_and(|before_quote| {
        !separator.contains(['"', '\''])
            && !before_quote.split_whitespace().next_back().is_some_and(takes_line)
    });
    // In `'NAME=a b'` the value goes on to the closing quote.
    if is_quoted_with_name && word_end(name_start - 1) > start {
        let end = word_end(name_start - 1);
        return end - usize::from(line[..end].ends_with(&before_name[name_start - 1..]));
    }
    // A quote that does not close is a part of the value, unless the word ends with it.
    let end = word_end(start);
    let rest = line[end..].split([' ', '\t', '\r', '\n', '`']).next().unwrap_or_default();
    end + rest.trim_end_matches(['"', '\'']).len()
}

fn without_quotes(line: &str, range: Range<usize>) -> Range<usize> {
    let value = &line[range.clone()];
    let is_enclosed = |quote: &&str| {
        let inner = value.strip_prefix(*quote).and_then(|rest| rest.strip_suffix(*quote));
        inner.is_some_and(|inner| !inner.contains(*quote))
    };
    let length = ["\\\"", "\"", "'"].iter().copied().find(is_enclosed).map_or(0, str::len);
    range.start + length..range.end - length
}
