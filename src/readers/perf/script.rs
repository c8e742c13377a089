//! `perf script`: one header line per sample, then its frames from the innermost outwards.

use super::losses;
use super::names::{self, UNKNOWN};
use crate::input::error::InputError;
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{SAMPLES, Unit};
use crate::profile::report::Report;
use crate::profile::symbol::Symbols;
use crate::readers::call_tree::CallTree;
use crate::readers::lines::{self, Lines};
use crate::readers::table_builder::TableBuilder;
use crate::readers::text::TextFormat;
use crate::wording::excerpt;

pub const FORMAT: TextFormat = TextFormat { starts, distinctive: false, read };

fn starts(text: &str) -> bool {
    let mut lines = lines::split(text).skip_while(|line| line.starts_with('#'));
    lines.next().and_then(Header::parse).is_some_and(|header| {
        Frame::parse(header.rest).is_some()
            || lines.next().is_some_and(|next| next.is_empty() || Frame::parse(next).is_some())
    })
}

/// `comm [pid/]tid [cpu] time: period event:`, where the CPU and the period may be absent.
struct Header<'l> {
    command: &'l str,
    thread: &'l str,
    cpu: Option<&'l str>,
    period: Option<f64>,
    event: &'l str,
    rest: &'l str,
}

impl<'l> Header<'l> {
    fn parse(line: &'l str) -> Option<Self> {
        let last_word =
            |text: &'l str| text.trim_end().rsplit_once(' ').unwrap_or(("", text.trim_end()));
        let first_word =
            |text: &'l str| text.trim_start().split_once(' ').unwrap_or((text.trim_start(), ""));
        // A thread's name may hold spaces and digits, so the time is the anchor.
        let (before, after) = line.match_indices(": ").find_map(|(colon, _)| {
            let (before, time) = last_word(&line[..colon]);
            (time.contains('.') && time.parse::<f64>().is_ok())
                .then(|| (before, &line[colon + 2..]))
        })?;
        let cpu = last_word(before).1.strip_prefix('[').and_then(|cpu| cpu.strip_suffix(']'));
        let (command, ids) = last_word(if cpu.is_some() { last_word(before).0 } else { before });
        let thread = ids.rsplit('/').next().filter(|thread| thread.parse::<i64>().is_ok())?;
        let period = first_word(after).0.parse::<u64>().ok().map(|period| period as f64);
        let (event, rest) = first_word(if period.is_some() { first_word(after).1 } else { after });
        Some(Self {
            command: command.trim(),
            thread,
            cpu,
            period,
            event: event.strip_suffix(':')?,
            rest,
        })
    }
}

/// `address symbol+0xoffset (module)`.
struct Frame<'l> {
    address: u64,
    function: &'l str,
    module: &'l str,
}

impl<'l> Frame<'l> {
    fn parse(line: &'l str) -> Option<Self> {
        let (address, rest) = line.trim_ascii().split_once(' ')?;
        let address = u64::from_str_radix(address, 16).ok()?;
        // Both a symbol and a path may hold parentheses, but a module starts with `/` or `[`.
        let opening =
            rest.rfind(" (/").or_else(|| rest.rfind(" (")).filter(|_| rest.ends_with(')'));
        let (function, module) =
            opening.map_or((rest, ""), |at| (&rest[..at], &rest[at + 2..rest.len() - 1]));
        let offset = function.rfind('+').filter(|&plus| function[plus..].starts_with("+0x"));
        Some(Self {
            address,
            function: function[..offset.unwrap_or(function.len())].trim_ascii(),
            module,
        })
    }
}

struct Samples {
    tree: CallTree,
    threads: TableBuilder,
    cores: TableBuilder,
    /// The sample being read: its column, its weight and its frames so far.
    open: Option<(usize, f64)>,
    frames: Vec<u32>,
    /// The address of the last frame, if that was marked as inlined.
    inlined_at: Option<u64>,
    count: f64,
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let [threads, cores] =
        ["thread", "core"].map(|kind| TableBuilder::new(ReportKind::PERF_SCRIPT, false, &[kind]));
    let tree = CallTree::new(ReportKind::PERF_SCRIPT);
    let mut samples = Samples {
        tree,
        threads,
        cores,
        open: None,
        frames: Vec::new(),
        inlined_at: None,
        count: 0.0,
    };
    let symbols = &mut report.symbols;
    let mut first_loss = None;
    while let Some(line) = lines.next()? {
        let text = line.text;
        if line.is_blank() || text.starts_with('#') {
            samples.close(symbols)?;
        } else if !line.is_whole && !text.trim_end().ends_with(')') {
            return Err(InputError::damaged("the file ends within a sample"));
        } else if let Some(header) =
            (!text.starts_with('\t')).then(|| Header::parse(text)).flatten()
        {
            samples.close(symbols)?;
            samples.open(&header)?;
            Frame::parse(header.rest).map_or(Ok(()), |frame| samples.frame(&frame, symbols))?;
        } else if let Some(frame) =
            Frame::parse(text).filter(|_| samples.open.is_some() && text.starts_with(['\t', ' ']))
        {
            samples.frame(&frame, symbols)?;
        } else if let Some(warning) = losses::stated_in(text, Some(line.number)) {
            first_loss.get_or_insert(warning);
        } else if !text.contains("PERF_RECORD_")
            && !is_source_line(text)
            && !losses::is_advice(text)
        {
            return Err(InputError::damaged(format!(
                "{} is neither a sample nor a frame",
                excerpt(text.trim())
            )));
        }
    }
    samples.close(symbols)?;
    report.warnings.extend(first_loss);
    let mut functions = samples.tree.into_builder();
    functions.samples = Some(samples.count);
    let several = |builder: &TableBuilder| builder.rows() > 1;
    for mut builder in std::iter::once(functions)
        .chain([samples.threads, samples.cores].into_iter().filter(several))
    {
        builder.sampled = builder.columns.keys().next().cloned();
        names::clocks_to_seconds(&mut builder);
        report.add(builder.finish()?)?;
    }
    Ok(())
}

/// What `-F +srcline` prints under a frame.
fn is_source_line(line: &str) -> bool {
    line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with(' ') && rest.contains([':', '[']))
}

impl Samples {
    fn open(&mut self, header: &Header<'_>) -> Result<(), InputError> {
        // Without periods the weights are counts of samples, not of the event.
        let metric = if header.period.is_some() {
            header.event
        } else {
            &format!("{SAMPLES}:{}", header.event)
        };
        let weight = header.period.unwrap_or(1.0);
        let column = self.tree.builder.column(metric, Unit::Count)?;
        self.open = Some((column, weight));
        self.count += f64::from(column == 0);
        let thread = Some(format!("{} (TID: {})", header.command, header.thread));
        let core =
            header.cpu.and_then(|cpu| cpu.parse::<u32>().ok()).map(|cpu| format!("CPU{cpu}"));
        for (builder, item) in [(&mut self.threads, thread), (&mut self.cores, core)] {
            if let Some(item) = item {
                let (row, column) =
                    (builder.row_of_item(&item)?, builder.column(metric, Unit::Count)?);
                builder.add(row, column, weight);
            }
        }
        Ok(())
    }

    /// Of the frames at one address only the outermost is kept, the one that `perf report` charges.
    fn frame(&mut self, frame: &Frame<'_>, symbols: &mut Symbols) -> Result<(), InputError> {
        if self.inlined_at == Some(frame.address) {
            self.frames.pop();
        }
        let is_inlined = frame.module == "inlined";
        self.inlined_at = is_inlined.then_some(frame.address);
        self.frames.push(names::symbol(
            symbols,
            if is_inlined { "" } else { frame.module },
            frame.function,
        )?);
        STACK_DEPTH.check(self.frames.len())
    }

    fn close(&mut self, symbols: &mut Symbols) -> Result<(), InputError> {
        let Some((column, weight)) = self.open.take() else { return Ok(()) };
        if self.frames.is_empty() {
            self.frames.push(names::symbol(symbols, UNKNOWN, UNKNOWN)?);
        }
        self.inlined_at = None;
        let row = self.tree.row(self.frames.drain(..).rev())?;
        self.tree.builder.add(row, column, weight);
        Ok(())
    }
}
