use std::io::{self, Read, Write};
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::signature::Compression::{self, Bzip2, Gzip, Xz, Zstd};
use super::*;

const COMPRESSIONS: [Compression; 4] = [Gzip, Zstd, Xz, Bzip2];

fn pack(compression: Compression, bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    match compression {
        Gzip => flate2::write::GzEncoder::new(&mut packed, flate2::Compression::fast()).write_all(bytes),
        Zstd => zstd::Encoder::new(&mut packed, 1).unwrap().auto_finish().write_all(bytes),
        Xz => liblzma::copy_encode(bytes, &mut packed, 0),
        Bzip2 => bzip2::write::BzEncoder::new(&mut packed, bzip2::Compression::fast()).write_all(bytes),
    }
    .unwrap();
    packed
}

/// A pipe that gives a few bytes a read.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

fn streamed(bytes: &[u8], step: usize) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    text(Box::new(Trickle(bytes, step)))?.read_to_end(&mut all)?;
    Ok(all)
}

fn whole(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(Contents::Owned(bytes.to_vec()).unpacked()?.to_vec())
}

fn zip_of(first_member: &str) -> Vec<u8> {
    let length = (first_member.len() as u16).to_le_bytes();
    [b"PK\x03\x04\n", &[0; 21][..], &length, &[0; 2], first_member.as_bytes()].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn members_and_layers_unpack_to_the_text(
        members in prop::collection::vec("[a-zA-Z0-9,\n]{0,700}", 1..4),
        inner in prop::sample::select(&COMPRESSIONS[..]),
        outer in prop::option::of(prop::sample::select(&COMPRESSIONS[..])),
        step in 1..600usize,
    ) {
        let packed: Vec<u8> = members.iter().flat_map(|member| pack(inner, member.as_bytes())).collect();
        let packed = outer.map_or(packed.clone(), |outer| pack(outer, &packed));
        prop_assert_eq!(streamed(&packed, step).unwrap(), members.concat().into_bytes());
        prop_assert_eq!(whole(&packed).unwrap(), members.concat().into_bytes());
    }
}

#[test]
fn compressed_data_that_is_cut_off_anywhere_is_refused() {
    for compression in COMPRESSIONS {
        let packed = pack(compression, b"node,watts\na,3\nb,4\n");
        for length in 10..packed.len() {
            for result in [streamed(&packed[..length], 7), whole(&packed[..length])] {
                let message = result.unwrap_err().message;
                assert!(message.contains(&format!("the {} data is cut off", compression.name())), "{message}");
            }
        }
    }
}

#[test]
fn other_formats_are_refused_by_name_even_when_compressed() {
    let tar = [&[b'a'; 257][..], b"ustar  \0", &[0; 300]].concat();
    let formats: [(&[u8], &str, &str); 10] = [
        (b"\x04\x22\x4d\x18\x64\x40", "lz4", "lz4cat"),
        (b"\x5d\0\0\x80\0\xff\xff\xff\xff", "lzma", "lzcat"),
        (&tar, "tar", "tar -x"),
        (&zip_of("slurm-1.out"), "zip", "unzip"),
        (&zip_of("[Content_Types].xml"), "xlsx", "xlsx2csv"),
        (&zip_of("model/data.pkl"), "PyTorch", "torch.load"),
        (b"PAR1\x15\x04", "Parquet", "duckdb"),
        (b"ARROW1\0\0", "Arrow", "pyarrow"),
        (b"\xff\xff\xff\xff\x78\0\0\0\x10", "Arrow", "pyarrow"),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0\0]", "pickle", "numpy.save"),
    ];
    for (bytes, name, tool) in formats {
        for result in [whole(bytes), streamed(bytes, 1), streamed(&pack(Gzip, bytes), 1)] {
            let error = result.unwrap_err();
            assert!(error.message.contains(name) && error.hint.as_ref().unwrap().contains(tool), "{error:?}");
        }
    }
}

#[test]
fn what_only_resembles_a_signature_is_left_alone() {
    let safetensors = b"\x80\x02\0\0\0\0\0\0{\"a\":";
    for bytes in [&b"BZh9,x\n1,2\n"[..], b"PAR1,PAR2\n", b"ARROW1\n", b"PK\n", b"]", b"", safetensors] {
        assert_eq!(streamed(bytes, 1).unwrap(), bytes);
        assert_eq!(whole(bytes).unwrap(), bytes);
    }
}

#[test]
fn an_npz_is_a_table_but_no_text() {
    let npz = zip_of("keys.npy");
    assert_eq!(whole(&npz).unwrap(), npz);
    assert!(streamed(&npz, 1).unwrap_err().message.contains("zip archive"));
}

#[test]
fn the_first_line_of_a_pipe_does_not_wait_for_the_second() {
    let (reader, mut writer) = io::pipe().unwrap();
    writer.write_all(b"B\n").unwrap();
    let mut line = [0; 100];
    assert_eq!(text(Box::new(reader)).unwrap().read(&mut line).unwrap(), 2);
}

#[test]
fn a_name_loses_the_endings_of_compression() {
    let names = ["A.CSV.gz", "a.npy.zst.xz", "gz", "a.tgz"].map(|name| unpacked_name(Path::new(name)));
    assert_eq!(names, ["a.csv", "a.npy", "gz", "a.tgz"]);
}
