//! The test cluster itself.

use crate::support::{Cluster, Run};

#[test]
#[ignore = "needs Slurm and root"]
fn nodes_have_their_own_names_and_disks_and_can_be_unplugged() {
    let cluster = Cluster::up(2);
    let report = cluster.srun("-w n2", "srcaddr 10.77.0.1 --json").ran().json();
    assert_eq!(report["host"], "n2");

    cluster.shell(1, "touch local/mine ours").ran().ok();
    assert!(cluster.dir().join("ours").exists());
    cluster.on(2, "test -e local/mine").ran().exits(1);

    let reach_slurmd = || cluster.shell(1, "timeout 1 bash -c ': </dev/tcp/n2/6818'").ran().code;
    cluster.fault("unplug 2");
    assert_ne!(reach_slurmd(), Some(0));
    cluster.fault("mend 2");
    crate::support::eventually("n2 is back", || reach_slurmd() == Some(0));
}

#[test]
#[ignore = "needs root"]
fn nothing_outlives_a_cluster() {
    let cluster = Cluster::bare(1);
    let pid = cluster.shell(1, "sleep infinity &>/dev/null & echo $!").ran().ok().trim().to_owned();
    let name = cluster.on(1, "ip netns identify").ran().ok().trim().to_owned();
    assert!(name.starts_with("hx"), "{name}");
    drop(cluster);
    assert_eq!(std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default(), b"");
    assert!(!std::path::Path::new("/run/netns").join(name).exists());
}
