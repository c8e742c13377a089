//! Finds the header of a VTune table, and with it the layout and the kind of the report.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::rc::Rc;

use itertools::Itertools;

use super::heading::{Heading, Metric};
use super::layout::Layout;
use crate::input::error::InputError;
use crate::input::limits::COLUMNS;
use crate::profile::kind::ReportKind;
use crate::profile::metric::CPU_TIME;
use crate::readers::lines;
use crate::wording::excerpt;

/// Narrow text reports wrap their headings over at most this many lines.
const MAX_HEADER_LINES: usize = 6;

/// Columns that only users' tables and hotspotdb's own answers have.
const FOREIGN_HEADINGS: [&str; 17] = [
    "run_id",
    "share",
    "mean_share",
    "total_share",
    "cpi",
    "scope",
    "metric",
    "per_kilo_instruction",
    "core_type",
    "ratio",
    "rho",
    "p_strict",
    "par2",
    "cv",
    "exponent",
    "total_speedup",
    "check",
];

const MAX_RECENT_HEADERS: usize = 8;

pub struct Header {
    pub layout: Layout,
    pub texts: Vec<String>,
    pub headings: Vec<Heading>,
    /// The lines that it takes, with its rule.
    pub lines: usize,
    /// In a GUI export, the column in which rows are indented under the row that they expand.
    pub tree_column: Option<usize>,
    /// Rows without CPU time stand anywhere, as those that only wait and lines of source do.
    pub has_timeless_rows: bool,
    pub is_source_view: bool,
    checked: OnceCell<Result<(), InputError>>,
}

impl Header {
    /// The header that `text` starts with.
    pub fn find(text: &str) -> Option<Rc<Self>> {
        thread_local! {
            /// A campaign repeats a few headers, and parsing one costs as much as fifty rows.
            static RECENT: RefCell<Vec<(String, Rc<Header>)>> = RefCell::default();
        }
        if let Some(header) = Self::find_fixed(text) {
            return Some(Rc::new(header));
        }
        let line = lines::first(text);
        RECENT.with_borrow_mut(|recent| {
            if let Some((_, header)) = recent.iter().find(|(known, _)| known == line) {
                return Some(Rc::clone(header));
            }
            let header = Rc::new(Self::find_delimited(line)?);
            recent.truncate(MAX_RECENT_HEADERS - 1);
            recent.insert(0, (line.to_owned(), Rc::clone(&header)));
            Some(header)
        })
    }

    fn find_fixed(text: &str) -> Option<Self> {
        let mut above_rule = lines::split(text).take(MAX_HEADER_LINES + 1).enumerate();
        let (height, layout) =
            above_rule.find_map(|(height, line)| Some((height, Layout::of_rule(line)?)))?;
        let mut pieces = lines::split(text).take(height).map(|line| layout.cells(line));
        let mut texts = pieces.next()??;
        // A line with text in the first column only is a title.
        if texts.iter().skip(1).all(String::is_empty) {
            return None;
        }
        // Other output above the rule would be taken for the ends of the headings.
        if lines::split(text).take(height).skip(1).any(|line| line.starts_with(char::is_lowercase))
        {
            return None;
        }
        for line in pieces {
            for (text, piece) in texts.iter_mut().zip(line?).filter(|(_, piece)| !piece.is_empty())
            {
                let joint =
                    if text.is_empty() || text.ends_with([':', '_', '.']) || piece.starts_with(':')
                    {
                        ""
                    } else {
                        " "
                    };
                text.extend([joint, &piece]);
            }
        }
        Self::new(layout, texts, height + 1)
    }

    fn find_delimited(line: &str) -> Option<Self> {
        // Any string may be the delimiter. It then follows the first heading.
        let after_heading = line.trim_start_matches(|character: char| {
            character.is_alphanumeric() || "\" /".contains(character)
        });
        let custom = after_heading
            .split(|character: char| character.is_alphanumeric() || "\" ".contains(character))
            .next();
        let delimiters =
            ["\t", ",", ";", "|"].into_iter().chain(custom.filter(|custom| !custom.is_empty()));
        let headers =
            delimiters.filter(|delimiter| line.contains(delimiter)).filter_map(|delimiter| {
                let layout = Layout::Delimited(delimiter.to_owned());
                let texts = layout.cells(line)?;
                Self::new(layout, texts, 1)
            });
        headers.min_by_key(|header| {
            Reverse(header.metrics().filter(|(_, metric)| metric.unit.is_some()).count())
        })
    }

    fn new(layout: Layout, texts: Vec<String>, lines: usize) -> Option<Self> {
        let mut headings: Vec<Heading> =
            texts.iter().take(COLUMNS.max as usize + 1).map(|text| Heading::parse(text)).collect();
        // Where only full signatures were exported, they are the names.
        if !headings.contains(&Heading::Function) && !headings.contains(&Heading::Stack) {
            headings
                .iter_mut()
                .filter(|heading| **heading == Heading::Signature)
                .for_each(|heading| *heading = Heading::Function);
        }
        let is_tree = |(text, heading): (&String, &Heading)| {
            text.contains(" / ") && !matches!(heading, Heading::Metric(_))
        };
        let tree_column = texts.iter().zip(&headings).position(is_tree);
        let is_source_view = texts
            .iter()
            .any(|text| ["Source", "Assembly"].iter().any(|own| own.eq_ignore_ascii_case(text)));
        let has_timeless_rows = is_source_view || texts.iter().any(|text| text.contains("Wait"));
        let checked = OnceCell::new();
        let header = Self {
            layout,
            texts,
            headings,
            lines,
            tree_column,
            has_timeless_rows,
            is_source_view,
            checked,
        };
        let by_function = header.has(&Heading::Function)
            || header.has(&Heading::Stack)
            || header.kind() == ReportKind::GPROF_CC;
        let is_report = match by_function {
            true => {
                header.has_known_metric()
                    || header.has(&Heading::Module)
                    || matches!(header.headings[0], Heading::Function | Heading::Stack)
            }
            false => {
                !header.keys().is_empty() && header.metrics().any(|(_, metric)| is_telltale(metric))
            }
        };
        // A feature table may well have columns named `cpu` and `CPU time`.
        let is_foreign = header.named("instance").is_some()
            || header.texts.iter().any(|text| FOREIGN_HEADINGS.contains(&text.as_str()));
        (is_report && header.texts.len() > 1 && !is_foreign).then_some(header)
    }

    pub fn is_spelt_like_an_answer(&self) -> bool {
        let has = |names: [&str; 2]| self.texts.iter().any(|text| names.contains(&text.as_str()));
        has(["function", "module"]) && has(["cpu_time", "time"])
    }

    pub fn check(&self) -> Result<(), InputError> {
        self.checked.get_or_init(|| self.check_columns()).clone()
    }

    fn check_columns(&self) -> Result<(), InputError> {
        COLUMNS.check(self.texts.len())?;
        if !self.has_known_metric() {
            let fix = match self.has(&Heading::Inclusive) {
                true => "export it again with the `Self` columns, since totals cannot be added up",
                false => "export it again with VTune's own headings, such as `CPU Time`",
            };
            return Err(InputError::new(
                format!("the columns {} cannot be understood", excerpt(&self.texts.join(", "))),
                "none is a self time, an event count or another metric that VTune prints",
                fix,
            ));
        }
        let singles = [Heading::Function, Heading::Stack, Heading::Module];
        let repeated =
            self.texts.iter().zip(&self.headings).filter(|(_, heading)| singles.contains(heading));
        let names =
            self.metrics().map(|(_, metric)| &metric.name).chain(repeated.map(|(text, _)| text));
        match names.duplicates().next() {
            Some(name) => Err(InputError::new(
                format!("two columns are headed `{name}`"),
                "a column was copied, or this is a difference between two results",
                "keep one of them, or export a report of one result",
            )),
            None => Ok(()),
        }
    }

    pub fn kind(&self) -> ReportKind {
        match (self.has(&Heading::Function), self.has(&Heading::Stack)) {
            (true, true) => ReportKind::CALLSTACKS,
            (false, true) => ReportKind::TOP_DOWN,
            (false, false)
                if self
                    .named("Index")
                    .and(self.named("Name"))
                    .and(self.named("CPU Time:Children"))
                    .is_some() =>
            {
                ReportKind::GPROF_CC
            }
            _ if self.metrics().any(|(_, metric)| metric.is_event)
                && self.metric(CPU_TIME).is_none() =>
            {
                ReportKind::HW_EVENTS
            }
            _ => ReportKind::HOTSPOTS,
        }
    }

    /// The kind and column of each key other than the function.
    pub fn keys(&self) -> Vec<(&'static str, usize)> {
        let key = |(column, heading): (usize, &Heading)| match heading {
            Heading::Key(kind) => Some((*kind, column)),
            _ => None,
        };
        let mut keys: Vec<_> =
            self.headings.iter().enumerate().filter_map(key).unique_by(|(kind, _)| *kind).collect();
        // An id names the rows where no name does. Beside a function, a process id only describes it.
        if keys.iter().all(|(kind, _)| *kind != "thread") {
            keys.extend(self.column(&Heading::ThreadId).map(|column| ("thread", column)));
        }
        if keys.is_empty() && !self.has(&Heading::Function) {
            keys.extend(
                self.named("PID").or(self.named("Process ID")).map(|column| ("process", column)),
            );
        }
        // Beside a function, a module or a file only describes it; so does a file beside a line.
        if !self.has(&Heading::Function) && keys.iter().all(|(kind, _)| *kind != "source-line") {
            let file = self.column(&Heading::File).map(|column| ("file", column));
            keys.extend(
                file.into_iter()
                    .chain(self.column(&Heading::Module).map(|column| ("module", column))),
            );
        }
        // Logical cores are the cores, unless physical ones are given too.
        if keys.iter().all(|(kind, _)| *kind != "core") {
            keys.iter_mut().filter(|(kind, _)| *kind == "cpu").for_each(|key| key.0 = "core");
        }
        keys
    }

    pub fn metrics(&self) -> impl Iterator<Item = (usize, &Metric)> {
        self.headings.iter().enumerate().filter_map(|(column, heading)| match heading {
            Heading::Metric(metric) => Some((column, metric)),
            _ => None,
        })
    }

    /// The position of `name` among the metrics.
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics().position(|(_, metric)| metric.name == name)
    }

    pub fn has_known_metric(&self) -> bool {
        self.metrics().any(|(_, metric)| metric.unit.is_some())
    }

    pub fn column(&self, heading: &Heading) -> Option<usize> {
        self.headings.iter().position(|known| known == heading)
    }

    pub fn has(&self, heading: &Heading) -> bool {
        self.column(heading).is_some()
    }

    pub fn named(&self, text: &str) -> Option<usize> {
        self.texts.iter().position(|known| known.eq_ignore_ascii_case(text))
    }
}

/// A metric that marks a table without functions as VTune's, and not a user's own.
fn is_telltale(metric: &Metric) -> bool {
    let starts = [
        CPU_TIME,
        "Clockticks",
        "Effective Time",
        "Wait Time",
        "Computing Task:",
        "OpenMP",
        "Task Time",
        "% of CPU",
    ];
    metric.is_event || starts.iter().any(|start| metric.name.starts_with(start))
}
