//! Turns signals into ordinary code on a thread of their own, started when first needed.

use std::io::Read;
use std::ops::Range;
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once};

use nix::errno::Errno;
use nix::libc::{self, c_int, c_void, siginfo_t};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

use super::{abort, die_of, lock};
use crate::error::Error;

type Handler = Arc<dyn Fn(Signal) + Send + Sync>;

static PIPE: AtomicI32 = AtomicI32::new(-1);
static FAULT_ADDRESS: AtomicUsize = AtomicUsize::new(0);
static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);
static MAPPED: Mutex<Vec<(Range<usize>, String)>> = Mutex::new(Vec::new());

/// While it lives, SIGINT, SIGTERM and SIGHUP go to a handler and do not end the process.
#[must_use]
pub struct Interception(Option<Handler>);

impl Interception {
    /// `handler` is ordinary code on another thread. It may call [`die_of`].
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

/// While it lives, a bus fault inside a file's mapping is an error that names the file.
#[must_use]
pub struct MappedFile(usize);

impl MappedFile {
    pub fn new(name: String, bytes: &[u8]) -> Self {
        supervise();
        let start = bytes.as_ptr() as usize;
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

pub(super) fn supervise() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (mut reader, writer) = std::io::pipe().unwrap_or_else(|cause| abort(&cause.into()));
        PIPE.store(writer.into_raw_fd(), Ordering::SeqCst);
        std::thread::spawn(move || {
            let mut number = [0];
            while reader.read_exact(&mut number).is_ok() {
                if let Ok(signal) = Signal::try_from(c_int::from(number[0])) {
                    respond(signal);
                }
            }
        });
        let action = SigAction::new(SigHandler::SigAction(forward), SaFlags::SA_RESTART, SigSet::empty());
        for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGBUS, Signal::SIGXFSZ] {
            // SAFETY: `forward` makes only async-signal-safe calls.
            unsafe {
                // What the caller had ignored, as nohup does, stays ignored.
                if let Ok(old) = sigaction(signal, &action)
                    && matches!(old.handler(), SigHandler::SigIgn)
                {
                    let _ = sigaction(signal, &old);
                }
            }
        }
    });
}

extern "C" fn forward(number: c_int, info: *mut siginfo_t, _: *mut c_void) {
    let errno = Errno::last_raw();
    // SAFETY: the kernel passes a valid `info`; `mend`, write and pause are async-signal-safe.
    unsafe {
        if number == libc::SIGBUS {
            if super::tolerant::mend((*info).si_addr() as usize) {
                return Errno::set_raw(errno);
            }
            FAULT_ADDRESS.store((*info).si_addr() as usize, Ordering::SeqCst);
        }
        libc::write(PIPE.load(Ordering::SeqCst), [number as u8].as_ptr().cast(), 1);
        // Returning would only fault again.
        if number == libc::SIGBUS {
            loop {
                libc::pause();
            }
        }
    }
    Errno::set_raw(errno);
}

fn respond(signal: Signal) {
    // The write that passed `ulimit -f` fails too, and is reported like one to a full disk.
    if signal == Signal::SIGXFSZ {
        return;
    }
    if signal == Signal::SIGBUS {
        let address = FAULT_ADDRESS.load(Ordering::SeqCst);
        let file = lock(&MAPPED).iter().find(|(range, _)| range.contains(&address)).cloned();
        match file {
            Some((_, name)) => abort(&MappedFile::truncated(&name)),
            None => die_of(signal),
        }
    }
    let handler = lock(&HANDLER).clone();
    match handler {
        Some(handler) => handler(signal),
        None => die_of(signal),
    }
}
