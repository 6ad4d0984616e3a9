//! Work that must be done however the process ends.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{lock, signals};

type Action = Box<dyn FnOnce() + Send>;

static PENDING: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());

/// Runs an action once: when dropped, or when a signal, a deadline or a panic ends the process.
///
/// The action may run on any thread. It must not block for long, nor make or drop a `Cleanup`.
#[must_use]
pub struct Cleanup(u64);

impl Cleanup {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        signals::supervise();
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        lock(&PENDING).insert(id, Box::new(action));
        Self(id)
    }

    pub fn remove_file(path: impl Into<PathBuf>) -> Self {
        let path: PathBuf = path.into();
        Self::new(move || drop(std::fs::remove_file(path)))
    }

    pub fn cancel(self) {
        lock(&PENDING).remove(&self.0);
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // The lock is held throughout, so that an abort cannot cut the action short.
        let mut pending = lock(&PENDING);
        if let Some(action) = pending.remove(&self.0) {
            action();
        }
    }
}

/// Runs every pending action, newest first. The lock is never released: a thread that notices
/// its child gone stops at its next `Cleanup` and cannot exit with a status of its own.
pub(super) fn run_all() {
    let mut pending = lock(&PENDING);
    while let Some((_, action)) = pending.pop_last() {
        action();
    }
    std::mem::forget(pending);
}
