//! Starting MPI, and ending it.

use std::collections::{HashMap, HashSet};
use std::env;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::ptr::null_mut;
use std::time::Duration;

use super::World;
use super::library::Library;
use super::world::Overseer;
use crate::error::{Cause, Error, Result, Status, bail};
use crate::net::group::{Agreement, Identity, Kind, Launcher, Plugin, Pulse, cpus, pmi};
use crate::process::{Watch, host_name, phase, unless_stuck};
use crate::sink::{Quiet, Sink};

/// How long `MPI_Finalize` may take.
const FINALIZE_LIMIT: Duration = Duration::from_secs(5);

impl World {
    /// Starts MPI from `path`, or else from the launcher's library. It can be called only once.
    /// From then on, 30 s between two calls or inside one ends the process.
    pub fn join(path: Option<&Path>) -> Result<Self> {
        Self::start(path, Overseer::Own(Watch::new("loading MPI")))
    }

    /// The same, but stalls are left to a sentry.
    pub fn join_under(path: Option<&Path>, pulse: &Pulse) -> Result<Self> {
        phase("loading MPI");
        let mut world = Self::start(path, Overseer::Sentry(pulse.clone()))?;
        world.report_to(pulse.clone());
        Ok(world)
    }

    fn start(path: Option<&Path>, watch: Overseer) -> Result<Self> {
        let launcher = Launcher::detect();
        if let Some(launcher) = launcher.filter(|launcher| launcher.kind == Kind::Torchrun) {
            let error = Error::new(format!("torchrun has started {}, which MPI cannot join", launcher.started()));
            let hint = "start them with mpirun or srun; only `hpcx collective --over nccl` and `fabric` need no MPI";
            return Err(error.hint(hint).because(Cause::WrongLauncher));
        }
        let library = Library::find(path, launcher.as_ref())?;
        launcher.map_or(Ok(()), |launcher| require_a_way_to_meet(&library.identity, &launcher))?;
        phase(format!("starting MPI ({})", library.identity.path));
        watch.progress();
        let broken = false.into();
        let mut world = Self { library, rank: 0, size: 1, hosts: Vec::new(), oversubscribed: false, broken, watch };
        world.initialise()?;
        let launcher = launcher.map(|launcher| if world.size == 1 { launcher.counted() } else { launcher });
        if let Some(launcher) = launcher.filter(|launcher| !world.matches(launcher)) {
            return Err(world.mismatch(&launcher));
        }
        world.survey()?;
        Ok(world)
    }

    fn initialise(&mut self) -> Result<()> {
        let Library { calls, handles, identity, .. } = &self.library;
        let (mut rank, mut size) = (0, 0);
        // SAFETY: MPI_Init takes null arguments, and the handles are this library's.
        unsafe {
            let code = (calls.init)(null_mut(), null_mut());
            if code != 0 {
                bail!("MPI_Init of {} failed with code {code}", identity.path; "name another library with --mpi-lib");
            }
            self.check("MPI_Comm_set_errhandler", (calls.set_errhandler)(handles.world, handles.errors_return))?;
            self.check("MPI_Comm_rank", (calls.rank)(handles.world, &mut rank))?;
            self.check("MPI_Comm_size", (calls.size)(handles.world, &mut size))?;
        }
        (self.rank, self.size) = (rank as usize, size as usize);
        Ok(())
    }

    /// With the wrong library, every process believes that it is alone.
    fn matches(&self, launcher: &Launcher) -> bool {
        let at_least = launcher.local_ranks.max(launcher.rank.map(|rank| rank + 1)).unwrap_or(1);
        launcher.ranks.map_or(self.size >= at_least, |ranks| self.size == ranks)
    }

    fn mismatch(self, launcher: &Launcher) -> Error {
        let (started, size, Identity { path, version, .. }) = (launcher.started(), self.size, self.identity());
        let error = Error::new(format!(
            "the launcher started {started}, but MPI sees {size}: {path} ({version}) does not match it"
        ))
        .hint("name the launcher's own library with --mpi-lib; under srun, also try --mpi=pmix or --mpi=pmi2");
        // Where only the ranks' own numbers give it away, the first rank has seen nothing wrong.
        let is_seen_by_all = launcher.ranks.or(launcher.local_ranks.filter(|&ranks| ranks > size)).is_some();
        let error = if is_seen_by_all { error.because(Cause::WrongLauncher) } else { error };
        // Otherwise the library leaves its session files and its helper behind.
        self.finalize(&Quiet, || Err(error.clone())).err().unwrap_or(error)
    }

    /// Learns each rank's host, and whether some host has more ranks than CPUs for them.
    fn survey(&mut self) -> Result<()> {
        phase("exchanging host names over MPI");
        let (mut counts, mut usable) = (HashMap::<String, usize>::new(), HashMap::<String, HashSet<usize>>::new());
        for (host, cpus) in self.exchange(&(host_name(), cpus::allowed()))? {
            *counts.entry(host.clone()).or_default() += 1;
            usable.entry(host.clone()).or_default().extend(cpus);
            self.hosts.push(host);
        }
        self.oversubscribed = counts.iter().any(|(host, &ranks)| ranks > usable[host].len());
        Ok(())
    }

    /// Waits for every rank, ends MPI and does the `rest` of the command, even if MPI hangs as it ends.
    /// Print first: launchers kill a job once a rank exits with an error.
    pub fn finish(self, sink: &dyn Sink, rest: impl Fn() -> Result<Status> + Sync) -> Result<Status> {
        phase("ending MPI");
        self.barrier()?;
        self.finalize(sink, rest)
    }

    /// The same, for ranks that have just met.
    pub fn finalize(self, sink: &dyn Sink, rest: impl Fn() -> Result<Status> + Sync) -> Result<Status> {
        let Self { library, rank, watch, .. } = self;
        drop(watch);
        let version = &library.identity.version;
        let go_on_without_it = || {
            if is_first_to_complain() {
                let (seconds, host) = (FINALIZE_LIMIT.as_secs(), host_name());
                sink.warn(&format!(
                    "MPI_Finalize of {version} hung for {seconds} s (rank {rank} on {host}); the results stand"
                ));
            }
            pmi::sign_off();
            rest()
        };
        // SAFETY: MPI was started, and no call can follow, since `self` is consumed.
        match unless_stuck(FINALIZE_LIMIT, || unsafe { (library.calls.finalize)() }, go_on_without_it)? {
            0 => rest(),
            code => bail!("MPI_Finalize failed with code {code}"),
        }
    }
}

/// Open MPI would abort, with pages of advice from every rank.
fn require_a_way_to_meet(library: &Identity, launcher: &Launcher) -> Result<()> {
    let Kind::Slurm(plugin @ (Plugin::None | Plugin::Pmi)) = launcher.kind else { return Ok(()) };
    // A build may have modules for Slurm's older protocols.
    let has_module = |name| {
        let file = Path::new(&library.path).canonicalize().unwrap_or_default();
        file.with_file_name("openmpi").join(name).exists()
    };
    let has_own_way = has_module("mca_pmix_s1.so") || has_module("mca_pmix_s2.so");
    if library.abi != "openmpi" || has_own_way || env::var_os("PMIX_RANK").is_some() {
        return Ok(());
    }
    let offered = if plugin == Plugin::Pmi { "only PMI-2" } else { "no way to meet" };
    let message =
        format!("srun has started {} and offers {offered}, but {} needs PMIx", launcher.started(), library.version);
    let hint = "add --mpi=pmix to srun (`srun --mpi=list` shows what it has), or use mpirun";
    Err(Error::new(message).hint(hint).because(Cause::WrongLauncher))
}

/// Of this job's ranks on this host, which can no longer talk through MPI.
fn is_first_to_complain() -> bool {
    let name = SocketAddr::from_abstract_name(format!("hpcx-ending-{}", std::os::unix::process::parent_id()));
    let token = name.and_then(|name| UnixDatagram::bind_addr(&name));
    // The others' limits run out at about the same time, and must find the name taken.
    std::thread::sleep(Duration::from_millis(300));
    !token.is_err_and(|error| error.kind() == std::io::ErrorKind::AddrInUse)
}
