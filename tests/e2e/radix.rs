//! `hpcx radix`.

use serde_json::json;

use crate::support::{Run, Scratch, hpcx, run};

fn piped(line: &str, text: &str) -> String {
    hpcx(["radix"]).args(line.split_whitespace()).ran_with(text).ok().to_owned()
}

#[test]
fn digits_count_from_the_least_significant() {
    assert_eq!(run("radix digit 0x12345678 258 0b11 -k 1").ok(), "86\n1\n0\n");
    assert_eq!(run("radix digit 0x12345678").ok(), "120\t86\t52\t18\n");
    assert_eq!(run("radix digit 0xFFFFFFFF --bits 11").ok(), "2047\t2047\t1023\n");
    assert_eq!(
        run("radix digit 1 0x100000000 --bits 16 --json").json()["result"]["digits"],
        json!([[1, 0, 0, 0], [0, 0, 1, 0]])
    );
}

#[test]
fn negative_numbers_are_in_twos_complement() {
    assert_eq!(run("radix digit -2 -0x10 -0b1 -k 0").ok(), "254\n240\n255\n");
    assert_eq!(run("radix digit -2 --bits 16 --dtype i64").ok(), "65534\t65535\t65535\t65535\n");
    assert_eq!(run("radix digit -2147483648 -2147483649 -k 3").ok(), "128\n127\n");
}

#[test]
fn a_file_of_numbers_is_spelt_as_arguments_are() {
    assert_eq!(piped("digit --file - -k 0", "0x1F\n-1\n 007 \n0b101\n0x1F\n"), "31\n255\n7\n5\n31\n");
    assert_eq!(piped("digit --file - --bits 16 --dtype u32", "-1\n65536\n"), "65535\t65535\n0\t1\n");
    hpcx(["radix", "digit", "--file", "-"]).ran_with("1\n2.5\n").fails(2, "\"2.5\" is not an integer");
}

#[test]
fn digits_that_do_not_exist_are_refused() {
    run("radix digit 1 -k 4").fails(2, "u32 has 4 digits of 8 bits");
    run("radix digit 1 -k 4294967295 --dtype u64").fails(2, "u64 has 8 digits");
    run("radix histogram --n 5 -k 2 --bits 16").fails(2, "no digit 2");
    run("radix digit 1 --bits 17").fails(2, "1..=16");
    run("radix digit 0x100000000 --dtype i32").fails(2, "does not fit the 32 bits");
    run("radix digit 18446744073709551616").fails(2, "does not fit 64 bits");
    run("radix digit 0x").fails(2, "not an integer");
    run("radix digit 1 --dtype f32").fails(2, "not of f32");
}

fn answers_on(device: &str) {
    let on = |line: &str, text: &str| piped(&format!("{line} - --device {device}"), text);
    assert_eq!(on("histogram --bits 2 -k 1", "4\n5\n-1\n0\n"), "0\t1\n1\t2\n2\t0\n3\t1\n");
    assert_eq!(on("sort", "3\n-7\n3\n0\n"), "-7\n0\n3\n3\n");
    assert_eq!(on("sort", ""), "");
    let floats = "nan\n0.0\n1.5\n-0.0\n-inf\n";
    assert_eq!(on("sort --argsort", floats), "4\n1\n3\n2\n0\n");
    assert_eq!(on("sort --argsort --descending --dtype f32", floats), "2\n1\n3\n4\n0\n");
    let table = "job,rank,seconds\na,2,0.5\nb,9,1.5\nc,2,2.5\n";
    assert_eq!(on("sort --keys rank --values seconds --descending", table), "9\t1.5\n2\t0.5\n2\t2.5\n");
}

#[test]
fn counts_and_sorts_text() {
    answers_on("cpu");
}

#[test]
fn binary_files_keep_their_bits() {
    let scratch = Scratch::new();
    let bytes = |bits: [u32; 5]| bits.map(u32::to_le_bytes).concat();
    scratch.write("keys.bin", bytes([0xFFC0_0001, 0x8000_0000, 0x7F80_0002, 0, 0xBF80_0000]));
    assert_eq!(scratch.run("radix sort keys.bin --dtype f32 -o keys.bin").ok(), "");
    assert_eq!(scratch.read("keys.bin"), bytes([0xBF80_0000, 0x8000_0000, 0, 0xFFC0_0001, 0x7F80_0002]));
}

#[test]
fn answers_go_to_files_of_their_shape() {
    let scratch = Scratch::new();
    scratch.write("keys.txt", "2\n1\n2\n");
    scratch.write("values.txt", "7\n8\n9\n");
    scratch.run("radix sort --keys keys.txt --values values.txt -o pairs.csv").ok();
    assert_eq!(scratch.read("pairs.csv"), b"key,value\n1,8\n2,7\n2,9\n");
    assert_eq!(scratch.run("radix sort pairs.csv --column value").ok(), "7\n8\n9\n");
    scratch.run("radix sort pairs.csv").fails(2, "--keys");
    scratch.run("radix sort --keys keys.txt --values values.txt -o pairs.npy").fails(2, ".npz");
    scratch.run("radix histogram keys.txt --bits 2 -o counts.bin").ok();
    assert_eq!(scratch.read("counts.bin"), [0i64, 1, 2, 0].map(i64::to_le_bytes).concat());
}

#[test]
fn flags_of_benchmarks_and_of_files_do_not_mix() {
    run("radix sort - --distribution few").fails(2, "is for a benchmark");
    run("radix sort - --pairs").fails(2, "cannot be used with");
    run("radix sort --n 5 -o sorted.npy").fails(2, "-o needs an input");
}

fn benchmarks_on(device: &str) {
    for (work, name) in [("histogram", "histogram"), ("sort --descending", "sort"), ("sort --pairs", "sort-pairs")] {
        let report =
            run(&format!("radix {work} --n 0,5000 --distribution zipf,normal --trials 1 --json --device {device}"))
                .json();
        let last = &report["measurements"][3];
        assert_eq!(last["name"], format!("radix-{name}"));
        assert_eq!([&last["items"], &last["params"]["distribution"]], [&json!(5000), &json!("normal")]);
    }
    run(&format!("radix sort --n 1e18 --device {device}")).fails(2, "needs");

    let scratch = Scratch::new();
    scratch.write("jobs.csv", "seconds,id\n2.5,1\nnan,2\n-1,3\n");
    for (flags, name, bytes) in [
        ("--keys seconds", "sort", 48),
        ("--keys seconds --argsort", "sort-pairs", 72),
        ("--keys seconds --values id", "sort-pairs", 96),
    ] {
        let report =
            scratch.run(&format!("radix sort jobs.csv {flags} --bench --trials 1 --json --device {device}")).json();
        let timed = &report["measurements"][0];
        assert_eq!(
            [&timed["name"], &timed["items"], &timed["bytes"]],
            [&json!(format!("radix-{name}")), &json!(3), &json!(bytes)]
        );
        assert_eq!(timed["params"], json!({"dtype": "f64", "input": "jobs.csv"}));
    }
}

#[test]
fn benchmarks_sweep_sizes_and_distributions() {
    benchmarks_on("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_counts_sorts_and_benchmarks() {
    answers_on("gpu");
    benchmarks_on("gpu");
}
