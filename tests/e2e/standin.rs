//! Running the binary on the stand-in driver and NVML of tests/standin, whose sources list their settings.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, hpcx};

/// The kernels of the node commands, which are quick to compile.
pub const NODE_KERNELS: &str = "timing_kernels,bandwidth_kernels,synctest_kernels,cores_*";

/// Builds the libraries and `modules` of kernels, and returns their folder.
pub fn libraries(modules: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    Command::new("python3").arg(root.join("tests/standin/run.py")).arg("true").env("STANDIN_BUILD", modules).ran().ok();
    root.join("target/standin")
}

/// hpcx with the words of `line`, on small GPUs. Each of `settings` is `NAME=VALUE`, less its `STANDIN_`.
pub fn command(settings: &str, line: &str) -> Command {
    let (mut command, folder) = (hpcx(line.split_whitespace()), libraries(NODE_KERNELS));
    command.env("LD_LIBRARY_PATH", &folder).env("STANDIN_MODULES", &folder).env_remove("CUDA_VISIBLE_DEVICES");
    for setting in ["MEMORY_MIB=16"].into_iter().chain(settings.split_whitespace()) {
        let (name, value) = setting.split_once('=').unwrap();
        command.env(format!("STANDIN_{name}"), value);
    }
    command
}
