//! The three views of a node's GPUs: the PCI bus's, NVML's and CUDA's. Each is taken in a worker.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nvml_wrapper::Device;
use nvml_wrapper::enum_wrappers::device::ComputeMode;
use nvml_wrapper::error::NvmlError;
use serde::{Deserialize, Serialize};

use super::probes::links;
use super::sysfs::{self, attribute, entries, file_name};
use crate::device::{Info, cuda_version, gpu_count, nvml};
use crate::error::{Error, Result};
use crate::process::worker::enter;
use crate::spelling::{Bytes, counted};

/// A GPU is busy above this utilisation, or with more memory in use than a desktop takes.
const IDLE_PERCENT: u32 = 10;
pub const IDLE_BYTES: u64 = 2 << 30;

/// An NVIDIA GPU on the bus.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub address: String,
    /// The kernel module that has it.
    pub driver: Option<String>,
    /// A card without a display, which is there for nothing but compute.
    pub headless: bool,
    pub device_file: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    Granted,
    /// By a cgroup, or by the file's mode.
    Denied,
    /// A container has left it out, or the driver has never made it.
    Missing,
}

/// A GPU as NVML sees it, before any probe has touched it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Card {
    pub uuid: String,
    pub address: String,
    pub name: String,
    pub vbios: Option<String>,
    pub limit_watts: Option<u32>,
    pub mig: bool,
    pub prohibited: bool,
    pub exclusive: bool,
    pub nvlinks_up: usize,
    /// The most NVLinks that are up on another whole GPU of its model, if there is one.
    pub nvlinks_of_siblings: Option<usize>,
    pub processes: Option<usize>,
    /// What shows that others use it.
    pub busy: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Managed {
    /// None if the library is there and the kernel's driver is not.
    pub driver: Option<String>,
    pub cards: Vec<Card>,
    /// GPUs that NVML counts and cannot reach.
    pub lost: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cuda {
    /// None if the driver was not asked, and this is what NVML foresees.
    pub version: Option<String>,
    /// UUID and PCI address, in CUDA's order.
    pub gpus: Vec<(String, String)>,
}

/// The folders of NVIDIA's GPUs in sysfs. Looking does not touch the driver.
pub fn gpus_on_bus(root: &Path) -> Vec<PathBuf> {
    let is_gpu = |folder: &PathBuf| {
        attribute(folder, "vendor").is_some_and(|vendor| vendor == "0x10de")
            && attribute(folder, "class").is_some_and(|class| class.starts_with("0x03"))
    };
    entries(root.join("sys/bus/pci/devices")).into_iter().filter(is_gpu).collect()
}

pub fn bus(root: &Path) -> Result<Vec<Slot>> {
    let slot = |folder: PathBuf| {
        let (address, driver) = (file_name(&folder), fs::read_link(folder.join("driver")).ok());
        enter(format!("opening the device file of {address}"))?;
        let headless = attribute(&folder, "class").is_some_and(|class| class.starts_with("0x0302"));
        Ok(Slot { device_file: access(root, &address), address, driver: driver.as_deref().map(file_name), headless })
    };
    gpus_on_bus(root).into_iter().map(slot).collect()
}

/// Any error but a refusal or an absence is the GPU's own.
fn access(root: &Path, address: &str) -> Access {
    let facts = attribute(&root.join("proc/driver/nvidia/gpus").join(address), "information").unwrap_or_default();
    let Some(minor) = facts.lines().find_map(|line| line.strip_prefix("Device Minor:")) else { return Access::Missing };
    match sysfs::open(&root.join(format!("dev/nvidia{}", minor.trim()))).map_err(|cause| cause.kind()) {
        Err(ErrorKind::NotFound) => Access::Missing,
        Err(ErrorKind::PermissionDenied) => Access::Denied,
        _ => Access::Granted,
    }
}

/// Whether another user runs an MPS server, which keeps our CUDA from starting until that user's jobs have ended.
pub fn has_foreign_mps_server(root: &Path) -> bool {
    let ours = format!("\nUid:\t{}\t", nix::unistd::getuid());
    let has = |process: &Path, file, words: &str| attribute(process, file).is_some_and(|text| text.contains(words));
    // The name is cut short, and so fits the control daemon too.
    entries(root.join("proc")).iter().any(|process| {
        has(process, "comm", "nvidia-cuda-mps")
            && !has(process, "cmdline", "mps-control")
            && !has(process, "status", &ours)
    })
}

/// `settle` is whether to wait for the signs of a job that has just ended to fade.
pub fn managed(settle: bool) -> Result<Managed> {
    let library = match nvml::library() {
        Ok(library) => library,
        Err(NvmlError::DriverNotLoaded) => return Ok(Managed::default()),
        Err(NvmlError::LibloadingError(_)) => {
            return Err(Error::unavailable("NVML (libnvidia-ml.so.1) is not installed"));
        }
        Err(cause @ (NvmlError::NoPermission | NvmlError::OperatingSystem)) => return Err(Error::unavailable(cause)),
        Err(cause) => return Err(Error::new(format!("NVML does not start: {cause}"))),
    };
    let mut managed = Managed { driver: Some(library.sys_driver_version()?), ..Managed::default() };
    for index in 0..library.device_count()? {
        enter(format!("asking NVML about its GPU {index}"))?;
        match library.device_by_index(index).and_then(|device| card(&device)) {
            Ok(card) => managed.cards.push(card),
            Err(NvmlError::NoPermission | NvmlError::OperatingSystem) => {}
            Err(cause) => managed.lost.push(format!("NVML's GPU {index}: {cause}")),
        }
    }
    let all = managed.cards.clone();
    for card in &mut managed.cards {
        let alike = all.iter().filter(|other| other.uuid != card.uuid && other.name == card.name && !other.mig);
        card.nvlinks_of_siblings = alike.map(|other| other.nvlinks_up).max();
    }
    if settle {
        let_signs_fade(&mut managed.cards);
    }
    Ok(managed)
}

fn card(device: &Device) -> Result<Card, NvmlError> {
    let (pci, processes) = (device.pci_info()?, device.running_compute_processes().ok());
    let mode = device.compute_mode().ok();
    let mig = device.mig_mode().is_ok_and(|mode| mode.current != 0);
    let busy = match processes.as_deref() {
        Some(all @ [first, ..]) => Some(format!("it has {}, such as pid {}", counted(all.len(), "process"), first.pid)),
        _ if mig => Some("it is split by MIG".to_owned()),
        _ => unseen_users(device),
    };
    Ok(Card {
        uuid: device.uuid()?,
        address: format!("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device),
        name: device.name()?,
        vbios: device.vbios_version().ok(),
        limit_watts: device.enforced_power_limit().ok().map(|milliwatts| milliwatts / 1000),
        mig,
        prohibited: mode == Some(ComputeMode::Prohibited),
        exclusive: matches!(mode, Some(ComputeMode::ExclusiveProcess | ComputeMode::ExclusiveThread)),
        nvlinks_up: links::nvlinks(device).map_or(0, |links| links.up.len()),
        nvlinks_of_siblings: None,
        processes: processes.map(|all| all.len()),
        busy,
    })
}

/// The processes of other containers are not listed, but their work shows.
fn unseen_users(device: &Device) -> Option<String> {
    let used = device.memory_info().ok().map(|memory| memory.used).filter(|&used| used > IDLE_BYTES);
    let load = device.utilization_rates().ok().map(|rates| rates.gpu).filter(|&load| load > IDLE_PERCENT);
    let used = used.map(|used| format!("{} of its memory is in use", Bytes(used.into())));
    used.or(load.map(|load| format!("it is {load}% utilised")))
}

/// Both signs of unseen users outlast a job that has just ended by up to a second.
fn let_signs_fade(cards: &mut [Card]) {
    let in_doubt = |card: &Card| card.busy.is_some() && !card.mig && card.processes.unwrap_or(0) == 0;
    for _ in 0..6 {
        if !cards.iter().any(in_doubt) {
            return;
        }
        std::thread::sleep(Duration::from_millis(200));
        for card in cards.iter_mut().filter(|card| in_doubt(card)) {
            card.busy = nvml::device(&card.uuid).ok().and_then(|device| unseen_users(&device));
        }
    }
}

pub fn cuda() -> Result<Cuda> {
    let identify = |ordinal| Info::query(ordinal).map(|info| (info.uuid, info.pci_address));
    Ok(Cuda { gpus: (0..gpu_count()?).map(identify).collect::<Result<_>>()?, version: Some(cuda_version()?) })
}
