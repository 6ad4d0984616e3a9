//! Destinations as people type them: an address or a name, with or without a scope and a port.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, ToSocketAddrs};
use std::str::FromStr;

use nix::net::if_::if_indextoname;

use super::interface_index;
use crate::error::{Context, Error, Result};
use crate::process;

#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    typed: String,
    /// Without brackets, scope or port.
    pub host: String,
    scope: Option<String>,
    pub port: Option<u16>,
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORMS: &str = "expected an address or a host name, as in 10.0.0.2, fe80::1%eth0, node7:22 or [::1]:22";
        let text = text.trim();
        let (host, port) = match text.strip_prefix('[').map(|rest| rest.split_once(']')) {
            Some(Some((host, ""))) => (host, None),
            Some(Some((host, rest))) => (host, Some(rest.strip_prefix(':').ok_or(FORMS)?)),
            Some(None) => return Err(FORMS.to_owned()),
            None => match text.split_once(':') {
                Some((host, port)) if !port.contains(':') => (host, Some(port)),
                _ => (text, None),
            },
        };
        let (host, scope) = host.split_once('%').map_or((host, None), |(host, scope)| (host, Some(scope)));
        let valid = if scope.is_some() || host.contains(':') {
            host.parse::<Ipv6Addr>().is_ok() && scope != Some("")
        } else {
            host.parse::<Ipv4Addr>().is_ok() || is_name(host)
        };
        if !valid || text.contains('/') {
            return Err(FORMS.to_owned());
        }
        let number = |port: &str| port.parse().ok().filter(|&port| port != 0).ok_or("expected a port from 1 to 65535");
        let port = port.map(number).transpose()?;
        Ok(Self { typed: text.to_owned(), host: host.to_owned(), scope: scope.map(str::to_owned), port })
    }
}

/// The resolver would read `10.2`, `010.0.0.2` and `0xa` as addresses, and not as `ip` does.
fn is_name(host: &str) -> bool {
    let numeric = |label: &str| label.starts_with("0x") || label.bytes().all(|byte| byte.is_ascii_digit());
    host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        && !host.to_ascii_lowercase().split('.').all(numeric)
}

impl Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl Destination {
    /// Only a name troubles the resolver. The addresses carry no port.
    pub fn resolve(&self) -> Result<Vec<SocketAddr>> {
        match (self.host.parse(), &self.scope) {
            (Ok(IpAddr::V6(address)), Some(scope)) => {
                // For an unknown index, nix returns an empty name and no error.
                let exists = |&index: &u32| if_indextoname(index).is_ok_and(|name| !name.is_empty());
                let index = interface_index(scope).or_else(|error| scope.parse().ok().filter(exists).ok_or(error));
                Ok(vec![SocketAddrV6::new(address, 0, 0, index.context(self)?).into()])
            }
            (Ok(address), _) => Ok(vec![SocketAddr::new(address, 0)]),
            (Err(_), _) => {
                process::phase(format!("resolving {}", self.host));
                let found = (self.host.as_str(), 0).to_socket_addrs().map_err(|cause| {
                    Error::new(format!("cannot resolve {}: {cause}", self.host))
                        .hint("check the spelling, or give an address")
                });
                Ok(found?.collect())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_split() {
        for (text, host, scope, port) in [
            ("10.0.0.2", "10.0.0.2", None, None),
            (" 10.0.0.2:80\r", "10.0.0.2", None, Some(80)),
            ("7node.example.:22", "7node.example.", None, Some(22)),
            ("fd00::1:22", "fd00::1:22", None, None),
            ("[fd00::1]", "fd00::1", None, None),
            ("fe80::1%ib0", "fe80::1", Some("ib0"), None),
            ("[fe80::1%2]:22", "fe80::1", Some("2"), Some(22)),
        ] {
            let parsed: Destination = text.parse().unwrap();
            assert_eq!((parsed.host.as_str(), parsed.scope.as_deref(), parsed.port), (host, scope, port));
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        let addresses = ["", "10.2", "010.0.0.2", "0xa", "1.2.3.256", "10.0.0.0/8", "1.2.3.4%lo", "fe80::1%", "a b"];
        for text in addresses.into_iter().chain(["a:", "a:0", "a:65536", ":80", "[::1", "[::1]80", "http://a"]) {
            assert!(text.parse::<Destination>().is_err(), "{text}");
        }
    }
}
