//! The errors that NVIDIA's driver writes to the kernel log: Xids of GPUs, and SXids of NVSwitches.
//!
//! Classes and actions follow the immediate resolutions of NVIDIA's Xid catalogue.

use std::fmt::{self, Display};

/// What an event says of the node, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// A notice, or the aftermath of another event.
    Harmless,
    /// The program that ran is the likely cause.
    Application,
    /// The hardware had trouble, and the node can go on.
    Suspect,
    /// The node should take no work until the action has been taken.
    Fatal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Nothing,
    RestartJob,
    Watch,
    ResetGpu,
    ResetFabric,
    Reboot,
    CheckPower,
}

impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing => "nothing to do",
            Self::RestartJob => "restart the job",
            Self::Watch => "watch for more",
            Self::ResetGpu => "reset the GPU",
            Self::ResetFabric => "reset all GPUs and NVSwitches",
            Self::Reboot => "reboot the node",
            Self::CheckPower => "check the power cables",
        })
    }
}

/// What a code means and calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    pub class: Class,
    pub action: Action,
    pub meaning: &'static str,
}

use Action::*;
use Class::*;

/// The code of a GPU that has left the bus, which the driver also reports in words alone.
const OFF_THE_BUS: u32 = 79;
const RECOVERY_ACTION_CHANGED: u32 = 154;
/// Errors of fifth-generation NVLink, whose line says whether each is fatal.
const NVLINK_5: &[u32] = &[144, 145, 146, 147, 148, 149, 150];
const COPY_ENGINES: &[u32] =
    &[39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135];
const MEDIA_ENGINES: &[u32] = &[60, 68, 82, 83, 84, 86, 88, 89, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 139];

#[rustfmt::skip]
const XIDS: &[(&[u32], Class, Action, &str)] = &[
    (&[8],             Application, RestartJob, "a kernel ran until the watchdog stopped it"),
    (&[11, 25, 32, 80], Application, RestartJob, "the GPU was sent damaged commands"),
    (&[13, 69],        Application, RestartJob, "a kernel did something illegal"),
    (&[31],            Application, RestartJob, "a kernel touched an address that is not mapped"),
    (&[43],            Application, Nothing,    "a program was stopped after its own fault"),
    (&[137],           Application, Nothing,    "a program made an illegal access over NVLink"),
    (COPY_ENGINES,     Application, RestartJob, "a copy failed"),
    (MEDIA_ENGINES,    Application, RestartJob, "a video or image engine failed"),
    (&[45],            Harmless,    Nothing,    "work was cleared away after a kill or an earlier error"),
    (&[106, 107],      Harmless,    Nothing,    "a test message"),
    (&[162, 163],      Harmless,    Nothing,    "power smoothing went on or off"),
    (&[37, 38, 44, 66, 67, 141], Suspect, Watch, "the driver recovered from an error of its own"),
    (&[63],            Suspect,     Nothing,    "a bad row of memory was marked for remapping"),
    (&[92],            Suspect,     Nothing,    "corrected memory errors are frequent"),
    (&[93],            Suspect,     Watch,      "the InfoROM is written too often"),
    (&[94],            Suspect,     RestartJob, "a memory error was contained in one program"),
    (&[121],           Suspect,     Watch,      "the link to the CPU corrected errors"),
    (&[157, 160, 161], Suspect,     Watch,      "a faulty part of the GPU was, or could not be, retired"),
    (&[46],            Fatal,       ResetGpu,   "the GPU stopped working"),
    (&[48, 171, 172],  Fatal,       ResetGpu,   "a memory error could not be corrected"),
    (&[54],            Fatal,       CheckPower, "the board lacks auxiliary power"),
    (&[62, 169],       Fatal,       ResetGpu,   "a microcontroller of the GPU halted"),
    (&[64],            Fatal,       ResetGpu,   "a bad row of memory could not be remapped"),
    (&[74, 155],       Fatal,       ResetGpu,   "an NVLink failed"),
    (&[OFF_THE_BUS],   Fatal,       Reboot,     "the GPU has fallen off the bus"),
    (&[95],            Fatal,       ResetGpu,   "a memory error could not be contained"),
    (&[109],           Fatal,       ResetGpu,   "a switch of context timed out"),
    (&[110],           Fatal,       ResetGpu,   "the GPU had a security fault"),
    (&[119],           Fatal,       ResetGpu,   "the GPU's firmware (GSP) does not answer"),
    (&[120],           Fatal,       ResetGpu,   "the GPU's firmware (GSP) failed"),
    (&[136],           Fatal,       ResetGpu,   "a link did not train"),
    (&[140],           Fatal,       ResetGpu,   "the driver could not recover from a memory error"),
    (&[143],           Fatal,       ResetGpu,   "the GPU did not initialise"),
    (NVLINK_5,         Fatal,       ResetGpu,   "an NVLink failed"),
    (&[151],           Fatal,       Reboot,     "encryption keys could not be rotated"),
    (&[RECOVERY_ACTION_CHANGED], Fatal, ResetGpu, "the driver asks for recovery"),
    (&[156],           Fatal,       ResetGpu,   "a faulty part of the GPU waits to be retired"),
    (&[158, 167],      Fatal,       ResetGpu,   "the GPU timed out for good"),
];

const fn diagnosis(class: Class, action: Action, meaning: &'static str) -> Diagnosis {
    Diagnosis { class, action, meaning }
}

/// An Xid by its code and the `detail` that follows it in the log, which may be empty.
pub fn diagnose(code: u32, detail: &str) -> Diagnosis {
    let new_recovery_action = detail.split_once(" to 0x").and_then(|(_, rest)| rest.chars().next());
    match (code, new_recovery_action) {
        (RECOVERY_ACTION_CHANGED, Some('0')) => diagnosis(Harmless, Nothing, "the GPU needs no more recovery"),
        (RECOVERY_ACTION_CHANGED, Some('2')) => diagnosis(Fatal, Reboot, "the driver asks for recovery"),
        _ if NVLINK_5.contains(&code) && says_non_fatal(detail) => {
            diagnosis(Suspect, Watch, "an NVLink had an error that was not fatal")
        }
        _ => match XIDS.iter().find(|(codes, ..)| codes.contains(&code)) {
            Some(&(_, class, action, meaning)) => diagnosis(class, action, meaning),
            None => diagnosis(Suspect, Watch, "a code that hpcx does not know"),
        },
    }
}

/// None for the lines of registers that follow an SXid's first.
fn diagnose_switch(detail: &str) -> Option<Diagnosis> {
    if detail.starts_with("Data") || detail.starts_with("Severity") {
        None
    } else if detail.starts_with("Fatal") {
        Some(diagnosis(Fatal, ResetFabric, "an NVSwitch had a fatal error"))
    } else {
        Some(diagnosis(Suspect, Watch, "an NVSwitch had an error that was not fatal"))
    }
}

fn says_non_fatal(detail: &str) -> bool {
    detail.contains("Nonfatal") || detail.contains("Non-fatal")
}

/// One Xid or SXid. It prints as `Xid 119 on 0000:9b:00: reset the GPU (the GPU's firmware …)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub of_switch: bool,
    pub code: u32,
    /// The PCI address without its function, in lower case: `0000:9b:00`.
    pub address: Option<String>,
    pub diagnosis: Diagnosis,
}

impl Event {
    /// The event in a line of the kernel log, whatever stands before the driver's own words.
    pub fn parse(line: &str) -> Option<Self> {
        let Some((before, after)) = line.split_once("Xid (") else {
            let fallen = line.contains("NVRM:") && line.contains("fallen off the bus");
            let diagnosis = diagnose(OFF_THE_BUS, "");
            return fallen.then(|| Self { of_switch: false, code: OFF_THE_BUS, address: pci_address(line), diagnosis });
        };
        let (place, rest) = after.split_once("):")?;
        let rest = rest.trim_start();
        let (digits, detail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let (code, detail, of_switch) =
            (digits.parse().ok()?, detail.trim_start_matches([',', ' ']), before.ends_with('S'));
        let diagnosis = if of_switch { diagnose_switch(detail)? } else { diagnose(code, detail) };
        Some(Self { of_switch, code, address: pci_address(place), diagnosis })
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Xid {}", if self.of_switch { "S" } else { "" }, self.code)?;
        if let Some(address) = &self.address {
            write!(f, " on {address}")?;
        }
        write!(f, ": {} ({})", self.diagnosis.action, self.diagnosis.meaning)
    }
}

/// The first PCI address in `text`, without its function and in lower case.
pub fn pci_address(text: &str) -> Option<String> {
    const SHAPE: &[u8] = b"hhhh:hh:hh";
    let fits = |(&byte, &shape): (&u8, &u8)| if shape == b':' { byte == b':' } else { byte.is_ascii_hexdigit() };
    let start = text.as_bytes().windows(SHAPE.len()).enumerate().position(|(start, window)| {
        // A year and a time, such as 2025:16:24:18, go on with another number.
        let goes_on = matches!(text.as_bytes()[start + SHAPE.len()..], [b':', b'0'..=b'9', ..]);
        window.iter().zip(SHAPE).all(fits) && !goes_on
    })?;
    Some(text[start..start + SHAPE.len()].to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_code_has_two_rows() {
        let mut codes: Vec<u32> = XIDS.iter().flat_map(|row| row.0).copied().collect();
        codes.sort();
        assert!(codes.windows(2).all(|pair| pair[0] < pair[1]), "{codes:?}");
    }

    #[test]
    fn only_what_needs_a_reset_or_more_is_fatal() {
        for code in [46, 48, 62, 64, 74, 79, 95, 109, 110, 119, 120, 136, 140, 143, 149, 155, 156, 158] {
            assert_eq!(diagnose(code, "").class, Fatal, "{code}");
        }
        for code in [13, 31, 43, 45, 63, 92, 94, 9999] {
            assert!(diagnose(code, "").class < Fatal, "{code}");
        }
    }

    #[test]
    fn every_spelling_of_an_event_is_read() {
        for (line, start) in [
            ("[ 5.1] NVRM: Xid (PCI:0000:9B:00): 119, pid=7, name=a, Timeout", "Xid 119 on 0000:9b:00: reset the GPU"),
            ("4,1,2,-;NVRM: Xid (0000:03:00): 13, Graphics Exception", "Xid 13 on 0000:03:00: restart the job"),
            ("NVRM: Xid (PCI:0000:07:00 GPU-I:03 GPU-CI:01): 31", "Xid 31 on 0000:07:00: restart the job"),
            ("n1 kernel: NVRM: GPU 0000:29:00.0: GPU has fallen off the bus.", "Xid 79 on 0000:29:00: reboot"),
            ("NVRM: fallen off the bus and is not responding to commands.", "Xid 79: reboot"),
            ("NVRM: Xid (PCI:0009:01:00): 145, RLW_CTRL Nonfatal XC0 i0", "Xid 145 on 0009:01:00: watch"),
            ("NVRM: Xid (PCI:0009:01:00): 149, NETIR_LINK_EVT  Fatal   XC0", "Xid 149 on 0009:01:00: reset"),
            (
                "NVRM: Xid (PCI:0009:01:00): 154, changed from 0x1 (Reset) to 0x0 (None)",
                "Xid 154 on 0009:01:00: nothing",
            ),
            (
                "NVRM: Xid (PCI:0009:01:00): 154, changed from 0x0 (None) to 0x2 (Reboot)",
                "Xid 154 on 0009:01:00: reboot",
            ),
            ("nvidia-nvswitch0: SXid (PCI:0000:a9:00.0): 20034, Fatal, Link 30", "SXid 20034 on 0000:a9:00: reset all"),
            ("nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link", "SXid 12028 on 0000:05:00: watch"),
        ] {
            let event = Event::parse(line).expect(line).to_string();
            assert!(event.starts_with(start), "{event}");
        }
    }

    #[test]
    fn other_lines_are_no_events() {
        for line in [
            "NVRM: GPU at PCI:0000:9b:00: GPU-509665ad",
            "nvidia-nvswitch0: SXid (PCI:0000:a9:00.0): 20034, Data {0x50610002}",
            "NVRM: Xid (PCI:0000:05:00): none",
            "r8169 0000:02:00.0 eth0: RTL8168h, XID 541, IRQ 130",
        ] {
            assert_eq!(Event::parse(line), None, "{line}");
        }
    }
}
