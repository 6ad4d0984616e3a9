//! What a line of the kernel log says of the hardware.

use crate::text::log::{plain, regex};
use crate::text::xid::{Class, Event, pci_address};
use Class::{Application, Fatal, Suspect};

/// Words that a line must all have, its class, what happened and what to do. The first row that fits counts.
#[rustfmt::skip]
const RULES: &[(&[&str], Class, &str, &str)] = &[
    (&["NVRM", "RmInitAdapter failed"],                Fatal,   "a GPU did not start",             "reboot the node"),
    (&["NVRM", "Failed to enable MSI"],                Suspect, "a GPU got no interrupts",         "watch for more"),

    (&["mlx5", "health compromised"],                  Fatal,   "a NIC stopped answering",         "reboot the node"),
    (&["mlx5", "Fatal error"],                         Fatal,   "a NIC had a fatal error",         "reboot the node"),
    (&["mlx5", "handling bad device"],                 Fatal,   "a NIC had a fatal error",         "reboot the node"),
    (&["mlx5", "health recovery failed"],              Fatal,   "a NIC did not recover",           "reboot the node"),
    (&["mlx5", "leak of a command resource"],          Fatal,   "a NIC's firmware timed out",      "reboot the node"),
    (&["mlx4", "Internal error detected"],             Fatal,   "a NIC had a fatal error",         "reboot the node"),
    (&["mlx5", "firmware internal error"],             Suspect, "a NIC's firmware had an error",   "watch for more"),
    (&["mlx5", "mlx5_pci_err_detected"],               Suspect, "a NIC had a PCIe error",          "watch for more"),
    (&["mlx5", "High temperature on sensors"],         Suspect, "a NIC is too hot",                "check its cooling"),
    (&["bnxt_en", "Fatal firmware reset"],             Suspect, "a NIC's firmware was reset",      "watch for more"),
    (&["mlx5", "High Temperature"],                    Suspect, "a NIC's module is too hot",       "check its cooling"),
    (&["mlx5", "Cable error"],                         Suspect, "a NIC has a bad cable",           "check the cable"),
    (&["NETDEV WATCHDOG", "timed out"],                Suspect, "a NIC stopped sending",           "watch for more"),

    (&["nvme", "Removing after probe failure"],        Fatal,   "an NVMe drive is gone",           "replace the drive"),
    (&["nvme", "Disabling device after reset"],        Fatal,   "an NVMe drive is gone",           "replace the drive"),
    (&["nvme", "Device not ready; aborting"],          Fatal,   "an NVMe drive did not reset",     "replace the drive"),
    (&["critical medium error, dev nvme"],             Fatal,   "an NVMe drive lost data",         "replace the drive"),
    (&["I/O error, dev nvme"],                         Fatal,   "an NVMe drive failed a transfer", "check the drive"),
    (&["nvme", "controller is down"],                  Fatal,   "an NVMe drive stopped answering", "check the drive"),
    (&["nvme", "I/O", "timeout"],                      Suspect, "an NVMe drive timed out",         "watch for more"),

    (&["EDAC", " UE "],                                Fatal,   "uncorrected error of host memory", "replace the DIMM"),
    (&["Uncorrected hardware memory error"],           Fatal,   "uncorrected error of host memory", "replace the DIMM"),
    (&["Memory failure: 0x"],                          Fatal,   "uncorrected error of host memory", "replace the DIMM"),
    (&["hardware memory corruption"],                  Fatal,   "uncorrected error of host memory", "replace the DIMM"),
    (&["EDAC", " CE "],                                Suspect, "corrected error of host memory",  "watch for more"),
    (&["[Hardware Error]", "severity: fatal"],         Fatal,   "a fatal hardware error",          "see the BMC's log"),
    (&["[Hardware Error]", "Machine Check Exception"], Fatal,   "a machine check of the CPU",      "see the BMC's log"),
    (&["[Hardware Error]", "Uncorrected, software"],   Fatal,   "a machine check of the CPU",      "see the BMC's log"),
    (&["[Hardware Error]", "System Fatal error"],      Fatal,   "a fatal hardware error",          "see the BMC's log"),
    (&["[Hardware Error]", "Deferred error"],          Suspect, "a deferred hardware error",       "see the BMC's log"),
    (&["[Hardware Error]", "Machine Check: "],         Suspect, "a logged machine check",          "see the BMC's log"),
    (&["[Hardware Error]", "Corrected error"],         Suspect, "a corrected hardware error",      "watch for more"),
    (&["[Hardware Error]", "severity: recoverable"],   Suspect, "a recoverable hardware error",    "see the BMC's log"),
    (&["[Hardware Error]", "severity: corrected"],     Suspect, "a corrected hardware error",      "watch for more"),
    (&["Machine check events logged"],                 Suspect, "a corrected hardware error",      "watch for more"),
    (&["PCIe Bus Error", "(Fatal)"],                   Fatal,   "a fatal PCIe error",              "reseat the card"),
    (&["AER: ", "(Fatal) error"],                      Fatal,   "a fatal PCIe error",              "reseat the card"),
    (&["DPC", "ERR_FATAL"],                            Fatal,   "a fatal PCIe error",              "reseat the card"),
    (&["DPC", "containment event"],                    Suspect, "a PCIe port cut off its link",    "watch for more"),
    (&["PCIe Bus Error", "(Non-Fatal)"],               Suspect, "an uncorrected PCIe error",       "watch for more"),

    (&["ut of memory: Kill"],                          Application, "an out-of-memory kill",       "nothing to do"),
];

pub struct Fault {
    pub class: Class,
    /// What, where and the action, such as `Xid 119 on 0000:9b:00: reset the GPU (…)`.
    pub text: String,
}

/// `nearby` is the address in the driver's last lines, since it takes three to say that a GPU has left the bus.
pub fn fault(line: &str, nearby: Option<&str>) -> Option<Fault> {
    if let Some(mut event) = Event::parse(line) {
        event.address = event.address.or(nearby.map(str::to_owned));
        return Some(Fault { class: event.diagnosis.class, text: event.to_string() });
    }
    let &(_, class, what, action) = RULES.iter().find(|rule| rule.0.iter().all(|words| line.contains(words)))?;
    let place = pci_address(line).or_else(|| drive(line)).map(|place| format!(" on {place}")).unwrap_or_default();
    Some(Fault { class, text: format!("{what}{place}: {action}") })
}

/// One of which every line that is a fault has.
pub fn trigger_words() -> Vec<&'static str> {
    let mut words: Vec<&str> = RULES.iter().map(|rule| rule.0[0]).chain(["Xid", "NVRM"]).collect();
    words.sort();
    words.dedup();
    words
}

/// Whether the line is empty, or a remark of journalctl's own such as `-- No entries --`.
pub fn is_blank(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.is_empty() || line.starts_with(b"-- ") && line.ends_with(b" --")
}

/// Whether the line shows that it is from a kernel's log, by its prefix or, where that was left off, by its driver.
pub fn is_of_kernel(line: &[u8]) -> bool {
    let form = regex!(
        r#"(?x)
          ^\d+,\d+,\d+,[-+c][,;]                                   # kmsg
        | (?:^|[>:]\ *)\[\ *\+?\d{1,9}\.\d{6}[\]\ ]                # dmesg, also behind a level or a host
        | (?:^|[>:]\ *)\[\S+\ \S+\ +\d+\ \d\d:\d\d:\d\d\ \d{4}\]   # dmesg -T
        | ^[\d-]{10}T[\d:]{8},\d{6}[+-]                            # dmesg --time-format iso
        | \d\d:\d\d:\d\d\S*\ (?:\S+\ ){0,2}kernel[:\ ]             # syslog and journalctl
        | "_TRANSPORT"\ ?:\ ?"kernel"
        | ^(?:Linux\ version\ \d | NVRM:\  | EDAC\  | nvme\ nvme\d | [\w-]+\ \w{4}:\w\w:\w\w\.\d[:\ ])"#
    );
    form.is_match(&plain(&String::from_utf8_lossy(line)))
}

/// Such as `nvme0` or `nvme1n1`.
fn drive(line: &str) -> Option<String> {
    let numbered =
        |word: &&str| word.strip_prefix("nvme").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    line.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| word.len() < 20 && numbered(word)).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_hardware_is_known_and_placed() {
        for (line, class, words) in [
            (
                "mlx5_core 0000:5e:00.1: poll_health:971: device's health compromised - reached miss count",
                Fatal,
                "NIC stopped answering on 0000:5e:00",
            ),
            (
                "mlx5_core 0000:5e:00.0: Port module event[error]: module 0, Cable error, High Temperature",
                Suspect,
                "too hot",
            ),
            ("nvme nvme3: Disabling device after reset failure: -19", Fatal, "gone on nvme3"),
            ("blk_update_request: critical medium error, dev nvme0n1, sector 8 op 0x0:(READ)", Fatal, "on nvme0n1"),
            ("nvme nvme0: I/O 12 QID 3 timeout, aborting", Suspect, "timed out"),
            ("EDAC MC1: 1 UE memory read error on CPU_SrcID#0_MC#1_Chan#0_DIMM#0", Fatal, "DIMM"),
            ("EDAC MC1: 4 CE memory read error on CPU_SrcID#0_MC#1_Chan#0_DIMM#0", Suspect, "corrected"),
            (
                "pcieport 0000:16:01.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction",
                Fatal,
                "0000:16:01",
            ),
            ("pcieport 0000:16:01.0: PCIe Bus Error: severity=Uncorrectable (Non-Fatal)", Suspect, "PCIe"),
            ("NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1784)", Fatal, "did not start on 0000:3b:00"),
            ("Memory cgroup out of memory: Killed process 7 (python)", Application, "out-of-memory"),
        ] {
            let found = fault(line, None).expect(line);
            assert!(found.class == class && found.text.contains(words), "{line}: {}", found.text);
        }
    }

    #[test]
    fn a_healthy_nodes_lines_are_no_faults() {
        for line in [
            "NVRM: kfifoIntr: FBHUB Interrupt detected. Clearing it.",
            "EDAC MC: Ver: 3.0.0",
            "nvme nvme0: Shutdown timeout set to 8 seconds",
            "mlx5_core 0000:5e:00.0: Port module event: module 0, Cable plugged",
            "mlx5_core 0000:5e:00.0: mlx5_pcie_event:299: Detected insufficient power on the PCIe slot (27W).",
            "I/O error, dev loop3, sector 0 op 0x0:(READ)",
            "pcieport 0000:00:01.0: PCIe Bus Error: severity=Corrected, type=Physical Layer",
        ] {
            assert!(fault(line, None).is_none(), "{line}");
        }
    }
}
