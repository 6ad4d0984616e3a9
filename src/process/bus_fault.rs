//! SIGBUS, which is what reading a mapped file gives once the file has been truncated.

use std::ops::Range;
use std::sync::{Mutex, Once};

use nix::errno::Errno;
use nix::libc::{c_int, c_void, siginfo_t};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

use super::exit::abort;
use super::{die_of, lock, tolerant};
use crate::error::Error;

static MAPPED: Mutex<Vec<(Range<usize>, String)>> = Mutex::new(Vec::new());

/// While it lives, a bus fault inside a file's mapping is an error that names the file.
#[must_use]
pub struct MappedFile(usize);

impl MappedFile {
    pub fn new(name: String, bytes: &[u8]) -> Self {
        catch();
        let start = bytes.as_ptr().addr();
        lock(&MAPPED).push((start..start + bytes.len(), name));
        Self(start)
    }

    pub fn truncated(name: &str) -> Error {
        Error::new(format!("{name}: the file was truncated or became unreadable while it was being read"))
            .hint("run again when nothing is writing to it")
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        lock(&MAPPED).retain(|(range, _)| range.start != self.0);
    }
}

pub(super) fn catch() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let action = SigAction::new(SigHandler::SigAction(respond), SaFlags::empty(), SigSet::empty());
        // SAFETY: not by the letter, since `respond` locks and allocates. It does so only for a fault, which comes at
        // the read of a mapping and not at any instruction, and neither malloc nor a holder of our locks reads one.
        // A hardware fault in the heap itself could still leave the process hanging until it is killed.
        let _ = unsafe { sigaction(Signal::SIGBUS, &action) };
    });
}

extern "C" fn respond(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `info`, and a fault's has an address.
    let fault = unsafe { ((*info).si_code > 0).then(|| (*info).si_addr().addr()) };
    let Some(address) = fault else {
        // Another process sent it.
        let _ = signal_hook::low_level::emulate_default_handler(Signal::SIGBUS as c_int);
        return;
    };
    let errno = Errno::last_raw();
    if tolerant::mend(address) {
        return Errno::set_raw(errno);
    }
    let file = lock(&MAPPED).iter().find(|(range, _)| range.contains(&address)).cloned();
    match file {
        Some((_, name)) => abort(&MappedFile::truncated(&name)),
        None => die_of(Signal::SIGBUS),
    }
}
