//! The kernel's log, live and saved.

use super::Node;
use crate::support::Run;

const GSP: &str = "NVRM: Xid (PCI:0000:9b:00): 119, pid=7, name=python, Timeout after 6s of waiting for RPC response";
const OF_A_JOB: &str = "NVRM: Xid (PCI:0000:1b:00): 31, pid=9, name=python, MMU Fault";
const OUT_OF_MEMORY: &str = "Out of memory: Killed process 9 (python) total-vm:1kB";
const CONTAINED: &str = "NVRM: Xid (PCI:0000:1b:00): 94, pid=9, Contained: SM (0x1)";

/// A node that has been up for ten hours, with records of these ages in minutes.
fn logged(records: &[(u64, &str)]) -> Node {
    let node = Node::new();
    let record = |(age, text): &(u64, &str)| format!("4,1,{},-;{text}\n SUBSYSTEM=pci\n", (600 - age) * 60_000_000);
    node.0.write("dev/kmsg", records.iter().map(record).collect::<String>());
    node.0.write("proc/uptime", "36000.00 70000.00\n");
    node
}

#[test]
fn a_fault_fails_while_it_is_recent_and_then_warns() {
    let only = "--only kernel-log";
    let recent = logged(&[(300, GSP), (70, OF_A_JOB), (60, CONTAINED), (59, GSP)]).host(only, 1);
    assert!(
        recent.reason().starts_with("FAIL: kernel-log: Xid 119 on 0000:9b:00: reset the GPU"),
        "{}",
        recent.reason()
    );
    let old = logged(&[(90, GSP)]);
    old.host(only, 0).has("kernel-log", "warn", "1h 30m ago");
    old.host("--only kernel-log --since 2h", 1);
    logged(&[(1, CONTAINED)]).host(only, 0).has("kernel-log", "warn", "Xid 94");
    logged(&[(1, OF_A_JOB), (1, OUT_OF_MEMORY), (90, CONTAINED)]).host(only, 0).has("kernel-log", "pass", "Xid 31");
    Node::new().host(only, 3).has("kernel-log", "skip", "cannot read ./dev/kmsg");
}

#[test]
fn all_of_a_saved_log_counts_in_any_of_its_forms() {
    let (node, flags) = (Node::new(), "--only kernel-log --kernel-log saved");
    for before in ["4,1,2,-;", "[    5.120000] ", "[Sun Feb 23 16:24:18 2025] ", "Feb 23 16:24:18 n1 kernel: ", ""] {
        for end in ["\n", "\r\n", "\r"] {
            node.0.write("saved", format!("{before}{OF_A_JOB}{end}{before}{GSP}{end}{before}\u{fffd}"));
            node.host(flags, 1).has("kernel-log", "fail", "Xid 119 on 0000:9b:00: reset the GPU");
        }
    }
    node.0.write("saved", GSP.replace(' ', "\u{a0}"));
    node.host(flags, 1);
    let fallen = "[1.0] NVRM: The NVIDIA GPU 0000:29:00.0\n  NVRM: (PCI ID: 10de:2330) installed in this system has\n\
                  NVRM: fallen off the bus and is not responding to commands.";
    let piped = node.without_gpus("--only kernel-log --kernel-log - --brief").ran_with(fallen);
    assert!(piped.exits(1).contains("Xid 79 on 0000:29:00: reboot"), "{piped:?}");
}

#[test]
fn errors_count_in_the_words_of_each_driver_that_reports_them() {
    let node = Node::new();
    for (line, status, words) in [
        ("mlx5_core 0000:5e:00.0: mlx5_health_try_recover:335:(pid 1): handling bad device here", "fail", "NIC"),
        ("mlx5_core 0000:5e:00.0: Health issue observed, firmware internal error, severity(3)", "warn", "firmware"),
        ("mlx5_core 0000:5e:00.0: mlx5_pci_err_detected Device state = 1", "warn", "PCIe"),
        ("mlx5_core 0000:5e:00.0: temp_warn:171:(pid 0): High temperature on sensors with bit set 0 1", "warn", "hot"),
        ("bnxt_en 0000:5e:00.0 eth0: Fatal firmware reset event, data1: 0x201", "warn", "reset on 0000:5e:00"),
        ("MCE: Killing python:123 due to hardware memory corruption fault at 7f00", "fail", "DIMM"),
        ("[Hardware Error]: Uncorrected, software restartable error.", "fail", "machine check"),
        ("[Hardware Error]: System Fatal error.", "fail", "fatal"),
        ("[Hardware Error]: Deferred error, no action required.", "warn", "deferred"),
        ("[Hardware Error]: Corrected error, no action required.", "warn", "corrected"),
        ("mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 7: cc00008000010090", "warn", "machine check"),
        ("pcieport 0000:00:03.1: AER: Uncorrected (Fatal) error received: 0000:09:00.0", "fail", "PCIe"),
        ("pcieport 0000:00:03.1: DPC: ERR_FATAL detected", "fail", "PCIe error on 0000:00:03"),
        ("pcieport 0000:00:03.1: DPC: containment event, status:0x1f01 source:0x0000", "warn", "cut off"),
        ("pcieport 0000:00:03.1: DPC: error containment capabilities: Int Msg #0, RPExt+", "pass", ""),
        ("pcieport 0000:00:03.1: AER: enabled with IRQ 28", "pass", ""),
    ] {
        node.0.write("saved", line);
        node.host("--only kernel-log --kernel-log saved", i32::from(status == "fail")).has("kernel-log", status, words);
    }
}

#[test]
fn a_healthy_log_passes_in_any_of_its_forms() {
    let node = Node::new();
    for before in [
        "6,1,2,-;",
        "6,1,2,-,caller=T1;",
        "[    5.120000] ",
        "[  +0.000004] ",
        "<6>[    5.120000] ",
        "kern  :info  : [    5.120000] ",
        "n1: [12345.120000] ",
        "\x1b[32m[    5.120000] \x1b[0m",
        "[Sun Feb  2 16:24:18 2025] ",
        "2025-02-23T16:24:18,120000+00:00 ",
        "Feb 23 16:24:18 n1 kernel: ",
        "2025-02-23T16:24:18.12+00:00 n1 kernel: ",
        "ice 0000:5e:00.0 ",
    ] {
        node.0.write("saved", format!("a heading\n{before}eth0: renamed\n"));
        node.host("--only kernel-log --kernel-log saved", 0).has("kernel-log", "pass", "2 lines");
    }
}

#[test]
fn a_file_that_is_no_log_is_no_pass() {
    let (node, flags) = (Node::new(), "--only kernel-log --kernel-log saved");
    node.without_gpus(flags).ran().fails(2, "saved: No such file");
    for empty in ["\n", "-- Logs begin at Mon 2025-06-02 -- \n-- No entries --\n"] {
        node.0.write("saved", empty);
        node.host(flags, 3).has("kernel-log", "skip", "empty");
    }
    for other in [
        "dmesg: read kernel buffer failed: Operation not permitted",
        "Jun  3 13:12:00 n1 sshd[7]: Accepted publickey",
        "2025-06-03 13:12:00 step 1, CUDA kernel: gemm",
        "[1717420000.123456] [n1:7:0] UCX WARN no device",
        "0000:5e:00.0 Infiniband controller: Mellanox",
    ] {
        node.0.write("saved", other);
        node.without_gpus(flags).ran().fails(2, "no line of it is the kernel's");
    }
    node.0.write("saved", "\x01\x02\0\0\0\0");
    node.without_gpus(flags).ran().fails(2, "not text");
}
