//! Faults that the kernel has logged, from `/dev/kmsg` or from a saved log.

mod rules;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::Duration;

use memchr::memmem::Finder;
use memchr::{memchr, memchr2, memrchr2};
use nix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::Grade::{self, Fail, Pass, Skip, Warn};
use super::{Finding, Site};
use crate::error::{Context, Result, bail};
use crate::input::{self, Blocks};
use crate::node::check::sysfs;
use crate::spelling::counted;
use crate::text::xid::{Class, pci_address};

/// A reason names at most this many kinds of fault.
const MOST_NAMED: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub enum KernelLog {
    /// The node's own, in which a fault older than this only warns.
    Live(Duration),
    /// What [`read_saved`] made of a file.
    Saved(Box<Finding>),
}

/// All of a saved kmsg, dmesg or syslog counts, whatever its age.
pub fn read_saved(path: &Path) -> Result<KernelLog> {
    const SAVE: &str = "save the log with `dmesg` or `journalctl -k`";
    let read = || {
        let mut digest = Digest::default();
        digest.read(&mut input::text(Box::new(input::open(path)?))?, None)?;
        // A crash leaves NULs in a syslog too, so what was found in spite of them stands.
        if digest.starts_as_binary && digest.faults.is_empty() {
            bail!("it is not text"; "{SAVE}");
        } else if digest.lines > 0 && !digest.has_kernel_line && digest.faults.is_empty() {
            bail!("no line of it is the kernel's"; "{SAVE}");
        }
        Ok(KernelLog::Saved(Box::new(digest.finding())))
    };
    read().with_context(|| input::name(path))
}

pub fn probe(Site { settings, .. }: &Site) -> Result<Finding> {
    let since = match &settings.kernel_log {
        KernelLog::Saved(finding) => return Ok((**finding).clone()),
        KernelLog::Live(since) => *since,
    };
    let (path, mut digest) = (settings.root().join("dev/kmsg"), Digest::default());
    let window = Window { now: uptime(settings.root())?, since };
    let read = sysfs::open(&path).map_err(Into::into).and_then(|file| digest.read(&mut Records(file, 0), Some(window)));
    Ok(match read {
        Ok(()) => digest.finding(),
        Err(cause) => Skip.because(format!("cannot read {}: {cause}; see --kernel-log", path.display())),
    })
}

/// The time of the log's clock. A container may be shown an uptime of its own, so only another root's is read.
fn uptime(root: &Path) -> Result<Duration> {
    let seconds = sysfs::number(root, "proc/uptime").filter(|_| root != Path::new("/"));
    match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        Some(uptime) => Ok(uptime),
        None => Ok(clock_gettime(ClockId::CLOCK_MONOTONIC)?.into()),
    }
}

/// `/dev/kmsg` up to its present end, with how much has been read.
struct Records(File, usize);

impl Read for Records {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// Twice the kernel's largest usual buffer, so that a log that is being flooded ends too.
        const LONGEST: usize = 64 << 20;
        while self.1 < LONGEST {
            match self.0.read(buffer) {
                // Records were overwritten before we got to them.
                Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => break,
                count => return count.inspect(|count| self.1 += count),
            }
        }
        Ok(0)
    }
}

#[derive(Clone, Copy)]
struct Window {
    now: Duration,
    since: Duration,
}

impl Window {
    /// The age of a record `priority,sequence,microseconds,flags;text`, if it is from before the window.
    fn age_if_old(self, record: &str) -> Option<Duration> {
        let microseconds = record.split([',', ';']).nth(2)?.parse().ok()?;
        Some(self.now.saturating_sub(Duration::from_micros(microseconds))).filter(|&age| age > self.since)
    }
}

/// One kind of fault in one place.
struct Seen {
    grade: Grade,
    /// Its place among the kinds. What came first is likelier to be the cause.
    order: usize,
    times: usize,
    /// That of the latest, if it is from before the window.
    age: Option<Duration>,
}

#[derive(Default)]
struct Digest {
    faults: BTreeMap<String, Seen>,
    lines: usize,
    starts_as_binary: bool,
    has_kernel_line: bool,
    /// The address in the latest of the driver's lines that had one.
    nearby: Option<String>,
}

impl Digest {
    fn read(&mut self, text: &mut dyn Read, window: Option<Window>) -> Result<()> {
        let triggers: Vec<Finder> = rules::trigger_words().into_iter().map(Finder::new).collect();
        Blocks::default().each(text, &mut |block| {
            self.starts_as_binary |= self.lines == 0 && memchr(0, &block[..block.len().min(512)]).is_some();
            let lines = || block.split(|&byte| byte == b'\n').filter(|line| !rules::is_blank(line));
            self.lines += lines().count();
            self.has_kernel_line = self.has_kernel_line || lines().any(rules::is_of_kernel);
            for line in lines_with(&triggers, block) {
                // A log that was pasted from a ticket has no-break spaces.
                self.take(&String::from_utf8_lossy(line).replace('\u{a0}', " "), window);
            }
            true
        })
    }

    fn take(&mut self, line: &str, window: Option<Window>) {
        let found = rules::fault(line, self.nearby.as_deref());
        if line.contains("NVRM") {
            self.nearby = pci_address(line).or(self.nearby.take());
        }
        let Some(fault) = found else { return };
        let age = window.and_then(|window| window.age_if_old(line));
        let grade = match (fault.class, age) {
            (Class::Fatal, None) => Fail,
            (Class::Fatal, Some(_)) | (Class::Suspect, None) => Warn,
            (Class::Suspect, Some(_)) | (Class::Application | Class::Harmless, _) => Pass,
        };
        let order = self.faults.len();
        let seen = self.faults.entry(fault.text).or_insert(Seen { grade, order, times: 0, age });
        *seen = Seen { grade: grade.max(seen.grade), times: seen.times + 1, age, ..*seen };
    }

    fn finding(&self) -> Finding {
        let mut faults = Vec::from_iter(&self.faults);
        faults.sort_by_key(|(_, seen)| (Reverse(seen.grade), seen.order));
        let grade = faults.first().map_or(Pass, |(_, seen)| seen.grade);
        let mut reasons: Vec<String> =
            faults.iter().take(MOST_NAMED).map(|(text, seen)| describe(text, seen)).collect();
        if faults.len() > MOST_NAMED {
            reasons.push(format!("and {} more", faults.len() - MOST_NAMED));
        }
        if self.lines == 0 {
            return Skip.because("the log is empty");
        } else if grade == Pass {
            reasons.insert(0, format!("nothing against the node in {}", counted(self.lines, "line")));
        }
        let failing = faults.iter().filter(|(_, seen)| seen.grade == Fail).count();
        grade.because(reasons.join("; ")).figure(failing as f64, "faults").expecting(Some(0))
    }
}

fn describe(text: &str, seen: &Seen) -> String {
    let times = if seen.times > 1 { format!(", {} times", seen.times) } else { String::new() };
    let whole =
        |age: Duration| Duration::from_secs(if age.as_secs() < 60 { age.as_secs() } else { age.as_secs() / 60 * 60 });
    let age = seen.age.map(|age| format!(", {} ago", humantime::format_duration(whole(age))));
    format!("{text}{times}{}", age.unwrap_or_default())
}

/// The lines that have one of the words, in order. A carriage return ends a line too.
fn lines_with<'a>(words: &[Finder], block: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let mut lines = BTreeMap::new();
    for word in words {
        let mut from = 0;
        while let Some(at) = word.find(&block[from..]).map(|at| from + at) {
            let start = memrchr2(b'\n', b'\r', &block[..at]).map_or(0, |end| end + 1);
            from = memchr2(b'\n', b'\r', &block[at..]).map_or(block.len(), |end| at + end);
            lines.insert(start, &block[start..from]);
        }
    }
    lines.into_values()
}
