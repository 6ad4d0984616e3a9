//! What must not drain a node: hpcx's own trouble, and hardware that is as it should be.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};

use super::faults::check;
use super::{Checked, Node, UP};
use crate::support::{Run, binary, hpcx};

#[test]
fn too_few_descriptors_are_no_verdict() {
    let node = Node::new().port("mlx5_0", "InfiniBand", UP, 200);
    for limit in [5, 8, 12, 16, 24, 32, 64] {
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("ulimit -n {limit} && exec \"$@\""), "bash"]).arg(binary());
        let ran = shell.args(["check", "--only", "infiniband", "--sysroot"]).arg(node.0.dir()).ran();
        assert!(ran.code == Some(0) || ran.code == Some(2) && ran.stderr.contains("ulimit -n"), "{limit}: {ran:?}");
    }
}

#[test]
fn an_odd_sysroot_is_read_like_any_other() {
    let (node, outer) = (Node::new().port("mlx5_0", "InfiniBand", UP, 200), Node::new());
    let adapter = node.0.dir().join("sys/class/infiniband/mlx5_0");
    nix::unistd::mkfifo(&adapter.join("fw_ver"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    std::os::unix::fs::symlink("/dev/zero", adapter.join("device")).unwrap();
    let root = outer.0.dir().join(OsStr::from_bytes(b"a \xff\nb"));
    std::os::unix::fs::symlink(node.0.dir(), &root).unwrap();
    let ran = hpcx(["check", "--json", "--only", "infiniband,kernel-log", "--sysroot"]).arg(root).ran();
    Checked::of(ran, 0).has("infiniband", "pass", "1 port active").has("kernel-log", "skip", "cannot read");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_worker_that_is_killed_is_no_verdict() {
    for function in ["cuInit", "cuMemAlloc_v2", "nvmlDeviceGetEccMode"] {
        let ran = Node::new().with_gpus(&format!("FAULT={function}:killed"), "--only memory,ecc").ran();
        ran.fails(2, "killed by SIGKILL");
        assert_eq!(ran.stdout, "");
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_driver_that_fails_under_a_low_limit_is_no_verdict() {
    for (limit, function) in [("-n 100", "cuInit"), ("-v 4000000", "cuDevicePrimaryCtxRetain")] {
        let node = Node::new();
        let check = node.with_gpus(&format!("FAULT={function}:fail"), "--only open");
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "bash"]).arg(binary()).args(check.get_args());
        shell.envs(check.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.ran().fails(2, &format!("ulimit {}", &limit[..2]));
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_binary_that_is_replaced_meanwhile_goes_on() {
    let node = Node::new();
    let (check, copy) = (node.with_gpus("FAULT=cuInit:slow", "--only open,locked-memory"), node.0.dir().join("hpcx"));
    // Not written by this process, whose other threads' children would keep it open for writing.
    Command::new("cp").arg(binary()).arg(&copy).ran().ok();
    let mut command = Command::new(&copy);
    command.args(check.get_args()).envs(check.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let running = command.env_remove("CUDA_VISIBLE_DEVICES").stdout(Stdio::piped()).spawn().unwrap();
    std::fs::rename(node.0.write("new", "another version"), &copy).unwrap();
    Checked::of(running.wait_with_output().unwrap().into(), 0).has("open", "pass", "");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn eight_gpus_may_take_longer_to_start() {
    let node = (0..8).fold(Node::new(), |node, gpu| node.slot(&format!("a{gpu}"), "nvidia", true));
    node.gpus("GPUS=8 FAULT=cuInit:slow", "--only driver --probe-timeout 2500ms", 0);
    check("FAULT=cuInit:slow", "--only driver --probe-timeout 2500ms", 1).has("driver", "fail", "hung");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_gpu_that_others_hold_is_skipped() {
    let taken = "FAULT=cuDevicePrimaryCtxRetain:taken";
    for sign in ["NVML_COMPUTE_MODE=3", "NVML_LATE_PROCESSES=1"] {
        check(&format!("{taken} {sign}"), "--only memory", 3).has("memory", "skip", "busy");
    }
    check(taken, "--only memory", 1).has("open", "fail", "");

    check("FAULT=cuInit:mps", "--only driver,memory,ecc", 0).has("driver", "skip", "MPS").has("ecc", "pass", "");
    let node = Node::new();
    node.0.write("proc/77/comm", "nvidia-cuda-mps\n");
    node.0.write("proc/77/status", "Name:\tnvidia-cuda-mps\nUid:\t4321\t4321\t4321\t4321\n");
    for (program, status, code) in [("server", "skip", 3), ("control", "fail", 1)] {
        node.0.write("proc/77/cmdline", format!("nvidia-cuda-mps-{program}\0"));
        node.gpus("FAULT=cuInit:hang", "--only driver --probe-timeout 2s", code).has("driver", status, "");
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn an_emulated_port_and_a_gb10_are_taken_for_what_they_are() {
    for (vendor, lanes) in [("0x1b36", "16"), ("0x8086", "32")] {
        let node = Node::new().slot("a0", "nvidia", true);
        node.0.write("sys/devices/port-a0/vendor", vendor);
        node.0.write("sys/devices/port-a0/max_link_width", lanes);
        node.gpus("NVML_LANES=8", "--only pcie-width", 0).has("pcie-width", "warn", "unknown");
    }
    check("NAME=NVIDIA_GB10 ELAPSED_US=1310 NVML_LANES=1", "--only device-bandwidth,pcie-width", 0)
        .has("device-bandwidth", "pass", "80% of the memory's peak")
        .has("pcie-width", "skip", "");
}
