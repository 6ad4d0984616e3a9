//! Distinct texts, numbered from 0.
//!
//! Millions of words fit no cache, and a lookup then waits three times for memory: for its slot, for where the word
//! lies, and for the word. So words come in batches, and each of the three is asked for many words at once.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use hashbrown::DefaultHashBuilder;

use crate::device::prefetch_after;
use crate::error::{Result, bail};
use crate::process::require_memory;

/// Words whose memory is asked for together.
pub const AHEAD: usize = 64;

/// A table of more slots than this is taken to outgrow the cache.
const CACHED_SLOTS: usize = 1 << 15;

/// The distinct words after which a batch stops looking for repeats.
const FEW_WORDS: usize = 4096;

/// One seed for the process, so that a batch's hashes serve any dictionary.
static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

#[inline(always)]
fn hash(word: &[u8]) -> u32 {
    (HASHER.hash_one(word) >> 32) as u32
}

/// A word's hash, with which the table grows without reading a word, and its number plus one. 0 is an empty slot.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
struct Slot {
    hash: u32,
    entry: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    /// Every word, end to end, in UTF-8.
    text: Vec<u8>,
    ends: Vec<usize>,
    /// Probed linearly. Empty until a word is looked for.
    slots: Vec<Slot>,
}

impl Dictionary {
    /// The words with these numbers, which must be distinct, numbered afresh.
    pub(super) fn picked(&self, ids: &[u32]) -> Self {
        let (text, ends) = (Vec::with_capacity(self.text.len()), Vec::with_capacity(ids.len()));
        let mut picked = Self { text, ends, slots: Vec::new() };
        for block in ids.chunks(AHEAD) {
            self.fetch(block);
            for &id in block {
                picked.push(self.bytes(id));
            }
        }
        picked
    }

    /// The bytes that its words take.
    pub(super) fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn word(&self, id: u32) -> &str {
        checked(self.bytes(id))
    }

    #[inline(always)]
    pub(super) fn bytes(&self, id: u32) -> &[u8] {
        &self.text[self.span(id)]
    }

    #[inline(always)]
    fn span(&self, id: u32) -> Range<usize> {
        let id = id as usize;
        (if id == 0 { 0 } else { self.ends[id - 1] })..self.ends[id]
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.word(id))
    }

    /// Brings about [`AHEAD`] words into the cache.
    #[inline]
    pub(super) fn fetch(&self, ids: &[u32]) {
        if self.len() > CACHED_SLOTS {
            ids.iter().for_each(|&id| prefetch_after(self.ends.as_ptr().wrapping_add(id as usize), 0));
            ids.iter().for_each(|&id| prefetch_after(self.text.as_ptr(), self.span(id).start));
        }
    }

    /// The number of `word`; a new word takes the next.
    pub fn intern(&mut self, word: &[u8]) -> Result<u32> {
        require_text(word)?;
        self.make_room(1)?;
        Ok(self.find_or_add(word, hash(word)))
    }

    /// Adds the words of `batch`, and returns their numbers here.
    pub fn add_batch(&mut self, batch: &Batch) -> Result<Vec<u32>> {
        self.add_all(&batch.words, &batch.hashes)
    }

    /// Adds the words of `other`, and returns their numbers here.
    pub fn merge(&mut self, other: &Self) -> Result<Vec<u32>> {
        self.add_all(other, &(0..other.len() as u32).map(|id| hash(other.bytes(id))).collect::<Vec<_>>())
    }

    fn add_all(&mut self, words: &Self, hashes: &[u32]) -> Result<Vec<u32>> {
        let mut numbers = Vec::with_capacity(hashes.len());
        for (block, these) in hashes.chunks(AHEAD).enumerate() {
            self.make_room(these.len())?;
            if self.slots.len() > CACHED_SLOTS {
                let next = hashes[block * AHEAD + these.len()..].iter().take(AHEAD);
                next.for_each(|&hash| prefetch_after(&self.slots[self.home(hash)], 0));
                self.fetch_likely(these);
            }
            for &hash in these {
                numbers.push(self.find_or_add(words.bytes(numbers.len() as u32), hash));
            }
        }
        Ok(numbers)
    }

    /// Fetches the words that have these hashes.
    #[inline]
    fn fetch_likely(&self, hashes: &[u32]) {
        let (mut ids, mut count) = ([0; AHEAD], 0);
        for &hash in hashes {
            let entry = self.slots[self.probe(self.home(hash), hash)].entry;
            ids[count] = entry.wrapping_sub(1);
            count += usize::from(entry != 0);
        }
        self.fetch(&ids[..count]);
    }

    /// Where the search for a hash starts. Its high bits choose, so growing the table writes in order.
    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 32) as usize
    }

    /// The first slot from `at` on that is empty or has this hash.
    #[inline(always)]
    fn probe(&self, mut at: usize, hash: u32) -> usize {
        while self.slots[at].hash != hash && self.slots[at].entry != 0 {
            at = self.after(at);
        }
        at
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        (at + 1) & (self.slots.len() - 1)
    }

    /// There must be room for one more word.
    #[inline(always)]
    fn find_or_add(&mut self, word: &[u8], hash: u32) -> u32 {
        let mut at = self.probe(self.home(hash), hash);
        while let Some(id) = self.slots[at].entry.checked_sub(1) {
            if self.bytes(id) == word {
                return id;
            }
            at = self.probe(self.after(at), hash);
        }
        let id = self.push(word);
        self.slots[at] = Slot { hash, entry: id + 1 };
        id
    }

    #[inline(always)]
    fn push(&mut self, word: &[u8]) -> u32 {
        self.text.extend_from_slice(word);
        self.ends.push(self.text.len());
        self.len() as u32 - 1
    }

    #[inline(always)]
    fn make_room(&mut self, more: usize) -> Result<()> {
        let count = self.len() + more;
        if slots_for(count) > self.slots.len() || count > u32::MAX as usize { self.grow(count) } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self, count: usize) -> Result<()> {
        if count > u32::MAX as usize {
            bail!("there are more than {} distinct text keys", self.len(); "use integer keys");
        }
        let length = slots_for(count).next_power_of_two();
        if length > CACHED_SLOTS {
            // The words and their ends may double before the table is full again.
            let bytes = self.size() + length * size_of::<Slot>();
            require_memory(bytes as u128, format_args!("holding more than {} distinct text keys", self.len()))?;
        }
        let old = std::mem::replace(&mut self.slots, bytemuck::zeroed_vec(length));
        if old.is_empty() {
            (0..self.len() as u32).for_each(|id| self.place(Slot { hash: hash(self.bytes(id)), entry: id + 1 }));
        }
        old.into_iter().filter(|slot| slot.entry != 0).for_each(|slot| self.place(slot));
        Ok(())
    }

    fn place(&mut self, slot: Slot) {
        let mut at = self.home(slot.hash);
        while self.slots[at].entry != 0 {
            at = self.after(at);
        }
        self.slots[at] = slot;
    }
}

/// A dictionary's word as text.
pub fn checked(word: &[u8]) -> &str {
    str::from_utf8(word).expect("words are checked as they come")
}

/// A small table is kept sparse, since there a mispredicted probe costs more than memory does.
#[inline(always)]
fn slots_for(words: usize) -> usize {
    (8 * words).min(CACHED_SLOTS).max(words + words / 3 + 1)
}

#[inline(always)]
fn require_text(word: &[u8]) -> Result<()> {
    if !word.is_ascii() && str::from_utf8(word).is_err() {
        bail!("\"{}\" is not UTF-8 text", word.escape_ascii(); "save the file as UTF-8");
    }
    Ok(())
}

/// Words that one thread gathers for a dictionary. While they are few, each is held once.
#[derive(Default)]
pub struct Batch {
    words: Dictionary,
    hashes: Vec<u32>,
}

impl Batch {
    /// The word's place in what [`Dictionary::add_batch`] returns.
    #[inline(always)]
    pub fn add(&mut self, word: &[u8]) -> Result<u32> {
        let (hash, known) = (hash(word), self.hashes.len());
        require_text(word)?;
        let place = if known < FEW_WORDS {
            self.words.make_room(1)?;
            self.words.find_or_add(word, hash)
        } else {
            self.words.push(word)
        };
        if place as usize == known {
            self.hashes.push(hash);
        }
        Ok(place)
    }

    pub fn clear(&mut self) {
        self.words.text.clear();
        self.words.ends.clear();
        self.words.slots.fill(Slot { hash: 0, entry: 0 });
        self.hashes.clear();
    }
}
