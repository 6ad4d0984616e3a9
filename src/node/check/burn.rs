//! Keeps a GPU at full load, compares every result, and watches its clock.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};

use super::health::grade_of_slowdowns;
use super::row::{Finding, Grade};
use super::work::{matrix_side, scaled, square_exactly};
use crate::compute::matpow::{Plan, Power};
use crate::data::random;
use crate::device::{Device, Gpu, nvml};
use crate::error::{Error, Result};
use crate::node::bandwidth::{Pattern, Patterns, fitting};
use crate::process::worker::enter;
use crate::sink::Quiet;
use crate::spelling::counted;
use crate::timing::{Stats, timed};

/// Thirty products, so that the copies around them leave the GPU idle only briefly.
const EXPONENT: u64 = u16::MAX as u64;
/// Ending below this share of the starting speed is a warning.
const SUSTAINED: f64 = 0.75;

/// The worst that NVML reported.
#[derive(Default)]
struct Extremes {
    lowest_mhz: Option<u32>,
    hottest: u32,
    slowdowns: u64,
}

/// `managed` is whether NVML may be asked about the GPU.
pub fn burn(device: &Device, gpu: &Gpu, managed: bool, length: Duration) -> Result<Finding> {
    let (uuid, (working, ended)) = (&gpu.info.uuid, mpsc::channel());
    let (times, extremes) = std::thread::scope(|scope| {
        let watcher = scope.spawn(move || if managed { watch(uuid, &ended) } else { Extremes::default() });
        let times = repeat(device, gpu, length);
        drop(working);
        (times, watcher.join().expect("a panic ends the process"))
    });
    let times = times?;
    let typical = |part: &[f64]| Stats::of(part.to_vec()).median_us;
    let quarter = times.len().div_ceil(4);
    let kept = typical(&times[..quarter]) / typical(&times[times.len() - quarter..]);
    let slowdowns = ThrottleReasons::from_bits_truncate(extremes.slowdowns);
    let mut facts =
        vec![format!("{} agreed, ending at {:.0}% of the starting speed", counted(times.len(), "round"), 100.0 * kept)];
    facts.push(match extremes.lowest_mhz {
        Some(mhz) => format!("the clock stayed at {mhz} MHz or more, at up to {} °C", extremes.hottest),
        None => "NVML gave no clocks".to_owned(),
    });
    facts.extend(nvml::slowdowns(slowdowns).into_iter().map(|reason| format!("throttled by {reason}")));
    let grade = grade_of_slowdowns(slowdowns).max(if kept < SUSTAINED { Grade::Warn } else { Grade::Pass });
    let finding = grade.because(facts.join("; ")).figure((100.0 * kept).round(), "%");
    Ok(finding.expecting(Some(format!(">= {}", 100.0 * SUSTAINED))))
}

/// The time of each round. The products are first checked against the CPU; after that, every round
/// must give the bits of the first.
fn repeat(device: &Device, gpu: &Gpu, length: Duration) -> Result<Vec<f64>> {
    let side = matrix_side(gpu);
    square_exactly::<f32>(device, side)?;
    let power = Power { side, exponent: EXPONENT, stochastic: true };
    let base = random::generate(side * side, |cell| (random::mix(cell) >> 40) as f32 / (side << 23) as f32)?;
    let (plan, patterns) = (Plan::new(gpu, power, &Quiet)?, Patterns::new(gpu)?);
    let words = gpu.alloc(fitting(scaled(gpu, 32 << 20), gpu.free_memory()?))?;
    let (first, start, mut times) = (plan.raise(&base)?, Instant::now(), Vec::new());
    while times.is_empty() || start.elapsed() < length {
        enter(format!("burning gpu:{}, after {} s", gpu.info.ordinal, start.elapsed().as_secs()))?;
        let (result, us) = timed(|| plan.raise(&base))?;
        let pattern = Pattern::fresh();
        patterns.queue_write(words.span(), pattern)?;
        patterns.queue_check(words.span(), pattern)?;
        if result != first {
            return Err(Error::no(format!(
                "wrong result: the matrix of round {} differs from the first",
                times.len() + 1
            )));
        }
        patterns.verdict(words.span())?;
        times.push(us);
    }
    Ok(times)
}

fn watch(uuid: &str, ended: &Receiver<()>) -> Extremes {
    let (mut extremes, mut before) = (Extremes::default(), ThrottleReasons::empty());
    let Ok(device) = nvml::device(uuid) else { return extremes };
    loop {
        let now = device.current_throttle_reasons().unwrap_or(ThrottleReasons::empty());
        // A change of power state can raise a flag for an instant.
        extremes.slowdowns |= (now & before).bits();
        before = now;
        if !now.contains(ThrottleReasons::GPU_IDLE) {
            extremes.lowest_mhz = extremes.lowest_mhz.into_iter().chain(device.clock_info(Clock::SM).ok()).min();
        }
        extremes.hottest = extremes.hottest.max(device.temperature(TemperatureSensor::Gpu).unwrap_or(0));
        if ended.recv_timeout(Duration::from_millis(100)) != Err(RecvTimeoutError::Timeout) {
            return extremes;
        }
    }
}
