//! `hotspotdb schema`

use anyhow::Result;
use clap::Args;

use super::console;
use super::flags::Output;
use crate::output::Format;
use crate::sql::schema;

/// Explain the views and columns that SQL can use
#[derive(Args)]
#[command(after_help = "Example:\n  hotspotdb schema")]
pub struct Schema {
    #[command(flatten)]
    output: Output,
}

impl Schema {
    pub fn run(self) -> Result<()> {
        print(self.output.format)
    }
}

/// For people it is an outline, since a table would cut the explanations short.
pub fn print(format: Format) -> Result<()> {
    let answer = schema::describe();
    if format != Format::Table {
        return console::print(format, answer);
    }
    console::with_output(|out| {
        for view in answer.rows.chunk_by(|a, b| a[0] == b[0]) {
            writeln!(out, "{}", view[0][0])?;
            for row in view {
                let [column, kind, meaning] = [1, 2, 3].map(|position| row[position].to_string());
                match kind.as_str() {
                    "" => writeln!(out, "  {column}\n  {meaning}")?,
                    _ => writeln!(out, "  {column:<14} {kind:<8} {meaning}")?,
                }
            }
            writeln!(out)?;
        }
        Ok(())
    })
}
