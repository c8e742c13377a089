//! `perf script`: one header line per sample, then its frames from the innermost outwards.

use std::collections::HashMap;

use super::names::{self, UNKNOWN};
use super::script_lines::{Frame, Header, is_source_line};
use super::{events, losses};
use crate::input::error::{InputError, Warning};
use crate::input::limits::STACK_DEPTH;
use crate::profile::kind::ReportKind;
use crate::profile::metric::{SAMPLES, Unit, WEIGHT};
use crate::profile::report::{Report, second_report};
use crate::profile::symbol::Symbols;
use crate::readers::call_tree::CallTree;
use crate::readers::lines::{self, Line, Lines};
use crate::readers::table_builder::TableBuilder;
use crate::readers::text::{LineBefore, TextFormat, another_report_starts};
use crate::wording::{count, excerpt};

/// With perf's default fields, a sample can be told from any other output.
pub const USUAL_FIELDS: TextFormat =
    TextFormat { judge_line_before, ..TextFormat::new(starts_with_usual_fields, read) };
pub const ANY_FIELDS: TextFormat = TextFormat { distinctive: false, starts, ..USUAL_FIELDS };

/// Unwinding fails now and then, which leaves a sample without frames.
const TOLERATED_FRAMELESS: f64 = 0.05;

/// perf sorts samples by time, but for a few from CPUs whose buffers were read late.
const DISORDER_S: f64 = 1.0;

/// The first sample's header and its first frame.
fn first_sample<'t>(
    mut lines: impl Iterator<Item = &'t str>,
) -> Option<(Header<'t>, Option<Frame<'t>>)> {
    let header = Header::parse(lines.next().filter(|line| !line.starts_with('\t'))?)?;
    let next = lines.next();
    let frame = next
        .filter(|next| next.starts_with('\t'))
        .and_then(Frame::parse)
        .or_else(|| Frame::parse(header.rest));
    let frame = frame.or_else(|| {
        Frame::parse(next.filter(|next| next.starts_with(' ') && header.time.is_some())?)
    });
    (frame.is_some() || next == Some("")).then_some((header, frame))
}

fn starts_with_usual_fields(text: &str) -> bool {
    first_sample(lines::split(text)).is_some_and(|(header, frame)| {
        let has_module =
            frame.is_some_and(|own| own.module.is_some_and(|own| own.starts_with(['/', '['])));
        header.time.is_some() && header.thread.is_some() && header.event.is_some() && has_module
    })
}

fn starts(text: &str) -> bool {
    let lines = || lines::split(text).skip_while(|line| line.starts_with('#'));
    let is_stack = lines().nth(1).is_some_and(|line| line.starts_with('\t'));
    first_sample(lines()).is_some_and(|(header, frame)| match frame {
        Some(frame) if frame.module.is_some_and(|own| own.starts_with(['/', '['])) => true,
        _ if header.time.is_some() && header.thread.is_some() && header.event.is_some() => true,
        Some(frame) => {
            is_stack && header.rest.trim().is_empty()
                || header.thread.is_some() && frame.address > 0xf_ffff
        }
        None => false,
    })
}

/// Lines that perf prints beside its samples.
fn is_remark(line: &str) -> bool {
    line.starts_with('#')
        || line.starts_with("[ perf record:")
        || line.contains("PERF_RECORD_")
        || losses::is_advice(line)
}

fn resembles_a_sample(line: &str) -> bool {
    line.contains(" (/") && line.trim_end().ends_with(')')
        || line.starts_with('\t') && line.contains("+0x")
}

fn judge_line_before(line: &str) -> LineBefore {
    match () {
        () if is_remark(line) => LineBefore::OtherOutput,
        () if resembles_a_sample(line) => LineBefore::DamagedRow,
        () => LineBefore::Doubtful,
    }
}

struct Samples {
    tree: CallTree,
    threads: TableBuilder,
    cores: TableBuilder,
    /// Whether the first header has a time, a thread and an event, and the first frame a module.
    /// Any other line that differs is damaged.
    header_fields: Option<[bool; 3]>,
    has_modules: Option<bool>,
    /// The sample being read: its column, its weight and its frames so far.
    open: Option<(usize, f64)>,
    frames: Vec<u32>,
    /// The address of the last frame, if that was marked as inlined.
    inlined_at: Option<u64>,
    /// By column.
    counts: Vec<f64>,
    frameless: usize,
    /// The first sample's time and the latest, and the line on which time first went back.
    times: Option<[f64; 2]>,
    restart: Option<u64>,
}

fn read(lines: &mut Lines<'_>, report: &mut Report) -> Result<(), InputError> {
    let [threads, cores] =
        ["thread", "core"].map(|kind| TableBuilder::new(ReportKind::PERF_SCRIPT, false, &[kind]));
    let tree = CallTree::new(ReportKind::PERF_SCRIPT);
    let (header_fields, has_modules, open, frames, inlined_at, counts, frameless) =
        Default::default();
    let mut samples = Samples {
        tree,
        threads,
        cores,
        header_fields,
        has_modules,
        open,
        frames,
        inlined_at,
        counts,
        frameless,
        times: None,
        restart: None,
    };
    let (symbols, mut first_loss) = (&mut report.symbols, None);
    while let Some(line) = lines.next()? {
        let text = line.text;
        if line.is_blank() {
            samples.close(symbols)?;
        } else if samples.add(&line, symbols)? {
            lines.mark_data()?;
        } else if let Some(warning) = losses::stated_in(text, Some(line.number)) {
            first_loss.get_or_insert(warning);
        } else if text.starts_with("# captured on") && !samples.counts.is_empty() {
            return Err(second_report("perf"));
        } else if text.starts_with('#') {
            if !samples.counts.is_empty() && another_report_starts(lines)? {
                break;
            }
        } else if !is_remark(text) && !is_source_line(text) {
            let what = format!("{} is neither a sample nor a frame", excerpt(text.trim()));
            let error =
                (resembles_a_sample(text) || !line.is_whole).then(|| InputError::damaged(what));
            // Samples with other fields are not another report: these or the first are damaged.
            if Header::parse(text).is_none_or(|own| own.time.is_none())
                && another_report_starts(lines)?
            {
                break;
            }
            error.map_or(Ok(()), Err)?;
            lines.mark_doubtful()?;
        }
    }
    if samples.open.is_some() && samples.frames.is_empty() && samples.has_modules.is_some() {
        return Err(InputError::damaged("the file ends within a sample"));
    }
    samples.close(symbols)?;
    report.warnings.extend(first_loss);
    samples.finish(report)
}

impl Samples {
    /// Takes a header or a frame, and says whether `line` is one.
    fn add(&mut self, line: &Line<'_>, symbols: &mut Symbols) -> Result<bool, InputError> {
        let text = line.text;
        let fields = |header: &Header<'_>| {
            [header.time.is_some(), header.thread.is_some(), header.event.is_some()]
        };
        let header = (!text.starts_with(['\t', '#'])).then(|| Header::parse(text)).flatten();
        let header =
            header.filter(|own| fields(own) == *self.header_fields.get_or_insert(fields(own)));
        let fits =
            |frame: &Frame<'_>| self.has_modules.is_none_or(|has| has == frame.module.is_some());
        let frame = Frame::parse(header.as_ref().map_or(text, |header| header.rest)).filter(fits);
        let is_cut = || !line.is_whole && !text.trim_end().ends_with(')');
        match header {
            _ if (header.is_some() || text.starts_with('\t')) && is_cut() => {
                return Err(InputError::damaged("the file ends within a sample"));
            }
            // Without a time, only a frame tells a header from a message such as `perf: error: ...`.
            Some(header)
                if header.time.is_none()
                    && header.thread.is_none()
                    && frame.is_none()
                    && !header.rest.trim().is_empty() =>
            {
                return Ok(false);
            }
            Some(header)
                if frame.is_none()
                    && header.rest.starts_with("  ")
                    && self.has_modules.is_some() =>
            {
                return Ok(false);
            }
            Some(header) => {
                self.close(symbols)?;
                self.open(&header)?;
                header.time.inspect(|&time| self.pass_time(time, line.number));
            }
            None if frame.is_some() && self.open.is_some() && text.starts_with(['\t', ' ']) => {}
            None => return Ok(false),
        }
        frame.map_or(Ok(()), |frame| self.frame(&frame, symbols)).map(|()| true)
    }

    fn pass_time(&mut self, now: f64, line: u64) {
        let [first, latest] = self.times.get_or_insert([now; 2]);
        let disorder = if now <= *first { DISORDER_S / 100.0 } else { DISORDER_S };
        if *latest - now > disorder {
            self.restart.get_or_insert(line);
        }
        *latest = latest.max(now);
    }

    fn open(&mut self, header: &Header<'_>) -> Result<(), InputError> {
        // Without periods the weights are counts of samples, not of the event.
        let metric = match (header.period, header.event) {
            (Some(_), event) => event.unwrap_or(WEIGHT),
            (None, Some(event)) => &format!("{SAMPLES}:{event}"),
            (None, None) => SAMPLES,
        };
        let weight = header.period.unwrap_or(1.0);
        let column = self.tree.builder.column(metric, Unit::Count)?;
        self.open = Some((column, weight));
        self.counts.resize(self.tree.builder.columns.len(), 0.0);
        self.counts[column] += 1.0;
        let thread = header.thread.map(|thread| format!("{} (TID: {thread})", header.command));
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
        let is_inlined = frame.module == Some("inlined");
        self.inlined_at = is_inlined.then_some(frame.address);
        self.has_modules = Some(frame.module.is_some());
        let module = frame.module.filter(|_| !is_inlined).unwrap_or_default();
        self.frames.push(names::symbol(symbols, module, frame.function)?);
        STACK_DEPTH.check(self.frames.len())
    }

    fn close(&mut self, symbols: &mut Symbols) -> Result<(), InputError> {
        let Some((column, weight)) = self.open.take() else { return Ok(()) };
        if self.frames.is_empty() {
            self.frameless += 1;
            self.frames.push(names::symbol(symbols, UNKNOWN, UNKNOWN)?);
        }
        self.inlined_at = None;
        let row = self.tree.row(self.frames.drain(..).rev())?;
        self.tree.builder.add(row, column, weight);
        Ok(())
    }

    fn finish(self, report: &mut Report) -> Result<(), InputError> {
        let all: f64 = self.counts.iter().sum();
        if self.frameless as f64 > TOLERATED_FRAMELESS * all {
            report.warnings.push(Warning::new(
                None,
                format!(
                    "{} of {} have no frame, and count as {UNKNOWN}",
                    self.frameless,
                    count(all as usize, "sample")
                ),
                "unwinding failed, or the recording has only --kernel-callchains",
                "print it again with `perf script --hide-call-graph`, or load the perf.data itself",
            ));
        }
        report.warnings.extend(self.restart.map(|line| {
            Warning::new(
                Some(line),
                "time goes back here, and the samples before and after are added up",
                "the output of several executions or nodes may have been appended to one file",
                "write each to a file of its own, and name them with {repeat} or {part} in --pattern",
            )
        }));
        report.warnings.extend(self.tree.reversal(&report.symbols));
        let functions = self.tree.into_builder();
        let counts: HashMap<String, f64> =
            functions.columns.keys().cloned().zip(self.counts).collect();
        let breakdowns = [self.threads, self.cores].into_iter().filter(|own| own.rows() > 1);
        let mut builders = std::iter::once(functions).chain(breakdowns);
        builders.try_for_each(|builder| events::add(report, builder, &counts))
    }
}
