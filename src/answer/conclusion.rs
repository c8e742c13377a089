//! What an answer shows: a short headline, a few figures and a next step.

use serde::{Deserialize, Serialize};

/// A name between backticks counts as one word.
pub const MAX_HEADLINE_WORDS: usize = 15;

/// In all its texts, backticks enclose names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conclusion {
    /// It makes one claim, and has no full stop.
    pub headline: String,
    pub figures: Vec<Figure>,
    pub next: Option<String>,
    /// The same step for a reader of the page, if `next` names a flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_on_page: Option<String>,
}

/// A next step that a command gives as a flag, and the page as one of its controls.
pub struct Step {
    pub in_command: &'static str,
    pub on_page: &'static str,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    pub text: String,
}

impl Figure {
    pub fn new(label: impl ToString, text: impl ToString) -> Self {
        Self { label: label.to_string(), text: text.to_string() }
    }
}

impl Conclusion {
    pub fn new(headline: impl Into<String>) -> Self {
        let headline = headline.into();
        debug_assert!(words(&headline) <= MAX_HEADLINE_WORDS, "too long: {headline}");
        Self { headline, ..Self::default() }
    }

    pub fn figure(self, label: impl ToString, text: impl ToString) -> Self {
        self.figures([Figure::new(label, text)])
    }

    pub fn figures(mut self, figures: impl IntoIterator<Item = Figure>) -> Self {
        self.figures.extend(figures);
        self
    }

    /// There is one next step, so the first that is given stays.
    pub fn next(self, step: impl Into<String>) -> Self {
        self.next_if_any(Some(step.into()))
    }

    pub fn step(self, Step { in_command, on_page }: Step) -> Self {
        match self.next {
            Some(_) => self,
            None => Self { next_on_page: Some(on_page.into()), ..self.next(in_command) },
        }
    }

    pub fn next_if_any(self, step: Option<String>) -> Self {
        Self { next: self.next.or(step), ..self }
    }

    /// Keeps this headline and next step, and makes figures of the rest of `lesser`.
    pub fn before(self, lesser: Self) -> Self {
        self.figure("otherwise", lesser.headline).figures(lesser.figures)
    }

    /// The label and the text of each line below the headline.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &str)> {
        let figures = self.figures.iter().map(|figure| (&*figure.label, &*figure.text));
        figures.chain(self.next.as_deref().map(|step| ("next", step)))
    }
}

/// A name may hold backticks itself, so everything from the first to the last counts as one word if
/// they do not pair up.
fn words(headline: &str) -> usize {
    let pieces: Vec<&str> = headline.split('`').collect();
    let outside: Vec<&str> = match pieces[..] {
        [first, .., last] if pieces.len().is_multiple_of(2) => vec![first, last],
        _ => pieces.into_iter().step_by(2).collect(),
    };
    outside.join("name").split_whitespace().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_word() {
        assert_eq!(words("`sort -n` is faster than `sort -g -s`"), 5);
        assert_eq!(words("on `a ` b c`: none"), 3);
    }
}
