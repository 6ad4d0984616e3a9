//! The sum of an array, or of every 32 items of it.
//!
//! Integer sums are exact. Floats are added as f64 in an order that position alone fixes:
//!
//! - A *tree* adds neighbours, then neighbouring pairs, and so on; an odd one out moves up as it is.
//!   Any aligned run whose length is a power of two is a subtree, so work splits freely.
//! - A group of 32 is the tree of its items.
//! - For a whole sum the array is cut into tiles of 8 rows of 512 bytes. Each column of a tile is
//!   added from top to bottom, and the sum is the tree of all columns of all tiles.

mod bench;
mod cpu;
mod gpu;
mod pieces;
mod reference;
mod summand;
#[cfg(test)]
mod tests;
mod tuning;

pub use bench::{Benchmark, benchmark};
pub use pieces::{Stats, stats};
pub use summand::{Summand, Total};

use crate::data::{Numbers, with_column};
use crate::device::{Device, Job};
use crate::error::Result;
use crate::process::require_memory;
use tuning::{GROUP, ROW_BYTES, ROWS, TILE_BYTES};

pub fn sum<T: Summand>(device: &Device, items: &[T]) -> Result<Total> {
    match device {
        Device::Cpu => Ok(cpu::sum(items)),
        Device::Gpu(gpu) => gpu::sum(gpu, items, gpu::PART_BYTES),
    }
}

/// The same for a file's numbers, which the CPU widens as it goes.
pub fn sum_numbers(device: &Device, numbers: Numbers) -> Result<Total> {
    match (device, numbers) {
        (Device::Cpu, numbers @ Numbers::InFile(_)) => Ok(pieces::sum(&numbers)),
        (_, numbers) => with_column!(numbers.into_column()?, items => sum(device, &items)),
    }
}

/// One sum for every 32 items; the last group may be short.
pub fn per_warp<T: Summand>(device: &Device, items: &[T]) -> Result<Vec<T::Sum>> {
    let mut sums = group_sums::<T>(items.len())?;
    match device {
        Device::Cpu => cpu::per_warp(items, &mut sums),
        Device::Gpu(gpu) => gpu::per_warp(gpu, items, &mut sums, gpu::PART_BYTES)?,
    }
    Ok(sums)
}

/// One core sums about as fast as the link carries, so `auto` leaves files on the CPU.
pub fn job(bytes: usize) -> Job {
    Job { cpu_seconds: bytes as f64 / 10e9, link_bytes: bytes as u128, device_bytes: 3 * gpu::PART_BYTES as u128 }
}

fn group_sums<T: Summand>(items: usize) -> Result<Vec<T::Sum>> {
    let groups = items.div_ceil(GROUP);
    require_memory(groups as u128 * size_of::<T::Sum>() as u128, format_args!("holding {groups} sums"))?;
    Ok(bytemuck::zeroed_vec(groups))
}
