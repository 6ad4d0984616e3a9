//! `hpcx bandwidth`.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, hpcx, run};

/// Each measurement's name, kind of host memory, items and bytes.
fn rows(report: &Value) -> Vec<String> {
    let row = |m: &Value| {
        let (name, memory) = (m["name"].as_str().unwrap(), m["params"]["memory"].as_str().unwrap_or("-"));
        format!("{name} {memory} {} {}", m["items"], m["bytes"])
    };
    report["measurements"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn without_a_gpu_it_measures_the_host_and_says_what_it_skipped() {
    let hidden = |line: &str| hpcx(line.split(' ')).env("CUDA_VISIBLE_DEVICES", "").ran();
    let ran = hidden("bandwidth --sizes 1M --trials 2 --json");
    ran.fails(0, "skipped the GPUs: ");
    let expected = ["host-read - 1048576 1048576", "host-write - 1048576 1048576", "host-copy - 1048576 2097152"];
    assert_eq!(rows(&ran.json()), expected);
    assert_eq!(ran.json()["result"]["skipped"].as_array().unwrap().len(), 1);
    assert_eq!(hidden("bandwidth --device gpu").exits(3), "");
    hidden("bandwidth --only link").fails(3, "nothing to measure");
}

#[test]
fn a_sweep_rounds_up_to_words_and_draws() {
    let scratch = Scratch::new();
    let report = scratch.run("bandwidth --device cpu --sizes 0:16 --trials 1 --json --plot host.svg").json();
    assert_eq!(rows(&report)[..3], ["host-read - 8 8", "host-read - 16 16", "host-write - 8 8"]);
    assert!(String::from_utf8(scratch.read("host.svg")).unwrap().contains("host-copy"));
    assert!(run("bandwidth --device cpu --sizes 1K:2K --trials 1").ok().contains('█'));
}

#[test]
fn what_cannot_be_measured_is_refused_at_once() {
    run("bandwidth --device cpu --sizes 1:18446744073709551615").fails(2, "of host memory");
    run("bandwidth --device cpu --sizes 18446744073709551615").fails(2, "of host memory");
    run("bandwidth --device cpu --only peer").fails(2, "nothing to measure");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_paths_are_all_measured() {
    let report = run("bandwidth --device gpu:0 --sizes 100008 --trials 2 --json").json();
    let expected = [
        "device-read - 100008 100008",
        "device-write - 100008 100008",
        "device-copy - 100008 200016",
        "host-to-device pinned 100008 100008",
        "device-to-host pinned 100008 100008",
        "both-ways pinned 100008 200016",
        "host-to-device pageable 100008 100008",
        "device-to-host pageable 100008 100008",
    ];
    assert_eq!(rows(&report), expected);
    assert_eq!(report["result"]["skipped"], json!(["peer copies: they need two GPUs"]));
    run("bandwidth --device gpu --sizes 1e15").fails(2, "on gpu:0");
}

#[cfg(target_arch = "x86_64")]
mod on_the_stand_in {
    use super::*;
    use crate::standin::command;

    #[test]
    #[ignore = "needs python3, to build the stand-in driver"]
    fn peers_form_a_matrix() {
        let line = "bandwidth --only peer --sizes 8000 --trials 1";
        let report = command("GPUS=3 ELAPSED_US=2", &format!("{line} --json")).ran().json();
        let peers = report["result"]["peers"].as_array().unwrap();
        assert_eq!((peers.len(), rows(&report).len()), (6, 6));
        assert_eq!(peers[0], json!({"from": 0, "to": 1, "direct": true, "gb_per_s": 4.0}));
        let table = command("GPUS=3 ELAPSED_US=2", line).ran();
        assert!(table.ok().lines().last().unwrap().split_whitespace().eq(["gpu:2", "4.00*", "4.00*"]), "{table:?}");
    }

    #[test]
    #[ignore = "needs python3, to build the stand-in driver"]
    fn damaged_bytes_give_no_figure() {
        for (fault, path) in [("wrong", "device"), ("wrong", "link"), ("lossy", "peer")] {
            let line = format!("bandwidth --only {path} --sizes 1M --trials 1");
            let ran = command(&format!("GPUS=2 FAULT={fault} FAULT_GPU=1"), &line).ran();
            ran.fails(1, "wrong result");
            assert!(ran.stdout.is_empty() && ran.stderr.contains("gpu:1"), "{ran:?}");
        }
    }
}
