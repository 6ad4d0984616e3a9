//! What a worker does with each request.

use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::census::Target;
use super::row::{Finding, Grade};
use super::{Probe, Settings, burn, health, host, speed, survey, work};
use crate::device::{Device, Gpu, nvml};
use crate::error::{Error, Result, Status};
use crate::process::worker::{self, enter};
use crate::spelling::Bytes;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Bus(Settings),
    Nvml,
    Cuda,
    Host(Probe, Settings),
    /// A worker is given one GPU for life.
    Gpu(Probe, Settings, Box<Target>),
}

/// The worker's GPU, with what shows that others use it.
struct Opened {
    device: Device,
    busy: Option<String>,
}

pub fn serve() -> Result<()> {
    let mut opened = None;
    worker::serve(|request| -> Result<Value> {
        Ok(match request {
            Request::Bus(settings) => to_value(survey::bus(&settings.root))?,
            Request::Nvml => to_value(survey::managed()?)?,
            Request::Cuda => to_value(survey::cuda()?)?,
            Request::Host(probe, settings) => {
                to_value(host::probe(probe, &settings).or_else(|error| excuse(error, false))?)?
            }
            Request::Gpu(probe, settings, target) => to_value(on_gpu(probe, &settings, &target, &mut opened)?)?,
        })
    })
}

fn on_gpu(probe: Probe, settings: &Settings, target: &Target, opened: &mut Option<Opened>) -> Result<Finding> {
    match (&target.card, target.ordinal) {
        (Some(card), _) if !probe.is_active() => Ok(health::probe(probe, card, settings)),
        (None, _) if !probe.is_active() => Ok(Grade::Skip.because("NVML does not know this GPU")),
        (_, None) => Ok(Grade::Skip.because("CUDA does not offer this GPU")),
        (Some(card), _) if card.prohibited => Ok(Grade::Skip.because("its compute mode prohibits all use")),
        (card, Some(ordinal)) => {
            let busy = card.as_ref().and_then(|card| card.busy.clone());
            let opened = match opened {
                Some(opened) => opened,
                None => match open(ordinal, target, busy.clone()) {
                    Ok(gpu) => opened.insert(gpu),
                    Err(error) => return excuse(error, busy.is_some()),
                },
            };
            active(probe, settings, target, opened)
                .or_else(|error| excuse(error, opened.busy.is_some() || has_company(target)))
        }
    }
}

fn open(ordinal: usize, target: &Target, busy: Option<String>) -> Result<Opened> {
    enter(format!("opening gpu:{ordinal}"))?;
    let gpu = Gpu::open(ordinal)?;
    if gpu.info.uuid != target.uuid {
        return Err(Error::new(format!("gpu:{ordinal} is now {}: a GPU has come or gone", gpu.info.uuid)));
    }
    // Without NVML, memory is the only sign of other users.
    let used = gpu.info.memory_bytes.saturating_sub(gpu.free_memory()?) as u64;
    let crowded = target.card.is_none() && used > survey::IDLE_BYTES;
    let busy = busy.or(crowded.then(|| format!("{} of its memory is in use", Bytes(used.into()))));
    Ok(Opened { device: Device::Gpu(Box::new(gpu)), busy })
}

fn active(probe: Probe, settings: &Settings, target: &Target, Opened { device, busy }: &Opened) -> Result<Finding> {
    let Device::Gpu(gpu) = device else { unreachable!("only GPUs are opened") };
    if let Some(sign) = busy.as_ref().filter(|_| probe.needs_idle_gpu()) {
        return Ok(Grade::Skip.because(format!("the GPU is busy: {sign}")));
    }
    enter(format!("running {probe} on {}", target.label()))?;
    let (baseline, managed, free) = (&settings.baseline, target.card.is_some(), gpu.free_memory()?);
    let finding = match probe {
        Probe::Open => work::open(gpu),
        // The other users may want more memory at any moment.
        Probe::Memory if busy.is_some() => work::memory(gpu, work::scaled(gpu, 1 << 20).min(free / 8))?,
        Probe::Memory => work::memory(gpu, work::scaled(gpu, 32 << 20).min(free / 2))?,
        Probe::DeepMemory => work::memory(gpu, free / 10 * 9)?,
        Probe::DeviceBandwidth => speed::best_of_three(|| speed::device_bandwidth(gpu, baseline))?,
        Probe::Matrix => speed::best_of_three(|| speed::matrix(device, gpu, baseline))?,
        Probe::PcieBandwidth => speed::best_of_three(|| speed::pcie_bandwidth(gpu, managed, baseline))?,
        Probe::LaunchLatency => speed::best_of_three(|| speed::launch_latency(gpu, baseline))?,
        Probe::Burn => burn::burn(device, gpu, managed, settings.burn)?,
        _ => work::primitive(probe, device, gpu)?,
    };
    if finding.status > Grade::Pass && has_company(target) {
        return Ok(Grade::Skip.because("the GPU is busy: another process has started on it"));
    }
    Ok(finding)
}

/// Whether the GPU, which this process has open, now has another user too.
fn has_company(target: &Target) -> bool {
    let users =
        |card: &survey::Card| nvml::device(&card.uuid).and_then(|device| device.running_compute_processes_count());
    target.card.as_ref().is_some_and(|card| users(card).is_ok_and(|users| users > 1))
}

/// Turns an error that says nothing against the node into a skip.
fn excuse(error: Error, busy: bool) -> Result<Finding> {
    /// Out of memory, by our count and by the driver's; and held by a process in exclusive mode.
    const CROWDED_OUT: [&str; 3] = ["are free", "(CUDA error 2)", "(CUDA error 46)"];
    let says = |words: &str| error.message.contains(words);
    if busy && CROWDED_OUT.into_iter().any(says) {
        Ok(Grade::Skip.because(format!("the GPU is busy: {error}")))
    } else if says("of host memory") || error.status == Status::Unavailable && says("too old") {
        Ok(Grade::Skip.because(error))
    } else {
        Err(error)
    }
}
