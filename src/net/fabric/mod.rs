//! The links between hosts: measuring each, and naming the host or the pair at fault.
//!
//! `run` takes every rank through the `schedule`, over a `transport`. `blame` reads the results, and `inquiry` says
//! what to measure again. Those two and `outcome` touch no network, so `tests` runs them on a simulated fleet.

mod blame;
mod inquiry;
mod nccl;
mod nccl_worker;
mod network;
mod outcome;
mod reading;
mod roster;
mod run;
mod schedule;
mod tcp;
#[cfg(test)]
mod tests;
mod transport;
mod ucx;

pub use blame::Standard;
pub use nccl_worker::serve as serve_nccl;
pub use network::Network;
pub use outcome::{Outcome, Verdict};
pub use run::{Ending, Job, Over};
