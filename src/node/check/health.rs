//! The probes that only ask NVML and sysfs about a GPU.

use std::time::Duration;

use nvml_wrapper::Device;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{EccCounter, MemoryError};
use nvml_wrapper::error::{NvmlError, nvml_sym, nvml_try};

use super::row::Finding;
use super::row::Grade::{self, Fail, Pass, Skip, Warn};
use super::survey::{Card, attribute};
use super::{Probe, Settings};
use crate::device::nvml;
use crate::spelling::counted;

type Answer<T = Finding> = Result<T, NvmlError>;

/// Corrected errors are harmless one by one; this many since the driver loaded are a pattern.
const MANY_CORRECTED: u64 = 1000;
/// No GPU has more.
const MOST_NVLINKS: u32 = 36;
/// Words in the names of cards whose NVLinks end in optional bridges, and so may rightly be down.
const BRIDGED: [&str; 6] = ["PCIE", "NVL", "RTX", "QUADRO", "A30", "A40"];

pub fn probe(probe: Probe, card: &Card, settings: &Settings) -> Finding {
    let answer = nvml::device(&card.uuid).and_then(|device| match probe {
        Probe::Processes => Ok(processes(card)),
        Probe::Ecc => ecc(&device),
        Probe::RemappedRows => remapped_rows(&device),
        Probe::Throttle => throttle(&device),
        Probe::PcieWidth => pcie_width(&device, card, settings),
        _ => nvlink(&device, settings.baseline.least(Probe::Nvlink)),
    });
    answer.unwrap_or_else(|cause| if is_unanswerable(&cause) { Skip } else { Fail }.because(format!("NVML: {cause}")))
}

/// Whether the question does not apply to this card, driver or user, which says nothing against the card.
fn is_unanswerable(cause: &NvmlError) -> bool {
    use NvmlError::*;
    matches!(
        cause,
        NotSupported | NoPermission | OperatingSystem | FailedToLoadSymbol(_) | FunctionNotFound | InvalidArg
    )
}

fn processes(card: &Card) -> Finding {
    let finding = match (&card.busy, card.processes) {
        (Some(sign), Some(1..)) => Warn.because(format!("the GPU is busy: {sign}")),
        _ if card.mig => return Skip.because("it is split by MIG"),
        (Some(sign), _) => return Warn.because(format!("the GPU is busy: {sign}")),
        (None, Some(_)) => Pass.because("no other process uses it"),
        (None, None) => return Skip.because("NVML does not list them"),
    };
    finding.figure(card.processes.unwrap_or(0) as f64, "processes").expecting(Some(0))
}

fn ecc(device: &Device) -> Answer {
    if !device.is_ecc_enabled()?.currently_enabled {
        return Ok(Skip.because("ECC is off"));
    }
    let count = |kind| device.total_ecc_errors(kind, EccCounter::Volatile);
    let (uncorrected, corrected) = (count(MemoryError::Uncorrected)?, count(MemoryError::Corrected)?);
    let grade = if uncorrected > 0 {
        Fail
    } else if corrected >= MANY_CORRECTED {
        Warn
    } else {
        Pass
    };
    let reason = format!("{uncorrected} uncorrected and {corrected} corrected errors since the driver loaded");
    Ok(grade.because(reason).figure(uncorrected as f64, "uncorrected").expecting(Some(0)))
}

fn remapped_rows(device: &Device) -> Answer {
    let [mut corrected, mut uncorrected, mut pending, mut failed] = [0; 4];
    let asked = nvml_sym(device.nvml().lib().nvmlDeviceGetRemappedRows.as_ref()).and_then(|ask| {
        // SAFETY: the handle is live, and the outputs outlive the call.
        nvml_try(unsafe { ask(device.handle(), &mut corrected, &mut uncorrected, &mut pending, &mut failed) })
    });
    if asked.as_ref().is_err_and(is_unanswerable) {
        // Before Ampere, pages are retired instead.
        return Ok(match device.are_pages_pending_retired()? {
            true => Fail.because("bad pages wait to be retired: reset the GPU"),
            false => Pass.because("no page waits to be retired"),
        });
    }
    asked?;
    let rows = corrected as usize + uncorrected as usize;
    let finding = match (failed, pending) {
        (1.., _) => Fail.because("a bad row could not be remapped: replace the GPU"),
        (_, 1..) => Fail.because("a bad row waits to be remapped: reset the GPU"),
        _ => Pass.because(format!("{} remapped, none pending or failed", counted(rows, "row"))),
    };
    Ok(finding.figure(rows as f64, "rows"))
}

/// A power cap is how a working GPU is meant to run.
pub fn grade_of_slowdowns(reasons: ThrottleReasons) -> Grade {
    let by_hardware =
        ThrottleReasons::HW_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN;
    if reasons.intersects(by_hardware) {
        Fail
    } else if reasons.contains(ThrottleReasons::SW_THERMAL_SLOWDOWN) {
        Warn
    } else {
        Pass
    }
}

fn throttle(device: &Device) -> Answer {
    let mut reasons = device.current_throttle_reasons()?;
    if grade_of_slowdowns(reasons) != Pass {
        // A change of power state can raise a flag for an instant.
        std::thread::sleep(Duration::from_millis(200));
        reasons &= device.current_throttle_reasons()?;
    }
    Ok(grade_of_slowdowns(reasons).because(match nvml::slowdowns(reasons).join(", ") {
        names if names.is_empty() => "nothing holds the clocks down".to_owned(),
        names => format!("the clocks are held down by {names}"),
    }))
}

fn pcie_width(device: &Device, card: &Card, settings: &Settings) -> Answer {
    let (lanes, of_card) = (device.current_pcie_link_width()?, device.max_pcie_link_width()?);
    let port = settings.root.join("sys/bus/pci/devices").join(&card.address).join("..");
    let of_slot = attribute(&port, "max_link_width").and_then(|width| width.parse::<u32>().ok());
    let of_slot = of_slot.filter(|width| (1..=32).contains(width));
    let known = settings.baseline.least(Probe::PcieWidth).map(|lanes| lanes as u32).or(of_slot);
    let expected = known.map_or(of_card, |known| known.min(of_card));
    let finding = match known {
        _ if lanes >= expected => Pass.because(format!("the link has {lanes} of the card's {of_card} lanes")),
        Some(_) => Fail.because(format!("the link is down to {lanes} of {expected} lanes")),
        None => Warn.because(format!("the link has {lanes} of {of_card} lanes, and the slot's width is unknown")),
    };
    Ok(finding.figure(lanes.into(), "lanes").expecting(Some(expected)))
}

/// The links that are up, and those that are down.
fn nvlinks(device: &Device) -> Answer<(usize, Vec<String>)> {
    let (mut up, mut down) = (0, Vec::new());
    for link in 0..MOST_NVLINKS {
        match device.link_wrapper_for(link).is_active() {
            Ok(true) => up += 1,
            Ok(false) => down.push(link.to_string()),
            Err(cause) if is_unanswerable(&cause) => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok((up, down))
}

/// Boards leave links unwired, so one that is down fails only where a like GPU has more of them up.
fn nvlink(device: &Device, of_baseline: Option<f64>) -> Answer {
    let ((up, down), name, library) = (nvlinks(device)?, device.name()?, device.nvml());
    let bridged = BRIDGED.iter().any(|word| name.to_uppercase().contains(word));
    let siblings = (0..library.device_count()?).filter_map(|index| library.device_by_index(index).ok());
    let alike = siblings.filter(|other| other.name().is_ok_and(|other| other == name));
    let alike = alike.filter(|other| !other.mig_mode().is_ok_and(|mode| mode.current != 0));
    let of_siblings = alike.filter_map(|other| Some(nvlinks(&other).ok()?.0)).max().filter(|_| !bridged);
    let expected = of_baseline.map(|links| links as usize).or(of_siblings);
    let state = match &down[..] {
        [] => format!("{} up", counted(up, "link")),
        down => format!("{} up; down: {}", counted(up, "link"), down.join(", ")),
    };
    let finding = match expected {
        // MIG turns a GPU's links off.
        _ if device.mig_mode().is_ok_and(|mode| mode.current != 0) => return Ok(Skip.because("it is split by MIG")),
        Some(expected) if up < expected => Fail.because(format!("{state}; it should have {expected} up")),
        _ if up == 0 => Skip.because(if down.is_empty() { "it has no NVLink" } else { "no NVLink is connected" }),
        _ if !down.is_empty() && of_baseline.is_none() => Warn.because(state),
        _ => Pass.because(state),
    };
    Ok(finding.figure(up as f64, "links").expecting(expected.filter(|&links| links > 0)))
}
