//! Where a rank's copy of a file goes, and how it gets there whole or not at all.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::libc::O_TMPFILE;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result, bail};
use crate::process::host_name;

const RANK: &[u8] = b"{rank}";

/// What tells one file from another on any host that mounts it. Device numbers differ between hosts.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    pub bytes: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let (modified, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
        Self { inode: file.ino(), bytes: file.len(), modified, changed }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Destination {
    /// As the user would spell it.
    pub shown: String,
    /// With every symbolic link followed.
    resolved: OsString,
    /// The host's name, its boot and the folder's device and inode: names alone may repeat.
    pub machine: (String, String),
    folder: (u64, u64),
    /// Whether this is the very file being sent.
    pub is_source: bool,
}

impl Destination {
    pub fn find(pattern: &OsStr, rank: usize, source: &Stamp, force: bool) -> Result<Self> {
        let path = expand(pattern, rank);
        let shown = path.display().to_string();
        let cannot = || format!("cannot write {shown}");
        let (resolved, is_source) = match fs::symlink_metadata(&path) {
            Ok(_) => {
                let resolved = path.canonicalize().with_context(|| format!("cannot follow {shown}"))?;
                let existing = resolved.metadata().with_context(cannot)?;
                if !existing.is_file() {
                    let kind = if existing.is_dir() { "a folder" } else { "not a regular file" };
                    bail!("{shown} is {kind}"; "give --to the whole name of the file to make");
                }
                if !force {
                    bail!("{shown} already exists"; "add --force to replace it");
                }
                (resolved, Stamp::of(&existing) == *source)
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                // `Path` would drop a final `/` or `/.`, and make a file where a folder was meant.
                let name = path.file_name().filter(|name| path.as_os_str().as_bytes().ends_with(name.as_bytes()));
                let Some(name) = name else {
                    bail!("{shown} names a folder"; "give --to the whole name of the file to make");
                };
                let folder = Path::new(".").join(&path).with_file_name("").canonicalize();
                (folder.with_context(|| format!("cannot find the folder of {shown}"))?.join(name), false)
            }
            Err(cause) => return Err(cause).with_context(cannot),
        };
        let folder = resolved.with_file_name("").metadata().with_context(cannot)?;
        let machine = (host_name(), fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());
        Ok(Self { shown, resolved: resolved.into(), machine, folder: (folder.dev(), folder.ino()), is_source })
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.resolved)
    }

    /// Equal for two ranks of which only one should write.
    pub fn key(&self) -> impl Eq + std::hash::Hash {
        (&self.machine, self.folder, self.path().file_name())
    }

    /// The name under which `rank` of the run `run` writes. Hosts that share a folder never collide.
    pub fn temporary(&self, run: u64, rank: usize) -> PathBuf {
        self.path().with_file_name(format!(".hpcx-{run:016x}-{rank}.tmp"))
    }
}

fn expand(pattern: &OsStr, rank: usize) -> PathBuf {
    let (mut path, mut rest) = (Vec::new(), pattern.as_bytes());
    while let Some(at) = memchr::memmem::find(rest, RANK) {
        path.extend([&rest[..at], rank.to_string().as_bytes()].concat());
        rest = &rest[at + RANK.len()..];
    }
    path.extend(rest);
    OsString::from_vec(path).into()
}

/// A copy being written. The caller removes `temporary` if the run fails.
pub struct Draft {
    pub file: File,
    temporary: PathBuf,
    named: bool,
}

impl Draft {
    /// Where the file system allows, the file gets its name only once whole, so that not even SIGKILL leaves it behind.
    pub fn create(temporary: PathBuf) -> std::io::Result<Self> {
        match Self::options().custom_flags(O_TMPFILE).open(temporary.with_file_name("")) {
            Ok(file) => Ok(Self { file, temporary, named: false }),
            Err(_) => Self::create_named(temporary),
        }
    }

    fn create_named(temporary: PathBuf) -> std::io::Result<Self> {
        Ok(Self { file: Self::options().create_new(true).open(&temporary)?, temporary, named: true })
    }

    fn options() -> fs::OpenOptions {
        File::options().read(true).write(true).mode(0o600).clone()
    }

    /// Puts the whole file on disk under its temporary name.
    pub fn seal(&self, mode: u32) -> std::io::Result<()> {
        self.file.set_permissions(Permissions::from_mode(mode))?;
        self.file.sync_all()?;
        if !self.named {
            let open = format!("/proc/self/fd/{}", self.file.as_raw_fd());
            nix::unistd::linkat(AT_FDCWD, open.as_str(), AT_FDCWD, &self.temporary, AtFlags::AT_SYMLINK_FOLLOW)?;
        }
        Ok(())
    }

    pub fn rename(self, path: &Path) -> std::io::Result<()> {
        drop(self.file);
        fs::rename(self.temporary, path)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn every_rank_placeholder_expands() {
        let pattern = OsStr::from_bytes(b"{rank}/\xff{rank}{x}{rank");
        assert_eq!(expand(pattern, 12).as_os_str().as_bytes(), b"12/\xff12{x}{rank");
    }

    #[test]
    fn drafts_with_and_without_a_name_end_alike() {
        for create in [Draft::create, Draft::create_named] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("copy");
            let mut draft = create(folder.path().join("draft")).unwrap();
            draft.file.write_all(b"data").unwrap();
            draft.seal(0o440).unwrap();
            draft.rename(&path).unwrap();
            assert_eq!((fs::read(&path).unwrap(), path.metadata().unwrap().mode() & 0o7777), (b"data".to_vec(), 0o440));
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
