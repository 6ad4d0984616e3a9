//! The life of this process: its limits, its children and workers, its libraries, signals, deadlines and clean-up.

mod allocator;
pub mod channel;
mod child;
mod cleanup;
mod deadline;
mod environment;
mod exit;
pub mod library;
mod limits;
mod signals;
mod tolerant;
pub mod worker;

pub use child::{Child, myself};
pub use cleanup::Cleanup;
pub use deadline::{STALL, Watch, phase, set_timeout};
pub use environment::set_library_defaults;
pub use exit::{abort, announce, die_of, report_panics};
pub use limits::{free_memory, host_name, require_memory, set_threads, threads};
pub use signals::{Interception, MappedFile};
pub use tolerant::TolerantMap;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Clean-up runs after panics too, so a poisoned lock must still open.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
