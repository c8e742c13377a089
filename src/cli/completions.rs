//! `hotspotdb completions` and `hotspotdb man`, both made from the definitions of the flags.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man as ManPage;

use super::console;
use super::new_file::NewFile;
use crate::temporary;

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
    folder: Option<PathBuf>,
}

impl Man {
    pub fn run(self, command_line: Command) -> Result<()> {
        match self.folder {
            Some(folder) => write_pages(command_line, &folder),
            None => console::with_output(|out| Ok(ManPage::new(command_line).render(out)?)),
        }
    }
}

/// The library overwrites any file, so it writes to a temporary folder, from which the pages are copied.
fn write_pages(command_line: Command, folder: &Path) -> Result<()> {
    let generated = temporary::folder()?;
    clap_mangen::generate_to(command_line, generated.path())?;
    fs::create_dir_all(folder)?;
    let mut pages = Vec::new();
    for page in generated.path().read_dir()? {
        let page = page?;
        let (text, path) = (fs::read(page.path())?, folder.join(page.file_name()));
        pages.push(NewFile::write(&path, |mut file| Ok(file.write_all(&text)?))?);
    }
    pages.into_iter().try_for_each(NewFile::put_in_place)
}
