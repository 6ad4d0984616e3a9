//! How many slices a table has, and in which steps the pairs are split among them.

use super::{MOST_BINS, SLOTS, tile};
use crate::error::{Result, bail};

/// The keys that a slice gets on average, in bytes. build.cu has room for a quarter more.
const SLICE_BYTES: usize = 8192;
/// Below this load, a slice's buckets would outgrow shared memory before its keys.
const SPARSE: f64 = 0.5;
/// [`Plan::spread`] has this many bits after the point.
const FRACTION_BITS: u32 = 16;

#[derive(Clone, Debug)]
pub struct Plan {
    pub pairs: usize,
    /// Into how many parts each level splits each segment of the one before.
    pub bins: Vec<usize>,
    /// The buckets for each key, in fixed point.
    pub spread: u32,
    tile: usize,
}

impl Plan {
    pub fn new<W>(pairs: usize, load: f64) -> Result<Self> {
        let keys_in_slice = (SLICE_BYTES / size_of::<W>()) as f64 * (load / SPARSE).min(1.0);
        let spread = (f64::from(1 << FRACTION_BITS) / (SLOTS as f64 * load)).ceil() as u32;
        let plan = Self { pairs, bins: Vec::new(), spread, tile: tile::<W>() };
        plan.with_slices((pairs as f64 / keys_in_slice).ceil() as usize, MOST_BINS)
    }

    /// The plan to try when a slice was full.
    pub fn grown(self) -> Result<Self> {
        let slices = 2 * self.slices();
        self.with_slices(slices, MOST_BINS)
    }

    /// With at least so many slices, in as few levels as `most_bins` allows.
    pub fn with_slices(mut self, slices: usize, most_bins: usize) -> Result<Self> {
        let mut left = slices.max(2);
        self.bins.clear();
        for levels in (1..=(left - 1).ilog(most_bins) + 1).rev() {
            // Even, so that remainders are, which leaves build.cu a word to mean "empty".
            let enough = |bins: &usize| bins.saturating_pow(levels) >= left;
            let bins = (2..most_bins).step_by(2).find(enough).unwrap_or(most_bins);
            self.bins.push(bins);
            left = left.div_ceil(bins);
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
        (self.pairs.div_ceil(self.tile) + padding) * self.tile
    }

    /// The most buckets that the table can have: each slice may round up.
    pub fn buckets(&self) -> usize {
        ((self.pairs * self.spread as usize) >> FRACTION_BITS) + self.slices()
    }
}
