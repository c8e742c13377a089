//! Keeps names that look like numbers apart, as `1.10` and `1.1` are.

use std::cmp::Ordering;

use anyhow::Result;
use regex::RegexBuilder;
use rusqlite::Connection;

use crate::input::number::finite;

/// Orders numbers by value and before any other text, but takes only equal texts to be equal.
pub const COLLATION: &str = "as_written";

/// Marks the note that a condition on numbers cannot tell two values apart.
pub const SAME_NUMBER: &str = "which are the same number";

const EQUALITY: &str = r"(?:==?|!=|<>|IS(?:\s+NOT)?)";

pub fn register(connection: &Connection) -> Result<()> {
    let compare = |a: &str, b: &str| {
        let by_value = match (finite(a), finite(b)) {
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

fn column_pattern(name: &str) -> String {
    let name = regex::escape(&name.replace('"', "\"\""));
    format!(r#"(?:["`\[]{name}["`\]]|(?-u:\b){name}(?-u:\b))"#)
}

/// The numbers without quotes that `condition` compares the column `name` with, as they are written.
pub fn numbers_beside<'c>(condition: &'c str, name: &str) -> Vec<&'c str> {
    let (column, operator) = (column_pattern(name), format!("(?:{EQUALITY}|[<>]=?)"));
    let number = r"[-+]?\.?[0-9][\w.]*";
    let values = format!(
        r"{operator}\s*{number}|(?:NOT\s+)?(?:IN\s*\((?:'[^']*'|[^()'a-df-z])*|BETWEEN\s+\S+\s+AND\s+\S+)|WHEN\s*{number}"
    );
    let patterns = [
        format!(r"{column}\s*({values})|({number})\s*{operator}\s*{column}"),
        format!("'[^']*'|{number}"),
    ];
    let [Ok(uses), Ok(literals)] =
        patterns.map(|own| RegexBuilder::new(&own).case_insensitive(true).build())
    else {
        return Vec::new();
    };
    let uses = uses.captures_iter(condition).filter_map(|found| found.get(1).or(found.get(2)));
    let literals = uses.flat_map(|own| literals.find_iter(own.as_str())).map(|own| own.as_str());
    literals.filter(|own| !own.starts_with('\'')).collect()
}

/// Whether SQL would write `number` otherwise, as it does `1.10` and `007`.
pub fn is_respelt(number: &str) -> bool {
    let respelt = number.parse::<i64>().map(|own| own.to_string());
    let respelt = respelt.or_else(|_| number.parse::<f64>().map(|own| format!("{own:?}")));
    respelt.is_ok_and(|own| own != number)
}

/// Whether `condition` treats the column `name` as text: sets it equal to a quoted value, matches it
/// against a pattern, or gives it to a function of text.
pub fn is_used_as_text(condition: &str, name: &str) -> bool {
    let column = column_pattern(name);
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
