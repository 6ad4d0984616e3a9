use super::Ui;
use crate::error::{Result, Status, bail};

/// Not built yet
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Ui) -> Result<Status> {
    bail!("this command is not built yet")
}
