//! One line of `perf stat -j`.

use regex::regex;
use serde_json::{Map, Value};

use super::counters::{Counters, Reading};
use super::metrics::{self, Headings, signed_number};
use super::syntax::{PLACE_HEADINGS, not_a_counter};
use crate::input::error::Result;
use crate::readers::cells::ungrouped_number;

pub fn add(line: &str, counters: &mut Counters) -> Result<()> {
    // In some locales perf writes decimal commas even here, which is not JSON.
    let repaired = regex!(r"(: -?[0-9]+),([0-9])").replace_all(line, "$1.$2");
    let repaired = regex!(r": -?(?:nan|inf)\b").replace_all(&repaired, ": null");
    let object: Map<String, Value> =
        serde_json::from_str(&repaired).map_err(|_| not_a_counter(line))?;
    let text = |name: &str| object.get(name)?.as_str();
    let number = |name: &str| object.get(name)?.as_f64().or_else(|| signed_number(text(name)?));
    let cpu = text("cpu").map(|cpu| format!("CPU{cpu}"));
    let place = cpu.as_deref().or_else(|| PLACE_HEADINGS[3..].iter().copied().find_map(text));
    if let Some((value, event)) = text("counter-value").zip(text("event")) {
        let count = || ungrouped_number(value).ok_or_else(|| not_a_counter(value));
        counters.add(&Reading {
            interval: number("interval"),
            place,
            cgroup: text("cgroup").filter(|cgroup| !cgroup.is_empty()),
            value: (!value.starts_with('<')).then(count).transpose()?,
            unit: text("unit").unwrap_or_default(),
            event,
            percent_running: number("pcnt-running").unwrap_or(100.0),
        })?;
    } else if let Some(group) = text("metricgroup") {
        counters.pmu = group.split_once(" (").map(|(_, pmu)| pmu.trim_end_matches(')').to_owned());
    } else if object.keys().any(|key| metrics::is_known_heading(key)) {
        let is_metric = |key: &&str| {
            !PLACE_HEADINGS.contains(key) && !["interval", "aggregate-number"].contains(key)
        };
        let keys = object.keys().map(String::as_str).filter(is_metric);
        let (labels, cells): (Vec<_>, Vec<_>) =
            keys.filter_map(|key| Some((key, number(key)?.to_string()))).unzip();
        counters.enter_interval(number("interval"))?;
        let headings = Headings::of(labels.into_iter());
        return headings.add_row(counters, place, cells.iter().map(String::as_str));
    } else if !object.contains_key("metric-value") && !object.is_empty() {
        return Err(not_a_counter(line));
    }
    let metric = number("metric-value").zip(text("metric-unit"));
    metric.map_or(Ok(()), |(value, label)| metrics::add_beside_count(counters, place, value, label))
}
