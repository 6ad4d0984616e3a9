//! What CMake, Meson, pip, setuptools and Spack say in their own voice. The compilers under them speak to [`make`].
//!
//! [`make`]: super::make

use std::sync::LazyLock;

use super::symptom::Symptom;
use super::system::System;
use crate::text::log::{Quote, Rules, groups, regex};

/// The most lines of an error that are kept.
const KEPT: usize = 80;

#[derive(Clone, Copy, PartialEq)]
enum Says {
    /// It is at work, so no earlier success is the last word.
    Working,
    /// The group is a dependency that it has found.
    Found,
    Package,
    Version,
    Compiler,
    /// An error that has a message of its own.
    Error,
    /// Only that it failed.
    Failed,
    /// CMake goes on to write its files even after an error from here on.
    Configured,
    Succeeded,
    /// It has installed what was asked for, whatever failed on the way.
    Installed,
}

use Says::*;
use System::{CMake, Meson, Pip, Spack};

#[rustfmt::skip]
const LINES: &[((System, Says), &str, &str)] = &[
    ((CMake, Error), "CMake Error", "^CMake Error"),
    ((CMake, Failed), "-- Configuring incomplete", ""),
    ((CMake, Succeeded), "-- Build files have been written to", ""),
    ((CMake, Compiler), "compiler identification is", r"^-- The \w+ compiler identification is (\w+ \d.*)"),
    ((CMake, Found), "-- Found ", r"^-- Found (\w+)"),
    ((CMake, Configured), "-- Configuring done", ""),
    ((CMake, Working), "-- ", "^-- (?:The .* compiler|Detecting|Check for|Looking for|Performing Test)"),
    ((Meson, Error), "ERROR: ", r"^\S*meson(?:\.build|\.options|_options\.txt):\d+:\d+: ERROR: "),
    ((Meson, Working), "The Meson build system", ""),
    ((Meson, Package), "Project name: ", r"^Project name: (.*)"),
    ((Meson, Version), "Project version: ", r"^Project version: (\d.*)"),
    ((Meson, Compiler), "compiler for the host machine: ", r"machine: [^(]*\((\w+ [\d.]+)"),
    ((Meson, Found), " found: YES", r"(\S+) found: YES"),
    ((Meson, Succeeded), "Build targets in project: ", ""),
    ((Pip, Package), "Building wheel for ", r"^Building wheel for (\S+)"),
    ((Pip, Working), "running ", "^running (?:build|bdist_wheel|egg_info|install|develop|editable_wheel)"),
    ((Pip, Working), "ing ", r"^(?:Collecting \S|Preparing metadata|Building wheels for|Installing (?:build dep|collected))"),
    ((Pip, Error), "ERROR: ", "^ERROR: (?:Could not (?:find a version|install packages)|Cannot install|Package .* requires a different)"),
    // The line at which PyTorch fails, with a bare IndexError, when it has no architecture to build for.
    ((Pip, Error), "arch_list[-1] += ", ""),
    ((Pip, Failed), "error: ", "^error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure)"),
    ((Pip, Failed), "ERROR: ", "^ERROR: (?:Failed (?:building|to build)|Could not build wheels|Command errored out)"),
    ((Pip, Succeeded), "Successfully built ", "^Successfully built (?:[^0-9a-f]|[0-9a-f]{0,11}(?:[^0-9a-f]|$))"),
    ((Pip, Installed), "Successfully installed ", "^Successfully installed "),
    ((Pip, Installed), "Finished processing dependencies for ", ""),
    ((Spack, Package), "==> Installing ", r"^==> Installing (\S+?)-(?:\d|main|master|develop)"),
    ((Spack, Working), "Executing phase: ", "^==> "),
    ((Spack, Failed), "==> Error: ", "^==> Error: (?:ProcessError|Installation request failed|Terminating after|.*Package was not installed)"),
    ((Spack, Error), "==> Error: ", "^==> Error: "),
    ((Spack, Failed), " found in build log:", r"^\d+ errors? found|^errors? found"),
    ((Spack, Succeeded), "[+] /", r"^\[\+\] /\S+$"),
];

static TABLE: LazyLock<Rules<(System, Says)>> = LazyLock::new(|| Rules::new(LINES.iter().copied()));

/// An error of a build system's own, or an exception of a `setup.py`.
pub struct Complaint {
    pub system: System,
    /// Its lines. The first may only say where it arose.
    pub lines: Vec<Quote>,
}

impl Complaint {
    /// What a compiler says in it, as when CMake's test program does not build.
    pub fn symptom(&self) -> Option<Symptom> {
        let symptoms = self.lines.iter().filter_map(|quote| Symptom::of(quote.line, &quote.text));
        symptoms.filter(|symptom| symptom.kind.is_fatal()).min_by_key(|symptom| symptom.kind)
    }
}

#[derive(Default)]
pub struct Tools {
    /// The outermost that has spoken.
    pub system: Option<System>,
    pub package: Option<String>,
    pub version: Option<String>,
    pub compiler: Option<String>,
    /// The dependencies that were found, in lower case.
    pub found: Vec<String>,
    /// The first error of CMake or Meson, or the last of Python's.
    pub complaint: Option<Complaint>,
    /// The last error of Meson or pip in words that no row knows, unless they went on after it.
    pub last_error: Option<Complaint>,
    /// The first line that says no more than that something failed.
    pub failure: Option<(System, Quote)>,
    /// The outermost has reported success, and done nothing since.
    pub succeeded: bool,
    /// All that failed before this line was made good.
    pub installed_at: Option<u64>,
    is_generating: bool,
    /// Spack has numbered a package that is not its last.
    has_more_packages: bool,
    reading: Reading,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Reading {
    #[default]
    Output,
    Traceback,
    /// This many more lines may belong to the complaint.
    Complaint(usize),
    /// A later error, which follows from the first.
    Aftermath,
}

impl Tools {
    pub fn typed(system: System) -> Self {
        Self { system: Some(system), ..Self::default() }
    }

    /// Takes the line if it is one of these tools' own.
    pub fn take(&mut self, number: u64, text: &str) -> bool {
        if let Some(found) = TABLE.find(text) {
            let (system, says) = found.meaning;
            self.said(system, says, found.group(1), Quote::new(number, text));
            return true;
        }
        if text.starts_with("Traceback (most recent call last)") {
            self.reading = Reading::Traceback;
            return true;
        }
        if let Some(system @ (Meson | Pip)) = self.system.filter(|_| !self.succeeded)
            && (text.starts_with("ERROR: ") || text.starts_with("error: "))
        {
            self.last_error = Some(Complaint { system, lines: vec![Quote::new(number, text)] });
        }
        let is_over = text.starts_with("-- ") || text.starts_with("Call Stack") || text.starts_with("[end of output");
        match (self.reading, &mut self.complaint) {
            (Reading::Traceback, _) => self.traceback(number, text),
            (Reading::Complaint(left @ 1..), Some(complaint)) if !is_over => {
                complaint.lines.push(Quote::new(number, text));
                self.reading = Reading::Complaint(left - 1);
                // Only CMake quotes other programs.
                return complaint.system == CMake;
            }
            (Reading::Aftermath, _) if !is_over => {}
            _ => {
                self.leave();
                return false;
            }
        }
        true
    }

    /// Something else follows, such as a prompt.
    pub fn leave(&mut self) {
        self.reading = Reading::Output;
    }

    /// Another build has begun. If pip has finished, it only installed what that one needs.
    pub fn give_way(&mut self) {
        if self.succeeded && self.installed_at.is_some() {
            *self = Self::default();
        }
    }

    fn said(&mut self, system: System, says: Says, name: &str, quote: Quote) {
        if system < Pip {
            self.give_way();
        }
        self.system = self.system.max(Some(system));
        self.leave();
        if !matches!(says, Error | Failed) && self.failure.is_none() {
            self.last_error = None;
        }
        if (system, says) == (Spack, Package) {
            let count = groups(regex!(r"\[(\d+)/(\d+)\]$"), &quote.text);
            self.has_more_packages = count.is_some_and(|[this, all]| this != all);
        } else if (system, says) == (CMake, Error) && self.is_generating {
            self.failure.get_or_insert_with(|| (system, quote.clone()));
        }
        match says {
            Working => self.succeeded = false,
            Configured => (self.succeeded, self.is_generating) = (false, true),
            Found if self.found.len() < 1000 => self.found.push(name.to_lowercase()),
            Found => {}
            // Those that are built after a failure are not what it is about.
            Package if self.failure.is_none() => (self.package, self.succeeded) = (Some(name.to_owned()), false),
            Package => {}
            Version => self.version = self.version.take().or(Some(name.to_owned())),
            Compiler => self.compiler = self.compiler.take().or(Some(name.to_owned())),
            Error if self.complaint.is_some() => {
                self.reading = if system == CMake { Reading::Aftermath } else { Reading::Output }
            }
            Error => {
                self.complaint = Some(Complaint { system, lines: vec![quote] });
                self.reading = Reading::Complaint(if system == CMake { KEPT } else { 0 });
            }
            Failed => self.failure = self.failure.take().or(Some((system, quote))),
            Succeeded => {
                self.complaint.take_if(|complaint| complaint.system == system && self.failure.is_none());
                self.succeeded = self.system == Some(system) && !self.has_more_packages;
                self.is_generating = false;
            }
            Installed if self.system == Some(system) => {
                (self.complaint, self.failure, self.succeeded, self.installed_at) =
                    (None, None, true, Some(quote.line));
                self.last_error = None;
            }
            Installed => {}
        }
    }

    fn traceback(&mut self, number: u64, text: &str) {
        // Where setup.py says only that a command has failed, that command's own messages tell why.
        const OF_A_COMMAND: [&str; 4] =
            ["CalledProcessError", "Error compiling objects", "CompileError", "DistutilsExecError"];
        let name = text.split(':').next().unwrap_or(text);
        if name.contains(' ') || !(name.ends_with("Error") || name.ends_with("Exception")) {
            let is_setup = text.starts_with("File ")
                && ["setup.py", "setuptools", "cpp_extension"].iter().any(|file| text.contains(file));
            self.system = self.system.max(is_setup.then_some(Pip));
            return;
        }
        self.leave();
        let quote = Quote::new(number, text);
        if self.system < Some(Pip) {
            // A script that make runs may fail without harm, and make says so if it does not.
        } else if OF_A_COMMAND.iter().any(|words| text.contains(words)) {
            self.failure = self.failure.take().or(Some((Pip, quote)));
        } else if self.complaint.as_ref().is_none_or(|earlier| earlier.system == Pip) {
            self.complaint = Some(Complaint { system: Pip, lines: vec![quote] });
            self.reading = Reading::Complaint(3);
        }
    }
}
