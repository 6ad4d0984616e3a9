//! `hpcx reduce-by-key`.

use serde_json::json;

use crate::support::{Run, Scratch, hpcx, run};

fn reduced(text: &str, flags: &str) -> String {
    hpcx(["reduce-by-key", "-"]).args(flags.split_whitespace()).ran_with(text).ok().to_owned()
}

fn reduces_text(device: &str) {
    let reduced = |text: &str, flags: &str| reduced(text, &format!("{flags} --device {device}"));
    let table = "7 1\n7 4\n-2 5\n7 -3\n";
    assert_eq!(reduced(table, ""), "7\t5\n-2\t5\n7\t-3\n");
    assert_eq!(reduced(table, "--op mean"), "7\t2.5\n-2\t5.0\n7\t-3.0\n");
    assert_eq!(reduced(table, "--group"), "-2\t5\n7\t2\n");
    assert_eq!(reduced(table, "--group --op min"), "-2\t5\n7\t-3\n");
    assert_eq!(reduced("b\na\nb\n", "--group --op count"), "a\t1\nb\t2\n");
    assert_eq!(reduced("123.10,0.5\n123.1,2\n123.1,1e3\n", "--op max"), "123.10\t0.5\n123.1\t1000.0\n");
    assert_eq!(reduced(&"1 18446744073709551615\n".repeat(2), ""), "1\t36893488147419103230\n");
    assert_eq!(reduced("", "--group"), "");
}

#[test]
fn reduces_runs_and_groups() {
    reduces_text("cpu");
}

#[test]
fn names_the_result_after_the_operation() {
    let table = "job,node,seconds\n1,\"a,b\",5\n2,\"a,b\",7\n";
    assert_eq!(reduced(table, "--keys node --values 3 --op max --format csv"), "key,max\n\"a,b\",7\n");
    let report = hpcx(["reduce-by-key", "-", "--keys", "node", "--op", "count", "--json"]).ran_with(table).json();
    assert_eq!([&report["result"]["key"], &report["result"]["count"]], [&json!(["a,b"]), &json!([2])]);
    hpcx(["reduce-by-key", "-"]).ran_with(table).fails(2, "--keys and --values");
}

#[test]
fn takes_two_files_and_writes_an_archive() {
    let scratch = Scratch::new();
    scratch.write("keys.bin", [5i32, 5, 6].map(i32::to_le_bytes).concat());
    scratch.write("values.txt", "1\n2\n4\n");
    scratch.run("reduce-by-key --keys keys.bin --key-dtype i32 --values values.txt -o sums.npz").ok();
    assert_eq!(scratch.run("reduce-by-key sums.npz").ok(), "5\t3\n6\t4\n");
    scratch.run("reduce-by-key --keys values.txt").fails(2, "no values");
    scratch.run("reduce-by-key sums.npz --run-length 4").fails(2, "cannot be used with");
}

fn benchmarks_every_run_length(device: &str) {
    let runs = |flags: &str| {
        let report = run(&format!("reduce-by-key --n 0,9000 --trials 1 --json --device {device} {flags}")).json();
        assert_eq!(report["measurements"][1]["verified"], true);
        report["result"]["runs"].as_u64().unwrap()
    };
    assert_eq!(runs("--run-length 1 --op mean --dtype f32"), 9000);
    assert_eq!(runs("--run-length 1e18 --op count"), 1);
    assert!((2000..2500).contains(&runs("--run-length 4 --key-dtype u64")));
}

#[test]
fn the_benchmark_is_verified_at_every_run_length() {
    benchmarks_every_run_length("cpu");
    run("reduce-by-key --group").fails(2, "needs an input");
    run("reduce-by-key --key-dtype f32 --device cpu").fails(2, "keys cannot be of type f32");
    run("reduce-by-key --n 1e18 --device cpu").fails(2, "needs 8000000000000000000 bytes");
}

fn benchmarks_a_file(device: &str) {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "node,seconds\nb,0.1\nb,nan\na,1\nb,3\n");
    scratch.write("empty.csv", "");
    for op in ["sum", "min", "mean", "count"] {
        let report =
            scratch.run(&format!("reduce-by-key ./jobs.csv --bench --op {op} --trials 2 --json --device {device}"));
        let (report, measurement) = (report.json(), &report.json()["measurements"][0]);
        assert_eq!([&report["result"]["runs"], &measurement["items"], &measurement["samples"]], [3, 4, 2]);
        assert_eq!([&measurement["params"]["input"], &measurement["params"]["op"]], ["jobs.csv", op]);
    }
    scratch.run(&format!("reduce-by-key empty.csv --bench --trials 1 --device {device}")).ok();
}

#[test]
fn bench_times_the_runs_of_a_file() {
    benchmarks_a_file("cpu");
    run("reduce-by-key - --bench -o sums.npz").fails(2, "cannot be used with");
    run("reduce-by-key - --bench --group").fails(2, "cannot --group");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_reduces_text_and_benchmarks() {
    benchmarks_a_file("gpu");
    reduces_text("gpu");
    benchmarks_every_run_length("gpu");
}

#[test]
#[ignore = "needs a GPU, with 20 GiB of its memory and of the host's"]
fn gpu_huge_lengths_pass_32_bits() {
    let report = run("reduce-by-key --n 4294967329 --op count --device gpu --trials 1 --json").json();
    assert_eq!(report["measurements"][0]["items"], (1u64 << 32) + 33);
}
