//! A file's bytes: mapped where that is possible, read otherwise, and unpacked if they are compressed.

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use memmap2::{Mmap, UncheckedAdvice};

use super::signature::{Signature, identify};
use super::stream::Patient;
use super::{name, open, unpacked};
use crate::error::Result;
use crate::process::{MappedFile, lock, require_memory};

/// Bytes that a thread copies or converts at a time.
pub const PIECE: usize = 4 << 20;

/// Smaller files are read: it is as quick, and those under /proc and /sys have no true size.
const MAP_FROM: u64 = 1 << 20;

pub enum Contents {
    Mapped { _guard: MappedFile, map: Mmap },
    Owned(Vec<u8>),
}

/// Every file that has been mapped, with its length then and its name.
fn mapped() -> MutexGuard<'static, Vec<(File, u64, String)>> {
    static MAPPED: Mutex<Vec<(File, u64, String)>> = Mutex::new(Vec::new());
    lock(&MAPPED)
}

/// Call it before giving an answer. Bytes cut from a mapped file's last page raise no fault, but read as zeros.
pub fn require_intact_inputs() -> Result<()> {
    match mapped().iter().find(|(file, length, _)| file.metadata().is_ok_and(|now| now.len() < *length)) {
        Some((_, _, name)) => Err(MappedFile::truncated(name)),
        None => Ok(()),
    }
}

impl Contents {
    /// `-` is stdin.
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() >= MAP_FROM && file.stream_position()? == 0 {
            // SAFETY: not wholly. `MappedFile` turns a truncation into an error, but another process that rewrites
            // the file in place changes bytes that Rust takes for fixed. They are only ever taken as plain data.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                let length = map.len() as u64;
                let contents = Self::Mapped { _guard: MappedFile::new(name(path), &map), map };
                mapped().push((file, length, name(path)));
                return Ok(contents);
            }
            require_memory(metadata.len().into(), "reading it")?;
        }
        Self::read(file)
    }

    /// Reads to the end, refusing what does not fit in memory.
    pub fn read(reader: impl Read) -> Result<Self> {
        let (mut reader, mut bytes) = (Patient(reader), Vec::new());
        loop {
            let step = (bytes.len() / 4).max(1 << 20);
            require_memory(step as u128, format_args!("reading on past {} bytes", bytes.len()))?;
            bytes.reserve_exact(step);
            if reader.by_ref().take(step as u64).read_to_end(&mut bytes)? < step {
                return Ok(Self::Owned(bytes));
            }
        }
    }

    /// The same bytes without their compression. A format that hpcx does not read is refused by name.
    pub fn unpacked(self) -> Result<Self> {
        match identify(&self) {
            Some(Signature::Compressed(_)) => Self::read(unpacked(Box::new(&self[..]))?),
            Some(Signature::Foreign(format)) => Err(format.refusal()),
            Some(Signature::ByteOrderMark | Signature::Npz) | None => Ok(self),
        }
    }

    /// Gives back the pages of mapped bytes that are done with. They return if they are read again.
    pub fn release(&self, bytes: Range<usize>) {
        if let Self::Mapped { map, .. } = self {
            // SAFETY: the mapping is shared and read-only, so dropping its pages changes no byte.
            let _ = unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, bytes.start, bytes.len()) };
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped { map, .. } => map,
            Self::Owned(bytes) => bytes,
        }
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}
