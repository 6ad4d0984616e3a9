//! Where the ranks of a job meet, as each works out alone from its launcher's variables or from `--rendezvous`.

use std::collections::HashSet;
use std::env;
use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::slurm::Step;
use super::{Agreement, Group, Kind, Launcher, daemon, pmi, pmix};
use crate::data::random::{bits, mix};
use crate::error::{Result, bail};
use crate::process::host_name;

/// A meeting has this many hubs where it can, so that it outlives two bad hosts.
pub(super) const HUBS: usize = 3;
pub const MOST_RANKS: usize = 1 << 16;
/// A job's ports are drawn from these, which lie below those that Linux gives to outgoing connections.
const PORTS: Range<u64> = 20_000..29_000;
const LOOPBACK: &str = "127.0.0.1";

/// `HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.rsplit_once(':').and_then(|(host, port)| {
            let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
            Some(Self { host: host.to_owned(), port: port.parse().ok()? })
        });
        parsed
            .filter(|address| !address.host.is_empty() && address.port != 0)
            .ok_or("expected HOST:PORT, such as n1:29400")
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl Address {
    pub(super) fn resolve(&self) -> std::io::Result<Vec<SocketAddr>> {
        Ok((self.host.as_str(), self.port).to_socket_addrs()?.collect())
    }

    /// As it is written: a host's own name may resolve to a loopback address on that host alone.
    pub(super) fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    fn is_on_this_host(&self) -> bool {
        self.resolve().is_ok_and(|found| found.iter().any(|address| UdpSocket::bind((address.ip(), 0)).is_ok()))
    }
}

/// What the user said of the meeting. The launcher's variables fill in the rest.
#[derive(Clone, Default)]
pub struct Rendezvous {
    pub addresses: Vec<Address>,
    pub rank: Option<usize>,
    pub ranks: Option<usize>,
}

impl Rendezvous {
    pub const MOST_RANKS: usize = MOST_RANKS;
}

/// Whether this rank listens at a hub's address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Duty {
    Opens,
    /// It opens the hub if nobody has after a while.
    StandsIn,
    None,
}

#[derive(Clone)]
pub struct Venue {
    pub rank: usize,
    pub ranks: usize,
    /// This rank's host, by Slurm's name for it under `srun`.
    pub host: String,
    pub(super) hubs: Vec<(Address, Duty)>,
    /// What the ranks of this job know, and those of another do not.
    pub(super) key: u64,
    /// Guesses at every rank's host, the likeliest first, by which to name those that never come.
    pub(super) placements: Vec<Vec<String>>,
}

impl Venue {
    /// None if no launcher started this process and `rendezvous` is empty.
    pub fn find(rendezvous: &Rendezvous, launcher: Option<&Launcher>) -> Result<Option<Self>> {
        if let Some(launcher) =
            launcher.filter(|launcher| rendezvous.addresses.is_empty() && !Self::is_implied(launcher))
        {
            return Self::ask(launcher).map(Some);
        }
        let rank = rendezvous.rank.or(launcher.and_then(|launcher| launcher.rank));
        let ranks = rendezvous.ranks.or(launcher.and_then(|launcher| launcher.ranks));
        let mut venue = match (rank, ranks) {
            _ if launcher.is_none() && rendezvous.addresses.is_empty() => return Ok(None),
            (Some(rank), Some(ranks)) => Self::of(rank, ranks)?,
            _ => bail!(
                "no launcher says which rank this is, and of how many";
                "give each process --rendezvous HOST:PORT --rank R --ranks N"
            ),
        };
        // Another launcher may have copied this variable from the host on which it was started.
        if launcher.is_some_and(|launcher| matches!(launcher.kind, Kind::Slurm(_))) {
            venue.host = env::var("SLURMD_NODENAME").unwrap_or(venue.host);
        }
        match launcher.filter(|_| rendezvous.addresses.is_empty()) {
            None => venue.meet_at(&rendezvous.addresses),
            Some(launcher) => venue.follow(launcher)?,
        }
        Ok(Some(venue))
    }

    pub(super) fn of(rank: usize, ranks: usize) -> Result<Self> {
        if ranks > MOST_RANKS {
            bail!("{ranks} ranks are too many to meet: the most is {MOST_RANKS}");
        }
        if rank >= ranks {
            bail!("there is no rank {rank} among {ranks}"; "ranks count from 0");
        }
        Ok(Self { rank, ranks, host: host_name(), hubs: Vec::new(), key: 0, placements: Vec::new() })
    }

    /// Rank 0 listens at the first address, and whoever is on their hosts at the others.
    pub(super) fn meet_at(&mut self, addresses: &[Address]) {
        for (index, address) in addresses.iter().enumerate() {
            let duty = match (index, self.rank) {
                (0, 0) => Duty::Opens,
                _ if !address.is_on_this_host() => Duty::None,
                (0, _) => Duty::StandsIn,
                _ => Duty::Opens,
            };
            self.hubs.push((address.clone(), duty));
        }
    }

    fn follow(&mut self, launcher: &Launcher) -> Result<()> {
        let all_here = launcher.local_ranks == Some(self.ranks);
        match launcher.kind {
            Kind::Slurm(_) => {
                let step = Step::from_environment(self.ranks)?;
                self.key = key_of(&["SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_STEP_NODELIST", "SLURM_SRUN_COMM_PORT"]);
                self.placements = step.placements();
                self.meet_on(&step.hosts, launcher.local_rank.unwrap_or(self.rank));
            }
            Kind::Torchrun => {
                let Ok(master) = env::var("MASTER_ADDR") else {
                    bail!("WORLD_SIZE is set, but MASTER_ADDR is not"; "set it, or give --rendezvous HOST:PORT");
                };
                // MASTER_PORT itself may be held by torchrun's agent.
                self.key = key_of(&["MASTER_PORT", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"]);
                if all_here {
                    self.meet_here();
                } else {
                    self.meet_at_host(&master);
                }
            }
            Kind::OpenMpi | Kind::Pmi | Kind::Pmix => {
                let daemon = daemon().unwrap_or_default();
                self.key = bits(key_of(&["PMIX_NAMESPACE", "PMIX_SERVER_URI2"]), digest(&daemon.to_string_lossy()));
                self.meet_here();
            }
        }
        Ok(())
    }

    /// Whether [`Venue::find`] has no need to talk to `launcher`, after which MPI could not be started.
    pub fn is_implied(launcher: &Launcher) -> bool {
        let is_all_here = || launcher.ranks.is_some() && launcher.local_ranks == launcher.ranks && daemon().is_some();
        !launcher.is_mpirun() || is_all_here()
    }

    /// For ranks that have met some other way.
    pub fn among(group: &mut dyn Group) -> Result<Self> {
        let mut venue = Self::of(group.rank(), group.hosts().len())?;
        venue.key = group.share((venue.rank == 0).then(random_key))?;
        let (hosts, mut seen) = (group.hosts(), HashSet::new());
        venue.host.clone_from(&hosts[venue.rank]);
        let distinct: Vec<_> = hosts.iter().filter(|&host| seen.insert(host)).cloned().collect();
        venue.meet_on(&distinct, hosts[..venue.rank].iter().filter(|&host| *host == venue.host).count());
        venue.placements = vec![hosts.to_vec()];
        Ok(venue)
    }

    /// For ranks on this host that were all given `key`.
    pub fn here(rank: usize, ranks: usize, key: u64) -> Result<Self> {
        let mut venue = Self { key, ..Self::of(rank, ranks)? };
        venue.meet_here();
        Ok(venue)
    }

    /// An `mpirun` tells its ranks nothing of other hosts until they ask.
    fn ask(launcher: &Launcher) -> Result<Self> {
        let pmi::Introduction { rank, ranks, first_host, key } = match launcher.kind {
            Kind::Pmi => pmi::introduce()?,
            _ => pmix::introduce()?,
        };
        let mut venue = Self { key, ..Self::of(rank, ranks)? };
        venue.meet_at_host(&first_host);
        Ok(venue)
    }

    fn meet_at_host(&mut self, host: &str) {
        self.meet_at(&(0..HUBS).map(|hub| self.address_of(hub, host)).collect::<Vec<_>>());
    }

    /// For a job that has no other host.
    fn meet_here(&mut self) {
        let hosts = vec![self.host.clone(); self.ranks];
        self.meet_on(&hosts[..1], self.rank);
        self.placements = vec![hosts];
    }

    /// Spreads the hubs over the first of `hosts`, and over the first ranks of each if they are few.
    fn meet_on(&mut self, hosts: &[String], local_rank: usize) {
        for hub in 0..HUBS {
            let (turn, host) = (hub / hosts.len(), &hosts[hub % hosts.len()]);
            let duty = match hosts.len() == 1 || *host == self.host {
                true if local_rank == turn => Duty::Opens,
                true => Duty::StandsIn,
                false => Duty::None,
            };
            self.hubs.push((self.address_of(hub, if hosts.len() == 1 { LOOPBACK } else { host }), duty));
        }
    }

    fn address_of(&self, hub: usize, host: &str) -> Address {
        let port = PORTS.start + bits(self.key, hub as u64) % (PORTS.end - PORTS.start);
        Address { host: host.to_owned(), port: port as u16 }
    }
}

pub fn random_key() -> u64 {
    RandomState::new().hash_one(0)
}

fn key_of(variables: &[&str]) -> u64 {
    let values: Vec<_> = variables.iter().map(|name| env::var(name).unwrap_or_default()).collect();
    digest(&values.join("\n"))
}

/// The same in every build, which the standard library's hashes are not.
pub(super) fn digest(text: &str) -> u64 {
    text.bytes().fold(0, |key, byte| mix(key ^ u64::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_need_a_host_and_a_port() {
        for text in ["n1:29400", "[::1]:80", "10.0.0.1:65535"] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), text);
        }
        assert!(["n1", ":80", "n1:", "n1:0", "n1:65536"].iter().all(|text| text.parse::<Address>().is_err()));
    }
}
