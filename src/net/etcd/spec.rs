//! The member that is to run here, and the etcd command line for it.

use std::ffi::{OsStr, OsString};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;
use std::{io, iter, path};

use super::api::Member;
use super::{Patience, Tls, remote};
use crate::error::{Error, Result, bail};
use crate::sink::Sink;

/// etcd's flags that would make it another member than the one that is watched, each with what to do instead.
pub(super) const RESERVED: [(&str, &str); 10] = [
    ("name", "put --name before the --"),
    ("data-dir", "put --data-dir before the --"),
    ("wal-dir", "the write-ahead log must stay in the data directory"),
    ("config-file", "etcd would then ignore every other flag; pass its settings as flags"),
    ("listen-client-urls", "use --listen and --client-port"),
    ("listen-client-http-urls", "the client port would lose the JSON gateway, through which hpcx manages a member"),
    ("listen-peer-urls", "use --listen and --peer-port"),
    ("initial-advertise-peer-urls", "it follows from the local address and --peer-port"),
    ("initial-cluster", "it follows from the cluster's members"),
    ("initial-cluster-state", "it follows from the choice of bootstrap or join"),
];

pub struct Spec {
    pub program: PathBuf,
    pub name: String,
    /// What the other members and clients are told.
    pub address: IpAddr,
    pub listen: Vec<IpAddr>,
    pub client_port: u16,
    pub peer_port: u16,
    pub data_dir: PathBuf,
    pub log: PathBuf,
    pub tls: Option<Tls>,
    pub extra: Vec<OsString>,
    pub detach: bool,
}

impl Spec {
    /// Refuses what cannot work, and warns of what is unsafe.
    pub fn check(&self, sink: &dyn Sink) -> Result<()> {
        let link_local = matches!(self.address, IpAddr::V6(address) if address.is_unicast_link_local());
        if self.address.is_unspecified() || self.address.is_multicast() || link_local {
            bail!(
                "{} cannot be advertised to other members", self.address;
                "give one of this host's addresses; --listen 0.0.0.0 listens on all of them"
            );
        }
        if self.client_port == self.peer_port {
            bail!("the client port and the peer port are both {}", self.peer_port; "etcd needs two ports");
        }
        if self.tls.as_ref().is_some_and(|tls| tls.identity.is_none()) {
            bail!("a member needs --cert and --key as well as --cacert");
        }
        if let Some((flag, instead)) = RESERVED.into_iter().find(|(flag, _)| self.passes(flag)) {
            bail!("etcd's --{flag} cannot be passed on"; "{instead}");
        }
        if let (Some(open), None) = (self.listen.iter().find(|address| !address.is_loopback()), &self.tls) {
            sink.warn(&format!(
                "listening on {open} without TLS: whoever can reach it can read and change every key; \
                 see --cacert, --cert and --key"
            ));
        }
        Ok(())
    }

    /// Whether the arguments for etcd hold `flag`, in any of the spellings that Go takes.
    pub(super) fn passes(&self, flag: &str) -> bool {
        self.extra.iter().any(|word| {
            let word = word.to_string_lossy();
            word.starts_with('-') && word.trim_start_matches('-').split('=').next() == Some(flag)
        })
    }

    fn url(&self, address: IpAddr, port: u16) -> String {
        remote::url(self.tls.is_some(), &address.to_string(), port)
    }

    pub(super) fn peer_url(&self) -> String {
        self.url(self.address, self.peer_port)
    }

    pub(super) fn client_url(&self) -> String {
        self.url(self.address, self.client_port)
    }

    /// Where it is reached from this host. Behind NAT that is not where it is advertised.
    pub(super) fn local_url(&self) -> String {
        let direct = self.listen.contains(&self.address) || self.listen.iter().any(IpAddr::is_unspecified);
        self.url(*self.listen.first().filter(|_| !direct).unwrap_or(&self.address), self.client_port)
    }

    /// The program and its arguments. `others` is None for a first member.
    pub(super) fn command(&self, others: Option<&[Member]>) -> Result<Vec<OsString>> {
        let listen = |port| self.listen.iter().map(|&address| self.url(address, port)).collect::<Vec<_>>().join(",");
        let mut words = vec![self.program.clone().into_os_string()];
        let mut set = |flag: &str, value: &dyn AsRef<OsStr>| words.extend([flag.into(), value.as_ref().to_owned()]);
        set("--name", &self.name);
        set("--data-dir", &self.data_dir);
        set("--listen-client-urls", &listen(self.client_port));
        set("--advertise-client-urls", &self.client_url());
        set("--listen-peer-urls", &listen(self.peer_port));
        set("--initial-advertise-peer-urls", &self.peer_url());
        set("--initial-cluster", &self.initial_cluster(others.unwrap_or_default()));
        set("--initial-cluster-state", &if others.is_some() { "existing" } else { "new" });
        if let Some(Tls { authority, identity: Some((certificate, key)) }) = &self.tls {
            for (flag, file) in [("trusted-ca-file", authority), ("cert-file", certificate), ("key-file", key)] {
                set(&format!("--{flag}"), &path::absolute(file)?);
                set(&format!("--peer-{flag}"), &path::absolute(file)?);
            }
            words.extend(["--client-cert-auth".into(), "--peer-client-cert-auth".into()]);
        }
        words.extend(self.extra.iter().cloned());
        Ok(words)
    }

    /// etcd matches the others by URL, but their names must be there, and differ.
    fn initial_cluster(&self, others: &[Member]) -> String {
        let entries = others.iter().flat_map(|member| {
            let unique = others.iter().filter(|other| other.name == member.name).count() == 1;
            let name = if unique && !member.name.contains([',', '=']) { member.label() } else { member.id.to_string() };
            member.peer_urls.iter().map(move |url| format!("{name}={url}"))
        });
        entries.chain(iter::once(format!("{}={}", self.name, self.peer_url()))).collect::<Vec<_>>().join(",")
    }

    /// Finds out before anything changes. An etcd that was just killed gets a moment to go.
    pub(super) fn check_ports(&self) -> Result<()> {
        let patience = Patience::new(Duration::from_secs(1));
        for (port, flag) in [(self.client_port, "--client-port"), (self.peer_port, "--peer-port")] {
            for address in self.listen.iter().map(|&address| SocketAddr::new(address, port)) {
                while let Err(cause) = TcpListener::bind(address) {
                    let hint = match cause.kind() {
                        io::ErrorKind::AddrInUse if patience.pause() => continue,
                        io::ErrorKind::AddrNotAvailable => "give one of this host's addresses".to_owned(),
                        _ => format!("choose another with {flag}"),
                    };
                    return Err(Error::new(format!("cannot listen on {address}: {cause}")).hint(hint));
                }
            }
        }
        Ok(())
    }
}
