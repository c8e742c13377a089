//! `anchor.xml`, which lists the metrics, the call tree and the threads.

use std::io::BufRead;

use foldhash::HashMap;
use itertools::Itertools;
use quick_xml::events::BytesStart;

use crate::input::error::{OrDamaged, Result, damaged_if, damaged_text};
use crate::input::limits::{COLUMNS, ROWS};
use crate::profile::report::Report;
use crate::profile::symbol::SymbolParts;
use crate::profile::table::ROOT;
use crate::readers::regions::add_metadata;
use crate::readers::xml::{self, Step};

#[derive(Default)]
pub struct Metric {
    pub id: u64,
    pub name: String,
    pub is_inclusive: bool,
    pub data_type: String,
    pub unit: String,
}

pub struct CallNode {
    pub symbol: u32,
    /// An earlier node, or `ROOT`.
    pub parent: u32,
}

/// A thread, or something else that has values, such as a GPU's stream.
#[derive(Default)]
pub struct Location {
    id: u64,
    /// `None` unless it belongs to a process.
    pub rank: Option<u32>,
    /// Its number within its rank. `None` unless it is a thread.
    pub thread: Option<u64>,
}

#[derive(Default)]
pub struct Anchor {
    pub metrics: Vec<Metric>,
    /// In depth-first order.
    pub nodes: Vec<CallNode>,
    /// In the order of a row's values.
    pub locations: Vec<Location>,
}

/// An element that has not ended yet, with the texts of its children so far.
#[derive(Default)]
struct Open {
    /// The position of a metric or a call node, or that of a group's first location.
    position: usize,
    id: u64,
    file: String,
    name: String,
    rank: Option<u64>,
    kind: String,
}

#[derive(Default)]
struct Parser {
    anchor: Anchor,
    open: Vec<Open>,
    /// By the id of a region.
    symbols: HashMap<u64, u32>,
    /// The call nodes that have not ended yet.
    callers: Vec<u32>,
    hosts: Vec<String>,
}

fn whole_number(text: &str) -> Result<u64> {
    text.parse().map_err(|_| damaged_text(text, "is not a whole number"))
}

fn number_in(element: &BytesStart<'_>, attribute: &str) -> Result<u64> {
    whole_number(&xml::attribute(element, attribute)?.or_damaged("an element lacks its id")?)
}

impl Parser {
    fn start(&mut self, element: &BytesStart<'_>, report: &mut Report) -> Result<()> {
        let (Anchor { metrics, nodes, locations }, mut open) = (&mut self.anchor, Open::default());
        let text_of = |name| xml::attribute(element, name).map(Option::unwrap_or_default);
        match element.name().0 {
            // A clustered profile has such a key for each of its iterations.
            "attr" if self.open.len() == 1 && !text_of("key")?.starts_with("CLUSTER ") => {
                add_metadata(&mut report.tags, &text_of("key")?, &text_of("value")?)?;
            }
            "metric" => {
                open.position = metrics.len();
                let (id, is_inclusive) =
                    (number_in(element, "id")?, text_of("type")? == "INCLUSIVE");
                metrics.push(Metric { id, is_inclusive, ..Metric::default() });
                COLUMNS.check(metrics.len())?;
            }
            "region" => (open.id, open.file) = (number_in(element, "id")?, text_of("mod")?),
            "cnode" => {
                let symbol = self.symbols.get(&number_in(element, "calleeId")?);
                let symbol = *symbol.or_damaged("a call's region is not defined")?;
                nodes.push(CallNode {
                    symbol,
                    parent: self.callers.last().copied().unwrap_or(ROOT),
                });
                self.callers.push(nodes.len() as u32 - 1);
                ROWS.check(nodes.len())?;
            }
            "locationgroup" | "process" => open.position = locations.len(),
            "location" | "thread" => open.id = number_in(element, "Id")?,
            _ => {}
        }
        self.open.push(open);
        Ok(())
    }

    fn end(&mut self, name: &str, text: &str, report: &mut Report) -> Result<()> {
        let Anchor { metrics, locations, .. } = &mut self.anchor;
        let ended = self.open.pop().unwrap_or_default();
        let Some(parent) = self.open.last_mut() else { return Ok(()) };
        match (name, metrics.get_mut(parent.position)) {
            ("uniq_name", Some(metric)) => metric.name = text.to_owned(),
            ("dtype", Some(metric)) => metric.data_type = text.to_owned(),
            ("uom", Some(metric)) => metric.unit = text.to_owned(),
            ("name", _) => parent.name = text.to_owned(),
            ("type" | "class", _) => parent.kind = text.to_owned(),
            ("rank", _) => parent.rank = Some(whole_number(text)?),
            ("region", _) => {
                let parts = SymbolParts {
                    function: &ended.name,
                    file: &ended.file,
                    ..SymbolParts::default()
                };
                let is_new = self.symbols.insert(ended.id, report.symbols.number(parts)?).is_none();
                damaged_if(!is_new, "two regions have one id")?;
                ROWS.check(self.symbols.len())?;
            }
            ("cnode", _) => drop(self.callers.pop()),
            ("location" | "thread", _) => {
                let is_thread = ["", "thread"].contains(&&*ended.kind);
                let thread = is_thread.then_some(ended.rank.unwrap_or(ended.id));
                locations.push(Location { id: ended.id, rank: None, thread });
                ROWS.check(locations.len())?;
            }
            ("locationgroup" | "process", _) if ["", "process"].contains(&&*ended.kind) => {
                let rank = ended.rank.and_then(|rank| u32::try_from(rank).ok());
                let rank = rank.or_damaged("a process has no rank")?;
                locations[ended.position..]
                    .iter_mut()
                    .for_each(|location| location.rank = Some(rank));
            }
            ("systemtreenode", _) if ended.kind == "node" => {
                self.hosts.push(ended.name.trim_start_matches("node ").to_owned());
                ROWS.check(self.hosts.len())?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Adds the symbols and the tags to `report`.
pub fn read(input: impl BufRead, report: &mut Report) -> Result<Anchor> {
    let mut parser = Parser::default();
    xml::walk(input, |step| match step {
        Step::Start(element) => parser.start(element, report),
        Step::End { name, text } => parser.end(name, text, report),
    })?;
    let Parser { mut anchor, hosts, .. } = parser;
    add_metadata(&mut report.tags, "host", &hosts.iter().sorted().dedup().join(", "))?;
    anchor.locations.sort_by_key(|location| location.id);
    let ids = anchor.locations.iter().map(|location| location.id);
    let are_numbered = ids.eq(0..anchor.locations.len().max(1) as u64);
    damaged_if(!are_numbered, "the locations are not numbered from 0 without a gap")?;
    damaged_if(
        !anchor.metrics.iter().map(|metric| &metric.name).all_unique(),
        "two metrics have one name",
    )?;
    Ok(anchor)
}

impl Anchor {
    /// The node at each position of an inclusive metric's index: a root, and then all children of
    /// each node of its tree in depth-first order. Other metrics have the nodes in their own order.
    pub fn inclusive_order(&self) -> Vec<u32> {
        let place = |node: &u32| match self.nodes[*node as usize].parent {
            ROOT => (*node, false),
            parent => (parent, true),
        };
        (0..self.nodes.len() as u32).sorted_by_key(place).collect()
    }
}
