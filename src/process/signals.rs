//! Turns the signals that end a process into ordinary code on a thread of their own, started when first needed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use nix::libc::{self, c_int};
use nix::sys::signal::Signal;
use signal_hook::iterator::Signals;

use super::exit::abort;
use super::{die_of, lock, spawn};
use crate::error::{Context, Result};

type Handler = Arc<dyn Fn(Signal) + Send + Sync>;

const REQUESTS_TO_STOP: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];

/// These end a process too, as `ulimit -t` and `sbatch --signal` do. A library may have its own use for one.
const OTHER_ENDS: [Signal; 5] = [Signal::SIGQUIT, Signal::SIGXCPU, Signal::SIGALRM, Signal::SIGUSR1, Signal::SIGUSR2];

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
    let _ = signal_hook::flag::register(libc::SIGXFSZ, Arc::default());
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
        // What the caller has ignored, as nohup does, stays ignored.
        let requests = REQUESTS_TO_STOP.into_iter().filter(|&signal| action_of(signal) != libc::SIG_IGN);
        for signal in requests.chain(OTHER_ENDS.into_iter().filter(|&signal| action_of(signal) == libc::SIG_DFL)) {
            handle.add_signal(signal as c_int)?;
        }
        Ok(())
    })
}

fn action_of(signal: Signal) -> libc::sighandler_t {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as c_int, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn respond(signal: Signal) {
    let handler = lock(&HANDLER).clone().filter(|_| REQUESTS_TO_STOP.contains(&signal));
    match handler {
        Some(handler) => handler(signal),
        None => die_of(signal),
    }
}
