use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Cluster, Run, Scratch, hpcx};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/joblog");

fn result(command: &mut Command, code: i32) -> Value {
    serde_json::from_str::<Value>(command.ran().exits(code)).unwrap()["result"].take()
}

#[test]
fn a_directory_is_one_job() {
    let scratch = Scratch::new();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"step 1 loss 2\nRuntimeError: CUDA error: unspecified launch failure\n").unwrap();
    scratch.write("job/rank0.log", "RuntimeError: Connection closed by peer [10.0.0.2]:4242\n");
    scratch.write("job/rank1.log.gz", packed.finish().unwrap());
    scratch.write("job/slurm.out", "srun: error: n2: task 1: Exited with exit code 1\n");
    scratch.write("job/n2/dmesg", "[  512.000001] NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n");
    scratch.write("job/train.py", "raise RuntimeError('uncorrectable ECC error')\n");
    scratch.write("job/core", b"\x7fELF\x02\x01\x01\0\0\x03\x04");

    let found = result(&mut scratch.command("joblog --json job job/rank0.log"), 1);
    let summary = ["outcome", "kind", "certain", "rank", "host", "drain", "victims"].map(|field| &found[field]);
    assert_eq!(json!(summary), json!(["failed", "gpu-xid", true, 1, "n2", true, 1]));
    let error =
        json!({"file": "job/rank1.log.gz", "line": 2, "text": "RuntimeError: CUDA error: unspecified launch failure"});
    assert_eq!(found["evidence"][1], error);
    assert_eq!(found["notes"], json!(["Not text, and not read: job/core."]));
    assert!(scratch.run("joblog job").exits(1).contains("\nfile      job/n2/dmesg\nevidence  line 1: "));
    assert!(scratch.run("joblog job --format csv").exits(1).contains("\nhost,,n2\n"));
}

#[test]
fn a_healthy_job_has_no_failure() {
    assert_eq!(hpcx(["joblog", "-"]).ran_with("step 1 error 0.5\n").ok(), "outcome  no failure found\n");
}

#[test]
fn what_cannot_be_read_is_no_pass() {
    let scratch = Scratch::new();
    scratch.write("empty", "\n");
    scratch.write("none/train.py", "pass\n");
    scratch.write("program", b"\x7fELF\x02\x01\x01\0\0\x03\x04");
    scratch.write("cut/log.gz", b"\x1f\x8b\x08\0\0");
    for (path, words) in [
        ("missing", "No such file"),
        ("empty", "no text"),
        ("none", "no text"),
        ("program", "not text"),
        ("cut", "cut off"),
    ] {
        scratch.run(&format!("joblog {path}")).fails(2, words);
    }
}

/// The kind, rank and host that the output of `script` on the cluster's controller gives.
fn diagnose(cluster: &Cluster, script: &str) -> (Value, String) {
    cluster.shell(0, &format!("{script} >job.out 2>&1")).ran();
    let ran = cluster.on(0, "hpcx joblog --json job.out").output().unwrap();
    let found = &serde_json::from_slice::<Value>(&ran.stdout).unwrap()["result"];
    (
        json!([found["kind"], found["rank"], found["host"]]),
        std::fs::read_to_string(cluster.dir().join("job.out")).unwrap(),
    )
}

#[test]
#[ignore = "needs root, Slurm and Open MPI"]
fn a_fault_planted_in_an_mpi_job_is_found() {
    let cluster = Cluster::up(2);
    cluster.on(0, &format!("cc -fPIC {PROGRAMS}/solver.c -o solver -l:libmpi.so.40")).ran().ok();
    let srun = "srun -N2 -n4 --mpi=pmix --label --kill-on-bad-exit";
    let mpirun = "salloc -N2 -n4 mpirun.openmpi --allow-run-as-root -H n1:2,n2:2 --bind-to none";
    for (launcher, fault, expected) in [
        (srun, "none", json!([null, null, null])),
        (srun, "abort", json!(["mpi-abort", 3, "n2"])),
        (srun, "assert", json!(["assertion", 3, "n2"])),
        (mpirun, "segfault", json!(["signal", 3, "n2"])),
        (mpirun, "kill", json!(["killed", 3, "n2"])),
    ] {
        let (found, log) = diagnose(&cluster, &format!("OMPI_MCA_mpi_yield_when_idle=1 {launcher} ./solver {fault} 3"));
        assert_eq!(found, expected, "{log}");
    }
}

/// Real output of `train.py`: with gloo on two hosts under srun, and with NCCL on one GPU.
#[test]
fn a_fault_planted_under_torchrun_is_found() {
    for (log, expected) in [
        ("gloo-exception", json!(["exception", 3, "n2", 3])),
        ("gloo-segfault", json!(["signal", 3, "n2", 3])),
        ("gloo-hang", json!(["hang", 3, "n2", 3])),
        ("nccl-hang", json!(["hang", 1, null, 2])),
        ("nccl-mismatch", json!(["mismatched-collectives", 1, null, 2])),
        ("nccl-memory", json!(["gpu-oom", 1, null, 1])),
    ] {
        let found = result(&mut hpcx(["joblog", "--json", &format!("{PROGRAMS}/{log}.log.gz")]), 1);
        assert_eq!(json!([found["kind"], found["rank"], found["host"], found["victims"]]), expected, "{log}");
    }
}
