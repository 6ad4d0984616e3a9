//! `MPI_COMM_WORLD`: what its ranks do to keep in step, and a broadcast.

use std::cell::Cell;
use std::ffi::c_int;

use super::library::{Handle, Library};
use crate::error::{Context, Error, Result};
use crate::net::group::{Group, Identity, Layout, Pulse};
use crate::process::{Watch, host_name};

/// Counts are `int`s, and Open MPI has no calls for larger ones.
const PIECE: usize = 1 << 30;

/// This process's place in an MPI job. Every rank must make the same calls in the same order.
/// Begin with [`World::join`], and end with [`World::finish`].
pub struct World {
    pub(super) library: Library,
    pub(super) rank: usize,
    pub(super) size: usize,
    pub(super) hosts: Vec<String>,
    pub(super) oversubscribed: bool,
    pub(super) broken: Cell<bool>,
    pub(super) watch: Overseer,
}

/// Who ends the process if the calls stop.
pub(super) enum Overseer {
    Own(Watch),
    Sentry(Pulse),
}

impl Overseer {
    #[inline(always)]
    pub fn progress(&self) {
        match self {
            Self::Own(watch) => watch.progress(),
            Self::Sentry(pulse) => pulse.step(),
        }
    }
}

impl World {
    /// Leaves stalls to a sentry from now on.
    pub fn report_to(&mut self, pulse: Pulse) {
        pulse.expect_spinning();
        self.watch = Overseer::Sentry(pulse);
    }

    pub fn layout(&self, root: usize) -> Layout {
        let (library, hosts) = (Some(self.identity().clone()), self.hosts.clone());
        Layout { ranks: self.size, backend: "mpi", library, root, hosts, oversubscribed: self.oversubscribed }
    }

    /// Whether the library takes GPU memory, if it has a way to say.
    pub fn takes_gpu_memory(&self) -> Option<bool> {
        self.library.takes_gpu_memory()
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The host of each rank.
    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    pub fn identity(&self) -> &Identity {
        &self.library.identity
    }

    /// Whether some host has more ranks than CPUs. Blocking calls would then spin through whole time
    /// slices, so [`World::barrier`] and [`World::broadcast`] poll the non-blocking ones and yield.
    pub fn oversubscribed(&self) -> bool {
        self.oversubscribed
    }

    #[inline(always)]
    pub fn barrier(&self) -> Result<()> {
        let Library { calls, handles, .. } = &self.library;
        if self.oversubscribed {
            // SAFETY: the handle is this library's.
            return self.poll("MPI_Ibarrier", |request| unsafe { (calls.ibarrier)(handles.world, request) });
        }
        self.watch.progress();
        // SAFETY: the handle is this library's.
        self.check("MPI_Barrier", unsafe { (calls.barrier)(handles.world) })
    }

    /// Copies `root`'s `message` over everyone's, which is of the same length.
    #[inline(always)]
    pub fn broadcast(&self, message: &mut [u8], root: usize) -> Result<()> {
        if message.len() <= PIECE {
            return self.broadcast_piece(message, root);
        }
        message.chunks_mut(PIECE).try_for_each(|piece| {
            self.watch.progress();
            self.broadcast_piece(piece, root)
        })
    }

    /// Inlined, as is all between a barrier and the end of a timed broadcast: calls would add 4% to a short one.
    #[inline(always)]
    fn broadcast_piece(&self, message: &mut [u8], root: usize) -> Result<()> {
        let Library { calls, handles, .. } = &self.library;
        let (bytes, count, root) = (message.as_mut_ptr(), message.len() as c_int, root as c_int);
        if self.oversubscribed {
            // SAFETY: `message` holds `count` bytes, and stays borrowed until the request completes.
            let start = |request| unsafe { (calls.ibcast)(bytes, count, handles.byte, root, handles.world, request) };
            return self.poll("MPI_Ibcast", start);
        }
        // SAFETY: `message` holds `count` bytes.
        self.check("MPI_Bcast", unsafe { (calls.bcast)(bytes, count, handles.byte, root, handles.world) })
    }

    /// Every rank's `mine`, which are all of one length, one after another in the order of the ranks.
    fn all_gather_even<T: bytemuck::Pod>(&self, mine: &[T]) -> Result<Vec<T>> {
        let Library { calls, handles, .. } = &self.library;
        let count = c_int::try_from(size_of_val(mine)).context("too much to gather over MPI")?;
        let mut all = vec![T::zeroed(); mine.len() * self.size];
        let (from, to) = (mine.as_ptr().cast(), all.as_mut_ptr().cast());
        if count > 0 {
            // SAFETY: `all` has room for `count` bytes a rank, and both buffers outlive the request.
            self.poll("MPI_Iallgather", |request| unsafe {
                (calls.iallgather)(from, count, handles.byte, to, count, handles.byte, handles.world, request)
            })?;
        }
        Ok(all)
    }

    /// Every rank's `mine`, whatever their lengths.
    pub fn all_gather_uneven(&self, mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        let lengths = self.all_gather_even(&[mine.len()])?;
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let mut padded = mine.to_vec();
        padded.resize(longest, 0);
        let all = self.all_gather_even(&padded)?;
        Ok(lengths.iter().enumerate().map(|(rank, &length)| all[rank * longest..][..length].to_vec()).collect())
    }

    /// At each position, the largest of the ranks' values.
    pub fn maximum(&self, mine: &[f64]) -> Result<Vec<f64>> {
        let Library { calls, handles, .. } = &self.library;
        let count = c_int::try_from(mine.len()).context("too much to reduce over MPI")?;
        let mut largest = vec![0.0; mine.len()];
        let (from, to) = (mine.as_ptr().cast(), largest.as_mut_ptr().cast());
        // SAFETY: both buffers hold `count` values, and outlive the request.
        self.poll("MPI_Iallreduce", |request| unsafe {
            (calls.iallreduce)(from, to, count, handles.double, handles.max, handles.world, request)
        })?;
        Ok(largest)
    }

    /// Starts a non-blocking call and waits for it, giving way to any rank that shares this CPU.
    pub(super) fn poll(&self, name: &str, start: impl FnOnce(*mut Handle) -> c_int) -> Result<()> {
        self.watch.progress();
        let mut request = 0;
        self.check(name, start(&mut request))?;
        self.complete(name, request)
    }

    pub(super) fn complete(&self, name: &str, mut request: Handle) -> Result<()> {
        let mut done = 0;
        loop {
            // SAFETY: the request is live, and the status has room for any ABI's.
            self.check(name, unsafe { (self.library.calls.test)(&mut request, &mut done, &mut [0; 8]) })?;
            if done != 0 {
                return Ok(());
            }
            std::thread::yield_now();
        }
    }

    #[inline(always)]
    pub(super) fn check(&self, name: &str, code: c_int) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(self.failure(name, code)) }
    }

    #[cold]
    fn failure(&self, name: &str, code: c_int) -> Error {
        self.broken.set(true);
        Error::new(format!("{name} failed on rank {} ({}): {}", self.rank, host_name(), self.library.error_text(code)))
    }
}

impl Group for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn hosts(&self) -> &[String] {
        &self.hosts
    }

    fn barrier(&mut self) -> Result<()> {
        World::barrier(self)
    }

    fn all_gather(&mut self, mine: &str) -> Result<Vec<String>> {
        let records = self.all_gather_uneven(mine.as_bytes())?.into_iter().map(String::from_utf8);
        records.map(|record| record.context("MPI garbled a message between the ranks")).collect()
    }

    fn maximum(&mut self, mine: &[f64]) -> Result<Vec<f64>> {
        World::maximum(self, mine)
    }

    fn is_broken(&self) -> bool {
        self.broken.get()
    }
}
