//! Ending the process from any thread, whatever the others are stuck in.

use std::io::stderr;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use nix::libc;
use nix::sys::signal::{self, SigHandler, SigSet, Signal};

use super::cleanup;
use crate::error::Error;
use crate::spelling::printable;

/// Writes an error to stderr, without the lock on it, which a stuck thread may hold.
pub fn announce(error: &Error) {
    let label = match AutoStream::choice(&stderr()) {
        ColorChoice::Never => "error:",
        _ => "\x1b[1;31merror:\x1b[0m",
    };
    let mut text = format!("{label} {}\n", printable(&error.message));
    if let Some(hint) = &error.hint {
        text += &format!("hint: {}\n", printable(hint));
    }
    let _ = nix::unistd::write(stderr(), text.as_bytes());
}

/// Announces `error`, cleans up and exits with the error's status.
pub fn abort(error: &Error) -> ! {
    wait_unless_first();
    announce(error);
    cleanup::run_all();
    // SAFETY: no preconditions. Exit handlers are skipped because a stuck driver would block in them.
    unsafe { libc::_exit(error.status as i32) }
}

/// Cleans up, then lets `signal` end the process, so that the caller's shell sees the usual status.
pub fn die_of(signal: Signal) -> ! {
    wait_unless_first();
    cleanup::run_all();
    // SAFETY: the default action is no handler at all.
    let _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
    let _ = SigSet::from(signal).thread_unblock();
    let _ = signal::raise(signal);
    // SAFETY: no preconditions. Process 1 of a container outlives its own signals.
    unsafe { libc::_exit(128 + signal as i32) }
}

/// Makes a bug end like any other error: a message, no leftovers and status 2.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let error = Error::new(format!("internal error: {panic}"));
        abort(&error.hint("this is a bug in hpcx; please report it with the command line"));
    }));
}

fn wait_unless_first() {
    static ENDING: AtomicBool = AtomicBool::new(false);
    while ENDING.swap(true, Ordering::SeqCst) {
        std::thread::park();
    }
}
