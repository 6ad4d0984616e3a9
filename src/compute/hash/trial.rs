//! Times a build and batches of queries, and has every answer checked.

use serde::Serialize;

use super::{Answers, Spec, Word, cpu, gpu};
use crate::device::{Device, Gpu};
use crate::error::{Error, Result};
use crate::process::require_memory;
use crate::report::Measurement;
use crate::timing::{GpuTimer, Sampler, Stats, timed};

/// With more pairs, the CPU would take many seconds to give the figure that stands beside the GPU's.
const MOST_COMPARED: usize = 64 << 20;

/// How large a benchmark's table was.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Footprint {
    pub pairs: usize,
    pub distinct_keys: usize,
    pub slots: usize,
    /// All that is kept for lookups.
    pub table_bytes: usize,
}

/// Passes or fails the answers to a batch, given the table's grouped values too.
pub type Check<'a, W> = &'a dyn Fn(&Answers<W>, &[W]) -> Result<()>;

pub struct Questions<'a, W> {
    pub queries: &'a [W],
    pub check: Check<'a, W>,
}

/// The data, with the means to check what a table makes of it.
pub struct Trial<'a, W> {
    pub spec: Spec,
    pub keys: &'a [W],
    pub values: &'a [W],
    /// Each distinct key once. These are not timed.
    pub every_key: Questions<'a, W>,
    /// With the names of their measurements.
    pub batches: &'a [(&'a str, Questions<'a, W>)],
}

fn uses_cpu(device: &Device, pairs: usize) -> bool {
    matches!(device, Device::Cpu) || pairs <= MOST_COMPARED
}

/// Refuses a trial that cannot fit, beside the `words` on the host that its caller has yet to make.
pub fn require_room<W: Word>(device: &Device, spec: Spec, pairs: usize, queries: usize, words: u128) -> Result<()> {
    let job = format!("a benchmark of {pairs} pairs");
    if let Device::Gpu(gpu) = device {
        gpu.require_memory(gpu::bytes_for::<W>(spec, pairs, queries)?, &job)?;
    }
    let table_bytes = if uses_cpu(device, pairs) { cpu::Table::<W>::bytes_for(spec, pairs) } else { 0 };
    let answer_bytes = Answers::<W>::bytes(spec.mode, pairs.max(queries));
    require_memory((words + pairs as u128) * size_of::<W>() as u128 + answer_bytes + table_bytes, &job)
}

impl<W: Word> Trial<'_, W> {
    /// The measurements are `hash-build`, and then those of the batches.
    pub fn run(&self, device: &Device, sampler: &Sampler) -> Result<(Footprint, Vec<Measurement>)> {
        let (footprint, stats, with_copies, on_cpu) = match device {
            Device::Cpu => {
                let (footprint, stats) = self.on_cpu(|once| sampler.sample(once))?;
                (footprint, stats, Vec::new(), Vec::new())
            }
            Device::Gpu(gpu) => {
                let (footprint, stats) = self.on_gpu(gpu, sampler)?;
                let compared = uses_cpu(device, self.keys.len());
                let on_cpu = if compared { self.on_cpu(|once| Sampler::glance(once))?.1 } else { Vec::new() };
                (footprint, stats, self.with_copies(gpu)?, on_cpu)
            }
        };
        let built = size_of_val(self.keys) + size_of_val(self.values) + footprint.table_bytes;
        let asked = self.batches.iter().map(|(name, Questions { queries, .. })| {
            // A query, its answer, and the one slot that it must see.
            let bytes = 3 * size_of_val(*queries) + Answers::<W>::bytes(self.spec.mode, queries.len()) as usize;
            (*name, queries.len(), bytes)
        });
        let steps = std::iter::once(("hash-build", self.keys.len(), built)).chain(asked);
        let measurements = steps.zip(stats).enumerate().map(|(step, ((name, items, bytes), stats))| {
            let mut measurement = Measurement::verified(name, items as u64, bytes as u64, &device.hardware(), stats)
                .param("mode", self.spec.mode.to_string())
                .param("load", self.spec.load);
            measurement.with_copies_us = with_copies.get(step).copied();
            measurement.cpu_us = on_cpu.get(step).copied();
            measurement.table_bytes = Some(footprint.table_bytes as u64);
            measurement
        });
        Ok((footprint, measurements.collect()))
    }

    /// Checks that a table holds each key with its values, and nothing else.
    fn check_table(
        &self,
        distinct_keys: usize,
        grouped: &[W],
        find: impl FnOnce(&[W], &mut Answers<W>) -> Result<()>,
    ) -> Result<()> {
        let Questions { queries, check } = self.every_key;
        if distinct_keys != queries.len() {
            return Err(Error::no(format!("wrong result: the table has {distinct_keys} keys, not {}", queries.len())));
        }
        let mut answers = Answers::new(self.spec.mode, queries.len());
        find(queries, &mut answers)?;
        check(&answers, grouped)
    }

    fn on_cpu<T>(&self, sample: impl Fn(&mut dyn FnMut() -> Result<f64>) -> Result<T>) -> Result<(Footprint, Vec<T>)> {
        let mut table = cpu::Table::build(self.spec, &[], &[]);
        let mut times = vec![sample(&mut || {
            // Freed first, so that two are never held and the time is the build's alone.
            table = cpu::Table::build(self.spec, &[], &[]);
            let (built, us) = timed(|| Ok(cpu::Table::build(self.spec, self.keys, self.values)))?;
            table = built;
            Ok(us)
        })?];
        let find = |queries: &[W], answers: &mut Answers<W>| {
            table.find(queries, answers);
            Ok(())
        };
        self.check_table(table.distinct_keys(), &table.grouped, find)?;
        for (_, Questions { queries, check }) in self.batches {
            let mut answers = Answers::new(self.spec.mode, queries.len());
            times.push(sample(&mut || Ok(timed(|| find(queries, &mut answers))?.1))?);
            check(&answers, &table.grouped)?;
        }
        let (pairs, distinct_keys) = (self.keys.len(), table.distinct_keys());
        Ok((Footprint { pairs, distinct_keys, slots: table.slots(), table_bytes: table.bytes() }, times))
    }

    fn on_gpu(&self, gpu: &Gpu, sampler: &Sampler) -> Result<(Footprint, Vec<Stats>)> {
        let (timer, pairs, mode) = (GpuTimer::new(gpu)?, self.keys.len(), self.spec.mode);
        let input = gpu::Pairs::upload(gpu, mode, self.keys, self.values)?;
        let builder = gpu::Builder::build(gpu, gpu::Plan::new::<W>(pairs, self.spec.load)?, &input)?;
        builder.spoil()?;
        let mut stats = vec![timer.sample(sampler, || builder.queue())?];
        let table = builder.finish()?;
        drop(input);

        let grouped = table.grouped()?;
        let find = |queries: &[W], answers: &mut Answers<W>| table.find(queries, answers, gpu::BATCH);
        self.check_table(table.distinct_keys(), &grouped, find)?;
        for (_, Questions { queries, check }) in self.batches {
            let (finder, mut answers) = (gpu::Finder::new(&table, queries.len())?, Answers::new(mode, queries.len()));
            gpu.write(finder.queries.span(), queries)?;
            stats.push(timer.sample(sampler, || finder.queue(queries.len()))?);
            finder.read(&mut answers, 0..queries.len())?;
            check(&answers, &grouped)?;
        }
        let distinct_keys = table.distinct_keys();
        Ok((Footprint { pairs, distinct_keys, slots: table.slots(), table_bytes: table.bytes() }, stats))
    }

    /// The times of the path that files take, from host memory and back.
    fn with_copies(&self, gpu: &Gpu) -> Result<Vec<f64>> {
        let build = || gpu::build(gpu, self.spec, self.keys, self.values);
        let mut times = vec![Sampler::glance(|| Ok(timed(build)?.1))?];
        let table = build()?;
        let grouped = table.grouped()?;
        for (_, Questions { queries, check }) in self.batches {
            let mut answers = Answers::new(self.spec.mode, queries.len());
            let mut find = || table.find(queries, &mut answers, gpu::BATCH);
            times.push(Sampler::glance(|| Ok(timed(&mut find)?.1))?);
            check(&answers, &grouped)?;
        }
        Ok(times)
    }
}
