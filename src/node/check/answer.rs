//! What a worker does with each request.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::Settings;
use super::census::Target;
use super::probes::{Answer, Bench, Need, Probe, Reading, Run, Site, is_unanswerable};
use super::row::{Finding, Grade};
use super::survey::{self, Card};
use crate::device::{Device, Gpu, nvml};
use crate::error::{Cause, Error, Result, bail};
use crate::process::worker::{self, enter};
use crate::spelling::Bytes;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Bus(Box<Settings>),
    /// `settle` is whether to wait for the signs of a job that has just ended to fade.
    Nvml {
        settle: bool,
    },
    Cuda,
    /// `targets` are none for the host, or the GPU and then any neighbour.
    Probe {
        name: String,
        settings: Box<Settings>,
        targets: Vec<Target>,
    },
}

/// One of the worker's GPUs, with what shows that others use it.
struct Opened {
    device: Device,
    busy: Option<String>,
}

/// By ordinal. A GPU stays open for the worker's life.
type Gpus = HashMap<usize, Opened>;

/// Each answer is a `Result`, so that the parent can tell what went wrong with the node from what did with us.
pub fn serve() -> Result<()> {
    let mut gpus = Gpus::new();
    worker::serve(|request| -> Result<Value> {
        Ok(match request {
            Request::Bus(settings) => to_value(survey::bus(settings.root()))?,
            Request::Nvml { settle } => to_value(survey::managed(settle))?,
            Request::Cuda => to_value(survey::cuda())?,
            Request::Probe { name, settings, targets } => {
                to_value(run(Probe::named(&name), &settings, &targets, &mut gpus).or_else(excuse))?
            }
        })
    })
}

fn run(probe: &Probe, settings: &Settings, targets: &[Target], gpus: &mut Gpus) -> Result<Finding> {
    let site = Site { settings, saved: settings.baseline.row(probe.name) };
    match probe.run {
        Run::Survey(_) => unreachable!("the parent has the census"),
        Run::Host(function) => function(&site),
        Run::Nvml(function) => Ok(match &targets[0].card {
            Some(card) => read(function, site, card),
            None => Grade::Skip.because("NVML does not know this GPU"),
        }),
        Run::Work(function) => {
            let outcome = work(probe, function, settings, targets, gpus);
            let company = || targets.iter().any(|target| has_company(target, gpus));
            match outcome {
                Ok(finding) if finding.status > Grade::Pass && company() => {
                    Ok(Grade::Skip.because("the GPU is busy: another process has started on it"))
                }
                Err(error) if is_crowded_out(&error, targets, gpus) => {
                    Ok(Grade::Skip.because(format!("the GPU is busy: {error}")))
                }
                // A job that has started would make it lag behind its siblings.
                Ok(finding) if finding.among_siblings.is_some() && company() => {
                    Ok(Finding { among_siblings: None, ..finding })
                }
                outcome => outcome,
            }
        }
    }
}

fn read(function: fn(&Reading) -> Answer, site: Site, card: &Card) -> Finding {
    nvml::device(&card.uuid).and_then(|device| function(&Reading { site, device, card })).unwrap_or_else(|cause| {
        let grade = if is_unanswerable(&cause) { Grade::Skip } else { Grade::Fail };
        grade.because(format!("NVML: {cause}"))
    })
}

fn work(
    probe: &Probe,
    function: fn(&Bench) -> Result<Finding>,
    settings: &Settings,
    targets: &[Target],
    gpus: &mut Gpus,
) -> Result<Finding> {
    let mut ordinals = Vec::new();
    for target in targets {
        let Some(ordinal) = target.ordinal else { return Ok(Grade::Skip.because("CUDA does not offer this GPU")) };
        if target.card.as_ref().is_some_and(|card| card.prohibited) {
            return Ok(Grade::Skip.because("its compute mode prohibits all use"));
        }
        let opened = match gpus.entry(ordinal) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(open(ordinal, target)?),
        };
        if let Some(sign) = opened.busy.as_ref().filter(|_| probe.needs(Need::Idle)) {
            return Ok(Grade::Skip.because(format!("the GPU is busy: {sign}")));
        }
        ordinals.push(ordinal);
    }
    enter(format!("running {} on {}", probe.name, targets[0].label()))?;
    let (own, neighbour) = (&gpus[&ordinals[0]], ordinals.get(1).map(|ordinal| gpus[ordinal].gpu()));
    let (card, busy) = (targets[0].card.as_ref(), own.busy.as_deref());
    function(&Bench { settings, gpu: own.gpu(), device: &own.device, card, busy, neighbour })
}

impl Opened {
    fn gpu(&self) -> &Gpu {
        let Device::Gpu(gpu) = &self.device else { unreachable!("only GPUs are opened") };
        gpu
    }
}

fn open(ordinal: usize, target: &Target) -> Result<Opened> {
    enter(format!("opening gpu:{ordinal}"))?;
    let gpu = Gpu::open(ordinal)?;
    if gpu.info.uuid != target.uuid {
        bail!("gpu:{ordinal} is now {}: a GPU has come or gone", gpu.info.uuid);
    }
    // Without NVML, memory is the only sign of other users.
    let used = gpu.info.memory_bytes.saturating_sub(gpu.free_memory()?) as u64;
    let crowded = target.card.is_none() && used > survey::IDLE_BYTES;
    let busy = target.busy().map(str::to_owned);
    let busy = busy.or(crowded.then(|| format!("{} of its memory is in use", Bytes(used.into()))));
    Ok(Opened { device: Device::Gpu(Box::new(gpu)), busy })
}

/// Whether NVML now lists a user of the GPU other than this process.
fn has_company(target: &Target, gpus: &Gpus) -> bool {
    let ours = u32::from(target.ordinal.is_some_and(|ordinal| gpus.contains_key(&ordinal)));
    let users = |card: &Card| nvml::device(&card.uuid)?.running_compute_processes_count();
    target.card.as_ref().is_some_and(|card| users(card).is_ok_and(|users| users > ours))
}

/// Whether the error comes of other users of the GPU. On one that is idle, it is a fault.
fn is_crowded_out(error: &Error, targets: &[Target], gpus: &Gpus) -> bool {
    let was_busy = |target: &Target| {
        target.busy().is_some() || target.ordinal.and_then(|ordinal| gpus.get(&ordinal)?.busy.as_ref()).is_some()
    };
    let shared = || targets.iter().any(|target| was_busy(target) || has_company(target, gpus));
    // The job that holds an exclusive GPU may be in another container, where NVML does not list it.
    let may_be_exclusive = |target: &Target| target.card.as_ref().is_none_or(|card| card.exclusive);
    match error.cause {
        Cause::GpuMemory => shared(),
        Cause::GpuInUse => targets.iter().any(may_be_exclusive) || shared(),
        _ => false,
    }
}

/// Turns an error that says nothing against the node into a skip.
fn excuse(error: Error) -> Result<Finding> {
    match error.cause {
        Cause::HostMemory | Cause::GpuTooOld => Ok(Grade::Skip.because(error)),
        _ => Err(error),
    }
}
