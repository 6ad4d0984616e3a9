//! `--timeout`, and the limit on how long a call that cannot be interrupted may make no progress.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::exit::abort;
use super::{lock, spawn};
use crate::error::{Context, Error, Result, Status};

/// Connects, probes and collectives give up after this long without progress.
pub const STALL: Duration = Duration::from_secs(30);

const TICK: Duration = Duration::from_millis(100);

static PHASE: Mutex<String> = Mutex::new(String::new());

/// Names what the process does from now on ("reading x.npy"), for the message of a timeout.
pub fn phase(doing: impl Into<String>) {
    *lock(&PHASE) = doing.into();
}

pub fn current_phase() -> String {
    lock(&PHASE).clone()
}

static DEADLINE: OnceLock<Instant> = OnceLock::new();

/// Until `--timeout` runs out, if it was given.
pub fn time_left() -> Option<Duration> {
    DEADLINE.get().map(|deadline| deadline.saturating_duration_since(Instant::now()))
}

/// Ends the process with status 124 once `limit` has passed.
pub fn set_timeout(limit: Duration) -> Result<()> {
    let _ = DEADLINE.set(Instant::now() + limit);
    let timer = spawn(move || {
        thread::sleep(limit);
        let message = format!("timed out after {} while {}", humantime::format_duration(limit), lock(&PHASE));
        abort(&Error::with_status(Status::TimedOut, message));
    });
    timer.map(drop).context("cannot keep to --timeout")
}

/// While it lives, [`STALL`] without a call of [`Watch::progress`] ends the process with status 2.
#[must_use]
pub struct Watch(Arc<AtomicU64>);

struct Watched {
    steps: Weak<AtomicU64>,
    seen: u64,
    since: Instant,
}

static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());

static WATCHDOG: Once = Once::new();

/// For a worker whose parent times it. Call it before the first [`Watch`], which then only sets the phase.
pub(super) fn leave_stalls_to_parent() {
    WATCHDOG.call_once(|| {});
}

impl Watch {
    /// Also sets the [`phase`].
    pub fn new(doing: impl Into<String>) -> Self {
        WATCHDOG.call_once(|| drop(spawn(patrol).unwrap_or_else(|error| abort(&error))));
        phase(doing);
        let steps = Arc::new(AtomicU64::new(0));
        let mut watched = lock(&WATCHED);
        watched.retain(|watched| watched.steps.strong_count() > 0);
        watched.push(Watched { steps: Arc::downgrade(&steps), seen: 0, since: Instant::now() });
        Self(steps)
    }

    /// Cheap enough for every iteration of a timed loop.
    pub fn progress(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

fn patrol() {
    loop {
        let asleep = Instant::now();
        thread::sleep(TICK);
        // A job that was suspended and resumed has not stalled.
        let suspended = asleep.elapsed() > 20 * TICK;
        let mut stalled = false;
        lock(&WATCHED).retain_mut(|watched| {
            let Some(steps) = watched.steps.upgrade() else {
                return false;
            };
            let steps = steps.load(Ordering::Relaxed);
            if suspended || steps != watched.seen {
                (watched.seen, watched.since) = (steps, Instant::now());
            }
            stalled |= watched.since.elapsed() >= STALL;
            true
        });
        if stalled {
            let message = format!("no progress for {} s while {}", STALL.as_secs(), lock(&PHASE));
            abort(&Error::new(message));
        }
    }
}
