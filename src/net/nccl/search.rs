//! Where PyTorch keeps the NCCL that it brought along.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::process::Watch;

pub const NAME: &str = "libnccl.so.2";

/// Below a folder of packages: the wheel of NCCL, PyTorch's own, and the libraries of a conda environment.
const PLACES: [&str; 3] = ["nvidia/nccl/lib", "torch/lib", "../.."];

/// The copies of NCCL that the active Python has.
pub fn in_python() -> Vec<PathBuf> {
    let folders = of_active_environment().into_iter().chain(of_interpreter());
    let files = folders.flat_map(|folder| PLACES.map(|place| folder.join(place).join(NAME)));
    let mut files: Vec<_> = files.filter(|file| file.is_absolute() && file.is_file()).collect();
    files.dedup();
    files
}

/// A launcher may pass on these variables and reset `PATH`.
fn of_active_environment() -> Vec<PathBuf> {
    let prefixes = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let versions = prefixes.filter_map(|prefix| prefix.join("lib").read_dir().ok()).flatten().flatten();
    versions.map(|version| version.path().join("site-packages")).filter(|folder| folder.is_dir()).collect()
}

/// Importing torch would take seconds, so only the search path is asked for.
fn of_interpreter() -> Vec<PathBuf> {
    let _watch = Watch::new("asking Python where its packages are");
    let mut python = Command::new("python3");
    python.args(["-c", "import sys; print(*sys.path, sep='\\n')"]).stdin(Stdio::null());
    let printed = python.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed).lines().map(PathBuf::from).collect()
}
