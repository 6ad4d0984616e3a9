//! Opening, mapping and unpacking files, once for tables and logs.
//!
//! | To read | Use |
//! |---|---|
//! | A whole file, mapped if it can be | [`Contents`] |
//! | A file or a pipe as it comes | [`unpacked`] for its bytes or [`text`] for its text, then [`Blocks`] for whole lines |
//! | One large file on several threads | [`is_plain`], then a [`Part`] each |

mod contents;
mod lines;
mod signature;
mod stream;
#[cfg(test)]
mod tests;

pub use contents::{Contents, PIECE, require_intact_inputs};
pub use lines::{Blocks, Part, each_block, map};
pub use stream::{is_compressed, is_plain, starts_plain, text, unpacked};

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::{Result, bail};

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

    /// As grep spells it, for output that stands beside grep's.
    pub fn name(&self) -> &[u8] {
        match self {
            Self::Stdin => b"(standard input)",
            Self::Path(path) => path.as_os_str().as_bytes(),
        }
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::Stdin => self.open()?.metadata(),
            Self::Path(path) => path.metadata(),
        }
    }

    pub fn open(&self) -> io::Result<File> {
        match self {
            Self::Stdin => Ok(io::stdin().as_fd().try_clone_to_owned()?.into()),
            Self::Path(path) => File::open(path),
        }
    }
}

/// What messages call the file.
pub fn name(path: &Path) -> String {
    if path == "-" { "stdin".to_owned() } else { path.display().to_string() }
}

/// Opens anything but a directory; `-` is stdin.
pub fn open(path: &Path) -> Result<File> {
    let file = Input::new(path).open()?;
    if file.metadata()?.is_dir() {
        bail!("it is a directory"; "name a file in it");
    }
    Ok(file)
}

/// The file's name in lower case and without the endings of compression: `a.csv` of `A.CSV.gz`.
pub fn unpacked_name(path: &Path) -> String {
    let mut name = path.to_string_lossy().to_lowercase();
    while let Some((stem, "gz" | "zst" | "zstd" | "xz" | "bz2")) = name.rsplit_once('.') {
        name.truncate(stem.len());
    }
    name
}
