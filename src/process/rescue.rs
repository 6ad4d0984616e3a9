//! Going on without a call that never returns.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use nix::libc;
use nix::unistd::gettid;

use super::{conclude, quit, spawn_scoped};
use crate::error::{Result, Status};

/// The result of `call`, which stays on this thread. If it takes over `limit`, another thread does `instead`, which
/// stands for all that the process had left to do, and ends the process.
pub fn unless_stuck<T>(
    limit: Duration,
    call: impl FnOnce() -> T,
    instead: impl FnOnce() -> Result<Status> + Send,
) -> Result<T> {
    let (caller, settled, (returned, has_returned)) = (gettid(), &AtomicBool::new(false), mpsc::channel::<()>());
    let is_first = || !settled.swap(true, Ordering::SeqCst);
    thread::scope(|scope| {
        spawn_scoped(scope, move || {
            if has_returned.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) && is_first() {
                // SAFETY: no preconditions. The stuck thread may be spinning, and should get only spare time.
                unsafe { libc::setpriority(libc::PRIO_PROCESS, caller.as_raw() as libc::id_t, 19) };
                quit(conclude(instead()));
            }
        })?;
        let result = call();
        // If it is too late, the scope holds this thread until the other ends the process.
        is_first();
        drop(returned);
        Ok(result)
    })
}
