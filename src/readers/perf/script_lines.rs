//! The two kinds of line in `perf script`: a sample's header, and a frame.

/// `comm [pid/]tid [cpu] time: period event:`. Any field may be absent, but not both the time and
/// the event.
pub struct Header<'l> {
    pub command: &'l str,
    pub thread: Option<&'l str>,
    pub cpu: Option<&'l str>,
    pub time: Option<f64>,
    pub period: Option<f64>,
    pub event: Option<&'l str>,
    pub rest: &'l str,
}

/// The widths to which perf pads a period and a thread id, including the space before them.
const PERIOD_WIDTH: usize = 11;
const THREAD_WIDTHS: [usize; 2] = [6, 8];

fn last_word(text: &str) -> (&str, &str) {
    text.trim_ascii_end().rsplit_once(' ').unwrap_or(("", text.trim_ascii_end()))
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim_ascii_start().split_once(' ').unwrap_or((text.trim_ascii_start(), ""))
}

fn is_thread(word: &str) -> bool {
    word.split('/').all(|id| id.parse::<i64>().is_ok())
}

fn cpu_in(word: &str) -> Option<&str> {
    word.strip_prefix('[')?.strip_suffix(']').filter(|cpu| cpu.parse::<i32>().is_ok())
}

impl<'l> Header<'l> {
    pub fn parse(line: &'l str) -> Option<Self> {
        // A thread's name may hold spaces, digits and colons, so the first colon that fits decides.
        let mut colons = memchr::memchr_iter(b':', line.as_bytes()).take(8);
        colons.find_map(|colon| {
            let (before, word) = last_word(&line[..colon]);
            let after = &line[colon + 1..];
            match word.contains('.').then(|| word.parse().ok()).flatten() {
                _ if !after.is_empty() && !after.starts_with(' ') => None,
                Some(time) => Some(Self::with_time(before, time, after)),
                None => Self::without_time(before, word, after),
            }
        })
    }

    pub fn has_usual_fields(&self) -> bool {
        self.time.is_some() && self.thread.is_some() && self.event.is_some()
    }

    fn with_time(before: &'l str, time: f64, after: &'l str) -> Self {
        let (word, after_word) = first_word(after);
        // Without an event, an address that has only digits could be taken for a period.
        let period = word.parse::<u64>().ok().filter(|_| {
            let (next, _) = first_word(after_word);
            next.is_empty() || next.ends_with(':') || u64::from_str_radix(next, 16).is_ok()
        });
        let after = if period.is_some() { after_word } else { after };
        let (word, after_word) = first_word(after);
        let event = word.strip_suffix(':');
        let rest = if event.is_some() { after_word } else { after };
        let period = period.map(|period| period as f64);
        Self { time: Some(time), period, event, rest, ..Self::of_thread(before) }
    }

    fn without_time(before: &'l str, event: &'l str, rest: &'l str) -> Option<Self> {
        let (earlier, number) = last_word(before);
        let earlier = earlier.trim_end();
        let width = before.trim_end().len() - earlier.len();
        let (_, previous) = last_word(earlier);
        let is_period = width >= PERIOD_WIDTH - usize::from(earlier.is_empty())
            || is_thread(previous) && !THREAD_WIDTHS.contains(&width)
            || cpu_in(previous).is_some();
        let period = number.parse::<u64>().ok().filter(|_| is_period).map(|period| period as f64);
        let leading = Self::of_thread(if period.is_some() { earlier } else { before });
        let is_event = event.starts_with(|first: char| first.is_ascii_alphabetic());
        let header = Self { period, event: Some(event), rest, ..leading };
        (is_event && !before.trim().is_empty()).then_some(header)
    }

    /// The fields before the time.
    fn of_thread(mut text: &'l str) -> Self {
        // `-F +misc` prints letters such as `U` or `K` after the thread or the CPU.
        let (earlier, word) = last_word(text);
        let (_, previous) = last_word(earlier);
        if word.bytes().all(|byte| b"KUHGgMECSp".contains(&byte))
            && (is_thread(previous) || cpu_in(previous).is_some())
        {
            text = earlier;
        }
        let (earlier, word) = last_word(text);
        let cpu = cpu_in(word);
        let text = if cpu.is_some() { earlier } else { text };
        let (command, ids) = last_word(text);
        let thread = ids.rsplit('/').next().filter(|_| is_thread(ids));
        let command = if thread.is_some() { command } else { text }.trim();
        Self { command, thread, cpu, time: None, period: None, event: None, rest: "" }
    }
}

/// `address symbol+0xoffset (module)`, and perhaps further fields such as `insn:`.
pub struct Frame<'l> {
    pub address: u64,
    pub function: &'l str,
    pub module: Option<&'l str>,
}

impl<'l> Frame<'l> {
    pub fn has_usual_module(&self) -> bool {
        self.module.is_some_and(|module| module.starts_with(['/', '[']))
    }
    pub fn parse(line: &'l str) -> Option<Self> {
        let (address, mut rest) = line.trim_ascii().split_once(' ')?;
        let mut address = u64::from_str_radix(address, 16).ok()?;
        // `-F +addr` prints a data address first, and pads the second.
        if let (word, after) = first_word(rest)
            && (rest.starts_with(' ') || word.len() == 16)
            && let Ok(second) = u64::from_str_radix(word, 16)
            && !after.starts_with('(')
        {
            (address, rest) = (second, after);
        }
        let (function, module) = split_module(rest)?;
        let offset = function.rfind('+').filter(|&plus| function[plus..].starts_with("+0x"));
        let function = function[..offset.unwrap_or(function.len())].trim_ascii();
        // Two lines that were joined leave a tab or a module in the name.
        let is_joined =
            function.contains('\t') || (function.contains('/') && function.contains(" (/"));
        (!is_joined).then_some(Self { address, function, module })
    }
}

/// Splits `symbol (module)`. Returns `None` if the module's parenthesis is not closed.
fn split_module(text: &str) -> Option<(&str, Option<&str>)> {
    // Both a symbol and a path may hold parentheses, but a module starts with `/` or `[`.
    let start = text.rfind(" (/");
    if text.ends_with(')') {
        let Some(start) = start.or_else(|| text.rfind(" (")) else { return Some((text, None)) };
        return Some((&text[..start], Some(&text[start + 2..text.len() - 1])));
    }
    let Some(start) = start.or_else(|| text.rfind(" ([")) else {
        let fields = [" ilen: ", " insn: ", " ABI:"].iter().filter_map(|label| text.find(label));
        return Some((&text[..fields.min().unwrap_or(text.len())], None));
    };
    let (module, fields) = text[start + 2..].rsplit_once(')')?;
    fields.starts_with([' ', '\t']).then_some((&text[..start], Some(module)))
}

/// What `-F +srcline` prints under a frame, such as `  kiln.c:7` or `  libc.so.6[2724a]`.
pub fn is_source_line(line: &str) -> bool {
    let place = line.strip_prefix("  ").map(|rest| rest.trim_end().trim_end_matches(" (inlined)"));
    place.is_some_and(|place| {
        let line = place.rsplit_once(':').map(|(_, line)| line);
        !place.starts_with(' ')
            && (place.ends_with(']')
                || line.is_some_and(|number| number == "?" || number.parse::<u32>().is_ok()))
    })
}
