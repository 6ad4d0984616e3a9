//! From columns of pairs and queries to the rows of the answer.

use bytemuck::zeroed_vec;

use super::word::{column, words};
use super::{Answers, Mode, Spec, Word, cpu, direct, gpu};
use crate::data::{Column, DType, Width};
use crate::device::{Device, Job};
use crate::error::Result;
use crate::process::{parallel, require_memory};

/// A row for each query, in order; in `multi` mode, a row for each value of a key that is there.
pub struct Rows {
    pub keys: Column,
    /// 0 where the key is missing.
    pub values: Column,
    pub found: Vec<bool>,
    pub distinct_keys: usize,
}

impl Rows {
    fn new<W: Word>(keys: Column, answers: Answers<W>, value_dtype: DType, distinct_keys: usize) -> Self {
        let found = answers.found.into_iter().map(|found| found != 0).collect();
        Self { keys, values: column(answers.values, value_dtype), found, distinct_keys }
    }
}

/// `values` is None in `compact` mode alone, and `queries` are of the type of `keys`.
pub fn look_up(device: &Device, spec: Spec, keys: &Column, values: Option<&Column>, queries: Column) -> Result<Rows> {
    if matches!(device, Device::Cpu)
        && let Some(places) = direct::places(spec.mode, keys)
    {
        let run = match (keys.dtype().width(), value_dtype(values).width()) {
            (Width::Four, Width::Four) => run_directly::<u32, u32>,
            (Width::Four, Width::Eight) => run_directly::<u32, u64>,
            (Width::Eight, Width::Four) => run_directly::<u64, u32>,
            (Width::Eight, Width::Eight) => run_directly::<u64, u64>,
        };
        return run(spec.mode, places, keys, values, queries);
    }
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

fn value_dtype(values: Option<&Column>) -> DType {
    values.map_or(DType::U64, Column::dtype)
}

fn run_directly<K: Word, W: Word>(
    mode: Mode,
    places: usize,
    keys: &Column,
    values: Option<&Column>,
    queries: Column,
) -> Result<Rows> {
    let bytes = (places * size_of::<W>() + places / 8) as u128 + Answers::<W>::bytes(mode, queries.len());
    require_memory(bytes, format_args!("a table of {} pairs with {} queries", keys.len(), queries.len()))?;
    let held = values.map(words::<W>).transpose()?.unwrap_or_default();
    let table = direct::Table::build(mode, places, &words::<K>(keys)?, &held);
    let mut answers = Answers::new(mode, queries.len());
    table.find(&words::<K>(&queries)?, &mut answers);
    Ok(Rows::new(queries, answers, value_dtype(values), table.distinct_keys()))
}

fn run<W: Word>(device: &Device, spec: Spec, keys: &Column, values: Option<&Column>, queries: Column) -> Result<Rows> {
    let (key_dtype, value_dtype) = (keys.dtype(), value_dtype(values));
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
    let (keys, answers) = if spec.mode == Mode::Multi {
        let (keys, rows) = expand(&wanted, &answers, &grouped)?;
        (column(keys, key_dtype), rows)
    } else {
        drop(wanted);
        (queries, answers)
    };
    Ok(Rows::new(keys, answers, value_dtype, distinct_keys))
}

/// A key and an answer for each value; a missing key keeps one row.
fn expand<W: Word>(queries: &[W], answers: &Answers<W>, grouped: &[W]) -> Result<(Vec<W>, Answers<W>)> {
    const TASK: usize = 1 << 14;
    let rows_of = |counts: &[W]| counts.iter().map(|count| u128::from(count.bits().max(1))).sum();
    let sizes: Vec<u128> = parallel::map(answers.counts.chunks(TASK), rows_of);
    let total: u128 = sizes.iter().sum();
    require_memory(total.saturating_mul(2 * size_of::<W>() as u128 + 1), format_args!("an answer of {total} rows"))?;

    let (mut keys, mut rows) = (zeroed_vec(total as usize), Answers::new(Mode::Map, total as usize));
    let mut rest = (&mut keys[..], &mut rows.values[..], &mut rows.found[..]);
    let part = |&size: &u128| {
        let size = size as usize;
        Some((rest.0.split_off_mut(..size)?, rest.1.split_off_mut(..size)?, rest.2.split_off_mut(..size)?))
    };
    parallel::each(sizes.iter().map_while(part).zip(queries.chunks(TASK)).enumerate(), |(task, (part, queries))| {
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
