//! Broadcast, timed or of a file, over the site's MPI or over shared memory.

mod builtin;
mod classic;
mod destination;
mod file;
mod group;
mod over_mpi;
mod segment;
mod sweep;

pub use builtin::{Builtin, Seat};
pub use classic::{CLASSIC_COLUMNS, classic_row};
pub use file::{Delivery, Transfer};
pub use group::{Group, Layout};
pub use over_mpi::OverMpi;
pub use sweep::{Sweep, Timings};

use serde::{Deserialize, Serialize};

use crate::error::{Result, bail};
use crate::process::require_memory;
use crate::sink::Sink;

/// What every rank is to do.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub root: usize,
    pub task: Task,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    Sweep(Sweep),
    File(Transfer),
}

/// Every rank gets the same.
pub enum Outcome {
    Timed(Timings),
    Delivered(Delivery),
}

impl Job {
    /// The longest message.
    fn capacity(&self) -> usize {
        match &self.task {
            Task::Sweep(sweep) => sweep.sizes.iter().copied().max().unwrap_or(0),
            Task::File(_) => file::CHUNK,
        }
    }

    /// Refuses a job that `ranks` cannot run, with `neighbours` of them on this host.
    fn check(&self, ranks: usize, neighbours: usize) -> Result<()> {
        if self.root >= ranks {
            bail!("there is no rank {} to be the root", self.root; "the ranks are 0 to {}", ranks - 1);
        }
        let notes = match &self.task {
            Task::Sweep(sweep) => sweep.bytes_of_samples(),
            Task::File(_) => 0,
        };
        let capacity = self.capacity();
        require_memory(
            (capacity as u128 + notes) * neighbours as u128,
            format_args!("broadcasting {capacity} bytes to {neighbours} ranks on one host"),
        )
    }

    /// Unless the group [is broken](Group::is_broken), an error too is the same on every rank.
    pub fn run(&self, group: &mut dyn Group, sink: &dyn Sink) -> Result<Outcome> {
        let hosts = &group.layout().hosts;
        let checked = self.check(hosts.len(), hosts.iter().filter(|&host| *host == hosts[group.rank()]).count());
        group.agree(checked)?;
        // Asking for the longest message first keeps the buffer in one place.
        group.message(self.capacity());
        match &self.task {
            Task::Sweep(sweep) => sweep.run(group, sink).map(Outcome::Timed),
            Task::File(transfer) => transfer.run(group, sink).map(Outcome::Delivered),
        }
    }
}
