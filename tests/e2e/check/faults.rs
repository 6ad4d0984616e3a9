//! Sick GPUs and drivers, played by the stand-in libraries.

use std::process::Command;

use super::{Checked, Node};
use crate::standin::{self, NODE_KERNELS};
use crate::support::{Background, Run, eventually};

const PASSIVE: &str = "--only processes,ecc,remapped-rows,throttle,pcie-width,nvlink";
const SPEEDS: &str = "--only device-bandwidth,pcie-bandwidth";

impl Node {
    pub(super) fn with_gpus(&self, settings: &str, flags: &str) -> Command {
        let mut command = standin::command(settings, &format!("check --json {flags}"));
        command.arg("--sysroot").arg(self.0.dir());
        command
    }

    #[track_caller]
    pub(super) fn gpus(&self, settings: &str, flags: &str, code: i32) -> Checked {
        Checked::of(self.with_gpus(settings, flags).ran(), code)
    }
}

#[track_caller]
fn check(settings: &str, flags: &str, code: i32) -> Checked {
    Node::new().gpus(settings, flags, code)
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn healthy_gpus_pass_side_by_side() {
    let report =
        check("GPUS=2 ELAPSED_US=100", "--only gpu --skip primitives,matrix,launch-latency --deep --expect-gpus 2", 0);
    assert_eq!(report.rows().iter().map(|row| &row["status"]).collect::<Vec<_>>(), ["pass"; 3 + 2 * 11]);
    report.has("gpu:1 deep-memory", "pass", "14.4 MiB");
    assert_eq!(report.0["measurements"].as_array().unwrap().len(), 2 * 5);
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_driver_that_does_not_start_fails_whatever_was_chosen() {
    for (fault, words) in [("fail", "cuInit failed"), ("crash", "crashed with SIGABRT while starting the CUDA driver")]
    {
        let report = check(&format!("FAULT=cuInit:{fault}"), "--only memory,ecc", 1);
        report.has("driver", "fail", words).has("memory", "skip", "").has("0000:a0:00.0 ecc", "pass", "");
    }
    check("NVML_INIT=18", "--only ecc", 1).has("nvml", "fail", "version mismatch");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_gpu_that_does_not_open_fails_alone() {
    check("GPUS=2 FAULT=cuDevicePrimaryCtxRetain:fail FAULT_GPU=1", "--only memory", 1)
        .has("gpu:0 memory", "pass", "")
        .has("gpu:1 open", "fail", "cannot open gpu:1")
        .has("gpu:1 memory", "skip", "since open failed");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_missing_symbol_is_named() {
    let node = Node::new();
    let mut library = std::fs::read(standin::libraries(NODE_KERNELS).join("libcuda.so.1")).unwrap();
    for at in memchr::memmem::find_iter(&library.clone(), "cuMemAlloc_v2") {
        library[at] = b'X';
    }
    node.0.write("libcuda.so.1", library);
    let ran = node.with_gpus("", "--only memory").env("LD_LIBRARY_PATH", node.0.dir()).ran();
    Checked::of(ran, 1).has("memory", "fail", "the CUDA driver has no cuMemAlloc_v2");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_hang_fails_its_row_and_names_the_phase() {
    let flags = "--only memory,device-bandwidth,ecc --probe-timeout 4s";
    check("FAULT=cuLaunchKernelEx:hang", flags, 1)
        .has("memory", "fail", "hung for 4s while testing the memory of gpu:0")
        .has("device-bandwidth", "skip", "since memory failed")
        .has("ecc", "pass", "");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_hung_worker_ends_with_the_check() {
    let node = Node::new();
    let mut check = Background::start(&mut node.with_gpus("FAULT=cuInit:hang", "--only driver"));
    let children = || std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", check.id())).unwrap();
    eventually("the workers have started", || children().split_whitespace().count() == 3);
    let workers = children();
    check.end_by(nix::sys::signal::Signal::SIGTERM);
    let ended = |pid| std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty();
    eventually("the workers have ended", || workers.split_whitespace().all(ended));
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_crash_fails_its_row_and_the_rest_still_run() {
    check("FAULT=cuMemHostAlloc:crash", "--only pcie-bandwidth,memory,ecc", 1)
        .has("pcie-bandwidth", "fail", "crashed with SIGABRT while running pcie-bandwidth on gpu:0")
        .has("memory", "pass", "")
        .has("ecc", "pass", "");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_wrong_result_fails_on_the_gpu_that_gave_it() {
    let report = check("GPUS=2 FAULT=stuck FAULT_GPU=1", "--only memory", 1);
    report.has("gpu:0 memory", "pass", "").has("gpu:1 memory", "fail", "from byte 4096, in bits 0x4");
    assert!(report.0["result"]["reason"].as_str().unwrap().starts_with("FAIL: gpu:1 memory: "));
    let report = check("FAULT=wrong", &format!("{SPEEDS},launch-latency"), 1);
    assert_eq!(report.rows().iter().map(|row| &row["status"]).collect::<Vec<_>>(), ["fail"; 3]);
    assert!(report.0["measurements"].as_array().unwrap().is_empty());
}

#[test]
#[ignore = "compiles every kernel for the stand-in driver, which is slow"]
fn faults_show_in_every_primitive_and_in_a_burn() {
    standin::libraries("*");
    let report = check("MEMORY_MIB=256 FAULT=wrong", "--only primitives,matrix --burn 1ms", 1);
    assert_eq!(report.rows().iter().map(|row| &row["status"]).collect::<Vec<_>>(), ["fail"; 7]);
    check("ELAPSED_US=1000", "--only matrix --burn 1ms", 0)
        .has("matrix", "pass", "tiled")
        .has("burn", "pass", "1000 MHz");
    check("NVML_THROTTLE=0x80", "--only burn --burn 300ms", 1).has("burn", "fail", "power brake");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn speed_is_held_to_the_hardware_or_to_a_baseline() {
    let node = Node::new();
    // The stand-in's memory peaks at 8 GB/s and its link at 4, and both probes move 4 MiB.
    let good = node.gpus("ELAPSED_US=200", SPEEDS, 0);
    node.gpus("ELAPSED_US=900", SPEEDS, 0).has("device-bandwidth", "warn", "58% of the memory's peak");
    node.gpus("ELAPSED_US=9000", SPEEDS, 1).has("device-bandwidth", "fail", "").has("pcie-bandwidth", "fail", "12% of");
    let flags = format!("{SPEEDS} {}", node.baseline(&good));
    node.gpus("ELAPSED_US=210", &flags, 0).has("device-bandwidth", "pass", "95% of the baseline");
    node.gpus("ELAPSED_US=400", &flags, 1).has("device-bandwidth", "fail", "50% of the baseline");
    node.gpus("NVML_GENERATION=0", "--only pcie-bandwidth", 3).has("pcie-bandwidth", "skip", "unknown");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn nvml_readings_are_graded_on_the_gpu_that_has_them() {
    for (reading, probe, status, words) in [
        ("NVML_UNCORRECTED=2", "ecc", "fail", "2 uncorrected"),
        ("NVML_CORRECTED=3", "ecc", "pass", "3 corrected"),
        ("NVML_CORRECTED=5000", "ecc", "warn", "5000 corrected"),
        ("NVML_ECC=0", "ecc", "skip", "off"),
        ("FAULT=nvmlDeviceGetTotalEccErrors:fail", "ecc", "fail", "fell off the bus"),
        ("FAULT=nvmlDeviceGetTotalEccErrors:crash", "ecc", "fail", "crashed"),
        ("NVML_ROWS=2", "remapped-rows", "pass", "2 rows"),
        ("NVML_ROWS_PENDING=1", "remapped-rows", "fail", "reset"),
        ("NVML_ROWS_FAILED=1", "remapped-rows", "fail", "replace"),
        ("NVML_REMAPS=0 NVML_PAGES_PENDING=1", "remapped-rows", "fail", "retired"),
        ("NVML_THROTTLE=0x4", "throttle", "pass", "power cap"),
        ("NVML_THROTTLE=0x20", "throttle", "warn", "thermal"),
        ("NVML_THROTTLE=0x48", "throttle", "fail", "hardware thermal"),
        ("NVML_LANES=8", "pcie-width", "warn", "8 of 16"),
        ("NVML_LINKS_DOWN=4", "nvlink", "fail", "down: 2"),
        ("NVML_PROCESSES=2", "processes", "warn", "2 processes"),
    ] {
        check(&format!("GPUS=2 FAULT_GPU=0 {reading}"), &format!("--only {probe}"), i32::from(status == "fail"))
            .has(&format!("gpu:0 {probe}"), status, words)
            .has(&format!("gpu:1 {probe}"), "pass", "");
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn links_that_may_be_so_by_design_fail_only_on_evidence() {
    let node = Node::new();
    node.gpus("NVML_LINKS_DOWN=1", PASSIVE, 0).has("nvlink", "warn", "down: 0");
    node.gpus("NVML_LINKS_DOWN=15", PASSIVE, 0).has("nvlink", "skip", "connected");
    let flags = format!("{PASSIVE} {}", node.baseline(&node.gpus("", PASSIVE, 0)));
    node.gpus("NVML_LINKS_DOWN=15 NVML_LANES=8", &flags, 1).has("nvlink", "fail", "").has("pcie-width", "fail", "");

    let node = node.slot("a0", "nvidia", true);
    for (slot, status, code) in [("8", "pass", 0), ("16", "fail", 1)] {
        node.0.write("sys/devices/port-a0/max_link_width", slot);
        node.gpus("NVML_LANES=8", PASSIVE, code).has("pcie-width", status, "");
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_busy_gpu_skips_its_speeds_and_is_not_drained() {
    let flags = format!("{SPEEDS},memory --deep --burn 1h");
    for sign in ["NVML_PROCESSES=1", "NVML_UTILISATION=90", "NVML_USED_MIB=3000", "NVML_MIG=1"] {
        let report = check(&format!("ELAPSED_US=9000 {sign}"), &flags, 0);
        for probe in ["device-bandwidth", "pcie-bandwidth", "deep-memory", "burn"] {
            report.has(probe, "skip", "the GPU is busy").has("memory", "pass", "");
        }
    }
    check("ELAPSED_US=9000 NVML_LATE_PROCESSES=2", SPEEDS, 3).has("device-bandwidth", "skip", "has started");
    check("NVML_COMPUTE_MODE=2", "--only memory", 3).has("memory", "skip", "prohibits");
    check("FAULT=cuDevicePrimaryCtxRetain:full NVML_PROCESSES=1", "--only memory", 3).has("memory", "skip", "busy");
    check("FAULT=cuDevicePrimaryCtxRetain:full", "--only memory", 1).has("open", "fail", "");
    check("FAULT=wrong NVML_PROCESSES=2", "--only memory", 1).has("memory", "fail", "wrong result");
}
