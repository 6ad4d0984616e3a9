//! The probes of the host.

use std::path::Path;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use super::row::Finding;
use super::row::Grade::{Fail, Pass, Skip, Warn};
use super::survey::{attribute, entries, file_name};
use super::{Probe, Settings, speed};
use crate::error::{Result, Status};
use crate::net::{mpi, srcaddr, ucx};
use crate::process::host_name;
use crate::spelling::{Bytes, counted};

/// RDMA locks every buffer that it registers, so a lower limit stops real jobs.
const AMPLE_LOCKED_BYTES: u64 = 16 << 30;
/// The share of the CPUs that others may keep busy without it slowing memory.
const IDLE_LOAD: f64 = 0.25;

pub fn probe(probe: Probe, settings: &Settings) -> Result<Finding> {
    Ok(match probe {
        Probe::HostBandwidth => bandwidth(settings)?,
        Probe::Infiniband => infiniband(&ports(&settings.root), settings.baseline.least(probe)),
        Probe::LockedMemory => locked_memory(getrlimit(Resource::RLIMIT_MEMLOCK)?.0, !ports(&settings.root).is_empty()),
        Probe::Hostname => match srcaddr::own_name_on_loopback() {
            Some(address) => {
                Warn.because(format!("{} resolves to {address}, which no other node can reach", host_name()))
            }
            None => Pass.because(format!("{} does not resolve to a loopback address", host_name())),
        },
        Probe::Mpi => library("MPI", "libmpi", mpi::probe(None).map(|found| (found.version, found.path))),
        _ => library("UCX", "libucp", ucx::probe(None).map(|found| (format!("UCX {}", found.version), found.path))),
    })
}

fn bandwidth(settings: &Settings) -> Result<Finding> {
    let proc = settings.root.join("proc");
    let load = attribute(&proc, "loadavg").and_then(|text| text.split(' ').next()?.parse::<f64>().ok());
    let cpus = attribute(&proc, "stat").map(|text| text.matches("\ncpu").count());
    let finding = speed::best_of_three(|| speed::host_bandwidth(&settings.baseline))?;
    Ok(match load.zip(cpus) {
        Some((load, cpus)) if finding.status == Fail && load > 1.0 + IDLE_LOAD * cpus as f64 => {
            Finding { status: Warn, reason: format!("{}; the host is busy, at load {load}", finding.reason), ..finding }
        }
        _ => finding,
    })
}

struct Port {
    /// Such as `mlx5_0/1`.
    name: String,
    /// As opposed to RDMA over Ethernet, which many a spare network card offers.
    infiniband: bool,
    /// `ACTIVE`, `DOWN`, or `INIT` and `ARMED` on the way between.
    state: String,
    gbit_per_s: f64,
}

fn ports(root: &Path) -> Vec<Port> {
    let port = |adapter: &Path, folder: &Path| Port {
        name: format!("{}/{}", file_name(adapter), file_name(folder)),
        infiniband: attribute(folder, "link_layer").is_none_or(|layer| layer == "InfiniBand"),
        state: attribute(folder, "state")
            .and_then(|text| Some(text.rsplit(' ').next()?.to_owned()))
            .unwrap_or("unreadable".into()),
        gbit_per_s: attribute(folder, "rate").and_then(|text| text.split(' ').next()?.parse().ok()).unwrap_or(0.0),
    };
    let of_adapter =
        |adapter: &Path| entries(adapter.join("ports")).iter().map(|folder| port(adapter, folder)).collect::<Vec<_>>();
    entries(root.join("sys/class/infiniband")).iter().flat_map(|adapter| of_adapter(adapter)).collect()
}

/// Spare ports are common, so without a baseline one that is down fails only if no other is up.
fn infiniband(ports: &[Port], of_baseline: Option<f64>) -> Finding {
    let (active, idle): (Vec<&Port>, Vec<&Port>) = ports.iter().partition(|port| port.state == "ACTIVE");
    let total = active.iter().fold(0.0, |sum, port| sum + port.gbit_per_s);
    let idle: Vec<&Port> = idle.into_iter().filter(|port| port.infiniband || of_baseline > Some(total)).collect();
    let mut facts: Vec<String> = idle.iter().map(|port| format!("{} is {}", port.name, port.state)).collect();
    facts.push(format!("{} active", counted(active.len(), "port")));
    let grade = match of_baseline {
        Some(expected) if total < expected => {
            facts.push(format!("{total} Gb/s where the baseline has {expected}"));
            Fail
        }
        _ if active.is_empty() && (idle.is_empty() || of_baseline.is_some()) => {
            return Skip.because("no InfiniBand port is in use").figure(0.0, "Gb/s");
        }
        Some(_) => Pass,
        None if idle.is_empty() => Pass,
        None if active.iter().any(|port| port.infiniband) => Warn,
        None => Fail,
    };
    grade.because(facts.join("; ")).figure(total, "Gb/s").expecting(of_baseline.map(|total| format!(">= {total}")))
}

fn locked_memory(limit: u64, rdma: bool) -> Finding {
    let limited = format!("the limit is {}", Bytes(limit.into()));
    match limit {
        RLIM_INFINITY => Pass.because("there is no limit"),
        AMPLE_LOCKED_BYTES.. => Pass.because(limited),
        _ if rdma => Warn.because(format!("{limited}, too low for RDMA: see ulimit -l")).expecting(Some("unlimited")),
        _ => Pass.because(format!("{limited}, and no RDMA device needs more")),
    }
}

/// `loaded` holds a version and a path, or the loader's complaint about each file that was tried.
fn library(what: &str, stem: &str, loaded: Result<(String, String)>) -> Finding {
    let error = match loaded {
        Ok((version, path)) => return Pass.because(format!("{version} loads from {path}")),
        Err(error) if error.status != Status::Unavailable => return Fail.because(error),
        Err(error) => error.message,
    };
    let causes = error.split_once(": ").map_or(&*error, |(_, causes)| causes);
    let absent =
        |cause: &str| cause.starts_with(stem) && (cause.contains("No such file") || cause.contains("cannot open"));
    match causes.split("; ").find(|cause| !absent(cause)) {
        Some(cause) => Warn.because(format!("{what} is installed but does not load: {cause}")),
        None => Skip.because(format!("no {what} library was found")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_low_limit_on_locked_memory_matters_only_to_rdma() {
        let cases = [(64 << 10, true), (64 << 10, false), (64 << 30, true), (RLIM_INFINITY, true)];
        assert_eq!(cases.map(|(limit, rdma)| locked_memory(limit, rdma).status), [Warn, Pass, Pass, Pass]);
    }
}
