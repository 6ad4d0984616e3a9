//! The wall-clock time of each method.

use std::hint::black_box;

use super::{Matrices, Method, Problem};
use crate::device::Device;
use crate::error::Result;
use crate::report::Measurement;
use crate::sink::Sink;
use crate::timing::{Sampler, timed};

/// Times and verifies `dp`, `matpow` and `exact` on the CPU, and `matpow` on `device` if that is a GPU.
/// `dp` comes first, unless it is past its limit.
pub fn benchmark(device: &Device, problem: &Problem, sampler: &Sampler, sink: &dyn Sink) -> Result<Vec<Measurement>> {
    let measure = |method: Method, device: &Device, solve: &mut dyn FnMut() -> Result<Vec<f64>>| {
        let stats = sampler.sample(|| {
            let (scores, us) = timed(&mut *solve)?;
            problem.verify(method, &scores).map(|()| us)
        })?;
        let measurement = Measurement::verified("candybox", problem.scores.len() as u64, 0, &device.hardware(), stats)
            .param("method", method.to_string())
            .param("candies", problem.candies)
            .param("swaps", problem.swaps);
        Result::<_>::Ok(measurement.param("on", if matches!(device, Device::Cpu) { "cpu" } else { "gpu" }))
    };
    let mut on_cpu = Matrices::new(problem, &Device::Cpu, sink)?;
    let mut measurements = Vec::new();
    match problem.check_dp_work() {
        Ok(()) => measurements.push(measure(Method::Dp, &Device::Cpu, &mut || black_box(problem).dp())?),
        Err(why) => sink.warn(&format!("skipped dp: {why}")),
    }
    measurements.push(measure(Method::Matpow, &Device::Cpu, &mut || on_cpu.solve())?);
    if matches!(device, Device::Gpu(_)) && problem.swaps > 0 {
        let mut on_gpu = Matrices::new(problem, device, sink)?;
        measurements.push(measure(Method::Matpow, device, &mut || on_gpu.solve())?);
    }
    measurements.push(measure(Method::Exact, &Device::Cpu, &mut || Ok(black_box(problem).exact()))?);
    Ok(measurements)
}
