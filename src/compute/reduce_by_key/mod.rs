//! One result for each run of equal consecutive keys.
//!
//! Integer sums are exact. Floats are added as f64, pairwise, in an order that position alone fixes: that of a *tree*
//! over the whole input, from which the values of all other runs are left out. The tree adds neighbours, then
//! neighbouring pairs, and so on. Any aligned piece whose length is a power of two is a subtree, so every device cuts
//! the work as it likes and gets the same bits.

mod bench;
mod cpu;
mod dense;
mod fold;
mod gpu;
mod reference;
mod runs;
mod tally;
#[cfg(test)]
mod tests;
mod tree;
mod tuning;

pub use bench::{Benchmark, benchmark, benchmark_on};
pub use runs::Cells;

use std::borrow::Cow;
use std::fmt::{self, Display};

use bytemuck::Pod;

use super::radix;
use crate::data::{Column, DType, with_column};
use crate::device::{Device, Job};
use crate::error::Result;
use crate::process::require_memory;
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

    fn bytes(&self) -> usize {
        self.keys.len() + self.values.len()
    }

    /// A count's values take no room, and are made up.
    fn typed_values<T: Pod>(&self) -> Cow<'a, [T]> {
        if size_of::<T>() == 0 {
            bytemuck::zeroed_vec(self.len()).into()
        } else {
            bytemuck::cast_slice(self.values).into()
        }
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

/// The same for each distinct key, in order. Keys that stand for text are below `words`.
pub fn reduce_groups(
    device: &Device,
    op: Op,
    keys: Column,
    words: Option<usize>,
    values: Option<Column>,
) -> Result<(Cells, Cells)> {
    let input = Input::new(op, &keys, values.as_ref());
    if let (Device::Cpu, Some(words)) = (device, words)
        && tally::suits(&input, words)
    {
        return Ok(tally::reduce(&input, words)?.finish());
    }
    let (keys, values) = group(device, keys, words, values)?;
    reduce(device, op, &keys, values.as_ref())
}

/// Puts the pairs in key order. Equal keys keep theirs, which fixes the order of additions.
fn group(
    device: &Device,
    keys: Column,
    words: Option<usize>,
    values: Option<Column>,
) -> Result<(Column, Option<Column>)> {
    let copies = keys.bytes().len() + values.as_ref().map_or(0, |values| values.bytes().len());
    require_memory(copies as u128, format_args!("grouping {} keys", keys.len()))?;
    if let (Device::Cpu, Column::U32(ids), Some(words @ ..=dense::MOST_KEYS)) = (device, &keys, words) {
        return Ok(dense::group(ids, words, values.as_ref()));
    }
    let Some(values) = values else { return Ok((sorted::<u32>(device, keys, &mut [])?, None)) };
    with_column!(values, values => {
        let mut values = values.into_vec()?;
        Ok((sorted(device, keys, &mut values)?, Some(values.into())))
    })
}

fn sorted<V: Pod>(device: &Device, keys: Column, values: &mut [V]) -> Result<Column> {
    with_column!(keys, keys => {
        let mut keys = keys.into_vec()?;
        radix::sort(device, &mut keys, values, false, &()).map(|()| keys.into())
    })
}

/// A core reduces about as fast as the link carries, so `auto` leaves files on the CPU unless they are grouped.
pub fn job(keys: &Column, values: Option<&Column>, grouped: bool) -> Job {
    let value_size = values.map_or(0, |values| values.dtype().size());
    let shape = radix::Shape { len: keys.len(), key_width: keys.dtype().width(), value_size };
    let sort = radix::sort_job(radix::Shape { len: if grouped { shape.len } else { 0 }, ..shape });
    Job {
        cpu_seconds: sort.cpu_seconds + shape.bytes() as f64 / 8e9,
        link_bytes: sort.link_bytes + shape.bytes(),
        device_bytes: sort.device_bytes.max(80 * gpu::PART_ITEMS as u128),
    }
}
