//! Writes a condition again, with each use of a column as its number or as its text.
//!
//! The parser keeps the user's parentheses. Each part is replaced by one with the same operator or
//! by one that binds tighter, so no others are needed.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail};
use itertools::Itertools;
use sqlite3_parser::ast::fmt::ToTokens;
use sqlite3_parser::ast::{Cmd, Expr, OneSelect, Operator, Select, Stmt, UnaryOperator};
use sqlite3_parser::lexer::sql::Parser;
use sqlite3_parser::{Bump, FallibleIterator};

use super::operands::{
    Function, Need, ORDERED, Operand, Scope, UNORDERED, function, is_cast_to_text, is_coalesce,
    number_literal,
};
use super::run_table::{NUMBER_FUNCTION, mixed_column, number_column, text_column};
use crate::sql::columns::{Column, Kind};

pub struct Translated {
    pub sql: String,
    /// The same, where `/` keeps the remainder of whole numbers.
    pub with_exact_division: String,
    /// By position, the columns that are used as numbers, and whether their order matters.
    pub numeric_uses: BTreeMap<usize, bool>,
}

/// SQLite has accepted `condition`, which limits its depth.
pub fn translate(condition: &str, columns: &[Column]) -> Result<Translated> {
    let (arena, statement) = (Bump::new(), format!("SELECT 1 WHERE (\n{condition}\n)"));
    if let Some(Cmd::Stmt(Stmt::Select(select))) =
        Parser::new(&arena, statement.as_bytes()).next()?
        && let Select { with: None, body, order_by: None, limit: None } = select
        && let OneSelect::Select { where_clause, group_by: None, .. } = &body.select
        && let (Some(expression @ Expr::Parenthesized(_)), None) = (where_clause, &body.compounds)
    {
        let scope = Scope { columns, is_in_subquery: false };
        let mut translator =
            Translator { scope, numeric_uses: BTreeMap::new(), divides_exactly: false };
        let sql = translator.write(expression, UNORDERED);
        translator.divides_exactly = true;
        let with_exact_division = translator.write(expression, UNORDERED);
        return Ok(Translated { sql, with_exact_division, numeric_uses: translator.numeric_uses });
    }
    bail!("its parentheses do not match")
}

/// A part of a statement as SQL.
fn verbatim(part: &impl ToTokens) -> String {
    fmt::from_fn(|formatter| part.to_fmt(formatter)).to_string()
}

fn clause<T: ToTokens>(keyword: &str, parts: Option<&[T]>) -> String {
    parts.map_or(String::new(), |parts| {
        format!(" {keyword} {}", parts.iter().map(verbatim).join(", "))
    })
}

struct Translator<'c> {
    scope: Scope<'c>,
    numeric_uses: BTreeMap<usize, bool>,
    divides_exactly: bool,
}

impl Translator<'_> {
    fn write(&mut self, expression: &Expr<'_>, need: Need) -> String {
        if let Some(position) = self.scope.column(expression) {
            return self.column(position, need).unwrap_or_else(|| expression.to_string());
        }
        match (expression, number_literal(expression)) {
            (_, Some(digits)) if need == Need::Text => format!("'{digits}'"),
            (Expr::Parenthesized(inner), _) => {
                let passes_need = inner.len() == 1 || need == Need::NumberOrText;
                let need = if passes_need { need } else { Need::Anything };
                format!("({})", self.list(inner.iter(), need))
            }
            (Expr::Collate(inner, collation), _) => {
                format!("{} COLLATE {collation}", self.write(inner, need))
            }
            (Expr::Unary(UnaryOperator::Positive, inner), _) => {
                format!("+ {}", self.write(inner, need))
            }
            (Expr::Case { base, when_then_pairs, else_expr }, _) => {
                let mut sql = "CASE".to_owned();
                for (when, then) in *when_then_pairs {
                    let test = match base {
                        Some(base) => {
                            let need = self.scope.equality([base, when]);
                            format!("({}) = ({})", self.write(base, need), self.write(when, need))
                        }
                        None => self.write(when, UNORDERED),
                    };
                    sql += &format!(" WHEN {test} THEN {}", self.write(then, need));
                }
                sql + &else_expr
                    .map_or(String::new(), |other| format!(" ELSE {}", self.write(other, need)))
                    + " END"
            }
            // A word is no missing value, so it does not give way to the next argument.
            (Expr::FunctionCall { name, args: Some(arguments), .. }, _)
                if matches!(need, Need::Number { .. }) && is_coalesce(name.0) =>
            {
                let branch = |argument| {
                    let (text, number) =
                        (self.write(argument, Need::Text), self.write(argument, need));
                    format!(" WHEN ({text}) NOTNULL THEN {number}")
                };
                format!("CASE{} END", arguments.iter().map(branch).join(""))
            }
            (Expr::FunctionCall { name, args: Some(arguments), .. }, _)
                if let Function::Chooses(first) = function(name.0) =>
            {
                let argument = |(position, argument)| {
                    self.write(argument, if position < first { UNORDERED } else { need })
                };
                format!("{}({})", name.0, arguments.iter().enumerate().map(argument).join(", "))
            }
            _ => {
                let sql = self.compute(expression);
                let is_number = [Operand::NumberLiteral, Operand::ComputedNumber, Operand::Null]
                    .contains(&self.scope.operand(expression));
                if matches!(need, Need::Number { .. }) && !is_number {
                    format!("{NUMBER_FUNCTION}({sql})")
                } else {
                    sql
                }
            }
        }
    }

    /// None where the column under its own name will do.
    fn column(&mut self, position: usize, need: Need) -> Option<String> {
        match need {
            _ if self.scope.columns[position].kind == Kind::Metric => None,
            Need::Number { is_ordered } => {
                *self.numeric_uses.entry(position).or_default() |= is_ordered;
                Some(number_column(position))
            }
            Need::Text => Some(text_column(position)),
            Need::NumberOrText => Some(mixed_column(position)),
            Need::Anything => None,
        }
    }

    fn list<'e, 'b: 'e>(
        &mut self,
        expressions: impl Iterator<Item = &'e Expr<'b>>,
        need: Need,
    ) -> String {
        expressions.map(|expression| self.write(expression, need)).join(", ")
    }

    /// For an expression whose operands do not depend on what is needed of it.
    fn compute(&mut self, expression: &Expr<'_>) -> String {
        let negation = |not: &bool| if *not { "NOT " } else { "" };
        match expression {
            Expr::Binary(left, operator, right) => {
                use Operator::*;
                let need = match operator {
                    Equals | NotEquals | Is | IsNot => Some(self.scope.equality([left, right])),
                    Less | LessEquals | Greater | GreaterEquals => {
                        Some(self.scope.order([*left, *right]))
                    }
                    And | Or => Some(UNORDERED),
                    Concat | ArrowRight | ArrowRightShift => None,
                    _ => Some(ORDERED),
                };
                let [left, right] = [left, right].map(|side| match need {
                    Some(need) => self.write(side, need),
                    None => self.text_argument(side),
                });
                let as_real =
                    if self.divides_exactly && *operator == Divide { " * 1.0" } else { "" };
                format!("{left}{as_real} {} {right}", verbatim(operator))
            }
            Expr::Unary(operator, inner) => {
                format!("{} {}", verbatim(operator), self.write(inner, UNORDERED))
            }
            Expr::Between { lhs, not, start, end } => {
                let need = self.scope.order([*lhs, *start, *end]);
                let [value, start, end] = [lhs, start, end].map(|part| self.write(part, need));
                format!("{value} {}BETWEEN {start} AND {end}", negation(not))
            }
            Expr::InList { lhs, not, rhs: Some(items @ [_, ..]) } => {
                let scope = self.scope;
                let tests =
                    [UNORDERED, Need::Text, Need::NumberOrText].into_iter().filter_map(|need| {
                        let alike = items.iter().filter(|item| scope.equality([lhs, item]) == need);
                        let alike = Some(self.list(alike, need)).filter(|list| !list.is_empty())?;
                        Some(format!("{} IN ({alike})", self.write(lhs, need)))
                    });
                format!("({}({}))", negation(not), tests.collect_vec().join(" OR "))
            }
            Expr::InSelect { lhs, not, rhs } => {
                let value = self.write(lhs, Need::NumberOrText);
                format!("{value} {}IN ({})", negation(not), self.subquery(rhs))
            }
            Expr::Like { lhs, not, op, rhs, escape } => {
                let escape =
                    escape.map_or(String::new(), |character| format!(" ESCAPE {character}"));
                let [text, pattern] = [lhs, rhs].map(|side| self.text_argument(side));
                format!("{text} {}{} {pattern}{escape}", negation(not), verbatim(op))
            }
            Expr::IsNull(inner) => format!("{} ISNULL", self.write(inner, Need::Text)),
            Expr::NotNull(inner) => format!("{} NOTNULL", self.write(inner, Need::Text)),
            Expr::Cast { expr, type_name: Some(type_name) } => {
                let value = match self.scope.operand(expr) {
                    _ if is_cast_to_text(Some(type_name)) => self.text_argument(expr),
                    // SQLite would turn a word into 0.
                    Operand::NumericColumn | Operand::TextColumn => {
                        format!("iif({0} GLOB '[-+.0-9]*', {0}, NULL)", self.text_argument(expr))
                    }
                    _ => self.write(expr, Need::Anything),
                };
                format!("CAST({value} AS {})", verbatim(type_name))
            }
            Expr::FunctionCall {
                name,
                args: Some(arguments),
                distinctness: None,
                order_by: None,
                filter_over: None,
            } => {
                let arguments = match function(name.0) {
                    Function::OfText { .. } => {
                        arguments.iter().map(|argument| self.text_argument(argument)).join(", ")
                    }
                    Function::OfNumbers => self.list(arguments.iter(), ORDERED),
                    Function::Extreme => self.list(arguments.iter(), self.scope.order(*arguments)),
                    _ => self.list(arguments.iter(), Need::Anything),
                };
                format!("{}({arguments})", name.0)
            }
            Expr::Exists(select) => format!("EXISTS ({})", self.subquery(select)),
            Expr::Subquery(select) => format!("({})", self.subquery(select)),
            other => other.to_string(),
        }
    }

    /// A number stays one here, as the length in `substr` must.
    fn text_argument(&mut self, expression: &Expr<'_>) -> String {
        number_literal(expression).unwrap_or_else(|| self.write(expression, Need::Text))
    }

    /// Text is NULL in the numeric comparisons of its WHERE and HAVING too.
    fn subquery(&mut self, select: &Select<'_>) -> String {
        let outer_scope = self.scope;
        self.scope.is_in_subquery = true;
        let mut sql = select.with.as_ref().map_or(String::new(), |with| verbatim(with) + " ");
        sql += &self.one_select(&select.body.select);
        for compound in select.body.compounds.iter().flatten() {
            sql += &format!(" {} {}", compound.operator, self.one_select(&compound.select));
        }
        self.scope = outer_scope;
        sql + &clause("ORDER BY", select.order_by)
            + &select.limit.map_or(String::new(), |limit| format!(" {}", verbatim(limit)))
    }

    fn one_select(&mut self, select: &OneSelect<'_>) -> String {
        let OneSelect::Select {
            distinctness,
            columns,
            from,
            where_clause,
            group_by,
            having,
            window_clause,
        } = select
        else {
            return verbatim(select);
        };
        let mut test = |keyword: &str, condition: &Option<&Expr<'_>>| {
            condition.map_or(String::new(), |condition| {
                format!(" {keyword} {}", self.write(condition, UNORDERED))
            })
        };
        [
            clause(
                &format!("SELECT {}", distinctness.as_ref().map(verbatim).unwrap_or_default()),
                Some(columns),
            ),
            clause("FROM", from.as_ref().map(std::slice::from_ref)),
            test("WHERE", where_clause),
            clause("GROUP BY", *group_by),
            test("HAVING", having),
            clause("WINDOW", *window_clause),
        ]
        .concat()
    }
}
