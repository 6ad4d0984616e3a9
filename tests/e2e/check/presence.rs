//! GPUs that are hidden, which is no fault, and GPUs that are missing, which is one.

use std::os::unix::fs::symlink;

use super::{Checked, Node};
use crate::support::Run;

const FLAGS: &str = "--only driver,nvml,open --expect-gpus 2";
/// As on a node whose kernel has no NVIDIA module, or whose device files are all denied.
const NO_DRIVER: &str = "GPUS=0 NVML_INIT=9 FAULT=cuInit:fail";

impl Node {
    /// Puts a GPU on PCI bus `bus`, bound to `driver` unless that is empty, and with a device file if `granted`.
    pub(super) fn slot(self, bus: &str, driver: &str, granted: bool) -> Self {
        let address = format!("0000:{bus}:00.0");
        let folder = format!("sys/devices/port-{bus}/{address}");
        self.0.write(&format!("{folder}/vendor"), "0x10de\n");
        self.0.write(&format!("{folder}/class"), "0x030200\n");
        let (folder, links) = (self.0.dir().join(folder), self.0.dir().join("sys/bus/pci/devices"));
        std::fs::create_dir_all(&links).unwrap();
        symlink(&folder, links.join(&address)).unwrap();
        if !driver.is_empty() {
            symlink(format!("../drivers/{driver}"), folder.join("driver")).unwrap();
        }
        self.0.write(&format!("proc/driver/nvidia/gpus/{address}/information"), format!("Device Minor: \t {bus}\n"));
        if granted {
            self.0.write(&format!("dev/nvidia{bus}"), "");
        }
        self
    }
}

fn second_slot(driver: &str, granted: bool) -> Node {
    Node::new().slot("a0", "nvidia", true).slot("a1", driver, granted)
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn gpus_hidden_by_the_variable_are_skipped_and_still_counted() {
    let node = second_slot("nvidia", true);
    let visible = |list, settings, code| {
        Checked::of(
            node.with_gpus(settings, &format!("{FLAGS} --only ecc")).env("CUDA_VISIBLE_DEVICES", list).ran(),
            code,
        )
    };
    let report = visible("1", "GPUS=2 NVML_PROCESSES=3 FAULT_GPU=0", 0);
    report.has("gpu:0 open", "pass", "0000:a1:00.0").has("gpu:0 ecc", "pass", "").has("gpu-count", "pass", "2 GPUs");
    report.has("0000:a0:00.0 open", "skip", "CUDA_VISIBLE_DEVICES");
    visible("1", "GPUS=2 NVML_UNCORRECTED=1 FAULT_GPU=0", 1).has("0000:a0:00.0 ecc", "fail", "1 uncorrected");
    visible("", "GPUS=2 NVML_UNCORRECTED=1 NVML_MIG=1 FAULT_GPU=1", 1).has("0000:a1:00.0 ecc", "fail", "");
    visible("", "GPUS=2", 0).has("driver", "skip", "CUDA_VISIBLE_DEVICES").has("open", "skip", "");
    visible("0,1", "GPUS=1 NVML_GPUS=2", 1).has("driver", "fail", "may use 2");
    let passive = node.with_gpus("GPUS=2", "--only ecc").env("CUDA_VISIBLE_DEVICES", "1").ran();
    assert!(!Checked::of(passive, 0).reason().contains("no GPU was tested"));
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn gpus_behind_a_wall_are_skipped() {
    second_slot("nvidia", false).gpus("", FLAGS, 0).has("0000:a1:00.0 open", "skip", "cgroup").has(
        "gpu-count",
        "skip",
        "",
    );
    second_slot("vfio-pci", false).gpus("", FLAGS, 0).has("0000:a1:00.0 open", "skip", "virtual machines");
    let all = Node::new().slot("a0", "nvidia", false).slot("a1", "nvidia", false);
    all.gpus(NO_DRIVER, FLAGS, 1).has("driver", "fail", "").has("0000:a0:00.0 open", "fail", "no /dev/nvidia*");
    all.0.write("proc/self/mounts", format!("tmpfs {}/dev tmpfs rw 0 0\n", all.0.dir().display()));
    all.gpus(NO_DRIVER, FLAGS, 3).has("driver", "skip", "cgroup");
    Node::new().gpus(NO_DRIVER, "--only gpu", 3).has("driver", "skip", "no GPU");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_gpu_that_should_be_usable_and_is_not_fails() {
    second_slot("nvidia", true).gpus("", FLAGS, 1).has("0000:a1:00.0 open", "fail", "does not offer").has(
        "gpu-count",
        "fail",
        "",
    );
    second_slot("", false).gpus("", "--only memory", 1).has("0000:a1:00.0 open", "fail", "no driver");
    Node::new().slot("a0", "nouveau", false).gpus("GPUS=0 NVML_INIT=9", "--only ecc", 1).has(
        "0000:a0:00.0 open",
        "fail",
        "nouveau",
    );
    Node::new().gpus("GPUS=0 NVML_GPUS=1", "--only memory", 1).has("driver", "fail", "though NVML sees 1 GPU");
    let lost = "GPUS=1 NVML_GPUS=2 FAULT=nvmlDeviceGetHandleByIndex_v2:fail FAULT_GPU=1";
    Node::new().gpus(lost, "--only nvml", 1).has("nvml", "fail", "fell off the bus");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn the_count_comes_from_the_flag_or_the_baseline() {
    let (node, only) = (Node::new(), "--only gpu-count");
    node.gpus("GPUS=3", FLAGS, 0).has("gpu-count", "warn", "should have 2");
    let baseline = node.baseline(&node.gpus("GPUS=2", only, 0));
    node.gpus("", &format!("{only} {baseline}"), 1).has("gpu-count", "fail", "should have 2");
    node.gpus("", &format!("{only} {baseline} --expect-gpus 1"), 0);
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn one_gpu_can_be_chosen() {
    let report = Node::new().gpus("GPUS=2 FAULT=stuck FAULT_GPU=0", "--only memory --device gpu:1", 0);
    assert_eq!(report.has("gpu:1 memory", "pass", "").rows().len(), 1);
    Node::new().with_gpus("", "--device gpu:1").ran().fails(3, "there is no gpu:1");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn gpus_that_the_variable_names_must_be_there() {
    let (node, no_libraries) = (second_slot("nvidia", true), Node::new());
    for library in ["libcuda.so.1", "libnvidia-ml.so.1"] {
        no_libraries.0.write(library, "not a library");
    }
    for only in ["--only passive", "--only memory"] {
        let one_left = Node::new().slot("a0", "nvidia", true);
        let ran = one_left.with_gpus("", only).env("CUDA_VISIBLE_DEVICES", "0,1").ran();
        Checked::of(ran, 1).has("driver", "fail", "may use 2");

        let mut check = node.with_gpus("", only);
        check.env("CUDA_VISIBLE_DEVICES", "0,1").env("LD_LIBRARY_PATH", no_libraries.0.dir());
        Checked::of(check.ran(), 1).has("driver", "fail", "CUDA_VISIBLE_DEVICES names 2 GPUs");
    }
    node.0.write(".dockerenv", "");
    let mut check = node.with_gpus("", "");
    check
        .env("CUDA_VISIBLE_DEVICES", "0")
        .env("LD_LIBRARY_PATH", no_libraries.0.dir())
        .ran()
        .fails(3, "this container");
}
