//! `hpcx fabric`, on a cluster whose links are slowed and broken.

mod libraries;

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Background, Cluster, Run, eventually, hpcx, run};

const QUICK: &str = "fabric --duration 200ms --timeout 10m";
const MEETING: &str = "--rendezvous n1:29400,n2:29400,n3:29400 --ranks 4";

/// Links that are held far below what the CPUs can do read the same on a busy machine.
fn capped(cluster: Cluster) -> Cluster {
    cluster.fault("cap 200mbit");
    cluster
}

/// A rank on each of `nodes`, of four.
fn start(cluster: &Cluster, nodes: &[usize], flags: &str) -> Vec<Background> {
    let line = |node: usize| format!("hpcx {QUICK} {MEETING} --rank {} {flags}", node - 1);
    nodes.iter().map(|&node| Background::start(&mut cluster.on(node, &line(node)))).collect()
}

/// The one report of `ranks`, which all end with `status`.
#[track_caller]
fn result(ranks: &mut [Background], status: i32) -> Value {
    // Each dead link takes its deadline several times over, so the ranks' own --timeout is the only limit.
    while ranks.iter_mut().any(|rank| rank.ended().is_none()) {
        std::thread::sleep(Duration::from_millis(50));
    }
    ranks.iter_mut().for_each(|rank| assert_eq!(rank.wait(), Some(status)));
    let mut reports: Vec<_> = ranks.iter().flat_map(Background::lines).collect();
    assert_eq!(reports.len(), 1);
    reports[0]["result"].take()
}

/// Such as `n2 sending, n1>n3 dead`.
fn blamed(result: &Value) -> String {
    let each = |list: &str| result[list].as_array().unwrap().iter();
    let hosts = each("findings").map(|bad| format!("{} {}", bad["host"], bad["fault"]));
    let pairs = each("bad_pairs").map(|bad| format!("{}>{} {}", bad["from"], bad["to"], bad["fault"]));
    hosts.chain(pairs).collect::<Vec<_>>().join(", ").replace('"', "").replace("null", "slow")
}

#[track_caller]
fn with_fault(fault: &str, flags: &str) -> Value {
    let cluster = capped(Cluster::bare(4));
    cluster.fault(fault);
    result(&mut start(&cluster, &[1, 2, 3, 4], &format!("--json {flags}")), 1)
}

#[test]
fn without_a_launcher_it_says_how_to_start() {
    run("fabric").fails(2, "srun -N8 hpcx fabric");
    run("fabric --interface 10.0.0.1").fails(2, "a subnet such as");
    run("fabric --threshold 100%").fails(2, "less than 100%");
}

#[test]
fn ranks_with_other_flags_blame_nobody() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let line = |rank| format!("fabric --rendezvous {address} --ranks 2 --rank {rank} --seed {rank}");
    let mut second = Background::start(&mut hpcx(line(1).split(' ')));
    run(&line(0)).fails(2, "start each with the same flags");
    assert_eq!(second.wait(), Some(2));
}

#[test]
#[ignore = "needs Slurm and root"]
fn under_srun_a_healthy_fabric_passes_unless_more_is_expected() {
    let cluster = capped(Cluster::up(3));
    let result = cluster.srun("-N3 -n6", &format!("{QUICK} --json --interface eth0")).ran().json()["result"].take();
    assert_eq!((&result["hosts"], &*blamed(&result)), (&json!(["n1", "n2", "n3"]), ""));
    assert_eq!(result["pairs"].as_array().unwrap().len(), 6);
    let typical = result["rails"][0]["typical_gb_per_s"].as_f64().unwrap();
    assert!((0.015..0.03).contains(&typical), "200 Mbit/s read as {typical} GB/s");

    let ran = cluster.srun("-N3", &format!("{QUICK} --expect 1")).ran();
    assert!(ran.exits(1).starts_with("bad fabric: slow everywhere") && ran.stdout.ends_with("blame\n\n"), "{ran:?}");
    let ran = cluster.srun("-N3", "fabric --interface ib0").ran();
    assert_eq!((ran.code, ran.stderr.matches("no host has an address on ib0").count()), (Some(3), 1), "{ran:?}");
}

#[test]
#[ignore = "needs Slurm and root"]
fn the_first_host_at_half_speed_comes_first_and_last() {
    let cluster = capped(Cluster::up(4));
    cluster.fault("slow 1 100mbit");
    let ran = cluster.srun("-N4", &format!("{QUICK} --plot links.svg")).ran();
    let lines: Vec<_> = ran.exits(1).lines().collect();
    assert!(lines[0].starts_with("bad host n1, in sending to 3 hosts: slow"), "{ran:?}");
    assert!(lines[1].starts_with("bad host n1, in receiving from 3 hosts: slow"), "{ran:?}");
    assert_eq!((lines[2], lines.last()), ("", Some(&"n1")));
    let svg = std::fs::read_to_string(cluster.dir().join("links.svg")).unwrap();
    assert!(svg.contains("n4") && svg.matches("<rect").count() > 12);
}

#[test]
#[ignore = "needs root"]
fn a_slow_direction_or_pair_is_told_from_a_slow_host() {
    assert_eq!(blamed(&with_fault("slow-send 2", "")), "n2 sending");
    assert_eq!(blamed(&with_fault("slow-receive 1", "--streams 2")), "n1 receiving");
    let result = with_fault("slow-pair 3 2", "");
    assert_eq!((&*blamed(&result), &result["bad_hosts"]), ("n3>n2 slow", &json!([])));
}

#[test]
#[ignore = "needs root"]
fn a_cut_link_is_named_and_the_rest_are_measured() {
    let result = with_fault("cut 1 3", "");
    assert_eq!(blamed(&result), "n1>n3 dead, n3>n1 dead");
    assert_eq!(result["pairs"].as_array().unwrap().iter().filter(|pair| pair["gb_per_s"].is_f64()).count(), 10);
}

#[test]
#[ignore = "needs root"]
fn a_host_that_drops_large_packets_is_named() {
    let cluster = capped(Cluster::bare(4));
    cluster.fault("black-hole 1");
    // A bridge lets through, whatever its size, a packet that the sender has left to be segmented later.
    for sender in 2..=4 {
        assert!(cluster.on(sender, "ip link set eth0 gso_max_segs 1").status().unwrap().success());
    }
    let result = result(&mut start(&cluster, &[1, 2, 3, 4], "--json"), 1);
    assert_eq!(blamed(&result), "n1 sending, n1 receiving");
    assert!(result["findings"][0]["reason"].as_str().unwrap().contains("large ones are dropped"), "{result}");
}

#[test]
#[ignore = "needs root"]
fn a_rank_that_never_comes_is_named() {
    let result = result(&mut start(&capped(Cluster::bare(4)), &[2, 3, 4], "--json --wait 5s"), 1);
    assert_eq!((&*blamed(&result), result["pairs"].as_array().unwrap().len()), ("rank0 never_came", 6));
}

#[test]
#[ignore = "needs root"]
fn the_run_outlives_a_first_host_that_is_killed_frozen_or_unplugged() {
    let cluster = capped(Cluster::bare(4));
    for (signal, absence) in [(Some(Signal::SIGKILL), "ended"), (Some(Signal::SIGSTOP), "silent"), (None, "silent")] {
        let sent = || {
            let devices = cluster.on(1, "ip -json -statistics link show eth0").ran().json();
            devices[0]["stats64"]["tx"]["bytes"].as_u64().unwrap()
        };
        let before = sent();
        let mut ranks = start(&cluster, &[1, 2, 3, 4], "--json");
        eventually("n1 sends data", || sent() > before + 1_000_000);
        signal.map_or_else(|| cluster.fault("unplug 1"), |signal| ranks[0].signal(signal));
        let result = result(&mut ranks[1..], 1);
        assert_eq!((blamed(&result), &result["host_list"]), (format!("n1 {absence}"), &json!("n1")));
        if signal.is_none() {
            assert_eq!((ranks[0].wait(), &*ranks[0].stdout()), (Some(1), ""));
            assert!(ranks[0].stderr().contains("n1 lost or never met n[2-4]"));
        }
    }
}
