//! `hpcx matpow`.

use serde_json::json;

use crate::support::{Ran, Run, Scratch, hpcx, run};

const FIBONACCI: &str = "1 1\n1 0\n";
const WEATHER: &str = "0.9,0.1\n0.5,0.5\n";

fn raised(matrix: &str, flags: &str) -> Ran {
    hpcx(["matpow", "-"]).args(flags.split_whitespace()).ran_with(matrix)
}

fn raises_text(device: &str) {
    let raised = |matrix, flags: &str| raised(matrix, &format!("{flags} --device {device}"));
    assert_eq!(raised(FIBONACCI, "--power 10").ok(), "89.0\t55.0\n55.0\t34.0\n");
    assert_eq!(raised(FIBONACCI, "--power 0").ok(), "1.0\t0.0\n0.0\t1.0\n");
    assert_eq!(
        raised("0 1\n-1 0\n", "--power 18446744073709551615").ok().replace("-0.0", "0.0"),
        "0.0\t-1.0\n1.0\t0.0\n"
    );
    raised(FIBONACCI, "--power 200 --dtype f32").fails(0, "overflow");
    let report = raised(WEATHER, "--power 1e18 --stochastic --json").json();
    assert!((report["result"]["matrix"][1][0].as_f64().unwrap() - 5.0 / 6.0).abs() < 1e-14);
    assert_eq!(report["result"]["engine"], if device == "cpu" { "gemm" } else { "fused" });
}

#[test]
fn raises_to_any_power() {
    raises_text("cpu");
}

#[test]
fn multiplies_a_vector_by_the_power() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "1 2\n0 1\n");
    scratch.write("v.txt", "1\n10\n");
    scratch.write("long.txt", "1 2 3\n");
    scratch.run("matpow a.txt --power 2 -o squared.npy").ok();
    assert_eq!(scratch.run("matpow squared.npy --power 3 --vector v.txt").ok(), "121.0\n10.0\n");
    scratch.run("matpow a.txt --power 3 --vector long.txt").fails(2, "holds 3 items");
}

#[test]
fn a_bad_matrix_is_described() {
    raised("1 2 3\n4 5 6\n", "--power 2").fails(2, "2 x 3");
    raised("1 2 3\n4 5\n6 7 8\n", "--power 2").fails(2, "line 2: the table is ragged");
    raised("", "--power 2").fails(2, "0 x 0");
    raised(FIBONACCI, "--power 2 --stochastic").fails(2, "row 1 sums to 2");
    raised("0.9 0.5\n0.1 0.5\n", "--power 2 --stochastic").fails(2, "transpose");
    raised("2 -1\n0 1\n", "--power 2 --stochastic").fails(2, "row 1, column 2");
    raised(FIBONACCI, "--power 18446744073709551616").fails(2, "2^64-1");
}

#[test]
fn the_benchmark_takes_sides() {
    let report = run("matpow --n 1,20 --device cpu --trials 1 --json").json();
    assert_eq!([&report["result"]["products"], &report["measurements"][1]["items"]], [&json!(17), &json!(20)]);
    run("matpow --n 1e9 --device cpu").fails(2, "1000000000 x 1000000000");
    run("matpow --n 0 --device cpu").fails(2, "nothing to time");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_raises_text_and_names_its_engine() {
    raises_text("gpu");
    let report = run("matpow --n 9,70 --power 5 --device gpu --trials 1 --json").json();
    let engine = |index: usize| report["result"]["engine"][index].as_str().unwrap();
    assert!(engine(0) == "fused" && ["cublas", "tiled"].contains(&engine(1)));
}
