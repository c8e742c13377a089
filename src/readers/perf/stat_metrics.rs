//! The percentages and rates that `perf stat` works out, such as those of `--topdown`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

use super::counters::Counters;
use super::plain_number;
use crate::campaign::pool::Mean;
use crate::input::error::InputError;
use crate::input::limits::{NAME_BYTES, ROWS};
use crate::profile::metric::Unit;
use crate::wording::excerpt;

/// The names with a space in them, which a row of headings does not set apart.
const PHRASES: &str = r"(?i:bad speculation|(?:frontend|backend|memory|core) bound|(?:heavy|light) operations|branch mispredict|machine clears|fetch (?:latency|bandwidth))";
const OTHER_PHRASES: &str = r"insn per cycle|stalled cycles per insn|(?:front|back)end cycles idle|CPUs utilized|\S+ of all \S+(?: accesses| hits| refs)?";

/// The name and the unit in a label such as `%  tma_retiring` or `insn per cycle`.
fn parse_label(label: &str) -> (&str, Unit) {
    let (label, unit) = match label.trim().strip_prefix('%') {
        Some(rest) => (rest.trim(), Unit::Percent),
        None => (label.trim(), Unit::Ratio),
    };
    let name = label.rsplit_once("  ").map_or(label, |(_, name)| name);
    (name, if is_top_down(name) || name.contains(" of all ") { Unit::Percent } else { unit })
}

fn is_top_down(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?-u)^(?:retiring|{PHRASES})$")).expect("the pattern is valid")
    });
    name.contains([' ', 'g']) && NAME.is_match(name)
}

/// Whether `label` can only be a heading of `--metric-only`.
pub fn is_telltale(label: &str) -> bool {
    let name = parse_label(label).0;
    name.starts_with("tma_")
        || ["insn per cycle", "insn_per_cycle", "retiring", "bad speculation"].contains(&name)
}

/// Keeps the metric that stands beside a count, if it is one of perf's named ones. The others, such
/// as `GHz`, follow from the counts. On a hybrid CPU, `pmu` is the core type that it is about.
pub fn add_beside_count(
    counters: &mut Counters,
    place: Option<&str>,
    pmu: Option<&str>,
    value: f64,
    label: &str,
) -> Result<(), InputError> {
    let (name, unit) = parse_label(label);
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|own| own.is_alphanumeric() || "_.".contains(own));
    if !(is_word && name != "GHz" || unit == Unit::Percent && is_top_down(name)) {
        return Ok(());
    }
    let name = pmu.map_or_else(|| name.to_owned(), |pmu| format!("{pmu}/{name}/"));
    counters.add_metric(place, &name, unit, value)
}

/// The columns of `--metric-only`.
pub struct Headings(Vec<String>);

impl Headings {
    pub fn of<'l>(labels: impl Iterator<Item = &'l str>) -> Self {
        Self(labels.map(str::trim).filter(|label| !label.is_empty()).map(str::to_owned).collect())
    }

    /// As text, a long heading leaves only one space before it, and a unit two before its name.
    pub fn in_text(line: &str) -> Self {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            let named = r"% +\S+|(?:per_\w+|[^\s_]+)  \w+_\w+";
            Regex::new(&format!(r"{PHRASES}|{OTHER_PHRASES}|{named}|\S+"))
                .expect("the pattern is valid")
        });
        Self::of(LABEL.find_iter(line).map(|label| label.as_str()))
    }

    pub fn add_row<'c>(
        &self,
        counters: &mut Counters,
        place: Option<&str>,
        cells: impl Iterator<Item = &'c str>,
    ) -> Result<(), InputError> {
        let cells = cells.map(str::trim).collect_vec();
        // Some versions print empty fields for the events that have no metric.
        let filled = cells.iter().copied().filter(|cell| !cell.is_empty()).collect_vec();
        let cells = match filled.len() {
            0 => return Ok(()),
            all if all == self.0.len() => &filled[..],
            _ if cells.len() == self.0.len() + 1 && cells.last() == Some(&"") => {
                &cells[..self.0.len()]
            }
            found => {
                return Err(InputError::new(
                    format!("expected {} metrics, found {found}", self.0.len()),
                    "the row is cut, or a metric could not be measured and was left blank",
                    "run `perf stat` again with -j, or with -M in place of --metric-only",
                ));
            }
        };
        for (label, cell) in self.0.iter().zip(cells) {
            if ["", "nan", "-nan", "none"].contains(&cell.trim_end_matches('%')) {
                continue;
            }
            let (name, unit) = parse_label(label);
            let value = signed_number(cell.trim_end_matches('%'));
            let value = value.ok_or_else(|| {
                InputError::damaged(format!("`{name}` is {}, which is not a number", excerpt(cell)))
            })?;
            counters.add_metric(
                place,
                name,
                if cell.ends_with('%') { Unit::Percent } else { unit },
                value,
            )?;
        }
        Ok(())
    }
}

/// Multiplexing can make a percentage negative.
pub fn signed_number(text: &str) -> Option<f64> {
    text.strip_prefix('-').map_or_else(|| plain_number(text), |rest| Some(-plain_number(rest)?))
}

/// Each metric's mean over the intervals, by their length. Without counts, all places weigh alike.
#[derive(Default)]
pub struct Means {
    means: IndexMap<(Option<String>, String), (Unit, Mean)>,
    name_bytes: usize,
}

impl Means {
    pub fn add(
        &mut self,
        place: Option<&str>,
        name: &str,
        unit: Unit,
        value: f64,
        seconds: f64,
    ) -> Result<(), InputError> {
        let entry = self.means.entry((place.map(str::to_owned), name.to_owned()));
        let new = || {
            self.name_bytes += name.len() + place.map_or(0, str::len);
            (unit, Mean::default())
        };
        entry.or_insert_with(new).1.add(value, seconds);
        NAME_BYTES.check(self.name_bytes).and(ROWS.check(self.means.len()))
    }

    pub fn of_run(&self) -> impl Iterator<Item = (String, (Unit, f64))> {
        let mut means: IndexMap<&str, (Unit, Mean)> = IndexMap::new();
        for ((_, name), (unit, mean)) in &self.means {
            means.entry(name).or_insert((*unit, Mean::default())).1.add(mean.value(), 1.0);
        }
        means.into_iter().map(|(name, (unit, mean))| (name.to_owned(), (unit, mean.value())))
    }

    pub fn of_places(&self) -> impl Iterator<Item = (&str, &str, Unit, f64)> {
        self.means.iter().filter_map(|((place, name), (unit, mean))| {
            Some((place.as_deref()?, &**name, *unit, mean.value()))
        })
    }
}
