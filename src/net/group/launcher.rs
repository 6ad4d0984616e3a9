//! Who started this process, and as which rank.

use std::path::PathBuf;
use std::{env, fs};

use nix::unistd::{Pid, getpgid, getpgrp};

use super::pmix;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    OpenMpi,
    /// Hydra, which MPICH, MVAPICH and Intel MPI use, or another launcher with its protocol.
    Pmi,
    /// `prterun`, or another launcher with its protocol.
    Pmix,
    Slurm(Plugin),
    Torchrun,
}

/// What `srun --mpi=` offers to an MPI library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plugin {
    None,
    Pmi,
    Pmix,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Launcher {
    pub kind: Kind,
    /// The environment variable that gave it away.
    pub variable: &'static str,
    /// How many processes it started. Not every launcher says.
    pub ranks: Option<usize>,
    pub rank: Option<usize>,
    /// The same two among the processes of this host.
    pub local_ranks: Option<usize>,
    pub local_rank: Option<usize>,
}

/// The variables of one launcher. An empty name is one that it lacks.
struct Signs {
    ranks: &'static str,
    rank: &'static str,
    local_ranks: &'static str,
    local_rank: &'static str,
}

const OPEN_MPI: Signs = Signs {
    ranks: "OMPI_COMM_WORLD_SIZE",
    rank: "OMPI_COMM_WORLD_RANK",
    local_ranks: "OMPI_COMM_WORLD_LOCAL_SIZE",
    local_rank: "OMPI_COMM_WORLD_LOCAL_RANK",
};
const HYDRA: Signs =
    Signs { ranks: "PMI_SIZE", rank: "PMI_RANK", local_ranks: "MPI_LOCALNRANKS", local_rank: "MPI_LOCALRANKID" };
const HYDRA_BY_PORT: Signs = Signs { ranks: "", rank: "PMI_ID", ..HYDRA };
const PMIX: Signs = Signs { ranks: "", rank: "PMIX_RANK", local_ranks: "", local_rank: "" };
// SLURM_NTASKS would not do, since a batch script has it too.
const SLURM: Signs =
    Signs { ranks: "SLURM_STEP_NUM_TASKS", rank: "SLURM_PROCID", local_ranks: "", local_rank: "SLURM_LOCALID" };
const TORCHRUN: Signs =
    Signs { ranks: "WORLD_SIZE", rank: "RANK", local_ranks: "LOCAL_WORLD_SIZE", local_rank: "LOCAL_RANK" };

/// The programs that are the parent of a rank.
const DAEMONS: [&str; 8] =
    ["orterun", "orted", "prterun", "prte", "prted", "hydra_pmi_proxy", "mpiexec.hydra", "mpispawn"];

impl Launcher {
    /// The `mpirun`, `mpiexec`, `prterun`, `srun` or `torchrun` that started this process as a rank, if one did.
    pub fn detect() -> Option<Self> {
        Self::from_variables(|name| env::var(name).ok(), is_slurm_task)
    }

    /// Whether there are other ranks, or may be.
    pub fn has_company(&self) -> bool {
        self.ranks != Some(1)
    }

    /// Whether it came with an MPI library, whose job it is to find the other ranks.
    pub fn is_mpirun(&self) -> bool {
        matches!(self.kind, Kind::OpenMpi | Kind::Pmi | Kind::Pmix)
    }

    /// The same, with the number of ranks from PMIx if that is where the launcher keeps it.
    pub fn counted(self) -> Self {
        let ask = || (self.kind == Kind::Pmix).then(pmix::introduce)?.ok().map(|told| told.ranks);
        Self { ranks: self.ranks.or_else(ask), ..self }
    }

    /// Such as `4 ranks (PMI_SIZE)`.
    pub fn started(&self) -> String {
        let count = self.ranks.map(|ranks| format!("{ranks} ")).unwrap_or_default();
        format!("{count}ranks ({})", self.variable)
    }

    /// Launchers nest, and the innermost counts: srun starts torchrun, or mpirun's daemons.
    fn from_variables(get: impl Fn(&str) -> Option<String>, is_slurm_task: fn() -> bool) -> Option<Self> {
        let has = |name| get(name).is_some();
        let number = |name| get(name)?.parse::<usize>().ok();
        let read = |kind, signs: Signs| {
            let variable = if signs.ranks.is_empty() { signs.rank } else { signs.ranks };
            number(variable)?;
            let (ranks, rank) = (number(signs.ranks), number(signs.rank));
            let (local_ranks, local_rank) = (number(signs.local_ranks), number(signs.local_rank));
            Some(Self { kind, variable, ranks, rank, local_ranks, local_rank })
        };
        let in_step = has(SLURM.ranks);
        let slurms_pmix = in_step && get("PMIX_NAMESPACE").is_some_and(|name| name.starts_with("slurm."));
        let slurms_pmi =
            in_step && get(HYDRA.ranks) == get(SLURM.ranks) && !has(HYDRA.local_ranks) && !has("FLUX_TASK_RANK");
        let plugin = match (slurms_pmix, slurms_pmi) {
            (true, _) => Plugin::Pmix,
            (_, true) => Plugin::Pmi,
            _ => Plugin::None,
        };
        let torchrun = read(Kind::Torchrun, TORCHRUN).filter(|found| found.rank.is_some() && found.has_company());
        torchrun
            .filter(|_| has("TORCHELASTIC_RUN_ID"))
            .or_else(|| read(Kind::OpenMpi, OPEN_MPI))
            .or_else(|| read(Kind::Pmi, HYDRA).filter(|_| !slurms_pmi))
            .or_else(|| read(Kind::Pmi, HYDRA_BY_PORT).filter(|_| has("PMI_PORT")))
            .or_else(|| read(Kind::Pmix, PMIX).filter(|_| !slurms_pmix))
            // A step of one task is how people get a shell, or run any program on a node.
            .or_else(|| read(Kind::Slurm(plugin), SLURM).filter(|step| step.has_company() && is_slurm_task()))
            // Kubernetes' operators, and people's own scripts, set torchrun's variables without it.
            .or(torchrun)
    }
}

/// A shell under `srun --pty`, and a batch script that was sent from inside a step, have a task's variables too.
fn is_slurm_task() -> bool {
    !is_typed_at_a_shell() && !is_in_batch_script()
}

fn is_typed_at_a_shell() -> bool {
    // Only the first task gets the terminal.
    if env::var_os("SLURM_PTY_PORT").is_none() || env::var("SLURM_PROCID").is_ok_and(|rank| rank != "0") {
        return false;
    }
    let task = env::var("SLURM_TASK_PID").ok().and_then(|pid| pid.parse().ok());
    match task.and_then(|pid| getpgid(Some(Pid::from_raw(pid))).ok()) {
        // An interactive shell gives each command a process group of its own.
        Some(group) => group != getpgrp() && fs::File::open("/dev/tty").is_ok(),
        None => true,
    }
}

/// Slurm's daemon of a step calls itself `slurmstepd: [JOB.STEP]`.
fn is_in_batch_script() -> bool {
    let mut titles = ancestors().filter_map(|process| fs::read_to_string(process.join("cmdline")).ok());
    titles.find(|title| title.starts_with("slurmstepd: [")).is_some_and(|title| title.contains(".batch]"))
}

/// The folder under /proc of the nearest ancestor that is an MPI launcher: wrapper scripts may stand in between.
pub fn daemon() -> Option<PathBuf> {
    let is_daemon = |program: PathBuf| DAEMONS.iter().any(|name| program.ends_with(name));
    ancestors().find(|process| fs::read_link(process.join("exe")).is_ok_and(is_daemon))
}

/// The folders under /proc of this process's parent, of that one's parent, and so on.
fn ancestors() -> impl Iterator<Item = PathBuf> {
    let parent = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent).map(|pid| format!("/proc/{pid}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen_by(variables: &str, is_slurm_task: fn() -> bool) -> Option<(Kind, Option<usize>)> {
        let get = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        };
        Launcher::from_variables(get, is_slurm_task).map(|launcher| (launcher.kind, launcher.ranks))
    }

    #[test]
    fn the_innermost_launcher_counts() {
        for (inner, kind, ranks) in [
            ("", Kind::Slurm(Plugin::None), Some(2)),
            ("PMI_SIZE=2", Kind::Slurm(Plugin::Pmi), Some(2)),
            ("PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.0", Kind::Slurm(Plugin::Pmix), Some(2)),
            ("RANK=1 WORLD_SIZE=2", Kind::Slurm(Plugin::None), Some(2)),
            ("OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=1", Kind::OpenMpi, Some(8)),
            ("PMI_SIZE=1", Kind::Pmi, Some(1)),
            ("PMI_SIZE=2 MPI_LOCALNRANKS=1", Kind::Pmi, Some(2)),
            ("PMI_PORT=n1:4000 PMI_ID=3", Kind::Pmi, None),
            ("PMIX_RANK=1 PMIX_NAMESPACE=prterun-n1-77@1", Kind::Pmix, None),
            ("RANK=9 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=none PMI_SIZE=2", Kind::Torchrun, Some(16)),
        ] {
            assert_eq!(seen_by(&format!("SLURM_STEP_NUM_TASKS=2 {inner}"), || true), Some((kind, ranks)), "{inner}");
        }
        assert_eq!(seen_by("RANK=0 WORLD_SIZE=2", || true), Some((Kind::Torchrun, Some(2))));
    }

    #[test]
    fn a_batch_script_a_shell_and_a_lone_task_are_no_ranks() {
        for variables in [
            "SLURM_NTASKS=4 SLURM_PROCID=0",
            "SLURM_STEP_NUM_TASKS=1",
            "SLURM_STEP_NUM_TASKS=1 PMI_SIZE=1",
            "SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0",
            "WORLD_SIZE=8",
        ] {
            assert_eq!(seen_by(variables, || true), None, "{variables}");
        }
        assert_eq!(seen_by("SLURM_STEP_NUM_TASKS=4 PMI_SIZE=4", || false), None);
    }
}
