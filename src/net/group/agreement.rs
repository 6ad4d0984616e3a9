//! What the ranks of any group can do together, whatever carries their messages.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Cause, Context, Error, Result};
use crate::spelling::{counted, printable};

/// Which library was loaded.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub path: String,
    /// `openmpi`, `mpich` (Intel MPI too), `standard` or `nccl`.
    pub abi: &'static str,
    /// Such as `Open MPI v4.1.4`.
    pub version: String,
}

/// Who takes part.
#[derive(Clone, Serialize)]
pub struct Layout {
    pub ranks: usize,
    /// `mpi`, `nccl` or `builtin`.
    pub backend: &'static str,
    pub library: Option<Identity>,
    pub root: usize,
    /// The host of each rank.
    pub hosts: Vec<String>,
    /// Whether some host has more ranks than CPUs or, for NCCL, than GPUs.
    pub oversubscribed: bool,
}

impl Layout {
    /// What carries the messages.
    pub fn medium(&self) -> &str {
        self.library.as_ref().map_or("shared memory", |library| &library.version)
    }

    pub fn host_count(&self) -> usize {
        self.hosts.iter().collect::<HashSet<_>>().len()
    }

    /// Such as `4 ranks on 2 hosts over MPICH 4.0.2`.
    pub fn describe(&self) -> String {
        let (ranks, hosts) = (counted(self.ranks, "rank"), counted(self.host_count(), "host"));
        format!("{ranks} on {hosts} over {}", printable(self.medium()))
    }
}

/// One rank's view of its job. Every rank makes the same calls in the same order.
pub trait Group {
    fn rank(&self) -> usize;

    /// The host of each rank.
    fn hosts(&self) -> &[String];

    fn barrier(&mut self) -> Result<()>;

    /// Every rank's `mine`, whatever their lengths.
    fn all_gather(&mut self, mine: &str) -> Result<Vec<String>>;

    /// At each position, the largest of the ranks' times.
    fn maximum(&mut self, mine: &[f64]) -> Result<Vec<f64>>;

    /// The mean of the ranks' times.
    fn mean(&mut self, mine: f64) -> Result<f64> {
        Ok(self.exchange(&mine)?.iter().sum::<f64>() / self.hosts().len() as f64)
    }

    /// Whether a call has failed here, which the other ranks may not know, so that no further one can be made.
    fn is_broken(&self) -> bool;
}

pub trait Agreement: Group {
    /// How many ranks this host has.
    fn neighbours(&self) -> usize {
        self.hosts().iter().filter(|&host| *host == self.hosts()[self.rank()]).count()
    }

    /// Every rank's `mine`.
    fn exchange<T: Serialize + DeserializeOwned>(&mut self, mine: &T) -> Result<Vec<T>> {
        self.all_gather(&serde_json::to_string(mine)?)?.iter().map(|record| decode(record)).collect()
    }

    /// The value that only one rank has.
    fn share<T: Serialize + DeserializeOwned>(&mut self, value: Option<T>) -> Result<T> {
        self.exchange(&value)?.into_iter().flatten().next().ok_or_else(|| Error::new("the root sent nothing"))
    }

    /// `outcome` if it is good on every rank; else, on every rank, the error of the first that failed.
    fn agree<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let complaints = self.exchange(&outcome.as_ref().err().cloned())?;
        match first_complaint(complaints, |rank| &self.hosts()[rank]) {
            Some(error) => Err(error.because(Cause::Agreed)),
            None => outcome,
        }
    }
}

impl<G: Group + ?Sized> Agreement for G {}

/// The error of the first rank that has one, with that rank, its host and how many more there are.
pub(super) fn first_complaint<'a>(complaints: Vec<Option<Error>>, host: impl Fn(usize) -> &'a str) -> Option<Error> {
    let mut complaints = complaints.into_iter().enumerate().filter_map(|(rank, error)| Some((rank, error?)));
    let (rank, first) = complaints.next()?;
    let others = match complaints.count() {
        0 => String::new(),
        others => format!(", and {others} more"),
    };
    Some(Error { message: format!("{first} (rank {rank} on {}{others})", host(rank)), ..first })
}

pub(super) fn decode<T: DeserializeOwned>(record: &str) -> Result<T> {
    serde_json::from_str(record).context("a message between the ranks was garbled")
}
