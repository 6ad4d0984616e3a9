//! `completions` and `man`: what is generated from the command line's definition.

use std::path::PathBuf;

use clap_complete::Shell;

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
    std::fs::create_dir_all(&args.dir)
        .and_then(|()| clap_mangen::generate_to(definition(), &args.dir))
        .with_context(|| format!("cannot write the man pages to {}", args.dir.display()))?;
    Ok(Status::Yes)
}
