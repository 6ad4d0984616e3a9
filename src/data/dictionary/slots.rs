//! A hash table of words' numbers, in buckets that are a cache line each and are searched without a branch.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut, zeroed_vec};

use crate::device::prefetch_after;

const WIDTH: usize = 8;

/// A hash that no word has.
pub const EMPTY: u32 = 0;

/// Its slots fill from the first on. Once it is full, words go to the next bucket.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Bucket {
    /// With these the table grows without reading a word.
    hashes: [u32; WIDTH],
    ids: [u32; WIDTH],
}

impl Bucket {
    /// A bit for each slot that is empty or has this hash.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn stops(&self, hash: u32) -> u32 {
        use std::arch::x86_64::*;
        let [low, high]: [__m128i; 2] = bytemuck::cast(self.hashes);
        // SAFETY: every x86-64 has SSE2.
        unsafe {
            let equal = |hashes, wanted: u32| _mm_cmpeq_epi32(hashes, _mm_set1_epi32(wanted as i32));
            let stops =
                |hashes| _mm_movemask_ps(_mm_castsi128_ps(_mm_or_si128(equal(hashes, hash), equal(hashes, EMPTY))));
            (stops(low) | stops(high) << 4) as u32
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    #[inline(always)]
    fn stops(&self, hash: u32) -> u32 {
        self.hashes.iter().rev().fold(0, |stops, &held| stops << 1 | u32::from((held == hash) | (held == EMPTY)))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Slots {
    /// The buckets lie from `first` on. An aligned type would have the allocator clear every page at once.
    memory: Vec<u32>,
    first: usize,
    buckets: usize,
}

/// A slot, counted from the table's first.
pub type Place = usize;

impl Slots {
    /// The slots that a table of so many words has.
    pub fn needed(words: usize) -> usize {
        (words + words / 3 + 1).max(WIDTH).next_power_of_two()
    }

    pub fn bytes(slots: usize) -> usize {
        slots / WIDTH * size_of::<Bucket>()
    }

    pub fn len(&self) -> usize {
        self.buckets * WIDTH
    }

    /// The same words in more slots.
    pub fn grown(&self, slots: usize) -> Self {
        let memory: Vec<u32> = zeroed_vec(Self::bytes(slots + WIDTH) / size_of::<u32>());
        let first = memory.as_ptr().addr().wrapping_neg() % size_of::<Bucket>() / size_of::<u32>();
        let mut grown = Self { memory, first, buckets: slots / WIDTH };
        for bucket in (0..self.buckets).map(|index| self.bucket(index)) {
            for (&hash, &id) in bucket.hashes.iter().zip(&bucket.ids).filter(|&(&hash, _)| hash != EMPTY) {
                grown.add(hash, id);
            }
        }
        grown
    }

    /// For a word that is not here yet.
    pub fn add(&mut self, hash: u32, id: u32) {
        let (free, _) = self.probe(self.home(hash), EMPTY);
        self.set(free, hash, id);
    }

    #[inline(always)]
    pub fn set(&mut self, place: Place, hash: u32, id: u32) {
        let span = self.span(place / WIDTH);
        let bucket: &mut Bucket = &mut cast_slice_mut(&mut self.memory[span])[0];
        (bucket.hashes[place % WIDTH], bucket.ids[place % WIDTH]) = (hash, id);
    }

    /// Where the search for a hash starts. Its high bits choose, so growing the table writes in order.
    #[inline(always)]
    pub fn home(&self, hash: u32) -> Place {
        ((u64::from(hash) * self.buckets as u64) >> 32) as usize * WIDTH
    }

    #[inline(always)]
    pub fn fetch(&self, hash: u32) {
        prefetch_after(self.memory.as_ptr().wrapping_add(self.span(self.home(hash) / WIDTH).start), 0);
    }

    /// The first slot from `from` on that is empty or has this hash, with the number in it.
    #[inline(always)]
    pub fn probe(&self, from: Place, hash: u32) -> (Place, Option<u32>) {
        let (mut index, mut wanted) = (from / WIDTH, u32::MAX << (from % WIDTH));
        loop {
            index &= self.buckets - 1;
            let bucket = self.bucket(index);
            let stops = bucket.stops(hash) & wanted;
            if stops != 0 {
                let slot = stops.trailing_zeros() as usize % WIDTH;
                return (index * WIDTH + slot, (bucket.hashes[slot] != EMPTY).then_some(bucket.ids[slot]));
            }
            (index, wanted) = (index + 1, u32::MAX);
        }
    }

    #[inline(always)]
    fn bucket(&self, index: usize) -> &Bucket {
        &cast_slice(&self.memory[self.span(index)])[0]
    }

    #[inline(always)]
    fn span(&self, index: usize) -> std::ops::Range<usize> {
        let start = self.first + 2 * WIDTH * index;
        start..start + 2 * WIDTH
    }
}
