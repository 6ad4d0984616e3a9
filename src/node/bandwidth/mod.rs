//! How fast bytes move within and between the host and each GPU. Every copy is checked.

pub mod device;
pub mod host;
mod link;
mod pattern;

pub use link::{Direction, Link};
pub use pattern::{Pattern, Patterns, WORD};

use std::fmt::{self, Display};

use serde::Serialize;

use super::inventory::Coverage;
use crate::device::{Choice, Gpu, Hardware, nvml};
use crate::error::{Context, Error, Result, bail};
use crate::process::{Watch, free_memory, phase, require_memory};
use crate::report::Measurement;
use crate::sink::{Sink, Unit};
use crate::spelling::Bytes;
use crate::timing::{Sampler, Stats};

const DEFAULT_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    Device,
    Link,
    Peer,
    Host,
}

impl Path {
    pub const ALL: [Self; 4] = [Self::Device, Self::Link, Self::Peer, Self::Host];
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["device", "link", "peer", "host"][*self as usize])
    }
}

pub struct Plan {
    pub choice: Choice,
    pub paths: Vec<Path>,
    /// In bytes, rising. None is 1 GiB, or less where that would not fit.
    pub sizes: Option<Vec<usize>>,
    pub sampler: Sampler,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub peers: Vec<device::Peer>,
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(skip)]
    pub measurements: Vec<Measurement>,
}

impl Plan {
    pub fn run(&self, sink: &dyn Sink) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let on_host = self.wants(Path::Host) && !matches!(self.choice, Choice::Gpu(_));
        let on_gpus = self.paths.iter().any(|&path| path != Path::Host) && self.choice != Choice::Cpu;
        if !on_host && !on_gpus {
            bail!("--only and --device leave nothing to measure"; "host is the CPU's path, and the others are the GPUs'");
        }
        let gpus = if on_gpus { outcome.coverage.open(self.choice)? } else { Vec::new() };
        let lengths = self.lengths(&gpus, on_host)?;
        let pairs = if self.wants(Path::Peer) { gpus.len() * gpus.len().saturating_sub(1) } else { 0 };
        if self.wants(Path::Peer) && gpus.len() == 1 {
            outcome.coverage.skipped.push("peer copies: they need two GPUs".to_owned());
        }

        let on_each = [Path::Device, Path::Link].into_iter().filter(|&path| self.wants(path)).count();
        let steps = (gpus.len() * on_each + pairs + usize::from(on_host)) * lengths.len();
        if steps == 0 {
            return Err(Error::unavailable(format!(
                "nothing to measure: skipped {}",
                outcome.coverage.skipped.join("; ")
            )));
        }
        let bar = sink.progress("bandwidth", steps as u64, Unit::Steps);
        let mut sweep = |what: String, measure: &mut dyn FnMut(usize) -> Result<Vec<Measurement>>| -> Result<f64> {
            let mut by_size = Vec::new();
            for &words in &lengths {
                let doing = format!("measuring {what} with {}", Bytes((words * WORD) as u128));
                phase(&doing);
                // A fixed number of trials may take any time.
                let _watch = self.sampler.trials.is_none().then(|| Watch::new(doing));
                by_size.push(measure(words).context(&what)?);
                bar.advance(1);
            }
            let rows = (0..by_size[0].len()).flat_map(|row| by_size.iter().map(move |rows| rows[row].clone()));
            outcome.measurements.extend(rows);
            Ok(by_size[by_size.len() - 1][0].gb_per_s)
        };

        let sampler = &self.sampler;
        for gpu in &gpus {
            let name = format!("gpu:{}", gpu.info.ordinal);
            if self.wants(Path::Device) {
                sweep(format!("the memory of {name}"), &mut |words| device::measure(gpu, words, sampler))?;
            }
            if self.wants(Path::Link) {
                let mut link = Link::new(gpu, lengths[lengths.len() - 1], nvml::link_gb_per_s(&gpu.info.uuid))?;
                sweep(format!("the link of {name}"), &mut |words| {
                    let pinned = [Direction::ToDevice, Direction::ToHost, Direction::Both];
                    let pinned = pinned.map(|direction| link.pinned(direction, words, sampler));
                    pinned.into_iter().chain(link.pageable(words, sampler)?.map(Ok)).collect()
                })?;
            }
            nvml::warn_if_throttled(&gpu.info, sink);
        }
        let all_pairs = gpus.iter().flat_map(|from| gpus.iter().map(move |to| (from, to)));
        let all_pairs = all_pairs.filter(|(from, to)| from.info.ordinal != to.info.ordinal).take(pairs);
        // Both directions are connected before either is timed.
        outcome.peers = all_pairs.clone().map(|(from, to)| device::connect(from, to)).collect::<Result<_>>()?;
        for ((from, to), peer) in all_pairs.zip(&mut outcome.peers) {
            let what = format!("copies from gpu:{} to gpu:{}", peer.from, peer.to);
            peer.gb_per_s = sweep(what, &mut |words| Ok(vec![device::peer_copy(from, to, words, sampler)?]))?;
        }
        if on_host {
            sweep("the host".to_owned(), &mut |words| host::measure(words, sampler))?;
        }
        Ok(outcome)
    }

    fn wants(&self, path: Path) -> bool {
        self.paths.contains(&path)
    }

    /// The sizes in words, or a refusal before any time is spent.
    fn lengths(&self, gpus: &[Gpu], on_host: bool) -> Result<Vec<usize>> {
        let Some(sizes) = &self.sizes else {
            let rooms: Vec<usize> = gpus.iter().map(Gpu::free_memory).collect::<Result<_>>()?;
            return Ok(vec![fitting(DEFAULT_BYTES, rooms.into_iter().fold(free_memory() as usize, usize::min))]);
        };
        let mut lengths: Vec<usize> = sizes.iter().map(|bytes| bytes.div_ceil(WORD).max(1)).collect();
        lengths.dedup();
        let bytes = lengths[lengths.len() - 1] as u128 * WORD as u128;
        let job = format!("a size of {}", Bytes(bytes));
        gpus.iter().try_for_each(|gpu| gpu.require_memory(2 * bytes, &job))?;
        let blocks = if self.wants(Path::Link) && !gpus.is_empty() { 3 } else { 2 * u128::from(on_host) };
        require_memory(blocks * bytes, &job)?;
        Ok(lengths)
    }
}

/// The words of the largest power of two within both `bytes` and a quarter of `free`.
pub fn fitting(bytes: usize, free: usize) -> usize {
    (1 << bytes.min(free / 4).max(WORD).ilog2()) / WORD
}

/// A measurement's items are the bytes of one buffer, which the work passes over `passes` times.
fn measured(name: &str, words: usize, passes: usize, hardware: &Hardware, stats: Stats) -> Measurement {
    Measurement::verified(name, (words * WORD) as u64, (passes * words * WORD) as u64, hardware, stats)
}
