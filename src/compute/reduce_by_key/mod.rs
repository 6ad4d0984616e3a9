//! One result for each run of equal consecutive keys.
//!
//! Integer sums are exact. Floats are added as f64, in an order that the keys alone fix on each kind of device.

mod bench;
mod cpu;
mod fold;
mod gpu;
mod runs;
#[cfg(test)]
mod tests;

pub use bench::{Benchmark, benchmark};
pub use runs::Cells;

use std::fmt::{self, Display};

use crate::data::{Column, DType, random, with_column};
use crate::device::{Device, Job};
use crate::error::Result;
use fold::Pass;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Sum,
    Min,
    Max,
    Mean,
    Count,
}

impl Op {
    pub const ALL: [Self; 5] = [Self::Sum, Self::Min, Self::Max, Self::Mean, Self::Count];

    pub fn name(self) -> &'static str {
        ["sum", "min", "max", "mean", "count"][self as usize]
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Keys and values as bytes, and what is wanted of them.
struct Input<'a> {
    key_dtype: DType,
    keys: &'a [u8],
    /// Empty for a count.
    values: &'a [u8],
    passes: Vec<Pass>,
}

impl<'a> Input<'a> {
    fn new(op: Op, keys: &'a Column, values: Option<&'a Column>) -> Self {
        let (passes, values) = match (op, values) {
            (Op::Count, _) | (_, None) => (vec![Pass::Count], &[][..]),
            (op, Some(values)) => {
                assert_eq!(keys.len(), values.len());
                let sum = Pass::sum(values.dtype(), keys.len());
                let passes = match op {
                    Op::Min => vec![Pass::Min(values.dtype())],
                    Op::Max => vec![Pass::Max(values.dtype())],
                    Op::Mean => vec![sum, Pass::Count],
                    _ => vec![sum],
                };
                (passes, values.bytes())
            }
        };
        Self { key_dtype: keys.dtype(), keys: keys.bytes(), values, passes }
    }

    fn len(&self) -> usize {
        self.keys.len() / self.key_dtype.size()
    }
}

/// The key and the result of each run. Keys are integers; only a count needs no values.
pub fn reduce(device: &Device, op: Op, keys: &Column, values: Option<&Column>) -> Result<(Cells, Cells)> {
    let input = Input::new(op, keys, values);
    let runs = match device {
        Device::Cpu => cpu::reduce(&input)?,
        Device::Gpu(gpu) => gpu::reduce(gpu, &input, gpu::PART_ITEMS)?,
    };
    Ok(runs.finish())
}

/// A core reduces about as fast as the link carries, so `auto` leaves files on the CPU.
pub fn job(bytes: usize) -> Job {
    Job { cpu_seconds: bytes as f64 / 8e9, link_bytes: bytes as u128, device_bytes: 80 * gpu::PART_ITEMS as u128 }
}

/// Puts the pairs in key order. Equal keys keep theirs, which fixes the order of additions.
pub fn group(keys: Column, values: Option<Column>) -> Result<(Column, Option<Column>)> {
    let mut order = random::generate(keys.len(), |position| position as usize)?;
    with_column!(&keys, keys => order.sort_by(|&a, &b| keys[a].partial_cmp(&keys[b]).expect("keys are integers")));
    let gathered = |column: Column| with_column!(&column, items => random::generate(items.len(), |at| items[order[at as usize]]).map(Column::from));
    Ok((gathered(keys)?, values.map(gathered).transpose()?))
}
