//! The probes, and the names that choose them.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Probe {
    Driver,
    Nvml,
    GpuCount,

    Processes,
    Open,
    Memory,
    DeepMemory,
    Warpsum,
    Radix,
    ReduceByKey,
    Hash,
    Matpow,
    DeviceBandwidth,
    Matrix,
    PcieBandwidth,
    LaunchLatency,
    Burn,
    // These come after the work, which may bring out what they look for.
    Ecc,
    RemappedRows,
    Throttle,
    PcieWidth,
    Nvlink,

    HostBandwidth,
    Infiniband,
    LockedMemory,
    Hostname,
    Mpi,
    Ucx,
}

use Probe::*;

impl Probe {
    #[rustfmt::skip]
    pub const ALL: [Self; 28] = [
        Driver, Nvml, GpuCount, Processes, Open, Memory, DeepMemory, Warpsum, Radix, ReduceByKey, Hash, Matpow,
        DeviceBandwidth, Matrix, PcieBandwidth, LaunchLatency, Burn, Ecc, RemappedRows, Throttle, PcieWidth, Nvlink,
        HostBandwidth, Infiniband, LockedMemory, Hostname, Mpi, Ucx,
    ];

    pub fn on_host(self) -> bool {
        self >= HostBandwidth
    }

    pub fn on_each_gpu(self) -> bool {
        (Processes..=Nvlink).contains(&self)
    }

    /// Whether it gives the GPU work, where the others only ask NVML.
    pub fn is_active(self) -> bool {
        (Open..=Burn).contains(&self)
    }

    pub fn needs_idle_gpu(self) -> bool {
        self == DeepMemory || (DeviceBandwidth..=Burn).contains(&self)
    }

    /// Whether it times something that GPUs share: a PCIe switch, or the host's CPUs.
    pub fn takes_turns(self) -> bool {
        matches!(self, PcieBandwidth | LaunchLatency)
    }
}

impl Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What `--only` and `--skip` take.
#[derive(Clone, Copy, PartialEq)]
pub enum Selector {
    Gpu,
    Primitives,
    Host,
    One(Probe),
}

impl Selector {
    pub const ALL: [Self; 3 + Probe::ALL.len()] = {
        let (mut all, mut index) = ([Self::Gpu; 3 + Probe::ALL.len()], 0);
        (all[1], all[2]) = (Self::Primitives, Self::Host);
        while index < Probe::ALL.len() {
            all[3 + index] = Self::One(Probe::ALL[index]);
            index += 1;
        }
        all
    };

    pub fn covers(self, probe: Probe) -> bool {
        match self {
            Self::Gpu => !probe.on_host(),
            Self::Primitives => (Warpsum..=Matpow).contains(&probe),
            Self::Host => probe.on_host(),
            Self::One(one) => one == probe,
        }
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gpu => f.write_str("gpu"),
            Self::Primitives => f.write_str("primitives"),
            Self::Host => f.write_str("host"),
            Self::One(probe) => probe.fmt(f),
        }
    }
}
