//! Which names of variables and flags suggest that their value is a secret.

/// These count anywhere in a name, as in `PGPASSWORD`.
const SECRET_PARTS: [&str; 8] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
];
/// These count at the end of a name, as in `--auth-token`.
const SECRET_ENDINGS: [&str; 3] = ["token", "pwd", "authorization"];
/// These last words have other uses too, as in `sort --key=2` and `opt --pass=inline`.
const DOUBTFUL_WORDS: [&str; 8] = ["key", "pass", "auth", "pw", "pat", "creds", "cookie", "sig"];
/// A name with one of these last words says something about a secret, and does not hold one.
const HARMLESS_WORDS: [&str; 11] =
    ["file", "path", "dir", "stdin", "length", "len", "size", "bits", "count", "type", "mode"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Possible,
    Clear,
}

/// How sure it is that `value` is a secret, where it has this name.
pub fn certainty(name: &str, value: &str) -> Option<Certainty> {
    let words = words_of(name);
    let (last_word, joined) = (words.last()?.as_str(), words.concat());
    if HARMLESS_WORDS.contains(&last_word) || words[0] == "no" {
        return None;
    }
    let is_secret_name = SECRET_PARTS.iter().any(|part| joined.contains(part))
        || SECRET_ENDINGS.iter().any(|ending| joined.ends_with(ending));
    if !is_secret_name && !DOUBTFUL_WORDS.contains(&last_word) {
        return None;
    }
    let is_variable = words.len() > 1 && !name.contains(|letter: char| letter.is_lowercase());
    let is_clear = (is_secret_name || is_variable || looks_made_up(value)) && !is_setting(value);
    Some(if is_clear { Certainty::Clear } else { Certainty::Possible })
}

/// In lower case. A word ends at punctuation, and where a capital follows a small letter.
fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_small_letter) = (String::new(), false);
    for character in name.chars() {
        if !character.is_alphabetic() || follows_small_letter && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase().filter(|letter| letter.is_alphabetic()));
        follows_small_letter = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn looks_made_up(value: &str) -> bool {
    value.len() >= 6 && value.contains(char::is_alphabetic) && value.contains(char::is_numeric)
}

/// As in `--use-token 1` and `secret=off`.
fn is_setting(value: &str) -> bool {
    value.len() < 4 || ["true", "false", "none", "auto"].contains(&&*value.to_lowercase())
}
