//! The rows of a VTune table, with their metrics read and checked.

use std::cell::OnceCell;

use super::header::Header;
use super::heading::Heading;
use super::layout::{Layout, Span, text_cell};
use super::metric_column::{self, MetricColumn};
use super::quantity;
use crate::input::error::{EXPORT_AGAIN, InputError};
use crate::input::number::{DecimalMark, PlainDecimal, leading_decimal, split_unit};
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::readers::lines::{self, Line, Lines};
use crate::readers::table_builder::TableBuilder;
use crate::readers::text::{another_report_starts, any_report_starts};

pub struct Rows<'a, 'r> {
    pub header: &'a Header,
    lines: &'a mut Lines<'r>,
    /// The decimal mark, looked for when a cell first has one; `None` if no cell shows it.
    mark: OnceCell<Option<DecimalMark>>,
    columns: Vec<MetricColumn>,
    /// The columns of the module, the signature and the source file.
    descriptions: [Option<usize>; 3],
    /// Where plain rows can be read in one pass: the delimiter, and which columns are metrics.
    plain_layout: Option<(u8, Vec<bool>)>,
    line: String,
    /// Of the line before it. VTune pads every row, unless an editor has trimmed them.
    previous_length: usize,
    spans: Vec<Span>,
    /// The current row's value of each metric.
    pub values: Vec<f64>,
    pub follows_blank: bool,
    /// Blank lines are part of the layout, so they do not end the table.
    has_blank_lines: bool,
    first_line: u64,
}

impl<'a, 'r> Rows<'a, 'r> {
    pub fn new(header: &'a Header, lines: &'a mut Lines<'r>) -> Self {
        let descriptions = [Heading::Module, Heading::Signature, Heading::File]
            .map(|heading| header.column(&heading));
        let columns = header
            .metrics()
            .map(|(position, metric)| MetricColumn::new(position, metric))
            .collect();
        let is_plain =
            header.metrics().all(|(_, metric)| metric.scale == 1.0 && metric.unit.is_some());
        let plain_layout = match &header.layout {
            Layout::Delimited(delimiter) if is_plain && delimiter.len() == 1 => {
                let is_metric = header.headings.iter().map(|own| matches!(own, Heading::Metric(_)));
                Some((delimiter.as_bytes()[0], is_metric.collect()))
            }
            _ => None,
        };
        Self {
            has_blank_lines: [ReportKind::CALLSTACKS, ReportKind::GPROF_CC]
                .contains(&header.kind()),
            first_line: lines.number() + 1,
            header,
            lines,
            mark: OnceCell::new(),
            columns,
            descriptions,
            plain_layout,
            line: String::new(),
            previous_length: 0,
            spans: Vec::with_capacity(header.texts.len()),
            values: Vec::with_capacity(header.texts.len()),
            follows_blank: false,
        }
    }

    /// Moves to the next row, if the table has one.
    pub fn advance(&mut self) -> Result<bool, InputError> {
        self.follows_blank = false;
        while let Some(line) = self.lines.next()? {
            if line.is_blank() {
                self.follows_blank = true;
                continue;
            }
            if line.text.starts_with("Index by function name") {
                break;
            }
            let Line { text, is_whole, .. } = line;
            self.previous_length = self.line.len();
            self.line.clear();
            self.line.push_str(text);
            let read = match self.read_plain_row() {
                Some(()) => Ok(()),
                None => self.split(is_whole).and_then(|()| self.read_metrics()),
            };
            let Err(error) = read else {
                return self.lines.mark_data().map(|()| true);
            };
            if another_report_starts(self.lines)? {
                break;
            }
            // Only where a blank line or a job's other output is to be expected can a row not be meant.
            let follows_row = self.lines.follows_data()
                || self.lines.number() == self.first_line
                || self.has_blank_lines;
            if !((is_whole || !follows_row) && self.is_other_output(follows_row)) {
                return Err(error);
            }
            match follows_row && !self.lines.is_job_log() {
                false if any_report_starts(self.lines)? => break,
                true => self.lines.mark_doubtful()?,
                false => self.lines.mark_foreign()?,
            }
        }
        Ok(false)
    }

    /// Reads a row whose metrics are all plain decimals or empty, as nearly all are, in one pass. It
    /// gives `None` for any other row, which is then split and checked cell by cell.
    #[inline(never)]
    fn read_plain_row(&mut self) -> Option<()> {
        const EMPTY: PlainDecimal = PlainDecimal { value: f64::NAN, has_point: false };
        let (delimiter, is_metric) = self.plain_layout.as_ref()?;
        let (delimiter, bytes, mut start, mut has_point) =
            (*delimiter, self.line.as_bytes(), 0, false);
        self.spans.resize(is_metric.len(), Span::default());
        self.values.resize(self.columns.len(), f64::NAN);
        let mut values = self.values.iter_mut();
        for (is_metric, span) in is_metric.iter().zip(&mut self.spans) {
            let rest = bytes.get(start..)?;
            let length = if !is_metric {
                let (text, end) = text_cell(bytes, start, &[delimiter]).ok()?;
                *span = text;
                end - start
            } else {
                let (plain, length) = leading_decimal(rest).unwrap_or((EMPTY, 0));
                *values.next()? = plain.value;
                has_point |= plain.has_point;
                length
            };
            if rest.get(length).is_some_and(|next| *next != delimiter) {
                return None;
            }
            start += length + 1;
        }
        let is_point_decimal =
            || self.mark.get().is_some_and(|mark| *mark != Some(DecimalMark::Comma));
        (start > bytes.len() && (!has_point || is_point_decimal())).then_some(())
    }

    fn split(&mut self, is_whole: bool) -> Result<(), InputError> {
        self.header.layout.split(&self.line, &mut self.spans)?;
        let expected = self.header.texts.len();
        if let Layout::Fixed(columns) = &self.header.layout {
            let last = &columns[expected - 1];
            let ends_in_metric =
                self.columns.last().is_some_and(|column| column.position == expected - 1);
            let is_cut = match is_whole {
                true if self.header.is_source_view => false,
                true => {
                    let module = self.descriptions[0].filter(|_| {
                        self.header.has(&Heading::Function) || self.header.has(&Heading::Stack)
                    });
                    let lacks_module = module.is_some_and(|own| {
                        self.line.len() <= columns[own].start
                            && self.lines.follows_data()
                            && self.previous_length >= last.end
                    });
                    lacks_module
                        || self.line.trim_end().len() <= columns[0].end
                            && self.line.len() <= last.start
                }
                false => self.line.len() < if ends_in_metric { last.end } else { last.start + 1 },
            };
            return if is_cut {
                Err(InputError::damaged("the row ends before its last column"))
            } else {
                Ok(())
            };
        }
        let named =
            self.header.texts.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1);
        let found = self.spans.len();
        if found >= named
            && self.spans.iter().skip(named).all(|span| span.raw(&self.line).is_empty())
        {
            return Ok(());
        }
        let cause = match found < expected {
            true => "the row stops early, so the export looks incomplete",
            false => "a name or a number holds the delimiter, without quotes around it",
        };
        Err(InputError::new(
            format!("expected {expected} fields, found {found}"),
            cause,
            EXPORT_AGAIN,
        ))
    }

    /// Whether the line has nothing of a row about it, like a job script's own messages.
    fn is_other_output(&self, follows_row: bool) -> bool {
        let line = &self.line;
        match &self.header.layout {
            Layout::Delimited(delimiter) => {
                let cells = || line.split(delimiter.as_str()).skip(1);
                let is_narrow = cells().next().is_none()
                    || (cells().count() + 1) * 4 <= self.header.texts.len();
                let is_sentence = cells().all(|cell| {
                    cell.starts_with(' ') && !cell.trim_start().starts_with(char::is_numeric)
                });
                let starts_like_row = line.trim_start().starts_with('"')
                    || cells().any(|cell| cell.starts_with(char::is_numeric));
                (is_narrow || is_sentence) && !(follows_row && starts_like_row)
            }
            Layout::Fixed(columns) => {
                !line.trim().contains("  ")
                    || !line.contains("   ") && line.len() < columns[columns.len() - 1].end
            }
        }
    }

    fn read_metrics(&mut self) -> Result<(), InputError> {
        self.values.clear();
        for column in &mut self.columns {
            let span = &self.spans[column.position];
            let mark = || {
                *self
                    .mark
                    .get_or_init(|| shown_mark(self.header, &self.line, self.lines.buffered()))
            };
            let value = match span.plain {
                Some(plain) if !plain.has_point || mark() != Some(DecimalMark::Comma) => {
                    plain.value * column.metric.scale
                }
                _ => match span.raw(&self.line) {
                    "" => f64::NAN,
                    cell => column.read_or_tolerate(cell, mark(), self.lines.number())?,
                },
            };
            column.numbers += usize::from(!value.is_nan());
            self.values.push(value);
        }
        Ok(())
    }

    /// About how many rows the text read so far has left, and their bytes.
    pub fn estimate(&self) -> (usize, usize) {
        let text = self.lines.buffered();
        let row_bytes = lines::first(text).len().max(self.header.texts.len());
        (text.len() / row_bytes * 9 / 8 + 4, text.len())
    }

    pub fn line_number(&self) -> u64 {
        self.lines.number()
    }

    #[inline(always)]
    pub fn text(&self, column: usize) -> std::borrow::Cow<'_, str> {
        self.spans[column].text(&self.line)
    }

    /// The number in a column that is no metric.
    pub fn number(&self, column: usize) -> Option<f64> {
        let cell = self.text(column);
        let mark = self
            .mark
            .get()
            .copied()
            .flatten()
            .or_else(|| DecimalMark::shown_by([split_unit(&cell).0]));
        Some(quantity::parse(&cell, mark.unwrap_or(DecimalMark::Point))?.0)
    }

    pub fn indent(&self, column: usize) -> usize {
        self.spans[column].indent(&self.line)
    }

    /// The symbol of the function that `column` names.
    pub fn symbol(&self, column: usize, symbols: &mut Symbols) -> Result<u32, InputError> {
        let function = self.text(column);
        if function.is_empty() {
            return Err(InputError::damaged("the row names no function"));
        }
        let description = |which: usize| {
            self.descriptions[which].map(|column| self.text(column)).unwrap_or_default()
        };
        let (module, signature, file) = (description(0), description(1), description(2));
        let known = |text| if text == "[Unknown]" { "" } else { text };
        let signature = if signature == function { "" } else { known(&*signature) };
        symbols.number(SymbolParts {
            module: &module,
            function: &function,
            signature,
            file: known(&file),
        })
    }

    /// Gives the table one column per metric, in order.
    pub fn declare_columns(&self, builder: &mut TableBuilder) -> Result<(), InputError> {
        builder.columns.reserve(self.columns.len());
        self.columns
            .iter()
            .try_for_each(|column| builder.column(&column.metric.name, Unit::Count).map(drop))
    }

    pub fn complete(self, builder: TableBuilder) -> Result<TableBuilder, InputError> {
        metric_column::settle(self.columns, builder)
    }
}

/// The decimal mark that the metrics of this line or of the following ones show.
fn shown_mark(header: &Header, line: &str, following: &str) -> Option<DecimalMark> {
    let mut spans = Vec::with_capacity(header.texts.len());
    std::iter::once(line).chain(lines::split(following)).take(1000).find_map(|line| {
        header.layout.split(line, &mut spans).ok()?;
        let cells = header.metrics().filter_map(|(column, _)| Some(spans.get(column)?.raw(line)));
        DecimalMark::shown_by(cells.map(|cell| split_unit(cell).0))
    })
}
