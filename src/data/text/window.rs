//! A table's text, a stretch of whole lines at a time, so that a pipe or a compressed file is never held whole.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::rows::line_number;
use crate::error::{Error, Result, bail};
use crate::input::Contents;
use crate::process::{require_memory, threads};

/// Bytes that a window holds for each thread.
const BYTES_A_THREAD: usize = 4 << 20;

const UTF_8_MARK: &[u8] = b"\xef\xbb\xbf";

/// Bytes of which the first have been read.
pub struct Stream {
    pub head: Vec<u8>,
    rest: Box<dyn Read>,
    /// How much is read at a time.
    step: usize,
    pub ended: bool,
}

impl Stream {
    pub fn new(reader: Box<dyn Read>) -> Result<Self> {
        Self::with_step(reader, BYTES_A_THREAD * threads().min(16))
    }

    pub fn with_step(reader: Box<dyn Read>, step: usize) -> Result<Self> {
        let mut stream = Self { head: Vec::new(), rest: reader, step, ended: false };
        stream.read_on()?;
        Ok(stream)
    }

    /// A row that is longer than a step doubles what is held.
    fn read_on(&mut self) -> Result<()> {
        let more = self.step.max(self.head.len());
        if self.head.len() > self.step {
            require_memory(more as u128, format_args!("a row of over {} bytes", self.head.len()))?;
        }
        self.head.reserve_exact(more);
        self.ended = self.rest.by_ref().take(more as u64).read_to_end(&mut self.head)? < more;
        Ok(())
    }

    pub fn into_contents(self) -> Result<Contents> {
        if self.ended { Ok(Contents::Owned(self.head)) } else { Contents::read((&self.head[..]).chain(self.rest)) }
    }

    /// Where the last whole line ends. A CR at the very end may yet get its LF.
    fn whole_lines(&self) -> usize {
        if self.ended {
            return self.head.len();
        }
        let sure = self.head.strip_suffix(b"\r").unwrap_or(&self.head);
        memchr::memrchr2(b'\n', b'\r', sure).map_or(0, |end| end + 1)
    }
}

pub enum Text {
    /// With the length of its byte order mark.
    Whole(Contents, usize),
    /// With the count of the lines that are done with.
    Streamed(Stream, usize),
}

impl Text {
    pub fn whole(contents: Contents) -> Result<Self> {
        Ok(match decode(&contents)? {
            Cow::Owned(decoded) => Self::Whole(Contents::Owned(decoded), 0),
            Cow::Borrowed(text) => {
                let mark = contents.len() - text.len();
                Self::Whole(contents, mark)
            }
        })
    }

    pub fn streamed(mut stream: Stream) -> Result<Self> {
        if stream.head.starts_with(UTF_8_MARK) {
            stream.head.drain(..UTF_8_MARK.len());
        } else if Encoding::for_bom(&stream.head).is_some() {
            return Self::whole(stream.into_contents()?);
        }
        Ok(Self::Streamed(stream, 0))
    }

    /// All of it in one window. Nothing may have been consumed.
    pub fn held(self) -> Result<Self> {
        Ok(if let Self::Streamed(stream, _) = self { Self::Whole(stream.into_contents()?, 0) } else { self })
    }

    pub fn window(&self) -> Window<'_> {
        match self {
            Self::Whole(contents, mark) => {
                Window { text: &contents[*mark..], lines_before: 0, is_last: true, contents: Some(contents) }
            }
            Self::Streamed(stream, lines_before) => {
                let text = &stream.head[..stream.whole_lines()];
                Window { text, lines_before: *lines_before, is_last: stream.ended, contents: None }
            }
        }
    }

    /// Drops the window's first `done` bytes, and reads on.
    pub fn advance(&mut self, done: usize) -> Result<()> {
        let Self::Streamed(stream, lines_before) = self else { return Ok(()) };
        *lines_before += line_number(&stream.head, done) - 1;
        stream.head.drain(..done);
        stream.read_on()
    }
}

#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub text: &'a [u8],
    lines_before: usize,
    pub is_last: bool,
    contents: Option<&'a Contents>,
}

impl Window<'_> {
    pub fn is_first(&self) -> bool {
        self.lines_before == 0
    }

    pub fn line_number(&self, at: usize) -> usize {
        self.lines_before + line_number(self.text, at)
    }

    /// `error` with the line that holds the offset `at`.
    pub fn locate(&self, at: usize, error: Error) -> Error {
        Error { message: format!("line {}: {}", self.line_number(at), error.message), ..error }
    }

    /// Gives back the pages of a mapped file.
    pub fn release(&self, bytes: Range<usize>) {
        self.contents.inspect(|contents| contents.release(bytes));
    }
}

/// UTF-8, with no byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    match Encoding::for_bom(bytes) {
        None => Ok(bytes.into()),
        Some((encoding, mark)) if encoding == UTF_8 => Ok(bytes[mark..].into()),
        Some((encoding, mark)) => {
            require_memory(bytes.len() as u128 * 3 / 2, format_args!("decoding {} text", encoding.name()))?;
            match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
                Some(text) => Ok(text.into_owned().into_bytes().into()),
                None => bail!("its {} text is damaged or cut off", encoding.name(); "save it again, as UTF-8"),
            }
        }
    }
}
