//! `--over ucx` and `--over nccl`.

use std::ffi::OsString;
use std::net::TcpListener;

use serde_json::{Value, json};

use super::{blamed, capped, result, start, with_fault};
use crate::support::{Background, Cluster, Run, Scratch};
use crate::ucx::Faulty;

type Variables = Vec<(&'static str, OsString)>;

/// Three ranks on this host, each with its own variables.
fn on_this_host(flags: &str, variables: impl Fn(usize) -> Variables, status: i32) -> Value {
    let (scratch, address) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    // Ranks that share a busy host differ too much in speed to be judged by it.
    let line = format!(
        "fabric --json --timeout 10m --duration 50ms --threshold 99.9% --rendezvous {address} --ranks 3 {flags}"
    );
    let rank = |rank| Background::start(scratch.command(&format!("{line} --rank {rank}")).envs(variables(rank)));
    result(&mut [0, 1, 2].map(rank), status)
}

#[test]
#[ignore = "needs UCX and root"]
fn over_ucx_each_device_is_a_rail() {
    let cluster = capped(Cluster::bare(4));
    let on = |node: usize, line: String| drop(cluster.shell(node, &line).ran().ok().to_owned());
    on(0, "ip link add br1 up type bridge".to_owned());
    for node in 1..=3 {
        let space = cluster.on(node, "ip netns identify").ran().ok().trim().to_owned();
        on(0, format!("ip link add q{node} up master br1 type veth peer name eth1 netns {space}"));
        on(node, format!("ip address add 10.78.0.{node}/24 dev eth1 && ip link set eth1 up"));
        let rate = if node == 2 { "20mbit" } else { "200mbit" };
        on(node, format!("tc qdisc add dev eth1 root tbf rate {rate} burst 64k latency 50ms"));
    }
    let result = result(&mut start(&cluster, &[1, 2, 3, 4], "--json --over ucx"), 1);
    assert_eq!(blamed(&result), "n2 sending, n4 no_device");
    assert!(result["findings"].as_array().unwrap().iter().all(|finding| finding["rail"] == "eth1"), "{result}");
    assert_eq!(result["pairs"].as_array().unwrap().len(), 12 + 6);
}

#[test]
#[ignore = "needs UCX and root"]
fn over_ucx_a_link_that_hangs_is_a_finding() {
    assert_eq!(blamed(&with_fault("cut 2 4", "--over ucx")), "n2>n4 dead, n4>n2 dead");
}

#[test]
#[ignore = "needs UCX with its headers, and a C compiler"]
fn over_ucx_wrong_bytes_are_charged_to_their_host() {
    let faulty = Faulty::new();
    let flags = format!("--over ucx --interface lo --ucx-lib {}", faulty.library().display());
    let result = on_this_host(&flags, |rank| vec![("FAULT", if rank == 1 { "corrupt-data" } else { "" }.into())], 1);
    assert_eq!(blamed(&result), "rank1 receiving");
    assert!(result["findings"][0]["reason"].as_str().unwrap().contains("wrong bytes"), "{result}");
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn over_nccl_each_gpu_is_a_rail() {
    let node = |rank: usize, visible: &str| {
        let mut variables = crate::collective::nccl::node().to_vec();
        variables.push(("STANDIN_MEMORY_MIB", "4".into()));
        variables.extend((rank == 2).then(|| ("CUDA_VISIBLE_DEVICES", visible.into())));
        variables
    };
    let result = on_this_host("--over nccl", |rank| node(rank, "0,1"), 1);
    assert_eq!((&*blamed(&result), &result["findings"][0]["rail"]), ("rank2 no_device", &json!("gpu2")));
    assert_eq!(result["pairs"].as_array().unwrap().iter().filter(|pair| pair["verdict"] == "good").count(), 6 + 6 + 2);

    let corrupting = |rank| {
        let mut variables = node(rank, "0");
        variables.push(("CUDA_VISIBLE_DEVICES", "0".into()));
        variables.extend((rank == 0).then(|| ("CORRUPT_LARGE", "1".into())));
        variables
    };
    assert_eq!(blamed(&on_this_host("--over nccl", corrupting, 1)), "rank0 receiving");
}

#[test]
#[ignore = "needs a GPU and NCCL"]
fn gpu_huge_nccl_carries_verified_bytes_between_ranks_on_one_card() {
    let result = on_this_host("--over nccl --interface lo", |_| vec![("NCCL_IB_DISABLE", "1".into())], 0);
    assert!(result["pairs"][5]["gb_per_s"].as_f64() > Some(0.0), "{result}");
}
