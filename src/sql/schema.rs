//! The public views and tables, described for users.

use std::sync::LazyLock;

use serde::Deserialize;

use super::tables::COMPUTED_TABLES;
use crate::answer::{Answer, Type};
use crate::row;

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

/// What `schema` prints.
pub fn describe() -> Answer {
    let stored = view_columns().into_iter().map(|column| {
        row![
            column.view,
            column.column,
            format!("{:?}", column.r#type).to_lowercase(),
            column.meaning
        ]
    });
    let instances = [
        row![
            "instances",
            "instance, ...",
            "",
            "Only in `query` and `shell`: one typed column per feature."
        ],
        row![
            "campaign",
            "run_id, ...",
            "",
            "Only in `query` and `shell`: the columns of `runs`, then a typed column per tag, feature and whole-run metric. A name that two of those have gets its kind, as in `nodes (tag)`."
        ],
    ];
    let computed = COMPUTED_TABLES.iter().map(|table| {
        let arguments = if table.arguments.is_empty() {
            String::new()
        } else {
            format!("({})", table.arguments.join(", "))
        };
        row![
            format!("{}{arguments}", table.name),
            table.columns,
            "",
            format!("Only in `query` and `shell`. {}", table.about)
        ]
    });
    Answer::plain(
        &["view", "column", "type", "meaning"],
        stored.chain(instances).chain(computed).collect(),
    )
}

pub fn table_names() -> Vec<String> {
    let computed = COMPUTED_TABLES
        .iter()
        .map(|table| table.name)
        .chain(super::wide_tables::NAMES)
        .map(str::to_owned);
    itertools::Itertools::dedup(view_columns().into_iter().map(|column| column.view))
        .chain(computed)
        .collect()
}

pub fn column_names() -> Vec<String> {
    let computed =
        COMPUTED_TABLES.iter().flat_map(|table| table.columns.split(", ")).map(str::to_owned);
    itertools::Itertools::unique(
        view_columns().into_iter().map(|column| column.column).chain(computed),
    )
    .collect()
}

/// What the stored views hold under the name of a column.
pub fn type_of(column: &str) -> Type {
    static COLUMNS: LazyLock<Vec<ViewColumn>> = LazyLock::new(view_columns);
    COLUMNS.iter().find(|own| own.column == column).map_or(Type::Any, |own| own.r#type)
}
