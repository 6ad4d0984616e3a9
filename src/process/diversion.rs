//! Keeping a library's log out of the answer.

use std::io::{stderr, stdout};
use std::os::fd::{AsFd, OwnedFd};

use nix::libc;
use nix::unistd::dup2_stdout;

/// While it lives, what anything in the process writes to stdout goes to stderr.
#[must_use]
pub struct Diversion(Option<OwnedFd>);

impl Diversion {
    pub fn of_stdout() -> Self {
        Self(stdout().as_fd().try_clone_to_owned().ok().filter(|_| dup2_stdout(stderr()).is_ok()))
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        // SAFETY: null stands for all of C's streams.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        let _ = self.0.as_ref().map(dup2_stdout);
    }
}
