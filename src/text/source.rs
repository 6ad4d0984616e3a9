//! Inputs, and reading them in blocks of whole lines.
//!
//! A log that is truncated meanwhile just ends early.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, ErrorKind, Read};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memchr::{memchr, memrchr};
use nix::sys::statfs::{self, fstatfs};

use crate::error::{Result, bail};
use crate::process::{TolerantMap, require_memory};

/// Small enough that a block is still in the L2 cache when it is searched.
const BLOCK: usize = 256 << 10;

const PAGE: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Stdin,
    Path(PathBuf),
}

impl Input {
    /// `-` is stdin.
    pub fn new(path: &Path) -> Self {
        if path == "-" { Self::Stdin } else { Self::Path(path.to_owned()) }
    }

    pub fn name(&self) -> &[u8] {
        match self {
            Self::Stdin => b"(standard input)",
            Self::Path(path) => path.as_os_str().as_bytes(),
        }
    }

    pub(super) fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::Stdin => self.open()?.metadata(),
            Self::Path(path) => path.metadata(),
        }
    }

    pub(super) fn open(&self) -> io::Result<File> {
        match self {
            Self::Stdin => Ok(io::stdin().as_fd().try_clone_to_owned()?.into()),
            Self::Path(path) => File::open(path),
        }
    }
}

/// What the first bytes of a stream announce.
#[derive(Clone, Copy)]
enum Signature {
    Gzip,
    ByteOrderMark,
    /// Compression that is not supported, and the program that undoes it.
    Foreign(&'static str),
}

const SIGNATURES: [(&[u8], Signature); 7] = [
    (b"\x1f\x8b", Signature::Gzip),
    (b"\xef\xbb\xbf", Signature::ByteOrderMark),
    (b"\xff\xfe", Signature::ByteOrderMark),
    (b"\xfe\xff", Signature::ByteOrderMark),
    (b"\xfd7zXZ\0", Signature::Foreign("xzcat")),
    (b"\x28\xb5\x2f\xfd", Signature::Foreign("zstdcat")),
    (b"BZh91AY&SY", Signature::Foreign("bzcat")),
];

const LONGEST_SIGNATURE: usize = 10;

fn signature(head: &[u8]) -> Option<Signature> {
    SIGNATURES.iter().find(|(magic, _)| head.starts_with(magic)).map(|&(_, signature)| signature)
}

/// Whether the bytes of `file` from `offset` on are its text as they stand.
pub fn is_plain(file: &File, offset: u64) -> bool {
    let mut head = [0; LONGEST_SIGNATURE];
    file.read_exact_at(&mut head, offset).is_ok() && signature(&head).is_none()
}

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

/// The text of `raw`: unzipped, and decoded if it starts with a byte order mark.
pub fn text<'a>(mut raw: Box<dyn Read + 'a>) -> Result<Box<dyn Read + 'a>> {
    // logrotate is known to compress a file twice; a file that unzips to itself must still end.
    for _ in 0..4 {
        // Waiting for more bytes than settle the question would hold back a pipe's first line.
        let (mut head, mut filled) = ([0; LONGEST_SIGNATURE], 0);
        while SIGNATURES.iter().any(|(magic, _)| magic.len() > filled && magic.starts_with(&head[..filled])) {
            match read(&mut raw, &mut head[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        let whole = Cursor::new(head).take(filled as u64).chain(raw);
        raw = match signature(&head[..filled]) {
            None => return Ok(Box::new(whole)),
            Some(Signature::Gzip) => Box::new(Unzipped(MultiGzDecoder::new(whole))),
            Some(Signature::ByteOrderMark) => {
                return Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole)));
            }
            Some(Signature::Foreign(program)) => {
                bail!("it is compressed, and not with gzip"; "pipe it in from {program}, and give - as the file")
            }
        };
    }
    bail!("it is gzip inside gzip, too many times over"; "unzip it first")
}

/// Says in its errors that the trouble is with the compression.
struct Unzipped<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Unzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| match cause.raw_os_error() {
            Some(_) => cause,
            None => io::Error::other(format!("the gzip data is cut off or damaged ({cause})")),
        })
    }
}

fn read(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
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
        let (mut part, mut buffer) = (Part { file, range }, [0; PAGE]);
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
    /// Where the buffer starts: in the middle of a page. That aligns the vector loads, and keeps the kernel's copy
    /// from writing just ahead of the page offset that it reads, which takes half as long again on AMD Zen.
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
        let length = held + held / 2 + BLOCK + 2 * PAGE;
        // A selected line is copied once.
        require_memory((2 * length - held) as u128, format_args!("a line of over {held} bytes"))?;
        self.memory.reserve_exact(length - self.memory.len());
        self.memory.resize(length, 0);
        let start = (PAGE / 2).wrapping_sub(self.memory.as_ptr().addr()) % PAGE;
        self.memory.copy_within(self.start..self.start + held, start);
        self.start = start;
        Ok(())
    }
}
