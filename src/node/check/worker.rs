//! Probes run in a worker, so that a library that hangs or crashes costs one row and not the verdict.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::answer::Request;
use crate::error::{Cause, Context, Result};
use crate::process::worker::{self, Output};

/// The hidden flag of `check` that makes it a worker.
pub const FLAG: &str = "worker";

pub struct Worker(worker::Worker);

impl Worker {
    /// `patience` is how long one phase may take. The calling thread must outlive the worker.
    pub fn start(threads: usize, patience: Duration) -> Result<Self> {
        let arguments = ["check", &format!("--{FLAG}"), "--threads", &threads.to_string()];
        worker::Worker::start(&arguments, Output::Hidden, Some(patience)).map(Self)
    }

    /// The inner error is the node's: a failure, a hang or a crash of what was asked for. The outer one is ours.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request, doing: &str) -> Result<Result<T>> {
        match self.0.ask::<Result<T>>(request, doing) {
            Err(error) if matches!(error.cause, Cause::Hung | Cause::Crashed) => Ok(Err(error)),
            answer => answer.context("a worker of hpcx gave no answer"),
        }
    }
}
