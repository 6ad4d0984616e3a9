//! Work that must be done however the process ends.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::exit::is_ending;
use super::{bus_fault, lock, signals};

type Action = Box<dyn FnOnce() + Send>;

static PENDING: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());

static POSTPONEMENTS: AtomicUsize = AtomicUsize::new(0);

/// The longest that [`postpone_ending`] holds the end up.
pub(super) const LONGEST_POSTPONEMENT: Duration = Duration::from_secs(1);

thread_local! {
    /// Whether this thread holds the lock on [`PENDING`], and would wait for itself if it panicked.
    static HOLDS_PENDING: Cell<bool> = const { Cell::new(false) };
}

/// Runs an action once: when dropped, or when a signal, a deadline or a panic ends the process.
///
/// The action may run on any thread. It must not block for long, nor make or drop a `Cleanup`.
#[must_use]
pub struct Cleanup(u64);

impl Cleanup {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        signals::supervise();
        bus_fault::catch();
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        with_pending(|pending| pending.insert(id, Box::new(action)));
        Self(id)
    }

    pub fn remove_file(path: impl Into<PathBuf>) -> Self {
        let path: PathBuf = path.into();
        Self::new(move || drop(std::fs::remove_file(path)))
    }

    pub fn cancel(self) {
        with_pending(|pending| pending.remove(&self.0));
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // The lock is held throughout, so that an abort cannot cut the action short.
        with_pending(|pending| pending.remove(&self.0).map(|action| action()));
    }
}

fn with_pending<T>(change: impl FnOnce(&mut BTreeMap<u64, Action>) -> T) {
    let mut pending = lock(&PENDING);
    HOLDS_PENDING.set(true);
    change(&mut pending);
    HOLDS_PENDING.set(false);
}

/// While the result lives, a signal or a deadline waits, though for a second at most.
///
/// Hold it from making something until its [`Cleanup`] exists, or over a library's call that tidies up after itself.
pub fn postpone_ending() -> Postponement {
    signals::supervise();
    POSTPONEMENTS.fetch_add(1, Ordering::SeqCst);
    let postponement = Postponement(());
    if is_ending() {
        // It is too late to begin anything.
        drop(postponement);
        loop {
            std::thread::park();
        }
    }
    postponement
}

#[must_use]
pub struct Postponement(());

impl Drop for Postponement {
    fn drop(&mut self) {
        POSTPONEMENTS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Runs every pending action, newest first. The lock is never released: a thread that notices
/// its child gone stops at its next `Cleanup` and cannot exit with a status of its own.
pub(super) fn run_all() {
    if HOLDS_PENDING.get() {
        return;
    }
    let start = Instant::now();
    while POSTPONEMENTS.load(Ordering::SeqCst) > 0 && start.elapsed() < LONGEST_POSTPONEMENT {
        std::thread::sleep(Duration::from_millis(1));
    }
    let mut pending = lock(&PENDING);
    while let Some((_, action)) = pending.pop_last() {
        action();
    }
    std::mem::forget(pending);
}
