//! Copies between the host and a GPU.

use std::path::Path;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use super::measured;
use super::pattern::{Pattern, Patterns, WORD};
use crate::device::{Buffer, Gpu, Hardware, Pinned};
use crate::error::{Context, Result};
use crate::process::require_memory;
use crate::report::Measurement;
use crate::timing::{GpuTimer, Sampler, Stats};

/// Memory at both ends of a GPU's link, for copies of up to a given length.
pub struct Link<'a> {
    gpu: &'a Gpu,
    timer: GpuTimer<'a>,
    patterns: Patterns<'a>,
    /// What the link carries in one direction, where that is known.
    peak_gb_per_s: Option<f64>,
    /// For copies to the GPU, and from it.
    resident: [Buffer<u64>; 2],
    pinned: [Pinned<u64>; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToDevice,
    ToHost,
    Both,
}

impl<'a> Link<'a> {
    pub fn new(gpu: &'a Gpu, words: usize, peak_gb_per_s: Option<f64>) -> Result<Self> {
        let (timer, patterns, bytes) = (GpuTimer::new(gpu)?, Patterns::new(gpu)?, words as u128 * WORD as u128);
        gpu.require_memory(2 * bytes, "measuring the link")?;
        require_memory(2 * bytes, "measuring the link")?;
        let pinned = near(gpu, || [gpu.pinned(words), gpu.pinned(words)]);
        let ([up, down], resident) = (pinned, [gpu.alloc(words)?, gpu.alloc(words)?]);
        Ok(Self { gpu, timer, patterns, peak_gb_per_s, resident, pinned: [up?, down?] })
    }

    pub fn pinned(&mut self, direction: Direction, words: usize, sampler: &Sampler) -> Result<Measurement> {
        let (gpu, pattern) = (self.gpu, Pattern::fresh());
        let (up, down) = (direction != Direction::ToHost, direction != Direction::ToDevice);
        let [arriving, leaving] = self.resident.each_ref().map(|buffer| buffer.slice(..words));
        let [sent, received] = self.pinned.each_mut().map(|block| &mut block[..words]);
        pattern.write(sent);
        self.patterns.queue_write(leaving, pattern.inverse())?;
        let (beside, meeting) = (gpu.new_stream()?, gpu.event()?);
        // SAFETY: the timer waits for every copy, and pinned memory is not freed while one is queued.
        let stats = self.timer.sample(sampler, || unsafe {
            match direction {
                Direction::ToDevice => gpu.stream.send(arriving, sent),
                Direction::ToHost => gpu.stream.receive(received, leaving),
                Direction::Both => {
                    gpu.stream.record(&meeting)?;
                    beside.wait(&meeting)?;
                    beside.receive(received, leaving)?;
                    gpu.stream.send(arriving, sent)?;
                    beside.record(&meeting)?;
                    gpu.stream.wait(&meeting)
                }
            }
        })?;
        if up {
            self.patterns.check(arriving, pattern).context("copying to the GPU")?;
        }
        if down {
            pattern.inverse().check(received).context("copying from the GPU")?;
        }
        Ok(self.row(direction, words, stats).param("memory", "pinned"))
    }

    /// To the GPU and back. The driver stages these on the calling thread, so the host's clock times them.
    pub fn pageable(&self, words: usize, sampler: &Sampler) -> Result<[Measurement; 2]> {
        require_memory(words as u128 * WORD as u128, "measuring the link")?;
        let (stream, resident) = (&self.gpu.stream, self.resident[0].slice(..words));
        let (mut block, pattern) = (near(self.gpu, || vec![1; words]), Pattern::fresh());
        pattern.write(&mut block);
        // SAFETY: the stream is waited for before the block is touched again.
        let up = sampler.wall(|| unsafe { stream.send(resident, &block) }.and_then(|()| stream.synchronize()))?;
        self.patterns.check(resident, pattern).context("copying to the GPU")?;
        pattern.inverse().write(&mut block);
        // SAFETY: as above.
        let down =
            sampler.wall(|| unsafe { stream.receive(&mut block, resident) }.and_then(|()| stream.synchronize()))?;
        pattern.check(&block).context("copying from the GPU")?;
        let rows = [(Direction::ToDevice, up), (Direction::ToHost, down)];
        Ok(rows.map(|(direction, stats)| self.row(direction, words, stats).param("memory", "pageable")))
    }

    fn row(&self, direction: Direction, words: usize, stats: Stats) -> Measurement {
        let (name, ways) = match direction {
            Direction::ToDevice => ("host-to-device", 1),
            Direction::ToHost => ("device-to-host", 1),
            Direction::Both => ("both-ways", 2),
        };
        let peak_gb_per_s = self.peak_gb_per_s.map(|peak| peak * ways as f64);
        measured(name, words, ways, &Hardware { peak_gb_per_s, ..self.gpu.info.hardware() }, stats)
    }
}

/// Runs `allocate` on the CPUs next to the GPU, if any is allowed, so that its pages lie on that socket.
fn near<R>(gpu: &Gpu, allocate: impl FnOnce() -> R) -> R {
    const THIS_THREAD: Pid = Pid::from_raw(0);
    let file = Path::new("/sys/bus/pci/devices").join(&gpu.info.pci_address).join("local_cpulist");
    let (Ok(list), Ok(allowed)) = (std::fs::read_to_string(file), sched_getaffinity(THIS_THREAD)) else {
        return allocate();
    };
    let mut local = CpuSet::new();
    for cpu in cpu_list(&list).filter(|&cpu| allowed.is_set(cpu) == Ok(true)) {
        let _ = local.set(cpu);
    }
    // An empty set is refused, which leaves the thread where it is.
    let _ = sched_setaffinity(THIS_THREAD, &local);
    let allocated = allocate();
    let _ = sched_setaffinity(THIS_THREAD, &allowed);
    allocated
}

/// The CPUs of a list such as `0-3,8`.
fn cpu_list(list: &str) -> impl Iterator<Item = usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').filter_map(range).flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn cpu_lists_have_ranges_and_single_numbers() {
        assert!(super::cpu_list("0-2,8,10-11\n").eq([0, 1, 2, 8, 10, 11]));
        assert_eq!(super::cpu_list("\n").count(), 0);
    }
}
