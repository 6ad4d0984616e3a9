//! `hpcx synctest`.

use std::process::Command;

use serde_json::{Value, json};

use crate::bcast::mpi::{MPICH, OPEN_MPI, launch};
use crate::support::{Run, Scratch, eventually, hpcx, run};

fn names(report: &Value) -> Vec<&str> {
    let ordered = |m: &Value| ["median_us", "p99_us", "max_us"].map(|time| m[time].as_f64().unwrap()).is_sorted();
    let measurements = report["measurements"].as_array().unwrap();
    assert!(measurements.iter().all(|m| ordered(m) && m["verified"] == true), "{report}");
    measurements.iter().map(|m| m["name"].as_str().unwrap()).collect()
}

#[test]
fn without_a_gpu_it_times_threads_and_says_what_it_skipped() {
    let hidden = |line: &str| hpcx(line.split(' ')).env("CUDA_VISIBLE_DEVICES", "").ran();
    let ran = hidden("synctest --trials 20 --threads 3 --json");
    ran.fails(0, "skipped the GPUs: ");
    let report = ran.json();
    assert_eq!(names(&report), ["thread-barrier"; 2]);
    assert_eq!([&report["measurements"][1]["items"], &report["measurements"][1]["samples"]], [3, 20]);
    assert!(report["result"]["mpi"].is_null());
    assert!(hidden("synctest --trials 1").ok().contains("p99 µs"));
    assert_eq!(hidden("synctest --device gpu").exits(3), "");
    run("synctest --mpi-lib /no/such/libmpi.so").fails(3, "cannot load an MPI library");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_waits_are_all_timed() {
    let report = run("synctest --device gpu:0 --trials 50 --json").json();
    assert_eq!(names(&report), ["launch", "stream-sync", "event-sync", "graph-launch"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_miscounted_launch_gives_no_figure() {
    let ran = crate::standin::command("FAULT=wrong", "synctest --trials 5").ran();
    ran.fails(1, "kernels were launched, and the GPU counted");
    assert_eq!(ran.stdout, "");
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn each_rank_is_reported_once() {
    for launcher in [OPEN_MPI, MPICH] {
        let scratch = Scratch::new();
        let report = launch(&scratch, launcher, 3, "synctest --device cpu --trials 25 --json").ran().json();
        assert_eq!(names(&report), ["thread-barrier", "thread-barrier", "mpi-barrier"]);
        let ranks = report["result"]["mpi"]["ranks"].as_array().unwrap();
        assert_eq!(
            ranks.iter().map(|rank| json!([rank["rank"], rank["samples"]])).collect::<Value>(),
            json!([[0, 25], [1, 25], [2, 25]])
        );
        let csv = launch(&scratch, launcher, 2, "synctest --device cpu --trials 2 --format csv").ran();
        assert_eq!(csv.ok().matches("mpi-barrier,rank=").count(), 2);
    }
}

/// MPICH, with barriers that return at once. The number is its null request.
const LEAKY_BARRIER: &str = "
int MPI_Barrier(int world) { return 0; }
int MPI_Ibarrier(int world, int *request) { *request = 0x2c000000; return 0; }";

#[test]
#[ignore = "needs MPICH and a C compiler"]
fn a_barrier_that_does_not_hold_gives_no_figure() {
    let scratch = Scratch::new();
    let (source, library) = (scratch.write("leaky.c", LEAKY_BARRIER), scratch.dir().join("leaky.so"));
    let flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", "-l:libmpich.so.12", "-o"];
    Command::new("cc").args(flags).args([&library, &source]).ran().ok();
    // On a busy machine a rank may be so late by itself that it seems to have waited.
    eventually("the fault is caught", || {
        let ran = launch(&scratch, MPICH, 2, "synctest --device cpu --trials 5 --mpi-lib").arg(&library).ran();
        ran.code != Some(0) && ran.stderr.contains("passed MPI's barrier before") && !ran.stdout.contains("barrier")
    });
}

/// To its own clock, the second rank takes a thousand times as long over everything.
const FAST_CLOCK: &str = "
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *now) {
  int failed = syscall(SYS_clock_gettime, clock, now);
  const char *rank = getenv(\"PMI_RANK\");
  if (clock != CLOCK_MONOTONIC || !rank || *rank != '1') return failed;
  *now = (struct timespec){now->tv_sec * 1000 + now->tv_nsec / 1000000, now->tv_nsec % 1000000 * 1000};
  return failed;
}";

#[test]
#[ignore = "needs MPICH and a C compiler"]
fn a_straggler_is_named() {
    let scratch = Scratch::new();
    let (source, library) = (scratch.write("clock.c", FAST_CLOCK), scratch.dir().join("clock.so"));
    Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).ran().ok();
    let ran = launch(&scratch, MPICH, 2, "synctest --device cpu --trials 50 --json").env("LD_PRELOAD", library).ran();
    assert_eq!(ran.json()["result"]["mpi"]["stragglers"], json!([1]));
    assert!(ran.stderr.contains("rank 1 on ") && ran.stderr.contains("is a straggler"), "{ran:?}");
}
