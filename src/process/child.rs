//! Children that never outlive this process.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid, getppid};

use super::cleanup::LONGEST_POSTPONEMENT;
use super::{Cleanup, lock, refusal};
use crate::error::{Context, Result};

type Process = Mutex<std::process::Child>;

/// How long a child may take to die. One stuck in a driver never does, and must not hold us up.
const GRACE: Duration = Duration::from_secs(1);

/// A command that runs another copy of this binary, even if its file has since been replaced or removed.
pub fn myself() -> Result<Command> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(std::env::current_exe().context("cannot find this program's own file")?);
    Ok(command)
}

/// The kernel names a process that [`myself`] started after the link, which would tell `top` nothing.
pub(super) fn restore_name() {
    if prctl::get_name().is_ok_and(|name| *name == *c"exe") {
        let _ = prctl::set_name(c"hpcx");
    }
}

/// A child that is killed when this value is dropped or this process ends, even by SIGKILL.
pub struct Child {
    process: Arc<Process>,
    _killer: Cleanup,
}

impl Child {
    /// The kernel ties the child to the calling *thread*, which must therefore outlive it.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        // No signal may come between the start and its clean-up.
        let _held = super::postpone_ending();
        let parent = getpid();
        // SAFETY: prctl and getppid are async-signal-safe, and nothing is allocated.
        unsafe {
            command.pre_exec(move || {
                prctl::set_pdeathsig(Signal::SIGKILL)?;
                if getppid() == parent { Ok(()) } else { Err(nix::Error::ESRCH.into()) }
            });
        }
        let spawned = command.spawn().map_err(refusal);
        let process = spawned.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let process = Arc::new(Mutex::new(process));
        let doomed = Arc::clone(&process);
        let _killer = Cleanup::new(move || stop(&doomed));
        Ok(Self { process, _killer })
    }

    pub fn id(&self) -> u32 {
        lock(&self.process).id()
    }

    /// The exit status, if the child ends within `limit`, which may be zero or `Duration::MAX`.
    pub fn wait_for(&self, limit: Duration) -> Result<Option<ExitStatus>> {
        wait_for(&self.process, limit)
    }
}

/// SIGTERM comes first, so that the child can remove what it has made. SIGCONT lets a stopped one see it.
fn stop(process: &Process) {
    let steps: [(&[Signal], _); 2] =
        [(&[Signal::SIGTERM, Signal::SIGCONT], LONGEST_POSTPONEMENT), (&[Signal::SIGKILL], GRACE)];
    for (signals, limit) in steps {
        let mut child = lock(process);
        // The id of a child that has been waited for may be another's by now.
        if !matches!(child.try_wait(), Ok(None)) {
            return;
        }
        for &signal in signals {
            let _ = kill(Pid::from_raw(child.id() as i32), signal);
        }
        drop(child);
        let _ = wait_for(process, limit);
    }
}

fn wait_for(process: &Process, limit: Duration) -> Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = lock(process).try_wait().context("cannot wait for a child process")?;
        let waited = start.elapsed();
        if status.is_some() || waited >= limit {
            return Ok(status);
        }
        std::thread::sleep((waited / 8).clamp(Duration::from_micros(50), Duration::from_millis(20)));
    }
}
