//! Sorts short arrays in one or two launches, with no wait for the host.

use super::finish::{Finisher, Ties};
use super::tuning::{COMPARE_THREADS, MOST_COMPARED, MOST_MERGED};
use super::{Arrays, Shape, Task};
use crate::device::{ByValue, Gpu, Module, module};
use crate::error::Result;

static KERNELS: Module = module!("sort_short");

const WARP: usize = 32;

pub fn takes(shape: Shape) -> bool {
    shape.len <= MOST_MERGED * shape.bucket_room()
}

pub fn sort<'a>(gpu: &'a Gpu, task: Task<'a>) -> Result<Arrays<'a>> {
    let len = task.shape.len;
    let rank_into_spare = |kernel: &str, blocks: usize, threads: usize| {
        let kernel = gpu.kernel(&KERNELS, &format!("{kernel}_{}", task.shape.key_size()))?;
        let (route, order) = (ByValue(task.route(task.items, task.spare)), ByValue(task.key_order()));
        // SAFETY: fewer than `len` items go before any other, so each place is within the arrays.
        unsafe { kernel.launch(blocks, threads, &[&route, &(len as u32), &order]) }.map(|()| task.spare)
    };
    if len <= MOST_COMPARED {
        return rank_into_spare("compare", len.div_ceil(COMPARE_THREADS / WARP), COMPARE_THREADS);
    }
    // Nothing counts the floats here, so nothing shows that equal ones look alike.
    let ties = if task.shape.value_size > 0 || task.order.dtype.is_float() { Ties::Kept } else { Ties::alike() };
    let slices = len.div_ceil(task.shape.bucket_room());
    Finisher::new(gpu, task, ties)?.sort_slices(slices)?;
    if slices == 1 { Ok(task.items) } else { rank_into_spare("merge", len.div_ceil(WARP), slices * WARP) }
}
