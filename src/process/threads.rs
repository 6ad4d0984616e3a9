//! Starting threads, so that meeting a limit is an error which names it and no panic.

use std::io;
use std::sync::{OnceLock, RwLock, mpsc};
use std::thread::{self, Builder, JoinHandle, Scope, ScopedJoinHandle};

use memmap2::MmapMut;
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use nix::unistd::gettid;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use super::signals;
use crate::error::{Cause, Context, Error, Result};
use crate::sink::Sink;
use crate::ulimit::Ulimit;

static THREADS: OnceLock<usize> = OnceLock::new();

/// How many threads parallel work uses. Asking starts none.
pub fn threads() -> usize {
    *THREADS.get_or_init(available)
}

fn available() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    started(Builder::new().spawn(work))
}

/// The scope waits for the threads that did start, so they must not wait for one that did not.
pub fn spawn_scoped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    started(Builder::new().spawn_scoped(scope, work))
}

fn started<H>(handle: io::Result<H>) -> Result<H> {
    handle.map_err(refusal).context("cannot start a thread")
}

/// Why a thread or a process did not start. The system says only "try again", whichever limit was met.
pub fn refusal(cause: io::Error) -> Error {
    if cause.kind() != io::ErrorKind::WouldBlock {
        return cause.into();
    }
    let limits = [Ulimit::Processes].into_iter().chain(Ulimit::OF_MEMORY).filter_map(Ulimit::in_force);
    let limits: String = limits.map(|limit| format!("; {limit}")).collect();
    Error::new(format!("a limit was met{limits}")).because(Cause::ProcessLimit).hint(
        "raise it, or lower --threads; `ulimit -u` and a cgroup's pids.max count the threads of other programs too",
    )
}

/// A new thread maps a stack for signals, and panics if its own stack has taken the last of the memory. So under a limit
/// there must be room for both, and the thread must have got that far before the next one starts.
fn spawn_one_of_many(work: impl FnOnce() + Send + 'static) -> Result<()> {
    /// Twice a thread's stack.
    const ROOM: usize = 4 << 20;
    if Ulimit::OF_MEMORY.into_iter().all(|limit| limit.in_force().is_none()) {
        return spawn(work).map(drop);
    }
    started(MmapMut::map_anon(ROOM).map(drop).map_err(|_| io::ErrorKind::WouldBlock.into()))?;
    let (is_starting, has_started) = mpsc::channel::<()>();
    spawn(move || {
        drop(is_starting);
        work();
    })?;
    let _ = has_started.recv();
    Ok(())
}

/// Starts the pool that parallel work runs on: of `--threads`, or else of as many as are available and will start.
pub fn start_pool(asked: Option<usize>, sink: &dyn Sink) -> Result<()> {
    // Its thread comes first, since the pool may take all that there is room for.
    let _ = signals::try_to_supervise();
    let wanted = asked.unwrap_or_else(available);
    let mut idle = Vec::new();
    while idle.len() < wanted {
        let (sender, receiver) = mpsc::channel::<ThreadBuilder>();
        match spawn_one_of_many(move || receiver.recv().map_or((), ThreadBuilder::run)) {
            Ok(()) => idle.push(sender),
            Err(error) if asked.is_some_and(|asked| asked > 1) => {
                return Err(error).context(format!("cannot start {wanted} threads"));
            }
            Err(error) => {
                if wanted > 1 {
                    sink.warn(&format!("working on {} of {wanted} threads: {error}", idle.len().max(1)));
                }
                break;
            }
        }
    }
    let pool = ThreadPoolBuilder::new().num_threads(*THREADS.get_or_init(|| idle.len().max(1)));
    let pool = if idle.is_empty() { pool.use_current_thread() } else { pool };
    let employ = |job: ThreadBuilder| idle[job.index()].send(job).map_err(|_| io::ErrorKind::BrokenPipe.into());
    Ok(pool.spawn_handler(employ).build_global()?)
}

/// Sees that `count` more threads can start, ahead of a library that aborts when one of its own cannot.
pub fn require_threads(count: usize) -> Result<()> {
    let ids = together_as(like_a_library, count, |_| gettid(), || Ok(()))?.0;
    // A thread counts against the limit a little longer than it takes to join it.
    while ids.iter().any(|id| std::fs::exists(format!("/proc/self/task/{id}")).unwrap_or(false)) {
        thread::yield_now();
    }
    Ok(())
}

/// A C library's threads get stacks of `ulimit -s`, most often four times the size of Rust's.
fn like_a_library() -> Builder {
    match getrlimit(Resource::RLIMIT_STACK) {
        Ok((bytes, _)) if bytes != RLIM_INFINITY => Builder::new().stack_size(bytes as usize),
        _ => Builder::new(),
    }
}

/// Runs `follow` on each of `count` new threads and `lead` on this one. Unless all of them start, nothing runs.
pub fn together<F: Send, L>(
    count: usize,
    follow: impl Fn(usize) -> F + Sync,
    lead: impl FnOnce() -> Result<L>,
) -> Result<(Vec<F>, L)> {
    together_as(Builder::new, count, follow, lead)
}

fn together_as<F: Send, L>(
    builder: fn() -> Builder,
    count: usize,
    follow: impl Fn(usize) -> F + Sync,
    lead: impl FnOnce() -> Result<L>,
) -> Result<(Vec<F>, L)> {
    let all_started = RwLock::new(false);
    thread::scope(|scope| {
        let mut gate = all_started.write().expect("a panic ends the process");
        let (all_started, follow) = (&all_started, &follow);
        let start = |index| {
            let work = move || all_started.read().is_ok_and(|all| *all).then(|| follow(index));
            started(builder().spawn_scoped(scope, work))
        };
        let followers = (0..count).map(start).collect::<Result<Vec<_>>>()?;
        *gate = true;
        drop(gate);
        let led = lead();
        let followed = followers.into_iter().filter_map(|thread| thread.join().expect("a panic ends the process"));
        Ok((followed.collect(), led?))
    })
}
