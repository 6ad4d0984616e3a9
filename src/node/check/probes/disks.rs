//! File systems that a job needs: whether one is full, read-only or hung.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::statvfs::{FsFlags, statvfs};

use super::Grade::{self, Fail, Pass, Skip, Warn};
use super::{Finding, Site};
use crate::error::Result;
use crate::node::check::sysfs::in_container;
use crate::process::worker::enter;
use crate::spelling::Bytes;

/// A file system is full, or nearly so, where both its free share and its free bytes are under these.
const FULL: (f64, u64) = (0.01, 64 << 20);
const NEARLY_FULL: (f64, u64) = (0.05, 16 << 30);

struct Folder {
    path: PathBuf,
    if_missing: Grade,
    /// Whether it may lie in the image of a container, which is often made read-only on purpose.
    may_be_read_only: bool,
}

pub fn probe(Site { settings, .. }: &Site) -> Result<Finding> {
    let mut folders = vec![
        Folder { path: settings.root().join("dev/shm"), if_missing: Skip, may_be_read_only: false },
        // `TMPDIR` is the user's to get wrong.
        Folder { path: std::env::temp_dir(), if_missing: Warn, may_be_read_only: in_container(settings.root()) },
    ];
    folders.extend(settings.mounts.iter().map(|path| Folder {
        path: path.into(),
        if_missing: Fail,
        may_be_read_only: false,
    }));
    let mut findings = Vec::new();
    for folder in &folders {
        // A hang is the parent's to notice, which names this phase.
        enter(format!("examining {}", folder.path.display()))?;
        let (grade, state) = examine(folder).unwrap_or_else(|cause| match cause {
            Errno::ENOENT | Errno::ENOTDIR => (folder.if_missing, "does not exist".to_owned()),
            Errno::EROFS if folder.may_be_read_only && is_on_root(&folder.path) => {
                (Warn, "is read-only, as is all of this container".to_owned())
            }
            Errno::EROFS => (Fail, "is read-only".to_owned()),
            Errno::ENOSPC => (Fail, "is full".to_owned()),
            Errno::EACCES => (Skip, "is closed to this user".to_owned()),
            cause => (Fail, format!("is broken: {}", cause.desc())),
        });
        findings.push(grade.because(format!("{} {state}", folder.path.display())));
    }
    Ok(Finding::joined(findings).expect("there are folders"))
}

fn is_on_root(path: &Path) -> bool {
    let device = |path: &Path| path.metadata().ok().map(|metadata| metadata.dev());
    device(path) == device(Path::new("/"))
}

fn examine(Folder { path, if_missing, .. }: &Folder) -> nix::Result<(Grade, String)> {
    let system = statvfs(path)?;
    if path.metadata().is_ok_and(|metadata| !metadata.is_dir()) {
        return Ok((*if_missing, "is not a folder".into()));
    }
    if system.flags().contains(FsFlags::ST_RDONLY) {
        return Err(Errno::EROFS);
    }
    // A file system that has shut down after an error still gives its sizes. Most other refusals are the user's own.
    let refusal = write_a_little(path).err().and_then(|cause| match cause.kind() {
        io::ErrorKind::StorageFull => Some(Errno::ENOSPC),
        io::ErrorKind::ReadOnlyFilesystem => Some(Errno::EROFS),
        io::ErrorKind::StaleNetworkFileHandle => Some(Errno::ESTALE),
        _ => cause.raw_os_error().map(Errno::from_raw).filter(|&errno| errno == Errno::EIO),
    });
    let free = system.blocks_available().saturating_mul(system.fragment_size());
    let share = system.blocks_available() as f64 / system.blocks() as f64;
    let is_under = |(least_share, least_bytes)| share < least_share && free < least_bytes;
    let left = Bytes(free.into());
    match refusal {
        _ if system.files() > 0 && system.files_available() == 0 => Ok((Fail, "is full: it has no inodes left".into())),
        Some(errno) => Err(errno),
        None if is_under(FULL) => Ok((Fail, format!("is full: {left} is free"))),
        None if is_under(NEARLY_FULL) => Ok((Warn, format!("is nearly full: {left} is free"))),
        None => Ok((Pass, format!("has {left} free"))),
    }
}

/// The file has no name, so nothing is left behind.
fn write_a_little(folder: &Path) -> io::Result<()> {
    let limit = nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_FSIZE)?.0;
    tempfile::tempfile_in(folder)?.write_all(&vec![0; limit.min(4096) as usize])
}
