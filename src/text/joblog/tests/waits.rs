//! Ranks that wait for another, or cannot reach it.

use super::*;

fn watchdog(rank: u32, sequence: u32, call: &str) -> String {
    format!(
        "[rank{rank}]:[E314 02:20:45.1 ProcessGroupNCCL.cpp:616] [Rank {rank}] Watchdog caught collective operation \
         timeout: WorkNCCL(SeqNum={sequence}, OpType={call}, NumelOut=1, Timeout(ms)=600000) ran for 600056 milliseconds\n\
         [rank{rank}]:[E314 02:20:45.2 ProcessGroupNCCL.cpp:2168] [PG ID 0 PG GUID 0(default_pg) Rank {rank}]  failure detected \
         by watchdog at work sequence id: {sequence} PG status: last enqueued work: {sequence}, last completed work: {}\n",
        sequence - 1
    )
}

fn waiting(ranks: &[u32]) -> String {
    ranks.iter().map(|&rank| watchdog(rank, 9, "ALLREDUCE, NumelIn=1")).collect()
}

fn hears(rank: u32, enqueued: u32) -> String {
    format!(
        "[rank{rank}]:[E314 02:20:46.1 ProcessGroupNCCL.cpp:1746] [PG ID 0 PG GUID 0(default_pg) Rank {rank}] Received a dump \
         signal due to a collective timeout from  rank 0 and we will try our best to dump the debug info. Last enqueued \
         NCCL work: {enqueued}, last completed NCCL work: 8.This is most likely\n"
    )
}

#[test]
fn the_rank_that_the_others_wait_for_is_named() {
    let others = waiting(&[0, 1, 2, 4, 5]);
    let without_prefix: String = others.lines().map(|line| line["[rank0]:".len()..].to_owned() + "\n").collect();
    for (log, expected) in [
        (others.clone(), "hang 3 n2"),
        (without_prefix, "hang 3 n2"),
        (others.clone() + &hears(3, 8), "hang 3 n2"),
        (waiting(&[0, 4]) + &hears(1, 9) + &hears(3, 8), "hang 3 n2"),
        (others.clone() + &watchdog(3, 7, "ALLREDUCE, NumelIn=1"), "hang 3 n2"),
        (others.clone() + &loses_peer(3), "hang 3 n2"),
        (others.clone() + &raises(0, "RuntimeError: CUDA error: unspecified launch failure"), "hang 3 n2"),
        (others.clone() + "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 1 DUE TO TIME LIMIT ***\n", "hang 3 n2"),
        (others.clone() + &watchdog(3, 9, "BROADCAST, NumelIn=1"), "mismatched-collectives 3 n2"),
        (others.clone() + &watchdog(3, 9, "ALLREDUCE, NumelIn=2"), "mismatched-collectives 3 n2"),
        (raises(0, "RuntimeError: [Rank 0]: Ranks 3 failed to pass monitoredBarrier in 9 ms"), "hang 3 n2"),
        (waiting(&[0, 1, 4, 5]), "hang - n2 ?"),
        (waiting(&[0, 1, 2, 3, 4, 5]), "hang - - ?"),
        (waiting(&[0, 2, 4]), "hang - - ?"),
        (waiting(&[0]), "hang - - ?"),
    ] {
        assert_is(&(start() + &log + &torchrun(0, -6)), expected);
    }
}

#[test]
fn numbers_of_different_groups_are_not_compared() {
    let other_group =
        watchdog(3, 7, "BROADCAST, NumelIn=1").replace("0(default_pg)", "5(tp)").replace("Rank 3", "Rank 1");
    assert_is(&(start() + &waiting(&[0, 1, 2, 4, 5]) + &other_group), "hang - - ?");
}

fn retries(rank: u32, peer: u32, spelling: &str) -> String {
    nccl(rank, &format!("net_ib.cc:1 NCCL WARN NET/IB : Got completion from peer 10.0.0.{peer}<4242> with {spelling}"))
}

#[test]
fn the_peer_that_recurs_is_the_suspect() {
    for spelling in
        ["error 12, opcode 0", "status=12 opcode=0", "status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0)"]
    {
        let log = start() + &retries(0, 2, spelling) + &retries(2, 1, spelling);
        assert_is(&log, "ib-retries - -");
        let log = log + &retries(5, 2, spelling);
        assert_is(&log, "ib-retries - n2 drain");
        assert_is(&(log + &torchrun(3, -11)), "signal 3 n2");
    }
}

#[test]
fn a_wrong_interface_is_named() {
    let failure =
        nccl(0, "socket.cc:4 NCCL WARN socketStartConnect: Connect to 172.17.0.1<4242> failed : No route to host");
    let log = start().replace("eth0:10.0.0.2", "docker0:172.17.0.1") + &failure;
    assert_is(&log, "unreachable - n2");
    assert!(explain_files(&[("log", &log)]).cause.unwrap().contains("docker0"));
}

#[test]
fn the_rank_that_most_disagree_with_is_the_odd_one() {
    let says = |rank, other| {
        raises(
            rank,
            &format!(
                "RuntimeError: Detected mismatch between collectives on ranks. Rank {rank} is running A, but Rank {other} is running B"
            ),
        )
    };
    assert_is(&(start() + &says(0, 3)), "mismatched-collectives - -");
    assert_is(&(start() + &says(0, 3) + &says(3, 0) + &says(4, 3)), "mismatched-collectives 3 n2");
}

#[test]
fn retries_drain_a_host_for_its_port_and_not_for_its_dead_rank() {
    let both = retries(0, 2, "error 12") + &retries(5, 2, "error 12");
    assert_is(&(start() + &torchrun(3, -6) + &both), "signal 3 n2");
    let port = nccl(3, "a.cc:1 NCCL WARN NET/IB : mlx5_1:1 Got non-fatal async event: port error(10)");
    assert_is(&(start() + &port + &retries(0, 2, "error 12")), "ib-port-down 3 n2 drain");
}

#[test]
fn a_rank_whose_watchdog_is_stuck_is_the_late_one() {
    let stuck = "[rank3]:[F314 02:30:00.1 a.cpp:1] [Rank 3] ProcessGroupNCCL's watchdog got stuck for 480 seconds\n";
    assert_is(&(start() + &waiting(&[0, 1, 2, 4, 5]) + stuck), "hang 3 n2");
}

#[test]
fn torchruns_report_tells_of_a_silent_last_rank() {
    let closed = "W0314 02:20:47.3 7 api.py:897] Sending process 105 closing signal SIGTERM\n";
    assert_is(&(waiting(&[0, 1, 2, 3, 4]) + closed + &torchrun(4, -6)), "hang 5 n3");
}

#[test]
fn a_late_rank_outweighs_an_event_of_another_host() {
    let log = start() + &waiting(&[0, 1, 2, 4, 5]);
    for event in ["NVRM: Xid (PCI:0000:99:00): 119, Timeout", "mlx5_core 0000:5e:00.1 eth3: Link down"] {
        let kernel = format!("Mar 14 02:11:00 n1 kernel: {event}\n");
        assert_eq!(summary(&[("messages", &kernel), ("job.out", &log)]), "hang 3 n2");
    }
}
