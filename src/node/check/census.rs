//! Reconciles the views of the GPUs: which can be tested, which are hidden on purpose, and which are broken.

use serde::{Deserialize, Serialize};

use super::Probe;
use super::row::Grade::{self, Fail, Pass, Skip, Warn};
use super::row::{Finding, Row};
use super::survey::{Card, Cuda, Managed, Slot};
use crate::error::{Result, Status};
use crate::spelling::counted;

const BY_VARIABLE: &str = "hidden by CUDA_VISIBLE_DEVICES";
const BY_WALL: &str = "hidden by a cgroup or a container";

pub struct Views {
    pub bus: Result<Vec<Slot>>,
    pub nvml: Result<Managed>,
    pub cuda: Result<Cuda>,
    /// `CUDA_VISIBLE_DEVICES`.
    pub visible: Option<String>,
    pub in_container: bool,
}

/// A GPU to probe. One that CUDA cannot open has no ordinal, and NVML may still tell why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub ordinal: Option<usize>,
    pub uuid: String,
    pub address: String,
    pub card: Option<Card>,
}

impl Target {
    pub fn label(&self) -> String {
        self.ordinal.map_or_else(|| self.address.clone(), |ordinal| format!("gpu:{ordinal}"))
    }

    pub fn row(&self, name: Probe, finding: Finding) -> Row {
        Row { name, device: Some(self.label()), device_id: Some(self.uuid.clone()), finding }
    }
}

pub struct Census {
    pub driver: Finding,
    pub nvml: Finding,
    pub count: Finding,
    pub targets: Vec<Target>,
    /// An `open` row for each GPU that is hidden or out of reach.
    pub others: Vec<Row>,
}

impl Views {
    pub fn census(&self, expected: Option<usize>) -> Census {
        let driver = self.driver();
        let (mut targets, mut others) = (Vec::new(), Vec::new());
        for (ordinal, (uuid, address)) in self.cuda.iter().flat_map(|cuda| cuda.gpus.clone()).enumerate() {
            // A MIG instance may go by a UUID of its own.
            let card = self.cards().iter().find(|card| card.uuid == uuid || card.mig && card.address == address);
            targets.push(Target { ordinal: Some(ordinal), uuid, address, card: card.cloned() });
        }
        let mut addresses: Vec<String> = targets.iter().map(|target| target.address.clone()).collect();
        for card in self.cards().iter().filter(|card| !addresses.contains(&card.address)) {
            let (uuid, address) = (card.uuid.clone(), card.address.clone());
            let target = Target { ordinal: None, uuid, address, card: Some(card.clone()) };
            match self.unseen_by_cuda(card, &driver) {
                Some(finding) => others.push(target.row(Probe::Open, finding)),
                None => targets.push(target),
            }
        }
        addresses.extend(self.cards().iter().map(|card| card.address.clone()));
        addresses.sort();
        addresses.dedup();

        let mut walled_off = 0;
        for slot in self.slots().iter().filter(|slot| !addresses.contains(&slot.address)) {
            let finding = self.only_on_bus(slot);
            walled_off += usize::from(finding.status == Skip);
            others.push(Row { device: Some(slot.address.clone()), ..Row::of_node(Probe::Open, finding) });
        }
        let count = match &self.bus {
            Ok(_) => count(addresses.len(), walled_off, expected),
            Err(error) => Fail.because(error),
        };
        Census { driver, nvml: self.nvml(), count, targets, others }
    }

    fn slots(&self) -> &[Slot] {
        self.bus.as_deref().unwrap_or_default()
    }

    fn cards(&self) -> &[Card] {
        self.nvml.as_ref().map_or(&[], |managed| &managed.cards)
    }

    fn driver_not_loaded(&self) -> bool {
        self.nvml.as_ref().is_ok_and(|managed| managed.driver.is_none())
    }

    /// Why the libraries have nothing to work on, whatever errors they give for that.
    fn nothing_to_open(&self) -> Option<&'static str> {
        let mut driven = self.slots().iter().filter(|slot| slot.driver.as_deref() == Some("nvidia")).peekable();
        if self.cuda.is_ok() || !self.cards().is_empty() {
            None
        } else if driven.peek().is_some() && driven.all(|slot| !slot.granted) {
            Some("every GPU is hidden by a cgroup or a container")
        } else {
            (self.slots().is_empty() && self.driver_not_loaded()).then_some("this node has no GPU")
        }
    }

    /// How many of NVML's GPUs CUDA should see.
    fn allowed(&self) -> usize {
        let whole = || self.cards().iter().filter(|card| !card.mig);
        let Some(list) = &self.visible else { return whole().count() };
        // CUDA stops at the first entry that names no GPU, and refuses a list that names one twice.
        let position = |entry: &str| match entry.trim().parse::<usize>() {
            Ok(index) => (index < whole().count()).then_some(index),
            Err(_) => whole().position(|card| entry.starts_with("GPU-") && card.uuid.starts_with(entry.trim())),
        };
        let named: Vec<usize> = list.split(',').map_while(position).collect();
        let repeats = (1..named.len()).any(|at| named[..at].contains(&named[at]));
        if repeats { 0 } else { named.len() }
    }

    fn hides_all(&self) -> bool {
        let names_none = |list: &str| !list.trim().starts_with(|c: char| c.is_ascii_digit() || c == 'G' || c == 'M');
        self.visible.as_deref().is_some_and(|list| names_none(list) || !self.cards().is_empty() && self.allowed() == 0)
    }

    fn driver(&self) -> Finding {
        let allowed = self.allowed();
        let error = match &self.cuda {
            Ok(Cuda { version, gpus }) => {
                let sees = format!("CUDA {version} sees {}", counted(gpus.len(), "GPU"));
                // Beside a MIG instance, CUDA offers nothing else.
                return match gpus.len() < allowed && !self.cards().iter().any(|card| card.mig) {
                    true => Fail.because(format!("{sees}, and this process may use {allowed}")),
                    false => Pass.because(sees),
                };
            }
            Err(error) => error,
        };
        if let Some(reason) = self.nothing_to_open() {
            Skip.because(reason)
        } else if self.hides_all() && error.status != Status::Unavailable {
            Skip.because(format!("every GPU is {BY_VARIABLE}"))
        } else if error.status != Status::Unavailable {
            Fail.because(error)
        } else if allowed > 0 && !self.container_lacks_cuda() {
            Fail.because(format!("{error}, though NVML sees {}", counted(self.cards().len(), "GPU")))
        } else {
            Skip.because(error)
        }
    }

    fn container_lacks_cuda(&self) -> bool {
        self.in_container && self.cuda.as_ref().is_err_and(|error| error.message.contains("libcuda"))
    }

    fn nvml(&self) -> Finding {
        match (&self.nvml, self.nothing_to_open()) {
            (_, Some(reason)) => Skip.because(reason),
            (Err(error), _) if error.status == Status::Unavailable => Skip.because(error),
            (Err(error), _) => Fail.because(error),
            (Ok(Managed { lost, .. }), _) if !lost.is_empty() => Fail.because(lost.join("; ")),
            (Ok(Managed { driver: None, .. }), _) => Skip.because("the NVIDIA driver is not loaded"),
            (Ok(Managed { driver: Some(release), cards, .. }), _) => {
                Pass.because(format!("driver {release} manages {}", counted(cards.len(), "GPU")))
            }
        }
    }

    /// None if the card should have opened, so that the probes of NVML still look at it.
    fn unseen_by_cuda(&self, card: &Card, driver: &Finding) -> Option<Finding> {
        if card.mig {
            Some(Skip.because("it is split by MIG, and this process has no instance of it"))
        } else if driver.status == Fail {
            None
        } else {
            Some(Skip.because(if self.visible.is_some() { BY_VARIABLE } else { BY_WALL }))
        }
    }

    fn only_on_bus(&self, slot: &Slot) -> Finding {
        // An old card that only drives a console may well have no driver.
        let unbound = if slot.headless || self.driver_not_loaded() { Fail } else { Warn };
        match slot.driver.as_deref() {
            Some("nvidia") if !slot.granted || self.container_lacks_cuda() => Skip.because(BY_WALL),
            Some("nvidia") if self.visible.is_some() && self.nvml.is_err() => Skip.because(BY_VARIABLE),
            Some("nvidia") => {
                Fail.because("it is on the bus and this process may use it, but the driver does not offer it")
            }
            Some(driver @ ("vfio-pci" | "pci-stub")) => {
                Skip.because(format!("it is kept for virtual machines by {driver}"))
            }
            Some(driver) => unbound.because(format!("it is on the bus, but bound to {driver}")),
            None => unbound.because("it is on the bus, but no driver has it"),
        }
    }
}

/// The driver vouches for `known` GPUs. Of the `walled_off` ones, only their place on the bus is known.
fn count(known: usize, walled_off: usize, expected: Option<usize>) -> Finding {
    let present = known + walled_off;
    let has = format!("this node has {}", if present == 0 { "no GPU".to_owned() } else { counted(present, "GPU") });
    let (grade, reason): (Grade, _) = match expected {
        Some(expected) if present < expected => (Fail, format!("{has} in working order, and should have {expected}")),
        Some(expected) if present > expected => (Warn, format!("{has}, and should have {expected}")),
        _ if walled_off > 0 => (Skip, format!("{has}, of which this process cannot reach {walled_off}")),
        None if present == 0 => (Skip, has),
        _ => (Pass, has),
    };
    grade.because(reason).figure(present as f64, "GPUs").expecting(expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_is_read_as_cuda_reads_it() {
        let allowed = |list: &str| {
            let cards = ["GPU-aa11", "GPU-bb22"].map(|uuid| Card { uuid: uuid.to_owned(), ..Card::default() }).into();
            let nvml = Ok(Managed { cards, ..Managed::default() });
            let cuda = Ok(Cuda { version: String::new(), gpus: Vec::new() });
            Views { bus: Ok(Vec::new()), nvml, cuda, visible: Some(list.to_owned()), in_container: false }.allowed()
        };
        assert_eq!(["1,0", "GPU-bb,GPU-aa11", "0, 1"].map(allowed), [2; 3]);
        assert_eq!(["1", "0,7,1", "GPU-b,GPU-c"].map(allowed), [1; 3]);
        assert_eq!(["", "-1", "2", "NoDevFiles", "0,0", "MIG-aa"].map(allowed), [0; 6]);
    }
}
