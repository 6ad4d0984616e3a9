//! A real Slurm cluster in namespaces, made by `tests/cluster/cluster`. It needs root.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::{Run, Scratch, binary};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/cluster");

/// The nodes n1 to nN, at 10.77.0.1 and up, and the controller n0. Any number of clusters can run at once.
/// One goes down when it is dropped, or when the test's process dies.
pub struct Cluster {
    holder: Child,
    scratch: Scratch,
}

impl Cluster {
    /// Slurm's nodes have two CPUs each.
    pub fn up(nodes: usize) -> Self {
        Self::hold(&[&nodes.to_string()])
    }

    /// Hosts without Slurm, which start faster.
    pub fn bare(nodes: usize) -> Self {
        Self::hold(&[&nodes.to_string(), "bare"])
    }

    fn hold(arguments: &[&str]) -> Self {
        let scratch = Scratch::new();
        let mut command = script(&scratch, "hold");
        // In a group of its own, it outlives a Ctrl-C for long enough to clean up.
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut cluster = Self { holder: command.spawn().unwrap(), scratch };
        let mut said = String::new();
        BufReader::new(cluster.holder.stdout.as_mut().unwrap()).read_line(&mut said).unwrap();
        assert_eq!(said, "ready\n", "the cluster did not come up");
        cluster
    }

    /// The folder in which commands run, which every node sees. It has Slurm's `prolog`, and `local/`,
    /// which on each node is a disk of its own.
    pub fn dir(&self) -> &Path {
        self.scratch.dir()
    }

    /// The words of `line`, to be run on `node`, with `hpcx` on the path. Signals reach the command itself.
    pub fn on(&self, node: usize, line: &str) -> Command {
        let path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = script(&self.scratch, "on");
        command.arg(node.to_string()).args(line.split_whitespace()).env("PATH", path);
        command
    }

    /// A bash script, to be run on `node`.
    pub fn shell(&self, node: usize, script: &str) -> Command {
        let mut command = self.on(node, "bash -c");
        command.arg(script);
        command
    }

    /// `srun OPTIONS hpcx LINE`, to be run on the controller.
    pub fn srun(&self, options: &str, line: &str) -> Command {
        self.on(0, &format!("srun --quiet {options} hpcx {line}"))
    }

    /// One of the script's verbs, such as `slow 2`, `cut 1 3` or `mend 2`.
    #[track_caller]
    pub fn fault(&self, line: &str) {
        let (verb, arguments) = line.split_once(' ').unwrap();
        script(&self.scratch, verb).args(arguments.split(' ')).ran().ok();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        let _ = self.holder.wait();
    }
}

fn script(scratch: &Scratch, verb: &str) -> Command {
    let mut command = Command::new("bash");
    command.arg(SCRIPT).arg(scratch.dir()).arg(verb).current_dir(scratch.dir()).stdin(Stdio::null());
    command
}
