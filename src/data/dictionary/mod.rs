//! Distinct texts, numbered from 0.
//!
//! Millions of words fit no cache, and a lookup then waits for memory twice: for its slot and for the word. So words
//! come in batches, and each of the two is asked for many words at once. Any number of threads may look their batches
//! up together. Only the words that are new are left for one thread to add.

mod slots;
mod words;

use crate::error::{Result, bail};
use crate::process::require_memory;
use slots::{Place, Slots};
use words::{Padded, Record, Word, Words};

/// Words whose memory is asked for together.
pub const AHEAD: usize = 16;

/// More words than this are taken to outgrow the cache.
const CACHED_WORDS: usize = 1 << 13;

/// The number of no word.
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    words: Words,
    /// There are none until a word is added.
    slots: Slots,
}

/// Words that one thread gathers for a dictionary. A run of one word is held once.
#[derive(Default)]
pub struct Batch {
    words: Words,
    /// The last word, if it is short. Reading it back from `words` would wait for its store.
    last: Option<Record>,
    /// These two are empty until the words have been looked up.
    hashes: Vec<u32>,
    numbers: Vec<u32>,
}

impl Batch {
    /// Takes the first `length` bytes of `text`, and returns their place in what [`Dictionary::add_batch`] returns.
    #[inline(always)]
    pub fn add(&mut self, text: &[u8], length: usize) -> Result<u32> {
        let word = Word::new(text, length)?;
        match word {
            Word::Short(record) if self.last == Some(record) => {}
            Word::Long(bytes) if self.words.len() > 0 && self.words.bytes(self.words.len() as u32 - 1) == bytes => {}
            _ => {
                self.last = word.short();
                self.words.push(word);
            }
        }
        Ok(self.words.len() as u32 - 1)
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.last = None;
        self.hashes.clear();
        self.numbers.clear();
    }
}

impl Dictionary {
    /// The words with these numbers, which must be distinct, numbered afresh.
    pub(super) fn picked(&self, ids: &[u32]) -> Self {
        let mut words = self.words.as_roomy();
        let mut later_blocks = ids.chunks(AHEAD).skip(1);
        for block in ids.chunks(AHEAD) {
            self.fetch(later_blocks.next().unwrap_or_default());
            for &id in block {
                words.push(self.words.get(id));
            }
        }
        Self { words, slots: Slots::default() }
    }

    /// The bytes that its words take.
    pub(super) fn size(&self) -> usize {
        self.words.size()
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn word(&self, id: u32) -> &str {
        str::from_utf8(self.bytes(id)).expect("words are checked as they come")
    }

    #[inline(always)]
    pub(super) fn bytes(&self, id: u32) -> &[u8] {
        self.words.bytes(id)
    }

    /// A short word's bytes with what pads them, which is no printable character, and its length.
    #[inline(always)]
    pub(super) fn padded(&self, id: u32) -> Option<(&Padded, usize)> {
        self.words.padded(id)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.word(id))
    }

    /// Brings a few dozen words into the cache.
    #[inline]
    pub(super) fn fetch(&self, ids: &[u32]) {
        if self.len() > CACHED_WORDS {
            self.words.fetch(ids);
        }
    }

    /// The number of `word`; a new word takes the next.
    pub fn intern(&mut self, word: &[u8]) -> Result<u32> {
        let word = Word::new(word, word.len())?;
        self.make_room()?;
        Ok(self.find_or_add(word, word.hash()))
    }

    /// Numbers those words of `batch` that are here already, which spares [`Dictionary::add_batch`] that work.
    pub fn look_up(&self, batch: &mut Batch) {
        let Batch { words, hashes, numbers, .. } = batch;
        hashes.extend((0..words.len() as u32).map(|place| words.get(place).hash()));
        numbers.resize(hashes.len(), UNKNOWN);
        if self.slots.len() == 0 {
            return;
        }
        // Each turn fetches the buckets of one block, guesses the numbers of the block before, and checks a third.
        let length = hashes.len();
        let block = |turn: usize, lag: usize| {
            let edge = |turn: usize| length.min(turn.saturating_sub(lag) * AHEAD);
            edge(turn)..edge(turn + 1)
        };
        for turn in 0..length.div_ceil(AHEAD) + 2 {
            if self.len() > CACHED_WORDS {
                hashes[block(turn, 0)].iter().for_each(|&hash| self.slots.fetch(hash));
            }
            for (number, &hash) in numbers[block(turn, 1)].iter_mut().zip(&hashes[block(turn, 1)]) {
                *number = self.slots.probe(self.slots.home(hash), hash).1.unwrap_or(UNKNOWN);
            }
            self.fetch(&numbers[block(turn, 1)]);
            for place in block(turn, 2) {
                if numbers[place] != UNKNOWN && !self.words.is_same_short(numbers[place], words, place) {
                    numbers[place] = self.find(words.get(place as u32), hashes[place]).unwrap_or(UNKNOWN);
                }
            }
        }
    }

    /// Adds the words of `batch`, and returns their numbers here.
    pub fn add_batch<'a>(&mut self, batch: &'a mut Batch) -> Result<&'a [u32]> {
        if batch.numbers.is_empty() {
            self.look_up(batch);
        }
        let Batch { words, hashes, numbers, .. } = batch;
        if !numbers.contains(&UNKNOWN) {
            return Ok(numbers);
        }
        let unknown: Vec<usize> = (0..numbers.len()).filter(|&place| numbers[place] == UNKNOWN).collect();
        for (index, &place) in unknown.iter().enumerate() {
            self.make_room()?;
            unknown.get(index + AHEAD).inspect(|&&later| self.slots.fetch(hashes[later]));
            numbers[place] = self.find_or_add(words.get(place as u32), hashes[place]);
        }
        Ok(numbers)
    }

    /// Adds the words of `other`, and returns their numbers here.
    pub fn merge(&mut self, other: Self) -> Result<Vec<u32>> {
        let mut batch = Batch { words: other.words, ..Batch::default() };
        self.add_batch(&mut batch)?;
        Ok(batch.numbers)
    }

    /// The word's number, or else the slot that it would take.
    #[inline(always)]
    fn find(&self, word: Word, hash: u32) -> Result<u32, Place> {
        let mut from = self.slots.home(hash);
        loop {
            match self.slots.probe(from, hash) {
                (free, None) => return Err(free),
                (_, Some(id)) if self.words.get(id) == word => return Ok(id),
                (taken, _) => from = taken + 1,
            }
        }
    }

    /// There must be room for one more word.
    #[inline(always)]
    fn find_or_add(&mut self, word: Word, hash: u32) -> u32 {
        self.find(word, hash).unwrap_or_else(|free| {
            let id = self.words.push(word);
            self.slots.set(free, hash, id);
            id
        })
    }

    /// For one more word.
    #[inline(always)]
    fn make_room(&mut self) -> Result<()> {
        let is_full = Slots::needed(self.len() + 1) > self.slots.len() || self.len() == UNKNOWN as usize;
        if is_full { self.grow() } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        if self.len() == UNKNOWN as usize {
            bail!("there are more than {} distinct text keys", self.len(); "use integer keys");
        }
        let (had_slots, slots) = (self.slots.len() > 0, Slots::needed(self.len() + 1));
        if self.len() > CACHED_WORDS {
            // The words may double before the table is full again.
            let bytes = self.size() + Slots::bytes(slots);
            require_memory(bytes as u128, format_args!("holding more than {} distinct text keys", self.len()))?;
        }
        self.slots = self.slots.grown(slots);
        if !had_slots {
            (0..self.len() as u32).for_each(|id| self.slots.add(self.words.get(id).hash(), id));
        }
        Ok(())
    }
}
