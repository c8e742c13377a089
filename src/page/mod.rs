//! The HTML report: one page with its styles, script and drawings inside.

mod canvas;
mod data;
mod flame;
mod heat_map;
mod queries;
mod row_charts;
mod scatter;
mod tables;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;

use crate::answer::{Answer, Cell, Row, Style};
use crate::output::cells::display;
use crate::output::text::{printable, shortened};
pub use data::PageData;
use tables::TableView;

/// The template escapes everything but the drawings, whose own text their library escapes.
pub fn render(data: &PageData) -> Result<String> {
    let PageData { top, target, whatif, costliest, .. } = data;
    let largest_share = data.shares.iter().flatten().copied().fold(0.0, f64::max);
    let names: Vec<String> = top.rows.iter().map(|row| name(top, row)).collect();
    let comparisons = data.comparisons.iter().map(|(base, new, answer)| {
        let table = TableView::new(answer).with_chart("ratio and interval", |_, row| row_charts::interval(answer, row))?;
        Ok(json!({"base": base, "new": new, "table": table, "lead": answer.lead, "notes": answer.notes}))
    });
    let bottlenecks = data.bottlenecks.as_ref().map(|answer| {
        TableView::new(answer).with_chart("pipeline slots", |_, row| row_charts::slots(answer, row))
    });
    let trends = data.trends.iter().map(|trend| scatter::draw(trend, &names[trend.row], data));
    let page = json!({
        "selection": data.selection,
        "noun": data.row_noun,
        "runs": data.runs,
        "instances": data.instances.len(),
        "first": target.rank.map(|rank| figures(top, rank)),
        "rivals": target.rivals,
        "passed_over": target.passed_over.iter().take(3).map(|&(rank, meaning)| (figures(top, rank), meaning)).collect::<Vec<_>>(),
        "whatif": whatif.as_ref().map(|answer| &answer.lead),
        "costliest": costliest.as_ref().map(|(name, share)| (printable(name), display(&Cell::Real(*share), Style::Share))),
        "caveats": top.notes,
        "coverage": (!data.coverage.rows.is_empty()).then(|| TableView::new(&data.coverage)),
        "ranking": TableView::new(top).with_chart("spread over the instances", |rank, _| row_charts::spread(&data.shares[rank], largest_share))?,
        "heat_map": heat_map::draw(data, &names, largest_share)?,
        "trends": trends.collect::<Result<Vec<_>>>()?,
        "cpi": data.cpi.as_ref().map(|answer| json!({"table": TableView::new(answer), "notes": answer.notes})),
        "bottlenecks": bottlenecks.transpose()?,
        "slot_colours": row_charts::slot_legend(),
        "flame": data.stacks.as_ref().map(flame::draw),
        "comparisons": comparisons.collect::<Result<Vec<_>>>()?,
        "omitted": data.omitted,
        "style": include_str!("report.css"),
        "script": include_str!("report.js"),
    });
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("shortened", |text: &str, width: usize| shortened(text, width));
    Ok(templates.render_named_str("report.html", include_str!("report.html"), Serde(page))?)
}

/// A function's name, or a module's where rows are modules.
fn name(answer: &Answer, row: &Row) -> String {
    let [function, module] =
        ["function", "module"].map(|column| answer.cell(row, column).to_string());
    printable(if function.is_empty() { &module } else { &function }).into_owned()
}

/// One row as people read it, by column, and its `name`.
fn figures(answer: &Answer, row: usize) -> serde_json::Value {
    let row = &answer.rows[row];
    let cells = answer
        .headings
        .iter()
        .zip(row)
        .map(|(heading, cell)| (heading.name.clone(), display(cell, heading.style)));
    cells.chain([("name".to_owned(), name(answer, row))]).collect()
}
