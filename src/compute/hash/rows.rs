//! From columns of pairs and queries to the rows of the answer.

use bytemuck::zeroed_vec;
use rayon::prelude::*;

use super::word::{column, words};
use super::{Answers, Mode, Spec, Word, cpu, gpu};
use crate::data::{Column, DType};
use crate::device::{Device, Job};
use crate::error::Result;
use crate::process::require_memory;

/// A row for each query, in order; in `multi` mode, a row for each value of a key that is there.
pub struct Rows {
    pub keys: Column,
    /// 0 where the key is missing.
    pub values: Column,
    pub found: Vec<bool>,
    pub distinct_keys: usize,
}

/// `values` is None in `compact` mode alone, and `queries` are of the type of `keys`.
pub fn look_up(device: &Device, spec: Spec, keys: &Column, values: Option<&Column>, queries: Column) -> Result<Rows> {
    let run = if is_wide(keys, values) { run::<u64> } else { run::<u32> };
    run(device, spec, keys, values, queries)
}

pub fn job(spec: Spec, keys: &Column, values: Option<&Column>, queries: usize) -> Job {
    /// A cache miss or two for each pair and each query.
    const CPU_SECONDS_EACH: f64 = 30e-9;
    let pairs = keys.len();
    let (word, device_bytes) = match is_wide(keys, values) {
        true => (8, gpu::bytes_for::<u64>(spec, pairs, queries.min(gpu::BATCH))),
        false => (4, gpu::bytes_for::<u32>(spec, pairs, queries.min(gpu::BATCH))),
    };
    let passes = if spec.mode == Mode::Map { 1 } else { 2 };
    Job {
        cpu_seconds: (passes * pairs + queries) as f64 * CPU_SECONDS_EACH,
        link_bytes: 2 * word * (pairs + queries) as u128,
        device_bytes: device_bytes.unwrap_or(u128::MAX),
    }
}

pub fn is_wide(keys: &Column, values: Option<&Column>) -> bool {
    [Some(keys), values].into_iter().flatten().any(|column| column.dtype().size() == 8)
        || keys.len() > u32::MAX as usize
}

fn run<W: Word>(device: &Device, spec: Spec, keys: &Column, values: Option<&Column>, queries: Column) -> Result<Rows> {
    let (key_dtype, value_dtype) = (keys.dtype(), values.map_or(DType::U64, Column::dtype));
    let (keys, values) = (words::<W>(keys)?, values.map(words::<W>).transpose()?.unwrap_or_default());
    let wanted = words::<W>(&queries)?;
    let held = match device {
        Device::Cpu => cpu::Table::<W>::bytes_for(spec, keys.len()),
        Device::Gpu(_) if spec.mode == Mode::Multi => size_of_val(&*values) as u128,
        Device::Gpu(_) => 0,
    };
    let job = format!("a table of {} pairs with {} queries", keys.len(), wanted.len());
    require_memory(held + Answers::<W>::bytes(spec.mode, wanted.len()), &job)?;

    let mut answers = Answers::new(spec.mode, wanted.len());
    let (distinct_keys, grouped) = match device {
        Device::Cpu => {
            let table = cpu::Table::build(spec, &keys, &values);
            table.find(&wanted, &mut answers);
            (table.distinct_keys(), table.grouped)
        }
        Device::Gpu(gpu) => {
            gpu.require_memory(gpu::bytes_for::<W>(spec, keys.len(), wanted.len().min(gpu::BATCH))?, &job)?;
            let table = gpu::build(gpu, spec, &keys, &values)?;
            table.find(&wanted, &mut answers, gpu::BATCH)?;
            (table.distinct_keys(), table.grouped()?)
        }
    };
    let (keys, Answers { values, found, .. }) = if spec.mode == Mode::Multi {
        let (keys, rows) = expand(&wanted, &answers, &grouped)?;
        (column(keys, key_dtype), rows)
    } else {
        drop(wanted);
        (queries, answers)
    };
    let found = found.into_iter().map(|found| found != 0).collect();
    Ok(Rows { keys, values: column(values, value_dtype), found, distinct_keys })
}

/// A key and an answer for each value; a missing key keeps one row.
fn expand<W: Word>(queries: &[W], answers: &Answers<W>, grouped: &[W]) -> Result<(Vec<W>, Answers<W>)> {
    const TASK: usize = 1 << 14;
    let rows_of = |counts: &[W]| counts.iter().map(|count| u128::from(count.bits().max(1))).sum();
    let sizes: Vec<u128> = answers.counts.par_chunks(TASK).map(rows_of).collect();
    let total: u128 = sizes.iter().sum();
    require_memory(total.saturating_mul(2 * size_of::<W>() as u128 + 1), format_args!("an answer of {total} rows"))?;

    let (mut keys, mut rows) = (zeroed_vec(total as usize), Answers::new(Mode::Map, total as usize));
    let mut rest = (&mut keys[..], &mut rows.values[..], &mut rows.found[..]);
    let part = |&size: &u128| {
        let size = size as usize;
        Some((rest.0.split_off_mut(..size)?, rest.1.split_off_mut(..size)?, rest.2.split_off_mut(..size)?))
    };
    let parts: Vec<_> = sizes.iter().map_while(part).collect();
    parts.into_par_iter().zip(queries.par_chunks(TASK)).enumerate().for_each(|(task, (part, queries))| {
        let ((keys, values, found), mut row) = (part, 0);
        for (query, &key) in (task * TASK..).zip(queries) {
            let (start, count) = (answers.values[query].index(), answers.counts[query].index());
            keys[row..][..count.max(1)].fill(key);
            values[row..][..count].copy_from_slice(&grouped[start..][..count]);
            found[row..][..count].fill(1);
            row += count.max(1);
        }
    });
    Ok((keys, rows))
}
