//! Launches the kernels, on arrays that are on the GPU or that stream through it.

use std::cell::Cell;

use super::summand::{Sum, Summand, Total};
use super::tuning::{FAN_IN, GROUP, THREADS, TILE_BYTES, WANTED_BLOCKS, WARPS};
use crate::device::{Buffer, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("warpsum_kernels");

/// The most that one launch takes: 2^31 items of 32 bits, whose sum fits an i64.
const LAUNCH_BYTES: usize = FAN_IN.pow(3) * TILE_BYTES;
/// How much of a host array is on the GPU at a time; a power of two, so that a part is a subtree.
pub const PART_BYTES: usize = 16 << 20;

/// The kernel and scratch for summing an array in parts, each of which is one launch.
pub struct Summer<'a, T: Summand> {
    gpu: &'a Gpu,
    kernel: Kernel<'a>,
    /// A `Letter` from each block.
    of_block: Buffer<[T::Sum; 2]>,
    launches: Cell<u32>,
    of_part: Buffer<T::Sum>,
}

impl<'a, T: Summand> Summer<'a, T> {
    const LAUNCH_LEN: usize = LAUNCH_BYTES / size_of::<T>();

    /// For [`queue`](Self::queue) on an array of `len` items.
    pub fn new(gpu: &'a Gpu, len: usize) -> Result<Self> {
        Self::with_parts(gpu, len.div_ceil(Self::LAUNCH_LEN))
    }

    fn with_parts(gpu: &'a Gpu, parts: usize) -> Result<Self> {
        Ok(Self {
            gpu,
            kernel: gpu.kernel(&KERNELS, &format!("sum_{}", T::DTYPE))?,
            of_block: gpu.zeros(FAN_IN * FAN_IN)?,
            launches: Cell::new(0),
            of_part: gpu.alloc(parts)?,
        })
    }

    pub fn queue(&self, items: Span<T>) -> Result<()> {
        items.chunks(Self::LAUNCH_LEN).enumerate().try_for_each(|(index, part)| self.queue_part(index, part))
    }

    fn queue_part(&self, index: usize, part: Span<T>) -> Result<()> {
        let tiles = part.bytes().div_ceil(TILE_BYTES);
        let tiles_in_block = tiles.div_ceil(WANTED_BLOCKS).next_power_of_two().clamp(WARPS, FAN_IN);
        let total = self.of_part.slice(index..=index);
        self.launches.set(self.launches.get().wrapping_add(1));
        // SAFETY: a part has at most FAN_IN^3 tiles, so `of_block` has room for every block.
        unsafe {
            self.kernel.launch(
                tiles.div_ceil(tiles_in_block) + 1,
                THREADS,
                &[&part, &part.len(), &(tiles_in_block as u32), &self.of_block, &self.launches.get(), &total],
            )
        }
    }

    /// Takes the total and spoils what held it, so that a later run that writes nothing is caught.
    pub fn take_total(&self) -> Result<Total> {
        let parts = self.gpu.download(self.of_part.span())?;
        self.gpu.stream.fill(self.of_part.span(), 0xFF)?;
        Ok(T::Sum::total(parts))
    }
}

pub fn sum<T: Summand>(gpu: &Gpu, items: &[T], part_bytes: usize) -> Result<Total> {
    let part_len = part_bytes / size_of::<T>();
    let summer = Summer::with_parts(gpu, items.len().div_ceil(part_len))?;
    let (mut feed, mut index) = (gpu.feed(items, part_len)?, 0);
    while let Some(part) = feed.next_part()? {
        summer.queue_part(index, part)?;
        index += 1;
    }
    summer.take_total()
}

pub fn queue_per_warp<T: Summand>(gpu: &Gpu, items: Span<T>, sums: Span<T::Sum>) -> Result<()> {
    assert_eq!(sums.len(), items.len().div_ceil(GROUP));
    let kernel = gpu.kernel(&KERNELS, &format!("per_warp_{}", T::DTYPE))?;
    // SAFETY: there is one sum for each group.
    unsafe { kernel.launch(items.bytes().div_ceil(WARPS * TILE_BYTES), THREADS, &[&items, &items.len(), &sums]) }
}

pub fn per_warp<T: Summand>(gpu: &Gpu, items: &[T], sums: &mut [T::Sum], part_bytes: usize) -> Result<()> {
    let part_len = part_bytes / size_of::<T>();
    let room = gpu.alloc(sums.len().min(part_len / GROUP))?;
    let mut feed = gpu.feed(items, part_len)?;
    let mut places = sums.chunks_mut(part_len / GROUP);
    while let (Some(part), Some(place)) = (feed.next_part()?, places.next()) {
        let part_sums = room.slice(..place.len());
        queue_per_warp(gpu, part, part_sums)?;
        gpu.read(place, part_sums)?;
    }
    Ok(())
}
