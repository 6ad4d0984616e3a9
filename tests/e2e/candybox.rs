//! `hpcx candybox`.

use crate::support::run;

fn solves(flags: &str) {
    let cases = [
        ("--candies 2 --swaps 1 1 10", [4.0, 7.0]),
        ("--candies 1 --swaps 3 -1 10", [10.0, -1.0]),
        ("--candies 5 --swaps 0 3 4", [3.0, 4.0]),
    ];
    for (problem, expected) in cases {
        let printed = run(&format!("candybox {problem} {flags}"));
        let scores: Vec<f64> = printed.ok().lines().map(|line| line.parse().unwrap()).collect();
        assert!(scores.len() == 2 && scores.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{printed:?}");
    }
}

fn methods_timed(flags: &str) -> Vec<String> {
    let report = run(&format!("candybox --bench --boxes 4 --trials 1 --json {flags}")).json();
    let timed = report["measurements"].as_array().unwrap().iter();
    timed.map(|timed| ["method", "on"].map(|name| timed["params"][name].as_str().unwrap()).join(" ")).collect()
}

#[test]
fn every_method_gives_the_expected_scores() {
    ["", "--method matpow", "--method dp"].into_iter().for_each(solves);
}

#[test]
fn impossible_problems_are_refused() {
    run("candybox --candies 1 --swaps 1 5").fails(2, "only one");
    run("candybox --candies 0 --swaps 1 5 6").fails(2, "no candies");
    run("candybox --candies 2 --swaps 1e18 --method dp 5 6").fails(2, "limit is 10000000000");
    run("candybox --candies 2 --swaps 1 5 nan").fails(2, "cannot be a score");
    run("candybox --candies 2 5 6").fails(2, "--swaps");
    run("candybox --candies 2 --swaps 1").fails(2, "no scores");
}

#[test]
fn the_benchmark_times_each_method_that_can_run() {
    assert_eq!(methods_timed("--device cpu"), ["dp cpu", "matpow cpu", "exact cpu"]);
    assert_eq!(methods_timed("--device cpu --swaps 1e18"), ["matpow cpu", "exact cpu"]);
    assert!(run("candybox --bench --swaps 10 --device cpu --trials 1").ok().contains("vs dp"));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_matrix_powers_give_the_expected_scores() {
    solves("--method matpow --device gpu");
    assert_eq!(methods_timed("--device gpu"), ["dp cpu", "matpow cpu", "matpow gpu", "exact cpu"]);
}
