//! A member's data directory: whose it is, whether it is in use, and moving it aside. Nothing here deletes.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Patience;
use super::api::{Id, Identity};
use crate::error::{Context, Result, bail};

/// Where etcd keeps all that is its own.
const MEMBER: &str = "member";

pub(super) struct DataDir {
    path: PathBuf,
    /// Locked against other runs of hpcx, from when it exists.
    handle: Option<File>,
    made_here: bool,
}

impl DataDir {
    /// Changes nothing.
    pub fn open(path: &Path) -> Result<Self> {
        let mut directory = Self { path: path.to_owned(), handle: None, made_here: false };
        if path.try_exists().with_context(|| format!("cannot look at {}", path.display()))? {
            directory.lock()?;
        }
        Ok(directory)
    }

    pub fn create(&mut self) -> Result<()> {
        if self.handle.is_none() {
            // This fails if another run has made it meanwhile.
            let made = fs::create_dir_all(self.path.parent().unwrap_or(&self.path))
                .and_then(|()| DirBuilder::new().mode(0o700).create(&self.path));
            made.with_context(|| format!("cannot create {}", self.path.display()))?;
            self.lock()?;
            self.made_here = true;
        }
        Ok(())
    }

    fn lock(&mut self) -> Result<()> {
        if !self.path.is_dir() {
            bail!("{} is not a directory", self.path.display(); "choose another with --data-dir");
        }
        let handle = File::open(&self.path).with_context(|| format!("cannot open {}", self.path.display()))?;
        self.await_release(&Patience::new(Duration::from_secs(1)), || is_locked(&handle))?;
        self.handle = Some(handle);
        Ok(())
    }

    /// Whether an etcd has it open.
    pub fn is_busy(&self) -> bool {
        File::open(self.path.join(MEMBER).join("snap/db")).is_ok_and(|database| is_locked(&database))
    }

    pub fn await_idle(&self, limit: Duration) -> Result<()> {
        self.await_release(&Patience::new(limit), || self.is_busy())
    }

    fn await_release(&self, patience: &Patience, held: impl Fn() -> bool) -> Result<()> {
        while held() {
            if !patience.pause() {
                bail!(
                    "a member is already running in {}", self.path.display();
                    "a second member needs a name, a data directory and ports of its own"
                );
            }
        }
        Ok(())
    }

    pub fn has_data(&self) -> bool {
        self.path.join(MEMBER).exists()
    }

    /// Returns the new place, if anything had to move. A directory that was there before may be a mount point, or
    /// hold other files, so of that only etcd's part moves.
    pub fn set_aside(&self) -> Result<Option<PathBuf>> {
        let from = match (self.made_here, self.has_data()) {
            (true, _) => self.path.components().collect(),
            (_, true) => self.path.join(MEMBER),
            _ => return Ok(None),
        };
        let mut number = 0;
        let to = loop {
            number += 1;
            let mut name = from.clone().into_os_string();
            name.push(format!(".aside-{number}"));
            if fs::symlink_metadata(&name).is_err() {
                break PathBuf::from(name);
            }
        };
        fs::rename(&from, &to).with_context(|| format!("cannot move {} aside", from.display()))?;
        Ok(Some(to))
    }
}

/// Takes the lock if it is free. Some network file systems have no locks; there, the ports still collide.
fn is_locked(file: &File) -> bool {
    matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

/// Grows while a snapshot arrives, when etcd does not yet answer.
pub(super) fn snapshot_bytes(data_dir: &Path) -> u64 {
    let files = fs::read_dir(data_dir.join(MEMBER).join("snap")).into_iter().flatten().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// The member that has run here, if any has: each file of etcd's write-ahead log starts by naming it.
pub(super) fn owner(data_dir: &Path) -> Result<Option<Identity>> {
    let wal = data_dir.join(MEMBER).join("wal");
    let read_start = || -> io::Result<Option<Vec<u8>>> {
        let files = match fs::read_dir(&wal) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            files => files?.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()?,
        };
        let Some(first) = files.iter().filter(|path| path.extension() == Some("wal".as_ref())).min() else {
            return Ok(None);
        };
        let mut start = Vec::new();
        File::open(first)?.take(256).read_to_end(&mut start)?;
        Ok(Some(start))
    };
    match read_start().with_context(|| format!("cannot read {}", wal.display()))?.map(|start| identify(&start)) {
        Some(None) => bail!("the log in {} is damaged", wal.display(); "move the data directory aside to start anew"),
        found => Ok(found.flatten()),
    }
}

/// The log is protobuf records, each after a 64-bit length and padded to 8 bytes. The first is a checksum;
/// the second has type (field 1) metadata (1), and data (field 3) that holds the two ids.
fn identify(wal: &[u8]) -> Option<Identity> {
    fn record<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?) as u32 as usize;
        bytes.split_off(..length.next_multiple_of(8))?.get(..length)
    }
    fn field(bytes: &mut &[u8], tag: u8) -> Option<u64> {
        bytes.split_off_first().filter(|&&found| found == tag)?;
        let digits = bytes.split_off(..=bytes.iter().take(10).position(|&byte| byte < 0x80)?)?;
        Some(digits.iter().rev().fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
    }
    let rest = &mut &*wal;
    let metadata = &mut record(rest).and_then(|_checksum| record(rest))?;
    let [kind, _checksum, _length, member, cluster] = [0x08, 0x10, 0x1a, 0x08, 0x10].map(|tag| field(metadata, tag));
    (kind? == 1).then_some(Identity { member: Id(member?), cluster: Id(cluster?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A checksum record, and metadata for member 2^64-1 of cluster 300.
    const WAL: &[u8] = b"\x04\0\0\0\0\0\0\x84\x08\x04\x10\0\0\0\0\0\
        \x14\0\0\0\0\0\0\x84\x08\x01\x10\x07\x1a\x0e\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x10\xac\x02\0\0\0\0";

    #[test]
    fn the_log_names_its_member() {
        assert_eq!(identify(WAL), Some(Identity { member: Id(u64::MAX), cluster: Id(300) }));
    }

    #[test]
    fn a_cut_or_blank_log_names_nobody() {
        assert!((0..WAL.len()).all(|length| identify(&WAL[..length]).is_none()));
        assert_eq!([identify(&[0; 256]), identify(&[0xff; 256])], [None, None]);
    }
}
