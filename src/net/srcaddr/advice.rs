//! Two set-ups that make distributed jobs advertise an address which no other node can reach.

use std::net::{IpAddr, ToSocketAddrs};
use std::sync::mpsc;
use std::time::Duration;

use crate::process;

/// A remark is not worth waiting for a name server that is down.
const PATIENCE: Duration = Duration::from_secs(2);

/// Container runtimes number their bridges after these.
const BRIDGES: [&str; 10] =
    ["docker", "docker_gwbridge", "podman", "cni", "cni-podman", "nerdctl", "lxcbr", "lxdbr", "incusbr", "kube-bridge"];

/// The loopback address that this host's name resolves to, if it does.
pub fn own_name_on_loopback() -> Option<IpAddr> {
    let (sender, receiver) = mpsc::channel();
    process::spawn(move || sender.send((process::host_name(), 0).to_socket_addrs())).ok()?;
    let addresses = receiver.recv_timeout(PATIENCE).ok()?.ok()?;
    addresses.map(|address| address.ip()).find(IpAddr::is_loopback)
}

/// The warnings for this host and for `routes`, each a destination and its interface.
pub fn warnings<'a>(routes: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let name = own_name_on_loopback().map(|address| {
        format!(
            "this host's name, {}, resolves to the loopback address {address}: programs that advertise it cannot be \
             reached from other nodes; see /etc/hosts",
            process::host_name()
        )
    });
    let bridged = routes.filter(|(_, interface)| is_container_bridge(interface)).map(|(destination, interface)| {
        format!(
            "the route to {destination} leaves by the container bridge {interface}: if that is another node, \
             the bridge's subnet overlaps the cluster's"
        )
    });
    name.into_iter().chain(bridged).collect()
}

fn is_container_bridge(interface: &str) -> bool {
    // Docker names the bridge of a user's network after the network's id.
    let docker_id = |id: &str| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    BRIDGES.contains(&interface.trim_end_matches(|c: char| c.is_ascii_digit()))
        || interface.strip_prefix("br-").is_some_and(docker_id)
}

#[cfg(test)]
mod tests {
    use super::is_container_bridge;

    #[test]
    fn a_hosts_own_bridges_are_not_containers() {
        assert!(["docker0", "cni-podman1", "br-0123456789ab"].into_iter().all(is_container_bridge));
        assert!(!["br0", "br-storage", "eth0", "ib0"].into_iter().any(is_container_bridge));
    }
}
