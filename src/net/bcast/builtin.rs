//! The back end that needs no MPI: copies of this program around one piece of shared memory.
//!
//! Every rank's buffer lies in that memory, so a broadcast is one copy for each receiver, all at once.

use std::fs::File;
use std::os::fd::AsFd;
use std::process::Stdio;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::segment::{CARGO_WORDS, Counter, Segment, Slot};
use super::{Group, Job, Layout};
use crate::error::{Context, Result, bail};
use crate::net::group::cpus;
use crate::process::{Child, Watch, host_name, myself, phase};

/// A rank with a CPU of its own spins this long before it sleeps: waking takes about a hundredth of it.
const SPIN: Duration = Duration::from_millis(2);
/// A longer message goes in pieces, each of which counts as progress.
const PIECE: usize = 1 << 30;
/// From this length on, the root does a share of the copying, which repays a barrier.
const SHARED_FROM: usize = 32 << 10;
const CACHE_LINE: usize = 64;
const CARGO_BYTES: usize = 8 * CARGO_WORDS;
const SLOT_BYTES: usize = size_of::<Slot>() - 8;

/// What a started rank is told on its command line. The shared memory is its stdin.
#[derive(Serialize, Deserialize)]
pub struct Seat {
    rank: u16,
    ranks: u16,
    /// None if there are more ranks than CPUs.
    cpu: Option<usize>,
    pub job: Job,
}

pub struct Builtin {
    rank: usize,
    layout: Layout,
    segment: Segment,
    /// What each counter stands at once the latest collective is over.
    arrived: u32,
    offered: u32,
    taken: u32,
    /// Whether some rank may not yet have read the last short message.
    cargo_in_use: bool,
    /// Only rank 0 has these: it keeps watch, and the others die with it.
    crew: Option<Crew>,
}

struct Crew {
    children: Vec<Child>,
    watch: Watch,
    broken: std::cell::Cell<bool>,
}

impl Builtin {
    /// Becomes rank 0, and starts the others as this program with `arguments` and a [`Seat`] in JSON.
    pub fn start(ranks: u16, job: &Job, arguments: &[&str]) -> Result<Self> {
        job.check(ranks.into(), ranks.into())?;
        let watch = Watch::new(format!("starting {ranks} ranks"));
        let file = Segment::create_file(ranks.into(), job.capacity())?;
        let cpus = cpus::one_each(ranks.into());
        let seat =
            |rank| Seat { rank, ranks, cpu: cpus.as_ref().map(|cpus| cpus[usize::from(rank)]), job: job.clone() };
        let start = |rank| {
            watch.progress();
            let seat = serde_json::to_string(&seat(rank))?;
            Child::spawn(myself()?.args(arguments).arg(seat).stdin(file.try_clone()?).stdout(Stdio::null()))
        };
        let children = (1..ranks).map(start).collect::<Result<_>>()?;
        Self::new(&seat(0), &file, Some(Crew { children, watch, broken: false.into() }))
    }

    /// Becomes one of the ranks that [`Builtin::start`] started.
    pub fn take(seat: &Seat) -> Result<Self> {
        if !(1..seat.ranks).contains(&seat.rank) {
            bail!("there is no rank {} to start", seat.rank);
        }
        Self::new(seat, &std::io::stdin().as_fd().try_clone_to_owned()?.into(), None)
    }

    fn new(seat: &Seat, file: &File, crew: Option<Crew>) -> Result<Self> {
        let ranks = usize::from(seat.ranks);
        let segment = Segment::map(file, ranks)?;
        if let Some(cpu) = seat.cpu {
            cpus::bind(cpu);
        }
        let layout = Layout {
            ranks,
            backend: "builtin",
            library: None,
            root: seat.job.root,
            hosts: vec![host_name(); ranks],
            oversubscribed: seat.cpu.is_none(),
        };
        let rank = seat.rank.into();
        Ok(Self { rank, layout, segment, arrived: 0, offered: 0, taken: 0, cargo_in_use: false, crew })
    }

    fn wait(&self, counter: &Counter, target: u32) -> Result<()> {
        if counter.has_reached(target) || !self.layout.oversubscribed && counter.spin(target, SPIN) {
            return Ok(());
        }
        let mut naps = 0_u64;
        while !counter.nap(target) {
            naps += 1;
            // A nap also ends when the count moves, and looking at every child is slow.
            if let Some(crew) = self.crew.as_ref().filter(|_| naps.is_multiple_of(4)) {
                let health = crew.check();
                // After the last barrier, ranks are free to end.
                if health.is_err() && !counter.has_reached(target) {
                    crew.broken.set(true);
                    return health;
                }
            }
        }
        Ok(())
    }

    /// A message that fits beside the count. The root does not wait for the others to read it.
    fn broadcast_short(&mut self, length: usize) -> Result<()> {
        if self.cargo_in_use {
            self.barrier()?;
        }
        self.cargo_in_use = true;
        self.offered = self.offered.wrapping_add(1);
        let mut cargo = [0; CARGO_BYTES];
        let cargo = &mut cargo[..length];
        if self.rank == self.layout.root {
            cargo.copy_from_slice(self.message(length));
            let offered = &self.segment.counters().offered;
            store(&offered.cargo, cargo);
            offered.add(self.offered);
        } else {
            let offered = &self.segment.counters().offered;
            self.wait(offered, self.offered)?;
            load(&offered.cargo, cargo);
            self.message(length).copy_from_slice(cargo);
        }
        Ok(())
    }

    /// Each receiver takes its own copy.
    fn broadcast_medium(&mut self, length: usize) -> Result<()> {
        self.count_round();
        let counters = self.segment.counters();
        if self.rank == self.layout.root {
            counters.offered.add(self.offered);
            return self.wait(&counters.taken, self.taken);
        }
        self.wait(&counters.offered, self.offered)?;
        self.segment.copy(self.layout.root, self.rank, 0..length);
        counters.taken.add(self.taken);
        Ok(())
    }

    /// The root, which would only wait, writes the start of every copy: as many bytes in all as each receiver.
    /// No receiver waits for another's copying, so that a slow one stands out.
    fn broadcast_long(&mut self, length: usize) -> Result<()> {
        let Layout { ranks, root, .. } = self.layout;
        for start in (0..length).step_by(PIECE) {
            let end = length.min(start + PIECE);
            let split = start + (end - start) / ranks / CACHE_LINE * CACHE_LINE;
            self.barrier()?;
            self.count_round();
            let counters = self.segment.counters();
            if self.rank == root {
                (0..ranks).filter(|&rank| rank != root).for_each(|rank| self.segment.copy(root, rank, start..split));
                counters.offered.add(self.offered);
                self.wait(&counters.taken, self.taken)?;
            } else {
                self.segment.copy(root, self.rank, split..end);
                counters.taken.add(self.taken);
                self.wait(&counters.offered, self.offered)?;
            }
        }
        Ok(())
    }

    fn count_round(&mut self) {
        self.offered = self.offered.wrapping_add(1);
        self.taken = self.taken.wrapping_add(self.layout.ranks as u32 - 1);
    }
}

impl Crew {
    /// Fails if a rank has ended. One that is stopped may yet go on, so it is only named for the deadline.
    fn check(&self) -> Result<()> {
        for (child, rank) in self.children.iter().zip(1..) {
            if let Some(status) = child.wait_for(Duration::ZERO).context("cannot watch the ranks")? {
                bail!("rank {rank} ended before the broadcast was over ({status})");
            }
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            if status.contains("\nState:\tT") {
                phase(format!("waiting for rank {rank}, which was stopped"));
            }
        }
        Ok(())
    }
}

impl Group for Builtin {
    fn rank(&self) -> usize {
        self.rank
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn message(&mut self, length: usize) -> &mut [u8] {
        self.segment.message(self.rank, 0..length)
    }

    fn barrier(&mut self) -> Result<()> {
        if let Some(crew) = &self.crew {
            crew.watch.progress();
        }
        self.cargo_in_use = false;
        self.arrived = self.arrived.wrapping_add(self.layout.ranks as u32);
        let arrived = &self.segment.counters().arrived;
        arrived.add(self.arrived);
        self.wait(arrived, self.arrived)
    }

    fn broadcast(&mut self, length: usize) -> Result<()> {
        match length {
            ..=CARGO_BYTES => self.broadcast_short(length),
            SHARED_FROM.. => self.broadcast_long(length),
            _ => self.broadcast_medium(length),
        }
    }

    fn all_gather(&mut self, mut mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut all = vec![Vec::new(); self.layout.ranks];
        let mut more = true;
        while std::mem::take(&mut more) {
            // A slot holds how many bytes its rank has left, then the first of them.
            let [left, words @ ..] = &self.segment.slots()[self.rank];
            left.store(mine.len() as u64, Relaxed);
            let piece;
            (piece, mine) = mine.split_at(mine.len().min(SLOT_BYTES));
            store(words, piece);
            self.barrier()?;
            for (record, [left, words @ ..]) in all.iter_mut().zip(self.segment.slots()) {
                let (had, left) = (record.len(), left.load(Relaxed) as usize);
                record.resize(had + left.min(SLOT_BYTES), 0);
                load(words, &mut record[had..]);
                more |= left > SLOT_BYTES;
            }
            self.barrier()?;
        }
        Ok(all)
    }

    fn maximum(&mut self, mine: &[f64]) -> Result<Vec<f64>> {
        let mut largest = Vec::with_capacity(mine.len());
        for times in mine.chunks(size_of::<Slot>() / 8) {
            if self.rank == 0 {
                self.segment.slots()[0].iter().for_each(|word| word.store(0, Relaxed));
            }
            self.barrier()?;
            // Times are not negative, so their bits are in the same order as they are.
            for (word, time) in self.segment.slots()[0].iter().zip(times) {
                word.fetch_max(time.to_bits(), Relaxed);
            }
            self.barrier()?;
            let words = &self.segment.slots()[0][..times.len()];
            largest.extend(words.iter().map(|word| f64::from_bits(word.load(Relaxed))));
            self.barrier()?;
        }
        Ok(largest)
    }

    fn is_broken(&self) -> bool {
        self.crew.as_ref().is_some_and(|crew| crew.broken.get())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.barrier()
    }
}

fn store(words: &[AtomicU64], bytes: &[u8]) {
    for (word, bytes) in words.iter().zip(bytes.chunks(8)) {
        let value = match bytes.try_into() {
            Ok(whole) => u64::from_le_bytes(whole),
            Err(_) => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
        };
        word.store(value, Relaxed);
    }
}

fn load(words: &[AtomicU64], bytes: &mut [u8]) {
    for (word, bytes) in words.iter().zip(bytes.chunks_mut(8)) {
        bytes.copy_from_slice(&word.load(Relaxed).to_le_bytes()[..bytes.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::random::bits;
    use crate::net::bcast::{Sweep, Task};

    /// Runs `body` as each of `ranks` threads around one segment.
    fn on_threads<T: Send>(ranks: u16, job: &Job, body: impl Fn(Builtin) -> T + Sync) -> Vec<T> {
        let file = Segment::create_file(ranks.into(), job.capacity()).unwrap();
        let join = |rank| Builtin::new(&Seat { rank, ranks, cpu: None, job: job.clone() }, &file, None).unwrap();
        std::thread::scope(|scope| {
            let (join, body) = (&join, &body);
            let threads: Vec<_> = (0..ranks).map(|rank| scope.spawn(move || body(join(rank)))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    fn sweep_of(size: usize, root: usize) -> Job {
        let sweep = Sweep { sizes: vec![size], iterations: Some(8), warmup: Some(0), keep_iterations: false };
        Job { root, task: Task::Sweep(sweep) }
    }

    fn bytes(seed: usize, length: usize) -> Vec<u8> {
        (0..length).map(|position| bits(seed as u64, position as u64) as u8).collect()
    }

    #[test]
    fn broadcasts_of_mixed_lengths_need_no_barrier_between_them() {
        let length = |round| (bits(1, round) % 120) as usize + if round % 7 == 0 { SHARED_FROM - 20 } else { 0 };
        let lengths: Vec<usize> = (0..400).map(length).collect();
        let sent: Vec<_> = lengths.iter().enumerate().map(|(round, &length)| bytes(round, length)).collect();
        let received = on_threads(4, &sweep_of(SHARED_FROM + 100, 2), |mut group| {
            let relay = |message: &Vec<u8>| {
                if group.rank == 2 {
                    group.message(message.len()).copy_from_slice(message);
                }
                group.broadcast(message.len()).unwrap();
                group.message(message.len()).to_vec()
            };
            sent.iter().map(relay).collect::<Vec<_>>()
        });
        assert!(received.iter().all(|messages| *messages == sent));
    }

    #[test]
    fn gathers_and_maxima_span_several_slots() {
        let records = [0, SLOT_BYTES, 2 * SLOT_BYTES + 3].map(|length| bytes(length, length));
        let times = [0, 1, 2].map(|rank| bytes(rank, 1100).into_iter().map(f64::from).collect::<Vec<_>>());
        let largest: Vec<f64> = (0..1100).map(|at| times.iter().map(|times| times[at]).fold(0.0, f64::max)).collect();
        let results = on_threads(3, &sweep_of(0, 0), |mut group| {
            let rank = group.rank;
            (group.all_gather(&records[rank]).unwrap(), group.maximum(&times[rank]).unwrap())
        });
        assert!(results.iter().all(|result| result.0 == records && result.1 == largest));
    }
}
