//! The devices that this process can use.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::device::{self, Choice, Gpu, Info, nvml};
use crate::error::Result;
use crate::process;
use crate::report::Measurement;

#[derive(Serialize)]
pub struct Cpu {
    pub name: String,
    /// As the affinity, the cgroup and `--threads` allow.
    pub threads: usize,
    pub memory_bytes: u64,
    pub free_memory_bytes: u64,
}

#[derive(Serialize)]
pub struct Card {
    /// What `--device` calls it.
    pub device: String,
    pub name: String,
    pub uuid: String,
    pub pci_address: String,
    pub memory_bytes: usize,
    pub compute_capability: String,
    pub multiprocessors: usize,
    pub peak_gb_per_s: Option<f64>,
    /// The driver's release, if NVML is there to tell.
    pub driver: Option<String>,
    /// The newest CUDA that the driver supports.
    pub cuda: String,
}

pub fn cpu() -> Cpu {
    Cpu {
        name: device::cpu().name,
        threads: process::threads(),
        memory_bytes: nix::sys::sysinfo::sysinfo().map_or(0, |system| system.ram_total()),
        free_memory_bytes: process::free_memory(),
    }
}

pub fn card(ordinal: usize) -> Result<Card> {
    let info = Info::query(ordinal)?;
    Ok(Card {
        device: format!("gpu:{ordinal}"),
        name: info.name,
        uuid: info.uuid,
        pci_address: info.pci_address,
        memory_bytes: info.memory_bytes,
        compute_capability: format!("{}.{}", info.compute_capability / 10, info.compute_capability % 10),
        multiprocessors: info.multiprocessors,
        peak_gb_per_s: info.peak_gb_per_s,
        driver: nvml::library().ok().and_then(|nvml| nvml.sys_driver_version().ok()),
        cuda: device::cuda_version()?,
    })
}

/// What a node command measured, and what it did not.
#[derive(Default, Serialize)]
pub struct Coverage {
    /// Each GPU's UUID, by what `--device` calls it.
    pub gpus: BTreeMap<String, String>,
    /// Each with its reason.
    pub skipped: Vec<String>,
}

impl Coverage {
    /// Opens the chosen GPUs. Under `auto`, one that cannot be had is skipped.
    pub fn open(&mut self, choice: Choice) -> Result<Vec<Gpu>> {
        let opened = match choice.ordinals() {
            Ok(ordinals) => {
                ordinals.into_iter().map(|ordinal| (format!("gpu:{ordinal}"), Gpu::open(ordinal))).collect()
            }
            Err(error) => vec![("the GPUs".to_owned(), Err(error))],
        };
        let mut gpus = Vec::new();
        for (name, gpu) in opened {
            match gpu {
                Ok(gpu) => {
                    self.gpus.insert(name, gpu.info.uuid.clone());
                    gpus.push(gpu);
                }
                Err(error) if choice == Choice::Auto => self.skipped.push(format!("{name}: {error}")),
                Err(error) => return Err(error),
            }
        }
        Ok(gpus)
    }

    /// For tables and plots, in which GPUs of one model would look alike: puts each one's number before its name.
    pub fn numbered(&self, measurements: &[Measurement]) -> Vec<Measurement> {
        let number = |m: &Measurement| match self.gpus.iter().find(|(_, uuid)| **uuid == m.device_id) {
            Some((name, _)) if self.gpus.len() > 1 => {
                Measurement { device: format!("{name} {}", m.device), ..m.clone() }
            }
            _ => m.clone(),
        };
        measurements.iter().map(number).collect()
    }
}
