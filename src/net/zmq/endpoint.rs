//! Endpoints, and the checks that libzmq leaves out: it takes port 70000 for 4464, retries an unknown
//! host for ever, and deletes whatever lies at an `ipc://` path that it binds.

use std::fmt::{self, Display};
use std::fs;
use std::io::ErrorKind;
use std::net::ToSocketAddrs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Context, Error, Result, bail};
use crate::process::{self, Cleanup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Bind,
    Connect,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    text: String,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    /// Port 0 is any port.
    Tcp {
        host: String,
        port: u16,
    },
    Ipc(String),
}

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected tcp://HOST:PORT or ipc://PATH";
        let place = match text.split_once("://").ok_or(FORMS)? {
            ("ipc", path) if !path.is_empty() => Place::Ipc(path.to_owned()),
            ("tcp", address) => {
                // A source address may come first.
                let address = address.rsplit(';').next().unwrap_or(address);
                let (host, port) = address.rsplit_once(':').filter(|(host, _)| !host.is_empty()).ok_or(FORMS)?;
                let port =
                    if port == "*" { 0 } else { port.parse().map_err(|_| "expected a port up to 65535, or *")? };
                Place::Tcp { host: host.trim_matches(['[', ']']).to_owned(), port }
            }
            _ => return Err(FORMS),
        };
        Ok(Self { text: text.to_owned(), place })
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// An endpoint in use. Dropping it removes the socket file that a bind made, which libzmq never does.
pub(super) struct Attached {
    /// With wildcards filled in.
    pub address: String,
    _file: Option<Cleanup>,
}

impl Endpoint {
    pub(super) fn attach(&self, socket: &zmq::Socket, side: Side) -> Result<Attached> {
        match side {
            Side::Bind => self.bind(socket).with_context(|| format!("cannot bind {self}")),
            Side::Connect => self.connect(socket).with_context(|| format!("cannot connect to {self}")),
        }
    }

    /// The endpoint that takes the same port again.
    pub(super) fn as_attached(&self, attached: &Attached) -> Self {
        let filled = attached.address.parse().ok().filter(|_| matches!(self.place, Place::Tcp { .. }));
        filled.unwrap_or_else(|| self.clone())
    }

    fn connect(&self, socket: &zmq::Socket) -> Result<Attached> {
        match &self.place {
            Place::Tcp { host, port } if host != "*" && *port != 0 => {
                process::phase(format!("resolving {host}"));
                let mut addresses = (host.as_str(), *port).to_socket_addrs().context("cannot resolve the host")?;
                // With IPv6 on, libzmq would try only the IPv6 address of a name that has both.
                socket.set_ipv6(addresses.all(|address| address.is_ipv6()))?;
            }
            Place::Ipc(path) if path != "*" => {}
            _ => bail!("a wildcard can only be bound"; "name the server, as in tcp://127.0.0.1:5555"),
        }
        socket.connect(&self.text)?;
        Ok(Attached { address: self.text.clone(), _file: None })
    }

    fn bind(&self, socket: &zmq::Socket) -> Result<Attached> {
        let _held = process::postpone_ending();
        match &self.place {
            Place::Tcp { host, .. } => socket.set_ipv6(host.contains(':'))?,
            Place::Ipc(path) if path == "*" => {}
            Place::Ipc(path) => make_room(path)?,
        }
        socket.bind(&self.text).map_err(|cause| {
            let error = Error::new(cause);
            match cause {
                zmq::Error::EADDRINUSE => error.hint("choose another port, or * for any free one"),
                zmq::Error::ENODEV | zmq::Error::EADDRNOTAVAIL => {
                    error.hint("bind takes one of this host's addresses, an interface or *, but no host name")
                }
                _ => error,
            }
        })?;
        let address = socket.get_last_endpoint()?.unwrap_or_else(|_| self.text.clone());
        let file = address.strip_prefix("ipc://").filter(|path| !path.starts_with('@'));
        let _file = file.map(|path| remove_later(path.into()));
        Ok(Attached { address, _file })
    }
}

/// Leaves nothing at `path`, or fails. Only a socket file that nobody listens on is removed.
fn make_room(path: &str) -> Result<()> {
    if let Ok(found) = fs::symlink_metadata(path) {
        if !found.file_type().is_socket() {
            bail!("{path} exists and is not a socket"; "choose another path");
        }
        // A listener refuses a datagram socket for its type, and so is found without being disturbed.
        match UnixDatagram::unbound()?.connect(path) {
            Err(cause) if cause.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return Err(cause.into()),
            _ => bail!("Address already in use"; "another program is listening there; choose another path"),
        }
    }
    if !path.starts_with('@') {
        // The zmq crate panics on codes that it does not know, such as a read-only file system's.
        UnixListener::bind(path)?;
        fs::remove_file(path)?;
    }
    Ok(())
}

fn remove_later(path: PathBuf) -> Cleanup {
    let identity = |path: &Path| fs::symlink_metadata(path).ok().map(|file| (file.ino(), file.modified().ok()));
    let ours = identity(&path);
    Cleanup::new(move || {
        // Another ZeroMQ program may have taken the path over.
        if identity(&path) == ours {
            let _ = fs::remove_file(&path);
        }
    })
}
