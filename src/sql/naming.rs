//! Gives the tables of one statement the same names for functions and modules. Otherwise a join on
//! those names would lose rows.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::outline::{self, Outline};
use super::scope::Scope;
use super::tokens::Tokens;
use super::{question_tables, schema, views};
use crate::analysis::notes::Note;
use crate::analysis::source::Source;
use crate::analysis::source::groups::By;
use crate::store::database::Database;

/// The flags that give one table other runs than the statement has.
const NARROWING_FLAGS: [&str; 2] = ["--config", "--where"];

/// What a question or a helper table does with the names of functions, if no `--by` is given.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    /// It only takes a name as an argument, in any of its spellings.
    Takes,
    /// It lists names, and folds the variants that never share a run.
    Lists,
    /// It lists names as `--by name` does.
    Folds,
}

fn naming_of(table: &str) -> Option<Naming> {
    let declared = schema::declaration_of(table)?;
    if question_tables::grouped_by_name().any(|name| name == table) {
        Some(Naming::Folds)
    } else if declared
        .column_names()
        .any(|column| ["function", "module", "stack"].contains(&column))
    {
        Some(Naming::Lists)
    } else {
        declared.arguments.contains(&"function").then_some(Naming::Takes)
    }
}

/// The names that all tables of a statement must have.
pub enum CommonNames {
    Folded,
    OfView(String),
}

impl CommonNames {
    pub fn by(&self) -> By {
        match self {
            Self::Folded => By::Name,
            Self::OfView(_) => By::Function,
        }
    }

    /// The user gave no `--by`, so no note may say that it had no effect.
    pub fn explain_in(self, notes: &mut Vec<Note>) {
        notes.retain(|note| !matches!(note, Note::FlagNotTaken { is_by: true, .. }));
        notes.push(match self {
            Self::Folded => Note::AllNamesFolded,
            Self::OfView(view) => Note::NamesOfView(view),
        });
    }
}

fn has_variants(source: &Source) -> Result<bool> {
    Ok(!source.snapshot.variants()?.is_empty())
}

/// `None` if the tables agree anyway, or if the user has chosen a grouping.
pub fn common_names(
    sql: &str,
    tokens: &Tokens,
    scope: &mut Scope,
    database: &Database,
) -> Result<Option<CommonNames>> {
    let is_narrowed = NARROWING_FLAGS.iter().any(|flag| tokens.has_name(flag));
    // Most statements need not be parsed.
    let may_disagree = is_narrowed
        || views::may_read_numbers(tokens)
        || question_tables::grouped_by_name().any(|table| tokens.has_table(table));
    if scope.has_by() || !may_disagree {
        return Ok(None);
    }
    let Outline { tables, view_with_used_names, .. } = outline::of(sql);
    let named = tables.iter().filter_map(|table| Some((naming_of(table)?, table))).collect_vec();
    let find = |wanted| named.iter().find(|(naming, _)| *naming == wanted).map(|(_, table)| table);
    // Each selection of runs would fold the variants in its own way.
    let has_several_selections = is_narrowed
        && (named.len() > 1 || !NARROWING_FLAGS.iter().all(|flag| tokens.has_one_value_for(flag)));
    Ok(match (view_with_used_names, find(Naming::Folds)) {
        (Some(view), Some(comparison)) if scope.selection(database)?.source.folds_variants()? => {
            bail!(
                "`{view}` and `{comparison}` have different names for some functions, so a join would lose them\n  \
             cause: the builds differ in the names of clones or libraries, which only `{comparison}` folds\n  \
             fix: use `top` or `instance_shares` in place of `{view}`; or add --by function, which shows those functions as `gone` and `new`"
            )
        }
        (Some(view), Some(_)) => Some(CommonNames::OfView(view)),
        (Some(_), None) if find(Naming::Lists).is_none() => None,
        (Some(view), None) => {
            let source = &scope.selection(database)?.source;
            // A table with fewer runs may fold variants that all the runs together keep apart.
            let differs =
                if is_narrowed { has_variants(source)? } else { source.folds_variants()? };
            differs.then_some(CommonNames::OfView(view))
        }
        (None, Some(_)) => {
            named.iter().any(|(naming, _)| *naming != Naming::Folds).then_some(CommonNames::Folded)
        }
        (None, None) => {
            let differs = has_several_selections
                && !named.is_empty()
                && has_variants(&scope.selection(database)?.source)?;
            differs.then_some(CommonNames::Folded)
        }
    })
}
