//! The public views and tables, described for users.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::question_tables::{self, COMMON_FLAGS, QuestionTable};
use super::tables::COMPUTED_TABLES;
use super::tables::table::Declaration;
use crate::answer::Style::Plain;
use crate::answer::{Columns, Style, Type};
use crate::columns;

/// The tables with a column for each feature, which are made when a statement reads them.
pub const WIDE_TABLES: [&str; 2] = ["instances", "campaign"];
/// The columns that name a function.
pub const NAME_COLUMNS: [&str; 2] = ["function", "module"];

#[derive(Debug, Deserialize)]
pub struct ViewColumn {
    pub view: String,
    pub column: String,
    pub r#type: Type,
    meaning: String,
}

static STORED_COLUMNS: LazyLock<Vec<ViewColumn>> = LazyLock::new(view_columns);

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

/// What `schema` prints, in sections with their titles.
pub fn describe() -> [(&'static str, Vec<Description>); 4] {
    let stored = view_columns().into_iter().map(|ViewColumn { view, column, r#type, meaning }| {
        Description { view, column, r#type: Some(format!("{type:?}").to_lowercase()), meaning }
    });
    let table = |view: &str, columns: &str, meaning: &str| Description {
        view: view.into(),
        column: columns.into(),
        r#type: None,
        meaning: meaning.into(),
    };
    let wide = vec![
        table("instances", "instance, ...", "One typed column per feature."),
        table(
            "campaign",
            "run_id, ...",
            "The columns of `runs`, then a typed column per tag, feature and whole-run metric. A name that two of those have gets its kind, as in `nodes (tag)`.",
        ),
    ];
    let declared = |declared: Declaration| {
        let mut arguments = declared.arguments.iter().filter(|name| !COMMON_FLAGS.contains(name));
        let name = match arguments.join(", ") {
            none if none.is_empty() => declared.name.to_owned(),
            arguments => format!("{}({arguments})", declared.name),
        };
        table(&name, &declared.column_names().join(", "), declared.about)
    };
    [
        ("Questions as tables, in `query` and `shell`", of_questions().map(declared).collect()),
        ("Features as columns, in `query` and `shell`", wide),
        ("Stored views, which any SQLite program can read", stored.collect()),
        (
            "Helper tables that the questions read, in `query` and `shell`",
            of_helpers().map(declared).collect(),
        ),
    ]
}

fn of_questions() -> impl Iterator<Item = Declaration> {
    question_tables::all().iter().map(QuestionTable::declaration)
}

fn of_helpers() -> impl Iterator<Item = Declaration> {
    COMPUTED_TABLES.iter().map(|table| table.declaration())
}

fn declarations() -> impl Iterator<Item = Declaration> {
    of_questions().chain(of_helpers())
}

pub fn table_names() -> Vec<String> {
    let others = WIDE_TABLES.into_iter().chain(declarations().map(|declared| declared.name));
    let stored = STORED_COLUMNS.iter().map(|column| column.view.as_str()).dedup();
    stored.chain(others).map(str::to_owned).collect()
}

/// `None` unless it is a question or a helper table.
pub fn declaration_of(table: &str) -> Option<Declaration> {
    declarations().find(|declared| declared.name == table)
}

/// Whether it is a stored view with the names of functions or modules.
pub fn has_stored_names(table: &str) -> bool {
    STORED_COLUMNS
        .iter()
        .any(|column| column.view == table && NAME_COLUMNS.contains(&&*column.column))
}

/// Without the columns that depend on the data. It is empty for a table that others added.
pub fn columns_of(table: &str) -> Vec<String> {
    let view = match table {
        "instances" => return vec!["instance".to_owned()],
        "campaign" => "runs",
        view => view,
    };
    let stored = STORED_COLUMNS.iter().filter(|column| column.view == view);
    let declared = declarations().filter(|declared| declared.name == table);
    let declared = declared.flat_map(|declared| declared.column_names());
    stored.map(|column| column.column.as_str()).chain(declared).map(str::to_owned).collect()
}

pub fn column_names() -> Vec<String> {
    let computed = declarations().flat_map(|declared| declared.column_names()).map(str::to_owned);
    view_columns().into_iter().map(|column| column.column).chain(computed).unique().collect()
}

/// What the stored views hold under the name of a column.
pub fn type_of(column: &str) -> Type {
    STORED_COLUMNS
        .iter()
        .find(|known| known.column == column)
        .map_or(Type::Any, |known| known.r#type)
}
