//! A line for each row of the table.

use super::*;

#[test]
fn each_error_of_a_rank_has_its_diagnosis() {
    for (exception, expected) in [
        ("RuntimeError: CUDA error: uncorrectable ECC error encountered", "gpu-ecc 3 n2 drain"),
        ("RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution", "nvlink 3 n2 drain"),
        ("pynvml.NVMLError_GpuIsLost: GPU is lost", "gpu-lost 3 n2 drain"),
        ("RuntimeError: Error 802: system not yet initialized", "fabric-manager 3 n2 drain"),
        (
            "RuntimeError: Error 803: system has unsupported display driver / cuda driver combination",
            "driver-libraries 3 n2",
        ),
        ("RuntimeError: The NVIDIA driver on your system is too old (found version 11040).", "driver-too-old 3 n2"),
        ("RuntimeError: CUDA error: no kernel image is available for execution on the device", "no-kernel-image 3 n2"),
        ("RuntimeError: CUDA error: invalid device ordinal", "gpu-assignment 3 n2"),
        ("RuntimeError: No CUDA GPUs are available", "no-gpu 3 n2"),
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.", "gpu-oom 3 n2"),
        ("RuntimeError: CUDA error: device-side assert triggered", "gpu-assert 3 n2"),
        ("torch.AcceleratorError: CUDA error: an illegal memory access was encountered", "gpu-bad-address 3 n2"),
        ("RuntimeError: CUDA error: unspecified launch failure", "gpu-error 3 n2 ?"),
        ("RuntimeError: unable to write to file </torch_1_2_0>: No space left on device (28)", "shared-memory 3 n2"),
        ("torch.cuda.OutOfMemoryError: Allocation on device", "gpu-oom 3 n2"),
        ("jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Failed to allocate request", "gpu-oom 3 n2"),
        ("RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED", "gpu-error 3 n2 ?"),
        ("RuntimeError: [enforce fail at inline_container.cc:603] . unexpected pos 704 vs 598", "disk-full 3 n2"),
        ("OSError: [Errno 107] Transport endpoint is not connected: '/s3/a'", "file-system 3 n2"),
        ("MemoryError", "host-allocation 3 n2"),
        ("OSError: [Errno 122] Disk quota exceeded", "disk-full 3 n2"),
        ("OSError: [Errno 116] Stale file handle: 'a'", "stale-handle 3 n2"),
        ("OSError: [Errno 5] Input/output error", "file-system 3 n2"),
        ("OSError: [Errno 24] Too many open files", "open-files 3 n2"),
        ("ImportError: libcudnn.so.9: cannot open shared object file: No such file", "missing-library 3 n2"),
        (
            "torch.distributed.DistNetworkError: The server socket has failed to listen: address already in use",
            "port-taken 3 n2",
        ),
        ("ConnectionResetError: [Errno 104] Connection reset by peer", "exception 3 n2"),
        ("RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.", "killed 3 n2"),
        ("AssertionError", "exception 3 n2"),
    ] {
        assert_is(&(start() + &loses_peer(0) + &raises(3, exception) + &loses_peer(5)), expected);
    }
}

#[test]
fn each_warning_of_nccl_has_its_diagnosis() {
    for (warning, expected) in [
        ("Cuda failure 2 'out of memory'", "gpu-oom 3 n2"),
        ("nvmlInit_v2() failed: Driver/library version mismatch", "driver-mismatch 3 n2 drain"),
        (
            "Error: failed to extend /dev/shm/nccl-a to 9 bytes, error: No space left on device (28)",
            "shared-memory 3 n2",
        ),
        ("Error while creating shared memory segment nccl-shm-recv-1 (size 9)", "shared-memory 3 n2"),
        ("Call to ibv_reg_mr failed", "locked-memory 3 n2"),
        ("Call to ibv_create_cq failed with error Cannot allocate memory", "locked-memory 3 n2"),
        ("Call to ibv_reg_mr_iova2 failed with error Bad address", "gpu-direct 3 n2"),
        ("Bootstrap : no socket interface found", "no-interface 3 n2"),
        ("Mismatched NCCL version detected : rank 0 version 22105 rank 3 version 22703", "nccl-versions 3 n2"),
        ("NET/IB : mlx5_0:1 Got async event : port error", "ib-port-down 3 n2 drain"),
        ("Call to ibv_modify_qp failed with 110 Connection timed out", "ib-connect - -"),
    ] {
        let error = raises(3, "torch.distributed.DistBackendError: NCCL error in: a.cpp:1, unhandled system error");
        assert_is(&(start() + &nccl(3, &format!("a.cc:1 NCCL WARN {warning}")) + &error + &torchrun(3, 1)), expected);
    }
}

#[test]
fn each_report_of_a_launcher_has_its_diagnosis() {
    let hydra = |rank, how| format!("=   RANK {rank} PID 1{rank} RUNNING AT n{rank}\n=   KILLED BY SIGNAL: {how}\n");
    for (log, expected) in [
        (
            "mpirun noticed that process rank 3 with PID 0 on node n2 exited on signal 11 (Segmentation fault).",
            "signal 3 n2",
        ),
        ("prterun noticed that process rank 3 with PID 7 on node n2 exited on\nsignal 9 (Killed).", "killed 3 n2"),
        (&(hydra(1, "9 (Killed)") + &hydra(2, "7 (Bus error)")), "signal 2 n2"),
        (
            "Abort(7) on node 3 (rank 3 in comm 0): application called MPI_Abort(MPI_COMM_WORLD, 7) - process 3",
            "mpi-abort 3 -",
        ),
        (
            "[n2:12180] *** An error occurred in MPI_Send\n[n2:12180] *** reported by process [67764225,3]",
            "mpi-error 3 n2",
        ),
        ("3: a.out: a.c:3: f: Assertion `n > 0' failed.\nsrun: error: n2: task 3: Aborted", "assertion 3 n2"),
        (
            "srun: error: n2: task 3: Segmentation fault (core dumped)\nsrun: error: n1: tasks 0-2: Terminated",
            "signal 3 n2",
        ),
        (
            "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.\nsrun: error: n2: task 3: Out Of Memory",
            "host-oom 3 n2",
        ),
        ("job.sh: line 9:  4711 Killed                  python train.py", "killed - -"),
        ("starting\nKilled", "killed - -"),
        ("job.sh: line 9: torchrun: command not found", "missing-command - -"),
        ("slurmstepd-n3: error: execve(): ./solver: No such file or directory", "missing-program - n3"),
        ("srun: error: Unable to create step for job 7: More processors requested than permitted", "not-started - -"),
        (
            &raises(0, "torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients."),
            "rendezvous - -",
        ),
    ] {
        assert_is(log, expected);
    }
}

#[test]
fn an_abort_comes_with_the_programs_own_message() {
    let log = "ERROR: negative density\n--------\nMPI_ABORT was invoked on rank 3 in communicator MPI_COMM_WORLD\n\
               NOTE: invoking MPI_ABORT causes Open MPI to kill all MPI processes.\n";
    let lines: Vec<_> = explain_files(&[("log", log)]).evidence.iter().map(|evidence| evidence.line).collect();
    assert_eq!(lines, [1, 3]);
}

#[test]
fn a_fault_that_every_host_has_drains_none() {
    let error = |rank| raises(rank, "RuntimeError: Error 802: system not yet initialized");
    assert_is(&(start() + &error(0) + &error(2)), "fabric-manager - -");
}
