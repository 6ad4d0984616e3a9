//! The table of probes, and the names that choose them. A probe is one function and one row.

mod burn;
mod cores;
mod disks;
mod health;
mod host;
pub mod kernel_log;
pub mod links;
pub mod rdma;
mod speed;
mod work;

use std::fmt::{self, Display};

use nvml_wrapper::error::NvmlError;

use super::Settings;
use super::baseline::Saved;
use super::census::Census;
use super::row::{Finding, Grade};
use super::survey::Card;
use crate::device::{Device, Gpu};
use crate::error::Result;
use Group::{Passive, Primitives};
use Need::{Alone, Idle, Neighbour, OwnGpu};
use Run::{Host, Nvml, Survey, Work};

#[rustfmt::skip]
/// In the order in which they run. NVML's readings come after the work, which may bring out what they look for.
pub static PROBES: &[Probe] = &[
    probe("driver",           &[],           &[],                Survey(|census| &census.driver)),
    probe("nvml",             &[Passive],    &[],                Survey(|census| &census.nvml)),
    probe("gpu-count",        &[Passive],    &[],                Survey(|census| &census.count)),
    probe("processes",        &[Passive],    &[OwnGpu],          Nvml(health::processes)),
    probe("open",             &[],           &[],                Work(work::open)),
    probe("memory",           &[],           &[],                Work(work::memory)),
    probe("deep-memory",      &[],           &[Idle],            Work(work::deep_memory)),
    probe("cores",            &[],           &[],                Work(cores::probe)),
    probe("warpsum",          &[Primitives], &[],                Work(work::warpsum)),
    probe("radix",            &[Primitives], &[],                Work(work::radix)),
    probe("reduce-by-key",    &[Primitives], &[],                Work(work::reduce_by_key)),
    probe("hash",             &[Primitives], &[],                Work(work::hash)),
    probe("matpow",           &[Primitives], &[],                Work(work::matpow)),
    probe("device-bandwidth", &[],           &[Idle],            Work(speed::device_bandwidth)),
    probe("matrix",           &[],           &[Idle],            Work(speed::matrix)),
    probe("tensor",           &[],           &[Idle],            Work(speed::tensor)),
    probe("pcie-bandwidth",   &[],           &[Idle, Alone],     Work(speed::pcie_bandwidth)),
    probe("launch-latency",   &[],           &[Idle, Alone],     Work(speed::launch_latency)),
    probe("burn",             &[],           &[Idle],            Work(burn::probe)),
    probe("peer-copy",        &[],           &[Idle, Neighbour], Work(speed::peer_copy)),
    probe("ecc",              &[Passive],    &[],                Nvml(health::ecc)),
    probe("sram",             &[Passive],    &[],                Nvml(health::sram)),
    probe("remapped-rows",    &[Passive],    &[],                Nvml(health::remapped_rows)),
    probe("recovery",         &[Passive],    &[],                Nvml(health::recovery)),
    probe("throttle",         &[Passive],    &[],                Nvml(health::throttle)),
    probe("power-limit",      &[Passive],    &[],                Nvml(health::power_limit)),
    probe("pcie-width",       &[Passive],    &[],                Nvml(links::pcie_width)),
    probe("pcie-errors",      &[Passive],    &[],                Nvml(links::pcie_errors)),
    probe("nvlink",           &[Passive],    &[],                Nvml(links::nvlink)),
    probe("nvlink-errors",    &[Passive],    &[],                Nvml(links::nvlink_errors)),
    probe("fabric-manager",   &[Passive],    &[],                Nvml(links::fabric_manager)),
    probe("kernel-log",       &[Passive],    &[],                Host(kernel_log::probe)),
    probe("host-bandwidth",   &[],           &[],                Host(host::bandwidth)),
    probe("infiniband",       &[Passive],    &[],                Host(rdma::probe)),
    probe("disks",            &[Passive],    &[],                Host(disks::probe)),
    probe("locked-memory",    &[Passive],    &[],                Host(host::locked_memory)),
    probe("hostname",         &[],           &[],                Host(host::hostname)),
    probe("mpi",              &[],           &[],                Host(host::mpi)),
    probe("ucx",              &[],           &[],                Host(host::ucx)),
];

pub struct Probe {
    pub name: &'static str,
    /// Besides `gpu` or `host`, which follows from how it runs.
    groups: &'static [Group],
    needs: &'static [Need],
    pub run: Run,
}

const fn probe(name: &'static str, groups: &'static [Group], needs: &'static [Need], run: Run) -> Probe {
    Probe { name, groups, needs, run }
}

#[derive(Clone, Copy)]
pub enum Run {
    /// Once, from the census of the GPUs.
    Survey(fn(&Census) -> &Finding),
    /// For each GPU that NVML sees, without a context.
    Nvml(fn(&Reading) -> Answer),
    /// On each GPU that CUDA offers.
    Work(fn(&Bench) -> Result<Finding>),
    /// Once, in a worker of its own, since MPI brings a UCX of its own.
    Host(fn(&Site) -> Result<Finding>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// It says nothing of a GPU that is hidden from this process.
    OwnGpu,
    /// It skips on a GPU that others use.
    Idle,
    /// GPUs take turns, since it times something that they share: a PCIe switch, or the host's CPUs.
    Alone,
    /// The next idle GPU is opened as well. GPUs take turns.
    Neighbour,
}

/// What a probe of the host is given, and every other one too.
pub struct Site<'a> {
    pub settings: &'a Settings,
    /// The probe's own row in the baseline; of several, that with the least figure.
    pub saved: Option<&'a Saved>,
}

impl Site<'_> {
    fn saved_figure(&self) -> Option<f64> {
        self.saved?.figure
    }
}

/// What a probe of NVML is given.
pub struct Reading<'a> {
    pub site: Site<'a>,
    pub device: nvml_wrapper::Device<'static>,
    pub card: &'a Card,
}

pub type Answer<T = Finding> = std::result::Result<T, NvmlError>;

/// What a probe that gives a GPU work is given.
pub struct Bench<'a> {
    pub settings: &'a Settings,
    pub gpu: &'a Gpu,
    /// The same GPU, as the primitives take it.
    pub device: &'a Device,
    /// None if NVML does not know the GPU.
    pub card: Option<&'a Card>,
    /// What shows that others use it.
    pub busy: Option<&'a str>,
    pub neighbour: Option<&'a Gpu>,
}

/// Whether the question does not apply to this card, driver or user, which says nothing against the card.
pub fn is_unanswerable(cause: &NvmlError) -> bool {
    use NvmlError::*;
    matches!(
        cause,
        NotSupported | NoPermission | OperatingSystem | FailedToLoadSymbol(_) | FunctionNotFound | InvalidArg
    ) || matches!(cause, UnexpectedVariant(_))
}

/// None for a question that does not apply.
fn if_answerable<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(cause) if is_unanswerable(&cause) => Ok(None),
        answer => answer.map(Some),
    }
}

impl Probe {
    pub fn named(name: &str) -> &'static Self {
        PROBES.iter().find(|probe| probe.name == name).expect("the name is that of a row")
    }

    pub fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    pub fn gives_work(&self) -> bool {
        matches!(self.run, Work(_))
    }

    pub fn on_host(&self) -> bool {
        matches!(self.run, Host(_))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Gpu,
    Primitives,
    Host,
    Passive,
}

/// What `--only` and `--skip` take.
#[derive(Clone, Copy, PartialEq)]
pub enum Selector {
    Group(Group),
    One(&'static str),
}

impl Selector {
    pub fn all() -> Vec<Self> {
        let groups = [Group::Gpu, Primitives, Group::Host, Passive].map(Self::Group);
        groups.into_iter().chain(PROBES.iter().map(|probe| Self::One(probe.name))).collect()
    }

    pub fn covers(self, probe: &Probe) -> bool {
        match self {
            Self::Group(Group::Gpu) => !probe.on_host(),
            Self::Group(Group::Host) => probe.on_host(),
            Self::Group(group) => probe.groups.contains(&group),
            Self::One(name) => name == probe.name,
        }
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Group(Group::Gpu) => "gpu",
            Self::Group(Primitives) => "primitives",
            Self::Group(Group::Host) => "host",
            Self::Group(Passive) => "passive",
            Self::One(name) => name,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_probe_has_a_name_of_its_own_and_a_place_in_the_manual() {
        let manual = include_str!("../../../../man/check.md");
        for probe in PROBES {
            assert!(std::ptr::eq(Probe::named(probe.name), probe), "{}", probe.name);
            assert!(manual.contains(&format!("`{}`", probe.name)), "{} is not in man/check.md", probe.name);
            assert!(!(probe.gives_work() && probe.groups.contains(&Passive)), "{}", probe.name);
        }
    }
}
