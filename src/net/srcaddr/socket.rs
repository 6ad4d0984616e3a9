//! Lets a real socket choose, and reads its choice with getsockname.

use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr, SocketAddrV6, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use nix::errno::Errno;
use nix::net::if_::if_indextoname;
use nix::sys::socket::{self, AddressFamily, SockFlag, SockType, SockaddrStorage, setsockopt, sockopt};
use nix::sys::time::TimeVal;

use super::{Query, refusal};
use crate::error::{Context, Error, Result, bail};
use crate::process::{self, STALL};

/// Stands in when no port is given. Connecting a UDP socket sends nothing.
const DISCARD: u16 = 9;

pub(super) fn source(query: &Query) -> Result<IpAddr> {
    let socket = open(query, SockType::Datagram)?;
    // Otherwise a broadcast address gives the code of a prohibit route.
    setsockopt(&socket, sockopt::Broadcast, &true)?;
    socket::connect(socket.as_raw_fd(), &SockaddrStorage::from(peer(query))).map_err(refusal)?;
    let source = UdpSocket::from(socket).local_addr()?.ip();
    if source.is_unspecified() { Err(refusal(Errno::EADDRNOTAVAIL)) } else { Ok(source) }
}

pub(super) fn connect(query: &Query) -> Result<IpAddr> {
    let (socket, peer) = (open(query, SockType::Stream)?, peer(query));
    process::phase(format!("connecting to {peer}"));
    setsockopt(&socket, sockopt::SendTimeout, &TimeVal::new(STALL.as_secs() as _, 0))?;
    match socket::connect(socket.as_raw_fd(), &SockaddrStorage::from(peer)) {
        Ok(()) => Ok(TcpStream::from(socket).local_addr()?.ip()),
        Err(Errno::EINPROGRESS) => {
            bail!("no answer for {} s while connecting", STALL.as_secs(); "a firewall may be dropping the packets")
        }
        Err(code) => bail!("cannot connect: {}", code.desc(); "without --connect, nothing needs to be listening"),
    }
}

fn open(query: &Query, kind: SockType) -> Result<OwnedFd> {
    let family = if query.address.is_ipv4() { AddressFamily::Inet } else { AddressFamily::Inet6 };
    let socket = socket::socket(family, kind, SockFlag::SOCK_CLOEXEC, None).context("cannot open a socket")?;
    if let Some(mark) = query.mark {
        setsockopt(&socket, sockopt::Mark, &mark).map_err(|code| {
            Error::new(format!("cannot mark a socket: {}", code.desc()))
                .hint("that needs root; --method netlink does not")
        })?;
    }
    if let Some(index) = query.interface {
        let name = OsStr::from_bytes(if_indextoname(index)?.as_bytes()).to_owned();
        setsockopt(&socket, sockopt::BindToDevice, &name)
            .with_context(|| format!("cannot tie a socket to {}", name.display()))?;
    }
    Ok(socket)
}

fn peer(query: &Query) -> SocketAddr {
    let port = query.port.unwrap_or(DISCARD);
    match query.address {
        IpAddr::V6(address) => SocketAddrV6::new(address, port, 0, query.interface.unwrap_or(0)).into(),
        address => SocketAddr::new(address, port),
    }
}
