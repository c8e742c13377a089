//! Tables saved as CSV with any common separator, perhaps under a title.

use itertools::Itertools;

use super::Grid;
use crate::input::error::InputError;
use crate::input::limits::SHEET_CELLS;

type Record = (u64, Vec<String>);

/// How many rows are looked at to find the separator and the header.
const SAMPLED_ROWS: usize = 50;

pub fn read(text: &str, key: &str) -> Result<Grid, InputError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    SHEET_CELLS.check(text.bytes().filter(|byte| b"\n,;|\t".contains(byte)).count())?;
    if let Some(grid) = read_fixed(&text) {
        return Ok(grid);
    }
    // R's `write.table` sets quoted names apart by spaces.
    let is_from_r =
        text.starts_with('"') && text.lines().next().is_some_and(|own| own.contains("\" \""));
    let mut best = has_one_column_from_r(&text, key).then_some((b' ', 0, (false, SAMPLED_ROWS)));
    // Decimal commas can make a comma fit too, so it loses a tie. Spaces split titles and
    // names too, so they count only where they set apart the key's heading.
    for separator in [b'\t', b';', b'|', b',', b' '] {
        let sample: Vec<Record> = records(&text, separator).take(SAMPLED_ROWS).collect();
        if let Some((header, fit)) = find_header(&sample, key).filter(|(_, fit)| {
            (fit.0 || separator != b' ' || is_from_r) && best.is_none_or(|(_, _, best)| *fit > best)
        }) {
            best = Some((separator, header, fit));
        }
    }
    let Some((separator, header, _)) = best else {
        let cause = "no row of names is split by commas, semicolons, tabs, bars or spaces";
        return Err(InputError::new(
            "the file holds no table",
            cause,
            "save it as CSV, with the column names in the first row",
        )
        .at(1));
    };
    let mut records = records(&text, separator).skip(header);
    let (header_line, mut names) = records.next().unwrap_or_default();
    let mut rows = Vec::new();
    for record in records {
        SHEET_CELLS.check((rows.len() + 1) * record.1.len().max(names.len()))?;
        rows.push(record);
    }
    check_quotes(&text, separator, (header_line, &names), &rows)?;
    // R leaves the heading of its row names out, and quotes them as it does the headings.
    let line_of = |(line, _): &Record| text.lines().nth(*line as usize - 1).unwrap_or_default();
    let has_row_names =
        rows.first().is_some_and(|own| line_of(own).starts_with('"') && text.starts_with('"'));
    // A printed frame has the rows' numbers at the margin.
    let has_row_numbers = || rows.iter().all(|(_, cells)| cells[0].parse::<u32>().is_ok());
    let has_row_names =
        has_row_names || separator == b' ' && text.starts_with(' ') && has_row_numbers();
    if has_row_names && rows.iter().all(|(_, cells)| cells.len() == names.len() + 1) {
        names.insert(0, String::new());
    }
    let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    names.truncate(width);
    for (line, cells) in &mut rows {
        if cells.len() < width || cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let cause = "a cell is missing, has no heading, or holds the separator without quotes";
            let what = format!("expected {width} fields, found {}", cells.len());
            return Err(InputError::new(what, cause, "give every row one cell under each heading")
                .at(*line));
        }
        cells.truncate(width);
    }
    let is_comma_separated = separator == b',';
    Ok(Grid {
        names,
        header_line,
        rows,
        is_comma_separated,
        has_sure_header: false,
        notes: Vec::new(),
    })
}

/// Whether one quoted heading stands above rows of a quoted name, a space and a value.
fn has_one_column_from_r(text: &str, key: &str) -> bool {
    let mut lines = text.lines().take(SAMPLED_ROWS);
    let widths = records(text, b' ').take(SAMPLED_ROWS).map(|(_, cells)| cells.len());
    lines.all(|line| line.starts_with('"') && !line.to_lowercase().contains(&format!("\"{key}\"")))
        && widths.dedup().eq([1, 2])
}

/// A quote that is not closed makes one cell of all rows up to the next quote, or to the end.
fn check_quotes(
    text: &str,
    separator: u8,
    header: (u64, &Vec<String>),
    rows: &[Record],
) -> Result<(), InputError> {
    let has_rows = |cell: &String| {
        let is_row = |line: &str| line.matches(char::from(separator)).count() + 1 == header.1.len();
        separator != b' ' && cell.lines().skip(1).any(is_row)
    };
    let mut all = std::iter::once(header).chain(rows.iter().map(|(line, cells)| (*line, cells)));
    let unclosed = all.clone().last().filter(|(line, _)| {
        let rest = text.split_inclusive('\n').skip(*line as usize - 1).collect::<String>();
        let opens = rest.starts_with('"') || rest.contains(&format!("{}\"", char::from(separator)));
        opens && rest.matches('"').count() % 2 == 1
    });
    match all.find(|(_, cells)| cells.iter().any(has_rows)).or(unclosed) {
        Some((line, _)) => Err(InputError::new(
            "a quote is not closed",
            "the rest of the row, and the rows after it, would be read as one cell",
            "close the quote or delete it; a quote within a quoted cell is written twice",
        )
        .at(line)),
        None => Ok(()),
    }
}

/// Columns of fixed width above a rule of dashes, as `sacct` prints them.
fn read_fixed(text: &str) -> Option<Grid> {
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let ((header_line, header), (_, rule)) = (lines.next()?, lines.next()?);
    if !rule.contains("- -") || rule.contains(|own| own != '-' && own != ' ') {
        return None;
    }
    let starts: Vec<usize> = rule.match_indices(" -").map(|(space, _)| space + 1).collect();
    SHEET_CELLS.check((starts.len() + 1) * text.lines().count()).ok()?;
    let cells = |line: &str| {
        let (mut characters, mut start) = (line.chars(), 0);
        let cell = |end: &usize| {
            let cell: String =
                characters.by_ref().take(end - std::mem::replace(&mut start, *end)).collect();
            // A cell that reaches into the gap is not in its column.
            (*end == usize::MAX || cell.ends_with(' ') || characters.clone().next().is_none())
                .then(|| cell.trim().to_owned())
        };
        starts.iter().chain(&[usize::MAX]).map(cell).collect::<Option<Vec<_>>>()
    };
    let rows = lines.map(|(number, line)| Some((number, cells(line)?))).collect::<Option<_>>()?;
    Some(Grid {
        names: cells(header)?,
        header_line,
        rows,
        is_comma_separated: false,
        has_sure_header: true,
        notes: Vec::new(),
    })
}

/// The rows that hold something. `csv` skips empty lines, so lines are counted from the offsets.
fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let all = reader.into_records().map_while(Result::ok).map(move |record| {
        let position = record.position().cloned().unwrap_or_else(csv::Position::new);
        let skipped =
            text[position.byte() as usize..].bytes().take_while(|byte| *byte == b'\n').count();
        // A quote after a space is not one to `csv`.
        let unquoted = |cell: &'_ str| {
            cell.strip_prefix('"')
                .and_then(|cell| cell.strip_suffix('"'))
                .unwrap_or(cell)
                .to_owned()
        };
        (
            position.line() + skipped as u64,
            record
                .iter()
                .filter(|cell| separator != b' ' || !cell.is_empty())
                .map(|cell| unquoted(cell.trim()))
                .collect::<Vec<_>>(),
        )
    });
    let is_decoration = |cell: &String| {
        cell.starts_with("```") || cell.chars().all(|character| "-:".contains(character))
    };
    all.filter(move |(_, cells)| !cells.iter().all(is_decoration))
}

/// The row of names, and how well the separator fits: whether the key is among the names, and how
/// many rows are as wide as they are.
fn find_header(sample: &[Record], key: &str) -> Option<(usize, (bool, usize))> {
    let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
    let has_key = |cells: &[String]| cells.iter().any(|cell| cell.eq_ignore_ascii_case(key));
    let widest = sample.iter().map(|(_, cells)| filled(cells)).max()?;
    let keyed =
        sample.iter().position(|(_, cells)| has_key(cells) && (filled(cells) > 1 || widest == 1));
    let has_row_names = |cells: &[String]| cells.len() == 2 && cells[0].is_empty();
    let is_header = |(_, cells): &Record| {
        (filled(cells) > 1 || has_row_names(cells))
            && filled(cells) + 1 >= widest
            && !cells[0].starts_with("# ")
    };
    let header = keyed.or_else(|| sample.iter().position(is_header))?;
    let width = sample[header].1.len();
    Some((
        header,
        (
            keyed.is_some(),
            sample[header..].iter().filter(|(_, cells)| cells.len() == width).count(),
        ),
    ))
}
