//! `hpcx check`.

#[cfg(target_arch = "x86_64")]
mod cores;
#[cfg(target_arch = "x86_64")]
mod excuses;
#[cfg(target_arch = "x86_64")]
mod faults;
mod kernel_log;
mod monitors;
mod ports;
#[cfg(target_arch = "x86_64")]
mod presence;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Run, Scratch, run};

/// The report of a run that must have ended with `code`.
struct Checked(Value);

impl Checked {
    #[track_caller]
    fn of(ran: Ran, code: i32) -> Self {
        Self(serde_json::from_str(ran.exits(code)).unwrap())
    }

    fn rows(&self) -> &[Value] {
        self.0["result"]["checks"].as_array().unwrap()
    }

    fn reason(&self) -> &str {
        self.0["result"]["reason"].as_str().unwrap()
    }

    /// Asserts that a row is titled `title` (`ecc`, or `gpu:1 ecc`), has `status` and gives `words` in its reason.
    #[track_caller]
    fn has(&self, title: &str, status: &str, words: &str) -> &Self {
        let (device, name) = title.split_once(' ').map_or((None, title), |(device, name)| (Some(device), name));
        let titled = |row: &&Value| row["name"] == name && device.is_none_or(|device| row["device"] == device);
        let row = self.rows().iter().find(titled).unwrap_or_else(|| panic!("no {title} in {:#}", self.0["result"]));
        assert!(row["status"] == status && row["reason"].as_str().unwrap().contains(words), "{row:#}");
        self
    }
}

/// A node whose sysfs is a folder that the test fills.
struct Node(Scratch);

impl Node {
    fn new() -> Self {
        Self(Scratch::new())
    }

    fn port(self, adapter: &str, layer: &str, state: &str, rate: u32) -> Self {
        for (file, text) in [("link_layer", layer), ("state", state), ("rate", &format!("{rate} Gb/sec (4X)"))] {
            self.0.write(&format!("sys/class/infiniband/{adapter}/ports/1/{file}"), format!("{text}\n"));
        }
        self
    }

    fn without_gpus(&self, flags: &str) -> Command {
        let mut command = self.0.command(&format!("check --sysroot . {flags}"));
        command.env("CUDA_VISIBLE_DEVICES", "");
        command
    }

    #[track_caller]
    fn host(&self, flags: &str, code: i32) -> Checked {
        Checked::of(self.without_gpus(&format!("--json {flags}")).ran(), code)
    }

    /// Saves a report, and returns the flag that makes it the baseline.
    fn baseline(&self, Checked(report): &Checked) -> String {
        format!("--baseline {}", self.0.write("good.json", report.to_string()).display())
    }
}

const UP: &str = "4: ACTIVE";
const DOWN: &str = "1: DOWN";

#[test]
fn a_node_without_a_gpu_passes_on_the_rest_and_says_so() {
    let node = Node::new();
    let report = node.host("--threads 1", 0);
    report.has("memory", "skip", "").has("warpsum", "skip", "").has("locked-memory", "pass", "");
    assert!(
        report.0["measurements"].as_array().unwrap().iter().all(|m| m["name"].as_str().unwrap().starts_with("host-"))
    );
    let table = node.without_gpus("--skip host-bandwidth").ran();
    let last = table.ok().lines().last().unwrap();
    assert!(last.starts_with("PASS: ") && last.contains("no GPU was tested"), "{last}");
    let csv = node.without_gpus("--only locked-memory --format csv").ran();
    assert_eq!(csv.ok().lines().count(), 2);
}

#[test]
fn a_skip_is_not_a_pass() {
    let node = Node::new();
    assert_eq!(node.host("--only primitives,infiniband", 3).rows().len(), 6);
    node.host("--only memory --device cpu", 3).has("memory", "skip", "--device is cpu");
    node.without_gpus("--device gpu").ran().fails(3, "there is no GPU to check");
    let missing = node.without_gpus("--only hostname --expect-gpus 99").ran();
    assert!(missing.exits(1).lines().last().unwrap().starts_with("FAIL: gpu-count: "), "{missing:?}");
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    run("check --only nvlinks").fails(2, "nvlink");
    run("check --only burn").fails(2, "add --burn");
    run("check --only mpi --skip host").fails(2, "no probe");
    run("check --kernel-log saved --skip host").fails(2, "would not be judged");
    run("check --mounts /data --skip disks").fails(2, "would not be examined");
    run("check --device cpu --expect-gpus 1").fails(2, "--device is cpu");
    run("check --sysroot /no/such/folder").fails(2, "not a folder");
}

#[test]
fn slow_host_memory_fails_against_a_baseline_unless_the_host_is_busy() {
    let (node, only) = (Node::new(), "--only host-bandwidth --threads 1");
    let mut good = node.host(only, 0);
    good.0["measurements"][0]["median_us"] = json!(1.0);
    let flags = format!("{only} {}", node.baseline(&good));
    node.host(&flags, 1).has("host-bandwidth", "fail", "0% of the baseline");
    node.0.write("proc/loadavg", "3.50 1.00 1.00 4/100 7\n");
    node.0.write("proc/stat", "cpu 1\ncpu0 1\ncpu1 1\n");
    node.host(&flags, 0).has("host-bandwidth", "warn", "the host is busy");
}

#[test]
fn only_a_good_nodes_check_is_a_baseline() {
    let node = Node::new();
    let refused = |words| node.without_gpus("--baseline good.json").ran().fails(2, words);
    refused("good.json");
    node.0.write("good.json", run("devices --json").ok());
    refused("a report of devices");
    node.baseline(&node.host("--only gpu-count --expect-gpus 99", 1));
    refused("its node failed gpu-count");
    node.baseline(&node.host("--only infiniband", 3));
    refused("nothing was checked");
}

#[test]
fn a_library_that_is_broken_warns_and_one_that_crashes_fails() {
    let node = Node::new();
    let source = node.0.write("crash.cpp", "#include <cstdlib>\nstatic int crash = (std::abort(), 0);");
    Command::new("c++").args(["-shared", "-fPIC", "-o"]).arg(node.0.dir().join("libucp.so.0")).arg(source).ran().ok();
    for name in ["libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi_abi.so.1"] {
        node.0.write(name, "not a library");
    }
    let mut command = node.without_gpus("--only mpi,ucx,locked-memory --json");
    Checked::of(command.env("LD_LIBRARY_PATH", node.0.dir()).env("PATH", "").ran(), 1)
        .has("mpi", "warn", "does not load")
        .has("ucx", "fail", "crashed with SIGABRT while running ucx")
        .has("locked-memory", "pass", "");
}

#[test]
#[ignore = "needs MPI and UCX"]
fn the_sites_libraries_are_found() {
    Node::new().host("--only mpi,ucx", 0).has("mpi", "pass", "libmpi").has("ucx", "pass", "libucp");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_gives_right_answers() {
    let report = Checked::of(run("check --device gpu:0 --only memory,cores,primitives --json"), 0);
    assert_eq!(report.rows().iter().map(|row| &row["status"]).collect::<Vec<_>>(), ["pass"; 7]);
}

#[test]
#[ignore = "needs a healthy GPU to itself"]
fn gpu_huge_check_raises_no_alarm() {
    let report = Checked::of(run("check --only gpu --deep --burn 1s --json"), 0);
    for probe in
        ["deep-memory", "device-bandwidth", "pcie-bandwidth", "matrix", "tensor", "launch-latency", "burn", "throttle"]
    {
        report.has(probe, "pass", "");
    }
}
