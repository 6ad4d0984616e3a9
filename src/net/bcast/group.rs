//! What the two back ends have in common.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Context, Error, Result};
use crate::net::mpi::Identity;

/// Who takes part.
#[derive(Clone, Serialize)]
pub struct Layout {
    pub ranks: usize,
    /// `mpi` or `builtin`.
    pub backend: &'static str,
    pub library: Option<Identity>,
    pub root: usize,
    /// The host of each rank.
    pub hosts: Vec<String>,
    /// Whether some host has more ranks than CPUs.
    pub oversubscribed: bool,
}

impl Layout {
    /// What carries the messages.
    pub fn medium(&self) -> &str {
        self.library.as_ref().map_or("shared memory", |library| &library.version)
    }
}

/// One rank's view of its job. Every rank makes the same collective calls in the same order.
pub trait Group {
    fn rank(&self) -> usize;

    fn layout(&self) -> &Layout;

    /// The start of this rank's own message buffer. `length` is at most the job's longest message.
    fn message(&mut self, length: usize) -> &mut [u8];

    fn barrier(&mut self) -> Result<()>;

    /// Copies the first `length` bytes of the root's message over everyone's.
    fn broadcast(&mut self, length: usize) -> Result<()>;

    /// A barrier, then this rank's time for one broadcast.
    fn time_broadcast(&mut self, length: usize) -> Result<Duration> {
        self.barrier()?;
        let start = Instant::now();
        self.broadcast(length)?;
        Ok(start.elapsed())
    }

    /// Every rank's `mine`, whatever their lengths.
    fn all_gather(&mut self, mine: &[u8]) -> Result<Vec<Vec<u8>>>;

    /// At each position, the largest of the ranks' times.
    fn maximum(&mut self, mine: &[f64]) -> Result<Vec<f64>>;

    /// Whether a collective has failed, so that no further one can be made.
    fn is_broken(&self) -> bool;

    /// Waits for every rank, and leaves the job.
    fn finish(self: Box<Self>) -> Result<()>;
}

impl dyn Group + '_ {
    pub(super) fn is_root(&self) -> bool {
        self.rank() == self.layout().root
    }

    /// Every rank's `mine`.
    pub(super) fn exchange<T: Serialize + DeserializeOwned>(&mut self, mine: &T) -> Result<Vec<T>> {
        self.all_gather(&serde_json::to_vec(mine)?)?.iter().map(|record| decode(record)).collect()
    }

    /// `outcome` if it is good on every rank; else, on every rank, the error of the first that failed.
    pub(super) fn agree<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let complaint = match &outcome {
            Ok(_) => Vec::new(),
            Err(error) => serde_json::to_vec(error)?,
        };
        let complaints = self.all_gather(&complaint)?;
        let Some(rank) = complaints.iter().position(|complaint| !complaint.is_empty()) else {
            return outcome;
        };
        let first: Error = decode(&complaints[rank])?;
        let others = match complaints.iter().filter(|complaint| !complaint.is_empty()).count() - 1 {
            0 => String::new(),
            others => format!(", and {others} more"),
        };
        let message = format!("{first} (rank {rank} on {}{others})", self.layout().hosts[rank]);
        Err(Error { message, ..first })
    }
}

fn decode<T: DeserializeOwned>(record: &[u8]) -> Result<T> {
    serde_json::from_slice(record).context("a message between the ranks was garbled")
}
