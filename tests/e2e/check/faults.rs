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
        if !flags.contains("--probe-timeout") {
            // Kernels crawl on the stand-in, the more so on a busy machine.
            command.arg("--probe-timeout=10m");
        }
        command
    }

    #[track_caller]
    pub(super) fn gpus(&self, settings: &str, flags: &str, code: i32) -> Checked {
        Checked::of(self.with_gpus(settings, flags).ran(), code)
    }
}

#[track_caller]
pub fn check(settings: &str, flags: &str, code: i32) -> Checked {
    Node::new().gpus(settings, flags, code)
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn healthy_gpus_pass_side_by_side() {
    let report = check(
        "GPUS=2 ELAPSED_US=100",
        "--only gpu --skip primitives,matrix,tensor,launch-latency --deep --expect-gpus 2",
        0,
    );
    assert_eq!(report.rows().iter().map(|row| &row["status"]).collect::<Vec<_>>(), ["pass"; 3 + 2 * 19]);
    report.has("gpu:1 deep-memory", "pass", "14.4 MiB");
    assert_eq!(report.0["measurements"].as_array().unwrap().len(), 2 * 6);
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
    check("ELAPSED_US=1000", "--only matrix", 0).has("matrix", "pass", "tiled");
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
        ("NVML_SRAM_EXCEEDED=1", "sram", "fail", "threshold"),
        ("NVML_FIELD_230=1", "recovery", "fail", "reset"),
        ("NVML_FIELD_230=2", "recovery", "fail", "reboot"),
        ("NVML_FABRIC_STATE=0", "fabric-manager", "skip", ""),
        ("NVML_FABRIC_STATE=2", "fabric-manager", "fail", "nvidia-fabricmanager"),
        ("NVML_FABRIC_STATUS=10", "fabric-manager", "fail", "could not join"),
        ("NVML_FABRIC_HEALTH=0xA9", "fabric-manager", "warn", "degraded"),
        ("NVML_FABRIC_HEALTH=0x9A", "fabric-manager", "fail", "route"),
        ("NVML_LIMIT_MW=500000", "power-limit", "warn", "500 W from the card's 700 W"),
        ("NVML_FIELD_94=1", "pcie-errors", "pass", ""),
        ("NVML_FIELD_94=50000", "pcie-errors", "warn", "PCIe replays: 50000"),
        ("NVML_FIELD_162=2", "nvlink-errors", "warn", "NVLink 1 recoveries: 2"),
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
    node.gpus("GPUS=4 NVML_LINKS_DOWN=15", PASSIVE, 1).has("nvlink", "fail", "all 4 links are down");
    node.gpus("GPUS=4 NVML_LINKS_DOWN=3", PASSIVE, 1).has("nvlink", "fail", "down: 0, 1");
    node.gpus("GPUS=2 NVML_LINKS_DOWN=3 NAME=NVIDIA_A800-SXM4", PASSIVE, 0).has("nvlink", "warn", "");
    let cut_down = "GPUS=2 NVML_LINKS=12 NAME=NVIDIA_A800-SXM4";
    node.gpus(&format!("{cut_down} NVML_LINKS_DOWN=15"), PASSIVE, 0).has("nvlink", "warn", "8 links up");
    node.gpus(&format!("{cut_down} NVML_LINKS_DOWN=31"), PASSIVE, 1).has("nvlink", "fail", "should have 8");
    for card in ["H100_PCIe", "A800_40GB_Active", "A10G"] {
        node.gpus(&format!("GPUS=2 NVML_LINKS_DOWN=15 NAME=NVIDIA_{card}"), PASSIVE, 0).has("nvlink", "skip", "");
    }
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

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_link_that_stays_a_generation_down_fails_unless_its_slot_is_that_old() {
    let (node, down) =
        (Node::new().slot("a0", "nvidia", true), "ELAPSED_US=80 NVML_GENERATION=5 NVML_GENERATION_NOW=4");
    node.gpus(down, "--only pcie-bandwidth", 1).has("pcie-bandwidth", "fail", "generation 4 of 5 under load");
    node.0.write("sys/devices/port-a0/max_link_speed", "16.0 GT/s PCIe\n");
    node.gpus(down, "--only pcie-bandwidth", 0).has("pcie-bandwidth", "pass", "");
    node.0.write("sys/devices/port-a0/vendor", "0x1b36\n");
    node.gpus(down, "--only pcie-bandwidth", 0).has("pcie-bandwidth", "warn", "generation 4 of 5");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_rise_of_link_errors_and_a_limit_below_the_baselines_fail() {
    let node = Node::new();
    let flags = format!("--only nvlink-errors,pcie-errors --state {}", node.0.dir().join("state").display());
    node.gpus("NVML_FIELD_94=1", &flags, 0);
    node.gpus("NVML_FIELD_94=3 NVML_FIELD_162=1", &flags, 1)
        .has("nvlink-errors", "fail", "NVLink 1 recoveries: 1 since the last run")
        .has("pcie-errors", "pass", "");
    let capped = node.baseline(&node.gpus("NVML_LIMIT_MW=500000", "--only power-limit", 0));
    for (milliwatts, status, code) in [(500_000, "pass", 0), (300_000, "fail", 1)] {
        let report = node.gpus(&format!("NVML_LIMIT_MW={milliwatts}"), &format!("--only power-limit {capped}"), code);
        report.has("power-limit", status, "");
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn passive_probes_never_start_cuda_and_give_the_facts() {
    let report = check("GPUS=2 FAULT=cuInit:crash", "--only passive --skip disks", 0);
    report.has("gpu:1 ecc", "pass", "");
    let facts = serde_json::json!({"driver": "525.0", "gpu_model": "Stand-in GPU", "power_limit": "700 W", "vbios": "96.0, 96.7"});
    assert_eq!(check("GPUS=3 NVML_VBIOS=7 FAULT_GPU=1", "--only ecc", 0).0["result"]["facts"], facts);
}
