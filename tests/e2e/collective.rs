//! `hpcx collective`.

mod mpi;
pub mod nccl;
mod slurm;

use serde_json::Value;

use crate::support::{Ran, Run, Scratch, hpcx};

/// Each with the share of its size that crosses a link among three ranks.
const OPERATIONS: [(&str, f64); 6] = [
    ("allreduce", 4.0 / 3.0),
    ("allgather", 2.0 / 3.0),
    ("reduce-scatter", 2.0 / 3.0),
    ("alltoall", 2.0 / 3.0),
    ("broadcast", 1.0),
    ("sendrecv", 1.0),
];
const BRIEF: &str = "--sizes 8:16K --iterations 2 --warmup 0";
/// Long enough to be interrupted.
const ENDLESS: &str = "collective allreduce --size 4K --iterations 1e7";

fn without_gpus(line: &str) -> Ran {
    hpcx(["collective"]).args(line.split(' ')).env("CUDA_VISIBLE_DEVICES", "").ran()
}

/// Checks the report of three ranks on a [`BRIEF`] sweep.
#[track_caller]
fn assert_sweep(report: &Value, (operation, bus_factor): (&str, f64), backend: &str) {
    let result = &report["result"];
    assert_eq!((&result["operation"], &result["backend"]), (&operation.into(), &backend.into()));
    assert_eq!(result["hosts"].as_array().unwrap().len(), 3);
    let sizes = result["sizes"].as_array().unwrap();
    assert_eq!(sizes.last().unwrap()["bytes"], if bus_factor < 1.0 { 16368 } else { 16384 });
    for size in sizes {
        let [bytes, median_us, bus] = ["bytes", "median_us", "bus_gb_per_s"].map(|name| size[name].as_f64().unwrap());
        assert!((bus / (bytes / median_us / 1e3 * bus_factor) - 1.0).abs() < 1e-9 && size["samples"] == 2, "{size}");
    }
    assert_eq!(report["measurements"].as_array().unwrap().len(), sizes.len());
}

/// The one error that all the ranks have printed between them.
#[track_caller]
fn only_error(stderr: &str) -> &str {
    let errors: Vec<_> = stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    assert_eq!(errors.len(), 1, "{stderr}");
    errors[0]
}

#[test]
fn built_in_ranks_run_each_collective() {
    for operation in OPERATIONS {
        let line = format!("{} --np 3 --root 2 {BRIEF} --json", operation.0);
        assert_sweep(&without_gpus(&line).json(), operation, "builtin");
    }
}

#[test]
fn it_says_what_it_chose_and_why() {
    let scratch = Scratch::new();
    let mut command = scratch.command("collective allreduce --dtype i32 --sizes 0:8 --iterations 1 --plot sweep.svg");
    let ran = command.env("CUDA_VISIBLE_DEVICES", "").ran();
    assert!(ran.ok().starts_with("allreduce of i32: 2 ranks on 1 host over shared memory\n"), "{ran:?}");
    assert!(ran.stderr.contains("using shared memory, and not NCCL: "), "{ran:?}");
    assert!(String::from_utf8(scratch.read("sweep.svg")).unwrap().contains("hpcx collective allreduce on "));
}

#[test]
fn a_run_below_what_is_expected_is_a_no_with_its_figures() {
    without_gpus("allgather --size 64K --iterations 3 --expect 1e-9").ok();
    let ran = without_gpus("allgather --size 64K --iterations 3 --expect 1e6 --format csv");
    ran.fails(1, "below the expected 1000000");
    assert!(ran.stdout.contains("bus_gb_per_s,osu_avg_us\n65536,3,"), "{ran:?}");
}

#[test]
fn impossible_jobs_are_refused() {
    for (line, status, words) in [
        ("alltoall --np 4 --size 8", 2, "needs at least 16 bytes"),
        ("broadcast --root 2", 2, "the ranks are 0 to 1"),
        ("allreduce --size 18446744073709551615", 2, "of host memory"),
        ("allreduce --over builtin --dtype bf16", 2, "only NCCL takes bf16"),
        ("allreduce --over builtin --device gpu", 2, "use no GPU"),
        ("allreduce --over mpi --np 2", 2, "mpirun or srun"),
        ("allreduce --expect nan", 2, "GB/s as a number"),
        ("allreduce --rendezvous 127.0.0.1:1", 2, "--rank R --ranks N"),
        ("allreduce --rendezvous 127.0.0.1:1 --rank 2 --ranks 2", 2, "no rank 2"),
        ("allreduce --rendezvous 127.0.0.1:1 --over builtin", 2, "only NCCL's ranks"),
        ("allreduce --nccl-lib /no/such/libnccl.so", 3, "/no/such/libnccl.so: cannot open"),
        ("allreduce --nccl-lib libm.so.6", 3, "ncclGetVersion"),
        ("allreduce --mpi-lib /no/such/libmpi.so", 3, "cannot load an MPI library"),
        ("allreduce --over nccl", 3, "error: "),
    ] {
        without_gpus(line).fails(status, words);
    }
    let mut launched = hpcx("collective allreduce --over builtin".split(' '));
    launched.env("PMI_SIZE", "4").ran().fails(2, "already started 4");
}

#[test]
#[ignore = "needs a GPU and NCCL"]
fn gpu_huge_nccl_ranks_share_one_card() {
    let real = |line: String| hpcx(["collective"]).args(line.split(' ')).ran().json();
    for operation in OPERATIONS {
        assert_sweep(&real(format!("{} --over nccl --np 3 --root 1 {BRIEF} --json", operation.0)), operation, "nccl");
    }
    for (ranks, dtype) in [(1, "f32"), (2, "i32"), (4, "bf16")] {
        let report =
            real(format!("allreduce --over nccl --np {ranks} --dtype {dtype} --size 70M --iterations 1 --json"));
        assert_eq!(report["result"]["ranks"], ranks);
    }
}
