//! Times sums of seeded data, and checks them against the reference.

use super::summand::{Summand, Total};
use super::{GROUP, cpu, gpu, group_sums, reference};
use crate::data::{DType, random, with_dtype};
use crate::device::{Device, Gpu};
use crate::error::{Error, Result};
use crate::report::Measurement;
use crate::timing::{GpuTimer, Sampler, Stats, timed};

#[derive(Clone, Copy)]
pub struct Benchmark {
    pub dtype: DType,
    pub n: usize,
    pub per_warp: bool,
    pub seed: u64,
    pub sampler: Sampler,
}

/// The sum of the whole array, and the measurement.
pub fn benchmark(device: &Device, benchmark: &Benchmark) -> Result<(Total, Measurement)> {
    with_dtype!(benchmark.dtype, T => run::<T>(device, benchmark))
}

/// The samples; and on a GPU, the time with copies and the time on the CPU.
type Timings = (Stats, Option<(f64, f64)>);

fn run<T: Summand>(
    device: &Device,
    &Benchmark { n, per_warp, seed, sampler, .. }: &Benchmark,
) -> Result<(Total, Measurement)> {
    let groups = if per_warp { n.div_ceil(GROUP) } else { 0 };
    let bytes = n as u128 * size_of::<T>() as u128 + groups as u128 * size_of::<T::Sum>() as u128;
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(bytes, format_args!("a benchmark of {n} items"))?;
    }
    let items: Vec<T> = random::uniform(n, seed)?;
    let total = reference::sum(&items);
    let (stats, beside) = match (device, per_warp) {
        (Device::Cpu, false) => (sampler.wall(|| check(cpu::sum(&items), total))?, None),
        (Device::Gpu(gpu), false) => sum_on_gpu(gpu, &items, total, &sampler)?,
        (Device::Cpu, true) => {
            let mut sums = group_sums::<T>(n)?;
            let stats = sampler.sample(|| time_per_warp_on_cpu(&items, &mut sums))?;
            check_groups(&items, &sums)?;
            (stats, None)
        }
        (Device::Gpu(gpu), true) => per_warp_on_gpu(gpu, &items, &sampler)?,
    };
    let name = if per_warp { "warpsum-per-warp" } else { "warpsum" };
    let mut measurement =
        Measurement::verified(name, n as u64, bytes as u64, &device.hardware(), stats).param("dtype", T::DTYPE.name());
    (measurement.with_copies_us, measurement.cpu_us) = beside.unzip();
    Ok((total, measurement))
}

fn sum_on_gpu<T: Summand>(gpu: &Gpu, items: &[T], expected: Total, sampler: &Sampler) -> Result<Timings> {
    let (timer, resident, summer) = (GpuTimer::new(gpu)?, gpu.upload(items)?, gpu::Summer::new(gpu, items.len())?);
    let stats = sampler.sample(|| {
        let us = timer.once(|| summer.queue(resident.span()))?;
        check(summer.take_total()?, expected).map(|()| us)
    })?;
    let with_copies = Sampler::glance(|| Ok(timed(|| check(gpu::sum(gpu, items, gpu::PART_BYTES)?, expected))?.1))?;
    let on_cpu = Sampler::glance(|| Ok(timed(|| check(cpu::sum(items), expected))?.1))?;
    Ok((stats, Some((with_copies, on_cpu))))
}

fn per_warp_on_gpu<T: Summand>(gpu: &Gpu, items: &[T], sampler: &Sampler) -> Result<Timings> {
    let mut sums = group_sums::<T>(items.len())?;
    let (timer, resident, resident_sums) = (GpuTimer::new(gpu)?, gpu.upload(items)?, gpu.zeros(sums.len())?);
    let stats = timer.sample(sampler, || gpu::queue_per_warp(gpu, resident.span(), resident_sums.span()))?;
    gpu.read(&mut sums, resident_sums.span())?;
    check_groups(items, &sums)?;

    sums.fill(bytemuck::Zeroable::zeroed());
    let with_copies = Sampler::glance(|| Ok(timed(|| gpu::per_warp(gpu, items, &mut sums, gpu::PART_BYTES))?.1))?;
    check_groups(items, &sums)?;

    sums.fill(bytemuck::Zeroable::zeroed());
    let on_cpu = Sampler::glance(|| time_per_warp_on_cpu(items, &mut sums))?;
    check_groups(items, &sums)?;
    Ok((stats, Some((with_copies, on_cpu))))
}

fn time_per_warp_on_cpu<T: Summand>(items: &[T], sums: &mut [T::Sum]) -> Result<f64> {
    let job = || {
        cpu::per_warp(items, sums);
        Ok(())
    };
    Ok(timed(job)?.1)
}

fn check(got: Total, expected: Total) -> Result<()> {
    if got == expected { Ok(()) } else { Err(Error::no(format!("wrong result: the sum is {expected}, not {got}"))) }
}

fn check_groups<T: Summand>(items: &[T], sums: &[T::Sum]) -> Result<()> {
    match reference::first_wrong_group(items, sums) {
        Some(group) => Err(Error::no(format!("wrong result: the sum of group {group} is not {:?}", sums[group]))),
        None => Ok(()),
    }
}
