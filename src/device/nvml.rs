//! NVML, the management library that comes with the driver.

use std::sync::OnceLock;

use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::error::NvmlError;

/// The library, loaded on first use and kept.
pub fn library() -> Result<&'static Nvml, &'static NvmlError> {
    static NVML: OnceLock<Result<Nvml, NvmlError>> = OnceLock::new();
    NVML.get_or_init(Nvml::init).as_ref()
}

/// The reasons that hold a working GPU's clocks down, in words.
pub fn slowdowns(reasons: ThrottleReasons) -> Vec<&'static str> {
    let named = [
        (ThrottleReasons::SW_POWER_CAP, "power cap"),
        (ThrottleReasons::SW_THERMAL_SLOWDOWN, "thermal slowdown"),
        (ThrottleReasons::HW_THERMAL_SLOWDOWN, "hardware thermal slowdown"),
        (ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN, "power brake"),
        (ThrottleReasons::HW_SLOWDOWN, "hardware slowdown"),
    ];
    named.into_iter().filter(|&(flag, _)| reasons.contains(flag)).map(|(_, name)| name).collect()
}

/// What slows the GPU with this UUID now, as far as NVML can tell.
pub fn current_slowdowns(uuid: &str) -> Vec<&'static str> {
    let reasons = || library().ok()?.device_by_uuid(uuid).ok()?.current_throttle_reasons().ok();
    reasons().map(slowdowns).unwrap_or_default()
}
