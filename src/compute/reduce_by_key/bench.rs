//! Times reductions. Every row is checked: against the recipe of seeded data, or else against the plain reference.

use super::runs::Runs;
use super::{Input, Op, cpu, gpu, reference};
use crate::data::{Column, DType, random, with_dtype};
use crate::device::{Device, Gpu};
use crate::error::{Error, Result, bail};
use crate::process::{parallel, require_memory};
use crate::report::Measurement;
use crate::spelling::Float;
use crate::timing::{GpuTimer, Sampler, Stats, timed};

/// Items that a thread generates or checks at once.
const CHUNK: usize = 1 << 16;

/// Keys from 0 that rise by one with probability 1 / `run_length`, and values from 0 to 24.
#[derive(Clone, Copy)]
pub struct Benchmark {
    pub op: Op,
    /// An integer type.
    pub key_dtype: DType,
    pub dtype: DType,
    pub n: usize,
    /// 1 or more.
    pub run_length: usize,
    pub seed: u64,
    pub sampler: Sampler,
}

impl Benchmark {
    /// Sums of i32, in runs of 512 on average.
    pub fn usual(n: usize, sampler: Sampler) -> Self {
        Self { op: Op::Sum, key_dtype: DType::I32, dtype: DType::I32, n, run_length: 512, seed: 0, sampler }
    }
}

/// The number of runs, and the measurement.
pub fn benchmark(device: &Device, spec: &Benchmark) -> Result<(usize, Measurement)> {
    let &Benchmark { op, key_dtype, dtype, n, run_length, sampler, .. } = spec;
    if key_dtype.is_float() {
        bail!("keys cannot be of type {key_dtype}"; "use --key-dtype i32, u32, i64 or u64");
    }
    let input_bytes = n as u128 * (key_dtype.size() + if op == Op::Count { 0 } else { dtype.size() }) as u128;
    let job = format!("a benchmark of {n} items");
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(input_bytes, &job)?;
    }
    require_memory(input_bytes, &job)?;

    let recipe = Recipe::new(spec);
    let keys = recipe.keys()?;
    let values = (op != Op::Count).then(|| recipe.values()).transpose()?;
    let input = Input::new(op, &keys, values.as_ref());
    let right = cpu::reduce(&input)?;
    recipe.check(&right)?;
    let measurement = measure(device, op, &input, &right, &sampler)?;
    Ok((recipe.runs, measurement.param("dtype", dtype.name()).param("run_length", run_length)))
}

/// The same for the user's own keys and values.
pub fn benchmark_on(
    device: &Device,
    op: Op,
    keys: &Column,
    values: Option<&Column>,
    sampler: &Sampler,
) -> Result<(usize, Measurement)> {
    let input = Input::new(op, keys, values);
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(input.bytes() as u128, format_args!("a benchmark of {} items", input.len()))?;
    }
    let right = reference::reduce(&input)?;
    let mut measurement = measure(device, op, &input, &right, sampler)?;
    if let Some(values) = values {
        measurement = measurement.param("dtype", values.dtype().name());
    }
    Ok((right.keys.len(), measurement))
}

/// Times the reduction of `input`, whose answer must be `right` bit for bit.
fn measure(device: &Device, op: Op, input: &Input, right: &Runs, sampler: &Sampler) -> Result<Measurement> {
    let time = |job: &dyn Fn() -> Result<Runs>| {
        let (runs, us) = timed(job)?;
        compare(&runs, right).map(|()| us)
    };
    let on_cpu = || time(&|| cpu::reduce(input));
    let (stats, beside) = match device {
        Device::Cpu => (sampler.sample(on_cpu)?, None),
        Device::Gpu(gpu) => {
            let (stats, runs) = time_resident(gpu, input, right.keys.len(), sampler)?;
            compare(&runs, right)?;
            drop(runs);
            let with_copies = Sampler::glance(|| time(&|| gpu::reduce(gpu, input, gpu::PART_ITEMS)))?;
            (stats, Some((with_copies, Sampler::glance(on_cpu)?)))
        }
    };
    let bytes = input.bytes() + right.keys.bytes().len() + right.totals[0].bytes().len();
    let mut measurement =
        Measurement::verified("reduce-by-key", input.len() as u64, bytes as u64, &device.hardware(), stats)
            .param("op", op.name())
            .param("keys", input.key_dtype.name());
    (measurement.with_copies_us, measurement.cpu_us) = beside.unzip();
    Ok(measurement)
}

pub(super) fn compare(runs: &Runs, right: &Runs) -> Result<()> {
    if runs == right {
        return Ok(());
    }
    let (rows, right_rows) = (runs.keys.len(), right.keys.len());
    let columns = || runs.totals.iter().zip(&right.totals).chain([(&runs.keys, &right.keys)]);
    let wrong_cell = (0..rows.min(right_rows)).find_map(|row| {
        let (got, expected) = columns().find(|(got, expected)| got.cell(row) != expected.cell(row))?;
        Some(format!("row {row} holds {} in place of {}", Float(got.number(row)), Float(expected.number(row))))
    });
    let fault = wrong_cell.unwrap_or_else(|| format!("there are {rows} runs, not {right_rows}"));
    Err(Error::no(format!("wrong result: {fault}")))
}

/// The samples with the input on the card, and the answer of the last.
fn time_resident(gpu: &Gpu, input: &Input, runs: usize, sampler: &Sampler) -> Result<(Stats, Runs)> {
    let (timer, keys, values) = (GpuTimer::new(gpu)?, gpu.upload(input.keys)?, gpu.upload(input.values)?);
    let reducer = gpu::Reducer::new(gpu, input, input.len(), runs)?;
    let stats = sampler.sample(|| {
        reducer.spoil()?;
        timer.once(|| reducer.queue(keys.span(), values.span()))
    })?;
    Ok((stats, reducer.runs()?))
}

pub(super) struct Recipe<'a> {
    spec: &'a Benchmark,
    /// How many runs start before each chunk.
    started: Vec<usize>,
    runs: usize,
}

impl<'a> Recipe<'a> {
    pub fn new(spec: &'a Benchmark) -> Self {
        let mut recipe = Self { spec, started: Vec::new(), runs: 0 };
        let starts =
            parallel::map(0..spec.n.div_ceil(CHUNK), |chunk| recipe.span(chunk).filter(|&i| recipe.starts(i)).count());
        for count in starts {
            recipe.started.push(recipe.runs);
            recipe.runs += count;
        }
        recipe
    }

    fn span(&self, chunk: usize) -> std::ops::Range<usize> {
        chunk * CHUNK..self.spec.n.min((chunk + 1) * CHUNK)
    }

    #[inline]
    fn starts(&self, position: usize) -> bool {
        position == 0 || random::bits(self.spec.seed, position as u64).is_multiple_of(self.spec.run_length as u64)
    }

    #[inline]
    fn value(&self, position: u64) -> u8 {
        (random::bits(self.spec.seed, !position) % 25) as u8
    }

    pub fn keys(&self) -> Result<Column> {
        let Benchmark { key_dtype, n, .. } = *self.spec;
        if key_dtype.size() == 4 && self.runs > 1 << (31 + u32::from(key_dtype == DType::U32)) {
            bail!("the keys of {} runs do not fit {key_dtype}", self.runs; "add --key-dtype i64");
        }
        Ok(with_dtype!(key_dtype, K => {
            let mut keys: Vec<K> = bytemuck::zeroed_vec(n);
            parallel::each(keys.chunks_mut(CHUNK).enumerate(), |(chunk, keys)| {
                let mut started = self.started[chunk];
                for (key, position) in keys.iter_mut().zip(self.span(chunk)) {
                    started += usize::from(self.starts(position));
                    *key = (started - 1) as K;
                }
            });
            keys.into()
        }))
    }

    pub fn values(&self) -> Result<Column> {
        with_dtype!(self.spec.dtype, T => random::generate(self.spec.n, |at| T::from(self.value(at))).map(Column::from))
    }

    /// Goes by the recipe alone, an item at a time.
    pub fn check(&self, runs: &Runs) -> Result<()> {
        let wrong = |what: String| Err(Error::no(format!("wrong result: {what}")));
        if runs.keys.len() != self.runs {
            return wrong(format!("there are {} runs, not {}", self.runs, runs.keys.len()));
        }
        let fault = parallel::find_first(self.started.len(), &|chunk| {
            let first_row = self.started[chunk];
            self.span(chunk).filter(|&position| self.starts(position)).zip(first_row..).find_map(|(start, row)| {
                let rest = (start + 1..self.spec.n).take_while(|&position| !self.starts(position));
                let values = std::iter::once(start).chain(rest).map(|position| u64::from(self.value(position as u64)));
                let (sum, min, max, count) = values.fold((0, u64::MAX, 0, 0), |(sum, min, max, count), value| {
                    (sum + value, min.min(value), max.max(value), count + 1)
                });
                let expected: &[u64] = match self.spec.op {
                    Op::Sum => &[row as u64, sum],
                    Op::Min => &[row as u64, min],
                    Op::Max => &[row as u64, max],
                    Op::Mean => &[row as u64, sum, count],
                    Op::Count => &[row as u64, count],
                };
                let got = std::iter::once(&runs.keys).chain(&runs.totals).map(|cells| cells.number(row));
                let (got, expected) = got.zip(expected).find(|&(got, &expected)| got != expected as f64)?;
                Some(format!("the row of key {row} holds {} in place of {expected}", Float(got)))
            })
        });
        fault.map_or(Ok(()), wrong)
    }
}
