//! The local address that the kernel would use to reach a destination, found in three ways.

mod advice;
mod destination;
mod ip;
mod netlink;
mod socket;

pub use advice::{own_name_on_loopback, warnings};
pub use destination::Destination;

use std::fmt::{self, Display};
use std::net::{IpAddr, SocketAddr};

use nix::errno::Errno;
use nix::libc;
use nix::net::if_::if_nametoindex;
use serde::Serialize;

use crate::device::Hardware;
use crate::error::{Context, Error, Result, Status, bail};
use crate::report::Measurement;
use crate::sink::Sink;
use crate::timing::Sampler;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Netlink,
    Socket,
    Ip,
}

impl Method {
    pub const ALL: [Self; 3] = [Self::Netlink, Self::Socket, Self::Ip];

    fn source(self, query: &Query) -> Result<IpAddr> {
        match self {
            Self::Netlink => netlink::source(query),
            Self::Socket => socket::source(query),
            Self::Ip => ip::source(query),
        }
    }
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Netlink => "netlink",
            Self::Socket => "socket",
            Self::Ip => "ip",
        })
    }
}

/// What steers a lookup besides its destination.
#[derive(Clone, Copy, Default)]
pub struct Policy<'a> {
    pub mark: Option<u32>,
    pub interface: Option<&'a str>,
}

/// One question to the kernel.
#[derive(Clone, Copy, Debug)]
struct Query {
    address: IpAddr,
    /// Routing rules can match on a port, and then also on its protocol.
    port: Option<u16>,
    protocol: u8,
    mark: Option<u32>,
    interface: Option<u32>,
}

/// The kernel's choice.
pub struct Answer {
    pub source: IpAddr,
    query: Query,
}

/// The way that packets from the chosen address take.
#[derive(Debug, Serialize)]
pub struct Path {
    pub interface: String,
    pub gateway: Option<IpAddr>,
    pub mtu: u32,
    pub table: String,
}

impl Answer {
    /// Which of the destination's addresses this answer is for.
    pub fn address(&self) -> IpAddr {
        self.query.address
    }

    pub fn path(&self) -> Result<Path> {
        netlink::path(&self.query, self.source)
    }
}

/// Sends nothing to the destination. The lack of a route is an [`Error::no`].
pub fn lookup(destination: &Destination, policy: Policy, method: Method) -> Result<Answer> {
    first_that_works(destination, policy, |mut query| {
        if method == Method::Socket {
            query.protocol = libc::IPPROTO_UDP as u8;
        }
        Ok(Answer { source: method.source(&query)?, query })
    })
}

/// Opens a TCP connection, and closes it once its local address is known.
pub fn connect(destination: &Destination, policy: Policy) -> Result<Answer> {
    if destination.port.is_none() {
        bail!("{destination}: a connection needs a port"; "write HOST:PORT, or [ADDRESS]:PORT for IPv6");
    }
    first_that_works(destination, policy, |query| match socket::connect(&query) {
        Ok(source) => Ok(Answer { source, query }),
        // The same codes come from this host's routes and from the network; only the first are a "no".
        Err(error) => Err(netlink::source(&query).err().filter(|why| why.status == Status::No).unwrap_or(error)),
    })
}

/// Times each method, and checks that every call gives the answer of the first.
pub fn bench(
    destination: &Destination,
    policy: Policy,
    sampler: Sampler,
    sink: &dyn Sink,
) -> Result<(Answer, Vec<Measurement>)> {
    let answer = lookup(destination, policy, Method::Netlink)?;
    let cpu = Hardware::on_host("CPU");
    let mut measurements = Vec::new();
    for method in Method::ALL {
        let timed = sampler.wall(|| match method.source(&answer.query)? {
            source if source == answer.source => Ok(()),
            source => Err(Error::no(format!("it gives {source} where netlink gave {}", answer.source))
                .hint("the methods can differ on multipath routes and under rules that match ports")),
        });
        match timed {
            Err(error) if error.status == Status::Unavailable => sink.warn(&format!("skipped {method}: {error}")),
            timed => {
                let stats = timed.with_context(|| format!("{destination}: method {method}"))?;
                let measurement = Measurement::verified("srcaddr", 1, 0, &cpu, stats);
                measurements.push(measurement.param("method", method.to_string()).param("to", destination.to_string()));
            }
        }
    }
    Ok((answer, measurements))
}

/// Tries a name's addresses in the resolver's order, as a client would. The first failure is the one reported.
fn first_that_works(
    destination: &Destination,
    policy: Policy,
    attempt: impl Fn(Query) -> Result<Answer>,
) -> Result<Answer> {
    let interface = policy.interface.map(interface_index).transpose()?;
    let mut failure = None;
    for address in destination.resolve()? {
        match query(address, destination.port, policy.mark, interface).and_then(&attempt) {
            Ok(answer) => return Ok(answer),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    Err(failure.unwrap_or_else(|| Error::new("the name has no address"))).context(destination)
}

fn query(address: SocketAddr, port: Option<u16>, mark: Option<u32>, interface: Option<u32>) -> Result<Query> {
    let scope = match address {
        SocketAddr::V6(address) => Some(address.scope_id()).filter(|&scope| scope != 0),
        SocketAddr::V4(_) => None,
    };
    if scope.zip(interface).is_some_and(|(scope, interface)| scope != interface) {
        bail!("its scope and --interface name different interfaces");
    }
    let interface = scope.or(interface);
    // A socket makes these two translations by itself; a route query does not.
    let address = match address.ip().to_canonical() {
        IpAddr::V6(address) if address.is_unspecified() => std::net::Ipv6Addr::LOCALHOST.into(),
        address => address,
    };
    if let IpAddr::V6(address) = address
        && (address.is_unicast_link_local() || matches!(address.segments()[0] & 0xff0f, 0xff01 | 0xff02))
        && interface.is_none()
    {
        bail!("a link-local address needs a scope"; "name the interface, as in {address}%eth0");
    }
    Ok(Query { address, port, protocol: libc::IPPROTO_TCP as u8, mark, interface })
}

fn interface_index(name: &str) -> Result<u32> {
    if_nametoindex(name).map_err(|_| Error::new(format!("there is no interface {name}")).hint("`ip link` lists them"))
}

/// What an error code means when a route lookup returns it.
fn refusal(code: Errno) -> Error {
    let why = match code {
        Errno::ENETUNREACH => "no route",
        Errno::EHOSTUNREACH => "no route: it is marked unreachable",
        Errno::EACCES => "a prohibit route or rule forbids it",
        Errno::EINVAL => "a blackhole route or rule discards it",
        Errno::EADDRNOTAVAIL => "there is a route, but no local address to use with it",
        code => return Error::new(format!("the route lookup failed: {}", code.desc())),
    };
    Error::no(why).hint("see `ip address`, `ip rule` and `ip route show table all`")
}
