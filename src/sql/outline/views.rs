//! Finds out whether a statement uses the names of functions that a stored view has.

use sqlite3_parser::ast::{Expr, JoinConstraint, ResultColumn};

use crate::sql::schema::{NAME_COLUMNS, has_stored_names};
use crate::sql::syntax::{folded, without_parentheses};

#[derive(Default)]
pub struct ViewsInReach {
    /// The name and the alias of each view with such names, the innermost last.
    views: Vec<(String, String)>,
    /// Where those of the innermost SELECT start.
    innermost: usize,
    pub with_used_names: Option<String>,
}

fn is_name_column(name: &str) -> bool {
    NAME_COLUMNS.contains(&&*folded(name))
}

impl ViewsInReach {
    /// Returns what `leave_select` needs.
    pub fn enter_select(&mut self) -> usize {
        std::mem::replace(&mut self.innermost, self.views.len())
    }

    pub fn leave_select(&mut self, outer: usize) {
        self.views.truncate(std::mem::replace(&mut self.innermost, outer));
    }

    pub fn add(&mut self, table: &str, alias: &str) {
        if has_stored_names(table) {
            self.views.push((table.to_owned(), alias.to_owned()));
        }
    }

    /// `is_of_innermost` says that it is a column of the innermost SELECT's tables.
    pub fn note_expression(&mut self, expression: &Expr<'_>, is_of_innermost: bool) {
        let first = if is_of_innermost { self.innermost } else { 0 };
        match without_parentheses(expression) {
            Expr::Id(name) if is_name_column(name.0) => self.note_use(first, None),
            Expr::Qualified(alias, name) | Expr::DoublyQualified(_, alias, name)
                if is_name_column(name.0) =>
            {
                self.note_use(first, Some(alias.0))
            }
            _ => {}
        }
    }

    pub fn note_result(&mut self, column: &ResultColumn<'_>) {
        match column {
            ResultColumn::Star => self.note_use(self.innermost, None),
            ResultColumn::TableStar(alias) => self.note_use(self.innermost, Some(alias.0)),
            ResultColumn::Expr(..) => {}
        }
    }

    pub fn note_join(&mut self, is_natural: bool, constraint: Option<&JoinConstraint<'_>>) {
        let is_on_names = match constraint {
            Some(JoinConstraint::Using(columns)) => {
                columns.iter().any(|name| is_name_column(name.0))
            }
            _ => is_natural,
        };
        if is_on_names {
            self.note_use(self.innermost, None);
        }
    }

    /// Of a view from position `first` on, with this alias or else with any.
    fn note_use(&mut self, first: usize, alias: Option<&str>) {
        let is_meant =
            |(_, known): &&(String, String)| alias.is_none_or(|alias| folded(alias) == *known);
        if let Some((view, _)) = self.views[first..].iter().rfind(is_meant) {
            self.with_used_names = Some(view.clone());
        }
    }
}
