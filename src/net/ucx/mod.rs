//! The site's UCX, loaded at run time: what it offers, and verified active messages over UCT.
//!
//! Only workers, which are copies of this program, call UCX (`worker`, `traffic`, `port`, `domains`).
//! The process that the user started directs them (`job`, `link`, `side`) and keeps the deadline.

mod abi;
mod choice;
mod domains;
mod info;
mod job;
mod library;
mod link;
mod port;
mod progress;
mod remote;
mod resource;
mod side;
mod traffic;
mod worker;

pub use choice::{Wish, listed};
pub use info::{Info, info};
pub use job::{Findings, Job, Outcome, SizeTiming, Task};
pub use library::Identity;
pub use link::Route;
pub use remote::Listener;
pub use resource::{Connection, Mode};
pub use side::WorkerCommand;
pub use worker::serve;

use std::path::Path;

use crate::error::Result;

/// Loads `path`, or else the site's UCX, into this process, and opens no device.
/// The error has status 3 if none loads.
pub fn probe(path: Option<&Path>) -> Result<Identity> {
    Ok(library::Library::find(path)?.identity)
}
