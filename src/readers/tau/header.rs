//! The first two lines: `23 templated_functions_MULTI_TIME`, and the headings with the metadata.

use chrono::DateTime;
use regex::regex;

use crate::input::error::{OrDamaged, Result};
use crate::profile::metric::{Unit, WALL_TIME};
use crate::profile::report::{COMMAND_TAG, CPU_TAG, Tags};
use crate::readers::lines::Lines;
use crate::readers::regions::add_metadata;
use crate::readers::start_time;
use crate::readers::xml::{self, Step};

/// TAU's other timers, which are in microseconds too.
const TIMERS: [&str; 10] = [
    "P_WALL_CLOCK_TIME",
    "P_VIRTUAL_TIME",
    "CPU_TIME",
    "CLOCK_GET_TIME",
    "LINUX_TIMERS",
    "BGL_TIMERS",
    "BGP_TIMERS",
    "BGQ_TIMERS",
    "CRAY_TIMERS",
    "TAU_MPI_WTIME",
];

pub struct Header {
    pub rows: usize,
    pub metric: String,
    pub unit: Unit,
}

impl Header {
    pub fn of(first_line: &str) -> Option<Self> {
        let (rows, layout) = first_line.split_once(" templated_functions")?;
        let (metric, unit) = match layout.trim_end().trim_start_matches("_MULTI_") {
            "" | "TIME" | "GET_TIME_OF_DAY" | "TAUGPU_TIME" => (WALL_TIME, Unit::Seconds),
            timer if TIMERS.contains(&timer) => (timer, Unit::Seconds),
            counter => (counter, Unit::Count),
        };
        Some(Self { rows: rows.trim_start().parse().ok()?, metric: metric.to_owned(), unit })
    }
}

pub fn read(lines: &mut Lines<'_>, tags: &mut Tags) -> Result<Header> {
    let header = lines.next()?.and_then(|line| Header::of(line.text));
    let header = header.or_damaged("the first line does not count the rows")?;
    while lines.next()?.is_some_and(|line| line.is_blank()) {}
    let headings = Some(lines.buffer.line()).filter(|line| line.starts_with("# Name Calls"));
    let headings = headings.or_damaged("the line `# Name Calls Subrs Excl Incl` is missing")?;
    let metadata = headings.find('<').map_or("", |start| &headings[start..]);
    let mut last_name = String::new();
    xml::walk(metadata.as_bytes(), |step| match step {
        Step::End { name: "name", text } => {
            text.clone_into(&mut last_name);
            Ok(())
        }
        Step::End { name: "value", text } => add_tag(&last_name, text, tags),
        _ => Ok(()),
    })?;
    lines.mark_data().map(|()| header)
}

fn add_tag(name: &str, value: &str, tags: &mut Tags) -> Result<()> {
    // TAU's settings, and what differs between the threads of every run.
    let unwanted = regex!(
        "^(TAU_|CRAY_|TAU (Config|Makefile|MetaData))|Timestamp$|^(Metric Name|pid|tid|CPU MHz|Local Time|Memory Size|Node Name|MPI Processor Name|CPUs Allowed.*|Memories Allowed.*)$"
    );
    match name {
        "Hostname" => add_metadata(tags, "host", value),
        "CPU Type" => add_metadata(tags, CPU_TAG, value),
        "Command Line" => add_metadata(tags, COMMAND_TAG, value),
        "UTC Time" => {
            DateTime::parse_from_rfc3339(value)
                .iter()
                .for_each(|time| start_time::add(tags, time.to_utc()));
            Ok(())
        }
        _ if unwanted.is_match(name) => Ok(()),
        _ => add_metadata(tags, name, value),
    }
}
