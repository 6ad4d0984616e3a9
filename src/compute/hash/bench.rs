//! Times a build, a batch of hits and a batch of misses, and checks every answer.

use serde::Serialize;

use super::workload::{Batch, Distribution, Workload};
use super::{Answers, Mode, Spec, Word, cpu, gpu};
use crate::data::{DType, Width};
use crate::device::{Device, Gpu};
use crate::error::{Error, Result};
use crate::process::require_memory;
use crate::report::Measurement;
use crate::timing::{GpuTimer, Sampler, Stats, timed};

/// With more pairs, the CPU would take many seconds to give the figure that stands beside the GPU's.
const MOST_COMPARED: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Benchmark {
    pub spec: Spec,
    /// Of the keys and the values. Only its width matters.
    pub dtype: DType,
    pub distribution: Distribution,
    pub n: usize,
    pub seed: u64,
    pub sampler: Sampler,
}

/// How large a benchmark's table was.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Footprint {
    pub pairs: usize,
    pub distinct_keys: usize,
    pub slots: usize,
    /// All that is kept for lookups.
    pub table_bytes: usize,
}

/// The measurements are `hash-build`, `hash-hit` and `hash-miss`.
pub fn benchmark(device: &Device, benchmark: &Benchmark) -> Result<(Footprint, Vec<Measurement>)> {
    match benchmark.dtype.width() {
        Width::Four => run::<u32>(device, benchmark),
        Width::Eight => run::<u64>(device, benchmark),
    }
}

/// The data, with the means to check what a table makes of it.
struct Trial<W> {
    spec: Spec,
    workload: Workload<W>,
    keys: Vec<W>,
    values: Vec<W>,
    batches: [(Batch, Vec<W>); 2],
}

fn run<W: Word>(device: &Device, benchmark: &Benchmark) -> Result<(Footprint, Vec<Measurement>)> {
    let &Benchmark { spec, dtype, distribution, n, seed, sampler } = benchmark;
    let workload = Workload::<W>::new(distribution, n, seed)?;
    let job = format!("a benchmark of {n} pairs");
    let (column_bytes, answer_bytes) = (n as u128 * size_of::<W>() as u128, Answers::<W>::bytes(spec.mode, n));
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(gpu::bytes_for::<W>(spec, n, n)?, &job)?;
    }
    let uses_cpu = matches!(device, Device::Cpu) || n <= MOST_COMPARED;
    let table_bytes = if uses_cpu { cpu::Table::<W>::bytes_for(spec, n) } else { 0 };
    require_memory(6 * column_bytes + answer_bytes + table_bytes, &job)?;
    let values = if spec.mode == Mode::Compact { Vec::new() } else { workload.values()? };
    let batches = [(Batch::Hit, workload.queries(Batch::Hit)?), (Batch::Miss, workload.queries(Batch::Miss)?)];
    let trial = Trial { spec, keys: workload.keys()?, values, batches, workload };

    let (footprint, stats, with_copies, on_cpu) = match device {
        Device::Cpu => {
            let (footprint, stats) = trial.on_cpu(|once| sampler.sample(once))?;
            (footprint, stats, Vec::new(), Vec::new())
        }
        Device::Gpu(gpu) => {
            let (footprint, stats) = trial.on_gpu(gpu, &sampler)?;
            let on_cpu = if uses_cpu { trial.on_cpu(|once| Sampler::glance(once))?.1 } else { Vec::new() };
            (footprint, stats, trial.with_copies(gpu)?, on_cpu)
        }
    };
    let built = size_of_val(&trial.keys[..]) + size_of_val(&trial.values[..]) + footprint.table_bytes;
    // A query, its answer, and the one slot that it must see.
    let asked = (3 * column_bytes + answer_bytes) as usize;
    let steps = [("hash-build", built), ("hash-hit", asked), ("hash-miss", asked)];
    let measure = |(step, ((name, bytes), stats)): (usize, ((&str, usize), Stats))| {
        let mut measurement = Measurement::verified(name, n as u64, bytes as u64, &device.hardware(), stats)
            .param("mode", spec.mode.to_string())
            .param("load", spec.load)
            .param("dtype", dtype.name())
            .param("distribution", distribution.to_string());
        measurement.with_copies_us = with_copies.get(step).copied();
        measurement.cpu_us = on_cpu.get(step).copied();
        measurement.table_bytes = Some(footprint.table_bytes as u64);
        measurement
    };
    Ok((footprint, steps.into_iter().zip(stats).enumerate().map(measure).collect()))
}

impl<W: Word> Trial<W> {
    /// Checks that a table holds each key with its values, and nothing else.
    fn check_table(
        &self,
        distinct_keys: usize,
        grouped: &[W],
        find: impl FnOnce(&[W], &mut Answers<W>) -> Result<()>,
    ) -> Result<()> {
        let queries = self.workload.queries(Batch::Every)?;
        if distinct_keys != queries.len() {
            return Err(Error::no(format!("wrong result: the table has {distinct_keys} keys, not {}", queries.len())));
        }
        let mut answers = Answers::new(self.spec.mode, queries.len());
        find(&queries, &mut answers)?;
        self.workload.check(self.spec.mode, Batch::Every, &answers, grouped)
    }

    fn on_cpu<T>(&self, sample: impl Fn(&mut dyn FnMut() -> Result<f64>) -> Result<T>) -> Result<(Footprint, Vec<T>)> {
        let mut table = cpu::Table::build(self.spec, &[], &[]);
        let mut times = vec![sample(&mut || {
            // Freed first, so that two are never held and the time is the build's alone.
            table = cpu::Table::build(self.spec, &[], &[]);
            let (built, us) = timed(|| Ok(cpu::Table::build(self.spec, &self.keys, &self.values)))?;
            table = built;
            Ok(us)
        })?];
        let find = |queries: &[W], answers: &mut Answers<W>| {
            table.find(queries, answers);
            Ok(())
        };
        self.check_table(table.distinct_keys(), &table.grouped, find)?;
        let mut answers = Answers::new(self.spec.mode, self.keys.len());
        for (batch, queries) in &self.batches {
            times.push(sample(&mut || Ok(timed(|| find(queries, &mut answers))?.1))?);
            self.workload.check(self.spec.mode, *batch, &answers, &table.grouped)?;
        }
        let (pairs, distinct_keys) = (self.keys.len(), table.distinct_keys());
        Ok((Footprint { pairs, distinct_keys, slots: table.slots(), table_bytes: table.bytes() }, times))
    }

    fn on_gpu(&self, gpu: &Gpu, sampler: &Sampler) -> Result<(Footprint, Vec<Stats>)> {
        let (timer, pairs, mode) = (GpuTimer::new(gpu)?, self.keys.len(), self.spec.mode);
        let input = gpu::Pairs::upload(gpu, mode, &self.keys, &self.values)?;
        let builder = gpu::Builder::build(gpu, gpu::Plan::new::<W>(pairs, self.spec.load)?, &input)?;
        builder.spoil()?;
        let mut stats = vec![timer.sample(sampler, || builder.queue())?];
        let table = builder.finish()?;
        drop(input);

        let grouped = table.grouped()?;
        let find = |queries: &[W], answers: &mut Answers<W>| table.find(queries, answers, gpu::BATCH);
        self.check_table(table.distinct_keys(), &grouped, find)?;
        let (finder, mut answers) = (gpu::Finder::new(&table, pairs)?, Answers::new(mode, pairs));
        for (batch, queries) in &self.batches {
            gpu.write(finder.queries.span(), queries)?;
            stats.push(timer.sample(sampler, || finder.queue(pairs))?);
            finder.read(&mut answers, 0..pairs)?;
            self.workload.check(mode, *batch, &answers, &grouped)?;
        }
        let distinct_keys = table.distinct_keys();
        Ok((Footprint { pairs, distinct_keys, slots: table.slots(), table_bytes: table.bytes() }, stats))
    }

    /// The times of the path that files take, from host memory and back.
    fn with_copies(&self, gpu: &Gpu) -> Result<Vec<f64>> {
        let build = || gpu::build(gpu, self.spec, &self.keys, &self.values);
        let mut times = vec![Sampler::glance(|| Ok(timed(build)?.1))?];
        let table = build()?;
        let (grouped, mut answers) = (table.grouped()?, Answers::new(self.spec.mode, self.keys.len()));
        for (batch, queries) in &self.batches {
            let mut find = || table.find(queries, &mut answers, gpu::BATCH);
            times.push(Sampler::glance(|| Ok(timed(&mut find)?.1))?);
            self.workload.check(self.spec.mode, *batch, &answers, &grouped)?;
        }
        Ok(times)
    }
}
