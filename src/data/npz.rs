//! NumPy's `.npz` format: a zip archive of named `.npy` files.

use std::io::Cursor;

use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::{Tensor, npy};
use crate::error::{Context, Result, bail};
use crate::input::Contents;

pub const MAGIC: &[u8] = b"PK\x03\x04";

pub struct Npz {
    archive: ZipArchive<Cursor<Bytes>>,
    pub names: Vec<String>,
}

struct Bytes(Contents);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Npz {
    pub fn parse(contents: Contents) -> Result<Self> {
        let mut archive = ZipArchive::new(Cursor::new(Bytes(contents))).context("the archive is damaged or cut off")?;
        let mut names = Vec::new();
        for index in 0..archive.len() {
            let name = String::from_utf8_lossy(archive.by_index_raw(index)?.name_raw()).into_owned();
            let Some(name) = name.strip_suffix(".npy") else {
                bail!("it is a zip archive that holds {name}, not a .npz file"; "unpack it, or save a spreadsheet as CSV");
            };
            names.push(name.to_owned());
        }
        Ok(Self { archive, names })
    }

    pub fn array(&mut self, index: usize) -> Result<Tensor> {
        let member = self.archive.by_index_raw(index)?;
        let checksum = member.crc32();
        let contents = match member.compression() {
            CompressionMethod::STORE => Contents::read(member)?,
            CompressionMethod::DEFLATE => Contents::read(DeflateDecoder::new(member))?,
            _ => bail!("it is packed by a method that NumPy does not use"),
        };
        if crc32fast::hash(&contents) != checksum {
            bail!("it is damaged: its checksum is wrong"; "copy or save the file again");
        }
        npy::parse(contents)
    }
}
