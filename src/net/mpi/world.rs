//! `MPI_COMM_WORLD` and its collectives.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ffi::c_int;
use std::path::Path;
use std::ptr::null_mut;

use super::library::{Handle, Identity, Library};
use crate::error::{Context, Error, Result, bail};
use crate::net::group::{Launcher, cpus};
use crate::process::{Watch, host_name, phase};

/// Counts are `int`s, and Open MPI has no calls for larger ones.
const PIECE: usize = 1 << 30;

/// This process's place in an MPI job. Every rank must make the same calls in the same order, and
/// 30 s between two of them, or inside one, ends the process. End with [`World::finish`].
pub struct World {
    library: Library,
    rank: usize,
    size: usize,
    hosts: Vec<String>,
    oversubscribed: bool,
    broken: Cell<bool>,
    watch: Watch,
}

impl World {
    /// Starts MPI from `path`, or else from the launcher's library. It can be called only once.
    pub fn join(path: Option<&Path>) -> Result<Self> {
        let launcher = Launcher::detect();
        let watch = Watch::new("loading MPI");
        let library = Library::find(path, launcher.as_ref())?;
        phase(format!("starting MPI ({})", library.identity.path));
        let broken = Cell::new(false);
        let mut world = Self { library, rank: 0, size: 1, hosts: Vec::new(), oversubscribed: false, broken, watch };
        let Library { calls, handles, identity } = &world.library;
        let (mut rank, mut size) = (0, 0);
        // SAFETY: MPI_Init takes null arguments, and the handles are this library's.
        unsafe {
            let code = (calls.init)(null_mut(), null_mut());
            if code != 0 {
                bail!("MPI_Init of {} failed with code {code}", identity.path; "name another library with --mpi-lib");
            }
            world.check("MPI_Comm_set_errhandler", (calls.set_errhandler)(handles.world, handles.errors_return))?;
            world.check("MPI_Comm_rank", (calls.rank)(handles.world, &mut rank))?;
            world.check("MPI_Comm_size", (calls.size)(handles.world, &mut size))?;
        }
        (world.rank, world.size) = (rank as usize, size as usize);
        if let Some(launcher) = launcher.filter(|launcher| !world.matches(launcher)) {
            let Identity { path, version, .. } = identity.clone();
            // Otherwise the library leaves its session files and its helper behind.
            let _ = world.finalize();
            bail!(
                "the launcher started {}, but MPI sees {size}: {path} ({version}) does not match it", launcher.started();
                "name the launcher's own library with --mpi-lib; under srun, also try --mpi=pmix or --mpi=pmi2"
            );
        }
        world.survey()?;
        Ok(world)
    }

    /// With the wrong library, every process believes that it is alone.
    fn matches(&self, launcher: &Launcher) -> bool {
        let at_least = launcher.local_ranks.max(launcher.rank.map(|rank| rank + 1)).unwrap_or(1);
        launcher.ranks.map_or(self.size >= at_least, |ranks| self.size == ranks)
    }

    /// Learns each rank's host, and whether some host has more ranks than CPUs for them.
    fn survey(&mut self) -> Result<()> {
        phase("exchanging host names over MPI");
        let (mut counts, mut usable) = (HashMap::<String, usize>::new(), HashMap::<String, HashSet<usize>>::new());
        for record in self.all_gather_uneven(&serde_json::to_vec(&(host_name(), cpus::allowed()))?)? {
            let (host, cpus): (String, Vec<usize>) =
                serde_json::from_slice(&record).context("MPI garbled the host names")?;
            *counts.entry(host.clone()).or_default() += 1;
            usable.entry(host.clone()).or_default().extend(cpus);
            self.hosts.push(host);
        }
        self.oversubscribed = counts.iter().any(|(host, &ranks)| ranks > usable[host].len());
        Ok(())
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

    /// Whether a call has failed here, which the other ranks may not know.
    pub fn is_broken(&self) -> bool {
        self.broken.get()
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
    pub fn all_gather<T: bytemuck::Pod>(&self, mine: &[T]) -> Result<Vec<T>> {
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
        let lengths = self.all_gather(&[mine.len()])?;
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let mut padded = mine.to_vec();
        padded.resize(longest, 0);
        let all = self.all_gather(&padded)?;
        Ok(lengths.iter().enumerate().map(|(rank, &length)| all[rank * longest..][..length].to_vec()).collect())
    }

    /// At each position, the largest of the ranks' values.
    pub fn maximum(&self, mine: &[f64]) -> Result<Vec<f64>> {
        let Library { calls, handles, .. } = &self.library;
        let count = c_int::try_from(mine.len()).context("too much to reduce over MPI")?;
        let mut largest = vec![0.0; mine.len()];
        let (from, to) = (mine.as_ptr(), largest.as_mut_ptr());
        // SAFETY: both buffers hold `count` values, and outlive the request.
        self.poll("MPI_Iallreduce", |request| unsafe {
            (calls.iallreduce)(from, to, count, handles.double, handles.max, handles.world, request)
        })?;
        Ok(largest)
    }

    /// Waits for every rank, then ends MPI. Print first: launchers kill a job once a rank exits with an error.
    pub fn finish(self) -> Result<()> {
        phase("ending MPI");
        self.barrier()?;
        self.finalize()
    }

    fn finalize(self) -> Result<()> {
        // SAFETY: MPI was started, and no call can follow, since `self` is consumed.
        match unsafe { (self.library.calls.finalize)() } {
            0 => Ok(()),
            code => bail!("MPI_Finalize failed with code {code}"),
        }
    }

    /// Starts a non-blocking call and waits for it, giving way to any rank that shares this CPU.
    fn poll(&self, name: &str, start: impl FnOnce(*mut Handle) -> c_int) -> Result<()> {
        self.watch.progress();
        let (mut request, mut done) = (0, 0);
        self.check(name, start(&mut request))?;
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
    fn check(&self, name: &str, code: c_int) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(self.failure(name, code)) }
    }

    #[cold]
    fn failure(&self, name: &str, code: c_int) -> Error {
        self.broken.set(true);
        Error::new(format!("{name} failed on rank {} ({}): {}", self.rank, host_name(), self.library.error_text(code)))
    }
}
