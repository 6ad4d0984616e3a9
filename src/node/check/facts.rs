//! What should be the same on like nodes, for `compare`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::probes::rdma;
use super::survey::{Card, Managed};
use super::sysfs::attribute;

/// A fact that is unknown is left out. Where devices differ, it lists each value once.
pub type Facts = BTreeMap<&'static str, String>;

pub fn of(root: &Path, managed: &Managed) -> Facts {
    let of_cards = |fact: fn(&Card) -> Option<String>| managed.cards.iter().filter_map(fact).collect();
    let facts: [(_, BTreeSet<String>); 6] = [
        ("kernel", attribute(root, "proc/sys/kernel/osrelease").into_iter().collect()),
        ("driver", managed.driver.iter().cloned().collect()),
        ("gpu_model", of_cards(|card| Some(card.name.clone()))),
        ("vbios", of_cards(|card| card.vbios.clone())),
        ("power_limit", of_cards(|card| Some(format!("{} W", card.limit_watts?)))),
        ("nic_firmware", rdma::firmware(root).collect()),
    ];
    let known = facts.into_iter().filter(|(_, values)| !values.is_empty());
    known.map(|(name, values)| (name, Vec::from_iter(values).join(", "))).collect()
}
