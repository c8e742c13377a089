//! An answer as the template's tables need it.

use anyhow::Result;
use serde::Serialize;

use crate::answer::{Answer, Row};
use crate::output::cells::{display, is_numeric, shown_columns};
use crate::output::text::{printable, shortened};

const NAME_WIDTH: usize = 46;
const MODULE_WIDTH: usize = 24;
const PHRASE_WIDTH: usize = 120;
/// A list of thousands of instances is no use in a tooltip.
const TOOLTIP_WIDTH: usize = 4000;

/// A drawing, and what hovering over it says.
#[derive(Serialize)]
pub struct Chart {
    pub svg: String,
    pub tooltip: String,
}

#[derive(Serialize)]
pub struct TableView<'a> {
    #[serde(skip)]
    answer: &'a Answer,
    headings: Vec<HeadingView>,
    chart_heading: Option<&'static str>,
    rows: Vec<RowView>,
}

#[derive(Serialize)]
struct HeadingView {
    name: String,
    is_numeric: bool,
}

#[derive(Serialize)]
struct RowView {
    cells: Vec<CellView>,
    chart: Option<Chart>,
}

#[derive(Serialize)]
struct CellView {
    text: String,
    exact: String,
    is_numeric: bool,
    is_name: bool,
}

impl<'a> TableView<'a> {
    pub fn new(answer: &'a Answer) -> Self {
        let columns = shown_columns(&answer.headings, &answer.rows);
        let heading = |&column: &usize| HeadingView {
            name: answer.headings[column].name.replace('_', " "),
            is_numeric: is_numeric(&answer.rows, column),
        };
        let row = |row: &Row| {
            let cell = |&column: &usize| {
                let heading = &answer.headings[column];
                let width = match heading.name.as_str() {
                    "function" => NAME_WIDTH,
                    "module" => MODULE_WIDTH,
                    _ => PHRASE_WIDTH,
                };
                CellView {
                    text: shortened(&printable(&display(&row[column], heading.style)), width),
                    exact: shortened(&printable(&row[column].to_string()), TOOLTIP_WIDTH),
                    is_numeric: is_numeric(&answer.rows, column),
                    is_name: heading.name == "function",
                }
            };
            RowView { cells: columns.iter().map(cell).collect(), chart: None }
        };
        Self {
            answer,
            headings: columns.iter().map(heading).collect(),
            chart_heading: None,
            rows: answer.rows.iter().map(row).collect(),
        }
    }

    /// Adds a last column of drawings.
    pub fn with_chart(
        mut self,
        heading: &'static str,
        draw: impl Fn(usize, &Row) -> Result<Chart>,
    ) -> Result<Self> {
        self.chart_heading = Some(heading);
        for (index, (view, row)) in self.rows.iter_mut().zip(&self.answer.rows).enumerate() {
            view.chart = Some(draw(index, row)?);
        }
        Ok(self)
    }
}
