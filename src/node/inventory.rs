//! The devices that this process can use.

use serde::Serialize;

use crate::device::{self, Info, nvml};
use crate::error::Result;
use crate::process;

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
