//! Ending the process from any thread, whatever the others are stuck in. No way out waits on a pipe.

use std::cell::Cell;
use std::io::{Cursor, Write, stderr};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use nix::libc;
use nix::sys::signal::Signal;

use super::{cleanup, tell};
use crate::error::{Error, Status};
use crate::spelling::printable;
use crate::ulimit::Ulimit;

static ENDING: AtomicBool = AtomicBool::new(false);

static STATUS_OF_ERRORS: OnceLock<Status> = OnceLock::new();

/// From now on every error, deadline and panic ends the process with `status`, for a monitor that numbers its own way.
pub fn exit_errors_with(status: Status) {
    let _ = STATUS_OF_ERRORS.set(status);
}

fn status_of_error(own: Status) -> Status {
    STATUS_OF_ERRORS.get().copied().unwrap_or(own)
}

/// Reports how the command ended. If another thread is already ending the process, its status stands.
pub fn conclude(outcome: Result<Status, Error>) -> Status {
    let give_way = || {
        while is_ending() {
            std::thread::park();
        }
    };
    give_way();
    let status = outcome.unwrap_or_else(|error| {
        announce(&error);
        status_of_error(error.status)
    });
    give_way();
    status
}

/// Writes an error to stderr.
pub fn announce(error: &Error) {
    tell(spelt(error).as_bytes());
}

/// Announces `error`, cleans up and exits with the error's status. For what has no caller to return an error to.
pub(super) fn abort(error: &Error) -> ! {
    end(spelt(error).as_bytes(), error.status)
}

/// Cleans up and exits without a word, whatever the other threads are stuck in.
pub fn quit(status: Status) -> ! {
    end(&[], status)
}

/// Like [`abort`], but allocates nothing before the message is out.
pub(super) fn out_of_memory(size: usize) -> ! {
    let mut room = [0; 200];
    let mut text = Cursor::new(&mut room[..]);
    let _ = write!(text, "error: out of memory: cannot allocate {size} bytes");
    for limit in Ulimit::OF_MEMORY.into_iter().filter_map(Ulimit::in_force) {
        let _ = write!(text, "; {limit}");
    }
    let _ = writeln!(text);
    let length = text.position() as usize;
    end(&room[..length], Status::Failed)
}

/// Cleans up, then lets `signal` end the process, so that the caller's shell sees the usual status.
pub fn die_of(signal: Signal) -> ! {
    if begin_ending() {
        cleanup::run_all();
    }
    // SAFETY: the default action is no handler at all. Process 1 of a container outlives its own signals, and exits.
    unsafe {
        libc::signal(signal as i32, libc::SIG_DFL);
        let _ = nix::sys::signal::SigSet::from(signal).thread_unblock();
        libc::raise(signal as i32);
        libc::_exit(128 + signal as i32)
    }
}

/// Makes a bug end like any other error: a message, no leftovers and status 2.
pub(super) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let error = Error::new(format!("internal error: {panic}"));
        abort(&error.hint("this is a bug in hpcx; please report it with the command line"));
    }));
}

pub(super) fn is_ending() -> bool {
    ENDING.load(Ordering::SeqCst)
}

fn end(last_words: &[u8], status: Status) -> ! {
    let first_time = begin_ending();
    tell(last_words);
    if first_time {
        cleanup::run_all();
    }
    // SAFETY: no preconditions. Exit handlers are skipped because a stuck driver would block in them.
    unsafe { libc::_exit(status_of_error(status) as i32) }
}

/// Returns on one thread only. False if that thread is here again, because its clean-up has failed in turn.
fn begin_ending() -> bool {
    thread_local!(static IS_THIS_THREAD: Cell<bool> = const { Cell::new(false) });
    if IS_THIS_THREAD.get() {
        return false;
    }
    while ENDING.swap(true, Ordering::SeqCst) {
        nix::unistd::pause();
    }
    IS_THIS_THREAD.set(true);
    true
}

fn spelt(error: &Error) -> String {
    let label = match AutoStream::choice(&stderr()) {
        ColorChoice::Never => "error:",
        _ => "\x1b[1;31merror:\x1b[0m",
    };
    let mut text = format!("{label} {}\n", printable(&error.message));
    text.extend(error.hint.iter().map(|hint| format!("hint: {}\n", printable(hint))));
    text
}
