//! `hpcx hash`.

use std::fmt::Write;

use serde_json::json;

use crate::support::{Run, Scratch, hpcx, run};

fn ask(pairs: &str, flags: &str) -> String {
    hpcx(["hash", "-"]).args(flags.split_whitespace()).ran_with(pairs).ok().to_owned()
}

fn answers_in_each_mode(device: &str) {
    let (pairs, gets) = ("b 1\na 2\nb 3\nc 4\nb 1\n", format!("--get b --get x --get c --get a --device {device}"));
    assert_eq!(ask(pairs, &gets), "b\t1\nx\t\nc\t4\na\t2\n");
    assert_eq!(ask(pairs, &format!("{gets} --mode multi")), "b\t1\nb\t3\nb\t1\nx\t\nc\t4\na\t2\n");
    assert_eq!(ask(pairs, &format!("{gets} --mode compact")), "b\t0\nx\t\nc\t2\na\t1\n");
    assert_eq!(ask("", &format!("--get 5 --mode multi --device {device}")), "5\t\n");
}

fn reserves_nothing(device: &str) {
    let scratch = Scratch::new();
    let (signed, unsigned) = (
        |bits: u32| [-1i128 << (bits - 1), (1 << (bits - 1)) - 1, -1],
        |bits: u32| [1, (1i128 << bits) - 2, (1 << bits) - 1],
    );
    for (dtype, [a, b, c]) in [("i32", signed(32)), ("u32", unsigned(32)), ("i64", signed(64)), ("u64", unsigned(64))] {
        let pairs = format!("{a}\t{b}\n0\t{c}\n{b}\t{a}\n{c}\t0\n");
        scratch.write("pairs", &pairs);
        let line =
            format!("hash pairs --query - --load 0.95 --key-dtype {dtype} --value-dtype {dtype} --device {device}");
        assert_eq!(scratch.command(&line).ran_with(format!("{a}\n0\n{b}\n{c}\n7\n")).ok(), pairs + "7\t\n");
    }
}

/// Each distribution and mode, with both widths.
fn benchmarks(flags: &str) {
    for (index, distribution) in ["uniform", "strided", "repeated", "equal"].into_iter().enumerate() {
        for (offset, mode) in ["map", "multi", "compact"].into_iter().enumerate() {
            let dtype = ["u32", "i64"][(index + offset) % 2];
            let report = run(&format!(
                "hash {flags} --distribution {distribution} --mode {mode} --dtype {dtype} --trials 1 --json"
            ))
            .json();
            for (step, name) in ["hash-build", "hash-hit", "hash-miss"].into_iter().enumerate() {
                let measurement = &report["measurements"][step];
                assert_eq!([&measurement["name"], &measurement["verified"]], [&json!(name), &json!(true)]);
                assert_eq!(measurement["table_bytes"], report["result"]["tables"][0]["table_bytes"]);
                assert!(measurement["table_bytes"].as_u64().unwrap() > 0);
            }
        }
    }
}

#[test]
fn answers_in_query_order_in_each_mode() {
    answers_in_each_mode("cpu");
}

#[test]
fn no_key_or_value_is_reserved() {
    reserves_nothing("cpu");
}

#[test]
fn keys_of_different_types_are_compared_by_value() {
    assert_eq!(ask("4294967295 1\n", "--key-dtype u32 --get -1 --get 4294967295"), "-1\t\n4294967295\t1\n");
    assert_eq!(ask("-1 0.5\n", "--get 18446744073709551615 --get -1"), "18446744073709551615\t\n-1\t0.5\n");
    assert_eq!(ask("123.1 1\n123.10 2\n7 3\n", "--get 123.10 --get 123.1 --get 7"), "123.10\t2\n123.1\t1\n7\t3\n");
    assert_eq!(ask("-5 -7\n", "--key-dtype i32 --get -5"), "-5\t-7\n");
    assert_eq!(ask("-5 -7\n", "--value-dtype i32 --get -5 --mode multi"), "-5\t-7\n");
    let misspelt = hpcx(["hash", "-", "--get", "7", "--get", "7.0"]).ran_with("7 1\n");
    assert_eq!(misspelt.ok(), "7\t1\n7.0\t\n");
    misspelt.fails(0, "the query \"7.0\" is not spelt as one");
}

#[test]
fn a_missing_key_is_null_in_json_and_not_found_in_npz() {
    let scratch = Scratch::new();
    scratch.write("nodes.csv", "rack,node,watts\n1,n1,300\n1,n2,0\n");
    let line = "hash nodes.csv --keys node --values watts --get n2 --get n9";
    let result = &scratch.run(&format!("{line} --json")).json()["result"];
    assert_eq!([&result["key"], &result["value"]], [&json!(["n2", "n9"]), &json!([0, null])]);
    assert_eq!([&result["pairs"], &result["distinct_keys"], &result["queries"], &result["missing"]], [2, 2, 2, 1]);
    assert_eq!(scratch.run(&format!("{line} --format csv")).ok(), "key,value\nn2,0\nn9,\n");
    assert_eq!(scratch.run(&format!("{line} -o out.npz")).ok(), "");
    assert!(scratch.read("out.npz").windows(9).any(|name| name == b"found.npy"));
}

#[test]
fn takes_two_files_and_compact_takes_keys_alone() {
    let scratch = Scratch::new();
    let raw = |items: [u32; 3]| items.map(u32::to_le_bytes).concat();
    scratch.write("k.bin", raw([9, 4, 9]));
    scratch.write("v.bin", raw([1, 2, 3]));
    scratch.write("names", "n2\nn1\nn2\n");
    assert_eq!(scratch.run("hash --keys k.bin --values v.bin --query k.bin --dtype u32").ok(), "9\t3\n4\t2\n9\t3\n");
    assert_eq!(scratch.run("hash names --query names --mode compact").ok(), "n2\t0\nn1\t1\nn2\t0\n");
}

#[test]
fn the_answer_is_the_same_at_any_thread_count() {
    let (scratch, mut pairs, mut expected) = (Scratch::new(), String::new(), vec![String::new(); 20_000]);
    for row in 0..60_000usize {
        let key = row * row % 20_000;
        writeln!(pairs, "{key}\t{row}").unwrap();
        writeln!(expected[key], "{key}\t{row}").unwrap();
    }
    let or_missing = |(key, rows): (usize, String)| if rows.is_empty() { format!("{key}\t\n") } else { rows };
    let expected: String = expected.into_iter().enumerate().map(or_missing).collect();
    scratch.write("pairs", pairs);
    scratch.write("queries", (0..20_000).map(|key| format!("{key}\n")).collect::<String>());
    for threads in [1, 3] {
        assert!(scratch.run(&format!("hash pairs --query queries --mode multi --threads {threads}")).ok() == expected);
    }
}

#[test]
fn bad_usage_says_what_to_do() {
    run("hash -").fails(2, "add --query FILE or --get KEY");
    run("hash --get 1").fails(2, "no table");
    run("hash - --query -").fails(2, "cannot both be stdin");
    run("hash - --get 1 --n 5").fails(2, "cannot be used with");
    run("hash - --get 1 --distribution equal").fails(2, "cannot be used with");
    run("hash --n 5 --dtype f32").fails(2, "keys cannot be of type f32");
    for load in ["0", "0.96", "nan", "-1"] {
        run(&format!("hash --n 5 --load {load}")).fails(2, "from 0.01 to 0.95");
    }
}

#[test]
fn what_cannot_fit_is_refused() {
    run("hash --n 3G --device cpu").fails(2, "32 bits cannot tell");
    run("hash --n 1e15 --dtype u64 --device cpu").fails(2, "needs");
    let scratch = Scratch::new();
    scratch.write("zeros.bin", vec![0; 4 << 20]);
    let line = "hash --keys zeros.bin --values zeros.bin --query zeros.bin --dtype u32 --mode multi --device cpu";
    scratch.run(line).fails(2, "an answer of 1099511627776 rows needs");
}

#[test]
fn the_benchmark_reports_build_hit_and_miss() {
    benchmarks("--n 5001,0,1 --device cpu");
}

fn benchmarks_a_file(device: &str) {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "node,job\nn2,70\nn1,71\nn2,72\n");
    scratch.write("keys.bin", [9u32, 4, 9].map(u32::to_le_bytes).concat());
    scratch.write("empty.csv", "");
    let measured = |flags: &str| {
        let report = scratch.run(&format!("hash {flags} --bench --trials 1 --json --device {device}")).json();
        let brief = |m: &serde_json::Value| json!([m["name"], m["items"], m["params"]["input"], m["params"]["dtype"]]);
        json!(report["measurements"].as_array().unwrap().iter().map(brief).collect::<Vec<_>>())
    };
    for mode in ["map", "multi", "compact"] {
        let asked = measured(&format!("jobs.csv --get n2 --get n9 --mode {mode} --value-dtype u32"));
        assert_eq!(
            json!([asked[0][0], asked[0][1], asked[1][0], asked[1][1]]),
            json!(["hash-build", 3, "hash-query", 2])
        );
    }
    let expected = json!([["hash-build", 3, "keys.bin", "u32"], ["hash-hit", 3, "keys.bin", "u32"]]);
    assert_eq!(measured("--keys ./keys.bin --values keys.bin --dtype u32"), expected);
    assert_eq!(measured("empty.csv")[1][1], 0);
}

#[test]
fn bench_times_the_pairs_of_a_file() {
    benchmarks_a_file("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_answers_files_and_benchmarks() {
    benchmarks_a_file("gpu");
    answers_in_each_mode("gpu");
    reserves_nothing("gpu");
    run("hash --n 0,1,3001 --device gpu --mode multi --distribution repeated --trials 1").ok();
    run("hash --n 4G --dtype u64 --device gpu").fails(2, "use --device cpu");
}

#[test]
#[ignore = "needs a GPU, with 2 GiB of its memory"]
fn gpu_huge_tables_are_right_in_every_mode() {
    benchmarks("--n 8000003 --device gpu");
}
