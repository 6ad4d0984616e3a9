//! The life of this process: its limits, its children, signals, deadlines and clean-up.

mod allocator;
mod child;
mod cleanup;
mod deadline;
mod exit;
mod limits;
mod signals;
mod tolerant;

pub use child::{Child, myself};
pub use cleanup::Cleanup;
pub use deadline::{STALL, Watch, phase, set_timeout};
pub use exit::{abort, announce, die_of, report_panics};
pub use limits::{free_memory, host_name, require_memory, set_threads, threads};
pub use signals::{Interception, MappedFile};
pub use tolerant::TolerantMap;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Clean-up runs after panics too, so a poisoned lock must still open.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
