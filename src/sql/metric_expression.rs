//! Parses the expression of `--metric`, and has SQLite compute it.

use itertools::Itertools;
use rusqlite::{Connection, params_from_iter};
use sqlite3_parser::ast::{Expr, OneSelect, Operator, ResultColumn};
use sqlite3_parser::lexer::Scanner;
use sqlite3_parser::lexer::sql::{TokenType, Tokenizer};

use super::syntax::{all_parts, with_select, without_parentheses};
use super::tokens::unquoted;
use super::{errors, functions};
use crate::analysis::selection::expression::{Expression, Fault, MAX_BYTES};
use crate::answer::Cell;
use crate::store::quoted;

struct Compiled {
    /// To an empty database.
    connection: Connection,
    operands: Vec<String>,
    is_one_name: bool,
    /// Statements whose parameters are the operands.
    value: String,
    denominator: Option<String>,
}

pub fn parse(text: &str, names: &[String]) -> Result<Box<dyn Expression>, Fault> {
    if text.len() > MAX_BYTES {
        return Err(Fault::TooLong);
    }
    let sql = format!("({})", rewritten(text, names)?);
    let connection = Connection::open_in_memory().map_err(refused)?;
    functions::register(&connection).map_err(|error| Fault::Refused(error.to_string()))?;
    let tree = with_select(&format!("SELECT {sql}"), |select| match &select.body.select {
        OneSelect::Select { columns: [ResultColumn::Expr(expression, _)], .. } => {
            let is_one_name = matches!(without_parentheses(expression), Expr::Id(_));
            Some((operands(expression), is_one_name, divisors(expression)))
        }
        _ => None,
    });
    let (operands, is_one_name, divisors) =
        tree.flatten().ok_or_else(|| Fault::Syntax(String::new()))?;
    let columns =
        (1..).zip(&operands).map(|(number, name)| format!(", ?{number} AS {}", quoted(name)));
    let row = format!("(SELECT NULL{})", columns.format(""));
    // In WHERE, SQLite refuses an aggregate, which here would see only one run.
    connection.prepare(&format!("SELECT 1 FROM {row} WHERE {sql}")).map_err(refused)?;
    let denominator =
        (!divisors.is_empty()).then(|| format!("SELECT abs({}) FROM {row}", divisors.join(" * ")));
    let value = format!("SELECT {sql} FROM {row}");
    Ok(Box::new(Compiled { connection, operands, is_one_name, value, denominator }))
}

/// The value of `text` for one run. None if `text` is no expression, or has no value there.
pub fn compute(
    text: &str,
    names: &[String],
    value_of: &dyn Fn(&str) -> Option<f64>,
) -> Option<f64> {
    let expression = parse(text, names).ok()?;
    expression.value(&expression.operands().iter().map(|name| value_of(name)).collect_vec()).ok()?
}

fn refused(error: rusqlite::Error) -> Fault {
    Fault::Refused(errors::message(&error))
}

/// `text` with quotes around the `names` that need them, and with no division of integers.
fn rewritten(text: &str, names: &[String]) -> Result<String, Fault> {
    use TokenType::*;
    let (mut rest, mut tokens, mut depth) = (text.trim_start(), Vec::new(), 0usize);
    loop {
        if let Some(name) = unquoted_name(rest, names) {
            tokens.push(quoted(name));
            rest = rest[name.len()..].trim_start();
            continue;
        }
        let syntax_error = || Fault::Syntax(rest.to_owned());
        let scanned = Scanner::new(Tokenizer::new()).scan(rest.as_bytes());
        let (start, Some((_, kind)), end) = scanned.map_err(|_| syntax_error())? else { break };
        let token = &rest[start..end];
        match kind {
            TK_STRING | TK_BLOB => return Err(Fault::Text(token.to_owned())),
            TK_SELECT | TK_VALUES | TK_VARIABLE => return Err(Fault::NotOfOneRun),
            TK_DOT | TK_SEMI => return Err(syntax_error()),
            TK_LP => depth += 1,
            TK_RP => depth = depth.checked_sub(1).ok_or_else(syntax_error)?,
            _ => {}
        }
        tokens.push(if kind == TK_SLASH { "* 1.0 /" } else { token }.to_owned());
        rest = rest[end..].trim_start();
    }
    Ok(tokens.join(" "))
}

fn is_of_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The longest of `names` that `text` starts with, if SQL would split it, as it does `cache-misses`.
/// Where its parts are names too, SQL's reading stands.
fn unquoted_name<'n>(text: &str, names: &'n [String]) -> Option<&'n str> {
    let is_name = |word: &str| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    let starts_text = |name: &&String| {
        text.split_at_checked(name.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(name) && !rest.starts_with(is_of_word)
        })
    };
    let is_split = |name: &&String| {
        let mut words =
            name.split(|character| !is_of_word(character)).filter(|word| !word.is_empty());
        let is_sql = name.contains(['-', '+', '*', '/']) && words.all(is_name);
        name.starts_with(char::is_alphabetic) && !name.chars().all(is_of_word) && !is_sql
    };
    names
        .iter()
        .filter(starts_text)
        .filter(is_split)
        .max_by_key(|name| name.len())
        .map(|name| &**name)
}

fn operands(expression: &Expr<'_>) -> Vec<String> {
    let name = |part: &Expr<'_>| match part {
        Expr::Id(name) if !["true", "false"].contains(&&*name.0.to_lowercase()) => {
            Some(unquoted(name.0))
        }
        _ => None,
    };
    let names = all_parts(expression).into_iter().filter_map(name);
    names.unique_by(|name| name.to_ascii_lowercase()).collect()
}

/// What a product divides by, as SQL and without constants: `steps` in `elapsed / steps * 1e9`.
fn divisors(expression: &Expr<'_>) -> Vec<String> {
    match without_parentheses(expression) {
        Expr::Binary(left, Operator::Multiply, right) => [divisors(left), divisors(right)].concat(),
        Expr::Binary(left, Operator::Divide, right) => {
            let divisor = (!operands(right).is_empty()).then(|| format!("({right})"));
            divisors(left).into_iter().chain(divisor).collect()
        }
        _ => Vec::new(),
    }
}

impl Compiled {
    fn compute(&self, sql: &str, operands: &[Option<f64>]) -> Result<Option<f64>, Fault> {
        let mut statement = self.connection.prepare_cached(sql).map_err(refused)?;
        match statement.query_row(params_from_iter(operands), |row| row.get(0)).map_err(refused)? {
            Cell::Text(text) => Err(Fault::Text(text)),
            cell => Ok(cell.number().filter(|value| value.is_finite())),
        }
    }
}

impl Expression for Compiled {
    fn operands(&self) -> &[String] {
        &self.operands
    }

    fn is_one_name(&self) -> bool {
        self.is_one_name
    }

    fn value(&self, operands: &[Option<f64>]) -> Result<Option<f64>, Fault> {
        self.compute(&self.value, operands)
    }

    fn denominator(&self, operands: &[Option<f64>]) -> Result<Option<f64>, Fault> {
        self.denominator.as_ref().map_or(Ok(None), |sql| self.compute(sql, operands))
    }
}
