//! Runs `ip route get` and reads its answer.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Output};

use nix::errno::Errno;
use nix::net::if_::if_indextoname;

use super::{Query, refusal};
use crate::error::{Context, Error, Result, bail};

/// The sbin directories are often not on a user's PATH.
const PROGRAMS: [&str; 3] = ["ip", "/usr/sbin/ip", "/sbin/ip"];

const REFUSALS: [Errno; 4] = [Errno::ENETUNREACH, Errno::EHOSTUNREACH, Errno::EACCES, Errno::EINVAL];

pub(super) fn source(query: &Query) -> Result<IpAddr> {
    let output = run(query)?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let answer = complaint.trim().strip_prefix("RTNETLINK answers: ");
        match REFUSALS.into_iter().find(|code| answer == Some(code.desc())) {
            Some(code) => return Err(refusal(code)),
            None => bail!("`ip route get` failed ({}): {}", output.status, complaint.trim()),
        }
    }
    let route = String::from_utf8_lossy(&output.stdout);
    let words: Vec<&str> = route.split_whitespace().collect();
    let source = words.windows(2).find_map(|pair| pair[1].parse().ok().filter(|_| pair[0] == "src"));
    source.ok_or_else(|| refusal(Errno::EADDRNOTAVAIL))
}

fn run(query: &Query) -> Result<Output> {
    for program in PROGRAMS {
        let mut ip = Command::new(program);
        ip.env("LC_ALL", "C").args(["route", "get", &query.address.to_string()]);
        if let Some(index) = query.interface {
            ip.arg("oif").arg(OsStr::from_bytes(if_indextoname(index)?.as_bytes()));
        }
        if let Some(mark) = query.mark {
            ip.args(["mark", &mark.to_string()]);
        }
        if let Some(port) = query.port {
            ip.args(["ipproto", &query.protocol.to_string(), "dport", &port.to_string()]);
        }
        match ip.output() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            output => return output.context("cannot run ip"),
        }
    }
    Err(Error::unavailable("the ip program is not installed").hint("install iproute2, or use --method netlink"))
}
