//! What a statement mentions, by its tokens. Comments and parts of longer words do not count.

use std::collections::HashSet;

use sqlite3_parser::lexer::Scanner;
use sqlite3_parser::lexer::sql::{TokenType, Tokenizer};

/// The columns of the views that hold names, which are text even where they look like numbers.
const NAME_COLUMNS: [&str; 8] =
    ["instance", "config", "repeat", "part", "text", "function", "module", "item"];

pub struct Tokens {
    all: Vec<(TokenType, String)>,
    /// In lower case and without quotes. Keywords count, since many can be names too.
    names: HashSet<String>,
}

/// A name or a string without its quotes.
pub fn unquoted(token: &str) -> String {
    match token.chars().next() {
        Some('[') => token[1..token.len() - 1].to_owned(),
        Some(quote @ ('"' | '`' | '\'')) => {
            token[1..token.len() - 1].replace(&format!("{quote}{quote}"), &quote.to_string())
        }
        _ => token.to_owned(),
    }
}

impl Tokens {
    /// It stops at a token that is not valid, which SQLite then reports.
    pub fn of(sql: &str) -> Self {
        let (mut scanner, mut all) = (Scanner::new(Tokenizer::new()), Vec::new());
        while let Ok((_, Some((text, kind)), _)) = scanner.scan(sql.as_bytes()) {
            all.push((kind, unquoted(&String::from_utf8_lossy(text))));
        }
        let names = all.iter().filter(|(kind, _)| *kind != TokenType::TK_STRING);
        Self { names: names.map(|(_, text)| text.to_ascii_lowercase()).collect(), all }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(&name.to_ascii_lowercase())
    }

    /// SQLite also takes a string for the name of a table.
    pub fn has_table(&self, name: &str) -> bool {
        self.all.iter().any(|(_, text)| text.eq_ignore_ascii_case(name))
    }

    /// Whether `column` is not named, or is named once as in `column = 'text'` or `column = :value`.
    pub fn has_one_value_for(&self, column: &str) -> bool {
        use TokenType::{TK_EQ, TK_STRING, TK_VARIABLE};
        let mut uses =
            (0..self.all.len()).filter(|at| self.all[*at].1.eq_ignore_ascii_case(column));
        let is_set = |at: usize| {
            matches!(self.all[at + 1..], [(TK_EQ, _), (TK_STRING | TK_VARIABLE, _), ..])
        };
        uses.next().is_none_or(is_set) && uses.next().is_none()
    }

    pub fn describes_a_table(&self) -> bool {
        let pragmas = ["table_info", "table_xinfo", "pragma_table_info", "pragma_table_xinfo"];
        pragmas.iter().any(|pragma| self.has_name(pragma))
    }

    /// Whether it may read columns that it does not name.
    pub fn takes_all_columns(&self) -> bool {
        use TokenType::{TK_ALL, TK_COMMA, TK_DISTINCT, TK_DOT, TK_SELECT, TK_STAR};
        let is_wildcard = |pair: &[(TokenType, String)]| {
            pair[1].0 == TK_STAR
                && [TK_SELECT, TK_DISTINCT, TK_ALL, TK_COMMA, TK_DOT].contains(&pair[0].0)
        };
        self.all.windows(2).any(is_wildcard) || self.has_name("natural") || self.describes_a_table()
    }

    /// Whether it tests `parameter` for equality with a column that holds names.
    pub fn compares_with_a_name(&self, parameter: &str) -> bool {
        use TokenType::{
            TK_COMMA, TK_DOT, TK_EQ, TK_IN, TK_IS, TK_LP, TK_NE, TK_NOT, TK_STRING, TK_VARIABLE,
        };
        let is_name = |(kind, text): &(TokenType, String)| {
            *kind != TK_STRING && NAME_COLUMNS.contains(&&*text.to_ascii_lowercase())
        };
        let is_equality =
            |token: &(TokenType, String)| [TK_EQ, TK_NE, TK_IS, TK_NOT].contains(&token.0);
        let is_compared = |position: usize| {
            let (mut before, mut after) = (&self.all[..position], &self.all[position + 1..]);
            while let [start @ .., _, (TK_COMMA, _)] = before {
                before = start;
            }
            let is_in_list = matches!(before, [.., (TK_IN, _), (TK_LP, _)]);
            let before =
                if is_in_list { &before[..before.len() - 2] } else { &self.all[..position] };
            let operators = before.iter().rev().take_while(|token| is_equality(token)).count();
            let follows_name = (is_in_list || operators > 0)
                && before.iter().nth_back(operators).is_some_and(is_name);
            let operators = after.iter().take_while(|token| is_equality(token)).count();
            after = &after[operators..];
            if let [_, (TK_DOT, _), rest @ ..] = after {
                after = rest;
            }
            follows_name || operators > 0 && after.first().is_some_and(is_name)
        };
        let is_parameter = |(kind, text): &(TokenType, String)| {
            *kind == TK_VARIABLE && text.get(1..) == Some(parameter)
        };
        (0..self.all.len())
            .any(|position| is_parameter(&self.all[position]) && is_compared(position))
    }
}
