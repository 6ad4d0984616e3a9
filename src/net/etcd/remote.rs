//! A member's client address as people type it.

use std::net::IpAddr;
use std::str::FromStr;

use super::CLIENT_PORT;
use crate::error::{Context, Result, bail};
use crate::net::srcaddr::{self, Destination, Method, Policy};

#[derive(Clone, Debug)]
pub struct Remote {
    /// Whether its scheme, if it has one, is https.
    secure: Option<bool>,
    destination: Destination,
}

impl FromStr for Remote {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected one HOST[:PORT] or URL, as in node7, [fd00::2]:2379 or https://10.0.0.2:2379";
        let (secure, address) = match text.trim().split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => (Some(false), rest),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => (Some(true), rest),
            _ => (None, text),
        };
        if address.contains('%') {
            return Err("a link-local address cannot be advertised to other members");
        }
        Ok(Self { secure, destination: address.trim_end_matches('/').parse().map_err(|_| FORMS)? })
    }
}

impl Remote {
    pub(super) fn url(&self, secure: bool) -> Result<String> {
        match self.secure {
            Some(true) if !secure => bail!("an https URL needs --cacert"; "and mutual TLS needs --cert and --key"),
            Some(false) if secure => bail!("an http URL cannot be used with TLS"; "write https://, or no scheme"),
            _ => Ok(url(secure, &self.destination.host, self.destination.port.unwrap_or(CLIENT_PORT))),
        }
    }

    /// The address from which this host reaches it.
    pub fn source(&self) -> Result<IpAddr> {
        let answer = srcaddr::lookup(&self.destination, Policy::default(), Method::Netlink);
        Ok(answer.context("cannot choose a local address")?.source)
    }
}

pub(super) fn url(secure: bool, host: &str, port: u16) -> String {
    let scheme = if secure { "https" } else { "http" };
    if host.contains(':') { format!("{scheme}://[{host}]:{port}") } else { format!("{scheme}://{host}:{port}") }
}

/// Whether other hosts may be able to reach `url`.
pub(super) fn is_beyond_loopback(url: &str) -> bool {
    url.parse().is_ok_and(|Remote { destination, .. }| {
        destination.host.parse().map_or(destination.host != "localhost", |address: IpAddr| !address.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_becomes_a_url() {
        for (text, secure, expected) in [
            ("node7", false, "http://node7:2379"),
            ("10.0.0.2:4001", true, "https://10.0.0.2:4001"),
            ("fd00::2", false, "http://[fd00::2]:2379"),
            ("HTTPS://[fd00::2]:1/", true, "https://[fd00::2]:1"),
        ] {
            assert_eq!(text.parse::<Remote>().unwrap().url(secure).unwrap(), expected);
        }
        for text in ["", "http://", "unix://a", "http://a/v3", "a:1,b:2", "a:0", "http://me@a", "fe80::1%lo"] {
            assert!(text.parse::<Remote>().is_err(), "{text}");
        }
    }

    #[test]
    fn loopback_is_told_from_the_rest() {
        let urls =
            ["http://localhost:1", "http://127.0.0.9:1", "http://[::1]:1", "http://node7:1", "http://10.0.0.2:1"];
        assert_eq!(urls.map(is_beyond_loopback), [false, false, false, true, true]);
    }
}
