//! `hpcx compare`, and `--plot`.

mod facts;

use std::path::Path;

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::support::{Ran, Run, Scratch, hpcx};

/// A measurement with only the fields that every report of schema 1 has. Its quartiles are 2% apart.
fn measurement(items: u64, gpu: &str, us: f64) -> Value {
    json!({"name": "copy", "params": {"dtype": "i32"}, "items": items, "bytes": 4 * items, "device": "H100",
        "device_id": gpu, "min_us": 0.9 * us, "p25_us": 0.99 * us, "median_us": us, "p75_us": 1.01 * us,
        "samples": 200, "gb_per_s": 4e-3 * items as f64 / us, "verified": true})
}

fn report(host: &str, measurements: impl IntoIterator<Item = Value>) -> Value {
    json!({"schema": 1, "hpcx": "0.1.0", "command": "check", "host": host, "result": {},
        "measurements": Vec::from_iter(measurements)})
}

/// A time for each size from 1K up, on one GPU.
fn sweep(host: &str, times: &[f64]) -> Value {
    report(host, times.iter().zip(10..).map(|(&us, power)| measurement(1 << power, "GPU-0", us)))
}

/// A time for each GPU, at one size.
fn node(number: usize, times: &[f64]) -> Value {
    let each = times.iter().enumerate().map(|(gpu, &us)| measurement(1024, &format!("GPU-{number}-{gpu}"), us));
    report(&format!("node{number}"), each)
}

fn fleet(times: &[f64]) -> Vec<Value> {
    times.iter().enumerate().map(|(number, &us)| node(number, &[us])).collect()
}

fn with_check(mut report: Value, status: &str) -> Value {
    report["result"] = json!({"checks": [{"name": "ecc", "status": status, "reason": "2 uncorrected errors"}]});
    report
}

fn saved(reports: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    for (number, report) in reports.iter().enumerate() {
        scratch.write(&format!("{number:02}.json"), report.to_string());
    }
    scratch
}

fn compare(reports: &[Value], flags: &str) -> Ran {
    saved(reports).run(&format!("compare . {flags}"))
}

#[track_caller]
fn result(reports: &[Value], status: i32) -> Value {
    serde_json::from_str::<Value>(compare(reports, "--json").exits(status)).unwrap()["result"].take()
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[test]
fn each_measurement_of_two_reports_gets_a_verdict() {
    let mut reports = [sweep("a", &[100.0; 5]), sweep("b", &[104.0, 80.0, 120.0, 120.0])];
    reports[1]["measurements"][3]["p75_us"] = json!(190.0);
    let result = result(&reports, 1);
    assert_eq!(each(&result["comparisons"], "verdict"), json!(["same", "faster", "slower", "unclear"]));
    assert_eq!(each(&result["comparisons"], "change_percent"), json!([4.0, -20.0, 20.0, 20.0]));
    assert_eq!(each(&result["only_in_a"], "items"), json!([16384]));

    let table = compare(&reports, "");
    table.fails(1, "only ./00.json has copy dtype=i32 at 16384");
    assert!(table.stdout.ends_with("1 slower, 1 faster, 1 unclear, 1 same\n"), "{}", table.stdout);
    let csv = compare(&reports, "--format csv");
    assert_eq!(csv.stdout.lines().nth(3), Some("copy dtype=i32,H100,4096,100,120,20,slower"));
}

#[test]
fn the_threshold_decides_what_is_a_regression() {
    let reports = [sweep("a", &[100.0]), sweep("b", &[110.0])];
    for (flags, status) in [("", 1), ("--threshold 9.5%", 1), ("--threshold 10", 0), ("--threshold -1", 2)] {
        compare(&reports, flags).exits(status);
    }
    compare(&reports, "--threshold 0.1").fails(2, "write 0.1% or 10%");
    compare(&[sweep("a", &[110.0]), sweep("b", &[100.0])], "").ok();
}

#[test]
fn a_gpu_is_set_beside_itself() {
    let [first, second] = [("GPU-a", 100.0), ("GPU-b", 200.0)].map(|(gpu, us)| measurement(1, gpu, us));
    let result = result(&[report("n", [first.clone(), second.clone()]), report("n", [second, first])], 0);
    assert_eq!(each(&result["comparisons"], "verdict"), json!(["same", "same"]));
}

#[test]
fn a_fleet_names_the_gpu_that_stands_out() {
    let mut nodes: Vec<Value> =
        (0..6).map(|number| node(number, &[99.0, 100.0, 101.0 + number as f64 / 2.0])).collect();
    assert_eq!(compare(&nodes, "").ok(), "of 6 reports, no host stands out\n");
    nodes[4] = node(4, &[100.0, 130.0, 100.0]);
    let outliers = result(&nodes, 1)["outliers"].take();
    let found = ["host", "file", "device_id", "change_percent", "verdict"].map(|field| each(&outliers, field));
    assert_eq!(json!(found), json!([["node4"], ["./04.json"], ["GPU-4-1"], [30.0], ["slower"]]));
    let table = compare(&nodes, "").stdout;
    assert!(table.contains("GPU-4-1") && table.ends_with("1 host stands out: node4\n"), "{table}");
}

#[test]
fn scatter_is_allowed_for_but_hides_no_slow_half() {
    let odd_hosts = |times: &[f64], status| result(&fleet(times), status)["odd_hosts"].take();
    assert_eq!(odd_hosts(&[92.0, 96.0, 100.0, 104.0, 108.0], 0), json!([]));
    assert_eq!(odd_hosts(&[100.0, 100.0, 100.0, 100.0, 108.0], 1), json!(["node4"]));
    assert_eq!(odd_hosts(&[200.0, 100.0, 200.0, 100.0], 1), json!(["node0", "node2"]));
    assert_eq!(odd_hosts(&[50.0, 100.0, 150.0], 1), json!(["node2"]));
}

#[test]
fn a_time_too_noisy_to_judge_is_in_the_summary() {
    let mut nodes = fleet(&[100.0, 100.0, 100.0, 130.0]);
    nodes[3]["measurements"][0]["p25_us"] = json!(60.0);
    nodes[3]["measurements"][0]["samples"] = json!(5);
    let ran = compare(&nodes, "");
    assert!(ran.ok().ends_with("no host stands out, but 1 of the times could not be judged for noise\n"), "{ran:?}");
}

#[test]
fn each_model_has_its_own_median_unless_it_is_alone() {
    let mut nodes = fleet(&[100.0, 100.0, 100.0, 100.0, 150.0, 150.0, 150.0, 900.0]);
    for (node, device) in nodes[4..].iter_mut().zip(["A100", "A100", "A100", "CPU"]) {
        node["measurements"][0]["device"] = json!(device);
    }
    assert_eq!(result(&nodes, 1)["odd_hosts"], json!(["node7"]));
    compare(&nodes[..7], "").fails(0, "different devices, such as H100 and A100");
}

#[test]
fn a_failed_check_or_a_missing_gpu_is_never_a_pass() {
    let nodes =
        |last: Value| [0, 1, 2].map(|n| with_check(node(n, &[9.0; 2]), "pass")).into_iter().chain([last]).collect();
    for (status, exit) in [("pass", 0), ("warn", 0), ("skip", 0), ("fail", 1), ("unheard-of", 1)] {
        let nodes: Vec<Value> = nodes(with_check(node(3, &[9.0; 2]), status));
        assert_eq!(compare(&nodes[2..], "").exits(exit).contains("2 uncorrected errors"), exit == 1);
        compare(&nodes, "").exits(if status == "warn" { 1 } else { exit });
    }
    for gpus in [0, 1] {
        let missing = result(&nodes(with_check(node(3, &[9.0][..gpus]), "pass")), 1)["missing"].take();
        assert_eq!(
            json!(["host", "devices", "usual_devices"].map(|field| each(&missing, field))),
            json!([["node3"], [gpus], [2]])
        );
    }
}

#[test]
fn reports_with_nothing_in_common_are_an_error() {
    let at = |items| report("n", [measurement(items, "GPU-0", 1.0)]);
    compare(&[at(1), at(2)], "").fails(2, "nothing in common: ./00.json has copy dtype=i32 at 1, and ./01.json");
    compare(&[at(1), at(2), at(3)], "").fails(2, "nothing in common");
    compare(&[at(1), at(1), at(1), at(2)], "").fails(2, "./03.json: it has nothing in common");
    compare(&[at(1)], "").fails(2, "only one report");
}

#[test]
fn every_broken_file_is_named_and_the_rest_are_compared() {
    let (scratch, good) = (saved(&fleet(&[100.0, 100.0, 200.0])), node(9, &[100.0]).to_string());
    let broken = [
        ("empty.json", String::new(), "it is empty"),
        ("cut.json", good[..good.len() / 2].to_owned(), "the report is cut off"),
        ("stderr.json", format!("warning: x\n{good}"), "it is not a report"),
        ("other.json", "[1, 2]".to_owned(), "it is not a report"),
        ("newer.json", good.replace("\"schema\":1", "\"schema\":2"), "it is of schema 2, newer"),
        ("newer-shape.json", r#"{"runs": [], "schema": 3}"#.to_owned(), "it is of schema 3, newer"),
        ("negative.json", good.replace(":100.0", ":-1.0"), "copy dtype=i32 at 1024 items has an impossible time"),
        ("unverified.json", good.replace("true", "false"), "copy dtype=i32 at 1024 items was not verified"),
    ];
    broken.iter().for_each(|(name, text, _)| drop(scratch.write(name, text)));
    let ran = scratch.run("compare . absent.json");
    broken.iter().for_each(|(name, _, cause)| ran.fails(2, &format!("{name}: {cause}")));
    ran.fails(2, "absent.json: No such file");
    assert!(ran.stdout.ends_with("of 3 reports (9 could not be used), 1 host stands out: node2\n"), "{}", ran.stdout);
    assert_eq!(scratch.run("compare 00.json 01.json cut.json").exits(2), "");
}

#[test]
fn ten_thousand_reports_in_one_stream_give_the_one_odd_host() {
    // Sums of three even draws are close to normal, with tails that pass the threshold.
    let draw = |number: usize| [7919, 104_729, 1_299_709].map(|prime| (number * prime % 1009) as f64 / 250.0);
    let us = |number| if number == 7777 { 125.0 } else { 94.0 + draw(number).iter().sum::<f64>() };
    let text: String = (0..10_000).map(|number| format!("{}\n", node(number, &[us(number)]))).collect();
    let ran = hpcx(["compare", "-"]).ran_with(format!("\u{feff}{text}"));
    assert!(ran.exits(1).ends_with("of 10000 reports, 1 host stands out: node7777\n"), "{}", ran.stdout);
}

/// The files under compare/ are what released versions wrote. They are never edited or removed.
#[test]
fn reports_of_schema_1_still_open() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/compare/schema-1");
    for entry in directory.read_dir().unwrap() {
        let file = entry.unwrap().path();
        let saved: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let comparisons = hpcx(["compare", "--json"]).args([&file, &file]).ran().json()["result"]["comparisons"].take();
        let [mut read, mut written] = [each(&comparisons, "a"), saved["measurements"].clone()]
            .map(|list| Vec::from_iter(each(&list, "median_us").as_array().unwrap().iter().map(Value::to_string)));
        read.sort();
        written.sort();
        assert_eq!(read, written);
    }
}

/// The texts of an SVG, each with its horizontal position.
fn texts(scratch: &Scratch) -> Vec<(String, i32)> {
    let svg = String::from_utf8(scratch.read("plot.svg")).unwrap();
    assert!(svg.starts_with("<svg") && svg.trim_end().ends_with("</svg>"));
    let pattern = Regex::new(r#"<text x="(\d+)"[^>]*>\s*([^<]*?)\s*</text>"#).unwrap();
    pattern.captures_iter(&svg).map(|text| (text[2].to_owned(), text[1].parse().unwrap())).collect()
}

#[track_caller]
fn position(texts: &[(String, i32)], wanted: &str) -> i32 {
    texts.iter().find(|text| text.0 == wanted).unwrap_or_else(|| panic!("no {wanted:?} in {texts:?}")).1
}

#[test]
fn a_sweep_is_plotted_over_logarithmic_sizes() {
    let scratch = Scratch::new();
    scratch.run("warpsum --n 1K,4K,16K --device cpu --trials 3 --plot plot.svg").ok();
    let texts = texts(&scratch);
    for label in ["size (items, log scale)", "throughput (GB/s)", "median time and quartiles (µs)", "warpsum dtype=i32"]
    {
        position(&texts, label);
    }
    let [small, middle, large] = ["1K", "4K", "16K"].map(|tick| position(&texts, tick));
    assert!(small < middle && middle - small == large - middle);
}

#[test]
fn every_sweep_can_be_plotted() {
    let sweeps = [
        "radix sort --n 1K,2K --device cpu --trials 1",
        "radix histogram --n 1K,2K --device cpu --trials 1",
        "reduce-by-key --n 1K,2K --device cpu --trials 1",
        "hash --n 1K,2K --device cpu --trials 1",
        "matpow --n 2,4 --device cpu --trials 1",
        "bcast --sizes 1K:2K --iterations 2 --warmup 0",
    ];
    for sweep in sweeps {
        let scratch = Scratch::new();
        scratch.run(&format!("{sweep} --plot plot.svg")).ok();
        position(&texts(&scratch), "throughput (GB/s)");
    }
}

#[test]
fn a_plot_that_cannot_be_made_is_refused_before_any_work() {
    let scratch = Scratch::new();
    for (flags, cause) in
        [("x.png", "name a .svg"), ("no/x.svg", "cannot write"), ("x.svg list", "cannot be used with")]
    {
        let ran = scratch.run(&format!("warpsum --plot {flags}"));
        ran.fails(2, cause);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn a_comparison_is_plotted_with_the_peak_and_text_stays_text() {
    let mut reports = [sweep("a", &[1.0, 2.0]), sweep("=<b>&\x1b", &[1.0, 3.0]), sweep("c", &[1.0, 2.0])];
    reports.iter_mut().for_each(|report| report["measurements"][0]["peak_gb_per_s"] = json!(8.0));
    for (count, caption) in [(2, "+50%"), (3, "=&lt;b&gt;&amp;\\u{1b} GPU-0")] {
        let scratch = saved(&reports[..count]);
        scratch.run("compare . --plot plot.svg").exits(1);
        let texts = texts(&scratch);
        position(&texts, "peak 8.00 GB/s");
        assert!(position(&texts, caption) > position(&texts, "0%"));
    }
    assert!(compare(&reports, "--format csv").stdout.contains("\n'=<b>"));
    assert!(!compare(&reports, "").stdout.contains('\x1b'));
}
