//! `--pattern`: takes names out of the end of a path.

use std::str::FromStr;

#[derive(Debug, Clone)]
pub struct Pattern {
    tokens: Vec<Token>,
}

#[derive(Debug, Clone, PartialEq)]
enum Token {
    Literal(char),
    Name(String),
    /// `*`
    WithinComponent,
    /// `**`
    Anything,
    /// `**/`, which may also be no folder at all.
    Folders,
}

type Names<'p> = Vec<(&'p str, &'p str)>;

const RESERVED: [&str; 4] = ["instance", "config", "repeat", "part"];
/// Matching tries every split, so its time is exponential in the number of wildcards.
const MAX_WILDCARDS: usize = 16;

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut tokens = Vec::new();
        let mut rest = text.trim_start_matches("./").trim_matches('/');
        while let Some(first) = rest.chars().next() {
            let (token, length) = match first {
                '*' if rest.starts_with("**/") => (Token::Folders, 3),
                '*' if rest.starts_with("**") => (Token::Anything, 2),
                '*' => (Token::WithinComponent, 1),
                '{' => {
                    let (name, _) = rest[1..].split_once('}').ok_or("a `{` is not closed")?;
                    let is_allowed =
                        |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
                    if name.is_empty() || !name.chars().all(is_allowed) {
                        return Err(format!(
                            "`{{{name}}}` is not a name; use letters, digits and `_`, as in {{instance}}"
                        ));
                    }
                    let reserved =
                        RESERVED.into_iter().find(|known| known.eq_ignore_ascii_case(name));
                    (Token::Name(reserved.unwrap_or(name).to_owned()), name.len() + 2)
                }
                '}' => return Err("a `}` has no `{`".into()),
                _ => (Token::Literal(first), first.len_utf8()),
            };
            tokens.push(token);
            rest = &rest[length..];
        }
        if tokens.iter().filter(|token| !matches!(token, Token::Literal(_))).count() > MAX_WILDCARDS
        {
            return Err(format!("it has more than {MAX_WILDCARDS} names and wildcards"));
        }
        Ok(Self { tokens })
    }
}

impl Pattern {
    pub fn has(&self, name: &str) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Name(other) if other == name))
    }

    pub fn has_tags(&self) -> bool {
        let is_tag = |name: &str| !RESERVED.contains(&name);
        self.tokens.iter().any(|token| matches!(token, Token::Name(name) if is_tag(name)))
    }

    /// The names that `path` gives. `**` makes several starts possible: then the match starts as
    /// near as it can to `below_root`, where the ingested folder ends.
    pub fn names_in<'p>(&'p self, path: &'p str, below_root: usize) -> Option<Names<'p>> {
        let starts: Vec<usize> = path.match_indices('/').map(|(slash, _)| slash + 1).collect();
        let (above, below) = starts.split_at(starts.partition_point(|&start| start < below_root));
        let (mut starts, mut names) = (below.iter().chain(above.iter().rev()), Vec::new());
        starts.any(|&start| matches(&self.tokens, &path[start..], &mut names)).then_some(names)
    }
}

fn matches<'p>(tokens: &'p [Token], text: &'p str, names: &mut Names<'p>) -> bool {
    let Some((token, later)) = tokens.split_first() else { return text.is_empty() };
    let component = text.find('/').unwrap_or(text.len());
    let ends = |most: usize| (0..=most).filter(move |&end| text.is_char_boundary(end));
    let starts_component = |&end: &usize| end == 0 || text[..end].ends_with('/');
    let mut rest_matches = |end: usize| matches(later, &text[end..], names);
    match token {
        Token::Literal(first) => text.starts_with(*first) && rest_matches(first.len_utf8()),
        // Trying the longest first leaves as little as possible to the names that follow.
        Token::WithinComponent => ends(component).rev().any(rest_matches),
        Token::Anything => ends(text.len()).rev().any(rest_matches),
        Token::Folders => ends(text.len()).rev().filter(starts_component).any(rest_matches),
        Token::Name(name) => ends(component).skip(1).any(|end| {
            if names.iter().any(|(earlier, value)| earlier == name && *value != &text[..end]) {
                return false;
            }
            names.push((name, &text[..end]));
            matches(later, &text[end..], names) || names.pop().is_none()
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(pattern: &str, path: &str) -> Option<String> {
        let pattern: Pattern = pattern.parse().unwrap();
        let found = pattern.names_in(path, "/runs/".len())?;
        Some(itertools::join(found.iter().map(|(name, value)| format!("{name}={value}")), " "))
    }

    #[test]
    fn names_take_as_little_as_they_can_of_whole_components() {
        assert_eq!(
            names("{instance}-t{threads}-*", "/runs/a-b-t8-x-y.csv").unwrap(),
            "instance=a-b threads=8"
        );
        assert_eq!(
            names("{config}/{instance}.csv", "/runs/a.csv").unwrap(),
            "config=runs instance=a"
        );
        assert_eq!(names("t{threads}.csv", "/runs/at8.csv"), None);
    }

    #[test]
    fn two_stars_cross_folders_below_the_ingested_one() {
        assert_eq!(names("{instance}/**/r.csv", "/runs/a/x/y/r.csv").unwrap(), "instance=a");
        assert_eq!(names("{instance}/**/r.csv", "/runs/a/r.csv").unwrap(), "instance=a");
    }

    #[test]
    fn a_repeated_name_has_one_value() {
        assert_eq!(
            names("{instance}/{instance}-*", "/runs/a-b/a-b-c").unwrap(),
            "instance=a-b instance=a-b"
        );
        assert_eq!(names("{instance}/{instance}-*", "/runs/a/b-c"), None);
    }
}
