//! The site's UCX, loaded at run time: what it offers, and verified active messages over UCT.
//!
//! Only workers, which are copies of this program, call UCX (`worker`, `traffic`, `flow`, `port`, `domains`).
//! The process that the user started directs them (`job`, `link`, `side`) and keeps the deadline.
//! `terminal` directs one end alone, for `fabric`.

mod abi;
mod choice;
mod domains;
mod flow;
mod info;
mod job;
mod library;
mod link;
mod port;
mod progress;
mod remote;
mod resource;
mod side;
mod terminal;
mod traffic;
mod worker;

pub use choice::{Wish, listed};
pub use flow::Arrival;
pub use info::{Info, info};
pub use job::{Findings, Job, Outcome, SizeTiming, Task};
pub use library::Identity;
pub use link::Route;
pub use remote::Listener;
pub use resource::{Connection, Mode};
pub use side::WorkerCommand;
pub use terminal::{Offer, Terminal};
pub use worker::serve;

use std::path::Path;

use crate::error::Result;

/// Loads `path`, or else the site's UCX, into this process, and opens no device.
/// The error has status 3 if none loads.
pub fn probe(path: Option<&Path>) -> Result<Identity> {
    Ok(library::Library::find(path)?.identity)
}
