//! Puts masks in the place of secrets.
//!
//! A mask is `***`. Where two secrets must stay apart, as in the name of a config, eight digits of a
//! hash follow. The hash is a slow one, since it would otherwise tell whether a guess is right.

use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, Mutex, PoisonError};

use argon2::Argon2;
use itertools::Itertools;

use super::finding::{self, Found};
use super::quoting::shown;
use super::secret_names::{Certainty, certainty};

const MASK: &str = "***";
/// It never changes, since stored masks are compared with new ones.
const SALT: &[u8] = b"hotspotdb secret";

#[derive(Clone, Copy)]
struct Style {
    /// Names and other text lose only what is clearly a secret. Commands can spare more.
    least: Certainty,
    mask: fn(&str) -> String,
}

const TEXT: Style = Style { least: Certainty::Clear, mask: plain_mask };
const NAME: Style = Style { least: Certainty::Clear, mask: distinct_mask };
const COMMAND: Style = Style { least: Certainty::Possible, mask: plain_mask };
const COMPARED_COMMAND: Style = Style { least: Certainty::Possible, mask: distinct_mask };

fn plain_mask(_secret: &str) -> String {
    MASK.to_owned()
}

fn distinct_mask(secret: &str) -> String {
    static KNOWN: LazyLock<Mutex<HashMap<String, String>>> = LazyLock::new(Mutex::default);
    let hashed = || {
        let mut hash = [0; 4];
        let params = argon2::Params::new(19 << 10, 2, 1, None).expect("the costs are valid");
        Argon2::new(argon2::Algorithm::Argon2id, argon2::Version::V0x13, params)
            .hash_password_into(secret.as_bytes(), SALT, &mut hash)
            .expect("the lengths are valid");
        format!("{MASK}{:08x}", u32::from_be_bytes(hash))
    };
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry(secret.to_owned()).or_insert_with(hashed).clone()
}

fn is_mask(value: &str) -> bool {
    value.strip_prefix(MASK).is_some_and(|digits| {
        [0, 8].contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

impl Style {
    fn apply(self, text: &str, found: &[Found]) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for Found { range, .. } in found.iter().filter(|secret| secret.certainty >= self.least) {
            if range.start < done {
                done = done.max(range.end);
                continue;
            }
            let secret = &text[range.clone()];
            masked += &text[done..range.start];
            masked += &if is_mask(secret) { secret.to_owned() } else { (self.mask)(secret) };
            done = range.end;
        }
        masked + &text[done..]
    }

    fn line(self, line: &str) -> String {
        settled(line, |line| self.apply(line, &finding::in_line(line)))
    }

    fn words(self, words: &[String]) -> Vec<String> {
        let found = finding::in_words(words);
        words.iter().zip(found).map(|(word, found)| self.apply(word, &found)).collect()
    }
}

/// Masks `text` until it changes no more. A mask can change where the next value seems to end, and
/// stored text is masked again when it is read, which must leave it as it is.
fn settled(text: &str, mask: impl Fn(&str) -> String) -> String {
    const MAX_ROUNDS: usize = 8;
    let mut text = text.to_owned();
    for _ in 0..MAX_ROUNDS {
        let masked = mask(&text);
        if masked == text {
            break;
        }
        text = masked;
    }
    text
}

pub fn has_mask(text: &str) -> bool {
    text.contains(MASK)
}

/// For any text that may quote a command: a message, or a cell of a user's table.
pub fn mask_text(text: &str) -> String {
    TEXT.line(text)
}

/// The words of a command that [`shown`] wrote. They tell exactly where a value ends.
fn exact_words(command: &str) -> Option<Vec<String>> {
    shlex::split(command).filter(|words| shown(words) == command)
}

/// A shorter secret, or a shorter number, could also be a part of a program's results.
const DISTINCTIVE_BYTES: usize = 4;
const DISTINCTIVE_DIGITS: usize = 8;

/// The secrets of one command.
pub struct Secrets {
    /// Each text that shows a secret where a program repeats it, with its replacement.
    pub replacements: Vec<(String, String)>,
    /// The secrets that parameters have put there, under whatever name. The longest is first.
    of_parameters: Vec<String>,
}

impl Secrets {
    /// `parameters` are filled in already.
    pub fn of(command: &str, parameters: &BTreeMap<String, String>) -> Self {
        let (texts, found) = match exact_words(command) {
            Some(words) => (words.clone(), finding::in_words(&words)),
            None => (vec![command.to_owned()], vec![finding::in_line(command)]),
        };
        let (mut clear, mut replacements) = (Vec::new(), Vec::new());
        for (position, (text, found)) in texts.iter().zip(found).enumerate() {
            for Found { range, certainty } in found {
                let secret = &text[range.clone()];
                let name = match range.start {
                    0 => format!("{} ", texts[position.saturating_sub(1)]),
                    start => last_word(&text[..start]).to_owned(),
                };
                replacements.push((format!("{name}{secret}"), format!("{name}{MASK}")));
                clear.extend((certainty == Certainty::Clear && !is_mask(secret)).then_some(secret));
            }
        }
        let secret_parameters = parameters.iter().filter(|(name, value)| {
            clear.contains(&value.as_str())
                || certainty(name, value) == Some(Certainty::Clear) && !is_mask(value)
        });
        let mut of_parameters = secret_parameters.map(|(_, value)| value.clone()).collect_vec();
        of_parameters.retain(|value| !value.is_empty());
        of_parameters.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let clear = clear.into_iter().chain(of_parameters.iter().map(String::as_str));
        let distinctive = clear.filter(|secret| is_distinctive(secret));
        replacements.extend(distinctive.map(|secret| (secret.to_owned(), MASK.to_owned())));
        Self { replacements, of_parameters }
    }

    pub fn mask_parameter(&self, value: &str) -> String {
        match self.of_parameters.iter().any(|secret| secret == value) {
            true => distinct_mask(value),
            false => NAME.line(value),
        }
    }

    pub fn mask_command(&self, command: &str) -> String {
        self.mask(command, COMMAND)
    }

    /// Two commands stay different if only their secrets differ.
    pub fn mask_compared_command(&self, command: &str) -> String {
        self.mask(command, COMPARED_COMMAND)
    }

    /// For a command that names a config.
    pub fn mask_name(&self, command: &str) -> String {
        self.mask(command, NAME)
    }

    fn mask(&self, command: &str, style: Style) -> String {
        let without_parameters = |text: &str| {
            let replace =
                |text: String, secret: &String| text.replace(secret, &(style.mask)(secret));
            let distinctive = self.of_parameters.iter().filter(|secret| is_distinctive(secret));
            match self.of_parameters.iter().any(|secret| secret == text) {
                true => (style.mask)(text),
                false => distinctive.fold(text.to_owned(), replace),
            }
        };
        settled(command, |command| match exact_words(command) {
            Some(words) => shown(
                &style.words(&words.iter().map(|word| without_parameters(word)).collect_vec()),
            ),
            None => style.line(&without_parameters(command)),
        })
    }
}

fn is_distinctive(secret: &str) -> bool {
    secret.len()
        >= if secret.parse::<f64>().is_ok() { DISTINCTIVE_DIGITS } else { DISTINCTIVE_BYTES }
}

/// With the spaces after it.
fn last_word(text: &str) -> &str {
    &text[text.trim_end().rfind(' ').map_or(0, |space| space + 1)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(command: &str) -> String {
        Secrets::of(command, &BTreeMap::new()).mask_command(command)
    }

    #[test]
    fn a_line_loses_its_secrets_and_nothing_else() {
        for (line, expected) in [
            ("PGPASSWORD=a1 psql -h db", "PGPASSWORD=*** psql -h db"),
            ("x --api-key k3y --seed 1", "x --api-key *** --seed 1"),
            ("x -Dspring.dbPassword=\"a b\" -v", "x -Dspring.dbPassword=\"***\" -v"),
            ("env 'DB_PASS=a b' x", "env 'DB_PASS=***' x"),
            ("sh -c 'TOKEN=abcd ./x a'", "sh -c 'TOKEN=*** ./x a'"),
            ("sh -c './x --token abcd'", "sh -c './x --token ***'"),
            ("x --password=it's -v", "x --password=*** -v"),
            ("x pg://me:p@ss/w@host/db a", "x pg://me:***@host/db a"),
            ("x redis://:abcd@host", "x redis://:***@host"),
            ("x https://ghp_0123456789abcdef@host/a", "x https://***@host/a"),
            ("x https://host/a?n=1&access_token=ab", "x https://host/a?n=1&access_token=***"),
            ("x -H \"Authorization: Bearer ab.cd\" u", "x -H \"Authorization: Bearer ***\" u"),
            ("x --opt=password=ab u", "x --opt=password=*** u"),
            ("x {'api_key':'a1'}", "x {'api_key':'***'}"),
            (r#"{"token":"abc","password": "d"}"#, r#"{"token":"***","password": "***"}"#),
            ("host=h password = a1 db=b", "host=h password = *** db=b"),
            ("x --password \\\n  a1 b", "x --password \\\n  *** b"),
            ("x https://a1b2c3d4e5f6:x-oauth@h/", "x https://***:***@h/"),
            ("x https://a1b2c3d4e5f6:@h/", "x https://***:@h/"),
            ("SSHPASS=abcd API_TOKEN_PROD=efgh x", "SSHPASS=*** API_TOKEN_PROD=*** x"),
            (r#"export "DB_PASSWORD=a b"; x "$0""#, r#"export "DB_PASSWORD=***"; x "$0""#),
            (r#"x --db "h=1 password=ab" "$0""#, r#"x --db "h=1 password=***" "$0""#),
            ("x {\"secret\": \"a b\" }", "x {\"secret\": \"***\" }"),
        ] {
            assert_eq!(COMMAND.line(line), expected);
            assert_eq!(COMMAND.line(expected), expected);
        }
        for harmless in [
            "x --max-tokens 10 --password-file p.txt --no-password a --keys=3 --passes 2",
            "x --ask-password --verbose http://host:80/a@b ssh://git@host Lexer::token::get",
            "x --multi-pass --threads=4 --pass -t1 --llvm-pass=licm --sort-key time --auth none",
            "x --max-token 4096 ms_per_token=3.5 --key=2 BYPASS=cache",
        ] {
            assert_eq!(masked(harmless), harmless);
        }
    }

    #[test]
    fn a_value_in_a_word_ends_with_the_word() {
        let words = ["env", "A_SECRET=a 'b\" $c", "x", "--pass", "d e", "sh", "-c", "TOKEN=f ./y"];
        assert_eq!(
            masked(&shown(&words.map(String::from))),
            "env 'A_SECRET=***' x --pass '***' sh -c 'TOKEN=*** ./y'"
        );
    }

    #[test]
    fn names_keep_what_may_be_a_setting_and_stay_apart() {
        let name = |command: &str| Secrets::of(command, &BTreeMap::new()).mask_name(command);
        for kept in ["sort --key=2", "opt --pass=inline", "x --use-token 1", "x --token=word"] {
            assert_eq!(name(kept), kept);
        }
        let [first, second] = ["x --pass=hunter2", "x --pass=hunter3"].map(name);
        assert!(first != second && !first.contains("hunter") && name(&first) == first, "{first}");
    }

    #[test]
    fn masking_any_text_again_changes_nothing() {
        let pieces =
            ["token", "=", ": ", "'", "\"", "\\", " ", "--key", "é", "://", "@", ":", "-c "];
        for text in (0..4).map(|_| pieces).multi_cartesian_product().map(|parts| parts.concat()) {
            for text in
                [format!("{text}abcd1"), format!("'token={text}"), format!("x://a:{text}@h")]
            {
                assert_eq!(masked(&masked(&text)), masked(&text), "{text}");
            }
        }
    }
}
