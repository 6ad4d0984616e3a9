//! What the first bytes of a file say that it is.

use crate::error::Error;

/// Enough of a file for every signature. A tar's comes last, at byte 257.
pub const HEAD: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signature {
    Compressed(Compression),
    ByteOrderMark,
    /// A zip archive of NumPy's arrays, which is a table but no text.
    Npz,
    Foreign(Foreign),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        }
    }
}

/// A format that hpcx does not read. Taken as text, it would give a wrong answer in silence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Foreign {
    what: &'static str,
    advice: &'static str,
}

impl Foreign {
    pub fn refusal(self) -> Error {
        Error::new(format!("it is {}, which hpcx does not read", self.what)).hint(self.advice)
    }
}

const fn foreign(what: &'static str, advice: &'static str) -> Signature {
    Signature::Foreign(Foreign { what, advice })
}

const ZIP: Signature = foreign("a zip archive", "unpack it with `unzip`, or pipe it in from `unzip -p`");
const XLSX: Signature = foreign("an xlsx spreadsheet", "save it as CSV, or convert it with `xlsx2csv` or `in2csv`");
const PYTORCH: Signature = foreign(
    "a PyTorch checkpoint (a zip archive of pickles)",
    "load it with torch.load, and save it with safetensors.torch.save_file",
);
const PICKLE: Signature = foreign("a Python pickle", "load it with Python's pickle, and save it with numpy.save");
const LZ4: Signature = foreign("compressed with lz4", "pipe it in from `lz4cat`, and give - as the file");
const LZMA: Signature = foreign("compressed with lzma", "pipe it in from `lzcat`, and give - as the file");
const TAR: Signature = foreign("a tar archive", "unpack it with `tar -xf`, or pipe it in from `tar -xOf`");
const ARROW: Signature = foreign("an Arrow (Feather) file", "convert it to CSV with Polars or pyarrow");
const PARQUET: Signature = foreign("a Parquet file", "convert it to CSV with `duckdb` or Polars");

/// Formats that begin with fixed bytes. Each has one that no text has, or is too long to be chance.
const BY_PREFIX: &[(&[u8], Signature)] = &[
    (b"\x1f\x8b\x08", Signature::Compressed(Compression::Gzip)),
    (b"\x28\xb5\x2f\xfd", Signature::Compressed(Compression::Zstd)),
    // pzstd begins with a frame that decoders skip.
    (b"\x50\x2a\x4d\x18", Signature::Compressed(Compression::Zstd)),
    (b"\xfd7zXZ\0", Signature::Compressed(Compression::Xz)),
    (b"\xef\xbb\xbf", Signature::ByteOrderMark),
    (b"\xff\xfe", Signature::ByteOrderMark),
    (b"\xfe\xff", Signature::ByteOrderMark),
    (b"\x04\x22\x4d\x18", LZ4),
    (b"\x02\x21\x4c\x18", LZ4),
    (b"\x5d\0\0", LZMA),
    (b"LZIP\x01", foreign("compressed with lzip", "pipe it in from `lzip -dc`, and give - as the file")),
    (b"\x89LZO\0", foreign("compressed with lzop", "pipe it in from `lzop -dc`, and give - as the file")),
    (b"\x1f\x9d", foreign("compressed with compress (.Z)", "pipe it in from `zcat`, and give - as the file")),
    (b"\xff\x06\0\0sNaPpY", foreign("compressed with Snappy", "pipe it in from `snzip -dc`, and give - as the file")),
    (b"7z\xbc\xaf\x27\x1c", foreign("a 7z archive", "unpack it with `7z x`")),
    (b"Rar!\x1a\x07", foreign("a RAR archive", "unpack it with `unrar x`")),
    (b"PAR1\x15", PARQUET),
    (b"ARROW1\0\0", ARROW),
    (b"FEA1\0", ARROW),
    (b"Obj\x01", foreign("an Avro file", "convert it to CSV with `duckdb` or Polars")),
    (b"\x89HDF\r", foreign("an HDF5 file", "read it with `h5dump` or h5py")),
    (b"SQLite format 3\0", foreign("an SQLite database", "export a table with `sqlite3 -csv -header`")),
    (b"\xd0\xcf\x11\xe0", foreign("an xls spreadsheet or other Office file", "save it as CSV, or use `in2csv`")),
    (b"LPKSHHRH", foreign("a systemd journal", "pipe it in from `journalctl --file`, and give - as the file")),
];

/// What `head` announces. None for text, and for the array formats that `data` tells apart.
pub fn identify(head: &[u8]) -> Option<Signature> {
    match head {
        // A safetensors file begins with the length of its JSON, which may look like any short signature.
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => None,
        // After the size of its blocks comes the mark of the first block, or of the end.
        [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
            if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
        {
            Some(Signature::Compressed(Compression::Bzip2))
        }
        [b'P', b'K', 3, 4, ..] => Some(kind_of_zip(head)),
        // The opcode that names the protocol, then the protocol.
        [0x80, 2..=5, ..] => Some(PICKLE),
        // An Arrow stream: the mark of a message, then its length.
        [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => Some(ARROW),
        _ if is_tar(head) => Some(TAR),
        _ => BY_PREFIX.iter().find(|(prefix, _)| head.starts_with(prefix)).map(|&(_, signature)| signature),
    }
}

fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0"))
}

/// The name of its first member tells what a zip archive is for.
fn kind_of_zip(head: &[u8]) -> Signature {
    const NAME_LENGTH_AT: usize = 26;
    const NAME_AT: usize = 30;
    const OF_OFFICE: [&[u8]; 4] = [b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/"];
    let Some(&[low, high]) = head.get(NAME_LENGTH_AT..NAME_LENGTH_AT + 2) else { return Signature::Npz };
    let length = usize::from(u16::from_le_bytes([low, high]));
    match head.get(NAME_AT..NAME_AT + length) {
        Some(name) if name.ends_with(b"data.pkl") => PYTORCH,
        Some(name) if OF_OFFICE.iter().any(|start| name.starts_with(start)) => XLSX,
        Some(name) if !name.ends_with(b".npy") => ZIP,
        // Where the name is out of sight, the reader of .npz files has the last word.
        _ => Signature::Npz,
    }
}
