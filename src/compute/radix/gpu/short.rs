//! Sorts short arrays in one or two launches, with no wait for the host.

use super::tuning::{COMPARE_THREADS, MOST_COMPARED, MOST_MERGED, SLICE_LEN};
use super::{Arrays, Shape, Task, WARP};
use crate::device::{ByValue, Gpu, Module, module};
use crate::error::Result;

static KERNELS: Module = module!("sort_short");

pub fn takes(shape: Shape) -> bool {
    shape.len <= MOST_MERGED * SLICE_LEN
}

pub fn sort<'a>(gpu: &'a Gpu, task: Task<'a>) -> Result<Arrays<'a>> {
    let (len, key_size) = (task.shape.len, task.shape.key_size());
    let slice_len = if len <= MOST_COMPARED { len.next_multiple_of(WARP) } else { SLICE_LEN };
    let rank = |kernel: &str, shared_bytes: usize, threads: usize, from: Arrays, to: Arrays<'a>| {
        let kernel = gpu.kernel(&KERNELS, &format!("{kernel}_{key_size}"))?.with_shared(shared_bytes)?;
        let (route, order) = (ByValue(task.route(from, to)), ByValue(task.key_order()));
        // SAFETY: fewer than `len` items go before any other, so each place is within the arrays.
        unsafe { kernel.launch(len.div_ceil(WARP), threads, &[&route, &(len as u32), &(slice_len as u32), &order])? };
        Ok(to)
    };
    let sorted_slices = rank("compare", slice_len * key_size, COMPARE_THREADS, task.items, task.spare);
    match len.div_ceil(slice_len) {
        1 => sorted_slices,
        slices => rank("merge", 0, slices * WARP, sorted_slices?, task.items),
    }
}
