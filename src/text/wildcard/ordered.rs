//! Runs jobs on several threads and hands on their output in the jobs' order, in bounded memory.
//!
//! Waking a thread costs as much as searching a small file. So the calling thread is woken only for much output, and
//! otherwise looks in now and then.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::error::Result;
use crate::process::{self, lock};

/// The output that may be waiting, for each thread.
const BYTES_AHEAD: usize = 4 << 20;

/// What a message counts for, beside the bytes that it holds.
const MESSAGE_BYTES: usize = 512;

/// The output that is worth waking the calling thread for, and the longest that less of it waits.
const BYTES_TO_WAKE: usize = 256 << 10;
const LONGEST_WAIT: Duration = Duration::from_millis(2);

/// The jobs that are taken from their source at a time. A directory is listed in the time of a few dozen.
const JOBS_AHEAD: usize = 128;

/// Takes a message, and says whether more are wanted.
pub type Sender<'a, M> = &'a mut dyn FnMut(M) -> bool;

pub trait Weighed {
    /// The memory that it holds.
    fn bytes(&self) -> usize;
}

/// Calls `work` for each job, with a state that `start` makes for each thread. It returns the job's last message.
/// `take` gets the messages that are ready, on the calling thread, until it returns false. With one thread nothing is
/// started, and nothing is done ahead.
pub fn run<J: Send, S, M: Weighed + Send>(
    threads: usize,
    mut jobs: impl Iterator<Item = J> + Send,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J, Sender<M>) -> M + Sync,
    take: Sender<Vec<M>>,
) -> Result<()> {
    if threads <= 1 {
        let (mut state, mut wanted) = (start(), true);
        while let Some(job) = wanted.then(|| jobs.next()).flatten() {
            let last = work(&mut state, job, &mut |message| {
                wanted = wanted && take(vec![message]);
                wanted
            });
            wanted = wanted && take(vec![last]);
        }
        return Ok(());
    }
    let (jobs, queue) =
        (Jobs { source: Mutex::new(jobs.fuse().enumerate()), ready: Mutex::default() }, Queue::new(threads));
    let worker = || {
        let mut state = start();
        while let Some((number, job)) = jobs.claim() {
            let last = work(&mut state, job, &mut |message| queue.send(number, message, false));
            if !queue.send(number, last, true) {
                break;
            }
        }
        queue.leave();
    };
    thread::scope(|scope| {
        let started = (0..threads).try_for_each(|_| process::spawn_scoped(scope, worker).map(drop));
        while started.is_ok() && queue.receive().is_some_and(&mut *take) {}
        queue.stop();
        started
    })
}

/// One thread draws on the source, which may take long, while the others work on what is ready.
struct Jobs<I: Iterator> {
    source: Mutex<I>,
    ready: Mutex<VecDeque<I::Item>>,
}

impl<I: Iterator> Jobs<I> {
    fn claim(&self) -> Option<I::Item> {
        let mut ready = lock(&self.ready);
        let source = if ready.len() < JOBS_AHEAD / 2 { self.source.try_lock().ok() } else { None };
        if source.is_none() && !ready.is_empty() {
            return ready.pop_front();
        }
        drop(ready);
        let mut source = source.unwrap_or_else(|| lock(&self.source));
        // Another thread may have drawn while this one waited.
        let mut ready = lock(&self.ready);
        if ready.len() >= JOBS_AHEAD / 2 {
            return ready.pop_front();
        }
        drop(ready);
        let more: Vec<_> = source.by_ref().take(JOBS_AHEAD).collect();
        let mut ready = lock(&self.ready);
        ready.extend(more);
        ready.pop_front()
    }
}

struct Queue<M> {
    state: Mutex<State<M>>,
    most_bytes: usize,
    filled: Condvar,
    emptied: Condvar,
}

struct State<M> {
    /// The output of job number `first`, whose turn it is, and of those after it.
    outputs: VecDeque<Output<M>>,
    first: usize,
    bytes: usize,
    workers: usize,
    is_stopped: bool,
}

struct Output<M> {
    messages: Vec<M>,
    is_finished: bool,
}

impl<M> State<M> {
    fn output(&mut self, job: usize) -> &mut Output<M> {
        while self.first + self.outputs.len() <= job {
            self.outputs.push_back(Output { messages: Vec::new(), is_finished: false });
        }
        &mut self.outputs[job - self.first]
    }

    /// The messages whose turn has come.
    fn take_ready(&mut self) -> Vec<M> {
        let mut ready = Vec::new();
        while let Some(output) = self.outputs.front_mut() {
            ready.append(&mut output.messages);
            if !output.is_finished {
                break;
            }
            self.outputs.pop_front();
            self.first += 1;
        }
        ready
    }
}

fn weight(message: &impl Weighed) -> usize {
    MESSAGE_BYTES + message.bytes()
}

impl<M: Weighed> Queue<M> {
    fn new(workers: usize) -> Self {
        let state = Mutex::new(State { outputs: VecDeque::new(), first: 0, bytes: 0, workers, is_stopped: false });
        Self { state, most_bytes: workers * BYTES_AHEAD, filled: Condvar::new(), emptied: Condvar::new() }
    }

    /// Waits while too much is held. The job whose turn it is only waits for its own messages to be taken.
    /// Says whether more is wanted.
    fn send(&self, job: usize, message: M, is_last: bool) -> bool {
        let must_wait = |state: &mut State<M>| {
            let is_awaited = job == state.first && state.output(job).messages.is_empty();
            state.bytes > self.most_bytes && !is_awaited && !state.is_stopped
        };
        let mut state = self.emptied.wait_while(lock(&self.state), must_wait).unwrap_or_else(PoisonError::into_inner);
        state.bytes += weight(&message);
        let output = state.output(job);
        output.messages.push(message);
        output.is_finished = is_last;
        if state.bytes >= BYTES_TO_WAKE && job == state.first {
            self.filled.notify_one();
        }
        !state.is_stopped
    }

    fn leave(&self) {
        lock(&self.state).workers -= 1;
        self.filled.notify_one();
    }

    /// The next messages, or None after the last.
    fn receive(&self) -> Option<Vec<M>> {
        let mut state = lock(&self.state);
        loop {
            let ready = state.take_ready();
            state.bytes -= ready.iter().map(weight).sum::<usize>();
            self.emptied.notify_all();
            if !ready.is_empty() || state.workers == 0 {
                return Some(ready).filter(|ready| !ready.is_empty());
            }
            state = self.filled.wait_timeout(state, LONGEST_WAIT).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn stop(&self) {
        lock(&self.state).is_stopped = true;
        self.emptied.notify_all();
    }
}
