//! Times histograms and sorts of seeded keys, and checks their results.

use bytemuck::{cast_slice, cast_slice_mut};

use super::gpu::histogram::Counter;
use super::order::{Order, Word};
use super::verify::{Fingerprint, bits};
use super::{Arrays, Digit, Distribution, Shape, Sorter, histogram, sort};
use crate::data::{DType, Element, Width, random, with_dtype};
use crate::device::{Device, Gpu, copy_in_parallel};
use crate::error::{Error, Result, bail};
use crate::process::{parallel, require_memory};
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
    let &Benchmark { work, dtype, distribution, n, seed, sampler } = benchmark;
    let describe = |measurement: Measurement| measurement.param("distribution", distribution.to_string());
    match work {
        Work::Histogram(digit) => {
            let timings = with_dtype!(dtype, T => time_histogram::<T>(device, benchmark, digit))?;
            let measurement = measurement("radix-histogram", device, dtype, n, dtype.size(), timings);
            Ok(describe(measurement).param("k", digit.k).param("bits", digit.bits))
        }
        Work::Sort { pairs, descending } => {
            let trial = SortTrial { value_width: pairs.then_some(dtype.width()), descending, sampler };
            trial.require_room(device, dtype, n)?;
            with_dtype!(dtype, T => trial.run(device, &distribution.generate::<T>(n, seed)?)).map(describe)
        }
    }
}

/// `traffic` is the least bytes that the work reads and writes for each of `n` items.
fn measurement(name: &str, device: &Device, dtype: DType, n: usize, traffic: usize, timings: Timings) -> Measurement {
    let (stats, beside) = timings;
    let mut measurement = Measurement::verified(name, n as u64, n as u64 * traffic as u64, &device.hardware(), stats);
    (measurement.with_copies_us, measurement.cpu_us) = beside.unzip();
    measurement.param("dtype", dtype.name())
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
    let parts = parallel::map(keys.chunks(keys.len() / rayon::current_num_threads() + 1), count);
    (0..digit.values()).map(|value| parts.iter().map(|counts| counts[value]).sum()).collect()
}

/// How to time the sort of given keys.
#[derive(Clone, Copy)]
pub struct SortTrial {
    /// Of pairs. Their values are the keys' positions, by which the check sees that equal keys kept their order.
    pub value_width: Option<Width>,
    pub descending: bool,
    pub sampler: Sampler,
}

impl SortTrial {
    pub fn run<T: Element>(self, device: &Device, keys: &[T]) -> Result<Measurement> {
        let timings = match self.value_width {
            None | Some(Width::Four) => self.time::<T, u32>(device, keys),
            Some(Width::Eight) => self.time::<T, u64>(device, keys),
        }?;
        let name = if self.value_width.is_some() { "radix-sort-pairs" } else { "radix-sort" };
        let traffic = 2 * self.shape(T::DTYPE, 1).bytes() as usize;
        let measurement = measurement(name, device, T::DTYPE, keys.len(), traffic, timings);
        Ok(if self.descending { measurement.param("descending", true) } else { measurement })
    }

    pub fn require_room(self, device: &Device, dtype: DType, n: usize) -> Result<()> {
        let (shape, job) = (self.shape(dtype, n), format!("a benchmark of {n} keys"));
        if let Device::Gpu(gpu) = device {
            gpu.require_memory(2 * shape.bytes() + shape.scratch_bytes(), &job)?;
        }
        require_memory(Shape { value_size: 0, ..shape }.bytes() + 2 * shape.bytes(), &job)?;
        if self.value_width == Some(Width::Four) && u32::try_from(n.saturating_sub(1)).is_err() {
            bail!("the positions of {n} pairs do not fit 32 bits"; "use --dtype u64, i64 or f64");
        }
        Ok(())
    }

    fn shape(self, dtype: DType, len: usize) -> Shape {
        Shape { len, key_width: dtype.width(), value_size: self.value_width.map_or(0, |width| width as usize) }
    }

    fn time<T: Element, P: Word>(self, device: &Device, input: &[T]) -> Result<Timings> {
        let (Self { descending, sampler, .. }, n) = (self, input.len());
        let positions = random::generate(if self.value_width.is_some() { n } else { 0 }, P::truncate)?;
        let fingerprint = Fingerprint::of(input, &positions);
        let mut trial = Trial { input, fingerprint, descending, keys: bytemuck::zeroed_vec(n), positions };
        let Device::Gpu(gpu) = device else { return Ok((sampler.sample(|| trial.on_host(device))?, None)) };
        let stats = trial.resident(gpu, self.shape(T::DTYPE, n), &sampler)?;
        let with_copies = Sampler::glance(|| trial.on_host(device))?;
        Ok((stats, Some((with_copies, Sampler::glance(|| trial.on_host(&Device::Cpu))?))))
    }
}

/// A benchmark's input, and room to sort a copy of it.
struct Trial<'a, T, P> {
    input: &'a [T],
    fingerprint: Fingerprint,
    descending: bool,
    keys: Vec<T>,
    /// Empty for keys alone.
    positions: Vec<P>,
}

impl<T: Element, P: Word> Trial<'_, T, P> {
    fn check(&self) -> Result<()> {
        self.fingerprint.check(&self.keys, &self.positions, self.descending)
    }

    /// The microseconds of one sort from host memory to host memory.
    fn on_host(&mut self, device: &Device) -> Result<f64> {
        copy_in_parallel::<u8>(cast_slice_mut(&mut self.keys), cast_slice(self.input));
        parallel::fill(&mut self.positions, |position| P::truncate(position as u64));
        let ((), us) = timed(|| sort(device, &mut self.keys, &mut self.positions, self.descending, &()))?;
        self.check().map(|()| us)
    }

    fn resident(&mut self, gpu: &Gpu, shape: Shape, sampler: &Sampler) -> Result<Stats> {
        let (timer, order) = (GpuTimer::new(gpu)?, Order::new(T::DTYPE, self.descending));
        let (given_keys, given_values) =
            (gpu.upload(cast_slice(self.input))?, gpu.upload(cast_slice(&self.positions))?);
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
