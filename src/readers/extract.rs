//! `--extract`: whole-run metrics from a program's own output.

use std::str::FromStr;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::table_builder::TableBuilder;
use crate::input::error::InputError;
use crate::input::number::DecimalMark;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{Unit, is_named_like_a_ratio, is_named_like_a_time};
use crate::profile::report::{ReaderVersions, Report};
use crate::wording::excerpt;

/// An extraction is stored among a report's readers, so that reading the file again repeats it.
const READER_PREFIX: &str = "extract ";
/// Text comes in blocks, and a match may reach this far into each of two.
const SEAM_BYTES: usize = 4096;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Extraction {
    pub name: String,
    regex: Regex,
    /// Its name among a report's readers.
    pub reader: String,
}

impl FromStr for Extraction {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXAMPLE: &str = r"as in 'solve=solved in (\S+) s'";
        let named = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, pattern) = named.ok_or(format!("expected NAME=REGEX, {EXAMPLE}"))?;
        let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let regex = regex.map_err(|error| {
            format!("{error}\nWrite \\ before a literal ( ) [ ] {{ }} . * + or ?")
        })?;
        if regex.captures_len() < 2 {
            return Err(format!("the expression needs a group around the number, {EXAMPLE}"));
        }
        let name = name.trim().to_owned();
        let reader = format!("{READER_PREFIX}{name}={pattern}");
        Ok(Self { name, regex, reader })
    }
}

impl TryFrom<String> for Extraction {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Extraction> for String {
    fn from(extraction: Extraction) -> Self {
        extraction.text().to_owned()
    }
}

/// The number that an extraction finds, if it matches.
pub type Match = Option<Result<f64, InputError>>;

impl Extraction {
    /// `NAME=REGEX`
    pub fn text(&self) -> &str {
        &self.reader[READER_PREFIX.len()..]
    }

    /// The name and the whole text of each one that read a stored report.
    pub fn among(readers: &ReaderVersions) -> impl Iterator<Item = (&str, &str)> {
        let texts = readers.keys().filter_map(|own| own.strip_prefix(READER_PREFIX));
        texts.filter_map(|text| Some((text.split_once('=')?.0, text)))
    }
}

/// A program's own timing is of the wall clock, so that of several ranks is the longest.
fn unit(name: &str, pattern: &str) -> Unit {
    let ends_in_seconds =
        [") s", ")s", ") ms", ")ms", "*s", "+s"].iter().any(|own| pattern.ends_with(own));
    match () {
        () if is_named_like_a_ratio(name) => Unit::Ratio,
        () if is_named_like_a_time(name) || is_named_like_a_time(pattern) || ends_in_seconds => {
            Unit::Elapsed
        }
        () => Unit::Count,
    }
}

/// Keeps the last match of each extraction while a text passes by.
pub struct Extractor<'e> {
    extractions: &'e [Extraction],
    /// Each one's line and group.
    found: Vec<Option<(u64, String)>>,
    lines_passed: u64,
    /// The last lines of the block before.
    tail: String,
}

fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

impl<'e> Extractor<'e> {
    pub fn new(extractions: &'e [Extraction]) -> Self {
        Self {
            extractions,
            found: vec![None; extractions.len()],
            lines_passed: 0,
            tail: String::new(),
        }
    }

    /// `block` is whole lines.
    pub fn pass(&mut self, block: &str) {
        if self.extractions.is_empty() {
            return;
        }
        let after_line = |at: usize| {
            memchr::memchr(b'\n', &block.as_bytes()[at..]).map_or(block.len(), |own| at + own + 1)
        };
        let tail = std::mem::take(&mut self.tail);
        if !tail.is_empty() {
            let seam = [&tail, &block[..after_line(SEAM_BYTES.min(block.len()))]].concat();
            self.search(&seam, self.lines_passed - count_lines(&tail));
        }
        self.search(block, self.lines_passed);
        self.lines_passed += count_lines(block);
        self.tail = block[block.len().checked_sub(SEAM_BYTES).map_or(0, after_line)..].to_owned();
    }

    fn search(&mut self, text: &str, lines_before: u64) {
        for (Extraction { regex, .. }, found) in self.extractions.iter().zip(&mut self.found) {
            let last =
                regex.find_iter(text).last().and_then(|own| regex.captures_at(text, own.start()));
            if let Some(group) = last.and_then(|own| own.iter().skip(1).flatten().next()) {
                let line = lines_before + 1 + count_lines(&text[..group.start()]);
                *found = Some((line, group.as_str().to_owned()));
            }
        }
    }

    /// In the order of the extractions.
    pub fn matches(&self) -> impl Iterator<Item = Match> {
        self.extractions.iter().zip(&self.found).map(|(Extraction { name, .. }, found)| {
            let (line, text) = found.as_ref()?;
            Some(number(text).map_err(|cause| {
                let shown = excerpt(text);
                InputError::new(
                    format!("--extract finds {shown} for `{name}`, which is not a clear number"),
                    cause,
                    "put only the number in the group, or leave the file out with --pattern",
                )
                .at(*line)
            }))
        })
    }

    /// Adds what was found to `report`, and says whether that is anything.
    pub fn finish(self, report: &mut Report) -> Result<bool, InputError> {
        let found = self.extractions.iter().zip(self.matches());
        let values = found.filter_map(|(own, found)| Some(found?.map(|value| (own.text(), value))));
        add(report, values.collect::<Result<Vec<_>, _>>()?)
    }
}

/// Adds each value under its extraction, `NAME=REGEX`, and says whether there is any.
pub fn add<'t>(
    report: &mut Report,
    values: impl IntoIterator<Item = (&'t str, f64)>,
) -> Result<bool, InputError> {
    let mut table = TableBuilder::whole_run(ReportKind::EXTRACTED);
    for (text, value) in values {
        let (name, pattern) = text.split_once('=').unwrap_or((text, ""));
        let column = table.column(name, unit(name, pattern))?;
        table.add(0, column, value);
    }
    let has_any = !table.columns.is_empty();
    if has_any {
        report.add(table.finish()?)?;
    }
    Ok(has_any)
}

/// Also takes `1:02:03.5` for seconds, and a number that ends a sentence.
fn number(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().trim_end_matches(['.', ',']);
    let one = |text: &str| match [DecimalMark::Point, DecimalMark::Comma]
        .map(|mark| mark.parse(text))
    {
        [Some(_), Some(_)] if text.contains(',') => {
            Err("its comma could mark decimals or thousands")
        }
        [point, comma] => point.or(comma).ok_or("the group holds other text too, such as a unit"),
    };
    match text.matches(':').count() {
        0..=2 => text.split(':').try_fold(0.0, |sum, part| Ok(60.0 * sum + one(part)?)),
        _ => one(text),
    }
}
