//! Probes run in a worker, so that a library that hangs or crashes costs one row and not the verdict.

use std::time::Duration;

use crate::error::Result;
use crate::process::worker::{Output, Worker};

/// The hidden flag of `check` that makes it a worker.
pub const FLAG: &str = "worker";

/// `patience` is how long one phase may take. The calling thread must outlive the worker.
pub fn start(threads: usize, patience: Duration) -> Result<Worker> {
    Worker::start(&["check", &format!("--{FLAG}"), "--threads", &threads.to_string()], Output::Hidden, Some(patience))
}
