//! A mapping that outlives the truncation of its file, for readers that can fall back on `read`.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use memmap2::{Mmap, UncheckedAdvice};
use nix::libc;

/// What the signal handler may know of a mapping, without a lock. Free while `start` is 0.
struct Slot {
    start: AtomicUsize,
    length: AtomicUsize,
    damaged: AtomicBool,
}

static SLOTS: [Slot; 8] =
    [const { Slot { start: AtomicUsize::new(0), length: AtomicUsize::new(0), damaged: AtomicBool::new(false) } }; 8];

/// After a bus fault, the whole of it reads as zeros.
pub struct TolerantMap<'a> {
    file: &'a File,
    map: Mmap,
    slot: &'static Slot,
}

impl<'a> TolerantMap<'a> {
    /// None if the file cannot be mapped, or too many are.
    pub fn new(file: &'a File) -> Option<Self> {
        super::bus_fault::catch();
        // SAFETY: not wholly. A truncation or a rewrite changes bytes that Rust takes for fixed. They are only ever
        // taken as plain data, and `with` discards what came of lost ones; a rewrite in place goes unnoticed.
        let map = unsafe { Mmap::map(file) }.ok()?;
        let slot =
            SLOTS.iter().find(|slot| slot.start.compare_exchange(0, map.as_ptr().addr(), SeqCst, SeqCst).is_ok())?;
        slot.damaged.store(false, SeqCst);
        slot.length.store(map.len(), SeqCst);
        Some(Self { file, map, slot })
    }

    /// What `look` makes of a range of the file, unless some of it was lost meanwhile. Its pages are given back.
    pub fn with<T>(&self, range: Range<u64>, look: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let (start, end) = (usize::try_from(range.start).ok()?, usize::try_from(range.end).ok()?);
        let bytes = self.map.get(start..end).filter(|_| !self.slot.damaged.load(SeqCst))?;
        let seen = look(bytes);
        // SAFETY: the mapping is read-only, so dropping its pages changes no byte.
        let _ = unsafe { self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, start, bytes.len()) };
        // The rest of a file's last page turns to zeros without a fault.
        let whole = self.file.metadata().is_ok_and(|metadata| metadata.len() >= range.end);
        seen.filter(|_| whole && !self.slot.damaged.load(SeqCst))
    }
}

impl Drop for TolerantMap<'_> {
    fn drop(&mut self) {
        self.slot.length.store(0, SeqCst);
        self.slot.start.store(0, SeqCst);
    }
}

/// Puts zeros in place of the mapping that holds `address`, if there is one. Safe in a signal handler.
pub(super) fn mend(address: usize) -> bool {
    SLOTS.iter().any(|slot| {
        let (start, length) = (slot.start.load(SeqCst), slot.length.load(SeqCst));
        if start == 0 || !(start..start + length).contains(&address) {
            return false;
        }
        slot.damaged.store(true, SeqCst);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: the range is a live mapping of ours, since this thread is reading it; mmap is a bare system call.
        unsafe { libc::mmap(start as *mut libc::c_void, length, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_read_of_a_truncated_file_is_discarded() {
        const LENGTH: u64 = 1 << 18;
        for (left, regrown) in [(LENGTH, false), (LENGTH - 1, false), (0, false), (0, true)] {
            let file = tempfile::tempfile().unwrap();
            file.set_len(LENGTH).unwrap();
            let seen = TolerantMap::new(&file).unwrap().with(0..LENGTH, |bytes| {
                file.set_len(left).unwrap();
                let last = std::hint::black_box(bytes[bytes.len() - 1]);
                file.set_len(if regrown { LENGTH } else { left }).unwrap();
                Some(last)
            });
            assert_eq!(seen.is_some(), left == LENGTH);
        }
    }
}
