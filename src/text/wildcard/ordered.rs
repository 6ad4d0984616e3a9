//! Runs jobs on several threads and hands on their output in the jobs' order, in bounded memory.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread;

use crate::error::Result;
use crate::process::spawn_scoped;

/// Jobs that may be finished and waiting, for each thread.
const JOBS_AHEAD: usize = 4;

/// Messages that a job may send before its turn.
const MESSAGES_AHEAD: usize = 4;

/// Takes a message, and says whether more are wanted.
pub type Sender<'a, M> = &'a mut dyn FnMut(M) -> bool;

/// Calls `work` for each job, with a state that `start` makes for each thread. `take` gets the messages on the
/// calling thread until it returns false. With one thread nothing is started, and nothing is done ahead.
pub fn run<J: Send, S, M: Send>(
    threads: usize,
    jobs: impl Iterator<Item = J> + Send,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J, Sender<M>) + Sync,
    take: Sender<M>,
) -> Result<()> {
    if threads <= 1 {
        let (mut state, mut wanted) = (start(), true);
        for job in jobs {
            work(&mut state, job, &mut |message| {
                wanted = wanted && take(message);
                wanted
            });
            if !wanted {
                break;
            }
        }
        return Ok(());
    }
    let jobs = Mutex::new(jobs);
    thread::scope(|scope| {
        let (queue, turns) = sync_channel(JOBS_AHEAD * threads);
        for _ in 0..threads {
            let (queue, jobs, start, work) = (queue.clone(), &jobs, &start, &work);
            let claim = move || {
                // Queueing under the lock is what keeps the order.
                let mut jobs = jobs.lock().ok()?;
                let (job, (sender, receiver)) = (jobs.next()?, sync_channel(MESSAGES_AHEAD));
                queue.send(receiver).ok().map(|()| (job, sender))
            };
            let worker = move || {
                let mut state = start();
                while let Some((job, sender)) = claim() {
                    work(&mut state, job, &mut |message| sender.send(message).is_ok());
                }
            };
            spawn_scoped(scope, worker)?;
        }
        drop(queue);
        // Dropping the receivers stops the workers.
        let _ = turns.into_iter().flatten().all(take);
        Ok(())
    })
}
