//! Reading text in blocks of whole lines.
//!
//! A log that is truncated meanwhile just ends early.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memchr::{memchr, memrchr};
use nix::sys::statfs::{self, fstatfs};

use super::stream::read;
use crate::error::Result;
use crate::process::{TolerantMap, require_memory};

/// Small enough that a block is still in the L2 cache when it is searched.
const BLOCK: usize = 256 << 10;

/// The stride at which a CPU confuses a load with a store. It is not the size of a page, which varies.
const STRIDE: usize = 4096;

/// A mapping of `file`, if it is on a local file system. On those of a network, page faults are slower than reads.
///
/// Where the page cache has the file in large pieces, as after reading it from a disk, this halves a search's time.
pub fn map(file: &File) -> Option<TolerantMap<'_>> {
    let local = [
        statfs::EXT4_SUPER_MAGIC,
        statfs::XFS_SUPER_MAGIC,
        statfs::BTRFS_SUPER_MAGIC,
        statfs::TMPFS_MAGIC,
        statfs::OVERLAYFS_SUPER_MAGIC,
    ];
    local.contains(&fstatfs(file).ok()?.filesystem_type()).then(|| TolerantMap::new(file))?
}

/// Gives `take` all of `text` in blocks of whole lines. None if it does not end with a newline.
pub fn each_block(mut text: &[u8], take: &mut dyn FnMut(&[u8])) -> Option<()> {
    while !text.is_empty() {
        let least = text.len().min(BLOCK) - 1;
        let (block, rest) = text.split_at(least + memchr(b'\n', &text[least..])? + 1);
        take(block);
        text = rest;
    }
    Some(())
}

/// A range of a file that other threads read too.
pub struct Part<'a> {
    file: &'a File,
    pub range: Range<u64>,
}

impl<'a> Part<'a> {
    /// The lines that start in `range`, of a text that starts at `origin`.
    pub fn new(file: &'a File, origin: u64, range: Range<u64>) -> io::Result<Self> {
        let start = if range.start == origin { origin } else { Self::after_newline(file, range.start - 1..range.end)? };
        // The middle of a long line belongs to an earlier part, and is not followed to its end again.
        let end = if start < range.end { Self::after_newline(file, range.end - 1..u64::MAX)? } else { start };
        Ok(Self { file, range: start..end })
    }

    /// The offset after the first newline in `range`, or else where the range or the file ends.
    fn after_newline(file: &File, range: Range<u64>) -> io::Result<u64> {
        let (mut part, mut buffer) = (Part { file, range }, [0; STRIDE]);
        loop {
            let offset = part.range.start;
            let count = read(&mut part, &mut buffer)?;
            match memchr(b'\n', &buffer[..count]) {
                Some(newline) => return Ok(offset + newline as u64 + 1),
                None if count == 0 => return Ok(offset),
                None => {}
            }
        }
    }
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.range.end.saturating_sub(self.range.start).min(buffer.len() as u64) as usize;
        let count = if wanted == 0 { 0 } else { self.file.read_at(&mut buffer[..wanted], self.range.start)? };
        self.range.start += count as u64;
        Ok(count)
    }
}

/// A buffer that grows to hold the longest line.
#[derive(Default)]
pub struct Blocks {
    memory: Vec<u8>,
    /// Where the buffer starts: in the middle of a stride. That aligns the vector loads, and keeps the kernel's copy
    /// from writing just ahead of the offset that it reads, which takes half as long again on AMD Zen.
    start: usize,
}

impl Blocks {
    /// Gives `take` the lines that each read completes, until it returns false. The last line gets a newline.
    pub fn each(&mut self, reader: &mut dyn Read, take: &mut dyn FnMut(&[u8]) -> bool) -> Result<()> {
        let mut held = 0;
        loop {
            if self.memory.len() < self.start + held + BLOCK {
                self.grow(held)?;
            }
            let buffer = &mut self.memory[self.start..][..held + BLOCK];
            let filled = held + read(reader, &mut buffer[held..])?;
            if filled == held {
                buffer[held] = b'\n';
                let _ = held == 0 || take(&buffer[..=held]);
                return Ok(());
            }
            let Some(end) = memrchr(b'\n', &buffer[held..filled]).map(|newline| held + newline + 1) else {
                held = filled;
                continue;
            };
            if !take(&buffer[..end]) {
                return Ok(());
            }
            buffer.copy_within(end..filled, 0);
            held = filled - end;
        }
    }

    fn grow(&mut self, held: usize) -> Result<()> {
        let length = held + held / 2 + BLOCK + 2 * STRIDE;
        // A selected line is copied once.
        require_memory((2 * length - held) as u128, format_args!("a line of over {held} bytes"))?;
        self.memory.reserve_exact(length - self.memory.len());
        self.memory.resize(length, 0);
        let start = (STRIDE / 2).wrapping_sub(self.memory.as_ptr().addr()) % STRIDE;
        self.memory.copy_within(self.start..self.start + held, start);
        self.start = start;
        Ok(())
    }
}
