//! RDMA ports, InfiniBand or Ethernet: their states, their rates and their errors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Grade::{self, Fail, Pass, Skip, Warn};
use super::{Finding, Site};
use crate::error::Result;
use crate::node::check::baseline::Saved;
use crate::node::check::state::{Counters, State};
use crate::node::check::sysfs::{attribute, entries, file_name, number};
use crate::spelling::counted;

/// An Ethernet port below this rate is taken to be for management, and not to carry RoCE.
const ROCE_GBIT_PER_S: f64 = 100.0;
/// One card with both its ports unplugged is a spare. From this many ports on, they are a fabric.
const FEWEST_OF_A_FABRIC: usize = 3;
/// Beside others that work, this many idle ports of one kind may still be spares: some cards have four.
const MOST_SPARES: usize = 4;

/// Counters whose rise fails a port, each with how many an hour are let pass.
const COUNTERS: [(&str, f64); 4] = [
    ("link_downed", 0.0),
    ("local_link_integrity_errors", 0.0),
    ("excessive_buffer_overrun_errors", 0.0),
    ("symbol_error", 120.0),
];
/// Counters whose rise warns.
const LESSER_COUNTERS: [&str; 2] = ["link_error_recovery", "port_rcv_errors"];
/// `link_downed` counts no further.
const MOST_DOWNED: u64 = 255;
/// Nor does `symbol_error`.
const MOST_SYMBOL_ERRORS: u64 = 65_535;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    InfiniBand,
    /// Which many a spare network card offers.
    Ethernet,
}

impl Layer {
    fn name(self) -> &'static str {
        match self {
            Self::InfiniBand => "InfiniBand",
            Self::Ethernet => "Ethernet",
        }
    }
}

pub struct Port {
    adapter: String,
    /// Such as `mlx5_0/1`.
    name: String,
    folder: PathBuf,
    layer: Layer,
    /// Ports of one board and layer are alike.
    board: Option<String>,
    /// `ACTIVE`, `DOWN`, or `INIT` and `ARMED` on the way between.
    state: String,
    gbit_per_s: f64,
    /// It leads to the node's own NVSwitches.
    for_management: bool,
    is_virtual: bool,
}

impl Port {
    fn is_active(&self) -> bool {
        self.state == "ACTIVE"
    }

    fn is_called(&self, name: &str) -> bool {
        self.name == name || self.adapter == name
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.layer, &self.board) == (other.layer, &other.board)
    }
}

fn adapters(root: &Path) -> Vec<PathBuf> {
    entries(root.join("sys/class/infiniband"))
}

fn board(adapter: &Path) -> Option<String> {
    attribute(adapter, "board_id").or_else(|| attribute(adapter, "hca_type"))
}

/// Such as `MT_0000000838 28.41.1000`, for each adapter.
pub fn firmware(root: &Path) -> impl Iterator<Item = String> {
    adapters(root).into_iter().filter_map(|adapter| {
        let version = attribute(&adapter, "fw_ver")?;
        Some(board(&adapter).map_or_else(|| version.clone(), |board| format!("{board} {version}")))
    })
}

pub fn has_adapters(root: &Path) -> bool {
    !adapters(root).is_empty()
}

fn ports(adapter: &Path) -> Vec<Port> {
    let port = |folder: PathBuf| {
        let state = attribute(&folder, "state").and_then(|text| Some(text.rsplit(' ').next()?.to_owned()));
        let infiniband = attribute(&folder, "link_layer").is_none_or(|layer| layer == "InfiniBand");
        let gbit_per_s = number(&folder, "rate").filter(|rate: &f64| rate.is_finite()).unwrap_or(0.0);
        // An adapter takes its time to read out its product data, so those that are too fast to be one are not asked.
        let may_manage = infiniband && gbit_per_s < 400.0;
        Port {
            adapter: file_name(adapter),
            name: format!("{}/{}", file_name(adapter), file_name(&folder)),
            layer: if infiniband { Layer::InfiniBand } else { Layer::Ethernet },
            board: board(adapter),
            state: state.unwrap_or("unreadable".into()),
            gbit_per_s,
            for_management: may_manage && attribute(adapter, "device/vpd").is_some_and(|vpd| vpd.contains("SW_MNG")),
            is_virtual: adapter.join("device/physfn").symlink_metadata().is_ok(),
            folder,
        }
    };
    entries(adapter.join("ports")).into_iter().map(port).collect()
}

pub fn probe(Site { settings, saved }: &Site) -> Result<Finding> {
    let all: Vec<Port> = adapters(settings.root()).iter().flat_map(|adapter| ports(adapter)).collect();
    let is_spare = |port: &Port| settings.spare_ports.iter().any(|name| port.is_called(name));
    // Virtual functions count only where, as in a pod, there is nothing else.
    let only_virtual = all.iter().all(|port| port.is_virtual);
    let in_use = |port: &&Port| !port.for_management && !is_spare(port) && (only_virtual || !port.is_virtual);
    let used: Vec<&Port> = all.iter().filter(in_use).collect();
    let active: Vec<&Port> = used.iter().copied().filter(|port| port.is_active()).collect();

    let mut findings = match saved {
        Some(saved) => against_baseline(&all, &used, saved),
        None => [not_active(&all, &used), slow(&active, Fail)].concat(),
    };
    let counters = errors(&active, &settings.state, &mut findings);
    findings.push(match active.len() {
        0 if findings.is_empty() => Skip.because("no InfiniBand port is in use"),
        count => Pass.because(format!("{} active", counted(count, "port"))),
    });
    findings.extend(unknown_spares(&settings.spare_ports, &all, &findings));
    let parts = [Layer::InfiniBand, Layer::Ethernet].map(|layer| (layer.name().to_owned(), rate(&used, layer)));
    let total = parts.iter().map(|(_, rate)| rate).sum();
    let expected = saved.and_then(|saved| saved.figure).map(|total| format!(">= {total}"));
    let finding = Finding::joined(findings).expect("there is one").figure(total, "Gb/s").expecting(expected);
    Ok(Finding { parts: parts.into(), counters, ..finding })
}

/// A name that fits no port is mistyped, or its adapter is gone. It takes the row's grade, so that it is always shown.
fn unknown_spares(names: &[String], all: &[Port], findings: &[Finding]) -> Option<Finding> {
    let is_unknown = |name: &&str| !all.iter().any(|port| port.is_called(name));
    let unknown = Vec::from_iter(names.iter().map(String::as_str).filter(is_unknown));
    let worst = findings.iter().map(|finding| finding.status).max()?;
    let grade = if worst == Pass { Warn } else { worst };
    (!unknown.is_empty())
        .then(|| grade.because(format!("--spare-ports names {}, which is not here", unknown.join(" and "))))
}

/// That of the active ports of a layer.
fn rate(ports: &[&Port], layer: Layer) -> f64 {
    ports.iter().filter(|port| port.layer == layer && port.is_active()).fold(0.0, |sum, port| sum + port.gbit_per_s)
}

fn state_of(port: &Port, grade: Grade) -> Finding {
    grade.because(format!("{} is {}", port.name, port.state))
}

/// How many are up and how many down of the layer's most numerous like ports, if they may be a fabric.
/// Cards for storage or management then neither hide its faults nor add to them.
fn fabric(ports: &[&Port], layer: Layer) -> Option<(usize, usize)> {
    let count_like = |port: &&Port| {
        let (up, down): (Vec<&Port>, Vec<&Port>) =
            ports.iter().filter(|other| other.is_like(port)).partition(|other| other.is_active());
        let is_fast = up.iter().any(|port| port.gbit_per_s >= ROCE_GBIT_PER_S);
        let is_fabric = is_fast && up.len() + down.len() >= FEWEST_OF_A_FABRIC;
        // A port that is down does not tell its rate.
        (is_fabric || up.is_empty() && down.len() > MOST_SPARES).then_some((up.len(), down.len()))
    };
    ports.iter().filter(|port| port.layer == layer).filter_map(count_like).max_by_key(|&(up, down)| (up + down, up))
}

/// Spare ports are common, so without a baseline those that are down fail only if they are the node's fabric.
fn not_active(all: &[Port], ports: &[&Port]) -> Vec<Finding> {
    let beside_management = all.iter().any(|port| port.for_management);
    let of =
        |layer, active| Vec::from_iter(ports.iter().filter(|port| port.layer == layer && port.is_active() == active));
    let (infiniband_up, infiniband_down) = (of(Layer::InfiniBand, true), of(Layer::InfiniBand, false));
    let (ethernet_up, ethernet_down) = (of(Layer::Ethernet, true), of(Layer::Ethernet, false));

    // Only root can tell the ports that manage NVSwitches. To others they are a few that are unlike the rest.
    let rest_are_others = infiniband_down.len() > infiniband_up.len()
        && !infiniband_up.iter().any(|up| infiniband_down.iter().any(|down| down.is_like(up)));
    let roce_ports = ethernet_up.iter().filter(|port| port.gbit_per_s >= ROCE_GBIT_PER_S).count();
    // A port that has a cable is no spare.
    let beside_roce = roce_ports >= infiniband_down.len() && infiniband_down.iter().all(|port| port.state == "DOWN");
    let all_down = infiniband_up.is_empty() || rest_are_others && infiniband_down.len() >= FEWEST_OF_A_FABRIC;
    let mostly_down = fabric(ports, Layer::InfiniBand).is_some_and(|(up, down)| down > up.max(MOST_SPARES));
    let of_infiniband = if (all_down || mostly_down) && !beside_roce { Fail } else { Warn };

    let of_fabric = fabric(ports, Layer::Ethernet);
    let (up, down) = of_fabric.unwrap_or((ethernet_up.len(), ethernet_down.len()));
    let most_down = (up + down >= FEWEST_OF_A_FABRIC || beside_management) && down > up;
    let of_ethernet = match (infiniband_up.len(), most_down) {
        (0, true) => Some(Fail),
        (0, false) => (roce_ports > 0).then_some(Warn),
        // So few InfiniBand ports are for storage.
        (few, true) if of_fabric.is_some() && down > MOST_SPARES && up + down > 2 * few => Some(Fail),
        (few, _) => (most_down && down > 2 * few && roce_ports > 0).then_some(Warn),
    };
    let mut findings: Vec<Finding> = infiniband_down.iter().map(|port| state_of(port, of_infiniband)).collect();
    findings.extend(ethernet_down.iter().filter_map(|port| Some(state_of(port, of_ethernet?))));
    findings
}

fn slow(active: &[&Port], grade: Grade) -> Vec<Finding> {
    let finding = |port: &&Port| {
        let best = active.iter().filter(|other| other.is_like(port)).map(|other| other.gbit_per_s).fold(0.0, f64::max);
        let rate = port.gbit_per_s;
        (rate < best).then(|| grade.because(format!("{} runs at {rate} Gb/s, and its like at {best}", port.name)))
    };
    active.iter().filter_map(finding).collect()
}

/// Each layer must have the baseline's rate, and what was down there too is by design. A total hides no slow port.
fn against_baseline(all: &[Port], used: &[&Port], saved: &Saved) -> Vec<Finding> {
    let mut short: BTreeMap<Layer, String> = BTreeMap::new();
    let (mut has_more, mut if_slow) = (false, Fail);
    for layer in [Layer::InfiniBand, Layer::Ethernet] {
        let now = rate(used, layer);
        has_more |= saved.parts.get(layer.name()).is_some_and(|&expected| now > expected);
        if let Some(&expected) = saved.parts.get(layer.name()).filter(|&&expected| now < expected) {
            short.insert(layer, format!("{} has {now} Gb/s where the baseline has {expected}", layer.name()));
        }
    }
    if saved.parts.is_empty() {
        // A report of version 0.1 has one rate for ports of every kind, and names the InfiniBand ones that were down.
        let all = Vec::from_iter(all);
        let (now, expected) =
            (rate(&all, Layer::InfiniBand) + rate(&all, Layer::Ethernet), saved.figure.unwrap_or(0.0));
        let down = used.iter().filter(|port| port.layer == Layer::InfiniBand && !port.is_active()).count();
        let down_there = saved.reason.split("; ").filter(|part| part.contains('/')).count();
        if now < expected {
            let reason = format!("{now} Gb/s where the baseline has {expected}");
            short.extend([(Layer::InfiniBand, reason), (Layer::Ethernet, String::new())]);
        } else if down > down_there && expected > 0.0 {
            short.insert(Layer::InfiniBand, format!("the baseline has {} down", counted(down_there, "port")));
        } else if now == expected {
            // That version passed ports of unequal rates, so the good node may have had this very one.
            if_slow = Warn;
        }
    }
    let (active, idle): (Vec<&Port>, Vec<&Port>) = used.iter().partition(|port| port.is_active());
    let lacking = idle.iter().filter(|port| short.contains_key(&port.layer));
    let mut findings: Vec<Finding> = lacking.map(|port| state_of(port, Fail)).chain(slow(&active, if_slow)).collect();
    if has_more && short.is_empty() {
        // The baseline is of a lesser node, so it does not tell which of these ports are spares.
        findings.extend(not_active(all, used).into_iter().filter(|finding| finding.status == Fail));
    }
    findings.extend(short.values().filter(|reason| !reason.is_empty()).map(|reason| Fail.because(reason)));
    findings
}

/// Counts run since the adapter started, so only a rise tells of the present.
fn errors(active: &[&Port], state: &State, findings: &mut Vec<Finding>) -> Counters {
    let mut counters = Counters::new();
    let lesser = LESSER_COUNTERS.map(|counter| (counter, f64::INFINITY));
    for (port, (counter, let_pass)) in
        active.iter().flat_map(|port| COUNTERS.iter().chain(&lesser).map(move |c| (port, *c)))
    {
        let Some(count) = number::<u64>(&port.folder.join("counters"), counter) else { continue };
        let name = format!("{} {counter}", port.name);
        if let Some(rise) = state.rise(&name, count) {
            let grade = if rise.by as f64 > let_pass * rise.hours.max(1.0) { Fail } else { Warn };
            findings.push(grade.because(format!("{name} has risen by {} since the last run", rise.by)));
        } else if counter == "link_downed" && count >= MOST_DOWNED {
            findings.push(Warn.because(format!("{} has gone down {count} times or more", port.name)));
        } else if counter == "symbol_error" && count == MOST_SYMBOL_ERRORS {
            findings.push(Warn.because(format!("{name} has stuck at {count}, so a rise cannot show")));
        }
        counters.insert(name, count);
    }
    counters
}
