//! Who started this process, and where that launcher's own library lies.

use std::path::PathBuf;
use std::{env, fs};

use crate::process::library::{self, folders_beside, library_path, program_on_path};

const OPEN_MPI: &str = "libmpi.so.40";
const MPICH: &str = "libmpi.so.12";
const DEBIAN_MPICH: &str = "libmpich.so.12";
const STANDARD: &str = "libmpi_abi.so.1";

/// The programs that are the parent of a rank.
const DAEMONS: [&str; 7] = ["orterun", "orted", "prterun", "prte", "prted", "hydra_pmi_proxy", "mpiexec.hydra"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    OpenMpi,
    /// Hydra, which MPICH and Intel MPI use, or Slurm speaking its protocol.
    Pmi,
    Slurm,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Launcher {
    kind: Kind,
    /// The environment variable that gave `ranks`.
    pub variable: &'static str,
    /// How many processes it started.
    pub ranks: usize,
}

impl Launcher {
    /// The `mpirun`, `mpiexec` or `srun` that started this process, if one did.
    pub fn detect() -> Option<Self> {
        Self::from_variables(|name| env::var(name).ok())
    }

    fn from_variables(get: impl Fn(&str) -> Option<String>) -> Option<Self> {
        // mpirun comes first: within a job it starts its daemons through srun. SLURM_NTASKS would
        // not do, since a batch script has it too.
        let signs =
            [(Kind::OpenMpi, "OMPI_COMM_WORLD_SIZE"), (Kind::Pmi, "PMI_SIZE"), (Kind::Slurm, "SLURM_STEP_NUM_TASKS")];
        let read = |(kind, variable)| Some(Self { kind, variable, ranks: get(variable)?.parse().ok()? });
        // A step of one task is how people get a shell, or run any program on a node.
        signs.into_iter().find_map(read).filter(|launcher| launcher.kind != Kind::Slurm || launcher.ranks > 1)
    }
}

/// The libraries to try, best first.
pub(super) fn candidates(launcher: Option<&Launcher>) -> Vec<PathBuf> {
    let names: &[&str] = match launcher.map(|launcher| launcher.kind) {
        Some(Kind::OpenMpi) => &[OPEN_MPI, STANDARD],
        Some(Kind::Pmi) if env::var_os("SLURM_STEP_NUM_TASKS").is_none() => &[MPICH, DEBIAN_MPICH, STANDARD],
        Some(Kind::Pmi) => &[MPICH, DEBIAN_MPICH, STANDARD, OPEN_MPI],
        Some(Kind::Slurm) | None => &[OPEN_MPI, MPICH, DEBIAN_MPICH, STANDARD],
    };
    // No launcher sets the library path, and another installation's library fails in silence.
    let own = folders_beside(daemon().or_else(|| program_on_path("mpiexec")));
    // A loaded module of any ABI beats the system's library of the first.
    library::candidates(&[own, library_path()], names)
}

/// The nearest ancestor that is a launcher: wrapper scripts may stand in between.
fn daemon() -> Option<PathBuf> {
    let parent = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent)
        .filter_map(|pid| fs::read_link(format!("/proc/{pid}/exe")).ok())
        .find(|program| DAEMONS.iter().any(|name| program.ends_with(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(variables: &[(&str, &str)]) -> Option<(Kind, usize)> {
        let get = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Launcher::from_variables(get).map(|launcher| (launcher.kind, launcher.ranks))
    }

    #[test]
    fn the_innermost_launcher_counts() {
        assert_eq!(seen(&[("SLURM_STEP_NUM_TASKS", "2"), ("OMPI_COMM_WORLD_SIZE", "8")]), Some((Kind::OpenMpi, 8)));
        assert_eq!(seen(&[("SLURM_STEP_NUM_TASKS", "2"), ("PMI_SIZE", "1")]), Some((Kind::Pmi, 1)));
        assert_eq!(seen(&[("SLURM_STEP_NUM_TASKS", "2")]), Some((Kind::Slurm, 2)));
    }

    #[test]
    fn a_batch_script_and_an_interactive_shell_are_no_ranks() {
        assert_eq!(seen(&[("SLURM_NTASKS", "4"), ("SLURM_PROCID", "0")]), None);
        assert_eq!(seen(&[("SLURM_STEP_NUM_TASKS", "1")]), None);
    }
}
