//! The probes of the host.

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use super::Grade::{Fail, Pass, Skip, Warn};
use super::{Finding, Site, rdma, speed};
use crate::error::{Result, Status};
use crate::net::{self, srcaddr};
use crate::node::check::sysfs::{attribute, number};
use crate::process::host_name;
use crate::spelling::Bytes;

/// RDMA locks every buffer that it registers, so a lower limit stops real jobs.
const AMPLE_LOCKED_BYTES: u64 = 16 << 30;
/// The share of the CPUs that others may keep busy without it slowing memory.
const IDLE_LOAD: f64 = 0.25;

pub fn bandwidth(Site { settings, .. }: &Site) -> Result<Finding> {
    let load = number::<f64>(settings.root(), "proc/loadavg");
    let cpus = attribute(settings.root(), "proc/stat").map(|text| text.matches("\ncpu").count());
    let finding = speed::host_bandwidth(&settings.baseline)?;
    Ok(match load.zip(cpus) {
        Some((load, cpus)) if finding.status == Fail && load > 1.0 + IDLE_LOAD * cpus as f64 => {
            Finding { status: Warn, reason: format!("{}; the host is busy, at load {load}", finding.reason), ..finding }
        }
        _ => finding,
    })
}

pub fn hostname(_: &Site) -> Result<Finding> {
    Ok(match srcaddr::own_name_on_loopback() {
        Some(address) => Warn.because(format!("{} resolves to {address}, which no other node can reach", host_name())),
        None => Pass.because(format!("{} does not resolve to a loopback address", host_name())),
    })
}

pub fn mpi(_: &Site) -> Result<Finding> {
    Ok(library("MPI", "libmpi", net::mpi::probe(None).map(|found| (found.version, found.path))))
}

pub fn ucx(_: &Site) -> Result<Finding> {
    Ok(library("UCX", "libucp", net::ucx::probe(None).map(|found| (format!("UCX {}", found.version), found.path))))
}

pub fn locked_memory(Site { settings, .. }: &Site) -> Result<Finding> {
    Ok(judge_limit(getrlimit(Resource::RLIMIT_MEMLOCK)?.0, rdma::has_adapters(settings.root())))
}

fn judge_limit(limit: u64, rdma: bool) -> Finding {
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
        assert_eq!(cases.map(|(limit, rdma)| judge_limit(limit, rdma).status), [Warn, Pass, Pass, Pass]);
    }
}
