//! The percentages and rates that `perf stat` computes, such as those of `--topdown`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::counters::Counters;
use super::syntax::pattern;
use crate::input::error::{InputError, Result};
use crate::profile::metric::Unit;
use crate::readers::cells::ungrouped_number;
use crate::wording::excerpt;

/// The metrics whose names contain a space. A row of headings cannot be split without knowing them.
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
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!("(?-u)^(?:retiring|{PHRASES})$"), ""));
    name.contains([' ', 'g']) && NAME.is_match(name)
}

/// Whether `label` can only be a heading of `--metric-only`.
pub fn is_known_heading(label: &str) -> bool {
    let name = parse_label(label).0;
    name.starts_with("tma_")
        || ["insn per cycle", "insn_per_cycle", "retiring", "bad speculation"].contains(&name)
}

/// Adds the metric that is printed next to a count, if it has a name. Others, such as `GHz`, can be
/// computed from the counts. On a hybrid CPU, the name gets the metric's core type.
pub fn add_beside_count(
    counters: &mut Counters,
    place: Option<&str>,
    value: f64,
    label: &str,
) -> Result<()> {
    let (name, unit) = parse_label(label);
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
    if !(is_word && name != "GHz" || unit == Unit::Percent && is_top_down(name)) {
        return Ok(());
    }
    let name =
        counters.pmu.as_ref().map_or_else(|| name.to_owned(), |pmu| format!("{pmu}/{name}/"));
    counters.add_metric(place, &name, unit, value)
}

/// The columns of `--metric-only`.
pub struct Headings(Vec<String>);

impl Headings {
    pub fn of<'l>(labels: impl Iterator<Item = &'l str>) -> Self {
        Self(labels.map(str::trim).filter(|label| !label.is_empty()).map(str::to_owned).collect())
    }

    /// In text, one space may separate two headings, and two spaces may be inside a heading.
    pub fn in_text(line: &str) -> Self {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            let named = r"% +\S+|(?:per_\w+|[^\s_]+)  \w+_\w+";
            pattern(&format!(r"{PHRASES}|{OTHER_PHRASES}|{named}|\S+"), "")
        });
        Self::of(LABEL.find_iter(line).map(|label| label.as_str()))
    }

    pub fn add_row<'c>(
        &self,
        counters: &mut Counters,
        place: Option<&str>,
        cells: impl Iterator<Item = &'c str>,
    ) -> Result<()> {
        let cells = cells.map(str::trim).collect_vec();
        // Some versions print empty fields for the events that have no metric.
        let filled = cells.iter().copied().filter(|cell| !cell.is_empty()).collect_vec();
        let cells = match (filled.len(), &cells[..]) {
            (0, _) => return Ok(()),
            (found, _) if found == self.0.len() => &filled[..],
            (_, [cells @ .., ""]) if cells.len() == self.0.len() => cells,
            (found, _) => {
                return Err(InputError::new(
                    format!("expected {} metrics, found {found}", self.0.len()),
                    "the row is cut, or a metric could not be measured and was left blank",
                    "run `perf stat` again with -j, or with -M in place of --metric-only",
                ));
            }
        };
        for (label, cell) in self.0.iter().zip(cells) {
            let number = cell.trim_end_matches('%');
            if ["", "nan", "-nan", "none"].contains(&number) {
                continue;
            }
            let (name, unit) = parse_label(label);
            let what = || format!("`{name}` is {}, which is not a number", excerpt(cell));
            let value = signed_number(number).ok_or_else(|| InputError::damaged(what()))?;
            let unit = if cell.ends_with('%') { Unit::Percent } else { unit };
            counters.add_metric(place, name, unit, value)?;
        }
        Ok(())
    }
}

/// Multiplexing can make a percentage negative.
pub fn signed_number(text: &str) -> Option<f64> {
    text.strip_prefix('-')
        .map_or_else(|| ungrouped_number(text), |rest| Some(-ungrouped_number(rest)?))
}
