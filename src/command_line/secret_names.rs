//! Which names of variables and flags suggest that their value is a secret.

/// A name with one of these anywhere in it, such as `PGPASSWORD`, always holds a secret.
const SECRET_PARTS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "authorization",
];
/// These last words have other uses too, as in `sort --key=2`, so the value decides.
const DOUBTFUL_WORDS: [&str; 7] = ["key", "auth", "pw", "pat", "creds", "cookie", "sig"];
/// The same for the end of any word, as in `SSHPASS` and `API_TOKEN_PROD`.
const DOUBTFUL_ENDINGS: [&str; 3] = ["token", "pass", "pwd"];
/// With one of these words, a doubtful name is that of a setting, such as `max_token`.
const SETTING_WORDS: [&str; 12] = [
    "max",
    "min",
    "num",
    "per",
    "sort",
    "multi",
    "single",
    "two",
    "llvm",
    "bypass",
    "compass",
    "multipass",
];
/// A name with one of these last words says something about a secret, and does not hold one.
const HARMLESS_WORDS: [&str; 11] =
    ["file", "path", "dir", "stdin", "length", "len", "size", "bits", "count", "type", "mode"];
/// A number with fewer digits under a doubtful name is a setting.
const LEAST_DIGITS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Possible,
    Clear,
}

/// How sure it is that `value` is a secret, where it has this name.
pub fn certainty(name: &str, value: &str) -> Option<Certainty> {
    let words = words_of(name);
    let has_any = |listed: &[&str]| words.iter().any(|word| listed.contains(&word.as_str()));
    let (last_word, joined) = (words.last()?.as_str(), words.concat());
    if HARMLESS_WORDS.contains(&last_word) || words[0] == "no" || is_switch(value) {
        return None;
    } else if SECRET_PARTS.iter().any(|part| joined.contains(part)) {
        return Some(Certainty::Clear);
    }
    let has_doubtful_ending =
        |word: &String| DOUBTFUL_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let is_doubtful = DOUBTFUL_WORDS.contains(&last_word) || words.iter().any(has_doubtful_ending);
    let is_number = value.parse::<f64>().is_ok();
    let is_small_number = is_number && (value.len() < LEAST_DIGITS || value.contains('.'));
    if !is_doubtful || has_any(&SETTING_WORDS) || is_small_number {
        return None;
    }
    let is_variable = joined.len() > 4 && !name.contains(char::is_lowercase);
    let is_clear = is_variable && value.len() >= 4 || looks_made_up(value);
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

/// Whether `value` is unlike a word that a person would choose for a setting.
pub fn looks_made_up(value: &str) -> bool {
    let is_mixed = value.contains(char::is_alphabetic) && value.contains(char::is_numeric);
    value.len() >= 16 || value.len() >= 6 && is_mixed
}

/// As in `--use-password 1` and `secret=off`.
fn is_switch(value: &str) -> bool {
    let switches = ["0", "1", "on", "off", "yes", "no", "true", "false", "none", "auto"];
    switches.contains(&&*value.to_lowercase())
}
