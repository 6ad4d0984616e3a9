//! Sending a file to every rank. The ranks agree after each step, so a failure on one stops all of
//! them before any destination is touched.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Instant;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::Broadcaster;
use super::destination::{Destination, Draft, Stamp};
use crate::error::{Context, Error, Result, bail};
use crate::net::group::Agreement;
use crate::process::{Cleanup, phase};
use crate::sink::{Progress, Sink, Unit};

pub const CHUNK: usize = 4 << 20;
/// Flushing this often keeps the last flush from looking like a stall.
const FLUSH: u64 = 16 * CHUNK as u64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Transfer {
    pub source: OsString,
    /// `{rank}` stands for each rank's number.
    pub destination: OsString,
    pub force: bool,
}

#[derive(Serialize)]
pub struct Delivery {
    pub source: String,
    pub bytes: u64,
    pub crc32: String,
    pub seconds: f64,
    pub copies: Vec<Copy>,
}

/// One destination on one host.
#[derive(Serialize)]
pub struct Copy {
    pub rank: usize,
    pub host: String,
    pub path: String,
    /// False where the destination is the source itself.
    pub written: bool,
}

/// What the root tells the others first.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Offer {
    stamp: Stamp,
    mode: u32,
    run: u64,
}

impl Transfer {
    pub(super) fn run(&self, ranks: &mut dyn Broadcaster, sink: &dyn Sink) -> Result<Delivery> {
        let (began, rank) = (Instant::now(), ranks.group().rank());
        phase(format!("opening {} and its destinations", self.source.display()));
        let opened = ranks.is_root().then(|| self.open()).transpose();
        let (source, offer) = ranks.group().agree(opened)?.unzip();
        let offer = ranks.group().share(offer)?;
        let bytes = offer.stamp.bytes;

        let mine = ranks.group().agree(Destination::find(&self.destination, rank, &offer.stamp, self.force))?;
        let all = ranks.group().exchange(&mine)?;
        let mut seen = HashSet::new();
        let owners: Vec<_> = all.iter().enumerate().filter(|(_, place)| seen.insert(place.key())).collect();
        let owned = owners.iter().any(|&(owner, _)| owner == rank);
        // Any rank that outlives a killed neighbour removes that one's file too.
        let neighbours = owners.iter().filter(|(_, place)| place.machine == mine.machine);
        let _leftovers: Vec<_> =
            neighbours.map(|&(owner, place)| Cleanup::remove_file(place.temporary(offer.run, owner))).collect();
        let cannot_write = || format!("cannot write {}", mine.shown);
        let draft = (owned && !mine.is_source).then(|| Draft::create(mine.temporary(offer.run, rank))).transpose();
        let draft = ranks.group().agree(draft.with_context(cannot_write))?;

        let bar = |task| if rank == 0 { sink.progress(task, bytes, Unit::Bytes) } else { Box::new(()) };
        phase(format!("sending {}", self.source.display()));
        let copy = draft.as_ref().map(|draft| (&draft.file, mine.shown.as_str()));
        let crc32 = self.send(ranks, source.as_ref(), &offer, copy, &*bar("sending"))?;

        phase(format!("checking {}", mine.shown));
        // What only looks like the source, from another host, must prove it too.
        let kept = (owned && mine.is_source).then(|| File::open(mine.path())).transpose();
        let kept = ranks.group().agree(kept.with_context(|| format!("cannot read {}", mine.shown)))?;
        let copy = draft.as_ref().map(|draft| &draft.file).or(kept.as_ref());
        check(ranks, copy, &mine.shown, bytes, crc32, &*bar("checking"))?;

        phase(format!("putting {} in place", mine.shown));
        ranks
            .group()
            .agree(draft.as_ref().map(|draft| draft.seal(offer.mode)).transpose().with_context(cannot_write))?;
        // Someone may have made the destination meanwhile. No rank renames until all have looked.
        ranks.group().agree(Destination::find(&self.destination, rank, &offer.stamp, self.force))?;
        ranks.group().agree(draft.map(|draft| draft.rename(mine.path())).transpose().with_context(cannot_write))?;

        let copy = |&(rank, place): &(usize, &Destination)| Copy {
            rank,
            host: place.machine.0.clone(),
            path: place.shown.clone(),
            written: !place.is_source,
        };
        Ok(Delivery {
            source: self.source.display().to_string(),
            bytes,
            crc32: format!("{crc32:08x}"),
            seconds: began.elapsed().as_secs_f64(),
            copies: owners.iter().map(copy).collect(),
        })
    }

    fn open(&self) -> Result<(File, Offer)> {
        let cannot = || format!("cannot read {}", self.source.display());
        // Opening a FIFO would wait for a writer.
        let file = File::options().read(true).custom_flags(nix::libc::O_NONBLOCK).open(Path::new(&self.source));
        let file = file.with_context(cannot)?;
        let metadata = file.metadata().with_context(cannot)?;
        if !metadata.is_file() {
            bail!("{} is not a regular file", self.source.display(); "save a stream to a file, or pack a folder with tar");
        }
        // The copies have another owner, so set-user-ID and its like must not carry over.
        let mode = metadata.mode() & 0o777;
        Ok((file, Offer { stamp: Stamp::of(&metadata), mode, run: RandomState::new().hash_one(0) }))
    }

    /// Moves the root's `source` into each rank's `copy`, and returns the checksum of what the root read.
    fn send(
        &self,
        ranks: &mut dyn Broadcaster,
        source: Option<&File>,
        offer: &Offer,
        copy: Option<(&File, &str)>,
        bar: &dyn Progress,
    ) -> Result<u32> {
        let mut sum = Hasher::new();
        // A failed write is reported along with the next read, while the root is reading anyway.
        let mut outcome = Ok(());
        for (offset, length) in chunks(offer.stamp.bytes) {
            if let Some(source) = source {
                let chunk = ranks.message(length);
                let read = source.read_exact_at(chunk, offset);
                outcome = outcome.and(read.with_context(|| format!("cannot read {}", self.source.display())));
                sum.update(chunk);
            }
            ranks.group().agree(outcome)?;
            ranks.broadcast(length)?;
            outcome = copy.map_or(Ok(()), |(file, name)| {
                let flush = || if (offset + length as u64).is_multiple_of(FLUSH) { file.sync_data() } else { Ok(()) };
                let written = file.write_all_at(ranks.message(length), offset).and_then(|()| flush());
                written.with_context(|| format!("cannot write {name}"))
            });
            bar.advance(length as u64);
        }
        ranks
            .group()
            .agree(outcome.and(source.map_or(Ok(()), |source| self.require_unchanged(source, &offer.stamp))))?;
        ranks.group().share(source.map(|_| sum.finalize()))
    }

    fn require_unchanged(&self, source: &File, stamp: &Stamp) -> Result<()> {
        // Files under /proc hold more than their size says.
        if Stamp::of(&source.metadata()?) != *stamp || source.read_at(&mut [0], stamp.bytes)? > 0 {
            bail!("{} changed while it was being sent", self.source.display(); "run again when nothing is writing to it");
        }
        Ok(())
    }
}

/// Reads each rank's `copy` back, and compares its checksum with the root's.
fn check(
    ranks: &mut dyn Broadcaster,
    copy: Option<&File>,
    name: &str,
    bytes: u64,
    crc32: u32,
    bar: &dyn Progress,
) -> Result<()> {
    let mut sum = Hasher::new();
    for (offset, length) in chunks(bytes) {
        let chunk = ranks.message(length);
        let read = copy.map(|file| file.read_exact_at(chunk, offset).map(|()| sum.update(chunk))).transpose();
        ranks.group().agree(read.with_context(|| format!("cannot read back {name}")))?;
        bar.advance(length as u64);
    }
    let found = sum.finalize();
    ranks.group().agree(match copy {
        Some(_) if found != crc32 => {
            Err(Error::no(format!("the copy for {name} is wrong: its CRC-32 is {found:08x}, not {crc32:08x}")))
        }
        _ => Ok(()),
    })
}

fn chunks(bytes: u64) -> impl Iterator<Item = (u64, usize)> {
    (0..bytes).step_by(CHUNK).map(move |offset| (offset, (bytes - offset).min(CHUNK as u64) as usize))
}
