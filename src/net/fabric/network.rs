//! A network, as `--interface` names it.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::str::FromStr;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};

use crate::error::{Context, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Network {
    Device(String),
    /// An address, and how many of its leading bits count. It serves where devices' names differ between hosts.
    Subnet(IpAddr, u32),
}

impl FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let subnet = |(address, prefix): (&str, &str)| {
            let (address, prefix): (IpAddr, _) = (address.parse().ok()?, prefix.parse().ok()?);
            (prefix <= if address.is_ipv4() { 32 } else { 128 }).then_some(Self::Subnet(address, prefix))
        };
        match text.split_once('/') {
            Some(parts) => subnet(parts),
            None => (!text.is_empty() && text.parse::<IpAddr>().is_err()).then(|| Self::Device(text.to_owned())),
        }
        .ok_or("expected a device such as ib0, or a subnet such as 10.1.0.0/16")
    }
}

impl Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(name) => f.write_str(name),
            Self::Subnet(address, prefix) => write!(f, "{address}/{prefix}"),
        }
    }
}

impl Network {
    /// This host's address on it, of IPv4 if there is one.
    pub fn own_address(&self) -> Result<Option<IpAddr>> {
        Ok(self.own_devices()?.into_iter().map(|(_, address)| address).min_by_key(IpAddr::is_ipv6))
    }

    /// What this host calls it. A device need not have an address, or even be there.
    pub fn device_names(&self) -> Result<Vec<String>> {
        match self {
            Self::Device(name) => Ok(vec![name.clone()]),
            Self::Subnet(..) => Ok(self.own_devices()?.into_iter().map(|(name, _)| name).collect()),
        }
    }

    /// This host's devices on it, each with its address.
    fn own_devices(&self) -> Result<Vec<(String, IpAddr)>> {
        let entries = getifaddrs().context("cannot list the network devices")?;
        let addressed = entries.filter_map(|entry| Some((address_of(&entry)?, entry.interface_name)));
        Ok(addressed
            .filter(|(address, name)| self.has(name, *address))
            .map(|(address, name)| (name, address))
            .collect())
    }

    fn has(&self, device: &str, address: IpAddr) -> bool {
        match (self, address) {
            (Self::Device(name), _) => name == device,
            (Self::Subnet(IpAddr::V4(base), prefix), IpAddr::V4(own)) => {
                (base.to_bits() ^ own.to_bits()).leading_zeros() >= *prefix
            }
            (Self::Subnet(IpAddr::V6(base), prefix), IpAddr::V6(own)) => {
                (base.to_bits() ^ own.to_bits()).leading_zeros() >= *prefix
            }
            (Self::Subnet(..), _) => false,
        }
    }
}

/// A link-local address means nothing to another host.
fn address_of(entry: &InterfaceAddress) -> Option<IpAddr> {
    let address = entry.address?;
    let v6 = || address.as_sockaddr_in6().map(|v6| v6.ip()).filter(|ip| !ip.is_unicast_link_local());
    address.as_sockaddr_in().map(|v4| v4.ip().into()).or_else(|| v6().map(IpAddr::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_is_a_device_or_a_subnet() {
        let address = |text: &str| text.parse::<Network>().unwrap().own_address().unwrap().map(|ip| ip.to_string());
        assert_eq!(address("lo").as_deref(), Some("127.0.0.1"));
        assert_eq!(address("127.9.0.0/8").as_deref(), Some("127.0.0.1"));
        assert_eq!([address("127.9.0.0/16"), address("no-such-device")], [None, None]);
        assert!(["", "10.0.0.1", "10.0.0.0/33", "ib0/8"].iter().all(|text| text.parse::<Network>().is_err()));
    }
}
