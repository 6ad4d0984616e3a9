//! Where the launcher's own library lies.

use std::fs;
use std::path::PathBuf;

use crate::net::group::{Kind, Launcher, Plugin, daemon};
use crate::process::library::{self, folders_beside, library_path, program_on_path};

/// Open MPI, and IBM's Spectrum MPI, which derives from it.
const OPEN_MPI: &[&str] = &["libmpi.so.40", "libmpi_ibm.so.3", "libmpi_ibm.so"];
/// MPICH and Intel MPI; MVAPICH; Debian's MPICH; Cray's, which has a name for each compiler.
const MPICH: &[&str] = &["libmpi.so.12", "libmpi.so.0", "libmpich.so.12", "libmpi_cray.so.12"];
const STANDARD: &[&str] = &["libmpi_abi.so.1", "libmpi_abi.so.0"];
/// Cray's other names go on with a compiler's version, as `libmpi_gnu_91.so.12` does.
const CRAY_PREFIXES: [&str; 6] =
    ["libmpi_gnu", "libmpi_cray", "libmpi_intel", "libmpi_nvidia", "libmpi_amd", "libmpi_aocc"];

/// The libraries to try, best first.
pub(super) fn candidates(launcher: Option<&Launcher>) -> Vec<PathBuf> {
    let own = folders_beside(daemon().and_then(|process| fs::read_link(process.join("exe")).ok()));
    // No launcher sets the library path, and another installation's library fails in silence.
    // A loaded module of any ABI beats the system's library of the first.
    let folders = [
        own.clone(),
        folders_beside(program_on_path("mpiexec").filter(|_| own.is_empty())),
        library_path(),
        crays_library_path(),
    ];
    let crays = cray_names(folders.iter().flatten());
    let mpich = [MPICH, &crays.iter().map(String::as_str).collect::<Vec<_>>()].concat();
    let families: &[&[&str]] = match launcher.map(|launcher| launcher.kind) {
        Some(Kind::OpenMpi) => &[OPEN_MPI, STANDARD],
        Some(Kind::Pmi) => &[&mpich, STANDARD],
        Some(Kind::Slurm(Plugin::Pmi)) => &[&mpich, STANDARD, OPEN_MPI],
        Some(Kind::Pmix | Kind::Slurm(_) | Kind::Torchrun) | None => &[OPEN_MPI, &mpich, STANDARD],
    };
    let all = library::candidates(&folders, &families.concat());
    // If the launcher's own library is there but does not load, no other may stand in for it.
    let (its_own, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|file| own.iter().any(|own| file.starts_with(own)));
    if its_own.is_empty() { others } else { its_own }
}

/// Cray's modules name their folders here, and not in `LD_LIBRARY_PATH`.
fn crays_library_path() -> Vec<PathBuf> {
    let folders = std::env::var_os("CRAY_LD_LIBRARY_PATH").unwrap_or_default();
    std::env::split_paths(&folders).filter(|folder| folder.is_absolute()).collect()
}

fn cray_names<'a>(folders: impl Iterator<Item = &'a PathBuf>) -> Vec<String> {
    let files = folders.filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let is_crays = |name: &String| name.ends_with(".so.12") && CRAY_PREFIXES.iter().any(|own| name.starts_with(own));
    let mut names: Vec<_> = files.filter_map(|file| file.file_name().into_string().ok()).filter(is_crays).collect();
    names.sort();
    names
}
