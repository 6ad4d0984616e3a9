//! Times work on a GPU by the method of tests/peers/measure.cuh, so that figures compare.

use super::{Sampler, Stats};
use crate::device::{Buffer, Event, Gpu, Kernel, Module, module};
use crate::error::Result;

static KERNELS: Module = module!("timing_kernels");

/// About 0.3 ms, in which the host queues the job, so that the cost of launching stays out.
const IDLE_CYCLES: i64 = 600_000;
const FLUSH_THREADS: usize = 512;

pub struct GpuTimer<'a> {
    gpu: &'a Gpu,
    filler: Buffer<[u32; 4]>,
    flush: Kernel<'a>,
    idle: Kernel<'a>,
    start: Event,
    stop: Event,
}

impl<'a> GpuTimer<'a> {
    /// Takes some device memory, so make it before checking what is free.
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        Ok(Self {
            gpu,
            filler: gpu.zeros((4 * gpu.info.l2_bytes).next_power_of_two().div_ceil(16))?,
            flush: gpu.kernel(&KERNELS, "read_all")?,
            idle: gpu.kernel(&KERNELS, "idle")?,
            start: gpu.event()?,
            stop: gpu.event()?,
        })
    }

    /// The microseconds that the work queued by `job` takes, starting from a cold L2.
    pub fn once(&self, job: impl FnOnce() -> Result<()>) -> Result<f64> {
        let words = self.filler.len();
        // SAFETY: `read_all` stays within the `words` that it is given, and `idle` touches no memory.
        unsafe {
            self.flush.launch(words.div_ceil(FLUSH_THREADS).min(2048), FLUSH_THREADS, &[&self.filler, &words])?;
            self.idle.launch(1, 1, &[&IDLE_CYCLES])?;
        }
        self.gpu.stream.record(&self.start)?;
        job()?;
        self.gpu.stream.record(&self.stop)?;
        self.stop.microseconds_since(&self.start)
    }

    /// Samples a `job` that leaves its input as it was. One that does not restores it and calls
    /// [`once`](Self::once) inside [`Sampler::sample`].
    pub fn sample(&self, sampler: &Sampler, mut job: impl FnMut() -> Result<()>) -> Result<Stats> {
        sampler.sample(|| self.once(&mut job))
    }
}
