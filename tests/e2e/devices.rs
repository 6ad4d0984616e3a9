//! `hpcx devices`.

use std::process::Command;

use crate::support::{Run, Scratch, hpcx, run};

#[test]
fn lists_the_cpu_and_says_why_there_is_no_gpu() {
    let hidden = |args: &[&str]| hpcx(args).env("CUDA_VISIBLE_DEVICES", "").ran();
    let result = &hidden(&["devices", "--json", "--threads", "3"]).json()["result"];
    assert_eq!(result["cpu"]["threads"], 3);
    assert_eq!(result["gpus"].as_array().unwrap().len(), 0);
    assert!(hidden(&["devices"]).ok().contains(result["no_gpu"].as_str().unwrap()));
    hidden(&["devices", "--device", "gpu"]).exits(3);
}

#[test]
#[ignore = "needs a C compiler"]
fn the_toolkits_stub_is_passed_over_and_an_unknown_code_is_shown() {
    let scratch = Scratch::new();
    for (library, code) in [("stubs/libcuda.so", 34), ("driver/libcuda.so.1", 54321)] {
        let source = scratch.write(&format!("{library}.c"), format!("int cuInit(int flags) {{ return {code}; }}"));
        Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([scratch.dir().join(library), source]).ran().ok();
    }
    for folders in ["driver:stubs", "stubs:driver"] {
        scratch.command("warpsum --device gpu").env("LD_LIBRARY_PATH", folders).ran().fails(2, "CUDA error 54321");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_is_described() {
    let gpu = &run("devices --json").json()["result"]["gpus"][0];
    assert_eq!(gpu["uuid"].as_str().unwrap().len(), 40);
    assert!(gpu["pci_address"].as_str().unwrap().ends_with(".0"));
    assert!(gpu["peak_gb_per_s"].as_f64().unwrap() > 1.0);
    run("devices --device gpu:99").fails(3, "there is no gpu:99");
}
