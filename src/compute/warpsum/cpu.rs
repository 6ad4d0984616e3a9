//! Vectorised, threaded sums.

use bytemuck::{Zeroable, cast, cast_slice};

use super::summand::{Sum, Summand, Total};
use super::{GROUP, ROW_BYTES, ROWS, TILE_BYTES};
use crate::data::{DType, Width};
use crate::device::vectorised;
use crate::process::parallel;

/// The tiles that a thread takes at a time; a power of two, so that they form a subtree.
const TILES_IN_TASK: usize = 64;
const TASK_BYTES: usize = TILES_IN_TASK * TILE_BYTES;
/// The most columns that a tile has.
const WIDTH: usize = ROW_BYTES / 4;

pub fn sum<T: Summand>(items: &[T]) -> Total {
    let tasks = items.chunks(TASK_BYTES / size_of::<T>());
    let task_sum = |task: &[T]| {
        vectorised(
            #[inline(always)]
            || if T::DTYPE.is_float() { sum_tiles(task) } else { sum_integers(task) },
        )
    };
    T::Sum::total(parallel::map(tasks, task_sum))
}

pub fn per_warp<T: Summand>(items: &[T], sums: &mut [T::Sum]) {
    let task_len = TASK_BYTES / size_of::<T>();
    parallel::each(items.chunks(task_len).zip(sums.chunks_mut(task_len / GROUP)), |(task, sums)| {
        vectorised(
            #[inline(always)]
            || {
                let (groups, short) = task.as_chunks::<GROUP>();
                for (group, sum) in groups.iter().zip(&mut *sums) {
                    *sum = sum_group(group);
                }
                if let Some(sum) = sums.get_mut(groups.len()) {
                    *sum = sum_group(&padded(short));
                }
            },
        );
    });
}

#[inline(always)]
fn sum_integers<T: Summand>(items: &[T]) -> T::Sum {
    match T::DTYPE.width() {
        Width::Four => items.iter().fold(T::Sum::zeroed(), |sum, item| sum + item.widen()),
        Width::Eight => sum_wide_integers(items),
    }
}

#[inline(always)]
fn sum_wide_integers<T: Summand>(items: &[T]) -> T::Sum {
    // Vectors have no carry between lanes, so the halves of 64-bit items are summed apart.
    // Flipping the sign bit adds 2^63 to a signed item and makes it unsigned.
    let bias = u64::from(T::DTYPE == DType::I64) << 63;
    let (mut low, mut high) = (0u64, 0u64);
    for item in cast_slice::<T, u64>(items) {
        low += item & 0xFFFF_FFFF;
        high += (item ^ bias) >> 32;
    }
    cast((i128::from(high) << 32) + i128::from(low) - i128::from(bias) * items.len() as i128)
}

#[inline(always)]
fn sum_group<T: Summand>(group: &[T; GROUP]) -> T::Sum {
    if T::DTYPE.is_float() { tree(group.map(T::widen), GROUP).canonical() } else { sum_integers(group) }
}

#[inline(always)]
fn sum_tiles<T: Summand>(task: &[T]) -> T::Sum {
    let (tile_len, columns) = (TILE_BYTES / size_of::<T>(), ROW_BYTES / size_of::<T>());
    let mut of_tile = [T::PADDING.widen(); TILES_IN_TASK];
    for (tile, sum) in task.chunks(tile_len).zip(&mut of_tile) {
        let filled: [T; ROWS * WIDTH];
        let tile = if tile.len() == tile_len {
            tile
        } else {
            filled = padded(tile);
            &filled[..tile_len]
        };
        let mut of_column = [T::Sum::zeroed(); WIDTH];
        for (column, sum) in of_column[..columns].iter_mut().enumerate() {
            *sum = tile[column].widen();
            for row in 1..ROWS {
                *sum = *sum + tile[row * columns + column].widen();
            }
        }
        *sum = tree(of_column, columns);
    }
    tree(of_tile, TILES_IN_TASK)
}

/// The tree of the first `len` values, a power of two.
#[inline(always)]
fn tree<S: Sum, const N: usize>(mut values: [S; N], mut len: usize) -> S {
    while len > 1 {
        len /= 2;
        for i in 0..len {
            values[i] = values[2 * i] + values[2 * i + 1];
        }
    }
    values[0]
}

fn padded<T: Summand, const N: usize>(items: &[T]) -> [T; N] {
    let mut padded = [T::PADDING; N];
    padded[..items.len()].copy_from_slice(items);
    padded
}
