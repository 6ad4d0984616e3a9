//! Damaged binary files, and answers read back.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::sink::Quiet;

pub fn config(cases: u32) -> Config {
    let rng_seed = RngSeed::Fixed(1);
    Config { max_global_rejects: cases, cases, rng_seed, failure_persistence: None, ..Config::default() }
}

pub fn reader(dtype: Option<DType>) -> Reader<'static> {
    Reader {
        dtype,
        narrow: None,
        key_dtype: None,
        value_dtype: None,
        keys_flag: "--keys",
        dialect: Dialect::default(),
        sink: &Quiet,
    }
}

fn write(path: &Path, fields: &[Field]) {
    Destination::new(path).unwrap().write_answer(&Answer::Columns(fields), TextStyle::Plain, &Quiet).unwrap();
}

fn pairs(path: &Path) -> crate::error::Result<(Keys, Option<Column>)> {
    reader(None).lookup_pairs(Pairs::Table { path, keys: None, values: None }, Values::Required)
}

/// Every way of reading `bytes` gives an error or a shape that adds up, and none panics.
fn read_every_way(name: &str, bytes: &[u8]) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    if let Ok(Matrix { rows, columns, items }) = reader(None).matrix(&path, None) {
        assert!(rows * columns == items.len() && items.len() <= bytes.len());
    }
    if let Ok((keys, values)) = pairs(&path) {
        assert_eq!(Some(keys.ids.len()), values.map(|values| values.len()));
    }
    if let Ok(keys) = reader(None).keys(&path) {
        assert!(keys.ids.len() <= bytes.len());
    }
    if let Ok(numbers) = reader(None).numbers(&path, None) {
        assert_eq!(numbers.len(), numbers.into_column().unwrap().len());
    }
    if let Ok(column) = reader(Some(DType::I32)).column(&path, Some("2")) {
        assert_eq!(column.dtype(), DType::I32);
    }
}

const DESCRS: [&str; 13] =
    ["<i4", ">u8", "|b1", ">f2", "<f8", "<U1", ">U2", "|S3", "<U0", "<U4294967295", "<c8", "|O", ""];
const SIDES: [usize; 8] = [0, 1, 2, 3, 6, 1 << 32, 1 << 63, usize::MAX];

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn any_header_is_read_or_refused(
        descr in prop::sample::select(&DESCRS[..]),
        shape in prop::collection::vec(prop::sample::select(&SIDES[..]), 0..4),
        fortran_order: bool,
        fill: u8,
        damage in prop::option::weighted(0.3, (0..80usize, any::<u8>())),
    ) {
        let mut bytes = npy::header(descr, &shape);
        if fortran_order {
            let at = memchr::memmem::find(&bytes, b"False").unwrap();
            bytes[at..][..5].copy_from_slice(b"True ");
        }
        let size = descr.get(2..).and_then(|size| size.parse().ok()).unwrap_or(8) * if descr.contains('U') { 4 } else { 1 };
        let length = shape.iter().fold(size, |length: usize, &side| length.saturating_mul(side));
        bytes.resize(bytes.len() + length.min(512), fill);
        if let Some((at, byte)) = damage {
            bytes.iter_mut().skip(at).take(1).for_each(|old| *old = byte);
        }
        read_every_way("x.npy", &bytes);
    }

    #[test]
    fn a_damaged_archive_is_refused_or_read_right(at: prop::sample::Index, byte: u8, cut: bool) {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("x.npz");
        write(&path, &[Field::new("key", &[1u32, 2]), Field::new("sum", &[3i64, 4])]);
        let mut bytes = std::fs::read(&path).unwrap();
        let at = at.index(bytes.len());
        if cut { bytes.truncate(at) } else { bytes[at] = byte }
        std::fs::write(&path, bytes).unwrap();
        if let Ok((keys, Some(values))) = pairs(&path) {
            prop_assert_eq!((&*keys.ids.into_array::<u32>().unwrap(), &*values.into_array::<u32>().unwrap()), (&[1, 2][..], &[3, 4][..]));
        }
    }

    #[test]
    fn an_answer_reads_back_as_it_was(
        words in prop::collection::vec("[a1é ,;\t\r\n\"'#=+.-]{1,5}", 1..4),
        extension in prop::sample::select(&["csv", "tsv", "npz"][..]),
    ) {
        let mut dictionary = Dictionary::default();
        // One word that is no integer keeps the column text.
        let words = [vec!["w".to_owned()], words].concat();
        let ids: Vec<u32> = words.iter().map(|word| dictionary.intern(word.as_bytes()).unwrap()).collect();
        let sums: Vec<f64> = ids.iter().map(|&id| f64::from(id) / 7.0).collect();
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("x").with_extension(extension);
        write(&path, &[Field::new("key", &ids).spelt_by(Some(&dictionary)), Field::new("sum", &sums)]);

        let (keys, values) = pairs(&path).map_err(|error| TestCaseError::fail(error.message))?;
        let read: Arc<Dictionary> = keys.dictionary.unwrap();
        prop_assert_eq!(keys.ids.into_array().unwrap().iter().map(|&id| read.word(id)).collect::<Vec<_>>(), words);
        prop_assert_eq!(&*values.unwrap().into_array::<f64>().unwrap(), &sums[..]);
    }
}

/// Words with long shared starts, some of which are the starts of others, and with zeros like those that pad them.
fn words(count: u64) -> Vec<String> {
    let word = |n| {
        let bits = random::bits(count, n);
        let start = ["", "node", "/scratch/project/run-", "/scratch/project/run-\0"][bits as usize % 4];
        format!("{start}{}{}", (bits >> 8) % count, "\0".repeat((bits >> 2) as usize % 3))
    };
    (0..3 * count).map(word).collect()
}

#[test]
fn batches_number_words_as_a_map_does_and_sort_as_strings_do() {
    for count in [0, 1, 50, 20_000] {
        let (words, mut dictionary, mut ids) = (words(count), Dictionary::default(), Vec::new());
        let mut batch = dictionary::Batch::default();
        for (turn, stretch) in words.chunks(9000).enumerate() {
            batch.clear();
            let mut add = |word: &String| batch.add(format!("{word}{}", "é".repeat(turn)).as_bytes(), word.len());
            let places: Vec<u32> = stretch.iter().map(|word| add(word).unwrap()).collect();
            if turn % 3 != 1 {
                dictionary.look_up(&mut batch);
            }
            let numbers = dictionary.add_batch(&mut batch).unwrap();
            ids.extend(places.iter().map(|&place| numbers[place as usize]));
        }
        let mut map = std::collections::BTreeMap::new();
        for (word, &id) in words.iter().zip(&ids) {
            let next = map.len() as u32;
            assert_eq!(*map.entry(word.as_str()).or_insert(next), id);
        }
        let (mut sorted, ranks) = collate::sorted(&dictionary).unwrap();
        assert!(sorted.words().eq(map.keys().copied()));
        assert!(map.iter().all(|(word, &id)| sorted.intern(word.as_bytes()).unwrap() == ranks[id as usize]));
    }
}
