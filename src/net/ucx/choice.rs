//! Choosing the transport, device and mode, or saying what there is to choose from.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::resource::{Abilities, Kind, Limits, Mode, Resource};
use super::side::Side;
use crate::error::{Context, Error, Result, bail};

/// What the user asked for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Wish {
    pub transport: Option<String>,
    pub device: Option<String>,
}

impl Wish {
    pub(super) fn allows(&self, resource: &Resource) -> bool {
        let allows = |wanted: &Option<String>, name: &str| wanted.as_ref().is_none_or(|wanted| wanted == name);
        allows(&self.transport, &resource.transport) && allows(&self.device, &resource.device)
    }

    /// Status 3, with `choices` as the hint.
    pub(super) fn unmet(&self, host: &str, choices: &[Resource]) -> Error {
        let missing = match (&self.transport, &self.device) {
            (Some(transport), Some(device)) => format!("transport {transport} on the device {device}"),
            (Some(transport), None) => format!("transport {transport}"),
            (None, Some(device)) => format!("device {device}"),
            (None, None) => "transport".to_owned(),
        };
        Error::unavailable(format!("UCX on {host} has no {missing}")).hint(choose_among(choices))
    }

    /// Opens the best resource that is allowed and has active messages. `devices` are favoured, in order.
    pub(super) fn open(&self, side: &mut Side, devices: &[&str]) -> Result<(Resource, Abilities)> {
        let host = side.who.host.clone();
        let ranked = ranked(&side.who.listing.resources, devices);
        let mut refusal = None;
        for resource in ranked.iter().filter(|resource| self.allows(resource)) {
            let abilities = side.open(resource)?.with_context(|| format!("cannot open {resource} on {host}"))?;
            if abilities.has_active_messages() {
                return Ok((resource.clone(), abilities));
            }
            refusal = refusal.or(Some(Error::new(format!("{resource} has no active messages"))));
        }
        let choices = with_active_messages(side, ranked)?;
        Err(refusal.map_or_else(|| self.unmet(&host, &choices), |error| error.hint(choose_among(&choices))))
    }
}

/// Shared memory comes first, so that a run with no flags leaves the network alone.
fn ranked(resources: &[Resource], devices: &[&str]) -> Vec<Resource> {
    let mut ranked = resources.to_vec();
    ranked.sort_by_key(|resource| {
        let kind = [Kind::IntraNode, Kind::Network].iter().position(|&kind| kind == resource.kind);
        let device = devices.iter().position(|&device| device == resource.device);
        (kind.unwrap_or(usize::MAX), device.unwrap_or(usize::MAX), resource.transport != "posix")
    });
    ranked
}

/// Opens only the first device of each transport.
fn with_active_messages(side: &mut Side, mut resources: Vec<Resource>) -> Result<Vec<Resource>> {
    let mut verdicts = std::collections::HashMap::new();
    for resource in &resources {
        if !verdicts.contains_key(&resource.transport) {
            let usable = side.open(resource)?.is_ok_and(|abilities| abilities.has_active_messages());
            verdicts.insert(resource.transport.clone(), usable);
        }
    }
    resources.retain(|resource| verdicts[&resource.transport]);
    Ok(resources)
}

fn choose_among(resources: &[Resource]) -> String {
    match resources {
        [] => "see `hpcx ucx info`".to_owned(),
        _ => format!("the choices of --transport/--net-device are {}", listed(resources)),
    }
}

pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `wanted`, or else the first mode that takes a message of `bytes`.
pub fn mode_for(resource: &Resource, limits: &Limits, wanted: Option<Mode>, bytes: usize) -> Result<Mode> {
    let fits = |&mode: &Mode| limits.lengths(mode).is_some_and(|lengths| lengths.contains(&bytes));
    if let Some(mode) = limits.modes().filter(|&mode| wanted.is_none_or(|wanted| wanted == mode)).find(fits) {
        return Ok(mode);
    }
    let range = |mode| limits.lengths(mode).map(|bytes| format!("{mode} ({} to {} bytes)", bytes.start(), bytes.end()));
    let choices = listed(limits.modes().filter_map(range));
    match wanted {
        Some(mode) if limits.of(mode).is_none() => bail!("{resource} has no {mode} mode"; "its modes are {choices}"),
        Some(mode) => bail!("{resource} cannot send {bytes} bytes as {mode}"; "its modes are {choices}"),
        None => bail!("{resource} cannot send {bytes} bytes in one message"; "its modes are {choices}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resource(transport: &str, device: &str, kind: Kind) -> Resource {
        Resource { transport: transport.into(), device: device.into(), kind }
    }

    #[test]
    fn shared_memory_leads_and_then_the_favoured_devices() {
        let resources = [
            resource("self", "memory", Kind::Loopback),
            resource("tcp", "eth0", Kind::Network),
            resource("tcp", "lo", Kind::Network),
            resource("tcp", "ib0", Kind::Network),
            resource("sysv", "memory", Kind::IntraNode),
            resource("posix", "memory", Kind::IntraNode),
        ];
        let order = "posix/memory, sysv/memory, tcp/ib0, tcp/lo, tcp/eth0, self/memory";
        assert_eq!(listed(ranked(&resources, &["ib0", "lo"])), order);
    }

    #[test]
    fn a_message_takes_the_first_mode_that_both_ends_have_for_it() {
        let ours = Limits { short: Some(100), bcopy: Some(200), zcopy: Some(900), min_zcopy: 0 };
        let limits = ours.shared_with(&Limits { zcopy: Some(800), min_zcopy: 300, ..ours });
        let mode = |bytes| mode_for(&resource("rc", "hca", Kind::Network), &limits, None, bytes).ok();
        let (short, bcopy, zcopy) = (Some(Mode::Short), Some(Mode::Bcopy), Some(Mode::Zcopy));
        assert_eq!(
            [7, 8, 100, 101, 201, 300, 800, 801].map(mode),
            [bcopy, short, short, bcopy, None, zcopy, zcopy, None]
        );
    }
}
