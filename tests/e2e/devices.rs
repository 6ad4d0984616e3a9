//! `hpcx devices`.

use crate::support::{Run, hpcx, run};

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
#[ignore = "needs a GPU"]
fn gpu_is_described() {
    let gpu = &run("devices --json").json()["result"]["gpus"][0];
    assert_eq!(gpu["uuid"].as_str().unwrap().len(), 40);
    assert!(gpu["pci_address"].as_str().unwrap().ends_with(".0"));
    assert!(gpu["peak_gb_per_s"].as_f64().unwrap() > 1.0);
    run("devices --device gpu:99").fails(3, "there is no gpu:99");
}
