//! Across the hosts of a real Slurm cluster.

use serde_json::json;

use super::nccl::node;
use super::{BRIEF, OPERATIONS, assert_sweep, only_error};
use crate::support::{Cluster, Ran, Run};

#[test]
#[ignore = "needs Slurm, Open MPI, MPICH and root"]
fn it_crosses_hosts_under_each_launcher() {
    let (cluster, line) = (Cluster::up(3), format!("collective allreduce {BRIEF} --json"));
    let assert_runs = |ran: Ran, backend| {
        assert_sweep(&ran.json(), OPERATIONS[0], backend);
        assert_eq!(ran.json()["result"]["hosts"], json!(["n1", "n2", "n3"]));
    };
    assert_runs(cluster.srun("-N3", &line).envs(node()).ran(), "nccl");
    assert_runs(cluster.srun("-N3 --mpi=pmix", &line).ran(), "mpi");
    assert_runs(cluster.srun("-N3 --mpi=pmi2", &format!("{line} --over mpi")).ran(), "mpi");
    for mpirun in ["mpirun.openmpi --allow-run-as-root --map-by node", "mpirun.mpich -ppn 1"] {
        for over in ["nccl", "mpi"] {
            let job = format!("salloc --quiet -N3 {mpirun} -n 3 hpcx {line} --over {over}");
            assert_runs(cluster.on(1, &job).envs(node()).ran(), over);
        }
    }

    let ran = cluster.srun("-N3", &line).ran();
    ran.fails(2, "--mpi=pmix");
    assert!(only_error(&ran.stderr).contains("nor can NCCL be used"), "{ran:?}");
}

#[test]
#[ignore = "needs Slurm, Open MPI and root"]
fn a_host_that_never_arrives_is_named_once_even_if_it_is_the_first() {
    let cluster = Cluster::up(3);
    for (absent, options, over, named) in [
        ("n1", "", "nccl", "ranks 0, 1 on n1 did not arrive"),
        ("n2", "--distribution=cyclic", "nccl", "ranks 1, 4 on n2 did not arrive"),
        ("n3", "--mpi=pmix", "mpi", "ranks 4, 5 on n3 did not arrive"),
    ] {
        let task =
            format!("[ $SLURMD_NODENAME = {absent} ] && sleep 600; hpcx collective allreduce --over {over} --stall 5s");
        let mut job = cluster.on(0, &format!("srun --quiet --kill-on-bad-exit -N3 -n6 {options} bash -c"));
        let ran = job.arg(task).envs(node()).ran();
        assert!(only_error(&ran.stderr).contains(named), "{ran:?}");
    }
}

/// Each `srun` line of these pages, scaled down to the cluster.
#[test]
#[ignore = "needs Slurm, Open MPI and root"]
fn the_manuals_lines_run() {
    let cluster = Cluster::up(2);
    std::fs::write(cluster.dir().join("model.bin"), "weights").unwrap();
    let pages = [
        include_str!("../../../man/collective.md"),
        include_str!("../../../man/bcast.md"),
        include_str!("../../../man/synctest.md"),
    ]
    .concat();
    let lines: Vec<_> = pages.lines().filter(|line| line.starts_with("srun ")).collect();
    assert!(lines.len() >= 4);
    for line in lines {
        let mut smaller = line.replace("/tmp/", "local/").replace("--root 3", "--root 1");
        for (flag, value) in [
            ("-N", "2"),
            ("--ntasks-per-node=", "1"),
            ("--sizes ", "8:1K --iterations 2 --warmup 0"),
            ("--iterations ", "2"),
            ("--expect ", "0"),
        ] {
            smaller = regex_lite::Regex::new(&format!(r"{flag}\S+"))
                .unwrap()
                .replace(&smaller, format!("{flag}{value}"))
                .into();
        }
        let smaller = regex_lite::Regex::new(r"--gpus\S+").unwrap().replace(&smaller, "");
        cluster.shell(0, &smaller.replace("synctest", "synctest --device cpu --trials 2")).envs(node()).ran().ok();
    }
}
