//! Times histograms and sorts of seeded keys, and checks their results.

use bytemuck::cast_slice;
use rayon::prelude::*;

use super::gpu::histogram::Counter;
use super::order::{Order, Word};
use super::verify::{Fingerprint, bits};
use super::{Arrays, Digit, Distribution, Shape, Sorter, histogram, sort};
use crate::data::{DType, Element, random, with_dtype};
use crate::device::{Device, Gpu};
use crate::error::{Error, Result, bail};
use crate::process::require_memory;
use crate::report::Measurement;
use crate::timing::{GpuTimer, Sampler, Stats, timed};

#[derive(Clone, Copy)]
pub enum Work {
    Histogram(Digit),
    /// The values of pairs are positions, as wide as the keys.
    Sort {
        pairs: bool,
        descending: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Benchmark {
    pub work: Work,
    pub dtype: DType,
    pub distribution: Distribution,
    pub n: usize,
    pub seed: u64,
    pub sampler: Sampler,
}

/// The samples; and on a GPU, the time with copies and the time on the CPU.
type Timings = (Stats, Option<(f64, f64)>);

pub fn benchmark(device: &Device, benchmark: &Benchmark) -> Result<Measurement> {
    let &Benchmark { work, dtype, distribution, n, .. } = benchmark;
    let key_bytes = (n as u64).saturating_mul(dtype.size() as u64);
    let measurement = |name, bytes, (stats, beside): Timings| {
        let mut measurement = Measurement::verified(name, n as u64, bytes, &device.hardware(), stats);
        (measurement.with_copies_us, measurement.cpu_us) = beside.unzip();
        measurement.param("dtype", dtype.name()).param("distribution", distribution.to_string())
    };
    match work {
        Work::Histogram(digit) => {
            let timings = with_dtype!(dtype, T => time_histogram::<T>(device, benchmark, digit))?;
            Ok(measurement("radix-histogram", key_bytes, timings).param("k", digit.k).param("bits", digit.bits))
        }
        Work::Sort { pairs, descending } => {
            let timings = match dtype {
                DType::U32 => time_sort::<u32, u32>(device, benchmark, pairs, descending),
                DType::I32 => time_sort::<i32, u32>(device, benchmark, pairs, descending),
                DType::F32 => time_sort::<f32, u32>(device, benchmark, pairs, descending),
                DType::U64 => time_sort::<u64, u64>(device, benchmark, pairs, descending),
                DType::I64 => time_sort::<i64, u64>(device, benchmark, pairs, descending),
                DType::F64 => time_sort::<f64, u64>(device, benchmark, pairs, descending),
            }?;
            let (name, bytes) = if pairs { ("radix-sort-pairs", 4 * key_bytes) } else { ("radix-sort", 2 * key_bytes) };
            let measurement = measurement(name, bytes, timings);
            Ok(if descending { measurement.param("descending", true) } else { measurement })
        }
    }
}

fn time_histogram<T: Element>(device: &Device, benchmark: &Benchmark, digit: Digit) -> Result<Timings> {
    let &Benchmark { distribution, n, seed, sampler, .. } = benchmark;
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(n as u128 * size_of::<T>() as u128, format_args!("a benchmark of {n} keys"))?;
    }
    let keys: Vec<T> = distribution.generate(n, seed)?;
    let expected = count_plainly(&keys, digit);
    let check = |counts: Vec<u64>| match (0..digit.values()).find(|&value| counts[value] != expected[value]) {
        Some(value) => Err(Error::no(format!(
            "wrong result: {} keys have the digit {value}, not {}",
            expected[value], counts[value]
        ))),
        None => Ok(()),
    };
    let from_host =
        |device| timed(|| histogram(device, &keys, digit)).and_then(|(counts, us)| check(counts).map(|()| us));
    let Device::Gpu(gpu) = device else { return Ok((sampler.sample(|| from_host(device))?, None)) };

    let (timer, resident, counter) =
        (GpuTimer::new(gpu)?, gpu.upload(cast_slice(&keys))?, Counter::new(gpu, size_of::<T>(), digit)?);
    let stats = sampler.sample(|| {
        let us =
            timer.once(|| gpu.stream.fill(counter.counts.span(), 0).and_then(|()| counter.queue(resident.span())))?;
        check(gpu.download(counter.counts.span())?).map(|()| us)
    })?;
    Ok((stats, Some((Sampler::glance(|| from_host(device))?, Sampler::glance(|| from_host(&Device::Cpu))?))))
}

pub(super) fn count_plainly<T: Element>(keys: &[T], digit: Digit) -> Vec<u64> {
    let count = |keys: &[T]| {
        let mut counts = vec![0; digit.values()];
        keys.iter().for_each(|&key| counts[digit.of(bits(key))] += 1);
        counts
    };
    let parts: Vec<Vec<u64>> = keys.par_chunks(keys.len() / rayon::current_num_threads() + 1).map(count).collect();
    (0..digit.values()).map(|value| parts.iter().map(|counts| counts[value]).sum()).collect()
}

/// A benchmark's input, and room to sort a copy of it.
struct Trial<T, P> {
    input: Vec<T>,
    fingerprint: Fingerprint,
    descending: bool,
    keys: Vec<T>,
    /// Empty for keys alone.
    positions: Vec<P>,
}

fn time_sort<T: Element, P: Word>(
    device: &Device,
    benchmark: &Benchmark,
    pairs: bool,
    descending: bool,
) -> Result<Timings> {
    let &Benchmark { distribution, n, seed, sampler, .. } = benchmark;
    let shape = if pairs { Shape::of::<T, P>(n) } else { Shape::of::<T, ()>(n) };
    let job = format!("a benchmark of {n} keys");
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(2 * shape.bytes() + shape.scratch_bytes(), &job)?;
    }
    require_memory(Shape::of::<T, ()>(n).bytes() + 2 * shape.bytes(), &job)?;
    if pairs && n.saturating_sub(1) as u64 > P::MAX.into() {
        bail!("the positions of {n} pairs do not fit 32 bits"; "use --dtype u64, i64 or f64");
    }
    let input: Vec<T> = distribution.generate(n, seed)?;
    let positions = random::generate(if pairs { n } else { 0 }, P::truncate)?;
    let fingerprint = Fingerprint::of(&input, &positions);
    let mut trial = Trial { input, fingerprint, descending, keys: bytemuck::zeroed_vec(n), positions };
    let Device::Gpu(gpu) = device else { return Ok((sampler.sample(|| trial.on_host(device))?, None)) };
    let stats = trial.resident(gpu, shape, &sampler)?;
    Ok((stats, Some((Sampler::glance(|| trial.on_host(device))?, Sampler::glance(|| trial.on_host(&Device::Cpu))?))))
}

impl<T: Element, P: Word> Trial<T, P> {
    fn check(&self) -> Result<()> {
        self.fingerprint.check(&self.keys, &self.positions, self.descending)
    }

    /// The microseconds of one sort from host memory to host memory.
    fn on_host(&mut self, device: &Device) -> Result<f64> {
        const PIECE: usize = 1 << 18;
        self.keys
            .par_chunks_mut(PIECE)
            .zip(self.input.par_chunks(PIECE))
            .for_each(|(to, from)| to.copy_from_slice(from));
        self.positions.par_iter_mut().enumerate().for_each(|(at, position)| *position = P::truncate(at as u64));
        let ((), us) = timed(|| sort(device, &mut self.keys, &mut self.positions, self.descending, &()))?;
        self.check().map(|()| us)
    }

    fn resident(&mut self, gpu: &Gpu, shape: Shape, sampler: &Sampler) -> Result<Stats> {
        let (timer, order) = (GpuTimer::new(gpu)?, Order::new(T::DTYPE, self.descending));
        let (given_keys, given_values) =
            (gpu.upload(cast_slice(&self.input))?, gpu.upload(cast_slice(&self.positions))?);
        let (keys, values) = (gpu.alloc(given_keys.len())?, gpu.alloc(given_values.len())?);
        let scratch = gpu.alloc(shape.scratch_bytes() as usize)?;
        let mut sorter = Sorter::new(gpu, scratch.span())?;
        let items = Arrays { keys: keys.span(), values: values.span() };
        let mut sorted = items;
        let stats = sampler.sample(|| {
            // The answer of one sample must not pass for that of the next.
            gpu.stream.fill(scratch.span(), 0xA5)?;
            gpu.stream.copy(items.keys, given_keys.span())?;
            gpu.stream.copy(items.values, given_values.span())?;
            timer.once(|| sorter.sort(items, order).map(|arrays| sorted = arrays))
        })?;
        gpu.read(&mut self.keys, sorted.keys.cast())?;
        gpu.read(&mut self.positions, sorted.values.cast())?;
        self.check().map(|()| stats)
    }
}
