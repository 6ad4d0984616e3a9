//! `hpcx warpsum`.

use serde_json::json;

use crate::support::{Run, Scratch, hpcx, run};

fn sum_of(text: &str, flags: &str) -> String {
    hpcx(["warpsum", "-"]).args(flags.split_whitespace()).ran_with(text).ok().to_owned()
}

fn sums_text(device: &str) {
    let flags = format!("--device {device}");
    assert_eq!(sum_of("1\n2\n-4\n", &flags), "-1\n");
    assert_eq!(sum_of("", &flags), "0\n");
    assert_eq!(sum_of("0.1\n0.2\n", &flags), "0.30000000000000004\n");
    assert_eq!(sum_of(&"18446744073709551615\n".repeat(2), &flags), "36893488147419103230\n");
    assert_eq!(sum_of(&"2\n".repeat(65), &format!("{flags} --per-warp")), "64\n64\n2\n");
}

#[test]
fn sums_text_exactly() {
    sums_text("cpu");
}

#[test]
fn json_keeps_wide_sums_and_spells_nan() {
    assert!(sum_of(&"9223372036854775807\n".repeat(4), "--json").contains(r#""sum":36893488147419103228"#));
    let report = hpcx(["warpsum", "-", "--json"]).ran_with("1.5\ninf\n-inf\n").json();
    assert_eq!((&report["schema"], &report["result"]["sum"]), (&json!(1), &json!("NaN")));
}

#[test]
fn sums_a_column_into_a_file() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "node,seconds\na,5\nb,7\n");
    assert_eq!(scratch.run("warpsum jobs.csv --column seconds -o sum.npy").ok(), "");
    assert_eq!(scratch.run("warpsum sum.npy").ok(), "12\n");
    scratch.run("warpsum jobs.csv --n 5").fails(2, "cannot be used with");
}

#[test]
fn a_benchmark_is_seeded_and_the_same_at_any_thread_count() {
    let sum = |flags: &str| {
        run(&format!("warpsum --n 200001 --dtype f64 --device cpu --trials 1 --json {flags}")).json()["result"]["sum"]
            .clone()
    };
    assert_eq!(sum("--threads 1"), sum("--threads 5"));
    assert_ne!(sum("--seed 1"), sum("--seed 2"));
}

#[test]
fn a_sweep_reports_each_size_in_each_format() {
    let line = "warpsum --n 0,1K,1e4 --device cpu --trials 2 --per-warp";
    let report = run(&format!("{line} --json")).json();
    let last = &report["measurements"][2];
    assert_eq!([&last["items"], &last["samples"], &last["verified"]], [&json!(10_000), &json!(2), &json!(true)]);
    assert_eq!(run(&format!("{line} --format csv")).ok().lines().count(), 4);
    assert!(run(line).ok().contains('█'));
}

#[test]
fn only_auto_falls_back_to_the_cpu() {
    let hidden = |device| hpcx(["warpsum", "--n", "1K", "--device", device]).env("CUDA_VISIBLE_DEVICES", "").ran();
    hidden("auto").fails(0, "running on the CPU");
    assert_eq!(hidden("gpu").exits(3), "");
}

#[test]
fn what_cannot_fit_is_refused() {
    run("warpsum --n 1e18 --device cpu").fails(2, "needs 4000000000000000000 bytes");
}

#[test]
fn a_timeout_names_the_phase() {
    let (reader, _writer) = std::io::pipe().unwrap();
    hpcx(["warpsum", "-", "--timeout", "500ms"]).stdin(reader).ran().fails(124, "while reading");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_sums_text_and_matches_the_cpu() {
    sums_text("gpu");
    let sum = |device| run(&format!("warpsum --n 99999 --dtype f32 --trials 1 --json --device {device}")).json();
    assert_eq!(sum("gpu")["result"], sum("cpu")["result"]);
    run("warpsum --n 1e15 --device gpu").fails(2, "on gpu:0");
}

#[test]
#[ignore = "needs a GPU, with 20 GiB of its memory and of the host's"]
fn gpu_huge_lengths_pass_32_bits() {
    for flags in ["--dtype u32", "--dtype f32", "--per-warp"] {
        let report = run(&format!("warpsum --n 4294967329 --device gpu --trials 1 --json {flags}")).json();
        assert_eq!(report["measurements"][0]["items"], (1u64 << 32) + 33);
    }
}
