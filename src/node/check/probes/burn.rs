//! Keeps a GPU at its power limit, compares every result, and watches its clock.

use std::time::{Duration, Instant};

use nvml_wrapper::Device;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};

use super::cores::{self, Engine, Numbers, Suite, Tally};
use super::health::{grade_of_slowdowns, watching};
use super::work::scaled;
use super::{Bench, Finding, Grade};
use crate::device::{Gpu, nvml};
use crate::error::Result;
use crate::node::bandwidth::{Pattern, Patterns, fitting};
use crate::process::worker::enter;
use crate::spelling::counted;
use crate::timing::{Stats, timed};

/// The products of a round take about this long, so that the checks between them leave the GPU idle only briefly.
const ROUND: Duration = Duration::from_millis(100);
/// Every unit of every SM is tested this often, and at the end.
const BETWEEN_SUITES: Duration = Duration::from_secs(5);
/// Ending below this share of the starting speed is a warning.
const SUSTAINED: f64 = 0.75;

/// What NVML reported meanwhile.
#[derive(Default)]
struct Readings {
    lowest_mhz: Option<u32>,
    hottest: u32,
    watts: Vec<f64>,
    slowdowns: u64,
    last_reasons: u64,
}

pub fn probe(&Bench { settings, gpu, card, .. }: &Bench) -> Result<Finding> {
    let mut readings = Readings::default();
    let burnt =
        watching(card, Duration::from_millis(100), |device| readings.take(device), || repeat(gpu, settings.burn));
    let (times, of_cores) = burnt?;
    let typical = |part: &[f64]| Stats::of(part.to_vec()).median_us;
    let quarter = times.len().div_ceil(4);
    let kept = typical(&times[..quarter]) / typical(&times[times.len() - quarter..]);

    let rounds = counted(times.len(), "round");
    let grade = if kept < SUSTAINED { Grade::Warn } else { Grade::Pass };
    let mut findings =
        vec![grade.because(format!("{rounds} agreed, ending at {:.0}% of the starting speed", 100.0 * kept))];
    // NVML averages over a second, and so starts low.
    if let (Some(limit), late @ [_, ..]) =
        (card.and_then(|card| card.limit_watts), &readings.watts[readings.watts.len() / 2..])
    {
        findings.push(Grade::Pass.because(format!("it drew {:.0} of {limit} W", typical(late))));
    }
    findings.push(Grade::Pass.because(match readings.lowest_mhz {
        Some(mhz) => format!("the clock stayed at {mhz} MHz or more, at up to {} °C", readings.hottest),
        None => "NVML gave no clocks".to_owned(),
    }));
    let slowdowns = ThrottleReasons::from_bits_truncate(readings.slowdowns);
    if let names @ [_, ..] = &nvml::slowdowns(slowdowns)[..] {
        findings.push(grade_of_slowdowns(slowdowns).because(format!("throttled by {}", names.join(", "))));
    }
    findings.push(of_cores);
    let finding = Finding::joined(findings).expect("there are some").figure((100.0 * kept).round(), "%");
    Ok(finding.expecting(Some(format!(">= {}", 100.0 * SUSTAINED))))
}

/// The time of each round, and the worst that `cores` found. In every round, each SM must give the bits of the first.
fn repeat(gpu: &Gpu, length: Duration) -> Result<(Vec<f64>, Finding)> {
    let (engine, suite, patterns) = (Engine::fastest(gpu), Suite::new(gpu)?, Patterns::new(gpu)?);
    let (products, mut tally) = (engine.load(gpu, Numbers::Any, passes_of_a_round(gpu, engine)?)?, Tally::default());
    let words = gpu.alloc(fitting(scaled(gpu, 32 << 20), gpu.free_memory()?))?;
    let (start, mut times, mut of_cores) = (Instant::now(), Vec::new(), Vec::new());
    loop {
        enter(format!("burning gpu:{}, after {} s", gpu.info.ordinal, start.elapsed().as_secs()))?;
        let pattern = Pattern::fresh();
        let round = || {
            patterns.queue_write(words.span(), pattern)?;
            products.queue()?;
            patterns.check(words.span(), pattern)
        };
        times.push(timed(round)?.1);
        products.collect(&mut tally)?;
        if !tally.wrong.is_empty() {
            return Err(cores::wrong(&tally.wrong, &format!("{} products under load", engine.main_type().name)));
        }
        let ended = start.elapsed() >= length;
        if ended || start.elapsed() >= BETWEEN_SUITES * (of_cores.len() as u32 + 1) {
            of_cores.push(suite.run(true)?);
        }
        if ended {
            return Ok((times, of_cores.into_iter().max_by_key(|finding| finding.status).expect("it has just run")));
        }
    }
}

fn passes_of_a_round(gpu: &Gpu, engine: Engine) -> Result<u32> {
    let (one, mut tally) = (engine.load(gpu, Numbers::Any, 1)?, Tally::default());
    one.queue()?;
    one.collect(&mut tally)?;
    /// No card does a pass faster, so a clock that stands still cannot make a round endless.
    const SHORTEST_PASS_NS: u32 = 20_000;
    let nanoseconds = tally.nanoseconds.values().copied().fold(SHORTEST_PASS_NS, u32::max);
    Ok((ROUND.as_nanos() as u32 / nanoseconds).max(1))
}

impl Readings {
    fn take(&mut self, device: &Device) {
        let reasons = device.current_throttle_reasons().unwrap_or(ThrottleReasons::empty());
        // A change of power state can raise a flag for an instant.
        self.slowdowns |= reasons.bits() & self.last_reasons;
        self.last_reasons = reasons.bits();
        if !reasons.contains(ThrottleReasons::GPU_IDLE) {
            self.lowest_mhz = self.lowest_mhz.into_iter().chain(device.clock_info(Clock::SM).ok()).min();
        }
        self.hottest = self.hottest.max(device.temperature(TemperatureSensor::Gpu).unwrap_or(0));
        self.watts.extend(device.power_usage().ok().map(|milliwatts| f64::from(milliwatts) / 1e3));
    }
}
