//! RDMA ports, in a sysfs that the test fills.

use serde_json::json;

use super::{DOWN, Node, UP};
use crate::support::Run;

const ONLY: &str = "--only infiniband";
const IB: &str = "InfiniBand";
const ROCE: &str = "Ethernet";

/// Each group is a count of adapters, with their layer, state and rate. They are numbered from `mlx5_0` on.
fn node(groups: &[(usize, &str, &str, u32)]) -> Node {
    let ports = groups.iter().flat_map(|group| std::iter::repeat_n(group, group.0)).enumerate();
    ports.fold(Node::new(), |node, (at, &(_, layer, state, rate))| node.port(&format!("mlx5_{at}"), layer, state, rate))
}

impl Node {
    fn set(&self, adapters: std::ops::Range<usize>, file: &str, text: &str) -> &Self {
        adapters.for_each(|at| drop(self.0.write(&format!("sys/class/infiniband/mlx5_{at}/{file}"), text)));
        self
    }
}

#[test]
fn a_port_that_is_down_fails_unless_it_may_be_a_spare() {
    for (groups, code, status, words) in [
        (&[(1, IB, DOWN, 200)][..], 1, "fail", "mlx5_0/1 is DOWN"),
        (&[(1, IB, "2: INIT", 200), (4, ROCE, UP, 400)], 1, "fail", "mlx5_0/1 is INIT"),
        (&[(1, IB, UP, 200), (1, IB, DOWN, 10)], 0, "warn", "mlx5_1/1 is DOWN"),
        (&[(8, IB, DOWN, 10), (1, ROCE, UP, 200)], 1, "fail", "mlx5_0/1 is DOWN"),
        (&[(1, IB, DOWN, 10), (1, ROCE, UP, 25)], 1, "fail", "mlx5_0/1 is DOWN"),
        (&[(1, IB, DOWN, 10), (8, ROCE, UP, 400)], 0, "warn", "mlx5_0/1 is DOWN"),
        (&[(2, ROCE, DOWN, 40)], 3, "skip", ""),
        (&[(1, ROCE, UP, 400), (7, ROCE, DOWN, 40)], 1, "fail", "mlx5_1/1 is DOWN"),
        (&[(8, ROCE, DOWN, 40)], 1, "fail", "mlx5_0/1 is DOWN"),
        (&[(7, ROCE, UP, 400), (1, ROCE, DOWN, 40)], 0, "warn", "mlx5_7/1 is DOWN"),
        (&[(8, IB, UP, 400), (4, ROCE, DOWN, 40)], 0, "pass", "8 ports active"),
    ] {
        node(groups).host(ONLY, code).has("infiniband", status, words);
    }
}

#[test]
fn other_cards_neither_hide_a_fabrics_faults_nor_add_to_them() {
    // The last group is of another board.
    for (groups, status) in [
        (&[(8, ROCE, DOWN, 40), (2, IB, UP, 200)][..], "fail"),
        (&[(3, ROCE, UP, 400), (5, ROCE, DOWN, 40), (2, IB, UP, 200)], "fail"),
        (&[(3, ROCE, UP, 400), (5, ROCE, DOWN, 40), (2, ROCE, UP, 200)], "fail"),
        (&[(8, ROCE, DOWN, 40), (8, ROCE, UP, 25)], "fail"),
        (&[(4, ROCE, DOWN, 40), (4, ROCE, UP, 25)], "pass"),
        (&[(1, IB, UP, 400), (7, IB, DOWN, 10), (2, IB, UP, 200)], "fail"),
        (&[(4, ROCE, UP, 200), (4, ROCE, DOWN, 40), (2, ROCE, DOWN, 40)], "warn"),
        (&[(4, ROCE, UP, 200), (4, ROCE, DOWN, 40)], "warn"),
        (&[(1, IB, UP, 200), (4, ROCE, DOWN, 40)], "pass"),
        (&[(8, IB, UP, 400), (8, ROCE, DOWN, 40)], "pass"),
    ] {
        let (node, all) = (node(groups), groups.iter().map(|group| group.0).sum::<usize>());
        node.set(all - groups[groups.len() - 1].0..all, "board_id", "MT_OTHER");
        node.host(ONLY, i32::from(status == "fail")).has("infiniband", status, "");
    }
}

#[test]
fn a_port_slower_than_its_like_fails() {
    let node = node(&[(3, IB, UP, 400), (1, IB, UP, 200), (1, ROCE, UP, 25)]);
    assert!(node.host(ONLY, 1).reason().contains("infiniband: mlx5_3/1 runs at 200 Gb/s, and its like at 400"));
    node.host(&format!("{ONLY} --spare-ports mlx5_3"), 0).has("infiniband", "pass", "4 ports");
    node.set(3..4, "board_id", "MT_STORAGE").host(ONLY, 0).has("infiniband", "pass", "5 ports");
}

#[test]
fn ports_that_manage_nvswitches_and_virtual_functions_are_no_fabric() {
    let board = || node(&[(4, IB, UP, 100), (2, IB, DOWN, 10)]);
    board().set(0..4, "device/vpd", "\u{82}\0SMDL=SW_MNG").host(ONLY, 1).has("infiniband", "fail", "mlx5_4/1 is DOWN");
    board().set(4..6, "device/physfn", "").host(ONLY, 0).has("infiniband", "pass", "4 ports");
    // As a user sees them, who may not read the product data.
    node(&[(4, IB, UP, 100), (8, IB, DOWN, 10)]).set(0..4, "board_id", "MT_SWITCH").host(ONLY, 1);
}

#[test]
fn each_layer_must_have_the_baselines_rate() {
    let good = node(&[(2, IB, UP, 200), (1, IB, DOWN, 10), (1, ROCE, DOWN, 40)]);
    let mut saved = good.host(ONLY, 0);
    for released in [false, true] {
        if released {
            saved.0["result"]["checks"][0].as_object_mut().unwrap().remove("parts").unwrap();
        }
        let flags = format!("{ONLY} {}", good.baseline(&saved));
        good.host(&flags, 0).has("infiniband", "pass", "");
        let slow = node(&[(1, IB, UP, 200), (1, IB, UP, 100)]).host(&flags, 1);
        slow.has("infiniband", "fail", "mlx5_1/1 runs at 100").has(
            "infiniband",
            "fail",
            "300 Gb/s where the baseline has 400",
        );
        node(&[(3, IB, DOWN, 10), (1, ROCE, UP, 400)]).host(&flags, 1).has("infiniband", "fail", "mlx5_0/1 is DOWN");
        Node::new().host(&flags, 1);
    }
}

#[test]
fn a_total_that_meets_the_baseline_hides_no_bad_port() {
    let good = node(&[(4, IB, UP, 200)]);
    let mut saved = good.host(ONLY, 0);
    let flags = format!("{ONLY} {}", good.baseline(&saved));
    let uneven = || node(&[(3, IB, UP, 200), (2, IB, UP, 100)]);
    uneven().host(&flags, 1).has("infiniband", "fail", "mlx5_3/1 runs at 100");
    node(&[(3, IB, UP, 400), (1, IB, UP, 200)]).host(&flags, 1).has("infiniband", "fail", "mlx5_3/1 runs at 200");
    node(&[(3, IB, UP, 400), (5, IB, DOWN, 10)]).host(&flags, 1).has("infiniband", "fail", "mlx5_3/1 is DOWN");
    node(&[(4, IB, UP, 400), (1, IB, DOWN, 10)]).host(&flags, 0).has("infiniband", "pass", "");
    // Version 0.1 saved the total alone, and passed such a node.
    saved.0["result"]["checks"][0].as_object_mut().unwrap().remove("parts").unwrap();
    uneven().host(&format!("{ONLY} {}", good.baseline(&saved)), 0).has("infiniband", "warn", "runs at 100");
}

#[test]
fn a_spare_port_that_is_not_there_is_named() {
    let (flags, words) = (format!("{ONLY} --spare-ports mlx5_0/1,mxl5_1,mlx5_0/2"), "names mxl5_1 and mlx5_0/2, which");
    node(&[(2, IB, UP, 200)]).host(&flags, 0).has("infiniband", "warn", words);
    node(&[(2, IB, DOWN, 10)]).host(&flags, 1).has("infiniband", "fail", words);
    Node::new().host(&flags, 3).has("infiniband", "skip", "mxl5_1");
}

#[test]
fn errors_count_by_their_rise_since_the_last_run() {
    let (node, flags) = (node(&[(2, IB, UP, 400)]), format!("{ONLY} --state state.json"));
    for counter in ["link_downed", "symbol_error", "excessive_buffer_overrun_errors"] {
        node.set(0..2, &format!("ports/1/counters/{counter}"), "15\n");
    }
    node.host(&flags, 0).has("infiniband", "pass", "");
    for (counter, count, status, words) in [
        ("link_downed", "16", "fail", "mlx5_1/1 link_downed has risen by 1"),
        ("link_downed", "16", "pass", ""),
        ("symbol_error", "20", "warn", "by 5"),
        ("symbol_error", "141", "fail", "by 121"),
        ("excessive_buffer_overrun_errors", "0", "pass", ""),
    ] {
        node.set(1..2, &format!("ports/1/counters/{counter}"), count);
        node.host("--only locked-memory --state state.json", 0);
        node.host(&flags, i32::from(status == "fail")).has("infiniband", status, words);
    }
    node.set(1..2, "ports/1/counters/link_downed", "255").host(ONLY, 0).has("infiniband", "warn", "255 times or more");
    node.set(1..2, "ports/1/counters/symbol_error", "65535").host(ONLY, 0).has("infiniband", "warn", "stuck at 65535");
}

#[test]
fn a_file_that_is_no_state_of_this_node_is_left_alone() {
    let node = Node::new();
    for (text, words) in [("notes", "not a state"), (r#"{"host":"far away","counters":{}}"#, "state of far away")] {
        node.0.write("state.json", text);
        node.without_gpus("--only locked-memory --state state.json").ran().fails(2, words);
        assert_eq!(node.0.read("state.json"), text.as_bytes());
    }
}

#[test]
fn firmware_and_kernel_are_facts() {
    let node = node(&[(3, IB, UP, 400)]);
    node.set(0..3, "board_id", "MT_1\n").set(0..3, "fw_ver", "28.41\n").set(1..2, "fw_ver", "28.39\n");
    node.0.write("proc/sys/kernel/osrelease", "6.8.0\n");
    let facts = json!({"kernel": "6.8.0", "nic_firmware": "MT_1 28.39, MT_1 28.41"});
    assert_eq!(node.host(ONLY, 0).0["result"]["facts"], facts);
}
