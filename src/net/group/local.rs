//! Ranks that need no library: copies of this program around one piece of shared memory.

use std::cell::Cell;
use std::fs::File;
use std::os::fd::AsFd;
use std::process::Stdio;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::segment::{Counter, Segment, Slot};
use super::{Group, Layout, cpus};
use crate::error::{Context, Result, bail};
use crate::process::{Child, Watch, host_name, myself, phase};

/// A rank with a CPU of its own spins this long before it sleeps: waking takes about a hundredth of it.
const SPIN: Duration = Duration::from_millis(2);
const SLOT_BYTES: usize = size_of::<Slot>() - 8;

/// What a started rank is told on its command line. The shared memory is its stdin.
#[derive(Serialize, Deserialize)]
pub struct Seat<Job> {
    rank: usize,
    ranks: usize,
    /// None if there are more ranks than CPUs.
    cpu: Option<usize>,
    pub job: Job,
}

pub struct Local {
    pub segment: Segment,
    rank: usize,
    hosts: Vec<String>,
    oversubscribed: bool,
    /// What the count of arrivals stands at once the latest barrier is over.
    arrived: u32,
    /// Only rank 0 has these: it keeps watch, and the others die with it.
    crew: Option<Crew>,
}

struct Crew {
    work: String,
    children: Vec<Child>,
    watch: Watch,
    broken: Cell<bool>,
}

impl Local {
    /// Becomes rank 0, and starts the others as this program with `arguments` and a [`Seat`] in JSON.
    /// Each has a buffer of `capacity` bytes. `work` names the job in messages.
    pub fn start(ranks: usize, capacity: usize, work: &str, job: &impl Serialize, arguments: &[&str]) -> Result<Self> {
        let watch = Watch::new(format!("starting {ranks} ranks"));
        let file = Segment::create_file(ranks, capacity)?;
        let cpus = cpus::one_each(ranks);
        let seat = |rank| Seat { rank, ranks, cpu: cpus.as_ref().map(|cpus| cpus[rank]), job };
        let start = |rank| {
            watch.progress();
            let seat = serde_json::to_string(&seat(rank))?;
            Child::spawn(myself()?.args(arguments).arg(seat).stdin(file.try_clone()?).stdout(Stdio::null()))
        };
        let children = (1..ranks).map(start).collect::<Result<_>>()?;
        Self::new(&seat(0), &file, Some(Crew { work: work.to_owned(), children, watch, broken: false.into() }))
    }

    /// Becomes one of the ranks that [`Local::start`] started.
    pub fn take<Job>(seat: &Seat<Job>) -> Result<Self> {
        if !(1..seat.ranks).contains(&seat.rank) || seat.ranks > u16::MAX.into() {
            bail!("there is no rank {} to start", seat.rank);
        }
        Self::new(seat, &std::io::stdin().as_fd().try_clone_to_owned()?.into(), None)
    }

    fn new<Job>(seat: &Seat<Job>, file: &File, crew: Option<Crew>) -> Result<Self> {
        let segment = Segment::map(file, seat.ranks)?;
        if let Some(cpu) = seat.cpu {
            cpus::bind(cpu);
        }
        let hosts = vec![host_name(); seat.ranks];
        Ok(Self { segment, rank: seat.rank, hosts, oversubscribed: seat.cpu.is_none(), arrived: 0, crew })
    }

    /// Runs `body` as each of `ranks` threads around one segment.
    #[cfg(test)]
    pub fn on_threads<T: Send>(ranks: usize, capacity: usize, body: impl Fn(Self) -> T + Sync) -> Vec<T> {
        let file = Segment::create_file(ranks, capacity).unwrap();
        let join = |rank| Self::new(&Seat { rank, ranks, cpu: None, job: () }, &file, None).unwrap();
        crate::process::together(ranks, |rank| body(join(rank)), || Ok(())).unwrap().0
    }

    pub fn layout(&self, root: usize) -> Layout {
        let (hosts, oversubscribed) = (self.hosts.clone(), self.oversubscribed);
        Layout { ranks: hosts.len(), backend: "builtin", library: None, root, hosts, oversubscribed }
    }

    pub fn wait(&self, counter: &Counter, target: u32) -> Result<()> {
        if counter.has_reached(target) || !self.oversubscribed && counter.spin(target, SPIN) {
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
}

impl Crew {
    /// Fails if a rank has ended. One that is stopped may yet go on, so it is only named for the deadline.
    fn check(&self) -> Result<()> {
        for (child, rank) in self.children.iter().zip(1..) {
            if let Some(status) = child.wait_for(Duration::ZERO).context("cannot watch the ranks")? {
                bail!("rank {rank} ended before the {} was over ({status})", self.work);
            }
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            if status.contains("\nState:\tT") {
                phase(format!("waiting for rank {rank}, which was stopped on {}", host_name()));
            }
        }
        Ok(())
    }
}

impl Group for Local {
    fn rank(&self) -> usize {
        self.rank
    }

    fn hosts(&self) -> &[String] {
        &self.hosts
    }

    fn barrier(&mut self) -> Result<()> {
        if let Some(crew) = &self.crew {
            crew.watch.progress();
        }
        self.arrived = self.arrived.wrapping_add(self.hosts.len() as u32);
        let arrived = &self.segment.counters().arrived;
        arrived.add(self.arrived);
        self.wait(arrived, self.arrived)
    }

    fn all_gather(&mut self, mine: &str) -> Result<Vec<String>> {
        let mut mine = mine.as_bytes();
        let mut all = vec![Vec::new(); self.hosts.len()];
        let mut more = true;
        while std::mem::take(&mut more) {
            // A slot holds how many bytes its rank has left, then the first of them.
            let [left, words @ ..] = &self.segment.slots()[self.rank];
            left.store(mine.len() as u64, Relaxed);
            let piece;
            (piece, mine) = mine.split_at(mine.len().min(SLOT_BYTES));
            store_words(words, piece);
            self.barrier()?;
            for (record, [left, words @ ..]) in all.iter_mut().zip(self.segment.slots()) {
                let (had, left) = (record.len(), left.load(Relaxed) as usize);
                record.resize(had + left.min(SLOT_BYTES), 0);
                load_words(words, &mut record[had..]);
                more |= left > SLOT_BYTES;
            }
            self.barrier()?;
        }
        all.into_iter().map(|record| Ok(String::from_utf8(record)?)).collect()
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
}

pub fn store_words(words: &[AtomicU64], bytes: &[u8]) {
    for (word, bytes) in words.iter().zip(bytes.chunks(8)) {
        let value = match bytes.try_into() {
            Ok(whole) => u64::from_le_bytes(whole),
            Err(_) => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
        };
        word.store(value, Relaxed);
    }
}

pub fn load_words(words: &[AtomicU64], bytes: &mut [u8]) {
    for (word, bytes) in words.iter().zip(bytes.chunks_mut(8)) {
        bytes.copy_from_slice(&word.load(Relaxed).to_le_bytes()[..bytes.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::random::bits;

    #[test]
    fn gathers_and_maxima_span_several_slots() {
        let numbers = |seed: usize, count: usize| (0..count as u64).map(move |at| (bits(seed as u64, at) % 128) as u8);
        let records = [0, SLOT_BYTES, 2 * SLOT_BYTES + 3].map(|n| numbers(n, n).map(char::from).collect::<String>());
        let times = [0, 1, 2].map(|rank| numbers(rank, 1100).map(f64::from).collect::<Vec<_>>());
        let largest: Vec<f64> = (0..1100).map(|at| times.iter().map(|times| times[at]).fold(0.0, f64::max)).collect();
        let results = Local::on_threads(3, 0, |mut group| {
            let rank = group.rank;
            (group.all_gather(&records[rank]).unwrap(), group.maximum(&times[rank]).unwrap())
        });
        assert!(results.iter().all(|result| result.0 == records && result.1 == largest));
    }
}
