//! Opening a file and telling its format.

use std::path::Path;

use super::npz::{self, Npz};
use super::safetensors::{Checkpoint, is_checkpoint};
use super::text::{Stream, Text};
use super::{Stored, Tensor, npy};
use crate::error::{Context, Result, bail};
use crate::input::{self, Contents};
use crate::process;

pub enum Source {
    Array(Tensor),
    Archive(Archive),
    Text(Text),
}

/// A file of named arrays.
pub enum Archive {
    Npz(Npz),
    Checkpoint(Checkpoint),
}

impl Archive {
    pub fn names(&self) -> &[String] {
        match self {
            Self::Npz(npz) => &npz.names,
            Self::Checkpoint(checkpoint) => &checkpoint.names,
        }
    }

    pub fn array(&mut self, index: usize) -> Result<Tensor> {
        let array = match self {
            Self::Npz(npz) => npz.array(index),
            Self::Checkpoint(checkpoint) => checkpoint.tensor(index),
        };
        array.with_context(|| format!("array {}", self.names()[index]))
    }
}

/// A binary format: how its files start, how their names end, and what reads them.
struct Format {
    starts: fn(&[u8]) -> bool,
    extension: &'static str,
    parse: fn(Contents, Option<Stored>) -> Result<Source>,
}

/// The first that fits is taken. What fits none is text.
const FORMATS: [Format; 4] = [
    Format {
        starts: |head| head.starts_with(npy::MAGIC),
        extension: ".npy",
        parse: |contents, _| npy::parse(contents).map(Source::Array),
    },
    Format { starts: |_| false, extension: ".bin", parse: raw },
    Format {
        starts: |head| head.starts_with(npz::MAGIC),
        extension: ".npz",
        parse: |contents, _| Ok(Source::Archive(Archive::Npz(Npz::parse(contents)?))),
    },
    Format {
        starts: is_checkpoint,
        extension: ".safetensors",
        parse: |contents, _| Ok(Source::Archive(Archive::Checkpoint(Checkpoint::parse(contents)?))),
    },
];

fn raw(contents: Contents, stored: Option<Stored>) -> Result<Source> {
    // Checkpoints go by this name too, and their starts are too long to be chance.
    let head = &contents[..contents.len().min(256)];
    if head.starts_with(npz::MAGIC) && memchr::memmem::find(head, b"data.pkl").is_some() {
        input::unpacked(Box::new(head))?;
    } else if is_checkpoint(head) && head[8..].starts_with(b"{\"") && stored.is_none() {
        return Ok(Source::Archive(Archive::Checkpoint(Checkpoint::parse(contents)?)));
    }
    let Some(stored) = stored else {
        bail!("a .bin file does not say what type its items are"; "add --dtype and their type, such as u32 or i64");
    };
    Tensor::raw(contents, stored).map(Source::Array)
}

impl Source {
    /// `raw` is the type of a `.bin` file's items.
    pub fn open(path: &Path, raw: Option<Stored>) -> Result<Self> {
        process::phase(format!("reading {}", input::name(path)));
        let name = input::unpacked_name(path);
        let format =
            |head: &[u8]| FORMATS.iter().find(|format| (format.starts)(head) || name.ends_with(format.extension));
        // Raw items may start with any bytes, so only the name can say that they are packed.
        let is_raw = path.to_string_lossy().to_lowercase().ends_with(".bin");
        let contents = if is_raw || is_plain_file(path)? {
            let contents = Contents::open(path)?;
            if is_raw { contents } else { contents.unpacked()? }
        } else {
            let stream = Stream::new(input::unpacked(Box::new(input::open(path)?))?)?;
            if format(&stream.head).is_none() {
                return Text::streamed(stream).map(Self::Text);
            }
            stream.into_contents()?
        };
        match format(&contents) {
            Some(format) => (format.parse)(contents, raw),
            None => Text::whole(contents).map(Self::Text),
        }
    }
}

/// Whether it is a regular file that is not compressed. A FIFO is not opened for this, as it can be read only once.
fn is_plain_file(path: &Path) -> Result<bool> {
    let is_regular = input::Input::new(path).metadata()?.is_file();
    Ok(is_regular && !input::is_compressed(&input::open(path)?))
}
