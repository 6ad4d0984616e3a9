//! What monitors, Slurm and Prometheus are given, and the disks that they ask about.

use std::process::Command;

use super::{Checked, DOWN, Node, UP};
use crate::support::{Cluster, Run, binary, eventually, run};

fn with_ports(states: &[&str]) -> Node {
    states
        .iter()
        .enumerate()
        .fold(Node::new(), |node, (at, state)| node.port(&format!("mlx5_{at}"), "InfiniBand", state, 200))
}

#[test]
fn one_line_has_the_fault_or_the_first_warning_and_nagios_its_statuses() {
    for (states, line, usual, of_nagios) in [
        (&[UP][..], "PASS: 1 passed, 0 warned, 0 skipped\n", 0, 0),
        (&[UP, DOWN], "WARN: infiniband: mlx5_1/1 is DOWN; 1 port active\n", 0, 1),
        (&[DOWN], "FAIL: infiniband: mlx5_0/1 is DOWN; 0 ports active\n", 1, 2),
        (&[], "SKIP: nothing was checked; infiniband: no InfiniBand port is in use\n", 3, 3),
    ] {
        let node = with_ports(states);
        assert_eq!(node.without_gpus("--only infiniband --brief").ran().exits(usual), line);
        assert_eq!(node.without_gpus("--only infiniband --nagios").ran().exits(of_nagios), line);
    }
    run("check --brief --json").fails(2, "--brief");
}

#[test]
fn our_own_trouble_is_unknown_to_nagios_and_not_critical() {
    assert!(run("check --nagios --baseline /no/such/file").exits(3).starts_with("UNKNOWN: /no/such/file"));
    run("check --only nonsense --nagios").fails(3, "nonsense");
    run("check --nagios --only host-bandwidth --timeout 1ms").fails(3, "timed out");
}

#[test]
fn metrics_come_of_check_and_of_benchmarks_alone() {
    let ran = with_ports(&[UP, DOWN]).without_gpus("--only infiniband --format prometheus").ran();
    for line in ["hpcx_check_status 1", "hpcx_check_probe_figure{probe=\"infiniband\",unit=\"Gb/s\"} 200"] {
        assert!(ran.ok().lines().any(|printed| printed == line), "{ran:?}");
    }
    let ran = run("warpsum --device cpu --n 1000 --trials 3 --format prometheus");
    assert!(
        ran.ok()
            .lines()
            .any(|line| line.starts_with("hpcx_benchmark_samples{command=\"warpsum\"") && line.ends_with(" 3"))
    );
    run("devices --format prometheus").fails(2, "nothing is measured");
    let node = Node::new();
    node.0.write("keys.txt", "2\n1\n");
    node.0.run("radix sort keys.txt -o sorted.txt --format prometheus").fails(2, "nothing is measured");
    assert!(!node.0.dir().join("sorted.txt").exists());
}

#[test]
#[ignore = "needs promtool"]
fn promtool_takes_the_metrics() {
    let node = with_ports(&[UP, "1: \"DO\\WN"]);
    let mut outputs = vec![node.without_gpus("--only passive,host-bandwidth --threads 1 --format prometheus").ran()];
    for line in [
        "warpsum --n 1K,1K",
        "radix sort --n 1K",
        "reduce-by-key --n 1K",
        "hash --n 1K",
        "bandwidth --sizes 1K",
        "synctest",
    ] {
        outputs.push(run(&format!("{line} --device cpu --trials 3 --format prometheus")));
    }
    for output in outputs {
        assert!(output.ok().contains("hpcx_benchmark_seconds{"), "{output:?}");
        Command::new("promtool").args(["check", "metrics"]).ran_with(&output.stdout).ok();
    }
}

#[test]
fn a_mount_that_is_missing_fails_and_a_temporary_folder_only_warns() {
    let node = Node::new();
    node.host("--only disks --mounts .,absent", 1).has("disks", "fail", "absent does not exist");
    node.0.write("file", "");
    node.host("--only disks --mounts file", 1).has("disks", "fail", "file is not a folder");
    let ran = node.without_gpus("--only disks --json").env("TMPDIR", "/no/such/folder").ran();
    Checked::of(ran, 0).has("disks", "warn", "/no/such/folder does not exist");
}

#[test]
#[ignore = "needs root"]
fn a_file_system_that_is_full_read_only_or_hung_fails() {
    let node = Node::new();
    node.0.write("disk/hidden", "");
    for (setup, status, words) in [
        ("mount -t tmpfs -o size=1m none disk", "pass", "disk has 1 MiB free"),
        ("mount -t tmpfs -o size=1m none disk; head -c 992K /dev/zero >disk/a", "warn", "disk is nearly full"),
        ("mount -t tmpfs -o size=1m none disk; head -c 1M /dev/zero >disk/a", "fail", "disk is full"),
        ("mount -t tmpfs -o nr_inodes=1 none disk", "fail", "no inodes"),
        ("mount -t tmpfs -o ro none disk", "fail", "disk is read-only"),
        // A file system whose server never answers.
        (
            "exec 7<>/dev/fuse; mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 none disk",
            "fail",
            "while examining disk",
        ),
    ] {
        let mut shell = Command::new("unshare");
        shell
            .args(["--mount", "bash", "-ec", &format!("{setup}; mount -t tmpfs none tmp; exec \"$@\""), "bash"])
            .arg(binary());
        shell.args("check --json --sysroot . --only disks --mounts disk --probe-timeout 3s".split(' '));
        node.0.write("tmp/hidden", "");
        let ran = shell.current_dir(node.0.dir()).env("TMPDIR", "tmp").ran();
        Checked::of(ran, i32::from(status == "fail")).has("disks", status, words);
    }
}

#[test]
#[ignore = "needs Slurm and root"]
fn the_manuals_prolog_fails_closed() {
    let manual = include_str!("../../../man/check.md");
    let prolog = manual.split("```bash\n").nth(1).and_then(|block| block.split("```").next()).unwrap();
    let cluster = Cluster::up(3);
    std::fs::write(cluster.dir().join("prolog"), prolog).unwrap();
    for node in 1..=3 {
        cluster.on(node, "mount -t tmpfs none /usr/local/bin").ran().ok();
    }
    // The first node is sound, the second has a fault, and the third has no hpcx.
    for node in [1, 2] {
        cluster.on(node, "ln -s").arg(binary()).arg("/usr/local/bin/hpcx").ran().ok();
    }
    cluster.on(2, "mount -o remount,ro /dev/shm").ran().ok();
    let job =
        |node| cluster.on(0, &format!("sbatch -w n{node} -o /dev/null --wrap")).arg(format!("touch ran-{node}")).ran();
    for node in 1..=3 {
        job(node).ok();
    }

    let state = |node| cluster.on(0, &format!("sinfo --noheader -n n{node} -o %T:%E")).ran().stdout;
    eventually("the sound node has run its job", || cluster.dir().join("ran-1").exists());
    eventually("the others' jobs are back in the queue", || {
        cluster.on(0, "squeue --noheader -o %r").ran().stdout.matches("held").count() == 2
    });
    assert!(state(2).starts_with("drain") && state(2).contains("FAIL: disks: /dev/shm is read-only"), "{}", state(2));
    assert!(state(3).starts_with("drain") && state(3).contains("not found"), "{}", state(3));
    assert!(!state(1).starts_with("drain"), "{}", state(1));
    assert!(!cluster.dir().join("ran-2").exists() && !cluster.dir().join("ran-3").exists());
}
