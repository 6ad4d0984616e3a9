//! NCCL's ranks where no launcher has started any: a copy of this program for each.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{Result, Status, bail};
use crate::net::group::{Venue, random_key};
use crate::process::{Child, myself, phase};

const POLL: Duration = Duration::from_millis(10);
/// Once one rank has ended, the others have this long to say why and follow.
const GRACE: Duration = Duration::from_secs(8);

/// What a started rank is told.
#[derive(Serialize, Deserialize)]
pub struct GpuSeat {
    rank: usize,
    ranks: usize,
    key: u64,
}

impl GpuSeat {
    pub fn venue(&self) -> Result<Venue> {
        Venue::here(self.rank, self.ranks, self.key)
    }
}

/// Runs this program as each rank, with the arguments that `arguments` makes of a [`GpuSeat`] in JSON.
/// They print for themselves.
pub fn run_crew(ranks: usize, shares_gpus: bool, arguments: impl Fn(String) -> Vec<OsString>) -> Result<Status> {
    let key = random_key();
    let start = |rank| {
        let mut command = myself()?;
        command.args(arguments(serde_json::to_string(&GpuSeat { rank, ranks, key })?)).stdin(Stdio::null());
        if shares_gpus {
            // Ranks that pass for different hosts may share a GPU, and then talk over sockets.
            command
                .env("NCCL_HOSTID", format!("hpcx-{rank}"))
                .env("NCCL_SOCKET_IFNAME", "lo")
                .env("NCCL_IB_DISABLE", "1");
        }
        Child::spawn(&mut command)
    };
    let children = (0..ranks).map(start).collect::<Result<Vec<_>>>()?;
    phase("waiting for NCCL's ranks");
    let mut first_end = None;
    let ends = loop {
        let ends = children.iter().map(|child| child.wait_for(Duration::ZERO)).collect::<Result<Vec<_>>>()?;
        let is_over = ends.iter().any(Option::is_some) && first_end.get_or_insert_with(Instant::now).elapsed() > GRACE;
        if is_over || ends.iter().all(Option::is_some) {
            break ends;
        }
        std::thread::sleep(POLL);
    };
    let codes: Vec<_> = ends.iter().filter_map(|end| end.as_ref()?.code()).collect();
    let known = [Status::TimedOut, Status::Unavailable, Status::Failed, Status::No];
    if let Some(&status) = known.iter().find(|&&status| codes.contains(&(status as i32))) {
        return Ok(status);
    }
    match ends.iter().enumerate().find_map(|(rank, end)| Some((rank, end.filter(|end| !end.success())?))) {
        Some((_, end)) if end.signal() == Some(nix::libc::SIGPIPE) => Ok(Status::Failed),
        Some((rank, end)) => bail!("rank {rank} ended ({end})"),
        None => Ok(Status::Yes),
    }
}
