//! What NVML says of a GPU's memory, clocks and power.

use std::mem::zeroed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nvml_wrapper::Device;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{EccCounter, MemoryError};
use nvml_wrapper::enums::device::SampleValue;
use nvml_wrapper::error::{NvmlError, nvml_sym, nvml_try};
use nvml_wrapper::struct_wrappers::device::FieldValueSample;
use nvml_wrapper_sys::bindings::field_id::NVML_FI_DEV_GET_GPU_RECOVERY_ACTION;
use nvml_wrapper_sys::bindings::{nvmlEccSramErrorStatus_t, nvmlFieldValue_t};

use super::Grade::{self, Fail, Pass, Skip, Warn};
use super::{Answer, Reading, if_answerable, is_unanswerable};
use crate::device::nvml;
use crate::error::Result;
use crate::node::check::survey::Card;
use crate::process::spawn_scoped;
use crate::spelling::counted;

/// Corrected errors are harmless one by one; this many since the driver loaded are a pattern.
const MANY_CORRECTED: u64 = 1000;

/// NVML's numbered fields, each with its link if every link has one. None for those that the card or driver lacks.
/// Asked together, they share their calls of the driver.
pub fn fields(device: &Device, wanted: impl Iterator<Item = (u32, u32)>) -> Answer<Vec<Option<u64>>> {
    let ask = nvml_sym(device.nvml().lib().nvmlDeviceGetFieldValues.as_ref())?;
    // SAFETY: zeroes are a valid field.
    let blank = |(id, link)| nvmlFieldValue_t { fieldId: id, scopeId: link, ..unsafe { zeroed() } };
    let mut fields: Vec<_> = wanted.map(blank).collect();
    // SAFETY: there are that many fields, and they outlive the call.
    nvml_try(unsafe { ask(device.handle(), fields.len() as i32, fields.as_mut_ptr()) })?;
    let number = |field| match FieldValueSample::try_from(field).and_then(|sample| sample.value) {
        Ok(SampleValue::U32(value)) => Ok(Some(value.into())),
        Ok(SampleValue::U64(value)) => Ok(Some(value)),
        Err(NvmlError::GpuLost) => Err(NvmlError::GpuLost),
        // Drivers differ in how they refuse a field that they do not know.
        _ => Ok(None),
    };
    fields.into_iter().map(number).collect()
}

/// How NVML wants the version of a struct spelt.
pub fn version<T>(number: u32) -> u32 {
    size_of::<T>() as u32 | number << 24
}

/// Does `work`, while another thread gives `look` the card, if NVML knows it, at every `interval`.
pub fn watching<R>(
    card: Option<&Card>,
    interval: Duration,
    mut look: impl FnMut(&Device) + Send,
    work: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let Some(device) = card.and_then(|card| nvml::device(&card.uuid).ok()) else { return work() };
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        spawn_scoped(scope, move || {
            look(&device);
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                look(&device);
            }
        })?;
        work()
    })
}

pub fn processes(Reading { card, .. }: &Reading) -> Answer {
    let finding = match (&card.busy, card.processes) {
        (Some(sign), Some(1..)) => Warn.because(format!("the GPU is busy: {sign}")),
        _ if card.mig => return Ok(Skip.because("it is split by MIG")),
        (Some(sign), _) => return Ok(Warn.because(format!("the GPU is busy: {sign}"))),
        (None, Some(_)) => Pass.because("no other process uses it"),
        (None, None) => return Ok(Skip.because("NVML does not list them")),
    };
    Ok(finding.figure(card.processes.unwrap_or(0) as f64, "processes").expecting(Some(0)))
}

pub fn ecc(Reading { device, .. }: &Reading) -> Answer {
    if !device.is_ecc_enabled()?.currently_enabled {
        return Ok(Skip.because("ECC is off"));
    }
    let count = |kind| device.total_ecc_errors(kind, EccCounter::Volatile);
    let (uncorrected, corrected) =
        (count(MemoryError::Uncorrected)?, if_answerable(count(MemoryError::Corrected))?.unwrap_or(0));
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

pub fn remapped_rows(Reading { device, .. }: &Reading) -> Answer {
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

pub fn sram(Reading { device, .. }: &Reading) -> Answer {
    let ask = nvml_sym(device.nvml().lib().nvmlDeviceGetSramEccErrorStatus.as_ref())?;
    // SAFETY: zeroes are valid for the struct, which is of the version that it names and outlives the call.
    let status = unsafe {
        let mut status = nvmlEccSramErrorStatus_t { version: version::<nvmlEccSramErrorStatus_t>(1), ..zeroed() };
        nvml_try(ask(device.handle(), &mut status))?;
        status
    };
    let errors = status.aggregateUncParity.saturating_add(status.aggregateUncSecDed);
    let finding = match status.bThresholdExceeded {
        0 => Pass.because(format!("{errors} uncorrected in its life, within NVIDIA's threshold")),
        _ => Fail.because("SRAM errors are past NVIDIA's threshold: replace the GPU"),
    };
    Ok(finding.figure(errors as f64, "errors"))
}

pub fn recovery(Reading { device, .. }: &Reading) -> Answer {
    let action = fields(device, [(NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, 0)].into_iter())?[0];
    Ok(match action.ok_or(NvmlError::NotSupported)? {
        0 => Pass.because("the driver asks for no recovery"),
        1 => Fail.because("the driver asks for a reset of the GPU"),
        2 => Fail.because("the driver asks for a reboot of the node"),
        3 => Fail.because("the driver asks to drain the GPU's peer traffic"),
        4 => Fail.because("the driver asks to drain and reset the GPU"),
        action => Fail.because(format!("the driver asks for recovery action {action}")),
    })
}

/// Sites cap their power on purpose, so a lowered limit fails only against a baseline.
pub fn power_limit(Reading { site, device, .. }: &Reading) -> Answer {
    let (watts, usual) = (device.enforced_power_limit()? / 1000, device.power_management_limit_default()? / 1000);
    let saved = site.saved_figure().map(|watts| watts as u32);
    let finding = match saved {
        Some(saved) if watts < saved => {
            Fail.because(format!("it is lowered to {watts} W from the baseline's {saved} W"))
        }
        None if watts < usual => Warn.because(format!("it is lowered to {watts} W from the card's {usual} W")),
        _ => Pass.because(format!("it is {watts} W, and the card's default is {usual} W")),
    };
    Ok(finding.figure(watts.into(), "W").expecting(Some(format!(">= {}", saved.unwrap_or(usual)))))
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

pub fn throttle(Reading { device, .. }: &Reading) -> Answer {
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
