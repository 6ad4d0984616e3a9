use super::nccl::node;
use super::{BRIEF, ENDLESS, OPERATIONS, assert_sweep, only_error};
use crate::bcast::mpi::{MPICH, OPEN_MPI, faulty, launch, with_fault};
use crate::support::{Run, Scratch};

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn each_library_runs_each_collective() {
    for (launcher, dtype) in [(OPEN_MPI, "f32"), (MPICH, "i32")] {
        for operation in OPERATIONS {
            let line = format!("collective {} --dtype {dtype} --root 1 --device cpu {BRIEF} --json", operation.0);
            assert_sweep(&launch(&Scratch::new(), launcher, 3, &line).ran().json(), operation, "mpi");
            // With a CPU for each rank, the blocking calls are used.
            launch(&Scratch::new(), launcher, 2, &line.replace(dtype, if dtype == "f32" { "i32" } else { "f32" }))
                .ran()
                .ok();
        }
    }
}

#[test]
#[ignore = "needs MPICH and a C compiler"]
fn each_fault_is_named_once_with_its_rank() {
    for (fault, status, words) in [
        ("corrupt", 1, "an allreduce of 4096 bytes gave a wrong result at byte offset 4092"),
        ("fail", 2, "reduce failed"),
        ("hang", 2, "did not arrive (alive, but stuck)"),
    ] {
        let ran = with_fault(&Scratch::new(), fault, 3, &format!("{ENDLESS} --stall 5s"));
        let error = only_error(&ran.stderr);
        assert!(error.contains(words) && error.contains("rank 2 on "), "{ran:?}");
        // Hydra mixes in the signal with which it ends the other ranks.
        assert!(ran.code == Some(status) || status == 2 && ran.code != Some(0), "{ran:?}");
    }
}

#[test]
#[ignore = "needs MPICH, python3 and a C++ compiler"]
fn device_buffers_need_a_library_that_says_that_it_takes_them() {
    let (scratch, line) = (Scratch::new(), format!("collective allreduce --over mpi --device gpu {BRIEF} --json"));
    let ran = launch(&scratch, MPICH, 3, &line).envs(node()).ran();
    ran.fails(3, "CUDA-aware");
    only_error(&ran.stderr);

    let report = faulty(&scratch, MPICH, "take-gpu-memory", 3, &line).envs(node()).ran().json();
    assert_sweep(&report, OPERATIONS[0], "mpi");
    assert!(report["result"]["gpu"].is_string(), "{report}");
}
