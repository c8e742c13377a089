//! The order of configs that are successive builds.

use std::collections::HashMap;

use anyhow::{Result, bail};
use chrono::{DateTime, NaiveDate, NaiveDateTime};
use itertools::Itertools;

use super::Analysis;
use crate::campaign::order::natural;
use crate::campaign::run::Run;
use crate::wording::{excerpt, list};

type Configs<'a> = HashMap<&'a str, Vec<&'a Run>>;

/// Each config with its first value of the tag `over`. Without a tag, and among equal values, they are
/// in the order in which they were first loaded.
pub fn of<'a>(
    analysis: &Analysis,
    configs: &Configs<'a>,
    over: Option<&str>,
) -> Result<Vec<(&'a str, Option<String>)>> {
    let builds: HashMap<&str, &'a str> = configs
        .iter()
        .flat_map(|(build, runs)| runs.iter().map(|run| (&*run.key.config, *build)))
        .collect();
    let mut stored = analysis.snapshot.configs()?;
    stored.retain(|own| builds.contains_key(&*own.name));
    let loaded = stored.iter().map(|own| builds[&*own.name]).unique().collect_vec();
    let Some(typed) = over else {
        if stored.iter().filter(|own| own.is_placed_by_name).count() > 1 {
            analysis.note("configs that were loaded at one time are in the order of their names; if the builds came in another, give it with --over TAG");
        }
        return Ok(loaded.into_iter().map(|config| (config, None)).collect());
    };
    let tag = analysis.tag(typed)?;
    let name = &tag.name;
    let values = |config: &str| configs[config].iter().filter_map(|run| tag.text(run));
    let (tagged, untagged): (Vec<&str>, Vec<&str>) =
        loaded.iter().partition(|config| values(config).next().is_some());
    if !untagged.is_empty() {
        analysis.note(format!("left out for lack of `{name}`: {}", list(untagged, 10)));
    }
    let texts = tagged.iter().flat_map(|config| values(config)).unique();
    let ranks = rank(name, &texts.collect_vec())?;
    let first =
        |config: &'a str| (config, values(config).min_by_key(|own| ranks[own]).map(str::to_owned));
    let order = tagged.into_iter().map(first);
    Ok(order.sorted_by_key(|(_, value)| value.as_deref().map(|own| ranks[own])).collect())
}

/// The place of each of the different `texts`: as dates, as numbers, or else as versions.
fn rank<'t>(name: &str, texts: &[&'t str]) -> Result<HashMap<&'t str, usize>> {
    let by = |key: &dyn Fn(&str) -> Option<f64>| {
        let keyed: Vec<_> =
            texts.iter().map(|text| Some((key(text)?, *text))).collect::<Option<_>>()?;
        Some(keyed.into_iter().sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1).collect_vec())
    };
    let as_versions =
        texts.iter().copied().sorted_by_cached_key(|text| natural(text)).collect_vec();
    let is_version = ["version", "release"].iter().any(|own| name.to_lowercase().contains(own));
    let as_numbers = by(&|text| text.parse().ok()).filter(|_| !is_version);
    let mut as_dates = DAYS.iter().filter_map(|days| by(&|text| moment(text, days))).dedup();
    let is_hash = |text: &&str| text.len() >= 4 && text.bytes().all(|own| own.is_ascii_hexdigit());
    let refuse = |cause: String| -> Result<Vec<&str>> {
        bail!(
            "`{name}` gives no order\n  cause: {cause}\n  fix: tag each build with a whole number, or with a date like 2026-03-04"
        )
    };
    let example = excerpt(texts[0]);
    let order = match (as_numbers, as_dates.next().filter(|_| !is_version)) {
        // `1.10` is below `1.9` as a number, and above it as a version.
        (Some(order), _)
            if order != as_versions
                && texts
                    .iter()
                    .any(|own| own.contains('.') && own.ends_with('0') && !own.ends_with(".0"))
                && !texts.iter().map(|own| own.rsplit('.').next().map(str::len)).all_equal() =>
        {
            refuse(format!(
                "values such as {example} could be numbers or versions; name the tag `version` if they are versions"
            ))?
        }
        (Some(order), _) => order,
        (_, Some(_)) if as_dates.next().is_some() => {
            refuse(format!("in dates such as {example}, the day or the month could come first"))?
        }
        (_, Some(order)) => order,
        _ if texts.iter().all(is_hash) => refuse(format!("values such as {example} are hashes"))?,
        _ => as_versions,
    };
    Ok(order.into_iter().zip(0..).collect())
}

/// The spellings of a day, in two lists that differ in whether the day or the month comes first.
const DAYS: [&[&str]; 2] = [&["%d/%m/%Y", "%d-%m-%Y"], &["%m/%d/%Y", "%m-%d-%Y"]];
const CLEAR_DAYS: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];

/// In seconds.
fn moment(text: &str, days: &[&str]) -> Option<f64> {
    let zoned = ["%+", "%Y-%m-%d %T %z", "%a %b %e %T %Y %z", "%a, %d %b %Y %T %z"];
    let with_zone = zoned.iter().find_map(|format| DateTime::parse_from_str(text, format).ok());
    let text = text.trim_end_matches(" UTC");
    let of_day = |day: &&str| {
        let forms = ["DAY %T", "DAYT%T", "DAY %R", "DAYT%R", "%T DAY", "%a %b %e %T %Y"];
        let timed = forms
            .iter()
            .find_map(|form| NaiveDateTime::parse_from_str(text, &form.replace("DAY", day)).ok());
        let time = timed.or_else(|| Some(NaiveDate::parse_from_str(text, day).ok()?.into()))?;
        // chrono takes `3` for a year, which would make a date of any version.
        Some(time.and_utc().timestamp()).filter(|seconds| *seconds > 0)
    };
    let seconds = with_zone.map(|own| own.timestamp());
    seconds.or_else(|| days.iter().chain(&CLEAR_DAYS).find_map(of_day)).map(|own| own as f64)
}
