//! Keeps names that look like numbers apart, as `1.10` and `1.1` are.

use std::cmp::Ordering;

use anyhow::Result;
use regex::RegexBuilder;
use rusqlite::Connection;

/// Orders numbers by value and before any other text, but takes only equal texts to be equal.
pub const COLLATION: &str = "as_written";

/// Marks the note that a condition on numbers cannot tell two values apart.
pub const SAME_NUMBER: &str = "which are the same number";

const EQUALITY: &str = r"(?:==?|!=|<>|IS(?:\s+NOT)?)";

pub fn register(connection: &Connection) -> Result<()> {
    let number = |text: &str| text.parse::<f64>().ok().filter(|value| value.is_finite());
    let compare = move |a: &str, b: &str| {
        let by_value = match (number(a), number(b)) {
            (Some(a), Some(b)) => a.total_cmp(&b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => Ordering::Equal,
        };
        by_value.then_with(|| a.cmp(b))
    };
    Ok(connection.create_collation(COLLATION, compare)?)
}

fn is_match(sql: &str, pattern: &str) -> bool {
    RegexBuilder::new(pattern).case_insensitive(true).build().is_ok_and(|own| own.is_match(sql))
}

/// Whether `condition` treats the column `name` as text: sets it equal to a quoted value, matches it
/// against a pattern, or gives it to a function of text.
pub fn is_used_as_text(condition: &str, name: &str) -> bool {
    let name = regex::escape(&name.replace('"', "\"\""));
    let column = format!(r#"(?:["`\[]{name}["`\]]|(?-u:\b){name}(?-u:\b))"#);
    let after =
        format!(r"{EQUALITY}\s*'|(?:NOT\s+)?(?:IN\s*\([^()']*'|LIKE|GLOB|REGEXP)|WHEN\s*'|\|\|");
    let before = format!(
        r"'\s*(?:{EQUALITY}|IN\s*\()|\|\||(?:substr|substring|instr|length|lower|upper|trim|replace)\s*\("
    );
    is_match(condition, &format!(r"{column}\s*(?:{after})|(?:{before})\s*{column}"))
}

/// Whether `sql` sets its `parameter` equal to one of the columns that hold names.
pub fn is_compared_with_a_name(sql: &str, parameter: &str) -> bool {
    let column = r#""?\b(?:instance|config|repeat|part|text|function|module|item)\b"?"#;
    let parameter = format!(r"[:@$]{}\b", regex::escape(parameter));
    is_match(
        sql,
        &format!(
            r"{column}\s*(?:{EQUALITY}|(?:NOT\s+)?IN\s*\((?:\s*[^\s,()]+\s*,)*)\s*{parameter}|{parameter}\s*{EQUALITY}\s*(?:\w+\.)?{column}"
        ),
    )
}
