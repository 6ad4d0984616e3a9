//! Whether anyone has connected to a port of ours.
//!
//! A learner whose peer port is behind a firewall still catches up, over the connections that it opens itself, and
//! etcd promotes it. As a voter it then counts as down for every later change of membership.

use std::fs;
use std::net::{IpAddr, SocketAddr};

const ESTABLISHED: &str = "01";

/// True also where the kernel does not say.
pub(super) fn is_dialled(listen: &[IpAddr], port: u16) -> bool {
    let Ok(ipv4) = fs::read_to_string("/proc/net/tcp") else { return true };
    let tables = ipv4 + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    tables.lines().filter_map(established_at).any(|local| {
        local.port() == port && listen.iter().any(|address| address.is_unspecified() || *address == local.ip())
    })
}

/// The kernel prints an address as 32-bit words, each in the machine's byte order.
fn established_at(line: &str) -> Option<SocketAddr> {
    let mut fields = line.split_whitespace();
    let (address, port) = fields.nth(1)?.split_once(':').filter(|_| fields.nth(1) == Some(ESTABLISHED))?;
    let word = |at| Some(u32::from_str_radix(address.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ipv4 = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
    let address = ipv4.or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from)).ok()?;
    Some(SocketAddr::new(address.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_listener_is_dialled_once_connected_to() {
        let listener = TcpListener::bind("127.0.0.5:0").unwrap();
        let address = listener.local_addr().unwrap();
        assert!(!is_dialled(&[address.ip()], address.port()));
        let _ends = (TcpStream::connect(address).unwrap(), listener.accept().unwrap());
        // The table is not a snapshot, and can skip a line while other sockets come and go.
        assert!((0..10).any(|_| is_dialled(&[address.ip()], address.port())));
        assert!(!is_dialled(&["127.0.0.6".parse().unwrap()], address.port()));
    }
}
