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
fn a_file_that_is_no_log_is_no_pass() {
    let (node, flags) = (Node::new(), "--only kernel-log --kernel-log saved");
    node.without_gpus(flags).ran().fails(2, "saved: No such file");
    node.0.write("saved", "\n");
    node.host(flags, 3).has("kernel-log", "skip", "empty");
    node.0.write("saved", "\x01\x02\0\0\0\0");
    node.without_gpus(flags).ran().fails(2, "not text");
}
