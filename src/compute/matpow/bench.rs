//! The benchmark: a dense Markov chain whose powers have a closed form, so that checking needs no matrix product.

use super::{Engine, Plan, Power, Real, Staging, cpu};
use crate::data::{DType, random};
use crate::device::{Device, Gpu};
use crate::error::{Error, Result, bail};
use crate::process::parallel;
use crate::report::Measurement;
use crate::sink::Sink;
use crate::spelling::Float;
use crate::timing::{GpuTimer, Sampler, Stats, timed};

/// The chance of a jump is kept above this, so that no product of two cells is subnormal in f32.
const RAREST_JUMP: f64 = 1.0 / 16384.0;
/// A check any looser would prove little.
const LOOSEST_CHECK: f64 = 0.05;
/// Beyond this much work, timing the CPU for comparison would hold up a GPU's benchmark.
const MOST_CPU_FLOPS: f64 = 1e11;

#[derive(Clone, Copy, Debug)]
pub struct Benchmark {
    pub power: Power,
    /// `F32` or `F64`.
    pub dtype: DType,
    pub seed: u64,
}

impl Benchmark {
    /// The rate of arithmetic that a measurement of this benchmark stands for.
    pub fn gflop_per_s(&self, measurement: &Measurement) -> f64 {
        self.power.flops() / measurement.stats.median_us.max(1e-3) / 1e3
    }
}

/// Times and verifies one power, and says what multiplied. The measurement's `items` is the side.
pub fn benchmark(
    device: &Device,
    spec: &Benchmark,
    sampler: &Sampler,
    sink: &dyn Sink,
) -> Result<(Engine, Measurement)> {
    if spec.power.side == 0 || spec.power.exponent == 0 {
        bail!("there is nothing to time at a side or a power of 0"; "give --n and --power of 1 or more");
    }
    match spec.dtype {
        DType::F32 => typed::<f32>(device, spec, sampler, sink),
        DType::F64 => typed::<f64>(device, spec, sampler, sink),
        dtype => bail!("a matrix cannot be of type {dtype}"; "use --dtype f64 or --dtype f32"),
    }
}

fn typed<T: Real>(
    device: &Device,
    spec: &Benchmark,
    sampler: &Sampler,
    sink: &dyn Sink,
) -> Result<(Engine, Measurement)> {
    let power = spec.power;
    power.require_memory::<T>(4)?;
    let chain = Chain::new::<T>(power, spec.seed)?;
    let base = chain.matrix::<T>();
    let on_cpu = || {
        let (result, us) = timed(|| cpu::raise(&base, power, &()))?;
        chain.verify(&result).map(|()| us)
    };
    let (engine, stats, with_copies_us, cpu_us) = match device {
        Device::Cpu => (Engine::Gemm, sampler.sample(on_cpu)?, None, None),
        Device::Gpu(gpu) => {
            let (engine, stats, with_copies_us) = on_gpu(gpu, &chain, &base, sampler, sink)?;
            let cpu_us = (power.flops() <= MOST_CPU_FLOPS).then(|| Sampler::glance(on_cpu)).transpose()?;
            (engine, stats, Some(with_copies_us), cpu_us)
        }
    };
    // Arithmetic bounds a power, so its bytes would say nothing.
    let measurement = Measurement::verified("matpow", power.side as u64, 0, &device.hardware(), stats)
        .param("dtype", T::DTYPE.name())
        .param("power", power.exponent)
        .param("stochastic", power.stochastic);
    Ok((engine, Measurement { with_copies_us, cpu_us, ..measurement }))
}

/// What ran, its times with the matrix on the card, and its median from pinned host memory and back.
fn on_gpu<T: Real>(
    gpu: &Gpu,
    chain: &Chain,
    base: &[T],
    sampler: &Sampler,
    sink: &dyn Sink,
) -> Result<(Engine, Stats, f64)> {
    let timer = GpuTimer::new(gpu)?;
    let plan = Plan::new(gpu, chain.power, sink)?;
    chain.verify(&plan.raise(base)?)?;
    let stats = timer.sample(sampler, || plan.queue().map(drop))?;

    let mut staging = Staging::new(gpu, chain.power)?;
    staging.base.copy_from_slice(base);
    // SAFETY: the timer waits for the stream before each sample ends.
    let with_copies = timer.sample(sampler, || unsafe { plan.queue_staged(&mut staging) })?;
    chain.verify(&staging.result)?;
    Ok((plan.engine(), stats, with_copies.median_us))
}

/// Steps from state i to i + 1, round a ring, except that with chance `jump` it lands anywhere.
///
/// Jumps are about as rare as steps are many, so the power has not forgotten its start, and a wrong exponent shows.
pub(super) struct Chain {
    power: Power,
    jump: f64,
    /// Where a jump lands.
    landing: Vec<f64>,
    /// The chance of each state together with at least one jump, from whatever start.
    jumped: Vec<f64>,
    /// The relative error that rounding can explain.
    tolerance: f64,
}

impl Chain {
    pub fn new<T: Real>(power: Power, seed: u64) -> Result<Self> {
        let (n, steps) = (power.side, power.exponent as f64);
        let jump = (1.0 / steps).clamp(RAREST_JUMP, 0.5);
        // Rounding errors grow with the steps, but with rows kept stochastic only with those that the chain remembers.
        let remembered = if power.stochastic { steps.min(1.0 / jump) } else { steps };
        let tolerance = 4.0 * T::EPSILON * (remembered + 4.0 * n as f64 + 16.0);
        if tolerance > LOOSEST_CHECK {
            bail!(
                "at power {} and side {n}, rounding in {} leaves no answer to verify", power.exponent, T::DTYPE;
                "add --stochastic, or lower --power"
            );
        }
        let weights =
            random::generate(n, |state| 0.5 + (random::bits(seed, state) >> 11) as f64 / (1u64 << 53) as f64)?;
        let total: f64 = weights.iter().sum();
        let landing: Vec<f64> = weights.iter().map(|weight| weight / total).collect();

        // The last jump came k, k + n, k + 2n... steps before the end: a geometric series for each k.
        let decay = (-jump).ln_1p();
        let last_jump = |k: usize| {
            let terms = power.exponent.saturating_sub(k as u64).div_ceil(n as u64) as f64;
            jump * (k as f64 * decay).exp() * (terms * n as f64 * decay).exp_m1() / (n as f64 * decay).exp_m1()
        };
        let last_jumps: Vec<f64> = (0..n).map(last_jump).collect();
        let reach = |state: usize| last_jumps.iter().enumerate().map(|(k, p)| p * landing[(state + n - k) % n]).sum();
        let jumped = parallel::map(0..n, reach);
        Ok(Self { power, jump, landing, jumped, tolerance })
    }

    pub fn matrix<T: Real>(&self) -> Vec<T> {
        let n = self.power.side;
        let mut cells = bytemuck::zeroed_vec(n * n);
        parallel::each(cells.chunks_mut(n).enumerate(), |(row, cells)| {
            for (column, (cell, landing)) in cells.iter_mut().zip(&self.landing).enumerate() {
                let stepping = if column == (row + 1) % n { 1.0 - self.jump } else { 0.0 };
                *cell = T::nearest(stepping + self.jump * landing);
            }
        });
        cells
    }

    pub fn verify<T: Real>(&self, result: &[T]) -> Result<()> {
        let Power { side: n, exponent, .. } = self.power;
        let never_jumped = (exponent as f64 * (-self.jump).ln_1p()).exp();
        let wrong = parallel::find_first(n, &|row| {
            let cells = &result[row * n..][..n];
            let stepped_to = (row + (exponent % n as u64) as usize) % n;
            cells.iter().zip(&self.jumped).enumerate().find_map(|(column, (&cell, jumped))| {
                let expected = jumped + if column == stepped_to { never_jumped } else { 0.0 };
                let close = (cell.into() - expected).abs() <= self.tolerance * expected;
                (!close).then(|| format!("row {}, column {} is {cell:?}, not {}", row + 1, column + 1, Float(expected)))
            })
        });
        wrong.map_or(Ok(()), |cell| Err(Error::no(format!("matpow gave a wrong result: {cell}"))))
    }
}
