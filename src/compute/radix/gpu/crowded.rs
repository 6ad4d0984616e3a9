//! The buckets that are too long for shared memory, which stable passes sort afterwards.

use std::ops::Range;

use super::{Arrays, Job, Shape, Sorter};
use crate::device::Span;
use crate::error::Result;

/// Starting on a range takes as long as sorting this many more items in one.
const START: usize = 4 << 20;

/// Whether these ranges would cost nearly as much as passes over all `len` items.
pub fn are_most_of(ranges: &[Range<usize>], len: usize) -> bool {
    ranges.iter().map(|range| range.len() + START).sum::<usize>() > len * 2 / 3 + START
}

impl<'a> Sorter<'a> {
    /// Ranges that start on 16 bytes and cover the buckets with more than `room` items. The items
    /// around those end up in their places, so it does no harm to sort them again.
    pub(super) fn crowded_ranges(&self, starts: Span<u8>, buckets: usize, room: usize) -> Result<Vec<Range<usize>>> {
        let starts: Vec<u32> = self.gpu.download(starts.cast().slice(..=buckets))?;
        let buckets = starts.windows(2).map(|bounds| bounds[0] as usize..bounds[1] as usize);
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for bucket in buckets.filter(|bucket| bucket.len() > room) {
            match ranges.last_mut() {
                Some(last) if bucket.start - last.end < START => last.end = bucket.end,
                _ => ranges.push(bucket.start / 4 * 4..bucket.end),
            }
        }
        Ok(ranges)
    }

    /// Sorts each range of the job's items where it is.
    pub(super) fn sort_ranges(&mut self, job: Job<'a>, ranges: Vec<Range<usize>>) -> Result<()> {
        for range in ranges {
            let bytes = |span: Span<'a, u8>, size: usize| span.slice(range.start * size..range.end * size);
            let [items, spare] = [job.items, job.spare].map(|Arrays { keys, values }| Arrays {
                keys: bytes(keys, job.shape.key_size),
                values: bytes(values, job.shape.value_size),
            });
            let shape = Shape { len: range.len(), ..job.shape };
            let sorted = self.sort_stably(Job { shape, items, spare, ..job }, false)?;
            if sorted.keys.address() != items.keys.address() {
                self.gpu.stream.copy(items.keys, sorted.keys)?;
                self.gpu.stream.copy(items.values, sorted.values)?;
            }
        }
        Ok(())
    }
}
