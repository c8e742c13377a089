//! Aligned columns that fit the terminal.

use std::collections::HashMap;
use std::io::Write;

use anstyle::AnsiColor;
use anyhow::Result;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::cells::{MEASURED_ROWS, display, is_numeric, shown_columns};
use super::format::{Rows, Screen};
use super::listing::Listing;
use super::short_names::{least_width, shorten};
use super::text::{end_of, printable, shortened, start_of, wrapped};
use crate::answer::{Heading, Row, Style};

const GAP: &str = "  ";
const BAR_WIDTH: usize = 8;
const NARROWEST_TEXT: usize = 10;
/// Minor columns are left out before a name gets narrower than this.
const READABLE_TEXT: usize = 14;
const NARROWEST_FUNCTION: usize = 16;
/// Other columns give way until a function has room for its own name, up to this width.
const ROOM_FOR_OWN_NAME: usize = 38;
/// A module gets this narrow only if the table would not fit otherwise.
const NARROWEST_MODULE: usize = 6;
/// The width of a question's table in a pipe or a file, so that one long name cannot widen it.
const WIDTH_WITHOUT_TERMINAL: usize = 160;
/// If names would be narrower than this, headings wrap, and then the bars are dropped.
const COMFORTABLE_TEXT: usize = 28;
const COMFORTABLE_CODE: usize = 64;

#[derive(Clone)]
struct Column<'h> {
    position: usize,
    heading: &'h Heading,
    title: [String; 2],
    is_numeric: bool,
    content_width: usize,
    width: usize,
    /// If it is text, it gets no narrower.
    least_width: usize,
    /// The value of a full bar, if this column has bars.
    bar: Option<f64>,
    /// By the whole text.
    short_texts: HashMap<String, String>,
}

pub fn write(
    out: &mut dyn Write,
    screen: Screen,
    headings: &[Heading],
    rows: Rows<'_>,
) -> Result<()> {
    let first: Vec<Row> = rows.take(MEASURED_ROWS).collect::<Result<_>>()?;
    let is_question = headings.iter().any(|heading| heading.style != Style::Plain);
    if first.is_empty() && is_question {
        return Ok(());
    }
    let room = screen.width.or(is_question.then_some(WIDTH_WITHOUT_TERMINAL));
    let mut columns = measure(headings, &first, room.unwrap_or(usize::MAX));
    let is_crowded = room.is_some_and(|room| {
        columns.iter().map(|column| column.width + GAP.len()).sum::<usize>() > room + GAP.len()
    });
    let listing = room.filter(|_| is_crowded).and_then(|room| Listing::of(headings, &first, room));
    columns.retain(|column| listing.as_ref().is_none_or(|listing| !listing.has(column.position)));
    let left_out = screen.width.map(|room| leave_out_minor(&mut columns, room)).unwrap_or_default();
    let blocks = match screen.width {
        Some(room) if first.len() < MEASURED_ROWS => in_blocks(columns, room),
        _ => vec![columns],
    };
    for (number, mut columns) in blocks.into_iter().enumerate() {
        if let Some(room) = room {
            fit(&mut columns, room);
            columns.iter_mut().for_each(|column| column.shorten_texts(&first));
        }
        if number > 0 {
            writeln!(out)?;
        }
        let mut rows = first.iter().cloned().map(Ok).chain(&mut *rows);
        write_block(out, screen, &columns, listing.as_ref(), room.is_some(), &mut rows)?;
    }
    if let Some(room) = screen.width.filter(|_| !left_out.is_empty()) {
        let text = format!("(--format csv also has {})", printable(&left_out.join(", ")));
        wrapped(&text, room).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(())
}

fn write_block(
    out: &mut dyn Write,
    screen: Screen,
    columns: &[Column<'_>],
    listing: Option<&Listing<'_>>,
    is_fitted: bool,
    rows: Rows<'_>,
) -> Result<()> {
    let [bold, coloured] = [anstyle::Style::new().bold(), AnsiColor::Cyan.on_default()]
        .map(|style| if screen.has_colour { style } else { anstyle::Style::new() });
    for line in (0..2).filter(|&line| columns.iter().any(|column| !column.title[line].is_empty())) {
        let title = |column: &Column<'_>| {
            column.pad(&column.title[line], true) + &" ".repeat(column.bar_room())
        };
        writeln!(out, "{bold}{}{bold:#}", columns.iter().map(title).join(GAP).trim_end())?;
    }
    let mut previous = None;
    for row in rows {
        let row = row?;
        if let Some(title) = listing.and_then(|listing| listing.title(&row, previous.as_ref())) {
            writeln!(out, "{bold}{title}{bold:#}")?;
        }
        let mut cells = columns.iter().map(|column| {
            let cell = &row[column.position];
            let may_shorten = is_fitted && cell.number().is_none();
            let text = column.pad(&printable(&display(cell, column.heading.style)), may_shorten);
            let Some(full) = column.bar else { return text };
            let bar = bar(cell.number().unwrap_or(0.0) / full);
            format!("{text} {coloured}{bar:<BAR_WIDTH$}{coloured:#}")
        });
        writeln!(out, "{}", cells.join(GAP).trim_end())?;
        if let Some(listing) = listing {
            let before_code =
                columns.iter().take_while(|column| column.heading.style != Style::Code);
            let indent =
                before_code.map(|column| column.width + column.bar_room() + GAP.len()).sum();
            listing.remarks(&row, indent).try_for_each(|line| writeln!(out, "{line}"))?;
        }
        previous = Some(row);
    }
    Ok(())
}

fn measure<'h>(headings: &'h [Heading], rows: &[Row], room: usize) -> Vec<Column<'h>> {
    let shown = shown_columns(headings, rows);
    let with_bars =
        shown.iter().copied().find(|&position| headings[position].style == Style::Share);
    let column = |position: usize| {
        let heading = &headings[position];
        let title = printable(&heading.name).into_owned();
        let width_in = |row: &Row| printable(&display(&row[position], heading.style)).width();
        let content_width = rows.iter().map(width_in).max().unwrap_or(0);
        let values = || rows.iter().filter_map(|row| row[position].number());
        let bar = (with_bars == Some(position) && values().all(|value| value >= 0.0))
            .then(|| values().fold(f64::MIN_POSITIVE, f64::max));
        let width = content_width.max(title.width());
        let least_width = match heading.name.as_str() {
            "function" => {
                let names = rows.iter().map(|row| row[position].to_string()).collect_vec();
                least_width(&names).min(ROOM_FOR_OWN_NAME).min(room / 2).max(NARROWEST_FUNCTION)
            }
            _ => NARROWEST_TEXT,
        };
        let (title, is_numeric) = ([String::new(), title], is_numeric(rows, position));
        Column {
            position,
            heading,
            title,
            is_numeric,
            content_width,
            width,
            least_width,
            bar,
            short_texts: HashMap::new(),
        }
    };
    shown.into_iter().map(column).collect()
}

/// Leaves out minor columns if the others then fit side by side, and gives their names.
fn leave_out_minor<'h>(columns: &mut Vec<Column<'h>>, room: usize) -> Vec<&'h str> {
    let is_among = |ranks: &[usize], column: &Column<'_>| {
        column.heading.minor_rank.is_some_and(|rank| ranks.contains(&rank))
    };
    let fits_without = |ranks: &[usize], least_width: usize| {
        let kept = columns.iter().filter(|column| !is_among(ranks, column)).cloned();
        let kept = kept.update(|column| column.least_width = column.least_width.max(least_width));
        fit(&mut kept.collect_vec(), room)
    };
    let minor =
        columns.iter().filter_map(|column| column.heading.minor_rank).sorted().collect_vec();
    let enough = [READABLE_TEXT, NARROWEST_TEXT].into_iter().find_map(|least_width| {
        (0..=minor.len()).find(|&count| fits_without(&minor[..count], least_width))
    });
    let left_out = columns.extract_if(.., |column| is_among(&minor[..enough.unwrap_or(0)], column));
    left_out.map(|column| column.heading.name.as_str()).collect()
}

/// Columns that cannot fit side by side go on in further blocks, which repeat the first column.
fn in_blocks(columns: Vec<Column<'_>>, room: usize) -> Vec<Vec<Column<'_>>> {
    let fits = |columns: &[Column<'_>]| fit(&mut columns.to_vec(), room);
    if fits(&columns) {
        return vec![columns];
    }
    // With a second block there is no need to make the names as narrow as possible.
    let width = |column: &Column<'_>| {
        let width =
            if column.is_numeric { column.width } else { column.width_up_to(COMFORTABLE_TEXT) };
        width + GAP.len()
    };
    let mut blocks = vec![columns[..1].to_vec()];
    for column in &columns[1..] {
        let has_room = |block: &&mut Vec<Column<'_>>| {
            block.len() == 1
                || block.iter().chain([column]).map(width).sum::<usize>() <= room + GAP.len()
        };
        match blocks.last_mut().filter(has_room) {
            Some(block) => block.push(column.clone()),
            None => blocks.push(vec![columns[0].clone(), column.clone()]),
        }
    }
    blocks
}

/// Narrows the columns until they fit, and says whether they do. Numbers are never shortened.
fn fit(columns: &mut [Column<'_>], room: usize) -> bool {
    let total = |columns: &[Column<'_>], widest_text: usize| {
        let width = |column: &Column<'_>| match column.is_numeric {
            true => column.width + column.bar_room(),
            false => column.width_up_to(widest_text),
        };
        columns.iter().map(width).sum::<usize>() + GAP.len() * columns.len().saturating_sub(1)
    };
    if total(columns, 2 * COMFORTABLE_TEXT) > room {
        let numeric = columns.iter_mut().filter(|column| column.is_numeric);
        for column in numeric.filter(|column| column.width > column.content_width) {
            if let Some((above, below)) = column.title[1].rsplit_once('_') {
                column.width = column.content_width.max(above.width() + 1).max(below.width());
                column.title = [format!("{above}_"), below.to_owned()];
            }
        }
    }
    if total(columns, COMFORTABLE_TEXT) > room {
        columns.iter_mut().for_each(|column| column.bar = None);
    }
    // A module or a file is recognised from less of its name than a function is, and code needs more.
    for _ in room..total(columns, usize::MAX) {
        let claim = |column: &&mut Column<'_>| {
            column.width
                * match column.heading.style {
                    Style::Code => 1,
                    Style::Path => 4,
                    _ if column.heading.name == "module" => 6,
                    _ => 2,
                }
        };
        let texts = columns.iter_mut().filter(|column| !column.is_numeric);
        let (shrinkable, narrow): (Vec<_>, Vec<_>) =
            texts.partition(|column| column.width > column.least_width);
        let is_module = |column: &&mut Column<'_>| {
            column.heading.name == "module" && column.width > NARROWEST_MODULE
        };
        let widest =
            shrinkable.into_iter().max_by_key(claim).or_else(|| narrow.into_iter().find(is_module));
        let Some(widest) = widest else { return false };
        widest.width -= 1;
    }
    true
}

impl Column<'_> {
    /// Its width if texts are cut to `widest`. Code and the names of functions need more.
    fn width_up_to(&self, widest: usize) -> usize {
        let needed = match self.heading.style {
            Style::Code => COMFORTABLE_CODE.max(widest.saturating_mul(2)),
            _ => self.least_width,
        };
        self.width.min(widest.max(needed))
    }

    fn bar_room(&self) -> usize {
        self.bar.map_or(0, |_| BAR_WIDTH + 1)
    }

    /// Widens the column again if some texts cannot be told apart otherwise.
    fn shorten_texts(&mut self, rows: &[Row]) {
        if self.content_width <= self.width
            || [Style::Code, Style::Path].contains(&self.heading.style)
        {
            return;
        }
        let cells =
            rows.iter().map(|row| &row[self.position]).filter(|cell| cell.number().is_none());
        let texts = cells
            .map(|cell| printable(&display(cell, self.heading.style)).into_owned())
            .collect_vec();
        self.short_texts = shorten(texts.iter().map(String::as_str), self.width);
        self.width =
            self.short_texts.values().map(|short| short.width()).fold(self.width, usize::max);
    }

    fn pad(&self, text: &str, may_shorten: bool) -> String {
        let text = match self.heading.style {
            _ if !may_shorten => text.to_owned(),
            _ if let Some(short) = self.short_texts.get(text) => short.clone(),
            Style::Code => start_of(text, self.width),
            Style::Path => end_of(text, self.width),
            _ => shortened(text, self.width),
        };
        let padding = " ".repeat(self.width.saturating_sub(text.width()));
        if self.is_numeric { padding + &text } else { text + &padding }
    }
}

fn bar(fraction: f64) -> String {
    let eighths = (fraction.clamp(0.0, 1.0) * (8 * BAR_WIDTH) as f64).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
