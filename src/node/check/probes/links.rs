//! What NVML and sysfs say of a GPU's links: PCIe, NVLink and the switches' fabric.

use std::mem::zeroed;
use std::path::{Path, PathBuf};

use nvml_wrapper::Device;
use nvml_wrapper::error::{NvmlError, nvml_sym, nvml_try};
use nvml_wrapper_sys::bindings::field_id::*;
use nvml_wrapper_sys::bindings::*;

use super::Grade::{self, Fail, Pass, Skip, Warn};
use super::health::{fields, version};
use super::{Answer, Finding, Reading, if_answerable};
use crate::node::check::state::Counters;
use crate::node::check::survey::Card;
use crate::node::check::sysfs::{attribute, number};
use crate::spelling::counted;

/// No GPU has more.
const MOST_NVLINKS: u32 = 36;
/// Words in the names of cards whose NVLinks end in optional bridges, and so may rightly be down.
const BRIDGED: [&str; 8] = ["PCIE", "NVL", "RTX", "QUADRO", "TITAN", "A30", "A40", "ACTIVE"];
/// The models that have no connector, whatever links their chip reports.
const UNWIRED: [&str; 8] = ["A2", "A10", "A10G", "A16", "L4", "L20", "L40", "L40S"];
/// The same for cards that are sold with links turned off, or on boards that leave some unwired.
const PARTLY_WIRED: [&str; 5] = ["A800", "H800", "P100", "V100", "GH200"];
/// Those of them whose boards all have the same number of links on.
const CUT_DOWN: [&str; 2] = ["A800", "H800"];
const LINKS_OF_CUT_DOWN: usize = 8;
/// The ports that QEMU and VMware emulate say nothing of the real slot.
const VIRTUAL_VENDORS: [&str; 2] = ["0x1b36", "0x15ad"];

fn is_named(card: &Card, words: &[&str]) -> bool {
    words.iter().any(|word| card.name.to_uppercase().contains(word))
}

fn may_be_unlinked(card: &Card) -> bool {
    is_named(card, &BRIDGED) || card.name.split(' ').any(|word| UNWIRED.contains(&word))
}

/// Whether all of a board's GPUs are joined alike, by NVLink.
pub fn is_fully_linked(card: &Card) -> bool {
    card.nvlinks_up > 0 && !is_named(card, &BRIDGED) && !is_named(card, &PARTLY_WIRED)
}

/// The folder of the port that the card hangs on, unless that is emulated.
fn port(root: &Path, card: &Card) -> Option<PathBuf> {
    let port = root.join("sys/bus/pci/devices").join(&card.address).join("..");
    let emulated = attribute(&port, "vendor").is_some_and(|vendor| VIRTUAL_VENDORS.contains(&vendor.as_str()));
    // No real port has 32 lanes.
    (!emulated && number(&port, "max_link_width") != Some(32)).then_some(port)
}

pub fn pcie_width(Reading { site, device, card }: &Reading) -> Answer {
    if crate::device::is_gb10(&card.name) {
        return Ok(Skip.because("it shares the CPU's memory, and its data does not cross PCIe"));
    }
    let (lanes, of_card) = (device.current_pcie_link_width()?, device.max_pcie_link_width()?);
    let of_slot = port(site.settings.root(), card).and_then(|port| number::<u32>(&port, "max_link_width"));
    let known = site.saved_figure().map(|lanes| lanes as u32).or(of_slot.filter(|width| (1..=16).contains(width)));
    let expected = known.map_or(of_card, |known| known.min(of_card));
    let finding = match known {
        _ if lanes >= expected => Pass.because(format!("the link has {lanes} of the card's {of_card} lanes")),
        Some(_) => Fail.because(format!("the link is down to {lanes} of {expected} lanes")),
        None => Warn.because(format!("the link has {lanes} of {of_card} lanes, and the slot's width is unknown")),
    };
    Ok(finding.figure(lanes.into(), "lanes").expecting(Some(expected)))
}

/// The best generation that both the card and its slot have, and the grade of a link that stays below it.
pub fn best_generation(device: &Device, card: &Card, root: &Path) -> Option<(u32, Grade)> {
    /// In GT/s.
    const SPEEDS: [f64; 6] = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0];
    let of_card = device.max_pcie_link_gen().ok()?;
    // Behind an emulated port, the real slot may well be an older one.
    let Some(port) = port(root, card) else { return Some((of_card, Warn)) };
    let speed = number::<f64>(&port, "max_link_speed");
    let of_slot = SPEEDS.iter().position(|&known| Some(known) == speed).map_or(u32::MAX, |index| index as u32 + 1);
    Some((of_card.min(of_slot), Fail))
}

/// One of a GPU's counts of errors.
struct Counter {
    field: u32,
    what: &'static str,
    /// This many warn: since the driver loaded, or in an hour by `--state`.
    many: u64,
    /// The grade of any rise since the last run.
    rise: Grade,
}

const fn counter(field: u32, what: &'static str, many: u64, rise: Grade) -> Counter {
    Counter { field, what, many, rise }
}

// A link that replays a packet now and then is healthy.
const OF_PCIE: [Counter; 4] = [
    counter(NVML_FI_DEV_PCIE_COUNT_FATAL_ERROR, "fatal errors", 1, Fail),
    counter(NVML_FI_DEV_PCIE_REPLAY_ROLLOVER_COUNTER, "retrainings after replays", 100, Warn),
    counter(NVML_FI_DEV_PCIE_REPLAY_COUNTER, "replays", 10_000, Pass),
    counter(NVML_FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS, "corrected errors", 10_000, Pass),
];
// Hopper's, and then those of Blackwell.
const OF_AN_NVLINK: [Counter; 5] = [
    counter(NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY, "recoveries", 1, Fail),
    counter(NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY, "replays", 1000, Pass),
    counter(NVML_FI_DEV_NVLINK_ERROR_DL_CRC, "CRC errors", 1000, Pass),
    counter(NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS, "failed recoveries", 1, Fail),
    counter(NVML_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS, "integrity errors", 1, Fail),
];

pub fn pcie_errors(reading: &Reading) -> Answer {
    count_errors(reading, &OF_PCIE, &[("PCIe".to_owned(), 0)])
}

pub fn nvlink_errors(reading: &Reading) -> Answer {
    let links: Vec<_> = nvlinks(&reading.device)?.up.into_iter().map(|link| (format!("NVLink {link}"), link)).collect();
    if links.is_empty() {
        return Ok(Skip.because("no NVLink is up"));
    }
    count_errors(reading, &OF_AN_NVLINK, &links)
}

/// `links` have a name and NVML's number.
fn count_errors(Reading { site, device, card }: &Reading, table: &[Counter], links: &[(String, u32)]) -> Answer {
    let (mut counters, mut findings) = (Counters::new(), Vec::new());
    let wanted = || table.iter().flat_map(|counter| links.iter().map(move |link| (counter, link)));
    let counts = fields(device, wanted().map(|(counter, link)| (counter.field, link.1)))?;
    for ((&Counter { what, many, rise: of_a_rise, .. }, (link, _)), count) in wanted().zip(counts) {
        let Some(count) = count else { continue };
        let name = format!("{} {link} {what}", card.uuid);
        let rise = site.settings.state.rise(&name, count);
        match rise.filter(|rise| of_a_rise > Pass || rise.by as f64 >= many as f64 * rise.hours.max(1.0)) {
            Some(rise) => {
                findings.push(of_a_rise.max(Warn).because(format!("{link} {what}: {} since the last run", rise.by)));
            }
            None if count >= many => findings.push(Warn.because(format!("{link} {what}: {count} in all"))),
            None => {}
        }
        counters.insert(name, count);
    }
    if counters.is_empty() {
        return Err(NvmlError::NotSupported);
    }
    let total = counters.values().fold(0u64, |sum, &count| sum.saturating_add(count));
    let finding =
        Finding::joined(findings).unwrap_or_else(|| Pass.because(format!("{total} counted, which is harmless")));
    Ok(Finding { counters, ..finding.figure(total as f64, "errors") })
}

#[derive(Default)]
pub struct Nvlinks {
    pub up: Vec<u32>,
    down: Vec<u32>,
}

pub fn nvlinks(device: &Device) -> Answer<Nvlinks> {
    let mut links = Nvlinks::default();
    for link in 0..MOST_NVLINKS {
        match if_answerable(device.link_wrapper_for(link).is_active())? {
            Some(true) => links.up.push(link),
            Some(false) => links.down.push(link),
            None => {}
        }
    }
    Ok(links)
}

/// On a board of several GPUs, every link should be up. Elsewhere one that is down fails only on evidence.
pub fn nvlink(Reading { site, device, card }: &Reading) -> Answer {
    if card.mig {
        // MIG turns a GPU's links off.
        return Ok(Skip.because("it is split by MIG"));
    }
    let Nvlinks { up, down } = nvlinks(device)?;
    let (up, of_baseline) = (up.len(), site.saved_figure().map(|links| links as usize));
    let of_board = card.nvlinks_of_siblings.filter(|_| !may_be_unlinked(card)).map(|of_siblings| {
        let wired = match up + down.len() {
            LINKS_OF_CUT_DOWN.. if is_named(card, &CUT_DOWN) => LINKS_OF_CUT_DOWN,
            _ if is_named(card, &PARTLY_WIRED) => down.len().min(1),
            all => all,
        };
        wired.max(of_siblings)
    });
    let expected = of_baseline.or(of_board);
    let state = match &Vec::from_iter(down.iter().map(u32::to_string))[..] {
        [] => format!("{} up", counted(up, "link")),
        down if up == 0 => format!("all {} are down", counted(down.len(), "link")),
        down => format!("{} up; down: {}", counted(up, "link"), down.join(", ")),
    };
    let finding = match expected {
        Some(expected) if up < expected => Fail.because(format!("{state}; it should have {expected} up")),
        _ if up == 0 => Skip.because(if down.is_empty() { "it has no NVLink" } else { "no NVLink is connected" }),
        _ if !down.is_empty() && of_baseline.is_none() => Warn.because(state),
        _ => Pass.because(state),
    };
    Ok(finding.figure(up as f64, "links").expecting(expected.filter(|&links| links > 0)))
}

pub fn fabric_manager(Reading { device, .. }: &Reading) -> Answer {
    let (state, status, health) = fabric(device)?;
    let is_true = |shift: u32| health >> shift & 3 == 1;
    Ok(match (u32::from(state), nvml_try(status)) {
        (NVML_GPU_FABRIC_STATE_NOT_SUPPORTED, _) | (NVML_GPU_FABRIC_STATE_COMPLETED, Err(NvmlError::NotSupported)) => {
            Skip.because("it is in no fabric of NVSwitches that reports its state")
        }
        (NVML_GPU_FABRIC_STATE_NOT_STARTED | NVML_GPU_FABRIC_STATE_IN_PROGRESS, _) => {
            Fail.because("it has not joined the fabric: is nvidia-fabricmanager running?")
        }
        (_, Err(cause)) => Fail.because(format!("it could not join the fabric: {cause}")),
        _ if is_true(NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY) => {
            Fail.because("a route of the fabric is unhealthy")
        }
        _ if is_true(NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW) => {
            Warn.because("the fabric's bandwidth is degraded")
        }
        _ => Pass.because("it has joined the fabric"),
    })
}

/// The state of the GPU's registration, its outcome, and the mask of health that drivers have since release 550.
fn fabric(device: &Device) -> Answer<(u8, nvmlReturn_t, u32)> {
    let library = device.nvml().lib();
    // SAFETY: zeroes are valid for both structs, which outlive the calls. NVML goes by the version that it is given,
    // whose struct is the start of the larger one.
    unsafe {
        if let Ok(ask) = &library.nvmlDeviceGetGpuFabricInfoV {
            let mut info = nvmlGpuFabricInfoV_t { version: version::<nvmlGpuFabricInfo_v2_t>(2), ..zeroed() };
            nvml_try(ask(device.handle(), &mut info))?;
            return Ok((info.state, info.status, info.healthMask));
        }
        let mut info: nvmlGpuFabricInfo_t = zeroed();
        nvml_try(nvml_sym(library.nvmlDeviceGetGpuFabricInfo.as_ref())?(device.handle(), &mut info))?;
        Ok((info.state, info.status, 0))
    }
}
