//! Splits the leading words off a line of gprof's output.

/// A number as gprof prints it in any locale.
fn number(word: &str) -> Option<f64> {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    word.replace(',', ".").parse().ok().filter(|_| is_plain)
}

/// The first word of `text`, and what follows it.
pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim_start().split_once([' ', '\t']).unwrap_or((text.trim_start(), ""));
    (word, rest.trim())
}

/// The first `N` words as numbers, and what follows them.
pub fn numbers<const N: usize>(mut text: &str) -> Option<([f64; N], &str)> {
    let mut values = [0.0; N];
    for value in &mut values {
        let (word, rest) = first_word(text);
        (*value, text) = (number(word)?, rest);
    }
    Some((values, text))
}
