//! Whether a comparison is one of numbers or of text. Its own operands decide that, and nothing else.

use sqlite3_parser::ast::{Expr, Literal, Operator, Type, UnaryOperator};

use crate::answer::Cell;
use crate::campaign::column_type::{ColumnType, number_in};
use crate::sql::columns::{Column, Kind};
use crate::sql::functions;
use crate::sql::tokens::unquoted;

/// What the place of an expression needs of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Text is NULL. The order of the numbers may matter, or only their equality.
    Number {
        is_ordered: bool,
    },
    /// As it was written.
    Text,
    /// A number where it is one, and else its text. It is for tests of equality with unknown values.
    NumberOrText,
    Anything,
}

pub const ORDERED: Need = Need::Number { is_ordered: true };
pub const UNORDERED: Need = Need::Number { is_ordered: false };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operand {
    Null,
    NumberLiteral,
    QuotedNumber,
    QuotedText,
    /// A subquery, a column of one, or a function that may give anything.
    Unknown,
    ComputedNumber,
    ComputedText,
    NumericColumn,
    TextColumn,
}

pub enum Function {
    /// It gives one of its arguments, from this position on. Those before are conditions.
    Chooses(usize),
    Extreme,
    OfNumbers,
    OfText {
        gives: Operand,
    },
    Other,
}

pub fn function(name: &str) -> Function {
    match &*unquoted(name).to_ascii_lowercase() {
        "coalesce" | "ifnull" | "nullif" => Function::Chooses(0),
        "iif" | "if" => Function::Chooses(1),
        "min" | "max" => Function::Extreme,
        "abs" | "round" | "sign" => Function::OfNumbers,
        "length" | "instr" | "like" | "glob" | "regexp" => {
            Function::OfText { gives: Operand::ComputedNumber }
        }
        "substr" | "substring" | "lower" | "upper" | "trim" | "ltrim" | "rtrim" | "replace"
        | "concat" | "concat_ws" => Function::OfText { gives: Operand::ComputedText },
        other if functions::is_mathematical(other) => Function::OfNumbers,
        _ => Function::Other,
    }
}

pub fn is_coalesce(name: &str) -> bool {
    ["coalesce", "ifnull"].contains(&&*unquoted(name).to_ascii_lowercase())
}

/// By SQLite's rules of affinity.
pub fn is_cast_to_text(type_name: Option<&Type<'_>>) -> bool {
    let name = type_name.map_or(String::new(), |type_name| type_name.name.to_ascii_uppercase());
    !name.contains("INT") && ["CHAR", "CLOB", "TEXT", "BLOB"].iter().any(|word| name.contains(word))
}

pub fn number_literal(expression: &Expr<'_>) -> Option<String> {
    match expression {
        Expr::Literal(Literal::Numeric(digits)) => Some((*digits).to_owned()),
        Expr::Unary(UnaryOperator::Negative, Expr::Literal(Literal::Numeric(digits))) => {
            Some(format!("-{digits}"))
        }
        _ => None,
    }
}

/// The columns that names mean at one place of a condition.
#[derive(Clone, Copy)]
pub struct Scope<'c> {
    pub columns: &'c [Column],
    /// A plain name may then be the subquery's own, and is left to SQLite.
    pub is_in_subquery: bool,
}

impl Scope<'_> {
    /// The position of the column that `expression` is the name of.
    pub fn column(&self, expression: &Expr<'_>) -> Option<usize> {
        let name = match expression {
            Expr::Id(name) if !self.is_in_subquery => name.0,
            Expr::Qualified(_, name) if !self.is_in_subquery => name.0,
            Expr::Parenthesized(inner) if inner.len() == 1 => return self.column(&inner[0]),
            _ => return None,
        };
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(&unquoted(name)))
    }

    pub fn operand(&self, expression: &Expr<'_>) -> Operand {
        if let Some(column) = self.column(expression).map(|position| &self.columns[position]) {
            return match (column.kind, column.column_type) {
                (Kind::Metric, _) => Operand::ComputedNumber,
                (_, ColumnType::Text) => Operand::TextColumn,
                _ => Operand::NumericColumn,
            };
        }
        // Of several values that may be chosen, a column tells more than the constant beside it.
        let chosen = |choices: &mut dyn Iterator<Item = &Expr<'_>>| {
            choices.map(|choice| self.operand(choice)).max().unwrap_or(Operand::Unknown)
        };
        match expression {
            _ if number_literal(expression).is_some() => Operand::NumberLiteral,
            Expr::Literal(Literal::Null) => Operand::Null,
            Expr::Literal(Literal::String(text)) if number_in(&unquoted(text)) != Cell::Null => {
                Operand::QuotedNumber
            }
            Expr::Literal(_) => Operand::QuotedText,
            Expr::Id(name) if ["true", "false"].contains(&&*name.0.to_ascii_lowercase()) => {
                Operand::ComputedNumber
            }
            Expr::Parenthesized(inner) if inner.len() == 1 => self.operand(&inner[0]),
            Expr::Collate(inner, _) | Expr::Unary(UnaryOperator::Positive, inner) => {
                self.operand(inner)
            }
            Expr::Binary(_, Operator::Concat, _) => Operand::ComputedText,
            Expr::Binary(_, Operator::ArrowRight | Operator::ArrowRightShift, _) => {
                Operand::Unknown
            }
            Expr::Cast { type_name, .. } if is_cast_to_text(type_name.as_ref()) => {
                Operand::ComputedText
            }
            Expr::Case { when_then_pairs, else_expr, .. } => {
                chosen(&mut when_then_pairs.iter().map(|(_, then)| then).chain(*else_expr))
            }
            Expr::FunctionCall { name, args, .. } => {
                let arguments = args.unwrap_or_default();
                match function(name.0) {
                    Function::Chooses(first) => chosen(&mut arguments.iter().skip(first)),
                    Function::Extreme if self.order(arguments) == ORDERED => {
                        Operand::ComputedNumber
                    }
                    Function::OfNumbers => Operand::ComputedNumber,
                    Function::OfText { gives } => gives,
                    Function::Extreme | Function::Other => Operand::Unknown,
                }
            }
            Expr::Binary(..)
            | Expr::Unary(..)
            | Expr::Cast { .. }
            | Expr::Between { .. }
            | Expr::Like { .. }
            | Expr::InList { .. }
            | Expr::InSelect { .. }
            | Expr::InTable { .. }
            | Expr::IsNull(_)
            | Expr::NotNull(_)
            | Expr::Exists(_) => Operand::ComputedNumber,
            _ => Operand::Unknown,
        }
    }

    pub fn equality(&self, sides: [&Expr<'_>; 2]) -> Need {
        use Operand::{ComputedNumber, NumberLiteral, NumericColumn, Unknown};
        let operands = sides.map(|side| self.operand(side));
        let are_numbers = operands.iter().all(|side| matches!(side, NumberLiteral | NumericColumn));
        if operands.contains(&Unknown) && !operands.into_iter().any(is_text) {
            return Need::NumberOrText;
        }
        if are_numbers || operands.contains(&ComputedNumber) { UNORDERED } else { Need::Text }
    }

    pub fn order<'e, 'b: 'e>(&self, sides: impl IntoIterator<Item = &'e Expr<'b>>) -> Need {
        use Operand::{ComputedNumber, NumberLiteral, NumericColumn, QuotedText};
        let operands: Vec<_> = sides.into_iter().map(|side| self.operand(side)).collect();
        if operands.contains(&QuotedText) {
            return Need::Text;
        }
        let is_number = |side| matches!(side, NumberLiteral | NumericColumn | ComputedNumber);
        if operands.into_iter().any(is_number) { ORDERED } else { Need::Anything }
    }
}

fn is_text(operand: Operand) -> bool {
    use Operand::{ComputedText, QuotedNumber, QuotedText, TextColumn};
    [QuotedNumber, QuotedText, ComputedText, TextColumn].contains(&operand)
}
