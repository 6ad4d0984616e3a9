//! Tells hpcx's own trouble, which is status 2, from a fault of the node, which drains it.

use std::os::fd::AsFd;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use crate::error::{Cause, Error, Result, Status};
use crate::process::require_threads;

/// How many more files and threads this process must be able to have.
struct Room {
    files: usize,
    threads: usize,
}

/// With less, a file that cannot be opened would look like a device that is not there.
const TO_START: Room = Room { files: 24, threads: 4 };
/// With less, a driver's failure may be of our making. They give no reason that would tell.
const FOR_A_DRIVER: Room = Room { files: 192, threads: 48 };

pub fn require_room_to_start() -> Result<()> {
    TO_START.require()
}

/// Hands `error` back if it speaks against the node, and otherwise ends the check with it.
pub fn blame(error: Error) -> Result<Error> {
    let ours = |error: Error, hint| Err(Error { status: Status::Failed, ..error }.hint(hint));
    if matches!(error.cause, Cause::Killed | Cause::Ended | Cause::ProcessLimit) {
        ours(error, "this says nothing against the node: run the check again".to_owned())
    } else if error.status == Status::No {
        Ok(error)
    } else if let Err(limit) = require_room_for_a_driver() {
        ours(error, format!("the node may be sound; {limit}"))
    } else {
        Ok(error)
    }
}

pub fn require_room_for_a_driver() -> Result<()> {
    /// CUDA reserves addresses for all the memory of the host and the GPUs.
    const AMPLE_ADDRESSES: u64 = 1 << 44;
    match getrlimit(Resource::RLIMIT_AS)?.0 {
        RLIM_INFINITY | AMPLE_ADDRESSES.. => FOR_A_DRIVER.require(),
        _ => Err(limited("its address space is limited (ulimit -v)")),
    }
}

fn limited(what: &str) -> Error {
    Error::new(format!("hpcx cannot check the node: {what}")).because(Cause::ProcessLimit)
}

impl Room {
    fn require(&self) -> Result<()> {
        let any_file = std::io::stdin();
        let files: std::io::Result<Vec<_>> = (0..self.files).map(|_| any_file.as_fd().try_clone_to_owned()).collect();
        drop(files.map_err(|_| limited("it may open too few more files (ulimit -n)"))?);
        require_threads(self.threads)
            .map_err(|_| limited("it may start too few more processes (ulimit -u, or the cgroup's pids.max)"))
    }
}
