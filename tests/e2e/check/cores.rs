//! Faults planted in one unit of one of the stand-in's multiprocessors, and GPUs that lag behind their siblings.

use super::Node;
use super::faults::check;

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_wrong_bit_names_its_multiprocessor_and_its_unit_alone() {
    check("CAPABILITY=80", "--only cores", 0).has("cores", "pass", "all 4 SMs are right on 13 kinds of work");
    let units = [
        ("bf16", "bf16 products"),
        ("f16", "f16 products"),
        ("tf32", "tf32 products"),
        ("i8", "i8 products"),
        ("f64", "f64 products"),
        ("integer", "integer results"),
        ("float", "f32 results"),
        ("double", "f64 results"),
        ("half", "f16 results"),
        ("special", "special functions"),
        ("shuffle", "shuffles"),
        ("shared", "words of shared memory"),
        ("atomic", "atomics"),
    ];
    for (sm, (unit, results)) in (0..4).cycle().zip(units) {
        let report = check(&format!("CAPABILITY=80 SM={sm} SM_FAULT={unit}"), "--only cores", 1);
        assert_eq!(report.reason(), format!("FAIL: gpu:0 cores: SM {sm} gives wrong {results}"));
    }
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_multiprocessor_that_is_slow_or_not_reached_is_no_pass() {
    check("SM=2 SM_FAULT=slow", "--only cores", 1).has("cores", "fail", "SM 2 takes 2.00 times as long");
    check("SM=2 SM_FAULT=unreached", "--only cores", 0).has("cores", "warn", "only 3 of 4 SMs");
    check("SM=2 SM_FAULT=slow NVML_PROCESSES=2", "--only cores", 0).has("cores", "pass", "");
    check("SM=2 SM_FAULT=f16 NVML_PROCESSES=2", "--only cores", 1).has("cores", "fail", "SM 2 gives wrong");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn tensor_speed_is_verified_and_held_to_the_peak() {
    // At the stand-in's 1 MHz, the work would take 4096 µs at the peak of Volta and 2048 µs at that of Ampere.
    check("ELAPSED_US=5120", "--only tensor", 0).has("tensor", "pass", "80% of the tensor cores' peak (f16)");
    check("ELAPSED_US=20480 CAPABILITY=80", "--only tensor", 1).has(
        "tensor",
        "fail",
        "10% of the tensor cores' peak (bf16)",
    );
    let wrong = check("ELAPSED_US=5120 SM=1 SM_FAULT=f16", "--only tensor", 1);
    assert!(wrong.has("tensor", "fail", "SM 1 gives wrong f16 products").0["measurements"][0].is_null());
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_burn_tests_every_unit_while_hot() {
    check("", "--only burn --burn 1ms", 0).has("burn", "pass", "it drew 690 of 700 W; the clock stayed at 1000 MHz");
    check("SM=3 SM_FAULT=f16", "--only burn --burn 1ms", 1).has(
        "burn",
        "fail",
        "SM 3 gives wrong f16 products under load",
    );
    check("SM=3 SM_FAULT=double", "--only burn --burn 1ms", 1).has("burn", "fail", "SM 3 gives wrong f64 results");
    check("NVML_THROTTLE=0x80", "--only burn --burn 500ms", 1).has("burn", "fail", "power brake");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn each_gpu_copies_to_the_next_that_is_idle() {
    let only = "--only peer-copy";
    check("GPUS=3 ELAPSED_US=100", only, 0).has("gpu:0 peer-copy", "pass", "to gpu:1 directly").has(
        "gpu:2 peer-copy",
        "pass",
        "to gpu:0 through the host",
    );
    check("GPUS=3 ELAPSED_US=100 FAULT=lossy FAULT_GPU=1", only, 1)
        .has("gpu:1 peer-copy", "fail", "copying to gpu:2: wrong result")
        .has("gpu:0 peer-copy", "pass", "");
    check("GPUS=3 ELAPSED_US=100 NVML_PROCESSES=1 FAULT_GPU=1", only, 0)
        .has("gpu:0 peer-copy", "pass", "to gpu:2")
        .has("gpu:1 peer-copy", "skip", "busy");
    check("", only, 3).has("peer-copy", "skip", "no other GPU");
}

#[test]
#[ignore = "needs python3, to build the stand-in driver"]
fn a_gpu_that_lags_behind_its_siblings_is_named() {
    let (node, flags) = (Node::new(), "--only device-bandwidth,peer-copy");
    node.gpus("GPUS=3 ELAPSED_US=100 SLOW_US=200 FAULT_GPU=1", flags, 1)
        .has("gpu:1 device-bandwidth", "fail", "at 50% of the other GPUs' speed")
        .has("gpu:1 peer-copy", "fail", "at 50% of the other GPUs' speed; to gpu:2")
        .has("gpu:0 device-bandwidth", "pass", "");
    node.gpus("GPUS=2 ELAPSED_US=100 SLOW_US=120 FAULT_GPU=0", flags, 0).has("gpu:0 device-bandwidth", "warn", "83%");
    node.gpus("GPUS=3 ELAPSED_US=100 SLOW_US=900 FAULT_GPU=1 NAME=A100-PCIE", "--only peer-copy", 0);
}
