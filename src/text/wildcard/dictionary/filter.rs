//! Finds the places in a text where one of many grams may start. It never misses one, and seldom invents one.

use super::super::pattern::ones;
use super::super::sieve::prefetch;
use super::super::simd::{CHUNK, Chunk, Comparisons, Sets, Simd, Task};
use super::literal::{CASE, WIDEST_GRAM, gram};

/// How many of a gram's bytes [`Filter::Buckets`] looks at.
const PROBES: usize = 4;
const BUCKETS: usize = u8::BITS as usize;
/// With more grams than this, the buckets let nearly all through.
const MOST_IN_BUCKETS: usize = 256;
/// Hashing every place costs about as much as a false alarm in so many bytes.
const BYTES_PER_ALARM: usize = 32;

/// A table of hashes has this many slots for each gram, within bounds that keep it in the L1 or the L2 cache.
const SLOTS_PER_GRAM: usize = 128;
const FEWEST_SLOTS: usize = 1 << 14;
const MOST_SLOTS: usize = 1 << 21;
/// 2^64 over the golden ratio.
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// A chunk, and enough after it for a gram at its last place.
type Window = [u8; CHUNK + WIDEST_GRAM];

pub enum Filter {
    Buckets(Simd, Buckets),
    Hashes(Hashes),
}

impl Filter {
    /// The quicker one for text like `sample`. `grams` are sorted.
    pub fn new(grams: &[u64], width: usize, sample: &[u8], simd: Option<Simd>) -> Self {
        if let Some(simd) = simd.filter(|_| grams.len() <= MOST_IN_BUCKETS) {
            let (filter, mut false_alarms) = (Self::Buckets(simd, Buckets::new(grams, width)), 0);
            filter.scan(sample, &mut |at| {
                false_alarms += usize::from(grams.binary_search(&gram(&sample[at..], width)).is_err());
                at + 1
            });
            if false_alarms <= sample.len() / BYTES_PER_ALARM {
                return filter;
            }
        }
        Self::Hashes(Hashes::new(grams, width))
    }

    /// Gives `check` each place in turn. It answers with the next place that is of interest.
    pub fn scan(&self, text: &[u8], check: &mut impl FnMut(usize) -> usize) {
        match self {
            Self::Buckets(simd, buckets) => simd.run(ScanBuckets { buckets, text, check }),
            Self::Hashes(hashes) => scan(text, |window| hashes.places(window), check),
        }
    }
}

#[inline(always)]
fn scan(text: &[u8], places: impl Fn(&Window) -> u64, check: &mut impl FnMut(usize) -> usize) {
    let (mut start, mut padded) = (0, [0; _]);
    while let Some(rest) = text.get(start..).filter(|rest| !rest.is_empty()) {
        prefetch(rest);
        let window = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let mut wanted = start;
        for place in ones(places(window)).map(|bit| start + bit) {
            if (wanted..text.len()).contains(&place) {
                wanted = check(place);
            }
        }
        start = wanted.max(start + CHUNK);
    }
}

/// For few grams, as in Hyperscan's Teddy. The grams are dealt into eight buckets, and a place passes if each probed
/// byte could be that of some gram of one bucket.
pub struct Buckets {
    offsets: [usize; PROBES],
    sets: [Sets; PROBES],
}

impl Buckets {
    fn new(grams: &[u64], width: usize) -> Self {
        let offsets = std::array::from_fn(|probe| probe * (width - 1) / (PROBES - 1));
        let mut sets = [Sets::default(); PROBES];
        for (index, gram) in grams.iter().enumerate() {
            // Neighbours share a bucket, as they have the most in common.
            let bucket = 1 << (index * BUCKETS / grams.len());
            for (sets, offset) in sets.iter_mut().zip(offsets) {
                let byte: u8 = gram.to_le_bytes()[offset];
                sets.by_low_half[usize::from(byte & 15)] |= bucket;
                sets.by_high_half[usize::from(byte >> 4)] |= bucket;
                sets.by_high_half[usize::from((byte ^ CASE) >> 4)] |= bucket;
            }
        }
        Self { offsets, sets }
    }
}

struct ScanBuckets<'a, F> {
    buckets: &'a Buckets,
    text: &'a [u8],
    check: &'a mut F,
}

impl<F: FnMut(usize) -> usize> Task for ScanBuckets<'_, F> {
    #[inline(always)]
    fn run(self, cpu: impl Comparisons) {
        fn chunk(window: &Window, offset: usize) -> &Chunk {
            window[offset % WIDEST_GRAM..].first_chunk().expect("a window is that much longer")
        }
        let Buckets { offsets: [a, b, c, d], sets } = *self.buckets;
        scan(
            self.text,
            #[inline(always)]
            |window| cpu.within([chunk(window, a), chunk(window, b), chunk(window, c), chunk(window, d)], &sets),
            self.check,
        );
    }
}

/// For any number of grams: a place passes if some gram has its hash.
pub struct Hashes {
    /// Shifted so far that the bytes after a gram fall out of the product.
    multiplier: u64,
    /// 1 for a gram's hash, and otherwise 0. Their number is a power of two.
    slots: Vec<u8>,
}

impl Hashes {
    fn new(grams: &[u64], width: usize) -> Self {
        let slots = (SLOTS_PER_GRAM * grams.len()).next_power_of_two().clamp(FEWEST_SLOTS, MOST_SLOTS);
        let mut hashes = Self { multiplier: MULTIPLIER << (8 * (WIDEST_GRAM - width)), slots: vec![0; slots] };
        for &gram in grams {
            let slot = hashes.slot(gram);
            hashes.slots[slot] = 1;
        }
        hashes
    }

    #[inline(always)]
    fn slot(&self, gram: u64) -> usize {
        (gram.wrapping_mul(self.multiplier) >> (self.slots.len().leading_zeros() + 1)) as usize
    }

    #[inline(always)]
    fn places(&self, window: &Window) -> u64 {
        let mut places = 0;
        for start in (0..CHUNK).step_by(8) {
            // Eight short chains of additions overlap, where a long one could not.
            let eight = (start..start + 8).rfold(0, |bits, at| {
                // SAFETY: `slot` keeps as many bits as it takes to number the slots.
                2 * bits + u64::from(unsafe { *self.slots.get_unchecked(self.slot(gram(&window[at..], WIDEST_GRAM))) })
            });
            places |= eight << start;
        }
        places
    }
}
