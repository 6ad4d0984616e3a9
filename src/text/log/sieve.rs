//! Finds any of hundreds of words, in a time that hardly depends on how many they are.
//!
//! Only every fourth position of the text is looked at. A word of eight bytes or more covers five bytes from such a
//! position wherever it lies, so a table of four five-byte pieces of each word misses none.

const STRIDE: usize = 4;
const PIECE: usize = 5;

/// Positions whose slots are tested with one branch.
const BATCH: usize = 8;

/// The table stays mostly in the first-level cache, and about one slot in sixty is taken.
const SLOTS: usize = 1 << u16::BITS;

/// Bytes from the most to the least common in logs. All others are rarer.
const COMMON: &[u8] = b" 0e1t2aorins3456789:lc.d-p/uNCLIFOmh";

pub struct Sieve {
    /// For each hash, 0, or 1 more than the index of its bucket.
    slots: Box<[u16; SLOTS]>,
    buckets: Vec<Vec<Piece>>,
}

struct Piece {
    bytes: u64,
    word: &'static [u8],
    /// Where in the word it starts.
    offset: usize,
}

impl Sieve {
    pub const SHORTEST_WORD: usize = STRIDE + PIECE - 1;

    pub fn new(words: impl IntoIterator<Item = &'static str>) -> Self {
        let slots = vec![0; SLOTS].try_into().expect("the length is the array's");
        let mut sieve = Self { slots, buckets: Vec::new() };
        for word in words.into_iter().map(str::as_bytes) {
            let start = rarest_window(word);
            for offset in start..start + STRIDE {
                sieve.add(Piece { bytes: piece_at(word, offset), word, offset });
            }
        }
        sieve
    }

    fn add(&mut self, piece: Piece) {
        let slot = &mut self.slots[hash(piece.bytes)];
        if *slot == 0 {
            self.buckets.push(Vec::new());
            *slot = u16::try_from(self.buckets.len()).expect("the words are hundreds");
        }
        self.buckets[usize::from(*slot) - 1].push(piece);
    }

    /// A position inside a word. No word lies wholly before it.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        const LOADED: usize = (BATCH - 1) * STRIDE + size_of::<u64>();
        let mut start = 0;
        while let Some(batch) = text[start..].first_chunk::<LOADED>() {
            let slot = |index: usize| self.slots[hash(piece_at(batch, index * STRIDE))];
            let taken = (0..BATCH).fold(0, |taken, index| taken | u32::from(slot(index) != 0) << index);
            let mut rest = taken;
            while rest != 0 {
                let at = start + rest.trailing_zeros() as usize * STRIDE;
                if self.is_in_word(text, at) {
                    return Some(at);
                }
                rest &= rest - 1;
            }
            start += BATCH * STRIDE;
        }
        (start..text.len()).step_by(STRIDE).find(|&at| self.is_in_word(text, at))
    }

    fn is_in_word(&self, text: &[u8], at: usize) -> bool {
        let bytes = piece_at(text, at);
        let Some(bucket) = usize::from(self.slots[hash(bytes)]).checked_sub(1) else { return false };
        self.buckets[bucket].iter().any(|piece| {
            piece.bytes == bytes && at >= piece.offset && text[at - piece.offset..].starts_with(piece.word)
        })
    }
}

/// The piece at `at` in the top of a number, with zeros for what lies past the end.
#[inline(always)]
fn piece_at(text: &[u8], at: usize) -> u64 {
    let bytes = text[at..].first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; size_of::<u64>()];
        padded[..text.len() - at].copy_from_slice(&text[at..]);
        padded
    });
    u64::from_le_bytes(bytes) << (u64::BITS as usize - 8 * PIECE)
}

#[inline(always)]
fn hash(piece: u64) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    (piece.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - SLOTS.ilog2())) as usize
}

/// Where the stretch of `word` starts that a log is least likely to have elsewhere.
fn rarest_window(word: &[u8]) -> usize {
    let rarity = |byte: &u8| COMMON.iter().position(|common| common == byte).unwrap_or(COMMON.len());
    let windows = word.windows(Sieve::SHORTEST_WORD).enumerate();
    let rarest = windows.max_by_key(|(_, window)| window.iter().map(rarity).sum::<usize>());
    rarest.expect("no word is shorter than SHORTEST_WORD").0
}
