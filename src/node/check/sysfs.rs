//! Reading the small files of sysfs and procfs, below a root that may be any folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc::{O_NOCTTY, O_NONBLOCK};

/// `/proc/stat` and a table of mounts stay far below this.
const LONGEST: u64 = 4 << 20;

/// Files that container runtimes leave at the root.
const CONTAINER_SIGNS: [&str; 5] =
    [".dockerenv", "run/.containerenv", ".singularity.d", "run/systemd/container", "run/secrets/kubernetes.io"];

/// Opens a file without waiting, in case it is a pipe or a device.
pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(O_NONBLOCK | O_NOCTTY).open(path)
}

/// A file's text, without its newline.
pub fn attribute(folder: &Path, name: &str) -> Option<String> {
    let mut bytes = Vec::new();
    open(&folder.join(name)).ok()?.take(LONGEST).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// The number that a file starts with, as in `400 Gb/sec (4X NDR)`.
pub fn number<T: std::str::FromStr>(folder: &Path, name: &str) -> Option<T> {
    attribute(folder, name)?.split_whitespace().next()?.parse().ok()
}

/// The entries of a folder that may not exist, in order.
pub fn entries(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    paths
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a runtime has left its sign, or has put a `dev` of its own in place of the kernel's devtmpfs.
pub fn in_container(root: &Path) -> bool {
    let (mounts, dev) = (attribute(root, "proc/self/mounts").unwrap_or_default(), root.join("dev"));
    let kind_if_dev = |line: &str| {
        let mut fields = line.split(' ').skip(1);
        (Path::new(fields.next()?) == dev).then(|| fields.next().map(str::to_owned))?
    };
    CONTAINER_SIGNS.iter().any(|sign| root.join(sign).exists())
        || mounts.lines().rev().find_map(kind_if_dev).is_some_and(|kind| kind == "tmpfs")
}
