//! The memory that built-in ranks share. It has no name, so it vanishes with the last of them.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use memmap2::MmapRaw;
use nix::libc;
use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::error::{Context, Result, bail};

/// The unit of the layout. Nothing needs it to be the system's page.
const PAGE: usize = 4096;
pub const CARGO_WORDS: usize = 7;
/// How long a sleeper goes without looking at the health of the others.
const NAP: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// A page that one rank writes and all read.
pub type Slot = [AtomicU64; PAGE / 8];

/// A number that only grows, wrapping around, and that processes can wait for. It has a cache line
/// to itself, and the next too, which some CPUs fetch along with it.
#[repr(C, align(128))]
pub struct Counter {
    value: AtomicU32,
    sleepers: AtomicU32,
    /// A short message here reaches a waiter together with the count.
    pub cargo: [AtomicU64; CARGO_WORDS],
}

impl Counter {
    /// Adds one, and wakes the waiters if that makes `target`.
    pub fn add(&self, target: u32) {
        if self.value.fetch_add(1, SeqCst).wrapping_add(1) == target && self.sleepers.load(SeqCst) > 0 {
            self.futex(libc::FUTEX_WAKE, i32::MAX as u32);
        }
    }

    pub fn has_reached(&self, target: u32) -> bool {
        reached(self.value.load(Acquire), target)
    }

    /// Spins for up to `limit`; says whether `target` was reached.
    pub fn spin(&self, target: u32, limit: Duration) -> bool {
        // The clock is left alone at first: reading it takes as long as a short broadcast.
        let mut start = None;
        loop {
            for _ in 0..256 {
                if self.has_reached(target) {
                    return true;
                }
                std::hint::spin_loop();
            }
            if start.get_or_insert_with(Instant::now).elapsed() >= limit {
                return false;
            }
        }
    }

    /// Sleeps for up to [`NAP`]; says whether `target` was reached.
    pub fn nap(&self, target: u32) -> bool {
        self.sleepers.fetch_add(1, SeqCst);
        let seen = self.value.load(SeqCst);
        if !reached(seen, target) {
            self.futex(libc::FUTEX_WAIT, seen);
        }
        self.sleepers.fetch_sub(1, SeqCst);
        self.has_reached(target)
    }

    fn futex(&self, operation: i32, argument: u32) {
        // SAFETY: both pointers are valid. Every failure only means that the caller looks again.
        unsafe { libc::syscall(libc::SYS_futex, self.value.as_ptr(), operation, argument, &NAP) };
    }
}

fn reached(value: u32, target: u32) -> bool {
    value.wrapping_sub(target) as i32 >= 0
}

#[repr(C)]
pub struct Counters {
    /// Arrivals at barriers.
    pub arrived: Counter,
    /// Messages that the root has offered.
    pub offered: Counter,
    /// Copies that the other ranks have taken.
    pub taken: Counter,
}

/// A page of counters, a slot for each rank, then a message buffer for each rank.
pub struct Segment {
    map: MmapRaw,
    ranks: usize,
    /// The distance between message buffers.
    stride: usize,
}

impl Segment {
    pub fn create_file(ranks: usize, capacity: usize) -> Result<File> {
        let file = File::from(memfd_create("hpcx-ranks", MFdFlags::MFD_CLOEXEC).context("cannot make shared memory")?);
        let bytes = (1 + ranks + ranks * capacity.div_ceil(PAGE)) * PAGE;
        file.set_len(bytes as u64).context("cannot size the shared memory")?;
        Ok(file)
    }

    pub fn map(file: &File, ranks: usize) -> Result<Self> {
        let map = MmapRaw::map_raw(file).context("cannot map the ranks' shared memory")?;
        let Some(buffers) = map.len().checked_sub((1 + ranks) * PAGE) else {
            bail!("the ranks' shared memory is too small");
        };
        Ok(Self { map, ranks, stride: buffers / ranks })
    }

    pub fn counters(&self) -> &Counters {
        const _: () = assert!(size_of::<Counters>() <= PAGE);
        // SAFETY: the first page holds only atomics, for which any bits are valid.
        unsafe { &*self.map.as_ptr().cast() }
    }

    pub fn slots(&self) -> &[Slot] {
        // SAFETY: `map` checked that these pages exist, and they hold only atomics.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(PAGE).cast(), self.ranks) }
    }

    /// Part of a rank's buffer. Outside a collective only that rank uses it.
    pub fn message(&mut self, rank: usize, part: Range<usize>) -> &mut [u8] {
        // SAFETY: the part is mapped, and the counters keep the other ranks out of it.
        unsafe { std::slice::from_raw_parts_mut(self.locate(rank, &part), part.len()) }
    }

    /// Copies a part of one rank's buffer to another's, within a collective that gave it to this rank.
    pub fn copy(&self, from: usize, to: usize, part: Range<usize>) {
        // SAFETY: both parts are mapped, and the counters keep any other writer out of them.
        unsafe { std::ptr::copy(self.locate(from, &part), self.locate(to, &part), part.len()) }
    }

    /// Where a part of a rank's buffer lies.
    pub fn locate(&self, rank: usize, part: &Range<usize>) -> *mut u8 {
        assert!(rank < self.ranks && part.start <= part.end && part.end <= self.stride);
        self.map.as_mut_ptr().wrapping_add((1 + self.ranks) * PAGE + rank * self.stride + part.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_wrap_around() {
        assert!(reached(5, 5) && reached(6, 5) && reached(2, u32::MAX));
        assert!(!reached(4, 5) && !reached(u32::MAX, 2));
    }
}
