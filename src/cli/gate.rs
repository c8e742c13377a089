//! `hotspotdb gate`

use anyhow::Result;
use clap::Args;

use super::console;
use super::flags::{Grouping, Output};
use crate::analysis::decisions::compare::Request;
use crate::analysis::decisions::gate::judge;
use crate::analysis::notes::{Note, Noted};
use crate::analysis::selection::clock::MetricRequest;
use crate::analysis::selection::files;
use crate::output::Format;
use crate::output::gate::Summary;
use crate::sql::{Options, Session};
use crate::store::Snapshot;
use crate::store::database::Database;

/// Pass or fail a config in CI, by how much slower it is than another
#[derive(Args)]
#[command(
    mut_arg("by", |flag| flag.default_value("name")),
    after_help = "Exit status:\n  \
        0  Both ran the same instances, and the total is shown to be within the limit\n  \
        3  The total or an instance is shown to be past it, an instance no longer finishes, or an answer changed\n  \
        4  Noise, missing or stale runs, or sides that are not alike leave it undecided\n\n\
        Example:\n  hotspotdb gate --base main --new branch --format markdown > summary.md"
)]
pub struct Gate {
    /// The config to compare with
    #[arg(long, value_name = "CONFIG")]
    base: String,
    /// The config to judge
    #[arg(long, value_name = "CONFIG")]
    new: String,
    /// The slowdown that may pass, as 0.05 or 5%
    ///
    /// Large gains on a few instances widen the total's interval. So the total is also within the
    /// limit if it is so with each gain capped at the limit, or if every instance is within it. An
    /// instance whose own interval is past the limit leaves the gate undecided, even where chance could
    /// explain it.
    #[arg(long, default_value = "0.05", value_name = "FRACTION", value_parser = limit, allow_negative_numbers = true)]
    max_slowdown: Limit,
    /// Elapsed time, a whole-run metric, an event, a numeric tag, or an expression such as 'elapsed / steps'. Without it, CPU time or elapsed time can fail the gate
    #[arg(long)]
    metric: Option<String>,
    /// Whether a lower or a higher metric is better; needed for an expression or a metric of your own
    ///
    /// Without it, a change of such a metric past the limit either way gives the exit status 4.
    #[arg(long, value_parser = ["lower", "higher"])]
    better: Option<String>,
    /// Only the runs that meet an SQL condition on their instance, config, repeat, status, tags and features
    #[arg(long, value_name = "SQL", allow_hyphen_values = true)]
    r#where: Option<String>,
    #[command(flatten)]
    grouping: Grouping,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy)]
struct Limit {
    fraction: f64,
    has_percent_sign: bool,
}

fn limit(text: &str) -> Result<Limit, &'static str> {
    let (number, has_percent_sign) =
        text.strip_suffix('%').map_or((text, false), |number| (number, true));
    let value = number.trim().parse().ok().filter(|value: &f64| (0.0..=1e4).contains(value));
    let value = value.ok_or("expected a fraction that is not negative, such as 0.05 or 5%")?;
    Ok(Limit { fraction: if has_percent_sign { value / 100.0 } else { value }, has_percent_sign })
}

/// The exit status of a gate that did not pass. Its summary has said why.
#[derive(Debug)]
pub struct NotPassed(pub u8);

impl std::fmt::Display for NotPassed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("the gate did not pass")
    }
}

impl Gate {
    pub fn run(self, database: &Database) -> Result<()> {
        let options =
            self.grouping.apply(Options { condition: self.r#where, ..Options::default() });
        let Noted { value: selection, mut notes } =
            Session::open(database)?.select(&options, Snapshot::open)?;
        let Limit { fraction, has_percent_sign } = self.max_slowdown;
        notes.push_if(fraction >= 1.0 && !has_percent_sign, Note::LargeMaxSlowdown(fraction));
        let metric = MetricRequest { name: self.metric, better: self.better };
        let gate = notes.take(judge(
            &selection,
            Request { configs: [self.base, self.new], metric },
            fraction,
        )?);
        notes.extend(files::notes(&selection)?);
        let summary = Summary::new(notes.with(gate));
        let written =
            console::with_output(|out| summary.write(out, self.output.format, console::screen()));
        match self.output.format {
            Format::Json | Format::Markdown => {}
            Format::Table => console::notes_of_answer(&summary.notes, Format::Table, true),
            format @ (Format::Csv | Format::Tsv | Format::Parquet) => {
                console::conclusion(&summary.with_decision(), format);
                console::notes(&summary.notes);
            }
        }
        // A closed pipe must not turn a failure into a pass.
        match summary.exit_status() {
            0 => written,
            status => Err(anyhow::Error::msg(NotPassed(status))),
        }
    }
}
