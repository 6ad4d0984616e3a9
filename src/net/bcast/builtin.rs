//! The back end that needs no MPI.
//!
//! Every rank's buffer lies in shared memory, so a broadcast is one copy for each receiver, all at once.

use std::time::{Duration, Instant};

use super::{Broadcaster, Job};
use crate::error::{Result, Status};
use crate::net::group::{CARGO_WORDS, Group, Layout, Local, Seat, load_words, store_words};
use crate::sink::Sink;

/// A longer message goes in pieces, each of which counts as progress.
const PIECE: usize = 1 << 30;
/// From this length on, the root does a share of the copying, which repays a barrier.
const SHARED_FROM: usize = 32 << 10;
const CACHE_LINE: usize = 64;
const CARGO_BYTES: usize = 8 * CARGO_WORDS;

pub struct Builtin {
    local: Local,
    layout: Layout,
    /// What each counter stands at once the latest broadcast is over.
    offered: u32,
    taken: u32,
    /// Whether some rank may not yet have read the last short message.
    cargo_in_use: bool,
}

impl Builtin {
    /// Becomes rank 0, and starts the others as this program with `arguments` and a [`Seat`] in JSON.
    pub fn start(ranks: usize, job: &Job, arguments: &[&str]) -> Result<Self> {
        job.check(ranks, ranks)?;
        Ok(Self::new(Local::start(ranks, job.capacity(), "broadcast", job, arguments)?, job.root))
    }

    /// Becomes one of the ranks that [`Builtin::start`] started.
    pub fn take(seat: &Seat<Job>) -> Result<Self> {
        Ok(Self::new(Local::take(seat)?, seat.job.root))
    }

    fn new(local: Local, root: usize) -> Self {
        Self { layout: local.layout(root), local, offered: 0, taken: 0, cargo_in_use: false }
    }

    fn meet(&mut self) -> Result<()> {
        self.cargo_in_use = false;
        self.local.barrier()
    }

    /// A message that fits beside the count. The root does not wait for the others to read it.
    fn broadcast_short(&mut self, length: usize) -> Result<()> {
        if self.cargo_in_use {
            self.meet()?;
        }
        self.cargo_in_use = true;
        self.offered = self.offered.wrapping_add(1);
        let mut cargo = [0; CARGO_BYTES];
        let cargo = &mut cargo[..length];
        if self.local.rank() == self.layout.root {
            cargo.copy_from_slice(self.message(length));
            let offered = &self.local.segment.counters().offered;
            store_words(&offered.cargo, cargo);
            offered.add(self.offered);
        } else {
            let offered = &self.local.segment.counters().offered;
            self.local.wait(offered, self.offered)?;
            load_words(&offered.cargo, cargo);
            self.message(length).copy_from_slice(cargo);
        }
        Ok(())
    }

    /// Each receiver takes its own copy.
    fn broadcast_medium(&mut self, length: usize) -> Result<()> {
        self.count_round();
        let counters = self.local.segment.counters();
        if self.local.rank() == self.layout.root {
            counters.offered.add(self.offered);
            return self.local.wait(&counters.taken, self.taken);
        }
        self.local.wait(&counters.offered, self.offered)?;
        self.local.segment.copy(self.layout.root, self.local.rank(), 0..length);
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
            self.meet()?;
            self.count_round();
            let counters = self.local.segment.counters();
            if self.local.rank() == root {
                (0..ranks)
                    .filter(|&rank| rank != root)
                    .for_each(|rank| self.local.segment.copy(root, rank, start..split));
                counters.offered.add(self.offered);
                self.local.wait(&counters.taken, self.taken)?;
            } else {
                self.local.segment.copy(root, self.local.rank(), split..end);
                counters.taken.add(self.taken);
                self.local.wait(&counters.offered, self.offered)?;
            }
        }
        Ok(())
    }

    fn count_round(&mut self) {
        self.offered = self.offered.wrapping_add(1);
        self.taken = self.taken.wrapping_add(self.layout.ranks as u32 - 1);
    }
}

impl Broadcaster for Builtin {
    fn group(&mut self) -> &mut dyn Group {
        &mut self.local
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn message(&mut self, length: usize) -> &mut [u8] {
        self.local.segment.message(self.local.rank(), 0..length)
    }

    fn broadcast(&mut self, length: usize) -> Result<()> {
        match length {
            ..=CARGO_BYTES => self.broadcast_short(length),
            SHARED_FROM.. => self.broadcast_long(length),
            _ => self.broadcast_medium(length),
        }
    }

    fn time_broadcast(&mut self, length: usize) -> Result<Duration> {
        self.meet()?;
        let start = Instant::now();
        self.broadcast(length)?;
        Ok(start.elapsed())
    }

    fn time_round_trip(&mut self, _: [usize; 2], _: usize) -> Result<Duration> {
        unreachable!("only ranks on different hosts are tested in pairs")
    }

    fn finish(mut self: Box<Self>, status: Status, _: &dyn Sink) -> Result<Status> {
        self.meet().map(|()| status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::random::bits;

    fn bytes(seed: usize, length: usize) -> Vec<u8> {
        (0..length).map(|position| bits(seed as u64, position as u64) as u8).collect()
    }

    #[test]
    fn broadcasts_of_mixed_lengths_need_no_barrier_between_them() {
        let length = |round| (bits(1, round) % 120) as usize + if round % 7 == 0 { SHARED_FROM - 20 } else { 0 };
        let lengths: Vec<usize> = (0..400).map(length).collect();
        let sent: Vec<_> = lengths.iter().enumerate().map(|(round, &length)| bytes(round, length)).collect();
        let received = Local::on_threads(4, SHARED_FROM + 100, |local| {
            let mut group = Builtin::new(local, 2);
            let relay = |message: &Vec<u8>| {
                if group.local.rank() == 2 {
                    group.message(message.len()).copy_from_slice(message);
                }
                group.broadcast(message.len()).unwrap();
                group.message(message.len()).to_vec()
            };
            sent.iter().map(relay).collect::<Vec<_>>()
        });
        assert!(received.iter().all(|messages| *messages == sent));
    }
}
