//! One rank's end of an NCCL communicator. Calls queue work on the GPU's stream, and [`Communicator::wait`] waits.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::library::Handle;
use super::{Id, Nccl};
use crate::device::{Gpu, Span};
use crate::error::{Error, Result};
use crate::process::{Cleanup, lock, spawn};

const SUM: c_int = 0;
const IN_PROGRESS: c_int = 7;
const POLL: Duration = Duration::from_millis(100);
/// How long an abort or a destruction is waited for. Either can hang when a peer or a driver has.
const END_LIMIT: Duration = Duration::from_secs(2);

/// The discriminants are NCCL's.
#[derive(Clone, Copy)]
pub enum Element {
    I32 = 2,
    F32 = 7,
    Bf16 = 9,
}

impl Element {
    fn count(self, bytes: Span<u8>) -> usize {
        bytes.len() / if matches!(self, Self::Bf16) { 2 } else { 4 }
    }
}

/// It is aborted when it is dropped, when the network fails, and when the process is ended from another thread.
pub struct Communicator<'a> {
    gpu: &'a Gpu,
    ranks: usize,
    shared: Arc<Shared>,
    _abort: Cleanup,
}

struct Shared {
    nccl: Nccl,
    handle: Handle,
    ended: AtomicBool,
    /// Held through each call, so that the handle is not freed under one that is about to return.
    in_use: Mutex<()>,
    failure: Mutex<Option<Error>>,
}

impl<'a> Communicator<'a> {
    /// Blocks until all `ranks` have called it, and cannot be interrupted.
    pub fn join(nccl: &Nccl, gpu: &'a Gpu, id: Id, rank: usize, ranks: usize) -> Result<Self> {
        let mut handle = 0;
        gpu.bind()?;
        // SAFETY: `handle` outlives the call, and the GPU's context is current.
        let code = unsafe { (nccl.calls.init_rank)(&mut handle, ranks as c_int, id, rank as c_int) };
        nccl.check("ncclCommInitRank", code)?;
        let (ended, in_use, failure) = Default::default();
        let shared = Arc::new(Shared { nccl: nccl.clone(), handle, ended, in_use, failure });
        let (doomed, watched) = (Arc::clone(&shared), Arc::clone(&shared));
        let _abort = Cleanup::new(move || doomed.end(doomed.nccl.calls.abort));
        spawn(move || watched.watch())?;
        Ok(Self { gpu, ranks, shared, _abort })
    }

    pub fn all_reduce(&self, from: Span<u8>, to: Span<u8>, element: Element) -> Result<()> {
        assert_eq!(from.len(), to.len());
        let (call, count) = (self.shared.nccl.calls.all_reduce, element.count(to));
        // SAFETY: the spans are as long as the call needs, and their buffers wait for the stream before they are freed.
        self.queue("ncclAllReduce", |handle| unsafe {
            call(from.address(), to.address(), count, element as c_int, SUM, handle, self.gpu.stream.raw)
        })
    }

    pub fn reduce_scatter(&self, from: Span<u8>, to: Span<u8>, element: Element) -> Result<()> {
        assert_eq!(from.len(), self.ranks * to.len());
        let (call, count) = (self.shared.nccl.calls.reduce_scatter, element.count(to));
        // SAFETY: as in `all_reduce`.
        self.queue("ncclReduceScatter", |handle| unsafe {
            call(from.address(), to.address(), count, element as c_int, SUM, handle, self.gpu.stream.raw)
        })
    }

    pub fn all_gather(&self, from: Span<u8>, to: Span<u8>, element: Element) -> Result<()> {
        assert_eq!(self.ranks * from.len(), to.len());
        let (call, count) = (self.shared.nccl.calls.all_gather, element.count(from));
        // SAFETY: as in `all_reduce`.
        self.queue("ncclAllGather", |handle| unsafe {
            call(from.address(), to.address(), count, element as c_int, handle, self.gpu.stream.raw)
        })
    }

    pub fn broadcast(&self, from: Span<u8>, to: Span<u8>, element: Element, root: usize) -> Result<()> {
        assert_eq!(from.len(), to.len());
        let (call, count) = (self.shared.nccl.calls.broadcast, element.count(to));
        // SAFETY: as in `all_reduce`.
        self.queue("ncclBroadcast", |handle| unsafe {
            call(from.address(), to.address(), count, element as c_int, root as c_int, handle, self.gpu.stream.raw)
        })
    }

    /// Sends and receives all at once. Each is a peer's rank and the bytes.
    pub fn transfer(
        &self,
        sends: &[(usize, Span<u8>)],
        receipts: &[(usize, Span<u8>)],
        element: Element,
    ) -> Result<()> {
        let (calls, stream) = (&self.shared.nccl.calls, self.gpu.stream.raw);
        let sends = sends.iter().map(|send| (calls.send, send));
        let each = sends.chain(receipts.iter().map(|receipt| (calls.receive, receipt)));
        // SAFETY: as in `all_reduce`. The group is closed even if a call within it fails.
        self.queue("a group of ncclSend and ncclRecv", |handle| unsafe {
            let started = (calls.group_start)();
            let mut codes = each.map(|(call, &(peer, bytes))| {
                call(bytes.address(), element.count(bytes), element as c_int, peer as c_int, handle, stream)
            });
            let queued = codes.find(|&code| code != 0).unwrap_or(0);
            [started, queued, (calls.group_end)()].into_iter().find(|&code| code != 0).unwrap_or(0)
        })
    }

    /// Waits for all that is queued.
    pub fn wait(&self) -> Result<()> {
        let waited = self.gpu.stream.synchronize();
        // An abort ends the GPU's work as if it were complete.
        self.shared.require_alive().and(waited)
    }

    /// Ends it in good order, which takes every rank.
    pub fn close(self) {
        self.shared.end(self.shared.nccl.calls.destroy);
    }

    fn queue(&self, name: &str, call: impl FnOnce(Handle) -> c_int) -> Result<()> {
        let _in_use = lock(&self.shared.in_use);
        self.shared.require_alive()?;
        self.shared.nccl.check(name, call(self.shared.handle))
    }
}

impl Shared {
    fn require_alive(&self) -> Result<()> {
        if !self.ended.load(SeqCst) {
            return Ok(());
        }
        Err(lock(&self.failure).clone().unwrap_or_else(|| Error::new("NCCL was aborted")))
    }

    /// A failure of the network shows only to those who ask, and leaves the GPU waiting for ever.
    fn watch(self: Arc<Self>) {
        while !self.ended.load(SeqCst) {
            thread::sleep(POLL);
            let mut code = 0;
            if let Ok(_in_use) = self.in_use.try_lock()
                && !self.ended.load(SeqCst)
            {
                // SAFETY: the handle is alive, and `code` outlives the call.
                unsafe { (self.nccl.calls.async_error)(self.handle, &mut code) };
            }
            if code != 0 && code != IN_PROGRESS {
                *lock(&self.failure) = self.nccl.check("NCCL's transfer", code).err();
                self.end(self.nccl.calls.abort);
            }
        }
    }

    fn end(&self, call: unsafe extern "C" fn(Handle) -> c_int) {
        if self.ended.swap(true, SeqCst) {
            return;
        }
        let began = Instant::now();
        while self.in_use.try_lock().is_err() && began.elapsed() < POLL {
            thread::yield_now();
        }
        let (handle, (done, finished)) = (self.handle, mpsc::channel());
        // SAFETY: no call starts from now on. One that is stuck may still hold the handle: an abort is NCCL's way to
        // free it, though that call may then touch freed memory.
        let _ = spawn(move || done.send(unsafe { call(handle) }));
        let _ = finished.recv_timeout(END_LIMIT);
    }
}
