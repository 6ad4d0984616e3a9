//! Sorts keys alone in three moves: two splits by position, then each bucket in shared memory.
//!
//! Keys that crowd together overfill their buckets, and take stable passes instead.

use bytemuck::{Pod, Zeroable};

use super::scale::Scale;
use super::{Arrays, Job, Shape, Sorter, carve, crowded};
use crate::device::{ByValue, Module, module};
use crate::error::Result;

static INT32: Module = module!("radix_int32");
static INT64: Module = module!("radix_int64");
static FLOAT32: Module = module!("radix_float32");
static FLOAT64: Module = module!("radix_float64");

// These are as in split.cuh and unstable.cuh.
const COUNTERS: usize = 1024;
const MOST_BINS: usize = COUNTERS - 32;
const SURVEY_THREADS: usize = COUNTERS;
const SURVEY_BYTES: usize = SURVEY_THREADS * 64;
const SURVEY_STATIC_BYTES: usize = 2 << 10;
const SPLIT_THREADS: usize = 1024;
const TILE_BYTES: usize = 64 << 10;
const BUCKET_THREADS: usize = 256;

/// Up to this many buckets, one split is enough.
const ONE_SPLIT: usize = 900;

#[derive(Clone, Copy)]
struct Bucket {
    /// The most keys that a block sorts, and its counters, as in unstable.cuh.
    room: usize,
    bins: usize,
    /// The keys meant for it, which leaves a tenth for chance and for a density that slopes.
    len: usize,
}

impl Bucket {
    fn of(shape: Shape) -> Self {
        let (items, bins_each) = if shape.key_size == 4 { (23, 20) } else { (17, 12) };
        Self { room: items * BUCKET_THREADS, bins: bins_each * BUCKET_THREADS, len: items * BUCKET_THREADS * 9 / 10 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Survey {
    not_low: u64,
    high: u64,
    needs_stability: u32,
    largest_segment: u32,
    buckets: u32,
    tiles: u32,
    largest_bucket: u32,
    arrivals: u32,
}

/// Longer arrays would need a third split.
pub fn takes(shape: Shape) -> bool {
    shape.value_size == 0 && shape.len <= 3 << 30
}

/// The bytes of the survey with the buckets' cursors, and of the segments' cursors, the starts, the segments and the tiles.
pub fn room(shape: Shape) -> [usize; 5] {
    let (buckets, tiles) =
        (shape.len / Bucket::of(shape).len + COUNTERS, shape.len / (TILE_BYTES / shape.key_size) + COUNTERS);
    [size_of::<Survey>() + 4 * buckets, 4 * COUNTERS, 4 * buckets, 20 * COUNTERS, 16 * tiles]
}

/// How many segments there are, and in how many parts the survey counts each. Where shared memory has a counter for
/// every bucket, evenly spread keys need no second count.
fn segments_and_parts(shape: Shape, shared_bytes: usize) -> (usize, usize) {
    let buckets = shape.len.div_ceil(Bucket::of(shape).len);
    if buckets <= ONE_SPLIT {
        return (buckets, 1);
    }
    let segments = buckets.isqrt();
    // An odd number keeps the segments' counters in different banks.
    let parts = buckets.div_ceil(segments) | 1;
    (segments, if 4 * segments * parts + SURVEY_STATIC_BYTES <= shared_bytes { parts } else { 1 })
}

impl<'a> Sorter<'a> {
    pub(super) fn sort_unstably(&mut self, job: Job<'a>) -> Result<Arrays<'a>> {
        let (gpu, order, Shape { len, key_size, .. }) = (self.gpu, job.order, job.shape);
        let module = [[&INT32, &INT64], [&FLOAT32, &FLOAT64]][usize::from(order.dtype.is_float())][key_size / 8];
        let [survey, split, count, place, finish] =
            ["survey", "split", "count", "place", "finish"].map(|name| gpu.kernel(module, name));
        let (bins, each) = segments_and_parts(job.shape, gpu.info.shared_bytes);
        let survey = survey?.with_shared(4 * bins * each)?;
        let (split, count, place) = (split?.with_shared(TILE_BYTES)?, count?, place?);
        let bucket = Bucket::of(job.shape);
        let finish = finish?.with_shared(bucket.room * key_size + 4 * bucket.bins)?;
        let [head, segment_cursors, starts, segments, tiles] = carve(&mut { job.room }, room(job.shape));
        let (findings, cursors) = (head.slice(..size_of::<Survey>()), head.slice(size_of::<Survey>()..));
        let (keys, spare) = (job.items.keys, job.spare.keys);
        let (len32, bins32) = (len as u32, bins as u32);

        let blocks = keys.len().div_ceil(SURVEY_BYTES).min(survey.resident_blocks(SURVEY_THREADS)?);
        let mut survey = |scale: Scale| {
            let (scale, each, bucket_len) = (ByValue(scale), each as u32, bucket.len as u32);
            gpu.stream.fill(head, 0)?;
            // SAFETY: any position is in one of the bins, and there are counters for all of those.
            unsafe {
                survey.launch(
                    blocks,
                    SURVEY_THREADS,
                    &[
                        &keys,
                        &len32,
                        &scale,
                        &bins32,
                        &each,
                        &bucket_len,
                        &findings,
                        &cursors,
                        &segment_cursors,
                        &starts,
                        &segments,
                    ],
                )?;
            }
            self.fetch::<Survey>(findings)
        };
        let mut scale = Scale::whole(order);
        let mut found = survey(scale)?;
        let (low, high) = (!found.not_low, found.high);
        if low == high {
            return Ok(job.items);
        }
        // A segment that the keys only partly cover would overfill some buckets.
        let whole = u64::MAX >> (64 - 8 * key_size);
        if order.dtype.is_float() || whole - (high - low) > whole / (32 * bins as u64) {
            match Scale::between(order, low, high) {
                Some(fitted) if found.needs_stability == 0 => (scale, found) = (fitted, survey(fitted)?),
                _ => return self.sort_stably(job, false),
            }
        }
        if found.largest_segment as usize > MOST_BINS * bucket.len {
            return self.sort_stably(job, false);
        }

        let (scale, no_tiles, ahead) = (ByValue(scale), 0u64, split.blocks_ahead(SPLIT_THREADS, TILE_BYTES)? as u32);
        // SAFETY: the survey counted these keys on this scale, so each has a place of its own.
        unsafe {
            let blocks = keys.len().div_ceil(TILE_BYTES);
            split.launch(
                blocks,
                SPLIT_THREADS,
                &[&keys, &spare, &len32, &scale, &bins32, &no_tiles, &segment_cursors, &ahead],
            )?;
            if found.largest_segment as usize <= bucket.room {
                finish.launch(bins, BUCKET_THREADS, &[&spare, &keys, &starts, &order.flip])?;
                return Ok(job.items);
            }
        }

        let counted = found.largest_bucket > 0;
        if !counted {
            let parts = (found.largest_segment as usize * key_size).div_ceil(8 * SURVEY_BYTES) as u32;
            gpu.stream.fill(cursors, 0)?;
            // SAFETY: `room` allows for each segment rounding its buckets up.
            unsafe {
                count.launch(
                    bins * parts as usize,
                    SURVEY_THREADS,
                    &[&spare, &scale, &bins32, &parts, &segments, &cursors],
                )?
            };
        }
        // SAFETY: the same holds for its tiles.
        unsafe { place.launch(bins, COUNTERS, &[&segments, &findings, &cursors, &starts, &tiles])? };
        let mut crowded = Vec::new();
        if !counted && self.fetch::<Survey>(findings)?.largest_bucket as usize > bucket.room {
            crowded = self.crowded_ranges(starts, found.buckets as usize, bucket.room)?;
            if crowded::are_most_of(&crowded, len) {
                return self.sort_stably(job.swapped(), false);
            }
        }
        // SAFETY: the buckets were counted on this scale, and `finish` leaves alone those that are too long.
        unsafe {
            split.launch(
                found.tiles as usize,
                SPLIT_THREADS,
                &[&spare, &keys, &len32, &scale, &bins32, &tiles, &cursors, &ahead],
            )?;
            finish.launch(found.buckets as usize, BUCKET_THREADS, &[&keys, &keys, &starts, &order.flip])?;
        }
        self.sort_ranges(job, crowded)?;
        Ok(job.items)
    }
}
