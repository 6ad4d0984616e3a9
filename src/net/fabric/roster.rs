//! The hosts of a run, the rank that acts for each, and the rails that they share.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::transport::Equipment;
use crate::hostlist;

#[derive(Clone, Serialize, Deserialize)]
pub struct Host {
    pub name: String,
    /// False if the name is made up from a rank, and so means nothing to a scheduler.
    pub is_named: bool,
    pub ranks: Vec<usize>,
    /// The first of them that came. The others only keep in step.
    pub actor: Option<usize>,
    /// Its device on each rail.
    pub devices: Vec<Option<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Roster {
    pub hosts: Vec<Host>,
    pub rails: Vec<String>,
    /// The fewest that any host has.
    pub cpus: usize,
    /// All ranks are on one host, so each stands for a host.
    pub on_one_host: bool,
}

impl Roster {
    /// Both are by rank, and None where the host is unknown or the rank never came.
    pub fn new(names: &[Option<String>], equipment: &[Option<Equipment>]) -> Self {
        let on_one_host = names.iter().flatten().collect::<HashSet<_>>().len() == 1;
        let on_one_host = on_one_host && names.iter().flatten().count() > 1;
        let mut ranks_of = HashMap::<_, Vec<usize>>::new();
        for (rank, name) in names.iter().enumerate() {
            let name = name.clone().filter(|_| !on_one_host);
            ranks_of.entry((name.is_some(), name.unwrap_or_else(|| format!("rank{rank}")))).or_default().push(rank);
        }
        let actor = |ranks: &[usize]| ranks.iter().copied().find(|&rank| equipment[rank].is_some());
        let brought = |ranks: &[usize]| equipment[actor(ranks)?].as_ref();
        let all: Vec<_> = ranks_of.values().filter_map(|ranks| brought(ranks)).collect();
        let rails = common_devices(&all);
        let host = |((is_named, name), ranks): ((bool, String), Vec<usize>)| {
            let devices = on_rails(brought(&ranks).map_or(&[], |own| &own.devices), &rails);
            Host { name, is_named, actor: actor(&ranks), ranks, devices }
        };
        let mut hosts: Vec<_> = ranks_of.into_iter().map(host).collect();
        hosts.sort_by(|a, b| hostlist::order(&a.name).cmp(&hostlist::order(&b.name)));
        Self { hosts, rails, cpus: all.iter().map(|own| own.cpus).min().unwrap_or(1), on_one_host }
    }

    /// For each host, whether its actor is among `members`, which are in order.
    pub fn present(&self, members: &[usize]) -> Vec<bool> {
        self.hosts.iter().map(|host| host.actor.is_some_and(|rank| members.binary_search(&rank).is_ok())).collect()
    }
}

/// The names that most hosts have, or if they agree on none, those of the best equipped.
fn common_devices(all: &[&Equipment]) -> Vec<String> {
    let mut owners = HashMap::<&String, usize>::new();
    all.iter().flat_map(|own| &own.devices).for_each(|name| *owners.entry(name).or_default() += 1);
    let mut names: Vec<_> =
        owners.into_iter().filter(|(_, count)| 2 * count > all.len()).map(|(name, _)| name).collect();
    if names.is_empty() {
        names.extend(all.iter().map(|own| &own.devices).max_by_key(|own| (own.len(), *own)).into_iter().flatten());
    }
    names.sort_by(|a, b| hostlist::order(a).cmp(&hostlist::order(b)));
    names.into_iter().cloned().collect()
}

/// Devices go by name. A host that has enough of them, but calls some otherwise, fills its gaps with those in order.
fn on_rails(devices: &[String], rails: &[String]) -> Vec<Option<String>> {
    let mut others = devices.iter().filter(|name| devices.len() == rails.len() && !rails.contains(name));
    rails.iter().map(|rail| devices.iter().find(|name| *name == rail).or_else(|| others.next()).cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each rank as `host:device,device`, or as `host` or `?` if it never came.
    fn roster(ranks: &str) -> Roster {
        let ranks = || ranks.split(' ');
        let names = ranks().map(|rank| rank.split(':').next().filter(|name| *name != "?").map(str::to_owned));
        let devices = |list: &str| list.split_terminator(',').map(str::to_owned).collect();
        let equipment = ranks().map(|rank| Some(Equipment { devices: devices(rank.split_once(':')?.1), cpus: 1 }));
        Roster::new(&names.collect::<Vec<_>>(), &equipment.collect::<Vec<_>>())
    }

    #[test]
    fn a_host_has_one_actor_however_many_ranks() {
        let hosts = roster("n10:a n2 n2:a n10:a ?").hosts;
        let hosts: Vec<_> = hosts.iter().map(|host| (&*host.name, host.actor, host.is_named)).collect();
        assert_eq!(hosts, [("n2", Some(2), true), ("n10", Some(0), true), ("rank4", None, false)]);
        assert_eq!(roster("n1:a n1:a n1:a").hosts.len(), 3);
    }

    #[test]
    fn rails_are_what_most_hosts_have() {
        let roster = roster("n1:a,b n2:a,b,c n3:b n4:a,x n5:a,b");
        let spelt = |host: &Host| host.devices.iter().map(|name| name.as_deref().unwrap_or("-")).collect::<String>();
        assert_eq!(roster.hosts.iter().map(spelt).collect::<Vec<_>>(), ["ab", "ab", "-b", "ax", "ab"]);
    }
}
