//! `uct_worker_progress`, which the header defines inline over a queue whose layout changes between versions.
//!
//! `uct_iface_progress` is no substitute: tcp leaves a message that arrives along with its connection
//! request to a callback in this queue.

use std::ffi::c_uint;
use std::ptr::null_mut;

use super::abi::{CALLBACK_FAST, Callback, Handle};
use super::library::Library;
use crate::error::{Result, bail};

/// What each entry of a queue begins with. The queue begins with its entries, and a worker with its queue.
#[repr(C)]
struct Entry {
    call: Option<Callback>,
    argument: Handle,
}

#[derive(Clone, Copy)]
pub struct Progress {
    first: *const Entry,
    /// The bytes from one entry to the next.
    stride: usize,
}

impl Progress {
    /// Learns the layout from where UCX puts two callbacks in a queue of our own.
    pub fn of(worker: Handle, library: &Library) -> Result<Self> {
        extern "C" fn idle(_: Handle) -> c_uint {
            0
        }
        let (calls, idle) = (&library.calls, idle as Callback);
        let mut words = vec![0_usize; 1024];
        let queue = words.as_mut_ptr().cast();
        // SAFETY: the room is many times any version's queue. Versions without flags ignore the last argument.
        unsafe {
            library.check("ucs_callbackq_init", (calls.queue_init)(queue))?;
            (calls.queue_add)(queue, idle, null_mut(), CALLBACK_FAST);
            (calls.queue_add)(queue, idle, null_mut(), CALLBACK_FAST);
        }
        match (0..words.len()).filter(|&index| words[index] == idle as usize).collect::<Vec<_>>()[..] {
            [0, second] => Ok(Self { first: worker.cast(), stride: second * size_of::<usize>() }),
            _ => bail!("UCX {} has a progress queue that hpcx does not know", library.identity.version),
        }
    }

    /// Lets UCX deliver messages and finish sends.
    #[inline]
    pub fn turn(self) {
        let mut entry = self.first;
        // SAFETY: the worker is never destroyed, and an empty entry ends its queue.
        unsafe {
            while let Some(call) = (&raw const (*entry).call).read_volatile() {
                call((*entry).argument);
                entry = entry.byte_add(self.stride);
            }
        }
    }
}
