//! Writing to what another process reads: a pipe, a socket or a terminal.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::c_int;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

use super::die_of;
use super::exit::is_ending;

/// How long a message may wait for room on stderr once the process is ending.
const LAST_CHANCE: Duration = Duration::from_millis(200);

/// Unbuffered. It waits for room even if the descriptor is non-blocking, and a closed pipe ends the program quietly.
pub struct Outlet<F>(pub F);

impl<F: AsFd> Write for Outlet<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match write_when_ready(self.0.as_fd(), bytes) {
            Err(Errno::EPIPE) => die_of(Signal::SIGPIPE),
            written => Ok(written?),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes to stderr, with no lock and no allocation. It waits for a slow reader, unless the process is ending.
pub fn tell(mut text: &[u8]) {
    let (stderr, nudges) = (io::stderr(), nudge_this_thread());
    while !text.is_empty() {
        if nudges.is_err() && is_ending() && wait_for_room(stderr.as_fd(), PollTimeout::ZERO) != Ok(true) {
            return;
        }
        match write_when_ready(stderr.as_fd(), text) {
            Ok(count) => text = &text[count..],
            Err(Errno::EINTR) if !is_ending() => {}
            Err(_) => return,
        }
    }
}

fn write_when_ready(to: BorrowedFd, bytes: &[u8]) -> nix::Result<usize> {
    loop {
        match nix::unistd::write(to, bytes) {
            Err(Errno::EAGAIN) => wait_for_room(to, PollTimeout::NONE)?,
            written => return written,
        };
    }
}

fn wait_for_room(to: BorrowedFd, limit: PollTimeout) -> nix::Result<bool> {
    Ok(poll(&mut [PollFd::new(to, PollFlags::POLLOUT)], limit)? > 0)
}

/// While the timer lives, a call in which this thread blocks fails with EINTR after [`LAST_CHANCE`].
///
/// Asking for room first would not do: another writer may take it.
fn nudge_this_thread() -> nix::Result<Timer> {
    /// It is ignored by default, so handling it takes nothing away.
    const NUDGE: Signal = Signal::SIGURG;
    extern "C" fn only_interrupt(_: c_int) {}
    let action = SigAction::new(SigHandler::Handler(only_interrupt), SaFlags::empty(), SigSet::empty());
    // SAFETY: the handler does nothing.
    unsafe { sigaction(NUDGE, &action) }?;
    SigSet::from(NUDGE).thread_unblock()?;
    let to_us = SigevNotify::SigevThreadId { signal: NUDGE, thread_id: nix::unistd::gettid().as_raw(), si_value: 0 };
    let mut timer = Timer::new(ClockId::CLOCK_MONOTONIC, SigEvent::new(to_us))?;
    timer.set(Expiration::Interval(LAST_CHANCE.into()), TimerSetTimeFlags::empty())?;
    Ok(timer)
}
