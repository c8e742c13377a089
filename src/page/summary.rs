//! The advice that a page starts with. It is plain HTML, so that it shows without the script.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::answers::PageQueries;
use crate::analysis::decisions::advice;
use crate::analysis::shares::ranking::{Ranking, shares_of};
use crate::analysis::source::Source;
use crate::answer::{Answer, Cell, Style};
use crate::explain;
use crate::output::cells::display;
use crate::output::text::printable;

/// How many ranks are searched for a function that is worth working on.
const RANKS: usize = 25;

/// The values of the template, with the `notes` of `top`.
pub fn collect(source: &Source, ranking: &Ranking, queries: PageQueries<'_>) -> Result<Value> {
    let (top, target) =
        (queries.ask("top", RANKS, &[])?, advice::first_target(source, ranking, RANKS)?);
    let first = target.rank.map(|rank| ranking.groups[rank].group);
    let whatif = first.map(|group| {
        queries.ask("whatif", 1, &[("function", Some(&source.label(group)?.qualified()))])
    });
    let passed_over = target.passed_over.iter().take(3);
    let passed_over = passed_over
        .map(|&(rank, caveat)| (figures(&top, rank), explain::gains::caveat(caveat).join("; ")));
    Ok(json!({
        "instances": ranking.instances.len(),
        "first": target.rank.map(|rank| figures(&top, rank)),
        "tied": target.tied_with.iter().map(|name| printable(name)).collect_vec(),
        "passed_over": passed_over.collect_vec(),
        "whatif": whatif.transpose()?.and_then(|answer| answer.lead).unwrap_or_default(),
        "costliest": costliest(source, ranking, first)?,
        "notes": top.notes,
    }))
}

/// The name and the share of the group with most of all the time, if it is not `first` but is worth
/// working on.
fn costliest(
    source: &Source,
    ranking: &Ranking,
    first: Option<u32>,
) -> Result<Option<[String; 2]>> {
    let costliest = ranking.groups.iter().min_by(|a, b| b.weight.total_cmp(&a.weight));
    let costliest = costliest.and_then(|ranked| Some((ranked.group, ranking.total_share(ranked)?)));
    let Some((group, share)) = costliest.filter(|(group, _)| first != Some(*group)) else {
        return Ok(None);
    };
    let shares = shares_of(source, ranking, &[group])?;
    let caveat = advice::caveat(source, &ranking.instances, group, &shares[0])?;
    let name = printable(&source.name(group)?).into_owned();
    Ok(caveat.is_none().then(|| [name, display(&Cell::Real(share), Style::Share)]))
}

/// One row as people read it, by column, and its `name`: its function, or else its module.
fn figures(top: &Answer, rank: usize) -> Value {
    let row = &top.rows[rank];
    let [function, module] = ["function", "module"].map(|column| top.cell(row, column).to_string());
    let name = printable(if function.is_empty() { &module } else { &function }).into_owned();
    let cells = top.headings.iter().zip(row);
    let cells = cells.map(|(heading, cell)| (heading.name.clone(), display(cell, heading.style)));
    cells.chain([("name".to_owned(), name)]).collect()
}
