//! The diagnoses, a row each: the lines that show a fault, what it means, and what to do.
//!
//! A sign is words that a line holds, and an expression that it must match too. The first sign that fits counts, so
//! the particular stands before the general. An expression's named groups tell who is meant (`rank`, `local`, `pid`,
//! `host`, `tasks`), whom it was talking to (`peer`), and `what` replaces the `{}` of the cause.

use std::sync::LazyLock;

use super::symptoms;
use crate::text::log::Rules;

/// What a line says of the job's death, from the best explanation to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// A part of a host broke. What any rank says afterwards follows from that.
    Hardware,
    /// A rank could not go on, for a reason that has a remedy of its own.
    Reason,
    /// A rank ended by an exception, a signal or an abort.
    Crash,
    /// The scheduler ended the job, and says why.
    Scheduler,
    /// A rank could not reach another, which it also says when that one has died.
    Network,
    /// A rank gave up waiting for others.
    Wait,
    /// A rank ended with an error status.
    Exit,
    /// The job was told to end.
    Cancel,
    /// A rank lost a peer.
    Victim,
    /// A launcher says that the job failed.
    Ending,
}

/// What a fault has to do with, where the kernel's log can say more about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Gpu,
    Killed,
    Other,
}

#[derive(Debug)]
pub struct Fault {
    pub name: &'static str,
    pub role: Role,
    pub topic: Topic,
    /// Whether the host is unfit for work, if it alone has the fault.
    pub drains: bool,
    /// Scripts go on after it, so it is a failure by itself only at the end of a log.
    pub only_when_last: bool,
    pub cause: &'static str,
    pub fix: &'static str,
    pub signs: &'static [Sign],
}

type Sign = (&'static str, &'static str);

impl PartialEq for Fault {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

pub const fn fault(
    role: Role,
    name: &'static str,
    cause: &'static str,
    fix: &'static str,
    signs: &'static [Sign],
) -> Fault {
    Fault { name, role, topic: Topic::Other, drains: false, only_when_last: false, cause, fix, signs }
}

impl Fault {
    pub const fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }

    pub const fn draining(self) -> Self {
        Self { drains: true, ..self }
    }

    pub const fn when_last(self) -> Self {
        Self { only_when_last: true, ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        FAULTS.iter().chain(symptoms::SYMPTOMS)
    }
}

pub static SIGNS: LazyLock<Rules<&Fault>> = LazyLock::new(|| {
    Rules::new(Fault::all().flat_map(|fault| fault.signs.iter().map(move |&(words, pattern)| (fault, words, pattern))))
});

use Role::*;
use Topic::*;

#[rustfmt::skip]
pub const ECC: Fault = fault(Hardware, "gpu-ecc", "A GPU's memory had an error that could not be corrected (ECC).",
    "Reset the GPU, run hpcx check, and restart from the last checkpoint. Replace the card if it recurs.",
    &[("uncorrectable ECC error", ""), ("cudaErrorECCUncorrectable", ""), ("CUDA_ERROR_ECC_UNCORRECTABLE", "")],
).about(Gpu).draining();

#[rustfmt::skip]
pub const BAD_ADDRESS: Fault = fault(Reason, "gpu-bad-address",
    "A GPU kernel of the program used a bad address or instruction.",
    "Find the kernel with CUDA_LAUNCH_BLOCKING=1 or compute-sanitizer. Suspect the GPU only if no other one does it.",
    &[("illegal memory access", ""), ("cudaErrorIllegalAddress", ""), ("CUDA_ERROR_ILLEGAL_", ""),
      ("misaligned address", "(?i)cuda|hip"), ("an illegal instruction was", ""), ("Memory access fault by GPU", "")],
).about(Gpu);

#[rustfmt::skip]
pub const HOST_MEMORY: Fault = fault(Reason, "host-oom", "The host or the job's share of it ran out of memory.",
    "Ask for more memory (--mem, or the container's limit), or run fewer ranks or data-loader workers on a host.",
    &[("Killed process ", r"Killed process (?<pid>\d+)"), ("The node was low on resource: memory", ""),
      ("oom-kill event", ""), ("oom_kill event", ""), ("Exceeded job memory limit", ""), ("exceeded memory limit (", ""),
      (": Out Of Memory", r"error: (?<host>[^\s:]+): tasks? (?<tasks>[\d,-]+): Out"),
      ("OOMKilled", r"OOMKilled(?:$|\s|\)|\x22,|\x22?: true)"),
      ("due to the node running low on memory", ""), ("TERM_MEMLIMIT", ""), ("job killed: mem", "")],
).about(Killed);

#[rustfmt::skip]
pub const NODE_FAILURE: Fault = fault(Hardware, "node-failure", "A host of the job stopped answering.",
    "Restart from the last checkpoint without it. `sinfo -R` and the host's console say what happened.",
    &[("Node failure on", r"Node failure on (?<host>[\w.,\[\]-]+)"),
      // The host in this line is the one that reports.
      ("DUE TO NODE FAILURE", ""), ("Remote daemon: ", r"on node (?<host>\S+)")],
).draining();

#[rustfmt::skip]
pub const GPU_ERROR: Fault = fault(Reason, "gpu-error", "CUDA failed ({}), as it does both for a program's fault and for a GPU's.",
    "Give the host's kernel log too (dmesg -T): its Xid tells which.",
    &[("unspecified launch failure", "(?<what>unspecified launch failure)"),
      ("CUDA_ERROR_LAUNCH_", r"(?<what>CUDA_ERROR_LAUNCH_(?:FAILED|TIMEOUT))"),
      ("the launch timed out", "(?<what>the launch timed out)"),
      ("Invalid access of peer GPU memory", "(?<what>Invalid access of peer GPU memory)"),
      ("CUDA error: ", r"CUDA error: (?<what>unknown error|CU\w+_STATUS_(?:EXECUTION_FAILED|INTERNAL_ERROR))"),
      ("cuDNN error: ", "(?<what>CUDNN_STATUS_EXECUTION_FAILED)"), ("[CUDA]: unknown error", "(?<what>unknown error)"),
      ("Cuda failure ", r"Cuda failure (?:\d+ )?'(?<what>unknown error)")],
).about(Gpu);

#[rustfmt::skip]
pub const NO_GPU: Fault = fault(Reason, "no-gpu", "CUDA found no GPU that it could use.",
    "Check that the job asks for GPUs and that no other process holds them. If so, run hpcx check on the host.",
    &[("no CUDA-capable device is detected", ""), ("No CUDA GPUs are available", ""), ("busy or unavailable", "CUDA"),
      ("Found no NVIDIA driver", ""), ("CUDA unknown error", ""), ("CUDA driver initialization failed", ""),
      ("no GPUs found", "ProcessGroupNCCL")],
).about(Gpu);

#[rustfmt::skip]
pub const TIME_LIMIT: Fault = fault(Scheduler, "time-limit", "The job reached its time limit.",
    "Ask for more time, or save a checkpoint before the limit (sbatch --signal) and go on from it.",
    &[("DUE TO TIME LIMIT", ""), ("job killed: walltime", ""), ("TERM_RUNLIMIT", ""),
      ("time limit for job execution has been reached", ""), ("has exceeded its time limit", "")]);

const SHELLS_COMPLAINT: &str = r": line \d+: (?<what>[^\s:]+: (?:Permission denied|No such file|cannot execute).*)";

#[rustfmt::skip]
const FAULTS: &[Fault] = &[
    // Hosts and their parts.
    ECC,
    fault(Hardware, "nvlink", "An NVLink had an error that could not be corrected.",
        "Reset the host's GPUs and run hpcx check. Have the board serviced if it recurs.",
        &[("uncorrectable NVLink error", ""), ("cudaErrorNvlinkUncorrectable", ""), ("CUDA_ERROR_NVLINK_UNCORRECTABLE", "")],
    ).about(Gpu).draining(),
    fault(Hardware, "gpu-lost", "A GPU no longer answers: it has probably fallen off the bus.",
        "Reboot the host and run hpcx check. If it recurs, check the card's seat, power and cooling.",
        &[("GPU is lost", ""), ("NVML_ERROR_GPU_IS_LOST", ""), ("NVMLError_GpuIsLost", ""), ("GPU requires reset", ""),
          ("Unable to determine the device handle for", "")],
    ).about(Gpu).draining(),
    NODE_FAILURE,

    // The GPU's software.
    fault(Reason, "fabric-manager", "The NVSwitch fabric is not ready: the fabric manager is not running, or has failed.",
        "Start nvidia-fabricmanager, whose version must be the driver's, and run hpcx check.",
        &[("system not yet initialized", ""), ("cudaErrorSystemNotReady", ""), ("CUDA_ERROR_SYSTEM_NOT_READY", ""),
          ("Failed to bind NVLink SHARP", "")],
    ).about(Gpu).draining(),
    fault(Reason, "driver-mismatch", "NVIDIA's kernel module and its libraries are of different versions.",
        "Reboot the host, or reload the modules, to finish the driver's upgrade.",
        &[("Driver/library version mismatch", ""), ("NVML/RM version mismatch", ""), ("NVML_ERROR_LIB_RM_VERSION", ""),
          ("RM has detected an NVML", ""), ("NVRM: API mismatch", "")],
    ).draining(),
    fault(Reason, "driver-libraries", "The libcuda that the program loaded does not suit the host's driver.",
        "Take the compat or stubs folder off LD_LIBRARY_PATH. If it is not there, reboot to finish the driver's upgrade.",
        &[("unsupported display driver / cuda driver", ""), ("forward compatibility was attempted", ""),
          ("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", ""), ("CUDA driver is a stub library", "")]),
    fault(Reason, "driver-too-old", "The driver is older than the CUDA that the program was built with.",
        "Use a build for the CUDA version that nvidia-smi shows, or upgrade the driver.",
        &[("driver version is insufficient", ""), ("NVIDIA driver on your system is too old", ""),
          ("cudaErrorInsufficientDriver", ""), ("PTX was compiled with an unsupported toolchain", "")]),
    fault(Reason, "no-kernel-image", "The program has no code for this GPU's architecture.",
        "Install or make a build for the card (TORCH_CUDA_ARCH_LIST, CMAKE_CUDA_ARCHITECTURES or nvcc's -arch).",
        &[("no kernel image is available", ""), ("cudaErrorNoKernelImageForDevice", ""), ("CUDA_ERROR_NO_BINARY_FOR_GPU", ""),
          ("invalid device function", "")]),
    fault(Reason, "gpu-assignment", "Ranks do not each have a GPU of their own.",
        "Start no more ranks on a host than the job has GPUs there, and choose each rank's by its local rank.",
        &[("Duplicate GPU detected", ""), ("invalid device ordinal", "")]),
    NO_GPU,

    // The program on the GPU.
    fault(Reason, "gpu-oom", "A GPU ran out of memory.",
        "Lower the batch or sequence length, or shard more. If one rank alone is hit, look for other processes on its GPU.",
        &[("out of memory", r"(?:CUDA|Cuda|HIP|cuda)\b.{0,80}out of memory"), ("cudaErrorMemoryAllocation", ""),
          ("CUDA_ERROR_OUT_OF_MEMORY", ""), ("CUBLAS_STATUS_ALLOC_FAILED", ""), ("RESOURCE_EXHAUSTED: Out of memory", ""),
          ("OOM when allocating tensor", ""), ("cupy.cuda.memory.OutOfMemoryError", ""),
          ("OutOfMemoryError: Allocation on device", ""), ("RESOURCE_EXHAUSTED: Failed to allocate", "")]),
    fault(Reason, "gpu-assert", "An assertion failed in a GPU kernel, most often for an index or label out of range.",
        "Run with CUDA_LAUNCH_BLOCKING=1 to find the operation, and check its inputs.",
        &[("device-side assert triggered", ""), ("], thread: [", "Assertion .* failed")],
    ).about(Gpu),
    BAD_ADDRESS,
    GPU_ERROR,

    // Limits of the host.
    fault(Reason, "shared-memory", "/dev/shm is too small, or full.",
        "Enlarge it: --shm-size or --ipc=host for docker, an emptyDir with medium Memory for a pod. Remove stale files in it.",
        &[("/dev/shm", "failed to extend|No space left"), ("Error while creating shared memory", ""),
          ("posix_fallocate failed", ""), ("insufficient shared memory", ""), ("out of shared memory", "(?i)dataloader|bus"),
          ("</torch_", "unable to (?:write|allocate|resize)"), ("unable to allocate shared memory", "")]),
    fault(Reason, "locked-memory", "InfiniBand could not lock memory: the limit is too low.",
        "Make `ulimit -l` unlimited in the job: LimitMEMLOCK for slurmd, --propagate=NONE, or docker's --ulimit memlock=-1.",
        &[("ibv_reg_mr", r"ibv_reg_mr.* failed(?:\s*$|.*(?:Cannot allocate memory|Resource temporarily))"),
          ("ibv_create_", r"ibv_create_[cq].* failed.*Cannot allocate memory"), ("max locked memory", "(?i)error"),
          ("RLIMIT_MEMLOCK is", "")]),
    fault(Reason, "gpu-direct", "The network adapter could not register a buffer, as when GPUDirect RDMA is not set up.",
        "Load nvidia-peermem and check `ulimit -l`. NCCL_NET_GDR_LEVEL=LOC goes without GPUDirect.",
        &[("ibv_reg_", r"ibv_reg_\w*mr.* failed")]),
    HOST_MEMORY,
    fault(Reason, "host-allocation", "The host refused to give a rank more memory.",
        "Check the size that was asked for, the job's memory and `ulimit -v`.",
        &[("DefaultCPUAllocator: ", ""), ("std::bad_alloc", ""), ("MemoryError", r"(?:^|\s|Array)MemoryError(?::|$)"),
          ("[Errno 12] Cannot allocate", "")]),
    fault(Reason, "disk-full", "A write failed: {}.",
        "Free space or raise the quota where the job writes, and check that the last checkpoint is whole.",
        &[("No space left on device", "(?<what>No space left on device)"), ("Disk quota exceeded", "(?<what>Disk quota exceeded)"),
          ("PytorchStreamWriter failed writing", "(?<what>PytorchStreamWriter failed writing)"),
          ("unexpected pos ", r"inline_container.*(?<what>unexpected pos \d+ vs \d+)")]),
    fault(Reason, "stale-handle", "A file on a network file system was replaced or removed while in use (stale file handle).",
        "Give each host its own folder for caches, such as TRITON_CACHE_DIR. If no rank replaces the file, check the mount.",
        &[("Stale file handle", ""), ("Stale NFS file handle", "")]),
    fault(Reason, "file-system", "A file system failed: {}.", "Check the mount on the host, its kernel log, and the file server.",
        &[("Input/output error", r"(?:Errno 5\]|: )\s*(?<what>Input/output error)"),
          ("[Errno 107]", r"\[Errno 107\] (?<what>[\w ]+): '"),
          ("[Errno 108]", r"\[Errno 108\] (?<what>[\w ]+)"), ("Read-only file system", "(?<what>Read-only file system)")]),
    fault(Reason, "open-files", "A rank has more files and sockets open than it may.", "Raise `ulimit -n` in the job.",
        &[("Too many open files", "")]),

    // How the job was started.
    fault(Reason, "missing-library", "The loader cannot find {}.",
        "Load its module, or add its folder to LD_LIBRARY_PATH, on every host.",
        &[("error while loading shared libraries", r"libraries: (?<what>[^\s:]+)"),
          ("cannot open shared object file", r"(?:Import|OS)Error: (?<what>[^\s:]+): cannot open")]),
    fault(Reason, "wrong-library", "A library that was loaded lacks {}: it is not the version that the program was built with.",
        "See which one `ldd` finds in the job. Load the modules of the build, or build on the hosts' own system.",
        &[("symbol lookup error: ", r"undefined symbol: (?<what>[^\s,]+)"),
          (": undefined symbol: ", r"(?:Import|OS)Error: \S+: undefined symbol: (?<what>[^\s,]+)"),
          (" not found (required by", r"version .(?<what>[\w.]+). not found")]),
    fault(Reason, "missing-program", "The program {} could not be started.", "Check its path and permissions on every host.",
        &[("execve(): ", r"execve\(\): (?<what>[^:]+)"), ("can't open file", r"python[\d.]*: can't open file (?<what>[^:]+)"),
          (": No module named ", r"python[\d.]*: No module named (?<what>[\w.]+)"),
          ("execvp error on file", r"on file (?<what>\S+)"), ("Executable: ", r"^Executable: (?<what>\S+)")]),
    fault(Reason, "missing-command", "The shell did not find {}.", "Load its module or activate its environment in the job's script.",
        &[(": command not found", r"(?<what>[^\s:]+): command not found")],
    ).when_last(),
    fault(Reason, "script-error", "The job's script could not run or open {}.", "Check its path and permissions on the job's host.",
        &[(": Permission denied", SHELLS_COMPLAINT), (": No such file or", SHELLS_COMPLAINT), (": cannot execute", SHELLS_COMPLAINT)],
    ).when_last(),
    fault(Reason, "not-started", "The launcher could not start the job: {}.", "Correct what the job asks for.",
        &[("error: Unable to ", r"(?:srun|salloc): error: Unable to (?:allocate resources|create step[^:]*): (?<what>.*)"),
          ("job submission failed", r"submission failed: (?<what>.*)"), ("not enough slots available", "(?<what>not enough slots)"),
          ("Task launch for ", r"Task launch for \S+ failed on node (?<host>[^\s:]+): (?<what>.*)"),
          ("was unable to reliably start", "(?<what>unable to reliably start one or more daemons)"),
          ("daemon has unexpectedly failed", "(?<what>daemon has unexpectedly failed after launch)"),
          ("pyxis: container start failed", "(?<what>container start failed)")]),
    fault(Reason, "port-taken", "The port on which the ranks meet is taken.",
        "Choose another MASTER_PORT, such as one made from the job's id, or end the process left from an earlier run.",
        &[("ddress already in use", "The server socket has failed|RuntimeError|DistNetworkError")]),
    fault(Reason, "no-interface", "The network interface that was asked for does not exist on the host.",
        "Set NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME to an interface that every host has.",
        &[("interface found", "(?:Bootstrap|NET/Socket) ?: [Nn]o "), ("Unable to find address for", "")]),
    fault(Reason, "nccl-versions", "Ranks use different versions of NCCL.", "Use one environment on every host.",
        &[("Mismatched NCCL version", "")]),
    symptoms::MISMATCH,

    // The scheduler.
    TIME_LIMIT,
    fault(Scheduler, "preempted", "The job was preempted.",
        "Go on from the last checkpoint. --requeue does that by itself, and a partition without preemption avoids it.",
        &[("DUE TO PREEMPTION", ""), ("TERM_PREEMPT", "")]),
    fault(Scheduler, "requeued", "The job was ended to be queued again.", "It starts again by itself; sacct -D says why.",
        &[("DUE TO JOB REQUEUE", "")]),
];
