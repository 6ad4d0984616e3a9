//! The probes that time something, and what they expect of it.

use std::time::Duration;

use super::baseline::Baseline;
use super::row::{Finding, Grade};
use super::work;
use crate::compute::matpow::{self, Engine, Power};
use crate::data::DType;
use crate::device::{Device, Gpu, nvml};
use crate::error::Result;
use crate::node::bandwidth::{self, Direction, Link, fitting};
use crate::node::synctest::Wait;
use crate::process::free_memory;
use crate::report::Measurement;
use crate::sink::Quiet;
use crate::spelling::figure;
use crate::timing::Sampler;

const SAMPLER: Sampler = Sampler { trials: None, budget: Duration::from_millis(100) };

/// The shares of a reference speed below which a probe warns, and fails.
#[derive(Clone, Copy)]
struct Limits(f64, f64);

/// How one kind of speed is judged.
struct Scale {
    unit: &'static str,
    /// What the hardware could do at best, and the limits against that.
    ideal: &'static str,
    of_ideal: Limits,
    of_baseline: Limits,
}

// An H100 reaches 90 to 95% of its memory's peak; cards whose ECC takes from their bandwidth, about 75%.
const DEVICE: Scale =
    Scale { unit: "GB/s", ideal: "the memory's peak", of_ideal: Limits(0.65, 0.5), of_baseline: Limits(0.9, 0.75) };
// Healthy hosts reach 60 to 85% of PCIe 5; a link that has trained one generation lower stays under half.
const LINK: Scale =
    Scale { unit: "GB/s", ideal: "the link's peak", of_ideal: Limits(0.45, 0.25), of_baseline: Limits(0.8, 0.55) };
// The peak is at the highest clock, which cards with a low power limit never hold.
const MATRIX: Scale =
    Scale { unit: "GFLOP/s", ideal: "the f32 peak", of_ideal: Limits(0.3, 0.15), of_baseline: Limits(0.85, 0.6) };
const MATRIX_WITHOUT_CUBLAS: Scale = Scale { of_ideal: Limits(0.2, 0.1), ..MATRIX };
// A loaded host slows launches as much as a sick one does, so only a baseline can fail them.
const LATENCY: Scale =
    Scale { unit: "µs", ideal: "a typical node's", of_ideal: Limits(0.2, 0.0), of_baseline: Limits(0.5, 0.2) };
const TYPICAL_LAUNCH_US: f64 = 10.0;
// Nothing without root tells what the DIMMs should give, so the ideal is what any one core manages.
const HOST: Scale = Scale {
    unit: "GB/s",
    ideal: "what one core typically gets",
    of_ideal: Limits(0.2, 0.0),
    of_baseline: Limits(0.75, 0.5),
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
            let (share, Limits(warn, fail), reference) = match (saved, ideal) {
                (Some(us), _) => (us / m.stats.median_us, self.of_baseline, "the baseline"),
                (None, Some(ideal)) => (if is_time { ideal / now } else { now / ideal }, self.of_ideal, self.ideal),
                (None, None) => {
                    return (0.0, Grade::Skip.because(format!("{} is unknown", self.ideal)).figure(now, self.unit));
                }
            };
            let grade = [(fail, Grade::Fail), (warn, Grade::Warn)].into_iter().find(|(limit, _)| share < *limit);
            let (expected, against) = match is_time {
                true => (format!("<= {}", figure(now * share / warn)), format!("{:.1} times", 1.0 / share)),
                false => (format!(">= {}", figure(now / share * warn)), format!("{:.0}% of", 100.0 * share)),
            };
            let unmatched = if baseline.is_given() && saved.is_none() { "; the baseline has no match" } else { "" };
            let reason = format!("{} at {} {}, {against} {reference}{unmatched}", m.name, figure(now), self.unit);
            let finding = grade.map_or(Grade::Pass, |(_, grade)| grade).because(reason);
            (share / warn, finding.figure(now, self.unit).expecting(Some(expected)))
        };
        let worst =
            measurements.iter().map(of_one).min_by(|a, b| b.1.status.cmp(&a.1.status).then(a.0.total_cmp(&b.0)));
        Finding { measurements, ..worst.expect("every probe measures something").1 }
    }
}

/// Gives a slow result two more chances, since clocks take a moment to rise and hosts have hiccups.
pub fn best_of_three(mut attempt: impl FnMut() -> Result<Finding>) -> Result<Finding> {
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

pub fn device_bandwidth(gpu: &Gpu, baseline: &Baseline) -> Result<Finding> {
    let words = fitting(work::scaled(gpu, 8 << 20), gpu.free_memory()?);
    let measurements = bandwidth::device::measure(gpu, words, &SAMPLER)?;
    Ok(DEVICE.judge(measurements, &gb_per_s, gpu.info.peak_gb_per_s, baseline))
}

/// `managed` is whether NVML may be asked about the link.
pub fn pcie_bandwidth(gpu: &Gpu, managed: bool, baseline: &Baseline) -> Result<Finding> {
    let words = fitting(work::scaled(gpu, 1 << 20), gpu.free_memory()?);
    let peak = managed.then(|| nvml::link_gb_per_s(&gpu.info.uuid)).flatten();
    let mut link = Link::new(gpu, words, peak)?;
    let measurements = [Direction::ToDevice, Direction::ToHost].map(|way| link.pinned(way, words, &SAMPLER));
    Ok(LINK.judge(measurements.into_iter().collect::<Result<_>>()?, &gb_per_s, peak, baseline))
}

pub fn matrix(device: &Device, gpu: &Gpu, baseline: &Baseline) -> Result<Finding> {
    let power = Power { side: work::matrix_side(gpu), exponent: 4, stochastic: false };
    let benchmark = matpow::Benchmark { power, dtype: DType::F32, seed: 0 };
    let (engine, measurement) = matpow::benchmark(device, &benchmark, &SAMPLER, &Quiet)?;
    work::square_exactly::<f32>(device, power.side)?;
    let lanes = if gpu.info.compute_capability <= 80 { 64 } else { 128 };
    let peak = gpu.info.clock_khz.map(|khz| (2 * lanes * gpu.info.multiprocessors * khz) as f64 / 1e6);
    let scale = if engine == Engine::Cublas { MATRIX } else { MATRIX_WITHOUT_CUBLAS };
    let measurement = measurement.param("engine", engine.to_string());
    let finding = scale.judge(vec![measurement], &|m| benchmark.gflop_per_s(m), peak, baseline);
    Ok(Finding { reason: format!("{} ({engine})", finding.reason), ..finding })
}

pub fn launch_latency(gpu: &Gpu, baseline: &Baseline) -> Result<Finding> {
    let measurement = Wait::Stream.measure(gpu, Some(1000))?;
    Ok(LATENCY.judge(vec![measurement], &|m| m.stats.median_us, Some(TYPICAL_LAUNCH_US), baseline))
}

pub fn host_bandwidth(baseline: &Baseline) -> Result<Finding> {
    // Each thread has far more than its share of any cache.
    let bytes = crate::process::threads().saturating_mul(32 << 20).min(1 << 30);
    let measurements = bandwidth::host::measure(fitting(bytes, free_memory() as usize), &SAMPLER)?;
    Ok(HOST.judge(measurements, &gb_per_s, Some(ONE_CORE_GB_PER_S), baseline))
}
