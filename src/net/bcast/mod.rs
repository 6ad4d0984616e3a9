//! Broadcast, timed or of a file, over the site's MPI or over shared memory.

mod builtin;
mod classic;
mod destination;
mod file;
mod over_mpi;
mod pattern;
mod slow;
mod sweep;

pub use builtin::Builtin;
pub use classic::{CLASSIC_COLUMNS, classic_row};
pub use file::{Delivery, Transfer};
pub use over_mpi::OverMpi;
pub use sweep::Timings;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Result, Status, bail};
use crate::net::group::{Agreement, Group, Layout, Sweep};
use crate::process::require_memory;
use crate::sink::Sink;

/// A back end. Every rank makes the same calls in the same order.
pub trait Broadcaster {
    fn group(&mut self) -> &mut dyn Group;

    fn layout(&self) -> &Layout;

    /// The start of this rank's own message buffer. `length` is at most the job's longest message.
    fn message(&mut self, length: usize) -> &mut [u8];

    /// Copies the first `length` bytes of the root's message over everyone's.
    fn broadcast(&mut self, length: usize) -> Result<()>;

    /// A barrier, then this rank's time for one broadcast.
    fn time_broadcast(&mut self, length: usize) -> Result<Duration>;

    /// A barrier, then a message from the first of `pair` to the second and back. The other ranks take no time.
    fn time_round_trip(&mut self, pair: [usize; 2], length: usize) -> Result<Duration>;

    /// Waits for every rank, and leaves the job with `status`.
    fn finish(self: Box<Self>, status: Status, sink: &dyn Sink) -> Result<Status>;

    fn is_root(&mut self) -> bool {
        self.group().rank() == self.layout().root
    }
}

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
            Task::Sweep(sweep) => sweep.largest(),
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
    pub fn run(&self, ranks: &mut dyn Broadcaster, sink: &dyn Sink) -> Result<Outcome> {
        let checked = self.check(ranks.layout().ranks, ranks.group().neighbours());
        ranks.group().agree(checked)?;
        // Asking for the longest message first keeps the buffer in one place.
        ranks.message(self.capacity());
        match &self.task {
            Task::Sweep(sizes) => sweep::run(sizes, ranks, sink).map(Outcome::Timed),
            Task::File(transfer) => transfer.run(ranks, sink).map(Outcome::Delivered),
        }
    }
}
