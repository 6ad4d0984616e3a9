//! Route and link queries over rtnetlink.

use std::net::IpAddr;

use netlink_packet_core::{
    Emitable, ErrorBuffer, NLA_HEADER_SIZE, NLM_F_REQUEST, NLMSG_ERROR, NetlinkBuffer, NetlinkHeader, NlasIterator,
    Parseable,
};
use netlink_packet_route::AddressFamily;
use netlink_packet_route::link::LinkHeader;
use netlink_packet_route::route::{RouteAddress, RouteAttribute, RouteFlags, RouteMessage, RouteMetric, RouteVia};
use netlink_sys::Socket;
use netlink_sys::protocols::NETLINK_ROUTE;
use nix::errno::Errno;
use nix::libc::{AF_INET6, IFLA_AF_SPEC, IFLA_IFNAME, IFLA_MTU, RTM_GETLINK, RTM_GETROUTE};

use super::{Path, Query, refusal};
use crate::error::{Context, Error, Result};

const IFLA_INET6_CONF: u16 = 2;
const DEVCONF_MTU6: usize = 2;

pub(super) fn source(query: &Query) -> Result<IpAddr> {
    let kernel = Kernel::open()?;
    let preferred = kernel.route(query, None)?.iter().find_map(|attribute| match attribute {
        RouteAttribute::PrefSource(address) => ip(address),
        _ => None,
    });
    let source = preferred.ok_or_else(|| refusal(Errno::EADDRNOTAVAIL))?;
    // A connection is routed again once it has a source, and a `from` rule may then refuse it.
    kernel.route(query, Some(source))?;
    Ok(source)
}

pub(super) fn path(query: &Query, source: IpAddr) -> Result<Path> {
    let kernel = Kernel::open()?;
    let (mut index, mut gateway, mut route_mtu, mut table) = (0, None, None, 0);
    for attribute in kernel.route(query, Some(source))? {
        match attribute {
            RouteAttribute::Oif(found) => index = found,
            RouteAttribute::Table(found) => table = found,
            RouteAttribute::Gateway(address) => gateway = ip(&address),
            RouteAttribute::Via(RouteVia::Inet6(address)) => gateway = Some(address.into()),
            RouteAttribute::Metrics(metrics) => {
                route_mtu = metrics.iter().find_map(|metric| match metric {
                    RouteMetric::Mtu(mtu) => Some(*mtu),
                    _ => None,
                });
            }
            _ => {}
        }
    }
    let (interface, link_mtu) = kernel.link(index, source.is_ipv6())?;
    let table = match table {
        253 => "default".to_owned(),
        // An on-link route that the kernel made up for a given interface is in no table; `ip` shows it as in main.
        0 | 254 => "main".to_owned(),
        255 => "local".to_owned(),
        number => number.to_string(),
    };
    Ok(Path { interface, gateway, mtu: route_mtu.unwrap_or(link_mtu), table })
}

fn ip(address: &RouteAddress) -> Option<IpAddr> {
    match *address {
        RouteAddress::Inet(address) => Some(address.into()),
        RouteAddress::Inet6(address) => Some(address.into()),
        _ => None,
    }
}

struct Kernel(Socket);

impl Kernel {
    fn open() -> Result<Self> {
        let socket = Socket::new(NETLINK_ROUTE).context("cannot open a netlink socket");
        Ok(Self(socket.map_err(|error| error.hint("--method socket needs none for the address alone"))?))
    }

    fn route(&self, query: &Query, source: Option<IpAddr>) -> Result<Vec<RouteAttribute>> {
        let mut request = RouteMessage::default();
        let header = &mut request.header;
        (header.address_family, header.destination_prefix_length, header.flags) = match query.address {
            // Without the flag, IPv4 answers name the main table whichever one matched.
            IpAddr::V4(_) => (AddressFamily::Inet, 32, RouteFlags::LookupTable),
            IpAddr::V6(_) => (AddressFamily::Inet6, 128, RouteFlags::empty()),
        };
        header.source_prefix_length = source.map_or(0, |_| header.destination_prefix_length);
        let attributes = [
            Some(RouteAttribute::Destination(query.address.into())),
            source.map(|source| RouteAttribute::Source(source.into())),
            query.interface.map(RouteAttribute::Oif),
            query.mark.map(RouteAttribute::Mark),
            query.port.map(|_| RouteAttribute::IpProto(query.protocol)),
            query.port.map(RouteAttribute::Dport),
        ];
        request.attributes.extend(attributes.into_iter().flatten());
        let reply = self.ask(RTM_GETROUTE, &request)?.map_err(refusal)?;
        Ok(RouteMessage::parse(&reply[..]).context("cannot read the kernel's route")?.attributes)
    }

    /// An interface's name and MTU. Only those are decoded: drivers add attributes that a parser may not know.
    fn link(&self, index: u32, ipv6: bool) -> Result<(String, u32)> {
        let request = LinkHeader { index, ..LinkHeader::default() };
        let reply = self.ask(RTM_GETLINK, &request)?.with_context(|| format!("cannot read interface {index}"))?;
        let attributes = reply.get(request.buffer_len()..).unwrap_or_default();
        let word = |bytes: &[u8], at: usize| Some(u32::from_ne_bytes(*bytes.as_chunks().0.get(at)?));
        // Router advertisements can set IPv6's MTU below the link's.
        let mtu6 = nested(attributes, &[IFLA_AF_SPEC, AF_INET6 as u16, IFLA_INET6_CONF]).filter(|_| ipv6);
        let mtu = mtu6.and_then(|conf| word(conf, DEVCONF_MTU6)).or_else(|| word(nested(attributes, &[IFLA_MTU])?, 0));
        let name = nested(attributes, &[IFLA_IFNAME]).map(String::from_utf8_lossy);
        let name = name.map(|name| name.trim_end_matches('\0').to_owned());
        name.zip(mtu).ok_or_else(|| Error::new(format!("the kernel gave no name or MTU for interface {index}")))
    }

    /// The body of the reply, or the code with which the kernel refused.
    fn ask(&self, kind: u16, body: &dyn Emitable) -> Result<Result<Vec<u8>, Errno>> {
        let mut header = NetlinkHeader::default();
        let start = header.buffer_len();
        let mut request = vec![0; start + body.buffer_len()];
        (header.length, header.message_type, header.flags) = (request.len() as u32, kind, NLM_F_REQUEST);
        header.emit(&mut request);
        body.emit(&mut request[start..]);
        self.0.send(&request, 0).context("cannot send a netlink request")?;
        let (mut reply, _) = self.0.recv_from_full().context("cannot receive a netlink reply")?;
        let refused = NetlinkBuffer::new_checked(&reply)?.message_type() == NLMSG_ERROR;
        let body = reply.split_off(start);
        if !refused {
            return Ok(Ok(body));
        }
        Ok(Err(Errno::from_raw(ErrorBuffer::new_checked(&body)?.code().map_or(0, |code| -code.get()))))
    }
}

/// The value of the attribute that `kinds` leads to.
fn nested<'a>(attributes: &'a [u8], kinds: &[u16]) -> Option<&'a [u8]> {
    kinds.iter().try_fold(attributes, |attributes, &kind| {
        let found = NlasIterator::new(attributes).map_while(Result::ok).find(|found| found.kind() == kind)?;
        let end = usize::from(found.length());
        found.into_inner().get(NLA_HEADER_SIZE..end)
    })
}
