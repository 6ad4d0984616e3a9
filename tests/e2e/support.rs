//! Running the binary and looking at what it did.

mod background;
mod cluster;

pub use background::Background;
pub use cluster::Cluster;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// The binary beside this executable if there is one, so that both can be copied to a GPU node.
pub fn binary() -> PathBuf {
    let beside = std::env::current_exe().unwrap().with_file_name("hpcx");
    if beside.is_file() { beside } else { env!("CARGO_BIN_EXE_hpcx").into() }
}

pub fn hpcx(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(binary());
    command.args(args).stdin(Stdio::null());
    command
}

/// Runs hpcx with the words of `line`.
pub fn run(line: &str) -> Ran {
    hpcx(line.split_whitespace()).ran()
}

pub trait Run {
    fn ran(&mut self) -> Ran;
    fn ran_with(&mut self, stdin: impl AsRef<[u8]>) -> Ran;
}

impl Run for Command {
    fn ran(&mut self) -> Ran {
        self.output().unwrap().into()
    }

    fn ran_with(&mut self, stdin: impl AsRef<[u8]>) -> Ran {
        let mut child = self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.as_ref());
        std::thread::scope(|scope| {
            // A command that refuses its input may not read all of it.
            scope.spawn(move || drop(pipe.write_all(bytes)));
            child.wait_with_output().unwrap().into()
        })
    }
}

#[derive(Debug)]
pub struct Ran {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    /// Asserts the exit status and returns stdout.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &str {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn ok(&self) -> &str {
        self.exits(0)
    }

    /// Asserts success and parses stdout.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap()
    }

    /// Asserts the exit status, and that stderr holds `words`.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &str) {
        self.exits(code);
        assert!(self.stderr.contains(words), "no {words:?} in:\n{}", self.stderr);
    }
}

/// A temporary directory in which commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.dir().join(name)).unwrap()
    }

    /// hpcx with the words of `line`, to be run in this directory.
    pub fn command(&self, line: &str) -> Command {
        let mut command = hpcx(line.split_whitespace());
        command.current_dir(self.dir());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).ran()
    }
}

/// Waits until `condition` holds. The limit is generous: it guards against hangs, and times nothing.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
