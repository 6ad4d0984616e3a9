//! Stable sorts: passes from the least significant digit up, over the digits that order anything.
//!
//! Pairs with evenly spread integer keys take passes over the leading digits only, and then each
//! bucket is sorted in shared memory.

use bytemuck::{Pod, Zeroable};

use super::passes::{DIGITS, Passes, Spread};
use super::{Arrays, BUCKET_SHARED_BYTES, Job, Shape, Sorter, carve};
use crate::compute::radix::order::width;
use crate::device::{ByValue, Module, module};
use crate::error::Result;

static KERNELS: Module = module!("radix_pairs");

// These are as in pairs.cu.
const THREADS: usize = 256;
const BUCKET_ROOM: usize = 19 * THREADS;
const BUCKET_BINS: usize = 12 * THREADS;
const PLACE_BITS: u32 = 13;

/// The most pairs meant for a bucket, which leaves room for chance; and the fewest on average that are worth a block.
const BUCKET_LEN: f64 = 4450.0;
const SHORT_BUCKET: usize = 512;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Buckets {
    flip: u64,
    base: u64,
    shift: u32,
    count: u32,
}

/// The bytes of the buckets' starts and of the largest length, which take the place of the passes' counters.
pub fn room(shape: Shape) -> [usize; 2] {
    [4 * (shape.len / SHORT_BUCKET + 1), 4]
}

/// What to subtract from each ordinal, and the shifts of the digits that then order the keys. Small
/// numbers of both signs differ in every digit, but their distances from the least do not.
fn deciding_digits(spread: Spread, is_float: bool) -> (u64, Vec<u32>) {
    // The lowest digit, which has been counted already, stays as it is.
    let base = !spread.not_low & !0xFF;
    let of_distance: Vec<u32> = (0..width(spread.high - base)).step_by(8).collect();
    let differing: Vec<u32> = (0..u64::BITS).step_by(8).filter(|shift| spread.differing >> shift & 0xFF != 0).collect();
    if !is_float && of_distance.len() < differing.len() { (base, of_distance) } else { (0, differing) }
}

/// Takes these passes, unless one was counted already, and returns the job as they leave it.
fn take<'a>(passes: &mut Passes, mut job: Job<'a>, base: u64, shifts: &[u32], counted: Option<u32>) -> Result<Job<'a>> {
    for &shift in shifts {
        if Some(shift) != counted {
            passes.count(job.items, base, shift)?;
        }
        passes.scatter(job.items, job.spare)?;
        job = job.swapped();
    }
    Ok(job)
}

impl<'a> Sorter<'a> {
    /// Takes a pass over every digit, which brings `from` to the job's items by way of its spare arrays.
    pub(super) fn queue_all_passes(&self, from: Arrays<'a>, job: Job<'a>) -> Result<()> {
        let mut passes = Passes::new(self.gpu, job)?;
        take(&mut passes, Job { items: from, ..job }, 0, &[0], None)?;
        let others: Vec<u32> = (8..8 * job.shape.key_size as u32).step_by(8).collect();
        take(&mut passes, job.swapped(), 0, &others, None).map(drop)
    }

    /// Sorts by passes alone, or else by passes and buckets if `may_bucket` and that is quicker.
    pub(super) fn sort_stably(&mut self, job: Job<'a>, may_bucket: bool) -> Result<Arrays<'a>> {
        let mut passes = Passes::new(self.gpu, job)?;
        passes.count(job.items, 0, 0)?;
        let spread = self.fetch::<Spread>(passes.spread())?;
        let (base, shifts) = deciding_digits(spread, job.order.dtype.is_float());
        if may_bucket && let Some((buckets, leading)) = self.plan_buckets(&passes, job, spread, shifts.len())? {
            let job = take(&mut passes, job, buckets.base, &leading, None)?;
            return self.finish_buckets(job, buckets);
        }
        Ok(take(&mut passes, job, base, &shifts, Some(0))?.items)
    }

    /// Buckets that even the densest keys should fit, and the shifts of the digits that lead to
    /// them. None unless that takes at least two passes fewer than `all_passes`.
    fn plan_buckets(
        &mut self,
        passes: &Passes,
        job: Job,
        spread: Spread,
        all_passes: usize,
    ) -> Result<Option<(Buckets, Vec<u32>)>> {
        let (Shape { len, key_size, value_size }, base) = (job.shape, !spread.not_low);
        let range = spread.high - base;
        let plan = |keys_per_ordinal: f64| {
            let shift = ((BUCKET_LEN / keys_per_ordinal) as u64).checked_ilog2()?.min(8 * key_size as u32 - PLACE_BITS);
            let leading: Vec<u32> = (shift..width(range)).step_by(8).collect();
            let pays = leading.len() + 2 <= all_passes && range >> shift < (len / SHORT_BUCKET) as u64;
            pays.then(|| (Buckets { flip: job.order.flip, base, shift, count: (range >> shift) as u32 + 1 }, leading))
        };
        let fits = len <= u32::MAX as usize && self.gpu.info.shared_bytes >= BUCKET_SHARED_BYTES;
        if !fits || value_size == 0 || job.order.dtype.is_float() || plan(len as f64 / range as f64).is_none() {
            return Ok(None);
        }
        let top = width(range).saturating_sub(8);
        passes.sample(job.items, base, top)?;
        let totals = self.fetch::<[u64; DIGITS]>(passes.totals())?;
        let largest_share = totals.into_iter().fold(0, u64::max) as f64 / totals.iter().sum::<u64>() as f64;
        Ok(plan(largest_share * len as f64 / (1u64 << top) as f64))
    }

    fn finish_buckets(&mut self, job: Job<'a>, buckets: Buckets) -> Result<Arrays<'a>> {
        let (gpu, Shape { len, key_size, value_size }, Arrays { keys, values }) = (self.gpu, job.shape, job.items);
        let find = gpu.kernel(&KERNELS, &format!("find_{key_size}"))?;
        let finish = gpu.kernel(&KERNELS, &format!("finish_{key_size}_{value_size}"))?;
        let finish = finish.with_shared(4 * BUCKET_BINS + BUCKET_ROOM * (key_size + value_size))?;
        let [starts, largest] = carve(&mut { job.room }, room(job.shape));
        let (count, buckets) = (buckets.count as usize, ByValue(buckets));
        gpu.stream.fill(largest, 0)?;
        // SAFETY: `room` has a start for each bucket, and `finish` leaves alone those that are too long.
        unsafe {
            find.launch(count.div_ceil(THREADS - 1), THREADS, &[&keys, &(len as u32), &buckets, &starts, &largest])?;
            finish.launch(count, THREADS, &[&keys, &values, &buckets, &starts])?;
        }
        if self.fetch::<u32>(largest)? as usize > BUCKET_ROOM {
            let crowded = self.crowded_ranges(starts, count, BUCKET_ROOM)?;
            self.sort_ranges(job, crowded)?;
        }
        Ok(job.items)
    }
}
