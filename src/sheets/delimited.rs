//! Tables saved as CSV with any common separator, perhaps under a title.

use super::Grid;
use crate::input::error::InputError;

type Record = (u64, Vec<String>);

/// How many rows are looked at to find the separator and the header.
const SAMPLED_ROWS: usize = 50;

pub fn read(text: &str, key: &str) -> Result<Grid, InputError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut best = None;
    // Decimal commas can make a comma fit too, so it loses a tie. Spaces split titles and
    // names too, so they count only where they set apart the key's heading.
    for separator in [b'\t', b';', b'|', b',', b' '] {
        let sample: Vec<Record> = records(&text, separator).take(SAMPLED_ROWS).collect();
        if let Some((header, fit)) = find_header(&sample, key).filter(|(_, fit)| {
            (fit.0 || separator != b' ') && best.is_none_or(|(_, _, best)| *fit > best)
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
    let (header_line, names) = records.next().unwrap_or_default();
    let mut rows = Vec::new();
    for (line, mut cells) in records {
        let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if cells.len() < width || cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let cause = "a cell is missing, has no heading, or holds the separator without quotes";
            let what = format!("expected {width} fields, found {}", cells.len());
            return Err(
                InputError::new(what, cause, "give every row one cell under each heading").at(line)
            );
        }
        let mut columns = names.iter();
        cells.retain(|_| columns.next().is_some_and(|name| !name.is_empty()));
        rows.push((line, cells));
    }
    // An unnamed column is an index that pandas or R added, or a spacer.
    let names = names.into_iter().filter(|name| !name.is_empty()).collect();
    Ok(Grid { names, header_line, rows, is_comma_separated: separator == b',' })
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
    let is_header = |(_, cells): &Record| {
        filled(cells) > 1 && filled(cells) + 1 >= widest && !cells[0].starts_with("# ")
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
