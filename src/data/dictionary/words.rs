//! A list of words, of which the short ones lie in records of one size.
//!
//! Most keys are short. A record is hashed, compared and copied with no loop, and reached with one wait for memory.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable, bytes_of, cast, cast_ref};
use hashbrown::DefaultHashBuilder;

use super::slots::EMPTY;
use crate::device::prefetch_after;
use crate::error::{Result, bail};

const RECORD: usize = size_of::<Record>();

pub type Padded = [u8; RECORD];

/// The longest word that a record holds.
const SHORT: usize = RECORD - 1;

/// In place of a length, the mark of a word that lies elsewhere.
const LONG: u8 = u8::MAX;

/// One seed for the process, so that a batch's hashes serve any dictionary.
static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// A short word, zeros, and in the last byte its length. For a long word: its start, its end, and [`LONG`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Record([u64; 3]);

impl Record {
    #[inline(always)]
    fn ending_in([first, second, third]: [u64; 3], last_byte: u8) -> Self {
        Self([first, second, third | u64::from_ne_bytes([0, 0, 0, 0, 0, 0, 0, last_byte])])
    }

    #[inline(always)]
    fn last_byte(self) -> u8 {
        self.0[2].to_ne_bytes()[7]
    }

    /// Where a long word lies.
    #[inline(always)]
    fn elsewhere(self) -> Option<Range<usize>> {
        (self.last_byte() == LONG).then_some(self.0[0] as usize..self.0[1] as usize)
    }
}

impl PartialEq for Record {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) | (self.0[2] ^ other.0[2]) == 0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Word<'a> {
    Short(Record),
    Long(&'a [u8]),
}

impl<'a> Word<'a> {
    /// The first `length` bytes of `text`, which must be UTF-8. It is quickest where more text follows them.
    #[inline(always)]
    pub fn new(text: &'a [u8], length: usize) -> Result<Self> {
        const KEPT: [Padded; 2] = [[0xff; RECORD], [0; RECORD]];
        const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);
        let word = &text[..length];
        if length > SHORT {
            return require_text(word).map(|()| Self::Long(word));
        }
        let bytes: [u64; 3] = cast(text.first_chunk().copied().unwrap_or_else(|| padded(word)));
        let kept: [u64; 3] = bytemuck::pod_read_unaligned(&KEPT.as_flattened()[RECORD - length..][..RECORD]);
        let bytes = [bytes[0] & kept[0], bytes[1] & kept[1], bytes[2] & kept[2]];
        if (bytes[0] | bytes[1] | bytes[2]) & HIGH_BITS != 0 {
            require_text(word)?;
        }
        Ok(Self::Short(Record::ending_in(bytes, length as u8)))
    }

    #[inline(always)]
    pub fn short(self) -> Option<Record> {
        if let Self::Short(record) = self { Some(record) } else { None }
    }

    #[inline(always)]
    pub fn hash(self) -> u32 {
        let hash = match self {
            Self::Short(Record([first, second, third])) => HASHER.hash_one((first, second, third)),
            Self::Long(word) => HASHER.hash_one(word),
        };
        // One round leaves the hashes of like words in rows, which would crowd buckets.
        ((HASHER.hash_one(hash) >> 32) as u32).max(EMPTY + 1)
    }
}

fn padded(word: &[u8]) -> Padded {
    let mut bytes = [0; RECORD];
    bytes[..word.len()].copy_from_slice(word);
    bytes
}

fn require_text(word: &[u8]) -> Result<()> {
    if !word.is_ascii() && str::from_utf8(word).is_err() {
        bail!("\"{}\" is not UTF-8 text", word.escape_ascii(); "save the file as UTF-8");
    }
    Ok(())
}

#[derive(Clone, Debug, Default)]
pub struct Words {
    records: Vec<Record>,
    /// The long words, end to end.
    long: Vec<u8>,
}

impl Words {
    /// An empty list with room for the words of this one.
    pub fn as_roomy(&self) -> Self {
        Self { records: Vec::with_capacity(self.records.len()), long: Vec::with_capacity(self.long.len()) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// The bytes that they take.
    pub fn size(&self) -> usize {
        size_of_val(&self.records[..]) + self.long.len()
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.long.clear();
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Word<'_> {
        let record = self.records[id as usize];
        record.elsewhere().map_or(Word::Short(record), |span| Word::Long(&self.long[span]))
    }

    /// Whether word `id` is surely word `place` of `others`. It says no of all long words.
    #[inline(always)]
    pub fn is_same_short(&self, id: u32, others: &Self, place: usize) -> bool {
        let record = others.records[place];
        self.records[id as usize] == record && record.last_byte() != LONG
    }

    #[inline(always)]
    pub fn bytes(&self, id: u32) -> &[u8] {
        let record = &self.records[id as usize];
        record.elsewhere().map_or_else(|| &bytes_of(record)[..record.last_byte().into()], |span| &self.long[span])
    }

    #[inline(always)]
    pub fn padded(&self, id: u32) -> Option<(&Padded, usize)> {
        let record = &self.records[id as usize];
        record.elsewhere().is_none().then_some((cast_ref(record), record.last_byte().into()))
    }

    /// Returns its number.
    #[inline(always)]
    pub fn push(&mut self, word: Word) -> u32 {
        self.records.push(match word {
            Word::Short(record) => record,
            Word::Long(word) => {
                self.long.extend_from_slice(word);
                Record::ending_in([(self.long.len() - word.len()) as u64, self.long.len() as u64, 0], LONG)
            }
        });
        self.len() as u32 - 1
    }

    /// Brings these words into the cache. A number may be that of none.
    #[inline]
    pub fn fetch(&self, ids: &[u32]) {
        for &id in ids {
            let record = self.records.as_ptr().wrapping_add(self.len().min(id as usize));
            prefetch_after(record, 0);
            prefetch_after(record, RECORD - 1);
        }
        if !self.long.is_empty() {
            for span in ids.iter().filter_map(|&id| self.records.get(id as usize)?.elsewhere()) {
                prefetch_after(self.long.as_ptr(), span.start);
                prefetch_after(self.long.as_ptr(), span.end - 1);
            }
        }
    }
}
