//! Reading a file or a pipe as it comes: unpacked, decoded, or refused by name.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::signature::{Compression, HEAD, Signature, identify};
use crate::error::{Result, bail};
use crate::process::channel::first_readable;

type Stream<'a> = Box<dyn Read + 'a>;

/// logrotate is known to compress a file twice; a file that unpacks to itself must still end.
const MOST_LAYERS: usize = 3;

/// How much compressed data is read at a time.
const PACKED_BUFFER: usize = 64 << 10;

/// `zstd --long=31` makes frames that need a window of this many bits. Memory is taken only as a frame asks.
const LONGEST_ZSTD_WINDOW: u32 = 31;

/// The bytes of `raw` without their compression. A format that hpcx does not read is refused by name.
pub fn unpacked<'a>(raw: Stream<'a>) -> Result<Stream<'a>> {
    Ok(unpack(raw)?.0)
}

/// The text of `raw`: [`unpacked`], and decoded if it starts with a byte order mark.
pub fn text<'a>(raw: Stream<'a>) -> Result<Stream<'a>> {
    match unpack(raw)? {
        (bytes, Some(Signature::ByteOrderMark)) => {
            Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
        }
        (_, Some(Signature::Npz)) => bail!("it is a zip archive, not text"; "unpack it with `unzip`"),
        (bytes, _) => Ok(bytes),
    }
}

/// Whether the bytes of `file` from `offset` on are its text as they stand.
pub fn is_plain(file: &File, offset: u64) -> bool {
    let mut head = [0; HEAD];
    file.read_at(&mut head, offset).is_ok_and(|length| starts_plain(&head[..length]))
}

/// The same for the first bytes of a file, or for all of them.
pub fn starts_plain(bytes: &[u8]) -> bool {
    !bytes.is_empty() && identify(bytes).is_none()
}

/// Whether the regular file `file` starts as a compressed one does.
pub fn is_compressed(file: &File) -> bool {
    let mut head = [0; HEAD];
    file.read_at(&mut head, 0).is_ok_and(|length| matches!(identify(&head[..length]), Some(Signature::Compressed(_))))
}

/// Takes off each layer of compression, and says what lies under the last.
fn unpack<'a>(raw: Stream<'a>) -> Result<(Stream<'a>, Option<Signature>)> {
    let mut stream: Stream = Box::new(Patient(raw));
    for _ in 0..=MOST_LAYERS {
        let head = read_head(&mut stream)?;
        let signature = identify(&head);
        let whole = Box::new(Cursor::new(head).chain(stream));
        stream = match signature {
            Some(Signature::Compressed(compression)) => Box::new(Decoder::new(compression, whole)?),
            Some(Signature::Foreign(format)) => return Err(format.refusal()),
            Some(Signature::ByteOrderMark | Signature::Npz) | None => return Ok((whole, signature)),
        };
    }
    bail!("it is compressed too many times over"; "unpack it first")
}

/// Reads no more than settles what the stream is, since waiting for more would hold back a pipe's first line.
fn read_head(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let settled = |head: &[u8]| match identify(head) {
        Some(Signature::Compressed(_) | Signature::ByteOrderMark) => true,
        Some(Signature::Npz | Signature::Foreign(_)) => false,
        None => head.contains(&b'\n'),
    };
    let (mut head, mut filled) = ([0; HEAD], 0);
    while filled < HEAD && !settled(&head[..filled]) {
        match read(stream, &mut head[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(head[..filled].to_vec())
}

/// Says in its errors that the trouble is with the compression.
struct Decoder<'a> {
    compression: Compression,
    library: Stream<'a>,
}

impl<'a> Decoder<'a> {
    /// Each library reads on through members that were joined with `cat`, and checks their checksums.
    fn new(compression: Compression, packed: Stream<'a>) -> io::Result<Self> {
        let packed = BufReader::with_capacity(PACKED_BUFFER, packed);
        let library: Stream = match compression {
            Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Compression::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed)),
            Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                decoder.window_log_max(LONGEST_ZSTD_WINDOW)?;
                Box::new(decoder)
            }
        };
        Ok(Self { compression, library })
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.library.read(buffer).map_err(|cause| match cause.raw_os_error() {
            Some(_) => cause,
            None => io::Error::other(format!("the {} data is cut off or damaged ({cause})", self.compression.name())),
        })
    }
}

/// Each of its reads is a [`read`].
pub(super) struct Patient<R>(pub R);

impl<R: Read> Read for Patient<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read(&mut self.0, buffer)
    }
}

/// One read, which neither a signal nor a non-blocking stdin cuts short.
pub(super) fn read(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            // No other input is opened by somebody else.
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                let _ = first_readable(&[io::stdin().as_fd()], None);
            }
            result => return result,
        }
    }
}
