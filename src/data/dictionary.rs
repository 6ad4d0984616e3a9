//! Distinct texts, numbered from 0.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::error::{Result, bail};
use crate::process::require_memory;

#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    /// Every word, end to end.
    text: String,
    ends: Vec<usize>,
    /// Each word's number and hash. With the hash at hand, growing the table reads no word.
    table: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.table.clear();
    }

    pub fn word(&self, id: u32) -> &str {
        &self.text[self.span(id)]
    }

    #[inline]
    fn span(&self, id: u32) -> Range<usize> {
        let id = id as usize;
        (if id == 0 { 0 } else { self.ends[id - 1] })..self.ends[id]
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.word(id))
    }

    /// The number of `word`; a new word takes the next.
    #[inline]
    pub fn intern(&mut self, word: &[u8]) -> Result<u32> {
        let hash = self.hasher.hash_one(word) as u32;
        let same = |&(id, other): &(u32, u32)| other == hash && self.text.as_bytes()[self.span(id)] == *word;
        match self.table.find(spread(hash), same) {
            Some(&(id, _)) => Ok(id),
            None => self.add(word, hash),
        }
    }

    fn add(&mut self, word: &[u8], hash: u32) -> Result<u32> {
        let Ok(word) = str::from_utf8(word) else {
            bail!("\"{}\" is not UTF-8 text", word.escape_ascii(); "save the file as UTF-8");
        };
        let id = self.len() as u32;
        if id == u32::MAX {
            bail!("there are more than {id} distinct text keys"; "use integer keys");
        }
        if self.table.len() == self.table.capacity() {
            // The table doubles, and the words and their ends may do so before it is full again.
            let bytes = self.text.len() as u128 + 32 * u128::from(id);
            require_memory(bytes, format_args!("holding more than {id} distinct text keys"))?;
        }
        self.text.push_str(word);
        self.ends.push(self.text.len());
        self.table.insert_unique(spread(hash), (id, hash), |&(_, hash)| spread(hash));
        Ok(id)
    }

    /// Adds the words of `other`, and returns their numbers here.
    pub fn merge(&mut self, other: &Self) -> Result<Vec<u32>> {
        other.words().map(|word| self.intern(word.as_bytes())).collect()
    }
}

/// The table looks at both ends of a 64-bit hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
