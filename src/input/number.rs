//! Numbers as profilers and spreadsheets print them, with either decimal mark.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// Reads `text` with this decimal mark, if its digits are grouped validly.
    pub fn parse(self, text: &str) -> Option<f64> {
        let plain = (self == Self::Point).then(|| text.parse().ok()).flatten();
        plain.or_else(|| self.parse_grouped(text)).filter(|value: &f64| value.is_finite())
    }

    fn parse_grouped(self, text: &str) -> Option<f64> {
        if text.starts_with(char::is_alphabetic) {
            return None;
        }
        let (decimal, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let text = text.replace('\u{2212}', "-");
        let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
        let groups: Vec<&str> =
            whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        if let [first, middle @ .., last] = groups.as_slice() {
            let lead = first.trim_start_matches(['-', '+']);
            // Indian locales group in twos above the last three digits.
            let is_valid_lead = (1..=3).contains(&lead.len()) && !lead.starts_with('0');
            let fits = |group: &&str| group.len() == 3 || (group.len() == 2 && self == Self::Point);
            if !(is_valid_lead && middle.iter().all(fits) && last.len() == 3) {
                return None;
            }
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{}{point}{fraction}", groups.concat()).parse().ok()
    }

    /// The mark of the first cell that is valid with only one mark. `1,234` is valid with both.
    pub fn shown_by<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        cells.into_iter().filter(|cell| cell.contains(['.', ','])).find_map(|cell| {
            match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
                (Some(_), None) => Some(Self::Point),
                (None, Some(_)) => Some(Self::Comma),
                _ => None,
            }
        })
    }
}

pub const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Digits with at most one point, as nearly every cell of a report is.
#[derive(Debug, Clone, Copy)]
pub struct PlainDecimal {
    pub value: f64,
    pub has_point: bool,
}

/// The plain decimal that `bytes` start with, and its length. `None` past 16 characters. Up to that,
/// the digits and the power of ten are exact as floats, so one division rounds correctly.
#[inline(always)]
pub fn leading_decimal(bytes: &[u8]) -> Option<(PlainDecimal, usize)> {
    /// Appends the first digits to `number`. Returns the result and their count, which stops at 17.
    #[inline(always)]
    fn append(bytes: &[u8], mut number: i64) -> (i64, usize) {
        let bytes = &bytes[..bytes.len().min(17)];
        for (count, &byte) in bytes.iter().enumerate() {
            let digit @ 0..=9 = u64::from(byte).wrapping_sub(b'0'.into()) else {
                return (number, count);
            };
            number = number.wrapping_mul(10).wrapping_add(digit as i64);
        }
        (number, bytes.len())
    }
    let (digits, whole) = append(bytes, 0);
    if bytes.get(whole) != Some(&b'.') {
        let plain = PlainDecimal { value: digits as f64, has_point: false };
        return (1..=16).contains(&whole).then_some((plain, whole));
    }
    let (digits, fraction) = append(&bytes[whole + 1..], digits);
    let length = whole + 1 + fraction;
    if whole == 0 || length > 16 {
        return None;
    }
    let value = digits as f64 / POWERS_OF_TEN[fraction];
    Some((PlainDecimal { value, has_point: true }, length))
}

/// Parses a number, but not `inf` or `NaN`.
pub fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Splits `2.4 GHz` into `2.4` and `GHz`.
pub fn split_unit(cell: &str) -> (&str, &str) {
    let end = cell.rfind(|character: char| character.is_ascii_digit()).map_or(0, |last| last + 1);
    (&cell[..end], cell[end..].trim_start())
}

/// The shortest text that reads back as `value`, with an exponent only at the extremes.
pub fn exact(value: f64) -> String {
    if value != 0.0 && !(1e-5..1e21).contains(&value.abs()) {
        format!("{value:e}")
    } else {
        value.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_accepts_only_its_spellings() {
        assert_eq!(DecimalMark::Point.parse("6,335,216.5"), Some(6_335_216.5));
        assert_eq!(DecimalMark::Point.parse("5.24e-005"), Some(5.24e-5));
        assert_eq!(DecimalMark::Comma.parse("7.600.595"), Some(7_600_595.0));
        assert_eq!(DecimalMark::Comma.parse("1\u{a0}234,5"), Some(1234.5));
        for bad in ["12,5", "0,250", "inf", "NaN", "1e999", "", "1 2"] {
            assert_eq!(DecimalMark::Point.parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn a_plain_decimal_of_any_length_equals_the_standard_parse() {
        let digits = "90817263540918273645";
        for (whole, fraction) in itertools::iproduct!(1..=20, 0..=20) {
            let point = if fraction == 0 { "" } else { "." };
            let text = format!("{}{point}{}", &digits[..whole], &digits[20 - fraction..]);
            for ending in ["", ",", ":0123456789", "\u{e9}12345678", "/"] {
                let read = leading_decimal(format!("{text}{ending}").as_bytes());
                let expected = (text.len() <= 16).then(|| (text.parse().unwrap(), text.len()));
                assert_eq!(read.map(|(plain, length)| (plain.value, length)), expected, "{text}");
            }
        }
    }

    #[test]
    fn only_an_unambiguous_cell_shows_the_mark() {
        assert_eq!(DecimalMark::shown_by(["1,234", "17", "2.500"]), None);
        assert_eq!(DecimalMark::shown_by(["1,234", "0,250"]), Some(DecimalMark::Comma));
        assert_eq!(DecimalMark::shown_by(["1,234", "1,234,567"]), Some(DecimalMark::Point));
    }
}
