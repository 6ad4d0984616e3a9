//! Puts an error of CMake, Meson, pip or a `setup.py` in words. A diagnosis is one row.

use std::sync::LazyLock;

use super::advice::Advice;
use super::system::System;
use super::tools::Complaint;
use crate::text::log::{Quote, Rules, regex};

const NVCC: (&str, &str) = (
    "CMake does not find nvcc, the CUDA compiler.",
    "Load the CUDA toolkit's module, or put its bin on PATH, or set CUDACXX to the path of nvcc. Then remove CMakeCache.txt.",
);
const PKG_CONFIG: &str = "Install its development package, or add the directory of {1}.pc to PKG_CONFIG_PATH.";
const PROGRAM: (&str, &str) =
    ("The program {1} was not found.", "Install it or load its module, or add its directory to PATH.");

/// The cause and the fix, in which `{1}` and `{2}` are the groups; words; and an expression over the joined lines.
#[rustfmt::skip]
const ROWS: &[((&str, &str), &str, &str)] = &[
    // CMake
    (NVCC, "No CMAKE_CUDA_COMPILER could be found", ""),
    (NVCC, "nvcc", "Failed to find nvcc|Could not find 'nvcc'"),
    (("CMake does not find the CUDA toolkit.",
      "Load its module, or put its bin on PATH, or give its directory as -DCUDAToolkit_ROOT (for FindCUDA, -DCUDA_TOOLKIT_ROOT_DIR)."),
        "CUDA", "Specify CUDA_TOOLKIT_ROOT_DIR|cannot find the CUDA"),
    (("CMake does not know which GPU architectures to build for: none was given, or nvcc does not work.",
      "Give -DCMAKE_CUDA_ARCHITECTURES, such as 90, and -DCMAKE_CUDA_COMPILER with the path of nvcc."),
        "CUDA", "CUDA_ARCHITECTURES (?:is empty|must be)|detect a default CUDA architecture"),
    (("CMake does not find a {1} compiler.", "Install one or load its module, or give its path as -DCMAKE_{1}_COMPILER."),
        "_COMPILER", r"No CMAKE_(\w+)_COMPILER could be found"),
    (("The {1} compiler {2} does not exist.", "Load its module, or give its full path as -DCMAKE_{1}_COMPILER."),
        "is not a full path", r"The CMAKE_(\w+)_COMPILER: (\S+)"),
    (("The project needs CMake {1}, and this is {2}.", "Load or install a newer CMake."),
        "or higher is required", r"CMake (\S+) or higher is required.*running version (\S+)"),
    (("The project asks for a CMake so old that this one no longer imitates it.",
      "Give -DCMAKE_POLICY_VERSION_MINIMUM=3.5, or use CMake 3."), "has been removed from CMake", ""),
    (("CMake finds version {2} of {1}, which the project does not accept.",
      "Install a version that it does, and give its directory as -D{1}_ROOT."),
        "unsuitable version", r#"Could NOT find (\w+).*unsuitable version "([^"]*)""#),
    (("CMake does not find {1}{2}.",
      "Install its development package or load its module, or add its prefix to CMAKE_PREFIX_PATH, or give -D{1}_ROOT."),
        "Could NOT find", r"Could NOT find (\w+)( \(missing: [^)]*\))?"),
    (("CMake does not find a suitable package {1}.",
      "Install it and add its prefix to CMAKE_PREFIX_PATH, or give -D{1}_DIR with the directory of {1}Config.cmake."),
        "configuration file", r#"configuration file (?:provided by|for package) "([^"]+)""#),
    (("pkg-config does not find the package {1}.", PKG_CONFIG), "required packages were not found", r"not found: - ([\w.+-]+)"),
    (("CMake did not find {1}, which a target needs.", "Install it and add its prefix to CMAKE_PREFIX_PATH, or give -D{1}=PATH."),
        "set to NOTFOUND", r"CMake files: (\w+)"),
    (("{1} has no CMakeLists.txt.", "Name the top of the sources. If that is a submodule, run git submodule update --init --recursive."),
        "CMakeLists.txt", r#"source directory:? "?([^\s"]+)"? does not (?:appear to )?contain"#),
    (("The build directory was made for other sources or another generator.", "Remove CMakeCache.txt and CMakeFiles, or use a new directory."),
        "oes not match the", "oes not match the (?:source|generator)"),
    (PROGRAM, "unable to find a build program", r#"corresponding to "([^"]+)""#),

    // Meson
    (("Meson finds version {2} of {1}, which the project does not accept.",
      "Install a version that it does, and put the directory of its .pc file first in PKG_CONFIG_PATH."),
        "Invalid version", r"need '([^']+)' .* found '([^']+)'"),
    (("Meson does not find the dependency {1}.", PKG_CONFIG), "ependency ", r#"[Dd]ependency ["']([^"']+)["'] (?:is required but )?not found"#),
    (("pkg-config is missing, so Meson cannot look for {1}.", "Install pkg-config."),
        "Dependency lookup for", r"lookup for (\S+) .*[Pp]kg-config.* not found"),
    (("Meson does not find the library {1}.", "Install its development package, or add its directory to LIBRARY_PATH."),
        "library '", r"library '([^']+)' not found"),
    (("Meson does not find the header {1}.", "Install its development package, or add its directory to CPATH."),
        "header '", r"header '([^']+)' not (?:found|usable)"),
    (PROGRAM, "Program", r"Program(?:\(s\))? \[?'([^']+)'.* not found"),
    (PROGRAM, "Unknown compiler(s)", r"\[\['([^']+)'"),
    (PROGRAM, "Could not find suitable CUDA compiler", r#"compiler: "?([^"\s]+)"#),
    (("The project needs Meson {2}, and this is {1}.", "Install a newer one, as with pip install meson."),
        "but project requires", r"version is (\S+) but project requires (.*)"),
    (("This project has no option {1}.", "Correct or remove it; meson configure lists the options."),
        "Unknown option", r#"Unknown options?: "?([^"]+)"#),

    // PyTorch's extensions, setuptools and pip
    (("The CUDA toolkit is {1}, but PyTorch was built with CUDA {2}.",
      "Set CUDA_HOME to a toolkit of CUDA {2}, or install the PyTorch that is built for CUDA {1}."),
        "mismatches the version", r"CUDA version \(([\d.]+)\) mismatches.*PyTorch \(([\d.]+)\)"),
    (("The CUDA toolkit is not the one that PyTorch was built with, {1}.", "Set CUDA_HOME to a toolkit of CUDA {1}."),
        "does not match the version used to compile", r"compiled with Cuda ([\d.]*\d)"),
    (("PyTorch does not find a CUDA toolkit. Its own wheels bring no nvcc.",
      "Load the module of the CUDA that torch.version.cuda names, and set CUDA_HOME to its directory."),
        "CUDA_HOME", "CUDA_HOME (?:environment variable is not set|does not exist)"),
    (("{1} does not exist: CUDA_HOME is not a whole toolkit.", "Set CUDA_HOME to a toolkit that has bin/nvcc."),
        "nvcc'", r"No such file or directory: '([^']*nvcc)'"),
    (("This PyTorch does not know the GPU architecture {1}.", "Use a newer PyTorch, or set TORCH_CUDA_ARCH_LIST to one that it knows."),
        "Unknown CUDA arch", r"arch \(([^)]*)\)"),
    (("PyTorch sees no GPU here, and so has no architecture to build for.", "Set TORCH_CUDA_ARCH_LIST, such as 9.0."),
        "arch_list[-1] += ", ""),
    (("The CUDA toolkit is {1}, but PyTorch was built with CUDA {2}.",
      "Set CUDA_HOME to a toolkit of CUDA {2}, or install the PyTorch that is built for CUDA {1}."),
        "torch was compiled with", r"CUDA version ([\d.]+) does not match .* compiled with ([\d.]*\d)"),
    (("This Python belongs to the system, and pip does not install into it.", "Use a virtual environment: python3 -m venv DIR."),
        "externally-managed-environment", ""),
    (("The host compiler, {1}, is outside the versions that this CUDA toolkit accepts.", "Set CC and CXX to one that it accepts, or use another toolkit."),
        "required version by CUDA", r"installed version of (\S+ \([^)]*\))"),
    (("setup.py imports {1}, which is not in the environment of the build. pip builds in an empty one of its own.",
      "Install {1} first, and give pip --no-build-isolation."), "No module named", r"No module named '([^'.]+)"),
    (PROGRAM, " is required to load C++", r"(Ninja) is required"),
    (("pip finds no release of {1} for this Python and platform.", "Check the name, the version and the index, and that the Python is one that it supports."),
        "Could not find a version", r"requirement (\S+)"),
];

static TABLE: LazyLock<Rules<(&str, &str)>> = LazyLock::new(|| Rules::new(ROWS.iter().copied()));

/// The lines of an error that say what is wrong. The rest is advice, or a place in the build system's own code.
pub fn evidence(complaint: &Complaint) -> &[Quote] {
    let has_header = complaint.lines[0].text.ends_with(':');
    &complaint.lines[..complaint.lines.len().min(if has_header { 3 } else { 1 })]
}

pub fn advice(complaint: &Complaint) -> Advice {
    let joined = |lines: &[Quote]| lines.iter().map(|quote| &*quote.text).collect::<Vec<_>>().join(" ");
    let text = joined(&complaint.lines);
    if let Some(found) = TABLE.find(&text) {
        let fill = |template: &str| template.replace("{1}", found.group(1)).replace("{2}", found.group(2));
        return (fill(found.meaning.0), fill(found.meaning.1));
    }
    let message = joined(evidence(complaint));
    let place = regex!(r"^(?:CMake Error(?: (?:at|in) \S+(?: \(\w+\))?)?: |.*?(?:ERROR|==> Error):|error:) *");
    let (tool, more) = match complaint.system {
        System::CMake => ("CMake", "cmake -LH lists the project's options"),
        System::Meson => ("Meson", "meson-logs/meson-log.txt has the details"),
        System::Spack => ("Spack", "spack -d install shows more"),
        System::Pip if message.starts_with("ERROR: ") => ("pip", "pip -v shows more"),
        System::Pip | System::Make | System::Autotools => ("The package's setup", "pip -v shows more"),
    };
    (format!("{tool} stopped: {}", place.replace(&message, "")), format!("Follow the message; {more}."))
}
