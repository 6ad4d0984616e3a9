//! Reconciles the views of the GPUs: which can be tested, which are hidden on purpose, and which are broken.

use serde::{Deserialize, Serialize};

use super::row::Grade::{self, Fail, Pass, Skip, Warn};
use super::row::{Finding, Row};
use super::survey::{Access, Card, Cuda, Managed, Slot};
use super::visible::Visible;
use crate::error::{Cause, Error, Result, Status};
use crate::spelling::counted;

const BY_VARIABLE: &str = "hidden by CUDA_VISIBLE_DEVICES";
const BY_WALL: &str = "hidden by a cgroup or a container";
const BY_MPS: &str = "held by another user's MPS server";

pub struct Views {
    pub bus: Result<Vec<Slot>>,
    pub nvml: Result<Managed>,
    pub cuda: Result<Cuda>,
    pub visible: Visible,
    pub in_container: bool,
    pub foreign_mps: bool,
}

/// A GPU to probe. One that CUDA cannot open has no ordinal, and NVML may still tell why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub ordinal: Option<usize>,
    pub uuid: String,
    pub address: String,
    pub card: Option<Card>,
    /// Why it is kept from this process on purpose. NVML's readings of it still count.
    pub hidden: Option<String>,
}

impl Target {
    pub fn label(&self) -> String {
        self.ordinal.map_or_else(|| self.address.clone(), |ordinal| format!("gpu:{ordinal}"))
    }

    pub fn busy(&self) -> Option<&str> {
        self.card.as_ref()?.busy.as_deref()
    }

    pub fn can_work(&self) -> bool {
        self.ordinal.is_some() && !self.card.as_ref().is_some_and(|card| card.prohibited)
    }

    pub fn row(&self, name: &'static str, finding: Finding) -> Row {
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

impl Census {
    pub fn fails(&self) -> bool {
        let findings = [&self.driver, &self.nvml, &self.count].into_iter();
        findings.chain(self.others.iter().map(|row| &row.finding)).any(|finding| finding.status == Fail)
    }

    /// Why there is no GPU to work on.
    pub fn why_none(&self) -> String {
        match self.targets.iter().find_map(|target| target.hidden.clone()) {
            _ if self.count.figure == Some(0.0) && self.driver.status == Skip => "this node has no GPU".to_owned(),
            Some(hidden) if self.driver.status == Pass => hidden,
            _ => self.driver.reason.clone(),
        }
    }
}

impl Views {
    pub fn census(&self, expected: Option<usize>) -> Result<Census> {
        if self.container_lacks_cuda() && self.visible.named() > 0 {
            // Neither a fault of the node nor a pass.
            let error = Error::unavailable("CUDA_VISIBLE_DEVICES names GPUs, and this container has no libcuda.so.1");
            return Err(error.hint("start it with the GPUs (--gpus, --nv), or add --device cpu"));
        }
        let driver = self.driver();
        let (mut targets, mut others) = (Vec::new(), Vec::new());
        for (ordinal, (uuid, address)) in self.cuda.iter().flat_map(|cuda| cuda.gpus.clone()).enumerate() {
            // A MIG instance may go by a UUID of its own.
            let card = self.cards().iter().find(|card| card.uuid == uuid || card.mig && card.address == address);
            targets.push(Target { ordinal: Some(ordinal), uuid, address, card: card.cloned(), hidden: None });
        }
        let mut addresses: Vec<String> = targets.iter().map(|target| target.address.clone()).collect();
        for card in self.cards().iter().filter(|card| !addresses.contains(&card.address)) {
            let (uuid, address) = (card.uuid.clone(), card.address.clone());
            let hidden = self.why_hidden(card, &driver).map(str::to_owned);
            let target = Target { ordinal: None, uuid, address, card: Some(card.clone()), hidden };
            others.extend(target.hidden.iter().map(|reason| target.row("open", Skip.because(reason))));
            targets.push(target);
        }
        addresses.extend(self.cards().iter().map(|card| card.address.clone()));
        addresses.sort();
        addresses.dedup();

        let mut walled_off = 0;
        for slot in self.slots().iter().filter(|slot| !addresses.contains(&slot.address)) {
            let finding = self.only_on_bus(slot);
            walled_off += usize::from(finding.status == Skip);
            others.push(Row { device: Some(slot.address.clone()), ..Row::of_node("open", finding) });
        }
        let count = match &self.bus {
            Ok(_) => count(addresses.len(), walled_off, expected),
            Err(error) => Fail.because(error),
        };
        Ok(Census { driver, nvml: self.nvml(), count, targets, others })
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

    /// A device file that is missing was left out on purpose if we are in a container, or if others are there.
    fn is_walled_off(&self, slot: &Slot) -> bool {
        let some_exist = || self.slots().iter().any(|slot| slot.device_file != Access::Missing);
        match slot.device_file {
            Access::Granted => false,
            Access::Denied => true,
            Access::Missing => self.in_container || some_exist(),
        }
    }

    /// Why the libraries have nothing to work on, whatever errors they give for that.
    fn nothing_to_open(&self) -> Option<&'static str> {
        let mut driven = self.slots().iter().filter(|slot| slot.driver.as_deref() == Some("nvidia")).peekable();
        if self.cuda.is_ok() || !self.cards().is_empty() {
            None
        } else if driven.peek().is_some() && driven.all(|slot| self.is_walled_off(slot)) {
            Some("every GPU is hidden by a cgroup or a container")
        } else {
            (self.slots().is_empty() && self.driver_not_loaded() && self.owed() == 0).then_some("this node has no GPU")
        }
    }

    /// How many GPUs CUDA should offer. The variable counts unless it may be meant for the far side of a wall.
    fn owed(&self) -> usize {
        let is_kept = |slot: &Slot| slot.device_file == Access::Denied || self.in_container && self.is_walled_off(slot);
        let may_be_walled = self.slots().iter().any(is_kept) || self.in_container && self.slots().is_empty();
        let allowed = self.visible.among(self.cards()).len();
        // Beside a MIG instance, CUDA offers nothing else.
        match self.cards().iter().any(|card| card.mig) {
            true => allowed.min(1),
            false if may_be_walled => allowed,
            false => allowed.max(self.visible.named()),
        }
    }

    /// Whether the CUDA driver is there and sound, whatever it offers.
    fn cuda_runs(&self) -> bool {
        self.cuda
            .as_ref()
            .err()
            .is_none_or(|error| error.status == Status::Unavailable && error.cause != Cause::NoDriver)
    }

    fn held_by_mps(&self) -> bool {
        let held = |error: &Error| error.cause == Cause::GpuInUse || error.cause == Cause::Hung && self.foreign_mps;
        self.cuda.as_ref().is_err_and(held)
    }

    fn container_lacks_cuda(&self) -> bool {
        self.in_container && self.cuda.as_ref().is_err_and(|error| error.cause == Cause::NoDriver)
    }

    fn driver(&self) -> Finding {
        let owed = self.owed();
        let error = match &self.cuda {
            Ok(Cuda { version, gpus }) => {
                let library = version.as_ref().map_or("NVML".to_owned(), |version| format!("CUDA {version}"));
                let sees = format!("{library} sees {}", counted(gpus.len(), "GPU"));
                let among = if self.visible.is_set() { " of those in CUDA_VISIBLE_DEVICES" } else { "" };
                return match gpus.len() < owed {
                    true => Fail.because(format!("{sees}{among}, and this process may use {owed}")),
                    false => Pass.because(sees),
                };
            }
            Err(error) => error,
        };
        if let Some(reason) = self.nothing_to_open() {
            Skip.because(reason)
        } else if self.held_by_mps() {
            Skip.because(format!("the GPUs are {BY_MPS}"))
        } else if self.visible.names_none() && error.status != Status::Unavailable {
            Skip.because(format!("every GPU is {BY_VARIABLE}"))
        } else if error.status != Status::Unavailable {
            Fail.because(error)
        } else if owed == 0 || self.container_lacks_cuda() {
            Skip.because(error)
        } else if owed > self.cards().len() || self.visible.among(self.cards()).is_empty() {
            Fail.because(format!("{error}, though CUDA_VISIBLE_DEVICES names {}", counted(owed, "GPU")))
        } else {
            Fail.because(format!("{error}, though NVML sees {}", counted(self.cards().len(), "GPU")))
        }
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

    /// None if the card should have opened.
    fn why_hidden(&self, card: &Card, driver: &Finding) -> Option<&'static str> {
        let allowed = self.visible.among(self.cards()).iter().any(|allowed| allowed.uuid == card.uuid);
        if card.mig {
            Some("it is split by MIG, and this process has no instance of it")
        } else if driver.status == Fail && allowed {
            None
        } else if self.held_by_mps() {
            Some(BY_MPS)
        } else {
            Some(if self.visible.is_set() { BY_VARIABLE } else { BY_WALL })
        }
    }

    fn only_on_bus(&self, slot: &Slot) -> Finding {
        // An old card that only drives a console may well have no driver.
        let unbound = if slot.headless || self.driver_not_loaded() { Fail } else { Warn };
        match slot.driver.as_deref() {
            Some("nvidia") if self.is_walled_off(slot) || self.container_lacks_cuda() => Skip.because(BY_WALL),
            Some("nvidia") if self.held_by_mps() && self.nvml.is_err() => Skip.because(BY_MPS),
            Some("nvidia") if self.visible.is_set() && self.nvml.is_err() && self.cuda_runs() => {
                Skip.because(BY_VARIABLE)
            }
            Some("nvidia") if slot.device_file == Access::Missing => {
                Fail.because("it is on the bus, but the driver has made no /dev/nvidia* for it")
            }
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
