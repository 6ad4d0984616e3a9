//! Turns SIGINT, SIGTERM and SIGHUP into ordinary code on a thread of their own, started when first needed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use nix::libc::{self, c_int};
use nix::sys::signal::Signal;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::exit::abort;
use super::{die_of, lock, spawn};
use crate::error::{Context, Result};

type Handler = Arc<dyn Fn(Signal) + Send + Sync>;

static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);

/// While it lives, SIGINT, SIGTERM and SIGHUP go to a handler and do not end the process.
#[must_use]
pub struct Interception(Option<Handler>);

impl Interception {
    /// `handler` is ordinary code on another thread.
    pub fn new(handler: impl Fn(Signal) + Send + Sync + 'static) -> Self {
        supervise();
        Self(lock(&HANDLER).replace(Arc::new(handler)))
    }
}

impl Drop for Interception {
    fn drop(&mut self) {
        *lock(&HANDLER) = self.0.take();
    }
}

/// While it lives, a first signal only asks the work to finish early. A second ends the process.
#[must_use]
pub struct Interruption {
    happened: Arc<AtomicBool>,
    _interception: Interception,
}

impl Interruption {
    pub fn new() -> Self {
        let happened = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&happened);
        let _interception = Interception::new(move |signal| {
            if flag.swap(true, Ordering::Relaxed) {
                die_of(signal);
            }
        });
        Self { happened, _interception }
    }

    pub fn happened(&self) -> bool {
        self.happened.load(Ordering::Relaxed)
    }
}

/// Lets a write past `ulimit -f` fail like one to a full disk. Unlike ignoring the signal, children do not inherit it.
pub(super) fn survive_file_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Without the thread no clean-up can be promised, so failing to start it ends the process.
pub(super) fn supervise() {
    if let Err(error) = try_to_supervise() {
        abort(error);
    }
}

pub(super) fn try_to_supervise() -> &'static Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    STARTED.get_or_init(|| {
        // The handlers come after the thread, so that a failure to start it leaves the signals as they were.
        let mut signals = Signals::new([0; 0]).context("cannot prepare for signals")?;
        let handle = signals.handle();
        spawn(move || signals.forever().flat_map(Signal::try_from).for_each(respond))?;
        for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
            handle.add_signal(signal)?;
        }
        Ok(())
    })
}

/// What the caller has ignored, as nohup does, stays ignored.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn respond(signal: Signal) {
    let handler = lock(&HANDLER).clone();
    match handler {
        Some(handler) => handler(signal),
        None => die_of(signal),
    }
}
