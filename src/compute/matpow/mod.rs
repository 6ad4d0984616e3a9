//! Powers of a square matrix, by repeated squaring.

mod bench;
mod cpu;
mod cublas;
mod drift;
mod gpu;
#[cfg(test)]
mod tests;
mod tuning;

pub use bench::{Benchmark, benchmark};
pub use cpu::{apply, raise as raise_on_cpu};
pub use gpu::{Plan, Staging};

use std::fmt::{self, Display};

use rayon::prelude::*;

use crate::data::Element;
use crate::device::{Device, Job};
use crate::error::{Error, Result, bail};
use crate::process::require_memory;
use crate::sink::{Sink, Unit};
use crate::spelling::Float;

/// How far from 1 a row of a stochastic matrix may sum: enough for cells typed with six decimals.
const ROW_SUM_SLACK: f64 = 1e-5;
/// What one CPU thread does in f64.
const FLOPS_A_SECOND: f64 = 40e9;

/// `f32` or `f64`.
pub trait Real: Element + Into<f64> {
    const EPSILON: f64;

    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;

    fn nearest(value: f64) -> Self {
        value
    }
}

/// Which power, of how large a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Power {
    pub side: usize,
    pub exponent: u64,
    /// Rescale the rows to sum to 1 after every product. Otherwise each squaring doubles their drift.
    pub stochastic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Square,
    TimesBase,
}

impl Power {
    /// The products that take the matrix to its power, from the exponent's highest bit down.
    fn steps(self) -> impl Iterator<Item = Step> {
        (0..self.exponent.max(1).ilog2()).rev().flat_map(move |bit| {
            std::iter::once(Step::Square).chain((self.exponent >> bit & 1 == 1).then_some(Step::TimesBase))
        })
    }

    pub fn products(self) -> usize {
        self.steps().count()
    }

    pub fn flops(self) -> f64 {
        2.0 * (self.side as f64).powi(3) * self.products() as f64
    }

    fn matrix_bytes<T>(self) -> u128 {
        (self.side as u128).pow(2).saturating_mul(size_of::<T>() as u128).min(u128::MAX >> 8)
    }

    /// Refuses at once if the host cannot hold so many `matrices` of this side.
    pub fn require_memory<T>(self, matrices: u128) -> Result<()> {
        require_memory(matrices * self.matrix_bytes::<T>(), format_args!("a power of a {0} x {0} matrix", self.side))
    }

    /// Whether multiplying a vector again and again is less work for a CPU than squaring.
    fn suits_stepping(self) -> bool {
        self.exponent <= self.side as u64 / 8
    }

    /// What `--device auto` goes by.
    pub fn job<T>(self, times_vector: bool) -> Job {
        let bytes = self.matrix_bytes::<T>();
        let cpu_seconds = if times_vector && self.suits_stepping() {
            self.exponent as f64 * bytes as f64 / 5e9
        } else {
            self.flops() * size_of::<T>() as f64 / 8.0 / FLOPS_A_SECOND
        };
        Job { cpu_seconds, link_bytes: 2 * bytes, device_bytes: 3 * bytes }
    }
}

/// What multiplied the matrices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Gemm,
    /// No matrices were multiplied: only vectors, or nothing.
    Direct,
    Fused,
    Cublas,
    Tiled,
}

impl Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["gemm", "direct", "fused", "cublas", "tiled"][*self as usize])
    }
}

pub struct Raised<T> {
    /// The power, row after row, or its product with the vector.
    pub cells: Vec<T>,
    pub engine: Engine,
}

/// Checks that `cells` are the chances of a Markov chain, and makes each row sum to 1 as nearly as can be.
pub fn make_stochastic<T: Real>(cells: &mut [T], n: usize) -> Result<()> {
    let is_chance = |cell: f64| cell >= 0.0;
    if let Some(at) = cells.par_iter().position_first(|&cell| !is_chance(cell.into())) {
        let (row, column) = (at / n + 1, at % n + 1);
        bail!(
            "the matrix is not stochastic: row {row}, column {column} is {:?}", cells[at];
            "every cell must be a probability; or leave out --stochastic"
        );
    }
    let is_one = |sum: f64| (sum - 1.0).abs() <= ROW_SUM_SLACK;
    if let Some(row) = cells.par_chunks(n).position_first(|row| !is_one(cpu::row_sum(row))) {
        let sum = Float(cpu::row_sum(&cells[row * n..][..n]));
        let transposed = (0..n).all(|column| is_one(cells[column..].iter().step_by(n).map(|&cell| cell.into()).sum()));
        let hint = if transposed {
            "its columns sum to 1: transpose it".to_owned()
        } else {
            format!("each row must sum to 1 within {}; or leave out --stochastic", Float(ROW_SUM_SLACK))
        };
        return Err(Error::new(format!("the matrix is not stochastic: row {} sums to {sum}", row + 1)).hint(hint));
    }
    cpu::normalise_rows(cells, n);
    Ok(())
}

/// What a power is multiplied with.
#[derive(Clone, Copy)]
pub enum Vector<'a, T> {
    /// From the right.
    Column(&'a [T]),
    /// From the left, as a Markov chain's distribution is.
    Row(&'a [T]),
}

/// The power of `base`, which is row after row, or the power's product with `vector`.
pub fn raise<T: Real>(
    device: &Device,
    base: &[T],
    power: Power,
    vector: Option<Vector<T>>,
    sink: &dyn Sink,
) -> Result<Raised<T>> {
    let apply = if let Some(Vector::Row(_)) = vector { cpu::apply_to_row } else { apply };
    let vector = vector.map(|(Vector::Column(items) | Vector::Row(items))| items);
    let raise_matrix = || -> Result<Raised<T>> {
        let raised = raise_matrix(device, base, power, sink)?;
        if !power.stochastic
            && let Some(warning) = drift::warning(base, &raised.cells, power.side)
        {
            sink.warn(&warning);
        }
        Ok(raised)
    };
    let narrow = |items: Vec<f64>| items.into_iter().map(T::nearest).collect();
    let wide = vector.map(|items| items.iter().map(|&item| item.into()).collect::<Vec<f64>>());
    let raised = match wide {
        Some(items) if power.exponent == 0 || power.suits_stepping() && matches!(device, Device::Cpu) => {
            let stepped = (0..power.exponent).fold(items, |items, _| apply(base, &items));
            Raised { cells: narrow(stepped), engine: Engine::Direct }
        }
        Some(items) => {
            let raised = raise_matrix()?;
            Raised { cells: narrow(apply(&raised.cells, &items)), ..raised }
        }
        None => raise_matrix()?,
    };
    let finite = |cells: &[T]| cells.par_iter().with_min_len(1 << 16).all(|&cell| cell.into().is_finite());
    if !finite(&raised.cells) {
        sink.warn(&if finite(base) && vector.is_none_or(finite) {
            format!("overflow: the power outgrew {}, so the answer holds infinities or NaNs", T::DTYPE)
        } else {
            "the input holds infinities or NaNs, and so does the answer".to_owned()
        });
    }
    Ok(raised)
}

fn raise_matrix<T: Real>(device: &Device, base: &[T], power: Power, sink: &dyn Sink) -> Result<Raised<T>> {
    Ok(match device {
        _ if power.exponent == 0 => {
            power.require_memory::<T>(1)?;
            let mut cells = bytemuck::zeroed_vec(base.len());
            cells.iter_mut().step_by(power.side + 1).for_each(|cell| *cell = T::nearest(1.0));
            Raised { cells, engine: Engine::Direct }
        }
        Device::Cpu => {
            let progress = sink.progress("multiplying", power.products() as u64, Unit::Steps);
            Raised { cells: cpu::raise(base, power, &*progress)?, engine: Engine::Gemm }
        }
        Device::Gpu(gpu) => {
            let plan = Plan::new(gpu, power, sink)?;
            Raised { cells: plan.raise(base)?, engine: plan.engine() }
        }
    })
}
