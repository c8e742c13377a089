//! The rows of a VTune table, with their metrics read and checked.

use std::cell::OnceCell;
use std::ops::Range;

use super::header::Header;
use super::heading::Heading;
use super::layout::{Layout, Span};
use super::metric_column::{self, MetricColumn};
use super::plain_row::PlainLayout;
use super::{quantity, row_checks};
use crate::input::error::{InputError, Result, damaged_if};
use crate::input::number::{DecimalMark, split_unit};
use crate::profile::kind::ReportKind;
use crate::profile::metric::Unit;
use crate::profile::symbol::{SymbolParts, Symbols};
use crate::readers::lines::{self, Line, Lines};
use crate::readers::table_builder::TableBuilder;

pub struct Rows<'a, 'r> {
    pub header: &'a Header,
    lines: &'a mut Lines<'r>,
    /// The decimal mark, determined when it is first needed. `None` if no cell shows it.
    mark: OnceCell<Option<DecimalMark>>,
    columns: Vec<MetricColumn>,
    module_column: Option<usize>,
    signature_column: Option<usize>,
    file_column: Option<usize>,
    plain_layout: Option<PlainLayout>,
    line: String,
    /// The length of the previous line.
    previous_length: usize,
    spans: Vec<Span>,
    /// The current row's value of each metric.
    pub values: Vec<f64>,
    pub follows_blank: bool,
    first_line: u64,
}

impl<'a, 'r> Rows<'a, 'r> {
    pub fn new(header: &'a Header, lines: &'a mut Lines<'r>) -> Self {
        let columns =
            header.metrics().map(|(position, metric)| MetricColumn::new(position, metric));
        Self {
            first_line: lines.number() + 1,
            header,
            lines,
            mark: OnceCell::new(),
            columns: columns.collect(),
            module_column: header.column(&Heading::Module),
            signature_column: header.column(&Heading::Signature),
            file_column: header.column(&Heading::File),
            plain_layout: PlainLayout::of(header),
            line: String::new(),
            previous_length: 0,
            spans: Vec::with_capacity(header.texts.len()),
            values: Vec::with_capacity(header.texts.len()),
            follows_blank: false,
        }
    }

    /// Moves to the next row, if the table has one.
    pub fn advance(&mut self) -> Result<bool> {
        self.follows_blank = false;
        while let Some(line) = self.lines.next()? {
            if line.is_blank() {
                self.follows_blank = true;
                continue;
            }
            if starts_index(line.text) {
                break;
            }
            let Line { text, has_line_end, .. } = line;
            self.previous_length = self.line.len();
            self.line.clear();
            self.line.push_str(text);
            let read = match self.read_plain_row() {
                Some(()) => Ok(()),
                None => self.split(has_line_end).and_then(|()| self.read_metrics()),
            };
            let Err(error) = read else {
                return self.lines.mark_data().map(|()| true);
            };
            if !self.skip_unreadable_line(error, has_line_end)? {
                break;
            }
        }
        Ok(false)
    }

    /// Skips the current line if it is other output, or else fails with `error`. Returns false if
    /// another report starts on the line.
    fn skip_unreadable_line(&mut self, error: InputError, has_line_end: bool) -> Result<bool> {
        if self.lines.another_report_starts()? {
            return Ok(false);
        }
        // In these reports, blank lines are part of the layout and do not end the table.
        let has_blank_lines =
            [ReportKind::CALLSTACKS, ReportKind::GPROF_CC].contains(&self.header.kind());
        let expects_row =
            self.lines.follows_data() || self.lines.number() == self.first_line || has_blank_lines;
        if expects_row && !has_line_end
            || !row_checks::is_other_output(self.header, &self.line, expects_row)
        {
            return Err(error);
        }
        match expects_row && !self.lines.is_job_log {
            true => self.lines.mark_possible_row()?,
            false if self.lines.any_report_starts()? => return Ok(false),
            false => self.lines.mark_other_output()?,
        }
        Ok(true)
    }

    /// Returns `None` if the row is not plain. It is then split and checked cell by cell.
    fn read_plain_row(&mut self) -> Option<()> {
        let layout = self.plain_layout.as_ref()?;
        self.spans.resize(self.header.headings.len(), Span::default());
        self.values.resize(self.columns.len(), f64::NAN);
        let has_point = layout.read(&mut self.line, &mut self.spans, &mut self.values)?;
        let is_point_decimal =
            || self.mark.get().is_some_and(|mark| *mark != Some(DecimalMark::Comma));
        (!has_point || is_point_decimal()).then_some(())
    }

    fn split(&mut self, has_line_end: bool) -> Result<()> {
        self.header.layout.split(&self.line, &mut self.spans)?;
        let Layout::Fixed(columns) = &self.header.layout else {
            return row_checks::check_field_count(self.header, &self.line, &self.spans);
        };
        damaged_if(self.is_truncated(columns, has_line_end), "the row ends before its last column")
    }

    /// For a fixed-width table. VTune pads every row to the full width, but an editor may trim it.
    fn is_truncated(&self, columns: &[Range<usize>], has_line_end: bool) -> bool {
        let (length, last) = (self.line.len(), &columns[columns.len() - 1]);
        if !has_line_end {
            let ends_in_metric = matches!(self.header.headings.last(), Some(Heading::Metric(_)));
            return length < if ends_in_metric { last.end } else { last.start + 1 };
        }
        let follows_padded_row = self.lines.follows_data() && self.previous_length >= last.end;
        let module = self.module_column.filter(|_| self.header.has_functions());
        let lacks_module =
            follows_padded_row && module.is_some_and(|module| length <= columns[module].start);
        let has_one_cell = self.line.trim_end().len() <= columns[0].end && length <= last.start;
        !self.header.is_source_view && (lacks_module || has_one_cell)
    }

    fn read_metrics(&mut self) -> Result<()> {
        self.values.clear();
        for column in &mut self.columns {
            let span = &self.spans[column.position];
            let find_mark = || shown_mark(self.header, &self.line, self.lines.buffer.buffered());
            let mark = || *self.mark.get_or_init(find_mark);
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

    /// An estimate of the number of rows that are left in the buffer, and their bytes.
    pub fn estimate(&self) -> (usize, usize) {
        let text = self.lines.buffer.buffered();
        let row_bytes = lines::first(text).len().max(self.header.texts.len());
        (text.len() / row_bytes * 9 / 8 + 4, text.len())
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    pub fn line_number(&self) -> u64 {
        self.lines.number()
    }

    #[inline(always)]
    pub fn text(&self, column: usize) -> std::borrow::Cow<'_, str> {
        self.spans[column].text(&self.line)
    }

    /// The number in a column that is not a metric.
    pub fn number(&self, column: usize) -> Option<f64> {
        let cell = self.text(column);
        let known_mark = self.mark.get().copied().flatten();
        let mark = known_mark.or_else(|| DecimalMark::shown_by([split_unit(&cell).0]));
        let (number, _) = quantity::parse(&cell, mark.unwrap_or(DecimalMark::Point))?;
        Some(number)
    }

    pub fn indent(&self, column: usize) -> usize {
        self.spans[column].indent(&self.line)
    }

    /// The symbol of the function that `column` names.
    pub fn symbol(&self, column: usize, symbols: &mut Symbols) -> Result<u32> {
        let function = self.text(column);
        damaged_if(function.is_empty(), "the row names no function")?;
        let cell =
            |column: Option<usize>| column.map(|column| self.text(column)).unwrap_or_default();
        let (module, signature, file) =
            (cell(self.module_column), cell(self.signature_column), cell(self.file_column));
        let known = |text| if text == "[Unknown]" { "" } else { text };
        let signature = if signature == function { "" } else { known(&*signature) };
        let file = known(&file);
        symbols.number(SymbolParts { module: &module, function: &function, signature, file })
    }

    /// Gives the table one column per metric, in order.
    pub fn declare_columns(&self, builder: &mut TableBuilder) -> Result<()> {
        builder.columns.reserve(self.columns.len());
        let mut names = self.columns.iter().map(|column| &column.metric.name);
        names.try_for_each(|name| builder.column(name, Unit::Count).map(drop))
    }

    pub fn complete(self, builder: TableBuilder) -> Result<TableBuilder> {
        metric_column::finish_columns(self.columns, builder)
    }
}

/// Whether the index after a gprof-cc report starts here, with its title or with its headings.
#[inline]
fn starts_index(line: &str) -> bool {
    let words = || line.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty());
    line.trim_start_matches('"').starts_with("Index")
        && (line.starts_with("Index by function name") || words().eq(["Index", "Function"]))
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
