//! Gives the tables of one statement the same names for functions and modules. Otherwise a join on
//! those names would lose rows.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::scope::Scope;
use super::tokens::Tokens;
use super::{outline, question_tables, schema};
use crate::analysis::notes::Note;
use crate::analysis::source::groups::By;
use crate::store::database::Database;

const NAME_COLUMNS: [&str; 2] = ["function", "module"];

/// How a table names functions if no `--by` is given.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    /// As the reports do.
    Stored,
    /// The same, but with the variants folded that never share a run.
    VariantsFolded,
    /// As with `--by name`.
    AllFolded,
}

/// `None` for a table without such names.
fn naming_of(table: &str) -> Option<Naming> {
    if !schema::columns_of(table).iter().any(|column| NAME_COLUMNS.contains(&column.as_str())) {
        None
    } else if schema::is_stored_view(table) {
        Some(Naming::Stored)
    } else if question_tables::default_grouping(table) == Some(By::Name) {
        Some(Naming::AllFolded)
    } else {
        Some(Naming::VariantsFolded)
    }
}

/// The `--by` that a statement without one needs, and a table whose own default is that.
pub struct CommonGrouping {
    pub by: By,
    table: String,
}

impl CommonGrouping {
    /// The user gave no `--by`, so no note may say that it had no effect.
    pub fn explain_in(self, notes: &mut Vec<Note>) {
        notes.retain(|note| !matches!(note, Note::FlagNotTaken { is_by: true, .. }));
        notes.push(Note::CommonGrouping { by: self.by.name(), table: self.table });
    }
}

/// `None` if the tables agree anyway, or if the user has chosen a grouping.
pub fn common_grouping(
    sql: &str,
    tokens: &Tokens,
    scope: &mut Scope,
    database: &Database,
) -> Result<Option<CommonGrouping>> {
    let uses_names =
        tokens.takes_all_columns() || NAME_COLUMNS.iter().any(|name| tokens.has_name(name));
    if scope.has_by() || !uses_names {
        return Ok(None);
    }
    // Most statements need not be parsed.
    let mentioned = schema::table_names().into_iter().filter(|table| tokens.has_table(table));
    if mentioned.filter_map(|table| naming_of(&table)).all_equal() {
        return Ok(None);
    }
    let tables = outline::of(sql).tables;
    let find = |naming| tables.iter().find(|table| naming_of(table) == Some(naming));
    let mut folds_variants = || scope.selection(database)?.source.folds_variants();
    let common = |by, table: &String| Some(CommonGrouping { by, table: table.clone() });
    Ok(match [Naming::Stored, Naming::VariantsFolded, Naming::AllFolded].map(find) {
        [None, Some(_), Some(comparison)] => common(By::Name, comparison),
        [Some(view), _, Some(comparison)] => {
            if folds_variants()? {
                bail!(
                    "`{view}` and `{comparison}` have different names for some functions, so a join would lose them\n  \
                     cause: the builds differ in the names of clones or libraries, which only `{comparison}` folds\n  \
                     fix: use `top` or `instance_shares` in place of `{view}`; or add --by function, which shows those functions as `gone` and `new`"
                );
            }
            common(By::Function, view)
        }
        [Some(view), Some(_), None] if folds_variants()? => common(By::Function, view),
        _ => None,
    })
}
