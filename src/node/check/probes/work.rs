//! The probes that give a GPU work and look at nothing but the answer.

use super::{Bench, Finding, Grade};
use crate::compute::{hash, matpow, radix, reduce_by_key, warpsum};
use crate::data::{DType, random};
use crate::device::{Buffer, Device, Gpu};
use crate::error::{Context, Error, Result};
use crate::node::bandwidth::{Pattern, Patterns, WORD};
use crate::process::worker::enter;
use crate::sink::Quiet;
use crate::spelling::{Bytes, counted};
use crate::timing::Sampler;

/// Memory is taken in blocks, since what is free need not be in one piece.
const BLOCK_BYTES: usize = 1 << 30;
/// This much of each block is also compared by the CPU, which does not share the GPU's faults.
const SAMPLE_WORDS: usize = 1 << 17;

/// Work grows with the GPU, so that it fills a large one and is quick on a small one.
pub fn scaled(gpu: &Gpu, for_each_multiprocessor: usize) -> usize {
    gpu.info.multiprocessors * for_each_multiprocessor
}

pub fn matrix_side(gpu: &Gpu) -> usize {
    scaled(gpu, 64).next_power_of_two().min(4096)
}

pub fn open(Bench { gpu, .. }: &Bench) -> Result<Finding> {
    let info = &gpu.info;
    Ok(Grade::Pass.because(format!("{} with {} at {}", info.name, Bytes(info.memory_bytes as u128), info.pci_address)))
}

pub fn memory(&Bench { gpu, busy, .. }: &Bench) -> Result<Finding> {
    // Other users may want more memory at any moment.
    let (for_each_multiprocessor, part) = if busy.is_some() { (1 << 20, 8) } else { (32 << 20, 2) };
    hold_patterns(gpu, scaled(gpu, for_each_multiprocessor).min(gpu.free_memory()? / part))
}

pub fn deep_memory(Bench { gpu, .. }: &Bench) -> Result<Finding> {
    hold_patterns(gpu, gpu.free_memory()? / 10 * 9)
}

/// Fills `bytes` of device memory with each pattern in turn, and reads it back.
fn hold_patterns(gpu: &Gpu, bytes: usize) -> Result<Finding> {
    let patterns = Patterns::new(gpu)?;
    let mut blocks: Vec<Buffer<u64>> = Vec::new();
    for start in (0..bytes).step_by(BLOCK_BYTES) {
        enter(format!("allocating memory on gpu:{}", gpu.info.ordinal))?;
        blocks.push(gpu.alloc(BLOCK_BYTES.min(bytes - start) / WORD)?);
    }
    let kinds = [Pattern::solid(0), Pattern::solid(0x5555_5555_5555_5555), Pattern::fresh(), Pattern::fresh()];
    for pattern in kinds.into_iter().flat_map(|pattern| [pattern, pattern.inverse()]) {
        enter(format!("testing the memory of gpu:{}", gpu.info.ordinal))?;
        // All is written before any is read, so that two addresses of one cell show.
        let parts =
            blocks.iter().enumerate().map(|(at, block)| (at, block.span(), pattern.skip(at * BLOCK_BYTES / WORD)));
        parts.clone().try_for_each(|(_, words, pattern)| patterns.queue_write(words, pattern))?;
        for (index, words, pattern) in parts {
            let sample = gpu.download(words.slice(..words.len().min(SAMPLE_WORDS)))?;
            patterns
                .check(words, pattern)
                .and_then(|()| pattern.check(&sample))
                .with_context(|| format!("block {index}"))?;
        }
    }
    let reason = format!("{} held {}", Bytes(bytes as u128), counted(2 * kinds.len(), "pattern"));
    Ok(Grade::Pass.because(reason).figure(0.0, "wrong words").expecting(Some(0)))
}

// Each benchmark compares its result with the CPU's. Its times are not kept, since the GPU may be busy.
const SEED: u64 = 0;

fn once() -> Sampler {
    Sampler::new(Some(1))
}

/// An odd length leaves a ragged end.
fn length(gpu: &Gpu) -> usize {
    scaled(gpu, 16 << 10) + 37
}

fn agreed(work: String) -> Result<Finding> {
    Ok(Grade::Pass.because(format!("{work} agree with the CPU")))
}

pub fn warpsum(Bench { gpu, device, .. }: &Bench) -> Result<Finding> {
    let n = length(gpu);
    for (dtype, per_warp) in [(DType::F32, false), (DType::I32, true)] {
        warpsum::benchmark(device, &warpsum::Benchmark { dtype, n, per_warp, seed: SEED, sampler: once() })?;
    }
    agreed(format!("sums of {n} items"))
}

pub fn radix(Bench { gpu, device, .. }: &Bench) -> Result<Finding> {
    let (n, seed, sampler) = (length(gpu), SEED, once());
    for pairs in [false, true] {
        let (work, distribution) = (radix::Work::Sort { pairs, descending: false }, radix::Distribution::Uniform);
        radix::benchmark(device, &radix::Benchmark { work, dtype: DType::U32, distribution, n, seed, sampler })?;
    }
    agreed(format!("sorts of {n} keys"))
}

pub fn reduce_by_key(Bench { gpu, device, .. }: &Bench) -> Result<Finding> {
    reduce_by_key::benchmark(device, &reduce_by_key::Benchmark::usual(length(gpu), once()))?;
    agreed(format!("sums by key of {} items", length(gpu)))
}

pub fn hash(Bench { gpu, device, .. }: &Bench) -> Result<Finding> {
    let (n, seed, sampler) = (length(gpu), SEED, once());
    let (spec, distribution) = (hash::Spec { mode: hash::Mode::Map, load: 0.5 }, hash::Distribution::Uniform);
    hash::benchmark(device, &hash::Benchmark { spec, dtype: DType::U32, distribution, n, seed, sampler })?;
    agreed(format!("lookups of {n} keys"))
}

pub fn matpow(Bench { device, .. }: &Bench) -> Result<Finding> {
    let power = matpow::Power { side: 50, exponent: 10_000, stochastic: true };
    matpow::benchmark(device, &matpow::Benchmark { power, dtype: DType::F64, seed: SEED }, &once(), &Quiet)?;
    square_exactly::<f64>(device, power.side)?;
    agreed("powers of a matrix".to_owned())
}

/// The benchmark must allow for rounding, which would hide a wrong low bit. Products of small whole numbers are
/// exact, and multiplying both sides by a vector compares them without a second matrix product.
pub fn square_exactly<T: matpow::Real>(device: &Device, side: usize) -> Result<()> {
    let base = random::generate(side * side, |cell| T::nearest((random::mix(cell) % 16) as f64))?;
    let power = matpow::Power { side, exponent: 2, stochastic: false };
    let square = matpow::raise(device, &base, power, None, &Quiet)?.cells;
    let weights: Vec<f64> = (1..=side).map(|weight| weight as f64).collect();
    let whole = square.iter().all(|&cell| cell.into().fract() == 0.0);
    if !whole || matpow::apply(&square, &weights) != matpow::apply(&base, &matpow::apply(&base, &weights)) {
        return Err(Error::no(format!("wrong result: the square of a {side} x {side} matrix is not the CPU's")));
    }
    Ok(())
}
