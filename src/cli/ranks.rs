//! What the commands that run as several ranks share: flags, and speaking once for all.

use std::time::Duration;

use super::typed;
use super::values::{self, Sizes};
use crate::error::{Cause, Error, Result, Status};
use crate::net::group::{Address, Launcher, Rendezvous, Sweep};
use crate::process;

pub const TIMING: &str = "Timing";
const MOST_ITERATIONS: usize = 100_000_000;
const HEADING: &str = "Meeting without a launcher";

#[derive(clap::Args)]
pub struct RendezvousArgs {
    /// Meet here, where rank 0 listens; with a list of several hosts, any one of them will do
    #[arg(long, value_name = "HOST:PORT", help_heading = HEADING, value_delimiter = ',')]
    rendezvous: Vec<Address>,

    /// This process's rank, from 0 [default: the launcher's]
    #[arg(long, value_name = "R", help_heading = HEADING, requires = "rendezvous")]
    rank: Option<usize>,

    /// How many ranks meet [default: the launcher's]
    #[arg(long, value_name = "N", help_heading = HEADING, requires = "rendezvous")]
    #[arg(value_parser = values::count_in(1..=Rendezvous::MOST_RANKS))]
    ranks: Option<usize>,
}

impl RendezvousArgs {
    pub fn rendezvous(&self) -> Rendezvous {
        Rendezvous { addresses: self.rendezvous.clone(), rank: self.rank, ranks: self.ranks }
    }
}

#[derive(clap::Args)]
pub struct SweepArgs {
    /// Message sizes in bytes, doubling from MIN up to MAX
    #[arg(long, value_name = "MIN:MAX", help_heading = TIMING, default_value = "8:16M", value_parser = values::sizes)]
    sizes: Sizes,

    /// One message size in bytes
    #[arg(long, value_name = "BYTES", help_heading = TIMING, conflicts_with = "sizes", value_parser = values::count)]
    size: Option<usize>,

    /// Timed iterations of each size [default: 1000, or fewer where they are slow]
    #[arg(long, value_name = "N", help_heading = TIMING, value_parser = values::count_in(1..=MOST_ITERATIONS))]
    iterations: Option<usize>,

    /// Untimed iterations before those [default: 10000, or fewer where they are slow]
    #[arg(long, value_name = "N", help_heading = TIMING, value_parser = values::count_in(0..=MOST_ITERATIONS))]
    warmup: Option<usize>,
}

impl SweepArgs {
    pub fn sweep(&self, keep_iterations: bool) -> Sweep {
        let sizes = self.size.map_or_else(|| self.sizes.0.clone(), |size| vec![size]);
        Sweep { sizes, iterations: self.iterations, warmup: self.warmup, keep_iterations }
    }
}

/// Refuses `flag`, which starts ranks, if a launcher has started some.
pub fn refuse_own_ranks(flag: &str, launcher: Option<Launcher>) -> Result<()> {
    let Some(launcher) = launcher.filter(Launcher::has_company) else { return Ok(()) };
    let message = format!("{flag} starts ranks of its own, but a launcher has already started {}", launcher.started());
    Err(Error::new(message)
        .hint(format!("leave out {flag}, or run without the launcher"))
        .because(Cause::WrongLauncher))
}

/// An error that every rank finds for itself is left to the first to print. The others only exit with its status.
pub fn speak_once<T>(launcher: Option<Launcher>, outcome: Result<T>) -> Result<T> {
    let is_later_rank = launcher.and_then(|launcher| launcher.rank).is_some_and(|rank| rank > 0);
    if let Some(error) = outcome.as_ref().err().filter(|error| is_later_rank && error.cause == Cause::WrongLauncher) {
        // A launcher kills the first rank as soon as another has failed.
        std::thread::sleep(Duration::from_secs(1));
        process::quit(error.status);
    }
    outcome
}

/// The status of an outcome that all ranks share, of which the one that `speaks` announces an error.
pub fn status_of(outcome: Result<()>, speaks: bool) -> Status {
    let Err(error) = outcome else { return Status::Yes };
    let status = error.status;
    if speaks {
        process::announce(&typed::in_error(error));
    }
    status
}
