//! The three views of a node's GPUs: the PCI bus's, NVML's and CUDA's. Each is taken in a worker.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nvml_wrapper::Device;
use nvml_wrapper::enum_wrappers::device::ComputeMode;
use nvml_wrapper::error::NvmlError;
use serde::{Deserialize, Serialize};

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
    /// Whether this process is allowed its device file.
    pub granted: bool,
}

/// A GPU as NVML sees it, before any probe has touched it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Card {
    pub uuid: String,
    pub address: String,
    pub mig: bool,
    pub prohibited: bool,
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
    pub version: String,
    /// UUID and PCI address, in CUDA's order.
    pub gpus: Vec<(String, String)>,
}

/// A file of sysfs, without its newline.
pub fn attribute(folder: &Path, name: &str) -> Option<String> {
    Some(fs::read_to_string(folder.join(name)).ok()?.trim().to_owned())
}

/// The entries of a folder that may not exist, in order.
pub fn entries(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    paths
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn bus(root: &Path) -> Vec<Slot> {
    let slot = |folder: PathBuf| {
        attribute(&folder, "vendor").filter(|vendor| vendor == "0x10de")?;
        let class = attribute(&folder, "class").filter(|class| class.starts_with("0x03"))?;
        let (address, driver) = (file_name(&folder), fs::read_link(folder.join("driver")).ok());
        let (granted, headless) = (granted(root, &address), class.starts_with("0x0302"));
        Some(Slot { address, driver: driver.as_deref().map(file_name), headless, granted })
    };
    entries(root.join("sys/bus/pci/devices")).into_iter().filter_map(slot).collect()
}

/// A container leaves the file out, and a cgroup refuses it. Any other error is the GPU's own.
fn granted(root: &Path, address: &str) -> bool {
    let facts = attribute(&root.join("proc/driver/nvidia/gpus").join(address), "information").unwrap_or_default();
    facts.lines().find_map(|line| line.strip_prefix("Device Minor:")).is_some_and(|minor| {
        let opened = File::options().read(true).write(true).open(root.join(format!("dev/nvidia{}", minor.trim())));
        !opened.is_err_and(|cause| matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied))
    })
}

pub fn managed() -> Result<Managed> {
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
    Ok(managed)
}

fn card(device: &Device) -> Result<Card, NvmlError> {
    let (pci, processes) = (device.pci_info()?, device.running_compute_processes().ok());
    let mig = device.mig_mode().is_ok_and(|mode| mode.current != 0);
    let busy = match processes.as_deref() {
        Some(all @ [first, ..]) => Some(format!("it has {}, such as pid {}", counted(all.len(), "process"), first.pid)),
        _ if mig => Some("it is split by MIG".to_owned()),
        _ => unseen_users(device),
    };
    Ok(Card {
        uuid: device.uuid()?,
        address: format!("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device),
        mig,
        prohibited: matches!(device.compute_mode(), Ok(ComputeMode::Prohibited)),
        processes: processes.map(|all| all.len()),
        busy,
    })
}

/// The processes of other containers are not listed, but their work shows.
fn unseen_users(device: &Device) -> Option<String> {
    let sign = || {
        let used = device.memory_info().ok().map(|memory| memory.used).filter(|&used| used > IDLE_BYTES);
        let load = device.utilization_rates().ok().map(|rates| rates.gpu).filter(|&load| load > IDLE_PERCENT);
        let used = used.map(|used| format!("{} of its memory is in use", Bytes(used.into())));
        used.or(load.map(|load| format!("it is {load}% utilised")))
    };
    // Both signs outlast a job that has just ended by up to a second.
    for _ in 0..6 {
        sign()?;
        std::thread::sleep(Duration::from_millis(200));
    }
    sign()
}

pub fn cuda() -> Result<Cuda> {
    let identify = |ordinal| Info::query(ordinal).map(|info| (info.uuid, info.pci_address));
    Ok(Cuda { gpus: (0..gpu_count()?).map(identify).collect::<Result<_>>()?, version: cuda_version()? })
}
