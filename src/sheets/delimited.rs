//! Tables saved as CSV with any common separator, perhaps under a title.

use std::cmp::Reverse;

use itertools::Itertools;

use super::grid::{Grid, Hints, Row, no_table};
use crate::input::error::{InputError, Result};
use crate::input::limits::SHEET_CELLS;

/// How many rows are looked at to find the separator and the header.
const SAMPLED_ROWS: usize = 50;

struct Layout {
    separator: u8,
    /// The number of rows above the header.
    title_rows: usize,
    /// Whether the header has the key's heading.
    has_key: bool,
    /// The number of sampled rows that are as wide as the header.
    fitting_rows: usize,
}

pub fn read(text: &str, hints: &Hints<'_>) -> Result<Grid> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    SHEET_CELLS.check(text.bytes().filter(|byte| b"\n,;|\t".contains(byte)).count())?;
    if let Some(grid) = read_fixed_width(&text) {
        return Ok(grid);
    }
    let lone_heading = lone_heading(&text, hints);
    let Some(Layout { separator, title_rows, .. }) =
        best_layout(&text, lone_heading.unwrap_or(hints.key))
    else {
        let cause = "no row of names is split by commas, semicolons, tabs, bars or spaces";
        let or_used =
            if hints.lone_headings.is_empty() { "" } else { ", or a {NAME} of the command" };
        let fix = format!(
            "save it as CSV, with the column names in the first row; a single column needs the name `{}`{or_used}",
            hints.key
        );
        return Err(no_table(cause, &fix).at(1));
    };
    let mut records = records(&text, separator).skip(title_rows);
    let (mut header, mut rows) = (records.next().unwrap_or_default(), Vec::new());
    for row in records {
        SHEET_CELLS.check((rows.len() + 1) * row.cells.len().max(header.cells.len()))?;
        rows.push(row);
    }
    check_quotes(&text, separator, &header, &rows)?;
    if rows.iter().all(|row| row.cells.len() == header.cells.len() + 1)
        && has_row_labels(&text, separator, &rows)
    {
        header.cells.insert(0, String::new());
    }
    trim_to_header(&mut header, &mut rows)?;
    // A single column does not show its separator.
    let is_comma_separated = separator == b',' || lone_heading.is_some() && separator == b'\t';
    Ok(Grid { is_comma_separated, ..Grid::new(header, rows) })
}

/// The heading of a table of one column, if it is one that `hints` expect.
fn lone_heading<'t>(text: &'t str, hints: &Hints<'_>) -> Option<&'t str> {
    let lines = text.lines().take(SAMPLED_ROWS);
    let mut cells = lines.map(|line| line.trim_matches([' ', '"', '\t', ';', '|', ',']));
    let found =
        cells.find(|cell| hints.lone_headings.iter().any(|name| name.eq_ignore_ascii_case(cell)));
    found.filter(|_| !has_one_column_from_r(text, hints.key))
}

fn best_layout(text: &str, key: &str) -> Option<Layout> {
    // R's `write.table` separates quoted names by spaces.
    let is_from_r =
        text.starts_with('"') && text.lines().take(1).any(|line| line.contains("\" \""));
    let of_one_column =
        Layout { separator: b' ', title_rows: 0, has_key: false, fitting_rows: SAMPLED_ROWS };
    // The first wins a tie, since decimal commas can make a comma fit too.
    let layouts = b"\t;|, ".iter().filter_map(|&separator| layout_with(separator, text, key));
    // Spaces also split titles and names, so they need more evidence.
    let layouts = layouts.filter(|layout| layout.separator != b' ' || layout.has_key || is_from_r);
    let layouts =
        has_one_column_from_r(text, key).then_some(of_one_column).into_iter().chain(layouts);
    layouts.min_by_key(|layout| Reverse((layout.has_key, layout.fitting_rows)))
}

/// Finds the header, supposing that `separator` is right.
fn layout_with(separator: u8, text: &str, key: &str) -> Option<Layout> {
    let sample = records(text, separator).take(SAMPLED_ROWS).map(|row| row.cells).collect_vec();
    let filled = |cells: &Vec<String>| cells.iter().filter(|cell| !cell.is_empty()).count();
    let widest = sample.iter().map(filled).max()?;
    let row_with_key = sample.iter().position(|cells| {
        cells.iter().any(|cell| cell.eq_ignore_ascii_case(key))
            && (filled(cells) > 1 || widest == 1)
    });
    let is_header = |cells: &Vec<String>| {
        let has_unnamed_index = cells.len() == 2 && cells[0].is_empty();
        (filled(cells) > 1 || has_unnamed_index)
            && filled(cells) + 1 >= widest
            && !cells[0].starts_with("# ")
    };
    let title_rows = row_with_key.or_else(|| sample.iter().position(is_header))?;
    let width = sample[title_rows].len();
    let fitting_rows = sample[title_rows..].iter().filter(|cells| cells.len() == width).count();
    Some(Layout { separator, title_rows, has_key: row_with_key.is_some(), fitting_rows })
}

/// Whether one quoted heading stands above rows of a quoted name, a space and a value.
fn has_one_column_from_r(text: &str, key: &str) -> bool {
    let mut lines = text.lines().take(SAMPLED_ROWS);
    let widths = records(text, b' ').take(SAMPLED_ROWS).map(|row| row.cells.len());
    lines.all(|line| line.starts_with('"') && !line.to_lowercase().contains(&format!("\"{key}\"")))
        && widths.dedup().eq([1, 2])
}

/// Whether the rows start with labels that have no heading: R's quoted row names, or the row
/// numbers of a printed data frame.
fn has_row_labels(text: &str, separator: u8, rows: &[Row]) -> bool {
    let first_line = rows.first().and_then(|row| text.lines().nth(row.line as usize - 1));
    let is_numbered = |row: &Row| row.cells[0].parse::<u32>().is_ok();
    text.starts_with('"') && first_line.is_some_and(|line| line.starts_with('"'))
        || separator == b' ' && text.starts_with(' ') && rows.iter().all(is_numbered)
}

/// Drops the empty cells after the last heading, and refuses rows of another width.
fn trim_to_header(header: &mut Row, rows: &mut [Row]) -> Result<()> {
    let width = header.cells.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    header.cells.truncate(width);
    for Row { line, cells } in rows {
        if cells.len() < width || cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let what = format!("expected {width} fields, found {}", cells.len());
            let cause = "a cell is missing, has no heading, or holds the separator without quotes";
            let fix = "give every row one cell under each heading";
            return Err(InputError::new(what, cause, fix).at(*line));
        }
        cells.truncate(width);
    }
    Ok(())
}

/// A quote that is not closed makes one cell of all rows up to the next quote, or to the end.
fn check_quotes(text: &str, separator: u8, header: &Row, rows: &[Row]) -> Result<()> {
    let separator = char::from(separator);
    let is_row = |line: &str| line.matches(separator).count() + 1 == header.cells.len();
    let holds_rows = |cell: &String| separator != ' ' && cell.lines().skip(1).any(is_row);
    let unclosed_at_end = Some(rows.last().unwrap_or(header)).filter(|row| {
        let rest = text.split_inclusive('\n').skip(row.line as usize - 1).collect::<String>();
        let opens = rest.starts_with('"') || rest.contains(&format!("{separator}\""));
        opens && rest.matches('"').count() % 2 == 1
    });
    let unclosed = [header].into_iter().chain(rows).find(|row| row.cells.iter().any(holds_rows));
    let Some(row) = unclosed.or(unclosed_at_end) else { return Ok(()) };
    Err(InputError::new(
        "a quote is not closed",
        "the rest of the row, and the rows after it, would be read as one cell",
        "close the quote or delete it; a quote within a quoted cell is written twice",
    )
    .at(row.line))
}

/// Columns of fixed width with a line of dashes under the header, as `sacct` prints them.
fn read_fixed_width(text: &str) -> Option<Grid> {
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let (header, (_, dashes)) = (lines.next()?, lines.next()?);
    if !dashes.contains("- -") || !dashes.bytes().all(|byte| b"- ".contains(&byte)) {
        return None;
    }
    let starts = dashes.match_indices(" -").map(|(space, _)| space + 1);
    let ends = starts.chain([usize::MAX]).collect_vec();
    SHEET_CELLS.check(ends.len() * text.lines().count()).ok()?;
    let row = |(line, text): (u64, &str)| {
        let (mut characters, mut start) = (text.chars(), 0);
        let cell = |&end: &usize| {
            let width = end - std::mem::replace(&mut start, end);
            let cell: String = characters.by_ref().take(width).collect();
            // A cell that reaches into the gap between columns shows that the widths are not fixed.
            (end == usize::MAX || cell.ends_with(' ') || characters.as_str().is_empty())
                .then(|| cell.trim().to_owned())
        };
        Some(Row { line, cells: ends.iter().map(cell).collect::<Option<_>>()? })
    };
    let rows = lines.map(row).collect::<Option<_>>()?;
    Some(Grid { has_explicit_header: true, ..Grid::new(row(header)?, rows) })
}

/// The rows of `text`, without empty rows and Markdown's fences and rules.
fn records(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let rows = reader.into_records().map_while(Result::ok).map(move |record| {
        // `csv` gives the position before any empty lines that it skipped.
        let position = record.position().cloned().unwrap_or_else(csv::Position::new);
        let skipped = text[position.byte() as usize..].bytes().take_while(|byte| *byte == b'\n');
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
        Row { line: position.line() + skipped.count() as u64, cells: cells.map(unquote).collect() }
    });
    let is_decoration = |cell: &String| {
        cell.starts_with("```") || cell.chars().all(|character| "-:".contains(character))
    };
    rows.filter(move |row| !row.cells.iter().all(is_decoration))
}

/// `csv` keeps the quotes of a cell that has a space before them.
fn unquote(cell: &str) -> String {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).to_owned()
}
