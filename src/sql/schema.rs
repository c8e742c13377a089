//! The public views and tables, described for users.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::tables::COMPUTED_TABLES;
use super::tables::table::Declaration;
use crate::answer::Style::Plain;
use crate::answer::{Columns, Style, Type};
use crate::columns;

/// The tables with a column for each feature, which are made when a statement reads them.
pub const WIDE_TABLES: [&str; 2] = ["instances", "campaign"];

#[derive(Debug, Deserialize)]
pub struct ViewColumn {
    pub view: String,
    pub column: String,
    pub r#type: Type,
    meaning: String,
}

/// The columns of the stored views, view by view.
pub fn view_columns() -> Vec<ViewColumn> {
    let mut reader =
        csv::Reader::from_reader(include_str!("../../queries/views/columns.csv").as_bytes());
    reader.deserialize().collect::<Result<_, _>>().expect("the tests read every description")
}

/// One column of a stored view, or all columns of a table that only `query` and `shell` have.
pub struct Description {
    pub view: String,
    pub column: String,
    /// Only for a single column.
    pub r#type: Option<String>,
    pub meaning: String,
}

pub const DESCRIPTION_COLUMNS: Columns<Description, Style> = columns! { |description|
    view: Plain = description.view,
    column: Plain = description.column,
    type: Plain = description.r#type.unwrap_or_default(),
    meaning: Plain = description.meaning,
};

/// What `schema` prints.
pub fn describe() -> Vec<Description> {
    let stored = view_columns().into_iter().map(|ViewColumn { view, column, r#type, meaning }| {
        Description { view, column, r#type: Some(format!("{type:?}").to_lowercase()), meaning }
    });
    let table = |view: &str, columns: &str, meaning: &str| Description {
        view: view.into(),
        column: columns.into(),
        r#type: None,
        meaning: format!("Only in `query` and `shell`{meaning}"),
    };
    let wide = [
        table("instances", "instance, ...", ": one typed column per feature."),
        table(
            "campaign",
            "run_id, ...",
            ": the columns of `runs`, then a typed column per tag, feature and whole-run metric. A name that two of those have gets its kind, as in `nodes (tag)`.",
        ),
    ];
    let computed = declarations().map(|declared| {
        let name = match declared.arguments {
            [] => declared.name.to_owned(),
            arguments => format!("{}({})", declared.name, arguments.join(", ")),
        };
        table(&name, &declared.column_names().join(", "), &format!(". {}", declared.about))
    });
    stored.chain(wide).chain(computed).collect()
}

fn declarations() -> impl Iterator<Item = Declaration> {
    COMPUTED_TABLES.iter().map(|table| table.declaration())
}

pub fn table_names() -> Vec<String> {
    let others = declarations().map(|declared| declared.name).chain(WIDE_TABLES).map(str::to_owned);
    view_columns().into_iter().map(|column| column.view).dedup().chain(others).collect()
}

pub fn column_names() -> Vec<String> {
    let computed = declarations().flat_map(|declared| declared.column_names()).map(str::to_owned);
    view_columns().into_iter().map(|column| column.column).chain(computed).unique().collect()
}

/// What the stored views hold under the name of a column.
pub fn type_of(column: &str) -> Type {
    static COLUMNS: LazyLock<Vec<ViewColumn>> = LazyLock::new(view_columns);
    COLUMNS.iter().find(|known| known.column == column).map_or(Type::Any, |known| known.r#type)
}
