//! Talking to an MPI launcher without MPI: PMI-1's lines of text, which Hydra speaks.

use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::{pmix, random_key};
use crate::error::{Context, Error, Result, bail};
use crate::process::{Watch, host_name};

/// How long the launcher may take to answer a rank that ends.
const SIGN_OFF_LIMIT: Duration = Duration::from_secs(5);

/// What the ranks of a job have learnt from their launcher.
pub(super) struct Introduction {
    pub rank: usize,
    pub ranks: usize,
    /// The host of rank 0.
    pub first_host: String,
    pub key: u64,
}

struct Session(BufReader<File>);

/// Waits for every rank. MPI cannot be started afterwards.
pub(super) fn introduce() -> Result<Introduction> {
    let _watch = Watch::new("waiting for the other ranks at the launcher");
    let (mut session, rank, ranks) = Session::open().context("cannot talk to the launcher")?;
    session.ask("cmd=init pmi_version=1 pmi_subversion=1", "rc")?;
    let store = session.ask("cmd=get_my_kvsname", "kvsname")?;
    if rank == 0 {
        session.ask(&format!("cmd=put kvsname={store} key=hpcx value={}@{}", random_key(), host_name()), "rc")?;
    }
    session.ask("cmd=barrier_in", "cmd")?;
    let word = session.ask(&format!("cmd=get kvsname={store} key=hpcx"), "value")?;
    session.ask("cmd=finalize", "cmd")?;
    // Hydra takes a closed socket for the end of the rank.
    std::mem::forget(session);
    let (key, first_host) = word.split_once('@').ok_or_else(|| Error::new("the launcher garbled rank 0's address"))?;
    Ok(Introduction { rank, ranks, first_host: first_host.to_owned(), key: key.parse()? })
}

/// Tells the launcher that this rank has ended well, in place of an `MPI_Finalize` that hangs.
/// Otherwise it would fail the job.
pub fn sign_off() {
    if let Ok(socket) = inherited_socket() {
        // Hydra fails the job too if the rank has gone before it can answer.
        let mut socket = UnixStream::from(OwnedFd::from(socket));
        let _ = socket.set_read_timeout(Some(SIGN_OFF_LIMIT));
        let _ = socket.write_all(b"cmd=finalize\n").and_then(|()| BufReader::new(socket).read_line(&mut String::new()));
    }
    pmix::sign_off();
}

fn inherited_socket() -> Result<File> {
    let number = env::var("PMI_FD").context("PMI_FD")?.parse::<u16>().context("PMI_FD")?;
    // SAFETY: the launcher gave this descriptor to the process. If it has been closed, copying it fails.
    let socket = unsafe { BorrowedFd::borrow_raw(number.into()) }.try_clone_to_owned().context("PMI_FD")?;
    nix::sys::socket::getsockopt(&socket, nix::sys::socket::sockopt::SockType).context("PMI_FD")?;
    Ok(socket.into())
}

impl Session {
    /// With this process's rank, and the number of ranks.
    fn open() -> Result<(Self, usize, usize)> {
        let number = |name| -> Result<usize> { env::var(name).context(name)?.parse().context(name) };
        let Ok(address) = env::var("PMI_PORT") else {
            return Ok((Self(BufReader::new(inherited_socket()?)), number("PMI_RANK")?, number("PMI_SIZE")?));
        };
        let mut session = Self(BufReader::new(OwnedFd::from(TcpStream::connect(&address).context(&address)?).into()));
        session.ask(&format!("cmd=initack pmiid={}", number("PMI_ID")?), "cmd")?;
        let (ranks, rank) = (session.hear("size")?.parse()?, session.hear("rank")?.parse()?);
        session.hear("debug")?;
        Ok((session, rank, ranks))
    }

    fn ask(&mut self, request: &str, field: &str) -> Result<String> {
        self.0.get_mut().write_all(format!("{request}\n").as_bytes()).context("cannot talk to the launcher")?;
        self.hear(field)
    }

    /// One field of the next line.
    fn hear(&mut self, field: &str) -> Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).context("cannot talk to the launcher")?;
        let fields: HashMap<_, _> = line.split_whitespace().filter_map(|word| word.split_once('=')).collect();
        if fields.get("rc").is_some_and(|&code| code != "0") {
            bail!("the launcher refused a request: {}", line.trim(); "name a meeting place with --rendezvous HOST:PORT");
        }
        let unexpected = || Error::new(format!("the launcher's answer has no {field}: {:?}", line.trim()));
        fields.get(field).map(|&value| value.to_owned()).ok_or_else(unexpected)
    }
}
