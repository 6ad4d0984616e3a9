//! `completions` and `man`: what is generated from the command line's definition.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::examples::{self, Example};
use super::{Ui, definition};
use crate::error::{Context, Result, Status};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

/// Write the man pages into a directory
#[derive(clap::Args)]
pub struct ManArgs {
    /// Where the pages go; it is created if missing
    dir: PathBuf,
}

pub fn completions(args: CompletionsArgs, ui: &Ui) -> Result<Status> {
    // The generator panics when a write fails, so it never sees the real stream.
    let mut script: Vec<u8> = Vec::new();
    clap_complete::generate(args.shell, &mut definition(), "hpcx", &mut script);
    ui.print(|out| out.write_all(&script))?;
    Ok(Status::Yes)
}

pub fn man(args: ManArgs) -> Result<Status> {
    let mut program = definition().disable_help_subcommand(true);
    program.build();
    fs::create_dir_all(&args.dir)
        .and_then(|()| write_pages(&program, "hpcx", &args.dir))
        .with_context(|| format!("cannot write the man pages to {}", args.dir.display()))?;
    Ok(Status::Yes)
}

/// The page of `command`, whose whole name is `path`, and those of its subcommands.
fn write_pages(command: &clap::Command, path: &str, dir: &Path) -> io::Result<()> {
    let (page, mut text) = (Man::new(command.clone()), Vec::new());
    page.render(&mut text)?;
    examples_section(&examples::of(command, path)).to_writer(&mut text)?;
    fs::write(dir.join(page.get_filename()), text)?;
    let mut children = command.get_subcommands().filter(|child| !child.is_hide_set());
    children.try_for_each(|child| write_pages(child, &format!("{path} {}", child.get_name()), dir))
}

/// Each line to type stands indented below its purpose, and is never filled or hyphenated.
fn examples_section(examples: &[Example]) -> Roff {
    let mut section = Roff::new();
    section.control("SH", ["EXAMPLES"]);
    for Example { purpose, line } in examples {
        section.control("PP", []).text([roman(format!("{purpose}:"))]);
        section.control("RS", ["4"]).control("nf", []).text([bold(*line)]).control("fi", []).control("RE", []);
    }
    section
}
