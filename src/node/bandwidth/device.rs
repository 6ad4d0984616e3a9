//! A GPU's own memory, and copies from one GPU's to another's.

use serde::Serialize;

use super::measured;
use super::pattern::{Pattern, Patterns, WORD};
use crate::device::{Gpu, Hardware, cuda};
use crate::error::{Context, Result};
use crate::report::Measurement;
use crate::timing::{GpuTimer, Sampler};

/// Reads, writes and copies `words`.
pub fn measure(gpu: &Gpu, words: usize, sampler: &Sampler) -> Result<Vec<Measurement>> {
    let (timer, patterns, pattern) = (GpuTimer::new(gpu)?, Patterns::new(gpu)?, Pattern::fresh());
    gpu.require_memory(2 * words as u128 * WORD as u128, "measuring device memory")?;
    let (from, to) = (gpu.alloc(words)?, gpu.alloc(words)?);
    let (from, to) = (from.span(), to.span());
    let write = timer.sample(sampler, || patterns.queue_write(from, pattern))?;
    let read = sampler.sample(|| {
        let us = timer.once(|| patterns.queue_check(from, pattern))?;
        patterns.verdict(from).context("reading device memory").map(|()| us)
    })?;
    let copy = timer.sample(sampler, || gpu.stream.copy(to, from))?;
    patterns.check(to, pattern).context("copying device memory")?;
    let rows = [("device-read", 1, read), ("device-write", 1, write), ("device-copy", 2, copy)];
    Ok(rows.map(|(name, passes, stats)| measured(name, words, passes, &gpu.info.hardware(), stats)).into())
}

/// One cell of the matrix of peer copies.
#[derive(Serialize)]
pub struct Peer {
    pub from: usize,
    pub to: usize,
    /// Whether the copy goes from card to card, and not through host memory.
    pub direct: bool,
    /// At the largest size.
    pub gb_per_s: f64,
}

/// Lets `from` reach the memory of `to`, if the hardware can. Call it once for a pair.
pub fn connect(from: &Gpu, to: &Gpu) -> Result<Peer> {
    let (mut able, context) = (0, to.bind()?);
    from.bind()?;
    // SAFETY: the handles came from the driver, and `able` outlives the call.
    let direct = unsafe {
        cuda!(cuDeviceCanAccessPeer(&mut able, from.info.handle, to.info.handle))?;
        // Without a switch a GPU has at most eight peers; copies to the others go through the host.
        able != 0 && cuda!(cuCtxEnablePeerAccess(context, 0)).is_ok()
    };
    Ok(Peer { from: from.info.ordinal, to: to.info.ordinal, direct, gb_per_s: 0.0 })
}

pub fn peer_copy(from: &Gpu, to: &Gpu, words: usize, sampler: &Sampler) -> Result<Measurement> {
    let (timer, pattern) = (GpuTimer::new(from)?, Pattern::fresh());
    let (source, target) = (from.alloc::<u64>(words)?, to.alloc::<u64>(words)?);
    let (source, target) = (source.span(), target.span());
    Patterns::new(from)?.queue_write(source, pattern)?;
    let (there, here) = (to.bind()?, from.bind()?);
    let stats = timer.sample(sampler, || {
        // SAFETY: the spans are equally long, and each lies in the context that is named with it.
        unsafe {
            cuda!(cuMemcpyPeerAsync(target.address(), there, source.address(), here, source.bytes(), from.stream.raw))
        }
    })?;
    let [sender, receiver] = [from, to].map(|gpu| format!("gpu:{}", gpu.info.ordinal));
    Patterns::new(to)?.check(target, pattern).with_context(|| format!("copying to {receiver}"))?;
    let hardware = Hardware { peak_gb_per_s: None, ..from.info.hardware() };
    Ok(measured("peer-copy", words, 1, &hardware, stats).param("from", sender).param("to", receiver))
}
