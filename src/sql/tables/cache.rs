//! Keeps what the computed tables have given during one statement.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use super::index::{IndexedRows, Keys};
use super::{Arguments, Rows};
use crate::analysis::Analysis;
use crate::answer::Cell;

/// About 40 MB for each table. Past that its pages are dropped, and computed again if need be.
const MAX_CELLS: usize = 1_000_000;

pub struct TableCache {
    pub analysis: Analysis,
    tables: RefCell<HashMap<&'static str, CachedTable>>,
}

/// A table's arguments, and a page's number or `None` for all pages together.
type PageKey = (Vec<Cell>, Option<usize>);

#[derive(Default)]
struct CachedTable {
    pages: HashMap<PageKey, Option<Arc<IndexedRows>>>,
    cells: usize,
}

/// Rows, and the positions of those among them to show if that is not all.
pub type Found = (Arc<IndexedRows>, Option<Arc<[u32]>>);

impl TableCache {
    pub fn new(analysis: Analysis) -> Self {
        Self { analysis, tables: RefCell::default() }
    }

    /// One page of the rows that may match `keys`, or `None` after the last.
    pub fn page(
        &self,
        arguments: Arguments<'_>,
        keys: &Keys,
        number: usize,
    ) -> Result<Option<Found>> {
        Ok(match arguments.table.rows {
            Rows::Searched { page, .. } => {
                page(self, arguments, keys, number)?.map(|rows| (IndexedRows::new(rows), None))
            }
            Rows::Paged(_) if keys.is_empty() => {
                self.rows(arguments, Some(number))?.map(|own| (own, None))
            }
            _ if number > 0 => None,
            _ => self.rows(arguments, None)?.map(|all| {
                let positions = (!keys.is_empty()).then(|| all.find(keys));
                (all, positions)
            }),
        })
    }

    fn rows(
        &self,
        arguments: Arguments<'_>,
        number: Option<usize>,
    ) -> Result<Option<Arc<IndexedRows>>> {
        let (name, key) = (arguments.table.name, (arguments.values.to_vec(), number));
        if let Some(known) = self.tables.borrow().get(name).and_then(|own| own.pages.get(&key)) {
            return Ok(known.clone());
        }
        let rows = match (&arguments.table.rows, number) {
            (Rows::All(all), _) => Some(all(&self.analysis, arguments)?),
            (Rows::Paged(page), Some(number)) => page(&self.analysis, arguments, number)?,
            (Rows::Paged(page), None) => {
                let pages =
                    (0..).map_while(|number| page(&self.analysis, arguments, number).transpose());
                Some(pages.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            (Rows::Searched { .. }, _) => None,
        };
        let mut tables = self.tables.borrow_mut();
        let cached = tables.entry(name).or_default();
        if cached.cells > MAX_CELLS && rows.is_some() {
            *cached = CachedTable::default();
        }
        cached.cells += 1 + rows.iter().flatten().map(Vec::len).sum::<usize>();
        Ok(cached.pages.entry(key).or_insert(rows.map(IndexedRows::new)).clone())
    }
}
