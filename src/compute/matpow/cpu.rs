//! Matrix powers on the CPU, by the gemm crate.

use gemm::Parallelism;
use rayon::prelude::*;

use super::{Power, Real, Step};
use crate::error::Result;
use crate::process;
use crate::sink::Progress;

/// Cells in a share of the rows that is worth a thread.
const CELLS_A_TASK: usize = 1 << 15;

/// The exponent must not be 0.
pub fn raise<T: Real>(base: &[T], power: Power, progress: &dyn Progress) -> Result<Vec<T>> {
    let n = power.side;
    power.require_memory::<T>(2)?;
    let (mut now, mut next) = (base.to_vec(), bytemuck::zeroed_vec(base.len()));
    for step in power.steps() {
        multiply(&mut next, &now, if step == Step::Square { &now } else { base }, n);
        if power.stochastic {
            normalise_rows(&mut next, n);
        }
        std::mem::swap(&mut now, &mut next);
        progress.advance(1);
    }
    Ok(now)
}

fn multiply<T: Real>(product: &mut [T], left: &[T], right: &[T], n: usize) {
    assert!([product.len(), left.len(), right.len()] == [n * n; 3]);
    let threads = if process::threads() > 1 { Parallelism::Rayon(process::threads()) } else { Parallelism::None };
    let (row, zero, one) = (n as isize, T::nearest(0.0), T::nearest(1.0));
    // SAFETY: each matrix holds n rows of n cells, and the product overlaps neither factor.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            n, n, n,
            product.as_mut_ptr(), 1, row, false,
            left.as_ptr(), 1, row,
            right.as_ptr(), 1, row,
            zero, one, false, false, false, threads,
        );
    };
}

pub fn normalise_rows<T: Real>(cells: &mut [T], n: usize) {
    let normalise = |row: &mut [T]| {
        let sum = row_sum(row);
        row.iter_mut().for_each(|cell| *cell = T::nearest((*cell).into() / sum));
    };
    if cells.len() <= CELLS_A_TASK {
        cells.chunks_mut(n).for_each(normalise);
    } else {
        cells.par_chunks_mut(n).with_min_len(CELLS_A_TASK / n).for_each(normalise);
    }
}

pub fn row_sum<T: Real>(row: &[T]) -> f64 {
    row.iter().map(|&cell| cell.into()).sum()
}

/// The product with a vector, summed as f64.
pub fn apply<T: Real>(cells: &[T], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[T]| row.iter().zip(vector).map(|(&cell, item)| cell.into() * item).sum();
    if cells.len() <= CELLS_A_TASK {
        cells.chunks(vector.len()).map(dot).collect()
    } else {
        cells.par_chunks(vector.len()).with_min_len(CELLS_A_TASK / vector.len()).map(dot).collect()
    }
}

/// The product of a row vector with the matrix, summed as f64.
pub fn apply_to_row<T: Real>(cells: &[T], vector: &[f64]) -> Vec<f64> {
    let (n, mut product) = (vector.len(), vec![0.0; vector.len()]);
    let width = (CELLS_A_TASK / n).max(n.div_ceil(process::threads()));
    product.par_chunks_mut(width).enumerate().for_each(|(task, sums)| {
        for (row, weight) in cells.chunks(n).zip(vector) {
            sums.iter_mut().zip(&row[task * width..]).for_each(|(sum, &cell)| *sum += weight * cell.into());
        }
    });
    product
}
