//! What `compare` judges apart from times, and whom it charges.

use nix::sys::stat::Mode;
use serde_json::{Value, json};

use super::{compare, each, fleet, node, result, saved};

/// Like nodes, each with a driver, an InfiniBand rate, a speed that scatters and a check of its disks.
fn checked(count: usize) -> Vec<Value> {
    let mut nodes = fleet(&vec![100.0; count]);
    for (number, node) in nodes.iter_mut().enumerate() {
        node["time"] = json!(format!("2026-03-01T12:00:{number:02}Z"));
        node["result"] = json!({"facts": {"driver": "570.86"}, "checks": [
            {"name": "infiniband", "status": "pass", "figure": 3400.0, "unit": "Gb/s"},
            {"name": "host-bandwidth", "status": "pass", "figure": 10 + number, "unit": "GB/s"},
            {"name": "disks", "status": "pass"}]});
    }
    nodes
}

fn last_line(reports: &[Value], flags: &str, status: i32) -> String {
    compare(reports, flags).exits(status).lines().last().unwrap().to_owned()
}

#[test]
fn a_fact_a_figure_or_a_warning_stands_out_with_both_values() {
    let mut nodes = checked(8);
    result(&nodes, 0);
    nodes[1]["result"]["facts"]["driver"] = json!("535.10");
    nodes[2]["result"]["checks"][0]["figure"] = json!(600.0);
    nodes[3]["result"]["checks"][2]["status"] = json!("warn");
    nodes[5]["result"]["checks"][0]["figure"] = json!(3800.0);
    nodes[6]["result"]["facts"].take();
    let ran = compare(&nodes, "");
    for both in ["535.10, where most have 570.86", "600 Gb/s, where most have 3400 Gb/s", "warn, where most", "3800"] {
        assert!(ran.exits(1).contains(both), "{}", ran.stdout);
    }
    assert!(ran.stdout.ends_with("3 hosts stand out: node[1-3]\n"), "{}", ran.stdout);

    assert!(compare(&nodes[..2], "").ok().contains("driver: 570.86 → 535.10"));
    assert!(compare(&nodes[1..3], "").exits(1).contains("infiniband: 3400 Gb/s → 600 Gb/s"));
}

#[test]
fn a_majority_is_one_of_hosts() {
    let mut nodes = checked(4);
    nodes[2..].iter_mut().for_each(|node| node["result"]["facts"]["driver"] = json!("535.10"));
    compare(&nodes, "").fails(0, "no majority of the hosts agrees on driver");

    let mut nodes = checked(3);
    nodes[2]["result"]["facts"]["driver"] = json!("535.10");
    nodes.extend(vec![nodes[2].clone(); 3]);
    assert_eq!(result(&nodes, 1)["odd_hosts"], json!(["node2"]));
}

#[test]
fn hosts_on_the_cpu_or_a_rare_gpu_stand_out_however_many_times_they_have() {
    let mut nodes: Vec<_> = (0..8).map(|number| node(number, &[100.0; 8])).collect();
    nodes[0]["measurements"].as_array_mut().unwrap().iter_mut().for_each(|gpu| gpu["device"] = json!("H200"));
    for (number, node) in nodes.iter_mut().enumerate().skip(5) {
        *node = super::node(number, &[900.0]);
        node["measurements"][0]["device"] = json!("Xeon");
        node["measurements"][0]["device_id"] = json!("cpu");
    }
    let result = result(&nodes, 1);
    assert_eq!(result["odd_hosts"], json!(["node0", "node5", "node6", "node7"]));
    assert_eq!(each(&result["differences"], "value"), json!(["H200", "Xeon", "Xeon", "Xeon"]));
}

#[test]
fn a_host_that_is_only_faster_is_shown_but_not_charged() {
    let ran = compare(&fleet(&[100.0, 100.0, 70.0, 100.0]), "");
    assert!(ran.ok().contains("node2") && ran.stdout.ends_with("no host stands out\n"), "{}", ran.stdout);
}

#[test]
fn expected_hosts_need_a_fresh_report() {
    let mut nodes = checked(5);
    nodes[1]["time"] = json!("2026-02-27T12:00:00Z");
    nodes[2]["host"] = json!("node2.example");
    let result = result(&nodes, 0);
    assert_eq!((each(&result["stale"], "host"), &result["odd_hosts"]), (json!(["node1"]), &json!([])));
    assert!(last_line(&nodes, "--expect node[0-7]", 1).ends_with("4 hosts stand out: node[1,5-7]"));
    assert_eq!(last_line(&nodes[..1], "--expect node[0-1]", 1), "of 1 report, 1 host stands out: node1");
    compare(&nodes, "--expect node[3-").fails(2, "--expect");
}

#[test]
fn a_stale_reports_age_is_in_whole_hours_or_days() {
    let mut nodes = checked(7);
    nodes[1]["time"] = json!("2026-01-01T00:00:00Z");
    nodes[2]["time"] = json!("2026-03-01T06:30:00Z");
    let ran = compare(&nodes, "");
    for age in [" 59 days older than the rest", " 5 hours older than the rest"] {
        assert!(ran.ok().contains(age), "{}", ran.stdout);
    }
}

#[test]
fn a_pairs_time_is_charged_only_to_a_host_that_its_slow_pairs_share() {
    let pairs = |slow: &[(usize, usize)]| {
        let healthy = [(0, 1), (1, 2), (2, 3), (3, 0)].map(|ends| (ends, 100.0));
        let report = |((a, b), us)| {
            let mut report = node(a, &[us]);
            report["result"] = json!({"ends": [{"host": format!("node{a}")}, {"host": format!("node{b}")}]});
            report
        };
        result(&Vec::from_iter(healthy.into_iter().chain(slow.iter().map(|&ends| (ends, 200.0))).map(report)), 1)
    };
    let one = pairs(&[(0, 9)]);
    assert_eq!((&one["odd_hosts"], &one["odd_groups"]), (&json!([]), &json!([["node0", "node9"]])));
    let two = pairs(&[(0, 9), (1, 9)]);
    assert_eq!((&two["odd_hosts"], &two["odd_groups"]), (&json!(["node9"]), &json!([])));
}

#[test]
fn what_fabric_blames_is_not_charged_to_the_host_that_printed_it() {
    let mut reports = checked(4);
    reports.push(json!({"schema": 1, "hpcx": "0.1.0", "command": "fabric", "host": "node0", "result": {
        "hosts": ["node0", "node1", "node2", "node3"], "findings": [{"host": "node3", "reason": "in sending"}],
        "bad_pairs": [{"from": "node0", "to": "node1", "reason": "slow"}]}}));
    let result = result(&reports, 1);
    assert_eq!((&result["odd_hosts"], &result["odd_groups"]), (&json!(["node3"]), &json!([["node0", "node1"]])));
}

#[test]
fn a_name_cannot_forge_a_line_nor_a_pipe_block() {
    let mut nodes = fleet(&[100.0, 100.0, 200.0]);
    nodes[2]["host"] = json!("x\nnode0,node1");
    assert_eq!(last_line(&nodes, "", 1), r"of 3 reports, 1 host stands out: x\u{a}node0\u{2c}node1");
    let scratch = saved(&nodes);
    nix::unistd::mkfifo(&scratch.dir().join("pipe.json"), Mode::S_IRWXU).unwrap();
    scratch.run("compare . --timeout 60s").fails(2, "pipe.json: it is not a regular file");
}
