//! `hotspotdb completions` and `hotspotdb man`, both made from the definitions of the flags.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use super::console;

/// Print a completion script for a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  hotspotdb completions bash > ~/.local/share/bash-completion/completions/hotspotdb"
)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command_line: Command) -> Result<()> {
        // The generator panics if it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line, "hotspotdb", &mut script);
        console::with_output(|out| Ok(out.write_all(&script)?))
    }
}

/// Print the man page, or write one for every command and question
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hotspotdb man | man -l -\n  hotspotdb man ~/.local/share/man/man1"
)]
pub struct Man {
    /// The folder to write the pages to
    #[arg(value_name = "DIR")]
    folder: Option<std::path::PathBuf>,
}

impl Man {
    pub fn run(self, command_line: Command) -> Result<()> {
        match self.folder {
            Some(folder) => Ok(std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command_line, &folder))?),
            None => {
                console::with_output(|out| Ok(clap_mangen::Man::new(command_line).render(out)?))
            }
        }
    }
}
