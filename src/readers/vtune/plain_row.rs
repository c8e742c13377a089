//! The fast way to read a row whose metrics are all plain decimals or empty, as nearly all are.

use itertools::Itertools;

use super::header::Header;
use super::heading::Heading;
use super::layout::{Layout, Span, text_cell};
use crate::input::number::{PlainDecimal, leading_decimal};

/// The most bytes that `leading_decimal` reads: 17 digits, a point and 17 more. Given exactly this many,
/// it needs no check for the end of the line.
const WINDOW: usize = 35;
const PADDING: &str = match str::from_utf8(&[b'\n'; WINDOW]) {
    Ok(line_ends) => line_ends,
    Err(_) => unreachable!(),
};

pub struct PlainLayout {
    delimiter: u8,
    groups: Vec<Cells>,
}

enum Cells {
    /// One cell, with the position of its column.
    Text(usize),
    /// This many neighbouring columns.
    Metrics(usize),
}

impl PlainLayout {
    /// `None` if the table's rows need more care.
    pub fn of(header: &Header) -> Option<Self> {
        let Layout::Delimited(delimiter) = &header.layout else { return None };
        let &[delimiter] = delimiter.as_bytes() else { return None };
        let cells = header.headings.iter().enumerate().map(|(position, heading)| match heading {
            Heading::Metric(_) => Cells::Metrics(1),
            _ => Cells::Text(position),
        });
        let groups = cells.coalesce(|left, right| match (left, right) {
            (Cells::Metrics(left), Cells::Metrics(right)) => Ok(Cells::Metrics(left + right)),
            apart => Err(apart),
        });
        let is_plain =
            header.metrics().all(|(_, metric)| metric.scale == 1.0 && metric.unit.is_some());
        is_plain.then(|| Self { delimiter, groups: groups.collect() })
    }

    /// Fills `values` with the metrics, and sets the `spans` of the other columns. Returns whether any
    /// number has a point, or `None` if the row is not plain. `line` is padded, and then restored.
    pub fn read(&self, line: &mut String, spans: &mut [Span], values: &mut [f64]) -> Option<bool> {
        let length = line.len();
        line.push_str(PADDING);
        let has_point = self.read_padded(line.as_bytes(), length, spans, values);
        line.truncate(length);
        has_point
    }

    fn read_padded(
        &self,
        padded: &[u8],
        length: usize,
        spans: &mut [Span],
        mut values: &mut [f64],
    ) -> Option<bool> {
        let (mut start, mut has_point) = (0, false);
        for group in &self.groups {
            match *group {
                _ if start > length => return None,
                Cells::Text(position) => {
                    let (span, end) =
                        text_cell(&padded[..length], start, &[self.delimiter]).ok()?;
                    (spans[position], start) = (span, end + 1);
                }
                Cells::Metrics(count) => {
                    let (rest, group_has_point) = read_numbers(
                        &padded[start..],
                        self.delimiter,
                        values.split_off_mut(..count)?,
                    )?;
                    start = padded.len() - rest.len();
                    has_point |= group_has_point;
                }
            }
        }
        (start == length + 1).then_some(has_point)
    }
}

/// Fills `values`. Returns the bytes after the last one's delimiter, and whether any has a point.
#[inline(never)]
fn read_numbers<'b>(
    mut bytes: &'b [u8],
    delimiter: u8,
    values: &mut [f64],
) -> Option<(&'b [u8], bool)> {
    const EMPTY: PlainDecimal = PlainDecimal { value: f64::NAN, has_point: false };
    let mut has_point = false;
    for value in values {
        let window = bytes.first_chunk::<WINDOW>()?;
        let (plain, length) = leading_decimal(window).unwrap_or((EMPTY, 0));
        if window[length] != delimiter && window[length] != b'\n' {
            return None;
        }
        *value = plain.value;
        has_point |= plain.has_point;
        bytes = &bytes[length + 1..];
    }
    Some((bytes, has_point))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<(String, String, bool)> {
        let groups = vec![Cells::Metrics(1), Cells::Text(1), Cells::Metrics(2)];
        let (mut text, mut spans, mut values) = (line.to_owned(), [Span::default(); 4], [0.0; 3]);
        let has_point =
            PlainLayout { delimiter: b',', groups }.read(&mut text, &mut spans, &mut values);
        assert_eq!(text, line);
        has_point.map(|has_point| (spans[1].text(line).into(), values.iter().join(" "), has_point))
    }

    #[test]
    fn plain_and_empty_cells_are_read() {
        assert_eq!(read(r#"7,"f, g",0.25,12"#), Some(("f, g".into(), "7 0.25 12".into(), true)));
        assert_eq!(read(",f,3,"), Some(("f".into(), "NaN 3 NaN".into(), false)));
        let longest = Some(("f".into(), "1 2 1234567890123456".into(), false));
        assert_eq!(read("1,f,2,1234567890123456"), longest);
    }

    #[test]
    fn any_other_row_is_left_to_the_careful_reading() {
        let too_short = ["", "7", "7,", "7,f", "7,f,1"];
        let too_long = ["7,f,1,2,", "7,f,1,2,3"];
        let not_plain =
            ["7,f,1,2%", "-7,f,1,2", "7,f,.5,2", "7,f,1,12345678901234567", "7,\"f,1,2"];
        for line in [&too_short[..], &too_long, &not_plain].concat() {
            assert_eq!(read(line), None, "{line}");
        }
    }
}
