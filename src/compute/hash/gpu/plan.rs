//! How many slices a table has, and by which route the pairs reach them.

use super::{build_threads, full_tile};
use crate::compute::hash::tuning::{
    AIMED_KEYS, FRACTION_BITS, LONG_TILE_THREAD_BYTES, MOST_BINS, PICKED_KEYS, SCANNED_SLICES, SLOTS, TILE_THREADS,
};
use crate::error::{Result, bail};

/// Below this load, a slice's buckets would outgrow shared memory before its keys.
const SPARSE: f64 = 0.5;
/// Where slices are few, the slowest one sets the time, so a small table has more than it needs: up to
/// `SHARING_SLICES` of at least `FEWEST_KEYS`, and then up to `HALF_FULL_SLICES` that are half as full as usual.
/// On an H100, 256K pairs take 25 µs in 128 slices and 16 in 256; 1M take 49 µs in 512 and 38 in 768.
const SHARING_SLICES: usize = 256;
const FEWEST_KEYS: usize = 128;
const HALF_FULL_SLICES: usize = 768;
/// The last thread of a tile's block also notes the bound that ends the last slice.
const MOST_GATHERED_SLICES: usize = TILE_THREADS * SCANNED_SLICES - 2;
/// Tiles are short while there are no more than this. 256K pairs on an H100: short 16 µs, long 20.
const MOST_SHORT_TILES: usize = 256;

/// How a slice's pairs reach the block that builds it. Each has a `.cu` file of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Picked,
    Gathered { tile: usize },
    Partitioned,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub pairs: usize,
    pub route: Route,
    /// Into how many parts each level splits each segment of the one before. Only a partition has several levels.
    pub bins: Vec<usize>,
    /// In fixed point.
    pub buckets_per_key: u32,
    pub word_bytes: usize,
}

impl Plan {
    pub fn new<W>(pairs: usize, load: f64) -> Result<Self> {
        let word_bytes = size_of::<W>();
        let keys_in_slice = (AIMED_KEYS * build_threads(word_bytes)) as f64 * (load / SPARSE).min(1.0);
        let needed = (pairs as f64 / keys_in_slice).ceil() as usize;
        let buckets_per_key = (f64::from(1 << FRACTION_BITS) / (SLOTS as f64 * load)).ceil() as u32;
        let plan = Self { pairs, route: Route::Partitioned, bins: Vec::new(), buckets_per_key, word_bytes };
        let (sharing, half_full) = ((pairs / FEWEST_KEYS).min(SHARING_SLICES), 2 * needed.min(HALF_FULL_SLICES / 2));
        plan.with_slices(needed.max(sharing).max(half_full))
    }

    /// The plan to try when a slice was full.
    pub fn grown(self) -> Result<Self> {
        let slices = 2 * self.slices();
        self.with_slices(slices)
    }

    /// With at least so many slices, by the quickest route.
    pub fn with_slices(self, slices: usize) -> Result<Self> {
        let (threads, long_tile) = (build_threads(self.word_bytes), self.long_tile());
        let route = if self.pairs <= PICKED_KEYS * threads && slices <= SHARING_SLICES {
            Route::Picked
        } else if self.pairs > threads * long_tile || slices > MOST_GATHERED_SLICES {
            return self.partitioned(slices, MOST_BINS);
        } else if self.pairs <= MOST_SHORT_TILES.min(threads) * TILE_THREADS {
            Route::Gathered { tile: TILE_THREADS }
        } else {
            Route::Gathered { tile: long_tile }
        };
        // Even, so that remainders are, which leaves slice.cuh a word to mean "empty".
        Ok(Self { route, bins: vec![slices.max(1).next_multiple_of(2)], ..self })
    }

    /// With at least so many slices, in as few levels as `most_bins` allows.
    pub fn partitioned(mut self, slices: usize, most_bins: usize) -> Result<Self> {
        let mut left = slices.max(2);
        self.route = Route::Partitioned;
        self.bins.clear();
        for levels in (1..=(left - 1).ilog(most_bins) + 1).rev() {
            let enough = |bins: &usize| bins.saturating_pow(levels) >= left;
            let even_bins = (2..most_bins).step_by(2).find(enough).unwrap_or(most_bins);
            self.bins.push(even_bins);
            left = left.div_ceil(even_bins);
        }
        // Kernels count rows, places and buckets in 32 bits.
        let fits = |count: usize| count < u32::MAX as usize;
        if !(fits(self.pairs) && fits(self.room(self.bins.len().saturating_sub(2))) && fits(self.buckets())) {
            bail!(
                "{} pairs at this load are too many for a table on a GPU, which has under 2^32 rows and buckets", self.pairs;
                "use --device cpu"
            );
        }
        Ok(self)
    }

    pub fn long_tile(&self) -> usize {
        TILE_THREADS * LONG_TILE_THREAD_BYTES / self.word_bytes
    }

    pub fn slices(&self) -> usize {
        self.segments(self.bins.len())
    }

    /// How many segments there are before a level.
    pub fn segments(&self, level: usize) -> usize {
        self.bins[..level].iter().product()
    }

    /// The places that a level writes to. Its segments start at whole tiles, unless they are the slices.
    pub fn room(&self, level: usize) -> usize {
        let padding = if level + 1 == self.bins.len() { 0 } else { self.segments(level + 1) };
        let tile = full_tile(self.word_bytes);
        (self.pairs.div_ceil(tile) + padding) * tile
    }

    /// The most buckets that the table can have: each slice may round up.
    pub fn buckets(&self) -> usize {
        ((self.pairs * self.buckets_per_key as usize) >> FRACTION_BITS) + self.slices()
    }
}
