//! NVML, the management library that comes with the driver.

use std::sync::OnceLock;

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use super::Info;
use crate::sink::Sink;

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

/// The GPU with this UUID. CUDA and NVML number GPUs differently, so an index would not do.
pub fn device(uuid: &str) -> Result<Device<'static>, NvmlError> {
    library().map_err(|_| NvmlError::Uninitialized)?.device_by_uuid(uuid)
}

/// Warns if NVML says that something holds the GPU's clocks down now.
pub fn warn_if_throttled(info: &Info, sink: &dyn Sink) {
    let reasons = device(&info.uuid).and_then(|device| device.current_throttle_reasons()).map(slowdowns);
    if let Some(reasons) = reasons.ok().filter(|reasons| !reasons.is_empty()) {
        sink.warn(&format!("gpu:{} is throttled ({}), so figures may be low", info.ordinal, reasons.join(", ")));
    }
}

/// What the GPU's PCIe link carries in one direction, at its present width and its best generation:
/// an idle link drops to a slower one.
pub fn link_gb_per_s(uuid: &str) -> Option<f64> {
    const OF_A_LANE: [f64; 6] = [0.25, 0.5, 0.985, 1.969, 3.938, 7.563];
    let device = device(uuid).ok()?;
    // A superchip's data takes NVLink-C2C, and leaves a single lane for control.
    device.max_pcie_link_width().ok().filter(|&lanes| lanes > 1)?;
    device.name().ok().filter(|name| !super::is_gb10(name))?;
    let lane = OF_A_LANE.get(device.max_pcie_link_gen().ok()?.checked_sub(1)? as usize)?;
    let lanes = device.current_pcie_link_width().ok().filter(|&lanes| lanes > 0)?;
    Some((10.0 * lane * f64::from(lanes)).round() / 10.0)
}
