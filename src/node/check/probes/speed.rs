//! The probes that time something, and what they expect of it.

use std::time::Duration;

use super::cores::{self, Numbers, Tally};
use super::{Bench, Finding, Grade, health, links, work};
use crate::compute::matpow::{self, Engine, Power};
use crate::data::DType;
use crate::device::{Hardware, Info, nvml};
use crate::error::Result;
use crate::node::bandwidth::{self, Direction, Link, fitting};
use crate::node::check::Baseline;
use crate::node::check::row::Limits;
use crate::node::check::survey::Card;
use crate::node::synctest::Wait;
use crate::process::free_memory;
use crate::report::Measurement;
use crate::sink::Quiet;
use crate::spelling::figure;
use crate::timing::{GpuTimer, Sampler};

const SAMPLER: Sampler = Sampler { trials: None, budget: Duration::from_millis(100) };

/// How one kind of speed is judged.
struct Scale {
    unit: &'static str,
    /// What the hardware could do at best, and the limits against that.
    ideal: &'static str,
    of_ideal: Limits,
    of_baseline: Limits,
    /// Against the node's other GPUs of the same model.
    of_siblings: Option<Limits>,
}

// An H100 reaches 90 to 95% of its memory's peak; cards whose ECC takes from their bandwidth, about 75%.
const DEVICE: Scale = Scale {
    unit: "GB/s",
    ideal: "the memory's peak",
    of_ideal: Limits(0.65, 0.5),
    of_baseline: Limits(0.9, 0.75),
    of_siblings: Some(Limits(0.9, 0.75)),
};
// Healthy hosts reach 60 to 85% of PCIe 5; a link that has trained one generation lower stays under half.
// Slots differ in width and in their way to the host's memory, so lagging behind the others only warns.
const LINK: Scale = Scale {
    unit: "GB/s",
    ideal: "the link's peak",
    of_ideal: Limits(0.45, 0.25),
    of_baseline: Limits(0.8, 0.55),
    of_siblings: Some(Limits(0.6, 0.0)),
};
// The peak is at the highest clock, which cards with a low power limit never hold.
const MATRIX: Scale = Scale {
    unit: "GFLOP/s",
    ideal: "the f32 peak",
    of_ideal: Limits(0.3, 0.15),
    of_baseline: Limits(0.85, 0.6),
    of_siblings: Some(Limits(0.8, 0.6)),
};
const MATRIX_WITHOUT_CUBLAS: Scale = Scale { of_ideal: Limits(0.2, 0.1), ..MATRIX };
const TENSOR: Scale = Scale { unit: "TFLOP/s", ideal: "the tensor cores' peak", of_ideal: Limits(0.4, 0.2), ..MATRIX };
// Off a board that joins all its GPUs alike, one pair may have a bridge or a switch that the next lacks.
const PEERS: Scale = Scale { of_siblings: None, ..LINK };
const PEERS_ON_A_BOARD: Scale = Scale { of_siblings: Some(Limits(0.8, 0.6)), ..LINK };
// A loaded host slows launches as much as a sick one does, so only a baseline can fail them.
const LATENCY: Scale = Scale {
    unit: "µs",
    ideal: "a typical node's",
    of_ideal: Limits(0.2, 0.0),
    of_baseline: Limits(0.5, 0.2),
    of_siblings: None,
};
const TYPICAL_LAUNCH_US: f64 = 10.0;
// Nothing without root tells what the DIMMs should give, so the ideal is what any one core manages.
const HOST: Scale = Scale {
    unit: "GB/s",
    ideal: "what one core typically gets",
    of_ideal: Limits(0.2, 0.0),
    of_baseline: Limits(0.75, 0.5),
    of_siblings: None,
};
const ONE_CORE_GB_PER_S: f64 = 10.0;

impl Scale {
    /// Judges the worst of `measurements`. Each is rated in the scale's unit by `rate`, and `ideal` is in it too.
    fn judge(
        &self,
        measurements: Vec<Measurement>,
        rate: &dyn Fn(&Measurement) -> f64,
        ideal: Option<f64>,
        baseline: &Baseline,
    ) -> Finding {
        let is_time = self.unit == LATENCY.unit;
        let of_one = |m: &Measurement| {
            let (now, saved) = (rate(m), baseline.median_us(m));
            let (share, limits @ Limits(warn, _), reference) = match (saved, ideal) {
                (Some(us), _) => (us / m.stats.median_us, self.of_baseline, "the baseline"),
                (None, Some(ideal)) => (if is_time { ideal / now } else { now / ideal }, self.of_ideal, self.ideal),
                (None, None) => {
                    return (0.0, Grade::Skip.because(format!("{} is unknown", self.ideal)).figure(now, self.unit));
                }
            };
            let (expected, against) = match is_time {
                true => (format!("<= {}", figure(now * share / warn)), format!("{:.1} times", 1.0 / share)),
                false => (format!(">= {}", figure(now / share * warn)), format!("{:.0}% of", 100.0 * share)),
            };
            let unmatched = if baseline.is_given() && saved.is_none() { "; the baseline has no match" } else { "" };
            let reason = format!("{} at {} {}, {against} {reference}{unmatched}", m.name, figure(now), self.unit);
            let finding = limits.grade(share).because(reason);
            (share / warn, finding.figure(now, self.unit).expecting(Some(expected)))
        };
        let worst =
            measurements.iter().map(of_one).min_by(|a, b| b.1.status.cmp(&a.1.status).then(a.0.total_cmp(&b.0)));
        Finding { measurements, among_siblings: self.of_siblings, ..worst.expect("every probe measures something").1 }
    }
}

/// Gives a slow result two more chances, since clocks take a moment to rise and hosts have hiccups.
fn best_of_three(mut attempt: impl FnMut() -> Result<Finding>) -> Result<Finding> {
    let mut best = attempt()?;
    for _ in 0..2 {
        if best.status <= Grade::Pass {
            break;
        }
        best = std::cmp::min_by_key(attempt()?, best, |finding| finding.status);
    }
    Ok(best)
}

fn gb_per_s(measurement: &Measurement) -> f64 {
    measurement.gb_per_s
}

pub fn device_bandwidth(Bench { gpu, settings, .. }: &Bench) -> Result<Finding> {
    let words = fitting(work::scaled(gpu, 8 << 20), gpu.free_memory()?);
    best_of_three(|| {
        let measurements = bandwidth::device::measure(gpu, words, &SAMPLER)?;
        Ok(DEVICE.judge(measurements, &gb_per_s, gpu.info.peak_gb_per_s, &settings.baseline))
    })
}

pub fn pcie_bandwidth(&Bench { gpu, settings, card, .. }: &Bench) -> Result<Finding> {
    let words = fitting(work::scaled(gpu, 1 << 20), gpu.free_memory()?);
    let peak = card.and_then(|card| nvml::link_gb_per_s(&card.uuid));
    let best = |card: &Card| links::best_generation(&nvml::device(&card.uuid).ok()?, card, settings.root());
    let (mut link, best) = (Link::new(gpu, words, peak)?, card.filter(|_| peak.is_some()).and_then(best));
    best_of_three(|| {
        // An idle link drops to the first generation, so only the highest one under load tells.
        let mut reached = None;
        let mut look = |device: &nvml_wrapper::Device| reached = reached.max(device.current_pcie_link_gen().ok());
        let ways = [Direction::ToDevice, Direction::ToHost];
        let copy = || ways.into_iter().map(|way| link.pinned(way, words, &SAMPLER)).collect();
        let measurements = health::watching(card, Duration::from_millis(20), &mut look, copy)?;
        let finding = LINK.judge(measurements, &gb_per_s, peak, &settings.baseline);
        Ok(match reached.zip(best) {
            Some((reached, (best, grade))) if reached < best => {
                let reason = format!("the link stays at generation {reached} of {best} under load; {}", finding.reason);
                Finding { status: grade.max(finding.status), reason, ..finding }
            }
            _ => finding,
        })
    })
}

pub fn matrix(Bench { gpu, device, settings, .. }: &Bench) -> Result<Finding> {
    let power = Power { side: work::matrix_side(gpu), exponent: 4, stochastic: false };
    let benchmark = matpow::Benchmark { power, dtype: DType::F32, seed: 0 };
    work::square_exactly::<f32>(device, power.side)?;
    let lanes = if gpu.info.compute_capability <= 80 { 64 } else { 128 };
    let peak = gpu.info.clock_khz.map(|khz| (2 * lanes * gpu.info.multiprocessors * khz) as f64 / 1e6);
    best_of_three(|| {
        let (engine, measurement) = matpow::benchmark(device, &benchmark, &SAMPLER, &Quiet)?;
        let scale = if engine == Engine::Cublas { MATRIX } else { MATRIX_WITHOUT_CUBLAS };
        let measurement = measurement.param("engine", engine.to_string());
        let finding = scale.judge(vec![measurement], &|m| benchmark.gflop_per_s(m), peak, &settings.baseline);
        Ok(Finding { reason: format!("{} ({engine})", finding.reason), ..finding })
    })
}

/// Every sample's products are held against exact ones.
pub fn tensor(Bench { gpu, settings, .. }: &Bench) -> Result<Finding> {
    let (engine, passes) = (cores::Engine::fastest(gpu), gpu.info.multiprocessors.div_ceil(4) as u32);
    let (products, timer, dtype) =
        (engine.load(gpu, Numbers::Whole, passes)?, GpuTimer::new(gpu)?, engine.main_type().name);
    let operations = engine.operations_of_a_pass(gpu) * u64::from(passes);
    let peak = tensor_operations_a_cycle(&gpu.info).zip(gpu.info.clock_khz);
    let peak = peak.map(|(operations, khz)| (operations * gpu.info.multiprocessors * khz) as f64 / 1e9);
    best_of_three(|| {
        let mut tally = Tally::default();
        let stats = SAMPLER.sample(|| {
            let us = timer.once(|| products.queue())?;
            products.collect(&mut tally).map(|()| us)
        })?;
        if !tally.wrong.is_empty() {
            return Err(cores::wrong(&tally.wrong, &format!("{dtype} products")));
        }
        let hardware = Hardware { peak_gb_per_s: None, ..gpu.info.hardware() };
        let measurement = Measurement::verified("tensor", operations, 0, &hardware, stats).param("dtype", dtype);
        let finding =
            TENSOR.judge(vec![measurement], &|m| m.items as f64 / m.stats.median_us / 1e6, peak, &settings.baseline);
        Ok(Finding { reason: format!("{} ({dtype})", finding.reason), ..finding })
    })
}

/// The multiplications and additions of 16-bit floats into f32 that one SM can do, by the instructions that we use.
fn tensor_operations_a_cycle(info: &Info) -> Option<usize> {
    let named = |models: &[&str]| info.name.split([' ', '-']).any(|word| models.contains(&word));
    match info.compute_capability {
        // These have no tensor cores, and only imitate them.
        75 if named(&["GTX", "T400", "T600", "T1000", "T1200", "T2000"]) => None,
        // Cards for gaming add into f32 at half the rate, as do some for data centres.
        75.. if named(&["GeForce", "L2", "L20", "L40", "A10G", "GB10"]) => Some(512),
        90 if named(&["H20"]) => Some(1024),
        70 | 72 | 75 | 86 | 87 | 89 | 120 => Some(1024),
        80 | 100 | 103 => Some(2048),
        90 => Some(4096),
        _ => None,
    }
}

pub fn launch_latency(Bench { gpu, settings, .. }: &Bench) -> Result<Finding> {
    best_of_three(|| {
        let measurement = Wait::Stream.measure(gpu, Some(1000))?;
        Ok(LATENCY.judge(vec![measurement], &|m| m.stats.median_us, Some(TYPICAL_LAUNCH_US), &settings.baseline))
    })
}

pub fn peer_copy(&Bench { gpu, neighbour, card, settings, .. }: &Bench) -> Result<Finding> {
    let to = neighbour.expect("its row says that it needs one");
    let words = fitting(work::scaled(gpu, 2 << 20), gpu.free_memory()?.min(to.free_memory()?));
    let way = if bandwidth::device::connect(gpu, to)?.direct { "directly" } else { "through the host" };
    let scale = if card.is_some_and(links::is_fully_linked) { PEERS_ON_A_BOARD } else { PEERS };
    best_of_three(|| {
        let measurement = bandwidth::device::peer_copy(gpu, to, words, &SAMPLER)?;
        let speed = format!("copied at {} GB/s", figure(measurement.gb_per_s));
        let finding = scale.judge(vec![measurement], &gb_per_s, None, &settings.baseline);
        // No peak is known, but the bytes were right.
        let (status, speed) =
            if finding.status == Grade::Skip { (Grade::Pass, speed) } else { (finding.status, finding.reason) };
        Ok(Finding { status, reason: format!("to gpu:{} {way}: {speed}", to.info.ordinal), ..finding })
    })
}

pub fn host_bandwidth(baseline: &Baseline) -> Result<Finding> {
    // Each thread has far more than its share of any cache.
    let bytes = crate::process::threads().saturating_mul(32 << 20).min(1 << 30);
    best_of_three(|| {
        let measurements = bandwidth::host::measure(fitting(bytes, free_memory() as usize), &SAMPLER)?;
        Ok(HOST.judge(measurements, &gb_per_s, Some(ONE_CORE_GB_PER_S), baseline))
    })
}
