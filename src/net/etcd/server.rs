//! The etcd process.
//!
//! It must die with hpcx, even by SIGKILL, except while its promotion is in doubt and after `--detach`. A
//! parent-death signal cannot be called off from outside, so it is tied by a pipe instead: its stdin is set to
//! raise SIGKILL, in place of SIGIO, when our end closes, and that setting is ours to change.

use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, setsid};

use super::Patience;
use super::spec::RESERVED;
use crate::error::{Cause, Context, Error, Result, bail};
use crate::process::{Watch, refusal};
use crate::sink::Sink;

/// From <fcntl.h>; the libc crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// How long etcd may take to hand over its leadership and stop.
const GRACE: Duration = Duration::from_secs(5);

/// The first version that has learners.
const OLDEST: [u32; 2] = [3, 4];

/// How etcd's log marks what ended it.
const LAST_WORDS: [&str; 7] =
    ["flag provided", "invalid value", "verifying flags", "verify flags", " C | ", r#""level":"fatal""#, "panic"];

/// How Go's runtime says that it could start no thread, with cgo and without. It has no status of its own for that.
const NO_THREAD: [&str; 2] = ["pthread_create failed", "failed to create new OS thread"];

pub(super) fn check_version(program: &Path) -> Result<()> {
    const INSTALL: &str = "install etcd 3.4 or later, or name it with --etcd";
    let _watch = Watch::new(format!("asking {} for its version", program.display()));
    // Its variables could make even this fail.
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ETCD_")) {
        command.env_remove(name);
    }
    let output = command.arg("--version").stdin(Stdio::null()).output().map_err(|cause| {
        if cause.kind() == ErrorKind::WouldBlock {
            return refusal(cause);
        }
        let why = if cause.kind() == ErrorKind::NotFound { "not found".to_owned() } else { cause.to_string() };
        Error::unavailable(format!("cannot run {}: {why}", program.display())).hint(INSTALL)
    })?;
    let text = String::from_utf8_lossy(&output.stdout);
    match text.lines().find_map(|line| line.strip_prefix("etcd Version: ")) {
        Some(version) if version.split('.').map_while(|number| number.parse::<u32>().ok()).lt(OLDEST) => {
            Err(Error::unavailable(format!("{} is version {version}", program.display())).hint(INSTALL))
        }
        Some(_) => Ok(()),
        None if NO_THREAD.iter().any(|words| String::from_utf8_lossy(&output.stderr).contains(words)) => {
            Err(refusal(ErrorKind::WouldBlock.into())).context(format!("{} cannot start a thread", program.display()))
        }
        None => {
            Err(Error::unavailable(format!("{} does not answer --version as etcd", program.display())).hint(INSTALL))
        }
    }
}

pub(super) struct Server {
    child: Child,
    tether: (PipeReader, PipeWriter),
    log: PathBuf,
    /// Where this run's part of the log starts.
    log_start: u64,
}

impl Server {
    pub fn start(words: &[OsString], log: &Path, sink: &dyn Sink) -> Result<Self> {
        let opened = OpenOptions::new().create(true).append(true).open(log);
        let output = opened.with_context(|| format!("cannot write {}", log.display()))?;
        let log_start = output.metadata()?.len();
        let tether = io::pipe()?;
        tie(&tether.0, true)?;

        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(tether.0.try_clone()?).stdout(output.try_clone()?).stderr(output);
        // Members must reach each other directly, whatever proxy the site sets for downloads.
        command.env("NO_PROXY", "*").env("no_proxy", "*");
        for name in super::credentials::VARIABLES {
            command.env_remove(name);
        }
        // etcd refuses to start if a variable and a flag set the same thing.
        let given = words.iter().filter_map(|word| word.to_str()?.strip_prefix("--")?.split('=').next());
        for flag in given.chain(RESERVED.map(|(flag, _)| flag)).chain(["force-new-cluster"]) {
            let name = format!("ETCD_{}", flag.to_uppercase().replace('-', "_"));
            if std::env::var_os(&name).is_some() && command.get_envs().all(|(seen, _)| *seen != *name) {
                sink.warn(&format!("ignoring {name} in the environment"));
                command.env_remove(name);
            }
        }
        // SAFETY: setsid and fcntl are async-signal-safe, and nothing is allocated.
        unsafe {
            command.pre_exec(|| {
                // In a session of its own, it gets only the signals that we pass on.
                let group = setsid()?;
                Errno::result(libc::fcntl(libc::STDIN_FILENO, F_SETSIG, libc::SIGKILL))?;
                Errno::result(libc::fcntl(libc::STDIN_FILENO, libc::F_SETOWN, -group.as_raw()))?;
                Ok(())
            });
        }
        let child = command.spawn().map_err(refusal).with_context(|| format!("cannot start {}", words[0].display()))?;
        Ok(Self { child, tether, log: log.to_owned(), log_start })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Whether it is to die when this value is dropped, or this process ends.
    pub fn set_tied(&self, tied: bool) -> Result<()> {
        tie(&self.tether.0, tied)
    }

    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.ended().is_none() {
            let _ = killpg(Pid::from_raw(self.id() as i32), signal);
        }
    }

    pub fn stop(&mut self) {
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            self.signal(signal);
            let patience = Patience::new(GRACE);
            while self.ended().is_none() && patience.pause() {}
        }
    }

    /// An error, in etcd's own words, if it has ended.
    pub fn check(&mut self) -> Result<()> {
        let Some(status) = self.ended() else { return Ok(()) };
        let log = self.recent_log().unwrap_or_default();
        if status.success() && log.contains("removed from the cluster") {
            bail!("this member has been removed from its cluster"; "`hpcx etcd join` adds it anew, and keeps the old data");
        }
        let marked = log.lines().find(|line| LAST_WORDS.iter().any(|mark| line.contains(mark)));
        let words = marked.or(log.lines().next_back().filter(|_| status.code().is_some()));
        let words = words.map(|line| format!(": {line:.600}")).unwrap_or_default();
        let cause = if log.contains("error validating peerURLs") { Cause::MembersChanged } else { Cause::Other };
        Err(Error::new(format!("etcd ended ({status}){words}")).because(cause).hint("its log has the rest"))
    }

    fn recent_log(&self) -> io::Result<String> {
        const RECENT: u64 = 64 << 10;
        let mut bytes = Vec::new();
        if self.log.is_file() {
            let mut file = File::open(&self.log)?;
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(RECENT).max(self.log_start)))?;
            file.take(RECENT).read_to_end(&mut bytes)?;
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn tie(pipe: &PipeReader, tied: bool) -> Result<()> {
    fcntl(pipe, FcntlArg::F_SETFL(if tied { OFlag::O_ASYNC } else { OFlag::empty() }))?;
    Ok(())
}
