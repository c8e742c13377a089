//! The advice that a page starts with. It is plain HTML, so that it shows without the script.

use anyhow::Result;
use serde_json::{Value, json};

use super::questions::PageQueries;
use crate::analysis::{Analysis, advice};
use crate::answer::{Answer, Cell, Style};
use crate::output::cells::display;
use crate::output::text::printable;

/// How many ranks are searched for a function that is worth working on.
const RANKS: usize = 25;

/// The values of the template, with the `notes` of `top`. The runs must have samples.
pub fn collect(analysis: &Analysis, queries: PageQueries<'_>) -> Result<Value> {
    let (top, _) = queries.ask("top", RANKS, &[])?;
    let (target, ranking) = (advice::first_target(analysis, RANKS)?, analysis.ranking()?);
    let first = target.rank.map(|rank| ranking.groups[rank].group);
    let whatif = first.map(|group| {
        queries.ask("whatif", 1, &[("function", Some(&analysis.label(group)?.qualified()))])
    });
    let costliest = ranking.groups.iter().min_by(|a, b| b.weight.total_cmp(&a.weight));
    let costliest = match costliest.and_then(|own| Some((own.group, ranking.total_share(own)?))) {
        Some((group, share))
            if first != Some(group) && advice::caveat(analysis, group)?.is_none() =>
        {
            let name = printable(&analysis.name(group)?).into_owned();
            Some((name, display(&Cell::Real(share), Style::Share)))
        }
        _ => None,
    };
    let passed_over = target.passed_over.iter().take(3);
    Ok(json!({
        "instances": ranking.instances,
        "first": target.rank.map(|rank| figures(&top, rank)),
        "rivals": target.rivals.iter().map(|own| printable(own)).collect::<Vec<_>>(),
        "passed_over": passed_over.map(|&(rank, why)| (figures(&top, rank), why)).collect::<Vec<_>>(),
        "whatif": whatif.transpose()?.and_then(|own| own.0.lead),
        "costliest": costliest,
        "notes": top.notes,
    }))
}

/// One row as people read it, by column, and its `name`: its function, or else its module.
fn figures(top: &Answer, rank: usize) -> Value {
    let row = &top.rows[rank];
    let [function, module] = ["function", "module"].map(|own| top.cell(row, own).to_string());
    let name = printable(if function.is_empty() { &module } else { &function }).into_owned();
    let cells = top.headings.iter().zip(row);
    let cells = cells.map(|(heading, cell)| (heading.name.clone(), display(cell, heading.style)));
    cells.chain([("name".to_owned(), name)]).collect()
}
