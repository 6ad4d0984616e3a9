//! Kernel logs beside a job's output.

use super::*;

const OFF_THE_BUS: &str =
    "NVRM: Xid (PCI:0000:3b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.";

fn syslog(time: &str, host: &str, text: &str) -> String {
    format!("{time} {host} kernel: {text}\n")
}

fn with_kernel_log(job: &str, name: &str, kernel: &str) -> String {
    summary(&[(name, kernel), ("job.out", &(start() + job))])
}

fn launch_failure() -> String {
    raises(3, "RuntimeError: CUDA error: unspecified launch failure") + &torchrun(3, 1)
}

#[test]
fn an_xid_is_read_in_every_format() {
    for (name, kernel) in [
        ("messages", syslog("Mar 14 02:11:00", "n2", OFF_THE_BUS)),
        ("messages", syslog("2025-03-14T02:11:00.123+00:00", "n2.site.org", OFF_THE_BUS)),
        ("dmesg-n2.log", format!("[Fri Mar 14 02:11:00 2025] {OFF_THE_BUS}\n")),
        ("n2/dmesg", format!("[ 5123.456789] {OFF_THE_BUS}\n")),
        ("dmesg", format!("4,1,2,-;{OFF_THE_BUS}\n")),
        ("all", format!("n2: [ 5123.456789] {OFF_THE_BUS}\n")),
    ] {
        assert_eq!(with_kernel_log(&launch_failure(), name, &kernel), "gpu-xid 3 n2 drain", "{kernel}");
    }
}

#[test]
fn an_xid_of_another_time_or_host_drains_nothing() {
    for kernel in [syslog("Mar  2 02:11:00", "n2", OFF_THE_BUS), syslog("Mar 14 02:11:00", "n9", OFF_THE_BUS)] {
        assert_eq!(with_kernel_log(&launch_failure(), "messages", &kernel), "gpu-error 3 n2 ?");
        assert_eq!(with_kernel_log("", "messages", &kernel), "none");
        assert!(explain_files(&[("messages", &kernel), ("job", &start())]).notes[0].contains("fatal Xid"));
    }
    let recent = syslog("Mar 14 02:11:00", "n3", OFF_THE_BUS);
    assert_eq!(with_kernel_log(&raises(3, "KeyError: 1"), "messages", &recent), "exception 3 n2");
}

#[test]
fn the_class_of_an_xid_decides() {
    let xid = |code: &str| syslog("Mar 14 02:11:00", "n2", &format!("NVRM: Xid (PCI:0000:3b:00): {code}"));
    let ecc = raises(3, "RuntimeError: CUDA error: uncorrectable ECC error encountered");
    for (job, kernel, expected) in [
        (launch_failure(), xid("31, pid=103, MMU Fault"), "gpu-bad-address 3 n2"),
        (launch_failure(), xid("74, NVLink: fatal error"), "gpu-xid 3 n2 drain"),
        (launch_failure(), xid("45, pid=103"), "gpu-error 3 n2 ?"),
        (ecc.clone(), xid("94, pid=103, Contained"), "gpu-ecc 3 n2"),
        (ecc, xid("94, pid=103, Contained") + &xid("95, Uncontained"), "gpu-xid 3 n2 drain"),
        (loses_peer(0), xid("119, Timeout"), "gpu-xid 3 n2 drain ?"),
        (String::new(), xid("119, Timeout"), "gpu-xid 3 n2 drain ?"),
        (String::new(), xid("13, pid=777") + &xid("63, Row Remapper"), "none"),
    ] {
        assert_eq!(with_kernel_log(&job, "messages", &kernel), expected, "{kernel}");
    }
    assert_eq!(summary(&[("messages", &xid("119, Timeout"))]), "gpu-xid - n2 drain");
}

#[test]
fn the_oom_killer_explains_a_kill() {
    let killer =
        |pid| format!("[ 5123.456789] Memory cgroup out of memory: Killed process {pid} (python) total-vm:9kB\n");
    assert_eq!(with_kernel_log(&(loses_peer(0) + &torchrun(3, -9)), "n2.dmesg", &killer(103)), "host-oom 3 n2");
    assert_eq!(with_kernel_log(&torchrun(3, -9), "n2.dmesg", &killer(777)), "killed 3 n2");
    assert_eq!(with_kernel_log("", "n2.dmesg", &killer(777)), "none");
}

#[test]
fn a_kernels_line_is_not_the_jobs_in_any_format() {
    for prefix in
        ["3,8,5123456789,-;", "<3>[ 5.456789] ", "kern  :err   : [ 5.456789] ", "2025-03-14T02:11:00,123456+00:00 "]
    {
        assert_eq!(
            with_kernel_log("", "n2.dmesg", &format!("{prefix}nfs: error: Stale file handle\n")),
            "none",
            "{prefix}"
        );
    }
    assert_eq!(with_kernel_log("", "n2.dmesg", "Out of memory: Killed process 777 (java)\n"), "none");
}

#[test]
fn an_xid_that_the_job_outlived_is_not_its_cause() {
    let bad_address = raises(3, "RuntimeError: CUDA error: an illegal memory access was encountered");
    let earlier = syslog("Mar 14 01:30:00", "n2", OFF_THE_BUS);
    assert_eq!(with_kernel_log(&bad_address, "messages", &earlier), "gpu-bad-address 3 n2");
    let untimed =
        format!("[  100.000000] {OFF_THE_BUS}\n[90100.000000] NVRM: Xid (PCI:0000:3b:00): 31, pid=103, MMU\n");
    assert_eq!(with_kernel_log(&bad_address, "n2.dmesg", &untimed), "gpu-bad-address 3 n2");
    let later = syslog("Mar 14 02:30:00", "n2", OFF_THE_BUS);
    assert_eq!(with_kernel_log("Training complete\n", "messages", &later), "none");
}

#[test]
fn a_fatal_xid_is_behind_a_crash_at_its_time_and_a_stall() {
    let at = |time| syslog(time, "n2", OFF_THE_BUS);
    assert_eq!(with_kernel_log(&torchrun(3, -11), "messages", &at("Mar 14 02:20:40")), "gpu-xid 3 n2 drain ?");
    assert_eq!(with_kernel_log(&torchrun(3, -11), "messages", &at("Mar 14 02:11:00")), "signal 3 n2");
    let limit = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-03-14T03:00:00 DUE TO TIME LIMIT ***\n";
    assert_eq!(with_kernel_log(limit, "messages", &at("Mar 14 02:11:00")), "gpu-xid 3 n2 drain ?");
    let busy = format!("2025-03-14 02:59:00 step 9 loss 2.1\n{limit}");
    assert_eq!(with_kernel_log(&busy, "messages", &at("Mar 14 02:11:00")), "time-limit - -");
}
